"""AXI4-Lite in front of the register bus."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .port import Bus

OKAY, SLVERR = 0b00, 0b10


def axi_lite_ports(address_bits: int) -> dict[str, Any]:
    """A subordinate's ports, under the flat names that vendor tools group into an interface."""
    channels = {
        "aw": {"addr": In(address_bits), "prot": In(3), "valid": In(1), "ready": Out(1)},
        "w": {"data": In(32), "strb": In(4), "valid": In(1), "ready": Out(1)},
        "b": {"resp": Out(2), "valid": Out(1), "ready": In(1)},
        "ar": {"addr": In(address_bits), "prot": In(3), "valid": In(1), "ready": Out(1)},
        "r": {"data": Out(32), "resp": Out(2), "valid": Out(1), "ready": In(1)},
    }
    return {
        f"s_axil_{channel}{name}": port for channel, ports in channels.items() for name, port in ports.items()
    }


class AxiLiteBridge(wiring.Component):
    """One access at a time. A write waits for both its address and its data, as AXI allows."""

    def __init__(self, address_bits: int) -> None:
        super().__init__(axi_lite_ports(address_bits) | {"bus": Out(Bus(address_bits))})

    def elaborate(self, platform: Any) -> Module:
        m, bus = Module(), self.bus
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
                bus.strobes.eq(self.s_axil_wstrb),
            ]
            with m.If(can_write | can_read):
                m.d.sync += [idle.eq(0), bus.write.eq(write)]

        with m.If(bus.done):
            m.d.sync += [self.s_axil_bvalid.eq(bus.write), self.s_axil_rvalid.eq(~bus.write)]
            m.d.sync += response.eq(Mux(bus.refused, SLVERR, OKAY))
            m.d.sync += self.s_axil_rdata.eq(Mux(bus.refused | bus.write, 0, bus.read_data))
        with m.If(self.s_axil_bvalid & self.s_axil_bready | self.s_axil_rvalid & self.s_axil_rready):
            m.d.sync += [self.s_axil_bvalid.eq(0), self.s_axil_rvalid.eq(0), idle.eq(1)]
        return m
