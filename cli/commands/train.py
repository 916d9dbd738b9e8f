"""`fixtron train`."""

from __future__ import annotations

from typing import Any

import click

from ... import model
from ..options import DATA, SAVING, TRAINING, json_flag, trace_flag
from ..output import print_updates, progress_bar
from ..runs import read_problem, report


@SAVING
@DATA
@TRAINING
@click.command()
@click.argument("data")
@trace_flag
@json_flag
def train(data: str, trace: bool, **values: Any) -> None:
    """Train the bit-exact golden model on DATA."""
    problem = read_problem(data, values)
    with progress_bar("training") as progress:
        result = model.train(problem, trace=trace, progress=progress)
    report(result, values, {})
    if trace and not values["as_json"]:
        from ...model.views.trace import state_columns, update_columns

        print_updates(result.updates, update_columns(result) | state_columns(result))
