"""Runs of the loops in progress: their state, and one slice of work at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..numbers.config import ORDERS
from ..numbers.jit import compiled
from . import loops
from .monomials import kernel_offset, largest_dot, largest_score, monomial_count
from .operands import Operands, fixed_operands, is_tiny, monomial_operands, real_operands
from .problem import Problem
from .result import Result, Updates

# Work counts multiplications. One slice takes some tens of milliseconds, which is how soon Ctrl-C is heard.
SLICE_WORK = 1 << 25
PYTHON_SLOWDOWN = 128
LOG_LENGTH = 1 << 16
MOST_MONOMIAL_VALUES = 1 << 25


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

        work = SLICE_WORK if self._is_compiled else SLICE_WORK // PYTHON_SLOWDOWN
        is_dual = self.config.form == "dual"
        self._slice = max(1, min(work // work_per_check, LOG_LENGTH if logs or is_dual else work))
        log_length = min(self._slice, problem.limit) if logs or is_dual else 0
        self._log = np.empty((3, log_length), np.int64)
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
            updates = self._logged(state[loops.UPDATES] - before)
            if len(self._mistake_counts):
                np.add.at(self._mistake_counts, updates.rows, 1)
            yield updates

    def result(self, trace: Updates | None = None) -> Result:
        """The outcome, once the run has been iterated to its end."""
        config, state = self.config, self._state.tolist()
        final = self._final_weights()
        if config.form == "dual":
            step = float(config.rate) if self.is_float else config.alpha_step
            final["raw_alpha"] = tuple(count * step for count in self._mistake_counts.tolist())
        stop = "converged" if state[loops.CONVERGED] else "limit"
        counts = state[loops.CHECKS], state[loops.UPDATES], state[loops.OVERFLOWS]
        return Result(self.problem, stop, *counts, trace=trace, is_float=self.is_float, **final)

    def _loop(self, loop: Any) -> Any:
        return (
            compiled(loop, loops.next_row, loops.kernel_row, loops.wide_score) if self._is_compiled else loop
        )

    def _logged(self, count: int) -> Updates:
        return Updates(
            self._log[0, :count].copy(), self._log[1, :count].copy(), self._logged_scores[:count].copy()
        )

    def _advance(self, last_check: int) -> None:
        raise NotImplementedError

    def _final_weights(self) -> dict[str, Any]:
        """A kernel model has none, and its bias follows from the mistakes."""
        step = float(self.config.bias_rate) if self.is_float else int(self.config.bias_scale)
        return {"raw_weights": (), "raw_bias": int(self._mistake_counts @ self.problem.y) * step}


class LinearRun(Run):
    """The primal form. It also serves the dual form, which makes the same mistakes as weights that
    neither round nor overflow: on the rows themselves at degree 1, and on their monomials above it.
    """

    def __init__(self, problem: Problem, operands: Operands, logs: bool = False, ranges: bool = True) -> None:
        super().__init__(problem, operands.dtype, operands.x.shape[1] + 8, logs)
        self._operands = operands
        self._constants = np.array(operands.constants, operands.dtype)
        self._w = np.array(operands.start, operands.dtype)
        self._pocket = self._w.copy() if self.config.pocket else self._w[:0]
        watches = ranges or self.config.may_overflow
        self._extremes = self._w[[self._w.argmin(), self._w.argmax()]] if watches else None

    def _advance(self, last_check: int) -> None:
        self._loop(loops.primal)(
            self._operands.x,
            self._y,
            self._operands.steps,
            self._w,
            self._pocket,
            self._constants,
            self.config.overflow == "wrap",
            self._operands.is_wide or None,
            self._order,
            self._state,
            last_check,
            self._extremes,
            self._log,
            self._logged_scores,
        )

    def _logged(self, count: int) -> Updates:
        updates = super()._logged(count)
        if self._operands.is_wide:
            return updates._replace(scores=(self._log[2, :count].astype(object) << 64) + updates.scores)
        return updates

    def _final_weights(self) -> dict[str, Any]:
        if self.config.degree > 1:
            return super()._final_weights()
        pocket_wins = self.config.pocket and self._state[loops.STREAK] <= self._state[loops.BEST_STREAK]
        *weights, bias = (self._pocket if pocket_wins else self._w).tolist()
        reached = None if self._extremes is None else tuple(self._extremes.tolist())
        return {"raw_weights": tuple(weights), "raw_bias": bias, "raw_range": reached}


class KernelRun(Run):
    """The dual form on cached scores."""

    def __init__(self, problem: Problem, is_float: bool = False) -> None:
        config = problem.config
        constants: list[Any]
        if is_float:
            dtype: Any = np.float64
            self._columns = problem.real_rows.T.copy()
            constants = [config.rate, config.bias_rate, config.degree > 1]
        else:
            dtype = object if is_tiny(problem) or _has_wide_scores(problem) else np.int64
            dots_fit = largest_dot(problem.codes, config) < 2**63
            self._columns = problem.codes.T.astype(np.int64 if dots_fit else object, order="C")
            constants = [
                config.alpha_step,
                int(config.bias_scale) << config.bias_shift,
                kernel_offset(config),
            ]
        super().__init__(problem, dtype, work_per_check=1, logs=True)
        work = len(problem.y) * (config.features + 2 + PYTHON_SLOWDOWN * (dtype is object))
        self._updates_in_slice = max(1, SLICE_WORK // work)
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
            self._updates_in_slice,
            self._log,
            self._logged_scores,
        )


def start(problem: Problem, *, is_float: bool = False, logs: bool = False, ranges: bool = True) -> Run:
    """A run of the golden model, or of its float64 twin, that has made no check yet."""
    if problem.config.degree == 1:
        return LinearRun(
            problem, real_operands(problem) if is_float else fixed_operands(problem), logs, ranges
        )
    if is_float or not _monomials_pay(problem):
        return KernelRun(problem, is_float)
    return LinearRun(problem, monomial_operands(problem))


def _has_wide_scores(problem: Problem) -> bool:
    return largest_score(problem.codes, problem.config, problem.limit) >= 2**63


def _monomials_pay(problem: Problem) -> bool:
    """A product for every monomial in each check, against a row of the kernel in about one check of ten."""
    rows, terms = len(problem.y), monomial_count(problem.config)
    kernel_work = rows * (problem.config.features + 2 + PYTHON_SLOWDOWN * _has_wide_scores(problem))
    return rows * terms <= MOST_MONOMIAL_VALUES and 10 * terms <= kernel_work
