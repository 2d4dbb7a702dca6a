"""A product for two Vector cores, with and without IBShare: its tiling, and the C++ launch."""

from functools import cache
from pathlib import Path

import numpy as np

import ascendkit
from ascendkit import asc

host = asc.lib.host

INPUT_TYPES = {"float16": host.DataType.DT_FLOAT16, "bfloat16": host.DataType.DT_BF16}
BASE_M, BASE_N = 32, 64
ROWS_PER_BLOCK = 128
L1_BYTES = (512 << 10) - 256
WORKSPACE_BYTES = 16 << 20


@cache
def library(dtype: np.dtype) -> ascendkit.Library:
    source = Path(__file__).with_name("matmul_ibshare.asc")
    return ascendkit.load(source, defines={"DTYPE_A": dtype})


def tiling_for(m: int, n: int, k: int, dtype: str) -> asc.adv.TCubeTiling:
    """A band of rows for each AI Core, in the published study's small tiles."""
    cores = ascendkit.current_device().part.cube_cores
    tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, INPUT_TYPES[dtype])
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, INPUT_TYPES[dtype])
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_dim(cores)
    tiler.set_shape(m, n, k)
    tiler.set_single_shape(min(m, max(ROWS_PER_BLOCK, asc.ceildiv(m, cores))), n)
    tiler.set_split_range(BASE_M, BASE_N)
    tiling = asc.adv.TCubeTiling()
    if tiler.get_tiling(tiling) != 0:
        raise ValueError(f"no tiling fits a product of {m} by {k} by {n}")
    return tiling


def check_fits_l1(tiling: asc.adv.TCubeTiling) -> None:
    """L1 must hold a band of A and all of B, in whole base blocks."""
    rows, columns, depth = (
        asc.ceildiv(size, base) * base
        for size, base in (
            (tiling.single_core_m, tiling.base_m),
            (tiling.n, tiling.base_n),
            (tiling.k_a, tiling.base_k),
        )
    )
    needed = (rows + columns) * depth * asc.float16.sizeof()
    if needed > L1_BYTES:
        raise ValueError(
            f"sharing A and B needs {needed} bytes of L1 and {L1_BYTES} are available; "
            "use share=False"
        )


def matmul_ibshare(a: np.ndarray, b: np.ndarray, *, share: bool = True) -> np.ndarray:
    """Return a @ b as float32. Without `share`, each Vector core asks for half of K."""
    a, b = ascendkit.to_numpy(a), ascendkit.to_numpy(b)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0] or 0 in a.shape + b.shape:
        raise ValueError(f"a must be M by K and b K by N, all above 0, not {a.shape} and {b.shape}")
    if a.dtype != b.dtype or a.dtype.name not in INPUT_TYPES:
        raise TypeError(f"a and b must be float16 or bfloat16 alike, not {a.dtype} and {b.dtype}")
    (m, k), n = a.shape, b.shape[1]
    if max(k, n) > 65535 or max(m * k, k * n, m * n) >= 2**30:
        raise ValueError(f"a product of {m} by {k} by {n} is beyond this sample's 32-bit offsets")
    tiling = tiling_for(m, n, k, a.dtype.name)
    if share:
        check_fits_l1(tiling)
    c = ascendkit.empty((m, n), np.float32)
    kernels = library(a.dtype)
    kernel = kernels.matmul_ibshare_kernel if share else kernels.split_k_kernel
    kernel[tiling.used_core_num](a, b, c, tiling, np.empty(WORKSPACE_BYTES, np.uint8))
    return c


def main() -> None:
    random = np.random.default_rng(0)
    a = random.integers(-8, 9, (128, 384)).astype(np.float16)
    b = random.integers(-8, 9, (384, 256)).astype(np.float16)
    with ascendkit.Device() as device:
        for share in (False, True):
            np.testing.assert_array_equal(matmul_ibshare(a, b, share=share), a.astype(float) @ b)
    print("Both results equal NumPy's.")
    print(ascendkit.compare(*device.launches))


if __name__ == "__main__":
    main()
