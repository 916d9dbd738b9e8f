"""Memories, in the one shape that every FPGA tool infers."""

from collections.abc import Sequence
from typing import Any

from amaranth import ClockSignal, Const, Instance, Module, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

EXPORT = "export"
"""The `platform` under which a design is being turned into Verilog or C++."""


class Ram(wiring.Component):
    """One write port, and one read port that answers a cycle later.

    It starts undefined, and a read of the address being written is undefined: users rely on neither.
    """

    def __init__(self, shape: Any, depth: int) -> None:
        self._depth = max(depth, 2)
        address = range(self._depth)
        super().__init__(
            {
                "write": In(1),
                "write_address": In(address),
                "write_data": In(shape),
                "read_address": In(address),
                "read_data": Out(shape),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        write_data, read_data = Value.cast(self.write_data), Value.cast(self.read_data)
        if platform == EXPORT:
            m.submodules.words = self._yosys_cell(write_data, read_data)
            return m
        m.submodules.words = words = Memory(shape=len(write_data), depth=self._depth, init=[])
        writer, reader = words.write_port(), words.read_port()
        m.d.comb += [writer.en.eq(self.write), writer.addr.eq(self.write_address), writer.data.eq(write_data)]
        m.d.comb += [reader.addr.eq(self.read_address), read_data.eq(reader.data)]
        return m

    def _yosys_cell(self, write_data: Value, read_data: Value) -> Instance:
        """Amaranth's memory spells out a start value for every bit, which takes minutes on a large one."""
        width = len(write_data)
        on = ("RD_CLK_ENABLE", "RD_CLK_POLARITY", "WR_CLK_ENABLE", "WR_CLK_POLARITY")
        off = ["RD_TRANSPARENCY_MASK", "RD_COLLISION_X_MASK", "RD_WIDE_CONTINUATION", "RD_CE_OVER_SRST"]
        off += ["WR_PRIORITY_MASK", "WR_WIDE_CONTINUATION"]
        return Instance(
            "$mem_v2",
            *(("p", name, Const(1, 1)) for name in on),
            *(("p", name, Const(0, 1)) for name in off),
            *(("p", f"RD_{name}_VALUE", Const(0, width)) for name in ("ARST", "SRST", "INIT")),
            a_no_rw_check=1,
            p_MEMID="\\words",
            p_SIZE=self._depth,
            p_OFFSET=0,
            p_ABITS=len(self.read_address),
            p_WIDTH=width,
            p_INIT=Const(0, 0),
            p_RD_PORTS=1,
            p_WR_PORTS=1,
            i_RD_CLK=ClockSignal(),
            i_RD_EN=Const(1),
            i_RD_ARST=Const(0),
            i_RD_SRST=Const(0),
            i_RD_ADDR=self.read_address,
            o_RD_DATA=read_data,
            i_WR_CLK=ClockSignal(),
            i_WR_EN=self.write.replicate(width),
            i_WR_ADDR=self.write_address,
            i_WR_DATA=write_data,
        )


class Cells:
    """A value for each beat of a row: one register when a row is one beat, else a RAM for each reader."""

    def __init__(self, m: Module, shape: Shape, beats: int, index: Value, name: str) -> None:
        self._m, self._beats, self._index = m, beats, index
        self.write = Signal(name=f"{name}_write")
        self.data = Signal(shape, name=f"{name}_next")
        self._register = Signal(shape, name=name, reset_less=True)
        if beats == 1:
            with m.If(self.write):
                m.d.sync += self._register.eq(self.data)

    def read(self, index: Value) -> Value:
        """The value for the beat that `index` named a cycle ago."""
        if self._beats == 1:
            return self._register
        ram = Ram(self.data.shape(), self._beats)
        self._m.submodules += ram
        self._m.d.comb += [ram.write.eq(self.write), ram.write_data.eq(self.data)]
        self._m.d.comb += [ram.write_address.eq(self._index), ram.read_address.eq(index)]
        return ram.read_data


def look_up(m: Module, shape: Any, table: Sequence[int], index: Value) -> Value:
    """`table[index]` from a ROM, a cycle later."""
    if len(set(table)) == 1:
        return Const(table[0], shape)
    rom = Memory(shape=shape, depth=len(table), init=table)
    m.submodules += rom
    reader = rom.read_port()
    m.d.comb += reader.addr.eq(index)
    return reader.data
