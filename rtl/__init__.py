"""Amaranth components, the register map, Verilog export and synthesis."""
