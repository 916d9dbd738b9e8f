"""The one stimulus format: a host's commands, and beside them the answers that they should get."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ...rtl.bus.codec import Codec, from_words, to_words
from ...rtl.bus.register_map import RegisterMap
from ...rtl.core import Core
from ..records import read_records

# With two classes a label is a signed byte, and positive only above zero.
POSITIVE_LABELS, NEGATIVE_LABELS = (1, 2, 4, 8, 16, 32, 64), (0xFF, 0, 0x80)
CHUNK_VALUES = 1 << 18


class Op(IntEnum):
    """A command is 64 bits: 4 of operation, 28 of argument, 32 of data."""

    END = 0
    WRITE = 1  # write data to the address in the argument
    READ = 2  # read that address, and report the word: as a measure if data is 1
    PUSH = 3  # shift data into the top of the next beat
    SEND = 4  # send the beat; the argument is tlast
    WAIT = 5  # wait for irq, and then LAP
    COLLECT = 6  # wait until this many results have come since the last COLLECT or WAIT
    IDLE = 7  # let this many cycles pass
    RESET = 8  # hold rst for one cycle
    STALLS = 9  # stall at random: data's low byte is the chance in 256 for s_axis, the next for the rest
    STROBES = 10  # set wstrb
    PATIENCE = 11  # report a hang after this many cycles of one command with no result
    LAP = 12  # measure the cycles since the last LAP, or since the last write began
    POLL = 13  # read the address in the argument until it has one of data's bits set
    # Wait for every response. Then, if the argument is 1, an access ends once it is offered. A write's
    # address is offered after as many cycles as data's low byte says, and its data after the next byte.
    OVERLAP = 14


@dataclass(frozen=True)
class Expectation:
    """Records that should come next. They are made on demand, so a long run never lies in memory.

    `name` says what they are. Where it holds `{}`, each `stride` records are an item numbered from `first`.
    """

    name: str
    records: Callable[[], Iterable[np.ndarray]]
    stride: int = 1
    first: int = 0


class Stimulus:
    """Builds the commands for one core. Values to expect are given as functions, and called in order.

    With `most_values`, it reads and writes only so many of a window's values, evenly spread.
    """

    def __init__(self, core: Core) -> None:
        self.core, self.map, self.codec = core, RegisterMap(core), Codec(core)
        self.expectations: list[Expectation] = []
        self.reads: list[tuple[str, int]] = []  # a name and a word count for each group of reads
        self.most_values: int | None = None
        self._commands: list[Callable[[], Iterable[np.ndarray]]] = []
        self._refusals = 0
        self.allow_silence(updates=0, rows=0)

    def allow_silence(self, updates: int, rows: int) -> None:
        """From here on, this many updates on this many rows may go unreported without counting as a hang."""
        core = self.core
        # A pass that finds no update follows the one after the last update, so two passes may be silent.
        checks = 4 * (core.capacity + 64) + updates * (rows + 64)
        cycles = checks * (core.row_cycles + 1) + 4 * self.codec.row_words + 2000
        self.add(Op.PATIENCE, data=min(cycles, 2**32 - 1))

    def add(self, op: Op, argument: Any = 0, data: Any = 0) -> None:
        commands = np.atleast_1d(_encode(op, argument, data)).reshape(-1)
        self._commands.append(lambda: [commands])

    def write(self, register: str, *, refused: bool = False, **fields: int) -> None:
        self.write_word(self.map[register].offset, self.map[register].pack(**fields), refused=refused)

    def write_word(self, address: int, word: int, *, refused: bool = False) -> None:
        self._refusals += refused
        self.add(Op.WRITE, address, word)

    def read(self, register: str, expect: Callable[[], dict[str, int]]) -> None:
        """Read a register. Fields that `expect` leaves out should be zero."""
        layout = self.map[register]
        self.read_words(register, [layout.offset], lambda: [layout.pack(**expect())])

    def read_words(
        self, name: str, addresses: Any, expect: Callable[[], Any], *, stride: int = 1, refused: bool = False
    ) -> None:
        words = self.codec.result_words
        refusals = self._refusals + refused * np.arange(1, len(addresses) + 1)
        self._refusals += refused * len(addresses)
        self.add(Op.READ, np.asarray(addresses))
        self.reads.append((name, len(addresses)))
        self.expectations.append(Expectation(name, lambda: [read_records(words, expect(), refusals)], stride))

    def read_counter(self, name: str, expect: Callable[[], int]) -> None:
        self.read_words(name, self._halves(name), lambda: to_words([expect()], 2)[0], stride=2)

    def measure_counter(self, name: str) -> None:
        """Two measures: the low word, and the high one."""
        self.add(Op.READ, np.array(self._halves(name)), 1)

    def _halves(self, counter: str) -> list[int]:
        return [self.map[f"{counter}_{half}"].offset for half in ("low", "high")]

    def reached(self, values: int) -> np.ndarray:
        """Which of so many values of a window are read and written."""
        count = min(values, self.most_values or values)
        return np.arange(count) * (values - 1) // max(count - 1, 1)

    def read_window(self, name: str, expect: Callable[[], Sequence[int]], count: int | None = None) -> None:
        """Read the first `count` values of each plane, or all."""
        window = self.map.windows[name]
        addresses = window.addresses(count).reshape(-1, window.words)
        reached = self.reached(len(addresses))
        label = f"{name}[{{}}]" if len(reached) == len(addresses) else f"sample {{}} of the {name}"
        self.read_words(
            label,
            addresses[reached].ravel(),
            lambda: to_words(expect(), window.words)[reached].ravel(),
            stride=window.words,
        )

    def write_window(self, name: str, codes: Sequence[int], *, refused: bool = False) -> None:
        window, reached = self.map.windows[name], self.reached(len(codes))
        self._refusals += refused * len(reached)
        addresses = window.addresses().reshape(-1, window.words)
        self.add(Op.WRITE, addresses[reached], to_words(codes, window.words)[reached])

    def poll(self, register: str, **masks: int) -> None:
        self.add(Op.POLL, self.map[register].offset, self.map[register].pack(**masks))

    def settle(self) -> None:
        """Wait until the rows in a padded stream's buffer are stored, as any command does."""
        if self.core.stream_bits:
            self.write("control")

    def write_rows(self, codes: np.ndarray, y: np.ndarray) -> None:
        """Through the ROW register, each as soon as there is room for it."""
        for words in self.codec.pack_words(codes, self._spelt(y), spare=-1):
            self.poll("levels", room=3)
            self.add(Op.WRITE, self.map["row"].offset, words)

    def send(self, codes: np.ndarray, y: np.ndarray, tlast: Any = 1, beats: slice = slice(None)) -> None:
        """Send these `beats` of each row, with `tlast` on the last of them."""
        marks = np.broadcast_to(tlast, y.shape)
        parts = chunks(len(y), max(self.core.config.features, self.codec.beat_words))
        self._commands.append(lambda: (self._beats(codes[p], y[p], marks[p], beats) for p in parts))

    def _spelt(self, y: np.ndarray) -> np.ndarray:
        """Two classes are spelt in every way, to see that the core takes them all."""
        if self.codec.has_class:
            return y
        return np.where(y > 0, np.resize(POSITIVE_LABELS, len(y)), np.resize(NEGATIVE_LABELS, len(y)))

    def _beats(self, codes: np.ndarray, y: np.ndarray, tlast: np.ndarray, beats: slice) -> np.ndarray:
        """Spare lanes and bytes carry junk, to see that the core ignores them."""
        codec = self.codec
        packed = codec.pack_rows(codes, self._spelt(y), spare=-1)[:, beats]
        words = np.pad(packed, [(0, 0), (0, 0), (0, 4 * codec.beat_words - codec.beat_bytes)]).view("<u4")
        commands = np.full((*words.shape[:2], codec.beat_words + 1), _encode(Op.SEND, 0, 0))
        commands[:, :, :-1] = _encode(Op.PUSH, 0, words)
        commands[:, -1:, -1] = _encode(Op.SEND, tlast, 0)[:, None]
        return commands.reshape(-1)

    def answers(self, name: str, words: list[int], stride: int = 1) -> list[int]:
        """Of the words that a simulation has read so far, the values that were asked for under this name."""
        names, counts = zip(*self.reads, strict=True)
        asked = np.repeat([each == name for each in names], counts)[: len(words)]
        found = np.array(words[: len(asked)], np.uint32)[asked]
        return from_words(found[: len(found) // stride * stride].reshape(-1, stride))

    def commands(self) -> Iterator[np.ndarray]:
        """In chunks, so that a long stream never lies in memory as commands."""
        for make in self._commands:
            yield from make()
        yield np.array([_encode(Op.END, 0, 0)])

    def expected(self) -> Iterator[np.ndarray]:
        for expectation in self.expectations:
            yield from expectation.records()


def chunks(rows: int, values_a_row: int) -> list[slice]:
    size = max(1, CHUNK_VALUES // (values_a_row + 4))
    return [slice(first, min(first + size, rows)) for first in range(0, rows, size)]


def _encode(op: Op, argument: Any, data: Any) -> Any:
    return (
        np.uint64(op << 60) | np.asarray(argument, np.uint64) << np.uint64(32) | np.asarray(data, np.uint64)
    )


def to_hex(words: np.ndarray) -> bytes:
    """One line of hexadecimal for each row of words, the last word first."""
    if not len(words):
        return b""
    big_endian = words.reshape(len(words), -1)[:, ::-1].astype(words.dtype.newbyteorder(">"))
    return big_endian.tobytes().hex("\n", big_endian[0].nbytes).encode() + b"\n"
