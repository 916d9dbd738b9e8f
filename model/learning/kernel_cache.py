"""Scores that rows of the kernel are added to, in the quickest number type that keeps them exact."""

from typing import Any, NamedTuple

import numpy as np

from ..numbers.jit import compiled
from . import loops

PYTHON_SLOWDOWN = 128


class Sizes(NamedTuple):
    """Bounds on the codes of x.x' with its offset, a kernel row's gain, what it adds, and a score."""

    dot: int
    gain: int
    term: int
    score: int

    @property
    def fit_machine_words(self) -> bool:
        """A float64 holds each dot, and is near enough to each term to tell how often it wraps 64 bits."""
        return self.dot < 2**53 and self.gain < 2**63 and self.term < 2**112 and self.score < 2**126


class KernelCache:
    """The operands of `loops.add_kernel_row`, for each plane. Without `sizes` the rows are real values."""

    def __init__(self, rows: np.ndarray, planes: int, sizes: Sizes | None, compiles: bool = True) -> None:
        self.dtype: Any = np.float64
        if sizes is not None:
            self.dtype = np.int64 if compiles and sizes.fit_machine_words else object
        self.row_type: Any = np.float64
        if sizes is not None and self.dtype is object:
            self.row_type = np.int64 if sizes.dot < 2**63 else object
        self.x = np.ascontiguousarray(rows, self.row_type)
        self.scores = np.zeros((planes, len(rows)), self.dtype)
        self.is_wide = sizes is not None and self.dtype is np.int64 and sizes.score >= 2**63
        self.high_words: Any = np.zeros_like(self.scores) if self.is_wide else [None] * planes

    def constants(self, gain: Any, bias: Any, offset: Any) -> tuple[Any, Any, Any, float]:
        """Those of `loops.add_kernel_row`."""
        if self.dtype is object:
            return gain, bias, offset, 0.0
        if self.dtype is np.int64:
            return gain, loops.words_of(bias)[1], float(offset), float(bias)
        return float(gain), float(bias), float(offset), 0.0

    def add(self, plane: int, point: np.ndarray, degree: int, gain: Any, offset: Any) -> None:
        add = loops.add_kernel_row
        (add if self.dtype is object else compiled(add, loops.power))(
            self.scores[plane],
            self.high_words[plane],
            self.x,
            point,
            1,
            self.constants(gain, 0, offset),
            degree,
        )

    def totals(self) -> np.ndarray:
        return whole_scores(self.high_words, self.scores) if self.is_wide else self.scores


def whole_scores(high_words: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.asarray((high_words.astype(object) << 64) + scores)
