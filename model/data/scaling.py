"""Scaling of the features, fitted on training rows and applied before they are quantised."""

from dataclasses import dataclass

import numpy as np

from ..numbers.config import SCALINGS, require_choice


@dataclass(frozen=True)
class Scaling:
    """scaled = (raw - offset) / scale, with one offset and one scale for each feature."""

    kind: str
    offset: tuple[float, ...]
    scale: tuple[float, ...]

    @classmethod
    def fit(cls, kind: str, x: np.ndarray) -> "Scaling":
        """`maxabs` brings each column within -1 to 1; `standard` gives it mean 0 and deviation 1."""
        require_choice("--scale", kind, SCALINGS)
        low, high = x.min(axis=0), x.max(axis=0)
        peak = np.maximum(-low, high)
        if kind == "maxabs":
            offset, scale = np.zeros_like(peak), peak
        else:
            unit = np.ldexp(0.5, np.frexp(peak)[1])  # a power of two: keeps squares finite, changes no bit
            x = x / unit
            # The mean of a constant column is off by a rounding error, which must not become its deviation.
            offset = np.where(low == high, low, x.mean(axis=0) * unit)
            scale = np.where(low == high, 0, x.std(axis=0) * unit)
        return cls(kind, tuple(offset.tolist()), tuple(np.where(scale > 0, scale, 1.0).tolist()))

    def apply(self, x: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # quantising names a value that has become infinite
            scaled = x - np.array(self.offset)
            scaled /= self.scale
        return scaled
