"""The checker catches faults planted in the hardware.

These run in Amaranth's simulator, since a compiled build is cached by its source and would miss the patch.
"""

import json

import pytest

from fixtron.rtl.blocks import arithmetic, verdict
from fixtron.rtl.blocks.arithmetic import falls_short, fit, round_right
from fixtron.rtl.blocks.pipeline import wrap
from fixtron.rtl.lookahead import LookAhead
from fixtron.rtl.primal import PrimalTrainer

FAULTS = {
    "< for <=": (
        (arithmetic, "falls_short", lambda tilted, y: falls_short(tilted, y) & (tilted + y != 0)),
        ("1,1", "-1,-1"),
        "",
        "update 1, row 0: output: expected a result for row 0 with score code 0, got a register read",
    ),
    "stale weights": (
        (LookAhead, "_correct", lambda *_: None),
        ("1,1", "2,-1", "3,1"),
        "--weight-format Q12.0 --lookahead --max-epochs 20",
        "update ",
    ),
    "wrong tie rounding": (
        (arithmetic, "round_right", lambda value, shift, _: round_right(value, shift, "half-up")),
        ("5,1", "4,-1"),
        "--weight-format Q8.0 --rate 0.5 --bias-rate 1 --max-epochs 1",
        "update 2, row 1: score: expected 9, got 13",
    ),
    "no saturation": (
        (arithmetic, "fit", lambda total, weights, _: fit(total, weights, "wrap")),
        ("-8,-1", "-1,1"),
        "--weight-format Q4.0 --max-epochs 1",
        "update 2, row 1: output: expected a result for row 1 with score code -8",
    ),
    "an accumulator one bit short": (
        (verdict, "wrap", lambda value, width: wrap(value, width - 1)),
        ("-8,-1", "1,1"),
        "--weight-format Q4.0 --init -8,7 --max-epochs 1",
        "update 1, row 0: row: expected 0",
    ),
}


def simulate(fixtron, folder, rows, options):
    (folder / "rows.csv").write_text("\n".join(rows))
    fixed = ("--input-format", "Q4.0", "--simulator", "amaranth", "--json")
    return fixtron("simulate", folder / "rows.csv", *fixed, *options.split())


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_and_its_first_difference_named(name, fixtron, tmp_path, monkeypatch):
    patch, rows, options, message = FAULTS[name]
    assert simulate(fixtron, tmp_path, rows, options).json["match"]

    monkeypatch.setattr(*patch)
    run = simulate(fixtron, tmp_path, rows, options)
    assert run.status == 1
    assert json.loads(run.out)["match"] is False
    assert message in run.err


def test_a_core_that_never_finishes_is_reported(fixtron, tmp_path, monkeypatch):
    monkeypatch.setattr(PrimalTrainer, "_sequence", lambda *_: None)
    run = simulate(fixtron, tmp_path, ("1,1", "-1,-1"), "")
    assert run.status == 1
    assert json.loads(run.out)["cycles"] is None
    assert int(run.err.split("got a hang at cycle ")[1]) < 5000
