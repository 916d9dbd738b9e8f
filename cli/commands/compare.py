"""`fixtron compare`."""

from pathlib import Path
from typing import Any

import click

from ... import model
from ...model.files import require_writable
from ...model.numbers.config import OVERFLOWS, ROUNDINGS
from ...model.views.facts import data_facts
from ..options import DATA, FOLDER, SCHEDULER, SIMULATOR, TRAINING, Options, json_flag, option
from ..output import print_facts, print_json, print_rows, print_written, printable, progress_bar

GRID = Options(
    option("--input-format", "Input formats to try.", metavar="Qm.n,..."),
    option("--weight-format", "Weight formats to try.", metavar="Qm.n,..."),
    option("--rounding", f"Any of {', '.join(ROUNDINGS)}.", metavar="A,B,..."),
    option("--overflow", f"Any of {', '.join(OVERFLOWS)}.", metavar="A,B"),
    option("--repeats", "Row orders to try, for the spread. [default: 1]", type=int),
    option("--hardware", "Also check each setting in simulation.", is_flag=True),
    *SIMULATOR.options,
    SCHEDULER,
    heading="The grid",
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
    from ... import study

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
        click.echo(click.wrap_text(comparison.conclusion, 100) + "\n")
        print_facts(data_facts(rows) | comparison.facts())
        print_rows([{name: cell.splitlines() for name, cell in row.items()} for row in comparison.table()])
        print_facts({"formats": [each.describe() for each in comparison.formats()]})
        for settings, finding in comparison.findings():
            click.echo(f"\n{click.style(settings, bold=True)}\n  {printable(finding)}")
        print_written(written)
    return 0 if comparison.match else 1
