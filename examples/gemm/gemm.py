"""GEMM of any shape on the Cube cores, written on the basic API."""

import numpy as np

import ascendkit
from ascendkit import asc, blocks
from ascendkit.tiling import CubeCore, MatmulPlan, cube_core, plan_matmul

KernelType = asc.runtime.config.KernelType
RESULT_TYPES = {"float16": "float32", "bfloat16": "float32", "float32": "float32", "int8": "int32"}
STORED, ALL_CUBE_CORES = 0, 0  # A flag between cores, and its mode.


# --8<-- [start:kernel]
@asc.jit
def wait_for_first_parts() -> None:
    """Return once every core has stored the first parts that fall to it."""
    asc.cross_core_set_flag(STORED, ALL_CUBE_CORES, asc.PipeID.PIPE_FIX)
    asc.cross_core_wait_flag(STORED, ALL_CUBE_CORES, asc.PipeID.PIPE_FIX)


# Each block is one Cube core, which pyasc cannot infer.
@asc.jit(kernel_type=KernelType.AIC_ONLY)
def gemm_kernel(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    m: int,
    n: int,
    k: int,
    tile_m: int,
    tile_n: int,
    tile_k: int,
    chunk_k: int,
    panel_m: int,
    trans_a: bool,
    trans_b: bool,
    has_bias: bool,
    hf32: bool,
    cube: asc.ConstExpr[CubeCore],
    split_depth: int = 0,
) -> None:
    asc.init_soc_state()  # With no TPipe, the kernel itself resets what an earlier one left.
    a_gm = asc.GlobalTensor()
    b_gm = asc.GlobalTensor()
    bias_gm = asc.GlobalTensor()
    c_gm = asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    bias_gm.set_global_buffer(bias)
    c_gm.set_global_buffer(c)
    lda = m if trans_a else k
    ldb = k if trans_b else n
    tiles = asc.ceildiv(m, tile_m) * asc.ceildiv(n, tile_n)
    depth = split_depth if split_depth > 0 else k
    waits_due = 1 if depth < k else 0

    asc.set_hf32_mode(hf32 != 0)
    turn = blocks.open_cube()
    for task in range(asc.get_block_idx(), tiles * asc.ceildiv(k, depth), asc.get_block_num()):
        top, left, rows, columns = blocks.place_tile(task % tiles, m, n, tile_m, tile_n, panel_m)
        first = task // tiles * depth
        a_rows = a_gm[first * lda + top if trans_a else top * lda + first :]
        b_columns = b_gm[left * ldb + first if trans_b else first * ldb + left :]
        start = blocks.FROM_BIAS if has_bias != 0 and first == 0 else blocks.FROM_ZERO
        if start == blocks.FROM_BIAS:
            blocks.load_bias(bias_gm[left:], columns, cube)
        turn = blocks.multiply_tile(
            turn, a_rows, lda, trans_a, b_columns, ldb, trans_b,
            rows, columns, depth if depth < k - first else k - first, tile_k, chunk_k, start, cube,
        )  # fmt: skip
        if first > 0 and waits_due > 0:
            wait_for_first_parts()
            asc.set_atomic_add(c_gm.dtype)
            waits_due -= 1
        turn = blocks.store_tile(turn, c_gm[top * n + left :], n, rows, columns, cube)
    if waits_due > 0:
        wait_for_first_parts()
    asc.set_atomic_none()
    blocks.close_cube()
    asc.set_hf32_mode(False)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


# --8<-- [end:kernel]


