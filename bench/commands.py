"""The CPU time and peak memory of each command, on a small input and on one ten times larger.

`python bench/commands.py` prints the table, and `python bench/commands.py slow` adds the widest core.
Each command first runs once untimed, so that its compiled code and its simulator are cached.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_table

FIXTRON = Path(sys.executable).with_name("fixtron")
FEATURES = 8
CORE = "--features 8 --input-format Q4.4"

# The arguments, and the small and the large N. `rows-N.csv` has two classes, and `ten-N.csv` ten.
COMMANDS = [
    ("train textbook", ()),
    ("train overlap --rows N --features 16 --max-epochs 100", (2000, 20_000)),
    ("train overlap --max-epochs N --json", (50, 500)),
    ("train overlap --max-epochs N --trace", (50, 500)),
    ("train overlap --rows N --features 16 --max-epochs 100 --update-margin auto", (2000, 20_000)),
    ("train ten-N.csv --max-epochs 100", (2000, 20_000)),
    ("train rows-N.csv --max-epochs 5", (100_000, 1_000_000)),
    ("predict model.json rows-N.csv", (100_000, 1_000_000)),
    ("compare overlap --rows N --max-epochs 20", (2000, 20_000)),
    ("size separable --rows N", (2000, 20_000)),
    (f"simulate overlap {CORE} --weight-format Q12.4 --rows 500 --max-epochs N", (1000, 10_000)),
    (f"simulate overlap {CORE} --weight-format Q12.4 --mode online --rows N", (100_000, 1_000_000)),
    ("simulate overlap --features 8 --mode predict --model model.json --rows N", (100_000, 1_000_000)),
    ("verilog --features 1024 --rows 16 --lanes N --out core", (10, 100)),
]
SLOW_COMMANDS = [("verilog --features 1024 --rows 16 --lanes N --out core", (100, 1024))]


def write_table(path, rows, classes):
    """Without NumPy and a line at a time, because a child's peak memory starts from this process's."""
    rng = random.Random(0)
    cells = [f"{value / 100:.2f}" for value in range(-400, 400)]
    names = ("-1", "+1") if classes == 2 else range(classes)
    with path.open("w") as file:
        for _ in range(rows):
            row = rng.choices(cells, k=FEATURES)
            label = int((float(row[0]) + 4) / 8 * classes) if rng.random() > 0.1 else rng.randrange(classes)
            file.write(f"{','.join(row)},{names[label]}\n")


def measure(arguments, folder):
    """CPU seconds, with those of the processes that it waited for, and the peak MB of the largest."""
    for name in arguments.split():
        if name.endswith(".csv") and not (folder / name).exists():
            kind, rows = Path(name).stem.split("-")
            write_table(folder / name, int(rows), classes=10 if kind == "ten" else 2)
    child = subprocess.Popen([FIXTRON, *arguments.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"fixtron {arguments} failed, so its time means nothing")
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6


def command_rows(commands, folder):
    measure(f"train overlap {CORE} --max-epochs 5 --save model.json", folder)
    for arguments, sizes in commands:
        runs = [arguments.replace("N", str(size)) for size in sizes] or [arguments]
        for run in runs if arguments.startswith("simulate") else runs[:1]:  # more rows may mean another core
            measure(run, folder)
        seconds, memory = zip(*(measure(run, folder) for run in runs), strict=True)
        columns = ((sizes, ","), (seconds, ".2f"), (memory, ",.0f"))
        yield f"`{arguments}`", *("; ".join(format(each, style) for each in row) for row, style in columns)


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["slow"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        rows = command_rows(COMMANDS + SLOW_COMMANDS * len(sys.argv[1:]), Path(scratch))
        print_table("Whole commands", ["`fixtron`", "N", "CPU seconds", "Peak MB"], rows)
