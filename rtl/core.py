"""What to build: a configuration of the arithmetic, and the choices that only hardware has."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypedDict

from ..model.errors import FixtronError
from ..model.numbers.config import ORDERS, Config, require_choice, require_count
from .blocks.ports import beat_count
from .flow.keywords import KEYWORDS

KINDS = ("primal", "dual", "unit", "predict")
TRAIN, ONLINE, PREDICT = range(3)
MODE_NAMES = ("train", "online", "predict")
MODES = {
    "primal": (TRAIN, ONLINE, PREDICT),
    "dual": (TRAIN, PREDICT),
    "unit": (ONLINE, PREDICT),
    "predict": (PREDICT,),
}

DEFAULT_LANES = 16
MAX_LANES = 1024
STREAM_BITS = (32, 64, 128, 256, 512, 1024)
MAX_FEATURES = 4096
MAX_ROWS = 1 << 20
MAX_STORED_BITS = 1 << 31
MAX_MARGIN_BITS = 511
LABEL_BITS = 8
MAX_CLASSES = 1 << LABEL_BITS
COUNTER_BITS = 64  # at 1 GHz these would fill in 584 years


@dataclass(frozen=True)
class Core:
    """`plan` builds one. `kind` is the primal trainer, the dual trainer, the update unit, or a predictor.

    With `line_rate`, look-ahead computes its band from the rows in flight, where it would have stored it.
    With `stream_bits`, both streams have that width and carry padded rows and results.
    """

    config: Config
    kind: str
    lanes: int
    lookahead: bool
    name: str
    line_rate: bool = False
    stream_bits: int | None = None

    @property
    def beats(self) -> int:
        """Clock cycles that one row takes to arrive."""
        return beat_count(self.config, self.lanes)

    @property
    def row_cycles(self) -> int:
        """Clock cycles that it takes to meet the weights of every plane."""
        return self.beats * self.config.planes

    @property
    def modes(self) -> tuple[int, ...]:
        return MODES[self.kind]

    @property
    def learns(self) -> bool:
        return self.kind != "predict"

    @property
    def capacity(self) -> int:
        """Rows that the core can store."""
        return self.config.capacity if TRAIN in self.modes else 0

    @property
    def orders(self) -> tuple[str, ...]:
        """Each class would go back to row 0 at its own time, so many classes share only the cyclic order."""
        return ORDERS if self.config.planes == 1 else ORDERS[:1]

    @property
    def weight_count(self) -> int:
        """The weights and the bias of one plane. A kernel core has the bias alone."""
        return self.config.features + 1 if self.config.degree == 1 else 1


class CoreOptions(TypedDict, total=False):
    """The options of `plan` that every command which builds a core passes on."""

    kind: str | None
    lanes: int | None
    lookahead: bool | None
    line_rate: bool
    stream_bits: int | None


def plan(
    config: Config,
    *,
    kind: str | None = None,
    lanes: int | None = None,
    lookahead: bool | None = None,
    line_rate: bool = False,
    stream_bits: int | None = None,
    name: str = "fixtron",
) -> Core:
    """Check the hardware options, and choose those left out."""
    kind = kind or config.form
    require_choice("--core", kind, KINDS)
    if (kind == "dual") != (config.form == "dual"):
        raise FixtronError(f"a {kind} core cannot run the {config.form} form: leave out --form")
    if kind == "predict":
        config = replace(config, pocket=False, update_margin=Fraction(0), order=ORDERS[0])
    _check_rule(config, kind)
    _check_look_ahead(config, kind, lookahead, line_rate)
    _check_name(name)
    _check_size(config, kind)
    if stream_bits is not None and stream_bits not in STREAM_BITS:
        raise FixtronError(f"--stream-bits must be a power of two from 32 to 1,024, not {stream_bits!r}")

    if lanes is None:
        beats = beat_count(config, DEFAULT_LANES)
        lanes = -(-config.features // beats)
    lanes = min(require_count("--lanes", lanes, MAX_LANES), config.features)
    if lanes > most_lanes(config):
        raise FixtronError(
            f"inputs of over 32 bits leave room for {most_lanes(config):,} --lanes: use no more"
        )
    if lookahead is None:
        can_store_band = kind == "primal" and config.order == "cyclic" and config.planes == 1
        lookahead = line_rate or (can_store_band and _has_headroom(config))
    return Core(config, kind, lanes, bool(lookahead), name, bool(line_rate), stream_bits and int(stream_bits))


def most_lanes(config: Config) -> int:
    """A beat and its label must stay within the 65,536 bits that every Verilog tool takes in a vector."""
    return MAX_LANES - (config.input_format.width > 32)


def _check_rule(config: Config, kind: str) -> None:
    if kind == "unit" and config.pocket:
        raise FixtronError("the update unit has no pocket: leave out --pocket, or use --core primal")
    if config.planes == 1:
        return
    refused = {
        "--form dual": kind == "dual",
        f"--order {config.order}": config.order != ORDERS[0],
        "--pocket": config.pocket,
    }
    for option in filter(refused.get, refused):
        raise FixtronError(
            f"hardware learns {config.classes} classes only in the primal form, in cyclic order and with no "
            f"pocket: leave out {option}, or train one class against the rest with --positive"
        )


def _check_look_ahead(config: Config, kind: str, lookahead: bool | None, line_rate: bool) -> None:
    if line_rate and kind not in ("primal", "unit"):
        raise FixtronError(f"--line-rate is for a primal or unit core: leave it out for a {kind} core")
    if line_rate and lookahead is False:
        raise FixtronError("--line-rate is a kind of look-ahead: leave out --no-lookahead")
    if lookahead and not line_rate and (kind != "primal" or config.planes > 1):
        instead = ", or use --line-rate" * (kind in ("primal", "unit"))
        raise FixtronError(
            f"only a two-class primal trainer stores a look-ahead band: leave out --lookahead{instead}"
        )


def _has_headroom(config: Config) -> bool:
    """Look-ahead pays only while a pipeline's worth of steps cannot overflow a weight."""
    return 32 * max(config.max_step, int(config.bias_scale)) <= config.weight_format.max_code + 1


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,63}", name):
        raise FixtronError(
            f"--name {name!r} is not a module name: start with a letter, then use up to 63 letters and "
            "digits, with single underscores between them"
        )
    if name in KEYWORDS:
        raise FixtronError(f"--name {name} is a Verilog keyword: choose another")
    if re.fullmatch(r"clk|rst|irq|[sm]_axi[sl]_\w+", name):  # Verilator refuses a top named after its port
        raise FixtronError(f"--name {name} is kept for the core's ports: choose another")


def _check_size(config: Config, kind: str) -> None:
    if config.features > MAX_FEATURES:
        raise FixtronError(f"a core takes at most {MAX_FEATURES:,} features, not {config.features:,}")
    if config.classes > MAX_CLASSES:
        raise FixtronError(f"a core tells at most {MAX_CLASSES} classes apart, not {config.classes:,}")
    if config.raw_margin.bit_length() > MAX_MARGIN_BITS:
        raise FixtronError(f"a core's margin has at most {MAX_MARGIN_BITS} bits: lower --update-margin")
    if TRAIN not in MODES[kind]:
        return
    if config.capacity > MAX_ROWS:
        raise FixtronError(f"a core stores at most {MAX_ROWS:,} rows, not {config.capacity:,}: use fewer")
    if config.capacity * config.features * config.input_format.width > MAX_STORED_BITS:
        raise FixtronError(
            f"{config.capacity:,} rows of {config.features:,} {config.input_format} features pass the "
            f"{MAX_STORED_BITS >> 23} MiB that a core may store: use fewer rows or a narrower --input-format"
        )
