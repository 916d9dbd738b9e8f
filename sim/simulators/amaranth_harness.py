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
from ..records import COUNT_SHIFT, MEASURE_TAG, READ_TAG, STRAY_BIT, TLAST_BIT
from ..stimulus.commands import Op

STEPS_PER_CHUNK = 1000
PAYLOADS = {"aw": "s_axil_awaddr", "w": "s_axil_wdata", "ar": "s_axil_araddr"}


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
        self.result = self.result_beats = 0
        self.unanswered = self.word = self.overlaps = self.lags = 0
        self.reading = Op.READ  # what the word of the next read is for: READ, LAP to measure it, or POLL
        self.offers: dict[str, tuple[int, int]] = {}  # a channel's payload, and the cycle that it is due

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

    def take_beat(self) -> None:
        codec = self.design.codec
        self.result |= self.get("m_axis_tdata") << 32 * codec.result_beat_words * self.result_beats
        self.result_beats += 1
        if self.result_beats < codec.result_beats:
            self.result |= self.get("m_axis_tlast") << STRAY_BIT
            return
        padding, record = divmod(self.result, 1 << 32 * codec.result_words)
        self.records.append(record | bool(padding) << STRAY_BIT | self.get("m_axis_tlast") << TLAST_BIT)
        self.results, self.last_progress = self.results + 1, self.cycle
        self.result = self.result_beats = 0

    def take_responses(self) -> None:
        if self.get("s_axil_bvalid"):
            self.unanswered -= 1
            self.refusals += self.get("s_axil_bresp") != 0
        if self.get("s_axil_rvalid"):
            self.unanswered -= 1
            self.refusals += self.get("s_axil_rresp") != 0
            self.word = self.get("s_axil_rdata")
            if self.reading != Op.POLL:
                head = MEASURE_TAG if self.reading == Op.LAP else READ_TAG | self.refusals << COUNT_SHIFT
                self.records.append(head | self.word << 32)

    def make_offers(self) -> None:
        for channel, (payload, due) in self.offers.items():
            if due == self.cycle:
                self.set(**{PAYLOADS[channel]: payload, f"s_axil_{channel}valid": 1})

    async def tick(self) -> None:
        ready = self.get("m_axis_tready")
        if ready and self.unanswered:
            self.take_responses()
        if ready and self.get("m_axis_tvalid") and not self.context.get(self.domain.rst):
            self.take_beat()
        taken = [c for c in self.offers if self.get(f"s_axil_{c}valid") and self.get(f"s_axil_{c}ready")]
        await self.context.tick()
        for channel in taken:
            self.set(**{PAYLOADS[channel]: ~self.offers.pop(channel)[0], f"s_axil_{channel}valid": 0})
        if ready == self.stalled(self.stalls >> 8):
            self.set(m_axis_tready=not ready, s_axil_bready=not ready, s_axil_rready=not ready)
        self.cycle += 1
        self.make_offers()
        if self.cycle - self.last_progress > self.patience:
            raise SimulationFault(f"a hang at cycle {self.cycle}")

    async def access(self, **payloads: int) -> None:
        """Offer a request as soon as its channels are free."""
        while payloads.keys() & self.offers.keys():
            await self.tick()
        lags = {"aw": self.lags & 255, "w": self.lags >> 8, "ar": 0}
        self.offers |= {channel: (payloads[channel], self.cycle + lags[channel]) for channel in payloads}
        self.unanswered += 1
        self.make_offers()
        while self.unanswered and not self.overlaps:
            await self.tick()

    async def play(self, context: Any) -> None:
        self.context, pushed = context, 0
        self.set(s_axil_wstrb=15)
        for command in self.commands:
            argument, data = command >> 32 & 0xFFFFFFF, command & 0xFFFFFFFF
            self.last_progress = self.cycle
            match command >> 60:
                case Op.WRITE:
                    self.lap_began = self.cycle
                    await self.access(aw=argument, w=data)
                case Op.READ:
                    self.reading = Op.LAP if data else Op.READ
                    await self.access(ar=argument)
                case Op.POLL:
                    self.reading, self.word = Op.POLL, 0
                    while not self.word & data:
                        await self.access(ar=argument)
                case Op.OVERLAP:
                    while self.unanswered:
                        await self.tick()
                    self.overlaps, self.lags = argument, data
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
                    self.result = self.result_beats = 0
                case Op.STALLS:
                    self.stalls = data
                case Op.STROBES:
                    self.set(s_axil_wstrb=data)
                case Op.PATIENCE:
                    self.patience = data
