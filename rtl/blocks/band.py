"""The band of the Gram matrix, as its two sources hand it to the look-ahead."""

from amaranth import Shape, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.numbers.formats import signed_width
from ..schedule import Stages
from .steps import largest_bias_step
from .verdict import tilted_shape


def band_signature(stages: Stages) -> wiring.Signature:
    """For the turn at the `Mac`'s `partial`.

    Members
    -------
    entries, known : what its update would add to the score of each stale row, if the source knows.
    linear : its update, and those just before it, cannot overflow.
    """
    entries = Out(sum_shape(stages, 1)).array(stages.stale_rows)
    return wiring.Signature({"entries": entries, "known": Out(1), "linear": In(1)})


def sum_shape(stages: Stages, entries: int) -> Shape:
    """Holds a sum of entries. It need be no wider than a score, since sums may wrap."""
    config = stages.config
    largest = config.features * config.max_step * -config.input_format.min_code
    largest = entries * (largest + (largest_bias_step(config) << config.bias_shift))
    return signed(min(signed_width(-largest, largest), tilted_shape(config).width))


def guard_bits(stages: Stages, step: int) -> int:
    """A weight within 2 to this power of the end of its range could overflow among the rows in flight."""
    return ceil_log2((stages.stale_rows + 1) * step)
