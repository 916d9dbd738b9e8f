"""The primal trainer."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.utils import ceil_log2

from .blocks.pipeline import delay, delay_flag, quiet
from .blocks.referee import CYCLIC
from .blocks.row_store import RowStore
from .core import Core
from .engine import Engine
from .lookahead import LookAhead
from .mac import Mac


class PrimalTrainer(Engine):
    """Trains on stored rows, learns from a stream, or predicts: a beat a clock, exactly as the model would.

    Rows are fetched without waiting for the verdicts before them. When a verdict spoils the rows behind it,
    `wasted_rows` of them are thrown away and fetched again. That replay is the only way to stall, so it also
    serves a full output queue, and streamed rows pass through the row memory so that they can be replayed.
    With look-ahead most mistakes spoil nothing.

        fetch --> Mac --> verdict --> referee
          ^        ^         |           |
          |        +- look-ahead         |
          +------------ replay ----------+
    """

    def __init__(self, core: Core) -> None:
        self.mac = mac = Mac(core.config, core.lanes)
        # From a row's last beat to its verdict, the jump, the cursor and the fetch.
        round_trip = mac.latency + 2 + RowStore.LATENCY
        self.wasted_rows = -(-(round_trip - 1) // core.beats)
        self.store = RowStore(core, queue_rows=1 << ceil_log2(self.wasted_rows + 8))
        super().__init__(core, self.store.rows, results_in_flight=3)

    def work(self, m: Module) -> None:
        m.submodules.mac, m.submodules.store = mac, store = self.mac, self.store
        host, referee, bank = self.host, self.referee, self.mac.bank
        wiring.connect(m, self.inlet.o, store.i)
        wiring.connect(m, store.o, mac.i)
        wiring.connect(m, wiring.flipped(host.weights), bank.host)

        span = delay(m, Mux(self.training, store.count, store.queue_rows), name="span")
        landed = delay_flag(m, store.landed, mac.latency - 1, "landed")
        covered = self._look_ahead(m, span, landed) if self.core.lookahead else 0

        # A row counts if a jump landed on it, or if the row before it counted and spoiled nothing.
        live = Signal()
        checked = Signal()
        replay_due = Signal()
        pause = delay(m, self.outlet.crowded | self.stopping & self.training, name="pause")
        spoils = mac.update & ~Value.cast(covered) | checked & pause
        counts = landed | live & ~spoils & ~referee.ending
        m.d.sync += [live.eq(counts), checked.eq(counts & mac.partial.valid)]
        m.d.sync += replay_due.eq(spoils & ~referee.ending | replay_due & pause & host.busy)

        m.d.comb += [
            mac.learn.eq(counts & self.learning),
            store.span.eq(span),
            store.jump.eq(replay_due & ~pause | delay_flag(m, self.begin)),
            store.target.eq(referee.cursor),
            store.oldest.eq(referee.cursor.row),
            referee.span.eq(span),
            referee.checked.eq(checked),
            referee.update.eq(mac.update),
            referee.overflowed.eq(bank.overflowed),
            bank.clear.eq(host.clear_weights),
            host.rows.eq(Mux(store.queueing, 0, store.count)),
            host.too_many_rows.eq(store.too_many),
            self.preparing.eq(bank.busy),
            self.lacks_rows.eq(self.training & delay(m, store.count == 0)),
        ]
        self._sequence(m, replay_due)
        self._report(m, checked)
        if self.core.config.pocket:
            self._keep_pocket(m, checked)

    def _sequence(self, m: Module, replay_due: Value) -> None:
        store, referee, bank = self.store, self.referee, self.mac.bank
        queue_is_spent = delay(m, ~self.i.ready & (store.count == referee.cursor.row), name="queue_is_spent")
        stopped = delay_flag(m, self.stopping, 3) & Mux(self.training, replay_due, queue_is_spent)
        working = delay(m, store.playing | ~self.mac.idle, name="working")
        drained = quiet(m, ~store.halt | working, RowStore.LATENCY + bank.overflow_latency)
        streams = Signal()
        m.d.comb += self.inlet.accept.eq(self.storing | streams & store.has_room)
        m.d.sync += store.empty.eq(self.host.clear_rows)
        with m.FSM(name="trainer"):
            with m.State("idle"), m.If(self.begin):
                m.d.sync += [store.queueing.eq(~self.training), store.empty.eq(~self.training)]
                m.next = "launch"
            with m.State("launch"):
                m.next = "run"
            with m.State("run"):
                m.d.sync += streams.eq(store.queueing & ~self.stopping)
                with m.If(referee.converged | referee.limit | stopped):
                    m.d.sync += [store.halt.eq(1), replay_due.eq(0)]
                    m.next = "drain"
            with m.State("drain"), m.If(drained):
                m.d.sync += [store.halt.eq(0), store.empty.eq(store.queueing)]
                m.d.comb += bank.restore.eq(self.training & self.core.config.pocket)
                m.next = "finish"
            with m.State("finish"), m.If(~bank.busy):
                m.d.sync += store.queueing.eq(0)
                m.d.comb += self.finished.eq(1)
                m.next = "idle"

    def _look_ahead(self, m: Module, span: Value, landed: Value) -> Value:
        mac, store = self.mac, self.store
        m.submodules.lookahead = ahead = LookAhead(mac, store.rows, self.wasted_rows)
        wiring.connect(m, mac.partial, ahead.partial)
        wiring.connect(m, mac.verdict, ahead.verdict)
        m.d.comb += [
            ahead.operands.eq(mac.operands),
            ahead.update.eq(mac.update),
            mac.correction.eq(ahead.correction),
            ahead.begin.eq(self.begin),
            ahead.span.eq(span),
            ahead.enable.eq(delay(m, self.training & (self.host.order == CYCLIC))),
            ahead.row.eq(store.row),
            ahead.verdict_row.eq(self.referee.cursor.row),
            ahead.replays.eq(store.jump),
            ahead.landed.eq(landed),
        ]
        return ahead.covered

    def _report(self, m: Module, checked: Value) -> None:
        """Every row of a stream gives a result. A stored run gives its mistakes, if it is traced."""
        mac, result = self.mac, self.outlet.i
        m.d.sync += result.valid.eq(Mux(self.training, mac.update & self.host.trace, checked))
        m.d.comb += [
            result.p.score.eq(mac.o.p.score),
            result.p.mistake.eq(mac.o.p.mistake),
            result.p.row.eq(delay(m, Mux(self.training, self.referee.cursor.row, 0))),
            result.p.tlast.eq(delay(m, self.store.o.p.tlast, mac.latency + 1) | self.training),
        ]

    def _keep_pocket(self, m: Module, checked: Value) -> None:
        """Keeps the starting weights, and then any that beat the longest run of right answers."""
        best = Signal(range(2 * self.store.rows + 1))
        short_by = Signal.like(best)
        is_level = Signal()
        is_empty = Signal()
        right = checked & ~self.mac.update
        m.d.comb += self.mac.bank.keep.eq(right & is_level | checked & is_empty)
        with m.If(self.begin):
            m.d.sync += [best.eq(0), short_by.eq(0), is_level.eq(1), is_empty.eq(1)]
        with m.Elif(checked):
            m.d.sync += is_empty.eq(0)
            with m.If(self.mac.update):
                m.d.sync += [short_by.eq(best), is_level.eq(best == 0)]
            with m.Elif(is_level):
                m.d.sync += best.eq(best + 1)
            with m.Else():
                m.d.sync += [short_by.eq(short_by - 1), is_level.eq(short_by == 1)]
