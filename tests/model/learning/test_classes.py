"""Several classes are as many two-class runs, and a margin is scikit-learn's hinge loss."""

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import confusion_matrix

from fixtron.model import Dataset, FixtronError, Result, learn_online, prepare, train, train_float
from fixtron.model.learning import runs


def clusters(classes, spread=1.0, rows=60, features=3):
    """Rows on which float64 is exact."""
    rng = np.random.default_rng(classes)
    y = np.arange(rows) % classes
    x = rng.uniform(-4, 4, (classes, features))[y] + spread * rng.standard_normal((rows, features))
    return Dataset(np.rint(x * 8) / 8, y if classes > 2 else 2 * y - 1)


@pytest.mark.parametrize("slice_work", [3000, runs.SLICE_WORK])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"order": "restart", "update_margin": "auto", "init": "1,-2,0.5,3"},
        {"pocket": True, "weight_format": "Q4.1", "init": [value / 2 for value in range(-8, 8)]},
        {"input_format": "Q5.40", "weight_format": "Q12.40", "update_margin": 7},
        {"form": "dual", "order": "sweep-restart"},
        {"form": "dual", "degree": 2, "update_margin": 500},
        {"form": "dual", "degree": 3},
    ],
)
def test_each_class_is_trained_against_the_rest(monkeypatch, options, slice_work):
    monkeypatch.setattr(runs, "SLICE_WORK", slice_work)
    problem = prepare(clusters(4, rows=48), max_epochs=12, shuffle=1, **options)
    result = train(problem, trace=True)
    parts = [train(problem.of_class(k), trace=True) for k in range(4)]

    for name in ("weights", "bias", "alpha"):
        expected = [getattr(part, name) for part in parts]
        assert getattr(result, name) == expected or not (getattr(result, name) or any(expected))
    assert result.raw_values == tuple(value for part in parts for value in part.raw_values)
    assert result.checks == max(part.checks for part in parts)
    assert result.updates == sum(part.updates for part in parts)
    assert result.overflows == sum(part.overflows for part in parts)
    assert (result.stop == "converged") == all(part.stop == "converged" for part in parts)

    checks, rows, scores, classes = (column.tolist() for column in result.trace)
    assert list(zip(checks, classes, rows, scores, strict=True)) == sorted(
        (check, k, row, score)
        for k, part in enumerate(parts)
        for check, row, score, _ in zip(*(column.tolist() for column in part.trace), strict=True)
    )
    each = [part.model.raw_scores(problem.codes).tolist() for part in parts]
    assert result.model.raw_scores(problem.codes).T.tolist() == each


@pytest.mark.parametrize("trainer", [train, train_float])
@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize(("classes", "margin"), [(2, 0.5), (2, 64), (5, 256)])
def test_same_run_as_hinge_loss_sgd(trainer, form, classes, margin):
    data = clusters(classes, spread=3)
    ours = trainer(data, form=form, update_margin=margin, max_epochs=30)
    theirs = SGDClassifier(
        loss="hinge",
        penalty=None,
        learning_rate="constant",
        eta0=1 / margin,
        shuffle=False,
        tol=None,
        max_iter=30,
    ).fit(data.x, data.y)
    assert np.atleast_2d(ours.weights).tolist() == (theirs.coef_ * margin).tolist()
    assert np.atleast_1d(ours.bias).tolist() == (theirs.intercept_ * margin).tolist()
    assert ours.confusion.tolist() == confusion_matrix(data.y, theirs.predict(data.x)).tolist()


def test_a_tie_goes_to_the_first_class():
    problem = prepare(Dataset([[1], [2], [3]], [0, 1, 2]))
    result = Result.of_values(problem, "limit", 0, 0, 0, [0, 0, 1, -1, 1, -1])
    assert (result.raw_weights, result.raw_bias) == (((0,), (1,), (1,)), (0, -1, -1))
    assert result.model.predict([[1], [2]]).tolist() == [0, 1]


def test_online_scores_have_a_column_for_each_class():
    problem = prepare(clusters(3), update_margin=9, order="restart", pocket=True)
    scores, result = learn_online(problem)
    parts = [learn_online(problem.of_class(k)) for k in range(3)]
    assert scores.tolist() == np.hstack([column for column, _ in parts]).tolist()
    assert result.raw_values == train(clusters(3), update_margin=9, max_epochs=1).raw_values


@pytest.mark.parametrize("y", [[0, 1, 1], [1, 2, 3], [0, 1.5, 2], [-1, 0, 1], ["a", "b", "c"]])
def test_labels_that_are_neither_signs_nor_class_numbers(y):
    with pytest.raises(FixtronError, match="y must hold"):
        Dataset([[0], [1], [2]], y)
