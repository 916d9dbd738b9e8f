"""The corners that a run reaches, found from the updates that it makes, not from what was meant."""

from dataclasses import replace

import numpy as np

from ...model import Problem, Result, train
from ...model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from ...rtl.bus.codec import Codec
from ...rtl.core import KINDS, MAX_FEATURES, ONLINE, STREAM_BITS
from ...rtl.schedule import Stages
from ...sim.stimulus.streaming import at_start, streamed
from .draws import Draw
from .sizes import LIMITS

LARGE = {"beats": (16, 256), "rows": (1024, 32768), "lanes": (32, 256), "classes": (3, 32)}
FOLLOWED_UPDATES = 200


def corners(drawn: Draw) -> dict[str, bool]:
    return {name: bool(value) for name, value in (_sizes(drawn) | _ports(drawn) | _behaviour(drawn)).items()}


def _sizes(drawn: Draw) -> dict[str, object]:
    core, config = drawn.core, drawn.core.config
    rows = len(drawn.problem.y) if core.capacity else 0
    sizes = {"beats": core.beats, "rows": rows, "lanes": core.lanes, "classes": config.classes}
    reached: dict[str, object] = {f"{kind} core": core.kind == kind for kind in KINDS}
    for name, size in sizes.items():
        reached |= {f"{least:,} {name} or more": size >= least for least in LARGE[name]}
        reached[f"{LIMITS[name]:,} {name}, the limit"] = size == LIMITS[name]
    return reached | {
        f"{MAX_FEATURES:,} features, the limit": config.features == MAX_FEATURES,
        "a format of 64 bits, the limit": 64 in (config.input_format.width, config.weight_format.width),
        "a dual core of over 16 beats": core.kind == "dual" and core.beats > 16,
        "folded": core.beats > 1,
        "a last beat with spare lanes": config.features % core.lanes,
        "a full row store": rows and rows == core.capacity,
    }


def _ports(drawn: Draw) -> dict[str, object]:
    """Every run writes rows to ROW and polls RESULT. These are the shapes that they and the streams take."""
    core, codec = drawn.core, Codec(drawn.core)
    lane_bytes = core.lanes * codec.field_bytes
    reached: dict[str, object] = {f"{bits:,}-bit streams": core.stream_bits == bits for bits in STREAM_BITS}
    for way, size in (("registers", 4), ("padded stream", (core.stream_bits or 0) // 8)):
        shapes = {
            "a row in one word": codec.label_byte < size,
            "a label in a word of its own": size and codec.label_byte % size == 0,
            "a code wider than a word": codec.field_bytes > size,
            "beats that straddle words": size and core.beats > 1 and lane_bytes % size and size % lane_bytes,
            "several beats in a word": core.beats > 1 and 2 * lane_bytes <= size,
        }
        reached |= {f"{way}: {name}": size and value for name, value in shapes.items()}
    return reached | {
        "padded stream: a result of several beats": codec.result_beats > 1,
        "refused and overlapping accesses": drawn.tries_bus,
    }


def _behaviour(drawn: Draw) -> dict[str, object]:
    """Only the exercise's first run is followed, so the rest of the stimulus may reach more."""
    core, problem = drawn.core, drawn.short
    if not core.capacity:  # it sees its rows once, in order
        problem = replace(problem, config=replace(problem.config, order="cyclic", max_epochs=1))
    config, rows = problem.config, len(problem.y)
    result = train(problem, trace=True)
    assert result.trace
    checks, wrong_rows, scores, classes = (column[: None if core.learns else 0] for column in result.trace)
    margins = np.where(problem.y[wrong_rows] == (classes if config.planes > 1 else 1), scores, -scores)
    learnt, is_trainer = problem.codes[wrong_rows].astype(object), core.capacity > 0
    scale = config.step_scale
    has_tie = (learnt * scale.numerator % scale.denominator * 2 == scale.denominator).any()
    labelled = {(row.tobytes(), label) for row, label in zip(problem.codes, problem.y.tolist(), strict=True)}
    widest_score = max((int(score).bit_length() for score in scores), default=0)

    reached: dict[str, object] = {f"kernel of degree {degree}": config.degree == degree for degree in (2, 3)}
    reached |= {f"{order} order": is_trainer and config.order == order for order in ORDERS}
    reached |= {f"a tie rounded {mode}": has_tie and config.rounding == mode for mode in ROUNDINGS}
    reached |= {
        f"overflow: {mode}": core.learns and result.overflows and config.overflow == mode
        for mode in OVERFLOWS
    }
    reached |= {
        "a right row that updates": (margins > 0).any(),
        "a score equal to the margin": config.raw_margin and (margins == config.raw_margin).any(),
        "a margin lowered by the host": drawn.margin < config.raw_margin,
        "several classes updated by one row": (np.diff(checks) == 0).any(),
        "a score past 64 bits": widest_score > 64,
        "a score that fills the accumulator": widest_score >= config.score_format.width - 1,
        "an update by the most negative code": (learnt == config.input_format.min_code).any(),
        "a zero score after the first check": (scores[checks > 0] == 0).any(),
        "equal rows with different labels": len({row for row, _ in labelled}) < len(labelled),
        "every check an update": len(set(checks.tolist())) == result.checks >= 8,
        "converged": is_trainer and result.stop == "converged",
        "stopped at the limit": is_trainer and result.stop == "limit",
        "the pocket kept earlier weights": config.pocket and _pocket_matters(result),
        "stalls on both streams": drawn.stalls >> 8 and drawn.stalls & 0xFF,
    }

    window = Stages(config, core.lanes).stale_rows if core.lookahead and config.order == "cyclic" else 0
    gaps = np.diff(checks, prepend=-window - 1)
    crowded = (gaps > 0) & (gaps <= window)  # updates that another row's came just before
    in_window = {
        "updates within one window": crowded.any(),
        "the same, folded": crowded.any() and core.beats > 1,
        "fewer rows than the window": is_trainer and rows < window and result.checks > window,
        "overflow inside the window": window
        and result.overflows
        and _overflows_among(problem, checks, crowded),
    }
    for band, is_built in (("stored band", not core.line_rate), ("line rate", core.line_rate)):
        reached |= {f"{band}: {name}": is_built and value for name, value in in_window.items()}
    return reached | {
        "line rate: several classes in the window": crowded.any() and config.planes > 1,
        "line rate: stalls on both streams": core.line_rate and reached["stalls on both streams"],
    }


def _pocket_matters(result: Result) -> bool:
    problem = result.problem
    plain = train(replace(problem, config=replace(problem.config, pocket=False)))
    return (plain.raw_weights, plain.raw_bias) != (result.raw_weights, result.raw_bias)


def _overflows_among(problem: Problem, checks: np.ndarray, marked: np.ndarray) -> bool:
    """Whether a check with a marked update overflows, in a cyclic run."""
    state, marked_checks = at_start(problem), set(checks[marked].tolist())
    for check in np.unique(checks)[:FOLLOWED_UPDATES].tolist():
        row = [check % len(problem.y)]
        before, (_, state) = state, streamed(state, ONLINE, problem.codes[row], problem.y[row])
        if check in marked_checks and state.overflows > before.overflows:
            return True
    return False
