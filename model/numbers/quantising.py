"""Real inputs to integer codes, and the input format that does no harm."""

import math
from fractions import Fraction

import numpy as np

from ..errors import FixtronError
from .formats import MAX_WIDTH, Format
from .jit import quickest

USUAL_WIDTH = 16
SAMPLE_ROWS = 64
MERGED_STEPS = 2  # a column is harmed when its rows typically differ by fewer steps than this
RESTORED_STEPS = 32  # and the format then widens until they differ by this many
FLOAT_NOISE = 2.0**-40  # a difference this small beside the largest value is left over from float arithmetic


def quantise(x: np.ndarray, inputs: Format) -> tuple[np.ndarray, int]:
    """Round half-even, then saturate. Returns the codes and the count of clipped values."""
    codes = np.empty(x.shape, np.int16 if inputs.width <= 16 else np.int64)
    scale, edge = 2.0**inputs.fraction_bits, -float(inputs.min_code)
    clipped = quickest(_quantise, x.size)(x.reshape(-1), scale, edge, inputs.max_code, codes.reshape(-1))
    if clipped:
        _require_finite(x)
    return codes, clipped


def unclipped_format(x: np.ndarray, fraction_bits: int) -> Format:
    """The narrowest format with these fraction bits that clips none of the values. It may pass 64 bits."""
    low, high = float(x.min(initial=0)), float(x.max(initial=0))
    if not (math.isfinite(low) and math.isfinite(high)):
        _require_finite(x)
    return Format.holding(_code(low, fraction_bits), _code(high, fraction_bits), fraction_bits)


def unclipped_codes(x: np.ndarray, fraction_bits: int) -> np.ndarray:
    """Round half-even and clip nothing, on Python integers if it must be."""
    holding = unclipped_format(x, fraction_bits)
    if holding.width <= MAX_WIDTH:
        return quantise(x, holding)[0]
    return np.asarray(np.frompyfunc(_code, 2, 1)(x, fraction_bits))


def later_fraction_bits(chosen: Format) -> int:
    """How finely later rows are rounded, when Fixtron chose this format for the training rows.

    A chosen format of under 16 bits holds those exactly, so that they score the same on the finer grid.
    """
    return max(chosen.fraction_bits, USUAL_WIDTH - chosen.integer_bits)


def _code(value: float, fraction_bits: int) -> int:
    return round(Fraction(value) * (1 << fraction_bits))


def _quantise(x: np.ndarray, scale: float, edge: float, max_code: int, codes: np.ndarray) -> int:
    clipped = 0
    for i in range(len(x)):
        code = np.rint(float(x[i]) * scale)
        inside = (code >= -edge) & (code < edge)
        clipped += not inside
        code = code if inside else 0
        codes[i] = np.int32(code) if codes.itemsize <= 4 else np.int64(code)  # only the first vectorises
    if clipped:
        # Apart from the loop above, which must stay simple enough to vectorise.
        for i in range(len(x)):
            code = np.rint(float(x[i]) * scale)
            if code >= edge:
                codes[i] = max_code
            elif code < -edge:
                codes[i] = -max_code - 1
    return clipped


def _require_finite(x: np.ndarray) -> None:
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise FixtronError(
            f"row {row + 1}, feature {column + 1} is {x[row, column]}: NaN and inf have no code"
        )


def choose_input_format(x: np.ndarray) -> Format:
    """Clips nothing: exact where 16 bits can be, else 16 bits, and wider where those would spoil a column."""
    lows, highs, exact_bits = quickest(_survey, x.size)(x)
    low, high = float(lows.min()), float(highs.max())
    if not math.isfinite(low + high):  # a NaN that this misses is found by `quantise`
        _require_finite(x)
    if max(-low, high) > 2.0**MAX_WIDTH:
        raise FixtronError(f"no format holds {max(low, high, key=abs):g}: add --scale maxabs")

    def holding(bits: int) -> Format:
        return Format.holding(round(math.ldexp(low, bits)), round(math.ldexp(high, bits)), bits)

    bits = min(exact_bits, USUAL_WIDTH - 1)
    while bits and holding(bits).width > USUAL_WIDTH:
        bits -= 1
    if bits < exact_bits:
        bits = min(_bits_to_keep_columns(x, highs - lows, max(-low, high), bits), MAX_WIDTH)
    chosen = holding(bits)
    if chosen.width > MAX_WIDTH:
        raise FixtronError(f"these values need more than {MAX_WIDTH} bits: add --scale maxabs")
    return chosen


def _survey(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Each column's range, and the fraction bits that hold every value exactly, or 16 if that is more."""
    lows, highs = x[0].copy(), x[0].copy()
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            lows[j] = x[i, j] if x[i, j] < lows[j] else lows[j]
            highs[j] = x[i, j] if x[i, j] > highs[j] else highs[j]
    flat, used, inexact = x.reshape(-1), 0, False
    for i in range(len(flat)):
        size = abs(flat[i]) if abs(flat[i]) < 2.0**MAX_WIDTH else 0.0  # leaves out NaN and inf
        fraction = (size - np.floor(size)) * 2.0 ** (USUAL_WIDTH - 1)
        inexact |= fraction != np.floor(fraction)
        used |= int(np.int32(fraction))
    bits = 0
    while (used << bits) % 2 ** (USUAL_WIDTH - 1):
        bits += 1
    return lows, highs, USUAL_WIDTH if inexact else bits


def _bits_to_keep_columns(x: np.ndarray, spreads: np.ndarray, peak: float, bits: int) -> int:
    """At least `bits`, and enough that rows which differ in a column typically still do."""
    gaps = np.abs(np.diff(x[:: -(-len(x) // SAMPLE_ROWS)], axis=0))
    gaps = np.vstack([gaps, spreads])  # a sparse column may show no gap in the sample
    real = gaps > peak * FLOAT_NOISE
    merged = real & (gaps < MERGED_STEPS * 2.0**-bits)
    for column in np.flatnonzero(2 * merged.sum(axis=0) > real.sum(axis=0)):
        typical = np.median(gaps[real[:, column], column])
        enough = min(math.ceil(math.log2(RESTORED_STEPS) - math.log2(typical)), MAX_WIDTH)
        while bits < enough and (x[:, column] * 2.0**bits % 1).any():
            bits += 1
    return bits
