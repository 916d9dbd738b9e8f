"""Rows made ready for a core that is already built, or refused because they do not fit it."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..model.data.dataset import Dataset
from ..model.errors import FixtronError
from ..model.learning.problem import Problem, auto_margin, prepare
from ..model.numbers.config import Config
from ..model.numbers.defaults import configure
from ..model.numbers.formats import Format, parse_number
from ..model.numbers.options import TrainingOptions, require_known
from ..model.numbers.quantising import quantise
from ..model.saved import SavedModel
from ..model.wording import counted
from ..rtl.core import MODE_NAMES, PREDICT, TRAIN, Core
from ..sim.jobs import ONE_PASS, require_one_pass

REBUILD = "build a bitstream for these data"
BUILT_IN = {
    **dict.fromkeys(("input_format", "weight_format"), Format.parse),
    **dict.fromkeys(("rate", "bias_rate"), lambda value: parse_number(value, "a rate")),
    **dict.fromkeys(("form", "degree", "rounding", "overflow", "pocket", "capacity"), lambda value: value),
}


class RunOptions(TrainingOptions, total=False):
    """Those of `BUILT_IN` must be the core's. With `clip`, values outside its input format are saturated."""

    clip: bool


def problem_for(
    core: Core, data: Dataset, mode: int, model: SavedModel | None, **options: Unpack[RunOptions]
) -> Problem:
    """These rows with the core's formats and rule, from the model's weights or else the core's own."""
    require_known(options, RunOptions)
    config = core.config
    rule: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    clip, shuffle = rule.pop("clip", False), rule.pop("shuffle", None)
    _require_shape(core, data, mode)
    for name in rule.keys() & BUILT_IN.keys():
        if BUILT_IN[name](rule.pop(name)) != getattr(config, name):
            raise FixtronError(
                f"--{name.replace('_', '-')} is built into the board's core, as {getattr(config, name)}: "
                "leave it out, or give it to fixtron bitstream"
            )
    inputs = config.input_format
    problem = prepare(data, input_format=inputs, weight_format=inputs, shuffle=shuffle)
    if not clip:
        for rows in filter(None, (data, data.test)):
            _require_range(config, rows)

    if mode != TRAIN:
        require_one_pass(rule)
        if config.form == "primal":
            rule |= ONE_PASS | {"capacity": data.rows}
    if "init" in rule:
        if model:
            raise FixtronError("the saved model gives the starting weights: leave out --init")
        named = {"init": rule["init"], "weight_format": config.weight_format, "classes": config.classes}
        rule["init"] = configure(config.features, 1, inputs, **named).init
    if model and (config.form == "primal" or mode != PREDICT):
        rule["init"] = _weights(config, model)
    if rule.get("update_margin") == "auto":
        rule["update_margin"] = auto_margin(problem.codes, config)
    return replace(problem, config=_with_rule(core, rule))


def _require_shape(core: Core, data: Dataset, mode: int) -> None:
    config = core.config
    if mode not in core.modes:
        modes = " or ".join(MODE_NAMES[each] for each in core.modes)
        raise FixtronError(f"the board's {core.kind} core has no {MODE_NAMES[mode]} mode: use --mode {modes}")
    if data.features != config.features:
        raise FixtronError(
            f"{data.name} has {counted(data.features, 'feature')} and the board's core takes "
            f"{config.features:,}: {REBUILD}"
        )
    if len(data.classes) != config.classes:
        remedy = "give --positive, or " * (config.classes == 2) + REBUILD
        raise FixtronError(
            f"{data.name} has {len(data.classes):,} classes and the board's core tells {config.classes} "
            f"apart: {remedy}"
        )
    if mode == TRAIN and data.rows > core.capacity:
        remedy = "use --mode online, or " * (core.kind == "primal") + REBUILD
        raise FixtronError(
            f"{data.name} has {data.rows:,} rows and the board's core stores {core.capacity:,}: {remedy}"
        )


def _require_range(config: Config, data: Dataset) -> None:
    inputs = config.input_format
    codes, clipped = quantise(data.x, inputs)
    if clipped:
        error = np.abs(data.x - np.ldexp(codes.astype(float), -inputs.fraction_bits))
        row, column = divmod(int(error.argmax()), data.features)
        raise FixtronError(
            f"{data.name} has {counted(clipped, 'value')} outside the core's {inputs.describe()}, such as "
            f"{data.x[row, column]:g} for {data.feature_names[column]!r} in {data.place_of(row)}: "
            f"{'give any --scale that the bitstream had, ' * (not data.scaling)}add --clip, or {REBUILD}"
        )


def _weights(config: Config, model: SavedModel) -> tuple[Any, ...]:
    if config.form == "dual":
        raise FixtronError("a dual core cannot be loaded with a model: leave out --model")
    values, weights = model.predicting_config().init, config.weight_format
    codes = [value * (1 << weights.fraction_bits) for value in values]
    if not all(code.denominator == 1 and weights.min_code <= code <= weights.max_code for code in codes):
        raise FixtronError(
            f"the model's weights do not fit the core's {weights.describe()}: build a bitstream with "
            f"--model, or train with --weight-format {weights}"
        )
    return values


def _with_rule(core: Core, rule: dict[str, Any]) -> Config:
    built = core.config
    asked = replace(built, form="primal", degree=1, **rule)  # the dual form would find its widths too narrow
    if asked.order not in core.orders:
        raise FixtronError("a core learns several classes only in cyclic order: leave out --order")
    if asked.update_margin * (1 << built.score_format.fraction_bits) // 1 > built.raw_margin:
        raise FixtronError(
            f"the board's core takes a margin of up to {float(built.update_margin):g}: "
            "lower --update-margin, or give it to fixtron bitstream too"
        )
    if core.kind == "dual" and asked.max_epochs > built.max_epochs:
        raise FixtronError(
            f"the board's dual core has widths for {counted(built.max_epochs, 'epoch')}: "
            "lower --max-epochs, or give it to fixtron bitstream too"
        )
    return replace(built, **rule)
