"""libsvm text: a label on each line, and then index:value pairs."""

import io
import re
from collections.abc import Callable
from itertools import islice
from typing import Any, TextIO

import numpy as np

from ..data.cells import quoted
from ..data.columns import Request
from ..data.rows import Rows, require_size
from ..errors import FixtronError
from ..wording import counted
from .matrices import rows_of_matrix

ROW = re.compile(r"\s*[-+.\deE]+\s+(qid:\d+\s+)?\d+:[^\s:,;]+(\s+\d+:|\s*$|\s*#)")
BLOCK_LINES = 2000


def is_libsvm(sample: list[str]) -> bool:
    return any(ROW.match(line) for line in sample)


def read_libsvm(open_text: Callable[[], TextIO], request: Request, from_zero: bool) -> Rows:
    """Indices count from 1, unless a training file uses index 0; `from_zero` says that one did."""
    known = len(request.trained.roles) - 1 if request.trained else 0
    is_fixed = known and not request.drop_columns  # the model's width holds, whatever the file's indices
    blocks, lines, end = [], [], 1
    with open_text() as file:
        numbered = ((n, line) for n, line in enumerate(file, 1) if line.partition("#")[0].strip())
        while block := list(islice(numbered, BLOCK_LINES)):
            blocks.append(_parse(block))
            lines += [n for n, _ in block]
            end = max(end, blocks[-1][0].shape[1])
            require_size(len(lines), known if is_fixed else end - 1)

    uses_zero = any((x.indices == 0).any() for x, _ in blocks)
    if request.trained and uses_zero and not from_zero:
        raise FixtronError(
            "it has index 0, and the model's features count from 1: add 1 to each index, "
            "or remove index 0 if the training file numbers its features as this one does"
        )
    first = 0 if uses_zero or from_zero else 1
    width = known if is_fixed else max(known, end - first)
    require_size(len(lines), width)
    x, row, unseen = np.zeros((len(lines), width)), 0, 0
    for part, labels in blocks:
        unseen += int((part.indices >= first + width).sum())
        dense = part[:, first : first + width].toarray()
        x[row : row + len(labels), : dense.shape[1]] = dense
        row += len(labels)
    notes = [f"libsvm, indices from {first}"]
    if unseen:
        notes.append(f"{counted(unseen, 'value')} left out past the model's last index, {first + width - 1}")
    y = np.concatenate([labels for _, labels in blocks])
    return rows_of_matrix(x, y, request, notes, first, lines)


def _parse(block: list[tuple[int, str]]) -> Any:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO("".join(line for _, line in block).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        if len(block) > 1:  # scikit-learn does not say which line
            for line in block:
                _parse([line])
        if isinstance(error, OverflowError):
            require_size(1, max(map(int, re.findall(r"(\d{1,99}):", block[0][1]))))
        raise FixtronError(
            f"line {block[0][0]} is not a libsvm row ({quoted(block[0][1].strip())}): "
            "write a numeric label, then index:value pairs with rising indices"
        ) from None
