"""What a core will need, known before it is synthesised."""

from collections import Counter

from ...model.errors import FixtronError
from ..blocks.pipeline import limb_widths
from ..core import Core
from ..schedule import Schedule
from .parts import Part


def multipliers(core: Core) -> Counter[tuple[int, int]]:
    """The count of products of each two widths in the lanes and the band. A dual core's kernel adds more."""
    config = core.config
    inputs = config.input_format.width
    products = Counter({(inputs, inputs if core.kind == "dual" else config.weight_format.width): core.lanes})
    if core.kind != "dual" and (band := Schedule(core).band):
        plain = band.step_width, inputs
        products += Counter({(band.paired_width,) * 2: band.mac.stale_rows * band.pairs})
        products += Counter({plain: band.mac.stale_rows * (core.lanes - 2 * band.pairs)})
        products += Counter({(inputs, inputs): band.pairs})
        products += Counter({(band.step_width,) * 2: band.pairs * (config.step_scale != 1)})
    return products


def fewest_dsps(core: Core, part: Part) -> int:
    """Pieces of a product that are too narrow for a DSP are left out, since they may go to LUTs."""
    return sum(
        count
        for (a, b), count in multipliers(core).items()
        for pieces in ((i, j) for i in limb_widths(a) for j in limb_widths(b))
        if min(pieces) >= 2 and sum(pieces) >= part.narrowest_product
    )


def require_dsps(core: Core, part: Part) -> None:
    needed, most = fewest_dsps(core, part), part.holds.get("dsps")
    if most is not None and needed > most:
        raise FixtronError(
            f"the core needs at least {needed:,} DSPs and the {part.title} has {most:,}: "
            f"{'leave out --line-rate, ' * core.line_rate}use fewer --lanes, or choose a larger --part"
        )
