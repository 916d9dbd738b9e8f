"""What a harness reports: one row of 32-bit words for each result, register read or timing.

A result is `m_axis_tdata`, with `m_axis_tlast` in a spare bit of its first word. The others set a tag in the
first word and put their value in the second.
"""

from typing import Any

import numpy as np

from ..rtl.core import MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT

TLAST_BIT = 2
TIMING_TAG, READ_TAG = 0x40, 0x80
COUNT_SHIFT = 8  # above a read's tag: the accesses refused so far. Above a timing's: the cycles' high bits.


def to_words(values: Any, words: int) -> np.ndarray:
    """Signed integers of any size as rows of `words` words, the low word first."""
    values = np.asarray(values, None if isinstance(values, np.ndarray) else object)
    shifts = [32 * word if values.dtype == object else min(32 * word, 63) for word in range(words)]
    return np.stack([(values >> shift & 0xFFFFFFFF).astype(np.uint32) for shift in shifts], axis=1)


def from_words(words: np.ndarray) -> list[int]:
    """The signed integer that each row of words spells."""
    return [int.from_bytes(row.tobytes(), "little", signed=True) for row in words.astype("<u4")]


def result_records(
    words: int, scores: np.ndarray, mistakes: Any, rows: Any = 0, tlast: Any = 1
) -> np.ndarray:
    records = np.empty((len(scores), words), np.uint32)
    flags = mistakes << MISTAKE_BIT | (scores >= 0) << PREDICTION_BIT | tlast << TLAST_BIT
    records[:, 0] = flags | rows << ROW_SHIFT
    records[:, 1:] = to_words(scores, words - 1)
    return records


def read_records(words: int, values: Any, refusals: Any) -> np.ndarray:
    records = np.zeros((len(values), words), np.uint32)
    records[:, 0], records[:, 1] = READ_TAG | refusals << COUNT_SHIFT, values
    return records


def result_fields(record: np.ndarray) -> dict[str, int]:
    head = int(record[0])
    return {
        "row": head >> ROW_SHIFT,
        "score": from_words(record[None, 1:])[0],
        "mistake": head >> MISTAKE_BIT & 1,
        "prediction": head >> PREDICTION_BIT & 1,
        "tlast": head >> TLAST_BIT & 1,
        "padding": head & 0xFF,
    }
