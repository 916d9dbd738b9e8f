"""The primal core beside a single-cycle core of the same arithmetic, after place and route.

`python bench/hardware.py` prints the targets, and with `sizes` it prints cores that were not tuned. Every
cycle count comes from a simulation that was checked against the model.
"""

import statistics
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from baseline import SingleCycleTrainer
from joblib import Parallel, delayed
from tables import print_table, verdict

from fixtron.model import Dataset, configure, load, prepare, train
from fixtron.rtl.bus.axi import ENGINES, AxiCore
from fixtron.rtl.core import plan
from fixtron.rtl.flow.parts import PARTS
from fixtron.rtl.flow.synthesis import synthesised
from fixtron.rtl.flow.verilog import core_verilog, to_verilog
from fixtron.sim import simulate, synthesise

SEEDS = (1, 2, 3)
FORMATS = {"input_format": "Q1.7", "weight_format": "Q9.7"}
ROWS, FEATURES = 512, 16
MISTAKE_RATES = (0.02, 0.10, 0.35)

CORE = plan(configure(FEATURES, ROWS, **FORMATS))
DUAL_PROBLEM = prepare(load("overlap", noise=0.01), form="dual", max_epochs=10)


class Placed(NamedTuple):
    counts: dict
    rates: list

    @property
    def mhz(self):
        return statistics.median(self.rates)


def export(variant):
    """The Verilog and the ports of one of the cores that are compared."""
    core = {"replay": replace(CORE, lookahead=False), "dual": plan(DUAL_PROBLEM.config)}.get(variant, CORE)
    if variant == "bare":
        engine = ENGINES[core.kind](core)
        return to_verilog(engine, core.name), engine.signature
    design = AxiCore(core, SingleCycleTrainer(core) if variant == "baseline" else None)
    return core_verilog(core, design), design.signature


def place(variant, pack):
    verilog, ports = export(variant)
    with synthesised(verilog, CORE.name, ports, PARTS["ecp5-25k"], pack) as netlist:
        return Placed(netlist.counts, [netlist.place_and_route(seed).fmax_mhz for seed in SEEDS])


