"""The fixed-point multiply-accumulate update pipeline."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..model.numbers.config import Config
from .blocks import arithmetic
from .blocks.pipeline import delay, delay_flag, fields, quiet, sum_of_products
from .blocks.ports import beat_layout, pushed
from .blocks.ram import Ram
from .blocks.verdict import Verdict, judged_layout, margin_port, tilted_shape
from .blocks.weights import WeightBank, upkeep_members
from .schedule import Stages


class Mac(wiring.Component):
    """Scores a beat a clock against the weights in `bank`, and updates them when `y * score <= margin`.

    Counted from a row's last beat, with P cycles of products and two classes (see `stages`)::

        0        the beat arrives; its weights are looked up
        2        `operands`: x and w stand at the multipliers
        2 + P    the beat's sum of products
        3 + P    `partial`: the row's total; `correction` and `learn` are sampled
        4 + P    the `verdict`, at `latency`; the update begins
        5 + P    the exact `score`, on `o`

    It never stalls. Of rows that follow without a gap, the next `stale_rows` do not see an update. Whoever
    feeds it must wait for `idle`, or replay those rows, or supply their `correction`. With more than two
    classes a row is sent once for each plane, and each such turn is scored and learnt like a row.

    Members
    -------
    i : beats. Gaps are allowed, and a row that starts again before its last beat is forgotten.
        Lanes past the last feature must be zero.
    o : each row's score, whether it is a mistake, and whether it updated.
    learn : the row at `partial` may update. Built without `learns`, it has no update logic.
    margin : the update margin. It holds still while rows are in flight.
    correction : added to the score of the row at `partial`.
    operands : the weights that a beat is scored with, and then the bias, which counts on the `first` beat.
    partial, verdict : the score before and after `correction`, both tilted (see `arithmetic.tilt`).
    update : the row at `verdict` changes the weights.
    idle : every row so far has been scored, and has made its update.
    bank : `host`, `clear`, `keep`, `restore`, `busy` and `overflowed`, as the `WeightBank` has them.
    """

    def __init__(self, config: Config, lanes: int, learns: bool = True) -> None:
        self.config, self.lanes, self.learns, self.stages = config, lanes, learns, Stages(config, lanes)
        self.beats, self.latency, self.stale_rows = (
            self.stages.beats,
            self.stages.verdict,
            self.stages.stale_rows,
        )
        self.weights = WeightBank(config, lanes, learns)
        tilted = tilted_shape(config)
        super().__init__(
            {
                "i": In(pushed(beat_layout(config, lanes))),
                "o": Out(pushed(judged_layout(config))),
                "learn": In(1),
                "margin": margin_port(config),
                "correction": In(tilted),
                "operands": Out(signed(config.weight_format.width)).array(lanes + 1),
                "first": Out(1),
                "partial": Out(pushed(tilted)),
                "verdict": Out(pushed(tilted)),
                "update": Out(1),
                "idle": Out(1),
                "bank": Out(wiring.Signature(upkeep_members(config))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.weights = bank = self.weights
        wiring.connect(m, wiring.flipped(self.bank.host), bank.host)
        m.d.comb += [bank.clear.eq(self.bank.clear), bank.restore.eq(self.bank.restore)]
        m.d.comb += [bank.keep.eq(self.bank.keep), self.bank.busy.eq(bank.busy)]
        m.d.comb += self.bank.overflowed.eq(bank.overflowed)
        m.submodules.judge = verdict = Verdict(self.config)
        beat, stages = self.i.p, self.stages

        m.d.comb += [bank.lookup.valid.eq(self.i.valid), bank.lookup.p.eq(Cat(beat.index, beat.plane))]
        codes = fields(beat.x, self.lanes, self.config.input_format.width)
        x = [delay(m, value, stages.operands, f"x{lane}") for lane, value in enumerate(codes)]
        w = [delay(m, value, stages.operands - 1, f"w{lane}") for lane, value in enumerate(bank.weights)]
        bias = delay(m, bank.bias, stages.operands - 1, "b")
        positive = delay(m, beat.positive, stages.operands, "positive")
        m.d.comb += [port.eq(value) for port, value in zip(self.operands, [*w, bias], strict=True)]
        m.d.comb += self.first.eq(delay(m, beat.index == 0, stages.operands, "first_beat"))

        products = sum_of_products(m, list(zip(x, w, strict=True)), len(self.correction), stages.products)
        tilted_bias = bias.shift_left(self.config.bias_shift) + arithmetic.tilt(positive, self.margin)
        start = delay(m, tilted_bias, stages.products, "start")
        total = Signal(self.correction.shape(), reset_less=True)
        if self.beats == 1:
            m.d.sync += total.eq(start + products)
        else:
            so_far = Mux(delay(m, self.first, stages.products, "starts"), start, total)
            with m.If(delay(m, self.i.valid, stages.partial - 1, "adds")):
                m.d.sync += total.eq(so_far + products)
        row_ends = self.i.valid & (beat.index == self.beats - 1)

        m.d.comb += [
            self.partial.p.eq(total),
            self.partial.valid.eq(delay_flag(m, row_ends, stages.partial, "row_ends")),
            verdict.i.p.eq(total),
            verdict.i.valid.eq(self.partial.valid),
            verdict.positive.eq(delay(m, positive, stages.partial - stages.operands, "total_positive")),
            verdict.correction.eq(self.correction),
            verdict.margin.eq(self.margin),
            self.update.eq(verdict.update),
        ]
        wiring.connect(m, verdict.tilted, wiring.flipped(self.verdict))
        wiring.connect(m, verdict.o, wiring.flipped(self.o))
        if self.learns:
            m.d.comb += [verdict.learn.eq(self.learn), bank.apply.eq(verdict.update)]
            self._echo(m, row_ends)
        m.d.comb += self.idle.eq(quiet(m, self.i.valid, stages.score, "scoring") & bank.idle)
        return m

    def _echo(self, m: Module, row_ends: Value) -> None:
        """Plays each row again to the bank, timed so that its steps are ready at its verdict."""
        echo, lead = self.weights.row, self.stages.verdict - WeightBank.APPLY_CYCLE
        if self.beats == 1:
            m.d.comb += [
                echo.p.eq(delay(m, self.i.p, lead, "echo")),
                echo.valid.eq(delay_flag(m, row_ends, lead, "echo_valid")),
            ]
            return
        slot_bits = ceil_log2(lead // self.beats + 3)
        m.submodules.history = history = Ram(self.i.p.x.shape(), 1 << len(self.i.p.index) + slot_bits)
        write_slot = Signal(slot_bits)
        read_slot = Signal(slot_bits)
        index = Signal(range(self.beats))
        starts = delay_flag(m, row_ends, lead - 1, "echo_starts")
        reading = starts | (index != 0)
        m.d.sync += write_slot.eq(write_slot + delay_flag(m, row_ends, name="slot_is_full"))
        m.d.sync += echo.valid.eq(reading)
        turn = delay(m, Cat(self.i.p.positive, self.i.p.plane), lead - 1, "turn")
        echo_turn = Signal(len(turn))
        with m.If(starts):
            m.d.sync += echo_turn.eq(turn)
        with m.If(index == self.beats - 1):
            m.d.sync += [index.eq(0), read_slot.eq(read_slot + 1)]
        with m.Else():
            m.d.sync += index.eq(index + reading)
        m.d.comb += [
            history.write.eq(delay_flag(m, self.i.valid, name="beat_valid")),
            history.write_address.eq(Cat(delay(m, self.i.p.index, name="beat_index"), write_slot)),
            history.write_data.eq(delay(m, self.i.p.x, name="beat")),
            history.read_address.eq(Cat(index, read_slot)),
            echo.p.x.eq(history.read_data),
            Cat(echo.p.positive, echo.p.plane).eq(echo_turn),
            echo.p.index.eq(delay(m, index, name="echo_index")),
        ]
