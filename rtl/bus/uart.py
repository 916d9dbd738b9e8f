"""A serial line of eight data bits, no parity and one stop bit."""

from fractions import Fraction
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..blocks.ports import pushed


class Receiver(wiring.Component):
    """A bit lasts `period` cycles: at least 4, and not necessarily whole. Damage is left to the CRC."""

    def __init__(self, period: Fraction) -> None:
        self._period = period
        super().__init__({"rx": In(1, init=1), "o": Out(pushed(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line = Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.rx, line, init=1)
        remaining = Signal(range(11))
        # The edge is seen half a cycle late on average, and the count starts a cycle after that.
        middle = _ticks(m, self._period, remaining != 0, first=self._period / 2 - 1)
        m.d.sync += self.o.valid.eq(middle & (remaining == 1))
        with m.If(remaining == 0):
            with m.If(~line):
                m.d.sync += remaining.eq(10)
        with m.Elif(middle):
            m.d.sync += remaining.eq(remaining - 1)
            with m.If(remaining != 1):
                m.d.sync += self.o.p.eq(Cat(self.o.p[1:], line))
        return m


class Transmitter(wiring.Component):
    def __init__(self, period: Fraction) -> None:
        self._period = period
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = Signal(8)
        remaining = Signal(range(11))
        ends = _ticks(m, self._period, ~self.i.ready, first=self._period)
        m.d.comb += self.i.ready.eq(remaining == 0)
        with m.If(self.i.ready & self.i.valid):
            m.d.sync += [self.tx.eq(0), bits.eq(self.i.p), remaining.eq(10)]
        with m.Elif(ends):
            m.d.sync += [Cat(self.tx, bits).eq(Cat(bits, 1)), remaining.eq(remaining - 1)]
        return m


def _ticks(m: Module, period: Fraction, running: Value, first: Fraction) -> Value:
    """High in cycle `first` of a run, counting from 1, and every `period` cycles after it, rounded up."""
    cycle, whole = period.denominator, period.numerator
    wait = Signal(range(-cycle, whole), name="until_tick")
    tick = running & wait[-1]
    with m.If(~running):
        m.d.sync += wait.eq(int(first * cycle) - cycle - 1)
    with m.Elif(tick):
        m.d.sync += wait.eq(wait + (whole - cycle))
    with m.Else():
        m.d.sync += wait.eq(wait - cycle)
    return tick
