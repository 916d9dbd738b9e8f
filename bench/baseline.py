"""The baseline: the textbook loop in one clock cycle, with the same arithmetic, ports and row memory.

Everything that can leave the loop has left it. Rows are fetched and steps are rounded ahead of time, and the
new weights are summed while the score is. What remains is weights, multipliers, sum, sign, write enable.
It trains in cyclic order on one beat a row and has no stream modes, which only makes it smaller.
"""

from amaranth import Const, Mux, Signal, signed
from amaranth.lib import wiring

from fixtron.model.numbers.formats import fraction_bits
from fixtron.rtl.blocks import arithmetic
from fixtron.rtl.blocks.pipeline import delay, delay_flag, select, times, wrap
from fixtron.rtl.blocks.row_store import RowStore
from fixtron.rtl.engine import Engine


class SingleCycleTrainer(Engine):
    def __init__(self, core):
        assert core.beats == 1 and not core.config.init
        self.store = RowStore(core)
        super().__init__(core, core.capacity, results_in_flight=3)

    def work(self, m):
        m.submodules.store = store = self.store
        config, host, referee = self.core.config, self.host, self.referee
        wiring.connect(m, self.inlet.o, store.i)

        def step(value, scale):
            rounded = arithmetic.round_right(
                times(value, scale.numerator), fraction_bits(scale), config.rounding
            )
            return delay(m, Mux(store.o.p.positive, rounded, ~rounded))

        x = [delay(m, value) for value in store.o.p.x]
        steps = [step(value, config.step_scale) for value in store.o.p.x]
        steps.append(step(Const(1, signed(2)), config.bias_scale))
        positive, valid = delay(m, store.o.p.positive), delay_flag(m, store.o.valid)
        *w, bias = weights = [Signal(signed(config.weight_format.width)) for _ in steps]

        terms = [a * b for a, b in zip(x, w, strict=True)]
        terms.append(arithmetic.tilt(bias.shift_left(config.bias_shift), positive))
        while len(terms) > 1:
            terms = [*terms[2:], terms[0] + terms[1]]
        tilted = wrap(terms[0], config.score_format.width)

        live = Signal()
        counts = live & ~referee.ending
        update = counts & valid & arithmetic.is_mistake(tilted, positive)
        m.d.sync += [
            live.eq(self.begin | counts),
            referee.checked.eq(counts & valid),
            referee.update.eq(update),
        ]

        outside = Const(0)
        for index, (weight, change) in enumerate(zip(weights, steps, strict=True)):
            total = arithmetic.add_with_carry(weight, change, ~positive)
            fitted, is_outside = arithmetic.fit(total, config.weight_format, config.overflow)
            outside |= is_outside
            load = delay_flag(m, host.weights.request & host.weights.write & (host.weights.index == index))
            with m.If(host.clear_weights):
                m.d.sync += weight.eq(0)
            with m.Elif(update | load):
                m.d.sync += weight.eq(Mux(load, host.weights.write_data, fitted))
        read_data, cycles = select(m, weights, host.weights.index)

        result = self.outlet.i
        m.d.comb += [
            self.inlet.accept.eq(self.storing),
            store.empty.eq(host.clear_rows),
            store.span.eq(store.count),
            store.jump.eq(delay_flag(m, self.begin)),
            store.target.eq(referee.cursor),
            store.halt.eq(~live),
            referee.span.eq(store.count),
            referee.overflowed.eq(referee.update & delay(m, outside)),
            result.valid.eq(referee.update & host.trace),
            result.p.score.eq(delay(m, tilted) + delay(m, positive)),
            result.p.row.eq(referee.cursor.row),
            result.p.mistake.eq(1),
            result.p.tlast.eq(1),
            host.rows.eq(store.count),
            host.too_many_rows.eq(store.too_many),
            host.weights.read_data.eq(read_data),
            host.weights.done.eq(delay_flag(m, host.weights.request, cycles + 1)),
            self.lacks_rows.eq(store.count == 0),
            self.finished.eq(delay_flag(m, referee.ending, 3)),
        ]
