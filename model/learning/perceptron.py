"""A trained perceptron: what predicts, and what is saved."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..data.frames import dense
from ..errors import FixtronError
from ..numbers.config import Config
from ..numbers.jit import TINY, compiled
from ..numbers.quantising import later_fraction_bits, quantise, unclipped_codes
from . import loops
from .kernel_cache import PYTHON_SLOWDOWN, KernelCache, Sizes
from .monomials import largest_dot, monomial_count, monomials
from .planes import each_plane, flattened
from .problem import largest_code


@dataclass(frozen=True, eq=False, repr=False)
class Perceptron:
    """Weights and bias as codes of the weight format. A kernel model (degree 2 or 3) has no weights:
    it has `support`, the codes of the rows with an alpha, and `signed_alpha`, the codes of alpha * y.
    With more than two classes, the weights, the bias and `signed_alpha` have a first axis for the class.

    With `is_float` it is the float64 twin, and every code here is a real value instead. Without
    `input_format_named`, that format is a fact about the training rows, and binds no others.
    """

    config: Config
    raw_weights: tuple[Any, ...]
    raw_bias: Any
    support: np.ndarray | None = None
    signed_alpha: tuple[Any, ...] = ()
    is_float: bool = False
    input_format_named: bool = True

    def __repr__(self) -> str:
        return f"<Perceptron: {self.config.describe(formats=not self.is_float)}{', float64' * self.is_float}>"

    @property
    def weights(self) -> list[Any] | None:
        """The real weights, or None for a kernel model."""
        return self._real(self.raw_weights) if self.support is None else None

    @property
    def bias(self) -> Any:
        return self._real(self.raw_bias)

    @property
    def raw_values(self) -> tuple[Any, ...]:
        """The codes of each plane in turn: its weights, and then its bias."""
        return flattened(self.config, self.raw_weights, self.raw_bias)

    @property
    def exact_values(self) -> tuple[Fraction, ...]:
        """The real values of `raw_values`, as `init` takes them."""
        one = 1 << self.config.weight_format.fraction_bits
        return tuple(Fraction(code, one) for code in self.raw_values)

    def _real(self, codes: Any) -> Any:
        if isinstance(codes, tuple):
            return [self._real(code) for code in codes]
        return float(codes) if self.is_float else self.config.weight_format.value(codes)

    def scores(self, x: Any) -> np.ndarray:
        """The real score of each row of real inputs, with a column for each class if there are several."""
        raw, bits = self._scored(x)
        if raw.dtype == object:
            return np.vectorize(_nearest_float, otypes=[float])(raw, 1 << bits)
        return np.ldexp(raw.astype(np.float64), -bits)

    def predict(self, x: Any) -> np.ndarray:
        """The label of each row of real inputs, in the form of `Dataset.y`."""
        return self.labels(self._scored(x)[0])

    def accuracy(self, x: Any, y: np.ndarray) -> float:
        return float(np.mean(self.predict(x) == y))

    def clipped(self, x: Any) -> int:
        """How many of these values `scores` and `predict` clip."""
        if self.is_float or not self.input_format_named:
            return 0
        return quantise(self.as_rows(x), self.config.input_format)[1]

    @staticmethod
    def labels(scores: np.ndarray) -> np.ndarray:
        """+1 where the score is zero or more, else -1. Of several classes, the first with the top score."""
        return np.where(scores >= 0, 1, -1) if scores.ndim == 1 else np.asarray(scores.argmax(axis=1))

    def as_rows(self, x: Any) -> np.ndarray:
        x = np.ascontiguousarray(dense(x), np.float64)
        if x.ndim != 2 or x.shape[1] != self.config.features:
            raise FixtronError(
                f"the model takes rows of {self.config.features} features, not shape {x.shape}"
            )
        return x

    def _scored(self, x: Any) -> tuple[np.ndarray, int]:
        """The exact score codes of real rows, and their fraction bits."""
        x, inputs, bits = self.as_rows(x), self.config.input_format, self.config.score_format.fraction_bits
        if self.is_float:
            return self.raw_scores(x), 0
        if self.input_format_named:
            return self.raw_scores(quantise(x, inputs)[0]), bits
        finer = later_fraction_bits(inputs) - inputs.fraction_bits
        codes = unclipped_codes(x, inputs.fraction_bits + finer)
        return self.raw_scores(codes, finer), bits + self._score_shift(finer)

    def _score_shift(self, finer: int) -> int:
        return finer if self.support is None else 2 * self.config.degree * finer

    def raw_scores(self, codes: np.ndarray, finer: int = 0) -> np.ndarray:
        """The exact score code of each row of input codes, with a column for each class if there are several.

        The codes have `finer` more fraction bits than the input format.
        """
        config, biases = self.config, each_plane(self.config, self.raw_bias)
        if not self.is_float:
            biases = tuple(bias << config.bias_shift + self._score_shift(finer) for bias in biases)
        if self.support is None:
            scores = self._linear_scores(codes, biases)
        else:
            support = self.support.astype(np.int64) << finer if finer else self.support
            one = 1 if self.is_float else 1 << config.input_format.fraction_bits + finer
            scores = self._kernel_scores(codes, support, one, biases)
        return scores.T if config.planes > 1 else scores[0]

    def _linear_scores(self, codes: np.ndarray, biases: tuple[Any, ...]) -> np.ndarray:
        planes = each_plane(self.config, self.raw_weights)
        dtype: Any = np.float64 if self.is_float else object
        if not self.is_float and codes.size > TINY and codes.dtype != object:
            dtype = _integers(_largest_sum(planes) * largest_code(codes) + max(map(abs, biases)))
        loop = loops.linear_scores if dtype is object else compiled(loops.linear_scores)
        codes = codes.astype(object) if dtype is object else codes
        scores = np.empty((len(planes), len(codes)), dtype)
        for weights, bias, out in zip(np.array(planes, dtype), np.array(biases, dtype), scores, strict=True):
            loop(codes, weights, bias, out)
        return scores

    def _kernel_scores(
        self, codes: np.ndarray, support: np.ndarray, one: int, biases: tuple[Any, ...]
    ) -> np.ndarray:
        degree, planes = self.config.degree, each_plane(self.config, self.signed_alpha)
        sizes: Sizes | None = None
        dtype: Any = np.float64
        if not self.is_float:
            dot = max(largest_dot(rows, one * one) for rows in (codes, support))
            largest = max((abs(alpha) for plane in planes for alpha in plane), default=0)
            score = (_largest_sum(planes) + 1) * dot**degree + max(map(abs, biases))
            sizes, dtype = Sizes(dot, largest, largest * dot**degree, score), _integers(score)
        scores = np.array(biases, dtype)[:, None].repeat(len(codes), axis=1)
        slowdown = PYTHON_SLOWDOWN // 4 if sizes and dtype is object and sizes.fit_machine_words else 1
        if sizes and monomial_count(self.config.features, degree) * slowdown < len(support):
            alpha = np.array(planes, dtype)
            of_each = (monomials(rows, one, degree, dtype) for rows in (codes, support))
            for (count, of_rows), (_, of_support) in zip(*of_each, strict=True):
                scores += np.outer(count * (alpha @ of_support), of_rows)
            return scores
        cache = KernelCache(codes, len(planes), sizes, compiles=codes.size > TINY)
        for plane, alphas in enumerate(planes):
            for gain, point in zip(alphas, support.astype(cache.row_type), strict=True):
                if gain:
                    cache.add(plane, point, degree, gain, one * one)
        return np.asarray(scores + cache.totals().astype(dtype))


def _integers(bound: int) -> Any:
    return np.int64 if bound < 2**63 else object


def _largest_sum(planes: tuple[Any, ...]) -> int:
    return int(max(sum(map(abs, plane)) for plane in planes))


def _nearest_float(code: int, one: int) -> float:
    try:
        return int(code) / one
    except OverflowError:
        return math.inf if code > 0 else -math.inf
