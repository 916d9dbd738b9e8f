"""Tables, JSON and progress bars. Users' text is never read as markup, nor as a terminal's commands."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, repeat, zip_longest
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pathlib import Path

    from ..model.learning.training import Progress

BLOCK_LINES = 4096
QUIET_SECONDS = 0.5
# Characters that would move the cursor, break a line or turn the text round.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(value: Any) -> str:
    """A value as one line of text, with its control characters written as escapes."""
    text = str(value)
    return text if text.isprintable() else CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def _lines(value: Any) -> list[str]:
    return [printable(line) for line in (value if isinstance(value, list) else [value])]


def print_lines(lines: Iterable[Any]) -> None:
    click.echo("\n".join(map(printable, lines)))


def print_json(summary: dict[str, Any]) -> None:
    click.echo(json.dumps(summary, allow_nan=False))


def print_facts(facts: dict[str, Any]) -> None:
    """A line for each fact, or for each item of a list. Lines are never wrapped, so they can be pasted."""
    width = max(len(printable(name)) for name in facts)
    for name, value in facts.items():
        text = ("\n" + " " * (width + 2)).join(_lines(value))
        click.echo(f"{click.style(printable(name).ljust(width), bold=True)}  {text}")


def print_columns(columns: dict[str, list[str]]) -> None:
    """A table that no terminal's width cuts. Rich's own is too slow for a long trace."""
    aligned = [_aligned([name, *cells]) for name, cells in columns.items()]
    lines = map("   ".join, zip(*aligned, strict=True))
    header = next(lines)
    click.echo(f"\n{click.style(header, bold=True)}\n{'-' * len(header)}")
    while block := list(islice(lines, BLOCK_LINES)):
        click.echo("\n".join(block))
    click.echo()


def _aligned(cells: list[str]) -> Iterator[str]:
    if (text := "".join(cells)).isascii() and text.isprintable():
        return map(str.rjust, cells, repeat(max(map(len, cells))))
    from rich.cells import cell_len

    cells = list(map(printable, cells))
    width = max(map(cell_len, cells))
    return (" " * (width - cell_len(cell)) + cell for cell in cells)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A cell that is a list takes a line for each item."""
    lines = [line for row in rows for line in zip_longest(*map(_lines, row), fillvalue="")]
    print_columns({name: [line[n] for line in lines] for n, name in enumerate(header)})


def print_rows(table: list[dict[str, Any]]) -> None:
    print_table(list(table[0]), [list(row.values()) for row in table])


def print_updates(count: int, columns: dict[str, list[str]]) -> None:
    print_columns({"update": list(map(str, range(1, count + 1)))} | columns)


def print_written(paths: list[Path]) -> None:
    if paths:
        names = " and ".join(path.name for path in paths) if len(paths) <= 2 else f"{len(paths)} files"
        print_lines(["", f"wrote {names} in {paths[0].parent}"])


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error that appears only on a terminal, and only once the work has lasted."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    bar = Bar(console=console, transient=True, disable=not console.is_terminal)
    task, began = bar.add_task(label, total=None), time.monotonic()

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() - began > QUIET_SECONDS:
            bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
