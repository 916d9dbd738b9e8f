"""Whether a plane, or a polynomial surface, splits two classes.

A few rows decide the answer, so the linear programme sees only a working set, which grows by the rows that
its last plane got wrong. A million rows cost a few small programmes and a few passes.
"""

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..model.learning.monomials import monomial_count, monomials

MAX_CELLS = 500_000  # of one programme: HiGHS cannot be stopped on time while it sets up a larger one
BLOCK_CELLS = 1 << 20
NO_MARGIN = 1e-9  # on columns scaled to a range of 1

Solver = Callable[[np.ndarray], np.ndarray]
"""From row numbers to a plane, bias last, that splits those rows."""


class Undecided(Exception):
    """The question was not settled: time ran out, or float64 was too coarse for it."""


class _Inseparable(Exception):
    pass


def first_inseparable(x: np.ndarray, signs: Iterable[np.ndarray], degree: int, deadline: float) -> int | None:
    """Which of these labellings of the rows is the first to have no separator, or None if each has one."""
    return next((n for n, y in enumerate(signs) if find_separator(x, y, degree, deadline) is None), None)


def find_separator(x: np.ndarray, y: np.ndarray, degree: int, deadline: float) -> np.ndarray | None:
    """The coefficients of a polynomial with the sign of `y` on every row of `x`, or None if there is none.

    A separator is proved exactly; None rests on HiGHS. `deadline` is a `time.monotonic()` value.
    """
    for lower in range(1, degree):  # a simpler surface is far cheaper to find, and serves as well
        if (plane := _separator_of_degree(x, y, lower, deadline)) is not None:
            return plane
    return _separator_of_degree(x, y, degree, deadline)


def _separator_of_degree(x: np.ndarray, y: np.ndarray, degree: int, deadline: float) -> np.ndarray | None:
    terms = monomial_count(x.shape[1], degree)
    peak = max(-float(x.min()), float(x.max()))
    if terms * min(len(y), _batch(terms)) > MAX_CELLS or peak > 2.0**256:
        raise Undecided
    peaks = _lifted(np.full((1, x.shape[1]), peak), degree)[0]

    def solve(rows: np.ndarray) -> np.ndarray:
        if len(rows) * terms > MAX_CELLS:
            raise Undecided
        lifted = _lifted(x[rows], degree)
        plane, binding = _linear_programme(lifted, y[rows], deadline)
        if plane is not None:
            return plane
        # A thin gap can hide below the tolerance. Scaled to just the rows that conflict, it shows.
        if _linear_programme(lifted[binding], y[rows[binding]], deadline)[0] is not None:
            raise Undecided
        raise _Inseparable

    def rounding_error(plane: np.ndarray) -> float:
        return float((terms + 8) * np.finfo(float).eps * (np.abs(plane) @ peaks))

    try:
        plane, rows = fit_all_rows(x, y, degree, solve, rounding_error, deadline)
    except _Inseparable:
        return None
    # Every other row scores above the most that rounding could add, so only these are in doubt.
    exact = _integers(np.column_stack([x[rows].astype(object), np.ones(len(rows), object)]))
    if (y[rows] * (_lifted(exact[:, :-1], degree, exact[0, -1], object) @ _integers(plane)) <= 0).any():
        raise Undecided
    return plane


def fit_all_rows(
    x: np.ndarray,
    y: np.ndarray,
    degree: int,
    solve: Solver,
    least_score: Callable[[np.ndarray], float],
    deadline: float,
) -> tuple[np.ndarray, np.ndarray]:
    """A plane, and the rows it was solved on. Each other row has `y * score > least_score(plane)`."""
    terms = monomial_count(x.shape[1], degree)
    batch, block = _batch(terms), max(1, BLOCK_CELLS // terms)
    rows = np.unique(np.linspace(0, len(y) - 1, batch).astype(int))
    while True:
        plane, scores = solve(rows), np.empty(len(y))
        for first in range(0, len(y), block):
            if time.monotonic() > deadline:
                raise Undecided
            scores[first : first + block] = _lifted(x[first : first + block], degree) @ plane
        scores *= y
        scores[rows] = np.inf
        wrong = np.flatnonzero(~(scores > least_score(plane)))
        if not len(wrong):
            return plane, rows
        worst = np.argpartition(scores[wrong], min(batch, len(wrong) - 1))[:batch]
        rows = np.union1d(rows, wrong[worst])


def with_ones(x: np.ndarray) -> np.ndarray:
    """The rows in float64, each followed by the 1 that the bias multiplies."""
    return np.column_stack([x, np.ones(len(x))])


def _batch(terms: int) -> int:
    """The rows that the working set starts with, and grows by."""
    return min(4 * terms + 32, 256)


def _lifted(x: np.ndarray, degree: int, one: Any = 1, dtype: Any = np.float64) -> np.ndarray:
    """Each row as its monomials: the space in which the kernel is a dot product."""
    if degree == 1:
        return np.column_stack([x.astype(dtype), np.full(len(x), one, dtype)])
    return np.column_stack([values for _, values in monomials(x, one, degree, dtype)])


def _linear_programme(
    rows: np.ndarray, y: np.ndarray, deadline: float
) -> tuple[np.ndarray | None, np.ndarray]:
    """Maximise the least `y * score`. Returns the plane if that is positive, and the rows that bind."""
    from scipy.optimize import linprog

    centre, spread = np.append(rows[:, :-1].mean(axis=0), 0), np.ptp(rows, axis=0)
    varies = spread > 0
    varies[-1], spread[-1] = True, 1
    signed = y[:, None] * (rows - centre)[:, varies] / spread[varies]
    answer = linprog(
        c=np.append(np.zeros(signed.shape[1]), -1),
        A_ub=with_ones(-signed),
        b_ub=np.zeros(len(y)),
        bounds=(-1, 1),
        method="highs",
        options={"time_limit": max(deadline - time.monotonic(), 0), "presolve": False},
    )
    if not answer.success:
        raise Undecided
    binding = answer.ineqlin.marginals != 0
    if answer.x[-1] < NO_MARGIN:
        return None, binding
    plane = np.zeros(rows.shape[1])
    plane[varies] = answer.x[:-1] / spread[varies]
    plane[-1] -= plane @ centre
    return plane, binding


def _integers(values: np.ndarray) -> np.ndarray:
    """The values as Python integers, all multiplied by one power of two."""
    ratios = [value.as_integer_ratio() for value in values.ravel().tolist()]
    unit = max(denominator for _, denominator in ratios)
    return np.array([top * (unit // bottom) for top, bottom in ratios], object).reshape(values.shape)
