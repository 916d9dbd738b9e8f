"""The polynomial kernel written out as a sum of products, and how large its scores can grow.

With u = (x, 1), K(x, x') = (u.u')^p is the sum of `count * m(u) * m(u')` over the monomials m of degree p.
So the dual form is a primal run on those monomials, which is far less work where they are few.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ..numbers.config import Config


def monomial_count(features: int, degree: int) -> int:
    return math.comb(features + degree, degree)


def monomials(x: np.ndarray, one: Any, degree: int, dtype: Any) -> Iterator[tuple[int, np.ndarray]]:
    """For each monomial, how often it occurs in the kernel, and its value for every row.

    `one` is 1 on the scale of `x`. The constant monomial comes last.
    """
    columns = [*x.T.astype(dtype, order="C"), np.full(len(x), one, dtype)]
    for factors in combinations_with_replacement(range(len(columns)), degree):
        count = math.factorial(degree) // math.prod(map(math.factorial, Counter(factors).values()))
        yield count, math.prod((columns[j] for j in factors[1:]), start=columns[factors[0]])


def kernel_offset(config: Config) -> int:
    """The code of what the kernel adds to x.x' before it takes the power."""
    return 0 if config.degree == 1 else 4**config.input_format.fraction_bits


def squared_lengths(codes: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", codes, codes, dtype=np.float64))


def largest_dot(codes: np.ndarray, offset: int) -> int:
    """A bound on the code of x.x' plus the offset, and on its partial sums, for any two of these rows."""
    if codes.dtype == object:
        return int((codes * codes).sum(axis=1).max(initial=0)) + offset
    return math.ceil(squared_lengths(codes).max(initial=0) * 1.001) + offset  # 1.001 covers float error


def largest_score(codes: np.ndarray, config: Config, updates: int) -> int:
    """A bound on any score code of these rows.

    As `weight_bound` shows, the length of the weights grows only with the square root of the updates.
    """
    kernel: int = largest_dot(codes, kernel_offset(config)) ** config.degree
    update = config.alpha_step * kernel + (int(config.bias_scale) << config.bias_shift)
    growth = math.isqrt(update * (update + 2 * config.raw_margin) - 1) + 1
    return min((math.isqrt(updates) + 2) * growth, (updates + 2) * update)
