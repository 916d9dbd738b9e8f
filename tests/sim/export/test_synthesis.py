"""Synthesis, place and route, and the check of the netlist, on cores small enough to be quick."""

import re

import pytest
from amaranth.lib.wiring import Signature

from fixtron.model import FixtronError, load, prepare
from fixtron.rtl.bus.axi import AxiCore, port_list
from fixtron.rtl.core import plan
from fixtron.rtl.flow.fitting import Needs
from fixtron.rtl.flow.parts import PARTS
from fixtron.rtl.flow.synthesis import Timing, synthesised
from fixtron.rtl.flow.verilog import core_verilog
from fixtron.sim import Synthesis, synthesise
from fixtron.sim.export import synthesis as netlist
from fixtron.sim.jobs import Job, plan_job
from support.hardware import needs

FORMATS_ALONE = {"input_format": "Q1.7", "weight_format": "Q9.7"}
FORMATS = {"input_format": "Q4.4", "weight_format": "Q12.4", "max_epochs": 3}
SMALL = ["overlap", "--rows", 300, "--features", 3, "--input-format", "Q4.4", "--weight-format", "Q12.4"]


@needs("icarus")
def test_a_core_is_placed_and_its_netlist_matches(fixtron, tmp_path):
    report = fixtron("synth", *SMALL, "--max-epochs", 3, "--out", tmp_path, "--json").json
    assert report["netlist_match"] is True
    assert report["dsps"] == 3
    assert min(report["luts"], report["ffs"], report["brams"], report["fmax_mhz"]) > 0
    assert report["checks"] == 900
    assert report["cycles"] == fixtron("simulate", *SMALL, "--max-epochs", 3, "--json").json["cycles"]
    assert " -> " in report["critical_path"]
    assert sorted(map(str, tmp_path.iterdir())) == report["files"]
    assert f"{report['fmax_mhz']:.2f} MHz" in (tmp_path / "nextpnr.log").read_text()
    assert all((tmp_path / name).stat().st_size for name in ("netlist.v", "report.json", "yosys.log"))


@needs("icarus")
def test_an_ice40_netlist_matches_and_has_the_blocks_that_were_foreseen():
    """An odd count is where Yosys loses a multiplier. The manual's bitstream places a core on this part."""
    job, part = plan_job(load("overlap", rows=300, features=3), None, None, dict(FORMATS)), PARTS["up5k"]
    foreseen = Needs.of(AxiCore(job.core)).on(part)
    with synthesised(core_verilog(job.core), "fixtron", Signature(port_list(job.core)), part) as mapped:
        assert (mapped.counts["dsps"], mapped.counts["brams"]) == (3, foreseen["brams"])
        assert foreseen["dsps"] == 3
        assert netlist.netlist_difference(job, part, mapped.verilog()) is None


def test_throughput_is_the_clock_over_the_cycles_a_check():
    found = Synthesis(None, None, {}, Timing(150, "", "", 0, 0), checks=1000, cycles=3000)
    assert found.checks_per_second == 50_000_000


@needs("icarus")
def test_a_line_rate_netlist_matches_and_has_the_dsps_that_were_foreseen():
    job = plan_job(
        load("drift", rows=90, features=2, noise=0.3), "online", None, FORMATS_ALONE | {"line_rate": True}
    )
    part = PARTS["ecp5-25k"]
    with synthesised(core_verilog(job.core), "fixtron", Signature(port_list(job.core)), part) as mapped:
        assert mapped.counts["dsps"] == Needs.of(AxiCore(job.core)).on(part)["dsps"] == 2 + 6 + 1
        assert netlist.netlist_difference(job, part, mapped.verilog()) is None


def test_a_line_rate_core_that_does_not_fit_is_refused_before_synthesis(fixtron, monkeypatch):
    monkeypatch.setattr(netlist, "synthesised", None)
    run = fixtron(
        "synth",
        "drift",
        "--features",
        8,
        "--input-format",
        "Q1.7",
        "--weight-format",
        "Q9.7",
        "--line-rate",
        "--lanes",
        8,
        "--no-check-netlist",
    )
    assert run.status == 2
    assert "about 44 DSPs" in run.err and "leave out --line-rate" in run.err


def test_xc7_gives_counts_alone(fixtron):
    outcome = fixtron("synth", *SMALL, "--part", "xc7")
    assert outcome.status == 0
    assert re.search(r"DSPs +3\n", outcome.out)
    assert "MHz" not in outcome.out


@needs("icarus")
def test_packing_moves_registers_and_a_spoilt_netlist_is_caught():
    problem = prepare(load("overlap", rows=600, features=3), **FORMATS)
    core, part = plan(problem.config, lanes=2), PARTS["ecp5-25k"]
    texts, flops = [], []
    for pack in (False, True):
        with synthesised(core_verilog(core), core.name, Signature(port_list(core)), part, pack) as mapped:
            texts.append(mapped.verilog())
            flops.append(mapped.counts["ffs"])
    plain, packed = texts
    assert flops[1] < flops[0]
    assert (plain.count('REG_INPUTA_CLK("CLK0")'), packed.count('REG_INPUTA_CLK("CLK0")')) == (0, 2)
    assert "OUTREG" in packed
    assert [netlist.netlist_difference(Job(core, problem), part, text) for text in texts] == [None, None]

    late = packed.replace('REG_OUTPUT_CLK("CLK0")', 'REG_OUTPUT_CLK("NONE")', 1)
    assert netlist.netlist_difference(Job(core, problem), part, late).update is not None


def test_a_core_that_does_not_fit_names_the_resource_and_the_remedy():
    with pytest.raises(FixtronError, match=r"about 9 DSPs and the iCE40 UP5K has 8: leave out --lanes"):
        synthesise(load("separable", features=9), part="up5k", lanes=9, check_netlist=False, **FORMATS)


def test_the_netlist_check_says_what_it_needs(fixtron, monkeypatch):
    monkeypatch.setenv("PATH", "")
    outcome = fixtron("synth", "textbook")
    assert outcome.status == 2
    assert "Icarus" in outcome.err and "--no-check-netlist" in outcome.err
