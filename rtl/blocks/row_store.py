"""The block RAM that holds the rows, and the cursor that plays them."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..core import Core
from .pipeline import delay, delay_flag, times
from .ports import beat_layout, cursor_layout, pushed
from .ram import Ram


class Span:
    """A count of rows that cursors go round. It must hold still from two cycles before they move."""

    def __init__(self, m: Module, count: Value) -> None:
        self._m = m
        self._single = delay(m, count == 1, name="single_row")
        self._penultimate = delay(m, (count - 2)[: len(count)], name="penultimate_row")

    def rewind(self, cursor: Any) -> None:
        self._m.d.sync += [cursor.row.eq(0), cursor.last.eq(self._single)]

    def advance(self, cursor: Any) -> None:
        m = self._m
        with m.If(cursor.last):
            self.rewind(cursor)
        with m.Else():
            m.d.sync += [cursor.row.eq(cursor.row + 1), cursor.last.eq(cursor.row == self._penultimate)]


class RowStore(wiring.Component):
    """Keeps rows, and plays them round and round, a beat a clock, from wherever it is sent.

    With `queueing` it is a queue of `queue_rows` rows instead, and plays each row once it is whole. Rows stay
    in the queue until `oldest` has passed them, so they can be played again.

    Members
    -------
    i : beats to store. `count` rows are whole; one past the capacity is dropped, with a `too_many` pulse.
    empty : forget every row.
    has_room : the queue can take the rows that are on their way.
    span : how many rows to go round.
    jump, target : play from `target` once the present row is out.
    halt : play no row after the present one.
    playing, row_ends : a beat is being fetched, and it is its row's last.
    o, row, landed : the beat fetched `LATENCY` cycles ago, its row, and whether a jump landed on that row.
    """

    LATENCY = 2

    def __init__(self, core: Core, queue_rows: int = 1) -> None:
        self.core, self.queue_rows = core, queue_rows
        self.rows = max(core.capacity, queue_rows)
        beats = pushed(beat_layout(core.config, core.lanes))
        super().__init__(
            {
                "i": In(beats),
                "count": Out(range(self.rows + 1)),
                "too_many": Out(1),
                "empty": In(1),
                "queueing": In(1),
                "oldest": In(range(self.rows)),
                "has_room": Out(1),
                "span": In(range(self.rows + 1)),
                "jump": In(1),
                "target": In(cursor_layout(self.rows)),
                "halt": In(1),
                "playing": Out(1),
                "row_ends": Out(1),
                "o": Out(beats),
                "row": Out(range(self.rows)),
                "landed": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stored = dict(self.i.p.shape().members)
        del stored["index"]
        m.submodules.rows = ram = Ram(data.StructLayout(stored), self.rows * self.core.beats)
        self._write(m, ram)
        self._play(m, ram)
        return m

    def _address(self, m: Module, row: Value, index: Value) -> Value:
        return delay(m, (times(row, self.core.beats) + index)[: len(row) + len(index)], name="address")

    def _in_queue(self, row: Value) -> Value:
        return row[: self.queue_rows.bit_length() - 1]

    def _write(self, m: Module, ram: Ram) -> None:
        full = Signal()
        m.d.comb += [
            ram.write.eq(delay_flag(m, self.i.valid & ~full)),
            ram.write_address.eq(self._address(m, self.count, self.i.p.index)),
            ram.write_data.eq(delay(m, self.i.p, name="beat")),
        ]
        row_ends = self.i.valid & (self.i.p.index == self.core.beats - 1)
        m.d.sync += self.too_many.eq(row_ends & full)
        with m.If(self.empty):
            m.d.sync += [self.count.eq(0), full.eq(0)]
        with m.Elif(row_ends & ~full):
            m.d.sync += self.count.eq(Mux(self.queueing, self._in_queue(self.count + 1), self.count + 1))
            m.d.sync += full.eq(~self.queueing & (self.count == self.core.capacity - 1))
        queued = delay(m, self._in_queue(self.count - self.oldest), name="queued")
        m.d.comb += self.has_room.eq(queued < self.queue_rows - 4)

    def _play(self, m: Module, ram: Ram) -> None:
        span = Span(m, self.span)
        cursor = Signal(self.target.shape())
        index = Signal(range(self.core.beats))
        running = Signal()
        jump_waits = Signal()
        landed = Signal()
        starved = self.queueing & (self._in_queue(cursor.row) == self._in_queue(self.count))
        m.d.comb += self.playing.eq((index != 0) | running & ~starved)
        m.d.comb += self.row_ends.eq(self.playing & (index == self.core.beats - 1))
        m.d.sync += index.eq(Mux(self.row_ends, 0, index + self.playing))

        may_jump = self.row_ends | ~self.playing if self.core.beats > 1 else 1
        m.d.sync += jump_waits.eq((self.jump | jump_waits) & ~Value.cast(may_jump))
        with m.If(self.halt):
            m.d.sync += running.eq(0)
        with m.If((self.jump | jump_waits) & may_jump):
            m.d.sync += [cursor.eq(self.target), running.eq(1), landed.eq(1)]
        with m.Elif(self.row_ends):
            span.advance(cursor)
            m.d.sync += landed.eq(0)

        m.d.comb += [
            ram.read_address.eq(self._address(m, cursor.row, index)),
            self.o.p.eq(ram.read_data),
            self.o.p.index.eq(delay(m, index, self.LATENCY)),
            self.o.valid.eq(delay_flag(m, self.playing, self.LATENCY)),
            self.row.eq(delay(m, cursor.row, self.LATENCY, "row")),
            self.landed.eq(delay_flag(m, landed & self.row_ends, self.LATENCY)),
        ]
