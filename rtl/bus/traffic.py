"""The two ways in and the two ways out of an engine: the row and result registers, and the streams."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..blocks.pipeline import delay_flag, fields
from ..blocks.streams import result_layout, row_stream
from ..core import Core
from .codec import Codec
from .converter import ResultWords, RowBuffer, word_stream
from .register_map import REGISTER_ROWS

STREAM_ROWS = 4  # enough for a row a clock


class TrafficPort(wiring.Signature):
    """`Traffic` as the register file sees it.

    Members
    -------
    push, row_word : a word written to ROW. `room` says how many rows may be.
    pop, result_word : a word read from RESULT. `waiting` says how many may be.
    trains, hold, poll : what SETUP says.
    start, stop, clear_rows, drop_row : the commands. `end_run` is STOP as the engine should hear it.
    done, mid_row : the engine's own.
    fence : a write to SETUP or CONTROL is under way. It waits for `settled`.
    dropped : a row was dropped.
    """

    def __init__(self) -> None:
        pulses = ("push", "pop", "start", "stop", "clear_rows", "drop_row", "done")
        asks = dict.fromkeys((*pulses, "trains", "hold", "poll", "mid_row", "fence"), 1) | {"row_word": 32}
        answers = {"room": 2, "waiting": 8, "result_word": 32, "end_run": 1, "settled": 1, "dropped": 1}
        super().__init__({k: Out(v) for k, v in asks.items()} | {k: In(v) for k, v in answers.items()})


def stream_ports(core: Core) -> dict[str, wiring.Member]:
    codec = Codec(core)
    return {
        "row_stream": In(word_stream(8 * codec.beat_bytes)),
        "result_stream": Out(word_stream(32 * codec.result_beat_words)),
    }


class Traffic(wiring.Component):
    """Rows from both ways reach the engine whole. A run's results leave by the way that its START chose.

    A buffer takes words only while the engine stores rows or runs a stream, and no command overtakes the
    rows in it: while idle a write to SETUP or CONTROL waits for them, and in a stream STOP does. A whole
    row that is still there at a START, a second STOP or the end of a run is dropped, and flagged.
    """

    def __init__(self, core: Core, has_streams: bool) -> None:
        self.core, self.has_streams = core, has_streams
        members = {"host": In(TrafficPort()), "beats": Out(row_stream(core))}
        members["results"] = In(stream.Signature(result_layout(core)))
        super().__init__(members | (stream_ports(core) if has_streams else {}))

    def elaborate(self, platform: Any) -> Module:
        m, host = Module(), self.host
        running, streaming, polled, stop_asked, stop_passed = (
            Signal(name=name) for name in ("running", "streaming", "polled", "stop_asked", "stop_passed")
        )
        stores = host.trains & ~host.hold & ~running
        stops_again = delay_flag(m, host.stop & stop_asked, name="stops_again")
        gives_up = delay_flag(m, host.stop & stop_asked | host.done, name="gives_up")
        with m.If(delay_flag(m, host.done, name="run_ended")):
            m.d.sync += Cat(running, streaming, stop_asked).eq(0)
        with m.Elif(host.stop & running):
            m.d.sync += stop_asked.eq(1)
        with m.If(host.start):
            m.d.sync += [running.eq(1), streaming.eq(~host.trains), polled.eq(host.poll)]
        flushes = host.start | host.clear_rows | gives_up
        is_open = stores | streaming & ~stop_asked

        m.submodules.written_rows = written = RowBuffer(self.core, 32, REGISTER_ROWS, marks_rows=True)
        m.d.comb += [
            written.i.valid.eq(host.push),
            written.i.p.word.eq(host.row_word),
            written.accept.eq(1),
            written.abandon.eq(delay_flag(m, host.drop_row | host.stop | flushes, name="abandons_row")),
            host.room.eq(Mux(delay_flag(m, is_open, name="is_open"), REGISTER_ROWS - written.filled, 0)),
        ]
        buffers, is_fenced, is_blocked, is_unfinished = [written], 1, 0, 0
        if not self.has_streams:
            wiring.connect(m, written.o, wiring.flipped(self.beats))
        elif self.core.stream_bits:
            m.submodules.streamed_rows = streamed = RowBuffer(self.core, self.core.stream_bits, STREAM_ROWS)
            wiring.connect(m, wiring.flipped(self.row_stream), streamed.i)
            may_begin = delay_flag(m, is_open & ~host.fence, name="may_begin")
            may_go_on = delay_flag(m, (stores | streaming) & ~host.fence, name="may_go_on")
            m.d.comb += streamed.accept.eq(may_begin | may_go_on & streamed.mid_row)
            m.d.comb += streamed.abandon.eq(host.clear_rows | stops_again)
            self._merge(m, written.o, streamed.o)
            buffers.append(streamed)
            is_fenced = host.fence & delay_flag(m, host.fence, name="was_fenced")
            is_unfinished = streamed.mid_row
        else:
            by_registers = self._merge(m, written.o, self._plain_beats(m))
            # The sender may never finish its row, and the bus must not wait for that.
            is_blocked = delay_flag(m, host.mid_row, name="was_mid_row") & ~by_registers

        holds_rows = Cat(buffer.holds_rows for buffer in buffers).any()
        m.d.comb += [buffer.flush.eq(flushes) for buffer in buffers]
        m.d.comb += host.dropped.eq(Cat(buffer.dropped for buffer in buffers).any())
        m.d.sync += host.settled.eq(is_fenced & (~(stores & holds_rows) | is_blocked))

        passes_stop = stop_asked & ~stop_passed & ~(holds_rows | is_unfinished)
        m.d.sync += stop_passed.eq(stop_asked & stop_passed | passes_stop)
        # The engine abandons a row at its own second STOP, so that one lasts two cycles.
        m.d.sync += host.end_run.eq(passes_stop | host.stop & stop_asked | stops_again)
        self._route_results(m, polled)
        return m

    def _plain_beats(self, m: Module) -> Any:
        """With no `stream_bits`, a word of the stream is a beat, and needs no buffer."""
        codec, word = Codec(self.core), self.row_stream.p.word
        beats = row_stream(self.core).create(path=("streamed",))
        pitch, width = 8 * codec.field_bytes, self.core.config.input_format.width
        m.d.comb += [
            beats.p.x.eq(Cat(fields(word, self.core.lanes, width, pitch))),
            beats.p.label.eq(codec.label_of(word[-8:])),
            beats.p.tlast.eq(self.row_stream.p.tlast),
            beats.valid.eq(self.row_stream.valid),
            self.row_stream.ready.eq(beats.ready),
        ]
        return beats

    def _merge(self, m: Module, written: Any, streamed: Any) -> Value:
        """Between rows, one from the registers goes first. Returns whether they have the engine."""
        by_registers = Signal()
        with m.If(~self.host.mid_row):
            m.d.sync += by_registers.eq(written.valid)
        m.d.comb += [
            self.beats.payload.eq(Mux(by_registers, written.payload, streamed.payload)),
            self.beats.valid.eq(Mux(by_registers, written.valid, streamed.valid)),
            written.ready.eq(self.beats.ready & by_registers),
            streamed.ready.eq(self.beats.ready & ~by_registers),
        ]
        return by_registers

    def _route_results(self, m: Module, polled: Value) -> None:
        host, results = self.host, self.results
        m.submodules.read_results = read = ResultWords(self.core, 32)
        m.d.comb += [
            read.o.ready.eq(host.pop),
            host.result_word.eq(read.o.p.word),
            host.waiting.eq(read.waiting),
        ]
        if not self.has_streams:
            wiring.connect(m, wiring.flipped(results), read.i)
            return
        m.submodules.sent_results = sent = ResultWords(self.core, len(self.result_stream.p.word))
        wiring.connect(m, sent.o, wiring.flipped(self.result_stream))
        m.d.comb += [read.i.payload.eq(results.payload), read.i.valid.eq(results.valid & polled)]
        m.d.comb += [sent.i.payload.eq(results.payload), sent.i.valid.eq(results.valid & ~polled)]
        m.d.comb += results.ready.eq(Mux(polled, read.i.ready, sent.i.ready))
