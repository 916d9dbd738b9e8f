"""The outcome of a run, whether it came from the model or was read from the hardware."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..wording import counted
from .accuracy import class_accuracy, confusion, share_right
from .perceptron import Perceptron
from .planes import each_plane, flattened, from_planes, listed, weights_and_bias
from .problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Updates(NamedTuple):
    """Consecutive updates: the check that each was, its row in training order, the score code, and the
    class whose weights it changed (0 where there are only two).
    """

    checks: np.ndarray
    rows: np.ndarray
    scores: np.ndarray
    classes: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Updates"]) -> "Updates":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    @classmethod
    def merge(cls, parts: Sequence["Updates"]) -> "Updates":
        """In the order of the checks, and at one check in the order given."""
        joined = cls.join(parts)
        order = np.argsort(joined.checks, kind="stable")
        return cls(*(column[order] for column in joined))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`raw_alpha` is in training order. `raw_range` is the least and most that any weight or the bias
    reached, before overflow. With `is_float` this is the float64 twin, and its codes are real values.

    With more than two classes, weights, bias and alpha have a first axis for the class, and a run of the
    model has `class_outcomes`: each one's own stop, checks, updates and overflows.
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
    class_outcomes: tuple[tuple[str, int, int, int], ...] = ()

    @classmethod
    def of_values(
        cls,
        problem: Problem,
        stop: str,
        checks: int,
        updates: int,
        overflows: int,
        values: Sequence[Any],
        **rest: Any,
    ) -> "Result":
        """The result whose `raw_values` are `values`. `rest` are the fields after `raw_bias`."""
        return cls(
            problem, stop, checks, updates, overflows, *weights_and_bias(problem.config, values), **rest
        )

    @property
    def raw_values(self) -> tuple[Any, ...]:
        """The codes of each plane in turn: its weights, and then its bias."""
        return flattened(self.problem.config, self.raw_weights, self.raw_bias)

    @cached_property
    def model(self) -> Perceptron:
        problem, config = self.problem, self.problem.config
        support, signed_alpha = None, ()
        if config.degree > 1:
            alpha = np.array(each_plane(config, self.raw_alpha), object)
            rows = np.flatnonzero((alpha != 0).any(axis=0))
            support = problem.data.x[problem.data_rows(rows)] if self.is_float else problem.codes[rows]
            signed = alpha[:, rows] * problem.signs[:, rows].astype(object)
            signed_alpha = from_planes(config, [tuple(plane) for plane in signed])
        return Perceptron(
            config,
            self.raw_weights,
            self.raw_bias,
            support,
            signed_alpha,
            self.is_float,
            problem.input_format_named,
        )

    @property
    def weights(self) -> list[Any] | None:
        return self.model.weights

    @property
    def bias(self) -> Any:
        return self.model.bias

    @property
    def alpha(self) -> list[Any]:
        """The dual form's alpha for each row, in the data's own order."""
        unit = 1 if self.is_float else 1 << self.problem.config.alpha_format.fraction_bits
        in_training_order = np.array(self.raw_alpha, object) / unit
        alpha = np.zeros(in_training_order.shape)
        alpha[..., self.problem.data_rows(np.arange(alpha.shape[-1]))] = in_training_order
        return list(alpha.tolist())

    @property
    def weight_range(self) -> tuple[float, float] | None:
        """The real values of `raw_range`."""
        if self.raw_range is None:
            return None
        one = 1 if self.is_float else 1 << self.problem.config.weight_format.fraction_bits
        return self.raw_range[0] / one, self.raw_range[1] / one

    @property
    def mistakes(self) -> list[int] | None:
        """The row of the data that each update fell on, if the run was traced."""
        return None if self.trace is None else self.problem.data_rows(self.trace.rows).tolist()

    @cached_property
    def confusion(self) -> np.ndarray:
        """The count of training rows of each class (first axis) that are predicted as each class."""
        problem = self.problem
        scores = self.model.raw_scores(problem.real_rows if self.is_float else problem.codes)
        return confusion(problem.y, self.model.labels(scores), problem.config.classes)

    @cached_property
    def test_confusion(self) -> np.ndarray | None:
        """The same for the held-out rows, if the data has any."""
        test = self.problem.data.test
        return None if test is None else confusion(test.y, self.model.predict(test.x), len(test.classes))

    @property
    def accuracy(self) -> float:
        """The share of the training rows that the final state predicts rightly."""
        return share_right(self.confusion)

    @property
    def test_accuracy(self) -> float | None:
        return None if self.test_confusion is None else share_right(self.test_confusion)

    @property
    def test_clipped(self) -> int:
        """The held-out values that a named input format clips."""
        test = self.problem.data.test
        return 0 if test is None else self.model.clipped(test.x)

    def plot(self, chart: str | None = None) -> "Figure":
        """`boundary`, `confusion`, `epochs` or `weight-ranges`. By default, the first that applies."""
        from ..views.results import plot_result

        return plot_result(self, chart)

    def __repr__(self) -> str:
        work = f"{counted(self.updates, 'update')} and {counted(self.checks, 'check')}"
        return (
            f"<Result on {self.problem.data.name!r}{' in float64' * self.is_float}: {self.stop} after {work}>"
        )

    def _repr_html_(self) -> str:
        from ..views.pages import notebook_view
        from ..views.results import notebook_facts

        lead = f"Training on {self.problem.data.name} in {'float64' if self.is_float else 'fixed point'}"
        return notebook_view(lead, notebook_facts(self))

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
            "classes": dict(zip(("negative", "positive"), data.classes, strict=False)),
            "update_margin": float(config.update_margin),
        }
        if config.planes > 1:
            summary |= {"classes": list(data.classes), "class_accuracy": class_accuracy(self.confusion)}
        if data.notes:
            summary["read_as"] = list(data.notes)
        if data.scaling:
            summary["scaling"] = asdict(data.scaling)
        if data.test:
            summary |= {"test_accuracy": self.test_accuracy, "test_rows": data.test.rows}
        if self.test_confusion is not None and config.planes > 1:
            summary["test_class_accuracy"] = class_accuracy(self.test_confusion)
        if not self.is_float:
            summary |= {"input_format": str(config.input_format), "clipped": self.problem.clipped}
            summary |= {"test_clipped": self.test_clipped} if data.test else {}
            summary |= {"init_rounded_to_zero": config.init_rounded_to_zero} if config.init else {}
        if config.form == "dual":
            summary["alpha"] = self.alpha
        elif not self.is_float:
            summary |= {
                "weight_format": str(config.weight_format),
                "raw_weights": listed(self.raw_weights),
                "raw_bias": listed(self.raw_bias),
                "overflows": self.overflows,
            }
        if self.trace is not None:
            summary["mistakes"] = self.mistakes
            summary |= {"mistake_classes": self.trace.classes.tolist()} if config.planes > 1 else {}
        return summary
