"""HTML for reports and notebooks. Every value is escaped, so users' text stays text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, **values: Any) -> str:
    """Any template can import the macros of `parts.html`."""
    from jinja2 import Environment, FileSystemLoader

    loader = FileSystemLoader([template.parent, TEMPLATES])
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template(template.name).render(values)


def notebook_view(
    lead: str,
    facts: Mapping[str, Any],
    table: Sequence[Mapping[str, str]] = (),
    findings: Sequence[tuple[str, str]] = (),
) -> str:
    """What `_repr_html_` returns."""
    return render(TEMPLATES / "notebook.html", lead=lead, facts=facts.items(), table=table, findings=findings)
