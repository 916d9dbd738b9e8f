"""The options of a run, as `configure`, `prepare` and `train` take them. docs/arithmetic.md defines each."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TypedDict

from ..errors import FixtronError
from .formats import Format, Number


class RuleOptions(TypedDict, total=False):
    """What `configure` takes. None, where it is allowed, is the same as leaving the option out."""

    weight_format: str | Format | None
    form: str
    degree: int
    order: str
    rate: Number
    bias_rate: Number | None
    update_margin: Number
    rounding: str
    overflow: str
    init: str | Sequence[Number] | None
    max_epochs: int
    pocket: bool
    capacity: int | None


class TrainingOptions(RuleOptions, total=False):
    """What `prepare` takes, and so every function that trains. Here `update_margin` may be `"auto"`."""

    input_format: str | Format | None
    shuffle: int | None


def require_known(names: Iterable[str], options: type) -> None:
    """Refuse a name that is not a key of the TypedDict `options`."""
    known = options.__annotations__
    for name in names:
        if name not in known:
            close = get_close_matches(name, known, n=1)
            remedy = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
            raise FixtronError(f"there is no option {name}: {remedy}")
