"""The serial line and its frames. tests/board drives the bridge behind them, in the emulator."""

from fractions import Fraction

import pytest
from amaranth.sim import Simulator
from hypothesis import given
from hypothesis import strategies as st

from fixtron.rtl.bus.framing import framed, unframed
from fixtron.rtl.bus.uart import Receiver, Transmitter

BYTES = [0x00, 0xFF, 0x55, 0xAA, 0x01, 0x80]
PERIODS = [Fraction(4), Fraction(25, 3), Fraction(10), Fraction(100, 3)]
LINE = [bit for byte in BYTES for bit in (0, *(byte >> k & 1 for k in range(8)), 1)]


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_a_frame_has_the_published_check_value_of_crc_32():
    assert framed(b"123456789") == b"\x7e123456789\x26\x39\xf4\xcb\x7e"
    assert framed(b"\x7e\x7d").startswith(b"\x7e\x7d\x5e\x7d\x5d")


@given(st.lists(st.sampled_from([0, 0x20, 0x5D, 0x5E, 0x7D, 0x7E, 0x0A]), min_size=1).map(bytes))
def test_a_frame_comes_back_whole_or_not_at_all(content):
    inside = framed(content)[1:-1]
    assert b"\x7e" not in inside and unframed(inside) == content
    assert {unframed(inside[:at] + inside[at + 1 :]) for at in range(len(inside))} == {None}


@pytest.mark.parametrize("period", PERIODS, ids=str)
@pytest.mark.parametrize("drift", [0.98, 1.02])
def test_the_receiver_bears_a_sender_that_is_two_percent_off(period, drift):
    receiver, heard = Receiver(period), []

    async def bench(ctx):
        for cycle in range(int((len(LINE) + 2) * period * drift)):
            ctx.set(receiver.rx, [*LINE, 1, 1][int(cycle / period / drift)])
            await ctx.tick()
            if ctx.get(receiver.o.valid):
                heard.append(ctx.get(receiver.o.p))

    simulate(receiver, bench)
    assert heard == BYTES


@pytest.mark.parametrize("period", PERIODS, ids=str)
def test_the_transmitter_puts_each_bit_in_its_place(period):
    transmitter, bits = Transmitter(period), []

    async def bench(ctx):
        ctx.set(transmitter.i.valid, 1)
        for byte in BYTES:
            ctx.set(transmitter.i.p, byte)
            levels = []
            while not (levels and ctx.get(transmitter.i.ready)):
                await ctx.tick()
                levels.append(ctx.get(transmitter.tx))
            assert 10 * period <= len(levels) <= 10 * period + 2
            bits.extend(levels[int((k + 0.5) * period)] for k in range(10))

    simulate(transmitter, bench)
    assert bits == LINE
