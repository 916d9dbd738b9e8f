"""What the text of one cell means."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
BOOLEANS = {"false": 0.0, "true": 1.0}
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
LISTED = 8
QUOTED_LENGTH = 40


def fold(text: str) -> str:
    """The form in which names are compared: stray spaces and letter case make no difference."""
    return unicodedata.normalize("NFC", " ".join(text.split()).casefold())


def is_missing(cell: str) -> bool:
    return fold(cell) in MISSING


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def is_boolean(cell: str) -> bool:
    return fold(cell) in BOOLEANS


def numbers(cells: list[str]) -> np.ndarray:
    """The value of each cell, and NaN for one that is neither a number nor true or false."""
    text = "".join(cells)
    if any(mark in text for mark in ",_\N{MINUS SIGN}"):
        cells = [with_points(cell).replace("_", "?") for cell in cells]  # float would read 1_0 as 10
    values, words = list[float](), dict[str, float]()
    while rest := cells[len(values) :]:
        try:
            values += map(float, map(words.get, rest, rest) if words else rest)
        except ValueError:  # each word stops `float` once, and is then known
            word = cells[len(values)]
            words[word] = BOOLEANS.get(fold(word), math.nan)
    return np.fromiter(values, float, len(values))


def with_points(text: str) -> str:
    """Numbers as `float` reads them."""
    return text.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def quoted(text: str) -> str:
    """Users' text, fit for a message of one line."""
    return repr(text if len(text) <= QUOTED_LENGTH else text[:QUOTED_LENGTH] + "...")


def listing(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:LISTED])) + (", ..." if len(names) > LISTED else "")
