"""The exported Verilog under cocotbext-axi's bus models: someone else's reading of AXI."""

import pickle
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner

from fixtron.model import load, prepare
from fixtron.rtl.core import plan
from fixtron.rtl.flow.verilog import core_verilog
from fixtron.sim.simulators.runners import is_present

# Features, then the options of the model and of the hardware.
CORES = {
    "primal": (3, {"input_format": "Q4.4"}, {"lookahead": True}),
    "folded": (
        5,
        {"input_format": "Q4.8", "weight_format": "Q4.5", "rate": 0.75, "init": "1,-2,0.5,0,3,-1"},
        {"lanes": 2, "lookahead": False},
    ),
    "dual": (3, {"input_format": "Q4.2", "form": "dual", "degree": 2}, {"lanes": 2}),
    "unit": (
        4,
        {"input_format": "Q4.13", "weight_format": "Q6.30", "overflow": "wrap", "init": "1,-2,0.5,0,3"},
        {"kind": "unit", "lanes": 3},
    ),
}


@pytest.mark.skipif(not is_present("icarus"), reason="needs Icarus Verilog")
@pytest.mark.parametrize("name", CORES)
def test_every_mode_and_misuse_through_axi(name, tmp_path, monkeypatch):
    features, options, hardware = CORES[name]
    problem = prepare(load("overlap", rows=12, features=features, noise=0.3), **options)
    core = plan(problem.config, **hardware)
    (tmp_path / "core.v").write_text(core_verilog(core))
    (tmp_path / "subject").write_bytes(pickle.dumps((core, problem)))
    monkeypatch.setenv("AXI_SUBJECT", str(tmp_path / "subject"))
    monkeypatch.setenv("COCOTB_REWRITE_ASSERTION_FILES", "axi_*.py")  # else it rewrites all of Numba too
    monkeypatch.syspath_prepend(Path(__file__).parent)

    runner = get_runner("icarus")
    runner.build(
        sources=[tmp_path / "core.v"], hdl_toplevel=core.name, build_dir=tmp_path, timescale=("1ns", "1ps")
    )
    results = runner.test("axi_cases", core.name, seed=1)
    cases, failures = get_results(results)
    assert cases >= 10 and failures == 0
