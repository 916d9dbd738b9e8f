"""A whole core behind the plain register bus, for any bridge to stand in front of."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..core import Core
from ..dual import DualTrainer
from ..engine import Engine
from ..primal import PrimalTrainer
from .port import Bus
from .register_file import RegisterFile
from .register_map import RegisterMap
from .traffic import Traffic, stream_ports


def engine_for(core: Core) -> Engine:
    return DualTrainer(core) if core.kind == "dual" else PrimalTrainer(core)


class Peripheral(wiring.Component):
    """An engine, its registers, and a buffer for the rows written to them. `map` says what is where.

    Without streams, results leave by the RESULT register whatever SETUP.POLL says. `engine` replaces the one
    that `core.kind` names. `busy`, `converged` and `error` repeat those bits of STATUS, as for lamps.
    """

    def __init__(self, core: Core, engine: Engine | None = None, has_streams: bool = False) -> None:
        self.core, self.map, self.has_streams = core, RegisterMap(core), has_streams
        self.engine = engine or engine_for(core)
        members = {"bus": In(Bus(self.map.address_bits))}
        members |= dict.fromkeys(("irq", "busy", "converged", "error"), Out(1))
        super().__init__(members | (stream_ports(core) if has_streams else {}))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.engine = engine = self.engine
        m.submodules.registers = registers = RegisterFile(self.core)
        m.submodules.traffic = traffic = Traffic(self.core, self.has_streams)
        wiring.connect(m, wiring.flipped(self.bus), registers.bus)
        wiring.connect(m, registers.engine, engine.host)
        wiring.connect(m, registers.traffic, traffic.host)
        wiring.connect(m, traffic.beats, engine.i)
        wiring.connect(m, engine.o, traffic.results)
        if self.has_streams:
            wiring.connect(m, wiring.flipped(self.row_stream), traffic.row_stream)
            wiring.connect(m, traffic.result_stream, wiring.flipped(self.result_stream))
        m.d.comb += [self.irq.eq(registers.irq), self.error.eq(registers.error)]
        m.d.comb += [self.busy.eq(engine.host.busy), self.converged.eq(engine.host.converged)]
        return m
