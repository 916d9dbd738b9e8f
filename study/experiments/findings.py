"""What an experiment returns, and the runs that several experiments are built from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...model import Dataset, Format, Result
from ...model.views.drawing import FIXED, FLOAT
from ..diagnosis import diagnose
from ..folds import train_either
from ..tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INPUTS, WEIGHTS = Format(5, 3), Format(12, 4)
FORMATS = f"Fixed point has {INPUTS.describe()} inputs and {WEIGHTS.describe()} weights."
STYLES = {"float": FLOAT, "fixed": FIXED}


@dataclass(frozen=True, eq=False)
class Findings:
    """`match` is False if the experiment ran the hardware and it differed from the model."""

    setup: str
    tables: dict[str, Table]
    conclusion: str
    figure: "Figure"
    match: bool = True

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"setup": self.setup, "tables": self.tables, "conclusion": self.conclusion}


def run(numbers: str, data: Dataset, **options: Any) -> Result:
    """Train in `float`, or in `fixed` point with the experiments' usual formats, at rate 0.5."""
    usual = {"input_format": INPUTS, "weight_format": WEIGHTS, "rate": 0.5}
    return train_either(data, numbers == "float", usual | options)


def outcome(result: Result) -> str:
    """The cause of a run that reached the limit, or else how it stopped."""
    return diagnose(result).cause if result.stop == "limit" else result.stop


def state(result: Result) -> list[float]:
    """The weights, then the bias."""
    return [*(result.weights or ()), result.bias]


def signed_rows(result: Result) -> np.ndarray:
    """`y * (x, 1)` for each row, in training order and as the run saw it."""
    problem = result.problem
    rows = problem.data_rows(np.arange(len(problem.y)))
    x = problem.data.x[rows] if result.is_float else problem.codes * problem.config.input_format.value(1)
    return problem.y[:, None] * np.column_stack([x, np.ones(len(x))])


def history(result: Result) -> np.ndarray:
    """The state before the first update and after each one, of a traced run that lost no bits."""
    assert result.trace is not None and not result.overflows
    config = result.problem.config
    rates = [float(config.rate)] * config.features + [float(config.bias_rate)]
    start = np.array(config.init or config.raw_init, float)
    return np.cumsum(np.vstack([start, signed_rows(result)[result.trace.rows] * rates]), axis=0)


def perceptron_loss(result: Result) -> np.ndarray:
    """The sum of `-y * score` over the wrong rows, after each update."""
    rows = signed_rows(result)
    return np.array([np.maximum(-(rows @ each), 0).sum() for each in history(result)[1:]])
