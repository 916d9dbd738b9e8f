"""A board's top level in Verilator, behind a pseudo-terminal."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..model.errors import FixtronError
from ..rtl.bus.serial_bridge import BAUD
from ..rtl.flow.tools import tool_failure
from ..sim.simulators.builds import built_once, cached_path, verilate
from ..sim.simulators.runners import INSTALL, is_present
from .boards import BOARDS, Board
from .building import DESIGN, MANIFEST
from .top import NO_PLL, TOP, pins

HARNESS = Path(__file__).with_name("templates") / "emulator.cpp"


@dataclass(frozen=True)
class Emulator:
    port: str
    process: subprocess.Popen[str]

    def wait(self) -> None:
        """Until an interrupt. The simulator ends by itself only if it has failed."""
        raise tool_failure("the emulator", self.process.wait(), "")


@contextmanager
def emulated(folder: str | Path) -> Iterator[Emulator]:
    """Run the design that `write_bitstream` left in the folder. Its `port` is a serial port."""
    board, mhz, design = _read(Path(folder))
    if not hasattr(os, "openpty"):
        raise FixtronError("the emulator needs a pseudo-terminal: run it on Linux or macOS, or under WSL")
    if not is_present("verilator"):
        raise FixtronError(f"the emulator needs {INSTALL['verilator']}: install that")
    import tty

    program, ports = _program(design), pins(board)
    with ExitStack() as stack:
        # The host's end stays open here too, so that hosts may come and go.
        board_end, host_end = os.openpty()
        stack.callback(os.close, board_end)
        stack.callback(os.close, host_end)
        tty.setraw(host_end)
        numbers = board_end, mhz * 10**6, BAUD, ports["button"].is_inverted, ports["busy"].is_inverted
        command = [str(program), *(f"{number:d}" for number in numbers)]
        # It ends when its input closes, so it cannot outlive this process, however that ends.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[board_end], text=True, start_new_session=True
        )
        yield Emulator(os.ttyname(host_end), stack.enter_context(process))


def _read(folder: Path) -> tuple[Board, int, str]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        board = BOARDS[manifest["board"]]
        mhz = board.clocks_mhz[board.clocks_mhz.index(manifest["clock_mhz"])]
        return board, mhz, (folder / DESIGN).read_text()
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        raise FixtronError(
            f"{folder} has no whole {MANIFEST} and {DESIGN}: name the --out folder of fixtron bitstream"
        ) from None


def _program(design: str) -> Path:
    sources = {"core.v": design + NO_PLL, "harness.cpp": HARNESS.read_text()}

    def make(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_text(text)
        verilate(folder, TOP)

    return built_once(cached_path("verilator", None, "".join(sources.values())), make)
