"""The one stimulus format: a host's commands, and beside them the answers that they should get."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ...rtl.bus.register_map import RegisterMap
from ...rtl.core import Core
from ..records import read_records, to_words

# A label is a signed byte, and positive only above zero.
POSITIVE_LABELS, NEGATIVE_LABELS = (1, 2, 4, 8, 16, 32, 64), (0xFF, 0, 0x80)


class Op(IntEnum):
    """A command is 64 bits: 4 of operation, 28 of argument, 32 of data."""

    END = 0
    WRITE = 1  # write data to the address in the argument
    READ = 2  # read that address, and report the word
    PUSH = 3  # shift data into the top of the next beat
    SEND = 4  # send the beat; the argument is tlast
    WAIT = 5  # wait for irq, and report the cycles since the last write began
    COLLECT = 6  # wait until this many results have come since the last COLLECT or WAIT
    IDLE = 7  # let this many cycles pass
    RESET = 8  # hold rst for one cycle
    STALLS = 9  # stall at random: data's low byte is the chance in 256 for s_axis, the next for the rest
    STROBES = 10  # set wstrb
    PATIENCE = 11  # report a hang after this many cycles of one command with no result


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
    """Builds the commands for one core. Values to expect are given as functions, and called in order."""

    def __init__(self, core: Core) -> None:
        self.core, self.map = core, RegisterMap(core)
        self.expectations: list[Expectation] = []
        self.reads: list[tuple[str, int]] = []  # a name and a word count for each group of reads
        self._commands: list[np.ndarray] = []
        self._refusals = 0
        self.allow_silence(updates=0, rows=0)

    def allow_silence(self, updates: int, rows: int) -> None:
        """From here on, this many updates on this many rows may go unreported without counting as a hang."""
        core = self.core
        # A pass that finds no mistake follows the one after the last mistake, so two passes may be silent.
        beats = 4 * (core.capacity + 64) + updates * (rows + 64)
        self.add(Op.PATIENCE, data=min(beats * (core.beats + 1) + 2000, 2**32 - 1))

    def add(self, op: Op, argument: Any = 0, data: Any = 0) -> None:
        self._commands.append(np.atleast_1d(_encode(op, argument, data)).reshape(-1))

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
        words = self.core.result_words
        refusals = self._refusals + refused * np.arange(1, len(addresses) + 1)
        self._refusals += refused * len(addresses)
        self.add(Op.READ, np.asarray(addresses))
        self.reads.append((name, len(addresses)))
        self.expectations.append(Expectation(name, lambda: [read_records(words, expect(), refusals)], stride))

    def read_counter(self, name: str, expect: Callable[[], int]) -> None:
        addresses = [self.map[f"{name}_{half}"].offset for half in ("low", "high")]
        self.read_words(name, addresses, lambda: to_words([expect()], 2)[0], stride=2)

    def read_window(self, name: str, count: int, expect: Callable[[], Any]) -> None:
        window = self.map.windows[name]
        addresses = window.offset + 4 * np.arange(count * window.words)
        self.read_words(
            f"{name}[{{}}]", addresses, lambda: to_words(expect(), window.words).ravel(), stride=window.words
        )

    def write_weights(self, codes: Iterable[int]) -> None:
        window = self.map.windows["weights"]
        words = to_words(list(codes), window.words).ravel()
        self.add(Op.WRITE, window.offset + 4 * np.arange(len(words)), words)

    def send(self, codes: np.ndarray, y: np.ndarray, tlast: Any = 1, beats: int | None = None) -> None:
        """Send rows, with `tlast` on the last beat of each. Fewer `beats` cuts them short."""
        core, rows = self.core, len(y)
        # Lanes past the last feature carry junk, which the core must ignore.
        fields = np.full((rows, core.beats * core.lanes), -1, f"<i{core.field_bytes}")
        fields[:, : codes.shape[1]] = codes
        labels = np.where(y > 0, np.resize(POSITIVE_LABELS, rows), np.resize(NEGATIVE_LABELS, rows))
        words = core.beat_words
        packed = np.zeros((rows, core.beats, 4 * words), np.uint8)
        packed[:, :, : core.beat_bytes - 1] = fields.view(np.uint8).reshape(rows, core.beats, -1)
        packed[:, :, core.beat_bytes - 1] = labels[:, None]

        commands = np.empty((rows, beats or core.beats, words + 1), np.uint64)
        commands[:, :, :words] = _encode(Op.PUSH, 0, packed.view("<u4")[:, :beats])
        commands[:, :, words] = _encode(Op.SEND, 0, 0)
        commands[:, -1, words] = _encode(Op.SEND, tlast, 0)
        self._commands.append(commands.reshape(-1))

    def answers(self, name: str, words: list[int]) -> list[int]:
        """Of the words that a simulation has read so far, those that were asked for under this name."""
        names, counts = zip(*self.reads, strict=True)
        return [word for word, asked in zip(words, np.repeat(names, counts), strict=False) if asked == name]

    def commands(self) -> np.ndarray:
        return np.concatenate([*self._commands, [_encode(Op.END, 0, 0)]])

    def expected(self) -> Iterator[np.ndarray]:
        for expectation in self.expectations:
            yield from expectation.records()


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
