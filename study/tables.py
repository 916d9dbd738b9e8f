"""Tables of findings, and the way their numbers read."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Table = list[dict[str, Any]]
"""Rows that all have the same keys, which are the column names."""


def write_csv(table: Table, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)


def percent(share: Any) -> str:
    return f"{share:.2%}"


def point(values: Any) -> str:
    """A vector, to six digits."""
    return "(" + ", ".join(f"{value + 0:g}" for value in values) + ")"


def and_list(items: Sequence[Any]) -> str:
    """`a, b and c`."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def markdown(table: Table) -> str:
    lines = [table[0].keys(), ["---:"] * len(table[0]), *(row.values() for row in table)]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
