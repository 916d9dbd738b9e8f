"""What a table's first lines say: its delimiter, its title, its header, and which columns name its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile, tee

from ..data.cells import NUMBER, is_boolean, is_missing, is_number
from ..data.columns import Headings, Request
from ..errors import FixtronError

SPACES = " "  # any run of spaces and tabs
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces"}
COMMENT = re.compile(r"[#%]( |$)|%[^,;|\t]")  # not a spreadsheet's #N/A, nor an ID such as #12
ATTRIBUTE = re.compile(r"""\s*@attribute\s+('.*?'|".*?"|[^\s{]+)""", re.IGNORECASE)
INDEX_HEADING = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1")  # none, or what pandas and readr put for none

Record = tuple[int, list[str]]
"""The line that a row starts on, from 1, and its cells."""


@dataclass(frozen=True)
class Layout:
    """`headings` leaves out the blank columns that spreadsheets write, and `width` counts them.

    `names_are_implied` when only the shape of the header shows that there are `row_names`.
    """

    delimiter: str
    width: int
    headings: Headings
    first_line: int
    header_line: int | None
    title_lines: tuple[int, ...] = ()
    row_names: frozenset[int] = frozenset()
    names_are_implied: bool = False

    def describe(self) -> str:
        parts = [f"split at {DELIMITERS[self.delimiter]}"]
        if self.title_lines:
            first, last = self.title_lines[0], self.title_lines[-1]
            lines = f"line {first}" if first == last else f"lines {first} to {last}"
            parts.append(f"{lines} skipped as a title")
        parts.append(f"header on line {self.header_line}" if self.header_line else "no header")
        return ", ".join(parts)


def records(lines: Iterable[str], delimiter: str, line: int = 1) -> Iterator[Record]:
    """The rows that are not blank, from this line on."""
    lines = islice(lines, line - 1, None)
    lines, again = tee((" ".join(text.split()) + "\n" for text in lines) if delimiter == SPACES else lines)
    reader, first = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), line
    try:
        for cells in reader:
            text, after = next(again), first + reader.line_num
            if after > line + 1:  # a cell with a line break, or a stray quote that swallowed rows
                next(csv.reader([text, *islice(again, after - line - 1)], reader.dialect, strict=True))
            if any(map(str.strip, cells)):
                yield line, cells
            line = after
    except csv.Error as error:
        raise FixtronError(f"line {line} cannot be split ({error}): look for a quote left open") from None


def is_comment(cells: list[str], delimiter: str, width: int = 0) -> bool:
    """A line that starts with # or % is one if a space follows, or if it is too short to be a row."""
    is_short = cells[0].startswith(("#", "%")) and (len(cells) < width or _filled(cells) == 1 < width)
    return bool(COMMENT.match(delimiter.join(cells))) or (is_short and not is_missing(cells[0]))


def find_layout(sample: list[str], request: Request) -> Layout:
    """From the first lines of a file."""
    data_line = next((n for n, text in enumerate(sample, 1) if text.strip().lower() == "@data"), 0)
    declared = [found[1].strip("'\"") for found in map(ATTRIBUTE.match, sample[:data_line]) if found]
    if declared:  # Weka's ARFF
        delimiter = _best_delimiter(sample[data_line:]) if len(declared) > 1 else ","
        return Layout(delimiter, len(declared), dict(enumerate(declared)), data_line + 1, data_line)

    delimiter = _best_delimiter(sample)
    rows = _split(sample, delimiter)
    width = _usual_width([cells for _, cells in rows if not is_comment(cells, delimiter)])
    start = _first_data_row([cells for _, cells in rows], width, delimiter)
    above, body = rows[:start], [row for row in rows[start:] if not is_comment(row[1], delimiter, width)]
    names = _names(above[-1], body, width, delimiter, sample, request) if above and body else None
    is_counted = names is None and request.header is not False and _is_pandas_header(body)
    if names is None and body and (request.header or is_counted):
        above, body, names = [*above, body[0]], body[1:], body[0][1]
    elif names is not None and request.header is False:
        above, body, names = above[:-1], [above[-1], *body], None
    if not body:
        list(records(sample, delimiter))  # a quote left open is the better reason
        raise FixtronError("it holds no rows of numbers: each row needs its features and a label")

    columns = [[cells[at].strip() for _, cells in body if at < len(cells)] for at in range(width)]
    texts = [" ".join(name.split()) for name in names or []] + [""] * width
    texts[0] = texts[0].removeprefix("# ")  # as numpy.savetxt writes it
    headings = {at: texts[at] for at in range(width) if texts[at] or any(columns[at])}
    header = above.pop() if names else (None, [])
    unheaded = takewhile(lambda at: names and INDEX_HEADING.fullmatch(texts[at]), headings)
    row_names = frozenset(at for at in unheaded if not any(map(_is_fraction, columns[at])))
    is_implied = is_counted or bool(texts[0]) or (len(header[1]) < width and not _counts_rows(columns[0]))
    title = tuple(line for line, _ in above)
    return Layout(delimiter, width, headings, body[0][0], header[0], title, row_names, is_implied)


def _first_data_row(rows: list[list[str]], width: int, delimiter: str) -> int:
    """A damaged row counts as data, so that it is reported and not skipped as a title or a header."""
    full = [cells for cells in rows if len(cells) == width and not is_comment(cells, delimiter)]
    is_value = is_number if any(is_number(cell) for cells in full for cell in cells) else is_boolean
    full = [cells for cells in full if any(map(is_value, cells))]
    full = full[len(full) // 2 :]
    numeric = {at for at in range(width) if any(is_value(cells[at]) for cells in full)}
    words = {(at, cells[at]) for cells in full for at in range(width) if at not in numeric and cells[at]}

    def is_data(cells: list[str]) -> bool:
        if is_comment(cells, delimiter) or cells[0] in ("#", "%"):
            return False
        if len(cells) != width:
            return 2 * sum(map(is_value, cells)) > _filled(cells)
        filled = [cells[at] for at in numeric if cells[at].strip()]
        has_known_label = len(filled) <= 1 and not words.isdisjoint(enumerate(cells))
        return has_known_label or any(map(is_value, filled)) or (any(filled) and all(map(is_missing, filled)))

    for index, (cells, below) in enumerate(pairwise(rows)):
        if len(cells) == width and all(is_value(cells[at]) for at in numeric):
            break
        is_header = len(below) == _filled(below) == width and not is_data(below)
        if is_header and any(map(is_data, rows[index + 2 : index + 3])):
            return index + 2  # above a header, even a line with a number in it is a title
    return next((index for index, cells in enumerate(rows) if is_data(cells)), len(rows))


def _names(
    row: Record, body: list[Record], width: int, delimiter: str, sample: list[str], request: Request
) -> list[str] | None:
    """The cells of the row just above the data, if it is a header and not a title."""
    (line, cells), firsts = row, [cells[0] for _, cells in body]
    needed = max(_filled(below) for _, below in body)
    if needed > 1 and _filled(cells[1:]) == 0:
        return None
    if len(cells) == width or (_filled(cells) == needed and delimiter != SPACES):
        return cells
    if len(cells) == width - 1 and _can_name_rows(firsts):  # R gives its row names no heading
        is_quoted = all(sample[n - 1].lstrip().startswith('"') for n in (line, body[0][0]))
        if is_quoted or _counts_rows(firsts) or not any(map(is_number, firsts)):
            return ["", *cells]
        is_sorted = firsts == sorted(firsts, key=lambda name: name.zfill(20))
        if all(map(str.isdecimal, firsts)) and (is_sorted or len(firsts) > 20):
            if request.header:
                return ["", *cells]
            if request.header is False or request.trained:
                return None
            raise FixtronError(
                f"line {line} has one cell fewer than the rows: add --header if column 1 holds row names, "
                "or --no-header if the line is a title"
            )
    if _filled(cells) > 2 and delimiter != SPACES and abs(len(cells) - width) == 1:
        raise FixtronError(
            f"the header on line {line} has {len(cells)} cells and the rows have {width}: "
            "give each column one name"
        )
    return None


def _is_pandas_header(rows: list[Record]) -> bool:
    """Whether the first row reads `,0,1,2`, as pandas heads an index and columns that have no names."""
    counted = [cell.strip() for _, cells in rows[:1] for cell in cells if is_number(cell)]
    is_header = _counts_rows(counted) and counted[0] == "0" and not rows[0][1][0].strip()
    return is_header and _can_name_rows([cells[0] for _, cells in rows])


def _can_name_rows(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(map(_is_fraction, cells))


def _counts_rows(cells: list[str]) -> bool:
    """Whether the cells read 0, 1, 2 or 1, 2, 3 and so on."""
    return len(cells) > 1 and any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_boolean(cell)


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.strip().lstrip("-").isdecimal()


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest cell count among the rows with a value in them. The first one wins a tie."""
    widths = [len(cells) for cells in rows if any(map(_is_value, cells))]
    return Counter(widths or [1]).most_common(1)[0][0]


def _split(sample: list[str], delimiter: str) -> list[Record]:
    """The rows above any fault. The sample may end inside quotes, so faults wait for the whole file."""
    rows: list[Record] = []
    with suppress(FixtronError):
        rows.extend(records(sample, delimiter))
    return rows


def _best_delimiter(sample: list[str]) -> str:
    """The one that leaves the fewest ragged rows and the fewest cells that are not numbers."""

    def faults(delimiter: str) -> tuple[bool, int]:
        rows = [cells for _, cells in _split(sample, delimiter) if not is_comment(cells, delimiter)]
        width, rows = _usual_width(rows), rows[len(rows) // 4 :]  # a title and a header are no evidence
        words = [cell.strip() for cells in rows for cell in cells if not _is_value(cell)]
        unsplit = sum(word[found.end()] in DELIMITERS for word in words if (found := NUMBER.match(word)))
        return width == 1, sum(map(bool, words)) + unsplit + sum(len(cells) != width for cells in rows)

    return min(DELIMITERS, key=faults)
