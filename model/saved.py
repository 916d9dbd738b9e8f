"""A trained perceptron with what it needs to read new rows, and the ways to go on from it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from .data.columns import FEATURE, Columns, numbered_names
from .data.dataset import SIGNS, Dataset, class_numbers
from .data.frames import by_name
from .data.scaling import Scaling
from .errors import FixtronError
from .learning.perceptron import Perceptron
from .learning.problem import Problem, auto_margin, prepare
from .learning.result import Result
from .model_file import read_model, write_model
from .numbers.config import Config
from .numbers.defaults import configure, options_of, options_to_resume
from .numbers.formats import MAX_WIDTH, Format, used_fraction_bits
from .numbers.options import TrainingOptions
from .numbers.quantising import choose_input_format, later_fraction_bits, unclipped_format


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """The fields from `classes` to `columns` are those of the `Dataset` that it was trained on.

    `changed_predictions` is what `from_linear` found on its sample. The file does not hold it.
    """

    perceptron: Perceptron
    classes: tuple[str, ...]
    feature_names: tuple[str, ...]
    scaling: Scaling | None = None
    against_rest: bool = False
    columns: Columns | None = None
    changed_predictions: int | None = None

    def __repr__(self) -> str:
        return f"<SavedModel: {self.perceptron.config.describe()}>"

    @classmethod
    def of(cls, result: Result) -> "SavedModel":
        if result.is_float:
            raise FixtronError("the float64 twin has no codes to save: train the fixed-point model")
        data = result.problem.data
        return cls(
            result.model, data.classes, data.feature_names, data.scaling, data.against_rest, data.columns
        )

    def save(self, path: str | Path) -> None:
        """Write the file whole, or leave what was there."""
        write_model(vars(self), path)

    def scaled(self, x: Any) -> np.ndarray:
        """Rows as they stand in a file or a data frame, brought to the scale of the perceptron."""
        names = self.feature_names
        are_headings = (
            any(self.columns.headings_of(FEATURE)) if self.columns else names != numbered_names(len(names))
        )
        rows = self.perceptron.as_rows(by_name(x, names, are_headings))
        return self.scaling.apply(rows) if self.scaling else rows

    def rescaled(self, data: Dataset) -> Dataset:
        """A data set with the model's scaling, in place of any other."""
        if data.scaling == self.scaling:
            return data
        self._require_like(data)
        return data.with_scaling(self.scaling)

    def predict(self, x: Any) -> list[str]:
        """The class of each unscaled row."""
        return self.names_of(self.perceptron.predict(self.scaled(x)))

    def names_of(self, y: np.ndarray) -> list[str]:
        """Labels in the form of `Dataset.y`, in the user's words."""
        return [self.classes[number] for number in class_numbers(y, len(self.classes)).tolist()]

    def starting_config(self, **changes: Any) -> Config:
        """The model's configuration, starting at its weights. `changes` are options of `configure`."""
        self._require_primal(changes)
        return self._configured(changes)

    def predicting_config(self, **changes: Any) -> Config:
        """A primal configuration whose `init` is the weights of any linear model, dual ones included."""
        config = self.perceptron.config
        if config.degree > 1:
            raise FixtronError(
                f"a kernel model (degree {config.degree}) has no weights to build in: "
                "label rows with fixtron predict, or train with --degree 1"
            )
        unlearning = {"form": "primal", "order": "cyclic", "pocket": False, "update_margin": 0}
        if config.weight_format.width > MAX_WIDTH and changes.get("weight_format") is None:
            changes = changes | {"weight_format": self._narrowest_weight_format()}
        return self._configured(unlearning | changes)

    def resume(self, data: Dataset, **options: Unpack[TrainingOptions]) -> Problem:
        """The problem of training on from these weights. Read `data` with `load(..., like=model)`.

        The rows get the model's scaling, and an input format that Fixtron chose widens to hold them.
        """
        config = self.perceptron.config
        changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        self._require_primal(changes)
        self._require_like(data)
        data = self.rescaled(data)
        is_named = self.perceptron.input_format_named or "input_format" in changes
        if not is_named:
            changes["input_format"] = _joined(config.input_format, choose_input_format(data.x))
        shuffle, start = changes.pop("shuffle", None), self._start(changes)

        def prepared(**more: Any) -> Problem:
            return prepare(
                data, shuffle=shuffle, **options_to_resume(config, start, data.rows, changes | more)
            )

        if changes.get("update_margin") == "auto":  # the weight format must allow for its value
            without = prepared(update_margin=0)
            changes["update_margin"] = auto_margin(without.codes, without.config)
        return replace(prepared(), input_format_named=is_named)

    def predicting(self, data: Dataset, **options: Unpack[TrainingOptions]) -> Problem:
        """These rows, for a core that holds the model's weights and labels them as `predict` does."""
        config = self.perceptron.config
        changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        self._require_like(data)
        data = replace(self.rescaled(data), classes=self.classes)
        is_named = self.perceptron.input_format_named or "input_format" in changes
        if not is_named:
            later = unclipped_format(data.x, later_fraction_bits(config.input_format))
            changes["input_format"] = _joined(config.input_format, later)
        shuffle = changes.pop("shuffle", None)
        problem = prepare(
            data, shuffle=shuffle, **options_of(self.predicting_config(**{"max_epochs": 1} | changes))
        )
        return replace(problem, input_format_named=is_named)

    def _require_like(self, data: Dataset) -> None:
        config = self.perceptron.config
        unnamed = SIGNS, tuple(map(str, range(config.classes)))
        agree = data.classes in (self.classes, *unnamed) or self.classes in unnamed
        if not agree or (data.features, len(data.classes)) != (config.features, config.classes):
            raise FixtronError("these rows have other features or classes: read them with load(like=model)")

    def _configured(self, changes: dict[str, Any]) -> Config:
        config = self.perceptron.config
        options: dict[str, Any] = options_of(config) | {
            "init": self._start(changes),
            "capacity": config.capacity,
        }
        return configure(config.features, 1, classes=config.classes, **options | changes)

    def _require_primal(self, changes: dict[str, Any]) -> None:
        if "dual" in (self.perceptron.config.form, changes.get("form")):
            raise FixtronError("only the primal form starts from saved weights: train with --form primal")

    def _start(self, changes: dict[str, Any]) -> tuple[Fraction, ...]:
        if "init" in changes:
            raise FixtronError("the saved model gives the starting weights: leave out --init")
        return self.perceptron.exact_values

    def _narrowest_weight_format(self) -> Format:
        codes, bits = self.perceptron.raw_values, self.perceptron.config.weight_format.fraction_bits
        unused = bits - used_fraction_bits(codes, bits)
        narrowest = Format.holding(min(codes) >> unused, max(codes) >> unused, bits - unused)
        if narrowest.width > MAX_WIDTH:
            raise FixtronError(
                f"the model's weights need {narrowest}, over the {MAX_WIDTH} bits allowed: "
                "round them with --weight-format, or train with a narrower --input-format"
            )
        return narrowest


def load_model(path: str | Path) -> SavedModel:
    """Read a file written by `--save` or `SavedModel.save`."""
    return SavedModel(**read_model(path))


def _joined(chosen: Format, needed: Format) -> Format:
    both = chosen | needed
    if both.width > MAX_WIDTH:
        raise FixtronError(
            f"the model's {chosen} inputs and these rows need {both.width} bits together, over the "
            f"{MAX_WIDTH} allowed: give --input-format"
        )
    return both
