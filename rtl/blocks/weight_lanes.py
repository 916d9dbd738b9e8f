"""The weights of a few lanes that share a memory word, or the bias."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, signed
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config
from . import arithmetic
from .pipeline import delay
from .ports import Repeated
from .ram import Cells, look_up

PLACE_STAGES = 3
LUT_RAM_DEPTH = 32


def control_layout(config: Config) -> data.StructLayout:
    """What all the lanes of a bank share in cycle 3."""
    flags = dict.fromkeys(("subtract", "clearing", "restoring"), 1)
    return data.StructLayout({**flags, "host_value": signed(config.weight_format.width)})


class WeightLanes(Repeated):
    """A word of weights at each place, starting at `init[place][lane]`. The cycles are the `WeightBank`'s.

    A place comes round every `period` cycles at most. Without a `step_width` the weights never learn.

    Members
    -------
    read_place, read_values : weights for the multipliers, a cycle after their place.
    places : the places that are in cycles 1, 2 and 3 of the update.
    steps : in cycle 3, what to add. With `subtract` they come inverted, and the carry completes the negation.
        They are zero between rows, so that a lane keeps its weight when its neighbour is loaded.
    values : the weights in cycle 3, before any change.
    apply, keep, load : in cycle 3, add the steps, copy the weights to the pocket, or replace a weight. It is
        replaced from the pocket if `restoring`, else from `init` if `clearing`, else by `host_value`.
    overflowed : a cycle later, each sum that was outside the format.
    """

    def __init__(self, config: Config, init: Sequence[Sequence[int]], period: int, step_width: int) -> None:
        self.config, self._init, self._period, self._learns = config, init, period, step_width > 0
        lanes, place = len(init[0]), range(len(init))
        self._word = word = data.ArrayLayout(signed(config.weight_format.width), lanes)
        super().__init__(
            {
                "read_place": In(place),
                "read_values": Out(word),
                "places": In(data.ArrayLayout(place, PLACE_STAGES)),
                "control": In(control_layout(config)),
                "steps": In(data.ArrayLayout(signed(step_width) if step_width else 0, lanes)),
                "values": Out(word),
                "apply": In(1),
                "keep": In(1),
                "load": In(lanes),
                "overflowed": Out(lanes),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, control, word, depth = self.config, self.control, self._word, len(self._init)
        early, reading, writing = self.places
        # Block RAM is far away, so it is written a cycle late. No place comes round that soon.
        weights = Cells(m, word, depth, writing, "weights", late=self._period > LUT_RAM_DEPTH and depth > 1)
        m.d.comb += self.read_values.eq(weights.read(self.read_place, "scores"))
        if not self._learns:  # only the host needs them, and it has the one port between rows
            m.d.comb += self.values.eq(delay(m, self.read_values, name="read"))
        elif (
            depth > 1 and self._period > 2
        ):  # a register keeps the RAM off the adder's path, if there is time
            m.d.comb += self.values.eq(delay(m, weights.read(early, "updates"), name="read"))
        else:
            m.d.comb += self.values.eq(weights.read(reading, "updates"))

        loaded = Cat([control.host_value] * word.length)  # zeros while clearing
        if any(map(any, self._init)):
            starts = [word.const(codes).as_bits() for codes in self._init]
            loaded = Mux(control.clearing, look_up(m, word.size, starts, reading, "start"), loaded)
        if config.pocket:
            pocket = Cells(m, word, depth, writing, "pocket")
            m.d.comb += [pocket.write.eq(self.keep), pocket.data.eq(self.values)]
            loaded = Mux(control.restoring, pocket.read(reading, "restoring"), loaded)

        m.d.comb += weights.write.eq(self.apply | self.load.any())
        for lane, value in enumerate(self.values):
            if self._learns:
                total = arithmetic.add_with_carry(value, self.steps[lane], control.subtract)
                value, outside = arithmetic.fit(total, config.weight_format, config.overflow)
                m.d.sync += self.overflowed[lane].eq(self.apply & outside)
            m.d.comb += weights.data[lane].eq(Mux(self.load[lane], word(loaded)[lane], value))
        return m
