"""What was read from a board, against the golden model."""

from collections.abc import Iterable

import numpy as np

from ..model.learning.result import Result
from ..model.learning.training import train
from ..rtl.bus.codec import Codec
from ..sim.checker import Difference
from ..sim.records import result_fields
from ..sim.stimulus.commands import chunks
from ..sim.stimulus.streaming import at_start, streamed
from ..sim.stimulus.training import COUNTERS


def training_difference(got: Result) -> Difference | None:
    expected = train(got.problem, trace=got.trace is not None, ranges=False)
    if expected.trace and got.trace:
        ours, theirs = (
            zip(*(c.tolist() for c in each[1:]), strict=True) for each in (expected.trace, got.trace)
        )
        for update, (wanted, seen) in enumerate(zip(ours, theirs, strict=False), 1):
            for field, a, b in zip(("row", "score", "class"), wanted, seen, strict=True):
                if a != b:
                    return Difference(f"update {update}", field, a, b, update, wanted[0])
        if len(got.trace.rows) != expected.updates:
            return Difference("the trace", "updates", expected.updates, len(got.trace.rows))
    if expected.stop != got.stop:
        return Difference("status", "stop", expected.stop, got.stop)
    return _state_difference(expected, got)


def stream_difference(codec: Codec, mode: int, words: np.ndarray, got: Result) -> Difference | None:
    problem = got.problem
    state = at_start(problem)
    for rows in chunks(len(problem.y), max(problem.config.features, problem.config.planes)):
        results, state = streamed(state, mode, problem.codes[rows], problem.y[rows])
        expected = codec.pack_results(results)
        for at in np.flatnonzero((expected != words[rows]).any(axis=1)):
            wanted, seen = result_fields(codec, expected[at]), result_fields(codec, words[rows][at])
            field = next((name for name in wanted if wanted[name] != seen[name]), "score")
            return Difference(f"streamed row {rows.start + at}", field, wanted[field], seen[field])
    return _state_difference(state, got)


def _state_difference(expected: Result, got: Result) -> Difference | None:
    for (where, wanted), (_, seen) in zip(_state(expected), _state(got), strict=True):
        if wanted != seen:
            return Difference(where, "code", wanted, seen)
    return None


def _state(result: Result) -> Iterable[tuple[str, int]]:
    yield from ((name, getattr(result, name)) for name in COUNTERS)
    yield from ((f"weights[{k}]", code) for k, code in enumerate(result.raw_values))
    yield from ((f"alphas[{k}]", code) for k, code in enumerate(result.raw_alpha))
