"""Pins, clocks and refusals. docs/board.md and bench/boards.py build real bitstreams."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from amaranth import ClockDomain, Module, Signal
from amaranth.lib import wiring
from amaranth.sim import Simulator

from fixtron.board import building, top
from fixtron.board.boards import BOARDS
from fixtron.rtl.bus.port import Bus
from fixtron.rtl.flow.synthesis import Timing


@pytest.fixture
def router(monkeypatch, tmp_path):
    """Stands in for the tools, with a design that nextpnr finds good for `router.mhz`."""
    router = SimpleNamespace(mhz=0, aims=[])

    def place_and_route(seed, mhz, more):
        router.aims.append(round(mhz, 1))
        return Timing(router.mhz, "here", "there", 1, 1)

    @contextmanager
    def mapped(*_):
        (folder := tmp_path / "work").mkdir(exist_ok=True)
        for name in ("fixtron.bin", "report.json", "yosys.log", "nextpnr.log"):
            (folder / name).touch()
        yield SimpleNamespace(folder=folder, counts={}, place_and_route=place_and_route)

    monkeypatch.setattr(building, "mapped", mapped)
    monkeypatch.setattr(
        building, "design_files", lambda core, board, mhz: {"fixtron.v": f"// {mhz} MHz", "board.json": ""}
    )
    monkeypatch.setattr(building, "yowasp", lambda *_: None)
    monkeypatch.setattr(building, "_pll", lambda *_: "")
    return router


def test_a_clock_that_only_the_dsps_slack_misses_gives_way_to_the_next(fixtron, router, tmp_path):
    router.mhz = 31.25  # 32 ns
    built = fixtron("bitstream", "not", "--board", "icebreaker", "--out", tmp_path / "out", "--json").json
    assert (built["clock_mhz"], round(built["fmax_mhz"], 1), router.aims) == (24, 29.5, [31.8, 25.1])
    assert (tmp_path / "out/fixtron.v").read_text() == "// 24 MHz"
    assert "iceprog fixtron.bin" in (tmp_path / "out/load.sh").read_text()


@pytest.mark.parametrize(
    "mhz, flags, remedy", [(25, ["--clock", 30], "leave out --clock"), (11, [], "fewer")]
)
def test_missed_timing_fails_and_writes_nothing(fixtron, router, tmp_path, mhz, flags, remedy):
    router.mhz = mhz
    failed = fixtron("bitstream", "not", "--board", "icebreaker", "--out", tmp_path / "out", *flags)
    assert failed.status == 2 and "misses its clock" in failed.err and remedy in failed.err
    assert not (tmp_path / "out").exists()


def test_what_cannot_fit_is_refused_before_any_tool_runs(fixtron, router, tmp_path):
    data = ["overlap", "--rows", 5000, "--features", 4]
    refused = fixtron("bitstream", *data, "--board", "icebreaker", "--out", tmp_path)
    assert refused.status == 2 and "choose --board ulx3s-25f" in refused.err and not router.aims


def test_pins_are_the_boards_own():
    assert "set_io -pullup yes rx 6\n" in building._constraints("ice40", top.pins(BOARDS["icebreaker"]))
    assert 'LOCATE COMP "tx" SITE "L4";' in building._constraints("ecp5", top.pins(BOARDS["ulx3s-85f"]))


def test_the_lamps_and_the_button_have_the_boards_polarity(monkeypatch):
    """The iCEBreaker's button and its own two LEDs are active low, and the snap-off LED is active high."""
    lamps = {name: Signal() for name in top.LAMPS}
    resets = Signal()

    class Core(wiring.Component):
        map = SimpleNamespace(address_bits=12)

        def __init__(self, core):
            super().__init__({"bus": wiring.In(Bus(12))} | dict.fromkeys(lamps, wiring.Out(1)))

        def elaborate(self, platform):
            m, was_reset = Module(), Signal(init=1)
            m.d.sync += was_reset.eq(0)
            m.d.comb += [resets.eq(was_reset), *(getattr(self, name).eq(lamps[name]) for name in lamps)]
            return m

    def wire(name, i_clock_in, o_clock_out, o_locked):
        m = Module()
        m.d.comb += [o_clock_out.eq(i_clock_in), o_locked.eq(1)]
        return m

    monkeypatch.setattr(top, "Peripheral", Core)
    monkeypatch.setattr(top, "Instance", wire)
    monkeypatch.setattr(top, "RESET_BITS", 2)
    board = top.Top(None, BOARDS["icebreaker"], 12)
    m = Module()
    m.domains.outer, m.submodules.board = (clock := ClockDomain("outer")), board
    m.d.comb += board.oscillator.eq(clock.clk)

    async def bench(ctx):
        for level, is_reset in ((1, 0), (0, 1), (1, 0)):
            ctx.set(board.button, level)
            await ctx.tick("outer").repeat(12)
            assert ctx.get(resets) == is_reset
        for name, levels in {"busy": [1, 1, 1], "converged": [0, 0, 1], "error": [0, 1, 0]}.items():
            for each, lamp in lamps.items():
                ctx.set(lamp, each == name)
            await ctx.tick("outer").repeat(2)
            assert [ctx.get(getattr(board, each)) for each in top.LAMPS] == levels

    simulator = Simulator(m)
    simulator.add_clock(1e-6, domain="outer")
    simulator.add_testbench(bench)
    simulator.run()
