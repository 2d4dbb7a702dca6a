"""LeakyReLU(A B + bias) in one kernel: the Cube multiplies and the Vector cores activate."""

import numpy as np

import ascendkit
from ascendkit import asc

host = asc.lib.host

INPUT_TYPES = {
    "float16": host.DataType.DT_FLOAT16,
    "bfloat16": host.DataType.DT_BF16,
    "float32": host.DataType.DT_FLOAT,
}
WORKSPACE_BYTES = 16 << 20
LARGEST_TILE = 128 * 256
STRIP_ROWS = 16
BLOCK_ELEMENTS = 8
"""The float32 values in 32 bytes."""


@asc.jit
def matmul_leakyrelu_kernel(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    n: int,
    alpha: float,
    tiling: asc.adv.TCubeTiling,
    workspace: asc.GlobalAddress,
    cache: asc.GlobalAddress,
    cache_length: int,
    norm: asc.ConstExpr[bool],
    mdl: asc.ConstExpr[bool],
    sync: asc.ConstExpr[bool],
) -> None:
    # --8<-- [start:register]
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        c=asc.adv.MatmulType(asc.TPosition.VECIN, asc.CubeFormat.ND, c.dtype),
        bias=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, bias.dtype),
        matmul_config=asc.adv.MatmulConfig(do_norm=norm, do_multi_data_load=mdl),
    )
    # The Cube core stays in this call. Only Vector cores run what follows.
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    # --8<-- [end:register]

    row_bytes = tiling.base_n * c.dtype.sizeof()
    products = asc.TQue(asc.TPosition.VECIN, 1)
    results = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(products, 1, tiling.base_m * row_bytes)
    pipe.init_buffer(results, 2, STRIP_ROWS * row_bytes)

    core = asc.get_block_idx()
    if core < tiling.used_core_num:
        cores_down = tiling.m.ceildiv(tiling.single_core_m)
        top = core % cores_down * tiling.single_core_m
        left = core // cores_down * tiling.single_core_n
        height = smaller(tiling.single_core_m, tiling.m - top)
        width = smaller(tiling.single_core_n, tiling.n - left)
        a_gm = asc.GlobalTensor()
        b_gm = asc.GlobalTensor()
        bias_gm = asc.GlobalTensor()
        c_gm = asc.GlobalTensor()
        a_gm.set_global_buffer(a + top * tiling.k_a)
        b_gm.set_global_buffer(b + left)
        bias_gm.set_global_buffer(bias + left)
        c_gm.set_global_buffer(c + (top * n + left))

        # --8<-- [start:loop]
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.set_bias(bias_gm)
        matmul.set_tail(height, width)
        matmul.set_workspace(cache + core * cache_length, cache_length)
        tiles_down = height.ceildiv(tiling.base_m)
        with matmul.iterate(sync=sync) as count:
            row = count % tiles_down * tiling.base_m
            column = count // tiles_down * tiling.base_n
            rows = smaller(tiling.base_m, height - row)
            columns = smaller(tiling.base_n, smaller(width, n - left) - column)

            product = products.alloc_tensor(c.dtype)
            matmul.get_tensor_c(product, en_sequential_write=True, sync=sync)
            products.enque(product)
            product = products.deque(c.dtype)
            activate(c_gm[row * n + column :], n, product, rows, columns, alpha, results)
            products.free_tensor(product)
        matmul.end()
        # --8<-- [end:loop]


# --8<-- [start:activate]
@asc.jit
def activate(
    corner: asc.GlobalTensor,
    pitch: int,
    tile: asc.LocalTensor,
    rows: int,
    columns: int,
    alpha: float,
    results: asc.TQue,
) -> None:
    # One tile can fill most of UB, so the results leave in strips through two small buffers.
    size = asc.float32.sizeof()
    stored = (columns + BLOCK_ELEMENTS - 1) // BLOCK_ELEMENTS * BLOCK_ELEMENTS
    for row in range(0, rows, STRIP_ROWS):
        count = smaller(STRIP_ROWS, rows - row)
        strip = results.alloc_tensor(asc.float32)
        asc.leaky_relu(strip, tile[row * stored :], alpha, count=count * stored)
        results.enque(strip)
        strip = results.deque(asc.float32)
        lines = asc.DataCopyExtParams(count, columns * size, 0, (pitch - columns) * size, 0)
        asc.data_copy_pad(corner[row * pitch :], strip, lines)
        results.free_tensor(strip)


# --8<-- [end:activate]


@asc.jit
def smaller(a: int, b: int) -> int:
    return a if a < b else b


