"""Tables, JSON and progress bars. Users' text is never read as markup."""

from __future__ import annotations

import json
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


def print_json(summary: dict[str, Any]) -> None:
    click.echo(json.dumps(summary, allow_nan=False))


def print_facts(facts: dict[str, Any]) -> None:
    """One line for each fact, the names in a column. Lines are never wrapped, so they can be pasted."""
    width = max(map(len, facts))
    for name, value in facts.items():
        click.echo(f"{click.style(name.ljust(width), bold=True)}  {value}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(name, justify="right")
    for row in rows:
        table.add_row(*map(str, row))
    _console(width=1000).print(table)  # a narrow terminal must not cut digits off


def print_rows(table: list[dict[str, Any]]) -> None:
    print_table(list(table[0]), [list(row.values()) for row in table])


def print_written(paths: list[Path]) -> None:
    if paths:
        names = " and ".join(path.name for path in paths) if len(paths) <= 2 else f"{len(paths)} files"
        click.echo(f"\nwrote {names} in {paths[0].parent}")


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
