"""The rows of a delimited text file. Every complaint names the file's own line and column."""

import re
from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TextIO

import numpy as np

from ..data.cells import is_missing, is_number, numbers, quoted
from ..data.columns import Request, Selection, left_out_note
from ..data.labels import Labels
from ..data.rows import DROP_HINT, Rows, dropped_note, require_size
from ..errors import FixtronError
from ..wording import counted
from .table_layout import Layout, Record, find_layout, is_comment, records

BLOCK_CELLS = 8192

# A comma that cannot be a thousands mark, as the one in 1,234 can.
DECIMAL_COMMA = re.compile(r",(?!\d{3}(?![\deE]))|(?<!\d)0?,|\d{4},")


def read_table(open_text: Callable[[], TextIO], sample: list[str], request: Request) -> Rows:
    """`sample` is the first lines of the file."""
    layout = find_layout(sample, request)
    empty = set(layout.headings)
    for _, cells in _body(open_text, layout, []):  # in most files the first row settles it
        if not (empty := {at for at in empty if at >= len(cells) or is_missing(cells[at])}):
            break
    if empty == set(layout.headings):
        raise FixtronError("every cell is a missing value: each row needs its features and a label")
    selection = request.select(layout.headings, layout.row_names, empty, layout.names_are_implied)
    if layout.header_line and selection.features[0] == 0 and not (layout.headings[0] or layout.row_names):
        raise FixtronError("column 1 has no heading: give it one, or add --drop-columns 1")

    table, comments = _Table(layout, selection, request), list[int]()
    body = _body(open_text, layout, comments)
    while block := list(islice(body, BLOCK_CELLS // layout.width + 1)):
        table.add(block)
    table.refuse_unclear_commas()

    notes = [layout.describe()]
    notes += [] if selection.label is None else [f"labels in {selection.describe(selection.label)}"]
    unused = set(range(layout.width)) - {*selection.features, selection.label}
    blank = {at for at in unused if at in empty or at not in layout.headings}
    notes += left_out_note(sorted(unused & layout.row_names - blank), layout.headings, " as row names")
    notes += left_out_note(sorted(blank), layout.headings, " as empty")
    notes += left_out_note(sorted(unused - layout.row_names - blank), layout.headings)
    notes += [f"{counted(len(comments), 'comment')} skipped, the first at line {n}" for n in comments[:1]]
    notes += dropped_note(table.dropped, "line", len(table.lines))
    x, lines = np.frombuffer(table.x).reshape(-1, len(selection.features)), np.asarray(table.lines)
    return Rows(x, table.labels(), selection.feature_names, selection.columns, tuple(notes), lines, "line")


def _body(open_text: Callable[[], TextIO], layout: Layout, comments: list[int]) -> Iterator[Record]:
    """The rows, none of them ragged. The line of each comment among them goes into `comments`."""
    headings, width = layout.headings, layout.width
    least, has_blank_columns = max(headings) + 1, len(headings) < width
    with open_text() as file:
        for line, cells in records(file, layout.delimiter, layout.first_line):
            if cells[0].startswith(("#", "%")) and is_comment(cells, layout.delimiter, least):
                comments.append(line)
            elif (len(cells) != width or has_blank_columns) and (
                len(cells) < least or any(cell.strip() for at, cell in enumerate(cells) if at not in headings)
            ):
                raise FixtronError(
                    f"line {line} has {counted(len(cells), 'cell')} where the other rows fill "
                    f"{len(headings)}: correct or remove {quoted(layout.delimiter.join(cells))}"
                )
            else:
                yield line, cells


class _Table:
    """Gathers the rows a block at a time, so that the text is never all in memory."""

    def __init__(self, layout: Layout, selection: Selection, request: Request) -> None:
        self.layout, self.selection, self.request = layout, selection, request
        self.x, self.lines, self.label_of_row = bytearray(), array("q"), array("i")
        self.spellings: dict[str, int] = {}
        self.dropped: list[int] = []
        self.first_with: dict[str, str] = {}  # where each decimal mark was first seen
        self.commas_are_decimal = layout.delimiter == ";"

    def add(self, block: list[Record]) -> None:
        features, label = self.selection.features, self.selection.label
        require_size(len(self.lines) + len(block), len(features))
        cells = [row[at] for _, row in block for at in features]
        x = numbers(cells).reshape(len(block), -1)
        suspects = [(row, features[n]) for row, n in np.argwhere(~np.isfinite(x)).tolist()]
        if label is not None:
            missing = set(filter(is_missing, {row[label] for _, row in block}))
            suspects += [(n, label) for n, (_, row) in enumerate(block) if row[label] in missing]
        for row, at in sorted(suspects):
            if not (self.request.drop_missing and is_missing(block[row][1][at])):
                raise FixtronError(self._complaint(block, row, at))
        self._note_decimal_marks(block, " ".join(cells))

        gaps = {row for row, _ in suspects}
        self.dropped += [block[row][0] for row in sorted(gaps)]
        block = [record for row, record in enumerate(block) if row not in gaps]
        self.x += np.delete(x, list(gaps), axis=0).tobytes()
        self.lines.extend([line for line, _ in block])
        if label is not None:
            known = self.spellings
            self.label_of_row.extend([known.setdefault(row[label], len(known)) for _, row in block])

    def _complaint(self, block: list[Record], row: int, at: int) -> str:
        line, cell = block[row][0], block[row][1][at].strip()
        can_choose = not self.request.trained  # a model's columns are settled
        if not is_missing(cell):
            fault, remedy = f"{quoted(cell)} is not a finite number", "correct it"
            remedy += ", or name the column in --label-column or --drop-columns" * can_choose
        else:
            fault = f"{quoted(cell)} is a missing value" if cell else "the cell is empty"
            share = np.mean([is_missing(cells[at]) for _, cells in block])
            remedy = DROP_HINT if share < 1 else "fill the column"
            if share > 0.5 and can_choose and (at != self.selection.label or not self.request.label_column):
                remedy += f", or add --drop-columns {at + 1} to leave out the column"
        if line == self.layout.first_line and not self.layout.header_line:
            remedy += "; if the line is a header, add --header"
        return f"line {line}, {self.selection.describe(at)}: {fault}: {remedy}"

    def _note_decimal_marks(self, block: list[Record], text: str) -> None:
        for mark in ".,":
            if mark not in self.first_with and mark in text:
                self.first_with[mark] = next(
                    f"{quoted(cells[at])} at line {line}, {self.selection.describe(at)}"
                    for line, cells in block
                    for at in self.selection.features
                    if mark in cells[at]
                )
        if not self.commas_are_decimal and "," in text:
            self.commas_are_decimal = DECIMAL_COMMA.search(text) is not None

    def refuse_unclear_commas(self) -> None:
        comma, point = self.first_with.get(","), self.first_with.get(".")
        if comma and point:
            raise FixtronError(
                f"{comma} has a comma and {point} has a point: use one decimal mark and no thousands marks"
            )
        if comma and not self.commas_are_decimal:
            raise FixtronError(
                f"the comma of {comma} could mark decimals or thousands: use no commas in numbers"
            )

    def labels(self) -> Labels | None:
        """Refuses a header of numbers, or a slip among numeric labels, that would pass for one more class."""
        if self.selection.label is None:
            return None
        labels = Labels.merging(list(self.spellings), np.asarray(self.label_of_row))
        counts, first = np.bincount(labels.of_row), labels.of_row[0]
        if len(counts) < 3:
            return labels
        is_settled = self.layout.header_line or self.request.header is False or self.request.trained
        if not is_settled and counts[first] == 1 and (counts == 1).sum() == 1:
            raise FixtronError(
                f"only line {self.lines[0]} has the label {quoted(labels.names[first])}, "
                "so it may be a header: add --header, or correct the label"
            )
        is_word = np.array([not is_number(name) for name in labels.names])
        if is_word.any() and counts[is_word].max() == 1 and 2 * is_word.sum() < len(labels.of_row):
            row = int(is_word[labels.of_row].argmax())
            raise FixtronError(
                f"line {self.lines[row]}, {self.selection.describe(self.selection.label)}: "
                f"{quoted(labels.names[labels.of_row[row]])} stands among numeric labels: correct it"
            )
        return labels
