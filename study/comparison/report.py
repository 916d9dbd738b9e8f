"""A comparison as its readers meet it: in a notebook, as JSON, and as a CSV file and a web page."""

import base64
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...model.files import staged
from ...model.numbers.config import require_choice
from ...model.views.drawing import save
from ...model.views.pages import notebook_view, render
from ...model.wording import counted
from ..tables import write_csv
from .charts import charts
from .conclusion import conclusion
from .results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(Results):
    """What `compare` returns."""

    @property
    def conclusion(self) -> str:
        """The narrowest setting within a point of float, and how the differences compare with row order's."""
        return conclusion(self)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "conclusion": self.conclusion,
            "narrowest": self.narrowest and self.narrowest.names,
            "float": self.reference.as_dict(),
            "fixed": [point.as_dict() for point in self.fixed],
        }

    def plot(self, chart: str = "word-lengths") -> "Figure":
        """One of the report's charts: `word-lengths`, `heat-map`, `epochs` and, where they apply,
        `confusion`, `weight-ranges` and `boundaries`.
        """
        choices = charts(self)
        require_choice("the chart", chart, tuple(choices))
        return choices[chart].draw(self)

    def __repr__(self) -> str:
        best = f"{self.label(self.narrowest)} is the narrowest" if self.narrowest else "none is"
        settings = counted(len(self.fixed), "setting")
        return f"<Comparison of {settings} on {self.data.name!r}: {best} within a point of float>"

    def _repr_html_(self) -> str:
        return notebook_view(self.conclusion, _facts(self), self.table(), self.findings())


def write_report(comparison: Comparison, folder: str | Path) -> list[Path]:
    """Write `compare.csv` and `report.html`, which needs no other file, into `folder`. Returns the paths."""
    page = _page(comparison)
    with staged(folder) as scratch:
        write_csv(comparison.records(), scratch / "compare.csv")
        (scratch / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return [Path(folder, "compare.csv"), Path(folder, "report.html")]


def _page(comparison: Comparison) -> str:
    images = []
    for title, caption, draw in charts(comparison).values():
        save(draw(comparison), image := BytesIO(), "svg")
        images.append((title, caption, base64.b64encode(image.getvalue()).decode()))
    return render(
        Path(__file__).parents[1] / "templates" / "report.html",
        data=comparison.data,
        conclusion=comparison.conclusion,
        facts=_facts(comparison),
        table=comparison.table(),
        formats=comparison.formats(),
        findings=comparison.findings(),
        charts=images,
    )


def _facts(comparison: Comparison) -> dict[str, str]:
    data, config = comparison.data, comparison.reference.first.model.config
    form = f"dual, degree {config.degree}" if config.form == "dual" else "primal" + ", pocket" * config.pocket
    two_classes = f"{data.classes[1]} is +1, {data.classes[0]} is -1"
    return {
        "data": f"{data.name}: {data.rows:,} rows, {counted(data.features, 'feature')}"
        + (f", {data.scaling.kind} scaling" if data.scaling else ""),
        "classes": two_classes if config.planes == 1 else f"{config.classes:,}, each against the rest",
        "rule": f"{form}, {config.order} order, rate {config.rate}, bias rate {config.bias_rate}, "
        f"at most {counted(config.max_epochs, 'epoch')}",
    } | comparison.facts()