def with_mistakes(rate):
    """Separable rows with as many labels flipped as bring 1,000 epochs nearest to this share of mistakes."""
    data = load("separable", rows=ROWS, features=FEATURES)
    turns = np.random.default_rng(0).permutation(ROWS)

    def flipped(count):
        return prepare(Dataset(data.x, data.y * np.where(turns < count, -1, 1)), **FORMATS)

    def distance(problem):
        result = train(problem)
        return abs(result.updates / result.checks - rate)

    return min(map(flipped, range(1, ROWS // 2)), key=distance)


def checked(problem, **options):
    run = simulate(problem, simulator="verilator", **options)
    if not run.match:
        raise SystemExit(f"hardware and model differ at {run.difference}")
    return run


def targets():
    variants = {
        "Fixtron": ("lookahead", True),
        "Baseline": ("baseline", True),
        "Fixtron, `--no-lookahead`": ("replay", True),
        "Fixtron with no AXI wrapper": ("bare", True),
        "Fixtron, `--no-pack`": ("lookahead", False),
        "Dual trainer, 2 features, 2,000 rows": ("dual", True),
    }
    placed = Parallel(n_jobs=-1)(delayed(place)(*variant) for variant in variants.values())
    ours, baseline, replay, bare, ours_unpacked, dual = placed
    print_table(
        "After place and route on ECP5-25k, speed 6",
        ["Core", "MHz (median)", "Seeds 1, 2, 3", "LUTs", "Flip-flops", "DSPs", "Block RAMs"],
        (
            [
                name,
                f"{p.mhz:.1f}",
                ", ".join(f"{r:.1f}" for r in p.rates),
                *(f"{n:,}" for n in p.counts.values()),
            ]
            for name, p in zip(variants, placed, strict=True)
        ),
    )

    problems = [
        *map(with_mistakes, MISTAKE_RATES),
        prepare(load("separable", rows=ROWS, features=FEATURES, margin=0.2), **FORMATS),
    ]
    single_cycle = export("baseline")[0]
    rows, goals = [], []
    for problem in problems:
        run = checked(problem)
        checks, updates = run.result.checks, run.result.updates
        theirs = baseline.mhz * checks / checked(problem, verilog=single_cycle).cycles
        fixtron, unpacked = (p.mhz * checks / run.cycles for p in (ours, ours_unpacked))
        replaying = replay.mhz * checks / checked(problem, lookahead=False).cycles
        name = f"{checks // ROWS:,} epochs, {updates / checks:.1%} mistakes"
        speeds = [f"{speed:.1f} ({speed / theirs:.2f}x)" for speed in (fixtron, unpacked, replaying)]
        rows.append([name, f"{run.cycles / checks:.4f}", f"{theirs:.1f}", *speeds])
        if run.result.stop == "limit":
            goals.append(
                [f"Throughput, {name}", "3x", f"{fixtron / theirs:.2f}x", verdict(fixtron >= 3 * theirs)]
            )
            cost = run.cycles / checks
            goals.append(["Cycles a check in that run", "1.02", f"{cost:.4f}", verdict(cost <= 1.02)])
        else:
            goals.append(
                [f"Converging in {name}", "1x", f"{fixtron / theirs:.2f}x", verdict(fixtron >= theirs)]
            )
    header = ["Run", "Cycles a check", "Baseline", "Fixtron", "`--no-pack`", "`--no-lookahead`"]
    print_table("Million checks a second", header, rows)

    luts, dsps = ours.counts["luts"] / baseline.counts["luts"], ours.counts["dsps"] / CORE.lanes
    run = checked(DUAL_PROBLEM)
    passes = run.cycles / run.result.updates / len(DUAL_PROBLEM.y)
    goals += [
        ["DSPs a lane", "1", f"{dsps:g}", verdict(dsps == 1)],
        ["LUTs, against the baseline", "1.5x", f"{luts:.2f}x", verdict(luts <= 1.5)],
        [
            "Clock lost to the AXI wrapper",
            "5%",
            f"{1 - ours.mhz / bare.mhz:.1%}",
            verdict(ours.mhz >= 0.95 * bare.mhz),
        ],
        ["Dual trainer's clock", "100 MHz", f"{dual.mhz:.1f} MHz", verdict(dual.mhz >= 100)],
        ["Its cycles an update, over rows", "1.1", f"{passes:.3f}", verdict(passes <= 1.1)],
    ]
    print_table("Targets", ["Measure", "Target", "Measured", ""], goals)


def size(part, features, lanes, inputs, weights):
    data = load("overlap", rows=ROWS, features=features, scale="maxabs")
    found = synthesise(data, part=part, lanes=lanes, input_format=inputs, weight_format=weights)
    if found.difference:
        raise SystemExit(f"the netlist and the model differ at {found.difference}")
    speed = ["", "", ""]
    if found.timing:
        cost = found.cycles / found.checks / found.core.beats
        speed = [f"{found.timing.fmax_mhz:.1f}", f"{cost:.3f}", f"{found.checks_per_second / 1e6:.1f}"]
    return [part, features, lanes, f"{inputs}, {weights}", *speed, *(f"{n:,}" for n in found.counts.values())]


def sizes():
    narrow, wide = ("Q1.7", "Q9.7"), ("Q1.15", "Q9.15")
    cores = [
        *(("ecp5-25k", features, features, *narrow) for features in (2, 5, 24)),
        ("ecp5-25k", 60, 15, *narrow),
        ("ecp5-25k", 24, 5, *narrow),
        ("ecp5-25k", 8, 8, *wide),
        ("up5k", 2, 2, *narrow),
        ("up5k", 16, 4, *narrow),
        ("xc7", 16, 16, *narrow),
    ]
    header = ["Part", "Features", "Lanes", "Formats", "MHz", "Cycles a beat", "M checks/s"]
    rows = Parallel(n_jobs=-1, return_as="generator")(delayed(size)(*core) for core in cores)
    print_table("Other sizes, seed 1", [*header, "LUTs", "Flip-flops", "DSPs", "Block RAMs"], rows)


if __name__ == "__main__":
    sizes() if sys.argv[1:] == ["sizes"] else targets()
