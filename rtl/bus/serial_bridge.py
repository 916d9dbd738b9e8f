"""A serial line in front of the register bus. docs/board.md describes the protocol."""

from enum import IntEnum
from fractions import Fraction
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..blocks.pipeline import delay_flag
from ..blocks.ram import RegisteredRam
from .framing import CRC_BYTES, Framer
from .port import Bus

BAUD = 3_000_000
FRAME_BYTES = 256  # a request with its CRC, and a reply without, stay below this
ADDRESS_BYTES, ARGUMENT_BITS = 3, 6
TRY_BITS = 16


class Operation(IntEnum):
    """The top bits of an operation's first byte, above its argument. The number of a word follows."""

    END = 0
    READ = 1  # read that word as many times as the argument says
    WRITE = 2  # write so many values to it
    WAIT = 3  # read it until it has one of the argument's bits


class Outcome(IntEnum):
    """A reply's last byte."""

    DONE = 0
    REFUSED = 1  # an access was refused or a wait ran out, and the rest was not done
    GREETED = 2  # the request had no operations, so the core was reset
    NOT_GREETED = 3  # nothing was done, because the bridge was reset and has not been greeted since


class SerialBridge(wiring.Component):
    """Does a request once it has come whole and intact, and keeps the reply.

    A request with the number of the one before gets that reply again, so a host may retry any request.
    One RAM holds the request in its lower half and the reply in its upper. `restart` is to reset the core.
    """

    def __init__(self, address_bits: int, period: Fraction) -> None:
        self._framer = Framer(period)
        line = {"rx": In(1, init=1), "tx": Out(1, init=1)}
        super().__init__(line | {"bus": Out(Bus(address_bits)), "restart": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m, bus = Module(), self.bus
        m.submodules.framer = framer = self._framer
        m.submodules.frames = ram = RegisteredRam(8, 2 * FRAME_BYTES)
        m.d.comb += [framer.rx.eq(self.rx), self.tx.eq(framer.tx), bus.strobes.eq(0b1111)]

        at = Signal(range(FRAME_BYTES))  # the byte that is being received, read or sent
        reply_end = Signal.like(at)
        replying = Signal()
        moves = Signal()
        byte = ram.read_data
        moved = delay_flag(m, moves, name="moved")
        fetched = ~(moved | delay_flag(m, moved, name="fetching"))  # `byte` is the one that `at` names
        m.d.comb += [ram.read_address.eq(Cat(at, replying)), framer.i.p.eq(byte)]
        m.d.comb += ram.write_address.eq(Cat(reply_end, 1))

        number = Signal(8)
        greeted = Signal()
        is_repeat = Signal()
        outcome = Signal(range(len(Outcome)))
        argument, operation = Signal(ARGUMENT_BITS), Signal(range(len(Operation)))
        is_end = byte[ARGUMENT_BITS:] == Operation.END
        tries = Signal(TRY_BITS + 1)
        part = Signal(range(4))  # of an address or a word
        address = Signal(8 * ADDRESS_BYTES, reset_less=True)
        word = Signal(32, reset_less=True)
        m.d.comb += [bus.address.eq(address << 2), bus.write_data.eq(word)]
        m.d.comb += bus.write.eq(operation == Operation.WRITE)
        m.d.sync += [bus.request.eq(0), self.restart.eq(0)]

        def go_to(place: Any) -> None:
            m.d.comb += moves.eq(1)
            m.d.sync += at.eq(place)

        def step() -> None:
            go_to(at + ~at.all())  # stays at the end, where no request may reach

        def reply(value: Any) -> None:
            m.d.comb += [ram.write.eq(1), ram.write_data.eq(value)]
            m.d.sync += reply_end.eq(reply_end + 1)

        def finish(how: Outcome) -> None:
            m.d.sync += outcome.eq(how)
            m.next = "finish"

        with m.FSM(name="bridge"):
            with m.State("listen"):
                m.d.comb += [framer.listen.eq(1), ram.write.eq(framer.o.valid)]
                m.d.comb += [ram.write_address.eq(at), ram.write_data.eq(framer.o.p)]
                with m.If(framer.o.valid):
                    step()
                with m.If(framer.ended):
                    go_to(0)
                    with m.If(framer.intact & (at > CRC_BYTES + 1) & ~at.all()):
                        m.next = "number"
            with m.State("number"), m.If(fetched):
                m.d.sync += [number.eq(byte), is_repeat.eq(greeted & (byte == number))]
                step()
                m.next = "sort"
            with m.State("sort"), m.If(fetched):
                with m.If(is_repeat & ~is_end):
                    m.next = "rewind"
                with m.Else():
                    m.d.sync += reply_end.eq(0)
                    m.next = "begin"
            with m.State("begin"):
                reply(number)
                with m.If(is_end):
                    m.d.sync += [greeted.eq(1), self.restart.eq(1)]
                    finish(Outcome.GREETED)
                with m.Elif(greeted):
                    m.next = "operation"
                with m.Else():
                    finish(Outcome.NOT_GREETED)

            with m.State("operation"), m.If(fetched):
                m.d.sync += [Cat(argument, operation).eq(byte), part.eq(4 - ADDRESS_BYTES), tries.eq(0)]
                step()
                m.next = "address"
                with m.If(is_end | at.all()):
                    finish(Outcome.DONE)
            with m.State("address"), m.If(fetched):
                m.d.sync += [address.eq(Cat(address[8:], byte)), part.eq(part + 1)]
                step()
                with m.If(part.all()):
                    m.next = "next word"
            with m.State("next word"):
                with m.If(operation != Operation.WAIT):
                    m.d.sync += argument.eq(argument - 1)
                with m.If(argument == 0):
                    m.next = "operation"
                with m.Elif(bus.write):
                    m.next = "shift"
                with m.Else():
                    m.d.sync += bus.request.eq(1)
                    m.next = "access"
            with m.State("shift"), m.If(fetched):  # a word to write comes in, or one that was read goes out
                m.d.sync += [word.eq(Cat(word[8:], byte)), part.eq(part + 1)]
                with m.If(bus.write):
                    step()
                    with m.If(part.all()):
                        m.d.sync += bus.request.eq(1)
                        m.next = "access"
                with m.Else():
                    reply(word[:8])
                    with m.If(part.all()):
                        m.next = "next word"
            with m.State("access"), m.If(bus.done):
                m.d.sync += [word.eq(bus.read_data), tries.eq(tries + 1)]
                with m.If(bus.refused | tries[-1]):
                    finish(Outcome.REFUSED)
                with m.Elif(operation == Operation.READ):
                    m.next = "shift"
                with m.Else():
                    m.next = "judge"
            with m.State("judge"):
                m.next = "next word"
                with m.If((operation == Operation.WAIT) & (word & argument).any()):
                    m.next = "operation"

            with m.State("finish"):
                m.d.comb += [ram.write.eq(1), ram.write_data.eq(outcome)]
                m.next = "rewind"
            with m.State("rewind"):
                m.d.sync += replying.eq(1)
                go_to(0)
                m.next = "reply"
            with m.State("reply"):
                m.d.comb += framer.i.valid.eq(fetched)
                with m.If(fetched & framer.i.ready):
                    go_to(Mux(framer.last, 0, at + 1))
                    with m.If(framer.last):
                        m.d.sync += replying.eq(0)
                        m.next = "listen"
        m.d.sync += framer.last.eq(at == reply_end)
        return m
