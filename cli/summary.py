"""What a run read and what it found, in words."""

from typing import Any

from ..model import Config, Dataset, Problem, Result
from .output import number, vector


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def source_facts(name: str, rows: int, features: int, notes: tuple[str, ...]) -> dict[str, Any]:
    facts = {"data": f"{name}: {_rows(rows)}, {features:,} feature{'s' * (features != 1)}"}
    return facts | ({"read as": "; ".join(notes)} if notes else {})


def data_facts(data: Dataset) -> dict[str, Any]:
    positives = int((data.y > 0).sum())
    facts = source_facts(data.name, data.rows, data.features, data.notes)
    negative, positive = data.classes
    facts["classes"] = (
        f"{positive} is +1 ({_rows(positives)}), {negative} is -1 ({_rows(data.rows - positives)})"
    )
    if data.scaling:
        facts["scaling"] = f"{data.scaling.kind}, fitted on the training rows"
    if data.test:
        facts["test data"] = "; ".join([f"{data.test.name}: {_rows(data.test.rows)}", *data.test.notes])
    return facts


def format_facts(config: Config) -> dict[str, Any]:
    facts = {"input format": config.input_format.describe()}
    if config.form == "primal":
        facts["weight format"] = f"{config.weight_format.describe()}, {config.rounding}, {config.overflow}"
    return facts


def problem_facts(problem: Problem) -> dict[str, Any]:
    config = problem.config
    facts = data_facts(problem.data) | format_facts(config)
    facts["input format"] += f", {problem.clipped:,} values clipped"
    form = f"dual, degree {config.degree}" if config.form == "dual" else "primal"
    rates = f"rate {number(float(config.rate))}, bias rate {number(float(config.bias_rate))}"
    return facts | {"rule": f"{form}, {config.order} order, {rates}{', pocket' * config.pocket}"}


def result_facts(result: Result) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "stop": f"{result.stop} after {result.updates:,} updates and {result.checks:,} checks"
    }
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
