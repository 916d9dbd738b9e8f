"""Whether a score calls for an update."""

from typing import Any

from amaranth import Module, Mux, Shape, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config
from . import arithmetic
from .pipeline import delay, delay_flag, wrap
from .ports import pushed


def tilted_shape(config: Config) -> Shape:
    """Holds a score with the margin taken off (see `arithmetic.tilt`)."""
    return signed(config.score_format.width + (config.raw_margin > 0))


def margin_port(config: Config) -> wiring.Member:
    """The update margin in score codes, from zero to the built one."""
    return In(config.raw_margin.bit_length(), init=config.raw_margin)


def judged_layout(config: Config) -> data.StructLayout:
    """`mistake` is `y * score <= 0`. `updated` says that the row was learnt from."""
    flags = dict.fromkeys(("positive", "mistake", "updated"), 1)
    return data.StructLayout({"score": signed(config.score_format.width), **flags})


class Verdict(wiring.Component):
    """One add and a sign bit decide `y * score <= margin`, which is what lets the loop close in a clock.

    Members
    -------
    i, positive : a tilted score, and its label.
    correction : added to that score.
    learn : it may make an update.
    tilted, update : a cycle later, the corrected score, and whether it makes one.
    o : a cycle after that, the exact score.
    """

    LATENCY = 2

    def __init__(self, config: Config) -> None:
        self.config, tilted = config, tilted_shape(config)
        super().__init__(
            {
                "i": In(pushed(tilted)),
                "positive": In(1),
                "correction": In(tilted),
                "learn": In(1),
                "margin": margin_port(config),
                "tilted": Out(pushed(tilted)),
                "update": Out(1),
                "o": Out(pushed(judged_layout(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width, tilted = len(self.correction), self.tilted.p
        corrected = wrap(self.i.p + self.correction, width)
        falls_short = arithmetic.falls_short(corrected, self.positive)
        m.d.comb += [
            tilted.eq(delay(m, corrected, name="corrected")),
            self.tilted.valid.eq(delay_flag(m, self.i.valid, name="judged")),
            self.update.eq(delay_flag(m, self.i.valid & self.learn & falls_short, name="updating")),
        ]

        positive = delay(m, self.positive, name="judged_positive")
        score = tilted - arithmetic.tilt(positive, self.margin)
        with_no_margin = tilted
        if self.config.raw_margin:
            margin = delay(m, Mux(self.positive, self.margin, -self.margin), name="signed_margin")
            with_no_margin = wrap(tilted + margin, width)
        m.d.comb += [
            self.o.valid.eq(delay_flag(m, self.tilted.valid, name="scored")),
            self.o.p.score.eq(delay(m, score, name="score")),
            self.o.p.positive.eq(delay(m, positive, name="scored_positive")),
            self.o.p.mistake.eq(delay(m, arithmetic.falls_short(with_no_margin, positive), name="mistake")),
            self.o.p.updated.eq(delay(m, self.update, name="updated")),
        ]
        return m
