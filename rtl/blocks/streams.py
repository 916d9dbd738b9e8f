"""The two ends of a core that can stall: rows coming in, and results going out."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..core import LABEL_BITS, Core
from .pipeline import delay
from .ports import labelled_layout, lanes_layout, pushed


def row_stream(core: Core) -> stream.Signature:
    """Beats as the host sends them. `label` is the class number, or 1 for +1; a row's first one counts."""
    label = 1 if core.config.planes == 1 else LABEL_BITS
    return stream.Signature(
        data.StructLayout({"x": lanes_layout(core.config, core.lanes), "label": label, "tlast": 1})
    )


def result_layout(core: Core) -> data.StructLayout:
    config = core.config
    places = {"row": range(max(core.capacity, 1)), "plane": range(config.planes)}
    flags = dict.fromkeys(("mistake", "updated", "tlast"), 1)
    return data.StructLayout({"score": signed(config.score_format.width), **places, **flags})


def queue_depth(in_flight: int) -> int:
    return 1 << ceil_log2(in_flight + 8)


def results_that_wait(in_flight: int) -> int:
    """The results that an `Outlet` holds before it is crowded."""
    return queue_depth(in_flight) - in_flight - 3


class Inlet(wiring.Component):
    """Numbers the beats of each row, with no latency. Once a row has begun, the rest of it is taken.

    Members
    -------
    accept : a row may begin in the next cycle.
    abandon : forget the row that has begun.
    mid_row : the next beat will belong to a row that has begun.
    row_ends : this beat completes a row.
    short_row : a row was cut short by `tlast`, or abandoned.
    bad_label : a whole row came with a label that is no class.
    """

    def __init__(self, core: Core) -> None:
        self.core = core
        super().__init__(
            {
                "i": In(row_stream(core)),
                "o": Out(pushed(labelled_layout(core.config, core.lanes))),
                "accept": In(1),
                "abandon": In(1),
                "mid_row": Out(1),
                "row_ends": Out(1),
                "short_row": Out(1),
                "bad_label": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, beat = self.core, self.i.p
        index = Signal(range(core.beats))
        label = Signal.like(self.o.p.label)
        stray = Signal.like(self.o.p.stray)
        last = index == core.beats - 1
        m.d.comb += [
            self.o.valid.eq(self.i.valid & self.i.ready),
            self.row_ends.eq(self.o.valid & last),
            self.o.p.index.eq(index),
            self.o.p.label.eq(Mux(index == 0, beat.label, label)),
            self.o.p.stray.eq(Mux(index == 0, beat.label >= core.config.classes, stray)),
            self.o.p.tlast.eq(beat.tlast),
        ]
        used_in_last = core.config.features - (core.beats - 1) * core.lanes
        x, used = beat.x.as_value(), used_in_last * core.config.input_format.width
        m.d.comb += self.o.p.x.eq(Cat(x[:used], Mux(last, 0, x[used:])) if used < len(x) else x)

        unfinished = Mux(self.o.valid, ~last, index != 0)
        cut = self.abandon | self.o.valid & beat.tlast
        m.d.comb += self.mid_row.eq(unfinished & ~cut)
        m.d.sync += [
            index.eq(Mux(unfinished & ~cut, index + self.o.valid, 0)),
            label.eq(self.o.p.label),
            stray.eq(self.o.p.stray),
            self.bad_label.eq(self.row_ends & self.o.p.stray.any()),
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
        depth = queue_depth(self._in_flight)
        m.submodules.queue = queue = Memory(shape=len(Value.cast(self.i.p)), depth=depth, init=[])
        writer = queue.write_port()
        reader = queue.read_port(domain="comb")
        waiting = Signal()  # a general FIFO's test for being full would set the clock, and this never fills
        result = Signal.like(self.o.p, reset_less=True)
        advances = self.o.ready | ~self.o.valid
        pops = advances & waiting
        level = Signal(range(depth))
        m.d.comb += [writer.en.eq(self.i.valid), writer.data.eq(self.i.p), self.o.p.eq(result)]
        with m.If(self.i.valid != pops):
            m.d.sync += level.eq(Mux(self.i.valid, level + 1, level - 1))
        with m.If(advances):
            m.d.sync += self.o.valid.eq(waiting)
        with m.If(pops):
            m.d.sync += [result.eq(reader.data), reader.addr.eq(reader.addr + 1), waiting.eq(level != 1)]
        with m.If(self.i.valid):
            m.d.sync += [writer.addr.eq(writer.addr + 1), waiting.eq(1)]
        m.d.comb += [
            self.crowded.eq(delay(m, level >= results_that_wait(self._in_flight), name="is_crowded")),
            self.empty.eq(delay(m, ~(self.i.valid | waiting | self.o.valid), name="is_empty")),
        ]
        return m
