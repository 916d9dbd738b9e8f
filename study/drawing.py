"""What all figures share. Nothing here touches pyplot, so no window opens and no global setting changes."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from ..model import Dataset, Perceptron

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


def panels(count: int, columns: int = 3, height: float = 3.6, **shared: Any) -> "tuple[Figure, list[Axes]]":
    """A figure of `count` panels, `columns` to a row."""
    from matplotlib.figure import Figure

    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(10.5, height * rows), layout="constrained")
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
    for sign, name, colour, marker in zip((-1, 1), data.classes, (SKY, ORANGE), "o^", strict=True):
        rows = data.y == sign
        axes.scatter(across[rows], up[rows], c=colour, marker=marker, lw=0, label=f"class {name}", **style)
    axes.margins(0.4 if few else 0.05)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    axes.set_xlabel(data.feature_names[0], parse_math=False)
    if data.features > 1:
        axes.set_ylabel(data.feature_names[1], parse_math=False)


def draw_boundary(axes: "Axes", model: Perceptron, label: str | None = None, **style: Any) -> None:
    """The curve on which the score is zero, for inputs of any precision."""
    if model.weights is not None:
        draw_line(axes, [*model.weights, model.bias], label=label, **style)
        return
    across, up = np.meshgrid(
        *(np.linspace(*view, CONTOUR_POINTS) for view in (axes.get_xlim(), axes.get_ylim()))
    )
    scores = _in_reals(model).scores(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    axes.plot([], [], label=label, **style)
    if scores.min() < 0 < scores.max():
        axes.contour(across, up, scores, [0]).set(**style, facecolor="none")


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
    assert model.support is not None
    config = model.config
    return replace(
        model,
        raw_bias=model.bias,
        support=np.ldexp(model.support.astype(float), -config.input_format.fraction_bits),
        signed_alpha=tuple(map(config.alpha_format.value, model.signed_alpha)),
        is_float=True,
    )


def save(figure: "Figure", target: Path | IO[bytes], kind: str) -> None:
    """As `png` or `svg`. The same figure gives the same bytes."""
    from matplotlib import rc_context

    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixtron"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # SVG text is drawn by the browser, in any script
        figure.savefig(target, format=kind, dpi=100, metadata={"Date": None} if kind == "svg" else None)
