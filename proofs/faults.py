"""Faults planted in the Amaranth source, each with the claim that must notice it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple
from unittest.mock import patch

from amaranth import Const, Module

from fixtron.rtl import engine, lookahead
from fixtron.rtl.blocks import arithmetic, pipeline, streams
from fixtron.rtl.blocks.computed_band import ComputedBand
from fixtron.rtl.bus.axi_lite import AxiLiteBridge
from fixtron.rtl.bus.register_file import RegisterFile


class Fault(NamedTuple):
    """A core that is exported `within` it has the fault."""

    proof: str
    claim: str
    description: str
    within: AbstractContextManager


def _overriding(
    component: type, assignment: Callable[[Any], Any], when: Callable[[Any], Any], domain: str = "sync"
) -> Any:
    """One more assignment at the end of a component, where it wins over the others."""
    elaborate = component.elaborate

    def with_fault(self: Any, platform: Any) -> Module:
        m = elaborate(self, platform)
        with m.If(when(self)):
            m.d[domain] += assignment(self)
        return m

    return patch.object(component, "elaborate", with_fault)


def _in_mode(function: str, mode: str) -> Any:
    right = getattr(arithmetic, function)
    return patch.object(arithmetic, function, lambda value, size, _: right(value, size, mode))


FAULTS = [
    Fault(
        "axi-unit",
        "read_data_holds",
        "read data is withdrawn before it is taken",
        _overriding(AxiLiteBridge, lambda it: it.s_axil_rvalid.eq(0), when=lambda it: it.s_axil_rvalid),
    ),
    Fault(
        "axi-unit",
        "answers_in_time",
        "an access with no strobes is never answered",
        _overriding(RegisterFile, lambda it: it.bus.done.eq(0), when=lambda it: it.bus.strobes == 0),
    ),
    Fault(
        "axi-primal",
        "result_holds",
        "a result is withdrawn before it is taken",
        _overriding(streams.Outlet, lambda it: it.o.valid.eq(0), when=lambda it: it.o.valid & ~it.o.ready),
    ),
    Fault(
        "delivery",
        "none_answered_twice",
        "the last result stays valid once it is taken",
        _overriding(streams.Outlet, lambda it: it.o.valid.eq(1), when=lambda it: it.o.valid),
    ),
    Fault(
        "delivery",
        "none_lost",
        "the output queue asks for a pause too late",
        patch.object(streams, "results_that_wait", lambda in_flight: streams.queue_depth(in_flight) - 3),
    ),
    Fault(
        "counters",
        "counts_every_event",
        "a counter's top bit does not reach the bus",
        patch.object(engine, "count", lambda *arguments: pipeline.count(*arguments)[:-1]),
    ),
    Fault("step-half-even-saturate", "same_weights", "ties round up", _in_mode("round_right", "half-up")),
    Fault("step-half-even-saturate", "same_weights", "weights wrap", _in_mode("fit", "wrap")),
    Fault(
        "stored-band",
        "same_decisions",
        "the row just behind an update is not corrected",
        _overriding(lookahead.LookAhead, lambda it: it.correction.eq(0), lambda it: it.update, "comb"),
    ),
    Fault(
        "stored-band-overflow",
        "same_decisions",
        "look-ahead goes on near the end of the range",
        patch.object(lookahead.LookAhead, "_is_linear", lambda self, m: self.enable),
    ),
    Fault(
        "computed-band",
        "same_decisions",
        "the excess of pairing is left in the band",
        patch.object(ComputedBand, "_excess", lambda *arguments: dict.fromkeys(arguments[-1], Const(0))),
    ),
    Fault(
        "computed-band-stream",
        "same_decisions",
        "the row just behind an update is not corrected",
        _overriding(lookahead.LookAhead, lambda it: it.correction.eq(0), lambda it: it.update, "comb"),
    ),
]
