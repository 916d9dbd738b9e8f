"""What a careless host does to a core, and the refusals and errors that it should get."""

from functools import partial

import numpy as np

from ...model.learning.problem import Problem
from ...model.numbers.config import ORDERS
from ...rtl.bus.register_map import TABLE_BYTES
from ...rtl.core import MAX_CLASSES, PREDICT, TRAIN
from .commands import Op, Stimulus

MOST_FLOOD_BEATS = 5000
NEAR_MISSES = 40


def expect_errors(stimulus: Stimulus, *names: str) -> None:
    """Read these errors, clear them, and see them gone."""
    errors = dict.fromkeys(names, 1)
    stimulus.settle()
    stimulus.add(Op.IDLE, data=4)  # a prompt read could catch a flag that is only a pulse
    stimulus.read("errors", lambda: errors)
    stimulus.write("errors", refused=False, **errors)
    stimulus.read("errors", dict)


def misuse_addresses(stimulus: Stimulus, rng: np.random.Generator) -> None:
    table = stimulus.map
    ends = [max(register.offset for register in table.registers.values()) + 4]
    for window in table.windows.values():
        ends += [window.address(window.count), window.address(0, plane=window.planes)]
    spread = [TABLE_BYTES - 4, *(1 << bit for bit in range(7, table.address_bits))]
    near = [  # each register's address with one bit wrong
        register.offset ^ 1 << bit
        for register in table.registers.values()
        for bit in range(2, table.address_bits)
    ]
    tried = {*ends, *(end + 4 for end in ends), *spread, *rng.choice(near, NEAR_MISSES).tolist()}
    unmapped = sorted(place for place in tried if place < 1 << table.address_bits and not table.holds(place))
    halves = [place for place in unmapped if table.holds(place ^ 4)]
    holes = [place for place in unmapped if place not in halves]

    # What an adapter from a 64-bit bus adds to a right access.
    stimulus.read_words("the other half of a word", halves, lambda: [0] * len(halves))
    stimulus.add(Op.STROBES, data=0)
    for place in (table["id"].offset, table["control"].offset, table["setup"].offset, *halves, holes[0]):
        stimulus.write_word(place, 0xFFFFFFFF)
    stimulus.add(Op.STROBES, data=0b1111)
    stimulus.read("status", dict)

    stimulus.read_words("an unmapped address", holes, lambda: [0] * len(holes), refused=True)
    stimulus.read("status", lambda: {"error": 1})
    for place in (
        *(register.offset for register in table.registers.values() if not register.writable),
        *halves,
    ):
        stimulus.write_word(place, 0xFFFFFFFF, refused=True)
    expect_errors(stimulus, "unmapped")


def misuse_values(stimulus: Stimulus) -> None:
    core, weights = stimulus.core, stimulus.map.windows["weights"]
    for mode in {0, 1, 2, 3} - set(core.modes):
        stimulus.write("setup", mode=mode, refused=True)
    for order in range(len(core.orders), len(ORDERS) + 1):
        stimulus.write("setup", mode=PREDICT, order=order, refused=True)
    stimulus.write("max_epochs", value=0, refused=True)
    stimulus.write_window("margin", [core.config.raw_margin + 1], refused=True)
    for strobes in (0b1110, 0b1101, 0b1011, 0b0111, 0b0001, 0b0010, 0b0100, 0b1000):
        stimulus.add(Op.STROBES, data=strobes)
        stimulus.write("max_epochs", value=1, refused=True)
    stimulus.add(Op.STROBES, data=0b1111)
    if core.kind == "dual":
        stimulus.write("max_epochs", value=core.config.max_epochs + 1 & 0xFFFFFFFF, refused=True)
    else:
        for bit in range((weights.format.width - 1) % 32, 31):
            stimulus.write_word(weights.address(0, weights.words - 1), 1 << bit, refused=True)
        for pattern in (0xAAAAAAAA, 0x55555555):
            stimulus.write("max_epochs", value=pattern)
            stimulus.read("max_epochs", lambda pattern=pattern: {"value": pattern})  # type: ignore[misc]
    expect_errors(stimulus, "bad_value")


def overlap_accesses(stimulus: Stimulus) -> None:
    """Legal but rare: a write's two halves apart, a read beside a write, and a request behind a response.

    Reads and writes that overlap may be served in either order, so none of them depends on another.
    """
    table, most = stimulus.map, stimulus.core.config.max_epochs
    constants = [table[name] for name in ("id", "shape", "formats")]
    for number, (address_lag, data_lag) in enumerate(((0, 0), (3, 0), (0, 3), (1, 9))):
        epochs = max(1, most - number)
        stimulus.add(Op.OVERLAP, 1, data_lag << 8 | address_lag)
        for register, value in zip(constants, (1, most, epochs), strict=True):
            stimulus.read(register.name, partial(register.unpack, register.reset))
            stimulus.write("max_epochs", value=value)
        stimulus.add(Op.OVERLAP, 1, data_lag << 8 | address_lag)
        stimulus.write("max_epochs", value=0, refused=True)
        stimulus.write("errors", bad_value=1)
        stimulus.add(Op.OVERLAP, 1)
        stimulus.read("max_epochs", partial(dict, value=epochs))
        stimulus.read("errors", dict)
    stimulus.add(Op.OVERLAP, 0)


def misuse_busy(stimulus: Stimulus, problem: Problem) -> None:
    """During a stream. Setting the next run's mode is no misuse, and must leave this run alone."""
    stimulus.read("status", lambda: {"busy": 1})
    stimulus.read("interrupt", dict)
    for command in ("start", "clear_weights", "clear_rows"):
        stimulus.write("control", refused=True, **{command: 1})
    stimulus.write("setup", mode=stimulus.core.modes[0], hold=1)
    stimulus.write("max_epochs", value=1, refused=True)
    places = [window.offset for window in stimulus.map.windows.values()]
    stimulus.read_words("a window while busy", places, lambda: [0] * len(places), refused=True)
    expect_errors(stimulus, "busy")
    _send_short_row(stimulus, problem)


def misuse_rows(stimulus: Stimulus, problem: Problem) -> None:
    core = stimulus.core
    stimulus.write("setup", mode=TRAIN)
    stimulus.write("control", clear_rows=1)
    _send_short_row(stimulus, problem)
    if 2 < core.config.classes < MAX_CLASSES:
        stimulus.send(problem.codes[[0, 0]], np.array([core.config.classes, MAX_CLASSES - 1]))
        expect_errors(stimulus, "bad_label")
    stimulus.read("rows", dict)
    if core.capacity * max(core.beats, stimulus.codec.row_beats) <= MOST_FLOOD_BEATS:
        rows = np.arange(core.capacity + 1) % len(problem.y)
        stimulus.send(problem.codes[rows], problem.y[rows])
        expect_errors(stimulus, "too_many_rows")
        stimulus.read("rows", lambda: {"value": core.capacity})


def _send_short_row(stimulus: Stimulus, problem: Problem) -> None:
    if stimulus.codec.row_beats > 1:
        stimulus.send(problem.codes[:1], problem.y[:1], beats=slice(-1))
        expect_errors(stimulus, "short_row")
