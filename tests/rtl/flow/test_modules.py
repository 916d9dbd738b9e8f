"""Each component is exported behind its signature."""

import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fixtron.model import configure
from fixtron.rtl.flow.modules import definitions
from fixtron.rtl.mac import Mac


class Child(wiring.Component):
    o: Out(1)

    def __init__(self):
        super().__init__()
        self.hidden = Signal()

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.o.eq(self.hidden)
        return m


class Prying(wiring.Component):
    i: In(1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.child = child = Child()
        m.d.comb += child.hidden.eq(self.i)
        return m


def test_a_way_round_a_signature_is_refused():
    with pytest.raises(ValueError, match="hidden leaves its component"):
        definitions(Prying(), "top")


@pytest.mark.parametrize(("init", "modules"), [("0,0,0,0,0", 2), ("1,0,1,2,0", 4)])
def test_lanes_share_a_module_only_if_they_are_alike(init, modules):
    mac = Mac(configure(4, 4, "Q4.0", init=init), lanes=4)
    names = [module.name for module in definitions(mac, "mac")]
    assert sum(name.startswith("mac__weight_lanes") for name in names) == modules
