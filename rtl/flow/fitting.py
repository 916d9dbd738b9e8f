"""What a design will need, known before it is synthesised, and the core that fits a part."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from amaranth import Fragment
from amaranth.hdl import MemoryInstance
from amaranth.hdl._ast import Operator

from ...model.errors import FixtronError
from ..blocks.ports import beat_count
from ..bus.axi import AxiCore
from ..core import Core
from .parts import NOUNS, Part

CHOICES = frozenset({"lanes", "lookahead", "capacity"})
CELLS_A_REGISTER_BIT = 1.4  # of an iCE40: placed cores take 1.3 to 1.5
ROUGHNESS = 1.15  # an estimate of the fabric must be this far over the part before a core is refused for it


@dataclass
class Needs:
    """Counts of the products of each two widths and the memories of each width and depth in a design."""

    products: Counter[tuple[int, int]] = field(default_factory=Counter)
    memories: Counter[tuple[int, int]] = field(default_factory=Counter)
    register_bits: int = 0

    @classmethod
    def of(cls, design: Any) -> "Needs":
        """Read from the elaborated design, so that it cannot drift from what is built."""
        needs = cls()
        needs._add(Fragment.get(design, None))
        return needs

    def _add(self, fragment: Fragment) -> None:
        if isinstance(fragment, MemoryInstance):
            self.memories[len(fragment._data[0]), fragment._data.depth] += 1
        for domain, statements in fragment.statements.items():
            if domain != "comb":
                self.register_bits += sum(map(len, statements._lhs_signals()))
            for statement in statements:  # each product goes straight into a register
                value = getattr(statement, "rhs", None)
                if isinstance(value, Operator) and value.operator == "*":
                    a, b = (len(x) + (value.shape().signed > x.shape().signed) for x in value.operands)
                    self.products[a, b] += 1
        for child, *_ in fragment.subfragments:
            self._add(child)

    @property
    def memory_bits(self) -> int:
        return sum(width * depth * count for (width, depth), count in self.memories.items())

    def on(self, part: Part) -> dict[str, int]:
        """Close for DSPs and block RAMs, and rough for the fabric."""
        dsps = sum(count * _dsps(part, a, b) for (a, b), count in self.products.items())
        brams = sum(count * _brams(part, *shape) for shape, count in self.memories.items())
        if "logic_cells" in part.holds:
            return {
                "dsps": dsps,
                "brams": brams,
                "logic_cells": int(self.register_bits * CELLS_A_REGISTER_BIT),
            }
        return {"dsps": dsps, "brams": brams, "ffs": self.register_bits}

    def excess(self, part: Part, lenient: bool = False) -> dict[str, int]:
        """What it needs of each resource that the part has too little of."""
        return {
            resource: count
            for resource, count in self.on(part).items()
            if count
            > part.holds[resource] * (ROUGHNESS if lenient and resource not in ("dsps", "brams") else 1)
        }


def _dsps(part: Part, a: int, b: int) -> int:
    def pieces(width: int) -> list[int]:
        return [min(part.dsp_width, width - low) for low in range(0, width, part.dsp_width)]

    return sum(min(i, j) >= 2 and i + j >= part.narrowest_product for i in pieces(a) for j in pieces(b))


def _brams(part: Part, width: int, depth: int) -> int:
    def tiles(shape: tuple[int, int]) -> int:
        return -(-width // shape[0]) * -(-depth // shape[1])

    blocks = min(map(tiles, part.ram_shapes))
    return blocks if tiles(part.small_ram) > blocks * part.small_rams_a_block else 0


def _fewest_brams(core: Core, part: Part, rows: int) -> int:
    """What the rows and the weights would take with no bit wasted."""
    config = core.config
    bits = min(rows, core.capacity) * config.features * config.input_format.width
    bits += config.planes * core.weight_count * config.weight_format.width
    return bits // max(width * depth for width, depth in part.ram_shapes)


def fit(
    core: Core,
    part: Part,
    free: Collection[str],
    rows: int,
    design: Callable[[Core], Any] = AxiCore,
    others: dict[str, Part] | None = None,
) -> Core:
    """The quickest core that should fit, where only the `free` ones of `CHOICES` may change.

    It stores `rows` rows at least. A refusal names what would fit, such as the key of one of `others`.
    """
    if not part.holds:
        return core
    needs = cache(lambda each: Needs.of(design(each)))

    def search(core: Core, part: Part, free: Collection[str]) -> tuple[Core, dict[str, int]]:
        """The first core that fits, or else the leanest and its excess."""
        most_lanes = core.lanes if _fewest_brams(core, part, rows) <= part.holds["brams"] else 0
        for each in _leaner(core, free, rows):
            if each.lanes <= most_lanes:
                if not (excess := needs(each).excess(part)):
                    return each, {}
                if "dsps" in excess:  # no need to try the lanes between
                    most_lanes = part.holds["dsps"] * each.lanes // excess["dsps"] + 1
                    most_lanes = min(most_lanes, each.lanes - 1)
        return each, needs(each).excess(part, lenient=True)

    found, excess = search(core, part, free)
    if not excess:
        return found
    if core.line_rate and not search(replace(core, line_rate=False, lookahead=False), part, free)[1]:
        remedy = "leave out --line-rate"
    elif named := next((n for n in _named(free) if not search(core, part, {*free, *n})[1]), None):
        remedy = "leave out " + " and ".join(f"--{name}" for name in named)
    else:
        fewer = "rows or features" if core.capacity and "brams" in excess else "features"
        remedy = f"use fewer {fewer}, or narrower formats"
        for option, other in (others or {}).items():
            if other.holds and not search(core, other, free)[1]:
                remedy = f"choose {option}, or {remedy}"
                break
    resource, count = next(iter(excess.items()))
    raise FixtronError(
        f"the core needs about {count:,} {NOUNS[resource]} and the {part.title} has "
        f"{part.holds[resource]:,}: {remedy}"
    )


def _named(free: Collection[str]) -> list[list[str]]:
    """The choices that the user made: each alone, and then all."""
    named = sorted(CHOICES.difference(free))
    return [[name] for name in named] + [named] * (len(named) > 1)


def _leaner(core: Core, free: Collection[str], rows: int) -> Iterator[Core]:
    """From the core itself downwards. Spare rows go first, then look-ahead, and then lanes."""
    config = core.config
    lanes = range(core.lanes, 0, -1) if "lanes" in free else ()
    evenly = [-(-config.features // beat_count(config, count)) for count in lanes]
    may_replay = "lookahead" in free and not core.line_rate
    may_shrink = "capacity" in free and rows < core.capacity
    for count in dict.fromkeys([core.lanes, *evenly]):
        for lookahead in dict.fromkeys([core.lookahead, core.lookahead and not may_replay]):
            for each in [config, replace(config, capacity=rows)] if may_shrink else [config]:
                yield replace(core, config=each, lanes=count, lookahead=lookahead)
