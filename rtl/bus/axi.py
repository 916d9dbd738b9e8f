"""The core as it ships: an engine behind AXI4-Stream and AXI4-Lite ports."""

from typing import Any

from amaranth import Cat, Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..core import Core
from ..dual import DualTrainer
from ..engine import Engine
from ..primal import PrimalTrainer
from .axi_lite import AxiLiteBridge, axi_lite_ports
from .codec import MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT, UPDATED_BIT, Codec
from .register_file import RegisterFile
from .register_map import RegisterMap


def engine_for(core: Core) -> Engine:
    return DualTrainer(core) if core.kind == "dual" else PrimalTrainer(core)


def port_list(core: Core) -> dict[str, Any]:
    """Every port but `clk` and `rst`, under the flat names that vendor tools group into interfaces."""
    codec = Codec(core)
    streams = {
        "s_axis_": {"tdata": In(8 * codec.beat_bytes), "tlast": In(1), "tvalid": In(1), "tready": Out(1)},
        "m_axis_": {
            "tdata": Out(32 * codec.result_words),
            "tlast": Out(1),
            "tvalid": Out(1),
            "tready": In(1),
        },
    }
    ports = {prefix + name: port for prefix, ports in streams.items() for name, port in ports.items()}
    return ports | axi_lite_ports(RegisterMap(core).address_bits) | {"irq": Out(1)}


class AxiCore(wiring.Component):
    """No output depends on an input within a cycle. `engine` replaces the one that `core.kind` names."""

    def __init__(self, core: Core, engine: Engine | None = None) -> None:
        self.core, self.codec, self.engine = core, Codec(core), engine or engine_for(core)
        super().__init__(port_list(core))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.engine = self.engine
        m.submodules.registers = registers = RegisterFile(self.core)
        m.submodules.bridge = bridge = AxiLiteBridge(registers.map.address_bits)
        wiring.connect(m, bridge.bus, registers.bus)
        wiring.connect(m, registers.engine, self.engine.host)
        for name, port in axi_lite_ports(registers.map.address_bits).items():
            outer, inner = getattr(self, name), getattr(bridge, name)
            m.d.comb += inner.eq(outer) if port.flow == In else outer.eq(inner)
        m.d.comb += self.irq.eq(registers.irq)
        self._unpack_rows(m)
        self._pack_results(m)
        return m

    def _unpack_rows(self, m: Module) -> None:
        rows, label, bits = self.engine.i, self.s_axis_tdata[-8:], 8 * self.codec.field_bytes
        width = self.core.config.input_format.width
        is_positive = label.any() & ~label[-1]  # so that both 0 and -1 are negative
        m.d.comb += [
            rows.p.x.eq(
                Cat(self.s_axis_tdata[lane * bits : lane * bits + width] for lane in range(self.core.lanes))
            ),
            rows.p.label.eq(label if self.codec.has_class else is_positive),
            rows.p.tlast.eq(self.s_axis_tlast),
            rows.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(rows.ready),
        ]

    def _pack_results(self, m: Module) -> None:
        results = self.engine.o
        head = Signal(32)
        score = Signal(signed(32 * self.codec.score_words))
        flags = (
            results.p.mistake << MISTAKE_BIT | ~score[-1] << PREDICTION_BIT | results.p.updated << UPDATED_BIT
        )
        m.d.comb += [
            head.eq(flags | results.p.row << ROW_SHIFT),
            score.eq(results.p.score),
            self.m_axis_tdata.eq(Cat(head, score, results.p.plane)),
            self.m_axis_tlast.eq(results.p.tlast),
            self.m_axis_tvalid.eq(results.valid),
            results.ready.eq(self.m_axis_tready),
        ]
