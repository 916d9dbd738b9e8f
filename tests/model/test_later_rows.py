"""An input format that Fixtron chose harms neither its own rows nor later ones; a named one binds all."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtron.model import Dataset, load, load_model, train, train_float
from fixtron.model.estimator import FixedPointPerceptron
from fixtron.study.folds import held_out_accuracy
from support.reference import dot

SMALL = [[1, 3], [3, 1], [2, 5], [5, 2], [4, 6], [6, 4]]
LARGER = [[10, 30], [30, 10], [9, 12], [12, 9]]
FINER = [[0.1, 0.4], [0.4, 0.1], [1.6, 2.4], [2.4, 1.6]]


def labels(rows):
    return ["yes" if a > b else "no" for a, b in rows]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"small": SMALL, "larger": LARGER, "finer": FINER}.items():
        lines = [f"{a},{b},{label}\n" for (a, b), label in zip(rows, labels(rows), strict=True)]
        Path(name).write_text("a,b,y\n" + "".join(lines))


@pytest.mark.parametrize(("flags", "expected"), [([], (1, 0)), (["--input-format=Q4.0"], (0.5, 8))])
def test_held_out_rows(fixtron, flags, expected):
    found = fixtron("train", "small", "--test=larger", "--save=m", "--json", *flags).json
    assert (found["test_accuracy"], found["test_clipped"]) == expected
    found = fixtron("predict", "m", "larger", "--json").json
    assert (found["accuracy"], found["clipped"]) == expected
    assert ("8 in the test rows" in fixtron("train", "small", "--test=larger", *flags).out) == bool(flags)


def test_finer_rows_unless_the_file_is_version_1(fixtron):
    fixtron("train", "small", "--save=m")
    assert fixtron("predict", "m", "finer", "--json").json["predictions"] == labels(FINER)
    Path("old").write_text(json.dumps(json.loads(Path("m").read_text()) | {"version": 1}))
    assert load_model("old").predict(FINER) == ["yes"] * 4


@pytest.mark.parametrize(
    ("flags", "clipped", "inputs"), [([], 0, "Q6.0"), (["--input-format=Q4.0"], 8, "Q4.0")]
)
def test_resuming_widens_only_a_chosen_format(fixtron, flags, clipped, inputs):
    fixtron("train", "small", "--save=m", *flags)
    found = fixtron("train", "larger", "--resume=m", "--save=m", "--json").json
    assert (found["clipped"], found["input_format"], found["overflows"]) == (clipped, inputs, 0)
    assert (found["stop"] == "converged") == (load_model("m").predict(FINER) == labels(FINER)) == (not flags)


def test_estimator_and_folds():
    estimator = FixedPointPerceptron().fit(SMALL, labels(SMALL))
    assert estimator.predict(LARGER + FINER).tolist() == labels(LARGER + FINER)
    assert held_out_accuracy(load("small", test="larger"), False, {}) == 1
    named = FixedPointPerceptron(input_format="Q4.0").fit(SMALL, labels(SMALL))
    with pytest.warns(UserWarning, match="8 values were clipped"):
        named.predict(LARGER)


@pytest.mark.parametrize("degree", [1, 2, 3])
@given(
    rows=st.lists(st.lists(st.floats(-9, 9) | st.floats(-1e30, 1e30), min_size=2, max_size=2), min_size=1),
    repeats=st.sampled_from([1, 20]),
)
def test_a_later_row_is_scored_exactly_on_a_16_bit_grid(degree, rows, repeats):
    data = load("small")
    result = train(data, form="dual", degree=degree, rate=0.5)

    def score(row):
        row = [Fraction(round(Fraction(value) * 2**12), 2**12) for value in row]  # Q4.0 becomes Q4.12
        kernel = [dot(row, x) if degree == 1 else (dot(row, x) + 1) ** degree for x in SMALL]
        signed = [Fraction(alpha) * y for alpha, y in zip(result.alpha, data.y.tolist(), strict=True)]
        return float(dot(signed, kernel) + Fraction(result.bias))

    assert result.model.scores(rows * repeats).tolist() == [score(row) for row in rows] * repeats


def test_the_largest_floats_keep_their_sign():
    model = train(load("small")).model
    assert model.scores([[1e308, -1e308], [0, 1e308]]).tolist() == [np.inf, -np.inf]


@pytest.mark.parametrize("values", [[-1.00002, 0.30003], [0.1, 100], [3, 0.25], [1e-4, 2e-4, 1e4]])
def test_a_training_row_scores_as_it_did_in_training(values):
    result = train(Dataset([[value] for value in values], np.resize([1, -1], len(values))), max_epochs=3)
    scores = result.problem.config.score_format
    expected = [scores.value(code) for code in result.model.raw_scores(result.problem.codes).tolist()]
    assert result.model.scores(result.problem.data.x).tolist() == expected


def signed_sizes(sizes):
    y = np.resize([1, -1], len(sizes))
    return Dataset((y * sizes)[:, None], y)


@pytest.mark.parametrize("scale", [None, "maxabs"])
@pytest.mark.parametrize("rows", [40, 1000])
def test_a_sentinel_does_not_zero_its_column(rows, scale):
    sizes = np.random.default_rng(0).uniform(0.05, 0.4, rows)
    sizes[2] = 999_999_999_999
    data = signed_sizes(sizes).scaled(scale)
    assert np.sign(train(data, max_epochs=1).problem.codes[:, 0]).tolist() == data.y.tolist()


@pytest.mark.parametrize("sigma", [2, 3, 4])
def test_a_heavy_tail_does_not_zero_its_column(sigma):
    data = signed_sizes(np.random.default_rng(1).lognormal(0, sigma, 200))
    assert train(data).accuracy >= train_float(data).accuracy - 0.01


@pytest.mark.parametrize("flags", [[], ["--scale=maxabs"]])
@pytest.mark.parametrize("value", ["1e+17", "-3.4e+38"])
def test_an_outlier_that_no_format_holds_is_named(fixtron, value, flags):
    rows = [f"{(-1) ** n * (0.1 + n / 100)},{n % 2}\n" for n in range(30)]
    Path("far").write_text("".join(["size,y\n", *rows[:5], f"{value},0\n", *rows[5:]]))
    assert f"line 7 has {value} for 'size'" in fixtron("train", "far", *flags).err


def test_starting_weights_that_round_to_zero_are_counted(fixtron):
    flags = ["train", "textbook", "--init=0.01,0,-0.02", "--weight-format=Q8.2"]
    assert fixtron(*flags, "--json").json["init_rounded_to_zero"] == 2
    assert "2 starting weights rounded to zero" in fixtron(*flags).out
