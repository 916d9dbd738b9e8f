"""Learning from rows that were never seen before, after place and route.

With the argument `classes` it measures cores of ten classes instead.
"""

import sys
from functools import partial

import numpy as np
from placing import COLUMNS, FORMATS, STEPS, Design, checked, nearest_in_updates, place_all
from tables import print_table

from fixtron.model import Dataset, configure, load, prepare
from fixtron.rtl.core import plan

ROWS = 100_000
UPDATE_RATES = (0.02, 0.10, 0.35, 0.55)
MARGIN = 1  # the plain rule cannot update on more than about half of the rows


def stream(features, step):
    """A slowly turning plane, with ever more of its labels flipped."""
    data = load("drift", rows=ROWS, features=features, period=100 * ROWS, noise=0.5 * step / STEPS)
    return prepare(data, max_epochs=1, update_margin=MARGIN, **FORMATS)


def line_rate():
    def core(features, **options):
        return plan(configure(features, 512, update_margin=MARGIN, **FORMATS), **options)

    ours = {
        "16 features, ecp5-85k": Design(core(16, kind="unit", line_rate=True), "ecp5-85k"),
        "8 features, ecp5-85k": Design(core(8, kind="unit", line_rate=True), "ecp5-85k"),
        "2 features, ecp5-25k": Design(core(2, kind="unit", line_rate=True)),
        "8 features, ecp5-85k, replaying": Design(core(8, kind="unit"), "ecp5-85k", seeds=(1,)),
    }
    rival = "8 features, ecp5-85k, single cycle"
    placed = place_all(ours | {rival: Design(core(8), "ecp5-85k", is_baseline=True)})
    print_table("Update units", ["Core", *COLUMNS], ([name, *each.cells()] for name, each in placed.items()))

    def cells(name, core):
        for rate in UPDATE_RATES:
            problem = nearest_in_updates(partial(stream, core.config.features), rate)
            run = checked(problem, mode="online", line_rate=core.line_rate)
            cost = run.cycles / ROWS
            yield f"{placed[name].mhz / cost:.1f} ({run.result.updates / ROWS:.1%}, {cost:.4f})"

    print_table(
        "Million rows a second (share that update, cycles a row)",
        ["Core", *(f"About {rate:.0%}" for rate in UPDATE_RATES)],
        ([name, *cells(name, design.core)] for name, design in ours.items()),
    )


def ten_classes(features, rows, noise):
    """Rows around ten centres, with this share of their labels drawn again."""
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=rows)
    x = (rng.uniform(-1, 1, (10, features))[y] + rng.uniform(-1, 1, (rows, features))) * 0.49
    y = np.where(rng.random(rows) < noise, rng.integers(10, size=rows), y)
    return prepare(Dataset(x, y), max_epochs=1, **FORMATS)


def classes():
    shapes = {"ecp5-85k": (784, 98), "ecp5-25k": (784, 28)}
    designs = {
        part: Design(
            plan(configure(features, 1, classes=10, **FORMATS), kind="unit", lanes=lanes), part, (1,)
        )
        for part, (features, lanes) in shapes.items()
    }
    placed = place_all(designs)

    def row(part, features, lanes):
        runs = [checked(ten_classes(features, 2000, noise), mode="online", lanes=lanes) for noise in (0, 1)]
        costs = [run.cycles / 2000 for run in runs]
        shown = [
            f"{cost:.2f} ({run.result.updates / 2000:.2f})" for cost, run in zip(costs, runs, strict=True)
        ]
        mhz, _, *counts = placed[part].cells() if part else [""] * len(COLUMNS)
        speed = f"{placed[part].mhz / max(costs):.3f}" if part else ""
        return [part, features, lanes, runs[0].core.row_cycles, ", ".join(shown), mhz, speed, *counts]

    header = [
        "Part",
        "Features",
        "Lanes",
        "Classes x beats",
        "Cycles a row (updates a row)",
        "MHz",
        "M rows/s",
    ]
    rows = [row("", 64, 16), *(row(part, *shape) for part, shape in shapes.items())]
    print_table("Ten classes, online, seed 1", [*header, *COLUMNS[2:]], rows)


if __name__ == "__main__":
    classes() if sys.argv[1:] == ["classes"] else line_rate()
