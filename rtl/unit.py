"""The update unit on its own: the multiply-accumulate pipeline between two streams, with no row memory."""

from amaranth import Module, Signal
from amaranth.lib import wiring

from .blocks.pipeline import delay, delay_flag
from .core import Core
from .engine import Engine
from .mac import Mac


class UpdateUnit(Engine):
    """Scores a stream of rows at a beat a clock, or learns from it.

    While it learns it takes one row at a time, so that each row sees the update before it.
    """

    def __init__(self, core: Core) -> None:
        self.mac = Mac(core.config, core.lanes)
        super().__init__(core, rows=1, results_in_flight=self.mac.latency + 3)

    def work(self, m: Module) -> None:
        m.submodules.mac = mac = self.mac
        inlet, outlet, referee = self.inlet, self.outlet, self.referee
        wiring.connect(m, inlet.o, mac.i)
        wiring.connect(m, wiring.flipped(self.host.weights), mac.bank.host)

        running = Signal()
        drained = running & self.stopping & ~self.i.ready & mac.idle
        m.d.sync += running.eq(self.begin | running & ~drained)
        must_wait = self.learning & (inlet.o.valid | ~mac.idle)
        m.d.comb += [
            inlet.accept.eq(running & ~self.stopping & ~outlet.crowded & ~must_wait),
            mac.learn.eq(self.learning),
            mac.bank.clear.eq(self.host.clear_weights),
            referee.checked.eq(mac.verdict.valid),
            referee.update.eq(mac.update),
            referee.overflowed.eq(mac.bank.overflowed),
            outlet.i.valid.eq(mac.o.valid),
            outlet.i.p.score.eq(mac.o.p.score),
            outlet.i.p.mistake.eq(mac.o.p.mistake),
            outlet.i.p.tlast.eq(delay(m, inlet.o.p.tlast, mac.latency + 1)),
            self.preparing.eq(mac.bank.busy),
            self.finished.eq(delay_flag(m, drained, mac.bank.overflow_latency)),
        ]
