"""`fixtron simulate`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ... import model
from ...model.files import require_writable
from ...model.views.facts import problem_facts
from ..options import (
    CAPACITY,
    DATA,
    HARDWARE,
    RUNNING,
    SAVING,
    SIMULATOR,
    TRAINING,
    json_flag,
    trace_flag,
)
from ..output import print_facts, print_json, print_updates, progress_bar
from ..runs import read_job, report, report_predictions
from ..summary import core_keys

if TYPE_CHECKING:
    from ...sim import Simulation


@SAVING.without("resume")
@DATA
@TRAINING
@CAPACITY
@HARDWARE
@RUNNING
@SIMULATOR
@click.command()
@click.argument("data")
@click.option("--vcd", metavar="FILE", help="Write waveforms.")
@trace_flag
@json_flag
def simulate(data: str, vcd: str | None, trace: bool, **values: Any) -> int:
    """Send DATA through simulated hardware, and check every result against the golden model."""
    from ...sim.simulation import simulate_job

    if vcd is not None:
        require_writable(vcd, sparing=(data, values["test"], values["resume"], values["save"]))
    job = read_job(data, values)
    with progress_bar("simulating") as progress:
        run = simulate_job(job, vcd=vcd, trace=trace, progress=progress, **SIMULATOR.given(values))

    extra = _keys(run) if values["as_json"] else run.facts()
    if run.result is None:
        print_json(extra) if values["as_json"] else print_facts(problem_facts(job.problem) | extra)
        click.echo(f"fixtron: hardware and model differ at {run.difference}", err=True)
        return 1
    if trace and not values["as_json"]:
        _print_updates(model.train(job.problem, trace=True), run.result)
    if run.predictions is None:
        report(run.result, values, extra, is_stream=run.mode != "train")
    else:
        report_predictions(run.predictions, run.result, values["as_json"], extra)
    return 0


def _keys(run: Simulation) -> dict[str, Any]:
    keys = {"match": run.match, "cycles": run.cycles, "simulator": run.simulator, "mode": run.mode}
    keys |= {} if run.stalls is None else {"stalls": run.stalls}
    return keys | core_keys(run.core) | ({"difference": asdict(run.difference)} if run.difference else {})


def _print_updates(expected: model.Result, got: model.Result) -> None:
    from ...model.views.trace import state_columns, update_columns

    ours, theirs = update_columns(expected), update_columns(got)
    pairs = zip(zip(*ours.values(), strict=True), zip(*theirs.values(), strict=True), strict=True)
    columns = {f"model {name}": cells for name, cells in ours.items()} | state_columns(expected)
    columns |= {f"hardware {name}": cells for name, cells in theirs.items()}
    print_updates(got.updates, columns | {"same": ["yes" if a == b else "NO" for a, b in pairs]})
    click.echo("Only the hardware columns were read from the core. The other values are the model's.\n")
