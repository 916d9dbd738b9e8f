"""Rows of real numbers with one of two labels each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import FixtronError
from .columns import Columns, numbered_names
from .scaling import Scaling


@dataclass(frozen=True, eq=False)
class Dataset:
    """`x` is rows by features, `y` is -1 or +1, and `classes` names those two in the user's words.

    With a `scaling`, `x` is already scaled and `raw_x` is what it was before. `test` is held-out rows with
    the same features, classes and scaling. With `against_rest`, -1 stands for every label but the positive
    one. `columns` and `notes` record how a file was read.
    """

    x: np.ndarray
    y: np.ndarray
    classes: tuple[str, str] = ("-1", "+1")
    name: str = "data"
    feature_names: tuple[str, ...] = ()
    scaling: Scaling | None = None
    raw_x: np.ndarray | None = None
    test: "Dataset | None" = None
    against_rest: bool = False
    columns: Columns | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        x, y = np.asarray(self.x), np.asarray(self.y)
        if x.ndim != 2 or y.shape != x.shape[:1] or not x.size:
            raise FixtronError(f"x must be rows by features, with one y a row, not {x.shape} and {y.shape}")
        if y.dtype.kind not in "iuf" or (np.abs(y) != 1).any():
            raise FixtronError("y must hold only -1 and +1")
        object.__setattr__(self, "x", np.ascontiguousarray(x, np.float64))
        object.__setattr__(self, "y", np.ascontiguousarray(y, np.int8))
        if len(self.feature_names) != self.features:
            object.__setattr__(self, "feature_names", numbered_names(self.features))

    @property
    def rows(self) -> int:
        return int(self.x.shape[0])

    @property
    def features(self) -> int:
        return int(self.x.shape[1])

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
        return replace(self, x=self.x[rows], y=self.y[rows], raw_x=raw_x)
