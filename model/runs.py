"""Runs of the loops in progress: their arrays, their number types, and one slice of work at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import loops
from .config import ORDERS
from .jit import compiled
from .problem import Problem, largest_code
from .result import Result, Updates
from .rounding import round_scaled

# One slice takes some tens of milliseconds, which is how soon Ctrl-C is heard.
COMPILED_SLICE_WORK = 1 << 25
PYTHON_SLICE_WORK = 1 << 18
LOG_LENGTH = 1 << 16

# Fixing the feature count at compile time pays on narrow rows, once a run is long enough to notice.
UNROLLED_FEATURES = 32
UNROLLED_CHECKS = 2000


class Run:
    """Iterating over a run trains it, and yields the updates of each slice (none unless `logs`)."""

    def __init__(self, problem: Problem, dtype: Any, work_per_check: int, logs: bool) -> None:
        self.problem, self.config = problem, problem.config
        self.is_float = dtype is np.float64
        self._is_compiled = dtype is not object
        self._y = problem.y if self._is_compiled else problem.y.astype(object)
        self._order = ORDERS.index(self.config.order)
        self._state = np.zeros(loops.STATE_SLOTS, np.int64)
        self._state[loops.DIRTY] = self._order == loops.SWEEP_RESTART
        self._state[loops.RESTARTS] = self._order == loops.RESTART

        work = COMPILED_SLICE_WORK if self._is_compiled else PYTHON_SLICE_WORK
        is_dual = self.config.form == "dual"
        self._slice = max(1, min(work // work_per_check, LOG_LENGTH if logs or is_dual else work))
        log_length = min(self._slice, problem.limit) if logs or is_dual else 0
        self._log = np.empty((log_length, 2), np.int64)
        self._logged_scores = np.empty(log_length, np.int64 if dtype is np.int32 else dtype)
        self._mistake_counts = np.zeros(len(problem.y) if is_dual else 0, np.int64)

    @property
    def checks(self) -> int:
        return int(self._state[loops.CHECKS])

    def __iter__(self) -> Iterator[Updates]:
        state, limit = self._state, self.problem.limit
        while not state[loops.CONVERGED] and self.checks < limit:
            before = state[loops.UPDATES]
            self._advance(min(self.checks + self._slice, limit))
            count = state[loops.UPDATES] - before
            checks, rows = self._log[:count].T.copy()
            if len(self._mistake_counts):
                np.add.at(self._mistake_counts, rows, 1)
            yield Updates(checks, rows, self._logged_scores[:count].copy())

    def result(self, trace: Updates | None = None) -> Result:
        """The outcome, once the run has been iterated to its end."""
        raw_alpha: tuple[Any, ...] = ()
        if self.config.form == "dual":
            step = float(self.config.rate) if self.is_float else self.config.alpha_step
            raw_alpha = tuple(count * step for count in self._mistake_counts.tolist())
        return Result(
            self.problem,
            "converged" if self._state[loops.CONVERGED] else "limit",
            self.checks,
            int(self._state[loops.UPDATES]),
            int(self._state[loops.OVERFLOWS]),
            raw_alpha=raw_alpha,
            trace=trace,
            is_float=self.is_float,
            **self._final_weights(),
        )

    def _loop(self, loop: Any) -> Any:
        return compiled(loop, loops.next_row, loops.kernel_row) if self._is_compiled else loop

    def _advance(self, last_check: int) -> None:
        raise NotImplementedError

    def _final_weights(self) -> dict[str, Any]:
        raise NotImplementedError


class LinearRun(Run):
    """The primal form. It also serves the dual form of degree 1, which makes the same mistakes on
    weights that neither round nor overflow, and needs no pass over the rows for each of them.
    """

    def __init__(self, problem: Problem, is_float: bool = False, logs: bool = False) -> None:
        config = problem.config
        constants: list[Any]
        if is_float:
            dtype: Any = np.float64
            self._x = self._steps = real_rows(problem)
            constants = [config.rate, config.bias_rate, 1, -math.inf, math.inf]
            start: Any = config.init or config.raw_init
        else:
            dtype = _weight_dtype(problem)
            self._x = self._steps = problem.codes.astype(object) if dtype is object else problem.codes
            gain = config.step_scale
            if gain.denominator > 1:
                self._steps = _rounded_steps(problem, dtype)
            constants = [
                gain.numerator if gain.denominator == 1 else 1,
                round_scaled(1, config.bias_scale, config.rounding),
                1 << config.bias_shift,
                config.weight_format.min_code,
                config.weight_format.max_code,
            ]
            start = config.raw_init
        super().__init__(problem, dtype, config.features + 8, logs)
        self._constants = np.array(constants, dtype)
        self._w = np.array(start, dtype)
        self._pocket = self._w.copy() if config.pocket else self._w[:0]
        self._extremes = np.array([min(start), max(start)], dtype)
        unroll = config.features <= UNROLLED_FEATURES and problem.limit >= UNROLLED_CHECKS
        self._columns = (0,) * config.features if unroll else np.empty(config.features, bool)

    def _advance(self, last_check: int) -> None:
        self._loop(loops.primal)(
            self._x,
            self._y,
            self._columns,
            self._steps,
            self._w,
            self._pocket,
            self._constants,
            self.config.overflow == "wrap",
            self._order,
            self._state,
            last_check,
            self._extremes,
            self._log,
            self._logged_scores,
        )

    def _final_weights(self) -> dict[str, Any]:
        pocket_wins = self.config.pocket and self._state[loops.STREAK] <= self._state[loops.BEST_STREAK]
        *weights, bias = (self._pocket if pocket_wins else self._w).tolist()
        return {"raw_weights": tuple(weights), "raw_bias": bias, "raw_range": tuple(self._extremes.tolist())}


class KernelRun(Run):
    """The dual form on cached scores."""

    def __init__(self, problem: Problem, is_float: bool = False) -> None:
        config = problem.config
        constants: list[Any]
        if is_float:
            dtype: Any = np.float64
            self._bias_step: Any = float(config.bias_rate)
            constants = [config.rate, config.bias_rate, 1]
        else:
            dtype = np.int64 if config.score_format.width < 64 else object
            self._bias_step = int(config.bias_scale)
            one = 4**config.input_format.fraction_bits
            constants = [config.alpha_step, self._bias_step << config.bias_shift, one]
        super().__init__(problem, dtype, len(problem.y) * (config.features + 2) // 8 + 1, logs=True)
        self._columns = (real_rows(problem) if is_float else problem.codes).T.astype(dtype, order="C")
        self._constants = np.array(constants, dtype)
        self._scores = np.zeros(len(problem.y), dtype)

    def _advance(self, last_check: int) -> None:
        self._loop(loops.dual)(
            self._columns,
            self._y,
            self._scores,
            self._constants,
            self.config.degree,
            self._order,
            self._state,
            last_check,
            self._log,
            self._logged_scores,
        )

    def _final_weights(self) -> dict[str, Any]:
        return {"raw_weights": (), "raw_bias": int(self._mistake_counts @ self.problem.y) * self._bias_step}


def start(problem: Problem, *, is_float: bool = False, logs: bool = False) -> Run:
    """A run of the golden model, or of its float64 twin, that has made no check yet."""
    return LinearRun(problem, is_float, logs) if problem.config.degree == 1 else KernelRun(problem, is_float)


def real_rows(problem: Problem) -> np.ndarray:
    return problem.data.x if problem.permutation is None else problem.data.x[problem.permutation]


def _weight_dtype(problem: Problem) -> Any:
    """The narrowest type that holds a weight plus a step, provided that every score fits 64 bits."""
    config = problem.config
    weight, one = -config.weight_format.min_code, 1 << config.bias_shift
    x = -config.input_format.min_code if problem.codes.dtype == np.int16 else largest_code(problem.codes)
    step = max(x * config.step_scale.numerator, math.ceil(config.bias_scale), config.step_scale.denominator)
    if max(weight * (config.features * x + one), 2 * (weight + step)) >= 2**63:
        return object
    return np.int32 if weight + step < 2**31 and problem.codes.dtype == np.int16 else np.int64


def _rounded_steps(problem: Problem, dtype: Any) -> np.ndarray:
    config = problem.config
    if dtype is object:
        return round_scaled(problem.codes.astype(object), config.step_scale, config.rounding)
    steps = np.empty(problem.codes.shape, problem.codes.dtype if config.max_step < 2**15 else np.int64)
    block = max(1, LOG_LENGTH // config.features)  # keeps the temporaries small
    for first in range(0, len(steps), block):
        codes = problem.codes[first : first + block].astype(np.int64)
        steps[first : first + block] = round_scaled(codes, config.step_scale, config.rounding)
    return steps
