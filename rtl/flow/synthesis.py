"""Yosys and nextpnr, from their YoWASP wheels."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from amaranth import Cat, ClockDomain, Instance, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ...model.errors import FixtronError
from ..packing import pack_file
from .parts import NOUNS, Part
from .tools import python_tool, run_tool
from .verilog import KEEP_PRODUCTS, to_verilog

TARGET_MHZ = 200  # out of reach, so that the placer never stops trying
RIG = "fixtron__rig"

LESS_LOGIC = "use fewer --lanes, --no-lookahead or narrower formats"
REMEDIES = {
    "dsps": "use fewer --lanes, or formats of at most 16 bits",
    "brams": "store fewer rows (--capacity), or use fewer --lanes or --no-lookahead",
}


@dataclass(frozen=True)
class Timing:
    """The clock rate after routing, and the path that limits it."""

    fmax_mhz: float
    start: str
    end: str
    logic_ns: float
    routing_ns: float

    def __str__(self) -> str:
        return f"{self.start} -> {self.end} ({self.logic_ns:.2f} ns logic, {self.routing_ns:.2f} ns routing)"


class Rig(wiring.Component):
    """Feeds a design's inputs from a shift register and catches its outputs in registers.

    So pins limit nothing and nothing is optimised away. It is flip-flops only, and they are not counted.
    """

    def __init__(self, signature: wiring.Signature, name: str) -> None:
        self._ports, self._name = signature.create(), name
        super().__init__({"clock": In(1), "serial": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain(reset_less=True, local=True)
        m.d.comb += domain.clk.eq(self.clock)
        inputs = [Signal(name="rig_rst")]
        ports = {"i_clk": self.clock, "i_rst": inputs[0]}
        for path, member, value in self._ports.signature.flatten(self._ports):
            name, wire = "__".join(map(str, path)), Signal(len(Value.cast(value)), name=f"rig_{path[-1]}")
            ports[f"{'i' if member.flow == In else 'o'}_{name}"] = wire
            if member.flow == In:
                inputs.append(wire)
            else:
                m.d.sync += Signal(len(wire), name=f"rig_{name}", attrs={"keep": 1}).eq(wire)
        m.d.sync += Cat(inputs).eq(Cat(self.serial, inputs))
        m.submodules.core = Instance(self._name, **ports)
        return m


class Netlist:
    """A design mapped to a part's cells, in a folder that also gathers the tools' logs and reports.

    `counts` has its `luts`, `ffs`, `dsps` and `brams`, and once it is placed on an iCE40 its `logic_cells`.
    """

    def __init__(self, folder: Path, part: Part, name: str) -> None:
        self.folder, self._part, self._name = folder, part, name
        cells = json.loads((folder / "netlist.json").read_text())["modules"][name]["cells"]
        types = Counter(cell["type"] for cell in cells.values())
        self.counts = {
            resource: sum(
                n * size for kind, n in types.items() for like, size in sizes.items() if fnmatch(kind, like)
            )
            for resource, sizes in part.cells.items()
        }

    def require_fit(self) -> None:
        holds = self._part.holds
        for resource, count in self.counts.items():
            most = holds.get(resource, holds.get("logic_cells"))
            if most is not None and count > most:
                raise FixtronError(
                    f"the core needs {count:,} {NOUNS[resource]} and the {self._part.title} has {most:,}: "
                    f"{REMEDIES.get(resource, LESS_LOGIC)}, or choose a larger FPGA"
                )

    def verilog(self) -> str:
        """The very netlist that is placed, as instances of the part's cells."""
        script = f"read_json netlist.json; select {self._name}; splitnets; opt_clean -purge; "
        yowasp(
            "yosys", "yosys", ["-q", "-p", script + "write_verilog -noattr -selected netlist.v"], self.folder
        )
        return (self.folder / "netlist.v").read_text()

    def place_and_route(self, seed: int = 1, mhz: float = TARGET_MHZ, more: Sequence[str] = ()) -> Timing:
        """Aim at `mhz`, and tell what was reached. `more` are further arguments for nextpnr."""
        self.require_fit()
        arguments = [*self._part.device, "--json", "netlist.json", "--report", "report.json", *more]
        arguments += ["--seed", str(seed), "--freq", f"{mhz:.2f}", "--timing-allow-fail"]
        arguments += ["--quiet", "--log", "nextpnr.log"]
        tool = f"nextpnr_{self._part.family}"
        try:
            yowasp(tool, tool, arguments, self.folder)
        except FixtronError as error:
            if not re.search("unable to (find legal )?place|failed to expand", str(error), re.IGNORECASE):
                raise
            raise FixtronError(
                f"the core's logic cells do not fit the {self._part.title}: {LESS_LOGIC}"
            ) from None
        report = json.loads((self.folder / "report.json").read_text())
        if "logic_cells" in self._part.holds:
            self.counts["logic_cells"] = report["utilization"]["ICESTORM_LC"]["used"]
        return _timing(report)


@contextmanager
def mapped(sources: dict[str, str], top: str, name: str, part: Part, pack: bool = True) -> Iterator[Netlist]:
    """Map these Verilog files to the part. The module `name` is counted. For `pack`, see `packing`."""
    with tempfile.TemporaryDirectory(prefix="fixtron-") as scratch:
        folder = Path(scratch)
        for file, text in sources.items():
            (folder / file).write_text(text)
        # The core stays a module of its own, so that the very netlist that is placed can be simulated.
        script = f"read_verilog {' '.join(sources)}; setattr -mod -set keep_hierarchy 1 {name}; "
        script += f"{KEEP_PRODUCTS}; " * (part.family == "ice40")
        script += f"{part.synthesis} -top {top}; write_json netlist.json"
        yowasp("yosys", "yosys", ["-q", "-l", "yosys.log", "-p", script], folder)
        if pack and part.family == "ecp5":
            pack_file(folder / "netlist.json")
        yield Netlist(folder, part, name)


def synthesised(
    verilog: str, name: str, signature: wiring.Signature, part: Part, pack: bool = True
) -> AbstractContextManager[Netlist]:
    """Map `verilog`, whose top module has this name and signature, inside a `Rig`."""
    return mapped({"core.v": verilog, "rig.v": to_verilog(Rig(signature, name), RIG)}, RIG, name, part, pack)


def yowasp(wheel: str, tool: str, arguments: list[str], folder: Path | str) -> None:
    launch = f"import sys, yowasp_{wheel} as wheel; sys.exit(wheel.run_{tool}(sys.argv[1:]))"
    run_tool(tool.split("_")[0], python_tool("-c", launch, *arguments), folder)


def _timing(report: dict[str, Any]) -> Timing:
    (clock, rate), *_ = sorted(report["fmax"].items(), key=lambda item: item[1]["achieved"])
    edge = f"posedge {clock}"
    steps = next(p["path"] for p in report["critical_paths"] if p["from"] == edge and p["to"] == edge)
    routing = sum(step["delay"] for step in steps if step["type"] == "routing")
    total = sum(step["delay"] for step in steps)
    return Timing(
        rate["achieved"],
        _plain(steps[0]["to"]["cell"]),
        _plain(steps[-1]["to"]["cell"]),
        total - routing,
        routing,
    )


def _plain(cell: str) -> str:
    """A cell's name without what the tools appended to the name of its signal."""
    signal = re.sub(r"_(TRELLIS|LUT4|CCU2C|PFUMX|L6MUX|SB_|DP16).*", "", cell)
    signal = re.sub(r"\._\d+__MULT18.*", ".multiplier", signal)
    return re.sub(r"^core\.(axi\.)?|\$\w*$", "", signal)
