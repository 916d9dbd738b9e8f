"""`fixtron verilog` and `write_bundle`: what they write, and what they refuse."""

import csv
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from fixtron.model import Dataset, FixtronError, configure, load, load_model, prepare
from fixtron.rtl.bus.register_map import RegisterMap
from fixtron.rtl.core import plan
from fixtron.rtl.flow.verilog import core_verilog
from fixtron.sim import write_bundle
from fixtron.sim.export import bundle
from fixtron.sim.export.sampling import shortened
from fixtron.sim.simulators import builds
from fixtron.sim.simulators.runners import is_present

FILES = {
    "fixtron.v",
    "fixtron_tb.v",
    "fixtron.h",
    "fixtron.md",
    "fixtron.core",
    "fixtron_driver.c",
    "fixtron_driver.h",
    "stimulus.hex",
    "expected.hex",
}
TABLE = "height,weight,kind\n3,30,cat\n4,30,cat\n1,10,ant\n"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets.csv").write_text(TABLE)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def body(folder):
    return (folder / "fixtron.v").read_text().partition("\n\n")[2]


def test_the_command_in_the_banner_gives_the_same_bytes_anywhere(fixtron, tmp_path):
    options = ["--no-lookahead", "--init", "-1,0.5,2", "--scale", "maxabs", "--pocket", "--lanes", 1]
    summary = fixtron("verilog", tmp_path / "pets.csv", *options, "--out", tmp_path / "a/b", "--json").json
    first = contents(tmp_path / "a/b")
    assert set(first) == FILES and set(summary["files"]) == {str(tmp_path / "a/b" / name) for name in FILES}
    assert not any(tmp_path.name.encode() in content for content in first.values())

    _, *command = shlex.split(re.search(r"^//   (fixtron verilog .*)", first["fixtron.v"].decode(), re.M)[1])
    program = [sys.executable, "-c", "from fixtron.cli.main import main; main()"]
    subprocess.run([*program, *command, "--out", "c"], check=True, capture_output=True)
    assert contents(tmp_path / "c") == first


@pytest.mark.skipif(not is_present("icarus"), reason="needs Icarus Verilog")
@pytest.mark.parametrize("options", [("--lanes", 1, "--rate", 0.5), ("--form", "dual", "--degree", 2)])
def test_simulate_runs_the_verilog_that_ships(fixtron, tmp_path, monkeypatch, options):
    compiled, run_tool = [], builds.run_tool

    def spy(name, command, folder):
        compiled.append((folder / "core.v").read_text())
        return run_tool(name, command, folder)

    monkeypatch.setattr(builds, "run_tool", spy)
    monkeypatch.setenv("FIXTRON_CACHE", str(tmp_path / "cache"))
    assert fixtron("simulate", "pets.csv", *options, "--simulator", "icarus", "--json").json["match"]
    assert fixtron("verilog", "pets.csv", *options, "--out", "out").status == 0
    assert compiled == [body(tmp_path / "out")]


def test_sizes_can_come_from_options_alone(fixtron, tmp_path):
    options = ["--features", 3, "--rows", 5, "--input-format", "Q2.3", "--core", "dual", "--lanes", 2]
    summary = fixtron("verilog", *options, "--out", "out", "--json").json
    assert (summary["core"], summary["features"], summary["capacity"]) == ("dual", 3, 8)
    assert body(tmp_path / "out") == core_verilog(plan(configure(3, 5, "Q2.3", form="dual"), lanes=2))


@pytest.mark.parametrize("data", [(), ("pets.csv",)])
def test_a_saved_model_gives_the_starting_weights_and_the_scaling(fixtron, tmp_path, data):
    trained = fixtron("train", "pets.csv", "--scale", "standard", "--save", "pets.json", "--json").json
    assert fixtron("verilog", *data, "--model", "pets.json", "--capacity", 6, "--out", "out").status == 0

    core = plan(load_model("pets.json").starting_config(capacity=6))
    assert list(core.config.raw_init) == [*trained["raw_weights"], trained["raw_bias"]]
    assert body(tmp_path / "out") == core_verilog(core)
    datasheet, scaling = (tmp_path / "out/fixtron.md").read_text(), trained["scaling"]
    assert "| class +1 | `cat` |\n| class -1 | `ant` |" in datasheet
    assert f"| 1 | `weight` | {scaling['offset'][1]!r} | {scaling['scale'][1]!r} |" in datasheet


