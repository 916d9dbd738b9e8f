"""The core that a board holds, as its own registers describe it."""

from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from ..model.errors import FixtronError
from ..model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS, Config
from ..model.numbers.formats import Format
from ..rtl.bus.codec import from_words
from ..rtl.bus.register_map import RegisterMap
from ..rtl.bus.registers import Access, Register, Window
from ..rtl.core import KINDS, Core, plan
from ..sim.stimulus.streaming import starting_at
from .link import Link, Refused, read


def read_registers(link: Link, registers: list[Register]) -> dict[str, dict[str, int]]:
    words = link.do(chain.from_iterable(read(register.offset) for register in registers)).tolist()
    return {register.name: register.unpack(word) for register, word in zip(registers, words, strict=True)}


def read_values(link: Link, addresses: np.ndarray, words: int) -> list[int]:
    """The signed values of so many words each."""
    return from_words(link.do(chain.from_iterable(map(read, addresses))).reshape(-1, words))


def read_window(link: Link, window: Window, count: int | None = None) -> list[int]:
    return read_values(link, window.addresses(count), window.words)


def read_core(link: Link) -> Core:
    """The core must be fresh from reset, so that it has its built margin and its starting weights."""
    any_core = plan(Config(1, 1, Format(1, 0), Format(1, 0)))  # all have their constants in the same places
    try:
        found = read_registers(link, _constants(any_core))
        start, words = found["margin_start"]["value"], found["margin_layout"]["words"]
        (margin,) = read_values(link, start + 4 * np.arange(words), words)
        core = _core(found, margin)
        is_known = found == {register.name: register.unpack(register.reset) for register in _constants(core)}
    except (Refused, ValueError, IndexError):
        is_known = False
    if not is_known:
        raise FixtronError(
            f"the core on {link.port} is not one that this Fixtron builds: run fixtron bitstream again"
        )
    if core.kind == "dual":
        return core
    weights = read_window(link, RegisterMap(core).windows["weights"])
    return replace(core, config=starting_at(core.config, weights)) if any(weights) else core


def _constants(core: Core) -> list[Register]:
    return [
        register for register in RegisterMap(core).registers.values() if register.access == Access.CONSTANT
    ]


def _core(found: dict[str, dict[str, int]], margin: int) -> Core:
    word = {name: fields["value"] for name, fields in found.items() if "value" in fields}
    build, shape, formats, weights = (found[name] for name in ("build", "shape", "formats", "weights_layout"))
    kind = KINDS[build["kind"]]
    config = Config(
        shape["features"],
        word["capacity"] or 1,
        Format(formats["input_integer"], formats["input_fraction"]),
        Format(weights["width"] - weights["fraction"], weights["fraction"]),
        form="dual" if kind == "dual" else "primal",
        degree=build["degree"],
        order=ORDERS[build["order"]],
        rate=Fraction(word["rate"], 1 << build["rate_shift"]),
        bias_rate=Fraction(word["bias_rate"], 1 << build["bias_rate_shift"]),
        rounding=ROUNDINGS[build["rounding"]],
        overflow=OVERFLOWS[build["overflow"]],
        max_epochs=word["built_epochs"],
        pocket=bool(build["pocket"]),
        update_margin=Fraction(margin, 1 << found["scores"]["fraction"]),
        classes=word["classes"],
    )
    lookahead, line_rate = bool(build["lookahead"]), bool(build["line_rate"])
    return Core(config, kind, shape["lanes"], lookahead, "fixtron", line_rate, word["stream_bits"] or None)
