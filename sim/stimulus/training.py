"""The stimulus for one training run, and the outcome of any run."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ...model.learning.problem import Problem
from ...model.learning.result import Result
from ...model.learning.runs import start
from ...model.learning.training import Progress
from ...model.numbers.config import ORDERS
from ...rtl.bus.codec import Results
from ...rtl.core import TRAIN
from ..records import result_records
from .commands import Expectation, Op, Stimulus

COUNTERS = ("checks", "updates", "overflows")


def add_training(
    stimulus: Stimulus, problem: Problem, *, trace: bool = True, progress: Progress | None = None
) -> Callable[[], Result]:
    """Train on the stored rows, which must be the problem's, and read the outcome.

    Returns a function that gives the model's result, once the expectations up to here have been met.
    """
    config = problem.config
    stimulus.write("setup", mode=TRAIN, order=ORDERS.index(config.order), trace=trace)
    stimulus.write("max_epochs", value=config.max_epochs)
    stimulus.write("control", start=1)
    stimulus.add(Op.WAIT)
    run = start(problem, logs=trace)

    def updates() -> Iterator[np.ndarray]:
        for _, rows, scores, classes in run:
            if trace:
                is_positive = problem.y[rows] == (classes if config.planes > 1 else 1)
                mistakes = np.where(is_positive, scores <= 0, scores >= 0)
                yield result_records(stimulus.codec, Results(scores, mistakes, 1, rows, classes))
            if progress:
                progress(run.checks, problem.limit)

    stimulus.expectations.append(Expectation("update {}", updates, first=1))
    result = cache(run.result)
    add_outcome(stimulus, result, len(problem.y), lambda: {result().stop: 1})
    return result


def add_outcome(
    stimulus: Stimulus, result: Callable[[], Result], rows: int, status: Callable[[], dict[str, int]] = dict
) -> None:
    """Read the status, the counters, the weights and the alphas of `rows` rows."""
    stimulus.read("status", lambda: status() | {"overflow": result().overflows > 0})
    for name in COUNTERS:
        stimulus.read_counter(name, lambda name=name: getattr(result(), name))  # type: ignore[misc]
    stimulus.read_window("weights", lambda: result().raw_values)
    if stimulus.core.kind == "dual" and rows:
        stimulus.read_window("alphas", lambda: result().raw_alpha, rows)
