"""Rows as a reader finds them in a file, before their labels become -1 and +1."""

from dataclasses import dataclass

import numpy as np

from ..errors import FixtronError
from ..numbers.config import MAX_FEATURES, MAX_ROWS
from ..wording import counted
from .columns import Columns
from .labels import Labels

MAX_VALUES = 500_000_000
DROP_HINT = "correct it, or add --drop-missing to leave out such rows"


@dataclass(frozen=True, eq=False)
class Rows:
    """`notes` tell the user how the file was understood, and what in it was left out.

    `places` holds each row's number in the file, from 1 and in `unit`s. Without it the rows count themselves.
    """

    x: np.ndarray
    labels: Labels | None
    feature_names: tuple[str, ...]
    columns: Columns
    notes: tuple[str, ...]
    places: np.ndarray | None = None
    unit: str = "row"

    def place(self, row: int) -> str:
        """Where the user finds the row of this index: `line 17` of a text file, or `row 17` of a matrix."""
        return f"{self.unit} {row + 1 if self.places is None else self.places[row]}"


def require_size(rows: int, features: int) -> None:
    """Refuse data past the model's limits. Call it before the memory is taken."""
    for count, most, what in (
        (features, MAX_FEATURES, "features"),
        (rows, MAX_ROWS, "rows"),
        (rows * features, MAX_VALUES, "values (rows times features)"),
    ):
        if count > most:
            raise FixtronError(f"{count:,} {what} pass the limit of {most:,}: use a part of the data")


def dropped_note(places: list[int], unit: str, kept: int) -> tuple[str, ...]:
    """Says which rows --drop-missing left out. `places` count from 1, in lines or rows."""
    if not kept:
        raise FixtronError("no row is complete: fill the gaps, or train with --drop-columns")
    if not places:
        return ()
    return (f"{counted(len(places), 'row')} dropped for missing values, the first at {unit} {places[0]}",)
