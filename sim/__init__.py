"""Cycle simulations that check the hardware against the golden model."""
