"""What the trainers and the update unit have in common: their ports, and the life of a run."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .blocks.pipeline import delay, delay_flag
from .blocks.ports import Access
from .blocks.referee import Referee
from .blocks.streams import Inlet, Outlet, result_layout, row_stream
from .core import COUNTER_BITS, PREDICT, TRAIN, Core

SETTLING_CYCLES = 4  # for the last row to be counted, and for what follows from the count


class Controls(wiring.Signature):
    """An engine as its host sees it. Settings must hold still while it is busy; commands are pulses."""

    def __init__(self, core: Core) -> None:
        config = core.config
        settings = {"mode": 2, "order": 2, "trace": 1, "max_epochs": 32}
        commands = dict.fromkeys(("start", "stop", "clear_weights", "clear_rows"), 1)
        flags = dict.fromkeys(
            ("busy", "done", "converged", "limit", "too_many_rows", "short_row", "no_rows"), 1
        )
        counters = dict.fromkeys(("checks", "updates", "overflows"), COUNTER_BITS)
        members = {name: Out(shape) for name, shape in (settings | commands).items()}
        members |= {name: In(shape) for name, shape in (flags | counters).items()}
        members["rows"] = In(range(core.capacity + 1))
        members["weights"] = Out(Access(core.weight_count, config.weight_format.width))
        if core.kind == "dual":
            members["alphas"] = Out(Access(core.capacity, config.alpha_format.width))
        super().__init__(members)


class Engine(wiring.Component):
    """Rows come in on `i`, results leave on `o`, and `host` runs it.

    A subclass adds its datapath in `work`. It sees `begin` once a run may start, raises `finished` when its
    pipeline is empty, and holds `preparing` for as long as a run must wait.
    """

    def __init__(self, core: Core, rows: int, results_in_flight: int) -> None:
        self.core = core
        self.inlet, self.outlet, self.referee = Inlet(core), Outlet(core, results_in_flight), Referee(rows)
        self.training = Signal()
        self.learning = Signal()
        self.storing = Signal()  # rows that arrive now are for the store
        self.preparing = Signal()
        self.lacks_rows = Signal()
        self.begin = Signal()
        self.stopping = Signal()
        self.finished = Signal()
        super().__init__(
            {
                "i": In(row_stream(core)),
                "o": Out(stream.Signature(result_layout(core))),
                "host": In(Controls(core)),
            }
        )

    def work(self, m: Module) -> None:
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        host, referee = self.host, self.referee
        m.submodules.inlet, m.submodules.outlet, m.submodules.referee = self.inlet, self.outlet, referee
        wiring.connect(m, wiring.flipped(self.i), self.inlet.i)
        wiring.connect(m, self.outlet.o, wiring.flipped(self.o))
        m.d.sync += [self.training.eq(host.mode == TRAIN), self.learning.eq(host.mode != PREDICT)]
        m.d.comb += [
            self.storing.eq(self.training & ~host.busy & ~host.start),
            self.inlet.abandon.eq(host.start | host.clear_rows | host.stop & self.stopping),
            host.short_row.eq(self.inlet.short_row),
            referee.clear.eq(host.start),
            referee.begin.eq(self.begin),
            referee.endless.eq(delay(m, ~self.training)),
            referee.order.eq(host.order),
            referee.max_epochs.eq(host.max_epochs),
        ]
        for name in ("converged", "limit", "checks", "updates", "overflows"):
            m.d.comb += getattr(host, name).eq(getattr(referee, name))

        settled = delay_flag(m, host.start, SETTLING_CYCLES)
        m.d.sync += [self.begin.eq(0), host.done.eq(0), host.no_rows.eq(0)]
        m.d.sync += self.stopping.eq(host.busy & (self.stopping | host.stop))
        with m.FSM(name="run"):
            with m.State("idle"), m.If(host.start):
                m.d.sync += host.busy.eq(1)
                m.next = "settle"
            with m.State("settle"), m.If(settled):
                m.next = "prepare"
            with m.State("prepare"):
                with m.If(self.lacks_rows):
                    m.d.sync += host.no_rows.eq(1)
                    m.next = "deliver"
                with m.Elif(~self.preparing):
                    m.d.sync += self.begin.eq(1)
                    m.next = "work"
            with m.State("work"), m.If(self.finished):
                m.next = "deliver"
            with m.State("deliver"), m.If(self.outlet.empty):
                m.d.sync += [host.busy.eq(0), host.done.eq(1)]
                m.next = "idle"

        self.work(m)
        return m
