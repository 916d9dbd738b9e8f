"""`fixtron bitstream`."""

from typing import Any

import click

from ...board.boards import BOARDS
from ...model.views.facts import describe_core, problem_facts
from ...rtl.flow.parts import PARTS
from ..options import CAPACITY, DATA, HARDWARE, RUNNING, TRAINING, Options, json_flag, option
from ..output import print_facts, print_json, progress_bar
from ..runs import read_job
from ..summary import core_keys, count_facts, format_keys
from .synth import PLACER_SEED

FLOW = Options(
    click.Option(["--board"], required=True, type=click.Choice(tuple(BOARDS), case_sensitive=False)),
    click.Option(
        ["--out"], required=True, metavar="DIR", help="The folder for the bitstream and its sources."
    ),
    option(
        "--clock",
        "Fail unless the design meets this clock. [default: the fastest that it does]",
        type=int,
        metavar="MHZ",
    ),
    PLACER_SEED,
)


@DATA.without("test")
@TRAINING
@CAPACITY
@HARDWARE.without("stream_bits")
@RUNNING
@FLOW
@click.command()
@click.argument("data")
@json_flag
def bitstream(data: str, as_json: bool, **values: Any) -> None:
    """Build a board's whole design for DATA: the core, a serial bridge, clock, reset and LEDs."""
    from ...board.building import build_job
    from ...sim.export.synthesis import left_open

    job = read_job(data, values)
    with progress_bar("Yosys, nextpnr, packing") as progress:
        built = build_job(job, free=left_open(values), progress=progress, **FLOW.given(values))
    core, config, part = built.core, built.core.config, PARTS[built.board.part]
    if as_json:
        summary = {"board": values["board"], "clock_mhz": built.clock_mhz, "fmax_mhz": built.timing.fmax_mhz}
        summary |= {"critical_path": str(built.timing), "capacity": core.capacity}
        summary |= format_keys(config)
        print_json(summary | built.counts | core_keys(core) | {"files": list(map(str, built.files))})
        return
    facts = {"core": describe_core(core), "board": f"{built.board.title}, {part.title}"}
    clock = {"clock": f"{built.clock_mhz} MHz, of the {built.timing.fmax_mhz:.1f} that it could reach"}
    print_facts(problem_facts(job.problem) | facts | count_facts(built.counts, part) | clock)
    click.echo()
    print_facts({str(path): purpose for path, purpose in built.files.items()})
