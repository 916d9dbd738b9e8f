"""A random core, and rows that seek trouble for it."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from random import Random

import numpy as np

from ...model import Config, Dataset, Format, Problem, configure
from ...model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from ...model.numbers.formats import MAX_WIDTH
from ...rtl.core import STREAM_BITS, Core, plan
from ...sim.stimulus.streaming import starting_at
from .sizes import draw_sizes, log_uniform

LONG_EVERY = 10
BUS_EVERY = 3  # the bus's own corners differ little from core to core
SHORT_CYCLES = 700
WIDE_CHECK_COST = 20  # past 63 bits the model needs two words, or Python's integers

# Widths lean to the tiny, where corners are dense, and to the edges of a multiplier, a word and an int64.
WIDTHS = (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 16, 17, 18, 19, 31, 32, 33, 36, 63, 64)
RATES = tuple(map(Fraction, ("1", "1", "1", "2", "3", "7", "1/2", "1/4", "3/4", "5/8", "1/16", "255/256")))
NARROW_WIDTHS = WIDTHS[:12]
STALL_CHANCES = (0, 0, 30, 128, 220)
MOST_PRODUCT_BITS = 16384  # of all multipliers together, which keeps a build to seconds
BAND_MULTIPLIERS = 5  # about as many as each lane gains at line rate
DRAWN_ROWS = 600  # more are made by repeating one

Rows = list[list[int]]


@dataclass(frozen=True)
class Draw:
    """`short` is for the exercise. `problem` has the same rows, and the host writes `start` and `margin`
    before it.
    """

    core: Core
    problem: Problem
    short: Problem
    start: list[int]
    margin: int
    stalls: int
    tries_bus: bool = True

    def __str__(self) -> str:
        core, config = self.core, self.problem.config
        parts = [
            f"{core.kind} core, {len(self.problem.y)} rows, {config.features} features on {core.lanes} lanes",
            f"{config.input_format} inputs, {config.weight_format} weights",
            f"rates {config.rate} and {config.bias_rate}, {config.order}",
            f"degree {config.degree}" if core.kind == "dual" else f"{config.rounding}, {config.overflow}",
        ]
        parts += [f"{config.classes} classes"] * (config.planes > 1)
        parts += [f"margin {config.update_margin}"] * (config.update_margin > 0)
        parts += ["line rate" if core.line_rate else "look-ahead"] * core.lookahead
        parts += [f"{core.stream_bits}-bit streams"] * bool(core.stream_bits)
        return ", ".join(parts + ["pocket"] * config.pocket)


def draw(seed: int, number: int, long_checks: int) -> Draw:
    random = Random(f"{seed}/{number}")
    is_long = number % LONG_EVERY == LONG_EVERY - 1
    kind, features, lanes, rows, classes, stretched = draw_sizes(random, number)
    rows *= random.randint(2, 9) if is_long else 1
    line_rate = kind in ("primal", "unit") and random.random() < 0.4 and lanes <= 32
    inputs = _format(random, random.choice(NARROW_WIDTHS if stretched == "lanes" else WIDTHS))
    if stretched != "lanes":
        multipliers = MOST_PRODUCT_BITS // (inputs.width * MAX_WIDTH)
        lanes = max(1, min(lanes, multipliers // (BAND_MULTIPLIERS if line_rate else 1)))
    row_cycles = -(-features // lanes) * (classes if classes > 2 else 1)

    # A dual core takes a pass over the rows for each update, and about one check in four is an update.
    cycles_a_check = row_cycles * (rows // 4 + 10 if kind == "dual" else 1)
    short_epochs = random.randint(1, max(2, SHORT_CYCLES // (cycles_a_check * rows)))
    options = (
        _dual_options(random) if kind == "dual" else _primal_options(random, inputs, stretched == "lanes")
    )
    options["pocket"] = kind == "primal" and classes == 2 and random.random() < 0.3
    options["capacity"] = random.choice((None, rows, rows + random.randint(1, 40) * (not stretched)))
    options["order"] = random.choice(ORDERS) if classes == 2 else "cyclic"
    options["update_margin"] = _margin(random, inputs, features, options) if random.random() < 0.5 else 0
    config = configure(features, rows, inputs, classes=classes, max_epochs=short_epochs, **options)
    if is_long:
        cost = max(cycles_a_check // 4, WIDE_CHECK_COST if config.score_format.width > 63 else 1)
        epochs = max(short_epochs, long_checks // (cost * rows))
        config = configure(features, rows, inputs, classes=classes, max_epochs=epochs, **options)
    if kind != "dual":
        config = starting_at(config, _start(random, config))

    lookahead = line_rate or (kind == "primal" and classes == 2 and random.random() < 0.8)
    core = plan(config, kind=kind, lanes=lanes, lookahead=lookahead, line_rate=line_rate, name=f"run{number}")
    drawn = draw_for(core, random, rows, short_epochs, inseparable=is_long)
    # Narrow words split the most rows. A million rows take too long in wide ones.
    widths = STREAM_BITS[:2] if stretched == "rows" else STREAM_BITS + STREAM_BITS[:2]
    core = replace(core, stream_bits=random.choice(widths) if random.random() < 0.35 else None)
    return replace(drawn, core=core, tries_bus=number % BUS_EVERY == 0)


def draw_for(core: Core, random: Random, rows: int, short_epochs: int, inseparable: bool = False) -> Draw:
    """What the host of a given core can choose: the rows, the order, the start, the margin and the stalls."""
    config = replace(core.config, order=random.choice(core.orders + ("cyclic",) * 3))
    drawn = rows if rows <= DRAWN_ROWS else 6
    problem = problem_of(config, *_rows(random, config, drawn, inseparable))
    short = replace(problem, config=replace(config, max_epochs=short_epochs))
    if drawn < rows:  # the rows that differ come last, and few others update
        repeated = np.maximum(np.arange(drawn - rows, drawn), 0)
        problem = Problem(problem.data, config, problem.codes[repeated], problem.y[repeated])
    start = [] if core.kind == "dual" else _start(random, config)
    margin = random.choice((config.raw_margin, random.randint(0, config.raw_margin))) * (drawn == rows)
    stalls = random.choice(STALL_CHANCES) << 8 | random.choice(STALL_CHANCES)
    return Draw(core, problem, short, start, margin, stalls)


def problem_of(config: Config, rows: Rows, y: list[int]) -> Problem:
    """Straight from the codes, since a float cannot hold every code of a wide format."""
    codes = np.array(rows, np.int16 if config.input_format.width <= 16 else np.int64)
    x = np.ldexp(codes.astype(float), -config.input_format.fraction_bits)
    data = Dataset(x, np.array(y), tuple(map(str, range(config.classes))))
    return Problem(data, config, codes, data.y)


def _margin(random: Random, inputs: Format, features: int, options: dict) -> Fraction:
    """From one code of a score to what several updates add to it, and now and then past every score."""
    degree, unit = options.get("degree", 1), Fraction(1, 4**inputs.fraction_bits)
    update = (features * 4 ** (inputs.width - 1) * unit + 1) ** degree * options["rate"]
    scale = random.choice(
        (unit**degree, unit**degree, 1, update / 64, update / 16, update / 4, update, update * 64)
    )
    return scale * Fraction(log_uniform(random, 2, 16), 2)


def _format(random: Random, width: int) -> Format:
    fraction = random.choice((0, width - 1, random.randrange(width)))
    return Format(width - fraction, fraction)


def _dual_options(random: Random) -> dict:
    rate, degree = random.choice(RATES), random.choice((1, 1, 2, 3))
    return {"form": "dual", "degree": degree, "rate": rate, "bias_rate": random.choice((rate, *RATES[2:8]))}


def _primal_options(random: Random, inputs: Format, narrow: bool) -> dict:
    rate = random.choice(RATES)
    bias_rate = random.choice((rate, random.choice(RATES)))
    # With little headroom most updates overflow. With five to seven bits, look-ahead turns on and off.
    headroom = random.choice((-1, 0, 1, 2, 4, 5, 5, 6, 6, 7, 8, 8 if narrow else 12))
    integer = inputs.integer_bits + math.ceil(math.log2(max(rate, bias_rate))) + headroom
    integer = min(max(integer, 1), MAX_WIDTH)
    fraction = min(max(inputs.fraction_bits + random.randint(-2, 2), 0), MAX_WIDTH - integer)
    unrelated = _format(random, random.choice(NARROW_WIDTHS if narrow else WIDTHS))
    return {
        "weight_format": unrelated if random.random() < 0.15 else Format(integer, fraction),
        "rate": rate,
        "bias_rate": bias_rate,
        "rounding": random.choice(ROUNDINGS),
        "overflow": random.choice(OVERFLOWS),
    }


def _start(random: Random, config: Config) -> list[int]:
    return [code for _ in range(config.planes) for code in _plane_start(random, config)]


def _plane_start(random: Random, config: Config) -> list[int]:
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

    planes = np.array(
        [[random.randint(-3, 3) for _ in range(features)] for _ in range(config.classes)], object
    )
    y = (np.array(rows, object) @ planes.T).argmax(axis=1).tolist()

    def other(label: int) -> int:
        return (label + random.randrange(1, config.classes)) % config.classes

    style = random.choice(("separable", "separable", "noisy", "random", "opposed"))
    if style == "opposed":  # each update is undone by the next row, so every row is a mistake
        rows, y = (
            [rows[i - i % 2] for i in range(count)],
            [other(y[i - 1]) if i % 2 else y[i] for i in range(count)],
        )
    flipped = {"noisy": 0.1, "random": 0.5}.get(style, 0)
    y = [other(label) if random.random() < flipped else label for label in y]
    if inseparable:
        rows[-1], y[-1] = rows[0], other(y[0])
    return rows, y if config.planes > 1 else [2 * label - 1 for label in y]
