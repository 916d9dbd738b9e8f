"""The rows of a bundle's testbench: few enough for a slow simulator."""

from dataclasses import replace

import numpy as np

from ...model.data.dataset import Dataset
from ...model.data.generators import generate
from ...model.learning.problem import Problem
from ...model.numbers.config import Config
from ...model.numbers.quantising import quantise
from ...rtl.core import Core
from ..jobs import ACCESS_CYCLES, Job
from ..simulators.runners import COSTS, relative_size
from ..stimulus.exercise import STREAMED_ROWS

SEEDED_ROWS = 64
RUN_SECONDS = 2  # of Icarus, for the run on these rows
FEWEST_EPOCHS = 2  # the second is the first to meet a row again


def seeded_problem(config: Config, seed: int) -> Problem:
    """Rows that span the input format. Two classes are separable, and more are dealt out in turn."""
    rows = min(config.capacity, SEEDED_ROWS)
    data = generate("separable", rows=max(rows, 2), features=config.features, seed=seed)
    x, y = np.ldexp(data.x[:rows], config.input_format.integer_bits - 1), data.y[:rows]
    data = Dataset(x, y)
    if config.planes > 1:
        numbers = np.linspace(config.classes - 1, 0, rows).round().astype(int)
        data = Dataset(x, numbers, tuple(map(str, range(config.classes))))
    return Problem(data, config, quantise(x, config.input_format)[0], data.y)


def shortened(core: Core, problem: Problem) -> Problem:
    """The problem, with fewer epochs and then fewer rows until its run is short."""
    budget = RUN_SECONDS * COSTS["icarus"].cycles_per_second / relative_size(core)
    most_rows = max(1, int(budget / core.row_cycles)) if core.capacity else STREAMED_ROWS
    epochs, rows = problem.config.max_epochs, min(len(problem.y), most_rows)
    while True:
        # Evenly spaced, because files are often sorted by class.
        kept = np.arange(rows) * len(problem.y) // rows
        data, config = problem.data.take(problem.data_rows(kept)), replace(problem.config, max_epochs=epochs)
        sample = Problem(data, config, problem.codes[kept], problem.y[kept])
        cycles = Job(core, sample, core.modes[0]).rough_cycles()
        cycles -= ACCESS_CYCLES * core.weight_count * config.planes  # no sample saves those
        if cycles <= budget or (rows == 1 and epochs <= FEWEST_EPOCHS):
            return sample
        if epochs > FEWEST_EPOCHS:
            epochs = max(FEWEST_EPOCHS, min(epochs // 2, int(budget / (rows * core.row_cycles))))
        else:
            rows //= 2
