"""A stimulus that takes a core through every mode and every misuse, on the user's own rows."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ...model.learning.problem import Problem
from ...model.learning.result import Result
from ...model.learning.training import train
from ...model.numbers.config import MAX_EPOCHS, Config
from ...rtl.bus.registers import Access
from ...rtl.core import MAX_CLASSES, ONLINE, PREDICT, TRAIN, Core
from ...rtl.schedule import Schedule
from .commands import Op, Stimulus
from .misuse import expect_errors, misuse_addresses, misuse_busy, misuse_rows, misuse_values, overlap_accesses
from .polling import add_polled_stream
from .streaming import add_stream, at_start, starting_at
from .training import add_training

STREAMED_ROWS = 60  # more than the queues hold, even at a row a clock
STALLS = 90 << 8 | 60
CHOKED = 240 << 8
SAMPLED_VALUES = 100  # of a window, once the user's own run has read them all
SHORT_RUN_CYCLES = 4000


def exercise(core: Core, problem: Problem, stalls: int = STALLS, tries_bus: bool = True) -> Stimulus:
    """`problem` must have the core's configuration, but for a lower limit. Its run comes first.

    `tries_bus` adds the part that differs least between cores: every register, and accesses that are
    refused or overlap.
    """
    stimulus = Stimulus(core)
    rng = np.random.default_rng(zlib.crc32(problem.codes.tobytes()))  # other rows, other timings and codes
    stimulus.most_values = SAMPLED_VALUES if TRAIN in core.modes else None
    _reset(stimulus, problem, reads_constants=tries_bus)
    stimulus.most_values = SAMPLED_VALUES
    stimulus.add(Op.STALLS, data=stalls)
    if tries_bus:
        misuse_addresses(stimulus, rng)
        misuse_values(stimulus)
        overlap_accesses(stimulus)

    if TRAIN in core.modes:
        _train_and_stream(stimulus, problem, stalls)
    else:
        _stream(stimulus, problem, partial(at_start, problem), stalls)
    if core.kind != "dual":
        _stream_extremes(stimulus, problem, rng)
    if core.kind == "primal":
        _start_from_right_weights(stimulus, problem)
    if TRAIN in core.modes:
        misuse_rows(stimulus, problem)
        _stop_in_mid_run(stimulus, problem, rng)
        _reset_in_mid_run(stimulus, problem, rng)
    else:
        stimulus.write("control", start=1)
        stimulus.send(problem.codes[:1], problem.y[:1])
        _reset(stimulus, problem)
    stimulus.most_values = None
    return stimulus


def relabelled(config: Config, y: np.ndarray, every: int) -> np.ndarray:
    """With some labels made wrong, so that there are updates."""
    wrong = -y if config.planes == 1 else (y + 1) % config.classes
    return np.where(np.arange(len(y)) % every, y, wrong)


def lower_margin(stimulus: Stimulus, problem: Problem, code: int) -> Problem:
    stimulus.write_window("margin", [code])
    stimulus.read_window("margin", lambda: [code])
    margin = Fraction(code, 1 << problem.config.score_format.fraction_bits)
    return replace(problem, config=replace(problem.config, update_margin=margin))


def _varied(problem: Problem, rows: Any, y: Any = None, **changes: Any) -> Problem:
    y = problem.y[rows] if y is None else np.asarray(y, problem.y.dtype)
    return Problem(problem.data, replace(problem.config, **changes), problem.codes[rows], y)


def _labels(config: Config, signs: list[int]) -> np.ndarray:
    """Two different labels, for +1 and -1."""
    return np.array(signs, np.int8) if config.planes == 1 else np.maximum(signs, 0) * (config.classes - 1)


def _reset(stimulus: Stimulus, problem: Problem, reads_constants: bool = False) -> None:
    stimulus.add(Op.RESET)
    for name, register in stimulus.map.registers.items():
        if register.access != Access.POP and (reads_constants or register.access != Access.CONSTANT):
            stimulus.read(name, partial(register.unpack, register.reset))
    stimulus.read_window("margin", lambda: [stimulus.core.config.raw_margin])
    stimulus.read_window("weights", lambda: at_start(problem).raw_values)


def _train_and_stream(stimulus: Stimulus, problem: Problem, stalls: int) -> None:
    """The user's run. Then short ones on fewer rows: in each order, and again after the streams."""
    core = stimulus.core
    stimulus.write("control", start=1)
    stimulus.add(Op.WAIT)
    stimulus.read("interrupt", lambda: {"done": 1})
    stimulus.write("interrupt", done=1)
    stimulus.read("interrupt", dict)
    expect_errors(stimulus, "no_rows")

    stimulus.send(problem.codes, problem.y)
    stimulus.settle()
    stimulus.read("rows", lambda: {"value": len(problem.y)})
    stimulus.add(Op.STALLS, data=0)
    stimulus.most_values = None
    add_training(stimulus, problem)
    stimulus.most_values = SAMPLED_VALUES

    few = slice(min(len(problem.y), 21, max(2, SHORT_RUN_CYCLES // 20 // core.row_cycles)))
    short = _varied(problem, few, max_epochs=min(problem.config.max_epochs, 4))
    stimulus.write("control", clear_rows=1)
    stimulus.send(short.codes[:-1], short.y[:-1], tlast=0)
    stimulus.settle()
    stimulus.write_rows(short.codes[-1:], short.y[-1:])
    for order, order_stalls in zip(core.orders, (CHOKED if stalls else 0, stalls, 0), strict=False):
        stimulus.write("control", clear_weights=1)
        stimulus.add(Op.STALLS, data=order_stalls)
        trace = order != "restart"
        stimulus.allow_silence(updates=0 if trace else short.limit, rows=len(short.y))
        state = add_training(stimulus, _varied(short, few, order=order), trace=trace)

    _stream(stimulus, problem, state, stalls)
    stimulus.read("rows", lambda: {"value": len(short.y)})
    stimulus.write("control", clear_weights=1)
    add_training(stimulus, lower_margin(stimulus, short, core.config.raw_margin // 3))
    lower_margin(stimulus, short, core.config.raw_margin)


def _stream(stimulus: Stimulus, problem: Problem, state: Callable[[], Result], stalls: int) -> None:
    core, config = stimulus.core, stimulus.core.config
    count = 3 if core.kind == "dual" else min(STREAMED_ROWS, Schedule(core).queue_rows + 28)
    rows = np.arange(min(count, max(12, SHORT_RUN_CYCLES // core.row_cycles))) % len(problem.y)
    y = relabelled(config, problem.y[rows], every=4)
    if 2 < config.classes < MAX_CLASSES:
        y[[2, 7]] = config.classes, MAX_CLASSES - 1
    for mode in reversed(core.modes):
        if mode != TRAIN:
            stimulus.add(Op.STALLS, data=CHOKED if mode == PREDICT and stalls else stalls)
            state = add_stream(
                stimulus, mode, state, problem.codes[rows], y, partial(misuse_busy, stimulus, problem)
            )
    stimulus.add(Op.STALLS, data=0)
    stimulus.read("errors", dict)
    stimulus.write_word(stimulus.map["errors"].offset, 0xFFFFFFFF)  # only its own register clears `irq`
    stimulus.read("interrupt", lambda: {"done": 1})
    mode, wrong = ONLINE if ONLINE in core.modes else PREDICT, relabelled(config, problem.y, every=2)
    add_polled_stream(stimulus, mode, state, problem.codes, wrong)


def _write_weights(stimulus: Stimulus, config: Config, wanted: Any) -> Config:
    """From the starting weights, as many of these as the stimulus reaches. Returns the new start."""
    codes, reached = np.array(config.raw_init, object), stimulus.reached(len(config.raw_init))
    codes[reached] = np.resize(np.array(wanted, object), len(codes))[reached]
    stimulus.write("control", clear_weights=1)
    stimulus.write_window("weights", codes.tolist())
    return starting_at(config, codes.tolist())


def _stream_extremes(stimulus: Stimulus, problem: Problem, rng: np.random.Generator) -> None:
    """The widest scores, and updates at both ends of the weights' range."""
    config = stimulus.core.config
    x, w, features = config.input_format, config.weight_format, config.features
    codes = np.array([[x.min_code] * features, [x.max_code] * features, [0] * features] * 2, np.int64)
    others = min(10, SHORT_RUN_CYCLES // 4 // stimulus.core.row_cycles)
    codes = np.vstack([codes, rng.integers(x.min_code, x.max_code, (others, features), endpoint=True)])
    y = np.resize(_labels(config, [1, -1, -1, -1, 1, 1]), len(codes))
    anywhere = rng.integers(w.min_code, w.max_code, len(config.raw_init), endpoint=True).tolist()
    for weights in ([w.min_code] * features + [w.max_code], [w.max_code] * features + [w.min_code], anywhere):
        start = replace(problem, config=_write_weights(stimulus, config, weights))
        add_stream(stimulus, ONLINE if stimulus.core.learns else PREDICT, partial(at_start, start), codes, y)


def _start_from_right_weights(stimulus: Stimulus, problem: Problem) -> None:
    """A first pass with no update ends a cyclic run, but not a sweep-restart one."""
    config, rows = problem.config, slice(2)
    y = _labels(config, [-1] * len(problem.y[rows]))
    stimulus.write("setup", mode=TRAIN)
    stimulus.write("control", clear_rows=1)
    stimulus.send(problem.codes[rows], y)
    for order in stimulus.core.orders[::2]:
        start = _write_weights(stimulus, config, [0] * config.features + [-1])
        add_training(stimulus, _varied(problem, rows, y, init=start.init, order=order, max_epochs=2))


def _stop_in_mid_run(stimulus: Stimulus, problem: Problem, rng: np.random.Generator) -> None:
    """Rows that never converge, under limits that would end the run at once if their high bit were lost."""
    core = stimulus.core
    most_epochs = core.config.max_epochs if core.kind == "dual" else MAX_EPOCHS
    limits = [(1 << bit) + 2 for bit in range(8, 32) if (1 << bit) + 2 <= most_epochs]
    if core.capacity < 2 or not limits:
        return
    codes, y = np.zeros_like(problem.codes[[0, 0]]), _labels(core.config, [1, -1])
    stimulus.write("control", clear_rows=1)
    stimulus.send(codes, y)
    stimulus.write("setup", mode=TRAIN)
    for limit in rng.choice(limits, 2).tolist():
        start = core.config if core.kind == "dual" else _write_weights(stimulus, core.config, [0])
        stimulus.write("max_epochs", value=limit)
        stimulus.write("control", start=1)
        stimulus.add(Op.IDLE, data=int(rng.integers(100, 130)) + 16 * core.row_cycles)
        stimulus.write("control", stop=1)
        stimulus.add(Op.WAIT)
        runs = (
            Problem(problem.data, replace(start, order="cyclic", max_epochs=n), codes, y) for n in (1, 256)
        )
        at_once, in_the_end = (train(run).overflows > 0 for run in runs)
        if at_once == in_the_end:  # else the flag depends on when the run was stopped
            stimulus.read("status", partial(dict, overflow=at_once))


def _reset_in_mid_run(stimulus: Stimulus, problem: Problem, rng: np.random.Generator) -> None:
    few = slice(min(len(problem.y), 5))
    stimulus.send(problem.codes[few], problem.y[few])
    lower_margin(stimulus, problem, 0)
    stimulus.write("control", start=1)
    stimulus.add(Op.IDLE, data=rng.integers(10, 40) + 4 * stimulus.core.row_cycles)
    _reset(stimulus, problem)
    y = relabelled(problem.config, problem.y[few], every=1)
    stimulus.send(problem.codes[few], y)
    epochs = min(problem.config.max_epochs, 6)
    add_training(stimulus, _varied(problem, few, y, order=stimulus.core.config.order, max_epochs=epochs))
