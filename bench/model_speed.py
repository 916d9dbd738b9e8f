"""The golden model beside scikit-learn and NumPy. Each pair must agree before it is timed."""

import itertools
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron

from fixtron.model import Dataset, Format, train
from fixtron.model.estimator import FixedPointPerceptron

EPOCHS = 20
FLIPPED = {"few": 0.002, "many": 0.3}  # shares of flipped labels, which keep a run going for every epoch
SECONDS_A_ROW = 0.4


class Row(NamedTuple):
    """`target` is the least speed-up wanted or, where there is no rival, the most seconds."""

    work: str
    seconds: float
    rival_seconds: float | None
    target: float

    @property
    def speedup(self) -> float | None:
        return self.rival_seconds and self.rival_seconds / self.seconds

    @property
    def met(self) -> bool:
        return self.seconds < self.target if self.speedup is None else self.speedup >= self.target


def fit_rows(
    features: Sequence[int] = (2, 16, 60, 784), rows: Sequence[int] = (200, 5000, 100_000)
) -> Iterator[Row]:
    """The whole `fit` call, beside the faster of scikit-learn's float32 and float64."""
    for width, count, mistakes, bits in itertools.product(features, rows, FLIPPED, (8, 16)):
        inputs = Format(1, bits - 1)
        x, y = _on_grid(count, width, inputs, FLIPPED[mistakes])
        ours = FixedPointPerceptron(input_format=str(inputs), max_epochs=EPOCHS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            ours.fit(x, y)
            rival = Perceptron(shuffle=False, tol=None, max_iter=ours.n_iter_).fit(x, y)
            _require_same([*ours.coef_[0], *ours.intercept_], [*rival.coef_[0], *rival.intercept_])
            single = x.astype(np.float32)
            seconds, *rivals = _best_times(
                partial(ours.fit, x, y), partial(rival.fit, x, y), partial(rival.fit, single, y)
            )
        share = ours.result_.updates / ours.result_.checks
        work = f"fit {count:,} x {width}, {bits} bits, {ours.n_iter_} epochs, {share:.0%} mistakes"
        yield Row(work, seconds, min(rivals), 5)


def dual_rows(rows: int = 2000) -> Iterator[Row]:
    """The dual form beside a NumPy loop on the full Gram matrix, with our peak memory."""
    for (degree, bits), width, mistakes in itertools.product(((1, 8), (2, 8), (3, 4)), (2, 16), FLIPPED):
        inputs = Format(1, bits - 1)  # narrow enough that the rival's float64 is exact too
        x, y = _on_grid(rows, width, inputs, FLIPPED[mistakes])
        ours = partial(
            train, Dataset(x, y), form="dual", degree=degree, input_format=inputs, max_epochs=EPOCHS
        )
        rival = partial(_gram_perceptron, x, y, degree)
        _require_same(ours().alpha, rival().tolist())
        tracemalloc.start()
        result, peak = ours(), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        share = result.updates / result.checks
        work = f"dual {rows:,} x {width}, degree {degree}, {share:.0%} mistakes, {peak / 1e6:.1f} MB"
        seconds, rival_seconds = _best_times(ours, rival)
        yield Row(work, seconds, rival_seconds, 10)


def startup_rows() -> Iterator[Row]:
    """The whole process, once its compiled code is cached."""
    command = [Path(sys.executable).with_name("fixtron"), "train", "textbook"]
    run = partial(subprocess.run, command, check=True, capture_output=True, text=True)
    _require_same("after 7 updates" in run().stdout, True)
    yield Row("fixtron train textbook", *_best_times(run), None, 1.5)


def _on_grid(rows: int, features: int, inputs: Format, flipped: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows that `inputs` holds exactly, so that float64 must find the same weights."""
    rng = np.random.default_rng(0)
    x = rng.integers(inputs.min_code, inputs.max_code + 1, (rows, features), np.int16) * inputs.value(1)
    y = np.where(x @ rng.standard_normal(features) >= 0, 1, -1)
    y[rng.choice(rows, max(1, round(flipped * rows)), replace=False)] *= -1
    return x, y


def _gram_perceptron(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    gram = x @ x.T if degree == 1 else (x @ x.T + 1) ** degree
    signed_alpha, bias, signs = np.zeros(len(y)), 0, y.tolist()
    for _ in range(EPOCHS):
        is_clean = True
        for row, sign in enumerate(signs):
            if sign * (gram[row] @ signed_alpha + bias) <= 0:
                signed_alpha[row] += sign
                bias += sign
                is_clean = False
        if is_clean:
            break
    return np.abs(signed_alpha)


def _require_same(ours: object, theirs: object) -> None:
    if ours != theirs:
        raise SystemExit(f"the answers differ, so their times mean nothing: {ours} against {theirs}")


def _best_times(*calls: Callable[[], object]) -> list[float]:
    """The least time of each call. They take turns, so that a busy machine slows them alike."""
    best, rounds, end = [float("inf")] * len(calls), 0, time.perf_counter() + SECONDS_A_ROW
    while rounds < 3 or time.perf_counter() < end:
        for index, call in enumerate(calls):
            began = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - began)
        rounds += 1
    return best
