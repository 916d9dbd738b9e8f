"""The register table. The hardware, the C header, the datasheet and the stimulus are all made from it."""

from dataclasses import dataclass, replace
from itertools import accumulate

from ...model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from ...model.numbers.formats import Format, fraction_bits
from ..core import KINDS, Core

IDENTITY = int.from_bytes(b"FXT1")
MODE_NAMES = ("train", "online", "predict")
MIN_ADDRESS_BITS = 12


@dataclass(frozen=True)
class Field:
    """`reset` is the value after reset, and for ever in a constant. `choices` name the values from 0."""

    name: str
    width: int
    meaning: str
    reset: int = 0
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Register:
    """32 bits, with its fields packed from bit 0.

    `access` is `constant`, `read`, `read-write`, `command` (ones act) or `clear` (ones clear).
    """

    name: str
    offset: int
    access: str
    fields: tuple[Field, ...]

    @property
    def shifts(self) -> dict[str, int]:
        starts = accumulate((field.width for field in self.fields), initial=0)
        return {field.name: start for field, start in zip(self.fields, starts, strict=False)}

    @property
    def is_word(self) -> bool:
        return len(self.fields) == 1 and self.fields[0].width == 32

    def pack(self, **values: int) -> int:
        return sum(value << self.shifts[name] for name, value in values.items())

    def unpack(self, word: int) -> dict[str, int]:
        return {field.name: word >> self.shifts[field.name] & (1 << field.width) - 1 for field in self.fields}

    @property
    def reset(self) -> int:
        return self.pack(**{field.name: field.reset for field in self.fields})


@dataclass(frozen=True)
class Window:
    """`count` signed values of `words` words each, low word first. Writing the last word stores a value."""

    name: str
    count: int
    format: Format
    writable: bool
    meaning: str
    offset: int = 0

    @property
    def access(self) -> str:
        return "read-write" if self.writable else "read"

    @property
    def words(self) -> int:
        return 1 << ((self.format.width - 1) // 32).bit_length()

    @property
    def size(self) -> int:
        """Bytes that it spans. A power of two, so that the top address bits select it."""
        return 4 * self.words << (self.count - 1).bit_length()

    def address(self, index: int, word: int = 0) -> int:
        return self.offset + 4 * (index * self.words + word)


class RegisterMap:
    """The registers of one core by name, as `registers["status"]`, and its `windows`."""

    def __init__(self, core: Core) -> None:
        table = _table(core)
        self.registers = {
            name: Register(name, 4 * slot, access, tuple(fields))
            for slot, (name, access, fields) in enumerate(table)
        }
        config = core.config
        weights = "The weights, then the bias." if config.degree == 1 else "The bias."
        windows = [Window("weights", core.weight_count, config.weight_format, core.kind != "dual", weights)]
        if core.kind == "dual":
            windows.append(Window("alphas", core.capacity, config.alpha_format, False, "Each row's alpha."))
        self.windows: dict[str, Window] = {}
        end = 0x100
        for window in windows:
            offset = -(-end // window.size) * window.size
            self.windows[window.name] = replace(window, offset=offset)
            end = offset + window.size
        self.address_bits = max(MIN_ADDRESS_BITS, (end - 1).bit_length())

    def __getitem__(self, name: str) -> Register:
        return self.registers[name]


def _table(core: Core) -> list[tuple[str, str, list[Field]]]:
    config, x, w = core.config, core.config.input_format, core.config.weight_format

    def choice(name: str, width: int, meaning: str, choices: tuple[str, ...], chosen: str) -> Field:
        return Field(name, width, meaning, choices.index(chosen), choices)

    def word(name: str, access: str, meaning: str, reset: int = 0) -> tuple[str, str, list[Field]]:
        return name, access, [Field("value", 32, meaning, reset)]

    def flags(**meanings: str) -> list[Field]:
        return [Field(name, 1, meaning) for name, meaning in meanings.items()]

    epochs = f"1 to {config.max_epochs:,}" if core.kind == "dual" else "1 or more"
    counters = {
        "checks": "Rows checked in this run",
        "updates": "Updates in this run",
        "overflows": "Updates in which a weight or the bias left its range",
    }
    return [
        word("id", "constant", 'The letters "FXT1".', IDENTITY),
        (
            "build",
            "constant",
            [
                choice("kind", 2, "The kind of core.", KINDS, core.kind),
                Field("degree", 2, "The kernel's degree.", config.degree),
                choice("rounding", 3, "How a step is rounded.", ROUNDINGS, config.rounding),
                choice(
                    "overflow", 1, "What a weight does at the end of its range.", OVERFLOWS, config.overflow
                ),
                Field("lookahead", 1, "The core has Gram look-ahead.", core.lookahead),
                Field("pocket", 1, "Training ends with the pocket weights.", config.pocket),
                Field("rate_shift", 6, "The rate is RATE over 2 to this power.", fraction_bits(config.rate)),
                Field("bias_rate_shift", 6, "Likewise for BIAS_RATE.", fraction_bits(config.bias_rate)),
            ],
        ),
        (
            "shape",
            "constant",
            [
                Field("features", 16, "Features in a row.", config.features),
                Field("lanes", 16, "Features in a beat.", core.lanes),
            ],
        ),
        word("capacity", "constant", "Rows that can be stored.", core.capacity),
        (
            "formats",
            "constant",
            [
                Field("input_integer", 8, "Integer bits of an input, with the sign.", x.integer_bits),
                Field("input_fraction", 8, "Fraction bits of an input.", x.fraction_bits),
                Field("weight_integer", 8, "Integer bits of a weight, with the sign.", w.integer_bits),
                Field("weight_fraction", 8, "Fraction bits of a weight.", w.fraction_bits),
            ],
        ),
        word("rate", "constant", "The numerator of the rate.", config.rate.numerator),
        word("bias_rate", "constant", "The numerator of the bias rate.", config.bias_rate.numerator),
        word("rows", "read", "Rows stored now."),
        (
            "control",
            "command",
            flags(
                start="Zero the counters and run in the set mode.",
                stop="End the run early, or end a stream after the present row. Allowed while busy.",
                clear_weights="Go back to the starting weights.",
                clear_rows="Forget the stored rows.",
            ),
        ),
        (
            "setup",
            "read-write",
            [
                choice("mode", 2, "What START does.", MODE_NAMES, MODE_NAMES[core.modes[0]]),
                choice("order", 2, "Where training goes after a mistake.", ORDERS, config.order),
                Field("trace", 1, "Send each mistake of training to m_axis."),
            ],
        ),
        word(
            "max_epochs",
            "read-write",
            f"Training stops after this many checks a row: {epochs}.",
            config.max_epochs,
        ),
        (
            "status",
            "read",
            flags(
                busy="A run is under way.",
                converged="The last run converged.",
                limit="The last run stopped at MAX_EPOCHS.",
                overflow="OVERFLOWS is not zero.",
                error="A bit of ERRORS is set.",
            ),
        ),
        ("interrupt", "clear", flags(done="A run has ended. Drives irq. START clears it too.")),
        (
            "errors",
            "clear",
            flags(
                too_many_rows="A row past CAPACITY was dropped.",
                short_row="A row was dropped because tlast or a command cut it short.",
                no_rows="START found no rows to use, so the run ended at once.",
                busy="An access was refused because a run was under way.",
                unmapped="An access was refused because its address takes no such access.",
                bad_value="A write was refused for its value, or for not writing all four bytes.",
            ),
        ),
        *(
            word(f"{name}_{half}", "read", f"{meaning}, {half} word.")
            for name, meaning in counters.items()
            for half in ("low", "high")
        ),
    ]
