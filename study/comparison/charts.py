"""The figures of a comparison."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...model import Format
from ...model.numbers.quantising import quantise
from ...model.views.drawing import (
    COLOURS,
    FLOAT,
    Range,
    draw_boundary,
    draw_confusion,
    draw_rows,
    legend_below,
    panels,
    range_bars,
    sample,
)
from .results import Point, Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TITLES = {"accuracy": "Training accuracy", "held_out_accuracy": "Held-out accuracy", "updates": "Updates"}


class Chart(NamedTuple):
    title: str
    caption: str
    draw: "Callable[[Results], Figure]"


def charts(comparison: Results) -> dict[str, Chart]:
    """Each chart that applies, by name."""
    config = comparison.reference.first.model.config
    found = {
        "word-lengths": Chart(
            "Accuracy and updates against word length",
            "With several row orders, a line is the median and its band runs from the least to the most.",
            word_lengths,
        ),
        "heat-map": Chart(
            "Input bits against weight bits",
            "Each cell gives the accuracy and the updates. Over several orders these are medians, "
            "and limit means that some order reached it.",
            heat_map,
        ),
    }
    if config.planes > 1:
        found["confusion"] = Chart(
            "Which classes are confused",
            "The first row order, in float and at the setting that the conclusion names. "
            "A shade is the share of its class's rows.",
            confusion_matrices,
        )
    found["epochs"] = Chart(
        "Updates per epoch",
        "The first row order. A line ends where its run stops, and late epochs are averaged in spans.",
        updates_per_epoch,
    )
    if config.form == "primal":
        found["weight-ranges"] = Chart(
            "Weight ranges against the format's limits",
            "The least and the most that any weight or the bias reached, before it saturated or wrapped.",
            weight_ranges,
        )
    if config.features == 2:
        found["boundaries"] = Chart(
            "Boundaries", "Each panel shows the rows as its input format holds them.", boundaries
        )
    return found


def word_lengths(comparison: Results) -> "Figure":
    across = "input_format" if comparison.varies("input_format") else "weight_format"
    measures = [name for name in TITLES if comparison.reference.spread(name)]
    figure, grid = panels(len(measures))

    def width(point: Point) -> int:
        return int(getattr(point.first.model.config, across).width)

    for axes, measure in zip(grid, measures, strict=True):
        for style, points in _series(comparison, apart_from=across):
            points = sorted(points, key=width)
            widths = [width(point) for point in points]
            least, middle, most = (
                [point.statistic(measure, name) for point in points] for name in ("min", "median", "max")
            )
            axes.plot(widths, middle, marker="o", markersize=2.2 * style["linewidth"], **style)
            axes.fill_between(widths, least, most, color=style["color"], alpha=0.12, linewidth=0)
        axes.axhline(comparison.reference.statistic(measure), label="float64", **FLOAT)
        axes.set(title=TITLES[measure], xlabel=across.replace("_format", " bits"))
        axes.set_xticks(sorted({width(point) for point in comparison.fixed}))
        if measure == "updates":
            _count_axis(axes)
        else:
            worst = min(axes.dataLim.y0, 0.99)
            axes.set_ylim(worst - 0.05 * (1 - worst), min(axes.get_ylim()[1], 1 + 0.05 * (1 - worst)))
            axes.yaxis.set_major_formatter(_percent)
    legend_below(figure)
    return figure


def heat_map(comparison: Results) -> "Figure":
    """A map for each pair of rounding and overflow mode."""
    from matplotlib.ticker import FuncFormatter

    measure = comparison.measure
    inputs = list(_grouped(comparison.fixed, "input_format").values())
    weights = list(_grouped(comparison.fixed, "weight_format").values())
    modes = _grouped(comparison.fixed, "rounding", "overflow")
    shares = {point: point.statistic(measure) for point in comparison.fixed}
    most = max(*shares.values(), comparison.reference.statistic(measure), 0.01)
    least = min(*shares.values(), most - 0.01)
    columns = 2 if len(weights) < 4 else 1
    figure, grid = panels(len(modes), columns, height=1.2 + 0.55 * len(inputs))
    for axes, points in zip(grid, modes.values(), strict=True):
        cells = np.empty((len(inputs), len(weights)))
        for point in points:
            row, column = (
                next(n for n, each in enumerate(axis) if point in each) for axis in (inputs, weights)
            )
            cells[row, column] = shares[point]
            limited = any(trial.measures["stop"] == "limit" for trial in point.trials)
            text = f"{shares[point]:.2%}\n{point.statistic('updates'):,.0f}{', limit' * limited}"
            colour = "white" if shares[point] < least + 0.35 * (most - least) else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=9, color=colour)
        image = axes.imshow(cells, cmap="OrRd_r", vmin=least, vmax=most, aspect="auto")
        axes.set_xticks(range(len(weights)), [_sized(each[0].setting["weight_format"]) for each in weights])
        axes.set_yticks(
            range(len(inputs)), [_sized(each[0].first.model.config.input_format) for each in inputs]
        )
        axes.set(
            xlabel="weights", ylabel="inputs", title=_describe(comparison, points[0], "rounding", "overflow")
        )
    figure.colorbar(image, ax=grid, label=TITLES[measure], format=FuncFormatter(_percent))
    return figure


def confusion_matrices(comparison: Results) -> "Figure":
    rows = "training" if comparison.measure == "accuracy" else "held-out"
    figure, grid = panels(2, height=5)
    for axes, point in zip(grid, (comparison.reference, comparison.choice), strict=True):
        assert point.first.confusion is not None
        title = f"{comparison.label(point)}, {rows} rows"
        draw_confusion(axes, point.first.confusion, comparison.data.classes, title)
    return figure


def updates_per_epoch(comparison: Results) -> "Figure":
    figure, grid = _panels_by_input(comparison, sharex=True, sharey=True)
    last_epoch = max(point.first.epochs[-1] for point in (comparison.reference, *comparison.fixed))
    for axes, lines in grid:
        for style, point in lines:
            axes.plot(point.first.epochs, point.first.mistakes, marker=".", markevery=[-1], **style)
        axes.set(xscale="log", xlabel="epoch", ylabel="updates")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_xlim(0.9, 1.2 * max(10, last_epoch))
    for axes, _ in grid:
        _count_axis(axes)
    legend_below(figure)
    return figure


def weight_ranges(comparison: Results) -> "Figure":
    ranges = [
        Range(
            comparison.label(point),
            point.first.weight_range or (0, 0),
            None if point is comparison.reference else point.first.model.config.weight_format,
            bool(point.first.measures.get("overflows")),
        )
        for point in (comparison.reference, *comparison.fixed)
    ]
    return range_bars(ranges, "weight or bias")


def boundaries(comparison: Results) -> "Figure":
    figure, grid = _panels_by_input(comparison)
    data = sample(comparison.data)
    for axes, lines in grid:
        inputs = lines[0][1].first.model.config.input_format
        draw_rows(axes, replace(data, x=quantise(data.x, inputs)[0] * inputs.value(1)))
        for style, point in lines:
            draw_boundary(axes, point.first.model, **style)
    legend_below(figure)
    return figure


def _panels_by_input(
    comparison: Results, **shared: Any
) -> "tuple[Figure, list[tuple[Axes, list[tuple[dict[str, Any], Point]]]]]":
    """A panel for each input format, with the style and the point of each of its lines, float last."""
    styles = {point: style for style, points in _series(comparison, "input_format") for point in points}
    groups = list(_grouped(comparison.fixed, "input_format").values())
    figure, grid = panels(len(groups), columns=2 if len(groups) == 4 else 3, height=3.3, **shared)
    for axes, points in zip(grid, groups, strict=True):
        axes.set_title(fill(points[0].first.model.config.input_format.describe(), 42), fontsize=10)
    real = (FLOAT | {"label": "float64"}, comparison.reference)
    lines = [[*((styles[point], point) for point in points), real] for points in groups]
    return figure, list(zip(grid, lines, strict=True))


def _series(comparison: Results, apart_from: str) -> Iterator[tuple[dict[str, Any], list[Point]]]:
    """The points that differ only in one setting, with a line style for each such group."""
    others = [name for name in comparison.fixed[0].setting if name != apart_from]
    for n, points in enumerate(_grouped(comparison.fixed, *others).values()):
        turn, place = divmod(n, len(COLOURS))
        label = _describe(comparison, points[0], *others) or "fixed point"
        dashes = ("-", ":", "-.")[turn % 3]
        width = 3.2 - 0.45 * place  # lines often coincide, so each is thinner than the one beneath it
        yield {"color": COLOURS[place], "linestyle": dashes, "linewidth": width, "label": label}, points


def _grouped(points: list[Point], *names: str) -> dict[tuple[Any, ...], list[Point]]:
    groups: dict[tuple[Any, ...], list[Point]] = {}
    for point in points:
        groups.setdefault(tuple(point.setting[name] for name in names), []).append(point)
    return groups


def _describe(comparison: Results, point: Point, *names: str) -> str:
    """Those of these settings that differ across the grid."""
    return ", ".join(
        f"{point.setting[name] or 'default'}{' weights' * (name == 'weight_format')}"
        for name in names
        if comparison.varies(name)
    )


def _sized(chosen: Format | None) -> str:
    return f"{chosen}\n{chosen.width} bits" if chosen else "default\n(exact)"


def _percent(share: float, _: object) -> str:
    return f"{100 * share:g}%"


def _count_axis(axes: "Axes") -> None:
    """Logarithmic where the counts span decades, with room for zero."""
    least, most = axes.dataLim.intervaly
    if most > 30 * max(least, 2):
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
        axes.set_ylim(least / 2 - 0.2, 2 * most)
    axes.yaxis.set_major_formatter("{x:,.10g}")
