"""What leaves Fixtron: the Verilog bundle and the synthesised netlist. Start at `bundle`."""
