"""Gram look-ahead: exact scores for the rows that are already in the pipeline when a mistake is found."""

import math
import operator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..model.numbers.formats import signed_width
from .blocks.pipeline import delay, delay_flag, tree, wrap
from .blocks.ram import Ram
from .mac import Mac

MAC_TAPS = ("operands", "partial", "verdict", "update", "correction")


class LookAhead(wiring.Component):
    """Works out the `correction` for a `Mac` that is fed stored rows in cyclic order.

    An update on row i adds a fixed amount, band[i][k], to the score of row i + k. The L rows behind a
    mistake were scored with the old weights, so adding band[i][1..L] to their scores makes them exact.

    The band costs no multiplier. The first time that row i is a mistake, the trainer replays the rows behind
    it. Each of those is scored twice, before the update and after it, and the difference is the entry.

    This holds only while updates are plain sums, so near the end of the weights' range nothing is corrected
    or measured, and every mistake is replayed.

    Members
    -------
    operands, partial, verdict, update, correction : to and from the `Mac`'s members of these names.
    begin, span : forget the band of this many rows, as a run starts.
    enable : the run is cyclic.
    row, verdict_row : the rows at the `Mac`'s input and at its verdict.
    covered : a mistake at the verdict needs no replay.
    replays : a replay starts now. Only one that directly follows its mistake can be measured.
    landed : the first replayed row is at `partial`.
    """

    def __init__(self, mac: Mac, rows: int, wasted_rows: int) -> None:
        self._mac, self._rows, self._wasted_rows = mac, rows, wasted_rows
        config = mac.config
        bias_step = math.ceil(config.bias_scale)
        self._largest_steps = [config.max_step] * mac.lanes + [bias_step]
        self._largest_entry = config.features * config.max_step * -config.input_format.min_code
        self._largest_entry += bias_step << config.bias_shift
        taps = {name: mac.signature.members[name].flip() for name in MAC_TAPS}
        own = {
            "begin": In(1),
            "span": In(range(rows + 1)),
            "enable": In(1),
            "row": In(range(rows)),
            "verdict_row": In(range(rows)),
            "covered": Out(1),
            "replays": In(1),
            "landed": In(1),
        }
        super().__init__(taps | own)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        entries = data.ArrayLayout(self._sum_shape(1), self._mac.stale_rows)
        m.submodules.band = band = Ram(data.StructLayout({"entries": entries, "known": 1}), self._rows)

        # Block RAM is slow and far away: a read takes a cycle, the way here two, and the mask one more.
        wiping = Signal()
        m.d.comb += band.read_address.eq(delay(m, self.row, self._mac.latency - 4, "band_row"))
        unreadable = wiping | band.write & (band.write_address == band.read_address)
        found = delay(m, band.read_data, 2, "found")
        known = found.known & delay(m, ~unreadable, 3)
        linear = self._is_linear(m)
        m.d.sync += self.covered.eq(known & linear)
        self._correct(m, [delay(m, Mux(known & linear, entry, 0), name="entry") for entry in found.entries])
        self._fill(m, band, wiping, wanted=delay_flag(m, self.update & delay(m, linear & ~known)))
        return m

    def _sum_shape(self, entries: int) -> Shape:
        """Holds a sum of band entries. It need be no wider than a score, since sums may wrap."""
        largest = entries * self._largest_entry
        return signed(min(signed_width(-largest, largest), len(self.correction)))

    def _is_linear(self, m: Module) -> Value:
        """Whether the row at `partial` and those before it can all update with no overflow."""
        near = []
        for weight, step in zip(self.operands["values"], self._largest_steps, strict=True):
            top = weight[ceil_log2((self._mac.stale_rows + 1) * step) :]
            is_near = (top[:-1] == (~top[-1]).replicate(len(top) - 1)) if len(top) > 1 else Const(1)
            near.append(is_near)
        pairs = [Cat(near[i : i + 2]).any() for i in range(0, len(near), 2)]
        cycles = self._mac.latency - Mac.OPERAND_CYCLE - 2
        beat_is_near = tree(m, operator.or_, [delay(m, pair, name="near") for pair in pairs], cycles - 1)
        linear = Signal(reset_less=True)
        m.d.sync += linear.eq(Mux(delay(m, self.operands.first, cycles), self.enable, linear) & ~beat_is_near)
        return linear

    def _correct(self, m: Module, entries: list[Value]) -> None:
        """A transposed filter: `owed[k]` is what the updates so far owe to the score k + 1 rows on."""
        count = len(entries)
        owed = [Signal(self._sum_shape(count - k), name=f"owed{k}") for k in range(count)]
        behind = [*owed[1:], Const(0)]
        with m.If(self.verdict.valid):
            for debt, later, entry in zip(owed, behind, entries, strict=True):
                m.d.sync += debt.eq(Mux(self.update, later + entry, later))
        if self._mac.beats > 1:
            m.d.comb += self.correction.eq(owed[0])
        else:  # the very next row is due in this cycle, so it cannot wait for the register
            m.d.comb += self.correction.eq(behind[0] + Mux(self.update, entries[0], 0))

    def _fill(self, m: Module, band: Ram, wiping: Value, wanted: Value) -> None:
        shape, count = self._sum_shape(1), self._mac.stale_rows
        armed = Signal()
        armed_row = Signal.like(self.row)
        row = Signal.like(self.row)
        mistake_row = delay(m, self.verdict_row)
        with m.If(self.replays):
            m.d.sync += [armed.eq(wanted & ~wiping), armed_row.eq(mistake_row)]

        # A wasted row comes round again exactly `wasted_rows` verdicts later.
        before = [Signal(shape, name="before", reset_less=True) for _ in range(self._wasted_rows)]
        measured = [Signal(shape, name="measured", reset_less=True) for _ in range(count)]
        after = delay(m, wrap(self.partial.p, shape.width), name="after")
        progress = Signal(count)  # one-hot: the entry that this verdict measures
        with m.If(self.verdict.valid):
            m.d.sync += Cat(before).eq(Cat(*before[1:], self.verdict.p[: shape.width]))
            m.d.sync += Cat(measured).eq(Cat(*measured[1:], (after - before[0])[: shape.width]))
            m.d.sync += progress.eq(progress << 1)
        m.d.sync += band.write.eq(self.verdict.valid & progress[-1])
        with m.If(self.landed & armed):
            m.d.sync += [progress.eq(1), row.eq(armed_row)]

        with m.If(self.begin):
            m.d.sync += [wiping.eq(1), row.eq(self.span - 1), band.write.eq(1), progress.eq(0)]
        with m.Elif(wiping):
            m.d.sync += [wiping.eq(row != 0), row.eq(row - 1), band.write.eq(row != 0)]
        m.d.comb += [
            band.write_address.eq(row),
            band.write_data.entries.eq(Cat(measured)),
            band.write_data.known.eq(~wiping),
        ]
