"""The stimulus for the two stream modes: learning online, and predicting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ...model.learning.problem import Problem
from ...model.learning.result import Result
from ...model.learning.training import train
from ...model.numbers.config import Config
from ...rtl.core import ONLINE, PREDICT
from ..records import result_records
from .commands import Expectation, Op, Stimulus
from .training import add_outcome


def starting_at(config: Config, codes: list[int]) -> Config:
    """The configuration whose starting weights and bias are these codes."""
    return replace(
        config, init=tuple(Fraction(code, 1 << config.weight_format.fraction_bits) for code in codes)
    )


def at_start(problem: Problem) -> Result:
    """The state of a core that holds the starting weights and has checked nothing."""
    *weights, bias = problem.config.raw_init
    return Result(problem, "stopped", 0, 0, 0, tuple(weights), bias)


def add_stream(
    stimulus: Stimulus,
    mode: int,
    before: Callable[[], Result],
    codes: np.ndarray,
    y: np.ndarray,
    while_busy: Callable[[], None] = lambda: None,
) -> Callable[[], Result]:
    """Stream rows to a core in the state that `before` gives, and read the outcome, which it returns."""
    assert mode in (ONLINE, PREDICT)
    tlast = (np.arange(len(y)) % 3 != 1).astype(np.int64)  # optional on a whole row, and passed on
    stimulus.write("setup", mode=mode)
    stimulus.write("control", start=1)
    while_busy()
    stimulus.send(codes, y, tlast)
    stimulus.add(Op.COLLECT, data=len(y))
    stimulus.write("control", stop=1)
    stimulus.add(Op.WAIT)
    outcome: list[Result] = []

    def results() -> Iterator[np.ndarray]:
        state = replace(before(), checks=len(y), updates=0, overflows=0)
        for row in range(len(y)):
            one = slice(row, row + 1)
            scores = state.model.raw_scores(codes[one])
            yield result_records(stimulus.core.result_words, scores, y[one] * scores <= 0, tlast=tlast[one])
            if mode == ONLINE:
                state = learn(state, codes[one], y[one])
        outcome[:] = [state]

    stimulus.expectations.append(Expectation("streamed row {}", results))
    add_outcome(stimulus, lambda: outcome[0], rows=0)
    return lambda: outcome[0]


def learn(state: Result, codes: np.ndarray, y: np.ndarray) -> Result:
    """One check of the golden model on one row."""
    config = starting_at(state.problem.config, [*state.raw_weights, state.raw_bias])
    config = replace(config, order="cyclic", max_epochs=1, pocket=False)
    step = train(Problem(state.problem.data, config, codes, y))
    return replace(
        state,
        raw_weights=step.raw_weights,
        raw_bias=step.raw_bias,
        updates=state.updates + step.updates,
        overflows=state.overflows + step.overflows,
    )
