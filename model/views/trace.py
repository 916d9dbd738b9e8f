"""A traced run as the textbook's table: a line for each update, with the state that it left."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from ..learning.result import Result, Updates
from ..numbers.formats import Format
from ..numbers.rounding import round_scaled
from .facts import number

STATE_WIDTH = 80  # characters of a line, with their gaps
GAP = 3
MEASURED_UPDATES = 100

Columns = dict[str, list[str]]


def update_columns(result: Result) -> Columns:
    """The row of each update, its class if there are several, and the score that it had before."""
    assert result.trace is not None and result.mistakes is not None
    config, names = result.problem.config, result.problem.data.classes
    columns = {"row": list(map(str, result.mistakes))}
    if config.planes > 1:
        columns["class"] = [names[k] for k in result.trace.classes.tolist()]
    return columns | {"score": _texts(result.trace.scores, config.score_format)}


def state_columns(result: Result) -> Columns:
    """w, or alpha, and b after each update: those of its class. No columns if they do not fit on a line."""
    assert result.trace is not None
    config, data = result.problem.config, result.problem.data
    if (data.rows if config.form == "dual" else data.features) * (GAP + 1) > STATE_WIDTH:
        return {}
    first = _states(result, Updates(*(column[:MEASURED_UPDATES] for column in result.trace)))
    width = sum(GAP + max(map(len, [name, *texts])) for name, texts in first.items())
    return _states(result, result.trace) if width <= STATE_WIDTH else {}


def _states(result: Result, trace: Updates) -> Columns:
    """The loops log no weights, which would slow every run, so this adds up the logged rows' steps."""
    config, columns = result.problem.config, {}
    low, high = config.weight_format.min_code, config.weight_format.max_code

    def overflowing(code: int, step: int) -> int:
        total = code + step
        return (
            (total - low) % (high - low + 1) + low
            if config.overflow == "wrap"
            else min(max(total, low), high)
        )

    of_planes = [np.flatnonzero(trace.classes == plane) for plane in range(config.planes)]
    for name, held_in, starts, steps in _values(result, trace):
        codes = np.empty(len(steps), object)
        for start, updates in zip(starts, of_planes, strict=True):
            totals = accumulate(steps[updates], overflowing if result.overflows else None, initial=start)
            codes[updates] = list(totals)[1:]
        columns[name] = _texts(codes, held_in)
    return columns


def _values(result: Result, trace: Updates) -> Iterator[tuple[str, Format, tuple[int, ...], np.ndarray]]:
    """Each value's name and format, its first code in each plane, and what each update adds to it."""
    problem, config = result.problem, result.problem.config
    signs, size = problem.signs[trace.classes, trace.rows].astype(object), config.features + 1
    zeros = (0,) * config.planes
    if config.form == "dual":
        rows = problem.data_rows(trace.rows)
        for row in range(problem.data.rows):
            yield (
                f"alpha[{row}]",
                config.alpha_format,
                zeros,
                (rows == row).astype(object) * config.alpha_step,
            )
    else:
        for j, codes in enumerate(problem.codes.T):
            steps = round_scaled(codes.astype(object), config.step_scale, config.rounding)
            yield f"w{j + 1}", config.weight_format, config.raw_init[j::size], signs * steps[trace.rows]
    starts = zeros if config.form == "dual" else config.raw_init[size - 1 :: size]
    yield "b", config.weight_format, starts, signs * round_scaled(1, config.bias_scale, config.rounding)


def _texts(codes: np.ndarray, held_in: Format) -> list[str]:
    codes = codes.astype(np.int64) if held_in.width <= 64 else codes
    distinct, places = np.unique(codes, return_inverse=True)  # a long run repeats its values
    return list(np.array([number(held_in.value(code)) for code in distinct.tolist()], object)[places])
