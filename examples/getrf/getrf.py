"""GETRF: LU factorisation with partial pivoting, in one launch.

Each step factors a panel of 64 columns, swaps rows, solves for the block row of U and subtracts
the product of the two from the rest. The first three run on the Vector cores and the last on the
Cube cores, which update the next panel first so that its factorisation can start at once.
"""

import numpy as np

import ascendkit
from ascendkit import asc, blocks
from ascendkit.blocks import float_tensor, smaller
from ascendkit.tiling import SOLVER_BLOCK, CubeCore, GetrfPlan, cube_core, plan_getrf

SCHEDULES = ("overlap", "serial")

# Cross-core modes, and flags. The panel has flags 0 to 7.
ALL_VECTOR_CORES, WITHIN_AI_CORE = 0, 2
BARRIER, SOLVED, UPDATED = 8, 9, 10
# The GEMM blocks have the Cube core's event ids 0 to 2.
FREE_EVENT = 3

TILE_PITCH = SOLVER_BLOCK + 8
TILE = SOLVER_BLOCK * TILE_PITCH


# --8<-- [start:kernel]
# Each block is a Cube core and two Vector cores, and all three run this function.
@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)
def getrf_kernel(
    a_address: asc.GlobalAddress,
    pivots_address: asc.GlobalAddress,
    info_address: asc.GlobalAddress,
    top_address: asc.GlobalAddress,
    moves_address: asc.GlobalAddress,
    messages_address: asc.GlobalAddress,
    m: int,
    n: int,
    look_ahead: asc.ConstExpr[bool],
    pipelined: asc.ConstExpr[bool],
    cube: asc.ConstExpr[CubeCore],
) -> None:
    a, top = float_tensor(a_address), float_tensor(top_address)
    pivots, info = int_tensor(pivots_address), int_tensor(info_address)
    moves, messages = int_tensor(moves_address), float_tensor(messages_address)
    diagonal = smaller(m, n)
    vector_cores = 2 * asc.get_block_num()

    if asc.ascend_is_aiv():
        for offset in range(0, diagonal, SOLVER_BLOCK):
            width = smaller(diagonal - offset, SOLVER_BLOCK)
            rows = a[offset * n :]
            panel, height = rows[offset:], m - offset
            blocks.factor_panel(
                panel, n, height, width, offset, pivots, info, moves, messages, pipelined
            )
            # With look-ahead, the panel has just run beside the last step's far update.
            if offset > 0 and look_ahead:
                wait_for_cube()
            if n > width:
                barrier()
                blocks.swap_rows(top, rows, n, offset, width, moves, vector_cores)
                barrier()
                solve_block_row(rows, top, n, offset, width, vector_cores)
            if offset + width < diagonal:
                barrier()
                asc.cross_core_set_flag(SOLVED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
                # The near update and, without look-ahead, the far one too.
                for _ in range(1 if look_ahead else 2):
                    wait_for_cube()
                barrier()

    if asc.ascend_is_aic():
        turn = blocks.open_cube()
        asc.set_atomic_add(asc.float32)
        for end in range(SOLVER_BLOCK, diagonal, SOLVER_BLOCK):
            beyond = smaller(end + SOLVER_BLOCK, diagonal)
            wait_for_vectors()
            turn = update(turn, a, top, m, n, end, end, beyond, cube)
            asc.cross_core_set_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_FIX)
            turn = update(turn, a, top, m, n, end, beyond, n, cube)
            asc.cross_core_set_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_FIX)
        blocks.close_cube()
        asc.set_atomic_none()


# --8<-- [end:kernel]


# --8<-- [start:solve]
@asc.jit
def solve_block_row(
    rows: asc.GlobalTensor, top: asc.GlobalTensor, n: int, offset: int, width: int, cores: int
) -> None:
    """Return the pivot rows from `top` to the matrix, solving those right of the panel for U.

    `top` is left with the negative of U, because the Cube can only add its products.
    """
    ub = asc.TPosition.VECCALC
    tile = asc.LocalTensor(asc.float32, ub, 0, 2 * TILE)
    negated = tile[TILE:]
    triangle = asc.LocalTensor(asc.float32, ub, 2 * TILE * 4, blocks.TRIANGLE_ELEMENTS)
    for skip in range(asc.get_block_idx() * SOLVER_BLOCK, n - width, cores * SOLVER_BLOCK):
        first = skip if skip < offset else skip + width
        count = smaller(n - first, SOLVER_BLOCK)
        blocks.load_rows(tile, TILE_PITCH, top[first:], n, width, count)
        if first < offset:
            blocks.store_after_load()
        else:
            blocks.load_triangle(triangle, rows[offset:], n, width, False)
            blocks.substitute(tile, TILE_PITCH, width, count, triangle, True, True)
            asc.muls(negated, tile, -1.0, width * TILE_PITCH)
            blocks.store_after_compute()
            blocks.store_rows(top[first:], n, negated, TILE_PITCH, width, count)
        blocks.store_rows(rows[first:], n, tile, TILE_PITCH, width, count)
        blocks.load_after_store()


