"""The core as it ships: an engine behind AXI4-Stream and AXI4-Lite ports."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..core import MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT, Core
from ..dual import DualTrainer
from ..engine import Engine
from ..primal import PrimalTrainer
from ..unit import UpdateUnit
from .register_file import RegisterFile
from .register_map import RegisterMap

OKAY, SLVERR = 0b00, 0b10
ENGINES = {"primal": PrimalTrainer, "dual": DualTrainer, "unit": UpdateUnit}


def port_list(core: Core) -> dict[str, Any]:
    """Every port but `clk` and `rst`, under the flat names that vendor tools group into interfaces."""
    address = RegisterMap(core).address_bits
    groups = {
        "s_axis_": {"tdata": In(8 * core.beat_bytes), "tlast": In(1), "tvalid": In(1), "tready": Out(1)},
        "m_axis_": {"tdata": Out(32 * core.result_words), "tlast": Out(1), "tvalid": Out(1), "tready": In(1)},
        "s_axil_aw": {"addr": In(address), "prot": In(3), "valid": In(1), "ready": Out(1)},
        "s_axil_w": {"data": In(32), "strb": In(4), "valid": In(1), "ready": Out(1)},
        "s_axil_b": {"resp": Out(2), "valid": Out(1), "ready": In(1)},
        "s_axil_ar": {"addr": In(address), "prot": In(3), "valid": In(1), "ready": Out(1)},
        "s_axil_r": {"data": Out(32), "resp": Out(2), "valid": Out(1), "ready": In(1)},
        "": {"irq": Out(1)},
    }
    return {prefix + name: port for prefix, ports in groups.items() for name, port in ports.items()}


class AxiCore(wiring.Component):
    """No output depends on an input within a cycle. `engine` replaces the one that `core.kind` names."""

    def __init__(self, core: Core, engine: Engine | None = None) -> None:
        self.core, self.engine = core, engine or ENGINES[core.kind](core)
        super().__init__(port_list(core))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.engine = self.engine
        m.submodules.registers = registers = RegisterFile(self.core)
        wiring.connect(m, registers.engine, self.engine.host)
        m.d.comb += self.irq.eq(registers.irq)
        self._unpack_rows(m)
        self._pack_results(m)
        self._serve_bus(m, registers.bus)
        return m

    def _unpack_rows(self, m: Module) -> None:
        rows, label = self.engine.i, self.s_axis_tdata[-8:]
        for lane in range(self.core.lanes):
            m.d.comb += rows.p.x[lane].eq(self.s_axis_tdata.word_select(lane, 8 * self.core.field_bytes))
        m.d.comb += [
            rows.p.positive.eq(label.any() & ~label[-1]),  # so that both 0 and -1 are negative
            rows.p.tlast.eq(self.s_axis_tlast),
            rows.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(rows.ready),
        ]

    def _pack_results(self, m: Module) -> None:
        results = self.engine.o
        head = Signal(32)
        score = Signal(signed(len(self.m_axis_tdata) - 32))
        m.d.comb += [
            head.eq(
                results.p.mistake << MISTAKE_BIT | ~score[-1] << PREDICTION_BIT | results.p.row << ROW_SHIFT
            ),
            score.eq(results.p.score),
            self.m_axis_tdata.eq(Cat(head, score)),
            self.m_axis_tlast.eq(results.p.tlast),
            self.m_axis_tvalid.eq(results.valid),
            results.ready.eq(self.m_axis_tready),
        ]

    def _serve_bus(self, m: Module, bus: Any) -> None:
        """One access at a time. A write waits for both its address and its data, as AXI allows."""
        can_write, can_read = self.s_axil_awvalid & self.s_axil_wvalid, self.s_axil_arvalid
        write = can_write & ~(can_read & bus.write)  # take turns, so that neither starves
        idle = Signal(init=1)
        response = Signal(2)
        m.d.sync += [
            bus.request.eq(idle & (can_write | can_read)),
            self.s_axil_awready.eq(idle & write),
            self.s_axil_arready.eq(idle & can_read & ~write),
        ]
        m.d.comb += [self.s_axil_wready.eq(self.s_axil_awready)]
        m.d.comb += [self.s_axil_bresp.eq(response), self.s_axil_rresp.eq(response)]

        address = Signal.like(bus.address, reset_less=True)
        data = Signal(32, reset_less=True)
        m.d.comb += [bus.address.eq(address), bus.write_data.eq(data)]
        with m.If(idle):
            m.d.sync += [
                address.eq(Mux(write, self.s_axil_awaddr, self.s_axil_araddr)),
                data.eq(self.s_axil_wdata),
            ]
            m.d.sync += bus.whole.eq(self.s_axil_wstrb.all())
            with m.If(can_write | can_read):
                m.d.sync += [idle.eq(0), bus.write.eq(write)]

        with m.If(bus.done):
            m.d.sync += [self.s_axil_bvalid.eq(bus.write), self.s_axil_rvalid.eq(~bus.write)]
            m.d.sync += response.eq(Mux(bus.refused, SLVERR, OKAY))
            m.d.sync += self.s_axil_rdata.eq(Mux(bus.refused | bus.write, 0, bus.read_data))
        with m.If(self.s_axil_bvalid & self.s_axil_bready | self.s_axil_rvalid & self.s_axil_rready):
            m.d.sync += [self.s_axil_bvalid.eq(0), self.s_axil_rvalid.eq(0), idle.eq(1)]
