"""`fixtron verify`."""

import click

COMMANDS: list[click.Command] = []
