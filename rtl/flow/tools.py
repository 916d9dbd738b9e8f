"""Running the programs that Fixtron builds on."""

import re
import signal
import subprocess
import sys
from pathlib import Path

from ...model.errors import FixtronError

# What make and Verilator add to say only that a program under them failed.
_ECHO = re.compile(r"\*\*\* (.*Error \d+|Waiting for)|^%Error: (.* exited with|Command Failed|Exiting due)")
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?: .*\n)*", re.MULTILINE)


def run_tool(name: str, command: list[str], folder: Path | str | None = None, text: str = "") -> str:
    """Run a program to its end on `text`, and return what it printed."""
    done = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise tool_failure(name, done.returncode, done.stderr or done.stdout)
    return done.stdout


def tool_failure(name: str, status: int, output: str) -> FixtronError:
    """The error for a program that ended with `status`: the one line of its `output` that holds the cause."""
    _, *exceptions = _TRACEBACK.split(output)
    if exceptions:
        cause = " ".join(exceptions[-1].split())
        if "cache" in cause.lower():  # where the WebAssembly tools keep their machine code
            cause += ": set XDG_CACHE_HOME to a folder that you can write to"
        return FixtronError(f"{name} failed: {cause}")
    lines = [line.strip() for line in output.splitlines() if line.strip() and not _ECHO.search(line)]
    errors = [line for line in lines if re.search(r"\berror\b", line, re.IGNORECASE)]
    if status < 0 and not errors:
        return FixtronError(f"{name} was stopped by a signal: {signal.strsignal(-status)}")
    return FixtronError(f"{name} failed: {(errors or lines[-1:] or [f'exit status {status}'])[0]}")


def python_tool(*arguments: str) -> list[str]:
    """A command for this same Python. `-P` keeps the user's own files off its import path."""
    return [sys.executable, "-P", *arguments]
