"""The order of the checks, and the end of a run. Both forms follow the same rules."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import ORDERS
from .pipeline import delay
from .ports import cursor_layout
from .row_store import Span

CYCLIC, RESTART, SWEEP_RESTART = (ORDERS.index(name) for name in ("cyclic", "restart", "sweep-restart"))


class Referee(wiring.Component):
    """Takes a check a clock.

    Members
    -------
    clear : forget the outcome.
    begins : a run starts over `span` rows, at row 0. An `endless` one is cyclic and never ends.
    checked, update : the row at `cursor` was checked, and it made an update.
    ending : this check ends the run. `converged` or `limit` says why from the next cycle on.
    """

    def __init__(self, rows: int) -> None:
        super().__init__(
            {
                "clear": In(1),
                "begins": In(1),
                "span": In(range(rows + 1)),
                "endless": In(1),
                "order": In(range(len(ORDERS))),
                "max_epochs": In(32),
                "checked": In(1),
                "update": In(1),
                "cursor": Out(cursor_layout(rows)),
                "ending": Out(1),
                "converged": Out(1),
                "limit": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        span, cursor = Span(m, self.span), self.cursor
        dirty = Signal()  # this pass cannot end the run
        restarts = Signal()  # a mistake leads back to row 0

        # The limit is epochs times rows, counted with no multiplier on a cursor that never goes back.
        tally = Signal.like(cursor)
        epochs_left = Signal(32, reset_less=True)
        last_epoch = Signal()

        one_epoch = delay(m, self.max_epochs == 1, name="one_epoch")
        # The high bits last changed at least five counts before the low ones come to two.
        two_left = (epochs_left[:3] == 2) & delay(m, epochs_left[3:] == 0, name="few_left")

        converges = cursor.last & ~self.update & ~dirty
        m.d.comb += self.ending.eq(self.checked & (converges | tally.last & last_epoch))

        with m.If(self.begins):
            span.rewind(cursor)
            span.rewind(tally)
            m.d.sync += [
                dirty.eq(self.endless | (self.order == SWEEP_RESTART)),
                restarts.eq(~self.endless & (self.order == RESTART)),
                epochs_left.eq(self.max_epochs),
                last_epoch.eq(~self.endless & one_epoch),
            ]
        with m.Elif(self.checked):
            m.d.sync += [self.converged.eq(converges), self.limit.eq(self.ending & ~converges)]
            with m.If(self.update & restarts):
                span.rewind(cursor)
            with m.Else():
                span.advance(cursor)
                m.d.sync += dirty.eq(self.endless | (dirty | self.update) & ~cursor.last)
            with m.If(cursor.last):
                m.d.sync += restarts.eq(~self.endless & (self.order != CYCLIC))
            span.advance(tally)
            with m.If(tally.last):
                m.d.sync += [
                    epochs_left.eq(epochs_left - 1),
                    last_epoch.eq(~self.endless & two_left),
                ]

        with m.If(self.clear):
            m.d.sync += [self.converged.eq(0), self.limit.eq(0)]
        return m
