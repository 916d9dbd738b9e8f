"""The golden model as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from .data.columns import Columns
from .data.dataset import Dataset
from .data.labels import label_text
from .errors import FixtronError
from .learning.problem import Problem, prepare
from .learning.result import Result
from .learning.training import train
from .numbers.formats import Number
from .numbers.quantising import choose_input_format
from .saved import SavedModel


class FixedPointPerceptron(ClassifierMixin, BaseEstimator):
    """A perceptron that learns bit for bit as the hardware does. Its parameters are those of `train`.

    With two classes the one that sorts last is +1. With more, each is trained against the rest.

    Fitting sets `classes_`, `coef_` and `intercept_` (real values), `n_iter_` (the most epochs that any
    class took) and `results_` (the `Result` of each run). With two classes there is one run: `result_`,
    whose `problem_` can be simulated, and whose `model_` can be saved and exported.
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
        self.rounding = rounding
        self.overflow = overflow
        self.init = init
        self.max_epochs = max_epochs
        self.shuffle = shuffle
        self.pocket = pocket

    def fit(self, X: Any, y: Any) -> Self:
        """Train from the start until every row is right, or for `max_epochs`."""
        X, y = self._validated(X, y, reset=True)
        classes = _classes(y)
        self._train(self._first_problems(X, y, classes, self.max_epochs), classes)
        if any(result.stop == "limit" for result in self.results_):
            warnings.warn(
                f"Some rows are still wrong after max_epochs={self.max_epochs}: raise it, or set pocket=True "
                "if the classes overlap. fixtron.study.diagnosis.diagnose(result_) finds the cause.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    @available_if(lambda self: self.form == "primal")
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train on for one epoch of these rows. Formats that were left out widen as later rows need."""
        is_first = not hasattr(self, "results_")
        if is_first and classes is None:
            raise FixtronError("the first call of partial_fit needs classes: every label that may come")
        X, y = self._validated(X, y, reset=is_first)
        known = _classes(np.asarray(classes)) if is_first else self.classes_
        if not np.isin(y, known).all() or not (classes is None or np.array_equal(np.unique(classes), known)):
            raise FixtronError(f"y and classes must keep to the classes of the first call, {known.tolist()}")
        if is_first:
            return self._train(self._first_problems(X, y, known, max_epochs=1), known)

        changes = {
            key: value
            for key, value in self._options(max_epochs=1).items()
            if value is not None and key != "init"
        }
        if self.input_format is None:
            changes["input_format"] = self.results_[0].problem.config.input_format | choose_input_format(X)
        problems = [
            SavedModel.of(result).resume(data, **changes)
            for result, data in zip(self.results_, self._datasets(X, y, known), strict=True)
        ]
        return self._train(problems, known)

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each row after quantising it: one column for each class if there are more than two."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        scores = [result.model.scores(X) for result in self.results_]
        return scores[0] if len(scores) == 1 else np.column_stack(scores)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row. A score of zero counts as positive, as it does in the hardware."""
        scores = self.decision_function(X)
        return self.classes_[(scores >= 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def save(self, path: str | Path) -> None:
        """Write the file that `fixtron predict`, `--resume` and `fixtron verilog --model` read."""
        self.model_.save(path)

    @property
    def coef_(self) -> np.ndarray:
        if self.results_[0].weights is None:
            raise AttributeError("a kernel model has no coef_: see the alpha of results_")
        return np.array([result.weights for result in self.results_])

    @property
    def intercept_(self) -> np.ndarray:
        return np.array([result.bias for result in self.results_])

    @property
    def result_(self) -> Result:
        check_is_fitted(self)
        if len(self.results_) > 1:
            raise AttributeError(
                f"a core tells two classes apart, not {len(self.classes_)}: pick from results_"
            )
        return self.results_[0]

    @property
    def problem_(self) -> Problem:
        return self.result_.problem

    @property
    def model_(self) -> SavedModel:
        return SavedModel.of(self.result_)

    def _options(self, max_epochs: int) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS} | {"max_epochs": max_epochs}

    def _validated(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        # scikit-learn's checks outlast a small fit, and plain arrays need none: quantising finds NaN.
        is_plain = type(X) is type(y) is np.ndarray and X.dtype.kind in "iuf" and y.dtype.kind in "biuf"
        if is_plain and reset and X.ndim == 2 and X.size and y.shape == X.shape[:1]:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
            return np.ascontiguousarray(X, np.float64), y
        return validate_data(self, X, y, reset=reset, dtype=np.float64, order="C", ensure_all_finite=False)

    def _datasets(self, X: np.ndarray, y: np.ndarray, classes: np.ndarray) -> list[Dataset]:
        """One for two classes, else one for each class against the rest."""
        names = [label_text(label) for label in classes]
        headings = tuple(getattr(self, "feature_names_in_", ()))
        columns = Columns.named(headings) if headings else None
        is_binary = len(classes) == 2
        return [
            Dataset(
                X,
                (y == classes[k]).view(np.int8) * 2 - 1,
                (names[0] if is_binary else f"not {names[k]}", names[k]),
                feature_names=headings,
                against_rest=not is_binary,
                columns=columns,
            )
            for k in range(is_binary, len(classes))
        ]

    def _first_problems(
        self, X: np.ndarray, y: np.ndarray, classes: np.ndarray, max_epochs: int
    ) -> list[Problem]:
        first, *others = self._datasets(X, y, classes)
        problem = prepare(first, **self._options(max_epochs))
        positions = problem.data_rows(np.arange(len(y))) if others else None
        return [problem, *(replace(problem, data=data, y=data.y[positions]) for data in others)]

    def _train(self, problems: list[Problem], classes: np.ndarray) -> Self:
        self.results_ = [train(problem, ranges=False) for problem in problems]
        self.classes_ = classes
        self.n_iter_ = max(-(-result.checks // len(result.problem.y)) for result in self.results_)
        if problems[0].clipped:
            inputs = problems[0].config.input_format.describe()
            warnings.warn(f"{problems[0].clipped:,} values were clipped to {inputs}.", stacklevel=3)
        return self


PARAMETERS = tuple(FixedPointPerceptron().get_params())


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
