"""The rules of AXI4-Lite and AXI4-Stream, under any legal partners and a reset at any time."""

from amaranth import Signal, Value

from fixtron.rtl.bus.axi_lite import OKAY, SLVERR
from fixtron.rtl.core import Core

from .harness import Channel, Harness

ANSWER_CYCLES = 24


def axi_rules(core: Core, timed: bool = True) -> Harness:
    """Without `timed` it does not claim that every access is answered within `ANSWER_CYCLES`."""
    h = Harness(core)
    h.m.d.comb += h.reset.eq(h.any())
    for channel in (h.aw, h.w, h.ar, h.rows):
        h.offer(channel, h.any(), h.any(len(channel.payload)))

    # That results stay still is claimed only until SETUP.POLL is first set, which sends them elsewhere.
    setup = h.map["setup"]
    polls = h.aw.valid & (h.aw.addr[2:] == setup.offset // 4) & h.w.valid & h.w.data[setup.shifts["poll"]]
    outputs = ("write_response", h.b, 1), ("read_data", h.r, 1), ("result", h.results, ~h.has_been(polls))
    for name, channel, applies in outputs:
        h.m.d.comb += channel.ready.eq(h.any())
        unchanged = channel.valid & (channel.payload == h.past(channel.payload))
        h.claim(f"{name}_holds", unchanged, when=h.past(channel.waits) & applies)
        h.claim("quiet_after_reset", ~channel.valid, when=~h.past(~h.reset))
        h.cover(f"{name}_waits", h.past(channel.waits) & channel.moves & applies)

    addresses, words, reads = _owed(h, h.aw, h.b), _owed(h, h.w, h.b), _owed(h, h.ar, h.r)
    h.claim("answers_only_requests", addresses & words, when=h.b.valid)
    h.claim("answers_only_requests", reads, when=h.r.valid)
    for channel in (h.b, h.r):
        h.claim("response_is_legal", channel.resp.matches(OKAY, SLVERR), when=channel.valid)

    # The core may wait for a response to be taken, but never for `ready` before it raises `valid`.
    wants_write, wants_read = (h.aw.valid | addresses) & (h.w.valid | words), h.ar.valid | reads
    unanswered = (wants_write | wants_read) & ~h.b.valid & ~h.r.valid
    if timed:
        h.claim("answers_in_time", ~h.streak(unanswered, ANSWER_CYCLES))
    for wants, own, other in ((wants_write, h.b, h.r), (wants_read, h.r, h.b)):
        overtaken = Signal(2)
        h.m.d.sync += overtaken.eq(0)
        with h.m.If(wants & ~own.valid):
            h.m.d.sync += overtaken.eq(overtaken + other.moves)
        h.claim("takes_turns", overtaken < 3)

    h.cover("accesses_overlap", h.aw.valid & h.w.valid & h.ar.valid)
    h.cover("refusal", h.b.valid & (h.b.resp == SLVERR))
    return h


def _owed(h: Harness, request: Channel, response: Channel) -> Value:
    """Whether a request was taken in an earlier cycle, and has had no response."""
    owed = Signal()
    h.m.d.sync += owed.eq(request.moves | owed & ~response.moves)
    h.claim("one_at_a_time", ~owed, when=request.moves)
    return owed
