"""From a data set to a board's bitstream, through the flow that `synth` uses."""

import json
import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..model.data.dataset import Dataset
from ..model.errors import FixtronError
from ..model.files import require_writable, staged
from ..model.learning.problem import Problem
from ..model.learning.training import Progress
from ..model.numbers.config import require_choice
from ..model.saved import SavedModel
from ..rtl.core import Core
from ..rtl.flow.parts import PARTS
from ..rtl.flow.synthesis import Timing, mapped, yowasp
from ..rtl.flow.verilog import to_verilog
from ..sim.export.synthesis import fitted, left_open
from ..sim.jobs import Job, plan_job
from .boards import BOARDS, Board
from .top import NO_PLL, PLL, TOP, Pin, Top, pins

DESIGN, MANIFEST = "fixtron.v", "board.json"
STAGES = 3


@dataclass(frozen=True)
class Family:
    """How a family's tools are run. `slack_ns` is the delay that nextpnr leaves out of its paths."""

    pll: str
    pins: str
    router: str
    packer: str
    bitstream: str
    slack_ns: float = 0


FAMILIES = {
    "ice40": Family(
        f"icepll -i {{oscillator}} -o {{mhz}} -p -m -n {PLL} -f pll.v",
        "fixtron.pcf",
        "--pcf fixtron.pcf --asc routed",
        "icepack routed fixtron.bin",
        "fixtron.bin",
        slack_ns=1.9,  # it takes a DSP's clock to output as 0.1 ns, where IceStorm's table has 2.0
    ),
    "ecp5": Family(
        f"ecppll -i {{oscillator}} -o {{mhz}} -n {PLL} -f pll.v "
        "--clkin_name clock_in --clkout0_name clock_out",
        "fixtron.lpf",
        "--lpf fixtron.lpf --textcfg routed",
        "ecppack --compress routed fixtron.bit",
        "fixtron.bit",
    ),
}


@dataclass(frozen=True)
class Bitstream:
    """`timing` has the family's slack taken off. `files` says what each is for, the bitstream first."""

    core: Core
    board: Board
    clock_mhz: int
    timing: Timing
    counts: dict[str, int]
    files: dict[Path, str]


def write_bitstream(
    data: Dataset | Problem,
    out: str | Path,
    *,
    board: str,
    clock: int | None = None,
    placer_seed: int = 1,
    mode: str | None = None,
    model: SavedModel | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Bitstream:
    """Write a board's bitstream and all that goes with it into the folder `out`: every file, or none.

    Without a `clock` in MHz it takes the fastest of the board's that the design meets. The other arguments
    are those of `simulate`.
    """
    free = left_open(options, data)
    return build_job(plan_job(data, mode, model, options), out, board, clock, placer_seed, free, progress)


def build_job(
    job: Job,
    out: str | Path,
    board: str,
    clock: int | None = None,
    placer_seed: int = 1,
    free: Collection[str] = (),
    progress: Progress | None = None,
) -> Bitstream:
    require_choice("--board", board, tuple(BOARDS))
    target = BOARDS[board]
    if clock is not None and clock not in target.clocks_mhz:
        choices = ", ".join(map(str, target.clocks_mhz))
        raise FixtronError(f"--clock for the {target.title} must be one of {choices}, not {clock!r}")
    require_writable(Path(out, DESIGN))
    mhz = clock or target.clocks_mhz[0]
    others = {f"--board {name}": PARTS[each.part] for name, each in BOARDS.items()}
    core = fitted(job, PARTS[target.part], free, lambda each: Top(each, target, mhz), others).core

    while isinstance(built := _attempt(core, board, mhz, placer_seed, Path(out), progress), Timing):
        slower = [each for each in target.clocks_mhz if each <= built.fmax_mhz]
        if clock or not slower:
            remedy = "leave out --clock" if slower else "use fewer --lanes or narrower formats"
            raise FixtronError(
                f"the design reaches {built.fmax_mhz:.1f} MHz and misses its clock of {mhz} MHz, "
                f"on the path {built}: {remedy}"
            )
        mhz = slower[0]
    return built


def design_files(core: Core, board: str, mhz: int) -> dict[str, str]:
    """What the emulator needs of a bitstream's folder."""
    return {
        DESIGN: to_verilog(Top(core, BOARDS[board], mhz), TOP),
        MANIFEST: json.dumps({"board": board, "clock_mhz": mhz}) + "\n",
    }


def _attempt(
    core: Core, name: str, mhz: int, seed: int, out: Path, progress: Progress | None
) -> Bitstream | Timing:
    """The bitstream for this clock, or the timing that missed it."""
    board, stage = BOARDS[name], progress or (lambda done, total: None)
    part = PARTS[board.part]
    family, wheel = FAMILIES[part.family], f"nextpnr_{part.family}"
    stage(0, STAGES)
    texts = design_files(core, name, mhz) | {
        "pll.v": _pll(family, wheel, board.clocks_mhz[-1], mhz),
        family.pins: _constraints(part.family, pins(board)),
        "load.sh": f'#!/bin/sh\ncd "$(dirname "$0")" && {board.loader} {family.bitstream}\n',
    }
    with mapped({file: texts[file] for file in (DESIGN, "pll.v")}, TOP, TOP, part) as netlist:
        for file, text in texts.items():
            (netlist.folder / file).write_text(text)
        stage(1, STAGES)
        timing = netlist.place_and_route(seed, _shifted(mhz, -family.slack_ns), family.router.split())
        timing = replace(timing, fmax_mhz=_shifted(timing.fmax_mhz, family.slack_ns))
        if timing.fmax_mhz < mhz:
            return timing
        stage(2, STAGES)
        packer, *arguments = family.packer.split()
        yowasp(wheel, packer, arguments, netlist.folder)
        purposes = {
            family.bitstream: "the bitstream",
            "load.sh": f"loads it, with {board.loader}",
            DESIGN: "the whole design, in Verilog",
            "pll.v": "its clock",
            family.pins: "its pins",
            MANIFEST: "the board and the clock, for fixtron emulate",
            "report.json": "nextpnr's timing and occupancy",
            "yosys.log": "what Yosys did",
            "nextpnr.log": "what nextpnr did",
        }
        with staged(out) as scratch:
            for file in purposes:
                shutil.copy(netlist.folder / file, scratch)
            (scratch / "load.sh").chmod(0o755)
    return Bitstream(core, board, mhz, timing, netlist.counts, {out / k: v for k, v in purposes.items()})


def _shifted(mhz: float, ns: float) -> float:
    """The rate whose period is longer by `ns`."""
    return 1000 / (1000 / mhz + ns)


def _pll(family: Family, wheel: str, oscillator: int, mhz: int) -> str:
    if mhz == oscillator:
        return NO_PLL
    tool, *arguments = family.pll.format(oscillator=oscillator, mhz=mhz).split()
    with tempfile.TemporaryDirectory(prefix="fixtron-") as folder:
        yowasp(wheel, tool, arguments, folder)
        return Path(folder, "pll.v").read_text()


def _constraints(family: str, ports: dict[str, Pin]) -> str:
    def line(name: str, pin: Pin) -> str:
        if family == "ice40":
            return f"set_io {'-pullup yes ' * bool(pin.attributes.get('PULLUP'))}{name} {pin.site}\n"
        settings = " ".join(f"{key}={value}" for key, value in pin.attributes.items())
        return f'LOCATE COMP "{name}" SITE "{pin.site}";\nIOBUF PORT "{name}" {settings};\n'

    return "".join(line(name, pin) for name, pin in ports.items())
