"""How a delimited text file is laid out: its delimiter, its title, its header, and where its rows start."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TextIO

from ..data.cells import NUMBER, is_missing, is_number
from ..data.columns import Headings
from ..errors import FixtronError

SPACES = " "  # any run of spaces and tabs
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces"}


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """`headings` leaves out the empty columns that spreadsheets write. Lines count from 1."""

    delimiter: str
    headings: Headings
    first_line: int
    header_line: int | None
    title_lines: tuple[int, ...]

    def describe(self) -> str:
        parts = [f"split at {DELIMITERS[self.delimiter]}"]
        if self.title_lines:
            first, last = self.title_lines[0], self.title_lines[-1]
            lines = f"line {first}" if first == last else f"lines {first} to {last}"
            parts.append(f"{lines} skipped as a title")
        parts.append(f"header on line {self.header_line}" if self.header_line else "no header")
        return ", ".join(parts)


def read_block(file: TextIO, characters: int, least_lines: int = 1) -> list[str]:
    """The next lines of a file, about this many characters of them, not ending inside a quoted cell."""
    lines = file.readlines(characters)
    quotes = "".join(lines).count('"')
    while (len(lines) < least_lines or (quotes % 2 and len(lines) < characters)) and (
        line := file.readline()
    ):
        lines.append(line)
        quotes += line.count('"')
    return lines


def single_spaced(lines: Iterable[str]) -> list[str]:
    return [" ".join(line.split()) + "\n" for line in lines]


def records(lines: Sequence[str], delimiter: str, first_line: int = 1) -> Iterator[Record]:
    """The rows that are not blank, each with the line that it starts on."""
    if delimiter == SPACES:
        lines = single_spaced(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:  # a cell with a line break, or a stray quote that swallowed rows
                next(csv.reader(lines[done : reader.line_num], reader.dialect, strict=True))
            if any(map(str.strip, cells)):
                yield Record(first_line + done, cells)
            done = reader.line_num
    except csv.Error as error:
        raise FixtronError(
            f"line {first_line + done} cannot be split ({error}): look for a quote left open"
        ) from None


def find_layout(sample: Sequence[str], header: bool | None) -> Layout:
    """From the first lines of a file. `header` overrules the rule that a header holds no numbers."""
    delimiter, rows = _best_split(sample)
    width = _usual_width(rows)
    start = _first_data_row([row.cells for row in rows], width)
    above, body = rows[:start], rows[start:]
    names = _names(above[-1], body, width, delimiter) if above and body else None
    if header and names is None and body:
        above, body, names = [*above, body[0]], body[1:], body[0].cells
    if header is False and names is not None:
        above, body, names = above[:-1], [above[-1], *body], None
    if not body:
        raise FixtronError("it holds no rows of numbers: each row needs its features and a label")

    headings = {}
    for at in range(width):
        heading = " ".join(names[at].split()) if names and at < len(names) else ""
        if heading or any(at < len(row.cells) and row.cells[at].strip() for row in body):
            headings[at] = heading.removeprefix("# ") if at == 0 else heading  # as numpy.savetxt writes it
    header_line = above.pop().line if names else None
    return Layout(delimiter, headings, body[0].line, header_line, tuple(row.line for row in above))


def _first_data_row(rows: list[list[str]], width: int) -> int:
    """A damaged row counts as data, so that it is reported and not skipped as a title or a header."""
    full = [cells for cells in rows if len(cells) == width and any(map(is_number, cells))]
    full = full[len(full) // 2 :]
    numeric = {at for at in range(width) if any(is_number(cells[at]) for cells in full)}
    words = {(at, cells[at]) for cells in full for at in range(width) if at not in numeric and cells[at]}

    def is_data(cells: list[str]) -> bool:
        if cells[0].split()[:1] in (["#"], ["%"]):  # a comment, unlike a spreadsheet's #N/A
            return False
        if len(cells) != width:
            return 2 * sum(map(is_number, cells)) > _filled(cells)
        filled = [cells[at] for at in numeric if cells[at].strip()]
        has_known_label = len(filled) <= 1 and not words.isdisjoint(enumerate(cells))
        return (
            has_known_label or any(map(is_number, filled)) or (bool(filled) and all(map(is_missing, filled)))
        )

    for index, (cells, below) in enumerate(pairwise(rows)):
        if len(cells) == width and all(is_number(cells[at]) for at in numeric):
            break
        is_header = len(below) == _filled(below) == width and not is_data(below)
        if is_header and any(map(is_data, rows[index + 2 : index + 3])):
            return index + 2  # above a header, even a line with a number in it is a title
    return next((index for index, cells in enumerate(rows) if is_data(cells)), len(rows))


def _counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column reads 0, 1, 2 or 1, 2, 3 and so on."""
    numbers = [int(cell) if cell.isdecimal() and len(cell) < 10 else -2 for cell in cells]
    return len(numbers) > 1 and numbers[0] in (0, 1) and all(b == a + 1 for a, b in pairwise(numbers))


def _names(row: Record, body: list[Record], width: int, delimiter: str) -> list[str] | None:
    """The cells of the row just above the data, if it is a header and not a title."""
    filled, needed = _filled(row.cells), max(_filled(below.cells) for below in body)
    if needed > 1 and _filled(row.cells[1:]) == 0:
        return None
    if len(row.cells) == width or (filled == needed and delimiter != SPACES):
        return row.cells
    if len(row.cells) == width - 1 and _counts_rows([row.cells[0] for row in body]):
        return ["", *row.cells]  # R gives its row numbers no heading
    if filled > 2 and delimiter != SPACES and abs(len(row.cells) - width) == 1:
        raise FixtronError(
            f"the header on line {row.line} has {len(row.cells)} cells and the rows have {width}: "
            "give each column one name"
        )
    return None


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual_width(rows: list[Record]) -> int:
    """The commonest cell count among the rows with a number in them. The first one wins a tie."""
    widths = [len(row.cells) for row in rows if any(map(is_number, row.cells))]
    return Counter(widths or [1]).most_common(1)[0][0]


def _best_split(sample: Sequence[str]) -> tuple[str, list[Record]]:
    """The delimiter that leaves the fewest ragged rows and the fewest cells that are not numbers."""

    def faults(delimiter: str) -> tuple[bool, float]:
        rows: list[Record] = []
        with suppress(FixtronError):  # judge by the rows above the fault, which is reported if this one wins
            rows.extend(records(sample, delimiter))
        width, rows = _usual_width(rows), rows[len(rows) // 4 :]  # a title and a header are no evidence
        words = [cell.strip() for row in rows for cell in row.cells if not is_number(cell)]
        unsplit = sum(_starts_with_a_cell(word) for word in words)
        return width == 1, sum(map(bool, words)) + unsplit + sum(len(row.cells) != width for row in rows)

    delimiter = min(DELIMITERS, key=faults)
    return delimiter, list(records(sample, delimiter))


def _starts_with_a_cell(word: str) -> bool:
    number = NUMBER.match(word)
    return number is not None and word[number.end()] in DELIMITERS
