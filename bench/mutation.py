"""Would the checks notice a fault in the hardware? Plants one-bit faults with Yosys, and counts those caught.

`PYTHONPATH=. python bench/mutation.py [MUTANTS_A_CORE [SEED]]` prints the counts, and an account of each
survivor. It needs Verilator and ABC.
"""

import os
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

from mutation_netlist import SELECT, Mutant, MutatedCore
from mutation_proofs import Prover
from tables import print_table

from fixtron.model import Dataset, load, prepare
from fixtron.rtl.core import Core, plan
from fixtron.sim.checker import first_difference
from fixtron.sim.simulation import observe
from fixtron.sim.simulators.runners import require_simulator
from fixtron.sim.stimulus.commands import Stimulus
from fixtron.sim.stimulus.exercise import exercise
from fixtron.study import map_jobs
from fixtron.study.campaign.draws import draw_for
from fixtron.study.campaign.playing import stimulus_of
from proofs.catalogue import Proof
from proofs.counters import COUNTERS, counters
from proofs.protocol import axi_rules

ROWS, CAMPAIGN_RUNS, LONG_EPOCHS, PROOF_SECONDS = 32, 40, 50_000, 45
RULE = {"input_format": "Q2.2", "weight_format": "Q8.1", "rate": 0.75, "max_epochs": 40}
KERNEL = {"input_format": "Q2.2", "form": "dual", "degree": 2, "max_epochs": 40}

# Features, classes, and the options of the rule and of the hardware.
CORES: dict[str, tuple[int, int, dict[str, Any], dict[str, Any]]] = {
    "primal, margin": (3, 2, RULE | {"update_margin": 4}, {"lookahead": True}),
    "folded, pocket": (5, 2, RULE | {"pocket": True, "overflow": "wrap"}, {"lanes": 2, "lookahead": True}),
    "dual, degree 2": (2, 2, KERNEL, {}),
    "unit, line rate": (3, 2, RULE, {"kind": "unit", "line_rate": True}),
    "three classes": (3, 3, RULE | {"weight_format": "Q4.1"}, {"lanes": 2, "stream_bits": 32}),
    "predict": (3, 3, RULE, {"kind": "predict"}),
}

TESTBENCH, CAMPAIGN, PROOF = "killed by the testbench", "killed by the campaign", "killed by a proof"
EQUIVALENT = "proved equivalent"
RETIMED = "same answers, other cycle counts"
UNDECIDED = "changed no answer, and not proved equivalent"
FATES = (TESTBENCH, CAMPAIGN, PROOF, EQUIVALENT, RETIMED, UNDECIDED)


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
        return None if first_difference(stimulus, observer) else observer.measures


def fates(name: str, count: int, seed: int) -> list[tuple[Mutant, str]]:
    features, classes, options, hardware = CORES[name]
    data = load("overlap", rows=ROWS, features=features).scaled("maxabs")
    problem = prepare(data if classes == 2 else Dataset(data.x, data.x.argmax(axis=1)), **options)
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

        prover, proofs = Prover(core, len(mutated.mutants), Path(folder)), proofs_of(core, mutated.verilog)

        @cache
        def breaks(proof: Proof, number: int) -> bool:
            return proof.holds(mutated.selecting(number), PROOF_SECONDS) is False

        def proved(mutant: Mutant) -> str:
            if prover.is_equivalent(mutant.number):
                return EQUIVALENT
            for place, proof in proofs.items():
                if re.search(place, f"{mutant.source} {mutant.fault}") and breaks(proof, mutant.number):
                    assert not breaks(proof, 0), f"the {name} core breaks a claim with no mutation"
                    return PROOF
            return UNDECIDED

        return [(mutant, simulated(mutant) or proved(mutant)) for mutant in mutated.mutants]


def proofs_of(core: Core, verilog: str) -> dict[str, Proof]:
    """The harnesses of `make prove` that fit any core, under the places where they can see a fault.

    A counter whose event is missing or constant never counts.
    """
    constants = "\n".join(re.findall(r"assign .*", verilog))
    names = [name for name in COUNTERS if f"engine.{name}_event " in verilog]
    names = [name for name in names if f"engine.{name}_event  = 1'h0;" not in constants]
    return {
        "|".join(names): Proof(core, partial(counters, names=names)),
        "axi_lite|outlet": Proof(core, partial(axi_rules, timed=False)),
    }


def main(count: int = 35, seed: int = 2028) -> None:
    require_simulator("verilator")
    results = dict(zip(CORES, map_jobs(partial(fates, count=count, seed=seed), CORES), strict=True))
    for fate in FATES[2:]:
        print(f"\n{fate.capitalize()}:")
        for name, mutants in results.items():
            for mutant in (mutant for mutant, its_fate in mutants if its_fate == fate):
                print(f"  {name}: {mutant.source} {mutant.fault}")

    counts = [Counter(fate for _, fate in mutants) for mutants in results.values()]
    total = sum(counts, Counter())
    rows = [(fate, *(each[fate] for each in (*counts, total))) for fate in FATES]
    print_table(f"Seed {seed}", ["", *CORES, "all"], rows)

    # A survivor counts as harmful unless there is a proof that it is not.
    killed, unproved = sum(total[fate] for fate in FATES[:3]), total.total() - total[EQUIVALENT]
    print(f"\nKilled: {killed} of the {unproved} not proved equivalent, {killed / unproved:.1%}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