def test_the_datasheet_lists_every_register_and_field(tmp_path):
    core = write_bundle(load("xor"), "out", kind="dual").core
    datasheet, table = (tmp_path / "out/fixtron.md").read_text(), RegisterMap(core)
    for place in (*table.registers.values(), *table.windows.values()):
        assert f"| 0x{place.offset:02x} | {place.name.upper()} | {place.access} |" in datasheet
    assert all(
        field.meaning in datasheet for register in table.registers.values() for field in register.fields
    )
    assert "no board and no vendor tool has run it" in datasheet


def test_users_text_stays_text(fixtron, tmp_path):
    name = "a`define\nmodule *|é.csv"
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["</script>", "a|`b", "kind"], [1, 2, "=1+1"], [3, 1, "x */ y"]])
    assert fixtron("verilog", name, "--positive", "x */ y", "--out", "out").status == 0

    banner = (tmp_path / "out/fixtron.v").read_text(encoding="ascii").partition("\n\n")[0]
    assert all(line.startswith("//") for line in banner.splitlines()) and not set(banner) & set("`*")
    assert "a\\u0060define\\u000amodule" in banner
    datasheet = (tmp_path / "out/fixtron.md").read_text(encoding="utf-8")
    for cell in ("`\\u003c/script>`", "`a\\u007c\\u0060b`", "`=1+1`", "`x \\u002a/ y`"):
        assert f"| {cell} |\n" in datasheet
    assert "é" in datasheet and "<" not in datasheet


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give DATA, --model MODEL, or --features"),
        (("xor", "--name", "module"), "is a Verilog keyword"),
        (("xor", "--name", "irq"), "is kept for the core's ports"),
        (("xor", "--name", "../up"), "is not a module name"),
        (("xor", "--core", "unit", "--form", "dual"), "leave out --form"),
        (("xor", "--core", "dual", "--lookahead"), "leave out --lookahead"),
        (("xor", "--capacity", 3), "--capacity must be a whole number from 4"),
        (("--features", 2, "--scale", "maxabs"), "--scale applies to DATA"),
        (("--features", 2, "--shuffle", 1), "--shuffle applies to DATA"),
        (("--features", 5000), "at most 4,096 features"),
        (("--model", "pets.json", "--features", 3), "leave out --features"),
        (("--model", "pets.json", "--core", "dual"), "only the primal form starts from saved weights"),
        (("--model", "pets.csv"), "not a Fixtron model"),
        (("xor", "--out", "pets.csv"), "pets.csv is not a folder"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(fixtron, tmp_path, arguments, message):
    fixtron("train", "pets.csv", "--save", "pets.json")
    before = contents(tmp_path)
    status, out, err = fixtron("verilog", "--out", "out", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert contents(tmp_path) == before


def test_an_interrupted_export_leaves_the_folder_as_it_was(fixtron, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("mine")
    assert fixtron("verilog", "xor", "--core", "unit", "--out", "out").status == 0
    before = contents(tmp_path / "out")
    assert set(before) == FILES | {"notes.txt"} and before["notes.txt"] == b"mine"

    write_bytes = bundle.Path.write_bytes

    def interrupt_the_last_file(path, content):
        if path.name == "expected.hex":
            raise KeyboardInterrupt
        write_bytes(path, content)

    monkeypatch.setattr(bundle.Path, "write_bytes", interrupt_the_last_file)
    assert fixtron("verilog", "not", "--core", "unit", "--out", "out").status == 130
    assert contents(tmp_path / "out") == before


def test_a_long_run_loses_epochs_first_and_then_rows():
    def sample_of(rows):
        data = load("overlap", rows=rows)
        order = np.argsort(data.y)
        problem = prepare(Dataset(data.x[order], data.y[order]))
        return shortened(plan(problem.config), problem)

    small, medium, large = map(sample_of, (4, 500, 100_000))
    assert (len(small.y), small.config.max_epochs) == (4, 1000)
    assert len(medium.y) == 500 and 2 < medium.config.max_epochs < 100
    assert 1000 < len(large.y) < 20_000 and large.config.max_epochs == 2
    assert set(large.y) == {-1, 1}


def test_a_foreign_object_is_refused_by_name():
    with pytest.raises(FixtronError, match="not a dict"):
        write_bundle({}, "out")
