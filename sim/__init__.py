"""Cycle simulations that check the hardware against the golden model, and the exported bundle."""

from .bundle import Bundle, write_bundle
from .checker import Difference
from .netlist import Synthesis, synthesise
from .simulation import Simulation, simulate

__all__ = ["Bundle", "Difference", "Simulation", "Synthesis", "simulate", "synthesise", "write_bundle"]
