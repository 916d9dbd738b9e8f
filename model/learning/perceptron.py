"""A trained perceptron: what predicts, and what is saved."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..errors import FixtronError
from ..numbers.config import Config
from ..numbers.jit import TINY, compiled
from ..numbers.quantising import quantise
from . import loops
from .monomials import kernel_offset, largest_dot, monomial_count, monomials
from .problem import largest_code


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Weights and bias as codes of the weight format. A kernel model (degree 2 or 3) has no weights:
    it has `support`, the codes of the rows with an alpha, and `signed_alpha`, the codes of alpha * y.

    With `is_float` it is the float64 twin, and every code here is a real value instead.
    """

    config: Config
    raw_weights: tuple[Any, ...]
    raw_bias: Any
    support: np.ndarray | None = None
    signed_alpha: tuple[Any, ...] = ()
    is_float: bool = False

    @property
    def weights(self) -> list[float] | None:
        """The real weights, or None for a kernel model."""
        return [self._real(code) for code in self.raw_weights] if self.support is None else None

    @property
    def bias(self) -> float:
        return self._real(self.raw_bias)

    @property
    def exact_values(self) -> tuple[Fraction, ...]:
        """The weights and then the bias, as `init` takes them."""
        one = 1 << self.config.weight_format.fraction_bits
        return tuple(Fraction(code, one) for code in (*self.raw_weights, self.raw_bias))

    def _real(self, code: Any) -> float:
        return float(code) if self.is_float else self.config.weight_format.value(code)

    def raw_scores(self, codes: np.ndarray) -> np.ndarray:
        """The exact score code of each row of input codes."""
        bias = self.raw_bias if self.is_float else self.raw_bias << self.config.bias_shift
        if self.support is not None:
            return self._kernel_scores(codes, self.support, bias)
        bound = 0 if self.is_float else sum(map(abs, self.raw_weights)) * largest_code(codes) + abs(bias)
        dtype: Any = object if codes.size <= TINY and not self.is_float else self._dtype(bound)
        weights, scores = np.array(self.raw_weights, dtype), np.empty(len(codes), dtype)
        if dtype is object:
            loops.linear_scores(codes.astype(object), weights, bias, scores)
        else:
            compiled(loops.linear_scores)(codes, weights, dtype(bias), scores)
        return scores

    def _kernel_scores(self, codes: np.ndarray, support: np.ndarray, bias: Any) -> np.ndarray:
        config = self.config
        dot = 0 if self.is_float else max(largest_dot(codes, config), largest_dot(support, config))
        dtype = self._dtype((sum(map(abs, self.signed_alpha)) + 1) * dot**config.degree + abs(bias))
        scores, alpha = np.full(len(codes), bias, dtype), np.array(self.signed_alpha, dtype)
        if not self.is_float and monomial_count(config) < len(support):
            pairs = zip(monomials(codes, config, dtype), monomials(support, config, dtype), strict=True)
            for (count, of_rows), (_, of_support) in pairs:
                scores += count * (alpha @ of_support) * of_rows
            return scores
        columns = codes.T.astype(self._dtype(dot), order="C")
        offset = np.array([1 if self.is_float else kernel_offset(config)], dtype)
        for weight, point in zip(alpha, support.astype(columns.dtype), strict=True):
            scores += weight * loops.kernel_row(columns, point, offset, config.degree)
        return scores

    def _dtype(self, bound: Any) -> Any:
        return np.float64 if self.is_float else np.int64 if bound < 2**63 else object

    def as_rows(self, x: Any) -> np.ndarray:
        x = np.ascontiguousarray(x, np.float64)
        if x.ndim != 2 or x.shape[1] != self.config.features:
            raise FixtronError(
                f"the model takes rows of {self.config.features} features, not shape {x.shape}"
            )
        return x

    def scores(self, x: Any) -> np.ndarray:
        """The real score of each row of real inputs, quantised as in training."""
        x = self.as_rows(x)
        if self.is_float:
            return self.raw_scores(x)
        raw = self.raw_scores(quantise(x, self.config.input_format)[0])
        return np.ldexp(raw.astype(np.float64), -self.config.score_format.fraction_bits)

    def predict(self, x: Any) -> np.ndarray:
        """+1 where the score is zero or more, else -1."""
        return np.where(self.scores(x) >= 0, 1, -1)

    def accuracy(self, x: Any, y: np.ndarray) -> float:
        return float(np.mean(self.predict(x) == y))
