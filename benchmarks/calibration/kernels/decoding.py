"""Products of a few rows by a large matrix, as in decoding, by the GEMM sample."""

from dataclasses import dataclass

import numpy as np

from ascendkit import current_device
from ascendkit.tiling import plan_matmul
from benchmarks.calibration.kernels.design import Array
from examples.gemm.gemm import gemm


@dataclass(frozen=True)
class Decoding:
    """The published kernels are another author's. The sample takes their tiles."""

    shape: tuple[int, int, int]
    dtype: str
    tile_n: int
    transposed_b: bool = False

    def arrays(self) -> tuple[Array, Array, Array]:
        m, n, k = self.shape
        b = np.empty((n, k) if self.transposed_b else (k, n), self.dtype)
        return np.empty((m, k), self.dtype), b, np.empty((m, n), np.float32)

    def launch(self, x: Array, y: Array, z: Array) -> None:
        tile_m, part = 32 if len(x) > 16 else 16, current_device().part
        plan = plan_matmul(
            *self.shape, self.dtype, part, tile_m=tile_m, tile_n=self.tile_n, tile_k=64, chunk_k=256
        )
        z[...] = gemm(x, y, trans_b=self.transposed_b, plan=plan)
