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
    assert len(re.findall(r"^ *\d+ +(\d) +(\S+) +\1 +\2 +yes *$", run.out, re.MULTILINE)) == 7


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
