"""Runs of the loops in progress: their state, and one slice of work at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..numbers.config import ORDERS
from ..numbers.jit import compiled
from . import loops
from .kernel_cache import PYTHON_SLOWDOWN, KernelCache, Sizes, whole_scores
from .monomials import kernel_offset, largest_dot, largest_score, monomial_count
from .operands import Operands, fixed_operands, is_tiny, monomial_operands, real_operands, wide_margin
from .planes import from_planes
from .problem import Problem
from .result import Result, Updates

# Work counts multiplications. One slice takes some tens of milliseconds, which is how soon Ctrl-C is heard.
SLICE_WORK = 1 << 25
LOG_LENGTH = 1 << 16
MOST_MONOMIAL_VALUES = 1 << 25


class Run:
    """Iterating over a run trains it, and yields the updates of each slice (none unless `logs`).

    Each plane is a two-class run of its own, with its own signs and state. A slice takes those that have
    not converged to the same check, so that updates come in the order of the checks, then of the classes.
    """

    def __init__(self, problem: Problem, dtype: Any, work_per_check: int, logs: bool, is_wide: bool) -> None:
        self._is_wide = is_wide
        self.problem, self.config = problem, problem.config
        self.is_float = dtype is np.float64
        self._is_compiled = dtype is not object
        self._signs = problem.signs if self._is_compiled else problem.signs.astype(object)
        self._order = ORDERS.index(self.config.order)
        planes = self.config.planes
        self._state = np.zeros((planes, loops.STATE_SLOTS), np.int64)
        self._state[:, loops.DIRTY] = self._order == loops.SWEEP_RESTART
        self._state[:, loops.RESTARTS] = self._order == loops.RESTART

        work = SLICE_WORK if self._is_compiled else SLICE_WORK // PYTHON_SLOWDOWN
        is_dual = self.config.form == "dual"
        self._slice = max(1, min(work // work_per_check, LOG_LENGTH if logs or is_dual else work) // planes)
        log_length = min(self._slice, problem.limit) if logs or is_dual else 0
        self._log = np.empty((3, log_length), np.int64)
        self._logged_scores = np.empty(log_length, np.int64 if dtype is np.int32 else dtype)
        self._update_counts = np.zeros((planes, len(problem.y) if is_dual else 0), np.int64)

    @property
    def checks(self) -> int:
        return int(self._state[:, loops.CHECKS].max())

    def __iter__(self) -> Iterator[Updates]:
        limit, reached = self.problem.limit, self.checks
        while reached < limit and (going := np.flatnonzero(self._state[:, loops.CONVERGED] == 0).tolist()):
            # The first plane may stop short, and so decides where the slice ends.
            parts = [self._step(going[0], min(reached + self._slice, limit))]
            reached = int(self._state[going[0], loops.CHECKS])
            for plane in going[1:]:
                while self._state[plane, loops.CHECKS] < reached and not self._state[plane, loops.CONVERGED]:
                    parts.append(self._step(plane, reached))
            yield parts[0] if len(parts) == 1 else Updates.merge(parts)

    def result(self, trace: Updates | None = None) -> Result:
        """The outcome, once the run has been iterated to its end."""
        config, slots = self.config, [loops.CONVERGED, loops.CHECKS, loops.UPDATES, loops.OVERFLOWS]
        each = [
            ("converged" if done else "limit", *counts) for done, *counts in self._state[:, slots].tolist()
        ]
        stops, checks, updates, overflows = zip(*each, strict=True)
        outcome = "limit" if "limit" in stops else "converged", max(checks), sum(updates), sum(overflows)
        rest: dict[str, Any] = {"raw_range": self._range(), "trace": trace, "is_float": self.is_float}
        if config.planes > 1:
            rest["class_outcomes"] = tuple(each)
        if config.form == "dual":
            step = float(config.rate) if self.is_float else config.alpha_step
            alpha = [tuple(count * step for count in plane) for plane in self._update_counts.tolist()]
            rest["raw_alpha"] = from_planes(config, alpha)
        return Result.of_values(self.problem, *outcome, self._values(), **rest)

    def _step(self, plane: int, last_check: int) -> Updates:
        before = self._state[plane, loops.UPDATES]
        self._advance(plane, last_check)
        count = self._state[plane, loops.UPDATES] - before
        checks, rows, high_words = self._log[:, :count].copy()
        if self.config.form == "dual":
            np.add.at(self._update_counts[plane], rows, 1)
        scores = self._whole_scores(high_words, self._logged_scores[:count].copy())
        return Updates(checks, rows, scores, np.full(len(rows), plane))

    def _loop(self, loop: Any) -> Any:
        return compiled(loop, *loops.HELPERS) if self._is_compiled else loop

    def _advance(self, plane: int, last_check: int) -> None:
        raise NotImplementedError

    def _whole_scores(self, high_words: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return whole_scores(high_words, scores) if self._is_wide else scores

    def _values(self) -> list[Any]:
        """Those of `Result.raw_values`. A kernel model has no weights, and its bias follows from alpha."""
        step = float(self.config.bias_rate) if self.is_float else int(self.config.bias_scale)
        return [
            int(counts @ signs) * step for counts, signs in zip(self._update_counts, self._signs, strict=True)
        ]

    def _range(self) -> tuple[Any, ...] | None:
        return None


class LinearRun(Run):
    """The primal form. It also serves the dual form, which makes the same updates as weights that
    neither round nor overflow: on the rows themselves at degree 1, and on their monomials above it.
    """

    def __init__(
        self,
        problem: Problem,
        operands: Operands,
        logs: bool = False,
        ranges: bool = True,
        keeps_scores: bool = False,
    ) -> None:
        super().__init__(problem, operands.dtype, operands.x.shape[1] + 8, logs, operands.is_wide)
        self._operands, self._is_short = operands, operands.short_reach > 0
        dtype = np.int16 if self._is_short else operands.dtype  # multiplied several times as fast
        score_type = np.int32 if self._is_short else self._logged_scores.dtype
        self._constants = np.array([*operands.constants, operands.short_reach], score_type)
        self._w = np.array(operands.start, dtype).reshape(self.config.planes, -1)
        self._pocket = self._w.copy() if self.config.pocket else self._w[:, :0].copy()
        watches = ranges or self._is_short or self.config.may_overflow
        self._extremes = np.array([self._w.min(), self._w.max()], operands.dtype) if watches else None
        shape = (*self._signs.shape, 2)
        self._seen = np.zeros(shape, self._logged_scores.dtype) if keeps_scores else None

    def scores(self) -> np.ndarray:
        """With `keeps_scores`, the score code of each row at its last check, as rows by planes."""
        assert self._seen is not None
        return self._whole_scores(self._seen[..., 0], self._seen[..., 1]).T

    def _advance(self, plane: int, last_check: int) -> None:
        self._loop(loops.primal)(
            self._operands.x,
            self._signs[plane],
            self._operands.steps,
            self._w[plane],
            self._pocket[plane],
            self._constants,
            self._operands.margin,
            self.config.overflow == "wrap",
            self._operands.wide,
            self._order,
            self._state[plane],
            last_check,
            self._extremes,
            self._log,
            self._logged_scores,
            None if self._seen is None else self._seen[plane],
            self._operands.columns,
        )
        if self._is_short and max(map(abs, self._range() or ())) > self._operands.short_reach:
            self._w, self._pocket = self._w.astype(np.int32), self._pocket.astype(np.int32)
            self._constants, self._is_short = np.array([*self._operands.constants, 0], np.int64), False

    def _values(self) -> list[Any]:
        if self.config.degree > 1:
            return super()._values()
        w = self._w
        if self.config.pocket:
            pocket_wins = self._state[:, loops.STREAK] <= self._state[:, loops.BEST_STREAK]
            w = np.where(pocket_wins[:, None], self._pocket, w)
        return list(w.ravel().tolist())

    def _range(self) -> tuple[Any, ...] | None:
        return None if self._extremes is None or self.config.degree > 1 else tuple(self._extremes.tolist())


class KernelRun(Run):
    """The dual form on cached scores."""

    def __init__(self, problem: Problem, is_float: bool = False) -> None:
        config = problem.config
        self._margin: Any
        if is_float:
            self._cache = cache = KernelCache(problem.real_rows, config.planes, None)
            self._constants = cache.constants(config.rate, config.bias_rate, config.degree > 1)
            self._margin = float(config.update_margin)
        else:
            sizes = _kernel_sizes(problem)
            self._cache = cache = KernelCache(
                problem.codes, config.planes, sizes, compiles=not is_tiny(problem)
            )
            bias_step = int(config.bias_scale) << config.bias_shift
            self._constants = cache.constants(config.alpha_step, bias_step, kernel_offset(config))
            self._margin = min(config.raw_margin, sizes.score)
        self._wide = wide_margin(self._margin if cache.is_wide else 0)
        super().__init__(problem, cache.dtype, work_per_check=1, logs=True, is_wide=cache.is_wide)
        work = len(problem.y) * (config.features + 2 + PYTHON_SLOWDOWN * (cache.dtype is object))
        self._updates_in_slice = max(1, SLICE_WORK // work)

    def _advance(self, plane: int, last_check: int) -> None:
        self._loop(loops.dual)(
            self._cache.x,
            self._signs[plane],
            self._cache.scores[plane],
            self._cache.high_words[plane],
            self._constants,
            0 if self._cache.is_wide else self._margin,
            self._wide,
            self.config.degree,
            self._order,
            self._state[plane],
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


def _monomials_pay(problem: Problem) -> bool:
    """A product for every monomial in each check, against a row of the kernel in about one check of ten."""
    config = problem.config
    rows, terms = len(problem.y), monomial_count(config.features, config.degree)
    kernel_work = rows * (
        config.features + 2 + PYTHON_SLOWDOWN * (not _kernel_sizes(problem).fit_machine_words)
    )
    return rows * terms <= MOST_MONOMIAL_VALUES and 10 * terms <= kernel_work


def _kernel_sizes(problem: Problem) -> Sizes:
    config = problem.config
    dot = largest_dot(problem.codes, kernel_offset(config))
    term = config.alpha_step * dot**config.degree + (int(config.bias_scale) << config.bias_shift)
    return Sizes(dot, config.alpha_step, term, largest_score(problem.codes, config, problem.limit))
