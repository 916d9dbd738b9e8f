"""What to build: a configuration of the arithmetic, and the choices that only hardware has."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..model.errors import FixtronError
from ..model.numbers.config import Config, require_choice, require_count
from .blocks.ports import beat_count
from .flow.keywords import KEYWORDS

KINDS = ("primal", "dual", "unit")
TRAIN, ONLINE, PREDICT = range(3)
MODES = {"primal": (TRAIN, ONLINE, PREDICT), "dual": (TRAIN, PREDICT), "unit": (ONLINE, PREDICT)}

DEFAULT_LANES = 16
MAX_LANES = 1024
MAX_FEATURES = 4096
MAX_ROWS = 1 << 20
MAX_STORED_BITS = 1 << 31
COUNTER_BITS = 64  # at 1 GHz these would fill in 584 years

# A result is one 32-bit word of flags and row number, then the score.
MISTAKE_BIT, PREDICTION_BIT, ROW_SHIFT = 0, 1, 8


@dataclass(frozen=True)
class Core:
    """`plan` builds one. `kind` is the primal trainer, the dual trainer, or the update unit alone."""

    config: Config
    kind: str
    lanes: int
    lookahead: bool
    name: str

    @property
    def beats(self) -> int:
        """Clock cycles that one row takes."""
        return beat_count(self.config, self.lanes)

    @property
    def modes(self) -> tuple[int, ...]:
        return MODES[self.kind]

    @property
    def capacity(self) -> int:
        """Rows that the core can store."""
        return 0 if self.kind == "unit" else self.config.capacity

    @property
    def weight_count(self) -> int:
        """The weights and the bias. A kernel core has the bias alone."""
        return self.config.features + 1 if self.config.degree == 1 else 1

    @property
    def field_bytes(self) -> int:
        """Bytes of one feature on `s_axis`: those of a C integer type."""
        return next(size for size in (1, 2, 4, 8) if 8 * size >= self.config.input_format.width)

    @property
    def beat_bytes(self) -> int:
        """Bytes of `s_axis_tdata`: the features, then the label."""
        return self.lanes * self.field_bytes + 1

    @property
    def beat_words(self) -> int:
        """32-bit words that hold `s_axis_tdata`."""
        return -(-self.beat_bytes // 4)

    @cached_property
    def result_words(self) -> int:
        """32-bit words of `m_axis_tdata`."""
        return 1 + -(-self.config.score_format.width // 32)


def plan(
    config: Config,
    *,
    kind: str | None = None,
    lanes: int | None = None,
    lookahead: bool | None = None,
    name: str = "fixtron",
) -> Core:
    """Check the hardware options, and choose those left out."""
    kind = kind or config.form
    require_choice("--core", kind, KINDS)
    if (kind == "dual") != (config.form == "dual"):
        raise FixtronError(f"a {kind} core cannot run the {config.form} form: leave out --form")
    if kind == "unit" and config.pocket:
        raise FixtronError("the update unit has no pocket: leave out --pocket, or use --core primal")
    if lookahead and kind != "primal":
        raise FixtronError(f"only the primal trainer looks ahead: leave out --lookahead for a {kind} core")
    _check_name(name)
    _check_size(config, kind)

    if lanes is None:
        beats = beat_count(config, DEFAULT_LANES)
        lanes = -(-config.features // beats)
    lanes = min(require_count("--lanes", lanes, MAX_LANES), config.features)
    if lookahead is None:
        lookahead = kind == "primal" and config.order == "cyclic" and _has_headroom(config)
    return Core(config, kind, lanes, lookahead, name)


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
    if kind == "unit":
        return
    if config.capacity > MAX_ROWS:
        raise FixtronError(f"a core stores at most {MAX_ROWS:,} rows, not {config.capacity:,}: use fewer")
    if config.capacity * config.features * config.input_format.width > MAX_STORED_BITS:
        raise FixtronError(
            f"{config.capacity:,} rows of {config.features:,} {config.input_format} features pass the "
            f"{MAX_STORED_BITS >> 23} MiB that a core may store: use fewer rows or a narrower --input-format"
        )
