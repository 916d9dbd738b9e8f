"""What to change when the formats are not at fault: the rule, the row order, or the columns."""

import numpy as np

from ..model import Dataset, Problem
from ..model.data.columns import DROPPED, FEATURE
from ..model.numbers.defaults import exact_weight_format
from .tables import and_list

SWAMPS = 100  # times the size of the smaller columns
FAR_FROM_ONE = 1000  # times larger or smaller than the 1 that the bias multiplies
NAMED_COLUMNS = 3


def for_inseparable(problem: Problem, is_float: bool) -> str:
    """Ways to better weights, and then to a surface that may separate the rows."""
    config, flags, remedies = problem.config, [], []
    if config.order != "cyclic":
        flags.append("--order cyclic")  # a restart never gets past the first rows that conflict
    if not config.update_margin:
        flags.append("--update-margin auto")
    is_sorted = problem.permutation is None and _is_sorted_by_class(problem.data)
    if is_sorted:
        flags.append("--shuffle 1")
    is_exact = is_float or config.weight_format == exact_weight_format(config)
    if flags:
        notes = " (the rows are sorted by class)" * is_sorted
        if config.form == "primal" and not (config.update_margin or is_exact):
            notes += " and leave out --weight-format"  # a margin makes the weights larger
        remedies.append(f"for better weights add {' '.join(flags)}{notes}")
    else:
        remedies.append("judge the weights by their accuracy on held-out rows")
    if config.form == "primal" and not (config.pocket or config.update_margin):
        remedies.append(
            f"keep the best weights with {'--order cyclic ' * (config.order != 'cyclic')}--pocket"
        )
    if config.degree < 3:
        primal_only = {
            "--pocket": config.pocket,
            "starting weights": config.init,
            "--weight-format": config.form == "primal" and not is_exact,
        }
        given = [name for name, is_given in primal_only.items() if is_given]
        without = f" without {and_list(given)}" if given else ""
        remedies.append(f"try --form dual --degree {config.degree + 1}{without}")
    return ", or ".join(remedies)


def _is_sorted_by_class(data: Dataset) -> bool:
    """Whether the label changes at under a quarter of the places where it would in a random order."""
    shares = np.array(data.class_counts) / data.rows
    return bool(4 * np.count_nonzero(np.diff(data.y)) < (data.rows - 1) * (1 - shares @ shares))


def for_uneven_columns(problem: Problem) -> str | None:
    """The columns whose size makes learning slow, if there are any, and the remedy."""
    data = problem.data
    peaks = np.maximum(-data.x.min(axis=0), data.x.max(axis=0))
    if data.scaling or not peaks.any():
        return None
    how = "train afresh with" if problem.config.init else "add"  # saved weights keep their own columns
    remedy = f"{how} --scale standard" + " and leave out --input-format" * problem.input_format_named
    usual = np.quantile(peaks[peaks > 0], 0.25, method="lower")
    large = [n for n in np.argsort(-peaks, kind="stable").tolist() if peaks[n] >= SWAMPS * usual]
    if not large:
        if 1 / FAR_FROM_ONE < usual < FAR_FROM_ONE:
            return None
        return f"values near {_size(usual)} are far from the 1 that the bias multiplies: {remedy}"

    names = [f"{data.feature_names[n]} (up to {_size(peaks[n])})" for n in large[:NAMED_COLUMNS]]
    if len(large) > NAMED_COLUMNS:
        names.append(f"{len(large) - NAMED_COLUMNS:,} more")
    elif drop := _drop_columns(data, large):
        remedy += f", or {drop} if {'it is no feature' if len(large) == 1 else 'they are no features'}"
    verb = "swamps" if len(large) == 1 else "swamp"
    return f"{and_list(names)} {verb} columns that stay within about {_size(usual)}: {remedy}"


def _size(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"


def _drop_columns(data: Dataset, features: list[int]) -> str | None:
    """The option that leaves out these features of a file, and the columns that are already left out."""
    if data.columns is None:
        return None
    roles, headings = data.columns.roles, data.columns.headings
    places = [at for at, role in enumerate(roles) if role == FEATURE]
    dropped = sorted([at for at, role in enumerate(roles) if role == DROPPED] + [places[n] for n in features])

    def name(at: int) -> str:
        is_plain = headings[at].isidentifier() and headings.count(headings[at]) == 1
        return headings[at] if is_plain else str(at + 1)

    return f"--drop-columns {','.join(map(name, dropped))}"
