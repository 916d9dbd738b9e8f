"""One run of a campaign: its stimulus, and what came of it."""

from dataclasses import replace

import numpy as np

from ...rtl.bus.codec import Codec
from ...rtl.core import ONLINE, PREDICT, TRAIN
from ...sim.checker import first_difference
from ...sim.jobs import Job
from ...sim.simulation import observe
from ...sim.simulators.builds import cached_path
from ...sim.simulators.runners import quickest
from ...sim.stimulus.commands import Op, Stimulus
from ...sim.stimulus.exercise import exercise, lower_margin
from ...sim.stimulus.streaming import add_stream, at_start, starting_at
from ...sim.stimulus.training import add_training
from .corners import corners
from .draws import Draw, draw
from .verdicts import Verdict

EXERCISE_CYCLES, EXERCISE_ROWS = 6000, 400
STREAMED_ROWS, MOST_STREAMED_VALUES = 150, 1 << 23
MOST_STALLED_CHECKS = 100_000  # a longer run would spend its time waiting
MOST_CHOKED_CHECKS = 300
CHOKED_FOR_DUAL = 254 << 8  # its results come so seldom that no milder stall fills its queue


def play(seed: int, number: int, long_checks: int, simulator: str | None) -> Verdict:
    drawn = draw(seed, number, long_checks)
    core = drawn.core
    simulator = simulator or quickest(core, _rough_cycles(drawn))
    stimulus = stimulus_of(drawn)
    try:
        with observe(stimulus, simulator) as observer:
            difference = first_difference(stimulus, observer)
    finally:
        if simulator != "amaranth":  # nobody will ask for this core again
            cached_path(simulator, core).unlink(missing_ok=True)
    checks = sum(stimulus.answers("checks", observer.reads, 2))
    return Verdict(number, str(drawn), simulator, checks, corners(drawn), difference)


def _rough_cycles(drawn: Draw) -> int:
    core = drawn.core
    cycles = EXERCISE_CYCLES + (EXERCISE_ROWS + _streamed_rows(drawn)) * core.row_cycles
    return cycles + Job(core, drawn.problem, core.modes[0]).rough_cycles()


def _streamed_rows(drawn: Draw) -> int:
    """A stream is as long as a run would be, where it is the only way to learn or is meant to be quick."""
    core, limit = drawn.core, drawn.problem.limit
    if core.kind == "dual" or len(drawn.short.y) < len(drawn.problem.y):
        return 0
    usual = max(4, STREAMED_ROWS // core.row_cycles)
    return (
        max(usual, min(limit, MOST_STREAMED_VALUES // max(core.config.features, Codec(core).beat_words)))
        if core.line_rate or not core.capacity
        else usual
    )


def stimulus_of(drawn: Draw) -> Stimulus:
    """The exercise, and then the drawn rows from the drawn start: stored, and as a stream."""
    core, problem = drawn.core, drawn.problem
    stimulus = exercise(core, drawn.short, drawn.stalls, drawn.tries_bus)
    problem = lower_margin(stimulus, problem, drawn.margin)
    stalls = drawn.stalls if problem.limit < MOST_STALLED_CHECKS else 0
    if core.kind == "dual" and stalls >> 8 and problem.limit < MOST_CHOKED_CHECKS:
        stalls = CHOKED_FOR_DUAL
    stimulus.write("control", clear_weights=1, clear_rows=1)
    if drawn.start:
        problem = replace(problem, config=starting_at(problem.config, drawn.start))

    def go_to_start() -> None:
        stimulus.add(Op.STALLS, data=0)
        if drawn.start:
            stimulus.write_window("weights", drawn.start)
        stimulus.add(Op.STALLS, data=stalls)

    if TRAIN in core.modes:
        go_to_start()
        stimulus.write("setup")
        stimulus.send(problem.codes, problem.y)
        add_training(stimulus, problem)
    if count := _streamed_rows(drawn):
        go_to_start()
        rows = np.arange(count) % len(problem.y)
        mode = ONLINE if core.learns else PREDICT
        add_stream(stimulus, mode, lambda: at_start(problem), problem.codes[rows], problem.y[rows])
    return stimulus
