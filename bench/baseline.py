"""The baseline: the textbook loop in one clock cycle, with the same arithmetic, ports and row memory.

Everything that can leave the loop has left it. Rows are fetched and steps are rounded ahead of time, and the
new weights are summed while the score is. What remains is weights, multipliers, sum, sign, write enable.
It trains in cyclic order on one beat a row and has no stream modes, which only makes it smaller.
"""

from amaranth import Const, Mux, Signal, signed
from amaranth.lib import wiring

from fixtron.rtl.blocks import arithmetic
from fixtron.rtl.blocks.pipeline import delay, delay_flag, select, wrap
from fixtron.rtl.blocks.row_store import RowStore
from fixtron.rtl.blocks.steps import bias_step, step_of
from fixtron.rtl.blocks.verdict import tilted_shape
from fixtron.rtl.engine import Engine


class SingleCycleTrainer(Engine):
    def __init__(self, core):
        assert core.row_cycles == 1 and not core.config.init
        self.store = RowStore(core)
        super().__init__(core, core.capacity, results_in_flight=3)

    def work(self, m):
        m.submodules.store = store = self.store
        config, host, referee = self.core.config, self.host, self.referee
        wiring.connect(m, self.inlet.o, store.i)

        def signed_step(step):
            return delay(m, Mux(beat.positive, step, ~step))

        beat, valid = delay(m, store.o.p), delay_flag(m, store.o.valid, 2)
        x = [delay(m, value) for value in beat.x]
        steps = [signed_step(step_of(m, config, value, "x")) for value in store.o.p.x]
        steps.append(signed_step(bias_step(config)))
        positive, tilt = delay(m, beat.positive), delay(m, arithmetic.tilt(beat.positive, host.margin))
        *w, bias = weights = [Signal(signed(config.weight_format.width)) for _ in steps]

        terms = [a * b for a, b in zip(x, w, strict=True)]
        terms.append(bias.shift_left(config.bias_shift) + tilt)
        while len(terms) > 1:
            terms = [*terms[2:], terms[0] + terms[1]]
        tilted = wrap(terms[0], tilted_shape(config).width)

        live = Signal()
        counts = live & ~referee.ending
        update = counts & valid & arithmetic.falls_short(tilted, positive)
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
        read_data, cycles = select(m, weights, host.weights.index, "read")

        score, was_positive = delay(m, tilted) - delay(m, tilt), delay(m, positive)
        result = self.outlet.i
        m.d.comb += [
            self.inlet.accept.eq(self.storing),
            store.empty.eq(host.clear_rows),
            store.span.eq(store.count),
            store.jump.eq(delay_flag(m, self.begin)),
            store.target.eq(referee.cursor),
            store.halt.eq(~live),
            referee.span.eq(store.count),
            self.updated.eq(referee.update),
            self.overflowed.eq(referee.update & delay(m, outside)),
            result.valid.eq(referee.update & self.tracing),
            result.p.score.eq(score),
            result.p.row.eq(referee.cursor.row),
            result.p.mistake.eq(
                arithmetic.falls_short(score - was_positive, was_positive) if config.raw_margin else 1
            ),
            result.p.updated.eq(1),
            result.p.tlast.eq(1),
            host.rows.eq(store.count),
            host.too_many_rows.eq(store.too_many),
            host.weights.read_data.eq(read_data),
            host.weights.done.eq(delay_flag(m, host.weights.request, cycles + 1)),
            self.lacks_rows.eq(store.count == 0),
            self.finished.eq(delay_flag(m, referee.ending, 3)),
        ]
