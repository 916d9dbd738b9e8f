"""`fixtron verify`."""

from typing import Any

import click

from ..options import SCHEDULER, SIMULATOR, Options, json_flag, option
from ..output import print_facts, print_json, print_table, progress_bar

CAMPAIGN = Options(
    option("--runs", "Random configurations to check. [default: 20]", type=int),
    option("--seed", "Another seed draws other configurations. [default: 0]", type=int),
    option("--first", "The number of the first run. [default: 0]", type=int),
    option("--checks", "One run in ten is long: up to this many checks. [default: 5000]", type=int),
    *SIMULATOR.options,
    SCHEDULER,
)


@CAMPAIGN
@click.command()
@json_flag
def verify(as_json: bool, **values: Any) -> int:
    """Check random cores against the golden model, on data that seeks trouble.

    Each run builds a new core, takes it through every mode, stalls, misuse and reset, and trains it.
    """
    from ... import study

    with progress_bar("verifying") as progress:
        campaign = study.verify(progress=progress, **CAMPAIGN.given(values))
    if as_json:
        print_json(campaign.as_dict())
    else:
        print_table(["corner", "runs that reached it"], campaign.corners.items())
        simulators = ", ".join(f"{runs:,} on {name}" for name, runs in campaign.simulators.items())
        runs = f"{len(campaign.verdicts):,} from seed {campaign.seed} ({simulators})"
        print_facts({"runs": runs, "checks": f"{campaign.checks:,}", "mismatches": len(campaign.failures)})
    for run in campaign.failures:
        lines = f"run {run.number} differs at {run.difference}", run.settings, campaign.command(run)
        click.echo("fixtron: " + "\n  ".join(lines), err=True)
    return 1 if campaign.failures else 0
