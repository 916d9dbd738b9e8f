"""The answer of a comparison, in a few sentences."""

from ...model.wording import counted
from .results import Point, Results


def conclusion(results: Results) -> str:
    warning = "" if results.match else "The hardware differs from the model. "
    return f"{warning}{_choice(results)} {_against_row_order(results)}"


def _choice(results: Results) -> str:
    point, measure = results.choice, results.measure
    config = point.first.model.config
    setting = f"{config.input_format} inputs ({counted(config.input_format.width, 'bit')})"
    if config.form == "primal":
        setting += f" with {config.weight_format} weights ({counted(config.weight_format.width, 'bit')})"
    setting += "".join(f", {point.names[name]}" for name in ("rounding", "overflow") if results.varies(name))
    scores = (
        f"{point.statistic(measure):.2%} of the {'training' if measure == 'accuracy' else 'held-out'} rows, "
        f"against {results.reference.statistic(measure):.2%}"
    )
    if results.narrowest:
        return f"The narrowest setting within a point of float is {setting}: {scores}."
    return f"No setting is within a point of float. The nearest is {setting}: {scores}."


def _against_row_order(results: Results) -> str:
    if len(results.reference.trials) == 1:
        return "One row order cannot tell whether the differences are larger than chance: add --repeats 5."
    real, measure = results.reference, results.measure

    def span(point: Point) -> float:
        return point.statistic(measure, "max") - point.statistic(measure, "min")

    def stands_out(point: Point) -> bool:
        return abs(point.statistic(measure) - real.statistic(measure)) > max(span(point), span(real))

    noise = f"Row order alone moves float's accuracy by {100 * span(real):.2f} points"
    count = sum(map(stands_out, results.fixed))
    if not count:
        return f"{noise}. No setting differs from float by more than row order accounts for."
    share = f"{count:,} of {counted(len(results.fixed), 'setting')}"
    chosen = "including that one" if stands_out(results.choice) else "but not in that one"
    return f"{noise}. The gap to float is larger than row order accounts for in {share}, {chosen}."
