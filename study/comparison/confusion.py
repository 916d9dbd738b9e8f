"""Confusion matrices: float beside one fixed-point setting."""

from typing import TYPE_CHECKING

import numpy as np

from ..drawing import panels
from .results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COUNTED_CLASSES, NAMED_CLASSES = 16, 30  # past these, the text would overlap


def confusion_matrices(comparison: Results) -> "Figure":
    names = [name if len(name) <= 16 else f"{name[:15]}…" for name in comparison.data.classes]
    rows = "training" if comparison.measure == "accuracy" else "held-out"
    figure, grid = panels(2, height=5)
    for axes, point in zip(grid, (comparison.reference, comparison.choice), strict=True):
        counts = point.first.confusion
        assert counts is not None
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # The square root makes a few stray rows visible beside a full diagonal.
        axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
        axes.set(title=f"{comparison.label(point)}, {rows} rows", xlabel="predicted", ylabel="true class")
        if len(names) <= NAMED_CLASSES:
            turn = 90 * (sum(map(len, names)) > 40)
            axes.set_xticks(range(len(names)), names, rotation=turn, parse_math=False)
            axes.set_yticks(range(len(names)), names, parse_math=False)
        for true, predicted in np.argwhere(counts) if len(names) <= COUNTED_CLASSES else ():
            colour = "white" if shares[true, predicted] > 0.4 else "black"
            count = f"{counts[true, predicted]:,}"
            axes.text(predicted, true, count, ha="center", va="center", fontsize=8, color=colour)
    return figure
