"""The perceptron itself. These loops are the specification that the hardware is held to.

Each runs three ways from this one source: compiled on machine integers, compiled on float64, and
uncompiled on Python integers when a value is too large for those. A call runs a bounded slice of training
and leaves its place in `state`, so that the caller can show progress and hear Ctrl-C.

A mistake is a row with `y * score <= margin`. The textbook's margin is 0. Several classes are several runs.
"""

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
    steps: np.ndarray,
    w: np.ndarray,
    pocket: np.ndarray,
    constants: np.ndarray,
    margin: Any,
    wrap: bool,
    wide: np.ndarray | None,
    order: int,
    state: np.ndarray,
    last_check: int,
    extremes: np.ndarray | None,
    log: np.ndarray,
    logged_scores: np.ndarray,
    seen: np.ndarray | None,
    columns: tuple[int, ...] | None,
) -> None:
    """Train `w`, whose last entry is the bias, until converged, `last_check`, or past a nonzero `reach`.

    A mistake on row i adds `y[i] * gain * steps[i]`. `pocket` and `log` are empty when they are not wanted.
    Numba compiles out what a None guards: `extremes` where no weight can overflow and nobody asks how far
    the weights went, `seen` unless every row's score is wanted, and `wide` unless a score can pass 63 bits.
    It knows the length of a tuple as it compiles, so with `columns` it unrolls the loops over a row.
    """
    features = x.shape[1] if columns is None else len(columns)
    gain, bias_step, one, low, high = constants[0], constants[1], constants[2], constants[3], constants[4]
    reach = constants[5]
    number = type(one)  # it holds any score. Left to itself, Numba would sum in 64 bits, which is slower.
    row, check, streak, logged = state[ROW], state[CHECKS], state[STREAK], 0
    dirty, restarts, converged = state[DIRTY] != 0, state[RESTARTS] != 0, False

    while check < last_check and not converged:
        # Check rows up to the first mistake, the last row, or the end of the slice.
        first, high_word = max(row, 0), 0  # `max` spares Numba a test for negative indices in each step
        for row in range(first, min(len(y), first + last_check - check)):
            if wide is None:
                score = number(w[features] * one)
                for j in range(features):
                    score = number(score + w[j] * x[row, j])
                mistake = y[row] * score <= margin
            else:
                high_word, score = wide_score(x[row], w, one)
                mistake = is_within(high_word, score, y[row], wide)
            if seen is not None:
                seen[row, 0], seen[row, 1] = high_word, score
            if mistake:
                break
        check += row - first
        streak += row - first

        if mistake:
            if len(pocket) and streak > state[BEST_STREAK]:
                state[BEST_STREAK] = streak
                for j in range(features + 1):
                    pocket[j] = w[j]
            if len(logged_scores):
                log[0, logged], log[1, logged], log[2, logged] = check, row, high_word
                logged_scores[logged] = score
            logged += 1
            streak = 0

            w[features] += y[row] * bias_step
            least = most = w[features]
            signed_gain = y[row] * gain
            for j in range(features):
                w[j] += signed_gain * steps[row, j]
                least, most = min(least, w[j]), max(most, w[j])

            if extremes is not None:
                extremes[0], extremes[1] = min(extremes[0], least), max(extremes[1], most)
                if reach and max(-least, most) > reach:  # the caller must widen `w` before the next check
                    last_check = check + 1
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


def wide_score(x: np.ndarray, w: np.ndarray, one: int) -> tuple[Any, Any]:
    """A score that passes 63 bits, exactly, as `high * 2**64 + low`.

    Integers that wrap give the low word. A float64 sum is near enough to tell how often they wrapped.
    """
    low, estimate = np.uint64(w[-1]) * np.uint64(one), np.float64(w[-1]) * one
    for j in range(len(x)):
        low += np.uint64(w[j]) * np.uint64(x[j])
        estimate += np.float64(w[j]) * x[j]
    return round((estimate - np.int64(low)) / 2.0**64), np.int64(low)


def words_of(value: int) -> tuple[int, int]:
    """The `high` and the signed `low` of `high * 2**64 + low`."""
    high, low = divmod(value + 2**63, 2**64)
    return high, low - 2**63


def is_within(high_word: int, score: int, label: int, wide: np.ndarray) -> bool:
    """`label * score <= margin` on two words. `wide` holds those of the margin, and of its negative."""
    words = (high_word, score)
    return bool(words <= (wide[0], wide[1]) if label > 0 else words >= (wide[2], wide[3]))


def dual(
    x: np.ndarray,
    y: np.ndarray,
    scores: np.ndarray,
    high_words: np.ndarray | None,
    constants: tuple[Any, ...],
    margin: Any,
    wide: np.ndarray,
    degree: int,
    order: int,
    state: np.ndarray,
    last_check: int,
    most_updates: int,
    log: np.ndarray,
    logged_scores: np.ndarray,
) -> None:
    """Train until converged, `last_check` or `most_updates`. Alpha is the rate times a row's logged count.

    `scores` caches every row's score, so a check is a look-up and a mistake adds one row of the kernel.
    """
    row, check, logged = state[ROW], state[CHECKS], 0
    dirty, restarts, converged = state[DIRTY] != 0, state[RESTARTS] != 0, False

    while check < last_check and logged < most_updates and not converged:
        if high_words is None:
            high_word, mistake = 0, y[row] * scores[row] <= margin
        else:
            high_word, mistake = high_words[row], is_within(high_words[row], scores[row], y[row], wide)
        if mistake:
            log[0, logged], log[1, logged], log[2, logged] = check, row, high_word
            logged_scores[logged] = scores[row]
            logged += 1
            add_kernel_row(scores, high_words, x, x[row], y[row], constants, degree)
        check += 1
        row, dirty, restarts, converged = next_row(row, len(y), mistake, dirty, restarts, order)

    state[ROW], state[CHECKS] = row, check
    state[DIRTY], state[RESTARTS], state[CONVERGED] = dirty, restarts, converged
    state[UPDATES] += logged


def add_kernel_row(
    scores: np.ndarray,
    high_words: np.ndarray | None,
    x: np.ndarray,
    point: np.ndarray,
    label: int,
    constants: tuple[Any, ...],
    degree: int,
) -> None:
    """Add `label * (gain * K(point, x) + bias)` to the score of every row x.

    Compiled, `x` is float64 even when it holds codes, so that BLAS takes the dot products. With `high_words`,
    `scores` and `bias` are low words, and a float64 estimate tells how often the sum wrapped.
    """
    gain, bias, offset, whole_bias = constants
    base = x @ point + offset
    if high_words is None:
        scores += label * gain * power(base.astype(scores.dtype), degree) + label * bias
    else:
        estimates = scores + label * (gain * power(base, degree) + whole_bias)
        kernel, lows = power(base.astype(np.int64).view(np.uint64), degree), scores.view(np.uint64)
        lows += np.uint64(label) * (np.uint64(gain) * kernel + np.uint64(bias))
        high_words += np.rint((estimates - scores) / 2.0**64).astype(np.int64)


def power(base: np.ndarray, degree: int) -> np.ndarray:
    return base if degree == 1 else base * base if degree == 2 else base * base * base


def linear_scores(x: np.ndarray, w: np.ndarray, bias: Any, scores: np.ndarray) -> None:
    for row in range(x.shape[0]):
        score = bias
        for j in range(x.shape[1]):
            score += w[j] * x[row, j]
        scores[row] = score


HELPERS = (next_row, wide_score, is_within, add_kernel_row, power)
