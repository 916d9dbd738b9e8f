"""Frames on a serial line, in software and in hardware.

A frame is FLAG, its bytes, their CRC-32 with the low byte first, and FLAG. Between the two, FLAG and ESCAPE
are sent as ESCAPE and the byte with bit 5 flipped. So a FLAG puts a receiver in step, whatever came before.
"""

import re
import zlib
from fractions import Fraction
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ..blocks.ports import pushed
from .uart import Receiver, Transmitter

FLAG, ESCAPE, FLIP = 0x7E, 0x7D, 0x20
CRC_BYTES = 4


def framed(content: bytes) -> bytes:
    stuffed = re.sub(b"[\x7d\x7e]", lambda found: bytes([ESCAPE, found[0][0] ^ FLIP]), _checked(content))
    return bytes([FLAG, *stuffed, FLAG])


def unframed(stuffed: bytes) -> bytes | None:
    """The content of what came between two flags, or None if it is damaged or empty."""
    plain = re.sub(b"\x7d(.)", lambda found: bytes([found[1][0] ^ FLIP]), stuffed, flags=re.DOTALL)
    content = plain[:-CRC_BYTES]
    return content if content and _checked(content) == plain else None


def _checked(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(CRC_BYTES, "little")


class Framer(wiring.Component):
    """Receives or sends, never both at once, so that one CRC serves. A bit lasts `period` cycles.

    Members
    -------
    listen : bytes that come while this is low, or while a frame is going out, are lost.
    o : the bytes of a frame, and then those of its CRC.
    ended, intact : a FLAG came, and the CRC before it was right.
    i, last : the bytes of a frame to send, and whether this is its last.
    """

    def __init__(self, period: Fraction) -> None:
        self._receiver, self._transmitter = Receiver(period), Transmitter(period)
        self._crc = CRC32_ISO_HDLC(data_width=8).create()
        line = {"rx": In(1, init=1), "tx": Out(1, init=1)}
        receiving = {"listen": In(1), "o": Out(pushed(8)), "ended": Out(1), "intact": Out(1)}
        super().__init__(line | receiving | {"i": In(stream.Signature(8)), "last": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver, m.submodules.transmitter = self._receiver, self._transmitter
        m.submodules.crc = crc = self._crc
        m.d.comb += [self._receiver.rx.eq(self.rx), self.tx.eq(self._transmitter.tx)]
        m.d.comb += [self.o.p.eq(crc.data), self.intact.eq(crc.match_detected)]
        m.d.sync += [crc.start.eq(self.ended), crc.valid.eq(0), self.o.valid.eq(0), self.ended.eq(0)]

        line, byte = self._transmitter.i, Signal(8)
        escaping = Signal()  # an ESCAPE has passed, in whichever direction
        waiting = Signal()  # `byte` is yet to be sent
        crc_byte = Signal(range(CRC_BYTES))
        is_special = (byte == FLAG) | (byte == ESCAPE)
        m.d.comb += line.valid.eq(waiting)
        m.d.comb += line.p.eq(Mux(escaping, byte ^ FLIP, Mux(is_special, ESCAPE, byte)))
        with m.If(waiting & line.ready):
            m.d.sync += [escaping.eq(is_special & ~escaping), waiting.eq(is_special & ~escaping)]

        def send_flag(then: str) -> None:
            m.d.comb += [line.valid.eq(1), line.p.eq(FLAG)]
            m.d.sync += [crc.start.eq(1), escaping.eq(0)]
            with m.If(line.ready):
                m.next = then

        with m.FSM(name="framer"):
            with m.State("receive"):
                with m.If(self.i.valid):
                    m.next = "open"
                with m.Elif(self.listen & self._receiver.o.valid):
                    self._receive(m, escaping)
            with m.State("open"):
                send_flag(then="content")
            with m.State("content"), m.If(~waiting):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += [byte.eq(self.i.p), waiting.eq(1), crc.data.eq(self.i.p), crc.valid.eq(1)]
                    with m.If(self.last):
                        m.next = "check"
            with m.State("check"), m.If(~waiting):
                m.d.sync += [byte.eq(crc.crc.word_select(crc_byte, 8)), waiting.eq(1)]
                m.d.sync += crc_byte.eq(crc_byte + 1)
                with m.If(crc_byte.all()):
                    m.next = "close"
            with m.State("close"), m.If(~waiting):
                send_flag(then="receive")
        return m

    def _receive(self, m: Module, escaping: Signal) -> None:
        byte = self._receiver.o.p
        is_content = (byte != FLAG) & (byte != ESCAPE)
        m.d.sync += [
            escaping.eq(byte == ESCAPE),
            self.ended.eq(byte == FLAG),
            self._crc.data.eq(Mux(escaping, byte ^ FLIP, byte)),
            self._crc.valid.eq(is_content),
            self.o.valid.eq(is_content),
        ]