def sizes_of(a: np.ndarray, b: np.ndarray, trans_a: bool, trans_b: bool) -> tuple[int, int, int]:
    """(m, n, k) of the product, or an error that says why there is none."""
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError(f"a and b must be matrices, not of shapes {a.shape} and {b.shape}")
    if a.dtype.name != b.dtype.name or a.dtype.name not in RESULT_TYPES:
        types = ", ".join(RESULT_TYPES)
        raise TypeError(f"a and b must share a type from {types}, not {a.dtype} and {b.dtype}")
    m, k = a.shape[::-1] if trans_a else a.shape
    depth, n = b.shape[::-1] if trans_b else b.shape
    if k != depth:
        raise ValueError(
            f"cannot multiply {m} x {k} by {depth} x {n}: the inner sizes differ "
            f"(a is {a.shape}, trans_a={trans_a}; b is {b.shape}, trans_b={trans_b})"
        )
    return m, n, k


def bias_row(bias: np.ndarray, n: int, dtype: np.dtype) -> np.ndarray:
    """`bias` in the result's type. It may also come in the inputs' type, which widens exactly."""
    result_type = RESULT_TYPES[dtype.name]
    if bias.shape not in ((n,), (1, n)):
        raise ValueError(f"bias must hold one value for each of {n} columns, not {bias.shape}")
    if bias.dtype.name not in (result_type, dtype.name):
        raise TypeError(f"bias must be {result_type} or have a's type, not {bias.dtype}")
    return np.ascontiguousarray(bias, result_type)


# --8<-- [start:host]
def gemm(
    a: np.ndarray,
    b: np.ndarray,
    *,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: np.ndarray | None = None,
    hf32: bool = False,
    plan: MatmulPlan | None = None,
) -> np.ndarray:
    """Return op(a) @ op(b) + bias, in float32 or, for int8 inputs, in int32.

    `hf32` trades the low bits of float32 inputs for speed. `plan` replaces the default tiling.
    """
    a, b = ascendkit.to_numpy(a), ascendkit.to_numpy(b)
    trans_a, trans_b, has_bias = bool(trans_a), bool(trans_b), bias is not None
    m, n, k = sizes_of(a, b, trans_a, trans_b)
    c = ascendkit.empty((m, n), RESULT_TYPES[a.dtype.name])
    row = np.zeros(1, c.dtype) if bias is None else bias_row(ascendkit.to_numpy(bias), n, a.dtype)
    if c.size == 0:
        return c
    if k == 0:
        # An Mmad of depth 0 does nothing at all, so the empty sum becomes a product of zeros.
        return gemm(np.zeros((m, 1), a.dtype), np.zeros((1, n), a.dtype), bias=bias)

    part = ascendkit.current_device().part
    if plan is None:
        plan = plan_matmul(
            m, n, k, a.dtype.name, part, trans_a=trans_a, trans_b=trans_b, bias=has_bias
        )
    elif (plan.m, plan.n, plan.k, plan.dtype.name, plan.part) != (m, n, k, a.dtype.name, part):
        raise ValueError(f"the plan is not one for {m} x {n} x {k} {a.dtype} on {part.name}")
    elif has_bias and not plan.bias:
        raise ValueError("a product with a bias needs a plan that was made with bias=True")
    tiling = plan.tile_m, plan.tile_n, plan.tile_k, plan.chunk_k, plan.panel_m
    switches = trans_a, trans_b, has_bias, bool(hf32)
    # Only a mixed kernel has flags between cores, even if it uses no Vector core.
    kind = KernelType.MIX_AIC_1_0 if plan.split_k > 1 else KernelType.AIC_ONLY
    settings = *tiling, *switches, cube_core(part), plan.split_depth
    gemm_kernel[plan.cores](a, b, row, c, m, n, k, *settings, kernel_type=kind)
    return c


# --8<-- [end:host]


def main() -> None:
    random = np.random.default_rng(0)
    a = random.standard_normal((1000, 700)).astype(np.float16)
    b = random.standard_normal((700, 900)).astype(np.float16)
    print(plan_matmul(1000, 900, 700, a.dtype, ascendkit.current_device().part))
    exact = a.astype(np.float64) @ b.astype(np.float64)
    np.testing.assert_allclose(gemm(a, b), exact, atol=1e-3)
    print("The result agrees with NumPy's.")


if __name__ == "__main__":
    main()
