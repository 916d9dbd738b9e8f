"""Why a run stopped at the limit, and what to change."""

import math
import time
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from ..model import Config, FixtronError, Format, Problem, Result
from ..model.learning.runs import start
from ..model.numbers.bounds import weight_bound
from ..model.numbers.config import MAX_EPOCHS
from ..model.numbers.formats import fraction_bits
from .separability import Undecided, find_separator
from .step_sizes import loses_bias_step, lost_steps, rounds_steps

SECONDS = 3.0
LONGER_RUN_WORK = 1 << 24  # multiplications spent on seeing whether a damaged run converges after all


@dataclass(frozen=True)
class Diagnosis:
    """`cause` is `inseparable`, `input-range`, `input-precision`, `step-underflow`, `weight-overflow`,
    `needs-more-epochs` or `unknown`. `message` is one sentence: the reason, then the remedy.
    """

    cause: str
    message: str


def diagnose(result: Result, seconds: float = SECONDS) -> Diagnosis:
    """Explain a run that stopped at `limit`. The cause is `unknown` if that takes longer than `seconds`."""
    if result.stop != "limit":
        raise FixtronError("this run converged: only one that stopped at the limit has a diagnosis")
    import_module("scipy.optimize")  # before the clock starts, so that a cold disk changes no answer
    deadline = time.monotonic() + seconds
    problem, config = result.problem, result.problem.config
    x, y = (problem.data.x, problem.data.y) if result.is_float else (problem.codes, problem.y)
    try:
        if find_separator(x, y, config.degree, deadline) is None:
            return _inseparable(config) if result.is_float else _blame_inputs(problem, deadline)
        if result.is_float or not (result.overflows or rounds_steps(config)):
            return Diagnosis(
                "needs-more-epochs", "the rows are separable, so the run will converge: raise --max-epochs"
            )
        return _blame_weights(result, deadline)
    except Undecided:
        return Diagnosis(
            "unknown",
            "the rows are too many, too wide or too close together for a quick proof of the cause: "
            "raise --max-epochs, or see whether float converges with fixtron compare",
        )


def _inseparable(config: Config) -> Diagnosis:
    surface = "plane" if config.degree == 1 else f"surface of degree {config.degree}"
    remedies = []
    if config.form == "primal" and config.order != "cyclic":
        # A restart never gets past the first rows that conflict, so a pocket would see only those.
        remedies.append("keep the best weights with --order cyclic --pocket")
    elif config.form == "primal" and not config.pocket:
        remedies.append("keep the best weights with --pocket")
    if config.degree < 3:
        remedies.append(f"try --form dual --degree {config.degree + 1}")
    remedy = ", or ".join(remedies) or "check the labels, or add features"
    return Diagnosis("inseparable", f"no {surface} separates the classes, even in float: {remedy}")


def _blame_inputs(problem: Problem, deadline: float) -> Diagnosis:
    """The codes are inseparable. Undo the clipping and the rounding to see which made them so."""
    data, config, inputs = problem.data, problem.config, problem.config.input_format

    def separable(x: np.ndarray) -> bool:
        return find_separator(x, data.y, config.degree, deadline) is not None

    if not separable(data.x):
        return _inseparable(config)
    if problem.clipped and (
        not separable(np.clip(data.x, inputs.value(inputs.min_code), inputs.value(inputs.max_code)))
        or separable(np.rint(np.ldexp(data.x, inputs.fraction_bits)))
    ):
        return Diagnosis(
            "input-range",
            f"the rows were separable until {inputs.describe()} clipped {problem.clipped:,} of their values, "
            f"which span {data.x.min():g} to {data.x.max():g}: add integer bits to --input-format, "
            "or use --scale maxabs",
        )
    return Diagnosis(
        "input-precision",
        f"the rows were separable until they were rounded to {inputs.describe()}: "
        "add fraction bits to --input-format (fixtron size finds the fewest)",
    )


def _blame_weights(result: Result, deadline: float) -> Diagnosis:
    """The codes are separable, but steps were rounded or weights overflowed. Undo each, and run again."""
    problem, config, weights = result.problem, result.problem.config, result.problem.config.weight_format
    exact = _exact_weight_format(problem)
    roomy = Format(max(exact.integer_bits, weights.integer_bits) + 1, weights.fraction_bits)
    lost = int(lost_steps(problem).sum())
    steps = np.count_nonzero(problem.codes) + len(problem.y)

    overflow = Diagnosis(
        "weight-overflow",
        f"the rows are separable, but {result.overflows:,} of {result.updates:,} updates overflowed "
        f"{weights.describe()}: add integer bits to --weight-format, or lower --rate",
    )
    harm = f"{lost:,} of their {steps:,} steps round to zero" if lost else "their steps lose their low bits"
    underflow = Diagnosis(
        "step-underflow",
        f"the rows are separable, but {harm} in {weights.describe()}: "
        f"add fraction bits to --weight-format (with {exact.fraction_bits}, nothing is rounded), "
        "or raise --rate",
    )

    def epochs_to_converge(**changes: Any) -> int | None:
        run = start(replace(problem, config=replace(config, **changes)))
        for _ in run:
            if time.monotonic() > deadline:
                raise Undecided
        return -(-run.checks // len(problem.y)) if run.result().stop == "converged" else None

    if lost == steps:
        return underflow
    if result.overflows and epochs_to_converge(weight_format=roomy):
        return overflow
    if rounds_steps(config) and epochs_to_converge(weight_format=exact):
        return underflow
    longer = min(LONGER_RUN_WORK // (len(problem.y) * (config.features + 8)), MAX_EPOCHS)
    if longer > config.max_epochs and (epochs := epochs_to_converge(max_epochs=longer)):
        return Diagnosis("needs-more-epochs", f"the run converges later: use --max-epochs {epochs}")
    if 2 * lost >= steps or loses_bias_step(config):
        return underflow
    if result.overflows:
        return overflow
    return Diagnosis(
        "needs-more-epochs",
        "the rows are separable, and exact weights do not converge this soon either: raise --max-epochs, "
        f"and give --weight-format {exact.fraction_bits} fraction bits if that is not enough",
    )


def _exact_weight_format(problem: Problem) -> Format:
    """Neither rounds nor overflows within the limit. Unlike a user's format it may pass 64 bits."""
    config, inputs = problem.config, problem.config.input_format
    bits = max(inputs.fraction_bits + fraction_bits(config.rate), fraction_bits(config.bias_rate))
    peak = -inputs.value(inputs.min_code)
    bound = weight_bound(config.features, peak, config.rate, config.bias_rate, config.init, problem.limit)
    return Format(math.ceil(bound).bit_length() + 1, max(bits, config.weight_format.fraction_bits))
