"""The dual trainer."""

from dataclasses import replace
from fractions import Fraction

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from ..model.numbers.config import Config
from ..model.numbers.formats import Format
from .blocks.pipeline import delay, delay_flag
from .blocks.row_store import RowStore, Span
from .blocks.score_table import ScoreTable
from .blocks.weights import WeightBank
from .core import Core
from .engine import Engine
from .mac import Mac

RESULTS_IN_FLIGHT = 1


def pivot_config(config: Config) -> Config:
    """A `Mac` of this configuration, cleared and then taught one positive row p, scores x as p.x + 1."""
    inputs, one = config.input_format, Fraction(1)
    holds_one = Format(max(inputs.integer_bits, 2), inputs.fraction_bits)
    return replace(
        config,
        form="primal",
        degree=1,
        rate=one,
        bias_rate=one,
        weight_format=holds_one,
        overflow="wrap",
        update_margin=Fraction(0),
    )


class DualTrainer(Engine):
    """Keeps an alpha and a score for each stored row, and takes one pass over the rows for each update.

    The row that updates becomes the *pivot*: the weights of the `Mac`. A pass starts at the next row
    to check. It adds the pivot's kernel value to every score, and checks the new scores until one
    updates. To predict, the row asked about is the pivot, and a pass sums alpha * y * kernel.

    The bias, and for degree 1 the weights, are summed in a `WeightBank` as each pivot goes by.
    """

    def __init__(self, core: Core) -> None:
        config = replace(core.config, overflow="wrap")  # its widths cannot overflow
        self.mac = Mac(pivot_config(config), core.lanes)
        has_weights = config.degree == 1
        self.bank = (
            WeightBank(config, core.lanes) if has_weights else WeightBank(replace(config, features=0), 0)
        )
        self.store = RowStore(core)
        self.table = ScoreTable(config, self.mac.config.score_format.width)
        super().__init__(core, core.capacity, RESULTS_IN_FLIGHT)

        self._trained = Signal(range(core.capacity + 1))  # rows that have an alpha
        self._pivot = Signal.like(self.referee.cursor)
        self._query = Signal.like(self.inlet.o.p)
        self._loading = Signal()
        self._passing = Signal()
        self._searching = Signal()
        self._found = Signal()

    def work(self, m: Module) -> None:
        m.submodules.mac, m.submodules.store, m.submodules.scores = self.mac, self.store, self.table
        m.submodules.bank = self.bank
        host, store, referee = self.host, self.store, self.referee
        wiring.connect(m, wiring.flipped(host.weights), self.bank.host)
        wiring.connect(m, wiring.flipped(host.alphas), self.table.host)

        span = delay(m, Mux(self.training, store.count, self._trained), name="span")
        forget = host.clear_weights | host.clear_rows | host.start & self.training
        with m.If(forget):
            m.d.sync += self._trained.eq(0)
        with m.Elif(self.begin):
            m.d.sync += self._trained.eq(span)
        m.d.comb += [
            store.i.p.eq(self.inlet.o.p),
            store.i.valid.eq(self.inlet.o.valid & ~self._loading),
            store.empty.eq(host.clear_rows),
            store.span.eq(span),
            store.target.eq(Mux(self._loading, self._pivot, referee.cursor)),
            referee.span.eq(span),
            host.rows.eq(store.count),
            host.too_many_rows.eq(store.too_many),
            self.bank.clear.eq(forget),
            self.table.margin.eq(host.margin),
            self.updated.eq(referee.update),
            self.table.rows.eq(self._trained),
            self.preparing.eq(self.bank.busy),
            self.lacks_rows.eq(delay(m, span == 0, name="no_rows")),
        ]
        self._feed(m)
        self._judge(m)
        self._sequence(m, Span(m, span))

    def _feed(self, m: Module) -> None:
        """Rows go from the store, or from the stream, through the `Mac` to the score table."""
        mac, bank, store, table, inlet = self.mac, self.bank, self.store, self.table, self.inlet
        queried = inlet.o.valid & self._loading
        beat, valid = store.o.p, store.o.valid
        listening = self._loading & ~self.training
        with m.If(queried):
            m.d.sync += self._query.eq(inlet.o.p)
        m.d.comb += [
            mac.i.p.x.eq(Mux(listening, self._query.x, beat.x)),
            mac.i.p.index.eq(Mux(listening, self._query.index, beat.index)),
            mac.i.p.positive.eq(1),
            mac.i.valid.eq(valid | delay_flag(m, queried, name="queried")),
            mac.learn.eq(self._loading),
        ]

        pivots = valid & self._loading
        starts = pivots & (beat.index == 0)
        with m.If(starts):
            m.d.sync += [table.pivot.eq(self._pivot.row), table.pivot_positive.eq(beat.positive)]
        m.d.comb += [bank.row.valid.eq(pivots), bank.row.p.positive.eq(beat.positive)]
        m.d.comb += bank.apply.eq(delay_flag(m, starts, WeightBank.APPLY_CYCLE, "pivot_starts"))
        if bank.lanes:
            m.d.comb += bank.row.p.eq(beat)

        m.d.comb += [
            table.i.valid.eq(mac.o.valid & self._passing),
            table.i.p.dot.eq(mac.o.p.score),
            table.i.p.row.eq(delay(m, store.tag.row, mac.stages.score, "row")),
            table.i.p.positive.eq(delay(m, beat.positive, mac.stages.score, "positive")),
            table.bias.eq(bank.bias),
            table.predicting.eq(~self.training),
            table.query_positive.eq(self._query.label),
        ]

    def _judge(self, m: Module) -> None:
        """Checks the scores of a pass until the first update or the end of the run."""
        referee, scored, result = self.referee, self.table.o, self.outlet.i
        counts = self._searching & ~referee.update & ~referee.ending
        m.d.sync += [
            self._searching.eq(counts),
            referee.checked.eq(counts & scored.valid),
            referee.update.eq(counts & scored.valid & scored.p.updated),
        ]
        with m.If(referee.update):
            m.d.sync += [self._found.eq(1), self._pivot.eq(referee.cursor)]
        m.d.comb += [
            result.valid.eq(Mux(self.training, referee.update & self.tracing, referee.checked)),
            result.p.score.eq(delay(m, scored.p.score, name="score")),
            result.p.mistake.eq(delay(m, scored.p.mistake, name="mistake")),
            result.p.updated.eq(self.training),
            result.p.row.eq(Mux(self.training, referee.cursor.row, 0)),
            result.p.tlast.eq(self.training | self._query.tlast),
        ]

    def _sequence(self, m: Module, span: Span) -> None:
        mac, store, table, referee, inlet = self.mac, self.store, self.table, self.referee, self.inlet
        tally = Signal.like(referee.cursor)
        with m.If(store.row_ends):
            span.advance(tally)
        pointless = self.training & ~table.adding & ~self._searching
        m.d.comb += store.halt.eq(store.row_ends & (tally.last | self._loading | pointless))
        m.d.comb += inlet.accept.eq(self.storing)

        # A row's echo outlasts its score by all its beats, and must end before the `Mac` is cleared.
        drained = ~store.jump & store.idle & ~mac.i.valid & mac.idle & table.idle & self.bank.idle
        over = referee.converged | referee.limit | self.stopping
        m.d.sync += store.jump.eq(0)

        def start_pass(search: Value) -> None:
            span.rewind(tally)
            m.d.sync += [
                store.jump.eq(1),
                self._passing.eq(1),
                self._loading.eq(0),
                self._searching.eq(search),
            ]
            m.next = "pass"

        with m.FSM(name="trainer") as trainer:
            with m.State("idle"), m.If(self.begin):
                m.d.sync += table.fresh.eq(self.training)
                m.next = "launch"
            with m.State("launch"):
                with m.If(self.training):
                    start_pass(self.training)
                with m.Else():
                    m.next = "choose"
            with m.State("pass"), m.If(drained):
                m.d.sync += [self._passing.eq(0), self._searching.eq(0), table.adding.eq(0)]
                m.d.sync += table.fresh.eq(table.fresh & ~table.adding)
                m.d.sync += referee.checked.eq(~self.training)
                m.next = "choose"
            with m.State("choose"), m.If(~self.outlet.crowded):
                with m.If(self._found | ~self.training & ~over):
                    m.d.comb += mac.bank.clear.eq(1)
                    m.next = "clear"
                with m.Elif(over):
                    m.d.comb += self.finished.eq(1)
                    m.next = "idle"
                with m.Else():
                    start_pass(self.training)
            with m.State("clear"), m.If(~mac.bank.busy):
                m.d.sync += [self._loading.eq(1), self._found.eq(0), store.jump.eq(self.training)]
                with m.If(self.training):
                    m.next = "learn"
                with m.Else():
                    m.next = "listen"
            with m.State("listen"):
                m.d.comb += inlet.accept.eq(~inlet.row_ends & ~self.stopping)
                with m.If(inlet.row_ends):
                    m.next = "learn"
                with m.Elif(self.stopping & ~self.i.ready):
                    m.d.sync += self._loading.eq(0)
                    m.next = "choose"
            with m.State("learn"), m.If(drained):
                m.d.sync += table.adding.eq(self.training)
                m.d.comb += table.restart.eq(1)
                start_pass(self.training & ~over)

        waits = self.outlet.crowded & trainer.ongoing("choose")
        m.d.comb += self.stalled.eq(
            ~self.training & ~trainer.ongoing("idle") & ~self.stopping & ~self.i.ready & ~waits
        )
