"""The one checker: what a simulator reported against what the model expects, record by record."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..rtl.bus.codec import Codec, from_words
from .records import COUNT_SHIFT, MEASURE_TAG, READ_TAG, result_fields
from .stimulus.commands import Expectation, Stimulus


class SimulationFault(Exception):
    """The core hung, or drove an unknown value."""


@dataclass(frozen=True)
class Difference:
    """Where hardware and model first part. `update` counts from 1, and `row` is in training order."""

    where: str
    field: str
    expected: int | str
    got: int | str
    update: int | None = None
    row: int | None = None

    def __str__(self) -> str:
        row = "" if self.row is None else f", row {self.row}"
        return f"{self.where}{row}: {self.field}: expected {self.expected}, got {self.got}"


class Observer:
    """Hands out a simulator's records in order. It keeps the reads and measures, and the results if asked."""

    def __init__(self, chunks: Iterator[np.ndarray], words: int, keep_results: bool = False) -> None:
        self._chunks, self._keep_results = chunks, keep_results
        self._waiting = np.empty((0, words), np.uint32)
        self.reads: list[int] = []
        self.measures: list[int] = []
        self.results = [self._waiting]
        self.fault: str | None = None

    def take(self, count: int) -> np.ndarray:
        """The next `count` records, or as many as there were."""
        parts = [self._waiting]
        have = len(self._waiting)
        while have < count and (chunk := self._next_chunk()) is not None:
            parts.append(chunk)
            have += len(chunk)
        records = np.concatenate(parts) if len(parts) > 1 else self._waiting
        self._waiting = records[count:]
        return records[:count]

    def _next_chunk(self) -> np.ndarray | None:
        try:
            chunk = next(self._chunks, None)
        except SimulationFault as fault:
            self.fault, chunk = str(fault), None
        if chunk is None:
            return None
        tags = chunk[:, 0] & (READ_TAG | MEASURE_TAG)
        if self._keep_results:
            self.results.append(chunk[tags == 0])
        if not tags.any():
            return chunk
        self.reads += chunk[tags == READ_TAG, 1].tolist()
        self.measures += [
            head >> COUNT_SHIFT << 32 | low for head, low in chunk[tags == MEASURE_TAG, :2].tolist()
        ]
        return chunk[tags != MEASURE_TAG]


def first_difference(stimulus: Stimulus, observer: Observer) -> Difference | None:
    for expectation in stimulus.expectations:
        done = 0
        for expected in expectation.records():
            got = observer.take(len(expected))
            if not np.array_equal(expected, got):
                return _describe(stimulus, expectation, done, expected, got, observer.fault)
            done += len(expected)
    surplus = observer.take(1)
    if len(surplus) or observer.fault:
        return Difference(
            "the end", "output", "nothing", observer.fault or _summary(stimulus.codec, surplus[0])
        )
    return None


def _describe(
    stimulus: Stimulus,
    expectation: Expectation,
    done: int,
    expected: np.ndarray,
    got: np.ndarray,
    fault: str | None,
) -> Difference:
    wrong = np.flatnonzero((expected[: len(got)] != got).any(axis=1))
    at = int(wrong[0]) if len(wrong) else len(got)
    number = expectation.first + (done + at) // expectation.stride
    where = expectation.name.format(number)
    is_read = bool(expected[at, 0] & READ_TAG)
    fields = {} if is_read else result_fields(stimulus.codec, expected[at])
    update, row = (number, fields["row"]) if expectation.name.startswith("update {") else (None, None)

    if at == len(got) or bool(got[at, 0] & READ_TAG) != is_read:
        instead = _summary(stimulus.codec, got[at]) if at < len(got) else fault or "the end of the simulation"
        return Difference(where, "output", _summary(stimulus.codec, expected[at]), instead, update, row)
    if is_read:
        item = slice(at - at % expectation.stride, at - at % expectation.stride + expectation.stride)
        fields, got_fields = (_read_fields(stimulus, where, records[item]) for records in (expected, got))
    else:
        got_fields = result_fields(stimulus.codec, got[at])
    field = next((name for name in fields if fields[name] != got_fields[name]), next(iter(fields)))
    return Difference(where, field, fields[field], got_fields[field], update, row)


def _read_fields(stimulus: Stimulus, name: str, records: np.ndarray) -> dict[str, int]:
    register = stimulus.map.registers.get(name)
    fields = register.unpack(int(records[0, 1])) if register else {}
    value = from_words(records[None, :, 1])[0]
    return fields | {"code": value, "refused accesses": int(records[:, 0].max()) >> COUNT_SHIFT}


def _summary(codec: Codec, record: np.ndarray) -> str:
    if record[0] & READ_TAG:
        return "a register read"
    fields = result_fields(codec, record)
    return f"a result for row {fields['row']} with score code {fields['score']}"
