"""Which columns of a file are features, which is the label, and which are left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..errors import FixtronError
from ..wording import counted
from .cells import fold, listing

FEATURE, LABEL, DROPPED = "feature", "label", "dropped"

Column = int | str
"""A column as users name it: by its heading, or by its number from 1."""

Headings = dict[int, str]
"""The heading, or "", of each column in use, by its position in the file from 0."""


@dataclass(frozen=True)
class Columns:
    """The role and the heading of each column of a training file, by which later files are read."""

    roles: tuple[str, ...]
    headings: tuple[str, ...]

    @classmethod
    def plain(cls, width: int, features: Iterable[int]) -> "Columns":
        """`width` columns without headings, of which these are features, and then the label."""
        return Selection(dict.fromkeys(range(width + 1), ""), list(features), width).columns

    @classmethod
    def named(cls, features: Sequence[str]) -> "Columns":
        """Features with these headings, and then the label."""
        return cls((FEATURE,) * len(features) + (LABEL,), (*features, ""))

    def headings_of(self, role: str) -> list[str]:
        return [heading for heading, its in zip(self.headings, self.roles, strict=True) if its == role]


@dataclass(frozen=True)
class Selection:
    """Positions in a file."""

    headings: Headings
    features: list[int]
    label: int | None

    @property
    def columns(self) -> Columns:
        roles = dict.fromkeys(self.features, FEATURE) | {self.label: LABEL}
        return Columns(tuple(roles.get(at, DROPPED) for at in self.headings), tuple(self.headings.values()))

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(self.headings[at] or f"x{n}" for n, at in enumerate(self.features, 1))

    def describe(self, position: int) -> str:
        heading = self.headings.get(position)
        return f"column {position + 1}" + (f" ({heading!r})" if heading else "")


@dataclass(frozen=True)
class Request:
    """What the user asked of a file. `trained` is set when its rows must fit an earlier file's."""

    label_column: Column | None = None
    drop_columns: str | Sequence[Column] = ()
    drop_missing: bool = False
    header: bool | None = None
    encoding: str | None = None
    trained: Columns | None = None

    def select(self, headings: Headings) -> Selection:
        dropped = self._dropped(headings)
        label = None if self.label_column is None else _find(self.label_column, headings, "--label-column")
        if label in dropped:
            raise FixtronError("--drop-columns names the label column: leave that one out")
        kept = [at for at in headings if at not in dropped and at != label]
        if self.trained is not None:
            return _match(self.trained, headings, kept, label)
        if label is None and kept:
            label = kept.pop()
        if not kept:
            raise FixtronError("no column is left for features: a row needs at least one, and a label")
        return Selection(headings, kept, label)

    def kept_features(self, width: int) -> list[int]:
        """The features among the columns of a matrix whose labels are held apart from it."""
        headings = dict.fromkeys(range(width), "")
        dropped = self._dropped(headings)
        kept = [at for at in headings if at not in dropped]
        if self.trained is not None:
            return _match(self.trained, headings, kept, label=width).features
        if not kept:
            raise FixtronError("--drop-columns leaves no feature: keep at least one")
        return kept

    def _dropped(self, headings: Headings) -> set[int]:
        drops = self.drop_columns
        if isinstance(drops, str):
            drops = [drops] if drops in headings.values() else drops.split(",")
        return {_find(column, headings, "--drop-columns") for column in drops}


@lru_cache(maxsize=16)
def numbered_names(count: int, first: int = 1) -> tuple[str, ...]:
    return tuple(f"x{n}" for n in range(first, first + count))


def _find(column: Column, headings: Headings, option: str) -> int:
    text = str(column).strip()
    named = [at for at, heading in headings.items() if heading and heading == column]
    named = named or [at for at, heading in headings.items() if heading and fold(heading) == fold(text)]
    numbered = [at for at in headings if str(at + 1) == text]
    found = numbered if isinstance(column, int) else sorted({*named, *numbered})
    if len(found) > 1:
        numbers = " or ".join(str(at + 1) for at in found)
        raise FixtronError(
            f"{option} {text!r} could be column {numbers}: give each its own name in the header"
        )
    if not found:
        names = f", or one of {listing(headings.values())}" if any(headings.values()) else ""
        span = f"from {min(headings) + 1} to {max(headings) + 1}"
        raise FixtronError(f"{option} {text!r} is no column: give a number {span}{names}")
    return found[0]


def _match(trained: Columns, headings: Headings, kept: list[int], label: int | None) -> Selection:
    """The columns that stand for those of the training file: by heading where both have them."""
    wanted = [fold(heading) for heading in trained.headings_of(FEATURE)]
    if all(wanted) and len(set(wanted)) == len(wanted) and any(headings.values()):
        return _match_by_heading(trained, headings, kept, label)

    bare = (FEATURE,) * len(wanted)
    unlabelled = tuple(role for role in trained.roles if role != LABEL)
    if label is not None:
        shapes = {bare, unlabelled}
    elif len(kept) < len(headings):
        shapes = {bare, tuple(role for role in trained.roles if role != DROPPED)}
    else:
        shapes = {bare, unlabelled, trained.roles, tuple(role for role in trained.roles if role != DROPPED)}
    fitting = [roles for roles in shapes if len(roles) == len(kept)]
    if not fitting:
        remedy = (
            "leave out the others with --drop-columns" if len(kept) > len(wanted) else "use the same ones"
        )
        raise FixtronError(
            f"it has {counted(len(kept), 'column')} and the model has {counted(len(wanted), 'feature')}: "
            f"{remedy}"
        )
    if len(fitting) > 1:
        raise FixtronError(
            f"it is not clear which of {len(headings):,} columns are the model's {len(wanted):,} features: "
            "name any others with --label-column and --drop-columns"
        )
    roles = dict(zip(kept, fitting[0], strict=True))
    label = next((at for at in kept if roles[at] == LABEL), label)
    return Selection(headings, [at for at in kept if roles[at] == FEATURE], label)


def _match_by_heading(trained: Columns, headings: Headings, kept: list[int], label: int | None) -> Selection:
    places: dict[str, list[int]] = {}
    for at in kept:
        places.setdefault(fold(headings[at]), []).append(at)
    features = []
    for heading in trained.headings_of(FEATURE):
        found = places.pop(fold(heading), [])
        if len(found) != 1:
            raise FixtronError(
                f"the model needs one column named {heading!r}, and the header has {len(found)}: "
                "name the columns as in the training file"
            )
        features += found
    if label is None:
        for heading in trained.headings_of(DROPPED):
            places.pop(fold(heading), None)
        others = [at for found in places.values() for at in found]
        candidates = places.get(fold(trained.headings_of(LABEL)[0]), others)
        if len(candidates) > 1:
            raise FixtronError(
                f"the model does not know the columns {listing(headings[at] for at in candidates)}: "
                "name them with --label-column and --drop-columns"
            )
        label = candidates[0] if candidates else None
    return Selection(headings, features, label)
