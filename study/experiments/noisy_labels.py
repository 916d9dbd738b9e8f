"""Experiments on the update margin, on rows with wrong labels."""

from typing import Any

import numpy as np

from ...model import Dataset, Format, Perceptron, learn_online, load, prepare
from ...model.views.drawing import BLUE, GREEN, RED, legend_below, panels
from ..folds import train_either
from ..tables import Table, and_list, percent
from .findings import Findings

DRAWS, FEATURES, NOISE = 30, 16, 0.1
ROWS, TEST_ROWS, EPOCHS = 1000, 4000, 50
WIDTHS = range(4, 9)
RULES: dict[str, tuple[dict[str, Any], str]] = {
    "plain": ({}, RED),
    "pocket": ({"pocket": True}, BLUE),
    "margin": ({"update_margin": "auto"}, GREEN),
}

STREAM_ROWS, STREAM_FEATURES, PERIOD, WINDOW = 40_000, 8, 20_000, 1000
STREAM_INPUTS, STREAM_WEIGHTS = Format(1, 7), Format(9, 7)


def margin() -> Findings:
    draws = [_noisy_draw(seed) for seed in range(DRAWS)]
    formats = {"float": None} | {f"{width} bits": Format(1, width - 1) for width in WIDTHS}
    figure, (curves, spread) = panels(2, height=4)
    table: Table = []
    means: dict[str, list[float]] = {}
    for place, (rule, (options, colour)) in enumerate(RULES.items()):
        accuracies = []
        for numbers, inputs in formats.items():
            settings = options | {"input_format": inputs, "max_epochs": EPOCHS}
            results = [train_either(data, inputs is None, settings) for data in draws]
            accuracies.append(each := np.array([result.test_accuracy for result in results]))
            table.append(
                {"rule": rule, "inputs": numbers, "test accuracy": percent(each.mean())}
                | {"worst draw": percent(each.min())}
                | {"checks that update": percent(np.mean([run.updates / run.checks for run in results]))}
            )
        real, *fixed = means[rule] = [100 * each.mean() for each in accuracies]
        curves.plot(WIDTHS, fixed, color=colour, marker="o", linewidth=2, label=rule)
        curves.axhline(real, color=colour, linestyle=(0, (4, 3)), linewidth=1.2)
        spread.plot(100 * accuracies[-1], np.full(DRAWS, place), "|", color=colour, markersize=22, alpha=0.7)
    curves.plot([], [], color="0.4", linestyle=(0, (4, 3)), linewidth=1.2, label="the same in float")
    curves.set(title="Mean test accuracy", xlabel="input bits", ylabel="%", xticks=WIDTHS)
    spread.set(
        title=f"Each draw, at {WIDTHS[-1]} bits", xlabel="test accuracy, %", ylim=(len(RULES) - 0.5, -0.5)
    )
    spread.set_yticks(range(len(RULES)), list(RULES))
    legend_below(figure)

    def scores(column: int) -> str:
        return and_list([f"{each[column]:.1f}% ({rule})" for rule, each in means.items()])

    return Findings(
        f"{ROWS:,} rows of separable with {FEATURES} features and {NOISE:.0%} of the labels flipped, for "
        f"{EPOCHS} epochs. Means of {DRAWS} draws, each tested on {TEST_ROWS:,} more rows with true labels. "
        f"Inputs are {formats[f'{WIDTHS[0]} bits']} to {formats[f'{WIDTHS[-1]} bits']}, weights are exact, "
        "and the margin is --update-margin auto.",
        {"rules": table},
        f"In float the rules score {scores(0)}. At {WIDTHS[0]} bits they score {scores(1)}.",
        figure,
    )


def _noisy_draw(seed: int) -> Dataset:
    """Training rows with wrong labels, and test rows from the same plane with true ones."""
    clean = load("separable", rows=ROWS + TEST_ROWS, features=FEATURES, margin=0.01, seed=seed)
    y = clean.y[:ROWS].copy()
    y[: round(NOISE * ROWS)] *= -1
    order = np.random.default_rng(seed).permutation(ROWS)
    return Dataset(clean.x[order], y[order], test=clean.take(slice(ROWS, None)))


def drift() -> Findings:
    shape: dict[str, Any] = {"rows": STREAM_ROWS, "features": STREAM_FEATURES, "period": PERIOD}
    truth = load("drift", **shape).y
    figure, grid = panels(2, height=4, sharey=True)
    table: Table = []
    sentences = []
    for axes, noise in zip(grid, (0, NOISE), strict=True):
        data, scored = load("drift", noise=noise, **shape), []
        for rule in ("plain", "margin"):
            options, colour = RULES[rule]
            problem = prepare(data, input_format=STREAM_INPUTS, weight_format=STREAM_WEIGHTS, **options)
            scores, result = learn_online(problem)
            right = Perceptron.labels(scores[:, 0]) == truth
            running = np.convolve(right, np.full(WINDOW, 100 / WINDOW), "valid")
            axes.plot(np.arange(WINDOW, STREAM_ROWS + 1), running, color=colour, linewidth=1.2, label=rule)
            table.append(
                {"wrong labels": f"{noise:.0%}", "update margin": f"{float(problem.config.update_margin):g}"}
                | {"accuracy": percent(right.mean()), "worst window": percent(running.min() / 100)}
                | {"rows that update": percent(result.updates / STREAM_ROWS), "overflows": result.overflows}
            )
            scored.append(right.mean())
        labels = f"{noise:.0%} of the labels wrong" if noise else "true labels"
        axes.set(title=f"With {labels}", xlabel="rows seen")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        sentences.append(
            f"With {labels} the plain rule scores {scored[0]:.1%}, and the margin {scored[1]:.1%}."
        )
    grid[0].set_ylabel(f"accuracy on the last {WINDOW:,} rows, %")
    legend_below(figure)

    return Findings(
        f"{STREAM_ROWS:,} rows of drift with {STREAM_FEATURES} features, whose plane turns once in "
        f"{PERIOD:,} rows. Each row is predicted, and then learnt from. Accuracy is against the true labels. "
        f"Inputs are {STREAM_INPUTS.describe()}, and weights {STREAM_WEIGHTS.describe()}.",
        {"streams": table},
        " ".join(sentences),
        figure,
    )
