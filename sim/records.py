"""What a harness reports: one row of 32-bit words for each result, register read or measure.

A result is its beats of `m_axis_tdata`. Spare bits of its first word hold `m_axis_tlast`, and whether
padding or an early `tlast` was seen. The others set a tag in the first word and put their value in the
second. A measure, such as a cycle count, is the hardware's alone: the model expects nothing of it.
"""

from typing import Any

import numpy as np

from ..rtl.bus.codec import PREDICTION_BIT, Codec, Results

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
