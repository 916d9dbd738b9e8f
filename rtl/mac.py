"""The fixed-point multiply-accumulate update pipeline."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..model.numbers.config import Config
from .blocks import arithmetic
from .blocks.pipeline import delay, delay_flag, product_latency, quiet, sum_of_products, wrap
from .blocks.ports import beat_count, beat_layout, pushed
from .blocks.ram import Ram
from .blocks.weights import WeightBank


class Mac(wiring.Component):
    """Scores a beat a clock against the weights in `bank`, and updates them on a mistake.

    Counted from a row's last beat, with P cycles of products::

        0        the beat arrives; its weights are looked up
        2        x and w stand at the multipliers (`operands`)
        2 + P    the beat's sum of products
        3 + P    the row's total (`partial`); `correction` and `learn` are sampled
        4 + P    the `verdict`, at `latency`; the update begins
        5 + P    the exact score, on `o`

    It never stalls. Of rows that follow without a gap, the next `stale_rows` do not see an update. Whoever
    feeds it must wait for `idle`, or replay those rows, or supply their `correction`.

    Members
    -------
    i : beats. Gaps are allowed, and a row that starts again before its last beat is forgotten.
        Lanes past the last feature must be zero.
    o : each row's score and whether it is a mistake.
    learn : update the weights if the row at `partial` is a mistake.
    correction : added to the score of the row at `partial`.
    operands : the weights and the bias that a beat is scored with.
    partial, verdict : the score before and after `correction`, both tilted (see `arithmetic.tilt`).
    update : the row at `verdict` changes the weights.
    idle : every row so far has been scored, and has made its update.
    """

    OPERAND_CYCLE = 2

    def __init__(self, config: Config, lanes: int) -> None:
        self.config, self.lanes, self.beats = config, lanes, beat_count(config, lanes)
        self.bank = WeightBank(config, lanes)
        self.latency = 4 + product_latency(config.input_format.width, config.weight_format.width, lanes)
        # One more cycle keeps the lookup of a weight out of the cycle that writes it.
        self.latency += self.beats > 1 and self.latency % self.beats == 0
        self.stale_rows = (self.beats - 1 + self.latency) // self.beats

        score, weight = signed(config.score_format.width), signed(config.weight_format.width)
        operands = {"values": data.ArrayLayout(weight, lanes + 1), "first": 1}
        super().__init__(
            {
                "i": In(pushed(beat_layout(config, lanes))),
                "o": Out(pushed(data.StructLayout({"score": score, "mistake": 1}))),
                "learn": In(1),
                "correction": In(score),
                "operands": Out(data.StructLayout(operands)),
                "partial": Out(pushed(score)),
                "verdict": Out(pushed(score)),
                "update": Out(1),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.bank = bank = self.bank
        beat, width, cycles = self.i.p, self.config.score_format.width, self.latency - 4

        m.d.comb += bank.index.eq(beat.index)
        x = [delay(m, beat.x[lane], 2, "x") for lane in range(self.lanes)]
        w = [delay(m, weight, name="w") for weight in bank.weights]
        bias = delay(m, bank.bias, name="b")
        first = delay(m, beat.index == 0, 2, "first")
        positive = delay(m, beat.positive, 2, "positive")
        m.d.comb += [self.operands["values"].eq(Cat(*w, bias)), self.operands.first.eq(first)]

        products = sum_of_products(m, list(zip(x, w, strict=True)), width, cycles)
        start = delay(m, arithmetic.tilt(bias.shift_left(self.config.bias_shift), positive), cycles, "start")
        total = Signal(signed(width), reset_less=True)
        if self.beats == 1:
            m.d.sync += total.eq(start + products)
        else:
            so_far = Mux(delay(m, first, cycles), start, total)
            with m.If(delay(m, self.i.valid, 2 + cycles)):
                m.d.sync += total.eq(so_far + products)
        row_ends = self.i.valid & (beat.index == self.beats - 1)
        m.d.comb += [
            self.partial.p.eq(total),
            self.partial.valid.eq(delay_flag(m, row_ends, self.latency - 1)),
        ]

        positive = delay(m, positive, cycles + 1, "positive")
        corrected = wrap(total + self.correction, width)
        mistake = arithmetic.is_mistake(corrected, positive)
        m.d.sync += self.verdict.valid.eq(self.partial.valid)
        m.d.sync += self.update.eq(self.partial.valid & self.learn & mistake)
        m.d.comb += [self.verdict.p.eq(delay(m, corrected, name="tilted")), bank.apply.eq(self.update)]

        positive = delay(m, positive, name="positive")
        m.d.sync += self.o.valid.eq(self.verdict.valid)
        m.d.comb += self.o.p.score.eq(delay(m, self.verdict.p + positive, name="score"))
        m.d.comb += self.o.p.mistake.eq(delay(m, arithmetic.is_mistake(self.verdict.p, positive)))

        self._echo(m, row_ends)
        m.d.comb += self.idle.eq(quiet(m, self.i.valid, self.latency + self.beats + 1))
        return m

    def _echo(self, m: Module, row_ends: Any) -> None:
        """Plays each row again to the bank, timed so that its steps are ready at its verdict."""
        echo, lead = self.bank.row, self.latency - WeightBank.APPLY_CYCLE
        if self.beats == 1:
            m.d.comb += [
                echo.p.eq(delay(m, self.i.p, lead, "echo")),
                echo.valid.eq(delay_flag(m, row_ends, lead)),
            ]
            return
        slot_bits = ceil_log2(lead // self.beats + 3)
        m.submodules.history = history = Ram(self.i.p.shape(), 1 << len(self.i.p.index) + slot_bits)
        write_slot = Signal(slot_bits)
        read_slot = Signal(slot_bits)
        index = Signal(range(self.beats))
        reading = delay_flag(m, row_ends, lead - 1) | (index != 0)
        m.d.sync += [write_slot.eq(write_slot + delay_flag(m, row_ends)), echo.valid.eq(reading)]
        beat = delay(m, self.i.p, name="beat")
        with m.If(index == self.beats - 1):
            m.d.sync += [index.eq(0), read_slot.eq(read_slot + 1)]
        with m.Else():
            m.d.sync += index.eq(index + reading)
        m.d.comb += [
            history.write.eq(delay_flag(m, self.i.valid)),
            history.write_address.eq(Cat(beat.index, write_slot)),
            history.write_data.eq(beat),
            history.read_address.eq(Cat(index, read_slot)),
            echo.p.x.eq(history.read_data.x),
            echo.p.positive.eq(history.read_data.positive),
            echo.p.index.eq(delay(m, index)),
        ]
