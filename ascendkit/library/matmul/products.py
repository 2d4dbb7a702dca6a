"""A product as the Cube core sees it: its operands, and where its result goes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul.blocking import Blocking, Shape, Tile, walk

AnyTensor = GlobalTensor | LocalTensor


class Operand(NamedTuple):
    """A or B in GM, or a constant that stands for one."""

    tensor: GlobalTensor | None
    k_major: bool
    """Whether a stored row has one K, as in a plain B or a transposed A."""
    pitch: int
    """The elements between stored rows; for Nz, the rows in each column of fractals."""
    nz: bool = False
    constant: Any = None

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


@dataclass(frozen=True)
class Product:
    """One core's share of C = A * B + bias. Later calls on the object do not change it."""

    blocking: Blocking
    order: Order
    shape: Shape
    dtype: DataType
    a: Operand
    b: Operand
    bias: GlobalTensor | None
    scale: int | GlobalTensor | None
    hf32: tuple[bool, bool]
    unit_flag: bool
    shared: tuple[bool, bool]
    turn: Hashable
    """What the two Vector cores' matching products have in common, and no others have."""
    owner: Hashable
    """What the products of one call have in common. Only they reuse an unshared block in L1."""

    def tiles(self) -> Iterator[Tile]:
        return walk(self.shape, self.blocking.base, self.order.along_n, self.order.step)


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
    """The elements between rows; for Nz, the rows in each column of fractals."""
    nz: bool = False
    packed: bool = False
    """Whether each tile is a matrix of its own at the tensor's start, whatever its place in C."""
    atomic: int = 0
    sub_block: int = 0
    """For a tensor in UB, the Vector core that has it."""

    def window(self, tile: Tile) -> Window:
        row, column = (0, 0) if self.packed else (tile.row, tile.column)
        if self.nz:
            rows = tile.m if self.packed else self.pitch
            start = column * rows + row * FRACTAL_ROWS
            columns = ceil_div(tile.n, FRACTAL_ROWS)
            return Window(start, columns, tile.m * FRACTAL_ROWS, rows * FRACTAL_ROWS)
        pitch = tile.n if self.packed else self.pitch
        return Window(row * pitch + column, tile.m, tile.n, pitch)
