"""The width converter alone, against bytes laid out by hand."""

from random import Random

import pytest
from amaranth.sim import Simulator

from fixtron.model import FixtronError, configure
from fixtron.rtl.bus.converter import RowBuffer
from fixtron.rtl.core import plan

# Features, lanes, bits of a code, bytes of its C type, bits of a word.
SHAPES = [(features, lanes, 5, 1, 32) for features in (1, 4, 7, 12) for lanes in (1, 2, 3, 4, 5, 12)]
SHAPES += [(5, 2, 40, 8, 32), (5, 3, 33, 8, 64), (9, 4, 12, 2, 128), (3, 3, 8, 1, 1024), (40, 7, 8, 1, 128)]


def play(features, lanes, bits, size, word_bits, stalls):
    """The cycles between the ends of the last two rows, and the larger of a row's words and beats."""
    core, random = plan(configure(features, 4, f"Q{bits}.0", weight_format="Q8.0"), lanes=lanes), Random(1)
    buffer = RowBuffer(core, word_bits, 4)
    rows = [[random.randrange(1 << bits) for _ in range(features)] for _ in range(9)]
    words, ends = features * size * 8 // word_bits + 1, []

    async def send(ctx):
        ctx.set(buffer.accept, 1)
        for number, row in enumerate(rows):
            packed = b"".join(code.to_bytes(size, "little") for code in row) + bytes([number % 2])
            for place in range(words):
                while random.random() < stalls:
                    await ctx.tick()
                word = int.from_bytes(packed, "little") >> place * word_bits
                ctx.set(buffer.i.p, {"word": word % 2**word_bits, "tlast": place == words - 1})
                ctx.set(buffer.i.valid, 1)
                await ctx.tick().until(buffer.i.ready)
                ctx.set(buffer.i.valid, 0)

    async def receive(ctx):
        beats = []
        for cycle in range(100 + 40 * max(words, core.beats)):
            ready = random.random() >= stalls
            ctx.set(buffer.o.ready, ready)
            *_, valid, beat = await ctx.tick().sample(buffer.o.valid, buffer.o.p)
            beats += [beat] * (valid and ready)
            if len(beats) == core.beats:
                assert [code % 2**bits for each in beats for code in each.x][:features] == rows[len(ends)]
                assert beats[0].label == len(ends) % 2
                assert [each.tlast for each in beats] == [0] * (core.beats - 1) + [1]
                beats = []
                ends.append(cycle)
        assert len(ends) == len(rows) and not ctx.get(buffer.holds_rows)

    simulator = Simulator(buffer)
    simulator.add_clock(1e-8)
    simulator.add_testbench(send, background=True)
    simulator.add_testbench(receive)
    simulator.run()
    return ends[-1] - ends[-2], max(words, core.beats)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_rows_come_out_as_they_went_in(shape):
    play(*shape, stalls=0.5)


@pytest.mark.parametrize(
    "shape", [(3, 3, 8, 1, 32), (12, 2, 8, 1, 64), (15, 8, 8, 1, 32), (40, 7, 8, 1, 128)]
)
def test_the_slower_side_never_waits(shape):
    cycles, least = play(*shape, stalls=0)
    assert cycles == least


@pytest.mark.parametrize("bits", [0, 16, 96, 2048, "64"])
def test_other_stream_widths_are_refused(bits):
    with pytest.raises(FixtronError, match="power of two from 32 to 1,024"):
        plan(configure(2, 4, "Q4.0"), stream_bits=bits)
