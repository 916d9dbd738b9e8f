"""Real inputs to integer codes, and the input format that does no harm."""

import math

import numpy as np

from ..errors import FixtronError
from .formats import MAX_WIDTH, Format, TooWide
from .jit import quickest

USUAL_WIDTH = 16
SAMPLE_ROWS = 64
MERGED_STEPS = 2  # a column is harmed when its rows typically differ by fewer steps than this
RESTORED_STEPS = 32  # and the format then widens until they differ by this many
FLOAT_NOISE = 2.0**-40  # a difference this small beside the usual values is left over from float arithmetic
LOUDEST_NOISE = 2.0**-20
OUTLIER_LEAP = 2.0**20  # outliers are at most a tenth of the values, and this many times any of the rest
GOLDEN_RATIO = (1 + 5**0.5) / 2
TAIL_ROWS = 512
ZEROED_SHARE = 0.01  # a column is also harmed when more than this share of it would round to zero
TAIL_WIDTH = 40  # the most bits spent on that, since a tail has no end and the weights need more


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
    return np.array([_code(value, fraction_bits) for value in x.ravel().tolist()], object).reshape(x.shape)


def later_fraction_bits(chosen: Format) -> int:
    """How finely later rows are rounded, when Fixtron chose this format for the training rows.

    A chosen format of under 16 bits holds those exactly, so that they score the same on the finer grid.
    """
    return max(chosen.fraction_bits, USUAL_WIDTH - chosen.integer_bits)


def _code(value: float, fraction_bits: int) -> int:
    try:
        return round(math.ldexp(value, fraction_bits))
    except OverflowError:  # so large a float is whole
        return int(value) << fraction_bits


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
        raise TooWide(f"no format holds {max(low, high, key=abs):g}: add --scale maxabs")

    ends = np.array([[low, high]])
    bits = min(exact_bits, USUAL_WIDTH - 1)
    while bits and unclipped_format(ends, bits).width > USUAL_WIDTH:
        bits -= 1
    chosen = unclipped_format(ends, bits)
    if bits < exact_bits:
        noise = min(_usual_peak(x, max(-low, high)) * FLOAT_NOISE, LOUDEST_NOISE)
        for_tails = min(_bits_to_keep_small_values(x, noise, bits), TAIL_WIDTH - chosen.integer_bits)
        bits = max(for_tails, _bits_to_keep_columns(x, highs - lows, noise, bits))
        # Only an exact format may be narrower than usual: `later_fraction_bits` counts on it.
        chosen = unclipped_format(ends, bits) | Format(USUAL_WIDTH - bits, bits)
    if chosen.width > MAX_WIDTH:
        raise TooWide(f"these values need more than {MAX_WIDTH} bits: add --scale maxabs")
    return chosen


def find_outlier(x: np.ndarray) -> tuple[int, int] | None:
    """The row and the column of the largest value, if it is far beyond most of the others."""
    row, column = divmod(int(np.abs(x).argmax()), x.shape[1])
    peak = abs(float(x[row, column]))
    return (row, column) if _usual_peak(x, peak) < peak else None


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


def _bits_to_keep_columns(x: np.ndarray, spreads: np.ndarray, noise: float, bits: int) -> int:
    """At least `bits`, and enough that rows which differ in a column typically still do."""
    gaps = np.abs(np.diff(x[:: -(-len(x) // SAMPLE_ROWS)], axis=0))
    gaps = np.vstack([gaps, spreads])  # a sparse column may show no gap in the sample
    real = gaps > noise
    merged = real & (gaps < MERGED_STEPS * 2.0**-bits)
    for column in np.flatnonzero(2 * merged.sum(axis=0) > real.sum(axis=0)):
        typical = np.median(gaps[real[:, column], column])
        bits = _bits_for_step(x[:, column], typical / RESTORED_STEPS, bits)
    return bits


def _bits_to_keep_small_values(x: np.ndarray, noise: float, bits: int) -> int:
    """At least `bits`, and enough that a heavy tail leaves the small values of its column apart from zero."""
    sizes = np.abs(_sample(x, TAIL_ROWS))
    real = sizes > noise
    zeroed = (real & (sizes <= 2.0**-bits / 2)).sum(axis=0)
    for column in np.flatnonzero(zeroed > np.maximum(1, ZEROED_SHARE * real.sum(axis=0))):
        small = np.quantile(sizes[real[:, column], column], ZEROED_SHARE / 2, method="lower")
        bits = _bits_for_step(x[:, column], float(small) / MERGED_STEPS, bits)
    return bits


def _bits_for_step(column: np.ndarray, step: float, bits: int) -> int:
    """At least `bits`, and enough for so fine a step, unless fewer hold the column exactly."""
    while bits < MAX_WIDTH and 2.0**-bits > step and (column * 2.0**bits % 1).any():
        bits += 1
    return bits


def _usual_peak(x: np.ndarray, peak: float) -> float:
    """The largest size of a value, leaving out outliers such as a 999999999 that stands for "unknown"."""
    sizes = np.sort(np.abs(_sample(x, SAMPLE_ROWS)), axis=None)
    sizes = sizes[sizes > 0]
    top = np.append(sizes[-(len(sizes) // 10 + 1) :], peak)
    leaps = np.flatnonzero(top[1:] / OUTLIER_LEAP > top[:-1])
    return float(top[leaps[0]]) if len(leaps) else peak


def _sample(x: np.ndarray, rows: int) -> np.ndarray:
    """At most so many rows, spread by the golden ratio so that no period in the data lines up with them."""
    return x if len(x) <= rows else x[(np.arange(rows) * GOLDEN_RATIO % 1 * len(x)).astype(int)]
