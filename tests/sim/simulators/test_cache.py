"""Builds are shared, and neither a rival nor a crash leaves a bad one."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fixtron.model import load
from fixtron.sim import simulate
from fixtron.sim.simulators import builds
from support.hardware import needs, random_rows

pytestmark = needs("icarus")

KILLED_WHILE_COPYING = """
import os, pathlib, shutil, signal
from fixtron.model import load
from fixtron.sim import simulate

def half_copy(source, target):
    pathlib.Path(target).write_bytes(pathlib.Path(source).read_bytes()[:1000])
    os.kill(os.getpid(), signal.SIGKILL)

shutil.copy = half_copy
simulate(load("textbook"), simulator="icarus")
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FIXTRON_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def matches(rows, seed, **options):
    data = random_rows(rows, 2, seed)
    return simulate(data, simulator="icarus", input_format="Q4.0", max_epochs=2, **options).match


def test_new_data_needs_no_new_build_but_new_arithmetic_does(cache):
    assert matches(rows=8, seed=0)
    (program,) = cache.iterdir()
    built = program.stat().st_mtime_ns
    assert matches(rows=7, seed=1)
    assert [path.stat().st_mtime_ns for path in cache.iterdir()] == [built]
    assert matches(rows=7, seed=1, rate=2)
    assert len(list(cache.iterdir())) == 2


def test_two_builds_at_once(cache, monkeypatch):
    both_built, build = threading.Barrier(2, timeout=120), builds.BUILDERS["icarus"]

    def build_and_wait(*arguments):
        build(*arguments)
        both_built.wait()

    monkeypatch.setitem(builds.BUILDERS, "icarus", build_and_wait)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(matches, (8, 8), (0, 1))) == [True, True]
    assert len(list(cache.iterdir())) == 1


def test_a_killed_build_does_not_poison_the_cache(cache, tmp_path):
    command, environment = (
        [sys.executable, "-c", KILLED_WHILE_COPYING],
        os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert subprocess.run(command, cwd=tmp_path, env=environment).returncode == -signal.SIGKILL
    assert [path.stat().st_size for path in cache.rglob("icarus-*")] == [1000]
    assert simulate(load("textbook"), simulator="icarus").match


def test_a_damaged_build_is_built_again(cache):
    assert matches(rows=8, seed=0)
    (program,) = cache.iterdir()
    whole = program.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole.replace(b"%add", b"%sub")):
        assert damaged != whole
        program.write_bytes(damaged)
        assert matches(rows=8, seed=0)


def test_editing_a_file_in_a_subfolder_of_rtl_rebuilds(cache, tmp_path, monkeypatch):
    for copy in ("same", "edited"):
        for folder in ("rtl", "sim", "model"):
            shutil.copytree(
                builds.SOURCES / folder,
                tmp_path / copy / folder,
                ignore=shutil.ignore_patterns("__pycache__"),
            )
    with (tmp_path / "edited/rtl/blocks/ram.py").open("a") as source:
        source.write("# an edit\n")
    programs = []
    for sources in (builds.SOURCES, tmp_path / "same", tmp_path / "edited"):
        monkeypatch.setattr(builds, "SOURCES", sources)
        assert matches(rows=8, seed=0)
        programs.append(len(list(cache.iterdir())))
    assert programs == [1, 1, 2]


@pytest.mark.parametrize("name", ["file", "file/below", "loop"])
def test_a_cache_that_cannot_be_written_is_named_before_the_build(fixtron, tmp_path, monkeypatch, name):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    monkeypatch.setenv("FIXTRON_CACHE", str(tmp_path / name))
    monkeypatch.delitem(builds.BUILDERS, "icarus")
    status, _, message = fixtron("simulate", "textbook", "--simulator", "icarus")
    assert status == 2 and f"kept in {tmp_path / name} (" in message and "set FIXTRON_CACHE" in message


@needs("verilator")
def test_verilator_compiles_its_library_once_and_again_if_damaged(cache, tmp_path):
    def objects_given(name):
        (tmp_path / name).mkdir()
        with builds._shared_runtime(tmp_path / name, waves=False) as folder:
            given = {file.name: file.read_text() for file in folder.iterdir()}
            for compiled in ("verilated.o", "harness.o"):
                (folder / compiled).write_text(name)
        return given

    assert objects_given("first") == {}
    assert objects_given("second") == objects_given("third") == {"verilated.o": "first"}
    (library,) = cache.iterdir()
    library.write_bytes(library.read_bytes().replace(b"first", b"frost"))
    assert objects_given("fourth") == {}
    assert objects_given("fifth") == {"verilated.o": "fourth"}
