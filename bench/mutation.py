"""Would the checks notice a fault in the hardware? Plants one-bit faults with Yosys, and counts those caught.

`python bench/mutation.py [MUTANTS_A_CORE [SEED]]` prints the counts, and an account of each survivor.
It needs Verilator.
"""

import os
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from mutation_netlist import SELECT, Mutant, MutatedCore
from mutation_proofs import COUNTED_BITS, Prover

from fixtron.cli.output import print_table
from fixtron.model import load, prepare
from fixtron.rtl.core import plan
from fixtron.sim.checker import first_difference
from fixtron.sim.simulation import observe
from fixtron.sim.simulators.runners import require_simulator
from fixtron.sim.stimulus.commands import Stimulus
from fixtron.sim.stimulus.exercise import exercise
from fixtron.study import map_jobs
from fixtron.study.campaign.draws import draw_for
from fixtron.study.campaign.playing import stimulus_of

ROWS, CAMPAIGN_RUNS, LONG_EPOCHS = 32, 40, 50_000
PRIMAL = {"input_format": "Q2.2", "weight_format": "Q8.1", "rate": 0.75, "max_epochs": 40}
CORES: dict[str, tuple[int, dict[str, Any], dict[str, Any]]] = {
    "primal": (3, PRIMAL, {"lookahead": True}),
    "primal, folded, pocket": (
        5,
        PRIMAL | {"pocket": True, "overflow": "wrap"},
        {"lanes": 2, "lookahead": True},
    ),
    "dual, degree 2": (2, {"input_format": "Q2.2", "form": "dual", "degree": 2, "max_epochs": 40}, {}),
    "unit, folded": (3, PRIMAL | {"weight_format": "Q4.1"}, {"kind": "unit", "lanes": 2}),
}

TESTBENCH, CAMPAIGN = "killed by the testbench", "killed by the campaign"
RETIMED = "same answers, other cycle counts"
EQUIVALENT = "proved equivalent"
COUNTING = f"proved equivalent until a counter reaches 2^{COUNTED_BITS}"
DIFFERENT = "can change a register, but changed no answer"
UNDECIDED = "neither proved nor refuted"
FATES = (TESTBENCH, CAMPAIGN, RETIMED, EQUIVALENT, COUNTING, DIFFERENT, UNDECIDED)


def recorded(stimulus: Stimulus) -> Stimulus:
    """The model's answers worked out once, to serve every mutant."""
    stimulus.expectations = [
        replace(each, records=list(each.records()).copy) for each in stimulus.expectations
    ]
    return stimulus


def play(stimulus: Stimulus, verilog: str, number: int) -> list[int] | None:
    """The cycles that each run took, or None if an answer was wrong."""
    os.environ[SELECT] = str(number)
    with observe(stimulus, "verilator", verilog=verilog) as observer:
        return None if first_difference(stimulus, observer) else observer.cycles


def fates(name: str, count: int, seed: int) -> list[tuple[Mutant, str]]:
    features, options, hardware = CORES[name]
    problem = prepare(load("overlap", rows=ROWS, features=features).scaled("maxabs"), **options)
    core = plan(problem.config, **hardware)
    stimuli = [recorded(exercise(core, problem))]
    for run in range(CAMPAIGN_RUNS):
        random = Random(f"{seed}/{run}")
        drawn = draw_for(core, random, random.randint(1, ROWS), random.randint(1, core.config.max_epochs))
        stimuli.append(recorded(stimulus_of(drawn)))
    if core.kind == "primal":  # the dual core's limit is built in, and the unit has none
        drawn = draw_for(core, Random(seed), rows=2, short_epochs=1, inseparable=True)
        long = replace(drawn.problem, config=replace(drawn.problem.config, max_epochs=LONG_EPOCHS))
        stimuli.append(recorded(stimulus_of(replace(drawn, problem=long, stalls=0))))

    with tempfile.TemporaryDirectory(prefix="fixtron-") as folder:
        os.environ["FIXTRON_CACHE"] = folder
        mutated = MutatedCore(core, count, seed, Path(folder))
        timings = [play(stimulus, mutated.verilog, 0) for stimulus in stimuli]
        assert None not in timings, f"the {name} core fails with no mutation"

        def simulated(mutant: Mutant) -> str | None:
            fate = None
            for stimulus, timing in zip(stimuli, timings, strict=True):
                cycles = play(stimulus, mutated.verilog, mutant.number)
                if cycles is None:
                    return TESTBENCH if stimulus is stimuli[0] else CAMPAIGN
                fate = fate if cycles == timing else RETIMED
            return fate

        prover = Prover(core, Path(folder))
        return [(mutant, simulated(mutant) or proved(prover, mutant)) for mutant in mutated.mutants]


def proved(prover: Prover, mutant: Mutant) -> str:
    in_short_runs = prover.holds(mutant.number, short_runs=True)
    if in_short_runs:
        return EQUIVALENT if prover.holds(mutant.number, short_runs=False) else COUNTING
    return UNDECIDED if in_short_runs is None else DIFFERENT


def main(count: int = 75, seed: int = 1) -> None:
    require_simulator("verilator")
    results = dict(zip(CORES, map_jobs(partial(fates, count=count, seed=seed), CORES), strict=True))
    for fate in FATES[2:]:
        print(f"\nSurvived, {fate}:")
        for name, mutants in results.items():
            for mutant in (mutant for mutant, its_fate in mutants if its_fate == fate):
                print(f"  {name}: {mutant.source} {mutant.fault}")

    counts = [Counter(fate for _, fate in mutants) for mutants in results.values()]
    total = sum(counts, Counter())
    print_table(["", *CORES, "all"], [(fate, *(each[fate] for each in (*counts, total))) for fate in FATES])

    # A survivor counts as harmful unless there is a proof that it is not.
    wrong, unproved = total[TESTBENCH] + total[CAMPAIGN], total.total() - total[EQUIVALENT]
    in_reach = unproved - total[COUNTING]
    shares = [
        (label, *(f"{killed} of {of}: {killed / of:.1%}" for of in (unproved, in_reach)))
        for label, killed in (("a wrong answer", wrong), ("that, or a cycle count", wrong + total[RETIMED]))
    ]
    print_table(["found by", "of all not proved equivalent", "leaving out the counters' high bits"], shares)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
