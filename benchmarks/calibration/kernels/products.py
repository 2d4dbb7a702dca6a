"""How the matmul samples deal a product of float16 matrices to the cores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascendkit.hardware.sizes import ceil_div
from benchmarks.calibration.kernels.design import Array, Design


class Patch(NamedTuple):
    """A rectangle of C."""

    row: int
    column: int
    height: int
    width: int


@dataclass(frozen=True, kw_only=True)
class Product(Design):
    cores: int
    shape: tuple[int, int, int]
    """M, N and K."""
    share: tuple[int, int]
    """The rows and columns of C that a core takes at a time."""
    base: tuple[int, int, int]
    steps: tuple[int, int]
    """The base blocks of A and of B, along K, in one copy to L1."""
    passes: int = 1
    """The cores cover this many bands of C in turn, so that less has to stay in L2."""
    transposed_b: bool = True
    wide_result: bool = False

    def arrays(self) -> tuple[Array, Array, Array]:
        m, n, k = self.shape
        b = np.empty((n, k) if self.transposed_b else (k, n), np.float16)
        c = np.empty((m, n), np.float32 if self.wide_result else np.float16)
        return np.empty((m, k), np.float16), b, c

    def shares(self, worker: int) -> Iterator[Patch]:
        (m, n, _), (height, width) = self.shape, self.share
        band = m // self.passes
        across, down = divmod(worker, ceil_div(band, height))
        for top in range(0, m, band):
            row, column = top + down * height, across * width
            if column < n:
                yield Patch(row, column, min(height, m - row), min(width, n - column))
