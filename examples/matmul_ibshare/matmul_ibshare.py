"""A product for two Vector cores: by splitting K between them, or once, with IBShare."""

import numpy as np

import ascendkit
from ascendkit import asc

host = asc.lib.host

INPUT_TYPES = {"float16": host.DataType.DT_FLOAT16, "bfloat16": host.DataType.DT_BF16}
BASE_M, BASE_N = 32, 64
ROWS_PER_BLOCK = 128
L1_BYTES = (512 << 10) - 256
WORKSPACE_BYTES = 16 << 20
ZEROS = 8192
"""The float32 zeros that one copy writes."""


@asc.jit
def split_k_kernel(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    workspace: asc.GlobalAddress,
) -> None:
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        c=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    rows, a_gm, b_gm, c_gm = share_of_block(a, b, c, tiling)

    # --8<-- [start:split]
    half = asc.get_block_idx() % 2
    start, stop = half_of(rows * tiling.n, half)
    write_zeros(pipe, c_gm[start:], stop - start)
    asc.sync_all()  # Neither core may add to C before both have cleared it.

    first, last = half_of(tiling.k_a, half)
    if first < last:
        matmul.set_tensor_a(a_gm[first:])
        matmul.set_tensor_b(b_gm[first * tiling.n :])
        matmul.set_tail(rows, tiling.n, last - first)
        matmul.iterate_all(c_gm, en_atomic=1)
        matmul.end()
    # --8<-- [end:split]


# --8<-- [start:shared]
@asc.jit
def matmul_ibshare_kernel(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    workspace: asc.GlobalAddress,
) -> None:
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        # With ib_share on A and B, L1 holds one copy and only AIV0 sends messages.
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype, ib_share=True),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype, ib_share=True),
        c=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    rows, a_gm, b_gm, c_gm = share_of_block(a, b, c, tiling)

    # Both Vector cores make the same calls, and both may read C afterwards.
    matmul.set_tensor_a(a_gm)
    matmul.set_tensor_b(b_gm)
    matmul.set_tail(rows)
    matmul.iterate_all(c_gm)
    matmul.end()


# --8<-- [end:shared]


@asc.jit
def share_of_block(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, tiling: asc.adv.TCubeTiling
) -> tuple[int, asc.GlobalTensor, asc.GlobalTensor, asc.GlobalTensor]:
    # The rows are dealt to AI Cores, so the two Vector cores of one get the same share.
    top = asc.get_block_idx() // 2 * tiling.single_core_m
    a_gm = asc.GlobalTensor()
    b_gm = asc.GlobalTensor()
    c_gm = asc.GlobalTensor()
    a_gm.set_global_buffer(a + top * tiling.k_a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c + top * tiling.n)
    left = tiling.m - top
    return (left if left < tiling.single_core_m else tiling.single_core_m), a_gm, b_gm, c_gm


@asc.jit
def half_of(length: int, half: int) -> tuple[int, int]:
    return length * half // 2, length * (half + 1) // 2


@asc.jit
def write_zeros(pipe: asc.TPipe, destination: asc.GlobalTensor, count: int) -> None:
    queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, ZEROS * asc.float32.sizeof())
    zeros = queue.alloc_tensor(asc.float32)
    asc.duplicate(zeros, 0.0, count=ZEROS)
    queue.enque(zeros)
    zeros = queue.deque(asc.float32)
    for start in range(0, count, ZEROS):
        length = count - start if count - start < ZEROS else asc.number(ZEROS, asc.int32)
        row = asc.DataCopyExtParams(1, length * asc.float32.sizeof(), 0, 0, 0)
        asc.data_copy_pad(destination[start:], zeros, row)
    queue.free_tensor(zeros)


def tiling_for(m: int, n: int, k: int, dtype: str = "float16") -> asc.adv.TCubeTiling:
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
    kernel = matmul_ibshare_kernel if share else split_k_kernel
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
