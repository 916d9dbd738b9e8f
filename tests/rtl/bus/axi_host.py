"""A host made of cocotbext-axi's bus models. It packs rows and reads results as the datasheet says."""

import logging
import random
from collections import Counter
from itertools import count

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotb.types import LogicArray
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource

from fixtron.rtl.bus.register_map import RegisterMap

# The prefix of each channel's valid and ready, and its payload.
INPUTS = {
    "s_axis_t": ("data", "last"),
    "s_axil_aw": ("addr",),
    "s_axil_w": ("data", "strb"),
    "s_axil_ar": ("addr",),
}
OUTPUTS = {"m_axis_t": ("data", "last"), "s_axil_b": ("resp",), "s_axil_r": ("data", "resp")}
LABELS = {1: (1, 2, 64, 127), -1: (0, -1, -2, -128)}


class Host:
    def __init__(self, dut, core):
        self.dut, self.core, self.map = dut, core, RegisterMap(core)
        self.result_bytes, self.field_bytes = (
            len(dut.m_axis_tdata) // 8,
            len(dut.s_axis_tdata) // 8 // core.lanes,
        )
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
        self.aw, self.w = self.bus.write_if.aw_channel, self.bus.write_if.w_channel
        reads = self.bus.read_if
        self.channels = [self.source, self.sink, self.aw, self.w, self.bus.write_if.b_channel]
        self.channels += [reads.ar_channel, reads.r_channel]
        self.transfers = {channel: [] for channel in INPUTS | OUTPUTS}  # the cycle of each

    async def power_up(self):
        Clock(self.dut.clk, 10, "ns").start(start_high=False)
        await self.reset()
        cocotb.start_soon(self._watch())
        for channel in self.channels:
            channel.set_pause_generator(_stalls())

    async def reset(self):
        await FallingEdge(self.dut.clk)
        self.dut.rst.value = 1
        await FallingEdge(self.dut.clk)
        self.dut.rst.value = 0

    async def idle(self, cycles):
        await ClockCycles(self.dut.clk, cycles)

    def hold(self, *channels, paused):
        """Ends the random stalls of these channels."""
        for channel in channels:
            channel.clear_pause_generator()
            channel.pause = paused

    async def _watch(self):
        """Holds the core to AXI's handshake rules, and drives junk on every input that is not valid."""
        wires = {
            channel: [getattr(self.dut, channel + part) for part in ("valid", "ready", *payload)]
            for channel, payload in (INPUTS | OUTPUTS).items()
        }
        offered, done = {}, Counter()
        for cycle in count():
            await RisingEdge(self.dut.clk)
            if self.dut.rst.value:
                offered, done = {}, Counter()
                continue
            if self.dut.s_axil_bvalid.value:
                assert done["s_axil_b"] < min(done["s_axil_aw"], done["s_axil_w"]), "a response came early"
            if self.dut.s_axil_rvalid.value:
                assert done["s_axil_r"] < done["s_axil_ar"], "read data came early"
            for channel, (valid, ready, *payload) in wires.items():
                is_valid, is_ready = bool(valid.value), bool(ready.value)
                if channel in OUTPUTS:
                    offer = is_valid and [int(wire.value) for wire in payload]
                    assert offered.pop(channel, offer) == offer, f"{channel} changed while it was stalled"
                    if is_valid and not is_ready:
                        offered[channel] = offer
                if is_valid and is_ready:
                    done[channel] += 1
                    self.transfers[channel].append(cycle)
            await FallingEdge(self.dut.clk)
            for channel in INPUTS:
                valid, _, *payload = wires[channel]
                for wire in [] if valid.value else payload:
                    wire.value = random.getrandbits(len(wire)) if cycle % 4 else LogicArray("X" * len(wire))

    async def write(self, register, response=AxiResp.OKAY, **fields):
        word = self.map[register].pack(**fields).to_bytes(4, "little")
        assert (await self.bus.write(self.map[register].offset, word)).resp == response

    async def write_no_bytes(self, address):
        """The bus model only writes bytes, so this takes the strobes off one of its words."""
        send = self.w.send

        async def send_without_strobes(transaction):
            transaction.wstrb = 0
            await send(transaction)

        self.w.send = send_without_strobes
        answer = await self.bus.write(address, b"\xff" * 4)
        self.w.send = send
        return answer.resp

    async def read(self, register):
        answer = await self.bus.read(self.map[register].offset, 4)
        assert answer.resp == AxiResp.OKAY
        return self.map[register].unpack(int.from_bytes(answer.data, "little"))

    async def value(self, register):
        return (await self.read(register))["value"]

    async def flags(self, register):
        return {name for name, bit in (await self.read(register)).items() if bit}

    async def take_errors(self):
        errors = await self.flags("errors")
        assert ("error" in await self.flags("status")) == bool(errors)
        await self.write("errors", **dict.fromkeys(errors, 1))
        return errors

    async def counters(self):
        names = ("checks", "updates", "overflows")
        return [await self.value(f"{name}_low") + (await self.value(f"{name}_high") << 32) for name in names]

    async def window(self, name, values=None):
        window = self.map.windows[name]
        size = 4 * window.words
        answer = await self.bus.read(window.offset, size * (values or window.count))
        assert answer.resp == AxiResp.OKAY
        return [_signed(part) for part in _split(answer.data, size)]

    async def write_weights(self, codes, response=AxiResp.OKAY):
        window = self.map.windows["weights"]
        data = b"".join(code.to_bytes(4 * window.words, "little", signed=True) for code in codes)
        assert (await self.bus.write(window.offset, data)).resp == response

    def pack(self, codes, label):
        """The beats of a row, with junk in every bit that the core should ignore."""
        core, width = self.core, self.core.config.input_format.width
        beats = []
        for first in range(0, len(codes), core.lanes):
            beat = b""
            for code in codes[first : first + core.lanes]:
                field = random.getrandbits(8 * self.field_bytes - width) << width | int(code) % 2**width
                beat += field.to_bytes(self.field_bytes, "little")
            beat += random.randbytes(core.lanes * self.field_bytes - len(beat))
            beats.append(
                beat + bytes([random.randrange(256) if first else random.choice(LABELS[label]) % 256])
            )
        return beats

    def send(self, codes, y, rows_a_frame=1):
        rows = [b"".join(self.pack(row, label)) for row, label in zip(codes, y, strict=True)]
        for frame in _split(rows, rows_a_frame):
            self.source.send_nowait(b"".join(frame))

    async def store(self, problem, rows_a_frame=1):
        self.send(problem.codes, problem.y, rows_a_frame)
        await self.source.wait()

    async def start(self, mode, **setup):
        await self.write("setup", mode=mode, **setup)
        await self.write("control", start=1)

    async def stop(self):
        await self.write("control", stop=1)
        await self.done()

    async def done(self):
        if not self.dut.irq.value:
            await RisingEdge(self.dut.irq)
        await self.idle(1)

    async def results(self, frames=None):
        """(score, mistake, prediction, updated, row, tlast) for each beat of that many frames, or of all."""
        results = []
        for _ in range(self.sink.count() if frames is None else frames):
            beats = _split((await self.sink.recv()).tdata, self.result_bytes)
            for number, beat in enumerate(beats, 1):
                row = int.from_bytes(beat[1:4], "little")
                results.append(
                    (
                        _signed(beat[4:]),
                        beat[0] & 1,
                        beat[0] >> 1 & 1,
                        beat[0] >> 2,
                        row,
                        number == len(beats),
                    )
                )
        return results


def _stalls():
    """Mostly short, with now and then one long enough to fill a queue."""
    while True:
        yield from [False] * random.randint(1, 12)
        yield from [True] * (40 if random.random() < 0.02 else random.randint(1, 3))


def _split(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def _signed(data):
    return int.from_bytes(data, "little", signed=True)
