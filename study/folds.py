"""Accuracy on rows that a run did not train on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..model import Dataset, Result, train, train_float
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


def held_out_accuracy(data: Dataset, is_float: bool, options: dict[str, Any]) -> float | None:
    """On `data.test`, or else by cross-validation. None if a class has too few rows to fill the folds."""
    if data.test is None and not _fills_folds(data):
        return None
    right = rows = 0
    for part in [data] if data.test else folds(data):
        assert part.test is not None
        model = train_either(part, is_float, options).model
        right += int(np.count_nonzero(model.predict(part.test.x) == part.test.y))
        rows += part.test.rows
    return right / rows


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
    return FOLDS <= int((data.y > 0).sum()) <= data.rows - FOLDS
