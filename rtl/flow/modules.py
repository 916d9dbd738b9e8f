"""From Amaranth to RTLIL, Yosys's own language: a module for each component, with its signature as ports.

Left to itself, Amaranth makes a port of whatever net crosses a boundary, and a module of every instance.
"""

import gc
import inspect
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from amaranth import ClockDomain, ClockSignal, Fragment, Instance, ResetSignal, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from ..blocks.ports import Repeated
from ..blocks.ram import Ram

_UNNAMED = "\0"


@dataclass(frozen=True)
class Definition:
    """`clocking` has the ports that the signature leaves out, each with its value in the parent."""

    name: str
    component: Any
    clocking: dict[str, Value]
    ports: list[str]
    rtlil: str

    @property
    def description(self) -> str:
        return inspect.getdoc(type(self.component)) or ""


def definitions(design: Any, name: str, with_sources: bool = False) -> list[Definition]:
    """The design's module, and then `name__...` for those below it. Components built alike share one."""
    library = _Library(name, with_sources)
    with _collector_paused():
        library.define(design, Fragment.get(design, None), name)
    return [*reversed(library.by_text.values())]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Amaranth makes an object of every bit, and going over them repeatedly takes a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Library:
    def __init__(self, prefix: str, with_sources: bool) -> None:
        self.by_text: dict[tuple[type, str], Definition] = {}
        self._prefix, self._with_sources = prefix, with_sources
        self._repeated: list[Definition] = []
        self._variants: Counter[str] = Counter()
        self._hidden: dict[int, Signal] = {}  # by id: the signals that the modules so far keep to themselves

    def define(self, component: Any, fragment: Fragment, name: str | None = None) -> Definition:
        if isinstance(component, Ram):
            fragment = Fragment.get(component.exported(), None)
        self._instantiate_children(fragment)
        ports = _ports(component)
        for port, (signal, _) in ports.items():
            signal.name = port
        clocking: dict[str, Value] = {}

        def domain(key: str) -> ClockDomain:
            made = ClockDomain(key, reset_less=isinstance(component, Ram))
            clocking[made.clk.name] = ClockSignal(key)
            if made.rst is not None:
                clocking[made.rst.name] = ResetSignal(key, allow_reset_less=True)
            return made

        text, signals = rtlil.convert_fragment(
            fragment, ports, _UNNAMED, emit_src=self._with_sources, missing_domain=domain
        )
        gc.collect(0)  # this module's netlist
        for signal in filter(len, signals):
            if id(signal) in self._hidden:
                raise ValueError(f"{signal.name} leaves its component, but is not in the signature")
        self._hidden |= {id(signal): signal for signal in signals if signal.name not in ports}

        key = type(component), text
        if key not in self.by_text:
            name = name or self._new_name(type(component))
            text = re.sub(rf"{_UNNAMED}\S*", lambda found: _flat(found[0].replace(_UNNAMED, name)), text)
            text = text.replace("cell \\$", "cell $")  # `Ram` means Yosys's own cell, not a module
            text = text.replace("attribute \\top 1\n", "", name.startswith(f"{self._prefix}__"))
            self.by_text[key] = Definition(name, component, clocking, [*clocking, *ports], text)
            if isinstance(component, Repeated):
                self._repeated.append(self.by_text[key])
        return self.by_text[key]

    def _instantiate_children(self, fragment: Fragment) -> None:
        for number, (child, name, source) in enumerate(fragment.subfragments):
            component = child.origins[0] if child.origins else None
            if not (type(child) is Fragment and isinstance(component, wiring.Component)):
                self._instantiate_children(child)
                continue
            twins = (each for each in self._repeated if each.component.is_built_like(component))
            module = next(twins, None) or self.define(component, child)
            wires = [("i", port, value) for port, value in module.clocking.items()]
            for port, (signal, direction) in _ports(component).items():
                signal.name = f"{name}__{port}"
                wires.append(("i" if direction == PortDirection.Input else "o", port, signal))
            fragment.subfragments[number] = Instance(module.name, *wires), name, source

    def _new_name(self, kind: type) -> str:
        name = f"{self._prefix}_" + re.sub("[A-Z]", r"_\g<0>", kind.__name__).lower()
        self._variants[name] += 1
        return name if self._variants[name] == 1 else f"{name}_{self._variants[name]}"


def _ports(component: Any) -> dict[str, tuple[Signal, PortDirection]]:
    ports = {}
    for path, member, value in component.signature.flatten(component):
        signal = Value.cast(value)
        if isinstance(signal, Signal) and len(signal):
            direction = PortDirection.Input if member.flow == wiring.In else PortDirection.Output
            ports["__".join(map(str, path))] = signal, direction
    return ports


def _flat(path: str) -> str:
    """The module name of an elaboratable that is no component: its place in the one that is."""
    return re.sub(r"\W", "_", path.replace(".", "__"))
