"""`fixtron compare`, `size` and `experiment`."""

import click

COMMANDS: list[click.Command] = []
