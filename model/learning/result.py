"""The outcome of a run, whether it came from the model or was read from the hardware."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .perceptron import Perceptron
from .problem import Problem


class Updates(NamedTuple):
    """Consecutive updates: the check that each was, its row in training order, and the score code."""

    checks: np.ndarray
    rows: np.ndarray
    scores: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Updates"]) -> "Updates":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Result:
    """`raw_alpha` is in training order. `raw_range` is the least and most that any weight or the bias
    reached, before overflow. With `is_float` this is the float64 twin, and its codes are real values.
    """

    problem: Problem
    stop: str
    checks: int
    updates: int
    overflows: int
    raw_weights: tuple[Any, ...]
    raw_bias: Any
    raw_alpha: tuple[Any, ...] = ()
    raw_range: tuple[Any, Any] | None = None
    trace: Updates | None = None
    is_float: bool = False

    @cached_property
    def model(self) -> Perceptron:
        problem, config = self.problem, self.problem.config
        if config.degree == 1:
            return Perceptron(config, self.raw_weights, self.raw_bias, is_float=self.is_float)
        rows = np.flatnonzero(self.raw_alpha)
        support = problem.data.x[problem.data_rows(rows)] if self.is_float else problem.codes[rows]
        signed_alpha = tuple(self.raw_alpha[row] * int(problem.y[row]) for row in rows)
        return Perceptron(config, (), self.raw_bias, support, signed_alpha, self.is_float)

    @property
    def weights(self) -> list[float] | None:
        return self.model.weights

    @property
    def bias(self) -> float:
        return self.model.bias

    @property
    def alpha(self) -> list[float]:
        """The dual form's alpha for each row, in the data's own order."""
        unit = 1 if self.is_float else 1 << self.problem.config.alpha_format.fraction_bits
        alpha = np.zeros(len(self.raw_alpha))
        alpha[self.problem.data_rows(np.arange(len(alpha)))] = [code / unit for code in self.raw_alpha]
        return list(alpha.tolist())

    @property
    def mistakes(self) -> list[int] | None:
        """The row of the data that each update fell on, if the run was traced."""
        return None if self.trace is None else self.problem.data_rows(self.trace.rows).tolist()

    @cached_property
    def accuracy(self) -> float:
        """The share of the training rows that the final state predicts rightly."""
        if self.is_float:
            return self.model.accuracy(self.problem.data.x, self.problem.data.y)
        return float(np.mean((self.model.raw_scores(self.problem.codes) >= 0) == (self.problem.y > 0)))

    @cached_property
    def test_accuracy(self) -> float | None:
        """The same for the held-out rows, if the data has any."""
        test = self.problem.data.test
        return None if test is None else self.model.accuracy(test.x, test.y)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        config, data = self.problem.config, self.problem.data
        summary: dict[str, Any] = {
            "form": config.form,
            "stop": self.stop,
            "checks": self.checks,
            "updates": self.updates,
            "weights": self.weights,
            "bias": self.bias,
            "accuracy": self.accuracy,
            "rows": data.rows,
            "features": data.features,
            "classes": dict(zip(("negative", "positive"), data.classes, strict=True)),
        }
        if data.notes:
            summary["read_as"] = list(data.notes)
        if data.scaling:
            summary["scaling"] = asdict(data.scaling)
        if data.test:
            summary |= {"test_accuracy": self.test_accuracy, "test_rows": data.test.rows}
        if not self.is_float:
            summary |= {"input_format": str(config.input_format), "clipped": self.problem.clipped}
        if config.form == "dual":
            summary["alpha"] = self.alpha
        elif not self.is_float:
            summary |= {
                "weight_format": str(config.weight_format),
                "raw_weights": list(self.raw_weights),
                "raw_bias": self.raw_bias,
                "overflows": self.overflows,
            }
        if self.trace is not None:
            summary["mistakes"] = self.mistakes
        return summary
