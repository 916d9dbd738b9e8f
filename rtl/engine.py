"""What all the cores have in common: their ports, and the life of a run."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .blocks.pipeline import count, delay, delay_flag
from .blocks.ports import HostPort
from .blocks.referee import Referee
from .blocks.streams import Inlet, Outlet, result_layout, row_stream
from .blocks.verdict import margin_port
from .core import COUNTER_BITS, PREDICT, TRAIN, Core

SETTLING_CYCLES = 4  # for the last row to be counted, and for what follows from the count


class Controls(wiring.Signature):
    """An engine as its host sees it. Commands and errors are pulses.

    `start` takes in `mode`, `order` and `trace`, which may then be set for the next run. `max_epochs` and
    `margin` must hold still while it is busy.
    """

    def __init__(self, core: Core) -> None:
        config = core.config
        settings = {"mode": 2, "order": 2, "trace": 1, "hold": 1, "max_epochs": 32}
        commands = dict.fromkeys(("start", "stop", "clear_weights", "clear_rows"), 1)
        flags = dict.fromkeys(("busy", "done", "converged", "limit", "overflow", "mid_row"), 1)
        errors = dict.fromkeys(("too_many_rows", "short_row", "no_rows", "bad_label"), 1)
        counters = dict.fromkeys(("checks", "updates", "overflows", "stalls"), COUNTER_BITS)
        members = {name: Out(shape) for name, shape in (settings | commands).items()}
        members |= {name: In(shape) for name, shape in (flags | errors | counters).items()}
        members["margin"] = margin_port(config).flip()
        members["rows"] = In(range(core.capacity + 1))
        members["weights"] = Out(HostPort(core.weight_count, config.weight_format.width, config.planes))
        if core.kind == "dual":
            members["alphas"] = Out(HostPort(core.capacity, config.alpha_format.width))
        super().__init__(members)


class Engine(wiring.Component):
    """Rows come in on `i`, results leave on `o`, and `host` runs it.

    A subclass adds its datapath in `work`. It sees `begin` once a run may start, raises `finished` when its
    pipeline is empty, and holds `preparing` for as long as a run must wait. It tells the `referee` of each
    check, and pulses `updated`, `overflowed` and `stalled` for the counters.
    """

    def __init__(self, core: Core, rows: int, results_in_flight: int) -> None:
        self.core = core
        self.inlet, self.outlet, self.referee = Inlet(core), Outlet(core, results_in_flight), Referee(rows)
        self.training = Signal()
        self.learning = Signal()
        self.tracing = Signal()
        self.order = Signal(2)
        self.storing = Signal()  # rows that arrive now are for the store
        self.preparing = Signal()
        self.lacks_rows = Signal()
        self.begin = Signal(name="begins")
        self.stopping = Signal()
        self.finished = Signal()
        self.updated = Signal()
        self.overflowed = Signal()
        self.stalled = Signal()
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
        trains_next = (host.mode == TRAIN) & (TRAIN in self.core.modes)
        with m.If(~host.busy):
            m.d.sync += [
                self.training.eq(trains_next),
                self.learning.eq(host.mode != PREDICT),
                self.tracing.eq(host.trace),
                self.order.eq(host.order),
            ]
        m.d.comb += [
            self.storing.eq(
                delay_flag(m, trains_next & ~host.hold, name="stores") & ~host.busy & ~host.start
            ),
            self.inlet.abandon.eq(host.start | host.clear_rows | host.stop & self.stopping),
            host.mid_row.eq(self.inlet.mid_row),
            host.short_row.eq(self.inlet.short_row),
            host.bad_label.eq(self.inlet.bad_label),
            referee.clear.eq(host.start),
            referee.begins.eq(self.begin),
            referee.endless.eq(delay(m, ~self.training, name="streaming")),
            referee.order.eq(self.order),
            referee.max_epochs.eq(host.max_epochs),
            host.converged.eq(referee.converged),
            host.limit.eq(referee.limit),
        ]
        self._count(m)
        self._run(m)
        self.work(m)
        return m

    def _count(self, m: Module) -> None:
        host, clear = self.host, delay_flag(m, self.host.start, name="clearing")
        m.d.sync += host.overflow.eq((host.overflow | self.overflowed) & ~clear)
        m.d.comb += [
            host.checks.eq(count(m, self.referee.checked, clear, COUNTER_BITS, "checks")),
            host.updates.eq(count(m, self.updated, clear, COUNTER_BITS, "updates")),
            host.overflows.eq(count(m, self.overflowed, clear, COUNTER_BITS, "overflows")),
            host.stalls.eq(count(m, self.stalled, clear, COUNTER_BITS, "stalls")),
        ]

    def _run(self, m: Module) -> None:
        host = self.host
        settled = delay_flag(m, host.start, SETTLING_CYCLES, "started")
        m.d.sync += [self.begin.eq(0), host.done.eq(0), host.no_rows.eq(0)]
        m.d.sync += self.stopping.eq(host.busy & (self.stopping | host.stop))
        m.d.sync += host.busy.eq(host.busy | host.start)
        with m.FSM(name="run"):
            with m.State("idle"), m.If(settled):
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
