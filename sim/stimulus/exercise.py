"""A stimulus that takes a core through every mode and every misuse, on the user's own rows."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...model.learning.problem import Problem
from ...model.learning.result import Result
from ...model.learning.training import train
from ...model.numbers.config import MAX_EPOCHS, ORDERS
from ...rtl.core import ONLINE, PREDICT, TRAIN, Core
from .commands import Op, Stimulus
from .streaming import add_stream, at_start, starting_at
from .training import add_training

STREAMED_ROWS = 40  # more than the queues hold
STALLS = 90 << 8 | 60
CHOKED = 240 << 8
MOST_FLOOD_BEATS = 5000


def exercise(core: Core, problem: Problem, stalls: int = STALLS) -> Stimulus:
    """`problem` must have the core's configuration, but for a lower limit. Its run comes first."""
    stimulus = Stimulus(core)
    rng = np.random.default_rng(zlib.crc32(problem.codes.tobytes()))  # other rows, other timings and codes
    stimulus.add(Op.RESET)
    _read_reset_state(stimulus, problem)
    stimulus.add(Op.STALLS, data=stalls)
    _misuse_bus(stimulus)

    def state() -> Result:
        return at_start(problem)

    if TRAIN in core.modes:
        state = _train(stimulus, problem, stalls)
    misuse = partial(_misuse_busy, stimulus, problem)
    rows = np.arange(STREAMED_ROWS if core.kind != "dual" else 3) % len(problem.y)
    for mode in reversed(core.modes):
        if mode != TRAIN:
            y = problem.y[rows] * np.where(np.arange(len(rows)) % 4, 1, -1)
            stimulus.add(Op.STALLS, data=CHOKED if mode == PREDICT and stalls else stalls)
            state = add_stream(stimulus, mode, state, problem.codes[rows], y, misuse)
    stimulus.add(Op.STALLS, data=0)
    if core.kind != "dual":
        _stream_extremes(stimulus, problem, rng)
    if core.kind == "primal":
        _start_from_right_weights(stimulus, problem)
    if TRAIN in core.modes:
        _misuse_rows(stimulus, problem)
        _stop_in_mid_run(stimulus, problem, rng)
        _reset_in_mid_run(stimulus, problem, rng)
    else:
        stimulus.write("control", start=1)
        stimulus.send(problem.codes[:1], problem.y[:1])
        stimulus.add(Op.RESET)
        _read_reset_state(stimulus, problem)
    return stimulus


def _read_reset_state(stimulus: Stimulus, problem: Problem) -> None:
    for name, register in stimulus.map.registers.items():
        stimulus.read(name, lambda register=register: register.unpack(register.reset))  # type: ignore[misc]
    count = stimulus.core.weight_count
    stimulus.read_window("weights", count, lambda: problem.config.raw_init[-count:])


def _expect_errors(stimulus: Stimulus, *names: str) -> None:
    """Read these errors, clear them, and see them gone."""
    errors = dict.fromkeys(names, 1)
    stimulus.add(Op.IDLE, data=4)  # a prompt read could catch a flag that is only a pulse
    stimulus.read("errors", lambda: errors)
    stimulus.write("errors", refused=False, **errors)
    stimulus.read("errors", dict)


def _misuse_bus(stimulus: Stimulus) -> None:
    core, weights = stimulus.core, stimulus.map.windows["weights"]
    past_table = 4 * len(stimulus.map.registers)
    holes = [past_table, 0x80, *(1 << bit for bit in range(8, stimulus.map.address_bits))]
    holes += [window.address(window.count) for window in stimulus.map.windows.values()]
    holes = [
        hole
        for hole in holes
        if hole < 1 << stimulus.map.address_bits
        and not any(w.offset <= hole < w.address(w.count) for w in stimulus.map.windows.values())
    ]
    stimulus.read_words("an unmapped address", holes, lambda: [0] * len(holes), refused=True)
    stimulus.read("status", lambda: {"error": 1})
    for register in stimulus.map.registers.values():
        if register.access in ("constant", "read"):
            stimulus.write_word(register.offset, 0xFFFFFFFF, refused=True)
    _expect_errors(stimulus, "unmapped")

    for mode in {0, 1, 2, 3} - set(core.modes):
        stimulus.write("setup", mode=mode, refused=True)
    stimulus.write("setup", mode=PREDICT, order=len(ORDERS), refused=True)
    stimulus.write("max_epochs", value=0, refused=True)
    for strobes in (0b1110, 0b1101, 0b1011, 0b0111):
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
    _expect_errors(stimulus, "bad_value")


def _misuse_busy(stimulus: Stimulus, problem: Problem) -> None:
    stimulus.read("status", lambda: {"busy": 1})
    stimulus.read("interrupt", dict)
    for command in ("start", "clear_weights", "clear_rows"):
        stimulus.write("control", refused=True, **{command: 1})
    stimulus.write("setup", mode=PREDICT, refused=True)
    stimulus.write("max_epochs", value=1, refused=True)
    stimulus.read_words(
        "a weight while busy", [stimulus.map.windows["weights"].offset], lambda: [0], refused=True
    )
    _expect_errors(stimulus, "busy")
    _send_short_row(stimulus, problem)


def _send_short_row(stimulus: Stimulus, problem: Problem) -> None:
    if stimulus.core.beats > 1:
        stimulus.send(problem.codes[:1], problem.y[:1], beats=stimulus.core.beats - 1)
        _expect_errors(stimulus, "short_row")


