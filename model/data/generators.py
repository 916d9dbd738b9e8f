"""Seeded data sets that need no file."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import FixtronError
from ..numbers.config import MAX_FEATURES, MAX_ROWS, require_count
from ..numbers.formats import is_flag
from .dataset import Dataset
from .rows import require_size

GATE_INPUTS = [[0, 0], [0, 1], [1, 0], [1, 1]]
LARGEST = 127 / 128  # so that Q1.7 clips nothing
BLOCK_VALUES = 1 << 16

Points = tuple[Any, Any]


def gaussians(rows: int = 2000, features: int = 2, seed: int = 0, positives: int | None = None) -> Points:
    """Two unit-covariance clouds in random order: -1 around (0, 0) and +1 around (5, 5)."""
    rng = np.random.default_rng(seed)
    positives = rows // 2 if positives is None else require_count("--positives", positives, rows - 1)
    y = rng.permutation(np.where(np.arange(rows) < positives, 1, -1))
    return rng.standard_normal((rows, features)) + 5 * (y > 0)[:, None], y


def separable(rows: int = 200, features: int = 2, seed: int = 0, margin: float = 0.1) -> Points:
    """Points inside (-1, 1), each at least `margin` from a random plane through the origin."""
    if not 0 < margin <= 0.5:
        raise FixtronError(f"--margin must be above 0 and at most 0.5, not {margin}")
    rng = np.random.default_rng(seed)
    normal = rng.standard_normal(features)
    normal /= np.linalg.norm(normal)
    x = rng.uniform(-1, 1, (rows, features)) * (LARGEST - margin)
    y = rng.permutation(np.where(np.arange(rows) % 2, -1, 1))
    x *= np.where(x @ normal * y < 0, -1, 1)[:, None]
    return x + margin * y[:, None] * normal, y


def overlap(
    rows: int = 2000, features: int = 2, seed: int = 0, positives: int | None = None, noise: float = 0.1
) -> Points:
    """`gaussians` with the share `noise` of its labels flipped."""
    _require_share(noise)
    x, y = gaussians(rows, features, seed, positives)
    y[np.random.default_rng([seed, 1]).choice(rows, round(noise * rows), replace=False)] *= -1
    return x, y


def drift(
    rows: int = 10_000, features: int = 2, seed: int = 0, noise: float = 0, period: int = 20_000
) -> Points:
    """Points inside (-1, 1), labelled by a plane through the origin that turns once in `period` rows.

    Each label is flipped with the chance `noise`. More rows only lengthen the same stream.
    """
    _require_share(noise)
    turn = 2 * np.pi / require_count("--period", period, 2**63 - 1)
    points, flips = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    axes = np.linalg.qr(
        points.standard_normal((features, 2))
    ).Q  # the normal turns from the first to the last
    x, y = np.empty((rows, features)), np.empty(rows, np.int8)
    block = max(1, BLOCK_VALUES // features)  # keeps the temporaries small
    for first in range(0, rows, block):
        part = x[first : first + block]
        part[:] = points.uniform(-LARGEST, LARGEST, part.shape)
        along, angle = part @ axes, turn * np.arange(first, first + len(part))
        is_positive = along[:, 0] * np.cos(angle) + along[:, -1] * np.sin(angle) >= 0
        y[first : first + block] = np.where(is_positive != (flips.random(len(part)) < noise), 1, -1)
    return x, y


def _require_share(noise: float) -> None:
    if is_flag(noise) or not 0 <= noise <= 0.5:
        raise FixtronError(f"--noise is the share of flipped labels, from 0 to 0.5, not {noise}")


GENERATORS: dict[str, Callable[..., Points]] = {
    "textbook": lambda: ([[3, 3], [4, 3], [1, 1]], [1, 1, -1]),
    "gaussians": gaussians,
    "separable": separable,
    "overlap": overlap,
    "drift": drift,
    "and": lambda: (GATE_INPUTS, [-1, -1, -1, 1]),
    "or": lambda: (GATE_INPUTS, [-1, 1, 1, 1]),
    "not": lambda: ([[0], [1]], [1, -1]),
    "xor": lambda: (GATE_INPUTS, [-1, 1, 1, -1]),
}


def generate(name: str, **options: Any) -> Dataset:
    """The named data set. `options` are the parameters of its generator."""
    generator = GENERATORS[name]
    settings = {key: p.default for key, p in inspect.signature(generator).parameters.items()}
    for key in sorted(options.keys() - settings.keys() - {"seed"}):
        raise FixtronError(f"--{key.replace('_', '-')} does not apply to {name}: leave it out")
    if settings:
        settings |= options
        rows = require_count("--rows", settings["rows"], MAX_ROWS, least=2)
        features = require_count("--features", settings["features"], MAX_FEATURES)
        require_count("--seed", settings["seed"], 2**64 - 1, least=0)
        require_size(rows, features)
    x, y = generator(**settings)
    return Dataset(x, y, name=name)
