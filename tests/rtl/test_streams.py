"""Streams: the manual's cycles a row and latencies, and line rate where its assumptions are thinnest."""

import numpy as np
import pytest

from fixtron.model import Dataset, configure, prepare, train
from fixtron.model.numbers.config import OVERFLOWS, ROUNDINGS
from fixtron.rtl.core import ONLINE, plan
from fixtron.sim import simulate
from fixtron.sim.export.datasheet import pace
from fixtron.sim.simulation import check
from fixtron.sim.stimulus.commands import Op, Stimulus
from fixtron.sim.stimulus.streaming import add_stream, at_start
from support.hardware import needs, opposed_rows, problem_for, random_rows

pytestmark = needs("icarus")
FORMATS = {"input_format": "Q4.0", "weight_format": "Q14.0"}


def stream(data, **options):
    run = simulate(data, mode="online", simulator="icarus", **FORMATS | options)
    assert run.difference is None
    return run


@pytest.mark.parametrize("kind", ["unit", "primal"])
def test_line_rate_takes_a_row_a_clock_from_the_first_though_every_row_updates(kind):
    run = stream(opposed_rows(100, 8), kind=kind, line_rate=True)
    assert (run.result.updates, run.cycles, run.stalls) == (100, 100 + 25, 0)
    assert pace(run.core)["latency"] == 25


def test_without_it_only_a_row_that_updates_costs_a_replay():
    quiet = stream(Dataset([[1] * 8] * 100, [1] * 100), init=[1] * 9)
    assert (quiet.result.updates, quiet.cycles, quiet.stalls) == (0, 100 + 16, 0)
    busy = stream(opposed_rows(100, 8))
    assert busy.cycles == 100 + 16 + 12 * 99  # nothing follows the last update
    assert (pace(busy.core)["latency"], pace(busy.core)["replay"]) == (16, 12)
    assert 12 * 60 < busy.stalls < 12 * 99  # the queue takes up the rest


@pytest.mark.parametrize(
    ("features", "lanes", "count", "line_rate"),
    [
        (6, 2, 2, True),
        (40, 2, 2, True),
        (2, 2, 3, True),
        (4, 2, 3, True),
        (8, 2, 4, False),
        (2, 2, 12, False),
    ],
)
def test_folded_rows_and_several_classes_take_their_turns_and_no_more(features, lanes, count, line_rate):
    cycles_a_row = features // lanes * (count if count > 2 else 1)
    data = random_rows(48, features, classes=count)
    short, long = (
        stream(data.take(np.arange(rows)), lanes=lanes, line_rate=line_rate, capacity=64) for rows in (24, 48)
    )
    assert long.result.updates - short.result.updates >= 8
    assert long.cycles - short.cycles == 24 * cycles_a_row


def test_an_online_run_is_one_epoch_of_training():
    data, options = random_rows(30, 3, classes=4), FORMATS | {"update_margin": 20}
    assert stream(data, **options).result.as_dict() == train(data, max_epochs=1, **options).as_dict()


def play(core, problem, stalls):
    stimulus = Stimulus(core)
    stimulus.add(Op.RESET)
    for chances in stalls:
        stimulus.write("control", clear_weights=1)
        stimulus.add(Op.STALLS, data=chances)
        result = add_stream(stimulus, ONLINE, lambda: at_start(problem), problem.codes, problem.y)
    assert check(stimulus, "icarus") is None
    return result()


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_line_rate_is_exact_with_rounded_steps_gaps_and_stalls(rounding):
    config = configure(3, 1, "Q4.0", weight_format="Q12.0", rate=0.75, rounding=rounding, update_margin=9)
    core = plan(config, kind="unit", line_rate=True, lanes=2 + ROUNDINGS.index(rounding) % 2)
    assert play(core, problem_for(core, random_rows(60, 3)), (0, 100, 150 << 8, 60 << 8 | 200)).updates > 30


@pytest.mark.parametrize("overflow", OVERFLOWS)
def test_line_rate_falls_back_to_replay_near_the_end_of_the_range(overflow):
    """Under so wide a margin every row updates, and these drive the weights from mid-range past its end."""
    data = Dataset([[7, -8]] * 120, [1] * 120)
    options = {"weight_format": "Q10.0", "overflow": overflow, "update_margin": 2**20, "line_rate": True}
    run = stream(data, **options)
    assert run.result.overflows and run.stalls
    assert pace(run.core)["guard"] == 64
    assert stream(data.take(np.arange(56)), **options).stalls == 0


def test_a_slow_receiver_is_not_counted_as_the_core_s_own_stall():
    problem = prepare(opposed_rows(200, 2), **FORMATS)
    stimulus = Stimulus(plan(problem.config, kind="unit", line_rate=True))
    stimulus.add(Op.RESET)
    for chance in (20, 128, 240):
        stimulus.add(Op.STALLS, data=chance << 8)
        add_stream(stimulus, ONLINE, lambda: at_start(problem), problem.codes, problem.y)
        stimulus.read_counter("stalls", lambda: 0)
    assert check(stimulus, "icarus") is None
