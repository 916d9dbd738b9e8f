"""The weights that one lane serves, or the bias."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config
from . import arithmetic
from .pipeline import delay
from .ram import Cells, look_up


def control_layout(config: Config, beats: int) -> data.StructLayout:
    """What the columns of a bank share. `index[k]` is the beat that is in cycle `k + 1` of the update."""
    return data.StructLayout(
        {
            "index": data.ArrayLayout(range(beats), 3),
            "subtract": 1,
            "clearing": 1,
            "restoring": 1,
            "host_value": signed(config.weight_format.width),
        }
    )


class Column(wiring.Component):
    """One weight for each beat, starting at `init`. The cycles are those of the `WeightBank`.

    Members
    -------
    read_index, read_value : a weight for the multiplier, a cycle after its beat.
    step : in cycle 3, what to add. With `subtract` it comes inverted, and the carry completes the negation.
    value : the weight in cycle 3, before any change.
    apply, keep, load : in cycle 3, add the step, copy the weight to the pocket, or replace the weight. It
        is replaced from the pocket if `restoring`, else from `init` if `clearing`, else by `host_value`.
    overflowed : a cycle later, the sum was outside the format.
    """

    def __init__(self, config: Config, init: Sequence[int], step_width: int, control: data.Layout) -> None:
        self.config, self._init = config, init
        weight = signed(config.weight_format.width)
        super().__init__(
            {
                "read_index": In(range(len(init))),
                "read_value": Out(weight),
                "control": In(control),
                "step": In(signed(step_width)),
                "value": Out(weight),
                "apply": In(1),
                "keep": In(1),
                "load": In(1),
                "overflowed": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, control, beats, shape = self.config, self.control, len(self._init), self.value.shape()
        early, reading, writing = control.index
        weights = Cells(m, shape, beats, writing, "weight")
        m.d.comb += self.read_value.eq(weights.read(self.read_index))
        # A register after the RAM keeps it off the adder's path; two beats leave no cycle for one.
        m.d.comb += self.value.eq(delay(m, weights.read(early)) if beats > 2 else weights.read(reading))

        total = arithmetic.add_with_carry(self.value, self.step, control.subtract)
        fitted, outside = arithmetic.fit(total, config.weight_format, config.overflow)
        m.d.sync += self.overflowed.eq(self.apply & outside)

        loaded = control.host_value  # zero while clearing
        if any(self._init):
            loaded = Mux(control.clearing, look_up(m, shape, self._init, reading), loaded)
        if config.pocket:
            pocket = Cells(m, shape, beats, writing, "pocket")
            m.d.comb += [pocket.write.eq(self.keep), pocket.data.eq(self.value)]
            loaded = Mux(control.restoring, pocket.read(reading), loaded)
        m.d.comb += [
            weights.write.eq(self.apply | self.load),
            weights.data.eq(Mux(self.load, loaded, fitted)),
        ]
        return m
