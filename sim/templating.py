"""The harnesses and the bundle's text files, filled in for one core."""

import string
from pathlib import Path
from typing import Any

import jinja2
from amaranth.lib.wiring import In

from ..rtl.bus.axi import port_list
from ..rtl.bus.codec import Codec
from ..rtl.bus.register_map import RegisterMap
from ..rtl.core import Core
from . import records
from .stimulus.commands import Op

TEMPLATES = sorted(Path(__file__).parent.glob("*/templates"))

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def _inert(text: str) -> str:
    """Users' text, with escapes for all that could end a comment, a code span or a cell, or open a tag."""
    return "".join(c if c.isprintable() and c not in "`*<|\\" else f"\\u{ord(c):04x}" for c in text)


def _c_string(text: str) -> str:
    """Users' text as a C literal. Three octal digits end an escape, whatever follows it."""
    plain = (string.ascii_letters + string.digits + " +-._").encode()
    encoded = text.encode(errors="backslashreplace")
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in encoded) + '"'


_environment.filters["inert"] = _inert
_environment.filters["c_string"] = _c_string
_environment.filters["hex_float"] = lambda value: float(value).hex()
_environment.filters["ascii"] = lambda text: text.encode("ascii", "backslashreplace").decode()


def render(template: str, core: Core, **values: Any) -> str:
    ports = port_list(core)
    return _environment.get_template(template).render(
        core=core,
        port_list=ports,
        inputs=[name for name, port in ports.items() if port.flow == In],
        address_bits=RegisterMap(core).address_bits,
        codec=Codec(core),
        ops=list(Op),
        records=records,
        **values,
    )
