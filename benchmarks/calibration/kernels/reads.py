"""Kernels that only read a float16 matrix from GM, tile by tile, into one buffer."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from ascendkit import asc
from ascendkit.isa.kernel_types import KernelType
from benchmarks.calibration.kernels.design import (
    HALF_BYTES,
    Array,
    Design,
    block_index,
    bypass_l2,
    in_ub,
    pieces,
    unused,
)


@dataclass(frozen=True)
class _Read(Design):
    cores: int
    into: Literal["UB", "L1"]
    tile: tuple[int, int]
    shape: tuple[int, int]

    @property
    def options(self) -> dict[str, object]:
        return {"kernel_type": KernelType.AIV_ONLY if self.into == "UB" else KernelType.AIC_ONLY}

    def arrays(self) -> tuple[Array, Array, Array]:
        return np.empty(self.shape, np.float16), unused(), unused()

    @abstractmethod
    def tiles(self, core: int) -> Iterator[tuple[int, int, int]]:
        """The row, column and width of each tile that a core reads."""

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        (height, width), pitch = self.tile, self.shape[1]
        if self.into == "UB":
            buffer = in_ub(asc.half, 0, height * width)
        else:
            buffer = asc.LocalTensor(asc.half, asc.TPosition.A1, 0, height * width)
        for row, column, width in self.tiles(block_index()):
            source = x[row * pitch + column :]
            if self.into == "UB":
                gap = (pitch - width) * HALF_BYTES
                rows = asc.DataCopyParams(height, width * HALF_BYTES, gap, 0)
                asc.data_copy_pad(buffer, source, rows, asc.DataCopyPadParams())
            else:
                layout = asc.Nd2NzParams(1, height, width, 0, pitch, height, 1, 0)
                asc.data_copy(buffer, source, layout)


@dataclass(frozen=True)
class ReadOwnRows(_Read):
    """Each core reads its own rows: `passes` times over each of `slices` slices of columns."""

    passes: int = 1
    slices: int = 1

    def tiles(self, core: int) -> Iterator[tuple[int, int, int]]:
        rows, span = self.shape[0] // self.cores, self.shape[1] // self.slices
        own = range(core * rows, (core + 1) * rows, self.tile[0])
        for piece, _, row in product(range(self.slices), range(self.passes), own):
            for column, width in pieces(piece * span, (piece + 1) * span, self.tile[1]):
                yield row, column, width


@dataclass(frozen=True)
class ReadEverything(_Read):
    """Every core reads `bands` bands of rows past L2: the same at the same time, or in rotation."""

    bands: int
    rotated: bool

    def run(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        bypass_l2(x)
        super().run(x, y, z)

    def tiles(self, core: int) -> Iterator[tuple[int, int, int]]:
        for band in range(self.bands):
            row = (band + core * self.rotated) % self.cores * self.tile[0]
            for column, width in pieces(0, self.shape[1], self.tile[1]):
                yield row, column, width
