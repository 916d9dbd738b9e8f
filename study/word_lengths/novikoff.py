"""Novikoff's theorem: limits on the updates and the weights that hold for every row order.

Measure a state by |w|^2 / rate + b^2 / bias_rate, its energy. An update adds at most R^2 + 2M to that,
where R^2 is the largest rate * |x|^2 + bias_rate and M is the update margin. It also moves the state along
any separator by at least that separator's own margin.
Progress that grows with k cannot outrun a length that grows with sqrt(k), so k is bounded.

Floats only suggest the separator. Every number in the bound is exact.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ...model import Format, Perceptron, Problem
from ..separability import Undecided, find_separator, fit_all_rows, with_ones

SCALES = (*range(1, 33), *(2**bits for bits in range(6, 53)))  # tried as the largest entry of a separator


@dataclass(frozen=True)
class Guarantee:
    """No order takes more than `updates` updates, or any weight or the bias to a square above
    `squared_weight`. The proof is `separator`: weights, then the bias, whose least `y * score` is `margin`.

    Several classes have a separator each, and `updates` is the sum of their bounds.
    """

    separator: tuple[Any, ...]
    margin: Fraction
    updates: int
    squared_weight: Fraction

    def weight_format(self, fraction_bits: int) -> Format:
        code = math.isqrt(math.floor(self.squared_weight * 4**fraction_bits))
        return Format.holding(-code, code, fraction_bits)


def guarantee(problem: Problem, deadline: float) -> Guarantee | None:
    """The bound from the widest separator of the input codes. None if no plane is found to split them."""
    if problem.config.planes == 1:
        return _for_two_classes(problem, deadline)
    parts = []
    for number in range(problem.config.planes):
        if (part := _for_two_classes(problem.of_class(number), deadline)) is None:
            return None
        parts.append(part)
    return Guarantee(
        tuple(part.separator for part in parts),
        min(part.margin for part in parts),
        sum(part.updates for part in parts),
        max(part.squared_weight for part in parts),
    )


def _for_two_classes(problem: Problem, deadline: float) -> Guarantee | None:
    try:
        plane = find_separator(problem.codes, problem.y, 1, deadline)
    except Undecided:
        return None
    if plane is None:
        return None
    plane[:-1] *= 2.0**problem.config.input_format.fraction_bits
    candidates = [np.rint(plane / np.abs(plane).max() * SCALES[-1])]
    with suppress(Undecided):
        candidates.insert(0, _widest_separator(problem, deadline))
    return min(_proved(problem, candidates), key=lambda found: found.updates, default=None)


def _widest_separator(problem: Problem, deadline: float) -> np.ndarray:
    """The shortest plane with every `y * score >= 1`, in the smallest integers that bound as tightly."""
    from scipy.optimize import nnls

    config, y = problem.config, problem.y
    x = np.ldexp(problem.codes.astype(float), -config.input_format.fraction_bits)
    metric = np.sqrt([float(config.rate)] * config.features + [float(config.bias_rate)])

    def solve(rows: np.ndarray) -> np.ndarray:
        # A least-distance programme, which Lawson and Hanson reduce to non-negative least squares.
        signed = y[rows, None] * with_ones(x[rows]) * metric
        target = np.append(np.zeros(len(metric)), 1)
        try:
            weights, _ = nnls(with_ones(signed).T, target, maxiter=30 * len(rows))
        except RuntimeError:
            raise Undecided from None
        plane = np.linalg.lstsq(signed[weights > 0], np.ones(np.count_nonzero(weights)))[0]
        if not (signed @ plane > 0).all():
            raise Undecided
        return plane * metric

    plane, rows = fit_all_rows(x, y, 1, solve, lambda _: 1 - 1e-9, deadline)
    rounded = np.rint(np.outer(SCALES, plane / np.abs(plane).max()))
    margins = (y[rows, None] * with_ones(x[rows]) @ rounded.T).min(axis=0)
    rounded, margins = rounded[margins > 0], margins[margins > 0]
    if not len(margins):
        raise Undecided
    growth = float(config.rate) * np.einsum("ij,ij->i", x, x).max() + float(config.bias_rate)
    growth += 2 * float(config.update_margin)
    bounds = growth * ((rounded / metric) ** 2).sum(axis=1) / margins**2
    return rounded[np.argmin(np.floor(bounds + 1e-6))]  # the first of equals, which is the smallest


def _proved(problem: Problem, candidates: list[np.ndarray]) -> Iterator[Guarantee]:
    """The bound from each candidate that splits every row in exact integers."""
    config, codes = problem.config, problem.codes
    rates = [config.rate] * config.features + [config.bias_rate]

    def product(a: tuple, b: tuple) -> Fraction:
        return sum((p * q / rate for p, q, rate in zip(a, b, rates, strict=True)), Fraction(0))

    one = 1 << config.input_format.fraction_bits
    lengths = np.einsum("ij,ij->i", codes, codes, dtype=np.int64 if codes.dtype == np.int16 else object)
    growth = (
        config.rate * Fraction(int(lengths.max()), one * one) + config.bias_rate + 2 * config.update_margin
    )
    start = tuple(Fraction(code, 1 << config.weight_format.fraction_bits) for code in config.raw_init)
    energy = product(start, start)

    for candidate in candidates:
        separator = tuple(int(value) for value in candidate)
        scores = Perceptron(config, separator[:-1], separator[-1]).raw_scores(codes)
        margin = Fraction(int((problem.y * scores).min()), one)
        if margin <= 0:
            continue
        # The largest k with (head_start + k * margin)^2 <= length * (energy + k * growth).
        length, head_start = product(separator, separator), product(separator, start)
        middle = (length * growth - 2 * head_start * margin) / (2 * margin**2)
        updates = _floor_of_root_sum(middle, middle**2 + (length * energy - head_start**2) / margin**2)
        yield Guarantee(separator, margin, updates, max(rates) * (energy + updates * growth))


def _floor_of_root_sum(value: Fraction, square: Fraction) -> int:
    """floor(value + sqrt(square)), exactly."""
    return (value.numerator + math.isqrt(math.floor(square * value.denominator**2))) // value.denominator
