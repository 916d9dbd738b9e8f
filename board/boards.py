"""The boards that Fixtron builds for. Their pins come from `amaranth-boards`, by the names given here."""

from dataclasses import dataclass

# A resource's name and number, and the name of a signal in it if it has several.
Resource = tuple[str, int] | tuple[str, int, str]


@dataclass(frozen=True)
class Board:
    """`platform` is a class in `amaranth_boards`, and `fitted` a list in it of resources that come attached.

    `clocks_mhz` are tried in turn, and the last is the oscillator's own. `loader` takes the bitstream's name.
    """

    title: str
    platform: str
    part: str
    clocks_mhz: tuple[int, ...]
    button: Resource
    busy: Resource
    converged: Resource
    error: Resource
    loader: str
    fitted: str | None = None
    held_high: Resource | None = None


def _ulx3s(size: int) -> Board:
    return Board(
        f"ULX3S {size}F",
        f"ulx3s.ULX3S_{size}F_Platform",
        f"ecp5-{size}k",
        clocks_mhz=(100, 75, 50, 25),
        button=("button_fire", 0),
        busy=("led", 1),
        converged=("led", 2),
        error=("led", 0),
        loader="openFPGALoader -b ulx3s",
        held_high=("esp32", 0, "gpio0"),  # or the board's ESP32 may restart it
    )


BOARDS = {
    "icebreaker": Board(
        "iCEBreaker",
        "icebreaker.ICEBreakerPlatform",
        "up5k",
        clocks_mhz=(30, 24, 18, 12),
        button=("button", 0),
        busy=("led_r", 1),
        converged=("led_g", 0),
        error=("led_r", 0),
        loader="iceprog",
        fitted="break_off_pmod",
    ),
    "ulx3s-25f": _ulx3s(25),
    "ulx3s-85f": _ulx3s(85),
}
