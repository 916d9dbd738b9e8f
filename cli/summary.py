"""What a run read and what it found, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..model.wording import counted
from .output import number, vector

if TYPE_CHECKING:
    from ..model import Config, Dataset, Problem, Result


def source_facts(name: str, rows: int, features: int, notes: tuple[str, ...]) -> dict[str, Any]:
    facts = {"data": f"{name}: {counted(rows, 'row')}, {counted(features, 'feature')}"}
    return facts | ({"read as": "; ".join(notes)} if notes else {})


def data_facts(data: Dataset) -> dict[str, Any]:
    positives = int((data.y > 0).sum())
    facts = source_facts(data.name, data.rows, data.features, data.notes)
    negative, positive = data.classes
    facts["classes"] = (
        f"{positive} is +1 ({counted(positives, 'row')}), "
        f"{negative} is -1 ({counted(data.rows - positives, 'row')})"
    )
    if data.scaling:
        facts["scaling"] = f"{data.scaling.kind}, fitted on the training rows"
    if data.test:
        source = f"{data.test.name}: {counted(data.test.rows, 'row')}"
        facts["test data"] = "; ".join([source, *data.test.notes])
    return facts


def format_facts(config: Config) -> dict[str, Any]:
    facts = {"input format": config.input_format.describe()}
    if config.form == "primal":
        facts["weight format"] = f"{config.weight_format.describe()}, {config.rounding}, {config.overflow}"
    return facts


def problem_facts(problem: Problem) -> dict[str, Any]:
    config = problem.config
    facts = data_facts(problem.data) | format_facts(config)
    facts["input format"] += f", {counted(problem.clipped, 'value')} clipped"
    form = f"dual, degree {config.degree}" if config.form == "dual" else "primal"
    rates = f"rate {number(float(config.rate))}, bias rate {number(float(config.bias_rate))}"
    return facts | {"rule": f"{form}, {config.order} order, {rates}{', pocket' * config.pocket}"}


def result_facts(result: Result) -> dict[str, Any]:
    work = f"{counted(result.updates, 'update')} and {counted(result.checks, 'check')}"
    facts: dict[str, Any] = {"stop": f"{result.stop} after {work}"}
    if result.problem.config.form == "dual":
        facts["alpha"] = vector(result.alpha)
    else:
        facts["overflows"] = f"{result.overflows:,}"
    if result.weights is not None:
        facts["w"] = vector(result.weights)
    facts |= {"b": number(result.bias), "accuracy": f"{result.accuracy:.2%} of the training rows"}
    if result.test_accuracy is not None:
        facts["accuracy"] += f", {result.test_accuracy:.2%} of the test rows"
    return facts


def update_rows(result: Result) -> list[tuple[int, str]]:
    """The row and the score of each update of a traced run."""
    assert result.trace is not None and result.mistakes is not None
    scores = result.problem.config.score_format
    values = [number(scores.value(code)) for code in result.trace.scores.tolist()]
    return list(zip(result.mistakes, values, strict=True))


def describe_core(core: Any) -> str:
    beats = "a row a clock" if core.beats == 1 else f"{core.beats} clocks a row"
    rows = f", room for {counted(core.capacity, 'row')}" if core.capacity else ""
    return f"{core.kind}, {counted(core.lanes, 'lane')} ({beats}){rows}{', look-ahead' * core.lookahead}"
