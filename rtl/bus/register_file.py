"""The register file: what each address of the register table does to an engine."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import MAX_EPOCHS
from ..blocks.pipeline import delay, delay_flag, exceeds, select
from ..blocks.ports import HostPort
from ..core import TRAIN, Core
from ..engine import Controls
from .port import Bus
from .register_map import TABLE_BYTES, RegisterMap
from .registers import Access, Register
from .traffic import TrafficPort
from .windows import WindowAccess

READ_CYCLES = 3  # through the table's multiplexers
UNREAD = (Access.COMMAND, Access.PUSH)


class RegisterFile(wiring.Component):
    """Answers every access within a bounded time. One that it refuses changes nothing but ERRORS.

    cycle 0: request    1: decoded, judged, table read    2: accepted or refused    3: takes effect

    A write to SETUP or CONTROL stays in cycle 1 until the rows that came before it are stored.

    An adapter from a 64-bit bus makes an access to each half of a word. So a write with no strobes does
    nothing, and the other half of a mapped word reads as 0.
    """

    def __init__(self, core: Core) -> None:
        self.core, self.map = core, RegisterMap(core)
        members = {"bus": In(Bus(self.map.address_bits)), "engine": Out(Controls(core))}
        super().__init__(members | {"traffic": Out(TrafficPort()), "irq": Out(1), "error": Out(1)})
        self._windows = {name: WindowAccess(window, self.bus) for name, window in self.map.windows.items()}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, registers, windows = self.bus, self.map.registers, self.map.windows
        found = self._decode(bus.address)
        hit = {name: delay(m, at, name=f"at_{name}") for name, at in found.items()}
        beside = delay(m, Cat(self._decode(bus.address ^ 4).values()).any(), name="beside_mapped")
        in_window = Cat(hit[name] for name in windows).any()

        asked = Signal()
        fences = delay(m, bus.write & Cat(found["control"], found["setup"]).any(), name="fences")
        decoded = asked & (self.traffic.settled | ~fences)
        m.d.sync += asked.eq(bus.request | asked & ~decoded)
        m.d.sync += self.traffic.fence.eq(asked & fences | self.traffic.fence & ~bus.done)
        ignored = delay_flag(m, decoded & bus.write & ~bus.strobes.any(), name="ignored")
        judged = delay_flag(m, decoded & (~bus.write | bus.strobes.any()), name="judged")
        faults = self._judge(m, hit, in_window, beside)
        refusals = {
            name: delay_flag(m, judged & fault, name=f"refused_{name}") for name, fault in faults.items()
        }
        accepted = delay_flag(m, judged & ~Cat(faults.values()).any(), name="accepted")
        refused = Cat(refusals.values()).any()

        raised = {name: Signal(_layout(r), name=f"raise_{name}") for name, r in registers.items()}
        live = {
            name: self._build(m, r, accepted & bus.write & hit[name], raised[name])
            for name, r in registers.items()
        }
        self._connect(m, live, raised, refusals)
        self._read_counters(m, live, {name: asked & ~bus.write & hit[name] for name in registers})
        self._connect_traffic(m, live, accepted & bus.write & hit["row"], accepted & hit["result"])

        by_slot = {r.offset // 4: live[name] for name, r in registers.items() if r.access not in UNREAD}
        words = [Cat(by_slot.get(slot, 0), Const(0, 32))[:32] for slot in range(TABLE_BYTES // 4)]
        table_data, cycles = select(m, words, bus.address[2:], "table")
        assert cycles == READ_CYCLES
        window_data = Signal(32)
        m.d.sync += [
            bus.done.eq(refused | ignored | accepted & ~in_window),
            bus.refused.eq(refused),
            window_data.eq(0),
        ]
        for name, port in self._window_ports(m).items():
            word = self._windows[name].reach(m, port, accepted & hit[name])
            with m.If(port.done):
                m.d.sync += [bus.done.eq(1), window_data.eq(word)]
        m.d.comb += bus.read_data.eq(
            Mux(delay(m, bus.address < TABLE_BYTES, name="in_table"), table_data, window_data)
        )
        return m

    def _decode(self, address: Value) -> dict[str, Value]:
        """Whether the address lies in each register and each window."""
        found = {name: address[2:] == r.offset // 4 for name, r in self.map.registers.items()}
        return found | {name: window.holds(address) for name, window in self._windows.items()}

    def _written(self, register: str) -> Any:
        """The fields of the word being written."""
        layout = _layout(self.map[register])
        return layout(self.bus.write_data[: layout.size])

    def _judge(self, m: Module, hit: dict[str, Value], in_window: Value, beside: Value) -> dict[str, Value]:
        """The reasons to refuse this access, two cycles after its request."""
        bus, core, windows = self.bus, self.core, self.map.windows
        writable = [name for name, place in (self.map.registers | windows).items() if place.writable]
        mapped = Mux(bus.write, Cat(hit[name] for name in writable).any(), Cat(*hit.values(), beside).any())

        control, setup = self._written("control"), self._written("setup")
        disturbs = hit["max_epochs"] | hit["control"] & (
            control.start | control.clear_weights | control.clear_rows
        )

        weights, margin = self._windows["weights"], self._windows["margin"]
        most_epochs = core.config.max_epochs if core.kind == "dual" else MAX_EPOCHS  # its widths end there
        top = bus.write_data[(windows["weights"].format.width - 1) % 32 :]
        bad_values = {
            "setup": ~setup.mode.matches(*core.modes) | (setup.order >= len(core.orders)),
            "max_epochs": ~bus.write_data.any() | exceeds(bus.write_data, most_epochs),
            "weights": weights.completes & top.any() & ~top.all(),
            "margin": margin.completes & exceeds(margin.written_value, core.config.raw_margin),
        }
        bad_value = Cat(
            hit[name] & delay(m, bad, name=f"bad_{name}") for name, bad in bad_values.items()
        ).any()
        faults = {
            "unmapped": ~mapped,
            "busy": mapped & self.engine.busy & (in_window | bus.write & disturbs),
            "bad_value": mapped & bus.write & (bad_value | ~bus.strobes.all()),
            "not_ready": Mux(
                bus.write, hit["row"] & ~self.traffic.room.any(), hit["result"] & ~self.traffic.waiting.any()
            ),
        }
        return {name: delay(m, fault, name=f"is_{name}") for name, fault in faults.items()}

    def _build(self, m: Module, register: Register, write: Value, raised: Any) -> Any:
        """A register's fields, each with the logic of its kind of access."""
        layout, written = _layout(register), self._written(register.name)
        if register.access == Access.CONSTANT:
            return Const(register.reset, layout.size)
        live = Signal(layout, name=register.name, init=register.unpack(register.reset))
        for field in register.fields:
            value, new = live[field.name], written[field.name]
            if field.access == Access.READ_WRITE:
                m.d.sync += value.eq(Mux(write, new, value))
            elif field.access == Access.COMMAND:
                m.d.sync += value.eq(write & new)
            elif field.access == Access.CLEAR:
                m.d.sync += value.eq(value & ~(write & new) | raised[field.name])
        return live

    def _connect(
        self, m: Module, live: dict[str, Any], raised: dict[str, Any], refusals: dict[str, Value]
    ) -> None:
        engine, control, setup, status, errors = (
            self.engine,
            live["control"],
            live["setup"],
            live["status"],
            raised["errors"],
        )
        m.d.comb += [
            engine.start.eq(control.start),
            engine.stop.eq(self.traffic.end_run),
            engine.clear_weights.eq(control.clear_weights),
            engine.clear_rows.eq(control.clear_rows),
            engine.mode.eq(setup.mode),
            engine.order.eq(setup.order),
            engine.trace.eq(setup.trace),
            engine.hold.eq(setup.hold),
            engine.max_epochs.eq(live["max_epochs"].value),
            live["rows"].value.eq(engine.rows),
            status.busy.eq(engine.busy | engine.done),
            status.converged.eq(engine.converged),
            status.limit.eq(engine.limit),
            status.overflow.eq(engine.overflow),
            status.error.eq(live["errors"].as_value().any()),
            errors.too_many_rows.eq(engine.too_many_rows),
            errors.short_row.eq(engine.short_row | self.traffic.dropped),
            errors.no_rows.eq(engine.no_rows),
            errors.bad_label.eq(engine.bad_label),
            *(errors[name].eq(refusal) for name, refusal in refusals.items()),
            raised["interrupt"].done.eq(engine.done),
            self.error.eq(status.error),
            self.irq.eq(live["interrupt"].done),
        ]
        with m.If(control.start):
            m.d.sync += live["interrupt"].done.eq(0)

    def _connect_traffic(self, m: Module, live: dict[str, Any], pushes: Value, pops: Value) -> None:
        traffic, control, setup = self.traffic, live["control"], live["setup"]
        m.d.sync += [traffic.push.eq(pushes), traffic.pop.eq(pops)]
        m.d.comb += [
            *(
                getattr(traffic, name).eq(control[name])
                for name in ("start", "stop", "clear_rows", "drop_row")
            ),
            traffic.trains.eq((setup.mode == TRAIN) & (TRAIN in self.core.modes)),
            traffic.hold.eq(setup.hold),
            traffic.poll.eq(setup.poll),
            traffic.done.eq(self.engine.done),
            traffic.mid_row.eq(self.engine.mid_row),
            traffic.row_word.eq(self.bus.write_data),
            live["levels"].room.eq(traffic.room),
            live["levels"].waiting.eq(traffic.waiting),
            live["result"].value.eq(traffic.result_word),
        ]

    def _read_counters(self, m: Module, live: dict[str, Any], reads: dict[str, Value]) -> None:
        """Reading a low word holds its high word until that is read, so the pair is never torn."""
        engine = self.engine
        counters = {
            "checks": engine.checks,
            "updates": engine.updates,
            "overflows": engine.overflows,
            "stalls": engine.stalls,
        }
        for name, counter in counters.items():
            low, high = f"{name}_low", f"{name}_high"
            held, is_held = Signal(32, name=f"{name}_held", reset_less=True), Signal(name=f"{name}_is_held")
            m.d.sync += is_held.eq(reads[low] | is_held & ~reads[high] & ~engine.start)
            with m.If(reads[low] | ~is_held):
                m.d.sync += held.eq(counter[32:])
            m.d.comb += [live[low].value.eq(counter[:32]), live[high].value.eq(held)]

    def _window_ports(self, m: Module) -> dict[str, Any]:
        """The engine serves its weights and alphas. The margin is kept here."""
        engine, margin = (
            self.engine,
            HostPort(1, self.map.windows["margin"].format.width).create(path=("margin",)),
        )
        m.d.comb += [margin.done.eq(margin.request), margin.read_data.eq(engine.margin)]
        with m.If(margin.request & margin.write):
            m.d.sync += engine.margin.eq(margin.write_data)
        return {"margin": margin, "weights": engine.weights} | (
            {"alphas": engine.alphas} if self.core.kind == "dual" else {}
        )


def _layout(register: Register) -> data.StructLayout:
    return data.StructLayout({field.name: field.width for field in register.fields})
