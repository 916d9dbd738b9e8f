import itertools

import pytest
from amaranth import Module, Signal, signed
from amaranth.sim import Simulator

from fixtron.rtl.blocks import pipeline


def run(m, testbench):
    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()


def test_a_counter_carries_into_its_high_half():
    """The cores' own counters would take 2**32 cycles to get there."""
    m, event, clear = Module(), Signal(), Signal()
    total = pipeline.count(m, event, clear, width=6)

    async def testbench(ctx):
        for period in (1, 2):
            seen, happened = [], []
            for cycle in range(62 * period):
                seen.append(ctx.get(total))
                happened.append(-(-cycle // period))
                ctx.set(event, cycle % period == 0)
                await ctx.tick()
            assert seen[1:] == happened[:-1]  # in every cycle, so that it is never torn
            ctx.set(event, 0)
            ctx.set(clear, 1)
            await ctx.tick()
            ctx.set(clear, 0)

    run(m, testbench)


@pytest.mark.parametrize(("a_width", "b_width"), [(1, 7), (4, 4), (5, 3)])
def test_a_product_in_limbs_is_exact_for_every_pair(monkeypatch, a_width, b_width):
    monkeypatch.setattr(pipeline, "DSP_WIDTH", 3)
    m, a, b = Module(), Signal(signed(a_width)), Signal(signed(b_width))
    latency = pipeline.product_latency(a_width, b_width)
    product = pipeline.sum_of_products(m, [(a, b)], a_width + b_width, latency)
    pairs = list(itertools.product(*(range(-(1 << w - 1), 1 << w - 1) for w in (a_width, b_width))))

    async def testbench(ctx):
        seen = []
        for x, y in pairs + [(0, 0)] * latency:
            seen.append(ctx.get(product))
            ctx.set(a, x)
            ctx.set(b, y)
            await ctx.tick()
        assert seen[latency:] == [x * y for x, y in pairs]

    run(m, testbench)


@pytest.mark.parametrize(("divisor", "most"), [(1, 9), (3, 5), (4, 4), (7, 1)])
def test_long_division_of_every_value(divisor, most):
    m, value = Module(), Signal(range(divisor * most + 1))
    quotient, rest, cycles = pipeline.divide(m, value, divisor, most, "value")
    m.d.sync += Signal().eq(0)

    async def testbench(ctx):
        for number in range(divisor * most):
            ctx.set(value, number)
            for _ in range(cycles):
                await ctx.tick()
            assert (ctx.get(quotient), ctx.get(rest)) == divmod(number, divisor)

    run(m, testbench)
