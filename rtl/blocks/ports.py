"""The payloads and interfaces that the blocks share."""

from amaranth import signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.numbers.config import Config


def beat_count(config: Config, lanes: int) -> int:
    return -(-config.features // lanes) if lanes else 1


def beat_layout(config: Config, lanes: int) -> data.StructLayout:
    """`lanes` features of a row, from feature `index * lanes` on. `tlast` rides along for the host."""
    return data.StructLayout(
        {
            "x": data.ArrayLayout(signed(config.input_format.width), lanes),
            "positive": 1,
            "tlast": 1,
            "index": range(beat_count(config, lanes)),
        }
    )


def pushed(payload: data.Layout) -> stream.Signature:
    """A stream whose receiver never stalls."""
    return stream.Signature(payload, always_ready=True)


def cursor_layout(rows: int) -> data.StructLayout:
    """A row number, and whether it is the last, worked out a cycle ahead."""
    return data.StructLayout({"row": range(rows), "last": 1})


class Access(wiring.Signature):
    """The host's way to one stored value. Everything holds still from `request` until `done`."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__(
            {
                "request": Out(1),
                "write": Out(1),
                "index": Out(range(count)),
                "write_data": Out(signed(width)),
                "done": In(1),
                "read_data": In(signed(width)),
            }
        )
