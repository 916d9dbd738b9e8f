"""The manual's cycle formulas for stored rows, exactly, with its numbers."""

import pytest

from fixtron.model import Dataset, configure, train
from fixtron.model.numbers.config import ORDERS
from fixtron.rtl.core import plan
from support.hardware import needs, opposed_rows, problem_for, random_rows, train_each

pytestmark = needs("icarus")
# For five features, `latency` is 8, 7 and 6, and D = ceil((latency + 4) / beats).
each_folding = pytest.mark.parametrize(("lanes", "wasted_rows"), [(5, 12), (3, 6), (1, 2)])


def primal_core(lanes, lookahead):
    return plan(configure(5, 32, "Q4.0", weight_format="Q14.0"), lanes=lanes, lookahead=lookahead)


@each_folding
def test_a_replay_costs_the_wasted_rows(lanes, wasted_rows):
    core = primal_core(lanes, lookahead=False)
    problems = [
        problem_for(core, random_rows(rows, 5, seed=rows), order=order, max_epochs=epochs)
        for order in ORDERS
        for rows, epochs in ((1, 9), (3, 9), (19, 2))
    ]
    runs = train_each(core, problems)
    assert {result.stop for result, _ in runs} == {"converged", "limit"}

    fixed_costs = set()
    for result, cycles in runs:
        last_check = train(result.problem, trace=True).trace.checks[-1] == result.checks - 1
        replays = result.updates - last_check  # nothing follows the last check, so it is never replayed
        fixed_costs.add(cycles - core.beats * (result.checks + wasted_rows * replays))
    assert len(fixed_costs) == 1


@each_folding
def test_look_ahead_costs_nothing_more_once_the_band_is_full(lanes, wasted_rows):
    core = primal_core(lanes, lookahead=True)
    rows = 12
    problems = [problem_for(core, opposed_rows(rows, 5), max_epochs=epochs) for epochs in (4, 5, 20)]
    runs = train_each(core, [problem_for(core, random_rows(1, 5), max_epochs=1), *problems])
    fixed_cost, *extra = (cycles - core.beats * result.checks for result, cycles in runs)

    assert all(result.updates == result.checks for result, _ in runs)
    assert len(set(extra)) == 1
    replays, rest = divmod(extra[0] - fixed_cost, core.beats * wasted_rows)
    assert rest == 0
    assert rows <= replays <= 2 * rows  # one to measure each row, and some while the band is being wiped


def test_sixteen_lanes_waste_13_rows_and_cost_52_cycles_a_run():
    core = plan(configure(16, 32, "Q1.7", weight_format="Q9.7"), lookahead=False)
    rows = Dataset([[0.5] * 16] * 7, [1] * 7)
    ((result, cycles),) = train_each(core, [problem_for(core, rows)])
    assert (result.checks, result.updates, cycles) == (14, 1, 14 + 13 + 52)


@pytest.mark.parametrize(("lanes", "degree", "constant"), [(5, 1, 49), (2, 2, 52)])
def test_a_dual_update_costs_one_pass(lanes, degree, constant):
    core = plan(configure(5, 16, "Q4.0", form="dual", degree=degree, max_epochs=3), lanes=lanes)
    fixed_costs = set()
    for rows in (2, 6, 16):
        problems = [problem_for(core, opposed_rows(rows, 5), max_epochs=epochs) for epochs in (1, 2)]
        (short, short_cycles), (long, long_cycles) = train_each(core, problems)
        assert long.updates - short.updates == rows
        fixed_costs.add((long_cycles - short_cycles) / rows - rows * core.beats)
    assert fixed_costs == {constant}


@pytest.mark.parametrize("features", [17, 70])
def test_a_dual_core_waits_for_the_end_of_a_long_row(features):
    """The echo of a pass's last row outlasts its score, and would spoil the next pivot."""
    core = plan(configure(features, 4, "Q4.0", form="dual", max_epochs=2), lanes=1)
    ((result, _),) = train_each(core, [problem_for(core, opposed_rows(4, features))])
    assert result.updates == 8
