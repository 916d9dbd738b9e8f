"""Learning from a stream: each row is seen once, and is answered with its score."""

from dataclasses import replace

import numpy as np

from .operands import fixed_operands
from .problem import Problem
from .result import Result
from .runs import LinearRun


def learn_online(problem: Problem) -> tuple[np.ndarray, Result]:
    """One cyclic epoch from `config.init`, whatever order, limit and pocket the configuration has.

    Returns the exact score code that each row had before its update, as rows by planes, and the outcome.
    """
    config = problem.config
    assert config.degree == 1, "a kernel model has no weights to stream against"
    if (config.order, config.max_epochs, config.pocket) != ("cyclic", 1, False):
        problem = replace(problem, config=replace(config, order="cyclic", max_epochs=1, pocket=False))
    run = LinearRun(problem, fixed_operands(problem), keeps_scores=True)
    for _ in run:
        pass
    return run.scores(), run.result()
