"""The host's end of the serial protocol: each access to a register happens once, or there is an error."""

import errno
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import serial

from ..model.errors import FixtronError
from ..rtl.bus.framing import CRC_BYTES, FLAG, framed, unframed
from ..rtl.bus.serial_bridge import ADDRESS_BYTES, ARGUMENT_BITS, BAUD, FRAME_BYTES, Operation, Outcome

ROOM = FRAME_BYTES - CRC_BYTES - 4  # for operations, or for the words that they read
MOST_WORDS = (ROOM - 1 - ADDRESS_BYTES) // 4
PATIENCE_SECONDS, BACK_OFF = 5, 1.3
READ_SECONDS = 0.01


class Step(NamedTuple):
    """An operation's bytes, and how many it adds to the reply."""

    request: bytes
    reply_bytes: int = 0


class Refused(FixtronError):
    """The core refused an access. Its ERRORS register says why."""


def read(address: int, count: int = 1) -> Iterator[Step]:
    for first in range(0, count, MOST_WORDS):
        words = min(MOST_WORDS, count - first)
        yield Step(_head(Operation.READ, words, address), 4 * words)


def write(address: int, words: Sequence[int] | np.ndarray) -> Iterator[Step]:
    for first in range(0, len(words), MOST_WORDS):
        some = np.asarray(words[first : first + MOST_WORDS], "<u4")
        yield Step(_head(Operation.WRITE, len(some), address) + some.tobytes())


def wait(address: int, bits: int) -> Iterator[Step]:
    """Until the word has one of these bits. Only its lowest `ARGUMENT_BITS` are looked at."""
    yield Step(_head(Operation.WAIT, bits % (1 << ARGUMENT_BITS), address))


def _head(operation: Operation, argument: int, address: int) -> bytes:
    return bytes([operation << ARGUMENT_BITS | argument]) + (int(address) // 4).to_bytes(
        ADDRESS_BYTES, "little"
    )


class Link:
    """`timeout` is the seconds to wait for a reply at first. Each retry waits longer than the last."""

    def __init__(self, port: str, timeout: float = 0.1) -> None:
        self.port, self.timeout, self.retries, self._number = port, timeout, 0, 0
        try:
            self._line = serial.serial_for_url(
                port, BAUD, timeout=READ_SECONDS, write_timeout=5, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise FixtronError(f"{port} {_why_shut(error)}") from None

    def close(self) -> None:
        self._line.close()

    def greet(self) -> None:
        """Get in step with the bridge and reset the core, whatever an earlier host left undone."""
        self._exchange(b"")

    def do(self, steps: Iterable[Step]) -> np.ndarray:
        """Take the steps in order, in as few frames as hold them. Returns the words that they read."""
        replies, request, reply_bytes = [], b"", 0
        for step in steps:
            if max(len(request) + len(step.request), reply_bytes + step.reply_bytes) > ROOM:
                replies.append(self._exchange(request))
                request, reply_bytes = b"", 0
            request, reply_bytes = request + step.request, reply_bytes + step.reply_bytes
        if request:
            replies.append(self._exchange(request))
        return np.frombuffer(b"".join(replies), "<u4")

    def _exchange(self, operations: bytes) -> bytes:
        self._number = (self._number + 1) % 256
        frame = framed(bytes([self._number, *operations, Operation.END]))
        seconds, deadline = self.timeout, time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            for reply in self._replies(frame, seconds):
                if reply[0] == self._number and (reply[-1] == Outcome.GREETED) == (not operations):
                    return self._content(reply)
            self.retries, seconds = self.retries + 1, seconds * BACK_OFF
        raise FixtronError(
            f"no Fixtron board answers on {self.port}: check the port and the cable, and that a bitstream "
            "from fixtron bitstream is loaded"
        )

    def _replies(self, frame: bytes, seconds: float) -> Iterator[bytes]:
        """Send the frame, and give the intact ones that come in so long."""
        try:
            self._line.write(frame)
            heard, deadline = b"", time.monotonic() + seconds
            while time.monotonic() < deadline:
                *whole, heard = (heard + self._line.read(self._line.in_waiting or 1)).split(bytes([FLAG]))
                yield from filter(None, map(unframed, whole))
        except OSError:
            raise FixtronError(f"{self.port} has gone: connect the board again, and repeat the run") from None

    def _content(self, reply: bytes) -> bytes:
        if reply[-1] == Outcome.NOT_GREETED:
            raise FixtronError(f"the board on {self.port} was reset while in use: repeat the run")
        if reply[-1] == Outcome.REFUSED:
            raise Refused(f"the core on {self.port} refused an access, or kept one waiting: repeat the run")
        return reply[1:-1]


def _why_shut(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number in (errno.EAGAIN, errno.EBUSY):
        return "is in use by another program: close that one"
    if number == errno.EACCES:
        return "may not be opened by you: join the group that owns it, often dialout"
    cause = os.strerror(number) if number else f"not a serial port of {BAUD:,} baud"
    return f"cannot be opened ({cause}): name the board's serial port, or the one that fixtron emulate prints"
