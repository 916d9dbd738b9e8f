import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fixtron.model import FixtronError, load, load_model, train
from fixtron.model.estimator import FixedPointPerceptron

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def on_grid(classes=2, features=5):
    """Rows on which float64 is exact, and labels that no plane separates."""
    rng = np.random.default_rng(classes)
    return rng.integers(-128, 128, (150, features)) / 16, rng.integers(0, classes, 150)


def weights(estimator):
    return estimator.coef_.tolist(), estimator.intercept_.tolist()


@pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.SkipTestWarning", "ignore:invalid value encountered in cast"
)
@pytest.mark.parametrize("options", [{"max_epochs": 50}, {"form": "dual", "degree": 2, "max_epochs": 50}])
def test_conventions_of_scikit_learn(options):
    check_estimator(FixedPointPerceptron(**options))


@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize(("classes", "features", "rate"), [(2, 1, 1), (2, 37, 0.75), (4, 5, 2)])
def test_same_run_as_scikit_learn(form, classes, features, rate):
    x, y = on_grid(classes, features)
    ours = FixedPointPerceptron(form=form, rate=rate, max_epochs=25).fit(x, y)
    theirs = Perceptron(shuffle=False, tol=None, eta0=rate, max_iter=25).fit(x, y)
    assert weights(ours) == weights(theirs)
    assert ours.decision_function(x).tolist() == theirs.decision_function(x).tolist()


def test_shuffle_serves_every_class():
    x, y = on_grid(3)
    shuffled = FixedPointPerceptron(shuffle=4, max_epochs=5).fit(x, y)
    order = np.random.default_rng(4).permutation(len(y))
    assert weights(shuffled) == weights(FixedPointPerceptron(max_epochs=5).fit(x[order], y[order]))


@pytest.mark.parametrize("classes", [2, 3])
def test_partial_fit_widens_its_formats_for_later_rows(classes):
    x, y = on_grid(classes)
    x[:1], x[100:] = 1, x[100:] * 1024
    ours, theirs = FixedPointPerceptron(), Perceptron(shuffle=False)
    for batch in (slice(1), slice(1, 100), slice(100, None), slice(None)):
        for estimator in (ours, theirs):
            estimator.partial_fit(x[batch], y[batch], classes=range(classes))
        assert weights(ours) == weights(theirs)
    with pytest.raises(FixtronError, match="classes of the first call"):
        ours.partial_fit(x, y + 1)


def test_partial_fit_keeps_a_given_format():
    x, y = on_grid()
    options = {"input_format": "Q4.4", "weight_format": "Q3.2", "overflow": "wrap", "init": [1] * 6}
    stepped = FixedPointPerceptron(**options).partial_fit(x, y, classes=[0, 1]).partial_fit(x, y)
    assert weights(stepped) == weights(FixedPointPerceptron(max_epochs=2, **options).fit(x, y))


def test_in_a_pipeline_and_a_search():
    x, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), FixedPointPerceptron())
    assert cross_val_score(pipeline, x, y == 0).min() > 0.9
    grid = {"fixedpointperceptron__input_format": ["Q4.0", "Q4.8"], "fixedpointperceptron__pocket": [True]}
    search = GridSearchCV(pipeline, grid).fit(x, y == 2)
    assert search.best_params_["fixedpointperceptron__input_format"] == "Q4.8"


def test_warnings():
    data = load("xor")
    with pytest.warns(ConvergenceWarning, match="max_epochs=3"):
        FixedPointPerceptron(max_epochs=3).fit(data.x, data.y)
    with pytest.warns(UserWarning, match="4 values were clipped"):
        FixedPointPerceptron(input_format="Q1.3").fit(data.x, data.x[:, 0])


def test_zero_score_is_positive():
    estimator = FixedPointPerceptron().fit([[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    assert (estimator.decision_function([[1, 2]]), estimator.predict([[1, 2]])) == (0, "yes")


def test_every_row_right_inside_the_margin_is_no_failure(recwarn):
    estimator = FixedPointPerceptron(update_margin=1000, max_epochs=5).fit([[1], [-1]], [1, 0])
    assert (estimator.result_.stop, recwarn.list) == ("limit", [])


def test_partial_fit_keeps_its_first_automatic_margin():
    estimator = FixedPointPerceptron(update_margin="auto").partial_fit([[1], [-1]], [1, 0], classes=[0, 1])
    assert estimator.partial_fit([[100]], [1]).problem_.config.update_margin == 16


@pytest.mark.parametrize("classes", [2, 3])
def test_a_fit_can_be_saved_and_run_again(tmp_path, classes):
    x, y = on_grid(classes)
    estimator = FixedPointPerceptron(max_epochs=5).fit(x, np.array(["mine", "rock", "sand"])[y])
    estimator.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").predict(x) == estimator.predict(x).tolist()
    assert train(estimator.problem_).as_dict() == estimator.result_.as_dict()
    assert [each.weights for each in estimator.results_] == estimator.coef_.tolist()


def test_false_is_no_shuffle():
    x, y = on_grid()
    theirs = Perceptron(shuffle=False, tol=None, max_iter=2).fit(x, y)
    assert weights(FixedPointPerceptron(shuffle=False, max_epochs=2).fit(x, y)) == weights(theirs)


def test_sparse_rows_within_the_limits():
    x, y = on_grid(3)
    estimator = FixedPointPerceptron(max_epochs=2).fit(sparse.coo_array(x), y)
    theirs = Perceptron(shuffle=False, tol=None, max_iter=2).fit(x, y)
    assert estimator.decision_function(sparse.csc_matrix(x)).tolist() == theirs.decision_function(x).tolist()
    with pytest.raises(FixtronError, match="pass the limit"):
        estimator.fit(sparse.eye(30_000, format="csr"), np.arange(30_000) % 2)


def test_a_pickle_holds_no_training_rows():
    x, y = on_grid(3)
    estimator = FixedPointPerceptron(max_epochs=2, shuffle=1).fit(np.tile(x, (20, 1)), np.tile(y, 20))
    pickled = pickle.dumps(estimator)
    assert len(pickled) < 3000
    copy = pickle.loads(pickled)
    with pytest.raises(AttributeError, match="keeps no training rows"):
        _ = copy.problem_
    assert estimator.problem_.data.rows == 3000
    assert weights(copy.partial_fit(x, y)) == weights(estimator.partial_fit(x, y))
