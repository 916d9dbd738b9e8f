"""The Gram band of stored rows, measured once and kept in RAM."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..schedule import Schedule
from .band import band_signature, sum_shape
from .pipeline import delay, delay_flag, wrap
from .ports import pushed
from .ram import Ram
from .verdict import tilted_shape

READ_CYCLES = 3  # block RAM is slow and far away: one to read, and two for the way here


class StoredBand(wiring.Component):
    """Costs no multiplier. The first time that row i updates, the trainer replays the rows behind it.

    Each of those is scored twice, before the update and after it, and the difference is the entry.

    Members
    -------
    partial, verdict, update : from the `Mac`'s members of these names.
    begins, span : forget the band of this many rows, as a run starts.
    row, verdict_row : the rows at the `Mac`'s input and at its verdict.
    replays : a replay starts now. Only one that directly follows its update can be measured.
    landed : the first replayed row is at `partial`.
    """

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._entry = schedule, sum_shape(schedule.mac, 1)
        rows, tilted = schedule.core.capacity, pushed(tilted_shape(schedule.core.config))
        super().__init__(
            {
                "partial": In(tilted),
                "verdict": In(tilted),
                "update": In(1),
                "begins": In(1),
                "span": In(range(rows + 1)),
                "row": In(range(rows)),
                "verdict_row": In(range(rows)),
                "replays": In(1),
                "landed": In(1),
                "band": Out(band_signature(schedule.mac)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages, band = self._schedule.mac, self.band
        word = data.StructLayout({"entries": data.ArrayLayout(self._entry, stages.stale_rows), "known": 1})
        m.submodules.entries = ram = Ram(word, self._schedule.core.capacity)

        wiping = Signal()
        m.d.comb += ram.read_address.eq(delay(m, self.row, stages.partial - READ_CYCLES, "sought_row"))
        unreadable = wiping | ram.write & (ram.write_address == ram.read_address)
        found = delay(m, ram.read_data, READ_CYCLES - 1, "found")
        m.d.comb += band.known.eq(found.known & delay(m, ~unreadable, READ_CYCLES, "readable"))
        m.d.comb += Cat(band.entries).eq(found.entries)
        measurable = delay(m, band.linear & ~band.known, name="measurable")
        self._fill(m, ram, wiping, wanted=delay_flag(m, self.update & measurable, name="wanted"))
        return m

    def _fill(self, m: Module, ram: Ram, wiping: Value, wanted: Value) -> None:
        shape, count = self._entry, self._schedule.mac.stale_rows
        armed = Signal()
        armed_row = Signal.like(self.row)
        row = Signal.like(self.row, name="measured_row")
        updated_row = delay(m, self.verdict_row, name="updated_row")
        with m.If(self.replays):
            m.d.sync += [armed.eq(wanted & ~wiping), armed_row.eq(updated_row)]

        # A wasted row comes round again exactly `wasted_rows` verdicts later.
        before = [
            Signal(shape, name=f"before{k}", reset_less=True) for k in range(self._schedule.wasted_rows)
        ]
        measured = [Signal(shape, name=f"measured{k}", reset_less=True) for k in range(count)]
        after = delay(m, wrap(self.partial.p, shape.width), name="after")
        progress = Signal(count)  # one-hot: the entry that this verdict measures
        with m.If(self.verdict.valid):
            m.d.sync += Cat(before).eq(Cat(*before[1:], self.verdict.p[: shape.width]))
            m.d.sync += Cat(measured).eq(Cat(*measured[1:], (after - before[0])[: shape.width]))
            m.d.sync += progress.eq(progress << 1)
        m.d.sync += ram.write.eq(self.verdict.valid & progress[-1])
        with m.If(self.landed & armed):
            m.d.sync += [progress.eq(1), row.eq(armed_row)]

        with m.If(self.begins):
            m.d.sync += [wiping.eq(1), row.eq(self.span - 1), ram.write.eq(1), progress.eq(0)]
        with m.Elif(wiping):
            m.d.sync += [wiping.eq(row != 0), row.eq(row - 1), ram.write.eq(row != 0)]
        m.d.comb += [
            ram.write_address.eq(row),
            ram.write_data.entries.eq(Cat(measured)),
            ram.write_data.known.eq(~wiping),
        ]
