"""Running the programs that Fixtron builds on."""

import subprocess
import sys
from pathlib import Path

from ...model.errors import FixtronError


def run_tool(name: str, command: list[str], folder: Path | str | None = None, text: str = "") -> str:
    """Run a program to its end on `text`, and return what it printed."""
    done = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = (done.stdout + done.stderr).splitlines()
        errors = [line for line in lines if "error" in line.lower()] or lines or [f"status {done.returncode}"]
        raise FixtronError(f"{name} failed: {errors[0].strip()}")
    return done.stdout


def python_tool(*arguments: str) -> list[str]:
    """A command for this same Python. `-P` keeps the user's own files off its import path."""
    return [sys.executable, "-P", *arguments]
