"""The core that keeps weights: the primal trainer, and the same design with less in it."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from .blocks.computed_band import ComputedBand
from .blocks.pipeline import delay, delay_flag
from .blocks.referee import CYCLIC
from .blocks.row_store import RowStore
from .blocks.stored_band import StoredBand
from .blocks.winner import Winner
from .core import Core
from .engine import Engine
from .lookahead import LookAhead
from .mac import Mac
from .schedule import Schedule


class PrimalTrainer(Engine):
    """Trains on stored rows, learns from a stream, or predicts: a beat a clock, exactly as the model would.

    Rows are fetched without waiting for the verdicts before them. When a verdict spoils the rows behind it,
    `schedule.wasted_rows` of them are thrown away and fetched again. That replay is the only way to stall, so
    it also serves a full output queue, and streamed rows pass through a queue so that they can be replayed.
    With look-ahead most updates spoil nothing.

        fetch --> Mac --> verdict --> referee
          ^        ^         |           |
          |        +- look-ahead         |
          +------------ replay ----------+

    Of a `unit` core it builds no row memory, and of a `predict` core no update logic either.
    """

    def __init__(self, core: Core) -> None:
        self.schedule = schedule = Schedule(core)
        self.mac = Mac(core.config, core.lanes, core.learns)
        self.store = RowStore(core, schedule.queue_rows, in_step=bool(schedule.band))
        self._computed_band = schedule.band and ComputedBand(schedule.band)
        super().__init__(core, self.store.rows, schedule.results_in_flight)

    def work(self, m: Module) -> None:
        m.submodules.mac, m.submodules.store = mac, store = self.mac, self.store
        host, referee, bank, stages = self.host, self.referee, self.mac.bank, self.schedule.mac
        wiring.connect(m, self.inlet.o, store.i)
        wiring.connect(m, wiring.flipped(host.weights), bank.host)
        if self._computed_band:
            m.submodules.band = self._computed_band
            wiring.connect(m, store.o, self._computed_band.i)
        wiring.connect(m, (self._computed_band or store).o, mac.i)

        to_partial = self.schedule.lead + stages.partial
        span = delay(m, Mux(self.training, store.count, store.queue_rows), name="span")
        landed = delay_flag(m, store.landed, to_partial, "landed")
        stray = delay(m, store.tag.stray.any(), to_partial, "stray")
        last_turn = delay(m, mac.i.p.plane == self.core.config.planes - 1, stages.partial, "last_turn")
        looks_ahead = self.core.lookahead and stages.stale_rows
        covered = self._look_ahead(m, span, landed) if looks_ahead else Const(not stages.stale_rows)

        # A row counts if a jump landed on it, or if the row before it counted and spoiled nothing.
        live = Signal()
        checked = Signal()
        replay_due = Signal()
        pause = delay(m, self.outlet.crowded | self.stopping & self.training, name="pause")
        spoils = self._in_any_turn(m, mac.update & ~covered, checked, "spoilt") | checked & pause
        counts = landed | live & ~spoils & ~referee.ending
        m.d.sync += [live.eq(counts), checked.eq(counts & mac.partial.valid & last_turn)]
        m.d.sync += replay_due.eq(spoils & ~referee.ending | replay_due & pause & host.busy)

        m.d.comb += [
            mac.learn.eq(counts & self.learning & ~stray),
            mac.margin.eq(host.margin),
            store.span.eq(span),
            store.jump.eq(replay_due & ~pause | delay_flag(m, self.begin, name="launching")),
            store.target.eq(referee.cursor),
            store.oldest.eq(referee.cursor.row),
            store.empty.eq(delay_flag(m, host.clear_rows, name="emptying")),
            referee.span.eq(span),
            referee.checked.eq(checked),
            referee.update.eq(self._in_any_turn(m, mac.update, checked, "updated")),
            bank.clear.eq(host.clear_weights),
            host.rows.eq(store.count),
            host.too_many_rows.eq(store.too_many),
            self.updated.eq(mac.update),
            self.overflowed.eq(bank.overflowed),
            self.preparing.eq(bank.busy),
            self.lacks_rows.eq(self.training & delay(m, store.count == 0, name="no_rows")),
        ]
        self._sequence(m, replay_due, pause, landed)
        self._report(m, checked)
        if self.core.config.pocket:
            self._keep_pocket(m, checked)

    def _in_any_turn(self, m: Module, flag: Value, checked: Value, name: str) -> Value:
        """At the verdict of a row's last turn, whether `flag` was set at any of its verdicts."""
        if self.core.config.planes == 1:
            return flag
        earlier = Signal(name=f"{name}_earlier")
        m.d.sync += earlier.eq((earlier | flag) & ~checked)
        return (earlier | flag) & checked

    def _sequence(self, m: Module, replay_due: Value, pause: Value, landed: Value) -> None:
        store, bank, referee = self.store, self.mac.bank, self.referee
        queue_is_spent = delay(m, ~self.i.ready & (store.newest == store.oldest), name="queue_is_spent")
        stopped = delay_flag(m, self.stopping, 3, "stopped") & Mux(self.training, replay_due, queue_is_spent)
        empty = store.idle & self.mac.idle & (self._computed_band.idle if self._computed_band else 1)
        drained = delay_flag(m, delay_flag(m, store.halt, name="halted") & empty, name="drained")
        streams = Signal()
        m.d.comb += self.inlet.accept.eq(self.storing | streams & store.has_room)
        self._count_stalls(m, streams, pause, landed)
        with m.FSM(name="trainer"):
            with m.State("idle"), m.If(self.begin):
                m.d.sync += store.queueing.eq(~self.training)
                m.next = "launch"
            with m.State("launch"):
                m.next = "run"
            with m.State("run"):
                m.d.sync += streams.eq(store.queueing & ~self.stopping)
                with m.If(referee.converged | referee.limit | stopped):
                    m.d.sync += [store.halt.eq(1), replay_due.eq(0)]
                    m.next = "drain"
            with m.State("drain"), m.If(drained):
                m.d.comb += bank.restore.eq(self.training & self.core.config.pocket)
                m.next = "finish"
            with m.State("finish"), m.If(~bank.busy):
                m.d.sync += [store.halt.eq(0), store.queueing.eq(0)]
                m.d.comb += self.finished.eq(1)
                m.next = "idle"

    def _count_stalls(self, m: Module, streams: Value, pause: Value, landed: Value) -> None:
        """A wait for the receiver is not the core's own, and nor is the backlog that it leaves."""
        excused = Signal()
        resumed = Signal()
        backlog_is_gone = resumed & self.i.ready & self.store.has_room
        m.d.sync += resumed.eq((resumed | landed) & ~pause)
        m.d.sync += excused.eq(pause | excused & streams & ~backlog_is_gone)
        m.d.comb += self.stalled.eq(delay_flag(m, streams, name="streamed") & ~self.i.ready & ~excused)

    def _look_ahead(self, m: Module, span: Value, landed: Value) -> Value:
        mac = self.mac
        m.submodules.lookahead = ahead = LookAhead(self.schedule.mac)
        wiring.connect(m, (self._computed_band or self._stored_band(m, span, landed)).band, ahead.band)
        in_order = self.training & (self.order == CYCLIC) | ~self.training & self.core.line_rate
        m.d.comb += [theirs.eq(ours) for theirs, ours in zip(ahead.operands, mac.operands, strict=True)]
        m.d.comb += [
            ahead.first.eq(mac.first),
            ahead.turn_ends.eq(mac.i.p.index == mac.beats - 1),
            ahead.update.eq(mac.update),
            ahead.enable.eq(delay(m, in_order, name="in_order")),
            mac.correction.eq(ahead.correction),
        ]
        return ahead.covered

    def _stored_band(self, m: Module, span: Value, landed: Value) -> StoredBand:
        m.submodules.band = band = StoredBand(self.schedule)
        wiring.connect(m, self.mac.partial, band.partial)
        wiring.connect(m, self.mac.verdict, band.verdict)
        m.d.comb += [
            band.update.eq(self.mac.update),
            band.begins.eq(delay_flag(m, self.begin & self.training, name="forgetting")),
            band.span.eq(span),
            band.row.eq(self.store.tag.row),
            band.verdict_row.eq(self.referee.cursor.row),
            band.replays.eq(self.store.jump),
            band.landed.eq(landed),
        ]
        return band

    def _report(self, m: Module, checked: Value) -> None:
        """Every row of a stream gives a result. A stored run gives its updates, if it is traced."""
        mac, result, stages = self.mac, self.outlet.i, self.schedule.mac
        answer, cycles = mac.o.p, stages.score - stages.verdict
        if self.core.config.planes > 1:
            m.submodules.winner = winner = Winner(self.core.config)
            wiring.connect(m, mac.o, winner.i)
            m.d.comb += winner.plane.eq(delay(m, mac.i.p.plane, stages.score, "plane"))
            m.d.comb += [winner.each.eq(self.training), result.p.plane.eq(winner.best_plane)]
            answer, cycles = winner.best, cycles + 1
        reports = Mux(self.training, mac.update & self.tracing, checked)
        tlast = delay(m, self.store.tag.tlast, self.schedule.lead + stages.verdict + cycles, "tlast")
        m.d.comb += [
            result.valid.eq(delay_flag(m, reports, cycles, "reports")),
            result.p.score.eq(answer.score),
            result.p.mistake.eq(answer.mistake),
            result.p.updated.eq(answer.updated),
            result.p.row.eq(delay(m, Mux(self.training, self.referee.cursor.row, 0), cycles, "row")),
            result.p.tlast.eq(tlast | self.training),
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
