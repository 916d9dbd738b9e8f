"""Between an engine's beats and results, and words of any width. The registers and the streams share this."""

from itertools import accumulate
from math import gcd
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..blocks.pipeline import fields, ring
from ..blocks.ram import Ram
from ..blocks.streams import result_layout, row_stream
from ..core import Core
from .codec import Codec


def word_stream(bits: int) -> stream.Signature:
    return stream.Signature(data.StructLayout({"word": bits, "tlast": 1}))


class RowBuffer(wiring.Component):
    """Takes padded rows a word a clock, and gives them out as beats. It holds `slots` rows, a power of two.

    A row's label comes last and an engine needs it first, so only whole rows leave. Each clock of playing
    shifts a word into a window, or cuts a beat out of it, or both: the slower side is never kept waiting.
    With `marks_rows` every row leaves with `tlast`, and otherwise those that came with it.

        i --> RAM --> window --> (aligned) --> o

    Members
    -------
    accept : words may come in.
    abandon : forget the row that has begun.
    flush : forget the whole rows.
    mid_row : a row has begun.
    filled : the slots that hold a whole row.
    holds_rows : some of a whole row has yet to leave.
    dropped : a row was cut short by `tlast`, or forgotten.
    """

    def __init__(self, core: Core, word_bits: int, slots: int, marks_rows: bool = False) -> None:
        self.marks_rows = marks_rows
        self.core, self.codec, self.word_bits, self.slots = core, Codec(core), word_bits, slots
        self.words = self.codec.padded_words(word_bits // 8)
        # What moves is a unit: a code without its padding, or half of a code that is wider than a word.
        self.pitch = min(8 * self.codec.field_bytes, word_bits)
        self.unit_bits = min(core.config.input_format.width, self.pitch)
        self.units_a_code = 8 * self.codec.field_bytes // self.pitch
        self.word_units = min(word_bits // self.pitch, core.config.features * self.units_a_code)
        self.beat_units = core.lanes * self.units_a_code
        members = {"i": In(word_stream(word_bits)), "o": Out(row_stream(core))}
        members |= dict.fromkeys(("accept", "abandon", "flush"), In(1))
        members |= dict.fromkeys(("mid_row", "holds_rows", "dropped"), Out(1))
        super().__init__(members | {"filled": Out(range(slots + 1))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        depth = self.slots << ceil_log2(self.words)
        m.submodules.row_words = ram = Ram(self.word_units * self.unit_bits, depth)
        tag_layout = data.StructLayout({"label": len(self.o.p.label), "tlast": 1})
        tags = Array(Signal(tag_layout.size, name=f"tag{k}", reset_less=True) for k in range(self.slots))
        rows_in, rows_out = (Signal(range(2 * self.slots), name=name) for name in ("rows_in", "rows_out"))
        commits = self._store(m, ram, tags, rows_in[:-1])
        frees = self._play(m, ram, tags, rows_out, has_row=rows_in != rows_out)
        m.d.comb += self.i.ready.eq(self.accept & ~self.filled[-1])
        with m.If(commits & ~self.flush):
            m.d.sync += rows_in.eq(rows_in + 1)
        with m.If(commits != frees):
            m.d.sync += self.filled.eq(Mux(commits, self.filled + 1, self.filled - 1))
        with m.If(self.flush):
            m.d.sync += [rows_out.eq(rows_in), self.filled.eq(0)]
        return m

    def _store(self, m: Module, ram: Ram, tags: Array, slot: Value) -> Value:
        """Returns whether this word completes a row."""
        word, tlast, takes = self.i.p.word, self.i.p.tlast, self.i.valid & self.i.ready
        place, is_last = Signal(range(self.words), name="word_in"), Const(1)
        if self.words > 1:
            is_last = Signal(name="last_word_in")
            with m.If(takes):
                m.d.sync += [place.eq(place + 1), is_last.eq(place == self.words - 2), self.mid_row.eq(1)]
            with m.If(self.abandon | takes & (is_last | tlast)):
                m.d.sync += Cat(place, is_last, self.mid_row).eq(0)
        is_cut = self.abandon & (self.mid_row | takes) | takes & tlast & ~is_last
        m.d.sync += self.dropped.eq(is_cut | self.flush & (self.holds_rows | takes & is_last))
        units = (word.bit_select(k * self.pitch, self.unit_bits) for k in range(self.word_units))
        m.d.comb += [ram.write.eq(takes), ram.write_address.eq(Cat(place, slot))]
        m.d.comb += ram.write_data.eq(Cat(units))
        with m.If(takes):
            label = word[8 * self.codec.label_byte % self.word_bits :][:8]
            m.d.sync += tags[slot].eq(Cat(self.codec.label_of(label), tlast | self.marks_rows))
        return takes & is_last

    def _play(self, m: Module, ram: Ram, tags: Array, rows_out: Signal, has_row: Value) -> Value:
        """Returns whether a slot has been read to its end."""
        advances = ~self.o.valid | self.o.ready
        fetches, cuts, ends, word, left = self._schedule(m, advances & has_row)
        with m.If(advances & has_row & ends):
            m.d.sync += rows_out.eq(rows_out + 1)

        def stage(value: Value, name: str, is_flag: bool = False) -> Signal:
            register = Signal(len(value), name=name, reset_less=not is_flag)
            with m.If(advances):
                m.d.sync += register.eq(value)
            if is_flag:
                with m.If(self.flush):
                    m.d.sync += register.eq(0)
            return register

        address = Cat(Cat(word, Const(0, 32))[: ceil_log2(self.words)], rows_out[:-1])
        read_address = stage(address, "address_read")
        read_ends = stage(has_row & ends, "read_ends_row", is_flag=True)
        m.d.comb += ram.read_address.eq(Mux(advances, address, read_address))

        lefts = self._lefts()
        window = Signal((self.beat_units + max(lefts)) * self.unit_bits, reset_less=True)
        with m.If(stage(has_row & fetches, "read_is_wanted") & advances):
            m.d.sync += window.eq(Cat(window, ram.read_data)[-len(window) :])
        tag = tags[read_address[-len(rows_out[:-1]) :]]
        tag = stage(Cat(tag[: len(self.o.p.label)], tag[len(self.o.p.label)] & read_ends), "window_tag")
        valid = stage(stage(has_row & cuts, "read_ends_beat", True), "window_has_beat", True)
        holds, beat_bits = self.filled.any() | valid, self.beat_units * self.unit_bits
        beat: Value = window[:beat_bits]
        if len(lefts) > 1:
            beat, grain = window, gcd(self.word_units, self.beat_units) * self.unit_bits
            for k, bit in enumerate(stage(stage(left, "read_left"), "window_left")):
                beat = Mux(bit, Cat(Const(0, grain << k), beat)[: len(window)], beat)
            beat, tag = stage(beat[-beat_bits:], "aligned_beat"), stage(tag, "aligned_tag")
            valid = stage(valid, "aligned_valid", is_flag=True)

        code_bits, width = self.units_a_code * self.unit_bits, self.core.config.input_format.width
        m.d.comb += [
            self.o.p.x.eq(Cat(fields(beat, self.core.lanes, width, code_bits))),
            Cat(self.o.p.label, self.o.p.tlast).eq(tag),
            self.o.valid.eq(valid),
            self.holds_rows.eq(holds | valid),
        ]
        return advances & read_ends

    def _lefts(self) -> set[int]:
        """The numbers of units that are left in the window behind a beat."""
        return {-end % self.word_units for end in accumulate([self.beat_units] * self.core.beats)}

    def _schedule(self, m: Module, steps: Value) -> tuple[Value, Value, Value, Value, Value]:
        """Whether this step fetches a word, cuts a beat and ends the row, its word, and the grains it leaves.

        As in Bresenham's line, the sign of one sum decides. A grain divides both a word and a beat.
        """
        grain = gcd(self.word_units, self.beat_units)
        gain, loss, beats = self.word_units // grain, self.beat_units // grain, self.core.beats
        always_fetches = gain <= loss
        count = -(-beats * loss // gain) if always_fetches else beats
        needed = loss - gain if always_fetches else loss
        surplus = Signal(range(-needed - 1, gain + 1), init=-needed)
        is_short = surplus[-1]
        fetches, cuts = (Const(1), ~is_short) if always_fetches else (is_short, Const(1))
        change = Mux(is_short, gain, gain - loss) if always_fetches else Mux(is_short, gain - loss, -loss)
        step, ends = Signal(range(count), name="step"), Signal(init=count == 1, name="last_step")
        word = step if always_fetches else Signal(range(self.words), name="word_out")
        with m.If(steps):
            m.d.sync += [step.eq(step + 1), ends.eq(step == count - 2), surplus.eq(surplus + change)]
            m.d.sync += word.eq(word + fetches)
        with m.If(steps & ends | self.flush):
            m.d.sync += [register.eq(register.init) for register in (step, ends, surplus, word)]
        left = (surplus + change + needed)[: (max(self._lefts()) // grain).bit_length()]
        return fetches, cuts, ends, word, left


class ResultWords(wiring.Component):
    """Gives out each result a word a clock, padded with zeros, with no latency and no copy of its own.

    `waiting` is the number of its words that have yet to leave.
    """

    def __init__(self, core: Core, word_bits: int) -> None:
        self.codec, self.word_bits = Codec(core), word_bits
        self.words = -(-32 * self.codec.result_words // word_bits)
        results = stream.Signature(result_layout(core))
        super().__init__(
            {"i": In(results), "o": Out(word_stream(word_bits)), "waiting": Out(range(self.words + 1))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        padded = Signal(self.words * self.word_bits)
        place, is_last = ring(m, self.words, self.o.valid & self.o.ready, "word_out")
        m.d.comb += [
            padded.eq(self.codec.result_bits(self.i.p)),
            self.o.p.word.eq(padded.word_select(place, self.word_bits) if self.words > 1 else padded),
            self.o.p.tlast.eq(self.i.p.tlast & is_last),
            self.o.valid.eq(self.i.valid),
            self.i.ready.eq(self.o.ready & is_last),
            self.waiting.eq(Mux(self.i.valid, self.words - place, 0)),
        ]
        return m
