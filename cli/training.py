"""`fixtron train`."""

from __future__ import annotations

from typing import Any

import click

from .. import model
from ..model.files import require_writable
from .options import CAPACITY, DATA, SAVING, TRAINING, json_flag, trace_flag
from .output import print_facts, print_json, print_table, progress_bar
from .predicting import predict
from .summary import problem_facts, result_facts, update_rows


def read_problem(data: str, values: dict[str, Any]) -> model.Problem:
    """DATA, read and prepared as the command's options say."""
    if values.get("save") is not None:
        require_writable(values["save"], sparing=(data, values.get("test")))
    options = TRAINING.given(values) | CAPACITY.given(values)
    if values.get("resume") is None:
        return model.prepare(model.load(data, **DATA.given(values)), **options)
    saved = model.load_model(values["resume"])
    return saved.resume(model.load(data, like=saved, **DATA.given(values)), **options)


def report(result: model.Result, values: dict[str, Any], extra: dict[str, Any]) -> None:
    """Save and print the outcome of a run, followed by `extra`: JSON keys with --json, else facts."""
    if values.get("save") is not None:
        model.SavedModel.of(result).save(values["save"])
        extra = {"saved": values["save"]} | extra
    if result.stop == "limit":
        extra = _diagnosis(result, values["as_json"]) | extra
    if values["as_json"]:
        print_json(result.as_dict() | extra)
    else:
        print_facts(problem_facts(result.problem) | result_facts(result) | extra)


def _diagnosis(result: model.Result, as_json: bool) -> dict[str, str]:
    from ..study.diagnosis import diagnose

    found = diagnose(result)
    if as_json:
        return {"diagnosis": found.cause, "diagnosis_message": found.message}
    return {"diagnosis": f"{found.cause}: {found.message}"}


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
        print_table(["update", "row", "score"], [(n, *row) for n, row in enumerate(update_rows(result), 1)])


COMMANDS = [train, predict]
