"""Checked simulation beside Amaranth's simulator and beside a bare Verilator clock loop, on one core."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from fixtron.model import load, prepare
from fixtron.rtl.flow.tools import run_tool
from fixtron.sim import simulate
from fixtron.sim.simulators import builds
from fixtron.sim.stimulus.commands import Op, Stimulus

CYCLES, AMARANTH_CYCLES, ROWS = 10_000_000, 20_000, 512
ROUNDS = 3


def problem(noise, cycles):
    data = load("overlap", rows=ROWS, features=16, noise=noise, scale="maxabs")
    return prepare(data, input_format="Q1.7", weight_format="Q9.7", max_epochs=cycles // ROWS)


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def checked_rate(long_run, simulator):
    run, seconds = timed(lambda: simulate(long_run, simulator=simulator))
    if not run.match:
        raise SystemExit(f"hardware and model differ at {run.difference}")
    return run, run.cycles / seconds


def build_bare_loop(folder, core, long_run):
    """The same core and compiler flags. Once the rows are in, it only turns the clock until `irq`."""
    builds.BUILDERS["verilator"](folder, core, None, False)
    harness = folder / "harness.cpp"
    source, wait = harness.read_text(), "while (!irq) tick();"
    assert wait in source
    harness.write_text(source.replace(wait, "while (!irq) clk = 1, settle(), clk = 0, settle();"))
    run_tool("make", ["make", "-C", "obj_dir", "-f", "Vcore.mk", *builds.VERILATOR_MAKE_FLAGS], folder)
    stimulus = Stimulus(core)
    stimulus.add(Op.RESET)
    stimulus.send(long_run.codes, long_run.y)
    stimulus.write("control", start=1)
    stimulus.add(Op.WAIT)
    np.concatenate([*stimulus.commands()]).tofile(folder / "stimulus.bin")
    return lambda: subprocess.run(
        [folder / builds.PROGRAM, "stimulus.bin"], cwd=folder, check=True, capture_output=True
    )


def simulation_rows():
    """The share of mistakes, and the cycles a second when checked, bare and in Amaranth."""
    for noise in (0.004, 0.25):
        long_run = problem(noise, CYCLES)
        run, _ = checked_rate(long_run, "verilator")  # fills the caches
        with tempfile.TemporaryDirectory() as folder:
            bare_loop = build_bare_loop(Path(folder), run.core, long_run)
            rates = [
                (checked_rate(long_run, "verilator")[1], run.cycles / timed(bare_loop)[1])
                for _ in range(ROUNDS)
            ]
        # The difference of two runs leaves out the time that Amaranth takes to start.
        (short, _), short_seconds = timed(lambda noise=noise: checked_rate(problem(noise, ROWS), "amaranth"))
        (longer, _), seconds = timed(
            lambda noise=noise: checked_rate(problem(noise, AMARANTH_CYCLES), "amaranth")
        )
        amaranth = (longer.cycles - short.cycles) / (seconds - short_seconds)
        yield run.result.updates / run.result.checks, *map(max, zip(*rates, strict=True)), amaranth
