"""`fixtron train`."""

from typing import Any

import click

from .. import model
from .options import DATA, TRAINING, json_flag, trace_flag
from .output import print_facts, print_json, print_table, progress_bar
from .summary import problem_facts, result_facts, update_rows


def read_problem(data: str, values: dict[str, Any]) -> model.Problem:
    """DATA, read and prepared as the command's options say."""
    return model.prepare(model.load(data, **DATA.given(values)), **TRAINING.given(values))


def report(result: model.Result, values: dict[str, Any], extra: dict[str, Any]) -> None:
    """Print the outcome of `train` or `simulate`, followed by `extra`: JSON keys with --json, else facts."""
    if values["as_json"]:
        print_json(result.as_dict() | extra)
    else:
        print_facts(problem_facts(result.problem) | result_facts(result) | extra)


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
        print_table(["update", "row", "score"], [(n, *row) for n, row in enumerate(update_rows(result), 1)])


COMMANDS = [train]
