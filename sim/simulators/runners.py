"""The four simulators: which are here, which is quickest, and a thin runner for each."""

import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ...model.errors import FixtronError
from ...model.numbers.config import require_choice
from ...rtl.core import Core
from ..checker import SimulationFault
from ..stimulus.commands import to_hex
from .amaranth_harness import run_amaranth
from .builds import build, cached_path, cxx

CHUNK_RECORDS = 4096


class Cost(NamedTuple):
    """Rough figures for a small core, good enough to rank the simulators."""

    build_seconds: float
    cycles_per_second: float


COSTS = {
    "amaranth": Cost(1, 3e3),
    "icarus": Cost(2, 2e4),
    "verilator": Cost(7, 5e6),
    "cxxrtl": Cost(10, 1e6),
}

INSTALL = {
    "icarus": "Icarus Verilog (apt install iverilog, or brew install icarus-verilog)",
    "verilator": "Verilator 5, make and C++ (apt install verilator g++ make, or brew install verilator)",
    "cxxrtl": "a C++ compiler (apt install g++, or xcode-select --install)",
}


def is_present(simulator: str) -> bool:
    programs = {"icarus": ["iverilog", "vvp"], "verilator": ["verilator", "make"]}.get(simulator, [])
    return all(map(shutil.which, programs)) and (simulator not in ("verilator", "cxxrtl") or bool(cxx()))


def require_simulator(simulator: str) -> None:
    require_choice("--simulator", simulator, tuple(COSTS))
    if not is_present(simulator):
        raise FixtronError(
            f"--simulator {simulator} needs {INSTALL[simulator]}: install that, or use --simulator amaranth"
        )


def quickest(core: Core, cycles: int, waves: bool = False) -> str:
    """The simulator, of those present, that should finish this many cycles first."""

    def seconds(simulator: str) -> float:
        is_built = simulator != "amaranth" and cached_path(simulator, core, waves=waves).exists()
        cost = COSTS[simulator]
        return (0 if is_built else cost.build_seconds) + cycles * (
            1 + core.lanes / 8
        ) / cost.cycles_per_second

    return min(filter(is_present, COSTS), key=seconds)


def run(
    simulator: str, core: Core, commands: np.ndarray, vcd: Path | None = None, verilog: str | None = None
) -> Generator[np.ndarray, None, None]:
    """The simulator's records, in chunks. Closing the generator stops the simulation."""
    if simulator == "amaranth":
        yield from run_amaranth(core, commands, vcd)
        return
    program = build(simulator, core, verilog, waves=vcd is not None)
    words = core.result_words
    with tempfile.TemporaryDirectory(prefix="fixtron-") as folder:
        if simulator == "icarus":
            Path(folder, "stimulus.hex").write_bytes(to_hex(commands))
            with _process(["vvp", "-n", program, "+record", *[f"+vcd={vcd}"] * bool(vcd)], folder) as output:
                yield from _parse_lines(output)
        else:
            commands.astype("<u8").tofile(Path(folder, "stimulus.bin"))
            with _process([program, "stimulus.bin", *[vcd] * bool(vcd)], folder) as output:
                while chunk := output.read(4 * words * CHUNK_RECORDS):
                    yield np.frombuffer(chunk, "<u4", len(chunk) // (4 * words) * words).reshape(-1, words)


@contextmanager
def _process(command: list[object], folder: str) -> Iterator[IO[bytes]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=pipe, stderr=pipe) as process:
        assert process.stdout and process.stderr
        try:
            yield process.stdout
            complaint = process.stderr.read().decode(errors="replace").strip()
            if process.wait():
                raise SimulationFault(complaint.removeprefix("FAIL: ") or f"exit status {process.returncode}")
        finally:
            process.kill()


def _parse_lines(output: IO[bytes]) -> Iterator[np.ndarray]:
    for line in output:
        if line.startswith(b"FAIL: "):
            raise SimulationFault(line.decode().removeprefix("FAIL: ").strip())
        if line.startswith(b"= "):
            yield np.frombuffer(bytes.fromhex(line[2:].decode())[::-1], "<u4")[None]
