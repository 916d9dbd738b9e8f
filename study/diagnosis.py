"""Why a run stopped at the limit, and what to change."""

import time
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from ..model import FixtronError, Format, Result
from ..model.learning.runs import start
from ..model.numbers.config import MAX_EPOCHS
from ..model.numbers.defaults import exact_weight_format
from .remedies import for_inseparable, for_uneven_columns
from .separability import Undecided, first_inseparable
from .step_sizes import loses_bias_step, lost_steps, rounds_steps

SECONDS = 3.0
LONGER_RUN_WORK = 1 << 24  # multiplications spent on seeing whether a damaged run converges after all


@dataclass(frozen=True)
class Diagnosis:
    """`cause` is `inseparable`, `input-range`, `input-precision`, `step-underflow`, `weight-overflow`,
    `needs-more-epochs` or `unknown`. `message` gives the reason, then the remedy.
    """

    cause: str
    message: str


def diagnose(result: Result, seconds: float = SECONDS) -> Diagnosis:
    """Explain a run that stopped at `limit`. The cause is `unknown` if that takes longer than `seconds`."""
    if result.stop != "limit":
        raise FixtronError("this run converged: only one that stopped at the limit has a diagnosis")
    import_module("scipy.optimize")  # before the clock starts, so that a cold disk changes no answer
    config = result.problem.config
    try:
        found = _cause(result, time.monotonic() + seconds)
    except Undecided:
        reason = "the rows are too many, too wide or too close together for a quick proof of the cause"
        if uneven := for_uneven_columns(result.problem):
            found = Diagnosis("unknown", f"{reason}, but {uneven}")
        else:
            remedy = "raise --max-epochs, or see whether float converges with fixtron compare"
            found = Diagnosis("unknown", f"{reason}: {remedy}")
    if not is_all_right(result):
        return found
    margin = float(config.update_margin)
    if config.planes == 1:
        still = f"some rows are still within the margin of {margin:g}"
    else:
        still = "some class still updates against the rest"
    return replace(
        found, message=f"every training row is right, so the weights can be used ({still}); {found.message}"
    )


def is_all_right(result: Result) -> bool:
    """Whether a run can go on updating, for its margin or for one class, although it gets every row right."""
    config = result.problem.config
    return bool(config.update_margin or config.planes > 1) and result.accuracy == 1


class _Question:
    """Whether rows are separable: of several classes, each that did not converge from the rest."""

    def __init__(self, result: Result, deadline: float) -> None:
        self.problem, self._deadline = result.problem, deadline
        self._signs, self._classes = result.problem.signs, [0]
        if len(self._signs) > 1:  # the most confused class first, since it most likely settles the answer
            counts = result.confusion
            wrong = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
            done = {n for n, (stop, *_) in enumerate(result.class_outcomes) if stop == "converged"}
            self._classes = [n for n in np.argsort(-wrong, kind="stable").tolist() if n not in done]

    def inseparable_class(self, x: np.ndarray) -> int | None:
        """`x` is in training order."""
        signs = (self._signs[number] for number in self._classes)
        found = first_inseparable(x, signs, self.problem.config.degree, self._deadline)
        return None if found is None else self._classes[found]

    def separable(self, x: np.ndarray) -> bool:
        return self.inseparable_class(x) is None


def _cause(result: Result, deadline: float) -> Diagnosis:
    problem, question = result.problem, _Question(result, deadline)
    if result.is_float or not question.separable(problem.codes):
        if (number := question.inseparable_class(problem.real_rows)) is not None:
            return _inseparable(result, number)
        if not result.is_float:
            return _blame_inputs(question)
    if not result.is_float and (result.overflows or rounds_steps(problem.config)):
        return _blame_weights(result, deadline)
    if uneven := for_uneven_columns(problem):
        return Diagnosis("needs-more-epochs", f"the rows are separable, but learning is slow, since {uneven}")
    return Diagnosis(
        "needs-more-epochs", "the rows are separable, so the run will converge: raise --max-epochs"
    )


def _inseparable(result: Result, number: int) -> Diagnosis:
    problem, config = result.problem, result.problem.config
    surface = "plane" if config.degree == 1 else f"surface of degree {config.degree}"
    sides = "the classes" if config.planes == 1 else f"class {problem.data.classes[number]} from the rest"
    remedy = for_inseparable(problem, result.is_float)
    if uneven := for_uneven_columns(problem):  # first, since no rule learns well until it is mended
        remedy = f"{uneven}; then, {remedy}"
    return Diagnosis(
        "inseparable", f"no {surface} separates {sides}, even in float{';' if uneven else ':'} {remedy}"
    )


def _blame_inputs(question: _Question) -> Diagnosis:
    """Only the codes are inseparable. Undo the clipping and the rounding to see which made them so."""
    problem = question.problem
    x, inputs = problem.real_rows, problem.config.input_format
    if problem.clipped and (
        not question.separable(np.clip(x, inputs.value(inputs.min_code), inputs.value(inputs.max_code)))
        or question.separable(np.rint(np.ldexp(x, inputs.fraction_bits)))
    ):
        return Diagnosis(
            "input-range",
            f"the rows were separable until {inputs.describe()} clipped {problem.clipped:,} of their values, "
            f"which span {x.min():g} to {x.max():g}: add integer bits to --input-format, "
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
    exact = exact_weight_format(config) | weights
    roomy = Format(exact.integer_bits + 1, weights.fraction_bits)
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
    longer = min(LONGER_RUN_WORK // (len(problem.y) * config.planes * (config.features + 8)), MAX_EPOCHS)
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
