"""`python -m proofs [NAME]...`, from the top of the repository."""

import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import click

from fixtron.model.errors import FixtronError
from fixtron.rtl.flow.verilog import core_verilog

from .catalogue import PROOFS
from .faults import FAULTS
from .harness import ALL_COVERS
from .solver import Solver, Undecided


def findings(name: str, claims_only: bool, seconds: int) -> Iterator[str]:
    """What has been shown of one proof. It raises `Undecided` at the first thing that cannot be."""
    proof, folder = PROOFS[name], Path("build/proofs", name)
    solver, harness = Solver(core_verilog(proof.core), folder, seconds), proof.harness()
    if broken := solver.prove(harness):
        raise Undecided(f"a run breaks {broken}")
    reach = f"for {harness.depth} cycles" if harness.depth else "for all time"
    yield f"{len(harness.claims)} claims hold {reach}"
    if claims_only:
        return
    solver.refute(proof.harness(), [ALL_COVERS])
    yield f"one run meets {', '.join(harness.covers)}"
    for fault in (fault for fault in FAULTS if fault.proof == name):
        with fault.within:
            faulty = core_verilog(proof.core)
        Solver(faulty, folder, seconds).refute(proof.harness(), [fault.claim])
        yield f"{fault.claim} fails if {fault.description}"


@click.command(epilog=f"Proofs: {', '.join(PROOFS)}.")
@click.argument("names", nargs=-1)
@click.option("--claims-only", is_flag=True, help="Leave out the covers and the planted faults.")
@click.option("--seconds", type=click.IntRange(1), default=300, show_default=True, help="Limit of each job.")
def main(names: tuple[str, ...], claims_only: bool, seconds: int) -> None:
    """Run the proofs that NAMES match, such as 'step-*', or all of them."""
    for pattern in names:
        if not any(fnmatch(name, pattern) for name in PROOFS):
            raise click.UsageError(f"no proof is named {pattern}: --help lists them")
    failed = False
    for name in (name for name in PROOFS if any(fnmatch(name, pattern) for pattern in names or ["*"])):
        try:
            for finding in findings(name, claims_only, seconds):
                click.echo(f"ok      {name}: {finding}")
        except Undecided as reason:
            failed = True
            click.echo(f"FAILED  {name}: {reason} (see build/proofs/{name}/job/logfile.txt)")
        except FixtronError as error:
            raise click.UsageError(str(error)) from None
    sys.exit(failed)


main(prog_name="python -m proofs")
