"""From Amaranth to Verilog, and on through Yosys and nextpnr. Start at `verilog`."""
