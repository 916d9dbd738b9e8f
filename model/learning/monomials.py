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


def monomial_count(config: Config) -> int:
    return math.comb(config.features + config.degree, config.degree)


def monomials(codes: np.ndarray, config: Config, dtype: Any) -> Iterator[tuple[int, np.ndarray]]:
    """For each monomial, how often it occurs in the kernel, and its code for every row."""
    one = np.full(len(codes), 1 << config.input_format.fraction_bits, dtype)
    columns = [*codes.T.astype(dtype, order="C"), one]
    for factors in combinations_with_replacement(range(len(columns)), config.degree):
        count = math.factorial(config.degree) // math.prod(map(math.factorial, Counter(factors).values()))
        yield count, math.prod((columns[j] for j in factors[1:]), start=columns[factors[0]])


def kernel_offset(config: Config) -> int:
    """The code of what the kernel adds to x.x' before it takes the power."""
    return 0 if config.degree == 1 else 4**config.input_format.fraction_bits


def largest_dot(codes: np.ndarray, config: Config) -> int:
    """A bound on the code of x.x' plus the offset, and on its partial sums, for any two of these rows."""
    squares = np.einsum("ij,ij->i", codes, codes, dtype=np.float64)
    return math.ceil(squares.max(initial=0) * 1.001) + kernel_offset(config)  # the margin covers float error


def largest_score(codes: np.ndarray, config: Config, updates: int) -> int:
    """A bound on any score code of these rows.

    As `weight_bound` shows, the length of the weights grows only with the square root of the updates.
    """
    update = config.alpha_step * largest_dot(codes, config) ** config.degree
    return (math.isqrt(updates) + 2) * (update + (int(config.bias_scale) << config.bias_shift))
