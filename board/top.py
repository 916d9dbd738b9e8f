"""The whole design of a board, from its pins inwards."""

from fractions import Fraction
from pkgutil import resolve_name
from typing import Any, NamedTuple

from amaranth import ClockDomain, DomainRenamer, Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..rtl.bus.peripheral import Peripheral
from ..rtl.bus.serial_bridge import BAUD, SerialBridge
from ..rtl.core import Core
from .boards import Board

TOP, PLL = "fixtron_board", "fixtron_pll"
LAMPS = ("busy", "converged", "error")
RESET_BITS = 10  # an iCE40's block RAM is not ready for some microseconds after it is configured
NO_PLL = f"""\
module {PLL} (input clock_in, output clock_out, output locked);
  assign clock_out = clock_in;
  assign locked = 1'b1;
endmodule
"""


class Pin(NamedTuple):
    site: str
    attributes: dict[str, Any]
    is_inverted: bool


def pins(board: Board) -> dict[str, Pin]:
    """Where each port of the board's `Top` goes."""
    platform = resolve_name("amaranth_boards." + board.platform)()
    if board.fitted:
        platform.add_resources(getattr(platform, board.fitted))
    uart = platform.request("uart", 0, dir="-")
    ports = {"oscillator": platform.request(platform.default_clk, dir="-"), "rx": uart.rx, "tx": uart.tx}
    for name in ("button", *LAMPS, "held_high"):
        if resource := getattr(board, name):
            port = platform.request(*resource[:2], dir="-")
            ports[name] = getattr(port, resource[2]) if resource[2:] else port
    return {
        name: Pin(port.io.metadata[0].name, port.io.metadata[0].attrs, port.invert[0])
        for name, port in ports.items()
    }


class Top(wiring.Component):
    """The module `PLL` makes `mhz` of the oscillator. It is left out, so that a simulator can have `NO_PLL`.

        rx, tx <--> serial bridge <--> registers <--> engine

    All is reset until the PLL has locked, and by the button. A host's greeting resets the core alone.
    """

    def __init__(self, core: Core, board: Board, mhz: int) -> None:
        self.core, self.mhz, self.pins = core, mhz, pins(board)
        inputs = ("oscillator", "rx", "button")
        super().__init__({name: In(1) if name in inputs else Out(1) for name in self.pins})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.start = start = ClockDomain(reset_less=True, local=True)
        m.domains.link = link = ClockDomain(local=True)
        m.domains.sync = sync = ClockDomain(local=True)
        locked = Signal()
        m.submodules.pll = Instance(PLL, i_clock_in=self.oscillator, o_clock_out=start.clk, o_locked=locked)
        m.d.comb += [link.clk.eq(start.clk), sync.clk.eq(start.clk)]

        m.submodules.core = core = Peripheral(self.core)
        bridge = SerialBridge(core.map.address_bits, Fraction(self.mhz * 10**6, BAUD))
        m.submodules.bridge = DomainRenamer("link")(bridge)
        wiring.connect(m, bridge.bus, core.bus)
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx)]

        may_run = Signal()
        is_pressed = self.button ^ self.pins["button"].is_inverted
        m.submodules.steady = FFSynchronizer(locked & ~is_pressed, may_run, o_domain="start")
        waited = Signal(RESET_BITS + 1)
        with m.If(~may_run):
            m.d.start += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.start += waited.eq(waited + 1)
        m.d.start += [link.rst.eq(~waited[-1]), sync.rst.eq(~waited[-1] | bridge.restart)]

        for name in LAMPS:
            m.d.start += getattr(self, name).eq(getattr(core, name) ^ self.pins[name].is_inverted)
        if "held_high" in self.pins:
            m.d.comb += self.held_high.eq(1)
        return m
