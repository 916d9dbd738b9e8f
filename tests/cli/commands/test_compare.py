from dataclasses import replace
from pathlib import Path

import pytest

from fixtron import sim


def test_compare_prints_the_table_the_formats_and_the_reason(fixtron, tmp_path):
    status, out, _ = fixtron("compare", "textbook", "--input-format", "Q4.0, q1.2", "--out", tmp_path / "new")
    assert status == 0 and out.startswith("The narrowest setting within a point of float is Q4.0 inputs")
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
    assert (
        out.startswith("The hardware differs")
        and "DIFFERS" in out
        and "the hardware differs: update 3" in out
    )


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


def test_held_out_rows_are_clipped_only_by_a_format_that_was_named(fixtron, tmp_path):
    (tmp_path / "small.csv").write_text("1,2,no\n2,1,yes\n5,6,no\n6,5,yes\n")
    (tmp_path / "large.csv").write_text("100,200,no\n200,100,yes\n")
    command = ["compare", tmp_path / "small.csv", "--test", tmp_path / "large.csv"]
    chosen = fixtron(*command, "--json").json["fixed"]
    assert {point["test_clipped"] for point in chosen} == {0} and chosen[-1]["held_out_accuracy"] == 1
    (named,) = fixtron(*command, "--input-format", "Q4.0", "--json").json["fixed"]
    assert (named["test_clipped"], named["held_out_accuracy"]) == (4, 0.5)
    assert "held out clipped" in fixtron(*command, "--input-format", "Q4.0").out


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--overflow", "wrap,clamp"], "saturate, wrap"),
        (["--rate", "0.1"], "power of two"),
        (["--out", __file__], "is a file"),
    ],
)
def test_bad_input_gets_one_line(fixtron, arguments, message):
    status, out, err = fixtron("compare", "textbook", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_hardware_takes_a_margin_and_several_classes(fixtron):
    Path("ways.csv").write_text("3,0,east\n0,3,north\n-3,-3,west\n4,1,east\n1,4,north\n-2,-4,west\n")
    options = [
        "ways.csv",
        "--input-format=Q4.0",
        "--update-margin=4",
        "--max-epochs=3",
        "--simulator=amaranth",
    ]
    (point,) = fixtron("compare", *options, "--hardware", "--json").json["fixed"]
    assert (point["match"], point["update_margin"], len(point["weights"])) == (True, 4, 3)
    for refused, cause in (("--pocket", "pocket"), ("--order=restart", "order"), ("--form=dual", "dual")):
        run = fixtron("compare", *options, "--hardware", refused)
        assert run.status == 2 and cause in run.err
