"""The `fixtron` command. Commands import their work late, so that `--help` stays quick."""

import io
import sys
from typing import NoReturn

import click

from ..model import FixtronError
from .commands.bitstream import bitstream
from .commands.compare import compare
from .commands.emulate import emulate
from .commands.experiment import experiment
from .commands.predict import predict
from .commands.run import run
from .commands.simulate import simulate
from .commands.size import size
from .commands.synth import synth
from .commands.train import train
from .commands.verify import verify
from .commands.verilog import verilog
from .output import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="fixtron")
def fixtron() -> None:
    """A learning perceptron for FPGAs: train it bit-exactly, simulate it, and export it as Verilog.

    DATA is a file or one of: textbook, gaussians, separable, overlap, drift, and, or, not, xor.

    Exit status: 0 done, 1 hardware and model differ, 2 bad input or a missing tool, 130 interrupted,
    141 output closed early.
    """


for command in (
    train,
    predict,
    simulate,
    verilog,
    synth,
    bitstream,
    emulate,
    run,
    compare,
    size,
    experiment,
    verify,
):
    fixtron.add_command(command)


def main(arguments: list[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error already does
    try:
        status = fixtron(arguments, prog_name="fixtron", standalone_mode=False)
    except SystemExit as stop:
        # Click and Rich answer a closed pipe with status 1, which here would mean that the hardware differs.
        sys.exit(141 if stop.code == 1 else stop.code)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        _fail(error.format_message())
    except click.Abort:
        _fail("interrupted", status=130)
    except FixtronError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("not enough memory for this job: use fewer rows or features")
    sys.exit(status or 0)


def _fail(message: str, status: int = 2) -> NoReturn:
    click.echo(f"fixtron: {printable(message)}", err=True)
    sys.exit(status)
