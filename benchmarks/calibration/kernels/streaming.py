"""Vector kernels that stream tiles from GM through UB and back: Add, GELU and ND to NZ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from ascendkit import asc
from ascendkit.hardware.sizes import ceil_div
from benchmarks.calibration.kernels.design import (
    BLOCK_HALVES,
    HALF_BYTES,
    Array,
    Design,
    block_index,
    bypass_l2,
    even_share,
    hand_over,
    in_ub,
    pieces,
    unused,
)

Tile = TypeVar("Tile")
Stage = Callable[[Tile, int], None]
"""Takes a tile and the number of its buffer."""
Event = asc.HardEvent


def stream(
    tiles: Sequence[Tile], buffers: int, load: Stage[Tile], compute: Stage[Tile], store: Stage[Tile]
) -> None:
    """Pass each tile through MTE2, V and MTE3, with inputs and outputs freed separately."""
    for buffer in range(buffers):
        asc.set_flag(Event.V_MTE2, buffer)
        asc.set_flag(Event.MTE3_V, buffer)
    for number, tile in enumerate(tiles):
        buffer = number % buffers
        asc.wait_flag(Event.V_MTE2, buffer)
        load(tile, buffer)
        hand_over(Event.MTE2_V, buffer)
        asc.wait_flag(Event.MTE3_V, buffer)
        compute(tile, buffer)
        asc.set_flag(Event.V_MTE2, buffer)
        hand_over(Event.V_MTE3, buffer)
        store(tile, buffer)
        asc.set_flag(Event.MTE3_V, buffer)
    for buffer in range(buffers):
        asc.wait_flag(Event.V_MTE2, buffer)
        asc.wait_flag(Event.MTE3_V, buffer)


def gelu(y: asc.LocalTensor, x: asc.LocalTensor, count: int) -> None:
    """x / (1 + exp(-1.595769 (x + 0.044715 x^3))), in eight instructions."""
    steps: list[tuple[Callable[..., None], tuple[object, ...]]] = [
        (asc.mul, (x, x)),
        (asc.mul, (y, x)),
        (asc.muls, (y, 0.044715)),
        (asc.add, (x, y)),
        (asc.muls, (y, -1.595769)),
        (asc.exp, (y,)),
        (asc.adds, (y, 1.0)),
        (asc.div, (x, y)),
    ]
    for instruction, sources in steps:
        instruction(y, *sources, count)
        asc.pipe_barrier(asc.PipeID.PIPE_V)


@dataclass(frozen=True)
class Add(Design):
    """float16 Add, with the rows dealt evenly to the cores."""

    cores: int
    rows: int
    tile: int
    slot: int
    """The elements from one buffer to the next in UB."""
    buffers: int = 1
    unit: Literal["vector", "scalar"] = "vector"
    bypass: bool = False
    staggered: bool = False
    """Whether x and y lie a tile apart, in other bank groups, and z in other banks."""
    columns: int = 8192

    def arrays(self) -> tuple[Array, Array, Array]:
        x, y, z = (np.empty((self.rows, self.columns), np.float16) for _ in range(3))
        return x, y, z

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        if self.bypass:
            bypass_l2(x, y)
        xs, ys, zs = zip(*map(self._buffers, range(self.buffers)), strict=True)

        def load(tile: tuple[int, int], buffer: int) -> None:
            asc.data_copy(xs[buffer], x[tile[0] :], tile[1])
            asc.data_copy(ys[buffer], y[tile[0] :], tile[1])

        def compute(tile: tuple[int, int], buffer: int) -> None:
            if self.unit == "vector":
                asc.add(zs[buffer], xs[buffer], ys[buffer], tile[1])
                return
            for i in range(tile[1]):
                zs[buffer].set_value(i, xs[buffer].get_value(i) + ys[buffer].get_value(i))

        def store(tile: tuple[int, int], buffer: int) -> None:
            asc.data_copy(z[tile[0] :], zs[buffer], tile[1])

        rows = even_share(self.rows, self.cores, block_index())
        tiles = list(pieces(rows.start * self.columns, rows.stop * self.columns, self.tile))
        stream(tiles, self.buffers, load, compute, store)

    def _buffers(self, buffer: int) -> list[asc.LocalTensor]:
        starts = [(3 * buffer + operand) * self.slot for operand in range(3)]
        if self.staggered:
            x = 2 * buffer * self.slot
            starts = [x, x + self.tile, 4 * self.slot + buffer * self.tile]
        return [in_ub(asc.half, start * HALF_BYTES, self.tile) for start in starts]


@dataclass(frozen=True)
class Gelu(Design):
    """float32 GELU. A core takes half the width of some rows, two rows to a tile."""

    cores: int
    size: int = 8192

    def arrays(self) -> tuple[Array, Array, Array]:
        shape = (self.size, self.size)
        return np.empty(shape, np.float32), unused(), np.empty(shape, np.float32)

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        width = self.size // 2
        row_bytes = width * asc.float32.sizeof()
        local = [in_ub(asc.float32, i * 2 * row_bytes, 2 * width) for i in range(4)]
        half, share = divmod(block_index(), self.cores // 2)
        rows = even_share(self.size, self.cores // 2, share)

        def load(tile: tuple[int, int], buffer: int) -> None:
            source = x[tile[0] * self.size + half * width :]
            shape = asc.DataCopyExtParams(tile[1], row_bytes, row_bytes, 0)
            asc.data_copy_pad(local[buffer], source, shape, asc.DataCopyPadExtParams(asc.float32))

        def compute(tile: tuple[int, int], buffer: int) -> None:
            gelu(local[2 + buffer], local[buffer], tile[1] * width)

        def store(tile: tuple[int, int], buffer: int) -> None:
            shape = asc.DataCopyExtParams(tile[1], row_bytes, 0, row_bytes)
            asc.data_copy_pad(z[tile[0] * self.size + half * width :], local[2 + buffer], shape)

        stream(list(pieces(rows.start, rows.stop, 2)), 2, load, compute, store)


_HEIGHT, _WIDTH = 144, 128
_COLUMNS_OF_CORES = 8


@dataclass(frozen=True)
class NdToNz(Design):
    """Rearranges a float16 matrix in UB, in tiles of 144 by 128 on a grid of cores 8 wide."""

    cores: int
    stride: int
    """The blocks from one column of the Nz tile to the next."""
    shift: int = 0
    """Spare bytes before each Nz buffer."""
    size: int = 8192

    def arrays(self) -> tuple[Array, Array, Array]:
        shape = (self.size, self.size)
        return np.empty(shape, np.float16), unused(), np.empty(shape, np.float16)

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        size, blocks = self.size, _WIDTH // BLOCK_HALVES
        nd_count, nz_count = _HEIGHT * _WIDTH, self.stride * _WIDTH
        nd = [in_ub(asc.half, i * nd_count * HALF_BYTES, nd_count) for i in range(2)]
        nz_starts = [(2 * nd_count + i * nz_count) * HALF_BYTES for i in range(2)]
        nz = [in_ub(asc.half, nz_starts[i] + (i + 1) * self.shift, nz_count) for i in range(2)]

        def load(tile: tuple[int, int, int], buffer: int) -> None:
            row, column, height = tile
            shape = asc.DataCopyParams(height, blocks, (size - _WIDTH) // BLOCK_HALVES, 0)
            asc.data_copy(nd[buffer], x[row * size + column :], shape)

        def compute(tile: tuple[int, int, int], buffer: int) -> None:
            strides = asc.CopyRepeatParams(self.stride, 1, 1, blocks)
            asc.copy(nz[buffer], nd[buffer], _WIDTH, tile[2], strides)

        def store(tile: tuple[int, int, int], buffer: int) -> None:
            row, column, height = tile
            shape = asc.DataCopyParams(blocks, height, self.stride - height, size - height)
            asc.data_copy(z[row * BLOCK_HALVES + column * size :], nz[buffer], shape)

        down, across = divmod(block_index(), _COLUMNS_OF_CORES)
        tiles = [
            (row * _HEIGHT, column * _WIDTH, min(_HEIGHT, size - row * _HEIGHT))
            for row in even_share(ceil_div(size, _HEIGHT), self.cores // _COLUMNS_OF_CORES, down)
            for column in even_share(size // _WIDTH, _COLUMNS_OF_CORES, across)
        ]
        stream(tiles, 2, load, compute, store)
