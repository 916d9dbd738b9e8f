"""What a host does with a core's registers to train it, or to stream rows through it."""

import time
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..model.errors import FixtronError
from ..model.learning.problem import Problem
from ..model.learning.result import Result, Updates
from ..model.learning.training import Progress
from ..model.numbers.config import ORDERS
from ..rtl.bus.codec import Codec, to_words
from ..rtl.bus.register_map import RegisterMap
from ..rtl.core import ONLINE, TRAIN
from ..sim.records import stop_of
from ..sim.stimulus.training import COUNTERS
from .description import read_core, read_registers, read_values, read_window
from .link import Link, Step, read, wait, write

POLL_SECONDS, STUCK_SECONDS = 0.01, 10
BATCH_WORDS = 2048  # between two reports of progress


class Driver:
    """Greets the board, which resets its core. A run that fails leaves nothing behind for the next."""

    def __init__(self, link: Link) -> None:
        self.link = link
        link.greet()
        self.core = read_core(link)
        self.map, self.codec = RegisterMap(self.core), Codec(self.core)
        self._held: tuple[int, ...] | None = None  # the weights, if the last run is known to have ended well

    def train(self, problem: Problem, trace: bool = False, progress: Progress | None = None) -> Result:
        """Store the rows and train on them. All of the result is read from the core."""
        config, rows = problem.config, len(problem.y)
        self._held = None
        self._prepare(problem)
        setup = self._write("setup", mode=TRAIN, order=ORDERS.index(config.order), trace=trace, poll=1)
        self.link.do(chain(setup, self._write("max_epochs", value=config.max_epochs)))
        for batch in self._batches(problem, progress):
            self.link.do(chain.from_iterable(map(self._give, batch)))
        self.link.do(self._write("control", start=1))
        results = self.codec.unpack_results(self._await_end(trace, progress, problem.limit))
        if self._read("rows")["value"] != rows:
            raise FixtronError(f"the core on {self.link.port} did not store every row: repeat the run")
        updates = Updates(np.empty(0, np.int64), results.rows, results.scores, results.classes)
        return self.outcome(problem, TRAIN, updates if trace else None)

    def stream(self, problem: Problem, mode: int, progress: Progress | None = None) -> np.ndarray:
        """The words of each row's result. After `ONLINE`, the caller reads the `outcome`."""
        held = self._prepare(problem)
        self.link.do(chain(self._write("setup", mode=mode, poll=1), self._write("control", start=1)))
        words = [
            self.link.do(step for row in batch for step in chain(self._give(row), self._take()))
            for batch in self._batches(problem, progress)
        ]
        self.link.do(self._write("control", stop=1))
        self._await_end()
        self._held = None if mode == ONLINE else held
        return np.concatenate(words).reshape(-1, self.codec.result_words)

    def outcome(self, problem: Problem, mode: int, trace: Updates | None = None) -> Result:
        """The state in which a run has left the core."""
        status, windows = self._read("status"), self.map.windows
        checks, updates, overflows = self._counters()
        weights = read_window(self.link, windows["weights"])
        alphas = read_window(self.link, windows["alphas"], len(problem.y)) if "alphas" in windows else ()
        stop = stop_of(status, mode, updates)
        self._held = tuple(weights)
        counts = checks, updates, overflows
        return Result.of_values(problem, stop, *counts, weights, raw_alpha=tuple(alphas), trace=trace)

    def _prepare(self, problem: Problem) -> tuple[int, ...] | None:
        """Give the core the problem's margin and starting weights, and return the weights that it has."""
        held, self._held = self._held, None
        config = problem.config
        if self.core.kind == "dual":  # it cannot be loaded, so it has what it last learnt or nothing
            if held is None:
                self.link.greet()
        elif held != config.raw_init:
            self.link.greet()
            if config.raw_init != self.core.config.raw_init:
                self._write_window("weights", config.raw_init)
            held = config.raw_init
        self._write_window("margin", (config.raw_margin,))
        return held

    @property
    def is_trained(self) -> bool:
        return self._held is not None

    def _await_end(self, trace: bool = False, progress: Progress | None = None, total: int = 0) -> np.ndarray:
        """Returns the results of a traced run, which waits for them to be read."""
        words, taken = [np.empty(0, np.uint32)], 0
        last_checks, last_moved = -1, time.monotonic()
        while (status := self._read("status"))["busy"]:
            checks, updates, _ = self._counters()
            if checks != last_checks:
                last_checks, last_moved = checks, time.monotonic()
            elif time.monotonic() - last_moved > STUCK_SECONDS:
                raise FixtronError(f"the core on {self.link.port} has stopped making checks: repeat the run")
            if progress:
                progress(checks, total)
            if trace and updates > taken:
                words.append(self.link.do(step for _ in range(taken, updates) for step in self._take()))
                taken = updates
            else:
                time.sleep(POLL_SECONDS)
        if status["error"]:
            flags = ", ".join(name.upper() for name, is_set in self._read("errors").items() if is_set)
            raise FixtronError(f"the core on {self.link.port} reports {flags}: repeat the run")
        return np.concatenate(words).reshape(-1, self.codec.result_words)

    def _batches(self, problem: Problem, progress: Progress | None) -> Iterator[np.ndarray]:
        rows, size = len(problem.y), -(-BATCH_WORDS // self.codec.row_words)
        for first in range(0, rows, size):
            if progress:
                progress(first, rows)
            yield self.codec.pack_words(problem.codes[first : first + size], problem.y[first : first + size])

    def _give(self, row: np.ndarray) -> Iterator[Step]:
        return chain(self._wait_for("room"), write(self.map["row"].offset, row))

    def _take(self) -> Iterator[Step]:
        return chain(self._wait_for("waiting"), read(self.map["result"].offset, self.codec.result_words))

    def _wait_for(self, level: str) -> Iterator[Step]:
        levels = self.map["levels"]
        most = levels.unpack(0xFFFFFFFF)[level]
        return wait(levels.offset, levels.pack(**{level: most}))

    def _write(self, register: str, **fields: int) -> Iterator[Step]:
        return write(self.map[register].offset, [self.map[register].pack(**fields)])

    def _read(self, register: str) -> dict[str, int]:
        return read_registers(self.link, [self.map[register]])[register]

    def _counters(self) -> list[int]:
        halves = [self.map[f"{name}_{half}"].offset for name in COUNTERS for half in ("low", "high")]
        return read_values(self.link, np.array(halves), 2)

    def _write_window(self, name: str, codes: tuple[int, ...]) -> None:
        window = self.map.windows[name]
        pairs = zip(window.addresses(), to_words(codes, window.words).ravel(), strict=True)
        self.link.do(step for address, word in pairs for step in write(address, [word]))
