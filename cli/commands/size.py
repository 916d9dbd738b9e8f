"""`fixtron size`."""

import shlex
from typing import Any

import click

from ... import model
from ...model.views.facts import data_facts
from ..options import DATA, TRAINING, json_flag, typed
from ..output import print_facts, print_json, print_lines, progress_bar


@DATA
@TRAINING.without("weight_format")
@click.command()
@click.argument("data")
@click.option(
    "--tolerance", default=0.01, show_default=True, help="Accuracy that inseparable data may lose to float."
)
@json_flag
def size(data: str, tolerance: float, as_json: bool, **values: Any) -> None:
    """Find the fewest input and weight bits for DATA."""
    from ... import study

    rows = model.load(data, **DATA.given(values))
    with progress_bar("sizing") as progress:
        sizing = study.size(rows, tolerance=tolerance, progress=progress, **TRAINING.given(values))
    formats = {"input_format": sizing.input_format, "weight_format": sizing.weight_format}
    command = _verilog_command(data, values | formats)
    if as_json:
        print_json(sizing.as_dict() | {"command": command})
    else:
        print_facts(data_facts(rows) | sizing.facts())
        print_lines(["", command])


def _verilog_command(data: str, values: dict[str, Any]) -> str:
    """The user's own options again, quoted for a shell."""
    words = ["fixtron", "verilog", data]
    for each in (*DATA.without("test").options, *TRAINING.options):
        words += typed(each, values.get(each.name or ""))
    return shlex.join([*words, "--out", "bundle"])
