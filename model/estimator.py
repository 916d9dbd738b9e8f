"""The golden model as a scikit-learn classifier."""

import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from .data.columns import Columns
from .data.dataset import Dataset, class_numbers, signs_for
from .data.frames import dense
from .data.labels import label_text
from .errors import FixtronError
from .learning.problem import Problem, prepare
from .learning.result import Result
from .learning.training import class_results, train
from .numbers.config import Config
from .numbers.formats import Number
from .saved import SavedModel
from .wording import counted

ROWS: dict[str, Any] = {"dtype": np.float64, "order": "C", "accept_sparse": "csr"}


class FixedPointPerceptron(ClassifierMixin, BaseEstimator):
    """A perceptron that learns bit for bit as the hardware does. Its parameters are those of `train`.

    With two classes the one that sorts last is +1. With more, each is trained against the rest.

    Fitting sets `classes_`, `coef_` and `intercept_` (real values), `n_iter_` (the most epochs that any
    class took) and `model_`, which can be saved and exported. `result_` is the run, `problem_` what it ran
    on, and `results_` the two-class run of each class. These three hold the training rows, so a pickle or
    a copy lacks them.
    """

    def __init__(
        self,
        *,
        input_format: str | None = None,
        weight_format: str | None = None,
        form: str = "primal",
        degree: int = 1,
        order: str = "cyclic",
        rate: Number = 1,
        bias_rate: Number | None = None,
        update_margin: Number = 0,
        rounding: str = "half-even",
        overflow: str = "saturate",
        init: Any = None,
        max_epochs: int = 1000,
        shuffle: int | None = None,
        pocket: bool = False,
    ) -> None:
        self.input_format = input_format
        self.weight_format = weight_format
        self.form = form
        self.degree = degree
        self.order = order
        self.rate = rate
        self.bias_rate = bias_rate
        self.update_margin = update_margin
        self.rounding = rounding
        self.overflow = overflow
        self.init = init
        self.max_epochs = max_epochs
        self.shuffle = shuffle
        self.pocket = pocket

    def fit(self, X: Any, y: Any) -> Self:
        """Train from the start until no row updates, or for `max_epochs`."""
        X, y = self._validated(X, y, reset=True)
        classes = _classes(y)
        result = self._train(prepare(self._dataset(X, y, classes), **self._options(self.max_epochs)), classes)
        has_margin = result.problem.config.update_margin > 0
        if result.stop == "limit" and not (has_margin and result.accuracy == 1):
            remedy = "raise it" if has_margin else 'raise it, or try update_margin="auto"'
            warnings.warn(
                f"Some rows still update after max_epochs={self.max_epochs}, as they always will if the "
                f"classes overlap: {remedy}. fixtron.study.diagnose(result_) finds the cause.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    @available_if(lambda self: self.form == "primal")
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train on for one epoch of these rows. Formats that were left out widen as later rows need.

        An `update_margin` of "auto" is measured on the rows of the first call.
        """
        is_first = not hasattr(self, "model_")
        if is_first and classes is None:
            raise FixtronError("the first call of partial_fit needs classes: every label that may come")
        X, y = self._validated(X, y, reset=is_first)
        known = _classes(np.asarray(classes)) if is_first else self.classes_
        if not np.isin(y, known).all() or not (classes is None or np.array_equal(np.unique(classes), known)):
            raise FixtronError(f"y and classes must keep to the classes of the first call, {known.tolist()}")
        data, options = self._dataset(X, y, known), self._options(max_epochs=1)
        if is_first:
            self._train(prepare(data, **options), known)
            return self
        del options["init"]
        if self.update_margin == "auto" and self.model_.perceptron.config.update_margin:
            del options["update_margin"]
        self._train(self.model_.resume(data, **options), known)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each row after quantising it: one column for each class if there are more than two."""
        rows = self._later_rows(X)
        return self.model_.perceptron.scores(rows)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row. A score of zero counts as positive, as it does in the hardware."""
        rows = self._later_rows(X)
        return self.classes_[class_numbers(self.model_.perceptron.predict(rows), len(self.classes_))]

    def save(self, path: str | Path) -> None:
        """Write the file that `fixtron predict`, `--resume` and `fixtron verilog --model` read."""
        check_is_fitted(self)
        self.model_.save(path)

    @property
    def coef_(self) -> np.ndarray:
        weights = self.model_.perceptron.weights
        if weights is None:
            raise AttributeError("a kernel model has no coef_: see the alpha of result_")
        return np.array(weights, ndmin=2)

    @property
    def intercept_(self) -> np.ndarray:
        return np.array(self.model_.perceptron.bias, ndmin=1)

    @property
    def result_(self) -> Result:
        check_is_fitted(self)
        if self._result is None:
            raise AttributeError(
                "a pickled or copied estimator keeps no training rows, so it has no result_, results_ or "
                "problem_: use model_, or fit it again"
            )
        return self._result

    @property
    def results_(self) -> list[Result]:
        return list(class_results(self.result_))

    @property
    def problem_(self) -> Problem:
        return self.result_.problem

    def __getstate__(self) -> dict[str, Any]:
        return {name: None if name == "_result" else value for name, value in super().__getstate__().items()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _options(self, max_epochs: int) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS} | {"max_epochs": max_epochs}

    def _validated(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        # scikit-learn's checks outlast a small fit, and plain arrays need none: quantising finds NaN.
        is_plain = type(X) is type(y) is np.ndarray and X.dtype.kind in "iuf" and y.dtype.kind in "biuf"
        if is_plain and reset and X.ndim == 2 and X.size and y.shape == X.shape[:1]:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
            return np.ascontiguousarray(X, np.float64), y
        X, y = validate_data(self, X, y, reset=reset, ensure_all_finite=False, **ROWS)
        return dense(X), y

    def _later_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows, perceptron = dense(validate_data(self, X, reset=False, **ROWS)), self.model_.perceptron
        if clipped := perceptron.clipped(rows):
            _warn_of_clipping(clipped, perceptron.config)
        return np.asarray(rows)

    def _dataset(self, X: np.ndarray, y: np.ndarray, classes: np.ndarray) -> Dataset:
        headings = tuple(getattr(self, "feature_names_in_", ()))
        return Dataset(
            X,
            signs_for(y, classes[1]) if len(classes) == 2 else np.searchsorted(classes, y),
            tuple(map(label_text, classes)),
            feature_names=headings,
            columns=Columns.named(headings) if headings else None,
        )

    def _train(self, problem: Problem, classes: np.ndarray) -> Result:
        result = train(problem, ranges=False)
        self._result: Result | None = result
        self.model_, self.classes_ = SavedModel.of(result), classes
        self.n_iter_ = -(-result.checks // len(problem.y))
        if problem.clipped:
            _warn_of_clipping(problem.clipped, problem.config)
        if lost := problem.config.init_rounded_to_zero:
            weights = problem.config.weight_format.describe()
            warnings.warn(f"{counted(lost, 'starting weight')} rounded to zero in {weights}.", stacklevel=3)
        return result


PARAMETERS = tuple(FixedPointPerceptron().get_params())


def _warn_of_clipping(count: int, config: Config) -> None:
    warnings.warn(f"{count:,} values were clipped to {config.input_format.describe()}.", stacklevel=4)


def _classes(y: np.ndarray) -> np.ndarray:
    if y.dtype.kind in "biuf":  # two whole numbers are found without sorting
        low, high = y[y.argmin()], y[y.argmax()]
        are_whole = float(low).is_integer() and float(high).is_integer()
        if are_whole and np.count_nonzero(y == low) + np.count_nonzero(y == high) == len(y):
            return np.array([low, high])
    check_classification_targets(y)
    classes = unique_labels(y)
    if len(classes) < 2:
        raise FixtronError("y has only one class, and training needs two")
    return classes
