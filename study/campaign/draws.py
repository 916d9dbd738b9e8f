"""A random core, and rows that seek trouble for it."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from random import Random

import numpy as np

from ...model import Config, Dataset, Format, Problem, configure
from ...model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from ...model.numbers.formats import MAX_WIDTH
from ...rtl.core import Core, plan
from ...sim.stimulus.streaming import starting_at

LONG_EVERY = 10
SHORT_CYCLES = 700
WIDE_CHECK_COST = 20  # past 63 bits the model runs on Python's integers

# Widths lean to the tiny, where corners are dense, and to the edges of a multiplier, a word and an int64.
WIDTHS = (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 16, 17, 18, 19, 31, 32, 33, 36, 63, 64)
FEATURES = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24)
ROWS = (1, 2, 3, 4, 5, 7, 8, 11, 13, 16, 17, 24, 32, 33, 50, 64)
RATES = tuple(map(Fraction, ("1", "1", "1", "2", "3", "7", "1/2", "1/4", "3/4", "5/8", "1/16", "255/256")))
STALL_CHANCES = (0, 0, 30, 128, 220)
MOST_PRODUCT_BITS = 16384  # of all lanes together, which keeps a build to seconds

Rows = list[list[int]]


@dataclass(frozen=True)
class Draw:
    """`short` is for the exercise. `problem` has the same rows, and the host writes `start` before it."""

    core: Core
    problem: Problem
    short: Problem
    start: list[int]
    stalls: int

    def __str__(self) -> str:
        core, config = self.core, self.problem.config
        parts = [
            f"{core.kind} core, {len(self.problem.y)} rows, {config.features} features on {core.lanes} lanes",
            f"{config.input_format} inputs, {config.weight_format} weights",
            f"rates {config.rate} and {config.bias_rate}, {config.order}",
            f"degree {config.degree}" if core.kind == "dual" else f"{config.rounding}, {config.overflow}",
        ]
        return ", ".join(parts + ["look-ahead"] * core.lookahead + ["pocket"] * config.pocket)


def draw(seed: int, number: int, long_checks: int) -> Draw:
    random = Random(f"{seed}/{number}")
    is_long = number % LONG_EVERY == LONG_EVERY - 1
    kind = random.choice(["primal"] * 6 + ["dual"] * 2 + ["unit"] * (0 if is_long else 2))
    features, rows = random.choice(FEATURES), random.choice(ROWS) * (random.randint(2, 9) if is_long else 1)
    inputs = _format(random, random.choice(WIDTHS))
    lanes = random.choice((features, random.randint(1, features)))
    lanes = min(lanes, MOST_PRODUCT_BITS // (inputs.width * MAX_WIDTH))
    beats = -(-features // lanes)

    # A dual core takes a pass over the rows for each mistake, and about one check in four is a mistake.
    cycles_a_check = beats * (rows // 4 + 10 if kind == "dual" else 1)
    short_epochs = random.randint(1, max(2, SHORT_CYCLES // (cycles_a_check * rows)))
    options = _dual_options(random) if kind == "dual" else _primal_options(random, inputs, kind)
    options["capacity"] = random.choice((None, rows, rows + random.randint(1, 40)))
    options["order"] = random.choice(ORDERS)
    config = configure(features, rows, inputs, max_epochs=short_epochs, **options)
    if is_long:
        cost = max(cycles_a_check // 4, WIDE_CHECK_COST if config.score_format.width > 63 else 1)
        epochs = max(short_epochs, long_checks // (cost * rows))
        config = configure(features, rows, inputs, max_epochs=epochs, **options)
    if kind != "dual":
        config = starting_at(config, _start(random, config))

    lookahead = kind == "primal" and random.random() < 0.7
    core = plan(config, kind=kind, lanes=lanes, lookahead=lookahead, name=f"run{number}")
    return draw_for(core, random, rows, short_epochs, inseparable=is_long)


def draw_for(core: Core, random: Random, rows: int, short_epochs: int, inseparable: bool = False) -> Draw:
    """What the host of a given core can choose: the rows, the order, the start and the stalls."""
    config = replace(core.config, order=random.choice(ORDERS + ("cyclic",) * 3))
    problem = problem_of(config, *_rows(random, config, rows, inseparable))
    short = replace(problem, config=replace(config, max_epochs=short_epochs))
    start = [] if core.kind == "dual" else _start(random, config)
    return Draw(core, problem, short, start, random.choice(STALL_CHANCES) << 8 | random.choice(STALL_CHANCES))


def problem_of(config: Config, rows: Rows, y: list[int]) -> Problem:
    """Straight from the codes, since a float cannot hold every code of a wide format."""
    codes = np.array(rows, np.int16 if config.input_format.width <= 16 else np.int64)
    data = Dataset(np.ldexp(codes.astype(float), -config.input_format.fraction_bits), np.array(y))
    return Problem(data, config, codes, data.y)


def _format(random: Random, width: int) -> Format:
    fraction = random.choice((0, width - 1, random.randrange(width)))
    return Format(width - fraction, fraction)


def _dual_options(random: Random) -> dict:
    rate, degree = random.choice(RATES), random.choice((1, 1, 2, 3))
    return {"form": "dual", "degree": degree, "rate": rate, "bias_rate": random.choice((rate, *RATES[2:8]))}


def _primal_options(random: Random, inputs: Format, kind: str) -> dict:
    rate = random.choice(RATES)
    bias_rate = random.choice((rate, random.choice(RATES)))
    # With little headroom most updates overflow. With five to seven bits, look-ahead turns on and off.
    headroom = random.choice((-1, 0, 1, 2, 4, 5, 5, 6, 6, 7, 8, 12))
    integer = inputs.integer_bits + math.ceil(math.log2(max(rate, bias_rate))) + headroom
    integer = min(max(integer, 1), MAX_WIDTH)
    fraction = min(max(inputs.fraction_bits + random.randint(-2, 2), 0), MAX_WIDTH - integer)
    unrelated = _format(random, random.choice(WIDTHS))
    return {
        "weight_format": unrelated if random.random() < 0.15 else Format(integer, fraction),
        "rate": rate,
        "bias_rate": bias_rate,
        "rounding": random.choice(ROUNDINGS),
        "overflow": random.choice(OVERFLOWS),
        "pocket": kind == "primal" and random.random() < 0.3,
    }


def _start(random: Random, config: Config) -> list[int]:
    """Zeros, anything, or a few steps from an end of the range: one code alone, or all the weights."""
    low, high, count = config.weight_format.min_code, config.weight_format.max_code, config.features + 1
    gap = min(high, random.randint(0, random.choice((1, 20)) * config.max_step))
    match random.choice(("zeros", "anything", "one edge", "one edge", "edges")):
        case "zeros":
            return [0] * count
        case "anything":
            return [random.randint(low, high) for _ in range(count)]
        case "one edge":
            codes = [random.randint(low // 2, high // 2) for _ in range(count)]
            codes[random.randrange(count)] = random.choice((low + gap, high - gap))
            return codes
    return [*(low + gap if j % 2 else high - gap for j in range(count - 1)), 0]  # equal columns cancel


def _rows(random: Random, config: Config, count: int, inseparable: bool) -> tuple[Rows, list[int]]:
    """Input codes and labels."""
    low, high, features = config.input_format.min_code, config.input_format.max_code, config.features
    pools = {"extreme": (low, low, high, 0), "small": range(max(low, -2), min(high, 2) + 1)}
    pool = pools.get(random.choice(("extreme", "small", "any", "any")))
    rows = [
        [random.choice(pool) if pool else random.randint(low, high) for _ in range(features)]
        for _ in range(count)
    ]
    if random.random() < 0.2:
        rows = [[random.choice((row[0],) * 7 + (code,)) for code in row] for row in rows]

    plane = [random.randint(-3, 3) for _ in range(features)]
    y = [1 if sum(w * x for w, x in zip(plane, row, strict=True)) >= 0 else -1 for row in rows]
    style = random.choice(("separable", "separable", "noisy", "random", "opposed"))
    if style == "opposed":  # each update is undone by the next row, so every row is a mistake
        return [rows[i - i % 2] for i in range(count)], [y[i - i % 2] * (-1) ** i for i in range(count)]
    flipped = {"separable": 0, "noisy": 0.1, "random": 0.5}[style]
    y = [-label if random.random() < flipped else label for label in y]
    if inseparable:
        rows[-1], y[-1] = rows[0], -y[0]
    return rows, y
