"""Options that several commands share. One that is left out is None, so the library's default holds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..model.numbers.config import FORMS, ORDERS, OVERFLOWS, ROUNDINGS, SCALINGS

_headings: dict[click.Parameter, str] = {}


def _list_under_headings(ctx: click.Context, formatter: click.HelpFormatter) -> None:
    """The command's own options come first, then the groups in the order of their definition."""
    sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Options", *_headings.values())}
    for parameter in ctx.command.get_params(ctx):
        if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
            sections[_headings.get(parameter, "Options")].append(record)
    for heading, records in sections.items():
        if records:
            with formatter.section(heading):
                formatter.write_dl(records)


class Options:
    """A group of options: a decorator that adds them to a command, and a way to pick them out again.

    `--help` lists an option under the heading of the first group with one that it joined.
    """

    def __init__(self, *options: click.Option, heading: str | None = None) -> None:
        self.options = options
        if heading:
            for each in options:
                _headings.setdefault(each, heading)

    def __call__(self, command: click.Command) -> click.Command:
        command.params.extend(self.options)
        command.format_options = _list_under_headings  # type: ignore[method-assign]
        return command

    def without(self, *names: str) -> "Options":
        return Options(*(option for option in self.options if option.name not in names))

    def given(self, values: dict[str, Any]) -> dict[str, Any]:
        """The options of this group that the user gave, as keyword arguments."""
        names = {option.name for option in self.options}
        return {name: value for name, value in values.items() if name in names and value is not None}


def option(flag: str, text: str, **settings: Any) -> click.Option:
    return click.Option([flag], help=text, default=None, **settings)


def typed(parameter: click.Parameter, value: Any) -> list[str]:
    """The words that give a parameter this value on a command line."""
    if value is None:
        return []
    if isinstance(value, bool):
        return parameter.opts if value else parameter.secondary_opts
    return [str(value)] if isinstance(parameter, click.Argument) else [*parameter.opts, str(value)]


def choice(flag: str, text: str, choices: tuple[str, ...]) -> click.Option:
    return option(flag, f"{text} [default: {choices[0]}]", type=click.Choice(choices, case_sensitive=False))


READING = Options(
    option("--label-column", "By name, or by number from 1. [default: the last]", metavar="COLUMN"),
    option("--drop-columns", "Columns to leave out, by name or number.", metavar="A,B,..."),
    option("--drop-missing", "Leave out rows with a missing value.", is_flag=True),
    option("--header/--no-header", "Whether the table has a header. [default: if it holds no numbers]"),
    option("--encoding", "Of text files, such as cp1252 or utf-16. [default: utf-8]", metavar="NAME"),
    heading="Reading a file",
)

GENERATING = Options(
    option("--rows", "Rows to generate.", type=int),
    option("--features", "Features to generate.", type=int),
    option("--seed", "Seed of the generator. [default: 0]", type=int),
    option("--positives", "Rows of the positive class in gaussians and overlap. [default: half]", type=int),
    option("--noise", "Share of flipped labels. [default: 0.1 in overlap, 0 in drift]", type=float),
    option("--period", "Rows in which the plane of drift turns once. [default: 20000]", type=int),
    option("--margin", "Least distance from the boundary in separable. [default: 0.1]", type=float),
    heading="Generating rows",
)

DATA = Options(
    option(
        "--positive",
        "The label that is +1, against all others. [default: the last of two; each of more]",
        metavar="LABEL",
    ),
    *READING.options,
    option("--scale", "Scale each feature, as fitted on the training rows.", type=click.Choice(SCALINGS)),
    option("--test", "Held-out rows, with the same columns and classes.", metavar="FILE"),
    *GENERATING.options,
    heading="Classes, scaling and test rows",
)

NUMBERS = Options(
    option("--input-format", "m bits with the sign, n after the point. [default: fits DATA]", metavar="Qm.n"),
    option("--weight-format", "[default: never rounds or overflows]", metavar="Qm.n"),
    choice("--rounding", "How a step is rounded to the weight format.", ROUNDINGS),
    choice("--overflow", "What a weight does at the end of its range.", OVERFLOWS),
    heading="Fixed-point numbers",
)

TRAINING = Options(
    choice("--form", "Keep weights, or an alpha for each row.", FORMS),
    option("--degree", "Kernel of the dual form: x.x' for 1, (x.x' + 1)^p for 2 or 3.", type=int),
    choice("--order", "Where to go after a mistake.", ORDERS),
    option("--rate", "An integer, or an integer over a power of two. [default: 1]", metavar="RATE"),
    option("--bias-rate", "The step of the bias. [default: --rate]", metavar="RATE"),
    option(
        "--update-margin",
        "Also update right rows while y * score <= M. Try auto on noisy data. [default: 0]",
        metavar="M|auto",
    ),
    *NUMBERS.options,
    option("--init", "Starting weights, then the bias. [default: zeros]", metavar="W1,...,B"),
    option("--max-epochs", "Stop after this many checks for each row. [default: 1000]", type=int),
    option("--shuffle", "Permute the rows once, with this seed.", type=int, metavar="SEED"),
    option("--pocket", "End with the weights that had the longest run of right answers.", is_flag=True),
    heading="The learning rule",
)

CAPACITY = Options(
    option("--capacity", "Rows that the core can store. [default: those of DATA, rounded up]", type=int),
    heading="The core",
)

HARDWARE = Options(
    click.Option(
        ["--core", "kind"],
        help="A trainer, the update unit with no row memory, or a predictor. [default: as --form or --mode]",
        type=click.Choice(("primal", "dual", "unit", "predict"), case_sensitive=False),
    ),
    option("--lanes", "Multipliers: the features taken in a clock. [default: up to 16]", type=int),
    option(
        "--lookahead/--no-lookahead", "Correct for an update instead of replaying. [default: where it pays]"
    ),
    option("--line-rate", "Look ahead on streams too, with more multipliers.", is_flag=True),
    option("--stream-bits", "Width of both streams, for a DMA engine: 32, 64, ... 1024.", type=int),
    heading="The core",
)

RUNNING = Options(
    option(
        "--mode",
        "Train on stored rows, learn from each row once, or label them. [default: the core's first]",
        type=click.Choice(("train", "online", "predict"), case_sensitive=False),
    ),
    click.Option(
        ["--model", "--resume", "resume"],
        help="Start with the weights saved by --save, and its options as defaults.",
        metavar="MODEL",
    ),
    heading="Running the core",
)

SIMULATOR = Options(
    option(
        "--simulator",
        "[default: the quickest one present]",
        type=click.Choice(("amaranth", "cxxrtl", "verilator", "icarus"), case_sensitive=False),
    ),
    heading="Running the core",
)


SCHEDULER = option("--scheduler", "Run on this Dask cluster. [default: all local cores]", metavar="ADDRESS")
FOLDER = click.Path(file_okay=False, path_type=Path)

SAVING = Options(
    option("--save", "Write the trained model to this JSON file.", metavar="MODEL"),
    option("--resume", "Train on from a saved primal model, with its options as defaults.", metavar="MODEL"),
    heading="Saved models",
)

json_flag: Callable[[Any], Any] = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object."
)
trace_flag: Callable[[Any], Any] = click.option(
    "--trace", is_flag=True, help="List every update, with w and b, or alpha, if they fit."
)
