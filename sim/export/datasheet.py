"""What the datasheet, the C header and the Verilog's banner say about a core."""

from typing import Any

from ...model.numbers.config import Config
from ...model.wording import counted
from ...rtl.bus.register_map import MODE_NAMES, RegisterMap
from ...rtl.core import MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT, Core
from ...rtl.flow.verilog import INTERFACES, interfaces

TITLES = {
    "primal": "primal perceptron trainer",
    "dual": "dual perceptron trainer",
    "unit": "perceptron update unit",
}


def description(core: Core) -> dict[str, Any]:
    """The values that the templates use."""
    return {
        "title": TITLES[core.kind],
        "facts": core_facts(core),
        "map": RegisterMap(core),
        "modes": [MODE_NAMES[mode] for mode in core.modes],
        "interfaces": [(key, INTERFACES[key], ports) for key, ports in interfaces(core).items()],
        "result": {"mistake": MISTAKE_BIT, "prediction": PREDICTION_BIT, "row": ROW_SHIFT},
    }


def core_facts(core: Core) -> dict[str, str]:
    config = core.config
    facts = {
        "features": f"{config.features:,}",
        "lanes": f"{core.lanes:,}",
        "beats a row": f"{core.beats:,}",
        "stored rows": f"up to {core.capacity:,}" if core.capacity else "none",
        "input format": config.input_format.describe(),
        "weight format": config.weight_format.describe(),
        "score format": config.score_format.describe(),
        "rates": f"{config.rate} for a row, {config.bias_rate} for the bias",
    }
    facts |= _dual_facts(config) if core.kind == "dual" else _primal_facts(config)
    if core.kind == "primal":
        facts |= {"look-ahead": "yes" if core.lookahead else "no", "pocket": "yes" if config.pocket else "no"}
    if core.capacity:
        facts["after reset"] = f"{config.order} order, at most {counted(config.max_epochs, 'epoch')}"
    return facts


def _primal_facts(config: Config) -> dict[str, str]:
    return {
        "rounding": config.rounding,
        "overflow": config.overflow,
        "starting weights": "preset" if any(config.raw_init) else "zeros",
    }


def _dual_facts(config: Config) -> dict[str, str]:
    kernel = "x.x'" if config.degree == 1 else f"(x.x' + 1)^{config.degree}"
    return {"kernel": kernel, "alpha format": config.alpha_format.describe()}
