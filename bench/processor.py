"""The cycles that a PicoRV32 takes to classify a ten-class digit, with a core on its bus and alone.

`python bench/processor.py` needs Verilator and riscv64-unknown-elf-gcc.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.processor import DigitsRun, run, write_digits

MAIN = """
#include "system.h"
void run_digits(uintptr_t base);
int main(void) { run_digits(BASE(0)); return 0; }
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "main.c").write_text(MAIN)
        print(DigitsRun.of(run(folder, ["digits"], ["main.c", write_digits(folder)])))
