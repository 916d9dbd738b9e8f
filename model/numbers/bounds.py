"""How far weights can grow."""

import math
from collections.abc import Sequence
from fractions import Fraction


def weight_bound(
    features: int,
    peak: float,
    rate: Fraction,
    bias_rate: Fraction,
    init: Sequence[Fraction | float],
    updates: int,
    linear: bool = True,
    margin: Fraction = Fraction(0),
) -> float:
    """A bound on any |weight| or |bias| after `updates` exact updates on inputs of size at most `peak`.

    An update has y * score <= margin, so it adds at most rate * |x|^2 + bias_rate + 2 * margin to the energy
    |w|^2 / rate + b^2 / bias_rate. Weights therefore grow with the square root of the update count.
    """
    step, bias_step = float(rate), float(bias_rate)
    sizes = [abs(float(value)) for value in init] or [0.0]
    bound = max(sizes) + updates * max(step * peak, bias_step)
    if linear:
        planes = [sizes[first : first + features + 1] for first in range(0, len(sizes), features + 1)]
        energy = max(sum(w * w for w in weights) / step + b * b / bias_step for *weights, b in planes)
        energy += updates * (step * features * peak * peak + bias_step + 2 * float(margin))
        bound = min(bound, math.sqrt(energy * max(step, bias_step)))
    return bound * 1.001  # covers float error here, and the rounding of a starting weight
