import json
from dataclasses import replace

import pytest

from fixtron import sim
from fixtron.study.experiments.catalogue import EXPERIMENTS


def test_experiment_prints_its_tables_and_writes_its_files(fixtron, tmp_path):
    status, out, _ = fixtron("experiment", "dual", "--out", tmp_path)
    assert status == 0 and "(12, 0, 33)" in out
    assert (tmp_path / "dual-gram.csv").read_text().splitlines()[1] == "0,18,21,6"


def test_the_help_names_every_experiment(fixtron):
    assert set(EXPERIMENTS) <= set(fixtron("experiment", "--help").out.replace(",", " ").split())


def test_a_hardware_difference_is_shown_and_exits_1(fixtron, monkeypatch):
    simulate = sim.simulate
    monkeypatch.setattr(sim, "simulate", lambda *a, **k: replace(simulate(*a, **k), difference="update 3"))
    status, out, _ = fixtron("experiment", "gates", "--json")
    assert status == 1 and "in 0 of 5 runs" in json.loads(out)["gates"]["conclusion"]


def test_a_hardware_hang_is_shown_and_exits_1(fixtron, monkeypatch):
    monkeypatch.setattr(sim, "simulate", lambda *a, **k: sim.Simulation(None, "amaranth", None, None, "hang"))
    status, out, _ = fixtron("experiment", "gates")
    assert status == 1 and "Not matched: AND" in out


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["duel"], "dual, convergence"),
        (["all", "--out", f"{__file__}/figures"], "not a folder that you can write to"),
    ],
)
def test_bad_input_gets_one_line(fixtron, arguments, message):
    status, out, err = fixtron("experiment", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
