"""The FPGAs that Fixtron can synthesise for, and how the open tools are run for each."""

from dataclasses import dataclass

NOUNS = {
    "luts": "LUTs",
    "ffs": "flip-flops",
    "dsps": "DSPs",
    "brams": "block RAMs",
    "logic_cells": "logic cells",  # of an iCE40: a LUT and a flip-flop, which often cannot share one
}


@dataclass(frozen=True)
class Part:
    """`cells` gives, for each resource, patterns of cell types and how much of it one such cell takes.

    `holds` is what the part has of each. `device` is nextpnr's arguments; without them a part gets resource
    counts only. The rest is what `fitting` needs to foresee Yosys's choices.
    """

    title: str
    family: str
    synthesis: str
    cells: dict[str, dict[str, int]]
    holds: dict[str, int]
    device: tuple[str, ...] = ()
    narrowest_product: int = 4  # Yosys makes narrower ones of LUTs
    dsp_width: int = 18
    ram_shapes: tuple[tuple[int, int], ...] = ()  # the widths and depths that a block RAM can take
    small_ram: tuple[int, int] = (1, 1)  # the same of a memory cell in the fabric
    small_rams_a_block: int = 64  # past so many of those, Yosys takes a block RAM instead


def _ecp5(size: int, luts: int, dsps: int, brams: int) -> Part:
    cells = {
        "luts": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        "ffs": {"TRELLIS_FF": 1},
        "dsps": {"MULT18X18D": 1},
        "brams": {"DP16KD": 1},
    }
    holds = {"luts": luts, "ffs": luts, "dsps": dsps, "brams": brams}
    device = (f"--{size}k", "--package", "CABGA381", "--speed", "6")
    return Part(
        f"ECP5 LFE5U-{size}F (speed 6)",
        "ecp5",
        "synth_ecp5",
        cells,
        holds,
        device,
        ram_shapes=((1, 16384), (2, 8192), (4, 4096), (9, 2048), (18, 1024), (36, 512)),
        small_ram=(4, 16),
        small_rams_a_block=32,
    )


PARTS = {
    "ecp5-25k": _ecp5(25, luts=24288, dsps=28, brams=56),
    "ecp5-85k": _ecp5(85, luts=83640, dsps=156, brams=208),
    "up5k": Part(
        "iCE40 UP5K",
        "ice40",
        "synth_ice40 -dsp",
        {"luts": {"SB_LUT4": 1}, "ffs": {"SB_DFF*": 1}, "dsps": {"SB_MAC16": 1}, "brams": {"SB_RAM40*": 1}},
        {"logic_cells": 5280, "dsps": 8, "brams": 30},
        ("--up5k", "--package", "sg48"),
        narrowest_product=11,
        dsp_width=16,
        ram_shapes=((2, 2048), (4, 1024), (8, 512), (16, 256)),
    ),
    "xc7": Part(
        "AMD 7 series",
        "xc7",
        "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf",
        {
            "luts": {"LUT?": 1, "INV": 1, "SRL*": 1, "RAM??M": 4, "RAM??X1D": 2, "RAM128X1D": 4},
            "ffs": {"FD?E": 1},
            "dsps": {"DSP48E1": 1},
            "brams": {"RAMB18E1": 1, "RAMB36E1": 2},
        },
        {},
    ),
}
