"""`fixtron size`."""

import shlex
from typing import TYPE_CHECKING, Any

import click

from ... import model
from ...model.numbers.formats import MAX_WIDTH
from ...model.wording import counted
from ..options import DATA, TRAINING, json_flag, typed
from ..output import print_facts, print_json, print_lines, progress_bar
from ..summary import data_facts

if TYPE_CHECKING:
    from ...study import Sizing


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
        print_facts(data_facts(rows) | _sizing_facts(sizing))
        print_lines(["", command])


def _sizing_facts(sizing: "Sizing") -> dict[str, str]:
    result, proof = sizing.result, sizing.guarantee
    problem = result.problem
    clipped = f", {counted(problem.clipped, 'value')} clipped" if problem.clipped else ""
    facts = {
        "input format": f"{sizing.input_format.describe()}: {sizing.input_reason}{clipped}",
        "run": f"{result.stop} after {counted(result.updates, 'update')}, "
        f"training accuracy {result.accuracy:.2%}",
    }
    if result.stop == "limit" and proof:
        facts["run"] += ": raise --max-epochs to size the whole run"
    if sizing.weight_format:
        facts["weight format"] = f"{sizing.weight_format.describe()}: the smallest that reproduces this run"
    if proof:
        facts["update bound"] = f"{proof.updates:,} in any row order, by Novikoff's theorem"
        shown = f"{proof.separator}, bias last" if len(proof.separator) <= 8 else "listed by --json"
        facts["separator"] = f"checked exactly: {shown}"
    if safe := sizing.guaranteed_weight_format:
        too_wide = f", but over the {MAX_WIDTH} bits allowed" if safe.width > MAX_WIDTH else ""
        facts["guaranteed"] = f"{safe.describe()}: weights never round or overflow in any row order{too_wide}"
    elif sizing.weight_format:
        facts["guaranteed"] = (
            f"{problem.config.weight_format.describe()} for {counted(problem.config.max_epochs, 'epoch')} "
            "in any row order; no separating plane was found, so there is no update bound"
        )
    return facts


def _verilog_command(data: str, values: dict[str, Any]) -> str:
    """The user's own options again, quoted for a shell."""
    words = ["fixtron", "verilog", data]
    for each in (*DATA.without("test").options, *TRAINING.options):
        words += typed(each, values.get(each.name or ""))
    return shlex.join([*words, "--out", "bundle"])
