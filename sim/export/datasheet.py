"""What the datasheet, the C header and the Verilog's banner say about a core."""

from typing import Any

from ...model.numbers.config import Config
from ...model.wording import counted
from ...rtl.blocks.band import guard_bits
from ...rtl.blocks.steps import largest_bias_step
from ...rtl.blocks.streams import results_that_wait
from ...rtl.bus.codec import MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT, UPDATED_BIT
from ...rtl.bus.register_map import RegisterMap
from ...rtl.core import MODE_NAMES, Core
from ...rtl.dual import RESULTS_IN_FLIGHT
from ...rtl.flow.verilog import INTERFACES, interfaces
from ...rtl.schedule import Schedule

TITLES = {
    "primal": "primal perceptron trainer",
    "dual": "dual perceptron trainer",
    "unit": "perceptron update unit",
    "predict": "linear classifier",
}


def description(core: Core) -> dict[str, Any]:
    """The values that the templates use."""
    return {
        "title": TITLES[core.kind],
        "facts": core_facts(core),
        "map": RegisterMap(core),
        "modes": [MODE_NAMES[mode] for mode in core.modes],
        "interfaces": [(key, INTERFACES[key], ports) for key, ports in interfaces(core).items()],
        "result": {
            "mistake": MISTAKE_BIT,
            "prediction": PREDICTION_BIT,
            "updated": UPDATED_BIT,
            "row": ROW_SHIFT,
        },
        "pace": pace(core),
    }


def pace(core: Core) -> dict[str, Any]:
    """The numbers in the formulas for a core's cycles."""
    if core.kind == "dual":
        return {"waiting": results_that_wait(RESULTS_IN_FLIGHT)}
    schedule, config = Schedule(core), core.config
    guard = 1 << guard_bits(schedule.mac, max(config.max_step, largest_bias_step(config)))
    return {
        "replay": schedule.wasted_rows * core.row_cycles if schedule.mac.stale_rows else 0,
        "guard": config.weight_format.value(guard),
        "latency": schedule.result_latency,
        "in_step": bool(schedule.band) and core.row_cycles > 1,
        "waiting": results_that_wait(schedule.results_in_flight),
    }


def core_facts(core: Core) -> dict[str, str]:
    config = core.config
    facts = {
        "features": f"{config.features:,}",
        "classes": f"{config.classes:,}",
        "lanes": f"{core.lanes:,}",
        "beats a row": f"{core.beats:,}",
        "stored rows": f"up to {core.capacity:,}" if core.capacity else "none",
        "input format": config.input_format.describe(),
        "weight format": config.weight_format.describe(),
        "score format": config.score_format.describe(),
    }
    if core.learns:
        facts["rates"] = f"{config.rate} for a row, {config.bias_rate} for the bias"
        facts["update margin"] = f"{config.score_format.value(config.raw_margin):g}"
        facts |= (
            _dual_facts(config)
            if core.kind == "dual"
            else {"rounding": config.rounding, "overflow": config.overflow}
        )
    if core.kind != "dual":
        facts["starting weights"] = "preset" if any(config.raw_init) else "zeros"
    if core.kind in ("primal", "unit"):
        facts["look-ahead"] = (
            "at line rate" if core.line_rate else "on stored rows" if core.lookahead else "no"
        )
    if core.kind == "primal":
        facts["pocket"] = "yes" if config.pocket else "no"
    if core.capacity:
        facts["after reset"] = f"{config.order} order, at most {counted(config.max_epochs, 'epoch')}"
    return facts


def _dual_facts(config: Config) -> dict[str, str]:
    kernel = "x.x'" if config.degree == 1 else f"(x.x' + 1)^{config.degree}"
    return {"kernel": kernel, "alpha format": config.alpha_format.describe()}
