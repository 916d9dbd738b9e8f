"""A data set made ready to train on: the same rows and codes go to the model and to the hardware."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..numbers.config import Config, require_count
from ..numbers.defaults import configure
from ..numbers.formats import Format
from ..numbers.quantising import choose_input_format, quantise

# Cross-validation prepares the same shape many times, and deriving the widths costs as much as a small run.
_configure_once = lru_cache(maxsize=32, typed=True)(configure)


@dataclass(frozen=True, eq=False)
class Problem:
    """`codes` and `y` are in training order. After a shuffle, `permutation` gives their rows in `data`."""

    data: Dataset
    config: Config
    codes: np.ndarray
    y: np.ndarray
    clipped: int = 0
    permutation: np.ndarray | None = None

    @property
    def limit(self) -> int:
        """The most checks that a run may take."""
        return self.config.max_epochs * len(self.y)

    @property
    def real_rows(self) -> np.ndarray:
        """The rows before quantising, in training order."""
        return self.data.x if self.permutation is None else self.data.x[self.permutation]

    def data_rows(self, positions: np.ndarray) -> np.ndarray:
        """The rows of `data` that stand at these positions of the training order."""
        return positions if self.permutation is None else self.permutation[positions]


def prepare(
    data: Dataset, *, input_format: str | Format | None = None, shuffle: int | None = None, **options: Any
) -> Problem:
    """Choose the formats left out, quantise and shuffle. The other `options` are those of `configure`."""
    inputs = choose_input_format(data.x) if input_format is None else Format.parse(input_format)
    codes, clipped = quantise(data.x, inputs)
    largest = largest_code(codes) if inputs.width > 16 else None
    build = _configure_once if all(isinstance(value, Hashable) for value in options.values()) else configure
    config = build(data.features, data.rows, inputs, largest_code=largest, **options)
    if shuffle is None:
        return Problem(data, config, codes, data.y, clipped)
    seed = require_count("--shuffle", shuffle, 2**64 - 1, least=0)
    permutation = np.random.default_rng(seed).permutation(data.rows)
    return Problem(data, config, codes[permutation], data.y[permutation], clipped, permutation)


def largest_code(codes: np.ndarray) -> int:
    """The largest magnitude among the codes, and at least 1."""
    return max(-int(codes.min(initial=-1)), int(codes.max(initial=1)))
