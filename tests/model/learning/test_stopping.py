"""A run can be interrupted, and its memory stays in step with its rows."""

import signal
import tracemalloc

import pytest

from fixtron.model import load, prepare, train


@pytest.mark.parametrize(
    ("features", "options", "most_checks"),
    [
        (2, {}, 10**7),
        (2, {"input_format": "Q8.56", "weight_format": "Q8.56"}, 10**5),
        (2, {"form": "dual", "degree": 3}, 10**6),
        (60, {"form": "dual", "degree": 3, "input_format": "Q5.0"}, 3000),
        (60, {"form": "dual", "degree": 3}, 3000),
    ],
    ids=["primal", "python integers", "monomials", "cached scores", "cached python integers"],
)
def test_ctrl_c_is_heard_after_a_slice_of_bounded_work(features, options, most_checks):
    """Python hears a signal only between the calls of a compiled loop, which is when it reports progress."""
    problem = prepare(load("overlap", rows=2000, features=features, noise=0.5), max_epochs=10**6, **options)
    reports = [0]

    def progress(checks, _):
        reports.append(checks)
        if len(reports) == 3:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(problem, progress=progress)
    assert 0 < reports[1] <= most_checks and 0 < reports[2] - reports[1] <= most_checks


@pytest.mark.parametrize("degree", [1, 2])
def test_dual_form_builds_no_gram_matrix(degree):
    problem = prepare(load("overlap", rows=20_000), form="dual", degree=degree, max_epochs=2)
    train(problem)  # compiles
    tracemalloc.start()
    train(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * problem.data.rows
