"""`fixtron experiment`."""

from pathlib import Path

import click

from ...model.files import require_writable
from ..options import FOLDER, json_flag
from ..output import print_json, print_rows, print_written, progress_bar


@click.command()
@click.argument("name")
@click.option("--out", type=FOLDER, help="Write a figure, CSV tables and a page for each into this folder.")
@json_flag
def experiment(name: str, out: Path | None, as_json: bool) -> int:
    """Run a classic study in float and in fixed point.

    NAME is dual, convergence, init, imbalance, inseparable, cross-validation, gates, rate, margin,
    drift, or all.
    """
    from ... import study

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
                print_rows(table)
            click.echo(click.wrap_text(findings.conclusion, 100) + "\n")
        print_written(written)
    return 0 if all(findings.match for findings in studies.values()) else 1
