"""How an access reaches a value of a window: the margin, a weight or an alpha."""

from typing import Any

from amaranth import Cat, Module, Signal, Value

from ..blocks.pipeline import delay, delay_flag
from .registers import Window


class WindowAccess:
    """One window on the register bus. The low words of a wide value wait here for its last."""

    def __init__(self, window: Window, bus: Any) -> None:
        self.window, self.bus = window, bus
        self._low_words = [Signal(32, name=f"{window.name}_word{k}") for k in range(window.words - 1)]
        self.written_value = Cat(self._low_words, bus.write_data)
        self.completes = self._place(bus.address)[0] == window.words - 1

    def _place(self, address: Value) -> tuple[Value, Value, Value, Value]:
        """The word, the value, the plane and the page that an address names."""
        window = self.window
        value, plane, end = (
            (size - 1).bit_length() for size in (4 * window.words, window.stride, window.size)
        )
        return address[2:value], address[value:plane], address[plane:end], address[end:]

    def holds(self, address: Value) -> Value:
        window, (_, index, plane, page) = self.window, self._place(address)
        return (page == window.offset // window.size) & (index < window.count) & (plane < window.planes)

    def reach(self, m: Module, port: Any, accepted: Value) -> Value:
        """Passes an access on to a `HostPort`. Returns the word that it has read, once the port is done."""
        window, bus = self.window, self.bus
        word, index, plane, _ = self._place(bus.address)
        m.d.comb += [
            port.request.eq(delay_flag(m, accepted, name=f"{window.name}_asked")),
            Cat(port.index, port.plane).eq(delay(m, Cat(index, plane), name=f"{window.name}_place")),
        ]
        if window.writable:
            for number, low_word in enumerate(self._low_words):
                with m.If(port.request & bus.write & (word == number)):
                    m.d.sync += low_word.eq(bus.write_data)
            m.d.comb += [port.write.eq(bus.write & self.completes), port.write_data.eq(self.written_value)]
        value = Signal(32 * window.words, name=f"{window.name}_value")
        m.d.comb += value.eq(port.read_data)
        return value.word_select(word, 32)
