"""How predictions compare with labels."""

import numpy as np

from ..data.dataset import class_numbers


def confusion(y: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """The count of rows of each class (first axis) that are predicted as each class."""
    pairs = class_numbers(y, classes).astype(np.intp) * classes + class_numbers(predicted, classes)
    return np.bincount(pairs, minlength=classes * classes).reshape(classes, classes)


def share_right(counts: np.ndarray) -> float:
    return int(counts.trace()) / int(counts.sum())


def class_accuracy(counts: np.ndarray) -> list[float | None]:
    """The share of each class's rows that are right, or None for a class without rows."""
    totals = zip(counts.diagonal().tolist(), counts.sum(axis=1).tolist(), strict=True)
    return [right / rows if rows else None for right, rows in totals]
