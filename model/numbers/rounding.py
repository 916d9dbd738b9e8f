"""The five roundings of an update step."""

from fractions import Fraction
from typing import Any

from .config import ROUNDINGS, require_choice


def round_scaled(codes: Any, scale: Fraction, rounding: str) -> Any:
    """`codes * scale` rounded to integers, for one integer or an array of them."""
    product, unit = codes * scale.numerator, scale.denominator
    floor, rest = product // unit, product % unit
    above_half, tie = 2 * rest > unit, 2 * rest == unit
    match rounding:
        case "half-even":
            return floor + (above_half | tie & (floor % 2 == 1))
        case "half-up":
            return floor + (above_half | tie)
        case "half-away":
            return floor + (above_half | tie & (product > 0))
        case "toward-zero":
            return floor + ((rest != 0) & (product < 0))
        case _:
            require_choice("--rounding", rounding, ROUNDINGS)
            return floor