# --8<-- [end:solve]


# --8<-- [start:update]
@asc.jit
def update(
    turn: int,
    a: asc.GlobalTensor,
    top: asc.GlobalTensor,
    m: int,
    n: int,
    end: int,
    first: int,
    stop: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Subtract L U from columns `first` to `stop`, below the panel that ends at column `end`."""
    below = a[end * n :]
    if first < stop:
        turn = blocks.multiply_share(
            turn, below[first:], n, below[end - SOLVER_BLOCK :], n, False, top[first:], n, False,
            m - end, stop - first, SOLVER_BLOCK, asc.get_block_idx(), asc.get_block_num(), cube,
        )  # fmt: skip
    return turn


# --8<-- [end:update]


@asc.jit
def barrier() -> None:
    """Hold this core's loads until every Vector core's stores have reached GM."""
    # On 3510 a wait holds only its own pipe, so all the flags between cores go through MTE2.
    blocks.load_after_store()
    asc.cross_core_set_flag(BARRIER, ALL_VECTOR_CORES, asc.PipeID.PIPE_MTE2)
    asc.cross_core_wait_flag(BARRIER, ALL_VECTOR_CORES, asc.PipeID.PIPE_MTE2)


@asc.jit
def wait_for_cube() -> None:
    asc.cross_core_wait_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)


@asc.jit
def wait_for_vectors() -> None:
    asc.cross_core_wait_flag(SOLVED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
    # On 3510 that holds only MTE2. A core that gets no tile would signal every step from FIX at
    # once, and overflow the flag's counter.
    asc.set_flag(asc.HardEvent.MTE2_M, FREE_EVENT)
    asc.wait_flag(asc.HardEvent.MTE2_M, FREE_EVENT)
    asc.set_flag(asc.HardEvent.M_FIX, FREE_EVENT)
    asc.wait_flag(asc.HardEvent.M_FIX, FREE_EVENT)


@asc.jit
def int_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


# --8<-- [start:host]
def getrf(a: np.ndarray, *, schedule: str = "overlap") -> tuple[np.ndarray, np.ndarray, int]:
    """Return (lu, piv, info), as `scipy.linalg.lapack.sgetrf` does.

    Row i was swapped with row `piv[i]`, counting from 0. `info` is 0, or the place of the first
    zero on the diagonal of U, counting from 1.
    """
    lu = np.array(a, order="C")
    if lu.dtype != np.float32:
        raise TypeError(f"a must be float32, not {lu.dtype}")
    if lu.ndim != 2:
        raise ValueError(f"a must be a matrix, not of shape {lu.shape}")
    if schedule not in SCHEDULES:
        raise ValueError(f"schedule must be one of {SCHEDULES}, not {schedule!r}")
    m, n = lu.shape
    piv, info = np.empty(min(m, n), np.int32), np.zeros(1, np.int32)
    if lu.size:
        plan = plan_getrf(m, n, ascendkit.current_device().part)
        overlap = schedule == "overlap"
        getrf_kernel[plan.cores](
            lu, piv, info, *workspaces(plan), m, n, overlap, overlap, cube_core(plan.part)
        )
    return lu, piv, int(info[0])


def workspaces(plan: GetrfPlan) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for a panel's pivot rows, its row moves and its messages."""
    return (
        np.empty((min(plan.m, SOLVER_BLOCK), plan.n), np.float32),
        np.empty(2 * SOLVER_BLOCK, np.int32),
        np.empty(plan.message_elements, np.float32),
    )


# --8<-- [end:host]


def main() -> None:
    n = 150
    a = np.random.default_rng(0).standard_normal((n, n), np.float32)
    lu, piv, info = getrf(a)
    for row, pivot in enumerate(piv):
        a[[row, pivot]] = a[[pivot, row]]
    np.testing.assert_allclose((np.tril(lu, -1) + np.eye(n)) @ np.triu(lu), a, atol=1e-4)
    print(f"Factored a {n} by {n} matrix with info = {info}; L U equals P A.")


if __name__ == "__main__":
    main()