def _train(stimulus: Stimulus, problem: Problem, stalls: int) -> Callable[[], Result]:
    """The user's run, and then short ones on fewer rows, in each order."""
    stimulus.write("control", start=1)
    stimulus.add(Op.WAIT)
    stimulus.read("interrupt", lambda: {"done": 1})
    stimulus.write("interrupt", done=1)
    stimulus.read("interrupt", dict)
    _expect_errors(stimulus, "no_rows")

    stimulus.send(problem.codes, problem.y)
    stimulus.read("rows", lambda: {"value": len(problem.y)})
    stimulus.add(Op.STALLS, data=0)
    add_training(stimulus, problem)

    few = slice(min(len(problem.y), 21))
    stimulus.write("control", clear_rows=1)
    stimulus.send(problem.codes[few], problem.y[few], tlast=0)
    for order, order_stalls in zip(ORDERS, (CHOKED if stalls else 0, stalls, 0), strict=True):
        config = replace(problem.config, order=order, max_epochs=min(problem.config.max_epochs, 4))
        stimulus.write("control", clear_weights=1)
        stimulus.add(Op.STALLS, data=order_stalls)
        short = Problem(problem.data, config, problem.codes[few], problem.y[few])
        trace = order != "restart"
        stimulus.allow_silence(updates=0 if trace else short.limit, rows=len(short.y))
        result = add_training(stimulus, short, trace=trace)
    return result


def _stream_extremes(stimulus: Stimulus, problem: Problem, rng: np.random.Generator) -> None:
    """The widest scores, and updates at both ends of the weights' range."""
    config = stimulus.core.config
    x, w, features = config.input_format, config.weight_format, config.features
    codes = np.array([[x.min_code] * features, [x.max_code] * features, [0] * features] * 2, np.int64)
    codes = np.vstack([codes, rng.integers(x.min_code, x.max_code, (10, features), endpoint=True)])
    y = np.resize([1, -1, -1, -1, 1, 1], len(codes))
    anywhere = rng.integers(w.min_code, w.max_code, features + 1, endpoint=True).tolist()
    for weights in ([w.min_code] * features + [w.max_code], [w.max_code] * features + [w.min_code], anywhere):
        stimulus.write_weights(weights)
        start = at_start(replace(problem, config=starting_at(config, weights)))
        add_stream(stimulus, ONLINE, lambda start=start: start, codes, y)  # type: ignore[misc]


def _start_from_right_weights(stimulus: Stimulus, problem: Problem) -> None:
    """A first pass with no mistake ends a cyclic run, but not a sweep-restart one."""
    codes, weights = problem.codes[:2], [0] * problem.config.features + [-1]
    y = np.full(len(codes), -1, np.int8)
    stimulus.write("setup", mode=TRAIN)
    stimulus.write("control", clear_rows=1)
    stimulus.send(codes, y)
    stimulus.write_weights(weights)
    for order in ("cyclic", "sweep-restart"):
        config = replace(starting_at(problem.config, weights), order=order, max_epochs=2)
        add_training(stimulus, Problem(problem.data, config, codes, y))


def _misuse_rows(stimulus: Stimulus, problem: Problem) -> None:
    core = stimulus.core
    stimulus.write("setup", mode=TRAIN)
    stimulus.write("control", clear_rows=1)
    _send_short_row(stimulus, problem)
    stimulus.read("rows", dict)
    if core.capacity * core.beats <= MOST_FLOOD_BEATS:
        rows = np.arange(core.capacity + 1) % len(problem.y)
        stimulus.send(problem.codes[rows], problem.y[rows])
        _expect_errors(stimulus, "too_many_rows")
        stimulus.read("rows", lambda: {"value": core.capacity})


def _stop_in_mid_run(stimulus: Stimulus, problem: Problem, rng: np.random.Generator) -> None:
    """Rows that never converge, under limits that would end the run at once if their high bit were lost."""
    core = stimulus.core
    most_epochs = core.config.max_epochs if core.kind == "dual" else MAX_EPOCHS
    limits = [(1 << bit) + 2 for bit in range(8, 32) if (1 << bit) + 2 <= most_epochs]
    if core.capacity < 2 or not limits:
        return
    codes, y = np.zeros_like(problem.codes[[0, 0]]), np.array([1, -1], np.int8)
    config = replace(core.config, order="cyclic", max_epochs=1, init=())
    overflows = train(Problem(problem.data, config, codes, y)).overflows > 0  # later epochs add no first one
    stimulus.write("control", clear_rows=1)
    stimulus.send(codes, y)
    for limit in rng.choice(limits, 2).tolist():
        if core.kind != "dual":
            stimulus.write_weights([0] * core.weight_count)
        stimulus.write("max_epochs", value=limit)
        stimulus.write("control", start=1)
        stimulus.add(Op.IDLE, data=int(rng.integers(100, 130)) + 16 * core.beats)
        stimulus.write("control", stop=1)
        stimulus.add(Op.WAIT)
        stimulus.read("status", lambda: {"overflow": overflows})


def _reset_in_mid_run(stimulus: Stimulus, problem: Problem, rng: np.random.Generator) -> None:
    few = slice(min(len(problem.y), 5))
    stimulus.send(problem.codes[few], problem.y[few])
    stimulus.write("control", start=1)
    stimulus.add(Op.IDLE, data=rng.integers(10, 40) + 4 * stimulus.core.beats)
    stimulus.add(Op.RESET)
    _read_reset_state(stimulus, problem)
    stimulus.send(problem.codes[few], -problem.y[few])
    config = replace(stimulus.core.config, max_epochs=min(problem.config.max_epochs, 6))
    add_training(stimulus, Problem(problem.data, config, problem.codes[few], -problem.y[few]))
