"""The class with the highest score."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config
from .ports import pushed
from .verdict import judged_layout


class Winner(wiring.Component):
    """Takes a row's turns in order. A cycle after the last, it holds the best: the first of them in a tie.

    Members
    -------
    i, plane : a turn, and its class.
    best, best_plane : the best so far. It is a `mistake` unless it is the row's own class, and `updated` if
        any turn was.
    each : let every turn stand alone instead, as a trace wants them.
    """

    def __init__(self, config: Config) -> None:
        turn, plane = judged_layout(config), range(config.planes)
        super().__init__(
            {
                "i": In(pushed(turn)),
                "plane": In(plane),
                "each": In(1),
                "best": Out(turn),
                "best_plane": Out(plane),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        turn, best = self.i.p, self.best
        score = Signal.like(best.score)
        mistake = Signal()
        updated = Signal()
        m.d.comb += [best.score.eq(score), best.mistake.eq(mistake), best.updated.eq(updated)]
        is_first = self.each | (self.plane == 0)
        with m.If(self.i.valid):
            m.d.sync += updated.eq(turn.updated | updated & ~is_first)
            with m.If(is_first | (turn.score > score)):
                m.d.sync += [
                    score.eq(turn.score),
                    mistake.eq(Mux(self.each, turn.mistake, ~turn.positive)),
                    self.best_plane.eq(self.plane),
                ]
        return m
