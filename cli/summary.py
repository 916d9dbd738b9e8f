"""What the commands say of data, runs and cores. Notebooks share the words."""

from typing import Any

from ..model.views.facts import (
    data_facts,
    describe_classes,
    describe_core,
    format_facts,
    problem_facts,
    result_facts,
    source_facts,
)
from ..rtl.flow.parts import NOUNS, Part

__all__ = [
    "core_keys",
    "count_facts",
    "data_facts",
    "describe_classes",
    "describe_core",
    "format_facts",
    "problem_facts",
    "result_facts",
    "source_facts",
]


def count_facts(counts: dict[str, int], part: Part) -> dict[str, str]:
    """What a design takes of each of a part's resources."""
    return {
        NOUNS[name]: f"{count:,}" + (f" of {part.holds[name]:,}" if name in part.holds else "")
        for name, count in counts.items()
    }


def core_keys(core: Any) -> dict[str, Any]:
    """What `--json` says of a core."""
    return {"core": core.kind, "lanes": core.lanes, "lookahead": core.lookahead, "line_rate": core.line_rate}
