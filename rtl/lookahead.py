"""Gram look-ahead: exact scores for the rows that are already in the pipeline when an update is made."""

import operator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .blocks.band import band_signature, guard_bits, sum_shape
from .blocks.pipeline import delay, tree
from .blocks.steps import largest_bias_step
from .blocks.verdict import tilted_shape
from .schedule import Stages


class LookAhead(wiring.Component):
    """Works out the `correction` for a `Mac` whose rows follow in a fixed order.

    An update on row i adds a fixed amount, band[i][k], to the score of row i + k. The L rows behind it were
    scored with the old weights, so adding band[i][1..L] to their scores makes them exact. The entries come
    from a `StoredBand` or a `ComputedBand`.

    This holds only while updates are plain sums, so near the end of the weights' range nothing is corrected,
    and every update is replayed.

    Members
    -------
    operands, first, update, correction : to and from the `Mac`'s members of these names.
    turn_ends : the last beat of a turn, or of a gap as long as one, is at the `Mac`'s input.
    band : the entries of the turn at `partial`.
    enable : an update does not change which rows follow it.
    covered : an update at the verdict needs no replay.
    """

    def __init__(self, stages: Stages) -> None:
        self._stages, config = stages, stages.config
        super().__init__(
            {
                "operands": In(signed(config.weight_format.width)).array(stages.lanes + 1),
                "first": In(1),
                "turn_ends": In(1),
                "update": In(1),
                "band": In(band_signature(stages)),
                "enable": In(1),
                "correction": Out(tilted_shape(config)),
                "covered": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.band.linear.eq(self._is_linear(m))
        usable = self.band.known & self.band.linear
        m.d.sync += self.covered.eq(usable)
        self._correct(
            m,
            [delay(m, Mux(usable, entry, 0), name=f"entry{k}") for k, entry in enumerate(self.band.entries)],
        )
        return m

    def _is_linear(self, m: Module) -> Value:
        """Whether the turn at `partial` and those before it can all update with no overflow."""
        stages = self._stages

        def is_near_the_end(weight: Value, step: int) -> Value:
            top = weight[guard_bits(stages, step) :]
            return (top[:-1] == (~top[-1]).replicate(len(top) - 1)) if len(top) > 1 else Const(1)

        *weights, bias = self.operands
        near = [is_near_the_end(weight, stages.config.max_step) for weight in weights]
        near.append(is_near_the_end(bias, largest_bias_step(stages.config)) & self.first)
        pairs = [delay(m, Cat(near[i : i + 2]).any(), name=f"near{i}") for i in range(0, len(near), 2)]
        beat_is_near = tree(m, operator.or_, pairs, stages.products - 1, "near")
        linear = Signal(reset_less=True)
        so_far = Mux(delay(m, self.first, stages.products, "starts"), self.enable, linear)
        m.d.sync += linear.eq(so_far & ~beat_is_near)
        return linear

    def _correct(self, m: Module, entries: list[Value]) -> None:
        """A transposed filter: `owed[k]` is what the updates so far owe to the score k + 1 turns on."""
        stages, planes = self._stages, self._stages.config.planes
        # Only a later turn of the same plane is owed anything.
        gains = [gain for entry in entries for gain in (*[Const(0)] * (planes - 1), entry)]
        owed = [
            Signal(sum_shape(stages, len(entries) - k // planes), name=f"owed{k}") for k in range(len(gains))
        ]
        behind = [*owed[1:], Const(0)]
        with m.If(delay(m, self.turn_ends, stages.verdict, "turn_is_judged") if stages.beats > 1 else 1):
            for debt, later, gain in zip(owed, behind, gains, strict=True):
                m.d.sync += debt.eq(Mux(self.update, later + gain, later))
        if stages.beats > 1:
            m.d.comb += self.correction.eq(owed[0])
        else:  # the very next turn is due in this cycle, so it cannot wait for the register
            m.d.comb += self.correction.eq(behind[0] + Mux(self.update, gains[0], 0))
