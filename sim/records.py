"""What a harness reports: one row of 32-bit words for each result, register read or measure.

A result is its beats of `m_axis_tdata`. Spare bits of its first word hold `m_axis_tlast`, and whether
padding or an early `tlast` was seen. The others set a tag in the first word and put their value in the
second. A measure, such as a cycle count, is the hardware's alone: the model expects nothing of it.
"""

from typing import Any

import numpy as np

from ..model.learning.problem import Problem
from ..rtl.bus.codec import PREDICTION_BIT, Codec, Results
from ..rtl.core import ONLINE

STRAY_BIT, TLAST_BIT = 4, 5
MEASURE_TAG, READ_TAG = 0x40, 0x80
COUNT_SHIFT = 8  # above a read's tag: the accesses refused so far. Above a measure's: its high bits.


def result_records(codec: Codec, results: Results, tlast: Any = 1) -> np.ndarray:
    records = codec.pack_results(results)
    records[:, 0] |= np.asarray(tlast, np.uint32) << TLAST_BIT
    return records


def read_records(words: int, values: Any, refusals: Any) -> np.ndarray:
    records = np.zeros((len(values), words), np.uint32)
    records[:, 0], records[:, 1] = READ_TAG | refusals << COUNT_SHIFT, values
    return records


def result_fields(codec: Codec, record: np.ndarray) -> dict[str, int]:
    head = int(record[0])
    score, mistake, updated, row, number = (int(column[0]) for column in codec.unpack_results(record[None]))
    return {
        "row": row,
        "class": number,
        "score": score,
        "mistake": mistake,
        "updated": updated,
        "prediction": head >> PREDICTION_BIT & 1,
        "tlast": head >> TLAST_BIT & 1,
        "padding": head & 0xFF,
    }


def predicted_labels(codec: Codec, problem: Problem, records: np.ndarray) -> list[str]:
    """The class that the result of each of the problem's rows names, in the data's own order."""
    numbers = np.empty(len(problem.y), np.intp)
    numbers[problem.data_rows(np.arange(len(numbers)))] = codec.predictions(records)
    return [problem.data.classes[number] for number in numbers.tolist()]


def stop_of(status: dict[str, int], mode: int, updates: int) -> str:
    """`Result.stop`, from the fields of a core's STATUS and its count of updates."""
    if mode == ONLINE:  # a stream has no end of its own, and counts as one epoch
        return "limit" if updates else "converged"
    return "converged" if status["converged"] else "limit" if status["limit"] else "stopped"
