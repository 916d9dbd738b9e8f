"""Memories, in the one shape that every FPGA tool infers."""

from collections.abc import Sequence
from typing import Any

from amaranth import ClockSignal, Const, Instance, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.numbers.config import BLOCK_RAM_DEPTH
from .pipeline import delay, delay_flag, ring

DEEPEST_BLOCK = 16384  # one block RAM, a bit wide
LONGEST_REGISTER_DELAY = 12


def _ports(shape: Any, depth: int) -> dict[str, wiring.Member]:
    address = range(max(depth, 2))
    writing = {"write": In(1), "write_address": In(address), "write_data": In(shape)}
    return writing | {"read_address": In(address), "read_data": Out(shape)}


class Ram(wiring.Component):
    """One write port, and one read port that answers a cycle later.

    It starts undefined, and a read of the address being written is undefined: users rely on neither.
    """

    def __init__(self, shape: Any, depth: int) -> None:
        self.width, self._depth = Shape.cast(shape).width, max(depth, 2)
        super().__init__(_ports(shape, depth))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        write_data, read_data = Value.cast(self.write_data), Value.cast(self.read_data)
        m.submodules.words = words = Memory(shape=len(write_data), depth=self._depth, init=[])
        writer, reader = words.write_port(), words.read_port()
        m.d.comb += [writer.en.eq(self.write), writer.addr.eq(self.write_address), writer.data.eq(write_data)]
        m.d.comb += [reader.addr.eq(self.read_address), read_data.eq(reader.data)]
        return m

    def exported(self) -> Module:
        """The same as Yosys's own cell, which export puts in its place.

        Amaranth's memory spells out a start value for every bit, which takes minutes on a large one.
        """
        m, write_data, read_data = Module(), Value.cast(self.write_data), Value.cast(self.read_data)
        width = self.width
        on = ("RD_CLK_ENABLE", "RD_CLK_POLARITY", "WR_CLK_ENABLE", "WR_CLK_POLARITY")
        off = ["RD_TRANSPARENCY_MASK", "RD_COLLISION_X_MASK", "RD_WIDE_CONTINUATION", "RD_CE_OVER_SRST"]
        off += ["WR_PRIORITY_MASK", "WR_WIDE_CONTINUATION"]
        m.submodules.words = Instance(
            "$mem_v2",
            *(("p", name, Const(1, 1)) for name in on),
            *(("p", name, Const(0, 1)) for name in off),
            *(("p", f"RD_{name}_VALUE", Const(0, width)) for name in ("ARST", "SRST", "INIT")),
            a_no_rw_check=1,  # to Yosys
            a_ramstyle="no_rw_check",  # to Quartus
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
        return m


class RegisteredRam(wiring.Component):
    """A `Ram` that answers two cycles later, from a register that a block RAM can take in.

    Tools stack the blocks of an uneven depth behind a multiplexer, which would stand before that register and
    set the clock. So such a depth is split into two powers of two here, each with a register of its own.
    """

    def __init__(self, shape: Any, depth: int) -> None:
        self._shape, self._depths = shape, [depth]
        if BLOCK_RAM_DEPTH < depth <= 2 * DEEPEST_BLOCK:
            low = 1 << ceil_log2(depth) - 1
            high = max(BLOCK_RAM_DEPTH, 1 << ceil_log2(depth - low))
            self._depths = [low, high] if high < low or low == DEEPEST_BLOCK else [2 * low]
        super().__init__(_ports(shape, depth))

    def elaborate(self, platform: Any) -> Module:
        m, words = Module(), []
        is_split = len(self._depths) > 1
        for part, depth in enumerate(self._depths):
            m.submodules[f"part{part}"] = ram = Ram(self._shape, depth)
            m.d.comb += [
                ram.write.eq(self.write & (self.write_address[-1] == part) if is_split else self.write),
                ram.write_address.eq(self.write_address),
                ram.write_data.eq(self.write_data),
                ram.read_address.eq(self.read_address),
            ]
            words.append(delay(m, ram.read_data, name=f"word{part}"))
        is_high = delay(m, self.read_address[-1], 2, "is_high")
        m.d.comb += self.read_data.eq(Mux(is_high, words[-1], words[0]) if is_split else words[0])
        return m


class Cells:
    """`depth` values: one register if that is 1, else a RAM for each reader. `late` delays each write."""

    def __init__(
        self, m: Module, shape: Any, depth: int, address: Value, name: str, late: bool = False
    ) -> None:
        self._m, self._shape, self._depth, self._name = m, shape, depth, name
        self.write = Signal(name=f"{name}_write")
        self.data = Signal(shape, name=f"{name}_next")
        self._write = delay_flag(m, self.write, late, f"{name}_late_write")
        self._data = delay(m, self.data, late, f"{name}_late_data")
        self._address = delay(m, address, late, f"{name}_late_address")
        self._register = Signal(shape, name=name, reset_less=True)
        if depth == 1:
            with m.If(self._write):
                m.d.sync += self._register.eq(self._data)

    def read(self, address: Value, reader: str) -> Any:
        """The value at the `address` of a cycle ago."""
        if self._depth == 1:
            return self._register
        self._m.submodules[f"{self._name}_for_{reader}"] = ram = Ram(self._shape, self._depth)
        self._m.d.comb += [ram.write.eq(self._write), ram.write_data.eq(self._data)]
        self._m.d.comb += [ram.write_address.eq(self._address), ram.read_address.eq(address)]
        return ram.read_data


def long_delay(m: Module, value: Any, cycles: int, name: str) -> Any:
    """Like `delay`, through a RAM where that is smaller than the registers."""
    if cycles <= LONGEST_REGISTER_DELAY:
        return delay(m, value, cycles, name)
    m.submodules[name] = ram = Ram(value.shape(), cycles - 1)
    address, _ = ring(m, cycles - 1, Const(1), f"{name}_address")
    m.d.comb += [ram.write.eq(1), ram.write_data.eq(value), ram.read_address.eq(address)]
    m.d.comb += ram.write_address.eq(delay(m, address, name=f"{name}_write_address"))
    return delay(m, ram.read_data, name=f"{name}_out")


def look_up(m: Module, shape: Any, table: Sequence[int], index: Value, name: str) -> Value:
    """`table[index]` from a ROM, a cycle later."""
    if len(set(table)) == 1:
        return Const(table[0], shape)
    m.submodules[name] = rom = Memory(shape=shape, depth=len(table), init=table)
    reader = rom.read_port()
    m.d.comb += reader.addr.eq(index)
    return reader.data
