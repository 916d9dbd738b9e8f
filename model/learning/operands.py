"""What the primal loop works on, in the quickest number type that keeps it exact."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..numbers.config import Config
from ..numbers.jit import TINY
from ..numbers.rounding import round_scaled
from .loops import words_of
from .monomials import kernel_offset, largest_dot, largest_score, monomial_count, monomials
from .problem import Problem, largest_code

TINY_CHECKS = 10_000
BLOCK_VALUES = 1 << 16
SHORT_STEPS = 32
UNROLLED_FEATURES = 8
SPECIALISED_VALUES = 1 << 13  # smaller data is not worth a compilation of its own


class Operands(NamedTuple):
    """See `loops.primal`. `dtype` is that of the weights; `is_wide` says that a score may pass 63 bits.

    While no weight passes `short_reach`, 16 bits hold it with its next step, and 32 bits hold a score.
    """

    x: np.ndarray
    steps: np.ndarray
    start: Any
    constants: list[Any]
    margin: Any
    dtype: Any
    wide: np.ndarray | None = None
    short_reach: int = 0
    columns: tuple[int, ...] | None = None

    @property
    def is_wide(self) -> bool:
        return self.wide is not None


def real_operands(problem: Problem) -> Operands:
    config, x = problem.config, problem.real_rows
    constants = [config.rate, config.bias_rate, 1, -math.inf, math.inf]
    return Operands(x, x, config.init or config.raw_init, constants, float(config.update_margin), np.float64)


def fixed_operands(problem: Problem) -> Operands:
    config, codes = problem.config, problem.codes
    gain, weights, one = config.step_scale, config.weight_format, 1 << config.bias_shift
    bias_step = round_scaled(1, config.bias_scale, config.rounding)

    largest = -config.input_format.min_code if codes.dtype == np.int16 else largest_code(codes)
    reach = -weights.min_code + max(largest * gain.numerator, gain.denominator, bias_step)
    score = -weights.min_code * (config.features * largest + one)
    dtype, is_wide = _number_type(problem, max(reach, one), score, config.features)
    short_reach, columns = 0, None
    if dtype is np.int64 and not is_wide and reach < 2**31 and codes.dtype == np.int16:
        dtype = np.int32  # twice the weights to a vector register
        if codes.size >= SPECIALISED_VALUES and config.features <= UNROLLED_FEATURES:
            columns = tuple(range(config.features))
        elif codes.size >= SPECIALISED_VALUES:
            short_reach = _short_reach(config, bias_step, config.features * largest + one)

    x = codes.astype(object) if dtype is object else codes
    steps, multiplier = (x, gain.numerator) if gain.denominator == 1 else (_rounded_steps(problem, x), 1)
    constants = [multiplier, bias_step, one, weights.min_code, weights.max_code]
    margin, wide = _margin(min(config.raw_margin, score), is_wide)
    return Operands(x, steps, config.raw_init, constants, margin, dtype, wide, short_reach, columns)


def monomial_operands(problem: Problem) -> Operands:
    """A kernel model as a primal one. The bias is on the constant monomial's scale, so `one` is small."""
    config, codes = problem.config, problem.codes
    terms = monomial_count(config.features, config.degree)
    one = 1 << config.degree * config.input_format.fraction_bits
    bias_step = (int(config.bias_scale) << config.bias_shift) // one

    # The score bound is the product of two lengths, the weights' and the longest row's. A count is at most 6.
    score = largest_score(codes, config, problem.limit)
    length = math.isqrt(largest_dot(codes, kernel_offset(config)) ** config.degree)
    reach = max(3 * score // length, bias_step * problem.limit, 6 * (length + 1))
    dtype, is_wide = _number_type(problem, reach, score + bias_step * problem.limit * one, terms)

    unit = 1 << config.input_format.fraction_bits
    counts, columns = zip(*monomials(codes, unit, config.degree, dtype), strict=True)
    x = np.stack(columns, axis=1)
    del columns
    constants = [config.alpha_step, bias_step, one, -reach, reach]
    margin, wide = _margin(min(config.raw_margin, score), is_wide)
    start = [0] * (terms + 1) * config.planes
    return Operands(x, x * np.array(counts, dtype), start, constants, margin, dtype, wide)


def is_tiny(problem: Problem) -> bool:
    """Whether Python integers finish the run sooner than Numba is loaded."""
    return problem.codes.size <= TINY and problem.limit * problem.config.planes <= TINY_CHECKS


def _number_type(problem: Problem, reach: int, score: int, terms: int) -> tuple[Any, bool]:
    """`reach` bounds a weight plus a step, and `score` the sum of the sizes of a score's terms."""
    # Past 2^114, the float estimate in `loops.wide_score` could be off by a whole turn of the low word.
    if is_tiny(problem) or reach >= 2**62 or score * (terms + 8) >= 2**114:
        return object, False
    return np.int64, score >= 2**63


def _short_reach(config: Config, bias_step: int, row_sum: int) -> int:
    """0 where the weights would soon pass it."""
    step = max(config.max_step, bias_step)
    reach = min(2**15 - 1 - step, (2**31 - 1) // row_sum)
    return reach if reach >= SHORT_STEPS * step and max(map(abs, config.raw_init)) <= reach else 0


def _margin(code: int, is_wide: bool) -> tuple[int, np.ndarray | None]:
    """The `margin` and the `wide` of `loops.primal`."""
    if not is_wide:
        return code, None
    return 0, wide_margin(code)


def wide_margin(code: int) -> np.ndarray:
    """The `wide` of `loops.is_within`."""
    return np.array([*words_of(code), *words_of(-code)], np.int64)


def _rounded_steps(problem: Problem, x: np.ndarray) -> np.ndarray:
    config = problem.config
    if x.dtype == object:
        return round_scaled(x, config.step_scale, config.rounding)
    steps = np.empty(x.shape, x.dtype if config.max_step < 2**15 else np.int64)
    block = max(1, BLOCK_VALUES // config.features)  # keeps the temporaries small
    for first in range(0, len(steps), block):
        codes = x[first : first + block].astype(np.int64)
        steps[first : first + block] = round_scaled(codes, config.step_scale, config.rounding)
    return steps
