"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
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


def with_points(text: str) -> str:
    """Numbers as `float` reads them."""
    return text.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def quoted(text: str) -> str:
    """Users' text, fit for a message of one line."""
    return repr(text if len(text) <= QUOTED_LENGTH else text[:QUOTED_LENGTH] + "...")


def listing(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:LISTED])) + (", ..." if len(names) > LISTED else "")
