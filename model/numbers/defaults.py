"""From options as users write them to a `Config`, with a weight format that does no harm."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any, Unpack

from ..errors import FixtronError
from .bounds import weight_bound
from .config import BLOCK_RAM_DEPTH, FORMS, MAX_FEATURES, MAX_ROWS, Config, require_choice, require_count
from .formats import MAX_WIDTH, Format, TooWide, fraction_bits, parse_number
from .options import RuleOptions, require_known

INIT_FRACTION_BITS = 16


def configure(
    features: int,
    rows: int,
    input_format: str | Format,
    *,
    classes: int = 2,
    largest_code: int | None = None,
    **options: Unpack[RuleOptions],
) -> Config:
    """Validate the options of a run, and choose a weight format if they name none.

    That format is safe for any inputs in `input_format`. Where it would pass 64 bits it is safe for input
    codes up to `largest_code`.
    """
    require_known(options, RuleOptions)
    features = require_count("the feature count", features, MAX_FEATURES)
    rows = require_count("the row count", rows, MAX_ROWS)
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    capacity = require_count("--capacity", given.pop("capacity", _round_up(rows)), MAX_ROWS, rows)
    given.setdefault("bias_rate", given.get("rate", 1))
    if given.get("update_margin") == "auto":
        raise FixtronError("--update-margin auto needs rows to train on: give a number")
    start = _parse_init(given.pop("init", ()))
    form, degree, named = (
        given.pop("form", "primal"),
        given.pop("degree", 1),
        given.pop("weight_format", None),
    )
    require_choice("--form", form, FORMS)

    # The options that decide the weight format are checked before there is one.
    inputs = Format.parse(input_format)
    draft = Config(features, capacity, inputs, inputs, classes=classes, **given)
    if named is None:
        weights = exact_weight_format(draft, init=start, linear=degree == 1)
        if form == "primal" and weights.width > MAX_WIDTH:
            weights = exact_weight_format(draft, init=start, largest_code=largest_code)
        if form == "primal" and weights.width > MAX_WIDTH:
            raise TooWide(
                f"weights that neither round nor overflow on {inputs} inputs need {weights.width} bits, over "
                f"the {MAX_WIDTH} allowed: give --weight-format, a narrower --input-format, or --scale"
            )
    elif form == "dual":
        raise FixtronError("the dual form is exact and derives its widths: leave out --weight-format")
    else:
        weights = Format.parse(named)
    return replace(draft, weight_format=weights, form=form, degree=degree, init=start)


def exact_weight_format(
    config: Config,
    *,
    init: Sequence[Fraction] | None = None,
    linear: bool = True,
    largest_code: int | None = None,
) -> Format:
    """Neither rounds a step nor overflows within the limit, whatever the weight format of `config` does.

    It may pass 64 bits. `init` stands in for that of `config`.
    """
    inputs, start = config.input_format, config.init if init is None else init
    bits = inputs.fraction_bits + max(fraction_bits(config.rate), fraction_bits(config.bias_rate))
    bits = max([bits, *(min(_bits_to_hold(value), INIT_FRACTION_BITS) for value in start)])
    peak = inputs.value(largest_code or -inputs.min_code)
    bound = weight_bound(
        config.features,
        peak,
        config.rate,
        config.bias_rate,
        start,
        config.max_checks,
        linear,
        config.update_margin,
    )
    code = math.ceil(Fraction(bound) * (1 << bits))
    return Format.holding(-code, code, bits)


def options_of(config: Config) -> dict[str, Any]:
    """The options of `configure` that give this arithmetic again."""
    sizes = ("features", "capacity", "classes")
    return {field.name: getattr(config, field.name) for field in fields(config) if field.name not in sizes}


def options_to_resume(
    config: Config, start: Sequence[Fraction], rows: int, changes: dict[str, Any]
) -> dict[str, Any]:
    """The options that train on from the weights `start`, on `rows` rows.

    A weight format that could neither round nor overflow widens, if it must, to stay so. Any other is kept.
    """

    def covering_default(rows: int, options: dict[str, Any]) -> Format | None:
        options = options | {"weight_format": None}
        try:
            default = configure(config.features, rows, classes=config.classes, **options)
        except FixtronError:  # it would pass 64 bits, or `changes` has a fault: the caller will meet either
            return None
        return default.weight_format | config.weight_format

    before = options_of(config)
    options = before | {"init": start} | changes
    if "bias_rate" not in changes and config.bias_rate == config.rate:
        options["bias_rate"] = None
    was_safe = covering_default(1, before | {"capacity": config.capacity}) == config.weight_format
    if was_safe and "weight_format" not in changes:
        options["weight_format"] = covering_default(rows, options)
    return options


def _parse_init(init: Any) -> tuple[Fraction, ...]:
    values = init.split(",") if isinstance(init, str) else init
    if not isinstance(values, Iterable):
        raise FixtronError(f"--init takes the weights and then the bias, not {init!r}")
    start = tuple(parse_number(value, "--init") for value in values)
    if any(abs(value) > 1 << (MAX_WIDTH - 1) for value in start):
        raise FixtronError(f"--init has a number that {MAX_WIDTH} bits cannot hold: start nearer to zero")
    return start


def _bits_to_hold(value: Fraction) -> int:
    return fraction_bits(Fraction(float(value % 1)))


def _round_up(rows: int) -> int:
    """Row counts that fill the same block RAMs share one configuration, and so one build."""
    return min(1 << (rows - 1).bit_length(), -(-rows // BLOCK_RAM_DEPTH) * BLOCK_RAM_DEPTH)
