"""The register file alone, with the test in the engine's place."""

from amaranth.sim import Simulator

from fixtron.model import configure
from fixtron.rtl.bus.register_file import RegisterFile
from fixtron.rtl.bus.register_map import RegisterMap
from fixtron.rtl.core import plan

CORE = plan(configure(2, 4, "Q4.0"))
WORDS = """
    id build shape capacity formats rate bias_rate rows control setup max_epochs status interrupt errors
    checks_low checks_high updates_low updates_high overflows_low overflows_high stalls_low
    stalls_high classes scores row levels result
"""
OFFSETS = {name: 4 * word for word, name in enumerate(WORDS.split())}


def test_no_released_offset_moves():
    table = RegisterMap(CORE)
    assert {name: table[name].offset for name in OFFSETS} == OFFSETS
    assert (table.windows["margin"].offset, table.windows["weights"].offset) == (0xC0, 0x100)


def test_the_read_that_pops_stands_alone_in_its_64_bits():
    table = RegisterMap(CORE)
    assert not table.holds(table["result"].offset ^ 4)


def test_a_core_describes_its_windows_and_rows():
    """Four Q4.0 codes and a label are two words. Five weights of two words take 64 bytes a class."""
    table = RegisterMap(plan(configure(4, 4, "Q4.0", weight_format="Q37.3", classes=3), stream_bits=128))
    told = {name: register.unpack(register.reset) for name, register in table.registers.items()}
    assert [told[f"{name}_start"]["value"] for name in ("margin", "weights", "alphas")] == [0xC0, 0x100, 0]
    assert told["weights_layout"] == {"width": 40, "fraction": 3, "words": 2, "stride_shift": 6}
    assert told["sizes"] == {"row_words": 2, "result_words": 4, "code_bytes": 1}
    assert (told["scores"]["fraction"], told["stream_bits"]["value"]) == (3, 128)


def test_a_counter_read_low_word_first_is_never_torn():
    """Two counters pass 2**32 at every moment of the reads in turn."""
    registers = RegisterFile(CORE)
    bus, engine = registers.bus, registers.engine
    now = [0]

    async def read(ctx, name):
        ctx.set(bus.address, OFFSETS[name])
        ctx.set(bus.request, 1)
        while True:
            now[0] += 1
            ctx.set(engine.checks, now[0])
            ctx.set(engine.updates, now[0] + (6 << 32))
            *_, done, word = await ctx.tick().sample(bus.done, bus.read_data)
            ctx.set(bus.request, 0)
            if done:
                return word

    async def testbench(ctx):
        for ahead in range(25):
            now[0] = first = 2**32 - ahead
            names = ("checks_low", "updates_low", "checks_high", "updates_high")
            checks, updates, checks_high, updates_high = [await read(ctx, name) for name in names]
            assert first < (checks_high << 32 | checks) < (updates_high - 6 << 32 | updates) < now[0]
        now[0] = 9 << 32
        assert await read(ctx, "checks_high") == 9  # on its own, it is live

    simulator = Simulator(registers)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
