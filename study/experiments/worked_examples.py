"""Experiments small enough to check by hand."""

import numpy as np

from ...model import Result, load, prepare, train, train_float
from ...model.learning.result import Updates
from ...model.learning.runs import KernelRun
from ...model.views.drawing import (
    COLOURS,
    FIXED,
    FLOAT,
    draw_boundary,
    draw_line,
    draw_rows,
    legend_below,
    panels,
)
from ..tables import Table, and_list, percent, point
from .findings import Findings, history, outcome, state

GATES = (("and", 1), ("or", 1), ("not", 1), ("xor", 1), ("xor", 2))
VERDICTS = {"converged": "Learned", "inseparable": "Inseparable, so never learned", "differs": "Not matched"}


def dual() -> Findings:
    data = load("textbook")
    primal = train(data, order="sweep-restart", trace=True)
    real = train_float(data, order="sweep-restart", trace=True)
    # `train` serves degree 1 from the primal loop. Comparing the forms needs the loop on the Gram matrix.
    gram_run = KernelRun(prepare(data, form="dual", order="sweep-restart"))
    on_gram = gram_run.result(Updates.join(list(gram_run)))
    gram = (data.x @ data.x.T).astype(int).tolist()

    rates: Table = []
    lines = set()
    figure, (steps, ends) = panels(2, height=4.4)
    for axes in (steps, ends):
        draw_rows(axes, data)
    for rate, colour in zip((1, 2, 3), COLOURS[::2], strict=True):
        for numbers, learn in (("float", train_float), ("fixed", train)):
            result = learn(data, form="dual", order="sweep-restart", rate=rate, bias_rate=1)
            ended = {"alpha": point(result.alpha), "w": point(result.weights), "b": f"{result.bias:g}"}
            rates.append({"rate": rate, "numbers": numbers, "updates": result.updates} | ended)
            lines.add(tuple(np.array(state(result)) / np.abs(state(result)).max()))
            style = FLOAT if result.is_float else FIXED | {"color": colour}
            draw_boundary(ends, result.model, "float" if result.is_float else f"rate {rate}", **style)
    for update, each in enumerate(history(primal)):
        last = update == primal.updates
        draw_line(steps, each, color=COLOURS[0] if last else "0.7", linewidth=2 if last else 1)
        if each[1]:
            across = 0.2 * update - 0.5  # staggered, since two updates can give the same line
            up = -(each[0] * across + each[2]) / each[1]
            steps.text(across, up, str(update), ha="center", va="center", bbox={"color": "white", "pad": 1})
    steps.set(title="The boundary after each update, at rate 1", xlim=(-0.8, 5), ylim=(-1.5, 4))
    ends.set(title="Where three rates end, with the bias step at 1", xlim=(-0.8, 5), ylim=(-1.5, 4))
    legend_below(figure)

    same = primal.mistakes == on_gram.mistakes == real.mistakes
    return Findings(
        "The points (3, 3)+, (4, 3)+ and (1, 1)- in sweep-restart order, on "
        f"{primal.problem.config.input_format.describe()} inputs with exact weights.",
        {
            "gram": [{"row": i} | {f"x{j}": dot for j, dot in enumerate(row)} for i, row in enumerate(gram)],
            "updates": _updates_in_both_forms(primal, on_gram),
            "rates": rates,
        },
        f"The primal form, the dual form and float make {'the same' if same else 'different'} mistakes: "
        f"{primal.updates} updates lead to alpha = {point(on_gram.alpha)}, w = {point(primal.weights)} "
        f"and b = {primal.bias:g}. With the bias step held at 1, rates 1, 2 and 3 take "
        f"{and_list([row['updates'] for row in rates[1::2]])} updates and end on {len(lines)} distinct "
        "boundaries.",
        figure,
    )


def _updates_in_both_forms(primal: Result, on_gram: Result) -> Table:
    table, y = [], primal.problem.y
    alpha = np.zeros(len(y), int)
    steps = zip(primal.mistakes or (), history(primal)[1:], on_gram.mistakes or (), strict=True)
    for update, (row, after, dual_row) in enumerate(steps, 1):
        alpha[dual_row] += 1
        table.append(
            {"update": update, "primal row": row, "w": point(after[:-1]), "primal b": f"{after[-1]:g}"}
            | {"dual row": dual_row, "alpha": point(alpha), "dual b": int(alpha @ y)}
        )
    return table


def _learnt(result: Result) -> str:
    weights = f"alpha = {point(result.alpha)}" if result.weights is None else f"w = {point(result.weights)}"
    return f"{weights}, b = {result.bias:g}"


def gates() -> Findings:
    from ...sim import simulate

    table: Table = []
    figure, grid = panels(len(GATES), columns=len(GATES), height=2.9)
    for axes, (gate, degree) in zip(grid, GATES, strict=True):
        data = load(gate)
        problem = prepare(data, form="primal" if degree == 1 else "dual", degree=degree, max_epochs=20)
        real, hardware = train_float(problem), simulate(problem, simulator="amaranth")
        result = hardware.result
        name = gate.upper() + f" at degree {degree}" * (degree > 1)
        table.append(
            {
                "gate": name,
                "float updates": real.updates,
                "hardware updates": result.updates if result else "-",
                "stop": outcome(result) if result else "differs",
                "learnt": _learnt(result) if result else "-",
                "accuracy": percent(result.accuracy) if result else "-",
                "cycles": hardware.cycles or "-",
                "matches the model": "yes" if hardware.match else "NO",
            }
        )
        draw_rows(axes, data)
        if result:
            draw_boundary(axes, result.model, "hardware", **FIXED)
        draw_boundary(axes, real.model, "float", **FLOAT)
        axes.set(title=f"{name}\n{table[-1]['stop']}", xticks=[0, 1], yticks=[0, 1][: data.features * 2 - 2])
    legend_below(figure)

    sentences = [
        f"{VERDICTS.get(stop, stop)}: {and_list([row['gate'] for row in table if row['stop'] == stop])}."
        for stop in dict.fromkeys(row["stop"] for row in table)
    ]
    matches = sum(row["matches the model"] == "yes" for row in table)
    return Findings(
        f"The truth tables, on {problem.config.input_format.describe()} inputs for at most "
        f"{problem.config.max_epochs} epochs. The fixed-point numbers are read from the simulated hardware.",
        {"gates": table},
        f"{' '.join(sentences)} The hardware matches the model in {matches} of {len(table)} runs.",
        figure,
        match=matches == len(table),
    )
