"""The perceptron itself. These loops are the specification that the hardware is held to.

Each runs three ways from this one source: compiled on machine integers, compiled on float64, and
uncompiled on Python integers when a value could pass 63 bits. A call runs a bounded slice of training and
leaves its place in `state`, so that the caller can show progress and hear Ctrl-C.
"""

from collections.abc import Sized
from typing import Any

import numpy as np

CYCLIC, RESTART, SWEEP_RESTART = range(3)

# The slots of `state`. A pass is DIRTY once it cannot end the run; STREAK counts right answers in a row.
ROW, CHECKS, UPDATES, OVERFLOWS, DIRTY, RESTARTS, CONVERGED, STREAK, BEST_STREAK = range(9)
STATE_SLOTS = 9


def next_row(
    row: int, rows: int, mistake: bool, dirty: bool, restarts: bool, order: int
) -> tuple[int, bool, bool, bool]:
    """The row to check next, the new `dirty` and `restarts`, and whether the run has converged."""
    if mistake and restarts:
        return 0, False, True, False
    if row + 1 < rows:
        return row + 1, dirty or mistake, restarts, False
    return 0, False, order != CYCLIC, not (dirty or mistake)


def primal(
    x: np.ndarray,
    y: np.ndarray,
    columns: Sized,
    steps: np.ndarray,
    w: np.ndarray,
    pocket: np.ndarray,
    constants: np.ndarray,
    wrap: bool,
    order: int,
    state: np.ndarray,
    last_check: int,
    extremes: np.ndarray,
    log: np.ndarray,
    logged_scores: np.ndarray,
) -> None:
    """Train `w`, whose last entry is the bias, until converged or `last_check`.

    A mistake on row i adds `y[i] * gain * steps[i]`. `columns` has one entry for each feature: as a tuple it
    fixes the count at compile time. `pocket` and `log` are empty when they are not wanted.
    """
    features = len(columns)
    gain, bias_step, one, low, high = constants[0], constants[1], constants[2], constants[3], constants[4]
    row, check, streak, logged = state[ROW], state[CHECKS], state[STREAK], 0
    dirty, restarts, converged = state[DIRTY] != 0, state[RESTARTS] != 0, False

    while check < last_check and not converged:
        score = w[features] * one
        for j in range(features):
            score += w[j] * x[row, j]
        mistake = y[row] * score <= 0

        if mistake:
            if len(pocket) and streak > state[BEST_STREAK]:
                state[BEST_STREAK] = streak
                for j in range(features + 1):
                    pocket[j] = w[j]
            if len(log):
                log[logged, 0], log[logged, 1], logged_scores[logged] = check, row, score
            logged += 1
            streak = 0

            w[features] += y[row] * bias_step
            least = most = w[features]
            signed_gain = y[row] * gain
            for j in range(features):
                w[j] += signed_gain * steps[row, j]
                least, most = min(least, w[j]), max(most, w[j])
            extremes[0], extremes[1] = min(extremes[0], least), max(extremes[1], most)

            if least < low or most > high:
                state[OVERFLOWS] += 1
                for j in range(features + 1):
                    w[j] = (w[j] - low) % (high - low + 1) + low if wrap else min(max(w[j], low), high)
        else:
            streak += 1

        check += 1
        row, dirty, restarts, converged = next_row(row, len(y), mistake, dirty, restarts, order)

    state[ROW], state[CHECKS], state[STREAK] = row, check, streak
    state[DIRTY], state[RESTARTS], state[CONVERGED] = dirty, restarts, converged
    state[UPDATES] += logged


def kernel_row(columns: np.ndarray, point: np.ndarray, one: Any, degree: int) -> np.ndarray:
    """K(point, x) for every row x. `columns` is the rows transposed; `one` is the code of 1 in x.x'."""
    dots = columns[0] * point[0]
    for j in range(1, len(point)):
        dots += columns[j] * point[j]
    if degree == 1:
        return dots
    dots += one
    return dots * dots if degree == 2 else dots * dots * dots


def dual(
    columns: np.ndarray,
    y: np.ndarray,
    scores: np.ndarray,
    constants: np.ndarray,
    degree: int,
    order: int,
    state: np.ndarray,
    last_check: int,
    log: np.ndarray,
    logged_scores: np.ndarray,
) -> None:
    """Train until converged or `last_check`, logging each mistake: a row's alpha is its count times the rate.

    `scores` caches every row's score, so a check is a look-up and a mistake adds one row of the kernel.
    """
    rate, bias_step, one = constants[0], constants[1], constants[2]
    row, check, logged = state[ROW], state[CHECKS], 0
    dirty, restarts, converged = state[DIRTY] != 0, state[RESTARTS] != 0, False

    while check < last_check and not converged:
        mistake = y[row] * scores[row] <= 0
        if mistake:
            log[logged, 0], log[logged, 1], logged_scores[logged] = check, row, scores[row]
            logged += 1
            scores += y[row] * rate * kernel_row(columns, columns[:, row], one, degree) + y[row] * bias_step
        check += 1
        row, dirty, restarts, converged = next_row(row, len(y), mistake, dirty, restarts, order)

    state[ROW], state[CHECKS] = row, check
    state[DIRTY], state[RESTARTS], state[CONVERGED] = dirty, restarts, converged
    state[UPDATES] += logged


def linear_scores(x: np.ndarray, w: np.ndarray, bias: Any, scores: np.ndarray) -> None:
    for row in range(x.shape[0]):
        score = bias
        for j in range(x.shape[1]):
            score += w[j] * x[row, j]
        scores[row] = score
