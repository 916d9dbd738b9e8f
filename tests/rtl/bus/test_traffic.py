"""Commands that meet rows on their way in. The exercise covers the rest of the row and result registers."""

from functools import partial

import pytest
from amaranth.sim import Simulator

from fixtron.model import configure
from fixtron.rtl.bus.peripheral import Peripheral
from fixtron.rtl.core import ONLINE, PREDICT, TRAIN, plan
from fixtron.sim.simulation import check
from fixtron.sim.stimulus.commands import Op, Stimulus
from fixtron.sim.stimulus.misuse import expect_errors
from fixtron.sim.stimulus.streaming import add_stream, at_start
from fixtron.sim.stimulus.training import add_training
from support.hardware import needs, problem_for, random_rows

pytestmark = needs("icarus")

CONFIG = configure(24, 8, "Q4.0", weight_format="Q12.0")
PLAIN, PADDED = plan(CONFIG, lanes=1), plan(CONFIG, lanes=1, stream_bits=64)
PROBLEM = problem_for(PLAIN, random_rows(4, 24), max_epochs=2)
FIRST = PROBLEM.codes[:1], PROBLEM.y[:1]


def after_reset(core):
    stimulus = Stimulus(core)
    stimulus.add(Op.RESET)
    return stimulus


def test_start_waits_for_the_rows_in_the_buffer():
    """They came six times faster than one lane takes them."""
    stimulus = after_reset(PADDED)
    stimulus.send(PROBLEM.codes, PROBLEM.y)
    add_training(stimulus, PROBLEM)
    assert check(stimulus, "icarus") is None


def test_a_half_sent_padded_row_outlasts_a_run():
    stimulus = after_reset(PADDED)
    stimulus.send(*FIRST)
    stimulus.send(*FIRST, tlast=0, beats=slice(2))
    stimulus.write("control", start=1)
    stimulus.add(Op.WAIT)
    stimulus.send(*FIRST, beats=slice(2, None))
    expect_errors(stimulus)
    stimulus.read("rows", lambda: {"value": 2})
    assert check(stimulus, "icarus") is None


def test_a_sender_that_never_ends_its_row_does_not_hold_the_bus():
    stimulus = after_reset(PLAIN)
    stimulus.send(*FIRST, tlast=0, beats=slice(2))
    stimulus.write_rows(*FIRST)
    stimulus.write("control", clear_rows=1)
    expect_errors(stimulus, "short_row")
    stimulus.write_rows(PROBLEM.codes, PROBLEM.y)
    add_training(stimulus, PROBLEM)
    assert check(stimulus, "icarus") is None


@pytest.mark.parametrize("core", [PLAIN, PADDED], ids=["plain", "padded"])
def test_stop_waits_for_a_half_sent_row_and_a_second_stop_drops_it(core):
    stimulus = after_reset(core)
    stimulus.write("setup", mode=PREDICT)
    stimulus.write("control", start=1)
    stimulus.send(*FIRST, tlast=0, beats=slice(2))
    stimulus.write("control", stop=1)
    stimulus.add(Op.IDLE, data=200)
    stimulus.read("status", lambda: {"busy": 1})
    stimulus.write("control", stop=1)
    stimulus.add(Op.WAIT)
    expect_errors(stimulus, "short_row")
    add_stream(stimulus, ONLINE, partial(at_start, PROBLEM), PROBLEM.codes, PROBLEM.y)
    assert check(stimulus, "icarus") is None


def test_a_trace_can_be_polled():
    """From zero weights the first row updates, with a score of 0."""
    stimulus = after_reset(PLAIN)
    stimulus.write_rows(*FIRST)
    stimulus.write("setup", mode=TRAIN, trace=1, poll=1)
    stimulus.write("control", start=1)
    stimulus.poll("levels", waiting=0xFF)
    stimulus.read_words("the update", [stimulus.map["result"].offset] * 2, lambda: [0b111, 0])
    stimulus.add(Op.WAIT)
    stimulus.read("status", lambda: {"converged": 1})
    assert check(stimulus, "icarus") is None


def test_a_core_with_no_streams_answers_by_its_registers():
    """Weights 1 and -2 and a bias of 3 give the row (2, 4) a score of -3, a mistake for its label of +1."""
    core = plan(configure(2, 4, "Q4.0", weight_format="Q8.0", init=[1, -2, 3]), kind="predict")
    peripheral = Peripheral(core)
    bus = peripheral.bus

    async def access(ctx, name, word=None):
        ctx.set(bus.address, peripheral.map[name].offset)
        ctx.set(bus.write, word is not None)
        ctx.set(bus.write_data, word or 0)
        ctx.set(bus.strobes, 0b1111)
        ctx.set(bus.request, 1)
        await ctx.tick()
        ctx.set(bus.request, 0)
        refused, read = await ctx.tick().sample(bus.refused, bus.read_data).until(bus.done)
        assert not refused
        return read

    async def testbench(ctx):
        await access(ctx, "control", 1)
        await access(ctx, "row", 0x01_04_02)
        await ctx.tick().repeat(50)
        assert [await access(ctx, "result") for _ in range(2)] == [0b001, 2**32 - 3]

    simulator = Simulator(peripheral)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
