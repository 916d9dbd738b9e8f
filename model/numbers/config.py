"""The one configuration behind the model, the hardware, the export and the saved file."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from ..errors import FixtronError
from ..wording import counted
from .bounds import weight_bound
from .formats import Format, fraction_bits, is_flag, parse_margin, parse_number, parse_rate, signed_width

FORMS = ("primal", "dual")
ORDERS = ("cyclic", "restart", "sweep-restart")
ROUNDINGS = ("half-even", "half-up", "half-away", "floor", "toward-zero")
OVERFLOWS = ("saturate", "wrap")
SCALINGS = ("maxabs", "standard")

MAX_ROWS = 100_000_000
MAX_FEATURES = 100_000
MAX_CLASSES = 4_096
MAX_EPOCHS = 2**32 - 1
BLOCK_RAM_DEPTH = 512  # of one block, at its widest


@dataclass(frozen=True)
class Config:
    """Everything that fixes the arithmetic of a run, and the widths that follow from it.

    `configure` builds one from options as users write them and chooses the formats left out.
    `capacity` is the most rows that the widths allow for. `init` is each plane's starting weights and then
    its bias, or empty for zeros. In the dual form `weight_format` is derived: it holds w and b exactly.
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
    init: tuple[Fraction, ...] = field(default=(), repr=False)  # may be thousands
    max_epochs: int = 1000
    pocket: bool = False
    update_margin: Fraction = Fraction(0)
    classes: int = 2

    def __post_init__(self) -> None:
        require_choice("--form", self.form, FORMS)
        require_choice("--order", self.order, ORDERS)
        require_choice("--rounding", self.rounding, ROUNDINGS)
        require_choice("--overflow", self.overflow, OVERFLOWS)
        if not is_flag(self.pocket):
            raise FixtronError(f"--pocket is True or False, not {self.pocket!r}")
        self._set(
            features=require_count("the feature count", self.features, MAX_FEATURES, least=0),
            classes=require_count("the class count", self.classes, MAX_CLASSES, least=2),
            capacity=require_count("--capacity", self.capacity, MAX_ROWS),
            degree=require_count("--degree", self.degree, 3),
            max_epochs=require_count("--max-epochs", self.max_epochs, MAX_EPOCHS),
            input_format=Format.parse(self.input_format),
            rate=parse_rate(self.rate, "--rate"),
            bias_rate=parse_rate(self.bias_rate, "--bias-rate"),
            update_margin=parse_margin(self.update_margin),
            pocket=bool(self.pocket),
            init=tuple(v if type(v) is Fraction else parse_number(v, "--init") for v in self.init),
        )
        weights = self.weight_format
        # One that was derived may be wider than a user can name.
        if not isinstance(weights, Format) or weights.integer_bits < 1 or weights.fraction_bits < 0:
            self._set(weight_format=Format.parse(weights))
        if self.form == "dual":
            self._check_dual()
        elif self.degree > 1:
            raise FixtronError(f"--degree {self.degree} is a kernel of the dual form: add --form dual")
        if self.init:
            self._check_init()

    def describe(self, formats: bool = True) -> str:
        """The sizes, the form and the formats, in a line."""
        form = "primal" if self.form == "primal" else f"dual of degree {self.degree}"
        parts = [counted(self.features, "feature"), f"{self.classes:,} classes", form]
        parts += [f"{self.input_format} inputs"] * formats
        parts += [f"{self.weight_format} weights"] * (formats and self.form == "primal")
        return ", ".join(parts)

    def _set(self, **fields: object) -> None:
        vars(self).update(fields)

    def _check_dual(self) -> None:
        if self.pocket:
            raise FixtronError("--pocket keeps primal weights: leave it out, or use --form primal")
        if self.init:
            raise FixtronError("the dual form starts from zero: leave out --init, or use --form primal")
        bits = self.input_format.fraction_bits + self.alpha_format.fraction_bits
        if self.may_overflow or (self.degree > 1 and self.weight_format.fraction_bits != bits):
            raise FixtronError(
                f"the dual form is exact, and {self.weight_format} does not fit this run: "
                "let configure derive the weight format"
            )

    def _check_init(self) -> None:
        size, weights = self.features + 1, self.weight_format
        if len(self.init) == size:
            self._set(init=self.init * self.planes)
        if len(self.init) != size * self.planes:
            for_each = f", or that many for each of {self.classes} classes" * (self.planes > 1)
            raise FixtronError(
                f"--init needs {size} numbers ({self.features} weights, then the bias){for_each}, "
                f"not {len(self.init)}"
            )
        for code in (min(self.raw_init), max(self.raw_init)):
            if not weights.min_code <= code <= weights.max_code:
                raise FixtronError(
                    f"the starting weight {float(self.init[self.raw_init.index(code)])} is outside "
                    f"{weights.describe()}: widen --weight-format"
                )

    @property
    def planes(self) -> int:
        """The sets of weights: two classes share one, and more have one each."""
        return 1 if self.classes == 2 else self.classes

    @cached_property
    def raw_init(self) -> tuple[int, ...]:
        """The codes of `init`, rounded half-even like the inputs."""
        one = 1 << self.weight_format.fraction_bits
        codes = tuple(
            round(value * one) if one % value.denominator else value.numerator * one // value.denominator
            for value in self.init  # the second way spares a model's own weights the slow fractions
        )
        return codes or (0,) * (self.features + 1) * self.planes

    @property
    def init_rounded_to_zero(self) -> int:
        return sum(1 for value, code in zip(self.init, self.raw_init, strict=False) if value and not code)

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
        start = [w.value(code) for code in self.raw_init] if self.init else []
        bound = weight_bound(
            self.features,
            -x.value(x.min_code),
            self.rate,
            self.bias_rate,
            start,
            self.max_checks,
            self.degree == 1,
            self.update_margin,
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

    @cached_property
    def raw_margin(self) -> int:
        """The margin in score codes, rounded down, and no more than a size that no score reaches."""
        scores, margin = self.score_format, self.update_margin
        return min((margin.numerator << scores.fraction_bits) // margin.denominator, -scores.min_code)


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise FixtronError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def require_count(name: str, value: object, most: int, least: int = 1) -> int:
    """`value` as a Python integer from `least` to `most`."""
    if is_flag(value) or not hasattr(value, "__index__") or not least <= value.__index__() <= most:
        raise FixtronError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value.__index__())
