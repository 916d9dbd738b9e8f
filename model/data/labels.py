"""From labels in users' own words to -1 and +1, or to class numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any

import numpy as np

from ..errors import FixtronError
from .cells import fold, is_number, listing, quoted, with_points

MOST_WHOLE_CLASSES = 20


def label_key(label: str) -> Decimal | str:
    """Equal for spellings of one class: `+1`, `1.0` and `1`, or `Yes` and `yes `."""
    is_modest = is_number(label) and len(label.lower().partition("e")[2]) < 9  # Decimal bounds its exponent
    return Decimal(with_points(label)) if is_modest else fold(label)


def label_text(label: Any) -> str:
    """A label from an array, as it would stand in a table."""
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)


@dataclass(frozen=True, eq=False)
class Labels:
    """The classes of a file in sorted order, each as it is first spelled, and the class of each row."""

    names: list[str]
    of_row: np.ndarray

    @classmethod
    def merging(cls, spellings: Sequence[str], of_row: np.ndarray) -> "Labels":
        """From labels as written, and each row's index into them."""
        keys = [label_key(spelling) for spelling in spellings]
        names: dict[Decimal | str, str] = {}
        for index in np.unique(of_row).tolist():
            names.setdefault(keys[index], spellings[index].strip())
        numeric = all(isinstance(key, Decimal) for key in names)
        order = sorted(names, key=lambda key: key if numeric else fold(names[key]))
        rank = {key: index for index, key in enumerate(order)}
        return cls([names[key] for key in order], np.array([rank.get(key, -1) for key in keys])[of_row])

    @classmethod
    def of_array(cls, labels: np.ndarray) -> "Labels":
        values, of_row = np.unique(labels, return_inverse=True)
        return cls.merging([label_text(value) for value in values], of_row)

    def split(self, positive: Any = None) -> tuple[str, ...]:
        """`Dataset.classes`: the negative and the positive class, or all of several if none is named."""
        names, keys = self.names, [label_key(name) for name in self.names]
        if len(names) == 1:
            raise FixtronError(
                f"every row has the label {quoted(names[0])}: training needs two classes, "
                "so add rows or check --label-column"
            )
        self._refuse_continuous()
        if positive is None and len(names) > 2:
            return tuple(names)
        key = keys[-1] if positive is None else label_key(label_text(positive))
        if key not in keys:
            raise FixtronError(
                f"--positive {quoted(str(positive))} is no label: choose from {listing(names)}"
            )
        index = keys.index(key)
        return names[1 - index] if len(names) == 2 else f"not {names[index]}", names[index]

    def first_lone_row(self) -> int | None:
        """The first row whose label no other row has."""
        lone = np.flatnonzero(np.bincount(self.of_row)[self.of_row] == 1)
        return int(lone[0]) if len(lone) else None

    def as_y(self, classes: tuple[str, ...], against_rest: bool) -> np.ndarray:
        """`Dataset.y`. With `against_rest`, any label but the positive one is negative."""
        y_of = dict(zip(map(label_key, classes), (-1, 1) if len(classes) == 2 else count(), strict=False))
        # Numbers where the classes are words, or the reverse, are the wrong column and not "the rest".
        is_rest = against_rest and any(is_number(name) == is_number(classes[1]) for name in self.names)
        if is_rest:
            self._refuse_continuous()
        y = [y_of.get(label_key(name), -1 if is_rest else None) for name in self.names]
        if None in y:
            raise FixtronError(
                f"the label {quoted(self.names[y.index(None)])} is not one of the model's classes "
                f"({listing(classes)}): correct it, or check --label-column"
            )
        return np.array(y, np.int8 if len(classes) == 2 else np.int32)[self.of_row]

    def _refuse_continuous(self) -> None:
        numbers = [key for key in map(label_key, self.names) if isinstance(key, Decimal)]
        are_many = len(numbers) > max(MOST_WHOLE_CLASSES, len(self.of_row) // 2)
        if len(numbers) > 2 and (are_many or any(number != number.to_integral() for number in numbers)):
            raise FixtronError(
                f"the labels look continuous, with {len(self.names):,} values ({listing(self.names)}): "
                "name the column of classes with --label-column"
            )
