"""Rows of real numbers with a label each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import FixtronError
from ..numbers.config import MAX_CLASSES, require_count
from ..wording import counted
from .columns import Columns, numbered_names
from .scaling import Scaling

SIGNS = ("-1", "+1")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`x` is rows by features, `y` is -1 or +1, and `classes` names those two in the user's words.
    With more than two classes, `y` is each row's index into `classes`.

    With a `scaling`, `x` is already scaled and `raw_x` is what it was before. `test` is held-out rows with
    the same features, classes and scaling. With `against_rest`, -1 stands for every label but the positive
    one. `columns` and `notes` record how a file was read, and `place` says where a row stands in it.
    """

    x: np.ndarray
    y: np.ndarray
    classes: tuple[str, ...] = SIGNS
    name: str = "data"
    feature_names: tuple[str, ...] = ()
    scaling: Scaling | None = None
    raw_x: np.ndarray | None = None
    test: "Dataset | None" = None
    against_rest: bool = False
    columns: Columns | None = None
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] | None = None
    is_labelled: bool = True  # else `y` only holds the labels' place

    def __post_init__(self) -> None:
        x, y = np.asarray(self.x), np.asarray(self.y)
        if x.ndim != 2 or y.shape != x.shape[:1] or not x.size:
            raise FixtronError(f"x must be rows by features, with one y a row, not {x.shape} and {y.shape}")
        if self.classes == SIGNS and not _are_signs(y) and _are_numbered(y, count := len(np.unique(y))):
            object.__setattr__(self, "classes", tuple(map(str, range(count))))
        count = require_count("the class count", len(self.classes), MAX_CLASSES, least=2)
        if not (_are_signs(y) if count == 2 else _are_numbered(y, count)):
            raise FixtronError("y must hold only -1 and +1, or for more classes their numbers from 0")
        object.__setattr__(self, "x", np.ascontiguousarray(x, np.float64))
        object.__setattr__(self, "y", np.ascontiguousarray(y, np.int8 if count == 2 else np.int16))
        if len(self.feature_names) != self.features:
            object.__setattr__(self, "feature_names", numbered_names(self.features))

    def __repr__(self) -> str:
        size = f"{counted(self.rows, 'row')}, {counted(self.features, 'feature')}"
        return f"<Dataset {self.name!r}: {size}, {len(self.classes):,} classes>"

    @property
    def rows(self) -> int:
        return int(self.x.shape[0])

    @property
    def features(self) -> int:
        return int(self.x.shape[1])

    @property
    def class_counts(self) -> list[int]:
        """The rows of each of `classes`."""
        return list(
            np.bincount(class_numbers(self.y, len(self.classes)), minlength=len(self.classes)).tolist()
        )

    def place_of(self, row: int) -> str:
        """Where the user finds the row of this index."""
        return self.place(row) if self.place else f"row {row + 1}"

    def of_class(self, number: int) -> "Dataset":
        """One of several classes against the rest, as `--positive` gives it."""
        name, test = self.classes[number], self.test and self.test.of_class(number)
        y = signs_for(self.y, number)
        return replace(self, y=y, classes=(f"not {name}", name), against_rest=True, test=test)

    @property
    def unscaled(self) -> "Dataset":
        """These rows and the test rows as they were read."""
        return self.with_scaling(None)

    def scaled(self, kind: str | None) -> "Dataset":
        """With a scaling fitted on these rows, in place of any earlier one."""
        return self.with_scaling(None if kind is None else Scaling.fit(kind, self.unscaled.x))

    def with_scaling(self, scaling: Scaling | None) -> "Dataset":
        """With a scaling fitted elsewhere, in place of any earlier one. The test rows get it too."""
        raw = self.x if self.raw_x is None else self.raw_x
        test = self.test and self.test.with_scaling(scaling)
        if scaling is None:
            return replace(self, x=raw, raw_x=None, scaling=None, test=test)
        return replace(self, x=scaling.apply(raw), raw_x=raw, scaling=scaling, test=test)

    def take(self, rows: Any) -> "Dataset":
        """The rows at these indices, in that order."""
        raw_x = None if self.raw_x is None else self.raw_x[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], raw_x=raw_x, place=None)


def class_numbers(y: np.ndarray, classes: int) -> np.ndarray:
    """Each label's index into `Dataset.classes`."""
    return (y > 0).view(np.int8) if classes == 2 else y


def signs_for(y: np.ndarray, number: int | np.ndarray) -> np.ndarray:
    """+1 for the rows of this class, and -1 for the rest."""
    return np.asarray((y == number).view(np.int8) * 2 - 1)


def _are_signs(y: np.ndarray) -> bool:
    return y.dtype.kind in "iuf" and bool((np.abs(y) == 1).all())


def _are_numbered(y: np.ndarray, classes: int) -> bool:
    if classes <= 2 or y.dtype.kind not in "iuf":
        return False
    return bool(y.min() >= 0 and y.max() < classes and (y.dtype.kind != "f" or not (y % 1).any()))
