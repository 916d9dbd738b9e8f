"""What an update adds, before the label gives it a sign."""

import math
from fractions import Fraction

from amaranth import Const, Module, Value, signed

from ...model.numbers.config import Config
from ...model.numbers.formats import fraction_bits, signed_width
from . import arithmetic
from .pipeline import delay, times, wrap


def step_of(m: Module, config: Config, x: Value, name: str) -> Value:
    """`round(rate * x)` in weight codes, a cycle later. The rounding follows that cycle's register."""
    scaled = delay(m, times(x, config.step_scale.numerator), name=f"{name}_scaled")
    return _rounded(config, scaled, config.step_scale, config.max_step)


def bias_step(config: Config) -> Value:
    """A constant, rounded by the same logic as any step."""
    scale = config.bias_scale
    scaled = Const(scale.numerator, signed(scale.numerator.bit_length() + 1))
    return _rounded(config, scaled, scale, largest_bias_step(config))


def largest_bias_step(config: Config) -> int:
    return math.ceil(config.bias_scale)


def _rounded(config: Config, scaled: Value, scale: Fraction, largest: int) -> Value:
    step = arithmetic.round_right(scaled, fraction_bits(scale), config.rounding)
    return wrap(step, signed_width(-largest, largest))
