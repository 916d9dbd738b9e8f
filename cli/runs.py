"""The two ends of a command that trains: reading its problem, and reporting its result."""

from __future__ import annotations

from typing import Any

from .. import model
from ..model.files import require_writable
from .options import CAPACITY, DATA, TRAINING
from .output import print_facts, print_json
from .summary import problem_facts, result_facts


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
