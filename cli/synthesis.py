"""`fixtron synth`."""

import click

COMMANDS: list[click.Command] = []
