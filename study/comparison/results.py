"""What a grid of settings came to, as tables and records."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

from ...model import Dataset, Format
from ..diagnosis import Diagnosis
from ..folds import describe_held_out
from ..tables import Table, percent
from .trials import Trial

VERDICTS = {True: "matches", False: "DIFFERS", None: "-"}
ONE_POINT = 0.01 + 1e-12  # so that 99% is within a point of 100% in float64 too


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
    "test_clipped": ("held out clipped", _count),
    "update_margin": ("margin", "{:g}".format),
}
SHOWN_IF_ANY = ("test_clipped", "update_margin")


@dataclass(frozen=True, eq=False, repr=False)
class Point:
    """One setting, with a trial for each row order. The first is the run that `train` would make."""

    setting: dict[str, Any]
    trials: list[Trial]

    def __repr__(self) -> str:
        return f"<Point {' '.join(filter(None, self.names.values()))}>"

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

    @property
    def diagnosis(self) -> Diagnosis | None:
        """That of the first order to stop at the limit."""
        trial = next((trial for trial in self.trials if trial.diagnosis), self.first)
        if trial is self.first or trial.diagnosis is None:
            return trial.diagnosis
        message = f"with --shuffle {trial.measures['shuffle']}, {trial.diagnosis.message}"
        return Diagnosis(trial.diagnosis.cause, message)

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
        if diagnosis := self.diagnosis:
            summary |= {"diagnosis": diagnosis.cause, "diagnosis_message": diagnosis.message}
        if len(self.trials) > 1:
            summary["repeats"] = [trial.measures for trial in self.trials]
            summary["spread"] = {name: self.spread(name) for name in MEASURES if name in summary}
        return summary


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """`reference` is float64. In `fixed` the input format varies slowest and the overflow mode fastest."""

    data: Dataset
    reference: Point
    fixed: list[Point]

    @property
    def match(self) -> bool:
        """False if the hardware was simulated and differed from the model anywhere."""
        return all(point.first.summary.get("match", True) for point in self.fixed)

    @property
    def measure(self) -> str:
        """The accuracy to judge by: held out, unless the data has too few rows for that."""
        return "held_out_accuracy" if self.reference.spread("held_out_accuracy") else "accuracy"

    @property
    def narrowest(self) -> Point | None:
        """The setting with the fewest input and weight bits whose accuracy is within a point of float's."""

        def bits(point: Point) -> tuple[int, int]:
            config = point.first.model.config
            return config.input_format.width + config.weight_format.width, config.input_format.width

        goal = self.reference.statistic(self.measure) - ONE_POINT
        return min(
            (point for point in self.fixed if point.statistic(self.measure) >= goal), key=bits, default=None
        )

    @property
    def choice(self) -> Point:
        """`narrowest`, or else the most accurate setting."""
        return self.narrowest or max(self.fixed, key=lambda point: point.statistic(self.measure))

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
        unused = [
            name for name in SHOWN_IF_ANY if not any((p.spread(name) or {}).get("max") for p in self.fixed)
        ]
        for point in (self.reference, *self.fixed):
            row = {
                name.removesuffix("_format"): text for name, text in point.names.items() if self._shows(name)
            }
            converged = sum(trial.measures["stop"] == "converged" for trial in point.trials)
            if len(point.trials) > 1:
                row["converged"] = f"{converged} of {len(point.trials)}"
            else:
                row["stop"] = point.first.measures["stop"] + "\nno row wrong" * point.first.is_all_right
            for name, (title, show) in MEASURES.items():
                if name not in unused:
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
            | {"diagnosis": trial.diagnosis and trial.diagnosis.cause, "match": trial.summary.get("match")}
            for point in (self.reference, *self.fixed)
            for trial in point.trials
        ]

    def findings(self) -> list[tuple[str, str]]:
        """Each diagnosis and each hardware difference, after the settings that it is for."""
        labels: dict[str, list[str]] = {}
        for point in (self.reference, *self.fixed):
            if diagnosis := point.diagnosis:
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
