"""The learning rule as plainly as logic can state it. It shares nothing with the cores or the model."""

from collections.abc import Sequence
from fractions import Fraction

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from fixtron.model.numbers.config import Config


def rounded(value: Value, scale: Fraction, rounding: str) -> Value:
    """`value * scale` as a whole number: the one below it, or the next."""
    exact, one = value * scale.numerator, scale.denominator
    below = exact >> one.bit_length() - 1
    rest = exact & one - 1
    over_half, tie = 2 * rest > one, 2 * rest == one
    goes_up = {
        "half-even": over_half | tie & below[0],
        "half-up": over_half | tie,
        "half-away": over_half | tie & (exact > 0),
        "floor": 0,
        "toward-zero": (rest != 0) & (exact < 0),
    }[rounding]
    return below + goes_up


class Reference:
    """A whole check in each cycle in which `advance` is high, in cyclic order, until it has `ended`.

    `rows` hold the features and then whether the label is +1. `start` holds the weights and then the bias.
    A stream does not converge: it goes round the rows for all the epochs.
    """

    def __init__(
        self,
        m: Module,
        config: Config,
        rows: Sequence[Sequence[Value]],
        start: Sequence[Value],
        streams: bool,
    ) -> None:
        inputs, kept, most = config.input_format, config.weight_format, config.max_checks
        self.advance, self.converged, self.update = Signal(), Signal(), Signal()
        self.row = Signal(range(len(rows)))
        self.checks, self.updates, self.overflows = (Signal(range(most + 1)) for _ in range(3))
        self.ended = self.converged | (self.checks == most)
        learnt = [Signal(signed(kept.width), name=f"learnt{j}") for j in range(len(start))]
        self.weights = [Mux(self.checks == 0, *pair) for pair in zip(start, learnt, strict=True)]

        *x, positive = row = [Signal.like(value) for value in rows[0]]
        for number, values in enumerate(rows):
            with m.If(self.row == number):
                m.d.comb += Cat(row).eq(Cat(values))
        *w, bias = self.weights
        self.score = sum(a * b for a, b in zip(w, x, strict=True)) + bias * 2**inputs.fraction_bits
        agreement = Mux(positive, self.score, -self.score)
        self.mistake = agreement <= 0
        m.d.comb += self.update.eq(agreement <= config.raw_margin)

        one = 2**kept.fraction_bits
        steps = [rounded(value, config.rate * one / 2**inputs.fraction_bits, config.rounding) for value in x]
        steps.append(rounded(Const(1), config.bias_rate * one, config.rounding))
        sums = [old + Mux(positive, step, -step) for old, step in zip(self.weights, steps, strict=True)]
        self.too_low = Cat(total < kept.min_code for total in sums)
        self.too_high = Cat(total > kept.max_code for total in sums)
        if config.overflow == "saturate":
            ends = zip(sums, self.too_low, self.too_high, strict=True)
            sums = [Mux(low, kept.min_code, Mux(high, kept.max_code, total)) for total, low, high in ends]

        is_last, pass_updated = self.row == len(rows) - 1, Signal()
        with m.If(self.advance & ~self.ended):
            for weight, old, new in zip(learnt, self.weights, sums, strict=True):
                m.d.sync += weight.eq(Mux(self.update, new, old))  # it keeps the low bits, which is wrapping
            m.d.sync += [
                self.checks.eq(self.checks + 1),
                self.updates.eq(self.updates + self.update),
                self.overflows.eq(self.overflows + (self.update & (self.too_low | self.too_high).any())),
                self.row.eq(Mux(is_last, 0, self.row + 1)),
                pass_updated.eq((pass_updated | self.update) & ~is_last),
                self.converged.eq(is_last & ~pass_updated & ~self.update & (not streams)),
            ]
