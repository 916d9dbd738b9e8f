"""The core as it ships: an engine behind AXI4-Stream and AXI4-Lite ports."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..core import Core
from ..engine import Engine
from .axi_lite import AxiLiteBridge, axi_lite_ports
from .codec import Codec
from .peripheral import Peripheral
from .register_map import RegisterMap


def port_list(core: Core) -> dict[str, Any]:
    """Every port but `clk` and `rst`, under the flat names that vendor tools group into interfaces."""
    codec = Codec(core)
    streams = {
        "s_axis_": {"tdata": In(8 * codec.beat_bytes), "tlast": In(1), "tvalid": In(1), "tready": Out(1)},
        "m_axis_": {
            "tdata": Out(32 * codec.result_beat_words),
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
        self.core, self.codec = core, Codec(core)
        self.peripheral = Peripheral(core, engine, has_streams=True)
        self.engine = self.peripheral.engine
        super().__init__(port_list(core))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.peripheral = peripheral = self.peripheral
        m.submodules.bridge = bridge = AxiLiteBridge(peripheral.map.address_bits)
        wiring.connect(m, bridge.bus, peripheral.bus)
        for name, port in axi_lite_ports(peripheral.map.address_bits).items():
            outer, inner = getattr(self, name), getattr(bridge, name)
            m.d.comb += inner.eq(outer) if port.flow == In else outer.eq(inner)
        rows, results = peripheral.row_stream, peripheral.result_stream
        m.d.comb += [
            rows.p.word.eq(self.s_axis_tdata),
            rows.p.tlast.eq(self.s_axis_tlast),
            rows.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(rows.ready),
            self.m_axis_tdata.eq(results.p.word),
            self.m_axis_tlast.eq(results.p.tlast),
            self.m_axis_tvalid.eq(results.valid),
            results.ready.eq(self.m_axis_tready),
            self.irq.eq(peripheral.irq),
        ]
        return m
