import json
import shlex
from dataclasses import replace

import pytest

from fixtron import sim


def test_compare_prints_the_table_the_formats_and_the_reason(fixtron, tmp_path):
    status, out, _ = fixtron("compare", "textbook", "--input-format", "Q4.0, q1.2", "--out", tmp_path / "new")
    assert status == 0
    assert ["Q4.0", "converged", "7", "never"] in [
        [row[n] for n in (0, 2, 3, -1)] for row in map(str.split, out.splitlines()) if len(row) == 11
    ]
    assert "Q1.2 (3 bits, -1 to 0.75)" in out and "input-range: " in out
    assert sorted(file.name for file in (tmp_path / "new").iterdir()) == ["compare.csv", "report.html"]


def test_compare_json_holds_what_train_prints(fixtron):
    options = ["overlap", "--rows", 40, "--scale", "standard", "--input-format", "Q2.3", "--pocket", "--json"]
    summary = fixtron("compare", *options).json
    assert fixtron("train", *options).json.items() <= summary["fixed"][0].items()
    assert summary["float"]["diagnosis"] == "inseparable"


def test_compare_checks_each_point_in_hardware(fixtron):
    options = ["--weight-format", "Q3.0,Q2.0", "--max-epochs", 9, "--hardware", "--simulator", "amaranth"]
    fixed = fixtron("compare", "textbook", *options, "--json").json["fixed"]
    assert [(point["stop"], point["match"]) for point in fixed] == [("converged", True), ("limit", True)]


def test_a_hardware_difference_is_shown_and_exits_1(fixtron, monkeypatch):
    from joblib import parallel_config

    simulate = sim.simulate
    monkeypatch.setattr(sim, "simulate", lambda *a, **k: replace(simulate(*a, **k), difference="update 3"))
    with parallel_config(backend="threading"):  # so that the jobs see the patch
        status, out, _ = fixtron("compare", "textbook", "--input-format", "Q4.0", "--simulator", "amaranth")
    assert status == 1
    assert "DIFFERS" in out and "the hardware differs: update 3" in out
    status, out, _ = fixtron("experiment", "gates", "--json")
    assert status == 1 and "in 0 of 5 runs" in json.loads(out)["gates"]["conclusion"]


def test_a_hardware_hang_is_shown_and_exits_1(fixtron, monkeypatch):
    monkeypatch.setattr(sim, "simulate", lambda *a, **k: sim.Simulation(None, "amaranth", None, None, "hang"))
    status, out, _ = fixtron("experiment", "gates")
    assert status == 1 and "Never finished: AND" in out


def test_rows_that_overflow_float64_are_refused(fixtron, tmp_path):
    data = tmp_path / "huge.csv"
    data.write_text("1e308,1\n-1e308,0\n")
    status, _, err = fixtron("compare", data, "--input-format", "Q4.4", "--rate", 4, "--json")
    assert status == 2 and "--scale maxabs" in err


def test_the_report_does_not_replace_the_data(fixtron, tmp_path):
    data = tmp_path / "compare.csv"
    data.write_text("1,1\n-1,0\n")
    assert fixtron("compare", data, "--out", tmp_path).status == 2
    assert data.read_text() == "1,1\n-1,0\n"


def test_the_printed_command_leaves_out_test_rows_which_verilog_does_not_take(fixtron):
    assert "--test" not in fixtron("size", "textbook", "--test", "textbook", "--json").json["command"]


def test_size_ends_with_the_command_to_run(fixtron):
    out = fixtron("size", "textbook").out
    assert "Q3.0 (3 bits, -4 to 3)" in out and "117" in out
    assert out.endswith("fixtron verilog textbook --input-format Q4.0 --weight-format Q3.0 --out bundle\n")


def test_the_printed_command_repeats_the_options_and_reproduces_the_run(fixtron, tmp_path):
    data = tmp_path / "it's $x$; =1+1.csv"
    data.write_text("a b,3,3\na b,4,3\nc,1,1\n")
    options = ["--label-column", 1, "--positive", "a b", "--no-header", "--init", "-1,0.5,2", "--pocket"]
    words = shlex.split(fixtron("size", data, *options, "--json").json["command"])
    assert words[:3] == ["fixtron", "verilog", str(data)] and words[-2] == "--out"
    sized, unbounded = (fixtron("train", *each, "--json").json for each in (words[2:-2], [data, *options]))
    for key in ("weights", "bias", "updates", "overflows", "classes"):
        assert sized[key] == unbounded[key]


def test_experiment_prints_its_tables_and_writes_its_files(fixtron, tmp_path):
    status, out, _ = fixtron("experiment", "dual", "--out", tmp_path)
    assert status == 0 and "(12, 0, 33)" in out
    assert (tmp_path / "dual-gram.csv").read_text().splitlines()[1] == "0,18,21,6"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["experiment", "duel"], "dual, convergence"),
        (["compare", "textbook", "--overflow", "wrap,clamp"], "saturate, wrap"),
        (["compare", "textbook", "--rate", "0.1"], "power of two"),
        (["compare", "textbook", "--out", __file__], "is a file"),
        (["experiment", "all", "--out", f"{__file__}/figures"], "not a folder that you can write to"),
        (["size", "textbook", "--tolerance", "5"], "--tolerance"),
    ],
)
def test_bad_input_gets_one_line(fixtron, arguments, message):
    status, out, err = fixtron(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
