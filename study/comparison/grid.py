"""Float64 beside a grid of fixed-point settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import median
from typing import Any

from ...model import Dataset, Format, prepare, train_float
from ...model.learning.training import Progress
from ...model.numbers.config import OVERFLOWS, ROUNDINGS, require_choice, require_count
from ...model.numbers.formats import MAX_WIDTH, fraction_bits
from ..folds import describe_held_out, shuffles
from ..parallel import map_jobs
from ..tables import Table, percent
from ..word_lengths.sizing import unclipped_formats
from .trials import Job, Trial, angle_between, run_trial

MAX_REPEATS = 10_000
VERDICTS = {True: "matches", False: "DIFFERS", None: "-"}

Choices = str | Format | Sequence[str | Format] | None
"""A list, or text with commas."""


def _count(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


# JSON name: column title, and how a value reads.
MEASURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "updates": ("updates", _count),
    "accuracy": ("training", percent),
    "held_out_accuracy": ("held out", percent),
    "angle_degrees": ("angle", "{:.2f}°".format),
    "overflows": ("overflows", _count),
    "clipped": ("clipped", _count),
    "steps_rounded_to_zero": ("zero steps", _count),
    "first_divergence": ("diverges at", _count),
}


@dataclass(frozen=True, eq=False)
class Point:
    """One setting, with a trial for each row order. The first is the run that `train` would make."""

    setting: dict[str, Any]
    trials: list[Trial]

    @property
    def first(self) -> Trial:
        return self.trials[0]

    @property
    def names(self) -> dict[str, str]:
        """The setting in full, with the defaults filled in."""
        config = self.first.model.config
        if self.first.model.is_float:
            return {"input_format": "float64", "weight_format": "float64", "rounding": "", "overflow": ""}
        return {
            "input_format": str(config.input_format),
            "weight_format": str(config.weight_format) if config.form == "primal" else "exact",
            "rounding": config.rounding,
            "overflow": config.overflow,
        }

    def spread(self, measure: str) -> dict[str, float] | None:
        """The least, median and most over the orders in which the measure has a value."""
        values = [value for trial in self.trials if (value := trial.measures.get(measure)) is not None]
        return {"min": min(values), "median": median(values), "max": max(values)} if values else None

    def statistic(self, measure: str, name: str = "median") -> float:
        """The `min`, `median` or `max` of a measure that has a value."""
        return (self.spread(measure) or {})[name]

    def as_dict(self) -> dict[str, Any]:
        summary = self.first.summary | self.first.measures
        if not self.first.model.is_float:
            summary |= {name: self.names[name] for name in ("rounding", "overflow")}
        if len(self.trials) > 1:
            summary["repeats"] = [trial.measures for trial in self.trials]
            summary["spread"] = {name: self.spread(name) for name in MEASURES if name in summary}
        return summary


@dataclass(frozen=True, eq=False)
class Comparison:
    """`reference` is float64. In `fixed` the input format varies slowest and the overflow mode fastest."""

    data: Dataset
    reference: Point
    fixed: list[Point]

    @property
    def match(self) -> bool:
        """False if the hardware was simulated and differed from the model anywhere."""
        return all(point.first.summary.get("match", True) for point in self.fixed)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"float": self.reference.as_dict(), "fixed": [point.as_dict() for point in self.fixed]}

    def varies(self, name: str) -> bool:
        return len({point.setting[name] for point in self.fixed}) > 1

    def label(self, point: Point) -> str:
        """Just enough of a setting to tell it from the others."""
        if point is self.reference:
            return "float64"
        return " ".join(value for name, value in point.names.items() if self._shows(name))

    def _shows(self, name: str) -> bool:
        return name.endswith("_format") or self.varies(name)

    def facts(self) -> dict[str, str]:
        """How to read the table."""
        config, orders = self.fixed[0].first.model.config, len(self.reference.trials)
        facts = {"held out": describe_held_out(self.data)}
        if config.form == "primal":
            facts |= {
                name: getattr(config, name) for name in ("rounding", "overflow") if not self.varies(name)
            }
        if orders > 1:
            facts["orders"] = f"{orders:,}, shown as the median with the range beneath"
        return facts

    def formats(self) -> list[Format]:
        """Each format that the table names."""
        configs = [point.first.model.config for point in self.fixed]
        weights = [config.weight_format for config in configs if config.form == "primal"]
        return list(dict.fromkeys([config.input_format for config in configs] + weights))

    def table(self) -> Table:
        """A row of text for each setting, float first."""
        rows = []
        for point in (self.reference, *self.fixed):
            row = {
                name.removesuffix("_format"): text for name, text in point.names.items() if self._shows(name)
            }
            converged = sum(trial.measures["stop"] == "converged" for trial in point.trials)
            if len(point.trials) > 1:
                row["converged"] = f"{converged} of {len(point.trials)}"
            else:
                row["stop"] = point.first.measures["stop"]
            for name, (title, show) in MEASURES.items():
                row[title] = _spread_text(point.spread(name), show)
            never = sum(trial.measures.get("first_divergence", 0) is None for trial in point.trials)
            if never == len(point.trials):
                row["diverges at"] = "never"
            elif never:
                row["diverges at"] += f"\nnever in {never}"
            if "match" in self.fixed[0].first.summary:
                row["hardware"] = VERDICTS[point.first.summary.get("match")]
            rows.append(row)
        return rows

    def records(self) -> Table:
        """A row of plain values for each setting and order, as the CSV holds them."""
        return [
            point.names
            | {name: trial.measures.get(name) for name in ("shuffle", "stop", "checks", *MEASURES)}
            | {name: trial.summary.get(name) for name in ("diagnosis", "match")}
            for point in (self.reference, *self.fixed)
            for trial in point.trials
        ]

    def findings(self) -> list[tuple[str, str]]:
        """Each diagnosis and each hardware difference, after the settings that it is for."""
        labels: dict[str, list[str]] = {}
        for point in (self.reference, *self.fixed):
            if diagnosis := point.first.diagnosis:
                labels.setdefault(f"{diagnosis.cause}: {diagnosis.message}", []).append(self.label(point))
            if difference := point.first.summary.get("difference"):
                labels.setdefault(f"the hardware differs: {difference}", []).append(self.label(point))
        everyone = len(self.fixed) + 1
        return [("all" if len(who) == everyone else ", ".join(who), text) for text, who in labels.items()]


def _spread_text(spread: dict[str, float] | None, show: Callable[[Any], str]) -> str:
    if spread is None:
        return "-"
    middle, least, most = (show(spread[name]) for name in ("median", "min", "max"))
    return middle if least == most else f"{middle}\n{least} to {most}"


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
        return Job(options | given | {"shuffle": orders[order]}, is_float, order == 0)

    simulation = {"simulator": simulator} if hardware or simulator else None
    # Float ignores its setting. It borrows one because some data has no default format.
    runs = [(settings[0], True), *((setting, False) for setting in settings)]
    trials = map_jobs(
        partial(run_trial, data, simulation),
        [job(setting, order, is_float) for order in range(len(orders)) for setting, is_float in runs],
        scheduler=scheduler,
        threads=simulation is None,
        progress=progress,
    )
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
    inputs = list(unclipped_formats(data, [*steps, finest]))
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
