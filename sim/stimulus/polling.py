"""The stimulus of a processor with no DMA: rows written to one register, and results read from another."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from ...model.learning.result import Result
from ...rtl.bus.register_map import REGISTER_ROWS
from .commands import Op, Stimulus
from .misuse import expect_errors
from .streaming import add_stream, streamed
from .training import add_outcome

POLLED_ROWS = 6
LONG_ROW_WORDS = 64  # a longer row is written as seldom as will do


def add_polled_stream(
    stimulus: Stimulus, mode: int, before: Callable[[], Result], codes: np.ndarray, y: np.ndarray
) -> Callable[[], Result]:
    """A stream of rows that come by both ways, whose results are polled. Returns the state after it."""
    codec = stimulus.codec
    is_long = codec.row_words > LONG_ROW_WORDS
    rows = np.arange(1 if is_long else POLLED_ROWS) % len(y)
    codes, y = codes[rows], y[rows]
    outcome = cache(lambda: streamed(replace(before(), checks=0, updates=0, overflows=0), mode, codes, y))

    def read_results(*numbers: int) -> None:
        for number in numbers:
            stimulus.poll("levels", waiting=0xFF)
            stimulus.read_words(
                f"polled result {number}, word {{}}",
                [stimulus.map["result"].offset] * codec.result_words,
                lambda number=number: codec.pack_results(outcome()[0])[number],  # type: ignore[misc]
            )

    stimulus.write("setup", mode=mode, poll=1)
    stimulus.write("row", value=1, refused=True)
    stimulus.write("control", start=1)
    stimulus.write("setup", mode=mode)  # for the next run
    stimulus.read_words("an empty result", [stimulus.map["result"].offset], lambda: [0], refused=True)
    if codec.row_words > 1:
        stimulus.write("row", value=0xFFFFFFFF)
    stimulus.write("control", drop_row=1)
    stimulus.read("levels", lambda: {"room": REGISTER_ROWS})
    expect_errors(stimulus, "not_ready", *["short_row"] * (codec.row_words > 1))

    if not is_long:
        stimulus.write_rows(codes[:2], y[:2])
        read_results(0, 1)
        _cross_rows(stimulus, codes[2:4], y[2:4])
        read_results(2, 3)
    last = slice(0 if is_long else 4, None)
    stimulus.write_rows(codes[last], y[last])
    stimulus.write("control", stop=1)  # which must not overtake them
    stimulus.poll("levels", waiting=0xFF)
    stimulus.read("levels", lambda: {"waiting": codec.result_words})
    read_results(*range(len(y))[last])
    stimulus.add(Op.WAIT)
    add_outcome(stimulus, lambda: outcome()[1], rows=0)
    if is_long:
        return lambda: outcome()[1]
    return add_stream(stimulus, mode, lambda: outcome()[1], codes[:1], y[:1], by_registers=True)


def _cross_rows(stimulus: Stimulus, codes: np.ndarray, y: np.ndarray) -> None:
    """One row is written while the other is half sent. A padded row counts from its end."""
    core, half = stimulus.core, stimulus.codec.row_beats // 2
    sent, written = ([1], [0]) if core.stream_bits or not half else ([0], [1])
    stimulus.send(codes[sent], y[sent], tlast=0, beats=slice(half))
    stimulus.write_rows(codes[written], y[written])
    stimulus.add(Op.IDLE, data=stimulus.codec.row_words + core.beats + 8)
    stimulus.send(codes[sent], y[sent], beats=slice(half, None))
