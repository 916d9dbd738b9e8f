"""`fixtron synth`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ...model.views.facts import describe_core, problem_facts
from ...rtl.flow.parts import PARTS
from ..options import CAPACITY, DATA, HARDWARE, RUNNING, TRAINING, Options, choice, json_flag, option
from ..output import print_facts, print_json, print_written, progress_bar
from ..runs import read_job
from ..summary import core_keys, count_facts

if TYPE_CHECKING:
    from ...sim import Synthesis

PLACER_SEED = option(
    "--placer-seed", "Placements differ by a few percent. [default: 1]", type=click.IntRange(1, 2**31 - 1)
)
FLOW = Options(
    choice("--part", "The FPGA. xc7 gives resource counts only.", tuple(PARTS)),
    PLACER_SEED,
    option("--pack/--no-pack", "ECP5: use the registers inside DSPs and block RAMs. [default: pack]"),
    option("--check-netlist/--no-check-netlist", "Simulate the netlist against the model. [default: check]"),
    option("--out", "Keep the netlist, the report and the logs in this folder.", metavar="DIR"),
)


@DATA
@TRAINING
@CAPACITY
@HARDWARE
@RUNNING
@FLOW
@click.command()
@click.argument("data")
@json_flag
def synth(data: str, as_json: bool, **values: Any) -> int:
    """Synthesise, place and route the core for DATA with Yosys and nextpnr, and check the netlist."""
    from ...sim.export.synthesis import left_open, synthesise_job

    job, settings = read_job(data, values), FLOW.given(values)
    with progress_bar("Yosys, netlist check, nextpnr, cycle count") as progress:
        found = synthesise_job(job, free=left_open(values), progress=progress, **settings)
    packed = found.part.family == "ecp5" and settings.get("pack", True)
    if as_json:
        print_json(_summary(found) | {"packed": packed})
    else:
        print_facts(problem_facts(job.problem) | _facts(found, packed))
        print_written(list(found.files))
    if found.difference:
        click.echo(f"fixtron: the synthesised core and the model differ at {found.difference}", err=True)
    return 1 if found.difference else 0


def _summary(found: "Synthesis") -> dict[str, Any]:
    return (
        found.counts
        | core_keys(found.core)
        | {
            "capacity": found.core.capacity,
            "files": list(map(str, found.files)),
            "part": found.part.title,
            "fmax_mhz": found.timing and found.timing.fmax_mhz,
            "critical_path": found.timing and str(found.timing),
            "checks": found.checks,
            "cycles": found.cycles,
            "checks_per_second": found.checks_per_second,
            "netlist_match": found.difference is None if found.netlist_checked else None,
            "difference": found.difference and asdict(found.difference),
        }
    )


def _facts(found: "Synthesis", packed: bool) -> dict[str, Any]:
    facts = {"core": describe_core(found.core), "part": found.part.title}
    facts |= count_facts(found.counts, found.part)
    if found.timing:
        flow = " with registers packed into DSPs and block RAMs (--no-pack: Yosys's own netlist)" * packed
        facts |= {"clock": f"{found.timing.fmax_mhz:.1f} MHz{flow}", "critical path": str(found.timing)}
    if found.checks_per_second:
        run = f"{found.checks:,} checks in {found.cycles:,} simulated cycles"
        facts["throughput"] = f"{found.checks_per_second / 1e6:.3g} million checks a second ({run})"
    verdict = "DIFFERS from the model" if found.difference else "matches the model on a short run"
    return facts | {"netlist": verdict if found.netlist_checked else "not simulated"}
