"""The one configuration behind the model, the hardware, the export and the saved file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ..errors import FixtronError
from .formats import Format, fraction_bits, signed_width

FORMS = ("primal", "dual")
ORDERS = ("cyclic", "restart", "sweep-restart")
ROUNDINGS = ("half-even", "half-up", "half-away", "floor", "toward-zero")
OVERFLOWS = ("saturate", "wrap")
SCALINGS = ("maxabs", "standard")

MAX_ROWS = 100_000_000
MAX_FEATURES = 100_000
MAX_EPOCHS = 2**32 - 1


@dataclass(frozen=True)
class Config:
    """Everything that fixes the arithmetic of a run, and the widths that follow from it.

    `configure` builds one from options as users write them and chooses the formats left out.
    `capacity` is the most rows that the widths allow for. `init` is the starting weights and then the
    bias, or empty for zeros. In the dual form `weight_format` is derived: it holds w and b exactly.
    """

    features: int
    capacity: int
    input_format: Format
    weight_format: Format
    form: str = "primal"
    degree: int = 1
    order: str = "cyclic"
    rate: Fraction = Fraction(1)
    bias_rate: Fraction = Fraction(1)
    rounding: str = "half-even"
    overflow: str = "saturate"
    init: tuple[Fraction, ...] = ()
    max_epochs: int = 1000
    pocket: bool = False

    def __post_init__(self) -> None:
        require_choice("--form", self.form, FORMS)
        require_choice("--order", self.order, ORDERS)
        require_choice("--rounding", self.rounding, ROUNDINGS)
        require_choice("--overflow", self.overflow, OVERFLOWS)
        require_count("--degree", self.degree, 3)
        if self.form == "primal" and self.degree > 1:
            raise FixtronError(f"--degree {self.degree} is a kernel of the dual form: add --form dual")
        if self.form == "dual" and self.pocket:
            raise FixtronError("--pocket keeps primal weights: leave it out, or use --form primal")
        if self.form == "dual" and self.init:
            raise FixtronError("the dual form starts from zero: leave out --init, or use --form primal")
        if self.init:
            self._check_init()

    def _check_init(self) -> None:
        if len(self.init) != self.features + 1:
            raise FixtronError(
                f"--init needs {self.features + 1} numbers ({self.features} weights, then the bias), "
                f"not {len(self.init)}"
            )
        weights = self.weight_format
        for value, code in zip(self.init, self.raw_init, strict=True):
            if not weights.min_code <= code <= weights.max_code:
                raise FixtronError(
                    f"the starting weight {float(value)} is outside {weights.describe()}: "
                    "widen --weight-format"
                )

    @cached_property
    def raw_init(self) -> tuple[int, ...]:
        """The starting codes, weights then bias, rounded half-even like the inputs."""
        one = 1 << self.weight_format.fraction_bits
        return tuple(round(value * one) for value in self.init) or (0,) * (self.features + 1)

    @cached_property
    def step_scale(self) -> Fraction:
        """Weight codes that a step adds for each input code, before rounding."""
        numerator = self.rate.numerator << self.weight_format.fraction_bits
        return Fraction(numerator, self.rate.denominator << self.input_format.fraction_bits)

    @cached_property
    def bias_scale(self) -> Fraction:
        """Weight codes that a step adds to the bias, before rounding."""
        return Fraction(
            self.bias_rate.numerator << self.weight_format.fraction_bits, self.bias_rate.denominator
        )

    @property
    def max_step(self) -> int:
        """The largest change of one weight code in one update."""
        return math.ceil(self.step_scale * -self.input_format.min_code)

    @property
    def max_checks(self) -> int:
        return self.max_epochs * self.capacity

    @cached_property
    def may_overflow(self) -> bool:
        """False only where it is certain that no run on any inputs overflows within the limit."""
        if self.step_scale.denominator > 1 or self.bias_scale.denominator > 1:
            return True  # the bound holds for exact steps
        x, w = self.input_format, self.weight_format
        start = [Fraction(code, 1 << w.fraction_bits) for code in self.raw_init]
        bound = weight_bound(
            self.features, -x.value(x.min_code), self.rate, self.bias_rate, start, self.max_checks
        )
        return bound > w.value(w.max_code)

    @property
    def max_kernel(self) -> int:
        """The largest kernel code of the dual form."""
        dot = self.features * self.input_format.min_code**2
        return dot if self.degree == 1 else (dot + 4**self.input_format.fraction_bits) ** self.degree

    @cached_property
    def alpha_format(self) -> Format:
        """Holds any alpha within the limit. Its fraction bits serve both rates."""
        bits = max(fraction_bits(self.rate), fraction_bits(self.bias_rate))
        return Format.holding(0, int(self.rate * (1 << bits)) * self.max_checks, bits)

    @cached_property
    def alpha_step(self) -> int:
        """Codes that a mistake adds to its row's alpha."""
        return int(self.rate * (1 << self.alpha_format.fraction_bits))

    @property
    def bias_shift(self) -> int:
        """The left shift that turns a bias code into a score code."""
        return (2 * self.degree - 1) * self.input_format.fraction_bits

    @cached_property
    def score_format(self) -> Format:
        """Holds every score exactly, and that score less one code, which the mistake test uses."""
        x, w = self.input_format, self.weight_format
        if self.form == "primal":
            lowest_product = min(x.min_code * w.max_code, x.max_code * w.min_code)
            low = self.features * lowest_product + (w.min_code << self.bias_shift)
            high = self.features * x.min_code * w.min_code + (w.max_code << self.bias_shift)
        else:
            update = self.alpha_step * self.max_kernel + (int(self.bias_scale) << self.bias_shift)
            low, high = -self.max_checks * update, self.max_checks * update
        bits = w.fraction_bits + self.bias_shift
        return Format(signed_width(low - 1, high) - bits, bits)


def weight_bound(
    features: int,
    peak: float,
    rate: Fraction,
    bias_rate: Fraction,
    init: Sequence[Fraction],
    updates: int,
    linear: bool = True,
) -> float:
    """A bound on any |weight| or |bias| after `updates` exact updates on inputs of size at most `peak`.

    A mistake has y * score <= 0, so it adds at most rate * |x|^2 + bias_rate to the energy
    |w|^2 / rate + b^2 / bias_rate. Weights therefore grow with the square root of the update count.
    """
    step, bias_step = float(rate), float(bias_rate)
    *weights, bias = [float(abs(value)) for value in init] or [0.0]
    bound = max([bias, *weights]) + updates * max(step * peak, bias_step)
    if linear:
        energy = sum(w * w for w in weights) / step + bias * bias / bias_step
        energy += updates * (step * features * peak * peak + bias_step)
        bound = min(bound, math.sqrt(energy * max(step, bias_step)))
    return bound * 1.001  # covers float error here, and the rounding of a starting weight


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise FixtronError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def require_count(name: str, value: object, most: int, least: int = 1) -> int:
    """`value` as a Python integer from `least` to `most`."""
    if not hasattr(value, "__index__") or not least <= value.__index__() <= most:
        raise FixtronError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value.__index__())
