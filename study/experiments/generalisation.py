"""Experiments that are scored on rows they did not train on."""

from typing import Any

import numpy as np

from ...model import Dataset, Format, Result, load
from ...model.numbers.quantising import choose_input_format
from ...model.views.drawing import (
    BLUE,
    FIXED,
    FLOAT,
    ORANGE,
    RED,
    SKY,
    draw_boundary,
    draw_rows,
    legend_below,
    panels,
)
from ..folds import FOLDS, folds
from ..tables import Table, and_list, percent
from .findings import FORMATS, STYLES, Findings, perceptron_loss, run

SEEDS = 100
TEST_SEED, TEST_ROWS = 1000, 20_000
NEGATIVES = 1000
POSITIVES = (1000, 300, 100, 30, 10)
EPOCHS = 50

NOISY_CASES: dict[str, tuple[dict[str, int], dict[str, Any]]] = {
    "restart order": ({}, {"order": "restart"}),
    "from 0": ({}, {}),
    "from 10": ({}, {"init": [10] * 3}),
    "100 against 1,000": ({"rows": 1100, "positives": 100}, {}),
}


def imbalance() -> Findings:
    test = load("gaussians", rows=TEST_ROWS, seed=TEST_SEED)
    figure, (plane, counts, errors) = panels(3, height=4)
    table: Table = []
    means: dict[str, list[np.ndarray]] = {numbers: [] for numbers in STYLES}
    for positives in POSITIVES:
        draws = _draws("gaussians", rows=NEGATIVES + positives, positives=positives)
        for numbers in STYLES:
            results = [run(numbers, data, max_epochs=EPOCHS, trace=True) for data in draws]
            each_draw = np.array([_by_class(result, test) for result in results])
            mean, doubt = each_draw.mean(axis=0), each_draw.std(axis=0, ddof=1) / np.sqrt(SEEDS)
            means[numbers].append(mean)
            table.append(
                {"positives": positives, "numbers": numbers}
                | {"converged": f"{sum(each.stop == 'converged' for each in results)} of {SEEDS}"}
                | {"updates on +1": f"{mean[0, 0]:.1f}", "updates on -1": f"{mean[0, 1]:.1f}"}
                | {"error on +1": percent(mean[1, 0]), "its standard error": percent(doubt[1, 0])}
                | {"error on -1": percent(mean[1, 1])}
            )
            errors.errorbar(
                POSITIVES.index(positives), 100 * mean[1, 0], 100 * doubt[1, 0], color="0.6", capsize=3
            )
            if positives == 100:
                if numbers == "float":
                    draw_rows(plane, draws[0])
                draw_boundary(plane, results[0].model, numbers, **STYLES[numbers])
    for numbers, style in STYLES.items():
        for side, colour in enumerate((ORANGE, SKY)):
            series = np.array(means[numbers])[:, :, side]
            coloured = style if numbers == "float" else style | {"color": colour, "marker": "^o"[side]}
            counts.plot(series[:, 0], **coloured)
            errors.plot(100 * series[:, 1], **coloured)
    plane.set_title(f"100 against {NEGATIVES:,}")
    counts.set(title="Updates on each class", ylim=0)
    errors.set(title="Test error on each class", ylabel="%", ylim=0)
    for axes in (counts, errors):
        axes.set(xlabel="positive training rows", xticks=range(len(POSITIVES)), xticklabels=POSITIVES)
    legend_below(figure)

    even, rare = means["fixed"][0], means["fixed"][-1]
    return Findings(
        f"{NEGATIVES:,} negative rows of gaussians against fewer and fewer positive ones, at rate 0.5 for at "
        f"most {EPOCHS} epochs. Means of {SEEDS} draws, tested on {TEST_ROWS:,} balanced rows. {FORMATS}",
        {"ratios": table},
        f"In fixed point, cutting {POSITIVES[0]:,} positive rows to {POSITIVES[-1]} moves their test error "
        f"from {even[1, 0]:.2%} to {rare[1, 0]:.2%}, and that of the negative rows from {even[1, 1]:.2%} to "
        f"{rare[1, 1]:.2%}. The rare class is then {POSITIVES[-1] / (POSITIVES[-1] + NEGATIVES):.0%} of the "
        f"rows and causes {rare[0, 0] / rare[0].sum():.0%} of the updates.",
        figure,
    )


def _draws(name: str, **options: Any) -> list[Dataset]:
    return [load(name, seed=seed, **options) for seed in range(SEEDS)]


def _by_class(result: Result, test: Dataset) -> list[list[float]]:
    """The updates, then the test error, on +1 and on -1."""
    stepped, wrong = result.problem.data.y[result.mistakes], result.model.predict(test.x) != test.y
    return [[np.sum(stepped == sign) for sign in (1, -1)], [wrong[test.y == sign].mean() for sign in (1, -1)]]


def _tested(numbers: str, data: Dataset, test: Dataset, **options: Any) -> float:
    return run(numbers, data, max_epochs=EPOCHS, **options).model.accuracy(test.x, test.y)


