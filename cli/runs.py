"""The two ends of a command that trains: reading its problem, and reporting its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import model
from ..model.files import require_writable
from ..model.views.facts import problem_facts, result_facts, source_facts
from ..model.wording import counted
from .options import CAPACITY, DATA, HARDWARE, TRAINING
from .output import print_facts, print_json, print_lines
from .summary import format_keys

if TYPE_CHECKING:
    from ..sim.jobs import Job


def read_data(data: str, values: dict[str, Any]) -> tuple[model.Dataset, model.SavedModel | None]:
    """DATA, read as the command's options say, and the saved model that the run starts from."""
    predicts = "predict" in (values.get("mode"), values.get("kind"))
    for name in ("save", "test"):
        if predicts and values.get(name) is not None:
            raise model.FixtronError(f"predicting learns nothing: leave out --{name}")
    if values.get("save") is not None:
        require_writable(values["save"], sparing=(data, values.get("test")))
    saved = None if values.get("resume") is None else model.load_model(values["resume"])
    return model.load(data, like=saved, need_labels=not predicts, **DATA.given(values)), saved


def read_problem(data: str, values: dict[str, Any]) -> model.Problem:
    rows, saved = read_data(data, values)
    return (saved.resume if saved else model.prepare)(rows, **TRAINING.given(values))


def read_job(data: str, values: dict[str, Any]) -> Job:
    """The core that the command's options describe, and its work on DATA."""
    from ..sim.jobs import plan_job

    rows, saved = read_data(data, values)
    return plan_job(
        rows, values["mode"], saved, TRAINING.given(values) | CAPACITY.given(values) | HARDWARE.given(values)
    )


def report(
    result: model.Result, values: dict[str, Any], extra: dict[str, Any], is_stream: bool = False
) -> None:
    """Save and print the outcome of a run, followed by `extra`: JSON keys with --json, else facts."""
    if values.get("save") is not None:
        model.SavedModel.of(result).save(values["save"])
        extra = {"saved": values["save"]} | extra
    if result.stop == "limit" and is_stream:  # more epochs are no remedy, and the rows may be many
        extra = ({"diagnosis": "unknown"} if values["as_json"] else {}) | extra
    elif result.stop == "limit":
        extra = _diagnosis(result, values["as_json"]) | extra
    if values["as_json"]:
        print_json(result.as_dict() | extra)
    else:
        print_facts(problem_facts(result.problem) | result_facts(result) | extra)


def report_predictions(labels: list[str], result: model.Result, as_json: bool, extra: dict[str, Any]) -> None:
    """The labels that a core gave the rows of a run, followed by `extra`."""
    from ..model.data.dataset import class_numbers

    problem = result.problem
    data, inputs, accuracy = problem.data, problem.config.input_format, None
    if data.is_labelled:
        truth = class_numbers(data.y, len(data.classes)).tolist()
        accuracy = sum(label == data.classes[k] for label, k in zip(labels, truth, strict=True)) / data.rows
    if as_json:
        summary = {"predictions": labels, "accuracy": accuracy, "rows": data.rows, "features": data.features}
        summary |= {name: getattr(result, name) for name in ("stop", "checks", "updates", "overflows")}
        summary |= format_keys(problem.config) | {"clipped": problem.clipped, "read_as": data.notes}
        print_json(summary | extra)
        return
    print_lines([*labels, ""])
    facts = source_facts(data.name, data.rows, data.features, data.notes)
    facts["input format"] = f"{inputs.describe()}, {counted(problem.clipped, 'value')} clipped"
    print_facts(facts | ({} if accuracy is None else {"accuracy": f"{accuracy:.2%}"}) | extra)


def _diagnosis(result: model.Result, as_json: bool) -> dict[str, str]:
    from ..study.diagnosis import diagnose

    found = diagnose(result)
    if as_json:
        return {"diagnosis": found.cause, "diagnosis_message": found.message}
    return {"diagnosis": f"{found.cause}: {found.message}"}