# --8<-- [start:tiling]
def tiling_for(
    m: int, n: int, k: int, dtype: str, cores: int, tile: tuple[int, int]
) -> asc.adv.TCubeTiling:
    """A share for each of at most `cores` Vector cores, in whole tiles where the shape allows."""
    tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, INPUT_TYPES[dtype])
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, INPUT_TYPES[dtype])
    tiler.set_c_type(host.TPosition.VECIN, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_bias_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.enable_bias(True)
    tiler.set_dim(cores)
    tiler.set_org_shape(m, n, k)
    tiler.set_shape(m, n, k)
    tiler.set_fix_split(min(tile[0], m + -m % 16), min(tile[1], n + -n % 16))
    tiling = asc.adv.TCubeTiling()
    if tiler.get_tiling(tiling) != 0:
        raise ValueError(f"tiles of {tile[0]} by {tile[1]} do not fit")
    return tiling


# --8<-- [end:tiling]


def check_operands(a: np.ndarray, b: np.ndarray, bias: np.ndarray) -> None:
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0] or 0 in a.shape + b.shape:
        raise ValueError(f"a must be M by K and b K by N, all above 0, not {a.shape} and {b.shape}")
    if bias.shape not in (b.shape[1:], (1, b.shape[1])):
        raise ValueError(f"bias must be a row of {b.shape[1]} values, not of shape {bias.shape}")
    if a.dtype != b.dtype or a.dtype.name not in INPUT_TYPES or bias.dtype != np.float32:
        raise TypeError(
            "a and b must both be float16, bfloat16 or float32, and bias float32, not "
            f"{a.dtype}, {b.dtype} and {bias.dtype}"
        )
    if max(b.shape) > 65528 or max(a.size, b.size, len(a) * b.shape[1]) >= 2**30:
        raise ValueError(
            "K and N must be at most 65528, and each matrix below 2**30 elements, but a is "
            f"{a.shape} and b is {b.shape}"
        )


def matmul_leakyrelu(
    a: np.ndarray,
    b: np.ndarray,
    bias: np.ndarray,
    alpha: float = 0.01,
    *,
    mdl: bool = True,
    run_ahead: bool = True,
    cores: int | None = None,
    tile: tuple[int, int] = (128, 256),
) -> np.ndarray:
    """Return x = a @ b + bias where that is positive, and alpha * x elsewhere, as float32."""
    a, b, bias = map(ascendkit.to_numpy, (a, b, bias))
    check_operands(a, b, bias)
    available = ascendkit.current_device().part.vector_cores
    if cores is not None and not 1 <= cores <= available:
        raise ValueError(f"cores must be from 1 to {available}, not {cores}")
    if len(tile) != 2 or any(not 16 <= side <= 256 or side % 16 for side in tile):
        raise ValueError(f"tile must be two multiples of 16 up to 256, not {tile}")
    if tile[0] * tile[1] > LARGEST_TILE:
        raise ValueError(f"a tile may have {LARGEST_TILE} elements, not {tile[0] * tile[1]}")
    (m, k), n = a.shape, b.shape[1]
    # A row can leave UB only from the start of a block, so the product gets whole blocks.
    padding = (0, -n % BLOCK_ELEMENTS)
    b, bias = np.pad(b, ((0, 0), padding)), np.pad(bias.ravel(), padding)
    tiling = tiling_for(m, len(bias), k, a.dtype.name, cores or available, tile)

    tiles_down = asc.ceildiv(tiling.single_core_m, tiling.base_m)
    tiles_across = asc.ceildiv(tiling.single_core_n, tiling.base_n)
    cache_length = tiles_down * tiles_across * tiling.base_m * tiling.base_n if run_ahead else 1
    cache = np.empty((tiling.used_core_num, cache_length), np.float32)
    workspace = np.empty(WORKSPACE_BYTES, np.uint8)
    c = ascendkit.empty((m, n), np.float32)
    switches = (not mdl, bool(mdl), not run_ahead)
    matmul_leakyrelu_kernel[asc.ceildiv(tiling.used_core_num, 2)](
        a, b, bias, c, n, float(alpha), tiling, workspace, cache, cache_length, *switches
    )
    return c


def main() -> None:
    random = np.random.default_rng(0)
    a = random.standard_normal((1000, 300)).astype(np.float16)
    b = random.standard_normal((300, 650)).astype(np.float16)
    bias = random.standard_normal(650, np.float32)
    x = a.astype(np.float64) @ b + bias
    np.testing.assert_allclose(matmul_leakyrelu(a, b, bias), np.maximum(x, 0.01 * x), atol=1e-3)
    print("The result agrees with NumPy's.")


if __name__ == "__main__":
    main()
