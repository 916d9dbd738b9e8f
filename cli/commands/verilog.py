"""`fixtron verilog`."""

import shlex
from pathlib import Path
from typing import Any

import click

from ... import model
from ...model.views.facts import describe_core, format_facts, problem_facts
from ...model.wording import counted
from ...rtl.flow.parts import NOUNS, PARTS
from ..options import CAPACITY, DATA, HARDWARE, TRAINING, Options, json_flag, option, typed
from ..output import print_facts, print_json
from ..summary import core_keys, format_keys

IDENTITY = Options(option("--name", "The name of the module and its files. [default: fixtron]"))
LARGEST_PART = "ecp5-85k"
WITHOUT_DATA = ("features", "rows", "seed")


@DATA.without("test")
@TRAINING
@CAPACITY
@HARDWARE
@IDENTITY
@click.command()
@click.argument("data", required=False)
@click.option("--out", metavar="DIR", required=True, help="The folder for the bundle.")
@click.option("--model", "model_file", metavar="MODEL", help="Start with the weights saved by --save.")
@json_flag
def verilog(data: str | None, out: str, model_file: str | None, as_json: bool, **values: Any) -> None:
    """Write a Verilog core with its testbench, datasheet, C header and FuseSoC file.

    Sizes and formats come from DATA or MODEL. With neither, give --features, and --rows (512) and
    --input-format (Q8.8) where those defaults do not fit.
    """
    from ... import sim

    saved = None if model_file is None else model.load_model(model_file)
    options = (
        TRAINING.given(values) | CAPACITY.given(values) | HARDWARE.given(values) | IDENTITY.given(values)
    )
    if data is None:
        bundle = sim.write_bundle(saved, out, command=_command_line(), **options | _sizes(values))
    else:
        rows = model.load(data, like=saved, **DATA.given(values))
        bundle = sim.write_bundle(rows, out, resume=saved, command=_command_line(), **options)

    core, config = bundle.core, bundle.core.config
    keys, needs = _needs(core)
    if as_json:
        summary = {"name": core.name, "features": config.features, "capacity": core.capacity}
        summary |= core_keys(core) | format_keys(config)
        print_json(summary | keys | {"files": list(map(str, bundle.files))})
        return
    facts = problem_facts(bundle.problem) if bundle.problem else format_facts(config)
    print_facts(facts | {"core": describe_core(core)} | needs)
    click.echo()
    print_facts({str(path): purpose for path, purpose in bundle.files.items()})


def _needs(core: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """What the core will take of an FPGA: as JSON keys, and as facts."""
    from ...rtl.bus.axi import AxiCore
    from ...rtl.flow.fitting import Needs

    needs, largest = Needs.of(AxiCore(core)), PARTS[LARGEST_PART]
    parts = [name for name, part in PARTS.items() if part.holds and not needs.excess(part)]
    dsps, bits = needs.on(largest)["dsps"], needs.memory_bits
    lacks = " and ".join(
        f"{largest.holds[name]:,} {NOUNS[name]} for its {count:,}"
        for name, count in needs.excess(largest).items()
    )
    facts = {
        "needs": f"{counted(dsps, 'DSP')} of 18 by 18 bits, and {counted(bits, 'bit')} of memory",
        "should fit": ", ".join(parts) or f"no part that Fixtron knows: {LARGEST_PART} has {lacks}",
    }
    return {"dsps": dsps, "memory_bits": bits, "parts": parts}, facts


def _sizes(values: dict[str, Any]) -> dict[str, Any]:
    for name in (*DATA.given(values), *TRAINING.given(values).keys() & {"shuffle"}):
        if name not in WITHOUT_DATA:
            raise model.FixtronError(
                f"--{name.replace('_', '-')} applies to DATA: name some, or leave it out"
            )
    return DATA.given(values)


def _command_line() -> str:
    """This command with its options in a fixed order, and with nothing that depends on where it ran."""
    context = click.get_current_context()
    words = ["fixtron", "verilog"]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if value is None or parameter.name in ("out", "as_json"):
            continue
        if parameter.name in ("data", "model_file"):
            value = Path(value).name
        words += typed(parameter, value)
    return shlex.join(words)
