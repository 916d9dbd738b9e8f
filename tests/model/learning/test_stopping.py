"""A run can be interrupted, and its memory stays in step with its rows."""

import signal
import threading
import time
import tracemalloc

import pytest

from fixtron.model import load, prepare, train


@pytest.mark.parametrize(
    ("features", "options"),
    [
        (2, {}),
        (2, {"input_format": "Q8.56", "weight_format": "Q8.56"}),
        (2, {"form": "dual", "degree": 3}),
        (60, {"form": "dual", "degree": 3, "input_format": "Q5.0"}),
        (60, {"form": "dual", "degree": 3}),
    ],
    ids=["primal", "python integers", "monomials", "cached scores", "cached python integers"],
)
def test_ctrl_c_is_heard_within_a_second(features, options):
    data = load("overlap", rows=2000, features=features, noise=0.5)
    train(data.take(slice(1000)), max_epochs=1, **options)  # compiles
    problem = prepare(data, max_epochs=10**6, **options)
    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    began = time.thread_time()  # not the wall clock, which a busy machine stretches
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        train(problem)
    assert time.thread_time() - began < 1


@pytest.mark.parametrize("degree", [1, 2])
def test_dual_form_builds_no_gram_matrix(degree):
    problem = prepare(load("overlap", rows=20_000), form="dual", degree=degree, max_epochs=2)
    train(problem)  # compiles
    tracemalloc.start()
    train(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * problem.data.rows
