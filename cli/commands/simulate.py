"""`fixtron simulate`."""

from __future__ import annotations

from dataclasses import asdict
from itertools import zip_longest
from typing import Any

import click

from ... import model
from ...model.files import require_writable
from ..options import (
    CAPACITY,
    DATA,
    HARDWARE,
    SAVING,
    SIMULATOR,
    TRAINING,
    json_flag,
    trace_flag,
)
from ..output import print_facts, print_json, print_table, progress_bar
from ..runs import read_problem, report
from ..summary import describe_core, problem_facts, update_rows


@SAVING
@DATA
@TRAINING
@CAPACITY
@HARDWARE
@SIMULATOR
@click.command()
@click.argument("data")
@click.option("--vcd", metavar="FILE", help="Write waveforms.")
@trace_flag
@json_flag
def simulate(data: str, vcd: str | None, trace: bool, **values: Any) -> int:
    """Train on DATA in simulated hardware, and check every update against the golden model."""
    from ... import sim

    if vcd is not None:
        require_writable(vcd, sparing=(data, values["test"], values["resume"], values["save"]))
    problem = read_problem(data, values)
    with progress_bar("simulating") as progress:
        settings = HARDWARE.given(values) | SIMULATOR.given(values)
        run = sim.simulate(problem, vcd=vcd, trace=trace, progress=progress, **settings)

    extra: dict[str, Any]
    if values["as_json"]:
        extra = {"match": run.match, "cycles": run.cycles, "simulator": run.simulator}
        extra |= {"lanes": run.core.lanes, "lookahead": run.core.lookahead}
        extra |= {"difference": asdict(run.difference)} if run.difference else {}
    else:
        extra = {"core": describe_core(run.core), "simulator": run.simulator}
        if run.result and run.result.checks and run.cycles:
            extra["cycles"] = f"{run.cycles:,} ({run.cycles / run.result.checks:.3f} a check)"
        extra["match"] = "yes: every update, the final state and the counters" if run.match else "NO"

    if run.result and trace and not values["as_json"]:
        _print_updates(model.train(problem, trace=True), run.result)
    if run.result:
        report(run.result, values if run.match else values | {"save": None}, extra)
    elif values["as_json"]:
        print_json(extra)
    else:
        print_facts(problem_facts(problem) | extra)
    if run.difference:
        click.echo(f"fixtron: hardware and model differ at {run.difference}", err=True)
    return 0 if run.match else 1


def _print_updates(expected: model.Result, got: model.Result) -> None:
    pairs = zip_longest(update_rows(expected), update_rows(got), fillvalue=("", ""))
    rows = [
        (n, *ours, *theirs, "yes" if ours == theirs else "NO") for n, (ours, theirs) in enumerate(pairs, 1)
    ]
    print_table(["update", "model row", "model score", "hardware row", "hardware score", "same"], rows)
