"""Exported cores and their drivers on a PicoRV32, in Verilator. The test and the benchmark share this."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
import pythondata_cpu_picorv32
from sklearn.datasets import load_digits

from fixtron.model import Dataset
from fixtron.sim import write_bundle

HERE = Path(__file__).parent
GCC = "riscv64-unknown-elf-gcc"
TRAINING_ROWS, ONLINE_ROWS, TIMED_ROWS, EPOCHS = 40, 10, 4, 3
FORMATS = {"input_format": "Q6.0", "weight_format": "Q16.0"}

START = r"""
__asm__(".section .text.start\n.globl _start\n_start: call main\nebreak\n.text");
"""
CLOCK = """
#include "Vsystem.h"
int main() {
    for (Vsystem top; !Verilated::gotFinish(); top.clk = !top.clk) top.eval();
}
"""
LAYOUT = "SECTIONS { . = 0; .all : { *(.text.start) *(.text* .*rodata* .*data* .*bss*) } }"


def run(folder, cores, sources):
    """The words that a program prints. `folder` holds the bundles of the `cores`, and the C `sources`."""

    def call(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return done.stdout

    system = jinja2.Template((HERE / "system.v").read_text(), trim_blocks=True).render(cores=cores)
    for name, text in {"start.c": START, "clock.cpp": CLOCK, "layout.ld": LAYOUT, "system.v": system}.items():
        (folder / name).write_text(text)
    flags = (
        f"-march=rv32im -mabi=ilp32 -O2 -std=c99 -ffreestanding -nostdlib -Tlayout.ld -I. -I{HERE}".split()
    )
    flags += ["-Wall", "-Wextra", "-pedantic", "-Werror", "-o", "program"]
    call(GCC, *flags, "start.c", *sources, *(f"{core}_driver.c" for core in cores), "-lgcc")
    call(GCC.replace("gcc", "objcopy"), "-O", "binary", "program", "program.bin")
    program = (folder / "program.bin").read_bytes()
    words = np.frombuffer(program + bytes(-len(program) % 4), "<u4")
    (folder / "program.hex").write_text("".join(f"{word:08x}\n" for word in words))

    designs = ["system.v", pythondata_cpu_picorv32.data_file("picorv32.v"), *(f"{core}.v" for core in cores)]
    flags = [
        "--cc",
        "--exe",
        "--build",
        "-Wno-fatal",
        "-Wno-lint",
        "--timescale",
        "1ns/1ps",
        "--top-module",
        "system",
    ]
    call("verilator", *flags, "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", *designs, "clock.cpp")
    return [int(line[2:]) for line in call("obj_dir/Vsystem").splitlines() if line.startswith("= ")]


def digits():
    """Scikit-learn's, which are whole numbers from 0 to 16: the rows to train on, to learn, and to time."""
    return (part[: TRAINING_ROWS + ONLINE_ROWS + TIMED_ROWS] for part in load_digits(return_X_y=True))


def write_digits(folder):
    """The core `digits`, and the rows for `digits.c`. Returns the C source to build."""
    x, y = digits()
    data = Dataset(x[:TRAINING_ROWS], y[:TRAINING_ROWS], tuple("0123456789"))
    write_bundle(data, folder, name="digits", max_epochs=EPOCHS, **FORMATS)
    rows = ",\n".join("{{" + ",".join(map(str, row)) + "}}" for row in x.astype(int))
    (folder / "digits_rows.h").write_text(
        f"enum {{ TRAINING_ROWS = {TRAINING_ROWS}, ONLINE_ROWS = {ONLINE_ROWS}, ROWS = {len(y)} }};\n"
        f"enum {{ EPOCHS = {EPOCHS} }};\n"
        f"static const digits_row_t rows[] = {{{rows}}};\n"
        f"static const int labels[] = {{{','.join(map(str, y))}}};\n"
    )
    return str(HERE / "digits.c")


class DigitsRun(NamedTuple):
    """What `digits.c` prints. The first prediction also opens the stream, so it is counted apart."""

    outcome: list
    weights: np.ndarray
    predictions: np.ndarray
    scores: np.ndarray
    predictions_alone: np.ndarray
    cycles: np.ndarray
    cycles_alone: np.ndarray

    @classmethod
    def of(cls, words):
        weights, timed = np.split(np.array(words[3:]), [650])
        return cls(words[:3], weights.reshape(10, 65), *timed.reshape(TIMED_ROWS, 5).T)

    def __str__(self):
        with_core, alone = self.cycles[1:].mean(), self.cycles_alone[1:].mean()
        return (
            f"A digit takes {with_core:,.0f} cycles with the core ({self.cycles[0]:,} for the first) "
            f"and {alone:,.0f} without it: {alone / with_core:.1f}x"
        )
