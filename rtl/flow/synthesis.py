"""Yosys and nextpnr, from their YoWASP wheels."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from amaranth import Cat, ClockDomain, Instance, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ...model.errors import FixtronError
from ..packing import pack_file
from .parts import Part
from .tools import python_tool, run_tool
from .verilog import KEEP_PRODUCTS, to_verilog

TARGET_MHZ = 200  # out of reach, so that the placer never stops trying
RIG = "fixtron__rig"

RESOURCES = {
    "dsps": ("DSPs", "use fewer --lanes, or formats of at most 16 bits"),
    "brams": ("block RAMs", "store fewer rows (--capacity), or use --no-lookahead"),
    "luts": ("LUTs", "use fewer --lanes, --no-lookahead or narrower formats"),
    "ffs": ("flip-flops", "use fewer --lanes, --no-lookahead or narrower formats"),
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
    """A design mapped to a part's cells. `counts` has its `luts`, `ffs`, `dsps` and `brams`."""

    def __init__(self, folder: Path, part: Part, name: str) -> None:
        self._folder, self._part, self._name = folder, part, name
        cells = json.loads((folder / "netlist.json").read_text())["modules"][name]["cells"]
        types = Counter(cell["type"] for cell in cells.values())
        self.counts = {
            resource: sum(
                n * size for kind, n in types.items() for like, size in sizes.items() if fnmatch(kind, like)
            )
            for resource, sizes in part.cells.items()
        }

    def require_fit(self) -> None:
        for resource, (noun, remedy) in RESOURCES.items():
            most = self._part.holds.get(resource)
            if most is not None and self.counts[resource] > most:
                raise FixtronError(
                    f"the core needs {self.counts[resource]:,} {noun} and the {self._part.title} has "
                    f"{most:,}: {remedy}, or choose a larger --part"
                )

    def verilog(self) -> str:
        """The very netlist that is placed, as instances of the part's cells."""
        script = f"read_json netlist.json; select {self._name}; splitnets; opt_clean -purge; "
        _yowasp("yosys", ["-q", "-p", script + "write_verilog -noattr -selected netlist.v"], self._folder)
        return (self._folder / "netlist.v").read_text()

    def place_and_route(self, seed: int = 1) -> Timing:
        self.require_fit()
        report = self._folder / f"report-{seed}.json"
        arguments = [
            *self._part.device,
            "--json",
            "netlist.json",
            "--report",
            report.name,
            "--seed",
            str(seed),
        ]
        arguments += ["--freq", str(TARGET_MHZ), "--timing-allow-fail", "--quiet"]
        try:
            _yowasp(f"nextpnr_{self._part.family}", arguments, self._folder)
        except FixtronError as error:
            if not re.search("unable to (find legal )?place|failed to expand", str(error), re.IGNORECASE):
                raise
            raise FixtronError(
                f"the core's logic cells do not fit the {self._part.title}: {RESOURCES['luts'][1]}"
            ) from None
        return _timing(json.loads(report.read_text()))


@contextmanager
def synthesised(
    verilog: str, name: str, signature: wiring.Signature, part: Part, pack: bool = True
) -> Iterator[Netlist]:
    """Map `verilog`, whose top module has this name and signature, to the part. For `pack`, see `packing`."""
    with tempfile.TemporaryDirectory(prefix="fixtron-") as scratch:
        folder = Path(scratch)
        (folder / "core.v").write_text(verilog)
        (folder / "rig.v").write_text(to_verilog(Rig(signature, name), RIG))
        # The core stays a module of its own, so that the very netlist that is placed can be simulated.
        script = f"read_verilog core.v rig.v; setattr -mod -set keep_hierarchy 1 {name}; "
        script += f"{KEEP_PRODUCTS}; " * (part.family == "ice40")
        script += f"{part.synthesis} -top {RIG}; write_json netlist.json"
        _yowasp("yosys", ["-q", "-p", script], folder)
        if pack and part.family == "ecp5":
            pack_file(folder / "netlist.json")
        yield Netlist(folder, part, name)


def _yowasp(tool: str, arguments: list[str], folder: Path) -> None:
    launch = f"import sys, yowasp_{tool} as tool; sys.exit(tool.run_{tool}(sys.argv[1:]))"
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
