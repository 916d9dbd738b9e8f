"""`fixtron simulate`, `verilog`, `synth` and `verify`."""

import click

COMMANDS: list[click.Command] = []
