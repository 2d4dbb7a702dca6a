"""`ascendkit devices`."""

import argparse
from textwrap import dedent

from ascendkit.hardware.architectures import KIB
from ascendkit.hardware.parts import DEFAULT_PART, GIB, MIB, PARTS, Part
from ascendkit.hardware.units import Space
from ascendkit.report.text import table

_SPACES = (Space.UB, Space.L1, Space.L0A, Space.L0B, Space.L0C)
_HEADER = (
    *("Part", "Product", "Arch", "Cube", "Vector", "MHz"),
    *(space.name for space in _SPACES),
    *("L2", "HBM"),
)


def _row(part: Part) -> tuple[str, ...]:
    return (
        part.name + ("*" if part.name == DEFAULT_PART else ""),
        part.product,
        part.architecture.name,
        *map(str, (part.cube_cores, part.vector_cores, part.clock_mhz)),
        *(f"{part.architecture.memories[space].size // KIB}K" for space in _SPACES),
        f"{part.l2_bytes // MIB}M",
        f"{part.hbm_bytes // GIB}G",
    )


def execute(_: argparse.Namespace) -> int:
    rows = [_HEADER, *map(_row, PARTS)]
    print(dedent("\n".join(table(rows, "<" * len(_HEADER)))))
    print("\n* the default. Cube and Vector count cores; K, M and G are KiB, MiB and GiB.")
    return 0
