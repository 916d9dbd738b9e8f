"""Cycle simulations that check the hardware against the golden model."""

from .checker import Difference
from .simulation import Simulation, simulate

__all__ = ["Difference", "Simulation", "simulate"]
