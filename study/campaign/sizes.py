"""How large a random core is. Most are small, where corners are dense, and some reach for a limit."""

import math
from random import Random
from typing import NamedTuple

from ...rtl.core import MAX_CLASSES, MAX_FEATURES, MAX_LANES, MAX_ROWS

STRETCHED_EVERY, STRETCHED_AT = 10, 4
STEPS_TO_LIMIT = 5
USUAL = {"features": 48, "rows": 64, "classes": 12}
LIMITS = {"beats": MAX_FEATURES, "rows": MAX_ROWS, "lanes": MAX_LANES, "classes": MAX_CLASSES}


class Sizes(NamedTuple):
    kind: str
    features: int
    lanes: int
    rows: int
    classes: int
    stretched: str | None


def log_uniform(random: Random, low: int, high: int) -> int:
    return min(high, int(math.exp(random.uniform(math.log(low), math.log(high + 1)))))


def draw_sizes(random: Random, number: int) -> Sizes:
    """One run in ten stretches a size. The sizes take turns, and climb a log scale to their limits in 240.

    After that they lean to the low end of the scale, since one run at a limit costs as much as fifty others.
    """
    kind = random.choice(["primal"] * 10 + ["dual"] * 5 + ["unit"] * 4 + ["predict"])
    features, rows = (log_uniform(random, 1, USUAL[name]) for name in ("features", "rows"))
    features = max(features, log_uniform(random, 1, USUAL["features"])) if kind == "dual" else features
    lanes = min(24, random.choice((features, 1, log_uniform(random, 1, features))))
    classes = log_uniform(random, 3, USUAL["classes"]) if kind != "dual" and random.random() < 0.3 else 2
    if number % STRETCHED_EVERY != STRETCHED_AT:
        return Sizes(kind, features, lanes, rows, classes, None)

    step, which = divmod(number // STRETCHED_EVERY, len(LIMITS))
    name, limit = list(LIMITS.items())[which]
    share = random.random()
    share = min(1, (step + share) / STEPS_TO_LIMIT) if step <= STEPS_TO_LIMIT else share**2
    size = round(16 * (limit / 16) ** share)
    few = min(features, 3)
    match name:
        case "beats":
            lanes = random.randint(1, min(3, MAX_FEATURES // size))
            return Sizes(
                kind, size * lanes - random.randrange(lanes), lanes, min(rows, 6), min(classes, 3), name
            )
        case "rows":
            return Sizes(
                "dual" if kind == "dual" else "primal", few, min(lanes, few), size, min(classes, 3), name
            )
        case "lanes":
            return Sizes(
                kind, random.choice((size, random.randint(size, 2 * size))), size, min(rows, 6), 2, name
            )
    return Sizes("primal" if kind == "dual" else kind, few, min(lanes, few), rows, size, name)
