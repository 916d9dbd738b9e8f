"""The corners that a run reaches, found from the updates that it makes, not from what was meant."""

from dataclasses import replace

import numpy as np
from amaranth import Fragment

from ...model import Problem, Result, train
from ...model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from ...rtl.core import KINDS, Core
from ...rtl.mac import Mac
from ...sim.stimulus.streaming import at_start, learn
from .draws import Draw

FOLLOWED_UPDATES = 200


def corners(drawn: Draw) -> dict[str, bool]:
    """Only the exercise's first run is followed, so the rest of the stimulus may reach more."""
    core, problem = drawn.core, drawn.short
    if core.kind == "unit":  # it sees its rows once, in order
        problem = replace(problem, config=replace(problem.config, order="cyclic", max_epochs=1))
    config, rows = problem.config, len(problem.y)
    result = train(problem, trace=True)
    assert result.trace
    checks, wrong_rows, scores, _ = result.trace
    learnt, is_trainer = problem.codes[wrong_rows].astype(object), core.kind != "unit"
    scale = config.step_scale
    has_tie = (learnt * scale.numerator % scale.denominator * 2 == scale.denominator).any()
    labelled = {(row.tobytes(), label) for row, label in zip(problem.codes, problem.y.tolist(), strict=True)}
    widest_score = max((int(score).bit_length() for score in scores), default=0)

    reached: dict[str, object] = {f"{kind} core": core.kind == kind for kind in KINDS}
    reached |= {f"kernel of degree {degree}": config.degree == degree for degree in (2, 3)}
    reached |= {f"{order} order": is_trainer and config.order == order for order in ORDERS}
    reached |= {f"a tie rounded {mode}": has_tie and config.rounding == mode for mode in ROUNDINGS}
    reached |= {f"overflow: {mode}": result.overflows and config.overflow == mode for mode in OVERFLOWS}
    reached |= {
        "folded": core.beats > 1,
        "a last beat with spare lanes": config.features % core.lanes,
        "a format of 64 bits": 64 in (config.input_format.width, config.weight_format.width),
        "a score past 64 bits": widest_score > 64,
        "a score that fills the accumulator": widest_score >= config.score_format.width - 1,
        "an update by the most negative code": (learnt == config.input_format.min_code).any(),
        "a zero score after the first check": (scores[checks > 0] == 0).any(),
        "equal rows with opposite labels": any((row, -label) in labelled for row, label in labelled),
        "every check a mistake": result.updates == result.checks >= 8,
        "a full row store": is_trainer and rows == core.capacity,
        "converged": is_trainer and result.stop == "converged",
        "stopped at the limit": is_trainer and result.stop == "limit",
        "the pocket kept earlier weights": config.pocket and _pocket_matters(result),
        "stalls on both streams": drawn.stalls >> 8 and drawn.stalls & 0xFF,
    }

    window = _window(core) if core.lookahead and config.order == "cyclic" else 0
    crowded = np.diff(checks, prepend=-window - 1) <= window  # updates that another came just before
    reached |= {
        "look-ahead: mistakes within one window": crowded.any(),
        "look-ahead: the same, folded": crowded.any() and core.beats > 1,
        "look-ahead: fewer rows than the window": rows < window and result.checks > window,
        "look-ahead: overflow inside the window": window
        and result.overflows
        and _overflows_among(problem, wrong_rows, crowded),
    }
    return {name: bool(value) for name, value in reached.items()}


def _window(core: Core) -> int:
    """The rows that are in the pipeline behind a mistake."""
    mac = Mac(core.config, core.lanes)
    Fragment.get(mac, None)  # or Amaranth warns of a component that was never used
    return mac.stale_rows


def _pocket_matters(result: Result) -> bool:
    problem = result.problem
    plain = train(replace(problem, config=replace(problem.config, pocket=False)))
    return (plain.raw_weights, plain.raw_bias) != (result.raw_weights, result.raw_bias)


def _overflows_among(problem: Problem, wrong_rows: np.ndarray, marked: np.ndarray) -> bool:
    """Whether a marked update overflows."""
    state = at_start(problem)
    for row, is_marked in zip(wrong_rows[:FOLLOWED_UPDATES], marked, strict=False):
        before, state = state, learn(state, problem.codes[row : row + 1], problem.y[row : row + 1])
        if is_marked and state.overflows > before.overflows:
            return True
    return False
