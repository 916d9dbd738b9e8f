"""`fixtron compare`, `size` and `experiment`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import model
from ..model.config import OVERFLOWS, ROUNDINGS
from ..model.files import require_writable
from ..model.formats import MAX_WIDTH
from ..model.words import counted
from .hardware import SIMULATOR
from .options import DATA, TRAINING, Options, json_flag, option, typed
from .output import print_facts, print_json, print_table, progress_bar
from .summary import data_facts

if TYPE_CHECKING:
    from ..study import Sizing

FOLDER = click.Path(file_okay=False, path_type=Path)

GRID = Options(
    option("--input-format", "Input formats to try.", metavar="Qm.n,..."),
    option("--weight-format", "Weight formats to try.", metavar="Qm.n,..."),
    option("--rounding", f"Any of {', '.join(ROUNDINGS)}.", metavar="A,B,..."),
    option("--overflow", f"Any of {', '.join(OVERFLOWS)}.", metavar="A,B"),
    option("--repeats", "Row orders to try, for the spread. [default: 1]", type=int),
    option("--hardware", "Also check each setting in simulation.", is_flag=True),
    *SIMULATOR.options,
    option("--scheduler", "Run on this Dask cluster. [default: all local cores]", metavar="ADDRESS"),
)


@DATA
@TRAINING.without("input_format", "weight_format", "rounding", "overflow")
@GRID
@click.command()
@click.argument("data")
@click.option("--out", type=FOLDER, help="Write compare.csv and report.html into this folder.")
@json_flag
def compare(data: str, out: Path | None, as_json: bool, **values: Any) -> int:
    """Train in float64 and on a grid of fixed-point settings.

    With no format, rounding or overflow list, the grid is chosen to suit DATA.
    """
    from .. import study

    if out:
        for file in ("compare.csv", "report.html"):
            require_writable(out / file, sparing=(data, values["test"]))
    rows = model.load(data, **DATA.given(values))
    with progress_bar("comparing") as progress:
        comparison = study.compare(rows, progress=progress, **TRAINING.given(values) | GRID.given(values))
    written = study.write_report(comparison, out) if out else []
    if as_json:
        print_json(comparison.as_dict())
    else:
        print_facts(data_facts(rows) | comparison.facts())
        _print_rows(comparison.table())
        print_facts({"formats": "\n         ".join(each.describe() for each in comparison.formats())})
        for settings, finding in comparison.findings():
            click.echo(f"\n{click.style(settings, bold=True)}\n  {finding}")
        _print_written(written)
    return 0 if comparison.match else 1


@DATA
@TRAINING.without("weight_format")
@click.command()
@click.argument("data")
@click.option(
    "--tolerance", default=0.01, show_default=True, help="Accuracy that inseparable data may lose to float."
)
@json_flag
def size(data: str, tolerance: float, as_json: bool, **values: Any) -> None:
    """Find the fewest input and weight bits for DATA."""
    from .. import study

    rows = model.load(data, **DATA.given(values))
    with progress_bar("sizing") as progress:
        sizing = study.size(rows, tolerance=tolerance, progress=progress, **TRAINING.given(values))
    formats = {"input_format": sizing.input_format, "weight_format": sizing.weight_format}
    command = _verilog_command(data, values | formats)
    if as_json:
        print_json(sizing.as_dict() | {"command": command})
    else:
        print_facts(data_facts(rows) | _sizing_facts(sizing))
        click.echo(f"\n{command}")


def _sizing_facts(sizing: "Sizing") -> dict[str, str]:
    result, proof = sizing.result, sizing.guarantee
    problem = result.problem
    clipped = f", {counted(problem.clipped, 'value')} clipped" if problem.clipped else ""
    facts = {
        "input format": f"{sizing.input_format.describe()}: {sizing.input_reason}{clipped}",
        "run": f"{result.stop} after {counted(result.updates, 'update')}, "
        f"training accuracy {result.accuracy:.2%}",
    }
    if result.stop == "limit" and proof:
        facts["run"] += ": raise --max-epochs to size the whole run"
    if sizing.weight_format:
        facts["weight format"] = f"{sizing.weight_format.describe()}: the smallest that reproduces this run"
    if proof:
        facts["update bound"] = f"{proof.updates:,} in any row order, by Novikoff's theorem"
        shown = f"{proof.separator}, bias last" if len(proof.separator) <= 8 else "listed by --json"
        facts["separator"] = f"checked exactly: {shown}"
    if safe := sizing.guaranteed_weight_format:
        too_wide = f", but over the {MAX_WIDTH} bits allowed" if safe.width > MAX_WIDTH else ""
        facts["guaranteed"] = f"{safe.describe()}: weights never round or overflow in any row order{too_wide}"
    elif sizing.weight_format:
        facts["guaranteed"] = (
            f"{problem.config.weight_format.describe()} for {counted(problem.config.max_epochs, 'epoch')} "
            "in any row order; no separating plane was found, so there is no update bound"
        )
    return facts


def _verilog_command(data: str, values: dict[str, Any]) -> str:
    """The user's own options again, quoted for a shell."""
    words = ["fixtron", "verilog", data]
    for each in (*DATA.without("test").options, *TRAINING.options):
        words += typed(each, values.get(each.name or ""))
    return shlex.join([*words, "--out", "bundle"])


@click.command()
@click.argument("name")
@click.option("--out", type=FOLDER, help="Write a figure, CSV tables and a page for each into this folder.")
@json_flag
def experiment(name: str, out: Path | None, as_json: bool) -> int:
    """Run a classic study in float and in fixed point.

    NAME is dual, convergence, init, imbalance, inseparable, cross-validation, gates, rate, or all.
    """
    from .. import study

    if out:
        require_writable(out / f"{name}.md")
    with progress_bar("experimenting") as progress:
        studies = study.run_experiments(name, progress=progress)
    written = study.write_experiments(studies, out) if out else []
    if as_json:
        print_json({name: findings.as_dict() for name, findings in studies.items()})
    else:
        for name, findings in studies.items():
            click.echo(f"{click.style(name, bold=True)}: {click.wrap_text(findings.setup, 100)}")
            for table in findings.tables.values():
                _print_rows(table)
            click.echo(click.wrap_text(findings.conclusion, 100) + "\n")
        _print_written(written)
    return 0 if all(findings.match for findings in studies.values()) else 1


def _print_rows(table: list[dict[str, Any]]) -> None:
    print_table(list(table[0]), [list(row.values()) for row in table])


def _print_written(paths: list[Path]) -> None:
    if paths:
        names = " and ".join(path.name for path in paths) if len(paths) <= 2 else f"{len(paths)} files"
        click.echo(f"\nwrote {names} in {paths[0].parent}")


COMMANDS = [compare, size, experiment]
