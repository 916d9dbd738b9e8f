"""A simulator that cannot do its job says why, and is never taken for a match or a mismatch."""

import os
import resource
from contextlib import contextmanager

import pytest

from fixtron.model import FixtronError, configure, load
from fixtron.rtl.core import plan
from fixtron.sim import simulate
from fixtron.sim.simulators.runners import is_present, quickest
from support.hardware import each_simulator, needs


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script first on the path."""

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return write


@each_simulator
def test_waveforms_that_do_not_fit_are_an_error_and_keep_the_earlier_file(simulator, tmp_path):
    vcd = tmp_path / "run.vcd"
    options = {"simulator": simulator, "lookahead": False, "vcd": vcd}
    assert simulate(load("textbook"), **options).match
    whole = vcd.read_bytes()
    for room in (len(whole) // 2, len(whole) - 100):
        with pytest.raises(FixtronError, match=r"waveforms .*File too large"), files_of_at_most(room):
            simulate(load("textbook"), **options)
        assert list(tmp_path.iterdir()) == [vcd] and vcd.read_bytes() == whole


@pytest.mark.parametrize("simulator", ["amaranth", pytest.param("cxxrtl", marks=needs("cxxrtl"))])
def test_verilog_is_refused_by_a_simulator_that_would_not_read_it(simulator):
    with pytest.raises(FixtronError, match="starts from the Amaranth design"):
        simulate(load("textbook"), simulator=simulator, verilog="module fixtron; endmodule")


@needs("icarus")
@pytest.mark.parametrize("simulator", [None, pytest.param("verilator", marks=needs("verilator"))])
@pytest.mark.parametrize(("verilog", "cause"), [("not verilog", r"core\.v:1.*syntax error"), ("", "fixtron")])
def test_bad_verilog_is_an_error(simulator, verilog, cause):
    with pytest.raises(FixtronError, match=cause):
        simulate(load("textbook"), simulator=simulator, verilog=verilog)


def test_verilog_with_nothing_to_read_it_names_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FixtronError, match="needs Icarus Verilog"):
        simulate(load("textbook"), verilog="module fixtron; endmodule")


@needs("verilator")
def test_verilator_4_is_not_chosen(install):
    core = simulate(load("textbook"), simulator="amaranth").core
    install("verilator", "echo 'Verilator 4.038 2020-07-11 rev v4.036-114-g0cd4a57ad'")
    assert not is_present("verilator") and quickest(core, 10**8) == "cxxrtl"


@needs("icarus")
def test_a_simulator_that_is_killed_is_no_mismatch(fixtron, install, tmp_path):
    install("vvp", "kill -KILL $$")
    status, _, message = fixtron("simulate", "textbook", "--simulator", "icarus", "--vcd", tmp_path / "a.vcd")
    assert status == 2 and "icarus simulation was stopped by a signal: Killed" in message


@needs("verilator")
def test_a_compiler_that_make_cannot_run_is_named(fixtron, install):
    install("g++", "echo 'g++: cannot execute cc1plus' >&2; exit 127")
    status, _, message = fixtron("simulate", "textbook", "--rate", 3, "--simulator", "verilator")
    assert (status, message) == (2, "fixtron: Verilator failed: g++: cannot execute cc1plus\n")


@needs("icarus")
@needs("verilator")
def test_a_wide_core_is_not_compiled_for_a_short_run(tmp_path, monkeypatch):
    monkeypatch.setenv("FIXTRON_CACHE", str(tmp_path))
    wide = plan(configure(512, 16, "Q4.4"), lanes=512)
    assert [quickest(wide, cycles) for cycles in (100, 100_000)] == ["amaranth", "verilator"]
    assert quickest(wide, 5_000) != "icarus"  # its time for a cycle grows with the square of the lanes
