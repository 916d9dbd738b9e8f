"""Rows as Python programs hold them: sparse matrices and data frames."""

from collections.abc import Sequence
from typing import Any

from ..errors import FixtronError
from .cells import fold
from .rows import require_size


def dense(x: Any) -> Any:
    """A sparse matrix written out, if it is within the limits. Anything else is left as it is."""
    if not hasattr(x, "toarray"):
        return x
    require_size(x.shape[0], x.shape[-1])
    return x.toarray()


def by_name(x: Any, features: Sequence[str], are_headings: bool) -> Any:
    """The columns of a data frame that bear the names of these features, in that order.

    Position decides where the frame has no names, or lacks names that were only made up for the features.
    """
    headings = [heading for heading in getattr(x, "columns", ()) if isinstance(heading, str)]
    if not headings or headings == list(features):
        return x
    for key in (str, fold):
        spellings: dict[str, list[str]] = {}
        for heading in headings:
            spellings.setdefault(key(heading), []).append(heading)
        found = [spellings.pop(key(name), []) for name in features]
        if all(len(matches) == 1 for matches in found):
            return x[[heading for (heading,) in found]]
    if not are_headings:
        return x
    name = next(name for name, matches in zip(features, found, strict=True) if len(matches) != 1)
    raise FixtronError(f"the model needs one column named {name!r}: name the columns as in training")
