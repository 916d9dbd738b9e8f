"""From options as users write them to a `Config`, with a weight format that does no harm."""

import math
from collections.abc import Sequence
from dataclasses import fields
from fractions import Fraction
from typing import Any

from ..errors import FixtronError
from .config import MAX_EPOCHS, MAX_FEATURES, MAX_ROWS, Config, require_count, weight_bound
from .formats import MAX_WIDTH, Format, Number, fraction_bits, parse_number, parse_rate

BLOCK_RAM_DEPTH = 512
INIT_FRACTION_BITS = 16


def configure(
    features: int,
    rows: int,
    input_format: str | Format,
    *,
    weight_format: str | Format | None = None,
    form: str = "primal",
    degree: int = 1,
    rate: Number = 1,
    bias_rate: Number | None = None,
    init: str | Sequence[Number] | None = None,
    max_epochs: int = 1000,
    capacity: int | None = None,
    largest_code: int | None = None,
    **choices: Any,
) -> Config:
    """Validate the options of a run. `choices` are `order`, `rounding`, `overflow` and `pocket`.

    The default weight format is safe for any inputs in `input_format`. Where that would pass 64 bits it
    is safe for input codes up to `largest_code`.
    """
    features = require_count("the feature count", features, MAX_FEATURES)
    rows = require_count("the row count", rows, MAX_ROWS)
    max_epochs = require_count("--max-epochs", max_epochs, MAX_EPOCHS)
    capacity = _round_up(rows) if capacity is None else require_count("--capacity", capacity, MAX_ROWS, rows)
    inputs = Format.parse(input_format)
    step = parse_rate(rate, "--rate")
    bias_step = step if bias_rate is None else parse_rate(bias_rate, "--bias-rate")
    values = () if init is None else init.split(",") if isinstance(init, str) else init
    start = tuple(parse_number(value, "--init") for value in values)
    if any(abs(value) > 1 << (MAX_WIDTH - 1) for value in start):
        raise FixtronError(f"--init has a number that {MAX_WIDTH} bits cannot hold: start nearer to zero")

    def safe_format(largest: int) -> Format:
        bits = inputs.fraction_bits + max(fraction_bits(step), fraction_bits(bias_step))
        bits = max([bits, *(min(_bits_to_hold(value), INIT_FRACTION_BITS) for value in start)])
        peak = largest / (1 << inputs.fraction_bits)
        bound = weight_bound(features, peak, step, bias_step, start, max_epochs * capacity, degree == 1)
        code = math.ceil(Fraction(bound) * (1 << bits))
        return Format.holding(-code, code, bits)

    if weight_format is not None:
        if form == "dual":
            raise FixtronError("the dual form is exact and derives its widths: leave out --weight-format")
        weights = Format.parse(weight_format)
    else:
        weights = safe_format(-inputs.min_code)
        if form != "dual" and weights.width > MAX_WIDTH:
            weights = safe_format(largest_code or -inputs.min_code)
        if form != "dual" and weights.width > MAX_WIDTH:
            raise FixtronError(
                f"weights that neither round nor overflow on {inputs} inputs need {weights.width} bits, over "
                f"the {MAX_WIDTH} allowed: give --weight-format, a narrower --input-format, or --scale"
            )
    return Config(
        features,
        capacity,
        inputs,
        weights,
        form=form,
        degree=degree,
        rate=step,
        bias_rate=bias_step,
        init=start,
        max_epochs=max_epochs,
        **choices,
    )


def options_of(config: Config) -> dict[str, Any]:
    """The options of `configure` that give this arithmetic again."""
    return {f.name: getattr(config, f.name) for f in fields(config) if f.name not in ("features", "capacity")}


def options_to_resume(
    config: Config, start: Sequence[Fraction], rows: int, changes: dict[str, Any]
) -> dict[str, Any]:
    """The options that train on from the weights `start`, on `rows` rows.

    A weight format that could neither round nor overflow widens, if it must, to stay so. Any other is kept.
    """

    def covering_default(rows: int, options: dict[str, Any]) -> Format | None:
        options = options | {"weight_format": None}
        try:
            default = configure(config.features, rows, **options)
        except FixtronError:  # it would pass 64 bits, or `changes` has a fault that the caller will meet
            return None
        return default.weight_format | config.weight_format

    before = options_of(config)
    options = before | {"init": start} | changes
    if "bias_rate" not in changes and config.bias_rate == config.rate:
        options["bias_rate"] = None
    was_safe = covering_default(1, before | {"capacity": config.capacity}) == config.weight_format
    if was_safe and "weight_format" not in changes:
        options["weight_format"] = covering_default(rows, options) or config.weight_format
    return options


def _bits_to_hold(value: Fraction) -> int:
    return fraction_bits(Fraction(float(value % 1)))


def _round_up(rows: int) -> int:
    """Row counts that fill the same block RAMs share one configuration, and so one build."""
    return min(1 << (rows - 1).bit_length(), -(-rows // BLOCK_RAM_DEPTH) * BLOCK_RAM_DEPTH)
