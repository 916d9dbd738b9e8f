from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.svm import SVC, LinearSVC

from fixtron.model import FixtronError, from_linear, load_model

X, NUMBERS = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[NUMBERS]


@pytest.mark.parametrize("rows", [slice(None), slice(50, None)], ids=["three", "two"])
@pytest.mark.parametrize(
    "estimator", [LogisticRegression(max_iter=500), LinearSVC(fit_intercept=False), RidgeClassifier()]
)
def test_predicts_as_the_classifier_does(tmp_path, estimator, rows):
    model = from_linear(estimator.fit(X[rows], NAMES[rows]), X[rows])
    model.save(tmp_path / "model.json")
    assert model.changed_predictions == 0
    assert load_model(tmp_path / "model.json").predict(X[rows]) == estimator.predict(X[rows]).tolist()


def test_one_factor_fills_the_weight_format():
    linear = SimpleNamespace(coef_=[[0.5, -2.0]], intercept_=[0.25], classes_=[0, 1])
    model = from_linear(linear, input_format="Q4.4", weight_format="Q4.4")
    assert model.perceptron.raw_values == (32, -127, 16)  # 127 / 2 times each
    assert (model.classes, model.changed_predictions) == (("0", "1"), None)


def test_changed_predictions_are_counted():
    estimator = SGDClassifier(random_state=0).fit(X, NAMES).sparsify()
    with pytest.warns(UserWarning, match="of the sample's 150 predictions"):
        model = from_linear(estimator, X, input_format="Q4.0", weight_format="Q3.0")
    assert model.changed_predictions == (model.predict(X) != estimator.predict(X)).sum() > 0


def test_weights_widen_while_that_saves_predictions():
    linear = SimpleNamespace(coef_=[[1.0, 1e-6]], intercept_=[0], classes_=[0, 1])
    model = from_linear(linear, [[0, 1], [0, -1]])
    assert (model.perceptron.config.weight_format.width, model.changed_predictions) == (24, 0)


@pytest.mark.parametrize(
    ("estimator", "x", "message"),
    [
        (LogisticRegression(), X, "give a fitted linear classifier"),
        (SVC(kernel="linear").fit(X, NUMBERS), X, "one plane for each class"),
        (RidgeClassifier().fit(X, NUMBERS), X[:, :3], "4 features"),
        (RidgeClassifier().fit(X, NUMBERS), None, "give X, or input_format"),
    ],
)
def test_refusal(estimator, x, message):
    with pytest.raises(FixtronError, match=message):
        from_linear(estimator, x)
