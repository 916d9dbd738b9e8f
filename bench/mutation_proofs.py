"""Proofs that a surviving mutant does no harm, by Yosys and its ABC.

The claim is that in every state the core can reach, on any inputs, the mutant has the same outputs and the
same next state. That is stronger than equal outputs, and it needs only one copy of the registers.
"""

import re
from pathlib import Path

from amaranth.lib.wiring import In
from mutation_netlist import SELECT, SELECT_BITS, yosys

from fixtron.rtl.bus.axi import port_list
from fixtron.rtl.core import COUNTER_BITS, Core
from fixtron.sim.stimulus.training import COUNTERS

PROOF_SECONDS = 5
COUNTED_BITS = 16

# AXI gives a payload no meaning without its valid flag.
VALID_FLAGS = {
    "m_axis_tdata": "m_axis_tvalid",
    "m_axis_tlast": "m_axis_tvalid",
    "s_axil_bresp": "s_axil_bvalid",
    "s_axil_rdata": "s_axil_rvalid",
    "s_axil_rresp": "s_axil_rvalid",
}


class Prover:
    """For the mutants that `MutatedCore` left in the folder. Memories start as zeros, as in Verilator."""

    def __init__(self, core: Core, folder: Path) -> None:
        self._folder = folder
        (folder / "watched.v").write_text(_watched(core))
        yosys(
            folder,
            "read_rtlil mutants.il",
            *(f"expose w:engine.referee.{name}" for name in COUNTERS),
            "read_verilog watched.v; hierarchy -top watched; flatten; delete t:$scopeinfo; memory_map",
            "setundef -zero -init; techmap; dffunmap; aigmap; opt_clean -purge",
            "rename -hide w:* i:* %d o:* %d; write_blif -noalias watched.blif",
        )
        text = (folder / "watched.blif").read_text()
        self._inputs, self._outputs = (
            re.findall(rf"^\.{way} (.*)", text, re.M)[0].split() for way in ("inputs", "outputs")
        )
        self._latches = re.findall(r"^\.latch (\S+) (\S+) .* (\d)$", text, re.M)
        self._gates = "".join(re.findall(r"^(?:\.names|[01-]).*\n", text, re.M))
        # The wheel has ABC only behind the `abc` pass, which must be given a gate and get it back.
        (folder / "gate.v").write_text("module gate(input a, output y); assign y = ~a; endmodule")
        proof = f"read_blif miter.blif; strash; pdr -T {PROOF_SECONDS}; write_status status.txt"
        (folder / "prove.abc").write_text(f"write_blif gate.blif\n{proof}\nread_blif gate.blif")
        assert self.holds(0, short_runs=False), "the core must be provably equal to itself"

    def holds(self, number: int, short_runs: bool) -> bool | None:
        """None if ABC ran out of time. With `short_runs`, no counter passes 2**COUNTED_BITS."""
        (self._folder / "miter.blif").write_text(self._miter(number, short_runs))
        yosys(self._folder, "read_verilog gate.v; simplemap; abc -lut 2 -script prove.abc")
        status = (self._folder / "status.txt").read_text().split()[0]
        return {"snl_UNSAT": True, "snl_SAT": False, "snl_UNK": None}[status]

    def _miter(self, number: int, short_runs: bool) -> str:
        """The core, and beside it the mutant's gates on the core's own registers. Their nets end in `'`."""
        ties = {f"{SELECT}[{bit}]": number >> bit & 1 for bit in range(SELECT_BITS)}
        inputs = [name for name in self._inputs if name not in ties and name != "short_runs"]
        shared = {".names", "short_runs", *inputs, *(state for _, state, _ in self._latches)}

        def twin(net: str) -> str:
            return net if net in shared else f"{net}'"

        twins = re.sub(
            r"^\.names.*", lambda line: " ".join(map(twin, line[0].split())), self._gates, flags=re.M
        )
        watched = sorted({*self._outputs, *(following for following, _, _ in self._latches)} - shared)
        lines = [".model miter", f".inputs {' '.join(inputs)}", ".outputs differed", self._gates, twins]
        lines += [f".latch {following} {state} {start}" for following, state, start in self._latches]
        lines += [".latch differs differed 0"]  # pdr gives no verdict on an output that is a constant
        constants = dict.fromkeys(ties, 0) | {twin(net): bit for net, bit in ties.items()}
        lines += [
            f".names {net}" + "\n1" * bit for net, bit in (constants | {"short_runs": short_runs}).items()
        ]
        lines += [f".names {net} {net}' {net}?\n01 1\n10 1" for net in watched]
        lines += [
            f".names {' '.join(f'{net}?' for net in watched)} differs\n{'0' * len(watched)} 0",
            ".end\n",
        ]
        return "\n".join(lines)


def _watched(core: Core) -> str:
    """The core with its payloads masked. `short_runs` resets it when a counter reaches 2**COUNTED_BITS."""
    ports = port_list(core)
    inputs = {"clk": 1, SELECT: SELECT_BITS} | {n: port.shape for n, port in ports.items() if port.flow == In}
    outputs = {name: port.shape for name, port in ports.items() if name not in inputs}
    header = [f"input [{bits - 1}:0] {name}" for name, bits in inputs.items()]
    header += [f"output [{bits - 1}:0] seen_{name}" for name, bits in outputs.items()]
    connections = [f".{name}({name})" for name in inputs | outputs]
    connections += [f".\\engine.referee.{name} ({name})" for name in COUNTERS]
    too_long = " | ".join(f"{name}[{COUNTED_BITS}]" for name in COUNTERS)
    return "\n".join(
        [
            f"module watched(input rst, input short_runs, {', '.join(header)});",
            *(f"wire [{COUNTER_BITS - 1}:0] {name};" for name in COUNTERS),
            *(f"wire [{bits - 1}:0] {name};" for name, bits in outputs.items()),
            *(f"assign seen_{name} = {VALID_FLAGS.get(name, 1)} ? {name} : 0;" for name in outputs),
            f"{core.name} core(.rst(rst | short_runs & ({too_long})), {', '.join(connections)});",
            "endmodule",
        ]
    )
