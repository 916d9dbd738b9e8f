"""Plays a stimulus to the core in Amaranth's own simulator."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

from ...rtl.bus.axi import AxiCore
from ...rtl.bus.codec import to_words
from ...rtl.core import Core
from ..checker import SimulationFault
from ..records import COUNT_SHIFT, MEASURE_TAG, READ_TAG, TLAST_BIT
from ..stimulus.commands import Op

STEPS_PER_CHUNK = 1000


def run_amaranth(core: Core, commands: Iterable[np.ndarray], vcd: Path | None) -> Iterator[np.ndarray]:
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.core = design = AxiCore(core)
    host = Host(design, domain, (command for chunk in commands for command in chunk.tolist()))
    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(host.play)
    with simulator.write_vcd(str(vcd)) if vcd else nullcontext():
        running = True
        while running:
            try:
                running = all(simulator.advance() for _ in range(STEPS_PER_CHUNK))
            finally:
                yield to_words(host.records, design.codec.result_words)
                host.records.clear()


class Host:
    """The same steps as the C++ harness and the Verilog testbench, cycle for cycle."""

    def __init__(self, design: AxiCore, domain: ClockDomain, commands: Iterable[int]) -> None:
        self.design, self.domain, self.commands = design, domain, commands
        self.records: list[int] = []
        self.cycle = self.lap_began = self.last_progress = 0
        self.patience = self.stalls = self.results = self.refusals = self.beat = 0
        self.noise = 1

    def get(self, port: str) -> int:
        return int(self.context.get(getattr(self.design, port)))

    def set(self, **ports: int) -> None:
        for port, value in ports.items():
            self.context.set(getattr(self.design, port), value)

    def stalled(self, chance: int) -> bool:
        self.noise ^= self.noise << 13 & 0xFFFFFFFF
        self.noise ^= self.noise >> 17
        self.noise ^= self.noise << 5 & 0xFFFFFFFF
        return self.noise & 255 < chance & 255

    def lap(self) -> None:
        self.records.append(MEASURE_TAG | (self.cycle - self.lap_began) << 32)
        self.lap_began = self.cycle

    async def tick(self) -> None:
        ready = self.get("m_axis_tready")
        if ready and self.get("m_axis_tvalid") and not self.context.get(self.domain.rst):
            self.records.append(self.get("m_axis_tdata") | self.get("m_axis_tlast") << TLAST_BIT)
            self.results, self.last_progress = self.results + 1, self.cycle
        await self.context.tick()
        if ready == self.stalled(self.stalls >> 8):
            self.set(m_axis_tready=not ready, s_axil_bready=not ready, s_axil_rready=not ready)
        self.cycle += 1
        if self.cycle - self.last_progress > self.patience:
            raise SimulationFault(f"a hang at cycle {self.cycle}")

    async def access(self, requests: list[str], answer: str) -> None:
        """Offer the request channels until the answer is there to take."""
        self.set(**{f"s_axil_{channel}valid": 1 for channel in requests})
        while not (self.get(f"s_axil_{answer}valid") and self.get(f"s_axil_{answer}ready")):
            taken = {
                f"s_axil_{channel}valid": 0 for channel in requests if self.get(f"s_axil_{channel}ready")
            }
            await self.tick()
            self.set(**taken)
        self.refusals += self.get(f"s_axil_{answer}resp") != 0

    async def play(self, context: Any) -> None:
        self.context, pushed = context, 0
        self.set(s_axil_wstrb=15)
        for command in self.commands:
            argument, data = command >> 32 & 0xFFFFFFF, command & 0xFFFFFFFF
            self.last_progress = self.cycle
            match command >> 60:
                case Op.WRITE:
                    self.lap_began = self.cycle
                    self.set(s_axil_awaddr=argument, s_axil_wdata=data)
                    await self.access(["aw", "w"], "b")
                    await self.tick()
                case Op.READ:
                    self.set(s_axil_araddr=argument)
                    await self.access(["ar"], "r")
                    head = MEASURE_TAG if data else READ_TAG | self.refusals << COUNT_SHIFT
                    self.records.append(head | self.get("s_axil_rdata") << 32)
                    await self.tick()
                case Op.PUSH:
                    self.beat, pushed = self.beat | data << 32 * pushed, pushed + 1
                case Op.SEND:
                    while self.stalled(self.stalls):
                        junk = sum(self.noise << 32 * word for word in range(pushed))
                        self.set(s_axis_tdata=junk, s_axis_tlast=self.noise >> 31)
                        await self.tick()
                    self.set(s_axis_tdata=self.beat, s_axis_tlast=argument, s_axis_tvalid=1)
                    while not self.get("s_axis_tready"):
                        await self.tick()
                    await self.tick()
                    self.set(s_axis_tvalid=0)
                    self.beat = pushed = 0
                case Op.WAIT:
                    while not self.get("irq"):
                        await self.tick()
                    self.lap()
                    self.results = 0
                case Op.LAP:
                    self.lap()
                case Op.COLLECT:
                    while self.results < data:
                        await self.tick()
                    self.results = 0
                case Op.IDLE:
                    for _ in range(data):
                        await self.tick()
                case Op.RESET:
                    context.set(self.domain.rst, 1)
                    await self.tick()
                    context.set(self.domain.rst, 0)
                case Op.STALLS:
                    self.stalls = data
                case Op.STROBES:
                    self.set(s_axil_wstrb=data)
                case Op.PATIENCE:
                    self.patience = data
