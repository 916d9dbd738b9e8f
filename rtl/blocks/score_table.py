"""The dual form's memory: an alpha and a cached score for each row."""

from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config
from ...model.numbers.formats import signed_width
from . import arithmetic
from .pipeline import delay, delay_flag, product_latency, quiet, sum_of_products, wrap
from .ports import HostPort, pushed
from .ram import Ram
from .verdict import Verdict, judged_layout, margin_port

LOOKUP_CYCLES = 4  # the RAM, a register, zeros for a fresh table, the coefficient


class ScoreTable(wiring.Component):
    """Takes p.x + 1 for a row a clock, raises it to the kernel, and weighs it.

    In training, `rate * y_p * K` goes onto the row's cached score. In prediction, `alpha * y * K` goes onto
    one running sum, which then stays on `o`. The inputs other than `i` hold still during a pass, and a pass
    names no row twice.

    Members
    -------
    o : the score with the bias, and its verdict, `latency` cycles after `i`.
    idle : no row is on its way.
    adding : this pass makes the update of row `pivot`. Without it, a pass only reads the scores.
    fresh : the table counts as all zeros.
    restart : zero the running sum.
    rows, host : the host reads alphas between runs. Past `rows` they are zero.
    """

    def __init__(self, config: Config, dot_width: int) -> None:
        self.config = config
        self._alpha, self._score = signed(config.alpha_format.width), signed(config.score_format.width)
        self._kernel_width = signed_width(-config.max_kernel, config.max_kernel)
        self._power_cycles = [product_latency(dot_width * p, dot_width) for p in range(1, config.degree)]
        self._kernel_cycles = max(sum(self._power_cycles) + 1, LOOKUP_CYCLES)
        self._term_cycles = product_latency(self._alpha.width, self._kernel_width)
        self.latency = self._kernel_cycles + self._term_cycles + 1 + Verdict.LATENCY
        row = range(config.capacity)
        flags = ("adding", "fresh", "restart", "predicting", "pivot_positive", "query_positive")
        super().__init__(
            {
                "i": In(pushed(data.StructLayout({"dot": signed(dot_width), "row": row, "positive": 1}))),
                "o": Out(pushed(judged_layout(config))),
                "idle": Out(1),
                "margin": margin_port(config),
                **dict.fromkeys(flags, In(1)),
                "pivot": In(row),
                "bias": In(signed(config.weight_format.width)),
                "rows": In(range(config.capacity + 1)),
                "host": In(HostPort(config.capacity, self._alpha.width)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, width, step = self.config, self._score.width, self.config.alpha_step
        m.submodules.entries = ram = Ram(
            data.StructLayout({"alpha": self._alpha, "score": self._score}), config.capacity
        )

        def after(cycles: int, name: str) -> tuple[Value, Value, Value]:
            beat = self.i.p
            return (
                delay_flag(m, self.i.valid, cycles, f"{name}_valid"),
                delay(m, beat.row, cycles, f"{name}_row"),
                delay(m, beat.positive, cycles, f"{name}_positive"),
            )

        valid, row, positive = after(self._kernel_cycles - LOOKUP_CYCLES, "lookup")
        m.d.comb += ram.read_address.eq(Mux(valid, row, self.host.index))
        stored = delay(m, ram.read_data, name="stored")
        alpha = delay(m, Mux(self.fresh, 0, stored.alpha), name="alpha")
        cached = delay(m, Mux(self.fresh | self.predicting, 0, stored.score), name="cached")
        is_trained = delay(m, self.host.index < self.rows, name="is_trained")
        m.d.comb += self.host.read_data.eq(delay(m, Mux(is_trained, stored.alpha, 0), name="host_alpha"))
        m.d.comb += self.host.done.eq(delay_flag(m, self.host.request, LOOKUP_CYCLES, "host_asked"))

        pivot_rate = delay(m, Mux(self.adding, Mux(self.pivot_positive, step, -step), 0), name="pivot_rate")
        signed_alpha = Mux(delay(m, positive, 3, "alpha_positive"), alpha, -alpha)
        weight = wrap(Mux(self.predicting, signed_alpha, pivot_rate), self._alpha.width)
        coefficient = delay(m, weight, name="coefficient")
        term = sum_of_products(m, [(coefficient, self._kernel(m))], width, self._term_cycles, "term")

        valid, row, positive = after(self._kernel_cycles + self._term_cycles, "term")
        cached, alpha = (delay(m, value, 1 + self._term_cycles) for value in (cached, alpha))
        total = Signal(self._score, reset_less=True)
        with m.If(self.restart):
            m.d.sync += total.eq(0)
        with m.Elif(valid):
            m.d.sync += total.eq(Mux(self.predicting, total, cached) + term)
        m.d.comb += [
            ram.write.eq(delay_flag(m, valid & self.adding, name="writing")),
            ram.write_address.eq(delay(m, row, name="written_row")),
            ram.write_data.score.eq(total),
            ram.write_data.alpha.eq(delay(m, Mux(row == self.pivot, alpha + step, alpha), name="new_alpha")),
        ]

        m.submodules.verdict = verdict = Verdict(config)
        positive = Mux(self.predicting, self.query_positive, positive)
        offset = self.bias.shift_left(config.bias_shift) + arithmetic.tilt(positive, self.margin)
        m.d.comb += [
            verdict.i.valid.eq(delay_flag(m, valid, name="summed")),
            verdict.i.p.eq(total),
            verdict.positive.eq(delay(m, positive, name="positive")),
            verdict.correction.eq(delay(m, offset, name="offset")),
            verdict.margin.eq(self.margin),
            verdict.learn.eq(~self.predicting),
            self.idle.eq(quiet(m, self.i.valid, self.latency, "weighing")),
        ]
        wiring.connect(m, verdict.o, wiring.flipped(self.o))
        return m

    def _kernel(self, m: Module) -> Value:
        """K for the row that was at `i` `_kernel_cycles` ago."""
        base = power = self.i.p.dot
        if self.config.degree == 1:
            power = base - 4**self.config.input_format.fraction_bits
        for degree, cycles in enumerate(self._power_cycles, 2):
            power = sum_of_products(m, [(power, base)], len(power) + len(base), cycles, f"power{degree}")
            base = delay(m, base, cycles, f"base{degree}")
        kernel = Signal(signed(self._kernel_width), name="new_kernel")
        m.d.comb += kernel.eq(power)
        return delay(m, kernel, self._kernel_cycles - sum(self._power_cycles), "kernel")
