"""Float64 beside a grid of fixed-point settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from ...model import Dataset, Format, prepare, train_float
from ...model.learning.training import Progress
from ...model.numbers.config import OVERFLOWS, ROUNDINGS, require_choice, require_count
from ...model.numbers.formats import MAX_WIDTH, fraction_bits
from ..folds import shuffles
from ..parallel import map_jobs
from ..word_lengths.sizing import unclipped_formats
from .report import Comparison
from .results import Point
from .trials import Job, angle_between, diagnose_job, run_trial

MAX_REPEATS = 10_000

Choices = str | Format | Sequence[str | Format] | None
"""A list, or text with commas."""


def compare(
    data: Dataset,
    *,
    input_format: Choices = None,
    weight_format: Choices = None,
    rounding: Choices = None,
    overflow: Choices = None,
    repeats: int = 1,
    hardware: bool = False,
    simulator: str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Train in float64 and at every combination of the four lists. With no list, the grid suits the data.

    `repeats` is the number of row orders. `hardware`, or naming a `simulator`, also simulates each setting.
    `scheduler` is the address of a Dask cluster. The other `options` are those of `prepare`.
    """
    orders = shuffles(options.pop("shuffle", None), require_count("--repeats", repeats, MAX_REPEATS))
    axes = {
        "input_format": _axis(input_format, Format.parse),
        "weight_format": _axis(weight_format, Format.parse),
        "rounding": _axis(rounding, partial(_choice, "--rounding", ROUNDINGS)),
        "overflow": _axis(overflow, partial(_choice, "--overflow", OVERFLOWS)),
    }
    if all(axis == [None] for axis in axes.values()):
        axes |= _default_grid(data, options | {"shuffle": orders[0]})
    settings = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def job(setting: dict[str, Any], order: int, is_float: bool) -> Job:
        given = {name: value for name, value in setting.items() if value is not None}
        if is_float and options.get("update_margin") == "auto":
            given.pop("input_format", None)  # on which that margin would depend
        return Job(options | given | {"shuffle": orders[order]}, is_float, order == 0)

    simulation = {"simulator": simulator} if hardware or simulator else None
    # Float ignores its setting. It borrows one because some data has no default format.
    runs = [(settings[0], True), *((setting, False) for setting in settings)]
    jobs = [job(setting, order, is_float) for order in range(len(orders)) for setting, is_float in runs]
    trials = map_jobs(
        partial(run_trial, data, simulation),
        jobs,
        scheduler=scheduler,
        threads=simulation is None,
        progress=progress,
    )
    # A setting whose first order converged is diagnosed on the first order that did not.
    limited = [n for n, trial in enumerate(trials) if trial.measures["stop"] == "limit"]
    late = [n for n in {n % len(runs): n for n in reversed(limited)}.values() if not jobs[n].is_first]
    diagnoses = map_jobs(partial(diagnose_job, data), [jobs[n] for n in late], threads=True)
    for n, diagnosis in zip(late, diagnoses, strict=True):
        trials[n] = replace(trials[n], diagnosis=diagnosis)

    reference, *fixed = (Point(setting, trials[n :: len(runs)]) for n, (setting, _) in enumerate(runs))
    for point in fixed:
        for trial, twin in zip(point.trials, reference.trials, strict=True):
            trial.measures["angle_degrees"] = angle_between(trial.model, twin.model)
    return Comparison(data, reference, fixed)


def _axis(choices: Choices, parse: Callable[[str], Any]) -> list[Any]:
    """The values of one list, or [None] for the single default."""
    if isinstance(choices, str | Format):
        choices = str(choices).split(",")
    return [parse(str(choice).strip()) for choice in choices or ()] or [None]


def _choice(flag: str, choices: tuple[str, ...], text: str) -> str:
    require_choice(flag, text.lower(), choices)
    return text.lower()


def _default_grid(data: Dataset, options: dict[str, Any]) -> dict[str, list[Any]]:
    """Inputs from whole numbers up to the default. Weights from too narrow for float up to exact."""
    problem = prepare(data, **options)
    config = problem.config
    finest = config.input_format.fraction_bits
    steps = [bits for bits in (0, 2, 4, 8, 16, 32) if bits < finest]
    inputs = [*unclipped_formats(data, steps), None]  # left unnamed, the default harms no held-out row
    if config.form == "dual":
        return {"input_format": inputs}

    low, high = train_float(problem).raw_range or (0, 0)
    enough = Format.holding(math.floor(low), math.ceil(high), 0).integer_bits
    middle, fine = (
        min(bits + fraction_bits(config.rate), config.weight_format.fraction_bits) for bits in (4, 8)
    )
    weights = [Format(enough + 1, bits) for bits in (0, middle, fine)]
    if not config.init:  # which a narrow format might not hold
        weights.insert(0, Format(max(enough - 3, 1), middle))
    usable = [each for each in dict.fromkeys(weights) if each.width <= MAX_WIDTH]
    return {"input_format": inputs, "weight_format": [*usable, None]}
