"""Rows of real numbers with one of two labels each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .errors import FixtronError


@dataclass(frozen=True, eq=False)
class Dataset:
    """`x` is rows by features, `y` is -1 or +1, and `classes` names those two in the user's words."""

    x: np.ndarray
    y: np.ndarray
    classes: tuple[str, str] = ("-1", "+1")
    name: str = "data"

    def __post_init__(self) -> None:
        x, y = np.asarray(self.x), np.asarray(self.y)
        if x.ndim != 2 or y.shape != x.shape[:1] or not x.size:
            raise FixtronError(f"x must be rows by features, with one y a row, not {x.shape} and {y.shape}")
        if (np.abs(y) != 1).any():
            raise FixtronError("y must hold only -1 and +1")
        object.__setattr__(self, "x", np.ascontiguousarray(x, np.float64))
        object.__setattr__(self, "y", np.ascontiguousarray(y, np.int8))

    @property
    def rows(self) -> int:
        return int(self.x.shape[0])

    @property
    def features(self) -> int:
        return int(self.x.shape[1])

    def take(self, rows: Any) -> "Dataset":
        """The rows at these indices, in that order."""
        return replace(self, x=self.x[rows], y=self.y[rows])
