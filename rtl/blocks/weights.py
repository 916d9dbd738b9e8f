"""The weights and the bias: where they are kept, and how an update changes them."""

import math
import operator
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.numbers.config import Config
from ...model.numbers.formats import fraction_bits, signed_width
from . import arithmetic
from .pipeline import delay, delay_flag, quiet, select, times, tree, wrap
from .ports import Access, beat_count, beat_layout, pushed
from .ram import look_up
from .weight_lane import Column, control_layout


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
        negative = delay(m, ~beat.positive, 2, "negative")
        loading = delay_flag(m, sweeping, 2, "loading")
        host_writes = delay_flag(m, host_go & self.host.write, 2, "host_writes")

        control = Signal(control_layout(config, self.beats), reset_less=True)
        index = Mux(self.row.valid, beat.index, Mux(sweeping, sweep_index, host_index))
        m.d.sync += [now.eq(then) for now, then in zip(control.index, [index, *control.index], strict=False)]
        m.d.sync += [
            control.subtract.eq(negative),
            control.clearing.eq(loading),
            control.restoring.eq(restoring),
        ]
        m.d.sync += control.host_value.eq(Mux(loading, 0, self.host.write_data))

        # The verdict comes with a row's first beat. The bias acts on it once, and the lanes for every beat.
        continues = delay_flag(m, self.row.valid & (beat.index != 0), 2, "continues")
        applying = Signal()
        keeping = Signal()
        m.d.sync += applying.eq(self.apply | applying & continues)
        m.d.sync += keeping.eq(self.keep | keeping & continues)
        once = delay_flag(m, self.apply, name="applying_bias"), delay_flag(m, self.keep, name="keeping_bias")

        columns = []
        for lane, (step, init) in enumerate(self._steps_and_starts(m)):
            is_bias = lane == self.lanes
            column = Column(config, init, len(step), control.shape())
            m.submodules["bias" if is_bias else f"lane{lane}"] = column
            columns.append(column)
            m.d.comb += [
                column.control.eq(control),
                column.step.eq(delay(m, Mux(negative, ~step, step), name="step")),
                Cat(column.apply, column.keep).eq(Cat(once if is_bias else (applying, keeping))),
                column.load.eq(delay_flag(m, loading | host_writes & (host_lane == lane), name="load")),
                column.read_index.eq(self.index),
                (self.bias if is_bias else self.weights[lane]).eq(column.read_value),
            ]

        self._report_overflow(m, [column.overflowed for column in columns], applying & ~continues)
        read_data, cycles = select(m, [column.value for column in columns], host_lane)
        m.d.comb += [self.host.read_data.eq(read_data), self.host.done.eq(delay_flag(m, host_go, 4 + cycles))]
        return m

    def _steps_and_starts(self, m: Module) -> Iterator[tuple[Value, list[int]]]:
        """For each lane and then the bias: its rounded step in cycle 2, and its starting weights."""
        config = self.config
        *init, bias_init = config.raw_init
        init += [0] * (self.beats * self.lanes - len(init))
        for lane in range(self.lanes):
            x = delay(m, self.row.p.x[lane], name="x")
            scaled = delay(m, times(x, config.step_scale.numerator), name="scaled")
            yield self._round(scaled, config.step_scale, config.max_step), init[lane :: self.lanes]
        scale = config.bias_scale
        scaled = Const(scale.numerator, signed(scale.numerator.bit_length() + 1))
        yield self._round(scaled, scale, math.ceil(scale)), [bias_init]

    def _round(self, scaled: Value, scale: Fraction, largest: int) -> Value:
        step = arithmetic.round_right(scaled, fraction_bits(scale), self.config.rounding)
        return wrap(step, signed_width(-largest, largest))

    def _sweep(self, m: Module) -> tuple[Value, Value, Value]:
        """Walks the beats once for each clear or restore. RAM has no reset, so reset starts a walk too."""
        sweeping = Signal(init=1)
        index = Signal(range(self.beats))
        restoring = Signal()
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
