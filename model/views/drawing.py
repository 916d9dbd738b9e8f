"""What all figures share. Nothing here touches pyplot, so no window opens and no global setting changes."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset, class_numbers
from ..learning.perceptron import Perceptron
from ..learning.planes import each_plane, from_planes
from ..numbers.formats import Format

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct to colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
COLOURS = (RED, ORANGE, GREEN, PURPLE, BLUE, SKY)
FLOAT: dict[str, Any] = {"color": "black", "linestyle": (0, (4, 3)), "linewidth": 1.2, "zorder": 4}
FIXED: dict[str, Any] = {"color": RED, "linewidth": 2}

DRAWN_ROWS = 2000
CONTOUR_POINTS = 100
NAMED_CLASSES = 12  # in a legend
COUNTED_CELLS, NAMED_CELLS = 16, 30  # across a confusion matrix; past these, the text would overlap


def panels(count: int, columns: int = 3, height: float = 3.6, **shared: Any) -> "tuple[Figure, list[Axes]]":
    """A figure of `count` panels, `columns` to a row."""
    from matplotlib.figure import Figure

    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(10.5, height * rows), layout="constrained")
    vars(figure)["_repr_png_"] = partial(_png, figure)  # so that a notebook shows it without pyplot
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9, labelbottom=True)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def legend_below(figure: "Figure") -> None:
    """One legend for all panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = max(1, min(len(entries), 8, 140 // (max(map(len, entries)) + 5)))
    legend = figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def sample(data: Dataset) -> Dataset:
    """As many rows as a scatter plot can show."""
    if data.rows <= DRAWN_ROWS:
        return data
    return data.take(np.random.default_rng(0).choice(data.rows, DRAWN_ROWS, replace=False))


def draw_rows(axes: "Axes", data: Dataset) -> None:
    """Scatter the first two features, and fix the view on them so that no boundary moves it."""
    data = sample(data)
    few = data.rows < 50
    style: dict[str, Any] = {"s": 70, "zorder": 5} if few else {"s": 9, "alpha": 0.6, "rasterized": True}
    across, up = data.x[:, 0], data.x[:, 1] if data.features > 1 else np.zeros(data.rows)
    numbers = class_numbers(data.y, len(data.classes))
    looks = zip(np.unique(numbers), cycle((SKY, ORANGE, GREEN, PURPLE, "0.5")), cycle("o^sD"), strict=False)
    for number, colour, marker in looks:
        rows = numbers == number
        label = f"class {data.classes[number]}" if len(data.classes) <= NAMED_CLASSES else None
        axes.scatter(across[rows], up[rows], c=colour, marker=marker, lw=0, label=label, **style)
    axes.margins(0.4 if few else 0.05)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    axes.set_xlabel(data.feature_names[0], parse_math=False)
    if data.features > 1:
        axes.set_ylabel(data.feature_names[1], parse_math=False)


def draw_boundary(axes: "Axes", model: Perceptron, label: str | None = None, **style: Any) -> None:
    """Where the prediction changes, for inputs of any precision."""
    if model.weights is not None and model.config.planes == 1:
        draw_line(axes, [*model.weights, model.bias], label=label, **style)
        return
    across, up = np.meshgrid(
        *(np.linspace(*view, CONTOUR_POINTS) for view in (axes.get_xlim(), axes.get_ylim()))
    )
    scores = _in_reals(model).scores(np.column_stack([across.ravel(), up.ravel()]))
    axes.plot([], [], label=label, **style)
    for lead in [scores] if scores.ndim == 1 else _leads(scores):
        if lead.min() < 0 < lead.max():
            axes.contour(across, up, lead.reshape(across.shape), [0]).set(**style, facecolor="none")


def _leads(scores: np.ndarray) -> Iterator[np.ndarray]:
    """Each winning class's score less the best of the later ones, where no earlier one wins.

    So a border between two classes is drawn once, and keeps its dashes.
    """
    winners = scores.argmax(axis=1)
    for number in np.unique(winners)[:-1]:
        yield np.ma.masked_where(winners < number, scores[:, number] - scores[:, number + 1 :].max(axis=1))


def draw_line(axes: "Axes", state: Any, **style: Any) -> None:
    """The line w.x + b = 0 of one or two weights, then the bias. Zero weights have none."""
    normal, bias = np.append(state[:-1], 0)[:2], state[-1]
    if normal.any():
        nearest = -bias * normal / (normal @ normal)
        slope = -normal[0] / normal[1] if normal[1] else np.inf
        axes.axline(tuple(nearest), slope=slope, **style)


def _in_reals(model: Perceptron) -> Perceptron:
    if model.is_float:
        return model
    config, real = model.config, replace(model, raw_bias=model.bias, is_float=True)
    if model.support is None:
        return replace(real, raw_weights=tuple(model.weights or ()))
    alpha = [tuple(map(config.alpha_format.value, plane)) for plane in each_plane(config, model.signed_alpha)]
    support = np.ldexp(model.support.astype(float), -config.input_format.fraction_bits)
    return replace(real, support=support, signed_alpha=from_planes(config, alpha))


def draw_confusion(axes: "Axes", counts: np.ndarray, classes: Sequence[str], title: str) -> None:
    """A shade is the share of its class's rows."""
    names = [name if len(name) <= 16 else f"{name[:15]}…" for name in classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The square root makes a few stray rows visible beside a full diagonal.
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="predicted", ylabel="true class")
    if len(names) <= NAMED_CELLS:
        turn = 90 * (sum(map(len, names)) > 40)
        axes.set_xticks(range(len(names)), names, rotation=turn, parse_math=False)
        axes.set_yticks(range(len(names)), names, parse_math=False)
    for true, predicted in np.argwhere(counts) if len(names) <= COUNTED_CELLS else ():
        colour = "white" if shares[true, predicted] > 0.4 else "black"
        count = f"{counts[true, predicted]:,}"
        axes.text(predicted, true, count, ha="center", va="center", fontsize=8, color=colour)


class Range(NamedTuple):
    """The least and the most that some values `reached`, and the format that holds them, if any does."""

    label: str
    reached: tuple[float, float]
    limits: Format | None
    overflowed: bool = False


def range_bars(ranges: Sequence[Range], quantity: str) -> "Figure":
    figure, (axes,) = panels(1, height=1.3 + 0.2 * len(ranges))
    for row, (_, reached, limits, overflowed) in enumerate(ranges):
        if limits:
            low, high = limits.value(limits.min_code), limits.value(limits.max_code)
            axes.barh(row, high - low, 0.8, low, color="0.87", label="the format's range")
        colour, label = (RED, "overflowed") if overflowed else (BLUE, "reached")
        axes.plot(reached, [row, row], color=colour, marker="|", linewidth=2.5, label=label)
    axes.set_yticks(range(len(ranges)), [each.label for each in ranges])
    axes.set_xscale("symlog", linthresh=1)
    axes.locator_params("x", numticks=11)
    axes.use_sticky_edges = False
    axes.set(xlabel=quantity, ylim=(len(ranges) - 0.4, -0.6))
    legend_below(figure)
    return figure


def _png(figure: "Figure") -> bytes:
    save(figure, image := BytesIO(), "png")
    return image.getvalue()


def save(figure: "Figure", target: Path | IO[bytes], kind: str) -> None:
    """As `png` or `svg`. The same figure gives the same bytes."""
    from matplotlib import rc_context

    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixtron"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # SVG text is drawn by the browser, in any script
        figure.savefig(target, format=kind, dpi=100, metadata={"Date": None} if kind == "svg" else None)
