"""Which columns of a file are features, which is the label, and which are left out."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from ..errors import FixtronError
from ..wording import counted
from .cells import LISTED, fold, listing

FEATURE, LABEL, DROPPED = "feature", "label", "dropped"
LABEL_HEADINGS = frozenset({"label", "labels", "class", "target"})
MATCH_HINT = (
    "give it the training file's columns or, unless it is the --test file, "
    "name the others with --label-column and --drop-columns"
)

Column = int | str
"""A column as users name it: by its heading, or by its number from 1."""

Headings = dict[int, str]
"""The heading, or "", of each column in use, by its position in the file from 0."""


@dataclass(frozen=True)
class Columns:
    """The role and the heading of each column of a training file, by which later files are read.

    Without `knows_row_names`, as in a version-1 model, a feature may be a column of row names.
    """

    roles: tuple[str, ...]
    headings: tuple[str, ...]
    knows_row_names: bool = True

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
        return f"column {_numbered(position, self.headings)}"


@dataclass(frozen=True)
class Request:
    """What the user asked of a file. `trained` is set when its rows must fit an earlier file's."""

    label_column: Column | None = None
    drop_columns: str | Sequence[Column] = ()
    drop_missing: bool = False
    header: bool | None = None
    encoding: str | None = None
    trained: Columns | None = None

    def select(self, headings: Headings, row_names: Set[int], empty: Set[int], implied: bool) -> Selection:
        """Columns of `row_names` and `empty` ones are left out unasked. `implied` is as in `Layout`."""
        dropped = self._dropped(headings, row_names)
        label = None if self.label_column is None else _find(self.label_column, headings, "--label-column")
        if label in dropped:
            raise FixtronError("--drop-columns names the label column: leave that one out")
        kept = [at for at in headings if at not in dropped and at != label]
        if self.trained is not None:
            wanted = [fold(heading) for heading in self.trained.headings_of(FEATURE)]
            if all(wanted) and len(set(wanted)) == len(wanted) and any(headings.values()):
                return _match_by_heading(self.trained, headings, kept, label, row_names | empty)
            spare = row_names | {at for at in empty if headings[at].startswith("Unnamed: ")}
            may_use_spare = implied and not self.trained.knows_row_names
            return _match_by_position(self.trained, headings, kept, label, spare, may_use_spare)
        features = [at for at in kept if at not in row_names and at not in empty]
        if label is None and features:
            label = features.pop()
            _require_plain_label(label, [at for at in kept if at in features or at > label], headings)
        if not features:
            raise FixtronError("no column is left for features: a row needs at least one, and a label")
        return Selection(headings, features, label)

    def kept_features(self, width: int) -> list[int]:
        """The features among the columns of a matrix whose labels are held apart from it."""
        headings = dict.fromkeys(range(width), "")
        dropped = self._dropped(headings)
        kept = [at for at in headings if at not in dropped]
        if self.trained is not None:
            return _match_by_position(self.trained, headings, kept, label=width).features
        if not kept:
            raise FixtronError("--drop-columns leaves no feature: keep at least one")
        return kept

    def _dropped(self, headings: Headings, row_names: Set[int] = frozenset()) -> set[int]:
        drops = self.drop_columns
        if isinstance(drops, str):
            drops = [drops] if drops in headings.values() else drops.split(",")
        by_number = {str(at + 1): at for at in row_names}  # even if another column is headed 1
        return {
            by_number[column] if column in by_number else _find(column, headings, "--drop-columns")
            for column in drops
        }


@lru_cache(maxsize=16)
def numbered_names(count: int, first: int = 1) -> tuple[str, ...]:
    return tuple(f"x{n}" for n in range(first, first + count))


def left_out_note(positions: list[int], headings: Headings, reason: str = "") -> list[str]:
    names = ", ".join(_numbered(at, headings) for at in positions[:LISTED])
    more = f" and {len(positions) - LISTED:,} more" * (len(positions) > LISTED)
    return [f"column{'s' * (len(positions) > 1)} {names}{more} left out{reason}"] if positions else []


def _numbered(position: int, headings: Headings) -> str:
    return f"{position + 1} ({headings[position]!r})" if headings.get(position) else str(position + 1)


def _require_plain_label(last: int, others: list[int], headings: Headings) -> None:
    """Asks when a heading casts doubt on the last filled column. The `others` past it are empty."""
    if fold(headings[last]) in LABEL_HEADINGS:
        return
    for at in others:
        if at < last and fold(headings[at]) in LABEL_HEADINGS:
            raise FixtronError(
                f"column {_numbered(at, headings)} looks like the labels, but is not the last: "
                f"add --label-column {headings[at]}, or --label-column {last + 1} for the last"
            )
        if at > last and fold(headings[last]) != "y" and not headings[at].startswith("Unnamed: "):
            raise FixtronError(
                f"column {_numbered(at, headings)} is empty: fill in its labels, "
                f"or add --label-column {last + 1} if they are in that column"
            )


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


def _match_by_position(
    trained: Columns,
    headings: Headings,
    kept: list[int],
    label: int | None,
    spare: Set[int] = frozenset(),
    may_use_spare: bool = False,
) -> Selection:
    """The file may lack the label, the dropped columns or both, and may have `spare` columns of its own."""
    features = trained.roles.count(FEATURE)
    lacking = [{LABEL, DROPPED}]
    lacking += [{LABEL}] if label is not None or len(kept) == len(headings) else []
    lacking += [{DROPPED}] if label is None else []
    lacking += [set()] if len(kept) == len(headings) and label is None else []
    shapes = {tuple(role for role in trained.roles if role not in lack) for lack in lacking}
    fitting = [dict(zip(kept, roles, strict=True)) for roles in shapes if len(roles) == len(kept)]
    fitting = [fit for fit in fitting if may_use_spare or all(fit.get(at) in (None, DROPPED) for at in spare)]
    kept = [at for at in kept if at not in spare]
    shapes = {roles for roles in shapes if len(roles) == len(kept) and DROPPED not in roles}
    fitting = fitting or [dict(zip(kept, roles, strict=True)) for roles in shapes]
    if not fitting:
        raise FixtronError(
            f"it has {counted(len(kept), 'column')} and the model has {counted(features, 'feature')}: "
            + (MATCH_HINT if len(kept) > features else "give it the training file's columns")
        )
    if len(fitting) > 1:
        raise FixtronError(
            f"it is not clear which of {len(headings):,} columns are the model's {features:,} features: "
            f"{MATCH_HINT}"
        )
    label = next((at for at, role in fitting[0].items() if role == LABEL), label)
    return Selection(headings, [at for at, role in fitting[0].items() if role == FEATURE], label)


def _match_by_heading(
    trained: Columns, headings: Headings, kept: list[int], label: int | None, spare: Set[int]
) -> Selection:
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
        candidates = [at for at in candidates if at not in spare]
        if len(candidates) > 1:
            unknown = listing(headings[at] for at in candidates)
            raise FixtronError(f"the model does not know the columns {unknown}: {MATCH_HINT}")
        label = candidates[0] if candidates else None
    return Selection(headings, features, label)
