"""Cycle simulations that check the hardware against the golden model, and the exported bundle."""

from .checker import Difference
from .export.bundle import Bundle, write_bundle
from .export.synthesis import Synthesis, synthesise
from .simulation import Simulation, simulate

__all__ = ["Bundle", "Difference", "Simulation", "Synthesis", "simulate", "synthesise", "write_bundle"]
