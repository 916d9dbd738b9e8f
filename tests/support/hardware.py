"""What the tests of the hardware and its simulators share."""

from dataclasses import replace

import numpy as np
import pytest

from fixtron.model import Dataset, prepare
from fixtron.sim.checker import first_difference
from fixtron.sim.simulation import observe
from fixtron.sim.simulators.runners import COSTS, is_present
from fixtron.sim.stimulus.commands import Op, Stimulus
from fixtron.sim.stimulus.training import add_training


def needs(simulator):
    return pytest.mark.skipif(not is_present(simulator), reason=f"{simulator} is not installed")


each_simulator = pytest.mark.parametrize("simulator", [pytest.param(s, marks=needs(s)) for s in COSTS])


def random_rows(rows, features, seed=0, classes=2):
    """Integers that fit Q4.0, with random labels."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-8, 8, (rows, features))
    if classes == 2:
        return Dataset(x, rng.choice([-1, 1], rows))
    return Dataset(x, rng.integers(classes, size=rows), tuple(map(str, range(classes))))


def opposed_rows(rows, features):
    """Each row twice, with both labels. From zero weights, every check of a cyclic run is a mistake."""
    return Dataset(random_rows(rows // 2, features).x.repeat(2, axis=0), np.resize([1, -1], rows))


def problem_for(core, data, **changes):
    """Other rows for a core that is already built, with `changes` to what its host can set."""
    problem = prepare(data, input_format=core.config.input_format)
    return replace(problem, config=replace(core.config, **changes))


def training_stimulus(core, problems):
    """One run after another with no reset between, and a function for the model's result of each."""
    stimulus, results = Stimulus(core), []
    stimulus.add(Op.RESET)
    for problem in problems:
        stimulus.write("control", clear_rows=1, clear_weights=1)
        stimulus.send(problem.codes, problem.y)
        results.append(add_training(stimulus, problem))
    return stimulus, results


def cycles_if_matching(stimulus, simulator="icarus"):
    """The cycles that each run took, once every answer has matched the model's."""
    with observe(stimulus, simulator) as observer:
        assert first_difference(stimulus, observer) is None
    return observer.measures


def train_each(core, problems, simulator="icarus"):
    """The result and the cycles of each run."""
    stimulus, results = training_stimulus(core, problems)
    cycles = cycles_if_matching(stimulus, simulator)
    return [(result(), count) for result, count in zip(results, cycles, strict=True)]
