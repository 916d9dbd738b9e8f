"""A data set made ready to train on: the same rows and codes go to the model and to the hardware."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Unpack

import numpy as np

from ..data.dataset import Dataset, signs_for
from ..data.rows import MAX_VALUES
from ..errors import FixtronError
from ..numbers.config import Config, require_count
from ..numbers.defaults import configure
from ..numbers.formats import Format, TooWide, is_flag
from ..numbers.options import TrainingOptions, require_known
from ..numbers.quantising import choose_input_format, find_outlier, quantise
from ..wording import counted
from .monomials import squared_lengths

AUTO_MARGIN_UPDATES = 8

# Cross-validation prepares the same shape many times, and deriving the widths costs as much as a small run.
_configure_once = lru_cache(maxsize=32, typed=True)(configure)


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """`codes` and `y` are in training order. After a shuffle, `permutation` gives their rows in `data`.

    Without `input_format_named`, Fixtron chose that format to fit these rows.
    """

    data: Dataset
    config: Config
    codes: np.ndarray
    y: np.ndarray
    clipped: int = 0
    permutation: np.ndarray | None = None
    input_format_named: bool = True

    def __repr__(self) -> str:
        return f"<Problem on {self.data.name!r}: {counted(len(self.y), 'row')}, {self.config.describe()}>"

    @property
    def limit(self) -> int:
        """The most checks that a run may take."""
        return self.config.max_epochs * len(self.y)

    @property
    def real_rows(self) -> np.ndarray:
        """The rows before quantising, in training order."""
        return self.data.x if self.permutation is None else self.data.x[self.permutation]

    @property
    def signs(self) -> np.ndarray:
        """Planes by rows: the -1 or +1 that each plane is to give each row."""
        planes = self.config.planes
        return signs_for(self.y, np.arange(planes)[:, None]) if planes > 1 else self.y[None]

    def of_class(self, number: int) -> "Problem":
        """One of several classes against the rest, with the same codes and formats."""
        if self.config.planes == 1:
            raise FixtronError("two classes are already one against the other: train the problem as it is")
        size = self.config.features + 1
        config = replace(self.config, classes=2, init=self.config.init[number * size : (number + 1) * size])
        return replace(self, data=self.data.of_class(number), config=config, y=signs_for(self.y, number))

    def data_rows(self, positions: np.ndarray) -> np.ndarray:
        """The rows of `data` that stand at these positions of the training order."""
        return positions if self.permutation is None else self.permutation[positions]


def prepare(data: Dataset, **options: Unpack[TrainingOptions]) -> Problem:
    """Choose the formats left out, quantise and shuffle."""
    require_known(options, TrainingOptions)
    rule: dict[str, Any] = dict(options)
    named, permutation = rule.pop("input_format", None), _permutation(rule.pop("shuffle", None), data.rows)
    if data.rows * len(data.classes) > MAX_VALUES:
        raise FixtronError(f"rows times classes pass the limit of {MAX_VALUES:,}: use a part of the data")
    try:
        inputs = choose_input_format(data.x) if named is None else Format.parse(named)
        codes, clipped = quantise(data.x, inputs)
        config = _configured(data, codes, inputs, rule)
    except TooWide:
        if named is None:
            _blame_outlier(data)
        raise
    codes, y = (codes, data.y) if permutation is None else (codes[permutation], data.y[permutation])
    return Problem(data, config, codes, y, clipped, permutation, input_format_named=named is not None)


def auto_margin(codes: np.ndarray, config: Config) -> float:
    """The power of two nearest, by ratio, to what 8 updates add to the score of an average row."""
    kernel = np.ldexp(squared_lengths(codes), -2 * config.input_format.fraction_bits)
    if config.degree > 1:
        kernel = (kernel + 1) ** config.degree
    update = float(config.rate) * float(kernel.mean()) + float(config.bias_rate)
    return 2.0 ** round(math.log2(AUTO_MARGIN_UPDATES * update))


def _configured(data: Dataset, codes: np.ndarray, inputs: Format, rule: dict[str, Any]) -> Config:
    if rule.get("update_margin") == "auto":
        without = _configured(data, codes, inputs, rule | {"update_margin": 0})
        rule = rule | {"update_margin": auto_margin(codes, without)}
    largest = largest_code(codes) if inputs.width > 16 else None
    is_plain = rule.get("init") is None and all(isinstance(value, Hashable) for value in rule.values())
    build = _configure_once if is_plain else configure
    return build(data.features, data.rows, inputs, classes=len(data.classes), largest_code=largest, **rule)


def _blame_outlier(data: Dataset) -> None:
    """Scaling is no remedy for an outlier: it would leave the other values as far from it."""
    raw = data.unscaled.x
    if found := find_outlier(raw):
        row, column = found
        raise FixtronError(
            f"{data.place_of(row)} has {raw[row, column]:g} for "
            f"{data.feature_names[column]!r}, too far beyond the other values for one format to hold both: "
            "correct it, or clip it with --input-format"
        ) from None


def _permutation(shuffle: Any, rows: int) -> np.ndarray | None:
    if is_flag(shuffle) and shuffle:
        raise FixtronError("--shuffle takes a seed, so that the run can be repeated: give 1 in place of True")
    if shuffle is None or is_flag(shuffle):
        return None
    return np.random.default_rng(require_count("--shuffle", shuffle, 2**64 - 1, least=0)).permutation(rows)


def largest_code(codes: np.ndarray) -> int:
    """The largest magnitude among the codes, and at least 1."""
    return max(-int(codes.min(initial=-1)), int(codes.max(initial=1)))
