"""A read of the word being written gives junk, so a core that relied on one would not match."""

import re

import pytest

from fixtron.rtl.flow.verilog import core_verilog
from fixtron.sim import simulate
from support.hardware import needs, random_rows

OPTIONS = {"input_format": "Q4.0", "weight_format": "Q14.0", "max_epochs": 6, "lookahead": True}


@pytest.mark.parametrize("simulator", [pytest.param(s, marks=needs(s)) for s in ("icarus", "verilator")])
def test_a_stored_band_with_no_guard_against_collisions_is_caught(simulator):
    data = random_rows(11, 2, seed=0)  # so few that a row comes round as its entry is written
    sound = simulate(data, simulator="icarus", **OPTIONS)
    assert sound.match

    def unguard(band):
        text, guards = re.subn(r"= entries__write_address == \w+;", "= 1'h0;", band[0])
        assert guards == 1
        return text

    faulty = re.sub(r"(?s)module fixtron__stored_band .*?endmodule", unguard, core_verilog(sound.core))
    assert not simulate(data, simulator=simulator, verilog=faulty, **OPTIONS).match
    forgiving = faulty.replace("collided <= write", "collided <= 0")
    assert simulate(data, simulator="icarus", verilog=forgiving, **OPTIONS).match
