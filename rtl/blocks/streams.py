"""The two ends of a core that can stall: rows coming in, and results going out."""

from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..core import Core
from .pipeline import delay
from .ports import beat_layout, pushed


def row_stream(core: Core) -> stream.Signature:
    """Beats as the host sends them. The label of a row's first beat counts."""
    beat = dict(beat_layout(core.config, core.lanes).members)
    del beat["index"]
    return stream.Signature(data.StructLayout(beat))


def result_layout(core: Core) -> data.StructLayout:
    score = signed(core.config.score_format.width)
    return data.StructLayout({"score": score, "mistake": 1, "row": range(max(core.capacity, 1)), "tlast": 1})


class Inlet(wiring.Component):
    """Numbers the beats of each row, with no latency. Once a row has begun, the rest of it is taken.

    Members
    -------
    accept : a row may begin in the next cycle.
    abandon : forget the row that has begun.
    row_ends : this beat completes a row.
    short_row : a row was cut short by `tlast`, or abandoned.
    """

    def __init__(self, core: Core) -> None:
        self.core = core
        super().__init__(
            {
                "i": In(row_stream(core)),
                "o": Out(pushed(beat_layout(core.config, core.lanes))),
                "accept": In(1),
                "abandon": In(1),
                "row_ends": Out(1),
                "short_row": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, beat = self.core, self.i.p
        index = Signal(range(core.beats))
        positive = Signal()
        last = index == core.beats - 1
        m.d.comb += [
            self.o.valid.eq(self.i.valid & self.i.ready),
            self.row_ends.eq(self.o.valid & last),
            self.o.p.index.eq(index),
            self.o.p.positive.eq(Mux(index == 0, beat.positive, positive)),
            self.o.p.tlast.eq(beat.tlast),
        ]
        used_in_last = core.config.features - (core.beats - 1) * core.lanes
        for lane in range(core.lanes):
            m.d.comb += self.o.p.x[lane].eq(
                beat.x[lane] if lane < used_in_last else Mux(last, 0, beat.x[lane])
            )

        unfinished = Mux(self.o.valid, ~last, index != 0)
        cut = self.abandon | self.o.valid & beat.tlast
        m.d.sync += [
            index.eq(Mux(unfinished & ~cut, index + self.o.valid, 0)),
            positive.eq(self.o.p.positive),
            self.short_row.eq(unfinished & cut),
            self.i.ready.eq(self.accept | unfinished & ~cut),
        ]
        return m


class Outlet(wiring.Component):
    """Queues results for a receiver that may stall. After `crowded` rises, `in_flight` more still fit."""

    def __init__(self, core: Core, in_flight: int) -> None:
        self._in_flight = in_flight
        layout = result_layout(core)
        super().__init__(
            {"i": In(pushed(layout)), "o": Out(stream.Signature(layout)), "crowded": Out(1), "empty": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        depth = 1 << ceil_log2(self._in_flight + 8)
        m.submodules.queue = queue = SyncFIFO(width=len(Value.cast(self.i.p)), depth=depth)
        m.d.comb += [queue.w_en.eq(self.i.valid), queue.w_data.eq(self.i.p)]
        m.d.comb += queue.r_en.eq(self.o.ready | ~self.o.valid)
        with m.If(queue.r_en):
            m.d.sync += self.o.valid.eq(queue.r_rdy)
        result = Signal.like(self.o.p, reset_less=True)
        with m.If(queue.r_en & queue.r_rdy):
            m.d.sync += result.eq(queue.r_data)
        m.d.comb += self.o.p.eq(result)
        m.d.comb += self.crowded.eq(delay(m, queue.level >= depth - self._in_flight - 2))
        m.d.comb += self.empty.eq(delay(m, ~(self.i.valid | queue.r_rdy | self.o.valid)))
        return m
