"""How a product is cut into blocks, and what those blocks take in each memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from ascendkit.hardware.cube import ACCUMULATOR_BYTES, BIAS_BURST_BYTES, FRACTAL_ROWS, MX_GROUP
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, Space

SCALE_BYTES = 8
MX_PAIR = 2 * MX_GROUP
"""The depth of two MX scales, which are never parted."""
ONE_MX_PANEL = 0x01010101
"""The `mxTypePara` with which each copy of scales covers one copy of its operand."""
# In values: the most that one burst into the bias table holds, which are 16 bits wide.
_BIAS_BURST = BIAS_BURST_BYTES // 2


class Shape(NamedTuple):
    m: int
    n: int
    k: int


class Tile(NamedTuple):
    """One block of C, in elements from the corner of the core's share."""

    row: int
    column: int
    m: int
    n: int
    step: int | None = None
    """For a partial output, its one base block along K. Otherwise it is summed over all."""


class Staging(NamedTuple):
    """One operand's place in L1: `slots` panels, each `blocks` base blocks long in K."""

    slots: int
    blocks: int = 1


IN_PLACE = Staging(0)
"""For an operand that the kernel itself has put in L1."""


def block_width(bits: int) -> int:
    """The elements in one row of a fractal."""
    return BLOCK_BYTES * 8 // bits


def square(bits: int) -> int:
    """The side of the smallest square of whole fractals, which a transposing load moves."""
    return max(FRACTAL_ROWS, block_width(bits))


@dataclass(frozen=True)
class Blocking:
    """The buffers of one Matmul object on a Cube core."""

    base: Shape
    bits: int
    a_may_transpose: bool
    a_l1: Staging
    b_l1: Staging
    l0_slots: int = 2
    l0c_slots: int = 1
    bias: bool = False
    scales: bool = False
    mx_panels: tuple[int, int] = (0, 0)
    """How many of A's panels, and of B's, one copy of MX scales covers. 0 for no such copies."""

    @property
    def padded(self) -> tuple[int, int]:
        """The most rows and columns that a tile takes, when its operands move in whole squares."""
        side = square(self.bits)
        rows = round_up(self.base.m, side if self.a_may_transpose else FRACTAL_ROWS)
        return rows, round_up(self.base.n, side)

    @property
    def a_block_bytes(self) -> int:
        return self.padded[0] * self.base.k * self.bits // 8

    @property
    def b_block_bytes(self) -> int:
        return self.padded[1] * self.base.k * self.bits // 8

    @property
    def tile_bytes(self) -> int:
        return prod(self.padded) * ACCUMULATOR_BYTES

    @property
    def bias_bytes(self) -> int:
        return round_up(self.base.n, _BIAS_BURST) * ACCUMULATOR_BYTES if self.bias else 0

    @property
    def scale_bytes(self) -> int:
        return self.base.n * SCALE_BYTES if self.scales else 0

    def mx_bytes(self, side: int) -> int:
        """One buffer of A's or B's MX scales in L1. There are as many as of its panels."""
        blocks = self.mx_panels[side] * (self.a_l1, self.b_l1)[side].blocks
        return self.padded[side] * blocks * self.base.k // MX_GROUP

    def mx_slots(self, side: int) -> int:
        return max((self.a_l1, self.b_l1)[side].slots, 1) if self.mx_panels[side] else 0

    def footprint(self) -> dict[Space, int]:
        """The bytes needed in each memory."""
        panels = (
            self.a_l1.slots * self.a_l1.blocks * self.a_block_bytes
            + self.b_l1.slots * self.b_l1.blocks * self.b_block_bytes
            + sum(self.mx_slots(side) * self.mx_bytes(side) for side in (0, 1))
        )
        return {
            Space.L0A: self.l0_slots * self.a_block_bytes,
            Space.L0B: self.l0_slots * self.b_block_bytes,
            Space.L0C: self.l0c_slots * self.tile_bytes,
            Space.BT: self.bias_bytes,
            Space.FB: self.scale_bytes,
            Space.L1: panels + self.bias_bytes + self.scale_bytes,
        }

    def overflow(self, available: Mapping[Space, int]) -> tuple[Space, str] | None:
        """The first memory that is too small, with the bytes needed and available."""
        for space, needed in self.footprint().items():
            if needed > available[space]:
                return space, (
                    f"{needed} bytes of {space.name} are needed and {available[space]} are "
                    "available"
                )
        return None


def walk(share: Shape, base: Shape, along_n: bool, step: int) -> Iterator[Tile]:
    """The tiles of a share in iteration order: bands `step` tiles wide, down M or along N."""
    rows, columns = range(0, share.m, base.m), range(0, share.n, base.n)
    main, across = (columns, rows) if along_n else (rows, columns)
    for band in range(0, len(across), step):
        for position in main:
            for side in across[band : band + step]:
                row, column = (side, position) if along_n else (position, side)
                yield Tile(row, column, min(base.m, share.m - row), min(base.n, share.n - column))
