"""Results in a notebook and a lecture: short reprs, HTML, charts and the table of updates."""

from dataclasses import replace

import numpy as np
import pytest

from fixtron.model import Dataset, FixtronError, SavedModel, load, prepare, train, train_float
from fixtron.model.views.trace import state_columns
from fixtron.rtl.core import plan
from fixtron.sim import simulate
from fixtron.sim.checker import Difference
from fixtron.sim.simulators.builds import cached_path

HOSTILE = "<script>$\\x$"
WAYS = Dataset(
    [[3, 0], [0, 3], [-3, -3], [4, 1], [1, 4], [-2, -4]],
    [0, 1, 2] * 2,
    classes=(HOSTILE, "north", "west"),
    name=HOSTILE,
    feature_names=(HOSTILE, "y"),
)


def test_no_repr_grows_with_the_data():
    result = train(load("overlap", rows=50, features=500), max_epochs=1, init=[1] * 501)
    problem = result.problem
    for each in (result, problem, problem.data, result.model, SavedModel.of(result)):
        assert len(repr(each)) < 120
    assert len(repr(problem.config)) < 500
    assert len(result._repr_html_()) < 3000 and "as_dict() lists all 500" in result._repr_html_()
    assert repr(train(load("textbook"))) == "<Result on 'textbook': converged after 7 updates and 18 checks>"


@pytest.mark.parametrize("learn", [train, train_float])
def test_users_text_stays_text(learn):
    result = learn(WAYS, trace=True)
    assert "<script>" not in result._repr_html_() and "&lt;script&gt;" in result._repr_html_()
    assert ("input format" in result._repr_html_()) == (learn is train)
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_charts_hold_the_textbooks_numbers():
    result = train(load("textbook"), trace=True)
    assert result.plot("epochs").axes[0].lines[0].get_ydata().tolist() == [2, 1, 1, 2, 1, 0]
    assert list(result.plot("weight-ranges").axes[0].lines[0].get_xdata()) == [-3, 3]
    assert [text.get_text() for text in result.plot("confusion").axes[0].texts] == ["1", "2"]
    line = result.plot().axes[0].lines[0]
    assert (line.get_xy1(), line.get_slope()) == ((1.5, 1.5), -1)


@pytest.mark.parametrize(
    ("chart", "cause"), [("boundary", "2 features"), ("epochs", "trace=True"), ("pie", "confusion")]
)
def test_a_chart_that_does_not_apply_says_why(chart, cause):
    with pytest.raises(FixtronError, match=cause):
        train(load("separable", rows=9, features=3), max_epochs=2).plot(chart)


def test_a_simulation_shows_its_verdict():
    run = simulate(load("textbook"), simulator="amaranth", lookahead=False)
    assert repr(run).endswith(f"on amaranth: matches the model over {run.cycles} cycles>")
    assert "(1, 1)" in run._repr_html_() and run.plot().axes[0].lines[0].get_slope() == -1
    failed = replace(run, result=None, cycles=None, difference=Difference("update 3", "score", 4, "<b>"))
    assert "differs from the model at update 3" in repr(failed) and "&lt;b&gt;" in failed._repr_html_()
    with pytest.raises(FixtronError, match="update 3"):
        failed.plot()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight_format": "Q2.1", "rate": 0.75, "rounding": "floor"},
        {"weight_format": "Q2.0", "overflow": "wrap", "shuffle": 1},
        {"weight_format": "Q60.4", "update_margin": 4, "order": "restart"},
        {"form": "dual", "rate": 0.5, "shuffle": 2},
        {"form": "dual", "degree": 2, "bias_rate": 0.25, "shuffle": 2},
    ],
)
def test_the_trace_passes_through_the_state_of_each_shorter_run(classes, options):
    x = np.random.default_rng(0).integers(-6, 7, (5, 2)) / 2
    data = Dataset(x, [1, -1, 1, -1, -1] if classes == 2 else [0, 1, 2, 1, 0])
    if "form" not in options:
        options = options | {"init": [1, -1, 0] if classes == 2 else [1, -1, 0, 0, 1, 1, -1, 0, 1]}
    traced = train(prepare(data, max_epochs=4, **options), trace=True)
    states = np.array(list(state_columns(traced).values()), float).T
    for epochs in range(1, 5):
        short = train(data, max_epochs=epochs, **options)
        values = np.column_stack(
            [np.atleast_2d(short.alpha if "form" in options else short.weights), short.bias]
        )
        for plane, expected in enumerate(values):
            last = np.flatnonzero(traced.trace.classes[: short.updates] == plane)[-1]
            assert states[last].tolist() == expected.tolist()


@pytest.mark.parametrize("options", [{"features": 9}, {"features": 40}, {"form": "dual"}])
def test_a_state_too_wide_for_a_line_is_left_out(options):
    data = load("overlap", rows=30, features=options.get("features", 2))
    assert state_columns(train(data, trace=True, max_epochs=1, form=options.get("form", "primal"))) == {}


def test_cores_with_the_same_repr_do_not_share_a_build():
    cores = [plan(prepare(load("textbook"), weight_format="Q8.0", init=[w, 0, 0]).config) for w in (1, 2)]
    assert cached_path("icarus", cores[0]) != cached_path("icarus", cores[1])
