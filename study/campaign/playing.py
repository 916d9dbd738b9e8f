"""One run of a campaign: its stimulus, and what came of it."""

from dataclasses import replace

from ...rtl.core import ONLINE
from ...sim.checker import first_difference
from ...sim.simulation import observe, rough_cycles
from ...sim.simulators.builds import cached_path
from ...sim.simulators.runners import quickest
from ...sim.stimulus.commands import Op, Stimulus
from ...sim.stimulus.exercise import exercise
from ...sim.stimulus.streaming import add_stream, at_start, starting_at
from ...sim.stimulus.training import add_training
from .corners import corners
from .draws import Draw, draw
from .verdicts import Verdict

EXERCISE_CYCLES = 5000
MOST_STALLED_CHECKS = 100_000  # a longer run would spend its time waiting
MOST_CHOKED_CHECKS = 300
CHOKED_FOR_DUAL = 254 << 8  # its results come so seldom that no milder stall fills its queue


def play(seed: int, number: int, long_checks: int, simulator: str | None) -> Verdict:
    drawn = draw(seed, number, long_checks)
    core = drawn.core
    simulator = simulator or quickest(core, EXERCISE_CYCLES + rough_cycles(core, drawn.problem))
    stimulus = stimulus_of(drawn)
    try:
        with observe(stimulus, simulator) as observer:
            difference = first_difference(stimulus, observer)
    finally:
        if simulator != "amaranth":  # nobody will ask for this core again
            cached_path(simulator, core).unlink(missing_ok=True)
    counters = stimulus.answers("checks", observer.reads)
    checks = sum(counters[::2]) + (sum(counters[1::2]) << 32)
    return Verdict(number, str(drawn), simulator, checks, corners(drawn), difference)


def stimulus_of(drawn: Draw) -> Stimulus:
    """The exercise, and then the drawn run under the drawn stalls."""
    core, problem = drawn.core, drawn.problem
    stimulus = exercise(core, drawn.short, drawn.stalls)
    stalls = drawn.stalls if problem.limit < MOST_STALLED_CHECKS else 0
    stimulus.write("control", clear_weights=1, clear_rows=1)
    if drawn.start:
        stimulus.write_weights(drawn.start)
        problem = replace(problem, config=starting_at(problem.config, drawn.start))
    if core.kind == "dual" and stalls >> 8 and problem.limit < MOST_CHOKED_CHECKS:
        stalls = CHOKED_FOR_DUAL
    stimulus.add(Op.STALLS, data=stalls)
    if core.kind == "unit":
        add_stream(stimulus, ONLINE, lambda: at_start(problem), problem.codes, problem.y)
    else:
        stimulus.write("setup")
        stimulus.send(problem.codes, problem.y)
        add_training(stimulus, problem)
    return stimulus
