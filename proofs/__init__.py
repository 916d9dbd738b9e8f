"""Formal proofs of the exported Verilog. docs/proofs.md says what they show."""
