"""The Gram band of the rows in flight, computed as they go by."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..schedule import BandStages
from .band import band_signature, sum_shape
from .pipeline import delay, delay_flag, quiet, sum_of_products, wrap
from .ports import beat_layout, pushed
from .ram import long_delay
from .steps import bias_step, step_of

STEP_CYCLES = 2


class ComputedBand(wiring.Component):
    """Holds rows back on their way to the `Mac`, and meanwhile multiplies each with the L behind it.

    Entry k of row i is `y * (s_i . x_(i+k) + bias step)`, where s is the rounded step. That depends on rows
    alone, so it is ready before anyone knows whether row i updates. Rows must come in step, a whole number of
    rows' times apart. A gap then counts as a row that never updates, and whose score nobody reads.

    Winograd's pairing halves the multipliers: `s0 x0 + s1 x1 = (s0 + x1)(s1 + x0) - s0 s1 - x0 x1`, and the
    last two products belong to one row each, so all the entries share them.

    Members
    -------
    i, o : beats, and the same beats `stages.lead` cycles later.
    idle : no beat is on its way.
    """

    def __init__(self, stages: BandStages) -> None:
        self._stages, self._shape = stages, sum_shape(stages.mac, 1)
        beats = pushed(beat_layout(stages.mac.config, stages.mac.lanes))
        super().__init__(
            {"i": In(beats), "o": Out(beats), "band": Out(band_signature(stages.mac)), "idle": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages, mac, beat = self._stages, self._stages.mac, self.i.p
        config, span = mac.config, stages.span
        ages = [span - k * mac.row_cycles for k in range(1, mac.stale_rows + 1)]  # of the rows behind row i
        x = _taps(m, beat.x, [*(1 + age for age in ages), 1 + span - STEP_CYCLES, stages.lead], "x")
        m.d.comb += [
            self.o.valid.eq(delay_flag(m, self.i.valid, stages.lead, "valid")),
            self.o.p.x.eq(x[stages.lead]),
            self.o.p.positive.eq(delay(m, beat.positive, stages.lead, "positive")),
            self.o.p.index.eq(delay(m, beat.index, stages.lead, "index")),
            self.o.p.plane.eq(delay(m, beat.plane, stages.lead, "plane")),
            self.idle.eq(quiet(m, self.i.valid, stages.lead, "passing")),
            self.band.known.eq(1),
        ]

        steps = [
            delay(m, step_of(m, config, value, f"x{lane}"), name=f"step{lane}")
            for lane, value in enumerate(x[1 + span - STEP_CYCLES])
        ]
        excess = self._excess(m, steps, list(x[1]), ages) if stages.pairs else dict.fromkeys(ages, Const(0))
        is_first = delay(m, beat.index == 0, stages.entries - 2, "first")
        negative = delay(m, ~self.o.p.positive, mac.partial - 1, "negative")
        bias = bias_step(config).shift_left(config.bias_shift)
        signed_bias = wrap(Mux(negative, 1 - bias, bias), self._shape.width)  # the 1 completes the negation

        for k, (entry, age) in enumerate(zip(self.band.entries, ages, strict=True)):
            name = f"dot{k}"
            dot = delay(
                m, self._wrapped(self._products(m, steps, list(x[1 + age]), name) - excess[age]), name=name
            )
            if mac.beats > 1:
                total = Signal(self._shape, name=f"total{k}", reset_less=True)
                m.d.sync += total.eq(Mux(is_first, 0, total) + dot)
                dot = total
            m.d.comb += entry.eq(
                delay(m, self._wrapped(Mux(negative, ~dot, dot) + signed_bias), name=f"entry{k}")
            )
        return m

    def _wrapped(self, value: Value) -> Value:
        return wrap(value, self._shape.width)

    def _products(self, m: Module, s: Sequence[Value], x: Sequence[Value], name: str) -> Value:
        """`s . x` and the excess of pairing, after the stages `operands` and `products`."""
        paired, width, cycles = 2 * self._stages.pairs, self._stages.paired_width, self._stages.operands
        operands = [(wrap(s[j] + x[j + 1], width), wrap(s[j + 1] + x[j], width)) for j in range(0, paired, 2)]
        operands += zip(s[paired:], x[paired:], strict=True)
        pairs = [
            (delay(m, a, cycles, f"{name}_a{j}"), delay(m, b, cycles, f"{name}_b{j}"))
            for j, (a, b) in enumerate(operands)
        ]
        return sum_of_products(m, pairs, self._shape.width, self._stages.products, name)

    def _excess(
        self, m: Module, steps: list[Value], newest: list[Value], ages: list[int]
    ) -> dict[int, Value]:
        """What pairing adds to the product of the steps and the row of each age, timed to be taken off."""
        stages = self._stages

        def within_pairs(row: list[Value], name: str) -> Value:
            row = [delay(m, value, name=f"{name}_{j}") for j, value in enumerate(row)]
            pairs = [(row[j], row[j + 1]) for j in range(0, 2 * stages.pairs, 2)]
            return sum_of_products(m, pairs, self._shape.width, stages.products, name)

        of_rows = _taps(m, within_pairs(newest, "own_x"), [*ages, stages.span], "own_x")
        steps_are_rows = stages.mac.config.step_scale == 1
        of_steps = of_rows[stages.span] if steps_are_rows else within_pairs(steps, "own_steps")
        return {age: delay(m, self._wrapped(of_steps + of_rows[age]), name=f"excess_at{age}") for age in ages}


def _taps(m: Module, value: Any, ages: Iterable[int], name: str) -> dict[int, Any]:
    """`value` as it was each of these many cycles ago, from one line of delays."""
    taps = {0: value}
    for younger, age in pairwise(sorted({0, *ages})):
        taps[age] = long_delay(m, taps[younger], age - younger, f"{name}_at{age}")
    return taps
