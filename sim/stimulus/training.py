"""The stimulus for one training run, and the result that the hardware's answers spell."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ...model.learning.problem import Problem
from ...model.learning.result import Result, Updates
from ...model.learning.runs import start
from ...model.learning.training import Progress
from ...model.numbers.config import ORDERS
from ...rtl.core import ROW_SHIFT, TRAIN
from ..checker import Observer
from ..records import from_words, result_records
from .commands import Expectation, Op, Stimulus

COUNTERS = ("checks", "updates", "overflows")


def add_training(
    stimulus: Stimulus, problem: Problem, *, trace: bool = True, progress: Progress | None = None
) -> Callable[[], Result]:
    """Train on the stored rows, which must be the problem's, and read the outcome.

    Returns a function that gives the model's result, once the expectations up to here have been met.
    """
    config, words = problem.config, stimulus.core.result_words
    stimulus.write("setup", mode=TRAIN, order=ORDERS.index(config.order), trace=trace)
    stimulus.write("max_epochs", value=config.max_epochs)
    stimulus.write("control", start=1)
    stimulus.add(Op.WAIT)
    run = start(problem, logs=trace)

    def updates() -> Iterator[np.ndarray]:
        for _, rows, scores, _ in run:
            if trace:
                yield result_records(words, scores, 1, rows)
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
    stimulus.read_window(
        "weights", stimulus.core.weight_count, lambda: [*result().raw_weights, result().raw_bias]
    )
    if stimulus.core.kind == "dual" and rows:
        stimulus.read_window("alphas", rows, lambda: result().raw_alpha)


def hardware_result(stimulus: Stimulus, observer: Observer, problem: Problem, trace: bool) -> Result | None:
    """What the hardware said about a stimulus of one run, or None if it never got that far."""
    names, counts = zip(*stimulus.reads, strict=True)
    if len(observer.reads) != sum(counts):
        return None
    read = dict(
        zip(names, np.split(np.array(observer.reads, np.uint32), np.cumsum(counts)[:-1]), strict=True)
    )
    status = stimulus.map["status"].unpack(int(read["status"][0]))
    checks, updates, overflows = (from_words(read[name][None])[0] for name in COUNTERS)
    values = {
        name: tuple(from_words(read[f"{name}[{{}}]"].reshape(-1, window.words)))
        for name, window in stimulus.map.windows.items()
    }
    traced = None
    if trace:
        records = np.concatenate(observer.results)
        rows = (records[:, 0] >> ROW_SHIFT).astype(np.int64)
        traced = Updates(
            np.empty(0, np.int64), rows, np.array(from_words(records[:, 1:]), object), np.zeros_like(rows)
        )
    stop = "converged" if status["converged"] else "limit" if status["limit"] else "stopped"
    *weights, bias = values["weights"]
    alpha = values.get("alphas", ())
    return Result(problem, stop, checks, updates, overflows, tuple(weights), bias, alpha, trace=traced)
