"""The plain register bus. A bridge from any other bus stands in front of it."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class Bus(wiring.Signature):
    """One word at a time. The rest holds still from the `request` pulse until the `done` pulse.

    `strobes` are the bytes that a write sets. `refused` and `read_data` count with `done`.
    """

    def __init__(self, address_bits: int) -> None:
        asks = {"request": 1, "write": 1, "address": address_bits, "write_data": 32, "strobes": 4}
        answers = {"done": 1, "refused": 1, "read_data": 32}
        super().__init__({k: Out(v) for k, v in asks.items()} | {k: In(v) for k, v in answers.items()})
