"""Train the golden model, or its float64 twin."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Unpack

from ..data.dataset import Dataset
from ..numbers.options import TrainingOptions
from .problem import Problem, prepare
from .result import Result, Updates
from .runs import Run, start

Progress = Callable[[int, int], None]
"""Called now and then with the work done and the most that there can be."""


def train(
    data: Dataset | Problem,
    *,
    trace: bool = False,
    ranges: bool = True,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> Result:
    """Run the bit-exact model. `options` are those of `prepare`, such as `form` or `input_format`.

    Without `ranges` the result may lack its `raw_range`, and updates are quicker.
    """
    return _finish(start(as_problem(data, options), logs=trace, ranges=ranges), trace, progress)


def train_float(
    data: Dataset | Problem,
    *,
    trace: bool = False,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> Result:
    """Run the same loop in float64 on the unquantised rows."""
    return _finish(start(as_problem(data, options), is_float=True, logs=trace), trace, progress)


def class_results(result: Result) -> Iterator[Result]:
    """The two-class result of each class against the rest, untraced. Two classes have only the one."""
    problem = result.problem
    if problem.config.planes == 1:
        yield result
    elif not result.class_outcomes:  # the hardware counts only the totals
        yield from (train(problem.of_class(k)) for k in range(problem.config.planes))
    for k, outcome in enumerate(result.class_outcomes):
        weights, bias, alpha = (
            result.raw_weights[k],
            result.raw_bias[k],
            result.raw_alpha and result.raw_alpha[k],
        )
        yield Result(problem.of_class(k), *outcome, weights, bias, alpha, is_float=result.is_float)


def as_problem(data: Dataset | Problem, options: Mapping[str, Any]) -> Problem:
    if not isinstance(data, Problem):
        return prepare(data, **options)
    if options:
        raise TypeError(f"a Problem already has its options, so it cannot take {', '.join(options)}")
    return data


def _finish(run: Run, trace: bool, progress: Progress | None) -> Result:
    slices = []
    for updates in run:
        if trace:
            slices.append(updates)
        if progress:
            progress(run.checks, run.problem.limit)
    return run.result(Updates.join(slices) if trace else None)
