"""Clean blocks of a long table, parsed by Arrow."""

import numpy as np

from ..data.columns import Selection
from .layout import SPACES, single_spaced


def parse_clean_block(
    lines: list[str], delimiter: str, decimal_mark: str, width: int, selection: Selection
) -> tuple[np.ndarray, list[str], np.ndarray] | None:
    """The features, the labels as written and each row's index into them, or None if any row is amiss."""
    import pyarrow as arrow
    from pyarrow import csv

    text = "".join(single_spaced(lines) if delimiter == SPACES else lines)
    types = {str(at): arrow.float64() for at in selection.features}
    if selection.label is not None:
        types[str(selection.label)] = arrow.string()
    try:
        table = csv.read_csv(
            arrow.py_buffer(text.encode()),
            csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=[], decimal_point=decimal_mark
            ),
        )
    except arrow.ArrowInvalid:
        return None
    if '"' in text and table.num_rows != sum(bool(line.strip()) for line in lines):  # a quote spans lines
        return None
    x = np.column_stack([np.from_dlpack(table[str(at)].combine_chunks()) for at in selection.features])
    if selection.label is None:
        return x, [], np.empty(0, np.int32)
    labels = table[str(selection.label)].combine_chunks().dictionary_encode()
    return x, labels.dictionary.to_pylist(), np.from_dlpack(labels.indices)
