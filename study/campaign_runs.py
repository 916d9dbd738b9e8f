"""One run of a campaign: its stimulus, and what came of it."""

from dataclasses import replace

from ..rtl.core import ONLINE
from ..sim.builds import cached_path
from ..sim.checker import first_difference
from ..sim.exercise import exercise
from ..sim.runners import quickest
from ..sim.simulation import observe, rough_cycles
from ..sim.stimulus import Op, Stimulus
from ..sim.streaming import add_stream, at_start
from ..sim.training import add_training
from .campaign import Verdict
from .campaign_corners import corners
from .campaign_draws import Draw, draw

EXERCISE_CYCLES = 5000
STALLED_RUN_CYCLES = 100_000  # a longer run is not stalled, or it would spend its time waiting


def play(seed: int, number: int, long_checks: int, simulator: str | None) -> Verdict:
    drawn = draw(seed, number, long_checks)
    core = replace(drawn.core, name=f"run{number}")  # so that its build is nobody else's
    cycles = rough_cycles(core, drawn.problem)
    simulator = simulator or quickest(core, EXERCISE_CYCLES + cycles)

    stimulus = exercise(core, drawn.short, drawn.stalls)
    add_run(stimulus, drawn if cycles < STALLED_RUN_CYCLES else replace(drawn, stalls=0))
    try:
        with observe(stimulus, simulator) as observer:
            difference = first_difference(stimulus, observer)
    finally:
        if simulator != "amaranth":
            cached_path(simulator, core).unlink(missing_ok=True)
    counters = stimulus.answers("checks", observer.reads)
    checks = sum(counters[::2]) + (sum(counters[1::2]) << 32)
    return Verdict(number, str(drawn), simulator, checks, corners(drawn), difference)


def add_run(stimulus: Stimulus, drawn: Draw) -> None:
    """The drawn rows from the starting weights, under the drawn stalls."""
    problem = drawn.problem
    stimulus.add(Op.STALLS, data=drawn.stalls)
    stimulus.write("control", clear_weights=1, clear_rows=1)
    if drawn.core.kind == "unit":
        add_stream(stimulus, ONLINE, lambda: at_start(problem), problem.codes, problem.y)
    else:
        stimulus.write("setup")
        stimulus.send(problem.codes, problem.y)
        add_training(stimulus, problem)
