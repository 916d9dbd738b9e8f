"""The stimulus for the two stream modes: learning online, and predicting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ...model.learning.online import learn_online
from ...model.learning.problem import Problem
from ...model.learning.result import Result
from ...model.learning.training import Progress
from ...model.numbers.config import Config
from ...rtl.bus.codec import Results
from ...rtl.core import ONLINE, PREDICT
from ..records import result_records
from .commands import Expectation, Op, Stimulus, chunks
from .training import add_outcome

OPENING_CYCLES = 12  # from START until a stream's rows are taken


def starting_at(config: Config, codes: Sequence[int]) -> Config:
    """The configuration whose starting weights and biases are these codes."""
    one = 1 << config.weight_format.fraction_bits
    return replace(config, init=tuple(Fraction(code, one) for code in codes))


def at_start(problem: Problem) -> Result:
    """The state of a core that holds the starting weights and has checked nothing."""
    return Result.of_values(problem, "stopped", 0, 0, 0, problem.config.raw_init[-_values(problem.config) :])


def _values(config: Config) -> int:
    return config.planes * (config.features + 1 if config.degree == 1 else 1)


def add_stream(
    stimulus: Stimulus,
    mode: int,
    before: Callable[[], Result],
    codes: np.ndarray,
    y: np.ndarray,
    while_busy: Callable[[], None] = lambda: None,
    progress: Progress | None = None,
    by_registers: bool = False,
) -> Callable[[], Result]:
    """Stream rows to a core in the state that `before` gives, and read the outcome, which it returns.

    The second measure is the cycles from the first beat offered to the last result.
    """
    assert mode in (ONLINE, PREDICT)
    tlast = np.resize(np.array([1, 0, 1], np.int8), len(y))  # optional on a whole row, and passed on
    stimulus.write("setup", mode=mode)
    stimulus.write("control", start=1)
    while_busy()
    stimulus.add(Op.IDLE, data=OPENING_CYCLES)
    stimulus.add(Op.LAP)
    if by_registers:
        tlast[:] = 1
        stimulus.write_rows(codes, y)
    else:
        stimulus.send(codes, y, tlast)
    stimulus.add(Op.COLLECT, data=len(y))
    stimulus.add(Op.LAP)
    stimulus.write("control", stop=1)
    stimulus.add(Op.WAIT)
    outcome: list[Result] = []

    def records() -> Iterator[np.ndarray]:
        state = replace(before(), checks=0, updates=0, overflows=0)
        for rows in _parts(stimulus.core.config, y):
            results, state = streamed(state, mode, codes[rows], y[rows])
            yield result_records(stimulus.codec, results, tlast[rows])
            if progress:
                progress(rows.stop, len(y))
        outcome[:] = [state]

    stimulus.expectations.append(Expectation("streamed row {}", records))
    if _strays(stimulus.core.config, y).any():
        stimulus.read("errors", lambda: {"bad_label": 1})
        stimulus.write("errors", bad_label=1)
    add_outcome(stimulus, lambda: outcome[0], rows=0)
    return lambda: outcome[0]


def streamed(state: Result, mode: int, codes: np.ndarray, y: np.ndarray) -> tuple[Results, Result]:
    """The golden model's answers to these rows, and its state after them. A stray row must come alone."""
    problem, config = state.problem, state.problem.config
    learns = mode == ONLINE and not _strays(config, y).any()
    after = replace(state, checks=state.checks + len(y))
    if learns:
        scores, step = learn_online(Problem(problem.data, starting_at(config, state.raw_values), codes, y))
        counts = after.checks, state.updates + step.updates, state.overflows + step.overflows
        after = Result.of_values(problem, state.stop, *counts, step.raw_values)
    else:
        scores = state.model.raw_scores(codes).reshape(len(y), -1)

    is_positive = y[:, None] == (np.arange(config.planes) if config.planes > 1 else 1)
    margins = np.where(is_positive, scores, -scores)
    updated = (margins <= config.raw_margin).any(axis=1) & learns
    winners = scores.argmax(axis=1)
    mistakes = winners != y if config.planes > 1 else margins[:, 0] <= 0
    return Results(scores[np.arange(len(y)), winners], mistakes, updated, classes=winners), after


def _strays(config: Config, y: np.ndarray) -> np.ndarray:
    return y >= config.classes


def _parts(config: Config, y: np.ndarray) -> list[slice]:
    strays = np.flatnonzero(_strays(config, y)).tolist()
    ends = {part.stop for part in chunks(len(y), max(config.features, config.planes))}
    return [slice(*bounds) for bounds in pairwise(sorted({0, *ends, *strays, *(row + 1 for row in strays)}))]
