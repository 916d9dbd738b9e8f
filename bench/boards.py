"""Builds a bitstream for each board, unpacks it again, and trains that design in the emulator."""

import tempfile
from pathlib import Path

from tables import print_table

from fixtron.board import Device, emulated, write_bitstream
from fixtron.board.boards import BOARDS
from fixtron.model import load
from fixtron.rtl.flow.parts import PARTS
from fixtron.rtl.flow.synthesis import yowasp

FORMATS = {"input_format": "Q1.7", "weight_format": "Q9.7"}
UNPACKERS = {"ice40": ("iceunpack", ".device 5k"), "ecp5": ("ecpunpack", ".device LFE5U-{size}F")}


def measured(name, data, folder):
    built = write_bitstream(data, folder, board=name, **FORMATS)
    family, counts = PARTS[built.board.part].family, built.counts
    tool, device = UNPACKERS[family]
    yowasp(f"nextpnr_{family}", tool, [next(iter(built.files)).name, "unpacked"], folder)
    if device.format(size=name[-3:-1]) not in Path(folder, "unpacked").read_text():
        raise SystemExit(f"the bitstream for {name} is for another device")
    with emulated(folder) as emulator, Device(emulator.port) as board:
        if difference := board.run(data, clip=True).difference:
            raise SystemExit(f"{name} and the model differ at {difference}")
    fabric = (
        f"{counts['logic_cells']:,} logic cells" if "logic_cells" in counts else f"{counts['luts']:,} LUTs"
    )
    core = built.core.lanes, "yes" if built.core.lookahead else "no"
    return (
        name,
        *core,
        built.clock_mhz,
        f"{built.timing.fmax_mhz:.1f}",
        fabric,
        counts["dsps"],
        counts["brams"],
    )


def rows():
    data = load("overlap", rows=512, features=8, scale="maxabs")
    for name in BOARDS:
        with tempfile.TemporaryDirectory() as folder:
            yield measured(name, data, folder)


if __name__ == "__main__":
    header = ["Board", "Lanes", "Look-ahead", "Clock, MHz", "Reaches, MHz", "Fabric", "DSPs", "Block RAMs"]
    print_table("512 rows of 8 features, Q1.7 inputs and Q9.7 weights", header, rows())
