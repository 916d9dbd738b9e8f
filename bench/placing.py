"""Place and route for the hardware benchmarks. Every cycle count comes from a run that matched the model."""

import statistics
from bisect import bisect_left
from typing import NamedTuple

from baseline import SingleCycleTrainer
from joblib import Parallel, delayed

from fixtron.model import train
from fixtron.rtl.bus.axi import AxiCore
from fixtron.rtl.flow.parts import PARTS
from fixtron.rtl.flow.synthesis import synthesised
from fixtron.rtl.flow.verilog import core_verilog
from fixtron.sim import simulate

STEPS = 256
FORMATS = {"input_format": "Q1.7", "weight_format": "Q9.7"}
COLUMNS = ["MHz", "Each seed", "LUTs", "Flip-flops", "DSPs", "Block RAMs"]


class Design(NamedTuple):
    core: object
    part: str = "ecp5-25k"
    seeds: tuple = (1, 2, 3)
    pack: bool = True
    is_baseline: bool = False

    def export(self):
        design = AxiCore(self.core, SingleCycleTrainer(self.core) if self.is_baseline else None)
        return core_verilog(self.core, design), design.signature


class Placed(NamedTuple):
    counts: dict
    rates: list

    @property
    def mhz(self):
        return statistics.median(self.rates)

    def cells(self):
        rates = ", ".join(f"{rate:.1f}" for rate in self.rates)
        return [f"{self.mhz:.1f}", rates, *(f"{count:,}" for count in self.counts.values())]


def place(design):
    verilog, ports = design.export()
    with synthesised(verilog, design.core.name, ports, PARTS[design.part], design.pack) as netlist:
        return Placed(dict(netlist.counts), [netlist.place_and_route(seed).fmax_mhz for seed in design.seeds])


def place_all(designs):
    """By name, on every core of the machine."""
    return dict(zip(designs, Parallel(n_jobs=-1)(map(delayed(place), designs.values())), strict=True))


def checked(problem, **options):
    run = simulate(problem, simulator="verilator", **options)
    if not run.match:
        raise SystemExit(f"hardware and model differ at {run.difference}")
    return run


def nearest_in_updates(problems, share):
    """Of problems that make ever more updates, the first to update on this share of its checks."""

    def updated(number):
        result = train(problems(number))
        return result.updates / result.checks

    return problems(bisect_left(range(STEPS), share, key=updated))