def inseparable() -> Findings:
    test = load("overlap", rows=TEST_ROWS, seed=TEST_SEED)
    figure, (plane, curve, spread) = panels(3, height=4)
    table: Table = []
    gains = {}
    for place, (case, (shape, options)) in enumerate(NOISY_CASES.items()):
        draws = _draws("overlap", **shape)
        for numbers in STYLES:
            last, pocket = (
                np.array([_tested(numbers, data, test, pocket=keeps, **options) for data in draws])
                for keeps in (False, True)
            )
            table.append(
                {"case": case, "numbers": numbers}
                | {"last weights": percent(last.mean()), "worst last": percent(last.min())}
                | {"pocket": percent(pocket.mean()), "worst pocket": percent(pocket.min())}
            )
        gains[case] = 100 * (pocket.mean() - last.mean())
        spread.plot(100 * last, np.full(SEEDS, place - 0.12), "|", color=RED, markersize=9, alpha=0.6)
        spread.plot(100 * pocket, np.full(SEEDS, place + 0.12), "|", color=BLUE, markersize=9, alpha=0.6)
    spread.set(title="Test accuracy of each draw", xlabel="%", yticks=range(len(gains)), yticklabels=gains)
    spread.invert_yaxis()

    data = load("overlap")
    draw_rows(plane, data)
    for keeps, label, colour in ((False, "last weights", RED), (True, "pocket", BLUE)):
        for numbers, style in {"fixed": FIXED | {"color": colour}, "float": FLOAT}.items():
            model = run(numbers, data, max_epochs=EPOCHS, pocket=keeps).model
            draw_boundary(plane, model, "float" if numbers == "float" else label, **style)
    loss = perceptron_loss(run("fixed", data, max_epochs=1, trace=True))
    curve.plot(np.arange(1, len(loss) + 1), loss, color=RED, linewidth=0.6)
    plane.set_title("One draw, from 0")
    curve.set(title="Perceptron loss in its first epoch", xlabel="update", yscale="log")
    legend_below(figure)

    return Findings(
        f"The convergence, init and imbalance runs again on overlap, with a tenth of its labels flipped, "
        f"for {EPOCHS} epochs. Means of {SEEDS} draws, tested on {TEST_ROWS:,} balanced rows. {FORMATS}",
        {"cases": table},
        f"In fixed point the pocket beats the last weights in {sum(gain > 0 for gain in gains.values())} of "
        f"{len(gains)} cases. The change in points of test accuracy is "
        f"{and_list([f'{gain:+.1f} ({case})' for case, gain in gains.items()])}.",
        figure,
    )


def cross_validation() -> Findings:
    repeats, width = 5, 8
    cases = {"gaussians": False, "overlap": True}
    figure, grid = panels(len(cases), height=3.8, sharey=True)
    table: Table = []
    sentences = []
    chosen: set[Format] = set()
    for axes, (name, pocket) in zip(grid, cases.items(), strict=True):
        scores: dict[str, list[float]] = {numbers: [] for numbers in STYLES}
        for fold in folds(load(name, scale="standard"), repeats):
            assert fold.test is not None
            integer_bits = choose_input_format(fold.x).integer_bits
            chosen.add(inputs := Format(integer_bits, width - integer_bits))
            for numbers, accuracies in scores.items():
                accuracies.append(
                    _tested(numbers, fold, fold.test, input_format=inputs, weight_format=None, pocket=pocket)
                )
        real, fixed = (np.reshape(accuracies, (repeats, FOLDS)) for accuracies in scores.values())
        table += [
            {"data": name, "repeat": n + 1}
            | {"float": percent(real[n].mean()), "fixed": percent(fixed[n].mean())}
            | {"worst fixed fold": percent(fixed[n].min()), "best fixed fold": percent(fixed[n].max())}
            for n in range(repeats)
        ]
        sentences.append(
            f"On {name} float scores {real.mean():.2%} and fixed point {fixed.mean():.2%}: a gap of "
            f"{100 * abs(real.mean() - fixed.mean()):.2f} points, beside a standard deviation of "
            f"{100 * real.std(ddof=1):.2f} between float's own folds."
        )
        places = (np.arange(1, repeats + 1)[:, None] + np.linspace(-0.25, 0.25, FOLDS)).ravel()
        axes.plot(
            places, 100 * real.ravel(), "o", color="black", fillstyle="none", markersize=8, label="float"
        )
        axes.plot(places, 100 * fixed.ravel(), ".", color=RED, markersize=8, label="fixed")
        axes.set(title=name + ", with the pocket" * pocket, xlabel="repeat", ylabel="held-out accuracy, %")
    legend_below(figure)

    return Findings(
        f"{FOLDS} stratified folds, repeated {repeats} times, with fresh weights for each. The training "
        f"folds alone fix the standard scaling and the {width}-bit input format, which came out as "
        f"{and_list(sorted(each.describe() for each in chosen))}. Weights are exact.",
        {"repeats": table},
        " ".join(sentences),
        figure,
    )
