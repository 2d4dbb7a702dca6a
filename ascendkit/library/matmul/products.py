"""A product as the Cube core sees it: its operands, and where its result goes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Space
from ascendkit.isa.cube.drain import BY_COLUMNS, BY_ROWS
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul.blocking import Blocking, Shape, Tile, walk
from ascendkit.library.matmul.enums import Format, Policy

AnyTensor = GlobalTensor | LocalTensor


def in_l1(tensor: AnyTensor | None) -> bool:
    return tensor is not None and tensor.buffer.memory.space is Space.L1


class Operand(NamedTuple):
    """A or B, or its scales or index, in GM or L1; or a constant that stands for a matrix."""

    tensor: AnyTensor | None
    dtype: DataType
    k_major: bool
    """Whether a stored row has one K, as in a plain B or a transposed A."""
    pitch: int
    """The elements between stored rows; for Nz, the rows in each column of fractals."""
    nz: bool = False
    constant: float = 0

    @property
    def identity(self) -> Hashable:
        place = self.tensor and (self.tensor.buffer.memory, self.tensor.offset)
        return place, *self[1:]


class Order(NamedTuple):
    """The order of the tiles, and of the steps along K."""

    along_n: bool
    step: int
    rotate_k: bool
    constant: bool
    """Whether the base block is fixed at compile time, which makes a step cheaper."""
    partial: bool
    """Whether each step along K gives a tile of its own."""
    policy: Policy


class UserData(NamedTuple):
    """The two words that every callback gets."""

    tiling: int = 0
    data: int = 0


@dataclass(frozen=True)
class Product:
    """One core's share of C = A * B + bias. Later calls on the object do not change it."""

    blocking: Blocking
    order: Order
    shape: Shape
    accumulator: DataType
    a: Operand
    b: Operand
    mx_scales: tuple[Operand, Operand] | None
    sparse_index: Operand | None
    bias: AnyTensor | None
    scale: int | AnyTensor | None
    unit_flag: bool
    relu: bool
    shared: tuple[bool, bool]
    number: int
    """Its object's place among those of its core."""
    user_data: UserData
    turn: Hashable
    """What the two Vector cores' matching products have in common, and no others have."""
    owner: Hashable
    """What the products of one call have in common. Only they reuse an unshared block in L1."""

    def tiles(self) -> Iterator[Tile]:
        base = self.blocking.base
        tiles = walk(self.shape, base, self.order.along_n, self.order.step)
        if not self.order.partial:
            return tiles
        steps = range(ceil_div(self.shape.k, base.k))
        return (tile._replace(step=step) for tile in tiles for step in steps)

    def skips(self, tile: Tile) -> bool:
        """Whether the tile lies in the triangle that the policy leaves out."""
        below = tile.row // self.blocking.base.m - tile.column // self.blocking.base.n
        if self.order.policy is Policy.UPPER_TRIANGLE:
            return below > 0
        return self.order.policy is Policy.LOWER_TRIANGLE and below < 0


class Window(NamedTuple):
    """`runs` runs of `length` elements, `stride` apart, from element `start` of a tensor."""

    start: int
    runs: int
    length: int
    stride: int

    @property
    def end(self) -> int:
        return self.start + (self.runs - 1) * self.stride + self.length


class Target(NamedTuple):
    """Where the tiles of a result go."""

    tensor: AnyTensor
    pitch: int
    """The elements between rows, or columns; for Nz, the rows in each column of fractals."""
    format: Format = Format.ND
    packed: bool = False
    """Whether each tile is a matrix of its own at the tensor's start, whatever its place in C."""
    atomic: int = 0
    split_channels: bool = False
    halving: int = 0
    """How a tile is divided between the two Vector cores, if it is."""
    sub_block: int = 0
    """For a tensor in UB, the Vector core that has it."""

    @property
    def unit(self) -> int:
        """The columns of which every row that is written has a multiple."""
        per_block = BLOCK_BYTES // self.tensor.dtype.itemsize
        if self.format is Format.NZ:
            return per_block if self.split_channels else max(per_block, FRACTAL_ROWS)
        return per_block if self.format is Format.ND_ALIGN else 1

    def window(self, tile: Tile) -> Window:
        row, column = (0, 0) if self.packed else (tile.row, tile.column)
        unit = self.unit
        if self.format is Format.NZ:
            rows = round_up(tile.m, FRACTAL_ROWS) if self.packed else self.pitch
            start = column * rows + row * unit
            return Window(start, ceil_div(tile.n, unit), tile.m * unit, rows * unit)
        if self.format is Format.COLUMN_MAJOR:
            pitch = tile.m if self.packed else self.pitch
            return Window(column * pitch + row, tile.n, tile.m, pitch)
        width = round_up(tile.n, unit)
        pitch = width if self.packed else round_up(self.pitch, unit)
        if self.halving == BY_ROWS:
            return Window(row * pitch // 2 + column, ceil_div(tile.m, 2), width, pitch)
        if self.halving == BY_COLUMNS:
            return Window((row * pitch + column) // 2, tile.m, width // 2, pitch // 2)
        return Window(row * pitch + column, tile.m, width, pitch)
