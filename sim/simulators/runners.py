"""The four simulators: which are here, which is quickest, and a thin runner for each."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ...model.errors import FixtronError
from ...model.numbers.config import require_choice
from ...rtl.bus.codec import Codec
from ...rtl.core import Core
from ...rtl.flow.tools import tool_failure
from ...rtl.schedule import Schedule
from ..checker import SimulationFault
from ..stimulus.commands import to_hex
from .amaranth_harness import run_amaranth
from .builds import build, cached_path, cxx, runtime_path
from .waves import piped_to, writing_waves

CHUNK_RECORDS = 4096


class Cost(NamedTuple):
    """Rough figures for a small core, good enough to rank the simulators."""

    build_seconds: float
    cycles_per_second: float


COSTS = {
    "amaranth": Cost(0.8, 2e3),
    "icarus": Cost(1.3, 7e3),
    "verilator": Cost(4, 3e6),
    "cxxrtl": Cost(13, 1e6),
}
ICARUS_LANES = 40
RUNTIME_SECONDS = 4  # for Verilator's library, the first time


def relative_size(core: Core) -> float:
    """How many times as long as a small core it takes to build, and to simulate for a cycle."""
    band = Schedule(core).mac.stale_rows if core.line_rate else 0
    return 1 + core.lanes * (1 + band / 10) / 18


INSTALL = {
    "icarus": "Icarus Verilog (apt install iverilog, or brew install icarus-verilog)",
    "verilator": "Verilator 5, make and C++ (apt install verilator g++ make, or brew install verilator)",
    "cxxrtl": "a C++ compiler (apt install g++, or xcode-select --install)",
}


READ_VERILOG = ("icarus", "verilator")  # the others start from the Amaranth design


def is_present(simulator: str) -> bool:
    if simulator == "verilator":
        verilator = shutil.which("verilator")
        return bool(verilator and shutil.which("make") and cxx() and _major_version(verilator) >= 5)
    programs = ["iverilog", "vvp"] if simulator == "icarus" else []
    return all(map(shutil.which, programs)) and (simulator != "cxxrtl" or bool(cxx()))


@cache
def _major_version(verilator: str) -> int:
    """0 for a program that does not say."""
    answer = subprocess.run([verilator, "--version"], capture_output=True).stdout
    found = re.match(rb"Verilator (\d+)", answer)
    return int(found[1]) if found else 0


def require_simulator(simulator: str) -> None:
    require_choice("--simulator", simulator, tuple(COSTS))
    if not is_present(simulator):
        raise FixtronError(
            f"--simulator {simulator} needs {INSTALL[simulator]}: install that, or use --simulator amaranth"
        )


def quickest(core: Core, cycles: int, waves: bool = False, verilog: str | None = None) -> str:
    """The simulator present that should finish this many cycles first, of those that can run `verilog`."""

    def seconds(simulator: str) -> float:
        cost, size = COSTS[simulator], relative_size(core)
        running = size * cycles / cost.cycles_per_second
        if simulator == "icarus":  # it passes on a whole beat whenever one lane of it changes
            running *= 1 + core.lanes / ICARUS_LANES
        if simulator != "amaranth" and cached_path(simulator, core, verilog, waves).exists():
            return running
        lacks_runtime = simulator == "verilator" and not runtime_path(waves).exists()
        return running + size * cost.build_seconds + RUNTIME_SECONDS * lacks_runtime

    present = [*filter(is_present, COSTS if verilog is None else READ_VERILOG)]
    if not present:
        raise FixtronError(f"simulating Verilog needs {INSTALL['icarus']}, or {INSTALL['verilator']}")
    return min(present, key=seconds)


def run(
    simulator: str,
    core: Core,
    commands: Iterable[np.ndarray],
    vcd: Path | None = None,
    verilog: str | None = None,
) -> Generator[np.ndarray, None, None]:
    """The simulator's records, in chunks. Closing the generator stops the simulation."""
    if verilog is not None and simulator not in READ_VERILOG:
        raise FixtronError(
            f"{simulator} starts from the Amaranth design, so it cannot simulate other Verilog: "
            f"use the simulator {' or '.join(READ_VERILOG)}"
        )
    if simulator == "amaranth":
        with writing_waves() if vcd else nullcontext():
            yield from run_amaranth(core, commands, vcd)
        return
    program = build(simulator, core, verilog, waves=vcd is not None)
    words = Codec(core).result_words
    with tempfile.TemporaryDirectory(prefix="fixtron-") as folder, piped_to(vcd, Path(folder)) as waves:
        if simulator == "icarus":
            with Path(folder, "stimulus.hex").open("wb") as file:
                file.writelines(map(to_hex, commands))
            command = ["vvp", "-n", program, "+record", *(f"+vcd={name}" for name in waves)]
            with _process(simulator, command, folder) as output:
                yield from _parse_lines(output)
        else:
            with Path(folder, "stimulus.bin").open("wb") as file:
                file.writelines(chunk.astype("<u8").tobytes() for chunk in commands)
            with _process(simulator, [program, "stimulus.bin", *waves], folder) as output:
                while chunk := output.read(4 * words * CHUNK_RECORDS):
                    yield np.frombuffer(chunk, "<u4", len(chunk) // (4 * words) * words).reshape(-1, words)


@contextmanager
def _process(simulator: str, command: list[object], folder: str) -> Iterator[IO[bytes]]:
    """Only the harness's own `FAIL` is the core's fault. Any other bad end is the simulator's."""
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=pipe, stderr=pipe) as process:
        assert process.stdout and process.stderr
        try:
            yield process.stdout
            complaint = process.stderr.read().decode(errors="replace")
            if "FAIL: " in complaint:
                raise SimulationFault(complaint.partition("FAIL: ")[2].strip())
            if process.wait():
                raise tool_failure(f"the {simulator} simulation", process.returncode, complaint)
        finally:
            process.kill()


def _parse_lines(output: IO[bytes]) -> Iterator[np.ndarray]:
    for line in output:
        if line.startswith(b"FAIL: "):
            raise SimulationFault(line.decode().removeprefix("FAIL: ").strip())
        if line.startswith(b"= "):
            yield np.frombuffer(bytes.fromhex(line[2:].decode())[::-1], "<u4")[None]
