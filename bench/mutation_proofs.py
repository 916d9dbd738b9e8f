"""Proofs that a surviving mutant does no harm, by ABC.

The mutant must give the core's outputs, cycle for cycle, on any inputs. Two whole copies are too much for
the solver. So the mutant has registers of its own only near its fault, and must give all the others the
core's next state.
"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from amaranth.lib.wiring import In
from mutation_netlist import SELECT, yosys

from fixtron.rtl.bus.axi import port_list
from fixtron.rtl.core import Core
from proofs.solver import abc_program

PROOF_SECONDS, MOST_CYCLES = 3, 2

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

    def __init__(self, core: Core, count: int, folder: Path) -> None:
        self._folder = folder
        (folder / "watched.v").write_text(_watched(core, count))
        yosys(
            folder,
            "read_rtlil mutants.il",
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
        self._readers = defaultdict(list)
        for *inputs, output in map(str.split, re.findall(r"^\.names (.*)", text, re.M)):
            for net in inputs:
                self._readers[net].append(output)
        assert self._proves(self._miter(0, set())), "the core must be provably equal to itself"

    def is_equivalent(self, number: int) -> bool:
        own: set[str] = set()
        for _ in range(MOST_CYCLES + 1):
            if self._proves(self._miter(number, own)):
                return True
            reached = self._reached({f"{SELECT}_{number}", *own})
            own = {state for following, state, _ in self._latches if following in reached}
        return False

    def _reached(self, nets: set[str]) -> set[str]:
        """Within a cycle."""
        waiting = [*nets]
        while waiting:
            fresh = set(self._readers[waiting.pop()]) - nets
            nets |= fresh
            waiting += fresh
        return nets

    def _proves(self, miter: str) -> bool:
        (self._folder / "miter.blif").write_text(miter)
        command = [abc_program(), "-c", f"read_blif miter.blif; strash; scleanup; pdr -T {PROOF_SECONDS}"]
        return b"Property proved" in subprocess.run(command, cwd=self._folder, capture_output=True).stdout

    def _miter(self, number: int, own: set[str]) -> str:
        """The core, and the mutant, whose nets end in `'`. It shares all the registers but its `own`."""
        ties = {name: name == f"{SELECT}_{number}" for name in self._inputs if name.startswith(SELECT)}
        inputs = [name for name in self._inputs if name not in ties]
        shared = {".names", *inputs, *(state for _, state, _ in self._latches)} - own

        def twin(net: str) -> str:
            return net if net in shared else f"{net}'"

        twins = re.sub(
            r"^\.names.*", lambda line: " ".join(map(twin, line[0].split())), self._gates, flags=re.M
        )
        watched = {*self._outputs, *(following for following, state, _ in self._latches if state in shared)}
        watched = sorted(watched - shared)
        lines = [".model miter", f".inputs {' '.join(inputs)}", ".outputs differed", self._gates, twins]
        for following, state, start in self._latches:
            lines += [f".latch {following} {state} {start}"]
            lines += [f".latch {twin(following)} {state}' {start}"] * (state in own)
        lines += [".latch differs differed 0"]  # pdr gives no verdict on an output that is a constant
        constants = dict.fromkeys(ties, False) | {twin(net): bit for net, bit in ties.items()}
        lines += [f".names {net}" + "\n1" * bit for net, bit in constants.items()]
        lines += [f".names {net} {net}' {net}?\n01 1\n10 1" for net in watched]
        lines += [f".names {' '.join(f'{net}?' for net in watched)} differs\n{'0' * len(watched)} 0"]
        return "\n".join([*lines, ".end\n"])


def _watched(core: Core, count: int) -> str:
    """The core with its payloads masked."""
    ports = port_list(core)
    inputs = {"clk": 1, "rst": 1} | {f"{SELECT}_{number}": 1 for number in range(1, count + 1)}
    inputs |= {name: port.shape for name, port in ports.items() if port.flow == In}
    outputs = {name: port.shape for name, port in ports.items() if name not in inputs}
    header = [f"input [{bits - 1}:0] {name}" for name, bits in inputs.items()]
    header += [f"output [{bits - 1}:0] seen_{name}" for name, bits in outputs.items()]
    return "\n".join(
        [
            f"module watched({', '.join(header)});",
            *(f"wire [{bits - 1}:0] {name};" for name, bits in outputs.items()),
            *(f"assign seen_{name} = {VALID_FLAGS.get(name, 1)} ? {name} : 0;" for name in outputs),
            f"{core.name} core({', '.join(f'.{name}({name})' for name in inputs | outputs)});",
            "endmodule",
        ]
    )
