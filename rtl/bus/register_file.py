"""The register file: what each address of the register table does to an engine."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import MAX_EPOCHS, ORDERS
from ..blocks.pipeline import delay, delay_flag, select
from ..core import Core
from ..engine import Controls
from .register_map import RegisterMap, Window


class Bus(wiring.Signature):
    """One word at a time. The rest holds still from `request` until `done`. `whole` is all four strobes."""

    def __init__(self, address_bits: int) -> None:
        asks = {"request": 1, "write": 1, "address": address_bits, "write_data": 32, "whole": 1}
        answers = {"done": 1, "refused": 1, "read_data": 32}
        super().__init__({k: Out(v) for k, v in asks.items()} | {k: In(v) for k, v in answers.items()})


class RegisterFile(wiring.Component):
    """Answers every access within a bounded time. One that it refuses changes nothing but ERRORS.

    cycle 0: request    1: address decoded, value judged    2: accepted or refused    3: takes effect
    """

    def __init__(self, core: Core) -> None:
        self.core, self.map = core, RegisterMap(core)
        super().__init__(
            {"bus": In(Bus(self.map.address_bits)), "engine": Out(Controls(core)), "irq": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, registers, windows = self.bus, self.map.registers, self.map.windows
        slot_bits = (len(registers) - 1).bit_length()
        slot, in_table = bus.address[2 : 2 + slot_bits], bus.address[2 + slot_bits :] == 0
        hit = {
            name: delay(m, in_table & (slot == r.offset // 4), name=f"at_{name}")
            for name, r in registers.items()
        }
        hit |= {
            name: delay(m, self._is_inside(window), name=f"at_{name}") for name, window in windows.items()
        }
        in_window = Cat(hit[name] for name in windows).any()

        faults = self._judge(m, hit, in_window, delay(m, in_table & (slot < len(registers))))
        judged = delay_flag(m, bus.request, 2)
        refusals = {name: delay_flag(m, judged & fault, name=name) for name, fault in faults.items()}
        accepted = delay_flag(m, judged & ~Cat(faults.values()).any(), name="accepted")
        refused = Cat(refusals.values()).any()

        fields = self._act(m, {name: accepted & bus.write & hit[name] for name in registers}, refusals)
        words = [self._word(name, fields.get(name, {})) for name in registers]
        table_data, cycles = select(m, words, slot)
        assert cycles <= 3
        m.d.sync += [bus.done.eq(refused | accepted & ~in_window), bus.refused.eq(refused)]
        read_data = Signal(32, reset_less=True)
        m.d.sync += read_data.eq(table_data)
        for name, window in windows.items():
            done, data = self._reach(m, window, getattr(self.engine, name), accepted & hit[name])
            with m.If(done):
                m.d.sync += [bus.done.eq(1), read_data.eq(data)]
        m.d.comb += bus.read_data.eq(read_data)
        return m

    def _field(self, register: str, name: str) -> Value:
        """A field of the word being written."""
        width = next(field.width for field in self.map[register].fields if field.name == name)
        return self.bus.write_data[self.map[register].shifts[name] :][:width]

    def _word(self, name: str, values: dict[str, Any]) -> Value:
        parts = [
            Cat(values.get(f.name, Const(f.reset)), Const(0, 32))[: f.width] for f in self.map[name].fields
        ]
        return Cat(*parts, Const(0, 32))[:32]

    def _place(self, window: Window) -> tuple[Value, Value]:
        """The value and the word within it that the address names."""
        low, high = 2 + (window.words - 1).bit_length(), (window.size - 1).bit_length()
        return self.bus.address[low:high], self.bus.address[2:low]

    def _is_inside(self, window: Window) -> Value:
        page = self.bus.address[(window.size - 1).bit_length() :]
        return (page == window.offset // window.size) & (self._place(window)[0] < window.count)

    def _judge(self, m: Module, hit: dict[str, Value], in_window: Value, in_table: Value) -> dict[str, Value]:
        """The reasons to refuse this access, two cycles after its request."""
        bus, core = self.bus, self.core
        writable = [name for name, r in self.map.registers.items() if r.access not in ("constant", "read")]
        writable += [name for name, window in self.map.windows.items() if window.writable]
        mapped = Mux(bus.write, Cat(hit[name] for name in writable).any(), in_table | in_window)

        commands = Cat(self._field("control", name) for name in ("start", "clear_weights", "clear_rows"))
        disturbs = hit["setup"] | hit["max_epochs"] | hit["control"] & commands.any()

        mode, order = self._field("setup", "mode"), self._field("setup", "order")
        most_epochs = core.config.max_epochs if core.kind == "dual" else MAX_EPOCHS  # its widths end there
        bad_values = {
            "setup": ~mode.matches(*core.modes) | (order >= len(ORDERS)),
            "max_epochs": (bus.write_data == 0) | (bus.write_data > most_epochs),
            "weights": self._overflows(self.map.windows["weights"]),
        }
        bad_value = Cat(hit[name] & delay(m, bad) for name, bad in bad_values.items()).any()
        return {
            "unmapped": delay(m, ~mapped),
            "busy": delay(m, mapped & self.engine.busy & (in_window | bus.write & disturbs)),
            "bad_value": delay(m, mapped & bus.write & (bad_value | ~bus.whole)),
        }

    def _overflows(self, window: Window) -> Value:
        """Whether the word being written completes a value that the window's format cannot hold."""
        if not window.writable:
            return Const(0)
        top = self.bus.write_data[(window.format.width - 1) % 32 :]
        return (self._place(window)[1] == window.words - 1) & top.any() & ~top.all()

    def _act(
        self, m: Module, writes: dict[str, Value], refusals: dict[str, Value]
    ) -> dict[str, dict[str, Any]]:
        """Carries out the writes to registers, and returns the live fields of each."""
        engine = self.engine
        for name in self.map["control"].shifts:
            m.d.sync += getattr(engine, name).eq(writes["control"] & self._field("control", name))

        fields: dict[str, dict[str, Any]] = {}
        for name in ("setup", "max_epochs"):
            fields[name] = {f.name: Signal(f.width, name=f.name, init=f.reset) for f in self.map[name].fields}
            for field, value in fields[name].items():
                m.d.comb += getattr(engine, name if field == "value" else field).eq(value)
                with m.If(writes[name]):
                    m.d.sync += value.eq(self._field(name, field))

        causes = {name: getattr(engine, name) for name in ("done", "too_many_rows", "short_row", "no_rows")}
        for name in ("interrupt", "errors"):
            fields[name] = {field: Signal(name=field) for field in self.map[name].shifts}
            for field, flag in fields[name].items():
                cleared = writes[name] & self._field(name, field) | (engine.start if field == "done" else 0)
                m.d.sync += flag.eq(flag & ~cleared | (causes | refusals)[field])
        m.d.comb += self.irq.eq(fields["interrupt"]["done"])

        fields["rows"] = {"value": engine.rows}
        fields["status"] = {
            "busy": engine.busy | engine.done,
            "converged": engine.converged,
            "limit": engine.limit,
            "overflow": delay(m, engine.overflows.any()),
            "error": Cat(fields["errors"].values()).any(),
        }
        for name in ("checks", "updates", "overflows"):
            counter = getattr(engine, name)
            fields[f"{name}_low"], fields[f"{name}_high"] = {"value": counter[:32]}, {"value": counter[32:]}
        return fields

    def _reach(self, m: Module, window: Window, access: Any, accepted: Value) -> tuple[Value, Value]:
        """Passes an access on to the engine. Returns when it is done, and the word that it read."""
        index, word = self._place(window)
        m.d.comb += [access.request.eq(delay_flag(m, accepted)), access.index.eq(delay(m, index))]
        if window.writable:
            low_words = [Signal(32, name="low_word") for _ in range(window.words - 1)]
            for number, low_word in enumerate(low_words):
                with m.If(access.request & self.bus.write & (word == number)):
                    m.d.sync += low_word.eq(self.bus.write_data)
            m.d.comb += access.write.eq(self.bus.write & (word == window.words - 1))
            m.d.comb += access.write_data.eq(Cat(*low_words, self.bus.write_data))
        value = Signal(32 * window.words)
        m.d.comb += value.eq(access.read_data)
        return access.done, value.word_select(word, 32)
