"""Bundles in the hands of other people's tools, with no Python."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pyslang
import pytest

from fixtron.rtl.bus.register_map import RegisterMap
from fixtron.rtl.flow.layout import WAIVERS
from fixtron.sim import write_bundle
from fixtron.sim.simulators.runners import is_present
from fixtron.sim.stimulus.commands import Op, Stimulus

needs_icarus = pytest.mark.skipif(not is_present("icarus"), reason="needs Icarus Verilog")
needs_verilator = pytest.mark.skipif(not is_present("verilator"), reason="needs Verilator")

SMALLEST = {"features": 1, "rows": 1, "input_format": "Q3.0"}
FOLDED = {"features": 3, "lanes": 2, "rows": 8, "input_format": "Q4.8"}
CORNERS = {
    "primal_smallest": SMALLEST,
    "primal_folded": FOLDED | {"pocket": True, "init": "1,2,3,-4"},
    "dual_smallest": SMALLEST | {"kind": "dual"},
    "dual_folded": FOLDED | {"kind": "dual", "rows": 2},
    "dual_cubic": FOLDED | {"kind": "dual", "degree": 3, "rows": 2},
    "unit_smallest": SMALLEST | {"kind": "unit"},
    "unit_folded": FOLDED | {"kind": "unit", "weight_format": "Q34.4", "rate": 0.75},
    "classes_at_line_rate": FOLDED
    | {"classes": 3, "line_rate": True, "update_margin": 40, "stream_bits": 32},
    "predict_classes": SMALLEST | {"kind": "predict", "classes": 4, "init": "1,-2"},
}
each_corner = pytest.mark.parametrize("name", CORNERS)


@pytest.fixture(scope="module")
def corner(tmp_path_factory):
    """Gives the core of that name, and the folder of its bundle."""
    made = {}

    def get(name):
        if name not in made:
            folder = tmp_path_factory.mktemp(name)
            made[name] = write_bundle(None, folder, name=name, **CORNERS[name]).core, folder
        return made[name]

    return get


def run(folder, *command):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def output(folder, *command):
    done = run(folder, *command)
    assert done.returncode == 0, done.stdout
    return done.stdout


def assert_passes(folder, *command):
    answers = len((folder / "expected.hex").read_text().splitlines())
    printed = output(folder, *command)
    assert f"PASS: {answers} answers" in printed and "FAIL" not in printed


def assert_fails(folder, reason, *command):
    done = run(folder, *command)
    assert done.returncode != 0 and f"FAIL: {reason}" in done.stdout and "PASS" not in done.stdout


def flip(text, line, bit):
    lines = text.splitlines()
    lines[line] = f"{int(lines[line], 16) ^ 1 << bit:0{len(lines[line])}x}"
    return "\n".join(lines) + "\n"


@needs_icarus
@each_corner
@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
def test_the_testbench_passes_in_icarus(corner, name, standard):
    _, folder = corner(name)
    assert output(folder, "iverilog", standard, "-o", "tb", f"{name}_tb.v", f"{name}.v") == ""
    assert_passes(folder, "vvp", "tb")


@needs_icarus
@pytest.mark.parametrize(
    ("file", "damage", "reason"),
    [
        ("expected.hex", lambda text: flip(text, 0, 0), "a wrong answer"),
        ("expected.hex", lambda text: flip(text, 120, 33), "a wrong answer"),
        ("expected.hex", lambda text: flip(text, -1, 63), "a wrong answer"),
        ("expected.hex", lambda text: text[:-2], "a wrong answer"),
        ("expected.hex", lambda text: text[: text.rindex("\n", 0, -1)], "expected.hex ends too soon"),
        ("expected.hex", lambda text: "", "expected.hex ends too soon"),
        ("expected.hex", lambda text: text + "0\n", "expected.hex has answers left over"),
        ("expected.hex", None, "expected.hex cannot be opened"),
        ("stimulus.hex", lambda text: text[: 17 * 50], "stimulus.hex ends too soon"),
        ("stimulus.hex", None, "stimulus.hex cannot be opened"),
        ("unit_smallest.v", lambda text: text.replace(".irq(irq)", ".irq()", 1), "an unknown value"),
        ("unit_smallest.v", lambda text: text.replace("(s_axis_tvalid)", "(1'b0)", 1), "a hang"),
    ],
)
def test_the_testbench_fails_on_damage(corner, tmp_path, file, damage, reason):
    folder = shutil.copytree(corner("unit_smallest")[1], tmp_path / "copy")
    if damage:
        (folder / file).write_text(damage((folder / file).read_text()))
    else:
        (folder / file).unlink()
    output(folder, "iverilog", "-o", "tb", "unit_smallest_tb.v", "unit_smallest.v")
    assert_fails(folder, reason, "vvp", "tb")


@needs_verilator
def test_the_testbench_passes_and_fails_in_verilator(corner, tmp_path):
    folder = shutil.copytree(corner("primal_folded")[1], tmp_path / "copy")
    build, program = re.search(
        r"\$ (verilator .*) && (.*)", (folder / "primal_folded_tb.v").read_text()
    ).groups()
    output(folder, *build.split(), "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0")
    assert_passes(folder, program)
    expected = folder / "expected.hex"
    expected.write_text(flip(expected.read_text(), -1, 40))
    assert_fails(folder, "a wrong answer", program)
    expected.write_text("")
    assert_fails(folder, "expected.hex ends too soon", program)
    expected.unlink()
    assert_fails(folder, "expected.hex cannot be opened", program)


@needs_verilator
@each_corner
def test_verilator_has_no_warning(corner, name):
    assert "%Warning" not in output(corner(name)[1], "verilator", "--lint-only", "-Wall", f"{name}.v")


@needs_verilator
def test_every_waiver_is_needed(corner, tmp_path):
    warnings = ""
    for name in ("primal_smallest", "primal_folded", "classes_at_line_rate"):
        (tmp_path / f"{name}.v").write_text(
            re.sub(r".*lint_off.*", "", (corner(name)[1] / f"{name}.v").read_text())
        )
        warnings += run(tmp_path, "verilator", "--lint-only", "-Wall", f"{name}.v").stdout
    assert [code for code in WAIVERS if f"%Warning-{code}" not in warnings] == []


@each_corner
def test_the_verilog_has_descriptions_and_no_generated_names(corner, name):
    text = (corner(name)[1] / f"{name}.v").read_text()
    code = re.sub("//.*", "", text)
    assert re.findall(r"\S*(?:\\|\w\$|last_value)\S*", code) == []
    assert len(re.findall(r"^// .*\n.*\nmodule ", text, re.MULTILINE)) >= code.count("endmodule") - 1
    assert "// Takes a check a clock." in text
    nameless = re.findall(r"reg (?:\S+ )?_\d+_;", code)
    assert len(nameless) == len(re.findall(r"_\d+_ <= \w+\[", code))  # only a memory's own read register


@each_corner
def test_no_waiver_outlasts_its_module(corner, name):
    for module in (corner(name)[1] / f"{name}.v").read_text().split("endmodule"):
        assert sorted(re.findall(r"lint_off (\w+)", module)) == sorted(re.findall(r"lint_on (\w+)", module))


def test_vendor_tools_find_their_attributes_and_no_keep(corner):
    text = (corner("primal_folded")[1] / "primal_folded.v").read_text()
    assert not re.search(r"\(\* keep", text) and text.index("`timescale") < text.index("\nmodule")
    assert re.search(r'"POLARITY ACTIVE_HIGH" \*\)\s+input +wire +rst', text)
    assert re.search(r'BUSIF s_axis:m_axis:s_axil, ASSOCIATED_RESET rst" \*\)\s+input +wire +clk', text)
    assert (
        text.count("(* no_rw_check")
        == text.count('(* ramstyle = "no_rw_check"')
        == text.count(" words [")
        > 0
    )


@needs_verilator
def test_the_testbench_is_verilog_2005(corner):
    folder, strict = (
        corner("unit_smallest")[1],
        ("--lint-only", "--timing", "--default-language", "1364-2005"),
    )
    output(folder, "verilator", *strict, "unit_smallest_tb.v", "unit_smallest.v")
    assert "$fatal" not in output(folder, "verilator", "-E", "unit_smallest_tb.v")


def slang_errors(*files):
    compilation = pyslang.ast.Compilation()
    for file in files:
        compilation.addSyntaxTree(pyslang.syntax.SyntaxTree.fromFile(str(file)))
    errors = [diagnostic for diagnostic in compilation.getAllDiagnostics() if diagnostic.isError()]
    return pyslang.DiagnosticEngine.reportAll(compilation.sourceManager, errors)


@each_corner
def test_slang_accepts_the_core_and_its_testbench(corner, name):
    _, folder = corner(name)
    assert slang_errors(folder / f"{name}.v", folder / f"{name}_tb.v") == ""
    assert "unknown module" in slang_errors(folder / f"{name}_tb.v")


@needs_icarus
def test_two_cores_live_in_one_design(corner):
    (_, folder), (_, other) = corner("primal_smallest"), corner("primal_folded")
    sources = ["primal_smallest_tb.v", "primal_smallest.v", other / "primal_folded.v"]
    assert output(folder, "iverilog", "-o", "both", *sources) == ""
    assert_passes(folder, "vvp", "both")


@pytest.mark.skipif(not (shutil.which("cc") and shutil.which("c++")), reason="needs a C and a C++ compiler")
@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-xc++")], ids=["c", "c++"])
def test_the_header_agrees_with_the_table_and_packs_like_the_testbench(corner, tmp_path, compiler):
    (core, folder), (dual, dual_folder) = corner("unit_folded"), corner("dual_folded")
    table = RegisterMap(core)
    values = {f"UNIT_FOLDED_{name}_OFFSET": register.offset for name, register in table.registers.items()}
    values |= {
        "UNIT_FOLDED_ID_VALUE": 0x46585431,
        "UNIT_FOLDED_CONTROL_CLEAR_ROWS": table["control"].pack(clear_rows=1),
        "UNIT_FOLDED_SETUP_ORDER_SWEEP_RESTART": table["setup"].pack(order=2),
        "(UNIT_FOLDED_SHAPE_VALUE & UNIT_FOLDED_SHAPE_LANES_MASK) >> UNIT_FOLDED_SHAPE_LANES_LSB": 2,
        "UNIT_FOLDED_WEIGHTS_WORDS": 2,
        "DUAL_FOLDED_ALPHAS_OFFSET": RegisterMap(dual).windows["alphas"].offset,
    }
    prints = "".join(f'printf("%u ", (unsigned)({name.upper()}));\n' for name in values)
    (tmp_path / "main.c").write_text(f"""
        #include "{folder}/unit_folded.h"
        #include "{dual_folder}/dual_folded.h"
        #include <stdio.h>
        int main(void) {{
            const unit_folded_code_t codes[] = {{-2048, 2047, -3}};
            uint8_t bytes[UNIT_FOLDED_ROW_BYTES];
            unit_folded_pack_row(bytes, codes, -1);
            {prints}
            for (unsigned i = 0; i < sizeof bytes; i++) printf("%02x", bytes[i]);
        }}
    """)
    output(
        tmp_path,
        *compiler,
        "-Wall",
        "-Wextra",
        "-Wconversion",
        "-pedantic",
        "-Werror",
        "-o",
        "main",
        "main.c",
    )
    *printed, packed = output(tmp_path, "./main").split()
    assert dict(zip(values, map(int, printed), strict=True)) == values

    stimulus = Stimulus(core)
    stimulus.send(np.array([[-2048, 2047, -3, 0]]), np.array([-1]))
    commands = np.concatenate([*stimulus.commands()])
    beats = commands[commands >> 60 == Op.PUSH].astype("<u4").view(np.uint8).reshape(core.beats, -1)
    assert packed == beats[:, : stimulus.codec.beat_bytes].tobytes().hex()


@needs_icarus
def test_fusesoc_runs_the_testbench(corner, tmp_path, monkeypatch):
    folder = shutil.copytree(corner("unit_smallest")[1], tmp_path / "copy")
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    arguments = re.search(r"#   fusesoc (.*)", (folder / "unit_smallest.core").read_text())[1].split()
    fusesoc = [sys.executable, "-m", "fusesoc.main", *arguments]
    assert_passes(folder, *fusesoc)
    (folder / "expected.hex").write_text("")
    assert_fails(folder, "expected.hex ends too soon", *fusesoc)
