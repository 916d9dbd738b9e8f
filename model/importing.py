"""A linear classifier that was trained elsewhere, as a saved model."""

import warnings
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from .data.columns import Columns, numbered_names
from .data.dataset import class_numbers
from .data.frames import by_name, dense
from .data.labels import label_text
from .errors import FixtronError
from .learning.perceptron import Perceptron
from .learning.planes import weights_and_bias
from .numbers.defaults import configure
from .numbers.formats import Format
from .numbers.quantising import choose_input_format
from .saved import SavedModel

WEIGHT_FORMATS = (Format(8, 8), Format(12, 12), Format(16, 16), Format(24, 24))


def from_linear(
    estimator: Any,
    X: Any = None,
    *,
    input_format: str | Format | None = None,
    weight_format: str | Format | None = None,
) -> SavedModel:
    """Quantise a fitted classifier that has `coef_`, `intercept_` and `classes_`.

    All weights and biases are scaled by one factor, which changes no prediction, so that the largest fills
    the weight format. The sample rows `X` choose the formats left out: the weights get the fewest of 16, 24,
    32 and 48 bits that change no more predictions than the others. `changed_predictions` of the result
    counts the rows of `X` whose class quantising changed, and a warning tells of any.
    """
    planes = _planes(estimator)
    classes, features = tuple(map(label_text, estimator.classes_)), planes.shape[1] - 1
    headings = tuple(getattr(estimator, "feature_names_in_", ()))
    names, columns = headings or numbered_names(features), Columns.named(headings) if headings else None
    if X is None and input_format is None:
        raise FixtronError("from_linear chooses the input format from sample rows: give X, or input_format")
    x = None if X is None else _sample(by_name(X, names, bool(headings)), features)
    inputs = choose_input_format(x) if input_format is None and x is not None else input_format

    def quantised(weights: str | Format) -> SavedModel:
        assert inputs is not None
        config = configure(
            features, 1 if x is None else len(x), inputs, classes=len(classes), weight_format=weights
        )
        codes = weights_and_bias(config, _filling(planes, config.weight_format))
        perceptron = Perceptron(config, *codes, input_format_named=input_format is not None)
        return SavedModel(perceptron, classes, names, columns=columns)

    candidates = map(quantised, WEIGHT_FORMATS if weight_format is None else [weight_format])
    if x is None:
        return next(candidates)
    scores = x @ planes[:, :-1].T + planes[:, -1]
    theirs = scores[:, 0] > 0 if len(planes) == 1 else scores.argmax(axis=1)  # as scikit-learn decides
    counted = [
        (int(np.count_nonzero(class_numbers(model.perceptron.predict(x), len(classes)) != theirs)), model)
        for model in candidates
    ]
    changed, model = min(counted, key=lambda pair: pair[0])
    if changed:
        config = model.perceptron.config
        warnings.warn(
            f"Quantising to {config.input_format} inputs and {config.weight_format} weights changed "
            f"{changed:,} of the sample's {len(x):,} predictions.",
            stacklevel=2,
        )
    return replace(model, changed_predictions=changed)


def _planes(estimator: Any) -> np.ndarray:
    """A row for each plane: its weights, and then its bias."""
    kind = type(estimator).__name__
    if not all(hasattr(estimator, name) for name in ("coef_", "intercept_", "classes_")):
        raise FixtronError(
            f"this {kind} lacks coef_, intercept_ or classes_: give a fitted linear classifier "
            "(of a pipeline, its last step, with X transformed by the others)"
        )
    weights, classes = np.atleast_2d(np.asarray(dense(estimator.coef_), np.float64)), len(estimator.classes_)
    # With three classes, one against one has as many planes as one against the rest.
    is_pairwise = classes > 2 and hasattr(estimator, "decision_function_shape")
    if is_pairwise or len(weights) != (1 if classes == 2 else classes):
        raise FixtronError(
            f"this {kind} does not have one plane for each class: use LinearSVC or LogisticRegression"
        )
    planes = np.column_stack([weights, np.broadcast_to(estimator.intercept_, len(weights))])
    if not np.isfinite(planes).all():
        raise FixtronError(f"this {kind} has weights that are not finite: fit it again")
    return planes


def _sample(rows: Any, features: int) -> np.ndarray:
    x = np.ascontiguousarray(dense(rows), np.float64)
    if x.ndim != 2 or x.shape[1] != features or not len(x):
        raise FixtronError(f"X must be rows of the classifier's {features} features, not shape {x.shape}")
    return x


def _filling(planes: np.ndarray, weights: Format) -> list[int]:
    scale = weights.max_code / Fraction(float(np.abs(planes).max()) or 1)
    return [round(Fraction(value) * scale) for value in planes.ravel().tolist()]
