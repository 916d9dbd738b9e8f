"""Moves pipeline registers into the ECP5's multipliers and block RAMs, in a Yosys JSON netlist.

Both blocks have registers of their own, which Yosys leaves unused. Without them a block RAM takes 5.8 ns to
answer and a multiplier 3.9 ns, and those two paths set the clock rate. In a flow of your own, run
`python -m fixtron.rtl.packing NETLIST.json` between Yosys and nextpnr.

Only plain flip-flops move: on the rising edge, starting at 0, with no enable and no reset.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def pack_file(path: Path) -> None:
    netlist = json.loads(path.read_text())
    for module in netlist["modules"].values():
        _pack_outputs(module)
        _pack_operands(module)
    path.write_text(json.dumps(netlist))


def _pack_outputs(module: Json) -> None:
    """Where each used output of a block goes to one flip-flop and nowhere else, the block takes them in."""
    cells, readers = module["cells"], _readers(module)
    for block in [cell for cell in cells.values() if cell["type"] in ("MULT18X18D", "DP16KD")]:
        used = {port: net for port, net in _nets(block, r"(P|DOA|DOB)\d+").items() if net in readers}
        flops = [cells.get(reader) for net in used.values() for reader in readers[net]]
        clock = _common_clock(flops) if len(flops) == len(used) else None
        enable = _register_product if block["type"] == "MULT18X18D" else _register_read_data
        if clock and enable(block, clock):
            for port, net in used.items():
                block["connections"][port] = cells.pop(readers[net][0])["connections"]["Q"]


def _pack_operands(module: Json) -> None:
    """A multiplier that registers its product also takes over the flip-flops that feed both operands."""
    cells = module["cells"]
    drivers = {cell["connections"]["Q"][0]: name for name, cell in cells.items() if _is_plain(cell)}
    bypassed = set()
    for block in cells.values():
        parameters, wires = block["parameters"], block["connections"]
        if block["type"] != "MULT18X18D" or _registers(block) != {"REG_OUTPUT_CLK": "CLK0"}:
            continue
        operands = {port: net for port, net in _nets(block, r"[AB]\d+").items() if net != "0"}
        controls = [_common_clock([cells.get(drivers.get(net)) for net in operands.values()]), ["1"], ["0"]]
        if controls == [wires.get(port) for port in ("CLK0", "CE0", "RST0")]:
            parameters |= {"REG_INPUTA_CLK": "CLK0", "REG_INPUTB_CLK": "CLK0"}
            wires |= {port: cells[drivers[net]]["connections"]["DI"] for port, net in operands.items()}
            bypassed |= set(operands.values())
    for net in bypassed - _readers(module).keys():
        del cells[drivers[net]]


def _register_product(block: Json, clock: list[int]) -> bool:
    if _registers(block):
        return False
    block["parameters"]["REG_OUTPUT_CLK"] = "CLK0"
    _drive(block, CLK0=clock, CE0=["1"], RST0=["0"])
    return True


def _register_read_data(block: Json, clock: list[int]) -> bool:
    plain = {"REGMODE_A": "NOREG", "REGMODE_B": "NOREG", "CLKAMUX": "CLKA", "CLKBMUX": "CLKB"}
    always_on = {"CLKA": clock, "CLKB": clock, "CEA": ["1"], "CEB": ["1"], "RSTA": ["0"], "RSTB": ["0"]}
    if not (
        plain.items() <= block["parameters"].items() and always_on.items() <= block["connections"].items()
    ):
        return False
    block["parameters"] |= {"REGMODE_A": "OUTREG", "REGMODE_B": "OUTREG"}
    _drive(block, OCEA=["1"], OCEB=["1"])
    return True


def _drive(block: Json, **inputs: list[Any]) -> None:
    block["connections"] |= inputs
    block["port_directions"] |= dict.fromkeys(inputs, "input")


def _registers(block: Json) -> Json:
    return {name: value for name, value in block["parameters"].items() if name.startswith("REG_")}


def _nets(cell: Json, ports: str) -> Json:
    return {port: nets[0] for port, nets in cell["connections"].items() if re.fullmatch(ports, port) and nets}


def _readers(module: Json) -> dict[Any, list[str | None]]:
    """The cells that read each net. None stands for a port of the module."""
    readers: dict[Any, list[str | None]] = defaultdict(list)
    for name, cell in module["cells"].items():
        for port, nets in cell["connections"].items():
            for net in nets if cell.get("port_directions", {}).get(port) != "output" else ():
                readers[net].append(name)
    for port in module["ports"].values():
        for net in port["bits"]:
            readers[net].append(None)
    return dict(readers)


def _is_plain(cell: Json | None) -> bool:
    if cell is None or cell["type"] != "TRELLIS_FF":
        return False
    settings = [cell["parameters"].get(name, "").strip() for name in ("CEMUX", "CLKMUX", "REGSET")]
    return settings == ["1", "CLK", "RESET"] and cell["connections"]["LSR"] == ["0"]


def _common_clock(flops: list[Any]) -> list[int] | None:
    """The clock of these cells, if all are plain flip-flops on one clock."""
    clocks = {flop["connections"]["CLK"][0] if _is_plain(flop) else None for flop in flops}
    return list(clocks) if len(clocks) == 1 and None not in clocks else None  # type: ignore[arg-type]


if __name__ == "__main__":
    pack_file(Path(sys.argv[1]))
