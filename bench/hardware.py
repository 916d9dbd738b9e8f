"""Training on stored rows, beside a single-cycle core of the same arithmetic, after place and route.

With the argument `sizes` it measures cores that were not tuned instead.
"""

import sys
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from placing import COLUMNS, FORMATS, Design, checked, nearest_in_updates, place_all
from tables import print_table

from fixtron.model import Dataset, configure, load, prepare
from fixtron.rtl.core import plan
from fixtron.sim import synthesise

ROWS, FEATURES, MARGIN = 512, 16, 32
MISTAKE_RATES = (0.015, 0.10, 0.35)


def flipped(count, **options):
    """Separable rows with so many labels flipped."""
    data = load("separable", rows=ROWS, features=FEATURES)
    turns = np.random.default_rng(0).permutation(ROWS)
    return prepare(Dataset(data.x, data.y * np.where(turns <= count, -1, 1)), **FORMATS, **options)


def stored_rows():
    plain, with_margin = (plan(configure(FEATURES, ROWS, update_margin=m, **FORMATS)) for m in (0, MARGIN))
    dual = prepare(load("overlap", noise=0.01), form="dual", max_epochs=10)
    designs = {
        "Fixtron": Design(plain),
        "Single cycle": Design(plain, is_baseline=True),
        "Fixtron, with a margin": Design(with_margin),
        "Single cycle, with a margin": Design(with_margin, is_baseline=True),
        "Fixtron, `--no-pack`": Design(plain, seeds=(1,), pack=False),
        "Fixtron, `--no-lookahead`": Design(replace(plain, lookahead=False), seeds=(1,)),
        "Dual, 2 features, 2,000 rows": Design(plan(dual.config), seeds=(1,)),
    }
    placed = place_all(designs)
    print_table("On ECP5-25k", ["Core", *COLUMNS], ([name, *each.cells()] for name, each in placed.items()))

    def row(problem):
        run, suffix = checked(problem), ", with a margin" * bool(problem.config.update_margin)
        checks, single_cycle = run.result.checks, "Single cycle" + suffix
        rival = placed[single_cycle].mhz / checked(problem, verilog=designs[single_cycle].export()[0]).cycles
        speeds = [placed["Fixtron" + suffix].mhz / run.cycles]
        if not suffix:
            speeds.append(placed["Fixtron, `--no-pack`"].mhz / run.cycles)
            speeds.append(placed["Fixtron, `--no-lookahead`"].mhz / checked(problem, lookahead=False).cycles)
        name = f"{checks // ROWS:,} epochs, {run.result.updates / checks:.1%} updates{suffix}"
        cells = [f"{speed * checks:.1f} ({speed / rival:.2f}x)" for speed in speeds]
        return [name, f"{run.cycles / checks:.4f}", f"{rival * checks:.1f}", *cells, "", ""][:6]

    problems = [nearest_in_updates(flipped, rate) for rate in MISTAKE_RATES]
    problems.append(prepare(load("separable", rows=ROWS, features=FEATURES, margin=0.2), **FORMATS))
    problems += [flipped(count, update_margin=MARGIN) for count in (4, 100)]
    header = ["Run", "Cycles a check", "Single cycle", "Fixtron", "`--no-pack`", "`--no-lookahead`"]
    print_table("Million checks a second", header, map(row, problems))
    run = checked(dual)
    print(f"\nThe dual core takes {run.cycles / run.result.updates / len(dual.y):.3f} passes an update.")


def size(part, features, lanes, inputs, weights):
    data = load("overlap", rows=ROWS, features=features, scale="maxabs")
    found = synthesise(data, part=part, lanes=lanes, input_format=inputs, weight_format=weights)
    if found.difference:
        raise SystemExit(f"the netlist and the model differ at {found.difference}")
    speed = ["", "", ""]
    if found.timing:
        cost = found.cycles / found.checks / found.core.beats
        speed = [f"{found.timing.fmax_mhz:.1f}", f"{cost:.3f}", f"{found.checks_per_second / 1e6:.1f}"]
    counts = (f"{found.counts[name]:,}" for name in found.part.cells)
    return [part, features, lanes, f"{inputs}, {weights}", *speed, *counts]


def sizes():
    narrow, wide = ("Q1.7", "Q9.7"), ("Q1.15", "Q9.15")
    cores = [
        ("ecp5-25k", 24, 5, *narrow),
        ("ecp5-25k", 33, 11, *narrow),
        ("ecp5-25k", 5, 5, *wide),
        ("up5k", 2, 2, *narrow),
        ("xc7", 16, 16, *narrow),
    ]
    header = ["Part", "Features", "Lanes", "Formats", "MHz", "Cycles a beat", "M checks/s"]
    rows = Parallel(n_jobs=-1, return_as="generator")(delayed(size)(*core) for core in cores)
    print_table("Other sizes, seed 1", [*header, *COLUMNS[2:]], rows)


if __name__ == "__main__":
    sizes() if sys.argv[1:] == ["sizes"] else stored_rows()
