"""What the weight format does to the steps of a primal run."""

import math
from bisect import bisect_left

import numpy as np

from ..model import Config, Problem
from ..model.numbers.rounding import round_scaled


def rounds_steps(config: Config) -> bool:
    """Whether some input code has a step that the weight format cannot hold exactly."""
    return config.step_scale.denominator > 1 or config.bias_scale.denominator > 1


def loses_bias_step(config: Config) -> bool:
    return not round_scaled(1, config.bias_scale, config.rounding)


def lost_steps(problem: Problem) -> np.ndarray:
    """For each row in training order, how many of its non-zero steps, the bias's too, round to zero."""
    config, codes = problem.config, problem.codes

    def first_kept(sign: int) -> int:
        sizes = range(min(math.ceil(1 / config.step_scale), 2**62))
        return sign * bisect_left(
            sizes, True, key=lambda size: round_scaled(sign * size, config.step_scale, config.rounding) != 0
        )

    lost = (codes > first_kept(-1)) & (codes < first_kept(1)) & (codes != 0)
    return np.count_nonzero(lost, axis=1) + loses_bias_step(config)
