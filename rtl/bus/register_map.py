"""The register table. The hardware, the C header, the datasheet and the stimulus are all made from it."""

from dataclasses import replace

from ...model.numbers.config import ORDERS, OVERFLOWS, ROUNDINGS
from ...model.numbers.formats import Format, fraction_bits
from ..core import KINDS, MODE_NAMES, Core
from .codec import Codec
from .registers import Access, Field, Register, Window

IDENTITY = int.from_bytes(b"FXT1")
MIN_ADDRESS_BITS = 12
REGISTER_ROWS = 2  # that ROW can hold: one is written while the other leaves

# No offset may ever move: drivers and exported headers hold them.
TABLE_BYTES, MARGIN_OFFSET, WINDOWS_OFFSET = 0xC0, 0xC0, 0x100
WINDOW_DESCRIPTIONS = {"margin": 0x80, "weights": 0x88, "alphas": 0x90}
COUNTERS = {
    "checks": (0x38, "Rows checked in this run"),
    "updates": (0x40, "Updates in this run, summed over the classes"),
    "overflows": (0x48, "Updates in which a weight or the bias left its range"),
    "stalls": (0x50, "Cycles of this stream in which the core held tready low of its own accord"),
}


class RegisterMap:
    """The registers of one core by name, as `registers["status"]`, and its `windows`."""

    def __init__(self, core: Core) -> None:
        config = core.config
        margin = Format.holding(0, config.raw_margin, 0)
        meaning = f"The update margin as a score code, from 0 to the {config.raw_margin} that it resets to."
        self.windows = {"margin": Window("margin", 1, margin, True, meaning, MARGIN_OFFSET)}

        meaning = "The weights, then the bias." if config.degree == 1 else "The bias."
        is_dual = core.kind == "dual"
        windows = [
            Window("weights", core.weight_count, config.weight_format, not is_dual, meaning, 0, config.planes)
        ]
        if is_dual:
            windows.append(Window("alphas", core.capacity, config.alpha_format, False, "Each row's alpha."))
        end = WINDOWS_OFFSET
        for window in windows:
            offset = -(-end // window.size) * window.size
            self.windows[window.name] = replace(window, offset=offset)
            end = offset + window.size
        self.address_bits = max(MIN_ADDRESS_BITS, (end - 1).bit_length())

        table = [*_description(core), *_layouts(core, self.windows), *_controls(core), *_queues(core)]
        self.registers = {register.name: register for register in sorted(table, key=lambda r: r.offset)}

    def __getitem__(self, name: str) -> Register:
        return self.registers[name]

    def holds(self, address: int) -> bool:
        in_table = any(register.offset == address for register in self.registers.values())
        return in_table or any(window.holds(address) for window in self.windows.values())


def _word(offset: int, name: str, access: Access, meaning: str, reset: int = 0) -> Register:
    return Register(offset, name, (Field("value", access, 32, meaning, reset),))


def _flags(offset: int, name: str, access: Access, /, **meanings: str) -> Register:
    return Register(
        offset, name, tuple(Field(flag, access, 1, meaning) for flag, meaning in meanings.items())
    )


def _choice(
    name: str, access: Access, width: int, meaning: str, choices: tuple[str, ...], chosen: str
) -> Field:
    return Field(name, access, width, meaning, choices.index(chosen), choices)


def _description(core: Core) -> list[Register]:
    """What was built."""
    config, x, w, fixed = core.config, core.config.input_format, core.config.weight_format, Access.CONSTANT
    build = (
        _choice("kind", fixed, 2, "The kind of core.", KINDS, core.kind),
        Field("degree", fixed, 2, "The kernel's degree.", config.degree),
        _choice("rounding", fixed, 3, "How a step is rounded.", ROUNDINGS, config.rounding),
        _choice(
            "overflow", fixed, 1, "What a weight does at the end of its range.", OVERFLOWS, config.overflow
        ),
        Field("lookahead", fixed, 1, "The core has Gram look-ahead.", core.lookahead),
        Field("pocket", fixed, 1, "Training ends with the pocket weights.", config.pocket),
        Field("rate_shift", fixed, 6, "The rate is RATE over 2 to this power.", fraction_bits(config.rate)),
        Field("bias_rate_shift", fixed, 6, "Likewise for BIAS_RATE.", fraction_bits(config.bias_rate)),
        Field("line_rate", fixed, 1, "Look-ahead serves streams too.", core.line_rate),
        _choice("order", fixed, 2, "What SETUP.ORDER resets to.", ORDERS, config.order),
    )
    shape = (
        Field("features", fixed, 16, "Features in a row.", config.features),
        Field("lanes", fixed, 16, "Features in a beat.", core.lanes),
    )
    formats = (
        Field("input_integer", fixed, 8, "Integer bits of an input, with the sign.", x.integer_bits),
        Field("input_fraction", fixed, 8, "Fraction bits of an input.", x.fraction_bits),
        Field("weight_integer", fixed, 8, "Integer bits of a weight, with the sign.", w.integer_bits),
        Field("weight_fraction", fixed, 8, "Fraction bits of a weight.", w.fraction_bits),
    )
    return [
        _word(0x00, "id", fixed, 'The letters "FXT1".', IDENTITY),
        Register(0x04, "build", build),
        Register(0x08, "shape", shape),
        _word(0x0C, "capacity", fixed, "Rows that can be stored.", core.capacity),
        Register(0x10, "formats", formats),
        _word(0x14, "rate", fixed, "The numerator of the rate.", config.rate.numerator),
        _word(0x18, "bias_rate", fixed, "The numerator of the bias rate.", config.bias_rate.numerator),
        _word(0x58, "classes", fixed, "Classes that the core tells apart.", config.classes),
        _word(0x78, "built_epochs", fixed, "What MAX_EPOCHS resets to.", config.max_epochs),
    ]


def _layouts(core: Core, windows: dict[str, Window]) -> list[Register]:
    """How scores, rows, results and windows are laid out, for a host that has no header."""
    codec, score, fixed = Codec(core), core.config.score_format, Access.CONSTANT
    scores = (
        Field("width", fixed, 16, "Bits of a score, with the sign.", score.width),
        Field("fraction", fixed, 16, "Fraction bits of a score.", score.fraction_bits),
    )
    sizes = (
        Field("row_words", fixed, 16, "Writes to ROW that make a row.", codec.row_words),
        Field("result_words", fixed, 8, "Reads of RESULT that make a result.", codec.result_words),
        Field("code_bytes", fixed, 8, "Bytes of a code in a row.", codec.field_bytes),
    )
    meaning = "The width of both streams, or 0 if a beat is its lanes and a label."
    table = [Register(0x5C, "scores", scores), Register(0x70, "sizes", sizes)]
    table.append(_word(0x74, "stream_bits", fixed, meaning, core.stream_bits or 0))
    for name, offset in WINDOW_DESCRIPTIONS.items():
        w = windows.get(name)
        layout = (
            Field("width", fixed, 10, "Bits of a value, with the sign.", w.format.width if w else 0),
            Field("fraction", fixed, 10, "Its fraction bits.", w.format.fraction_bits if w else 0),
            Field("words", fixed, 6, "Its words.", w.words if w else 0),
            Field(
                "stride_shift",
                fixed,
                6,
                "Classes lie 2 to this power bytes apart.",
                w.stride.bit_length() - 1 if w else 0,
            ),
        )
        meaning = f"The offset of {name.upper()}" + ", or 0 if the core has none" * (name == "alphas") + "."
        table.append(_word(offset, f"{name}_start", fixed, meaning, w.offset if w else 0))
        table.append(Register(offset + 4, f"{name}_layout", layout))
    return table


def _queues(core: Core) -> list[Register]:
    """Rows in and results out. An adapter reads both halves of 64 bits, so 0x6C must stay empty."""
    room = REGISTER_ROWS if core.capacity else 0
    levels = (
        Field("room", Access.READ, 2, "Rows that ROW can take, a half-written one included.", room),
        Field("waiting", Access.READ, 8, "Words of the oldest result that RESULT has yet to give."),
    )
    return [
        _word(0x60, "row", Access.PUSH, "The next word of a row: its codes, a label byte, then padding."),
        Register(0x64, "levels", levels),
        _word(0x68, "result", Access.POP, "The next word of a result."),
    ]


def _controls(core: Core) -> list[Register]:
    """What runs it, and what it tells of a run."""
    config, setting = core.config, Access.READ_WRITE
    setup = (
        _choice("mode", setting, 2, "What the next START does.", MODE_NAMES, MODE_NAMES[core.modes[0]]),
        _choice("order", setting, 2, "Where training goes after an update.", ORDERS, config.order),
        Field("trace", setting, 1, "Give a result for each update of training."),
        Field("hold", setting, 1, "Store no rows: while the core is idle they wait, whatever the mode."),
        Field("poll", setting, 1, "The next run's results leave by RESULT, and not by m_axis."),
    )
    epochs = f"1 to {config.max_epochs:,}" if core.kind == "dual" else "1 or more"
    halves = ((0, "low", "low word."), (4, "high", "high word, as it was when the low word was read."))
    return [
        _word(0x1C, "rows", Access.READ, "Rows stored now."),
        _flags(
            0x20,
            "control",
            Access.COMMAND,
            start="Zero the counters and run in the set mode.",
            stop="End the run early, or end a stream after the present row. Allowed while busy.",
            clear_weights="Go back to the starting weights.",
            clear_rows="Forget the stored rows.",
            drop_row="Drop the row that is half written to ROW. Allowed while busy.",
        ),
        Register(0x24, "setup", setup),
        _word(
            0x28,
            "max_epochs",
            setting,
            f"Training stops after this many checks a row: {epochs}.",
            config.max_epochs,
        ),
        _flags(
            0x2C,
            "status",
            Access.READ,
            busy="A run is under way.",
            converged="The last run converged.",
            limit="The last run stopped at MAX_EPOCHS.",
            overflow="OVERFLOWS is not zero.",
            error="A bit of ERRORS is set.",
        ),
        _flags(0x30, "interrupt", Access.CLEAR, done="A run has ended. Drives irq. START clears it too."),
        _flags(
            0x34,
            "errors",
            Access.CLEAR,
            too_many_rows="A row past CAPACITY was dropped.",
            short_row="A row was dropped because tlast or a command cut it short.",
            no_rows="START found no rows to use, so the run ended at once.",
            busy="An access was refused because a run was under way.",
            unmapped="An access was refused because its address takes no such access.",
            bad_value="A write was refused for its value, or for writing only some of its bytes.",
            bad_label="A row's label was no class, so it was neither stored nor learnt from.",
            not_ready="An access to ROW or RESULT was refused because its level was 0.",
        ),
        *(
            _word(offset + step, f"{name}_{half}", Access.READ, f"{meaning}, {words}")
            for name, (offset, meaning) in COUNTERS.items()
            for step, half, words in halves
        ),
    ]
