"""A result in a notebook: its HTML view and its charts. `Result` calls these, so here it is only a type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import FixtronError
from ..numbers.config import require_choice
from .drawing import (
    FIXED,
    FLOAT,
    Range,
    draw_boundary,
    draw_confusion,
    draw_rows,
    legend_below,
    panels,
    range_bars,
)
from .facts import problem_facts, result_facts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .. import Result


def notebook_facts(result: Result) -> dict[str, Any]:
    facts = problem_facts(result.problem) | result_facts(result, "as_dict()")
    return {name: text for name, text in facts.items() if not (result.is_float and name.endswith(" format"))}


def plot_result(result: Result, chart: str | None) -> Figure:
    problem, trace = result.problem, result.trace
    if not problem.data.is_labelled:
        raise FixtronError("these rows have no labels, so there is nothing to draw")
    charts = {
        "boundary": (_boundary, problem.data.features == 2, "rows of 2 features"),
        "confusion": (_confusion, True, ""),
        "epochs": (_epochs, trace and len(trace.checks) == result.updates, "a result of train(trace=True)"),
        "weight-ranges": (_weight_ranges, result.raw_range, "weights from train(ranges=True)"),
    }
    if chart is None:
        chart = "boundary" if charts["boundary"][1] else "confusion"
    require_choice("the chart", chart, tuple(charts))
    draw, applies, needs = charts[chart]
    if not applies:
        raise FixtronError(f"the {chart} chart needs {needs}")
    return draw(result)


def _boundary(result: Result) -> Figure:
    figure, (axes,) = panels(1, height=5)
    figure.set_figwidth(6.5)
    draw_rows(axes, result.problem.data)
    draw_boundary(axes, result.model, _label(result), **FLOAT if result.is_float else FIXED)
    legend_below(figure)
    return figure


def _confusion(result: Result) -> Figure:
    data = result.problem.data
    matrices = {data.name: result.confusion}
    if result.test_confusion is not None:
        matrices["held-out rows"] = result.test_confusion
    figure, grid = panels(len(matrices), height=5)
    figure.set_figwidth(5.25 * len(matrices))
    for axes, (title, counts) in zip(grid, matrices.items(), strict=True):
        draw_confusion(axes, counts, data.classes, title)
    return figure


def _epochs(result: Result) -> Figure:
    assert result.trace is not None
    rows = result.problem.data.rows
    counts = np.bincount(result.trace.checks // rows, minlength=-(-result.checks // rows))
    figure, (axes,) = panels(1)
    axes.plot(np.arange(len(counts)) + 1, counts, marker=".", markevery=[-1], **FIXED)
    axes.set(xlabel="epoch", ylabel="updates", ylim=(-0.05 * counts.max(initial=1), None))
    axes.locator_params(integer=True)
    return figure


def _weight_ranges(result: Result) -> Figure:
    limits = None if result.is_float else result.problem.config.weight_format
    reached = Range(_label(result), result.weight_range or (0, 0), limits, result.overflows > 0)
    return range_bars([reached], "weight or bias")


def _label(result: Result) -> str:
    config = result.problem.config
    weights = f", {config.weight_format} weights" if config.form == "primal" else ""
    return "float64" if result.is_float else f"{config.input_format} inputs{weights}"
