"""What a run read and what it found, in words. The command line imports this before it needs NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..wording import counted

if TYPE_CHECKING:
    from .. import Config, Dataset, Problem, Result

SHOWN_CLASSES, SHOWN_VALUES = 32, 64


def number(value: float) -> str:
    """Every digit of a value, with no `.0` on a whole number."""
    return repr(value).removesuffix(".0")


def vector(values: Sequence[float], lister: str) -> str:
    shown = ", ".join(map(number, values[:SHOWN_VALUES]))
    if len(values) <= SHOWN_VALUES:
        return f"({shown})"
    return f"({shown}, ...) {lister} lists all {len(values):,}"


def source_facts(name: str, rows: int, features: int, notes: tuple[str, ...]) -> dict[str, Any]:
    facts = {"data": f"{name}: {counted(rows, 'row')}, {counted(features, 'feature')}"}
    return facts | ({"read as": "; ".join(notes)} if notes else {})


def describe_classes(classes: Sequence[str], counts: Sequence[int] = ()) -> str:
    sizes = [f" ({counted(count, 'row')})" for count in counts] or [""] * len(classes)
    if len(classes) == 2:
        return f"{classes[1]} is +1{sizes[1]}, {classes[0]} is -1{sizes[0]}"
    shown = [name + size for name, size in zip(classes[:SHOWN_CLASSES], sizes, strict=False)]
    return (
        f"{len(classes):,}, each against the rest: {', '.join(shown)}{', ...' * (len(shown) < len(classes))}"
    )


def data_facts(data: Dataset) -> dict[str, Any]:
    facts = source_facts(data.name, data.rows, data.features, data.notes)
    facts["classes"] = describe_classes(data.classes, data.class_counts)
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
    from ..numbers.quantising import quantise

    config = problem.config
    facts = data_facts(problem.data) | format_facts(config)
    facts["input format"] += f", {counted(problem.clipped, 'value')} clipped"
    if problem.data.test and problem.input_format_named:
        clipped = quantise(problem.data.test.x, config.input_format)[1]
        facts["input format"] += f", and {clipped:,} in the test rows"
    if lost := config.init_rounded_to_zero:
        facts["weight format"] += f", {counted(lost, 'starting weight')} rounded to zero"
    form = f"dual, degree {config.degree}" if config.form == "dual" else "primal"
    rates = f"rate {number(float(config.rate))}, bias rate {number(float(config.bias_rate))}"
    margin = f", update margin {number(float(config.update_margin))}" if config.update_margin else ""
    return facts | {"rule": f"{form}, {config.order} order, {rates}{margin}{', pocket' * config.pocket}"}


def result_facts(result: Result, lister: str = "--json") -> dict[str, Any]:
    """`lister` is where the reader finds the values that are too many to show."""
    config = result.problem.config
    work = f"{counted(result.updates, 'update')} and {counted(result.checks, 'check')}"
    facts: dict[str, Any] = {"stop": f"{result.stop} after {work}"}
    if result.stop == "limit" and config.update_margin and result.accuracy == 1:
        facts["stop"] += "; every row is right, though not all are past the margin"
    if config.form == "primal" and not result.is_float:
        facts["overflows"] = f"{result.overflows:,}"
    facts |= _learnt_facts(result, lister)
    facts["accuracy"] = _accuracies(result.accuracy, result.test_accuracy)
    if config.planes > 1:
        from ..learning.accuracy import class_accuracy

        each = [class_accuracy(c) for c in (result.confusion, result.test_confusion) if c is not None]
        for name, *shares in zip(result.problem.data.classes, *each, strict=True):
            facts[f"  of {name}"] = _accuracies(*shares)
    return facts


def _learnt_facts(result: Result, lister: str) -> dict[str, Any]:
    """Alpha and the weights where the model has them, and the bias."""
    config, classes = result.problem.config, result.problem.data.classes
    facts: dict[str, Any] = {}
    for name, values in (("alpha", result.alpha), ("w", result.weights)):
        if values and config.planes == 1:
            facts[name] = vector(values, lister)
        elif values and len(values) * len(values[0]) <= SHOWN_VALUES:
            facts[name] = ", ".join(vector(each, lister) for each in values)
        elif values:
            facts[name] = f"{len(values[0]):,} for each of the {len(classes):,} classes: {lister} lists them"
    return facts | {"b": number(result.bias) if config.planes == 1 else vector(result.bias, lister)}


def _accuracies(training: float | None, test: float | None = None) -> str:
    shares = {"training": training, "test": test}
    parts = [f"{share:.2%} of the {rows} rows" for rows, share in shares.items() if share is not None]
    return ", ".join(parts) or "no rows"


def describe_core(core: Any) -> str:
    pace = "a row a clock" if core.row_cycles == 1 else f"{core.row_cycles:,} clocks a row"
    rows = f", room for {counted(core.capacity, 'row')}" if core.capacity else ""
    streams = f", {core.stream_bits}-bit streams" if core.stream_bits else ""
    ahead = ", line rate" if core.line_rate else ", look-ahead" * core.lookahead
    return f"{core.kind}, {counted(core.lanes, 'lane')} ({pace}){rows}{ahead}{streams}"
