"""A saved model's labels for the rows of a file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .loading import naming, read_rows
from .saved import SavedModel


@dataclass(frozen=True)
class Prediction:
    """`accuracy` is None for rows without labels. `clipped` counts values outside a named input format."""

    labels: list[str] = field(repr=False)
    accuracy: float | None
    clipped: int
    notes: tuple[str, ...]


def predict(model: SavedModel, source: str | Path, **options: Any) -> Prediction:
    """Label the rows of a generator or a file. `options` are those of `load` that choose rows and columns."""
    rows = read_rows(source, like=model, **options)
    x = model.scaled(rows.x)
    y, accuracy = model.perceptron.predict(x), None
    if rows.labels is not None:
        with naming(source):
            accuracy = float(np.mean(y == rows.labels.as_y(model.classes, model.against_rest)))
    return Prediction(model.names_of(y), accuracy, model.perceptron.clipped(x), rows.notes)
