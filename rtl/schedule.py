"""When things happen. The hardware is built to these numbers, and the datasheet quotes them."""

from dataclasses import dataclass
from functools import cached_property

from amaranth.utils import ceil_log2

from ..model.numbers.config import Config
from ..model.numbers.formats import signed_width
from .blocks.pipeline import product_latency
from .blocks.ports import beat_count
from .core import Core

FETCH_CYCLES = 3  # an address, the RAM, and its output register


@dataclass(frozen=True)
class Stages:
    """The stages of the `Mac`, in cycles after the last beat of a turn."""

    config: Config
    lanes: int

    @property
    def beats(self) -> int:
        return beat_count(self.config, self.lanes)

    @property
    def row_cycles(self) -> int:
        return self.beats * self.config.planes

    @property
    def operands(self) -> int:
        """x and w stand at the multipliers. The weights of many classes come from afar, in block RAM."""
        return 2 if self.config.planes == 1 else 3

    @cached_property
    def products(self) -> int:
        """The cycles from there to the beat's sum of products."""
        cycles = product_latency(self.config.input_format.width, self.config.weight_format.width, self.lanes)
        # One more cycle keeps the lookup of a weight out of the cycle that writes it.
        collides = (self.operands + cycles + 2 + self.beats) % self.row_cycles == 0
        return cycles + (self.row_cycles > 1 and collides)

    @property
    def partial(self) -> int:
        """The turn's total, before any correction."""
        return self.operands + self.products + 1

    @property
    def verdict(self) -> int:
        """The update is decided, and begins."""
        return self.partial + 1

    @property
    def score(self) -> int:
        """The exact score leaves."""
        return self.verdict + 1

    @property
    def stale_rows(self) -> int:
        """The rows that can follow an update too closely to see it."""
        return (self.beats - 1 + self.verdict) // self.row_cycles


@dataclass(frozen=True)
class BandStages:
    """The stages of the `ComputedBand`, which runs ahead of a `Mac` with these stages."""

    mac: Stages

    @property
    def pairs(self) -> int:
        """Pairs of lanes that share a multiplier. Pairing costs two sums a row, so a short band does not."""
        return self.mac.lanes // 2 if self.mac.stale_rows > 2 else 0

    @property
    def step_width(self) -> int:
        return signed_width(-self.mac.config.max_step, self.mac.config.max_step)

    @property
    def paired_width(self) -> int:
        """Of the two sums of a step and an input that a pair multiplies."""
        largest = self.mac.config.max_step - self.mac.config.input_format.min_code
        return signed_width(-largest, largest)

    @property
    def span(self) -> int:
        """The cycles between a row and the last one that misses its update."""
        return self.mac.stale_rows * self.mac.row_cycles

    @property
    def operands(self) -> int:
        """The cycles from the taps to the multipliers: the add of a pair, and the way to its DSP."""
        return 2 if self.pairs else 1

    @property
    def products(self) -> int:
        widths = (
            (self.paired_width,) * 2 if self.pairs else (self.step_width, self.mac.config.input_format.width)
        )
        cycles = product_latency(*widths, self.mac.lanes - self.pairs)
        return max(cycles, self.mac.partial - self.span)

    @property
    def entries(self) -> int:
        """From the last beat of that row: taps, operands, products, pairing undone, beats summed, sign."""
        return 1 + self.operands + self.products + 1 + (self.mac.beats > 1) + 1

    @property
    def lead(self) -> int:
        """How long rows wait on their way to the `Mac`, so that a turn meets its entries at `partial`."""
        return self.span + self.entries - self.mac.partial


@dataclass(frozen=True)
class Schedule:
    """The loop of a core that learns weights: fetch, band, `Mac`, verdict, and back to the fetch."""

    core: Core

    @cached_property
    def mac(self) -> Stages:
        return Stages(self.core.config, self.core.lanes)

    @cached_property
    def band(self) -> BandStages | None:
        return BandStages(self.mac) if self.core.line_rate and self.mac.stale_rows else None

    @property
    def lead(self) -> int:
        return self.band.lead if self.band else 0

    @property
    def wasted_rows(self) -> int:
        """The rows that are fetched between a row and the replay that its verdict starts."""
        return -(-(FETCH_CYCLES + self.lead + self.mac.verdict + 1) // self.mac.row_cycles)

    @property
    def queue_rows(self) -> int:
        """Room for the streamed rows in the loop, and for those that come before the sender can be held."""
        return 1 << ceil_log2(self.wasted_rows + 7)

    @property
    def results_in_flight(self) -> int:
        """The results that can still come once the output queue has asked for a pause."""
        planes = self.core.config.planes
        return 3 + (planes if planes > 1 and self.core.capacity else 0)  # a trace tells of every turn

    @property
    def result_latency(self) -> int:
        """From a streamed row's last beat to its result, in a core that has nothing else to do."""
        queue, winner, outlet = 1, self.core.config.planes > 1, 2
        return queue + self.mac.row_cycles + FETCH_CYCLES + self.lead + self.mac.score + winner + outlet
