"""Tables, JSON and progress bars. Users' text is never read as markup, nor as a terminal's commands."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pathlib import Path

    from rich.console import Console

    from ..model.learning.training import Progress

SHOWN_VALUES = 64
QUIET_SECONDS = 0.5
# Characters that would move the cursor, break a line or turn the text round.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(value: Any) -> str:
    """A value as one line of text, with its control characters written as escapes."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(value))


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


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A cell that is a list takes a line for each item."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(printable(name), justify="right")
    for row in rows:
        table.add_row(*("\n".join(_lines(cell)) for cell in row))
    _console(width=1000).print(table)  # a narrow terminal must not cut digits off


def print_rows(table: list[dict[str, Any]]) -> None:
    print_table(list(table[0]), [list(row.values()) for row in table])


def print_written(paths: list[Path]) -> None:
    if paths:
        names = " and ".join(path.name for path in paths) if len(paths) <= 2 else f"{len(paths)} files"
        print_lines(["", f"wrote {names} in {paths[0].parent}"])


def number(value: float) -> str:
    """Every digit of a value, with no `.0` on a whole number."""
    return repr(value).removesuffix(".0")


def vector(values: Sequence[float]) -> str:
    shown = ", ".join(map(number, values[:SHOWN_VALUES]))
    return f"({shown})" if len(values) <= SHOWN_VALUES else f"({shown}, ...) --json lists all {len(values):,}"


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error that appears only on a terminal, and only once the work has lasted."""
    from rich.progress import Progress as Bar

    console = _console(stderr=True)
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


def _console(**settings: Any) -> Console:
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, **settings)
