"""Estimates, and the cores that they choose. tests/sim/export holds them to Yosys's own counts."""

import pytest
from amaranth import Module, Signal, signed

from fixtron.cli.commands.verilog import _needs
from fixtron.model import FixtronError
from fixtron.model.numbers.defaults import configure
from fixtron.rtl.blocks.ram import Ram
from fixtron.rtl.core import plan
from fixtron.rtl.flow.fitting import CHOICES, Needs, fit
from fixtron.rtl.flow.parts import PARTS

UP5K, ECP5 = PARTS["up5k"], PARTS["ecp5-25k"]


def core_of(features, rows, **options):
    return plan(configure(features, rows, "Q1.7", weight_format="Q9.7"), **options)


def test_needs_are_read_from_the_design():
    m = Module()
    m.submodules.rows, m.submodules.few = Ram(18, 1024), Ram(8, 2)
    m.d.sync += Signal(signed(33)).eq(Signal(17) * Signal(signed(16)))
    needs = Needs.of(m)
    assert needs.memory_bits == 18 * 1024 + 16
    assert needs.on(ECP5) == {"dsps": 1, "brams": 1, "ffs": 33}
    assert (needs.on(UP5K)["dsps"], needs.on(UP5K)["brams"]) == (2, 5)


def test_a_core_that_fits_is_left_alone():
    assert fit(core_of(3, 100), UP5K, CHOICES, 100) == core_of(3, 100)


def test_only_the_choices_left_open_change():
    core = core_of(12, 300)
    lean = fit(core, UP5K, {"lanes"}, 300)
    assert lean.lanes <= 6 and (lean.lookahead, lean.capacity) == (True, 512)
    with pytest.raises(FixtronError, match=r"about 12 DSPs .* has 8: leave out --lanes$"):
        fit(core, UP5K, CHOICES - {"lanes"}, 300)


def test_rows_that_cannot_fit_are_sent_to_the_first_part_that_holds_them():
    others = {f"--part {name}": part for name, part in PARTS.items()}
    with pytest.raises(
        FixtronError, match=r"block RAMs .* has 30: choose --part ecp5-85k, or use fewer rows"
    ):
        fit(core_of(2, 60_000), UP5K, CHOICES, 60_000, others=others)


def test_verilog_says_what_a_core_needs_and_when_nothing_holds_it(fixtron, tmp_path):
    sizes = ["--features", 2, "--input-format", "Q1.7", "--weight-format", "Q9.7", "--out", tmp_path]
    small = fixtron("verilog", *sizes, "--core", "predict", "--json").json
    assert small["dsps"] == 2 and small["memory_bits"] > 0 and "up5k" in small["parts"]
    keys, facts = _needs(core_of(2, 1_000_000, lookahead=False))
    assert keys["memory_bits"] > 16_000_000 and not keys["parts"]
    assert "no part that Fixtron knows: ecp5-85k has 208 block RAMs" in facts["should fit"]
