"""What the commands say of a core. The words for data and runs are in `model.views.facts`."""

from typing import Any

from ..model.numbers.config import Config
from ..rtl.flow.parts import NOUNS, Part


def count_facts(counts: dict[str, int], part: Part) -> dict[str, str]:
    """What a design takes of each of a part's resources."""
    return {
        NOUNS[name]: f"{count:,}" + (f" of {part.holds[name]:,}" if name in part.holds else "")
        for name, count in counts.items()
    }


def format_keys(config: Config) -> dict[str, Any]:
    return {"input_format": str(config.input_format), "weight_format": str(config.weight_format)}


def core_keys(core: Any) -> dict[str, Any]:
    """What `--json` says of a core."""
    keys = {"core": core.kind, "lanes": core.lanes, "lookahead": core.lookahead}
    return keys | {"line_rate": core.line_rate, "stream_bits": core.stream_bits}
