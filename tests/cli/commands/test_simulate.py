import re

import pytest

from support.hardware import each_simulator

DUAL = ("textbook", "--form", "dual", "--order", "sweep-restart")


def test_json_has_the_keys_of_train_as_read_from_the_hardware(fixtron):
    model = fixtron("train", *DUAL, "--trace", "--json").json
    hardware = fixtron("simulate", *DUAL, "--trace", "--json").json
    assert {key: hardware[key] for key in model} == model
    assert (hardware["match"], hardware["alpha"]) == (True, [2, 0, 5])
    assert hardware["cycles"] > hardware["checks"]


def test_the_trace_shows_model_beside_hardware(fixtron):
    run = fixtron("simulate", *DUAL, "--trace")
    assert run.status == 0
    assert len(re.findall(r"^ *\d+ +(\d) +(\S+)(?: +\S+){4} +\1 +\2 +yes *$", run.out, re.MULTILINE)) == 7


@each_simulator
def test_waveforms(fixtron, simulator, tmp_path):
    path = tmp_path / "with space" / "run.vcd"
    options = ("--no-lookahead", "--simulator", simulator, "--vcd", path, "--json")
    assert fixtron("simulate", "textbook", *options).json["simulator"] == simulator
    waves = path.read_text()
    irq = re.search(r"\$var \w+ +1 (\S+) irq ", waves)[1]
    assert f"1{irq}" in waves.split()


@pytest.mark.parametrize(
    ("simulator", "remedy"),
    [
        ("icarus", "apt install iverilog"),
        ("verilator", "apt install verilator"),
        ("cxxrtl", "apt install g++"),
    ],
)
def test_a_missing_simulator_says_how_to_install_it(fixtron, simulator, remedy, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    run = fixtron("simulate", "textbook", "--simulator", simulator)
    assert (run.status, run.out) == (2, "")
    assert remedy in run.err
    assert run.err.count("\n") == 1


def test_a_core_past_the_limits_is_refused(fixtron):
    run = fixtron("simulate", "separable", "--rows", 4, "--features", 5000)
    assert (run.status, run.out) == (2, "")
    assert "at most 4,096 features" in run.err


THREE = "a,b,kind\n3,0,ant\n0,3,bee\n-3,-3,cat\n4,1,ant\n1,4,bee\n-2,-4,cat\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "three.csv").write_text(THREE)
    (tmp_path / "new.csv").write_text("b,a\n0.25,90\n70.5,1\n-0.5,-0.75\n")


def test_an_online_stream_has_the_keys_of_one_epoch(fixtron):
    rows = ("drift", "--rows", 40, "--noise", 0.2, "--input-format", "Q1.7", "--trace", "--json")
    model = fixtron("train", *rows, "--max-epochs", 1).json
    hardware = fixtron("simulate", *rows, "--mode", "online").json
    keys = model.keys() - {"diagnosis", "diagnosis_message"}
    assert {key: hardware[key] for key in keys} == {key: model[key] for key in keys}
    assert (hardware["match"], hardware["core"]) == (True, "unit")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(("form", "core"), [("primal", "unit"), ("dual", "predict")])
def test_a_core_labels_new_rows_with_a_saved_model(fixtron, form, core):
    fixtron("train", "three.csv", "--form", form, "--save", "model.json")
    run = fixtron(
        "simulate", "new.csv", "--mode", "predict", "--core", core, "--model", "model.json", "--json"
    ).json
    assert (run["predictions"], run["match"], run["accuracy"]) == (["ant", "bee", "cat"], True, None)
    assert [run[key] for key in ("stop", "checks", "updates", "overflows")] == ["stopped", 3, 0, 0]
    assert "weight_format" in run and "weights" not in run


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--form dual", "leave out --form dual"),
        ("--order restart", "leave out --order restart"),
        ("--pocket", "leave out --pocket"),
        ("--lookahead", "or use --line-rate"),
        ("--mode predict", "give --model MODEL"),
        ("--core predict --save model.json", "leave out --save"),
        ("--mode online --max-epochs 3", "leave out --max-epochs"),
        ("--mode online --core primal --capacity 0", "--capacity must be a whole number from 1"),
        ("--mode train --core unit", "a unit core has no train mode"),
        ("--line-rate --no-lookahead", "leave out --no-lookahead"),
    ],
)
def test_what_hardware_cannot_do_is_refused_by_name(fixtron, options, message):
    run = fixtron("simulate", "three.csv", *options.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
