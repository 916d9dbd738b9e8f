"""The parts of the C driver that need no core, compiled for this machine."""

import ctypes
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from fixtron.model import Dataset, Format, configure
from fixtron.model.data.scaling import Scaling
from fixtron.rtl.core import plan
from fixtron.sim.export.datasheet import description
from fixtron.sim.templating import render

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

OK, OUT_OF_RANGE, NOT_FINITE = 0, 3, 4


def driver(folder, config, names=None, **hardware):
    core = plan(config, **hardware)
    values = description(core) | {"version": "0", "names": names}
    for file, template in {".h": "registers.h", "_driver.h": "driver.h", "_driver.c": "driver.c"}.items():
        (folder / f"fixtron{file}").write_text(render(template, core, **values))
    flags = "-std=c99 -O2 -Wall -Wextra -Wconversion -pedantic -Werror -ffreestanding -nostdlib -shared -fPIC"
    subprocess.run(["cc", *flags.split(), "-o", "driver.so", "fixtron_driver.c"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "driver.so"))
    library.fixtron_class_name.restype = ctypes.c_char_p
    return library


def quantise(library, value, clip, size):
    row = ctypes.create_string_buffer(16)
    error = library.fixtron_quantise(row, ctypes.byref(ctypes.c_double(value)), clip)
    return error, None if error else int.from_bytes(row[:size], "little", signed=True)


@pytest.mark.parametrize(
    ("name", "size"), [("Q1.0", 1), ("Q3.2", 1), ("Q8.24", 4), ("Q64.0", 8), ("Q1.63", 8)]
)
def test_values_are_rounded_half_even_and_refused_or_clipped(tmp_path, name, size):
    library, inputs = driver(tmp_path, configure(1, 4, name, weight_format="Q64.0")), Format.parse(name)
    near = [
        float(np.nextafter(middle, middle * side))
        for code in (inputs.min_code, 0, inputs.max_code)
        for middle in (code + step / 4 for step in range(-11, 12))
        for side in (0, 1, 2)
    ]
    for value in [*(code / 2**inputs.fraction_bits for code in near), 1e308, -1e308]:
        code = round(Fraction(value) * 2**inputs.fraction_bits)
        clipped = min(max(code, inputs.min_code), inputs.max_code)
        assert quantise(library, value, True, size) == (OK, clipped)
        assert quantise(library, value, False, size) == (
            (OK, code) if code == clipped else (OUT_OF_RANGE, None)
        )
    for value in (np.nan, np.inf, -np.inf):
        assert quantise(library, value, True, size) == (NOT_FINITE, None)


def test_scaling_keeps_every_bit_and_class_names_stay_text(tmp_path):
    labels = ('a"; }; /* \\', "??/ %s\n#error\x011", "größe */ 数")
    names = Dataset(np.zeros((3, 1)), np.arange(3), labels, scaling=Scaling("standard", (0.1,), (1 / 3,)))
    library = driver(
        tmp_path, configure(1, 4, "Q4.60", classes=3, weight_format="Q8.8"), names, kind="predict"
    )
    assert [library.fixtron_class_name(k) for k in range(-1, 4)] == [None, *map(str.encode, labels), None]
    for value in np.random.default_rng(0).uniform(-2, 2, 200).tolist():
        assert quantise(library, value, False, 8) == (OK, round(Fraction((value - 0.1) / (1 / 3)) * 2**60))


def test_a_core_with_values_past_64_bits_and_no_names_has_a_driver(tmp_path):
    library = driver(tmp_path, configure(2, 4, "Q1.63", form="dual"))
    assert [library.fixtron_class_name(k) for k in (0, 1)] == [b"-1", b"+1"]
