"""`fixtron run`."""

from dataclasses import asdict
from typing import Any

import click

from ...model.views.facts import describe_core, problem_facts
from ..options import DATA, RUNNING, SAVING, TRAINING, Options, json_flag, option
from ..output import print_facts, print_json, print_updates, progress_bar
from ..runs import read_data, report, report_predictions
from ..summary import core_keys

CLIP = option("--clip", "Saturate values outside the core's input format, and do not refuse.", is_flag=True)
SETTINGS = Options(CLIP, *TRAINING.options)


@SAVING.without("resume")
@DATA
@SETTINGS
@RUNNING
@click.command()
@click.argument("data")
@click.option("--port", required=True, help="The board's serial port, or the one that emulate prints.")
@click.option("--trace", is_flag=True, help="Read, check and list every update.")
@json_flag
def run(data: str, port: str, trace: bool, **values: Any) -> int:
    """Send DATA through the core on a board, and check the outcome against the golden model.

    Every default of the rule and the formats is the core's own. A run may change --order, --max-epochs,
    --update-margin, --init and --shuffle. The rest are built in, and must agree if they are given.
    """
    from ...board.device import Device
    from ...model.views.trace import update_columns

    with Device(port) as device, progress_bar("running") as progress:
        rows, device.model = read_data(data, values | {"kind": device.core.kind})
        done = device.run(rows, values["mode"], trace=trace, progress=progress, **SETTINGS.given(values))

    result, as_json, retries = done.result, values["as_json"], device.link.retries
    if as_json:
        extra = {"match": done.match, "mode": done.mode, "port": port, "retries": retries}
        extra |= core_keys(device.core) | ({"difference": asdict(done.difference)} if done.difference else {})
    else:
        each = "every update, " if trace else "every result, " * (done.mode != "train")
        extra = {
            "core": describe_core(device.core),
            "port": port + f", {retries:,} sent again" * bool(retries),
        }
        extra["match"] = f"yes: {each}the final state and the counters" if done.match else "NO"
    if done.difference:
        print_json(extra) if as_json else print_facts(problem_facts(result.problem) | extra)
        click.echo(f"fixtron: hardware and model differ at {done.difference}", err=True)
        return 1
    if trace and not as_json:
        print_updates(result.updates, update_columns(result))
    if done.predictions is None:
        report(result, values, extra, is_stream=done.mode != "train")
    else:
        report_predictions(done.predictions, result, as_json, extra)
    return 0
