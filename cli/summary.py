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

__all__ = [
    "core_keys",
    "data_facts",
    "describe_classes",
    "describe_core",
    "format_facts",
    "problem_facts",
    "result_facts",
    "source_facts",
]


def core_keys(core: Any) -> dict[str, Any]:
    """What `--json` says of a core."""
    return {"core": core.kind, "lanes": core.lanes, "lookahead": core.lookahead, "line_rate": core.line_rate}
