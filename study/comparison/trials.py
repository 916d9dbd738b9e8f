"""One run of a comparison, and everything that is measured on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from ...model import Dataset, FixtronError, Perceptron, Problem, prepare
from ...model.learning.accuracy import share_right
from ...model.learning.runs import start
from ..diagnosis import Diagnosis, diagnose, is_all_right
from ..folds import held_out, train_either
from ..step_sizes import lost_steps

CURVE_POINTS = 120


class Job(NamedTuple):
    """`options` are those of `prepare`. Only the first row order of a setting is simulated and summarised."""

    options: dict[str, Any]
    is_float: bool
    is_first: bool


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """`measures` holds the run's numbers under their JSON names. The first order also has `summary`, which
    is what `train --json` prints. `mistakes` is the mean for each epoch in spans that end at `epochs`.
    The first order's `confusion` counts the held-out rows, or the training rows if there are none.
    """

    model: Perceptron
    measures: dict[str, Any]
    summary: dict[str, Any]
    diagnosis: Diagnosis | None
    weight_range: tuple[float, float] | None
    epochs: np.ndarray
    mistakes: np.ndarray
    confusion: np.ndarray | None
    is_all_right: bool


def run_trial(data: Dataset, hardware: dict[str, Any] | None, job: Job) -> Trial:
    """`hardware` holds the options of `simulate`, or is None for no simulation."""
    problem = prepare(data, **job.options)
    config, run = problem.config, start(problem, is_float=job.is_float, logs=True)

    # Spans that widen with the epoch number keep the curve the same size however long the run is.
    edges = np.unique(np.append(0, np.geomspace(1, config.max_epochs, CURVE_POINTS).round().astype(np.int64)))
    mistakes, lost, lost_by_row = np.zeros(len(edges) - 1), 0, lost_steps(problem)
    for updates in run:
        mistakes += np.diff(np.searchsorted(updates.checks, edges * data.rows))
        lost += int(lost_by_row[updates.rows].sum())
    result = run.result()
    if job.is_float and not np.isfinite(result.raw_weights).all():
        raise FixtronError("even float64 weights overflow on these rows: add --scale maxabs")
    last_epoch = -(-result.checks // data.rows)
    edges = np.append(edges[edges < last_epoch], last_epoch)

    tested = held_out(data, job.is_float, job.options)
    measures: dict[str, Any] = {
        "shuffle": job.options.get("shuffle"),
        "stop": result.stop,
        "checks": result.checks,
        "updates": result.updates,
        "accuracy": result.accuracy,
        "held_out_accuracy": share_right(tested.confusion) if tested else None,
        "update_margin": float(config.update_margin),
    }
    if not job.is_float:
        measures |= {
            "overflows": result.overflows,
            "clipped": problem.clipped,
            "steps_rounded_to_zero": lost,
            "first_divergence": first_divergence(problem),
            "test_clipped": tested.clipped if tested else None,
        }
    summary = result.as_dict() if job.is_first else {}
    diagnosis = diagnose(result) if job.is_first and result.stop == "limit" else None
    if hardware is not None and job.is_first and not job.is_float:
        summary |= _simulated(problem, hardware)

    curve = mistakes[: len(edges) - 1] / np.diff(edges)
    confusion = (tested.confusion if tested else result.confusion) if job.is_first else None
    all_right = result.stop == "limit" and is_all_right(result)
    reached = result.weight_range
    return Trial(result.model, measures, summary, diagnosis, reached, edges[1:], curve, confusion, all_right)


def diagnose_job(data: Dataset, job: Job) -> Diagnosis:
    return diagnose(train_either(data, job.is_float, job.options))


def first_divergence(problem: Problem) -> int | None:
    """The first check, counted from 0, that makes an update in fixed point or in float but not in both."""
    planes = problem.config.planes

    def updates_of(is_float: bool) -> Iterator[int]:
        for updates in start(problem, is_float=is_float, logs=True):
            yield from (updates.checks * planes + updates.classes).tolist()

    pairs = zip_longest(updates_of(False), updates_of(True), fillvalue=problem.limit * planes)
    return next((min(fixed, real) // planes for fixed, real in pairs if fixed != real), None)


def angle_between(first: Perceptron, second: Perceptron) -> float | None:
    """Degrees between two boundaries' normals, and of several classes the largest.

    None if either has no normal: a kernel, or zero weights.
    """
    normals = np.array([np.atleast_2d(model.weights or 0) for model in (first, second)], float)
    lengths = np.hypot.reduce(normals, axis=2, keepdims=True, initial=0)
    if not lengths.all():
        return None
    a, b = normals / lengths
    halves = np.arctan2(np.linalg.norm(a - b, axis=1), np.linalg.norm(a + b, axis=1))  # acos is coarse near 0
    return math.degrees(2 * halves.max())


def _simulated(problem: Problem, options: dict[str, Any]) -> dict[str, Any]:
    from ...sim import simulate

    run = simulate(problem, **options)
    difference = None if run.match else str(run.difference)
    return {"match": run.match, "difference": difference, "cycles": run.cycles, "simulator": run.simulator}
