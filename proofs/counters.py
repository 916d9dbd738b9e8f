"""The 64-bit counters at every value, which no simulation lasts long enough to reach."""

from collections.abc import Sequence

from amaranth import Array, Cat, Mux, Signal, Value

from fixtron.rtl.core import COUNTER_BITS, Core

from .harness import Harness
from .runs import REGISTER_CYCLES, Host

COUNTERS = ("checks", "updates", "overflows", "stalls")
DEPTH, HALF = 7 * REGISTER_CYCLES, COUNTER_BITS // 2


def counters(core: Core, names: Sequence[str] = COUNTERS) -> Harness:
    """Each counter jumps to any value in the first cycle, and counts any events while one of them is read."""
    h = Harness(core, DEPTH, is_wide=True)
    host, has_jumped, is_still = Host(h), h.past(~h.reset), Signal()
    totals = [Signal(COUNTER_BITS, name=f"{name}_total") for name in names]
    for name, total in zip(names, totals, strict=True):
        start, event = h.any(COUNTER_BITS), h.any() & has_jumped & ~is_still
        h.override(f"{name}_low", start[:HALF], when=~has_jumped)
        h.override(f"{name}_high", start[HALF:], when=~has_jumped)
        h.override(f"{name}_event", event)
        h.m.d.sync += total.eq(Mux(has_jumped, total + event, start))

    chosen = h.any(range(len(names)), constant=True) % len(names)
    history = [Array(totals)[chosen]]
    for _ in range(2 * REGISTER_CYCLES):
        history.append(h.past(history[-1]))

    def read_pair() -> Value:
        halves = (Array(h.map[f"{name}_{half}"].offset for name in names) for half in ("low", "high"))
        return Cat(host.read(addresses[chosen]) for addresses in halves)

    host.wait(has_jumped)
    pair = read_pair()
    h.claim("never_torn", Cat(pair == each for each in history).any(), when=host.done & ~h.past(host.done))
    h.cover("carries_between_reads", host.done & (pair[HALF:] != history[0][HALF:]))
    h.m.d.comb += is_still.eq(host.done)
    h.claim("counts_every_event", read_pair() == history[0], when=host.done)
    host.write(h.map["control"].offset, h.map["control"].pack(start=1))
    h.claim("start_clears", read_pair() == 0, when=host.done)
    h.claim("ends_in_time", host.done, when=h.streak(has_jumped, DEPTH - 2))
    return h
