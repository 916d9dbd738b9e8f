"""A whole run through the ports, on every data set, beside the single-cycle `Reference`."""

from amaranth import Cat, Const, Signal, Value, signed

from fixtron.rtl.bus.axi_lite import OKAY
from fixtron.rtl.bus.codec import MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT, UPDATED_BIT, Codec
from fixtron.rtl.core import ONLINE, TRAIN, Core

from .harness import Channel, Harness
from .reference import Reference

COUNTERS = ("checks", "updates", "overflows")
REGISTER_CYCLES, WEIGHT_CYCLES = 8, 16  # enough for one read


class Host:
    """Does one thing after another, in the order of the calls."""

    def __init__(self, h: Harness) -> None:
        self._h, self.done = h, Const(1)  # with all that has been asked so far
        h.m.d.comb += [h.b.ready.eq(1), h.r.ready.eq(1), h.w.strb.eq(0b1111)]

    def wait(self, event: Value) -> None:
        self.done = self._h.has_been(self.done & event)

    def send(self, channel: Channel, **payload: Value | int) -> Value:
        """Offers it when the turn comes, and returns whether it has been taken."""
        h = self._h
        taken = h.has_been(self.done & channel.ready)
        with h.m.If(self.done & ~taken):
            h.m.d.comb += [channel.valid.eq(1), *(getattr(channel, k).eq(v) for k, v in payload.items())]
        return taken

    def write(self, address: int, word: Value | int) -> None:
        self.send(self._h.aw, addr=address)
        self.send(self._h.w, data=word)
        self.wait(self._h.b.valid)

    def read(self, address: Value) -> Value:
        """The word, once the host is done with it."""
        h, turn, word = self._h, self.done, Signal(32)
        self.send(h.ar, addr=address)
        self.wait(h.r.valid)
        with h.m.If(turn & ~self.done):
            h.m.d.sync += word.eq(h.r.data)
        return word

    def expect(self, claim: str, address: int, word: Value) -> None:
        h, turn = self._h, self.done
        self.send(h.ar, addr=address)
        self.wait(h.r.valid)
        is_right = (h.r.data.as_signed() == word) & (h.r.resp == OKAY)
        h.claim(claim, is_right, when=turn & ~self.done & h.r.valid)


class Run(Harness):
    """The host sends any rows, runs the core, and reads the outcome, all within `depth` cycles."""

    def __init__(self, core: Core, depth: int, any_start: bool = False, streams: bool = False) -> None:
        super().__init__(core, depth)
        config, self.host, self.cycle = core.config, Host(self), Signal(range(depth + 1))
        self.m.d.sync += self.cycle.eq(self.cycle + 1)
        shapes = [*[signed(config.input_format.width)] * config.features, 1]
        self.data = [[self.any(shape, constant=True) for shape in shapes] for _ in range(config.capacity)]
        start = [Const(code) for code in config.raw_init]
        if any_start:
            start = [self.any(signed(config.weight_format.width), constant=True) for _ in start]
            for index, weight in enumerate(start):
                self.host.write(self.map.windows["weights"].address(index), weight)
        self.reference = Reference(self.m, config, self.data, start, streams)

    def write(self, register: str, **fields: int) -> None:
        self.host.write(self.map[register].offset, self.map[register].pack(**fields))

    def send_rows(self) -> None:
        core, bits = self.core, 8 * Codec(self.core).field_bytes
        for *features, positive in self.data:
            fields = [Cat(x, x[-1].replicate(bits - len(x))) for x in features] + [
                Const(0, bits)
            ] * core.lanes
            for beat in range(core.beats):
                word = Cat(fields[beat * core.lanes :][: core.lanes], positive)
                self.host.done = self.host.send(self.rows, data=word)

    def compare_results(self, reported: Value, row: Value | int) -> None:
        """The reference goes on to its next `reported` check, and waits there for the core's result."""
        reference, results = self.reference, self.results
        self.m.d.comb += reference.advance.eq(~reported | results.moves)
        head = reference.mistake << MISTAKE_BIT | (reference.score >= 0) << PREDICTION_BIT
        head |= reference.update << UPDATED_BIT | row << ROW_SHIFT
        is_same = (results.data[:32] == head) & (results.data[32:].as_signed() == reference.score)
        self.claim("same_decisions", reported & ~reference.ended & is_same, when=results.valid)

    def compare_outcome(self, **ending: Value) -> None:
        """The reads begin at a fixed cycle, which spares the solver from trying them at every one."""
        host, reference, status = self.host, self.reference, self.map["status"]
        reading = REGISTER_CYCLES * (1 + len(COUNTERS)) + WEIGHT_CYCLES * len(reference.weights)
        deadline = self.cycle == self.depth - reading
        self.claim("ends_in_time", self.irq & reference.ended, when=deadline)
        host.wait(deadline)
        host.expect("same_ending", status.offset, status.pack(**ending, overflow=reference.overflows != 0))
        for name in COUNTERS:
            host.expect("same_counts", self.map[f"{name}_low"].offset, getattr(reference, name))
        for index, weight in enumerate(reference.weights):
            host.expect("same_weights", self.map.windows["weights"].address(index), weight)
        self.claim("ends_in_time", host.done, when=self.cycle == self.depth - 1)
        self.cover("all_is_read", host.done)


def training(core: Core, depth: int, any_start: bool = False) -> Run:
    """A full store of rows is learnt until it converges or meets the limit. The trace tells each update."""
    h = Run(core, depth, any_start)
    reference = h.reference
    h.send_rows()
    h.write("setup", mode=TRAIN, trace=1)
    h.write("control", start=1)
    h.m.d.comb += h.results.ready.eq(1)
    h.compare_results(reference.update, reference.row)
    h.compare_outcome(converged=reference.converged, limit=~reference.converged)
    h.cover("runs_every_epoch", reference.checks == core.config.max_checks)
    if core.lookahead:  # a replay would part two updates by the length of the pipeline
        earlier = h.results.valid
        for _ in range(core.beats):
            earlier = h.past(earlier)
        h.cover("looks_ahead", h.results.valid & earlier)
    return h


def one_step(core: Core, depth: int) -> Run:
    """Any weights meet any row, once."""
    h = training(core, depth, any_start=True)
    reference = h.reference
    overflows_both_ways = reference.too_low.any() & reference.too_high.any()
    h.cover("overflows_both_ways", reference.update & ~reference.ended & overflows_both_ways)
    return h


def near_overflow(core: Core, depth: int) -> Run:
    """The weights start where look-ahead is allowed, and can go on until they overflow."""
    h = training(core, depth)
    h.cover("overflows", h.reference.overflows != 0)
    return h


def online(core: Core, depth: int, stalled_until: int) -> Run:
    """The rows are streamed once for each epoch, with a gap after each pass, to a receiver that is late."""
    h = Run(core, depth, streams=True)
    h.write("setup", mode=ONLINE)
    h.write("control", start=1)
    for _ in range(core.config.max_epochs):
        h.send_rows()
        h.host.wait(Const(1))
    h.write("control", stop=1)
    h.m.d.comb += h.results.ready.eq(h.cycle >= stalled_until)
    h.compare_results(Const(1), 0)
    h.compare_outcome()
    h.cover("results_pause", h.has_been(h.results.moves) & ~h.results.valid & ~h.reference.ended)
    return h
