"""The rows of a delimited text file. Every complaint names the file's own line and column."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..data.cells import is_missing, is_number, quoted, with_points
from ..data.columns import Request, Selection
from ..data.labels import Labels
from ..data.rows import DROP_HINT, Rows, dropped_note, require_size
from ..errors import FixtronError
from ..wording import counted
from .bulk import parse_clean_block
from .layout import Layout, Record, find_layout, read_block, records

ENCODING = "utf-8-sig"
FIRST_BLOCK_CHARACTERS = 1 << 17
BLOCK_CHARACTERS = 1 << 21
BULK_LINES = 200
PLAIN_NUMBER = re.compile(r"-?\d{1,99}([.,]\d*)?")

# A comma that cannot be a thousands mark, as the one in 1,234 can.
DECIMAL_COMMA = re.compile(r",(?!\d{3}(?![\deE]))|(?<!\d)0?,|\d{4},")


def read_table(path: Path, sample: list[str], request: Request) -> Rows:
    """`sample` is the first lines of the file."""
    layout = find_layout(sample, request.header)
    selection = request.select(layout.headings)
    require_size(1, len(selection.features))
    if layout.header_line and selection.features[:1] == [0] and not layout.headings[0]:
        raise FixtronError(
            "column 1 has no heading, like the row numbers that pandas and R write: "
            "add --drop-columns 1, or give it a heading"
        )
    reader = _Reader(layout, selection, request.drop_missing)
    x, label_of_row = reader.read(path)

    notes = [layout.describe()]
    labels = None
    if selection.label is not None:
        notes.append(f"labels in {selection.describe(selection.label)}")
    notes += dropped_note(reader.dropped, "line", len(x))
    if selection.label is not None:
        labels = Labels.merging(list(reader.spellings), label_of_row)
        may_be_header = not (layout.header_line or request.header is False or request.trained)
        _refuse_stray_label(labels, path, reader, may_be_header)
    return Rows(
        x, labels, selection.feature_names, selection.columns, tuple(notes), np.array(reader.lines), "line"
    )


class _Reader:
    """Turns records into numbers, a block at a time, so that the text is never all in memory."""

    def __init__(self, layout: Layout, selection: Selection, drop_missing: bool) -> None:
        self.layout, self.selection, self.drop_missing = layout, selection, drop_missing
        self.spellings: dict[str, int] = {}
        self.dropped: list[int] = []
        self.lines: list[int] = []
        self._width = max(layout.headings) + 1
        self._first_with: dict[str, str] = {}  # where each decimal mark was first seen
        self._commas_are_decimal = layout.delimiter == ";"

    def read(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """The features, and each row's index into `spellings`."""
        parts: list[tuple[np.ndarray, np.ndarray]] = []
        rows = 0
        for first_line, lines in self._blocks(path):
            part = self._convert_in_bulk(lines) if parts else None
            self.lines += [n for n, line in enumerate(lines, first_line) if line.strip()] if part else []
            parts.append(part or self._convert(list(records(lines, self.layout.delimiter, first_line))))
            rows += len(parts[-1][0])
            require_size(rows, len(self.selection.features))
        self._refuse_unclear_commas()
        x, labels = zip(*parts, strict=True)
        return np.concatenate(x), np.concatenate(labels)

    def body(self, path: Path) -> Iterator[Record]:
        for first_line, lines in self._blocks(path):
            yield from records(lines, self.layout.delimiter, first_line)

    def _blocks(self, path: Path) -> Iterator[tuple[int, list[str]]]:
        first_line, size = self.layout.first_line, FIRST_BLOCK_CHARACTERS
        with path.open(encoding=ENCODING) as file:
            for _ in range(first_line - 1):
                file.readline()
            while lines := read_block(file, size):
                yield first_line, lines
                first_line, size = first_line + len(lines), BLOCK_CHARACTERS

    def place(self, record: Record, at: int) -> str:
        return f"line {record.line}, {self.selection.describe(at)}"

    def _convert_in_bulk(self, lines: list[str]) -> tuple[np.ndarray, np.ndarray] | None:
        """The quick way, for a long block with no fault, no new label and no new decimal mark. Else None."""
        if len(lines) < BULK_LINES or len(self.layout.headings) < self._width:
            return None
        mark = "," if "," in self._first_with and self._commas_are_decimal else "."
        bulk = parse_clean_block(lines, self.layout.delimiter, mark, self._width, self.selection)
        if bulk is None:
            return None
        x, spellings, of_row = bulk
        known = [self.spellings.get(spelling.lstrip(" "), -1) for spelling in spellings]
        if -1 in known or not np.isfinite(x).all() or (mark not in self._first_with and (x % 1).any()):
            return None
        return x, np.array(known, np.int32)[of_row]

    def _convert(self, block: list[Record]) -> tuple[np.ndarray, np.ndarray]:
        features, label = self.selection.features, self.selection.label
        has_gaps = len(self.layout.headings) < self._width
        try:
            for record in block:
                if has_gaps or len(record.cells) != self._width:
                    self._check_shape(record)
            text = "\0".join([record.cells[at] for record in block for at in features])
            x = np.array(with_points(text).split("\0") if block else [], float)
            x = x.reshape(len(block), len(features))
            labels = [] if label is None else [record.cells[label] for record in block]
            is_clean = np.isfinite(x).all() and "_" not in text and not any(map(is_missing, set(labels)))
        except ValueError:
            is_clean = False
        if not is_clean:
            return self._convert([record for record in block if self._is_complete(record)])
        self._note_decimal_marks(block, text)
        self.lines += [record.line for record in block]
        of_row = [self.spellings.setdefault(cell, len(self.spellings)) for cell in labels]
        return x, np.array(of_row, np.int32)

    def _check_shape(self, record: Record) -> None:
        cells, headings = record.cells, self.layout.headings
        outside = (cell for at, cell in enumerate(cells) if at not in headings)
        if len(cells) < self._width or any(map(str.strip, outside)):
            raise FixtronError(
                f"line {record.line} has {counted(len(cells), 'cell')} where the other rows fill "
                f"{len(headings)}: correct or remove {quoted(self.layout.delimiter.join(cells))}"
            )

    def _is_complete(self, record: Record) -> bool:
        """Look at each cell of a row, and refuse the first bad one."""
        self._check_shape(record)
        label = self.selection.label
        suspects = [at for at in self.selection.features if not PLAIN_NUMBER.fullmatch(record.cells[at])]
        gaps = [at for at in (*suspects, label) if at is not None and is_missing(record.cells[at])]
        for at in suspects:
            cell = record.cells[at]
            if at not in gaps and not (is_number(cell) and math.isfinite(float(with_points(cell)))):
                remedy = "correct it, or name the column in --label-column or --drop-columns"
                if record.line == self.layout.first_line and not self.layout.header_line:
                    remedy += "; if the line is a header, add --header"
                raise FixtronError(
                    f"{self.place(record, at)}: {quoted(cell)} is not a finite number: {remedy}"
                )
        if gaps and not self.drop_missing:
            cell = record.cells[min(gaps)].strip()
            fault = f"{quoted(cell)} is a missing value" if cell else "the cell is empty"
            raise FixtronError(f"{self.place(record, min(gaps))}: {fault}: {DROP_HINT}")
        self.dropped += [record.line] if gaps else []
        return not gaps

    def _note_decimal_marks(self, block: list[Record], text: str) -> None:
        for mark in ".,":
            if mark not in self._first_with and mark in text:
                self._first_with[mark] = next(
                    f"{quoted(record.cells[at])} at {self.place(record, at)}"
                    for record in block
                    for at in self.selection.features
                    if mark in record.cells[at]
                )
        if not self._commas_are_decimal and "," in text:
            self._commas_are_decimal = DECIMAL_COMMA.search(text) is not None

    def _refuse_unclear_commas(self) -> None:
        comma, point = self._first_with.get(","), self._first_with.get(".")
        if comma and point:
            raise FixtronError(
                f"{comma} has a comma and {point} has a point: use one decimal mark and no thousands marks"
            )
        if comma and not self._commas_are_decimal:
            raise FixtronError(
                f"the comma of {comma} could mark decimals or thousands: use no commas in numbers"
            )


def _refuse_stray_label(labels: Labels, path: Path, reader: _Reader, may_be_header: bool) -> None:
    """With --positive, a header of numbers or a slip among numeric labels would pass for one more class."""
    counts, at = np.bincount(labels.of_row), reader.selection.label
    if len(counts) < 3 or at is None:
        return
    if may_be_header and counts[labels.of_row[0]] == 1 and (counts == 1).sum() == 1:
        raise FixtronError(
            f"only line {reader.layout.first_line} has the label {quoted(labels.names[labels.of_row[0]])}, "
            "so it may be a header: add --header or --no-header"
        )
    is_word = np.array([not is_number(name) for name in labels.names])
    if is_word.any() and counts[is_word].max() == 1 and 2 * is_word.sum() < len(labels.of_row):
        word = labels.names[int(is_word.argmax())]
        record = next(record for record in reader.body(path) if record.cells[at].strip() == word)
        raise FixtronError(
            f"{reader.place(record, at)}: {quoted(word)} stands among numeric labels: correct it"
        )
