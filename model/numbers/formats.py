"""Fixed-point formats and learning rates."""

import math
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from numbers import Integral
from operator import or_

from ..errors import FixtronError
from ..wording import counted

MAX_WIDTH = 64
MAX_RATE_BITS = 32
FLOAT_BITS = 53
LARGEST_FLOAT = int(sys.float_info.max)

Number = int | float | str | Fraction


class TooWide(FixtronError):
    """A format that Fixtron would choose passes `MAX_WIDTH`."""


@dataclass(frozen=True)
class Format:
    """Two's complement `Qm.n`: `m` integer bits, the sign included, and `n` fraction bits.

    A *code* is the integer that the bits spell; its value is `code / 2**n`.
    """

    integer_bits: int
    fraction_bits: int

    @classmethod
    def parse(cls, text: "str | Format") -> "Format":
        """Read a format as users write it, such as `Q4.4`."""
        match = re.fullmatch(r"[Qq](\d{1,9})\.(\d{1,9})", str(text).strip())
        if not match:
            raise FixtronError(f"{text!r} is not a format: write Qm.n, such as Q4.4 (8 bits, -8 to 7.9375)")
        parsed = cls(int(match[1]), int(match[2]))
        if parsed.integer_bits < 1:
            raise FixtronError(f"{parsed} has no sign bit: m counts the sign, so write Q1.{match[2]}")
        if parsed.width > MAX_WIDTH:
            raise FixtronError(f"{parsed} is {parsed.width} bits wide: choose one of at most {MAX_WIDTH}")
        return parsed

    @classmethod
    def holding(cls, min_code: int, max_code: int, fraction_bits: int) -> "Format":
        """The narrowest format with these fraction bits that holds both codes."""
        return cls(max(1, signed_width(min_code, max_code) - fraction_bits), fraction_bits)

    @property
    def width(self) -> int:
        return self.integer_bits + self.fraction_bits

    @property
    def min_code(self) -> int:
        return -(1 << (self.width - 1))

    @property
    def max_code(self) -> int:
        return (1 << (self.width - 1)) - 1

    def value(self, code: int) -> float:
        """The real value of a code, to the nearest float."""
        return code / (1 << self.fraction_bits)

    def describe(self) -> str:
        """The name with its width and range, as all output shows it."""
        edge = 1 << (self.integer_bits - 1)
        top = str(self.value(self.max_code) if self.fraction_bits else self.max_code)
        if self.fraction_bits and self.width - 1 > FLOAT_BITS:  # a float would round it up to the edge
            top = f"{edge} - 2^-{self.fraction_bits}"
        return f"{self} ({counted(self.width, 'bit')}, {-edge} to {top})"

    def __or__(self, other: "Format") -> "Format":
        """The narrowest format that holds every value of both."""
        return Format(
            max(self.integer_bits, other.integer_bits), max(self.fraction_bits, other.fraction_bits)
        )

    def __str__(self) -> str:
        return f"Q{self.integer_bits}.{self.fraction_bits}"


def signed_width(low: int, high: int) -> int:
    """The fewest two's complement bits that hold `low` and `high`."""
    return max(high, ~low, 0).bit_length() + 1


def fraction_bits(value: Fraction) -> int:
    """The `n` of an integer over `2**n`."""
    return value.denominator.bit_length() - 1


def used_fraction_bits(codes: Iterable[int], bits: int) -> int:
    """The fewest fraction bits that hold these codes, which have `bits` of them."""
    ones = reduce(or_, codes, 1 << bits)
    return bits - ((ones & -ones).bit_length() - 1)


def is_binary(value: Fraction) -> bool:
    """Whether some fixed-point format holds the value exactly."""
    return value.denominator.bit_count() == 1


def is_flag(value: object) -> bool:
    """Whether it is True or False, NumPy's included. Python would take either for a number."""
    return isinstance(value, bool) or getattr(value, "dtype", None) == "bool"


def parse_number(value: Number, name: str) -> Fraction:
    """The exact value of a number, or of text such as `0.75` or `3/4`."""
    try:
        if is_flag(value):
            raise TypeError
        # Fraction would spend minutes expanding an exponent such as 1e999999999.
        if isinstance(value, str) and re.search(r"[eE][-+]?\d{4}", value):
            raise OverflowError
        if isinstance(value, Integral):  # one of NumPy's may hold more bits than a float
            return Fraction(int(value))
        return Fraction(value if isinstance(value, float | str | Fraction) else float(value))
    except (ValueError, TypeError, OverflowError, ZeroDivisionError):
        raise FixtronError(f"{name} takes finite numbers, not {value!r}") from None


def parse_margin(value: Number) -> Fraction:
    margin = parse_number(value, "--update-margin")
    if not 0 <= margin <= LARGEST_FLOAT:
        raise FixtronError(f"--update-margin must be auto, or a finite number of 0 or more, not {value}")
    return margin


def parse_rate(value: Number, name: str) -> Fraction:
    """A rate that hardware can apply exactly: a positive integer over a power of two."""
    rate = parse_number(value, name)
    if not Fraction(1, 1 << MAX_RATE_BITS) <= rate < 1 << MAX_RATE_BITS:
        raise FixtronError(
            f"{name} must be positive, from 2^-{MAX_RATE_BITS} to below 2^{MAX_RATE_BITS}, not {value}"
        )
    if is_binary(rate) and max(rate.numerator.bit_length(), fraction_bits(rate)) <= MAX_RATE_BITS:
        return rate
    if is_binary(rate) and isinstance(value, str):  # a float such as 0.1 is binary only by accident
        raise FixtronError(f"{name} {value} needs more than {MAX_RATE_BITS} bits: give it fewer digits")
    # Neighbours of two significant bits are the ones that cost at most one adder.
    grid = Fraction(2) ** (math.floor(math.log2(rate)) - 1)
    grid = min(max(grid, Fraction(1, 1 << MAX_RATE_BITS)), Fraction(1, 2))
    below = rate // grid * grid
    raise FixtronError(
        f"{name} {value} is not an integer over a power of two, so no shift gives it: "
        f"use a neighbour such as {float(below)} or {float(below + grid)}"
    )
