"""Accuracy on rows that a run did not train on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..model import Dataset, Result, train, train_float
from ..model.learning.accuracy import share_right
from ..model.wording import counted

FOLDS = 5


def folds(data: Dataset, repeats: int = 1) -> Iterator[Dataset]:
    """The training rows of each stratified fold, with the rest as `test` and the scaling fitted again."""
    from sklearn.model_selection import RepeatedStratifiedKFold

    raw = replace(data, test=None).unscaled
    scaling = data.scaling.kind if data.scaling else None
    splitter = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=0)
    for training, test in splitter.split(raw.x, raw.y):
        yield replace(raw.take(training), test=raw.take(test)).scaled(scaling)


class HeldOut(NamedTuple):
    """`confusion` counts the rows of each class by their prediction. Only a named input format clips."""

    confusion: np.ndarray
    clipped: int


def held_out(data: Dataset, is_float: bool, options: dict[str, Any]) -> HeldOut | None:
    """On `data.test`, or else by cross-validation. None if a class has too few rows to fill the folds."""
    if data.test is None and not _fills_folds(data):
        return None
    confusion, clipped = np.zeros((len(data.classes),) * 2, np.int64), 0
    for part in [data] if data.test else folds(data):
        result = train_either(part, is_float, options)
        assert result.test_confusion is not None
        confusion += result.test_confusion
        clipped += result.test_clipped
    return HeldOut(confusion, clipped)


def held_out_accuracy(data: Dataset, is_float: bool, options: dict[str, Any]) -> float | None:
    found = held_out(data, is_float, options)
    return None if found is None else share_right(found.confusion)


def describe_held_out(data: Dataset) -> str:
    if data.test:
        return f"the {counted(data.test.rows, 'row')} of {data.test.name}"
    if _fills_folds(data):
        return f"{FOLDS}-fold cross-validation, in separate runs"
    return f"none: give --test, or at least {FOLDS} rows of each class"


def train_either(data: Dataset, is_float: bool, options: dict[str, Any]) -> Result:
    return (train_float if is_float else train)(data, **options)


def shuffles(first: int | None, count: int) -> list[int | None]:
    """The `--shuffle` seeds of `count` row orders: the user's own order, then the seeds after it."""
    return [first, *((first or 0) + step for step in range(1, count))]


def _fills_folds(data: Dataset) -> bool:
    return min(data.class_counts) >= FOLDS
