"""The weights and the bias: where they are kept, and how an update changes them."""

import operator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.numbers.config import Config
from .pipeline import delay, delay_flag, divide, fields, quiet, ring, select, tree
from .ports import HostPort, beat_count, beat_layout, pushed
from .steps import bias_step, step_of
from .weight_lanes import LUT_RAM_DEPTH, PLACE_STAGES, WeightLanes, control_layout

BLOCK_RAM_BITS = 36  # the widest word of one block. Lanes share it, or most of each block would lie idle.


def upkeep_members(config: Config) -> dict[str, wiring.Member]:
    """The members of a `WeightBank` that are for the owner of its `Mac`."""
    host = HostPort(config.features + 1, config.weight_format.width, config.planes)
    inputs = dict.fromkeys(("keep", "clear", "restore"), In(1))
    return {**inputs, "busy": Out(1), "overflowed": Out(1), "host": In(host)}


class WeightBank(wiring.Component):
    """Adds `y * round(rate * x)` to each weight, a beat a clock.

    A row is played to `row` before it is known to update, so that its steps are ready in time::

        cycle 0   a beat arrives
        cycle 1   x times the rate's numerator
        cycle 2   round, and invert for a negative label; `apply` and `keep` come with the first beat
        cycle 3   add, saturate or wrap, write

    Members
    -------
    lookup, weights, bias : the place of a beat, and its weights a cycle later. A lone bias is always there.
    row : beats of whole rows, with no gap inside a row. Built without `learns`, the bank ignores them.
    apply : make this row's update.
    keep : copy the weights, as they are before this row, to the pocket.
    overflowed : one pulse for each update in which a weight or the bias left its range,
        `overflow_latency` cycles after the last write.
    idle : no row is in the bank.
    clear, restore : while idle, load the starting weights, or the pocket. Reset clears too.
    busy : a clear or a restore is under way.
    host : while idle, each plane's weights and then its bias.
    """

    APPLY_CYCLE, WRITE_CYCLE = 2, 3

    def __init__(self, config: Config, lanes: int, learns: bool = True) -> None:
        self.config, self.lanes, self.learns, self.beats = config, lanes, learns, beat_count(config, lanes)
        self._place = data.StructLayout({"index": range(self.beats), "plane": range(config.planes)})
        self.overflow_latency = 2 + ceil_log2(lanes + 1)
        weight = signed(config.weight_format.width)
        super().__init__(
            {
                "lookup": In(pushed(self._place)),
                "weights": Out(weight).array(lanes),
                "bias": Out(weight),
                "row": In(pushed(beat_layout(config, lanes))),
                "apply": In(1),
                "idle": Out(1),
                **upkeep_members(config),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, beat = self.config, self.row.p
        sweeping, sweep_place, restoring = self._sweep(m)
        host_place, host_lane, host_go = self._locate(m)
        in_row = delay_flag(m, self.row.valid, self.APPLY_CYCLE, "in_row")
        negative = delay(m, self.row.valid & ~beat.positive, self.APPLY_CYCLE, "negative")
        loading = delay_flag(m, sweeping, self.APPLY_CYCLE, "loading")
        host_writes = delay_flag(m, host_go & self.host.write, self.APPLY_CYCLE, "host_writes")

        places = Signal(data.ArrayLayout(self._place, PLACE_STAGES), reset_less=True)
        place = Mux(self.row.valid, Cat(beat.index, beat.plane), Mux(sweeping, sweep_place, host_place))
        m.d.sync += [now.eq(then) for now, then in zip(places, [place, *places], strict=False)]
        read_place = (
            self.lookup.p if self.learns else self._place(Mux(self.lookup.valid, self.lookup.p, places[0]))
        )
        control = Signal(control_layout(config), reset_less=True)
        m.d.sync += [
            control.subtract.eq(negative),
            control.clearing.eq(loading),
            control.restoring.eq(restoring),
            control.host_value.eq(Mux(loading, 0, self.host.write_data)),
        ]

        # The verdict comes with a row's first beat. The bias acts on it once, and the lanes for every beat.
        continues = delay_flag(m, self.row.valid & (beat.index != 0), self.APPLY_CYCLE, "continues")
        applying = Signal()
        keeping = Signal()
        m.d.sync += applying.eq(self.apply | applying & continues)
        m.d.sync += keeping.eq(self.keep | keeping & continues)
        once = delay_flag(m, self.apply, name="applying_bias"), delay_flag(m, self.keep, name="keeping_bias")

        values, outside, x = [], [], fields(beat.x, self.lanes, config.input_format.width)
        for lanes in self._groups():
            is_bias = lanes == [self.lanes]
            steps = [self._step(m, x, lane) for lane in lanes if self.learns]
            group = WeightLanes(config, self._starts(lanes), self.beats * config.planes, len(Cat(steps[:1])))
            m.submodules["bias_lane" if is_bias else f"lane{lanes[0]}"] = group
            for port, step, lane in zip(group.steps, steps, lanes, strict=False):
                signed_step = Mux(negative, ~step, Mux(in_row, step, 0) if len(lanes) > 1 else step)
                m.d.comb += port.eq(delay(m, signed_step, name=f"step{lane}"))
            loads = Cat(loading | host_writes & (host_lane == lane) for lane in lanes)
            m.d.comb += [
                group.control.eq(control),
                group.places.eq(Cat(each.plane if is_bias else each for each in places)),
                group.read_place.eq(read_place.plane if is_bias else read_place),
                Cat(group.apply, group.keep).eq(Cat(once if is_bias else (applying, keeping))),
                group.load.eq(delay_flag(m, loads, name=f"load{lanes[0]}")),
                Cat(self.bias if is_bias else self.weights[lanes[0] : lanes[-1] + 1]).eq(group.read_values),
            ]
            values.extend(group.values)
            outside.extend(group.overflowed)

        self._report_overflow(m, outside, applying & ~continues)
        m.d.comb += self.idle.eq(
            quiet(m, self.row.valid, self.WRITE_CYCLE + self.overflow_latency, "updating")
        )
        read_data, cycles = select(m, values, host_lane, "host_read")
        done = delay_flag(m, host_go, self.WRITE_CYCLE + 1 + cycles, "host_served")
        m.d.comb += [self.host.read_data.eq(read_data), self.host.done.eq(done)]
        return m

    def _groups(self) -> list[list[int]]:
        """The lanes that share each memory. The bias comes last, as one more lane."""
        is_deep = self.beats * self.config.planes > LUT_RAM_DEPTH
        size = max(1, BLOCK_RAM_BITS // self.config.weight_format.width) if is_deep else 1
        lanes = list(range(self.lanes))
        return [*(lanes[first : first + size] for first in lanes[::size]), [self.lanes]]

    def _step(self, m: Module, x: list[Value], lane: int) -> Value:
        """The rounded step in cycle 2."""
        if lane == self.lanes:
            return bias_step(self.config)
        return step_of(m, self.config, delay(m, x[lane], name=f"x{lane}"), f"x{lane}")

    def _starts(self, lanes: list[int]) -> list[list[int]]:
        """The starting weights of these lanes at each place. A place that is no beat has zeros."""
        features, planes, init = self.config.features, self.config.planes, self.config.raw_init
        if lanes == [self.lanes]:
            return [[bias] for bias in init[features :: features + 1]]
        stride = 1 << ceil_log2(self.beats)
        places = [divmod(place, stride) for place in range((planes - 1) * stride + self.beats)]

        def start(plane: int, feature: int) -> int:
            return init[plane * (features + 1) + feature] if feature < features else 0

        return [[start(plane, index * self.lanes + lane) for lane in lanes] for plane, index in places]

    def _sweep(self, m: Module) -> tuple[Value, Value, Value]:
        """Walks the places once for each clear or restore. RAM has no reset, so reset starts a walk too."""
        sweeping = Signal(init=1)
        again = Signal()  # asked for in mid-walk
        restoring = Signal()
        index, last_index = ring(m, self.beats, sweeping, "sweep_index")
        plane, last_plane = ring(m, self.config.planes, sweeping & last_index, "sweep_plane")
        asked, goes_on = self.clear | self.restore, sweeping & ~(last_index & last_plane)
        m.d.sync += [sweeping.eq(asked | again | goes_on), again.eq((asked | again) & goes_on)]
        with m.If(asked | ~self.busy):
            m.d.sync += restoring.eq(self.restore)
        m.d.comb += self.busy.eq(sweeping | ~quiet(m, sweeping, self.WRITE_CYCLE + 1, "swept"))
        return sweeping, Cat(index, plane), restoring

    def _locate(self, m: Module) -> tuple[Value, Value, Value]:
        """The place and the lane of the host's weight, and a pulse when its access may go ahead."""
        index, lane, cycles = divide(m, self.host.index, self.lanes, self.beats, "host_feature")
        is_bias = delay(m, self.host.index == self.config.features, name="host_bias")
        index = delay(m, Mux(is_bias, 0, index)[: len(index)], name="host_beat")
        lane = delay(m, Mux(is_bias, self.lanes, lane)[: self.lanes.bit_length()], name="host_lane")
        waiting = Signal()
        m.d.sync += waiting.eq(delay_flag(m, self.host.request, cycles, "host_asked") | waiting & self.busy)
        return Cat(index, self.host.plane), lane, delay_flag(m, waiting & ~self.busy, name="host_go")

    def _report_overflow(self, m: Module, outside: list[Value], last_beat: Value) -> None:
        levels = ceil_log2(len(outside))
        in_flight = delay_flag(m, Const(1), levels + 1, "tree_is_fresh")  # reset does not clear the tree
        beat_overflows = tree(m, operator.or_, outside, levels, "outside") & in_flight
        row_ends = delay_flag(m, last_beat, levels + 1, "update_ends")
        earlier = Signal()
        m.d.sync += earlier.eq((earlier | beat_overflows) & ~row_ends)
        m.d.sync += self.overflowed.eq((earlier | beat_overflows) & row_ends)
