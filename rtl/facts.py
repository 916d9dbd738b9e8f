"""A core in words. The command line imports this before it needs Amaranth."""

from typing import Any

from ..model.wording import counted


def describe_core(core: Any) -> str:
    pace = "a row a clock" if core.row_cycles == 1 else f"{core.row_cycles:,} clocks a row"
    rows = f", room for {counted(core.capacity, 'row')}" if core.capacity else ""
    ahead = ", line rate" if core.line_rate else ", look-ahead" * core.lookahead
    return f"{core.kind}, {counted(core.lanes, 'lane')} ({pace}){rows}{ahead}"
