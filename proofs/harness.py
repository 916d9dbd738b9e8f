"""What surrounds a core in a proof: its partners, and the claims made of its ports."""

from collections.abc import Collection
from types import SimpleNamespace
from typing import Any

from amaranth import Cat, ClockDomain, Const, Instance, Module, Mux, Signal, Value
from amaranth.asserts import AnyConst, AnySeq
from amaranth.back import rtlil
from amaranth.lib.wiring import In

from fixtron.rtl.bus.axi import port_list
from fixtron.rtl.bus.register_map import RegisterMap
from fixtron.rtl.core import Core

CHANNELS = {
    "aw": "s_axil_aw",
    "w": "s_axil_w",
    "b": "s_axil_b",
    "ar": "s_axil_ar",
    "r": "s_axil_r",
    "rows": "s_axis_t",
    "results": "m_axis_t",
}
ALL_COVERS = "all_covers"


class Channel(SimpleNamespace):
    """The ports of one AXI channel without their prefix, as `aw.valid` and `aw.addr`."""

    @property
    def payload(self) -> Value:
        return Cat(port for name, port in vars(self).items() if name not in ("valid", "ready"))

    @property
    def moves(self) -> Value:
        return self.valid & self.ready

    @property
    def waits(self) -> Value:
        return self.valid & ~self.ready


class Harness:
    """Claims about the first `depth` cycles, or with none about all time. Any Verilog can be the core.

    A partner is built to be legal from the solver's free choices, so no input needs an `assume`.
    `reset` resets the core and the harness together. An input that nothing drives is 0.
    `is_wide` says that the solver chooses whole words, and not a few bits.
    """

    def __init__(self, core: Core, depth: int = 0, is_wide: bool = False) -> None:
        self.core, self.depth, self.map, self.m = core, depth, RegisterMap(core), Module()
        self.is_wide = is_wide
        self.probes: dict[str, Signal] = {}
        self.overrides: dict[str, Signal] = {}
        self.lemmas: dict[str, Value] = {}
        self.claims: dict[str, Value] = {}
        self.covers: dict[str, Value] = {}
        self.m.domains.sync = domain = ClockDomain()
        self._clock, self.reset = domain.clk, domain.rst

        members = port_list(core)
        ports = {name: Signal(member.shape, name=name) for name, member in members.items()}
        wires = [("i" if members[name].flow == In else "o", name, port) for name, port in ports.items()]
        self.m.submodules.core = Instance(core.name, *wires, i_clk=domain.clk, i_rst=domain.rst)
        self.irq = ports["irq"]
        self.aw, self.w, self.b, self.ar, self.r, self.rows, self.results = (
            Channel(**{name.removeprefix(prefix): p for name, p in ports.items() if name.startswith(prefix)})
            for prefix in CHANNELS.values()
        )

    def any(self, shape: Any = 1, constant: bool = False) -> Value:
        """The solver's choice, made anew in each cycle unless it is `constant`."""
        choice = Signal(shape, name="choice")
        self.m.d.comb += choice.eq((AnyConst if constant else AnySeq)(len(choice)))
        return choice

    def probe(self, path: str, width: int = 1) -> Value:
        """The low bits of a signal inside the engine. Claims are about the ports, and do not use it."""
        return self.probes.setdefault(path, Signal(width, name="probe_" + path.replace(".", "_")))

    def override(self, path: str, value: Value, when: Value | int = 1) -> None:
        """All that reads a register of the engine sees `value` in its place, the register itself included."""
        self.overrides[path] = seen = Signal(len(value), name=f"override_{path}")
        self.m.d.comb += seen.eq(Mux(when, value, self.probe(path, len(value))))

    def past(self, value: Value) -> Value:
        """`value` a cycle ago, and 0 after a reset."""
        register = Signal(value.shape(), name="past")
        self.m.d.sync += register.eq(value)
        return register

    def has_been(self, event: Value) -> Value:
        """Whether `event` came before this cycle."""
        seen = Signal()
        self.m.d.sync += seen.eq(seen | event)
        return seen

    def streak(self, condition: Value, cycles: int) -> Value:
        """Whether `condition` held in each of the last `cycles`."""
        length = Signal(range(cycles + 1))
        self.m.d.sync += length.eq(Mux(condition, length + (length != cycles), 0))
        return length == cycles

    def offer(self, channel: Channel, wants: Value, payload: Value) -> None:
        """A legal sender: what it has offered stays until it is taken."""
        held = self.past(channel.waits)
        self.m.d.comb += [
            channel.valid.eq(held | wants),
            channel.payload.eq(Mux(held, self.past(channel.payload), payload)),
        ]

    def claim(self, name: str, holds: Value, when: Value | int = 1) -> None:
        """Claims of one name are one claim."""
        self.claims[name] = self.claims.get(name, Const(1)) & Mux(when, holds, 1)

    def lemma(self, name: str, holds: Value, when: Value | int = 1) -> None:
        """A fact about the inside that an induction needs. It is proved along with the claims."""
        self.lemmas[name] = self.lemmas.get(name, Const(1)) & Mux(when, holds, 1)

    def cover(self, name: str, event: Value) -> None:
        """Something that must be able to happen, or the claims would say little."""
        self.covers[name] = event | self.has_been(event)

    def rtlil(self, asserted: Collection[str]) -> str:
        """`ALL_COVERS` asserts that no run meets every cover."""
        m, claims = self.m, self.claims | self.lemmas | {ALL_COVERS: ~Cat(self.covers.values()).all()}
        for name in asserted:
            m.submodules[name] = Instance("$assert", i_A=claims[name].bool(), i_EN=Const(1))
        ports = [self._clock, *self.probes.values(), *self.overrides.values()]
        return rtlil.convert(m, name="harness", ports=ports, emit_src=False).replace("cell \\$", "cell $")
