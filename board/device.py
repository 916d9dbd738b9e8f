"""A board, real or emulated, as a classifier."""

from dataclasses import dataclass
from typing import Any, Self, Unpack

import numpy as np

from ..model.data.dataset import Dataset
from ..model.data.frames import dense
from ..model.data.labels import Labels
from ..model.errors import FixtronError
from ..model.learning.problem import Problem
from ..model.learning.result import Result
from ..model.learning.training import Progress
from ..model.numbers.config import require_choice
from ..model.saved import SavedModel
from ..rtl.core import MODE_NAMES, ONLINE, PREDICT, TRAIN, Core
from ..sim.checker import Difference
from ..sim.records import predicted_labels
from .checking import stream_difference, training_difference
from .driver import Driver
from .link import Link
from .problems import RunOptions, problem_for

WAYS_TO_LEARN = {
    "primal": "call fit or partial_fit, or set its model",
    "dual": "call fit",
    "unit": "call partial_fit, or set its model",
    "predict": "set its model",
}


@dataclass(frozen=True)
class Run:
    """What a board made of some rows, and where that parts from the golden model."""

    mode: str
    result: Result
    difference: Difference | None
    predictions: list[str] | None = None

    @property
    def match(self) -> bool:
        return self.difference is None


class Device:
    """Opening it resets the core, and reads `core` from its registers: formats, rule and defaults.

    `model` is what it has learnt, with the names of the classes and any scaling. It may be set to a saved
    one. Rows are a `Dataset`, or an array `x` with labels `y`. `options` are those of `RunOptions`.
    `timeout` is the seconds after which a request is first sent again.
    """

    def __init__(self, port: str, model: SavedModel | None = None, *, timeout: float = 0.1) -> None:
        self.model, self.link = model, Link(port, timeout)
        try:
            self._driver = Driver(self.link)
        except BaseException:
            self.close()
            raise
        self.core: Core = self._driver.core

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.link.close()

    def fit(self, x: Any, y: Any = None, **options: Unpack[RunOptions]) -> Result:
        """Train afresh, from the core's starting weights."""
        problem = problem_for(self.core, _dataset(x, y, None), TRAIN, None, **options)
        return self._keep(self._driver.train(problem))

    def partial_fit(
        self, x: Any, y: Any = None, classes: Any = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Learn from each row once, going on from `model`. The first call may list all the `classes`."""
        problem = problem_for(self.core, _dataset(x, y, self.model, classes), ONLINE, self.model, **options)
        self._driver.stream(problem, ONLINE)
        return self._keep(self._driver.outcome(problem, ONLINE))

    def predict(self, x: Any, *, clip: bool = False) -> list[str]:
        """The class of each row, from `model`."""
        model = self.model
        if model is None or (self.core.kind == "dual" and not self._driver.is_trained):
            raise FixtronError(f"the board has learnt nothing yet: {WAYS_TO_LEARN[self.core.kind]}")
        rows = model.scaled(x.unscaled.x if isinstance(x, Dataset) else x)
        data = Dataset(rows, np.ones(len(rows)), model.classes, feature_names=model.feature_names)
        problem = problem_for(self.core, data, PREDICT, model, clip=clip)
        return self._labels(problem, self._driver.stream(problem, PREDICT))

    def run(
        self,
        data: Dataset,
        mode: str | None = None,
        *,
        trace: bool = False,
        progress: Progress | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        """Train, learn online or predict, from `model` if there is one, with the golden model as a check.

        `mode` defaults to the core's first. With `trace`, each update of training is read and checked too.
        """
        mode = mode or MODE_NAMES[self.core.modes[0]]
        require_choice("--mode", mode, MODE_NAMES)
        number, driver = MODE_NAMES.index(mode), self._driver
        if trace and number != TRAIN:
            raise FixtronError("every result of a stream is checked as it is: leave out --trace")
        if number == PREDICT and self.core.kind == "dual":
            raise FixtronError(
                "a dual core cannot be loaded with a model, so it only trains here: leave out --mode"
            )
        if number == PREDICT and self.model is None:
            raise FixtronError("predicting needs weights: give --model MODEL")
        # A dual core trains from zero, whatever it learnt before.
        model = None if self.core.kind == "dual" and driver.is_trained else self.model
        problem = problem_for(self.core, model.rescaled(data) if model else data, number, model, **options)
        if number == TRAIN:
            result = self._keep(driver.train(problem, trace, progress))
            return Run(mode, result, training_difference(result))
        words = driver.stream(problem, number, progress)
        result = driver.outcome(problem, number)
        difference = stream_difference(driver.codec, number, words, result)
        if number == ONLINE:
            return Run(mode, self._keep(result), difference)
        return Run(mode, result, difference, None if difference else self._labels(problem, words))

    def _keep(self, result: Result) -> Result:
        self.model = SavedModel.of(result)
        return result

    def _labels(self, problem: Problem, words: np.ndarray) -> list[str]:
        return predicted_labels(self._driver.codec, problem, words)


def _dataset(x: Any, y: Any, like: SavedModel | None, classes: Any = None) -> Dataset:
    """The rows with the classes and the scaling of `like`, or else with their own."""
    if isinstance(x, Dataset):
        if like and x.classes != like.classes:
            raise FixtronError("these rows have other classes: read them with load(like=device.model)")
        return like.rescaled(x) if like else x
    if y is None:
        raise FixtronError("rows to learn from need labels: give y, or a Dataset")
    labels = Labels.of_array(np.asarray(y))
    if like is None:
        names = (labels if classes is None else Labels.of_array(np.asarray(classes))).split()
        return Dataset(dense(x), labels.as_y(names, False), names)
    y = labels.as_y(like.classes, like.against_rest)
    known: dict[str, Any] = {
        "against_rest": like.against_rest,
        "columns": like.columns,
        "scaling": like.scaling,
    }
    return Dataset(like.scaled(x), y, like.classes, feature_names=like.feature_names, **known)
