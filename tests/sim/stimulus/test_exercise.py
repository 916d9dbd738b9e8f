"""Each kind of core through every mode, stalls, misuse, a second run and reset."""

import pytest

from fixtron.model import configure
from fixtron.rtl.core import plan
from fixtron.sim.simulation import check
from fixtron.sim.stimulus.commands import Op
from fixtron.sim.stimulus.exercise import exercise
from fixtron.sim.stimulus.training import add_training
from support.hardware import (
    cycles_if_matching,
    needs,
    opposed_rows,
    problem_for,
    random_rows,
    training_stimulus,
)

pytestmark = needs("icarus")

CORES = {
    "primal": plan(configure(3, 16, "Q4.0", weight_format="Q10.0", pocket=True), lookahead=True),
    "primal, folded": plan(configure(3, 16, "Q4.0", weight_format="Q4.0", overflow="wrap"), lanes=1),
    "dual": plan(configure(3, 16, "Q4.0", form="dual", rate=2, bias_rate=1)),
    "dual, folded, cubic": plan(configure(3, 16, "Q4.0", form="dual", degree=3), lanes=2),
    "unit": plan(configure(3, 16, "Q4.0", weight_format="Q5.0", rate=0.75), kind="unit"),
    "unit, folded": plan(configure(3, 16, "Q4.0", weight_format="Q64.0"), kind="unit", lanes=2),
    "dual, margin": plan(configure(3, 16, "Q4.0", form="dual", update_margin=70)),
    "line rate, margin": plan(
        configure(3, 16, "Q4.0", weight_format="Q11.0", update_margin=30), line_rate=True
    ),
    "three classes": plan(configure(3, 16, "Q4.0", classes=3, weight_format="Q9.0", update_margin=9)),
    "many classes, deep": plan(configure(5, 16, "Q4.0", classes=12, weight_format="Q9.0"), lanes=2),
    "predict": plan(configure(3, 16, "Q4.0", classes=5, init=[1, -2, 3, 4]), kind="predict", lanes=2),
    "narrow streams": plan(
        configure(7, 16, "Q4.0", classes=3, weight_format="Q9.0"), lanes=3, stream_bits=32
    ),
    "dual, 64-bit streams": plan(configure(5, 16, "Q9.0", form="dual"), lanes=2, stream_bits=64),
    "a row in a word": plan(configure(3, 16, "Q4.0"), kind="unit", line_rate=True, stream_bits=256),
}


@pytest.mark.parametrize("name", CORES)
def test_the_exercise_passes(name):
    core = CORES[name]
    data = random_rows(11, core.config.features, classes=core.config.classes)
    assert check(exercise(core, problem_for(core, data, max_epochs=3)), "icarus") is None


def test_a_run_with_no_trace_is_not_taken_for_a_hang():
    """It is silent from start to done, and here nearly every check costs a pass over the rows."""
    core = CORES["dual, folded, cubic"]
    assert check(exercise(core, problem_for(core, opposed_rows(16, 3), max_epochs=4)), "icarus") is None


@pytest.mark.parametrize("name", ["primal", "primal, folded", "dual"])
def test_a_reset_at_any_point_of_an_update_leaves_nothing_behind(name):
    core = CORES[name]
    problem = problem_for(core, random_rows(2, 3), max_epochs=1)
    stimulus, _ = training_stimulus(core, [])
    for cycles in range(12, 44):
        stimulus.send(opposed_rows(2, 3).x, opposed_rows(2, 3).y)
        stimulus.write("control", start=1)
        stimulus.add(Op.IDLE, data=cycles)
        stimulus.add(Op.RESET)
        stimulus.send(problem.codes, problem.y)
        add_training(stimulus, problem)
        stimulus.add(Op.RESET)
    assert check(stimulus, "icarus") is None


def test_a_dual_core_waits_for_a_slow_receiver():
    core = CORES["dual"]
    problem = problem_for(core, opposed_rows(2, 3), max_epochs=30)
    stimulus, _ = training_stimulus(core, [problem])
    stimulus.add(Op.STALLS, data=254 << 8)
    add_training(stimulus, problem)
    free, choked = cycles_if_matching(stimulus)
    assert choked > 1.5 * free
