"""What `size` found, as JSON, as lines of text, and in a notebook."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...model import Format, Result
from ...model.learning.planes import listed
from ...model.numbers.formats import MAX_WIDTH
from ...model.views.drawing import Range, range_bars
from ...model.views.pages import notebook_view
from ...model.wording import counted
from .novikoff import Guarantee

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_VALUES = 8  # of a separator


@dataclass(frozen=True, repr=False)
class Sizing:
    """`result` is the run on `input_format` with weights that neither round nor overflow, and
    `weight_format` is the smallest that reproduces it. The dual form derives its own widths, so it has
    neither weight format. Rows that no plane splits have no `guarantee`.
    """

    result: Result
    input_reason: str
    weight_format: Format | None
    guaranteed_weight_format: Format | None
    guarantee: Guarantee | None

    @property
    def input_format(self) -> Format:
        return self.result.problem.config.input_format

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "input_format": str(self.input_format),
            "input_reason": self.input_reason,
            "weight_format": self.weight_format and str(self.weight_format),
            "guaranteed_weight_format": self.guaranteed_weight_format and str(self.guaranteed_weight_format),
            "update_bound": self.guarantee and self.guarantee.updates,
            "separator": self.guarantee and listed(self.guarantee.separator),
            "stop": self.result.stop,
            "updates": self.result.updates,
            "accuracy": self.result.accuracy,
            "update_margin": float(self.result.problem.config.update_margin),
        }

    def facts(self) -> dict[str, str]:
        result, proof = self.result, self.guarantee
        problem, config = result.problem, result.problem.config
        clipped = f", {counted(problem.clipped, 'value')} clipped" if problem.clipped else ""
        margin = f" with a margin of {float(config.update_margin):g}" if config.update_margin else ""
        facts = {
            "input format": f"{self.input_format.describe()}: {self.input_reason}{clipped}",
            "run": f"{result.stop} after {counted(result.updates, 'update')}{margin}, "
            f"training accuracy {result.accuracy:.2%}",
        }
        if result.stop == "limit" and proof:
            facts["run"] += ": raise --max-epochs to size the whole run"
        if self.weight_format:
            facts["weight format"] = f"{self.weight_format.describe()}: the smallest that reproduces this run"
        if proof:
            facts["update bound"] = f"{proof.updates:,} in any row order, by Novikoff's theorem"
            is_short = config.planes * (config.features + 1) <= SHOWN_VALUES
            shown = f"{proof.separator}, bias last" if is_short else "listed by --json"
            facts["separator"] = f"checked exactly: {shown}"
        if safe := self.guaranteed_weight_format:
            too_wide = f", but over the {MAX_WIDTH} bits allowed" if safe.width > MAX_WIDTH else ""
            facts["guaranteed"] = (
                f"{safe.describe()}: weights never round or overflow in any row order{too_wide}"
            )
        elif self.weight_format:
            facts["guaranteed"] = (
                f"{config.weight_format.describe()} for {counted(config.max_epochs, 'epoch')} "
                f"in any row order; no separating plane was found{' for some class' * (config.planes > 1)}, "
                "so there is no update bound"
            )
        return facts

    def plot(self) -> "Figure":
        """The range of the inputs and of the weights, against the formats found for them."""
        x, reached = self.result.problem.data.x, self.result.weight_range or (0, 0)
        clips = self.result.problem.clipped > 0
        ranges = [Range(f"inputs {self.input_format}", (x.min(), x.max()), self.input_format, clips)]
        for name, weights in {
            "weights": self.weight_format,
            "guaranteed": self.guaranteed_weight_format,
        }.items():
            ranges += [Range(f"{name} {weights}", reached, weights)] if weights else []
        return range_bars(ranges, "value")

    def __repr__(self) -> str:
        formats = {
            "inputs": self.input_format,
            "weights": self.weight_format,
            "guaranteed": self.guaranteed_weight_format,
        }
        found = ", ".join(f"{name} {each}" for name, each in formats.items() if each)
        return f"<Sizing of {self.result.problem.data.name!r}: {found}>"

    def _repr_html_(self) -> str:
        return notebook_view(f"Word lengths for {self.result.problem.data.name}", self.facts())
