"""`fixtron verilog`."""

import click

COMMANDS: list[click.Command] = []
