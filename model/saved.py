"""A trained perceptron with what it needs to read new rows, and the JSON file that holds it."""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from .data.columns import FEATURE, LABEL, Columns
from .data.dataset import Dataset
from .data.scaling import Scaling
from .errors import FixtronError
from .files import staged
from .learning.perceptron import Perceptron
from .learning.problem import Problem, prepare
from .learning.result import Result
from .numbers.config import SCALINGS, Config, require_choice
from .numbers.defaults import configure, options_of, options_to_resume
from .numbers.formats import Format

KIND = "fixtron-model"
VERSION = 1


@dataclass(frozen=True, eq=False)
class SavedModel:
    """The fields after `perceptron` are those of the `Dataset` that it was trained on."""

    perceptron: Perceptron
    classes: tuple[str, ...]
    feature_names: tuple[str, ...]
    scaling: Scaling | None = None
    against_rest: bool = False
    columns: Columns | None = None

    @classmethod
    def of(cls, result: Result) -> "SavedModel":
        if result.is_float:
            raise FixtronError("the float64 twin has no codes to save: train the fixed-point model")
        data = result.problem.data
        return cls(
            result.model, data.classes, data.feature_names, data.scaling, data.against_rest, data.columns
        )

    def scaled(self, x: Any) -> np.ndarray:
        """Rows as they stand in a file, brought to the scale that the perceptron was trained on."""
        rows = self.perceptron.as_rows(x)
        return self.scaling.apply(rows) if self.scaling else rows

    def predict(self, x: Any) -> list[str]:
        """The class of each unscaled row."""
        return [self.classes[sign > 0] for sign in self.perceptron.predict(self.scaled(x)).tolist()]

    def starting_config(self, **changes: Any) -> Config:
        """The model's configuration, starting at its weights. `changes` are options of `configure`."""
        config = self.perceptron.config
        options = options_of(config)
        options |= {"init": self._start(changes), "capacity": config.capacity}
        return configure(config.features, 1, **options | changes)

    def resume(self, data: Dataset, *, shuffle: int | None = None, **changes: Any) -> Problem:
        """The problem of training on from these weights. Read `data` with `load(..., like=model)`."""
        options = options_to_resume(self.perceptron.config, self._start(changes), data.rows, changes)
        return prepare(data, shuffle=shuffle, **options)

    def _start(self, changes: dict[str, Any]) -> tuple[Fraction, ...]:
        if "dual" in (self.perceptron.config.form, changes.get("form")):
            raise FixtronError("only the primal form starts from saved weights: train with --form primal")
        if "init" in changes:
            raise FixtronError("the saved model gives the starting weights: leave out --init")
        return self.perceptron.exact_values

    def save(self, path: str | Path) -> None:
        """Write the file whole, or leave what was there."""
        path = Path(path).resolve()
        with staged(path.parent) as scratch:
            (scratch / path.name).write_text(self._text(), encoding="utf-8")

    def _text(self) -> str:
        model, config = self.perceptron, self.perceptron.config
        fields = {
            "kind": KIND,
            "version": VERSION,
            "config": options_of(config) | {"features": config.features, "capacity": config.capacity},
            "classes": self.classes,
            "against_rest": self.against_rest,
            "feature_names": self.feature_names,
            "columns": self.columns and asdict(self.columns),
            "scaling": self.scaling and asdict(self.scaling),
            "raw_weights": model.raw_weights,
            "raw_bias": model.raw_bias,
        }
        if model.support is not None:
            fields |= {"signed_alpha": model.signed_alpha, "support": model.support.tolist()}
        text = json.dumps(fields, indent=2, ensure_ascii=False, default=str)
        # A list of numbers reads best on one line. JSON strings hold no line break, so none can match.
        return (
            re.sub(r"\[\n([-+.,e\d\s]+)\]", lambda numbers: f"[{' '.join(numbers[1].split())}]", text) + "\n"
        )


def load_model(path: str | Path) -> SavedModel:
    """Read a file written by `--save` or `SavedModel.save`."""
    try:
        fields = json.loads(Path(path).read_bytes())
        version = fields["version"] if fields["kind"] == KIND else None
        if type(version) is not int or version < 1:
            raise ValueError
    except (ValueError, TypeError, KeyError, RecursionError):
        raise FixtronError(f"{path} is damaged or is not a Fixtron model: write one with --save") from None
    if version > VERSION:
        raise FixtronError(
            f"{path} is a version {version} model, and this Fixtron reads version {VERSION}: upgrade Fixtron"
        )
    try:
        return _from_fields(fields)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FixtronError(f"{path} is damaged ({fault}): save the model again") from None


def _from_fields(fields: dict[str, Any]) -> SavedModel:
    options = dict(fields["config"])
    weights = options.pop("weight_format")
    is_dual = options["form"] == "dual"
    config = configure(rows=1, weight_format=None if is_dual else weights, **options)
    if is_dual:  # derived, so it may pass the 64 bits that an option can have
        config = replace(config, weight_format=Format(*map(int, weights.removeprefix("Q").split("."))))
    features = config.features

    raw_weights = _codes(fields["raw_weights"], features if config.degree == 1 else 0, config.weight_format)
    (raw_bias,) = _codes([fields["raw_bias"]], 1, config.weight_format)
    perceptron = Perceptron(config, raw_weights, raw_bias)
    if config.degree > 1:
        support = np.array(
            [_codes(row, features, config.input_format) for row in fields["support"]], np.int64
        )
        signed_alpha = _codes(fields["signed_alpha"], len(support), config.alpha_format)
        perceptron = replace(perceptron, support=support.reshape(-1, features), signed_alpha=signed_alpha)

    scaling = columns = None
    if fitted := fields["scaling"]:
        require_choice("the scaling", fitted["kind"], SCALINGS)
        offset, scale = (_items(fitted[key], features, int, float) for key in ("offset", "scale"))
        if not (all(map(math.isfinite, offset + scale)) and min(scale) > 0):
            raise ValueError("the scaling must be finite and positive")
        scaling = Scaling(fitted["kind"], offset, scale)
    if table := fields["columns"]:
        roles, headings = (_items(table[key], len(table["roles"]), str) for key in ("roles", "headings"))
        columns = Columns(roles, headings, table.get("knows_row_names") is True)
        if (columns.roles.count(FEATURE), columns.roles.count(LABEL)) != (features, 1):
            raise ValueError("the columns do not fit the features")
    classes, names = _items(fields["classes"], 2, str), _items(fields["feature_names"], features, str)
    return SavedModel(perceptron, classes, names, scaling, bool(fields["against_rest"]), columns)


def _items(values: Any, count: int, *types: type) -> tuple[Any, ...]:
    if type(values) is not list or len(values) != count or any(type(value) not in types for value in values):
        raise ValueError(f"a list should hold {count} of type {types[-1].__name__}")
    return tuple(values)


def _codes(values: Any, count: int, number_format: Format) -> tuple[int, ...]:
    codes = _items(values, count, int)
    if any(Format.holding(code, code, 0).width > number_format.width for code in codes):
        raise ValueError(f"a code is outside {number_format}")
    return codes
