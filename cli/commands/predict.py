"""`fixtron predict`."""

from typing import Any

import click

from ... import model
from ...model.views.facts import describe_classes, source_facts
from ...model.wording import counted
from ..options import GENERATING, READING, json_flag
from ..output import print_facts, print_json, print_lines


@READING
@GENERATING
@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@json_flag
def predict(model_file: str, data: str, as_json: bool, **values: Any) -> None:
    """Label the rows of DATA with a model saved by --save. DATA may come with labels or without."""
    saved = model.load_model(model_file)
    config = saved.perceptron.config
    found = model.predict(saved, data, **READING.given(values), **GENERATING.given(values))
    if as_json:
        summary = {"predictions": found.labels, "accuracy": found.accuracy, "rows": len(found.labels)}
        print_json(summary | {"clipped": found.clipped, "read_as": found.notes})
        return
    print_lines([*found.labels, ""])
    facts = source_facts(data, len(found.labels), config.features, found.notes)
    facts["classes"] = describe_classes(saved.classes)
    facts["input format"] = f"{config.input_format.describe()}, " + (
        f"{counted(found.clipped, 'value')} clipped"
        if saved.perceptron.input_format_named
        else "chosen for the training rows and widened for these"
    )
    print_facts(facts | ({} if found.accuracy is None else {"accuracy": f"{found.accuracy:.2%}"}))
