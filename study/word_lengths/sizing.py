"""How many bits the inputs and the weights need."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...model import Config, Dataset, FixtronError, Format, prepare
from ...model.learning.runs import start
from ...model.learning.training import Progress
from ...model.numbers.formats import MAX_WIDTH, used_fraction_bits
from ...model.numbers.quantising import choose_input_format, quantise, unclipped_format
from ..folds import held_out_accuracy, shuffles, train_either
from ..separability import Undecided, first_inseparable
from .novikoff import guarantee
from .summary import Sizing

SECONDS_FOR_A_PROOF = 20.0
ORDERS = 5  # that an accuracy is averaged over


def size(
    data: Dataset,
    *,
    input_format: str | Format | None = None,
    tolerance: float = 0.01,
    progress: Progress | None = None,
    **options: Any,
) -> Sizing:
    """The smallest word lengths for the run that `options`, those of `prepare`, describe.

    On inseparable data the inputs may cost `tolerance` of the float accuracy: 0.01 is one point.
    """
    if not 0 <= tolerance < 1:
        raise FixtronError(f"--tolerance is a share of accuracy, from 0 to below 1, not {tolerance}")
    if options.get("weight_format") is not None:
        raise FixtronError("size chooses the weight format: leave out --weight-format")
    reason = "as given"
    if input_format is None:
        input_format, reason = _fewest_input_bits(data, tolerance, options, progress)
    problem = prepare(data, input_format=input_format, **options)
    config = problem.config

    run, stepped = start(problem, logs=True), np.zeros(data.rows, bool)
    for updates in run:
        stepped[updates.rows] = True
        if progress:
            progress(run.checks, problem.limit)
    result = run.result()
    bound = guarantee(problem, _deadline()) if config.degree == 1 else None
    if config.form == "dual":
        return Sizing(result, reason, None, None, bound)

    assert result.raw_range is not None
    bits = _fraction_bits_for(config, problem.codes[stepped])
    low, high = (code >> (config.weight_format.fraction_bits - bits) for code in result.raw_range)
    guaranteed = bound.weight_format(_fraction_bits_for(config, problem.codes)) if bound else None
    return Sizing(result, reason, Format.holding(low, high, bits), guaranteed, bound)


def _fraction_bits_for(config: Config, codes: np.ndarray) -> int:
    """The fewest that hold the starting weights, and the step of each of these rows, without rounding."""
    used = [*config.raw_init]
    if len(codes):
        used += [int(np.bitwise_or.reduce(codes, axis=None)) * int(config.step_scale), int(config.bias_scale)]
    return used_fraction_bits(used, config.weight_format.fraction_bits)


def _fewest_input_bits(
    data: Dataset, tolerance: float, options: dict[str, Any], progress: Progress | None
) -> tuple[Format, str]:
    """Every width is tried in turn: a bit more can lose what a bit fewer had, so bisection would mislead."""
    default = choose_input_format(data.x)
    problem = prepare(data, input_format=default, **options)
    rows, signs = problem.real_rows, problem.signs

    def separable(x: np.ndarray) -> bool:
        return first_inseparable(x, signs, problem.config.degree, _deadline()) is None

    def candidates(most_bits: int) -> Iterator[Format]:
        for done, inputs in enumerate(unclipped_formats(data, range(most_bits + 1))):
            if progress:
                progress(done, default.fraction_bits + 1)
            yield inputs

    try:
        if separable(rows):
            for inputs in candidates(MAX_WIDTH):
                if separable(quantise(rows, inputs)[0]):
                    return inputs, "the fewest bits that clip nothing and keep the rows separable"
        verdict = "the rows are inseparable"
    except Undecided:
        verdict = "separability was not settled"

    measure, target = _accuracy(data, True, options)
    goal = f"{measure} accuracy within {tolerance:.2%} of float's {target:.2%}"
    for inputs in candidates(default.fraction_bits):
        _, accuracy = _accuracy(data, False, options | {"input_format": inputs})
        if accuracy >= target - tolerance:
            return inputs, f"{verdict}; the fewest bits that clip nothing and keep {goal} ({accuracy:.2%})"
    widest = next(unclipped_formats(data, [default.fraction_bits]), default)
    return widest, f"{verdict}; the default, since nothing narrower keeps {goal}"


def unclipped_formats(data: Dataset, fraction_bits: Iterable[int]) -> Iterator[Format]:
    """For each count of fraction bits, the narrowest format that clips no training or test row, if 64 bits
    are enough.
    """
    extremes = np.array([[part.x.min(), part.x.max()] for part in (data, data.test) if part])
    for bits in fraction_bits:
        if (inputs := unclipped_format(extremes, bits)).width <= MAX_WIDTH:
            yield inputs


def _accuracy(data: Dataset, is_float: bool, options: dict[str, Any]) -> tuple[str, float]:
    """The mean over several row orders: held out, unless the data has too few rows for that."""
    runs = [options | {"shuffle": seed} for seed in shuffles(options.get("shuffle"), ORDERS)]
    held_out = [held_out_accuracy(data, is_float, run) for run in runs]
    if held_out[0] is None:
        return "training", float(np.mean([train_either(data, is_float, run).accuracy for run in runs]))
    return "held-out", float(np.mean(np.array(held_out)))


def _deadline() -> float:
    return time.monotonic() + SECONDS_FOR_A_PROOF
