"""The classic studies by name, and their files."""

from collections.abc import Callable
from pathlib import Path

from ...model.files import staged
from ...model.learning.training import Progress
from ...model.numbers.config import require_choice
from ...model.views.drawing import save
from ..tables import markdown, write_csv
from . import generalisation, learning_rule, noisy_labels, worked_examples
from .findings import Findings

EXPERIMENTS: dict[str, Callable[[], Findings]] = {
    "dual": worked_examples.dual,
    "convergence": learning_rule.convergence,
    "init": learning_rule.init,
    "imbalance": generalisation.imbalance,
    "inseparable": generalisation.inseparable,
    "cross-validation": generalisation.cross_validation,
    "gates": worked_examples.gates,
    "rate": learning_rule.rate,
    "margin": noisy_labels.margin,
    "drift": noisy_labels.drift,
}


def run_experiments(name: str = "all", *, progress: Progress | None = None) -> dict[str, Findings]:
    """The findings of the named experiment, or of `all`."""
    require_choice("the experiment", name, (*EXPERIMENTS, "all"))
    names, studies = list(EXPERIMENTS) if name == "all" else [name], {}
    for each in names:
        studies[each] = EXPERIMENTS[each]()
        if progress:
            progress(len(studies), len(names))
    return studies


def write_experiments(studies: dict[str, Findings], folder: str | Path) -> list[Path]:
    """Write `NAME.png`, `NAME.md` and `NAME.csv`, or `NAME-TABLE.csv` for several. Returns the paths."""
    with staged(folder) as scratch:
        for name, findings in studies.items():
            save(findings.figure, scratch / f"{name}.png", "png")
            for title, table in findings.tables.items():
                stem = name if len(findings.tables) == 1 else f"{name}-{title}"
                write_csv(table, scratch / f"{stem}.csv")
            tables = map(markdown, findings.tables.values())
            parts = [f"# {name}", findings.setup, f"![{name}]({name}.png)", *tables, findings.conclusion]
            (scratch / f"{name}.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        return [Path(folder, file.name) for file in sorted(scratch.iterdir())]
