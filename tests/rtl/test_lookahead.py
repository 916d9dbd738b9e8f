"""Look-ahead gives the model's own answers where its assumptions are thinnest."""

from dataclasses import replace

import numpy as np
import pytest

from fixtron.model import Dataset, configure, train
from fixtron.model.numbers.config import ORDERS, OVERFLOWS
from fixtron.rtl.core import plan
from support.hardware import needs, opposed_rows, problem_for, random_rows, train_each

pytestmark = needs("icarus")
each_folding = pytest.mark.parametrize("lanes", [3, 2, 1])


def core_of(lanes, **options):
    options = {"weight_format": "Q12.0", "rate": 0.75, "max_epochs": 30} | options
    return plan(configure(3, 32, "Q4.0", **options), lanes=lanes, lookahead=True)


@each_folding
def test_one_to_three_rows(lanes):
    """A row is in the pipeline several times over, and is corrected for its own update."""
    core = core_of(lanes, init=(-150, 90, -70, 0))
    x, y = np.array([[1, -1, 1], [2, -1, 1], [-8, 7, 1]]), np.array([1, -1, 1])
    runs = train_each(core, [problem_for(core, Dataset(x[:rows], y[:rows])) for rows in (1, 2, 3)])
    assert all(result.updates > 20 for result, _ in runs)


@each_folding
def test_every_row_a_mistake(lanes):
    core = core_of(lanes)
    runs = train_each(core, [problem_for(core, opposed_rows(n, 3), max_epochs=8) for n in (2, 8, 32)])
    assert all(result.updates == result.checks for result, _ in runs)


@each_folding
def test_each_order_on_new_rows_after_a_band_was_filled(lanes):
    core = core_of(lanes)
    orders = enumerate(("cyclic", *ORDERS, "cyclic"))
    problems = [problem_for(core, random_rows(20, 3, seed), order=o, max_epochs=4) for seed, o in orders]
    assert all(result.updates > 10 for result, _ in train_each(core, problems))


@pytest.mark.parametrize("overflow", OVERFLOWS)
@pytest.mark.parametrize("lanes", [16, 6])
def test_overflow_inside_the_window_after_the_band_is_full(lanes, overflow):
    """One row is a mistake over and over, and drives the first weight from mid-range past its end."""
    options = {
        "weight_format": "Q9.0",
        "overflow": overflow,
        "init": (60, *[127] * 15, 127),
        "max_epochs": 60,
    }
    core = plan(configure(16, 1, "Q4.0", **options), lanes=lanes, lookahead=True)
    ((result, _),) = train_each(core, [problem_for(core, Dataset([[-8, *[2] * 15]], [-1]))])
    assert result.overflows


@pytest.mark.parametrize("lanes", [3, 2])
def test_the_pocket_keeps_weights_from_between_two_updates_in_flight(lanes):
    core = core_of(lanes, pocket=True)
    problems = [problem_for(core, random_rows(24, 3, seed), max_epochs=6) for seed in range(3)]
    for problem, (result, _) in zip(problems, train_each(core, problems), strict=True):
        last = train(replace(problem, config=replace(problem.config, pocket=False)))
        assert result.raw_weights != last.raw_weights
