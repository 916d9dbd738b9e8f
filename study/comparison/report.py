"""A comparison as a CSV file and a web page that needs no other file."""

import base64
from importlib.resources import files
from io import BytesIO
from pathlib import Path

from ...model.files import staged
from ...model.wording import counted
from ..drawing import save
from ..tables import write_csv
from .charts import charts
from .grid import Comparison


def write_report(comparison: Comparison, folder: str | Path) -> list[Path]:
    """Write `compare.csv` and `report.html` into `folder`, and return their paths."""
    page = _page(comparison)
    with staged(folder) as scratch:
        write_csv(comparison.records(), scratch / "compare.csv")
        (scratch / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return [Path(folder, "compare.csv"), Path(folder, "report.html")]


def _page(comparison: Comparison) -> str:
    from jinja2 import Template

    images = []
    for title, caption, figure in charts(comparison):
        save(figure, image := BytesIO(), "svg")
        images.append((title, caption, base64.b64encode(image.getvalue()).decode()))
    data, config = comparison.data, comparison.reference.first.model.config
    form = f"dual, degree {config.degree}" if config.form == "dual" else "primal" + ", pocket" * config.pocket
    facts = {
        "data": f"{data.rows:,} rows, {counted(data.features, 'feature')}"
        + (f", {data.scaling.kind} scaling" if data.scaling else ""),
        "classes": f"{data.classes[1]} is +1, {data.classes[0]} is -1",
        "rule": f"{form}, {config.order} order, rate {config.rate}, bias rate {config.bias_rate}, "
        f"at most {counted(config.max_epochs, 'epoch')}",
    }
    source = files(__package__).joinpath("templates/report.html").read_text(encoding="utf-8")
    return Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
        data=data,
        facts=facts | comparison.facts(),
        table=comparison.table(),
        formats=comparison.formats(),
        findings=comparison.findings(),
        charts=images,
    )
