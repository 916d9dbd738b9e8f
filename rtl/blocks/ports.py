"""The payloads and interfaces that the blocks share."""

from typing import Any, Self

from amaranth import signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config


def beat_count(config: Config, lanes: int) -> int:
    return -(-config.features // lanes) if lanes else 1


def lanes_layout(config: Config, lanes: int) -> data.ArrayLayout:
    return data.ArrayLayout(signed(config.input_format.width), lanes)


def labelled_layout(config: Config, lanes: int) -> data.StructLayout:
    """`lanes` features of a row, from feature `index * lanes` on.

    `label` is the class number, where +1 is 1. `stray` marks a label that is no class.
    """
    return data.StructLayout(
        {
            "x": lanes_layout(config, lanes),
            "label": range(config.classes),
            "stray": int(config.planes > 1),
            "tlast": 1,
            "index": range(beat_count(config, lanes)),
        }
    )


def beat_layout(config: Config, lanes: int) -> data.StructLayout:
    """The same features in one *turn*: a row's meeting with the weights of one `plane`.

    Two classes share one plane. More have one each, and a row is `positive` in the turn of its own class.
    """
    return data.StructLayout(
        {
            "x": lanes_layout(config, lanes),
            "positive": 1,
            "index": range(beat_count(config, lanes)),
            "plane": range(config.planes),
        }
    )


def pushed(payload: data.Layout) -> stream.Signature:
    """A stream whose receiver never stalls."""
    return stream.Signature(payload, always_ready=True)


def cursor_layout(rows: int) -> data.StructLayout:
    """A row number, and whether it is the last, worked out a cycle ahead."""
    return data.StructLayout({"row": range(rows), "last": 1})


class Repeated(wiring.Component):
    """A component that follows from its arguments alone, so that a thousand alike are exported once."""

    _arguments: tuple[Any, ...]

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        self = super().__new__(cls, src_loc_at=1)
        self._arguments = args, keywords
        return self

    def is_built_like(self, other: Any) -> bool:
        return type(other) is type(self) and other._arguments == self._arguments


class HostPort(wiring.Signature):
    """The host's way to one stored value. Everything holds still from `request` until `done`."""

    def __init__(self, count: int, width: int, planes: int = 1) -> None:
        super().__init__(
            {
                "request": Out(1),
                "write": Out(1),
                "plane": Out(range(planes)),
                "index": Out(range(count)),
                "write_data": Out(signed(width)),
                "done": In(1),
                "read_data": In(signed(width)),
            }
        )
