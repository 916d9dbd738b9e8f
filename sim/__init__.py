"""Cycle simulations that check the hardware against the golden model, and the exported bundle."""

from .bundle import Bundle, write_bundle
from .checker import Difference
from .simulation import Simulation, simulate

__all__ = ["Bundle", "Difference", "Simulation", "simulate", "write_bundle"]
