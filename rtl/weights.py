"""The weights and the bias: where they are kept, and how an update changes them."""

import operator
from fractions import Fraction
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..model.config import Config
from ..model.formats import fraction_bits, signed_width
from . import arithmetic
from .pipeline import delay, delay_flag, quiet, select, times, tree, wrap
from .ports import Access, beat_count, beat_layout, pushed
from .ram import Cells, look_up


class WeightBank(wiring.Component):
    """Adds `y * round(rate * x)` to each weight, a beat a clock.

    A row is played to `row` before it is known to be a mistake, so that its steps are ready in time::

        cycle 0   a beat arrives
        cycle 1   x times the rate's numerator
        cycle 2   round, and invert for a negative label; `apply` and `keep` come with the first beat
        cycle 3   add, saturate or wrap, write

    Members
    -------
    index, weights : the weights of a beat, a cycle after its index.
    bias : the bias now.
    row : beats of whole rows, with no gap inside a row.
    apply : make this row's update.
    keep : copy the weights, as they are before this row, to the pocket.
    overflowed : one pulse for each update in which a weight or the bias left its range,
        `overflow_latency` cycles after the last write.
    clear, restore : load the starting weights, or the pocket. Reset clears too.
    busy : a clear or a restore is under way.
    host : the weights and then the bias, while no row is in flight.
    """

    APPLY_CYCLE = 2

    def __init__(self, config: Config, lanes: int) -> None:
        self.config, self.lanes, self.beats = config, lanes, beat_count(config, lanes)
        self._shape = signed(config.weight_format.width)
        self.overflow_latency = 2 + ceil_log2(lanes + 1)
        super().__init__(
            {
                "index": In(range(self.beats)),
                "weights": Out(data.ArrayLayout(self._shape, lanes)),
                "bias": Out(self._shape),
                "row": In(pushed(beat_layout(config, lanes))),
                "apply": In(1),
                "keep": In(1),
                "overflowed": Out(1),
                "clear": In(1),
                "restore": In(1),
                "busy": Out(1),
                "host": In(Access(config.features + 1, self._shape.width)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, beat = self.config, self.row.p
        sweeping, sweep_index, restoring = self._sweep(m)
        host_index, host_lane, host_go = self._locate(m)

        index = [Mux(self.row.valid, beat.index, Mux(sweeping, sweep_index, host_index))[: len(beat.index)]]
        for _ in range(3):
            index.append(delay(m, index[-1], name="index"))
        negative = delay(m, ~beat.positive, 2, "negative")
        subtract = delay(m, negative, name="subtract")
        loading = delay_flag(m, sweeping, 2, "loading")
        host_writes = delay_flag(m, host_go & self.host.write, 2, "host_writes")
        host_value = delay(m, Mux(loading, 0, self.host.write_data), name="host_value")
        continues = delay_flag(m, self.row.valid & (beat.index != 0), 2, "continues")
        applying, keeping = Signal(), Signal()
        m.d.sync += applying.eq(self.apply | applying & continues)
        m.d.sync += keeping.eq(self.keep | keeping & continues)

        values: list[Value] = []
        outside: list[Value] = []

        def column(step: Value, init: list[int], apply: Value, keep: Value) -> Cells:
            """One lane's weights, or the bias."""
            beats, lane = len(init), len(values)
            cells = Cells(m, self._shape, beats, index[3], f"weight{lane}" if lane < self.lanes else "bias")
            # A register after the RAM keeps it off the adder's path; two beats leave no cycle for one.
            value = delay(m, cells.read(index[1])) if beats > 2 else cells.read(index[2])
            step = delay(m, Mux(negative, ~step, step), name="step")
            total = arithmetic.add_with_carry(value, step, subtract)
            fitted, is_outside = arithmetic.fit(total, config.weight_format, config.overflow)

            loaded = host_value
            if any(init):
                loaded = Mux(delay(m, loading), look_up(m, self._shape, init, index[2]), loaded)
            if config.pocket:
                pocket = Cells(m, self._shape, beats, index[3], "pocket")
                m.d.comb += [pocket.write.eq(keep), pocket.data.eq(value)]
                loaded = Mux(restoring, pocket.read(index[2]), loaded)
            load = delay_flag(m, loading | host_writes & (host_lane == lane), name="load")
            m.d.comb += [cells.write.eq(apply | load), cells.data.eq(Mux(load, loaded, fitted))]
            values.append(value)
            outside.append(delay(m, apply & is_outside, name="outside"))
            return cells

        *init, bias_init = config.raw_init
        init += [0] * (self.beats * self.lanes - len(init))
        for lane in range(self.lanes):
            scaled = delay(m, times(delay(m, beat.x[lane], name="x"), config.step_scale.numerator))
            step = self._round(scaled, config.step_scale, config.max_step)
            cells = column(step, init[lane :: self.lanes], applying, keeping)
            m.d.comb += self.weights[lane].eq(cells.read(self.index))
        scale = config.bias_scale
        step = self._round(
            Const(scale.numerator, signed(scale.numerator.bit_length() + 1)), scale, int(scale) + 1
        )
        cells = column(step, [bias_init], delay_flag(m, self.apply), delay_flag(m, self.keep))
        m.d.comb += self.bias.eq(cells.read(self.index))

        self._report_overflow(m, outside, applying & ~continues)
        read_data, cycles = select(m, values, host_lane)
        m.d.comb += [self.host.read_data.eq(read_data), self.host.done.eq(delay_flag(m, host_go, 4 + cycles))]
        return m

    def _round(self, scaled: Value, scale: Fraction, largest: int) -> Value:
        step = arithmetic.round_right(scaled, fraction_bits(scale), self.config.rounding)
        return wrap(step, signed_width(-largest, largest))

    def _sweep(self, m: Module) -> tuple[Value, Value, Value]:
        """Walks the beats once for each clear or restore. RAM has no reset, so reset starts a walk too."""
        sweeping, index, restoring = Signal(init=1), Signal(range(self.beats)), Signal()
        with m.If(self.clear | self.restore):
            m.d.sync += [sweeping.eq(1), index.eq(0), restoring.eq(self.restore)]
        with m.Elif(sweeping):
            m.d.sync += [sweeping.eq(index != self.beats - 1), index.eq(index + 1)]
        with m.Elif(~self.busy):
            m.d.sync += restoring.eq(0)
        m.d.comb += self.busy.eq(sweeping | ~quiet(m, sweeping, 3))
        return sweeping, index, restoring

    def _locate(self, m: Module) -> tuple[Value, Value, Value]:
        """The beat and the lane of the host's index, and a pulse when its access may go ahead."""
        if self.beats == 1:
            index, lane = Const(0), delay(m, self.host.index)
        else:
            places = [divmod(j, self.lanes) for j in range(self.config.features)] + [(0, self.lanes)]
            indices, lanes = zip(*places, strict=True)
            index = delay(m, look_up(m, range(self.beats), indices, self.host.index))
            lane = delay(m, look_up(m, range(self.lanes + 1), lanes, self.host.index))
        waiting = Signal()
        m.d.sync += waiting.eq(self.host.request | waiting & self.busy)
        return index, lane, delay_flag(m, waiting & ~self.busy)

    def _report_overflow(self, m: Module, outside: list[Value], last_beat: Value) -> None:
        levels = ceil_log2(len(outside))
        in_flight = delay_flag(m, Const(1), levels + 1)  # reset does not clear the tree
        beat_overflows = tree(m, operator.or_, outside, levels) & in_flight
        row_ends = delay_flag(m, last_beat, levels + 1)
        earlier = Signal()
        m.d.sync += earlier.eq((earlier | beat_overflows) & ~row_ends)
        m.d.sync += self.overflowed.eq((earlier | beat_overflows) & row_ends)
