"""Experiments on how the rule finds a separator: its path, its start and its rate."""

from fractions import Fraction
from typing import Any

import numpy as np

from ...model import Format, load
from ...model.views.drawing import (
    BLUE,
    FIXED,
    FLOAT,
    RED,
    draw_boundary,
    draw_line,
    draw_rows,
    legend_below,
    panels,
)
from ..comparison.trials import angle_between, first_divergence
from ..tables import Table, and_list, percent, point
from .findings import FORMATS, INPUTS, STYLES, Findings, history, outcome, perceptron_loss, run, state

STARTS = {0: RED, 10: BLUE}
NARROW_WEIGHTS = Format(5, 3)
RATES = [Fraction(2) ** power for power in range(-8, 11, 2)]


def convergence() -> Findings:
    from matplotlib import colormaps

    data = load("gaussians")
    results = {numbers: run(numbers, data, order="restart", trace=True) for numbers in STYLES}
    losses = {numbers: perceptron_loss(result) for numbers, result in results.items()}
    real, fixed = results.values()

    figure, (plane, curve) = panels(2, height=4.4)
    draw_rows(plane, data)
    shades = colormaps["viridis_r"](np.linspace(0.1, 1, fixed.updates))
    for each, shade in zip(history(fixed)[1:-1], shades, strict=False):
        draw_line(plane, each, color=shade, linewidth=1)
    curve.scatter(np.arange(1, fixed.updates + 1), losses["fixed"], c=[*shades[:-1], RED], zorder=5)
    for numbers, result in results.items():
        draw_boundary(plane, result.model, numbers, **STYLES[numbers])
        curve.plot(np.arange(1, result.updates + 1), losses[numbers], **STYLES[numbers])
    plane.set_title("Boundaries, coloured as their updates on the right")
    curve.set_yscale("symlog", linthresh=1)
    curve.set(title="Perceptron loss", xlabel="update", ylabel="sum of -y * score over wrong rows", ylim=-0.1)
    legend_below(figure)

    rises = {numbers: int((np.diff(loss) > 0).sum()) for numbers, loss in losses.items()}
    divergence = first_divergence(fixed.problem)
    parting = "never decide differently" if divergence is None else f"part at check {divergence:,}"
    return Findings(
        f"{data.rows:,} rows of gaussians at rate 0.5 in restart order. {FORMATS}",
        {
            "runs": [
                {"numbers": numbers, "stop": result.stop, "updates": result.updates, "checks": result.checks}
                | {"w, b": point(state(result)), "loss rises": rises[numbers]}
                | {"last loss": f"{losses[numbers][-1]:g}"}
                for numbers, result in results.items()
            ]
        },
        f"Float takes {real.updates} updates and fixed point {fixed.updates}. They {parting}, and end "
        f"{angle_between(real.model, fixed.model):.1f} degrees apart. An update is sure to help only its own "
        f"row: in fixed point the total loss rises on {rises['fixed']} of them, and ends at "
        f"{losses['fixed'][-1]:g}.",
        figure,
    )


def init() -> Findings:
    data = load("gaussians")
    table: Table = []
    ends = []
    figure, (plane, paths) = panels(2, height=4.4)
    draw_rows(plane, data)
    for start, colour in STARTS.items():
        for numbers, usual in STYLES.items():
            result = run(numbers, data, init=[start] * 3, trace=True)
            table.append(
                {"start": start, "numbers": numbers, "stop": result.stop, "updates": result.updates}
                | {"w, b": point(state(result)), "accuracy": percent(result.accuracy)}
            )
            style = usual if result.is_float else usual | {"color": colour}
            draw_boundary(
                plane, result.model, "float" if result.is_float else f"fixed, from {start}", **style
            )
            path = history(result)
            paths.plot(path[:, 0] + path[:, 1], path[:, 2], marker="o", markevery=[-1], **style)
        paths.annotate(f"start {start}", (2 * start, start), (6, 4), textcoords="offset points", color=colour)
        ends.append(result)
    plane.set_title("Where each start ends")
    paths.margins(0.12)
    paths.set(title="The way there", xlabel="w1 + w2", ylabel="b")
    legend_below(figure)

    first, second = ends
    differing = np.count_nonzero(first.model.predict(data.x) != second.model.predict(data.x))
    return Findings(
        f"{data.rows:,} rows of gaussians at rate 0.5, with weights and bias starting at 0 or 10. {FORMATS}",
        {"runs": table},
        f"In fixed point the starts take {first.updates} and {second.updates} updates, and end on boundaries "
        f"{angle_between(first.model, second.model):.1f} degrees apart that disagree on {differing} training "
        f"rows. {sum(row['stop'] == 'converged' for row in table)} of the {len(table)} runs converge.",
        figure,
    )


def rate() -> Findings:
    data = load("gaussians")
    kinds = {"float": ("float", None), "exact": ("fixed", None), "narrow": ("fixed", NARROW_WEIGHTS)}
    results = {
        kind: [run(numbers, data, rate=each, weight_format=weights, max_epochs=100) for each in RATES]
        for kind, (numbers, weights) in kinds.items()
    }
    outcomes = [outcome(each) for each in results["narrow"]]

    figure, (updates, accuracy) = panels(2, height=4)
    styles: dict[str, dict[str, Any]] = {"float": FLOAT, "exact": FIXED | {"color": BLUE}, "narrow": FIXED}
    labels = {"float": "float", "exact": "fixed, exact weights", "narrow": f"fixed, {NARROW_WEIGHTS} weights"}
    powers = np.log2(np.array(RATES, float))
    for kind, runs in results.items():
        style: dict[str, Any] = styles[kind] | {"marker": "o", "markersize": 4, "label": labels[kind]}
        updates.plot(powers, [each.updates for each in runs], **style)
        accuracy.plot(powers, [100 * each.accuracy for each in runs], **style)
    updates.set(title="Updates", yscale="log")
    accuracy.set(title="Training accuracy", ylabel="%")
    for axes in (updates, accuracy):
        axes.set(xlabel="rate", xticks=powers, xticklabels=map(str, RATES))
    legend_below(figure)

    ends = {point(np.array(state(each)) / float(each.problem.config.rate)) for each in results["exact"]}
    fates: dict[str, list[Fraction]] = {}
    for each_rate, fate in zip(RATES, outcomes, strict=True):
        fates.setdefault(fate, []).append(each_rate)
    return Findings(
        f"{data.rows:,} rows of gaussians from a zero start, for at most 100 epochs. Inputs are "
        f"{INPUTS.describe()}. Weights are exact, or narrow: {NARROW_WEIGHTS.describe()}.",
        {
            "rates": [
                {"rate": str(each)}
                | {f"{kind} updates": runs[n].updates for kind, runs in results.items()}
                | {"narrow accuracy": percent(results["narrow"][n].accuracy), "narrow outcome": outcomes[n]}
                for n, each in enumerate(RATES)
            ]
        },
        f"The rate {'only scales' if len(ends) == 1 else 'changes'} an exact run: (w, b) ends at the rate "
        f"times {and_list(sorted(ends))}. With narrow weights the outcome is "
        f"{'; '.join(f'{fate} at {and_list(rates)}' for fate, rates in fates.items())}.",
        figure,
    )
