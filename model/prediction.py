"""A saved model's labels for the rows of a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .loading import naming, read_rows
from .numbers.quantising import quantise
from .saved import SavedModel


@dataclass(frozen=True)
class Prediction:
    """`accuracy` is None for rows without labels. `clipped` counts values outside the input format."""

    labels: list[str]
    accuracy: float | None
    clipped: int
    notes: tuple[str, ...]


def predict(model: SavedModel, source: str | Path, **options: Any) -> Prediction:
    """Label the rows of a generator or a file. `options` are those of `load` that choose rows and columns."""
    rows = read_rows(source, like=model, **options)
    codes, clipped = quantise(model.scaled(rows.x), model.perceptron.config.input_format)
    is_positive = model.perceptron.raw_scores(codes) >= 0
    accuracy = None
    if rows.labels is not None:
        with naming(source):
            accuracy = float(
                np.mean(is_positive == (rows.labels.signs(model.classes, model.against_rest) > 0))
            )
    return Prediction([model.classes[flag] for flag in is_positive.tolist()], accuracy, clipped, rows.notes)
