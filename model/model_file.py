"""The JSON file that holds a saved model. docs/models.md lists its keys."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from .data.columns import FEATURE, LABEL, Columns
from .data.scaling import Scaling
from .errors import FixtronError
from .files import real_path, staged
from .learning.perceptron import Perceptron
from .numbers.config import SCALINGS, Config, require_choice
from .numbers.defaults import configure, options_of
from .numbers.formats import Format, signed_width

KIND = "fixtron-model"
VERSION = 2


def write_model(saved: dict[str, Any], path: str | Path) -> None:
    """Write the file for these fields of a `SavedModel`."""
    text = _text(saved)
    if _has_surrogate(text):
        raise FixtronError("a class or a feature has a name that is not Unicode text: rename it")
    path = real_path(path)
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8")


def _text(saved: dict[str, Any]) -> str:
    model, config = saved["perceptron"], saved["perceptron"].config
    fields = {
        "kind": KIND,
        "version": VERSION,
        "config": options_of(config) | {"features": config.features, "capacity": config.capacity},
        "input_format_named": model.input_format_named,
        "classes": saved["classes"],
        "against_rest": saved["against_rest"],
        "feature_names": saved["feature_names"],
        "columns": saved["columns"] and asdict(saved["columns"]),
        "scaling": saved["scaling"] and asdict(saved["scaling"]),
        "raw_weights": model.raw_weights,
        "raw_bias": model.raw_bias,
    }
    if model.support is not None:
        fields |= {"signed_alpha": model.signed_alpha, "support": model.support.tolist()}
    text = json.dumps(fields, indent=2, ensure_ascii=False, default=str)
    # A list of numbers reads best on one line. JSON strings hold no line break, so none can match.
    return re.sub(r"\[\n([-+.,e\d\s]+)\]", lambda numbers: f"[{' '.join(numbers[1].split())}]", text) + "\n"


def read_model(path: str | Path) -> dict[str, Any]:
    """The fields of the `SavedModel` in this file."""
    try:
        fields = json.loads(Path(path).read_bytes())
        version = fields["version"] if fields["kind"] == KIND else None
        if type(version) is not int or version < 1:
            raise ValueError
    except (ValueError, TypeError, KeyError, RecursionError):
        raise FixtronError(f"{path} is damaged or is not a Fixtron model: write one with --save") from None
    if version > VERSION:
        raise FixtronError(
            f"{path} is a version {version} model, and this Fixtron reads up to {VERSION}: upgrade Fixtron"
        )
    try:
        return _checked(fields | {"input_format_named": True} if version == 1 else fields)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FixtronError(f"{path} is damaged ({fault}): save the model again") from None


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    classes = _items(fields["classes"], len(fields["classes"]), str)
    config = _config(fields["config"], len(classes))
    return {
        "perceptron": _perceptron(fields, config),
        "classes": classes,
        "feature_names": _items(fields["feature_names"], config.features, str),
        "scaling": _scaling(fields["scaling"], config.features) if fields["scaling"] else None,
        "against_rest": bool(fields["against_rest"]) and config.planes == 1,
        "columns": _columns(fields["columns"], config.features) if fields["columns"] else None,
    }


def _config(fields: dict[str, Any], classes: int) -> Config:
    options = dict(fields)
    weights, is_dual = options.pop("weight_format"), options["form"] == "dual"
    config = configure(rows=1, classes=classes, weight_format=None if is_dual else weights, **options)
    if not is_dual:
        return config
    # It was derived, so it may pass the 64 bits that an option can have.
    return replace(config, weight_format=Format(*map(int, weights.removeprefix("Q").split("."))))


def _perceptron(fields: dict[str, Any], config: Config) -> Perceptron:
    def planes(key: str, read: Callable[[Any], Any]) -> Any:
        if config.planes == 1:
            return read(fields[key])
        return tuple(map(read, _items(fields[key], config.planes, int, list)))

    features, weights = config.features, config.weight_format
    perceptron = Perceptron(
        config,
        planes("raw_weights", lambda codes: _codes(codes, features if config.degree == 1 else 0, weights)),
        planes("raw_bias", lambda code: _codes([code], 1, weights)[0]),
        input_format_named=bool(fields["input_format_named"]),
    )
    if config.degree == 1:
        return perceptron
    support = np.array([_codes(row, features, config.input_format) for row in fields["support"]], np.int64)
    signed_alpha = planes("signed_alpha", lambda codes: _codes(codes, len(support), config.alpha_format))
    return replace(perceptron, support=support.reshape(-1, features), signed_alpha=signed_alpha)


def _scaling(fields: dict[str, Any], features: int) -> Scaling:
    require_choice("the scaling", fields["kind"], SCALINGS)
    offset, scale = (_items(fields[key], features, int, float) for key in ("offset", "scale"))
    if not all(math.isfinite(value) and float(value) == value for value in offset + scale) or min(scale) <= 0:
        raise ValueError("the scaling must hold finite float64 values, with positive scales")
    return Scaling(fields["kind"], tuple(map(float, offset)), tuple(map(float, scale)))


def _columns(fields: dict[str, Any], features: int) -> Columns:
    roles, headings = (_items(fields[key], len(fields["roles"]), str) for key in ("roles", "headings"))
    columns = Columns(roles, headings, fields.get("knows_row_names") is True)
    if (columns.roles.count(FEATURE), columns.roles.count(LABEL)) != (features, 1):
        raise ValueError("the columns do not fit the features")
    return columns


def _items(values: Any, count: int, *types: type) -> tuple[Any, ...]:
    if type(values) is not list or len(values) != count or any(type(value) not in types for value in values):
        raise ValueError(f"a list should hold {count} of type {types[-1].__name__}")
    if str in types and any(map(_has_surrogate, values)):
        raise ValueError("a name holds a lone surrogate, which is not Unicode text")
    return tuple(values)


def _codes(values: Any, count: int, number_format: Format) -> tuple[int, ...]:
    codes = _items(values, count, int)
    if signed_width(min(codes, default=0), max(codes, default=0)) > number_format.width:
        raise ValueError(f"a code is outside {number_format}")
    return codes


def _has_surrogate(text: str) -> bool:
    return re.search("[\ud800-\udfff]", text) is not None
