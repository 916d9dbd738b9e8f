"""`fixtron emulate`."""

import signal
from contextlib import suppress

import click


@click.command()
@click.argument("folder", metavar="DIR")
def emulate(folder: str) -> None:
    """Run the design that `bitstream` left in DIR behind a serial port, and print the port's name.

    It runs until Ctrl-C or a kill, and needs Verilator.
    """
    from ...board.emulator import emulated

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with emulated(folder) as emulator, suppress(KeyboardInterrupt):
            click.echo(emulator.port)
            click.echo(f"ready for: fixtron run DATA --port {emulator.port}", err=True)
            emulator.wait()
    finally:
        signal.signal(signal.SIGTERM, before)
