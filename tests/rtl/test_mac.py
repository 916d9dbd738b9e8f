"""The multiply-accumulate pipeline alone, against APyTypes."""

from itertools import product

import pytest
from amaranth.sim import Simulator
from apytypes import APyFixed, OverflowMode, QuantizationMode

from fixtron.model import configure
from fixtron.model.numbers.config import OVERFLOWS, ROUNDINGS
from fixtron.rtl.mac import Mac

QUANTIZATION = {
    "half-even": QuantizationMode.RND_CONV,
    "half-up": QuantizationMode.RND,
    "half-away": QuantizationMode.RND_INF,
    "floor": QuantizationMode.TRN,
    "toward-zero": QuantizationMode.TRN_ZERO,
}
OVERFLOW = {"saturate": OverflowMode.SAT, "wrap": OverflowMode.WRAP}


def run(mac, *testbenches):
    simulator = Simulator(mac)
    simulator.add_clock(1e-8)
    for testbench in testbenches:
        simulator.add_testbench(testbench)
    simulator.run()


async def write_weights(ctx, mac, codes):
    host = mac.bank.host
    for index, code in enumerate(codes):
        for port, value in ((host.index, index), (host.write_data, code), (host.write, 1), (host.request, 1)):
            ctx.set(port, value)
        await ctx.tick()
        ctx.set(host.request, 0)
        await ctx.tick().until(host.done)


async def send(ctx, mac, row, y):
    ctx.set(mac.i.valid, 1)
    for index in range(mac.beats):
        lanes = row[index * mac.lanes :][: mac.lanes]
        ctx.set(mac.i.p, {"x": lanes, "positive": y > 0, "index": index})
        await ctx.tick()
    ctx.set(mac.i.valid, 0)


def codes(number_format):
    return range(number_format.min_code, number_format.max_code + 1)


def stepped(config, code, y, step):
    """The weight code after an update, and whether it overflowed. These weights have no fraction bits."""
    rounded = APyFixed.from_float(step, int_bits=8, frac_bits=8).cast(8, 0, QUANTIZATION[config.rounding])
    exact = APyFixed.from_float(code + y * float(rounded), int_bits=8, frac_bits=0)
    fitted = exact.cast(config.weight_format.width, 0, overflow=OVERFLOW[config.overflow])
    return int(float(fitted)), fitted != exact


@pytest.mark.parametrize("overflow", OVERFLOWS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_every_input_weight_bias_and_label(rounding, overflow):
    # The steps are the halves from -2 to 1.5, so there are ties on both sides of odd and even numbers.
    modes = {"rounding": rounding, "overflow": overflow}
    config = configure(1, 1, "Q1.2", weight_format="Q2.0", rate=2, bias_rate=1.5, **modes)
    mac, weights = Mac(config, lanes=1), codes(config.weight_format)

    async def testbench(ctx):
        ctx.set(mac.learn, 1)
        for x, w, b, y in product(codes(config.input_format), weights, weights, (-1, 1)):
            score = w * x + 4 * b
            (new_w, w_left), (new_b, b_left) = stepped(config, w, y, x / 2), stepped(config, b, y, 1.5)
            expected = (1, new_w, new_b, w_left or b_left) if y * score <= 0 else (0, w, b, 0)

            await write_weights(ctx, mac, (w, b))
            await send(ctx, mac, [x], y)
            got_score, mistake = await ctx.tick().sample(mac.o.p.score, mac.o.p.mistake).until(mac.o.valid)
            pulses = 0
            for _ in range(mac.weights.overflow_latency + 2):
                pulses += ctx.get(mac.bank.overflowed)
                await ctx.tick()
            got = (mistake, ctx.get(mac.weights.weights[0]), ctx.get(mac.weights.bias), pulses)
            assert (got_score, *got) == (score, *expected), f"x {x}, w {w}, b {b}, y {y}"

    run(mac, testbench)


@pytest.mark.parametrize(
    ("features", "lanes", "inputs", "latency", "stale_rows"),
    [
        (1, 1, "Q4.0", 5, 5),
        (16, 16, "Q4.0", 9, 9),
        (4, 2, "Q4.0", 7, 4),  # 6 would be a multiple of its beats
        (7, 3, "Q4.0", 7, 3),
        (6, 1, "Q4.0", 5, 1),
        (2, 2, "Q40.0", 8, 8),  # each product is cut in three
    ],
)
def test_latency_and_stale_rows_are_as_stated(features, lanes, inputs, latency, stale_rows):
    """The first of many equal rows makes an update, and the others show when it takes effect."""
    mac = Mac(configure(features, 1, inputs, weight_format="Q8.0"), lanes)
    assert (mac.latency, mac.stale_rows) == (latency, stale_rows)
    verdicts, scores = [], []

    async def feed(ctx):
        await ctx.tick().until(~mac.bank.busy)
        for _ in range(mac.stale_rows + 3):
            await send(ctx, mac, [1] * features, 1)

    async def watch(ctx):
        await ctx.tick().until(~mac.bank.busy)
        for cycle in range((mac.stale_rows + 3) * mac.beats + mac.latency + 1):
            verdicts.extend([cycle] * ctx.get(mac.verdict.valid))
            scores.extend([ctx.get(mac.o.p.score)] * ctx.get(mac.o.valid))
            ctx.set(mac.learn, not verdicts)
            await ctx.tick()

    run(mac, feed, watch)
    last_beats = [(row + 1) * mac.beats - 1 for row in range(mac.stale_rows + 3)]
    assert verdicts == [cycle + mac.latency for cycle in last_beats]
    assert scores[0] == 0
    assert max(scores[1 : mac.stale_rows + 1]) < features + 1
    assert scores[mac.stale_rows + 1 :] == [features + 1] * 2


@pytest.mark.parametrize("margin", [0, 1, 2, 5])
def test_every_score_against_a_lowered_margin(margin):
    config = configure(1, 1, "Q2.0", weight_format="Q2.0", update_margin=5)
    mac, values = Mac(config, lanes=1), range(-2, 2)

    async def testbench(ctx):
        ctx.set(mac.learn, 1)
        ctx.set(mac.margin, margin)
        for x, w, b, y in product(values, values, values, (-1, 1)):
            await write_weights(ctx, mac, (w, b))
            await send(ctx, mac, [x], y)
            (got,) = await ctx.tick().sample(mac.o.p).until(mac.o.valid)
            score = w * x + b
            assert (got.score, got.mistake, got.updated) == (score, y * score <= 0, y * score <= margin)
            await ctx.tick().until(mac.idle)

    run(mac, testbench)
