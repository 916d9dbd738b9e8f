"""The memories that hold rows, and the cursor that plays them."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..core import Core
from ..schedule import FETCH_CYCLES
from .pipeline import delay, delay_flag, quiet, ring, times
from .ports import beat_layout, cursor_layout, labelled_layout, pushed
from .ram import RegisteredRam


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
    """Plays rows round and round, a beat a clock and a turn for each plane, from wherever it is sent.

    The rows are the stored ones or, while `queueing`, those of a queue beside them. The queue plays each row
    once it is whole, and keeps it until `oldest` has passed it, so that it can be played again.

    A store that is `in_step` starts rows only a whole number of rows' times apart.

    Members
    -------
    i : beats. `count` rows are stored; one past the capacity is dropped, with a `too_many` pulse. A stray
        row is queued but never stored.
    empty : forget the stored rows.
    newest, has_room : where the queue's next row goes, and that it can take those on their way.
    span : how many rows to go round.
    jump, target : play from `target` once the present row is out.
    halt : play no row after the present one.
    row_ends : the last beat of a row is being fetched.
    o, tag : the beat fetched `FETCH_CYCLES` ago, and what goes with its row. `landed` marks the end of the
        first turn after a jump.
    idle : nothing is being fetched.
    """

    def __init__(self, core: Core, queue_rows: int = 0, in_step: bool = False) -> None:
        self.core, self.queue_rows, self._in_step = core, queue_rows, in_step
        self.rows = max(core.capacity, queue_rows)
        rows = labelled_layout(core.config, core.lanes)
        self._word = data.StructLayout(
            {name: shape for name, shape in rows.members.items() if name != "index"}
        )
        tag = {"row": range(self.rows), "tlast": 1, "stray": rows.members["stray"]}
        self._last_whole = Signal(range(queue_rows or 1), name="last_whole")
        super().__init__(
            {
                "i": In(pushed(rows)),
                "count": Out(range(core.capacity + 1)),
                "too_many": Out(1),
                "empty": In(1),
                "queueing": In(1),
                "newest": Out(range(queue_rows or 1)),
                "oldest": In(range(queue_rows or 1)),
                "has_room": Out(1),
                "span": In(range(self.rows + 1)),
                "jump": In(1),
                "target": In(cursor_layout(self.rows)),
                "halt": In(1),
                "row_ends": Out(1),
                "o": Out(pushed(beat_layout(core.config, core.lanes))),
                "tag": Out(data.StructLayout(tag)),
                "landed": Out(1),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        row, index, plane = self._play(m)
        beat = delay(m, self.i.p, name="beat")
        row_ends = self.i.valid & (self.i.p.index == self.core.beats - 1)

        def memory(name: str, rows: int, writes: Value, write_row: Value) -> Value:
            m.submodules[name] = ram = RegisteredRam(self._word, rows * self.core.beats)
            m.d.comb += [
                ram.write.eq(delay_flag(m, self.i.valid & writes, name=f"{name}_write")),
                ram.write_address.eq(delay(m, _address(rows, write_row, self.i.p.index), name=f"{name}_to")),
                ram.write_data.eq(beat),
                ram.read_address.eq(delay(m, _address(rows, row, index), name=f"{name}_from")),
            ]
            return ram.read_data

        words = []
        if self.queue_rows:
            self._enqueue(m, row_ends)
            words.append(memory("queue", self.queue_rows, self.queueing, self.newest))
        if self.core.capacity:
            words.append(memory("rows", self.core.capacity, self._store(m, row_ends), self.count))
        word = self._word(Mux(self.queueing, *words)) if len(words) > 1 else words[0]

        plane = delay(m, plane, FETCH_CYCLES, "plane")
        m.d.comb += [
            self.o.p.x.eq(word.x),
            self.o.p.positive.eq(
                word.label if self.core.config.planes == 1 else ~word.stray & (word.label == plane)
            ),
            self.o.p.index.eq(delay(m, index, FETCH_CYCLES, "index")),
            self.o.p.plane.eq(plane),
            self.tag.eq(Cat(delay(m, row, FETCH_CYCLES, "row"), word.tlast, word.stray)),
        ]
        return m

    def _store(self, m: Module, row_ends: Value) -> Value:
        """Counts the stored rows, and returns whether a beat goes among them."""
        full = Signal()
        arrives = row_ends & ~self.queueing & ~self.i.p.stray.any()
        m.d.sync += self.too_many.eq(arrives & full)
        with m.If(self.empty):
            m.d.sync += [self.count.eq(0), full.eq(0)]
        with m.Elif(arrives & ~full):
            m.d.sync += [self.count.eq(self.count + 1), full.eq(self.count == self.core.capacity - 1)]
        return ~self.queueing & ~full

    def _enqueue(self, m: Module, row_ends: Value) -> None:
        m.d.sync += self.newest.eq(Mux(self.queueing, self.newest + row_ends, 0))
        with m.If(row_ends):
            m.d.sync += self._last_whole.eq(self.newest)
        queued = delay(m, (self.newest - self.oldest)[: len(self.newest)], name="queued")
        on_their_way = 3  # while the count, the difference and `ready` each take a cycle
        m.d.comb += self.has_room.eq(queued < self.queue_rows - on_their_way)

    def _play(self, m: Module) -> tuple[Value, Value, Value]:
        """The row, the beat and the plane that are being fetched."""
        span = Span(m, self.span)
        cursor = Signal(self.target.shape())
        running = Signal()
        playing = Signal()
        jump_waits = Signal()
        landed = Signal(name="after_jump")
        moves = Const(1) if self._in_step else playing
        index, last_index = ring(m, self.core.beats, moves, "beat_index")
        plane, last_plane = ring(m, self.core.config.planes, moves & last_index, "turn")

        may_start = Signal()
        may_jump = Const(1)
        if self.core.row_cycles == 1:
            m.d.comb += [playing.eq(may_start), self.row_ends.eq(may_start)]
        else:
            in_row = delay_flag(m, playing & ~self.row_ends, name="in_row")
            on_time = ~delay_flag(m, ~(last_index & last_plane), name="off_step") if self._in_step else 1
            m.d.comb += [
                playing.eq(in_row | may_start & on_time),
                self.row_ends.eq(in_row & last_index & last_plane),
            ]
            may_jump = self.row_ends | ~playing

        def prepare(runs: Value, row: Value, unless_at: Value) -> None:
            """Whether the next row is there to play is worked out a cycle ahead."""
            is_starved = self.queueing & (row[: len(unless_at)] == unless_at)
            m.d.sync += [running.eq(runs), may_start.eq(runs & ~is_starved)]

        m.d.sync += jump_waits.eq((self.jump | jump_waits) & ~may_jump)
        with m.If((self.jump | jump_waits) & may_jump):
            m.d.sync += [cursor.eq(self.target), landed.eq(1)]
            prepare(Const(1), self.target.row, self.newest)
        with m.Else():
            with m.If(self.row_ends):
                span.advance(cursor)
                prepare(running & ~self.halt, cursor.row, self._last_whole)
            with m.Else():
                prepare(running & ~self.halt, cursor.row, self.newest)
            with m.If(playing & last_index):
                m.d.sync += landed.eq(0)

        m.d.comb += [
            self.o.valid.eq(delay_flag(m, playing, FETCH_CYCLES, "fetched")),
            self.landed.eq(delay_flag(m, landed & playing & last_index, FETCH_CYCLES, "landing")),
            self.idle.eq(quiet(m, self.jump | playing, FETCH_CYCLES, "fetching")),
        ]
        return cursor.row, index, plane


def _address(rows: int, row: Value, index: Value) -> Value:
    """`index * rows + row`. The powers of two in `rows` need no adder."""
    low = (rows & -rows).bit_length() - 1
    high = index if rows == 1 << low else times(index, rows >> low) + row[low:]
    return Cat(row[:low], high)
