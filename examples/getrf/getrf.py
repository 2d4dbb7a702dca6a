"""GETRF: LU factorisation with partial pivoting, in one launch.

Each step factors a panel of 64 columns, swaps rows, solves for the block row of U and subtracts
the product of the two from the rest. The first three run on the Vector cores and the last on the
Cube cores, which update the next panel first so that its factorisation can start at once.

While much of the matrix remains, the columns are updated in groups that take turns, each with
several panels at once. That outer block saves most of the stores, and allows larger tiles.
"""

import numpy as np

import ascendkit
from ascendkit import asc, blocks
from ascendkit.blocks import (
    FROM_ZERO,
    choose_depths,
    choose_outer_tile,
    float_tensor,
    larger,
    move_rows,
    smaller,
)
from ascendkit.tiling import PANEL_GROUP, SOLVER_BLOCK, CubeCore, GetrfPlan, cube_core, plan_getrf

SCHEDULES = ("overlap", "serial")

# Cross-core modes, and flags. The panel has flags 0 to 7.
ALL_VECTOR_CORES, WITHIN_AI_CORE = 0, 2
BARRIER, READY, UPDATED = 8, 9, 10
# The GEMM blocks have the Cube core's event ids 0 to 2.
FREE_EVENT = 3

# The first Vector cores own a panel's columns.
OWNERS = SOLVER_BLOCK // PANEL_GROUP
# Updates are gathered while more rows and columns than this remain. In a smaller matrix the
# products are a small part of the traffic, and no tall panel hides the extra phase.
OUTER_FROM = 1024
ANY_WIDTH = 1 << 16

TILE_PITCH = SOLVER_BLOCK + 8
TILE = SOLVER_BLOCK * TILE_PITCH
FLOAT_BYTES, FRACTAL = 4, 16


# --8<-- [start:kernel]
# Each block is a Cube core and two Vector cores, and all three run this function.
@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)
def getrf_kernel(
    a_address: asc.GlobalAddress,
    pivots_address: asc.GlobalAddress,
    info_address: asc.GlobalAddress,
    top_address: asc.GlobalAddress,
    negated_address: asc.GlobalAddress,
    moves_address: asc.GlobalAddress,
    messages_address: asc.GlobalAddress,
    m: int,
    n: int,
    look_ahead: asc.ConstExpr[bool],
    pipelined: asc.ConstExpr[bool],
    cube: asc.ConstExpr[CubeCore],
) -> None:
    asc.init_soc_state()
    a, top = float_tensor(a_address), float_tensor(top_address)
    negated = float_tensor(negated_address)
    pivots, info = int_tensor(pivots_address), int_tensor(info_address)
    moves, messages = int_tensor(moves_address), float_tensor(messages_address)
    diagonal = smaller(m, n)
    vector_cores = 2 * asc.get_block_num()
    outer = choose_outer_tile(ANY_WIDTH, cube)[1]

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
            if lags(offset, diagonal):
                # The owners are still storing a tall panel, and the rest need not wait for that.
                meet_beside_stores()
                if asc.get_block_idx() >= OWNERS:
                    core, cores = asc.get_block_idx() - OWNERS, vector_cores - OWNERS
                    move_rows(top, rows, n, offset, width, moves, core, cores)
                meet_beside_stores()
                asc.cross_core_set_flag(READY, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
                wait_for_cube()
            elif n > width:
                barrier()
                blocks.swap_rows(top, rows, n, offset, width, moves, vector_cores)
            if n > width:
                barrier()
                solve_block_row(rows, top, negated, n, offset, width, diagonal, outer, vector_cores)
            if offset + width < diagonal:
                barrier()
                asc.cross_core_set_flag(READY, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
                # The near update and, without look-ahead, the far one too.
                for _ in range(1 if look_ahead else 2):
                    wait_for_cube()
                barrier()

    if asc.ascend_is_aic():
        turn = blocks.open_cube()
        asc.set_atomic_add(asc.float32)
        for offset in range(0, diagonal - SOLVER_BLOCK, SOLVER_BLOCK):
            if lags(offset, diagonal):
                wait_for_vectors()
                turn = update_pivot_rows(turn, top, negated, n, offset, diagonal, outer, cube)
                asc.cross_core_set_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_FIX)
            wait_for_vectors()
            turn = update_near(turn, a, negated, m, n, offset, outer, cube)
            asc.cross_core_set_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_FIX)
            turn = update_far(turn, a, negated, m, n, offset, cube)
            asc.cross_core_set_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_FIX)
        blocks.close_cube()
        asc.set_atomic_none()
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


# --8<-- [end:kernel]


# --8<-- [start:lag]
@asc.jit
def lags(offset: int, diagonal: int) -> bool:
    """Whether columns right of the panel at `offset` may lack the updates of earlier panels."""
    return offset > 0 and diagonal - offset > OUTER_FROM


@asc.jit
def lag_of(column: int, offset: int, diagonal: int, outer: int) -> int:
    """How many columns of L, up to `offset`, have yet to be subtracted from `column`.

    The columns form groups of `outer`. In each step, every few groups are brought up to date.
    """
    turns = outer // SOLVER_BLOCK
    waited = (offset // SOLVER_BLOCK + column // outer) % turns
    return smaller(waited * SOLVER_BLOCK, offset) if lags(offset, diagonal) else 0


# --8<-- [end:lag]


# --8<-- [start:solve]
@asc.jit
def solve_block_row(
    rows: asc.GlobalTensor,
    top: asc.GlobalTensor,
    negated: asc.GlobalTensor,
    n: int,
    offset: int,
    width: int,
    diagonal: int,
    outer: int,
    cores: int,
) -> None:
    """Return the pivot rows from `top` to the matrix, solving those right of the panel for U.

    The Cube can only add its products, so `negated` collects the negative of each column's rows
    of U until they have been subtracted.
    """
    ub = asc.TPosition.VECCALC
    tile = asc.LocalTensor(asc.float32, ub, 0, 2 * TILE)
    minus_u = tile[TILE:]
    triangle = asc.LocalTensor(asc.float32, ub, 2 * TILE * FLOAT_BYTES, blocks.TRIANGLE_ELEMENTS)
    for skip in range(asc.get_block_idx() * SOLVER_BLOCK, n - width, cores * SOLVER_BLOCK):
        first = skip if skip < offset else skip + width
        count = smaller(n - first, SOLVER_BLOCK)
        # The core's first tile of U brings the triangle, which is transposed as the tile arrives.
        if offset <= skip and skip < offset + cores * SOLVER_BLOCK:
            blocks.load_triangle(triangle, rows[offset:], n, width, False)
        blocks.load_rows(tile, TILE_PITCH, top[first:], n, width, count)
        if first < offset:
            blocks.store_after_load()
        else:
            blocks.compute_after_load()
            blocks.substitute(tile, TILE_PITCH, width, count, triangle, True, True)
            asc.muls(minus_u, tile, -1.0, width * TILE_PITCH)
            blocks.store_after_compute()
            place = negated[lag_of(first, offset, diagonal, outer) * n + first :]
            blocks.store_rows(place, n, minus_u, TILE_PITCH, width, count)
        blocks.store_rows(rows[first:], n, tile, TILE_PITCH, width, count)
        blocks.load_after_store()


# --8<-- [end:solve]


@asc.jit
def update_pivot_rows(
    turn: int,
    top: asc.GlobalTensor,
    negated: asc.GlobalTensor,
    n: int,
    offset: int,
    diagonal: int,
    outer: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Subtract from the pivot rows in `top` what their columns lack, so that they can be solved."""
    end, cores = offset + SOLVER_BLOCK, asc.get_block_num()
    # Tiles of two blocks share their load of L, but only once every core has one.
    wide = 2 * SOLVER_BLOCK if n - end > 2 * cores * SOLVER_BLOCK else SOLVER_BLOCK
    tile_k, chunk_k = choose_depths(SOLVER_BLOCK, wide, FLOAT_BYTES, cube.l0_bytes, cube.l1_bytes)
    dealt = asc.number(0, asc.int32)
    for left in range(end - end % wide, n, wide):
        first, lag = larger(left, end), lag_of(left, offset, diagonal, outer)
        count = smaller(left + wide, n) - first
        if lag > 0:
            if dealt % cores == asc.get_block_idx():
                turn = blocks.multiply_tile(
                    turn, top[offset - lag :], n, False, negated[first:], n, False,
                    SOLVER_BLOCK, count, lag, tile_k, chunk_k, FROM_ZERO, cube,
                )  # fmt: skip
                turn = blocks.store_tile(turn, top[first:], n, SOLVER_BLOCK, count, cube)
            dealt = dealt + 1
    return turn


# --8<-- [start:update]
@asc.jit
def update_near(
    turn: int,
    a: asc.GlobalTensor,
    negated: asc.GlobalTensor,
    m: int,
    n: int,
    offset: int,
    outer: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Bring the next panel up to date: subtract L U of the panel at `offset`, and what it lacks."""
    end, diagonal = offset + SOLVER_BLOCK, smaller(m, n)
    below, lag = a[end * n :], lag_of(end, offset, diagonal, outer)
    return blocks.multiply_share(  # type: ignore[no-any-return]
        turn, below[end:], n, below[offset - lag :], n, False, negated[end:], n, False,
        m - end, smaller(diagonal - end, SOLVER_BLOCK), lag + SOLVER_BLOCK,
        asc.get_block_idx(), asc.get_block_num(), cube,
    )  # fmt: skip


# --8<-- [end:update]


@asc.jit
def update_far(
    turn: int,
    a: asc.GlobalTensor,
    negated: asc.GlobalTensor,
    m: int,
    n: int,
    offset: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Update those columns beyond the next panel whose turn it is."""
    end, diagonal = offset + SOLVER_BLOCK, smaller(m, n)
    below, beyond = a[end * n :], smaller(end + SOLVER_BLOCK, diagonal)
    if lags(offset, diagonal) or lags(end, diagonal):
        turn = update_groups(turn, below, negated, m, n, offset, beyond, cube)
    elif beyond < n:
        turn = blocks.multiply_share(
            turn, below[beyond:], n, below[offset:], n, False, negated[beyond:], n, False,
            m - end, n - beyond, SOLVER_BLOCK, asc.get_block_idx(), asc.get_block_num(), cube,
        )  # fmt: skip
    return turn


@asc.jit
def update_groups(
    turn: int,
    below: asc.GlobalTensor,
    negated: asc.GlobalTensor,
    m: int,
    n: int,
    offset: int,
    beyond: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Bring up to date every group from column `beyond` that has no lag in the next step.

    The tiles are few and long, so whole ones would load the cores unevenly. Instead the groups
    are stacked, and each core takes an equal run of their rows.
    """
    end, diagonal = offset + SOLVER_BLOCK, smaller(m, n)
    tallest, outer = choose_outer_tile(ANY_WIDTH, cube)
    tile_k, chunk_k = choose_depths(tallest, outer, FLOAT_BYTES, cube.l0_bytes, cube.l1_bytes)
    height, groups = asc.ceildiv(m - end, FRACTAL), asc.number(0, asc.int32)
    for left in range(beyond - beyond % outer, n, outer):
        if lag_of(left, end, diagonal, outer) == 0:
            groups = groups + 1
    run = asc.ceildiv(groups * height, asc.get_block_num())
    skipped = asc.get_block_idx() * run
    for left in range(beyond - beyond % outer, n, outer):
        if lag_of(left, end, diagonal, outer) == 0:
            first, lag = larger(left, beyond), lag_of(left, offset, diagonal, outer)
            count = smaller(left + outer, n) - first
            stop = smaller((skipped + run) * FRACTAL, m - end)
            for row in range(larger(skipped, 0) * FRACTAL, stop, tallest):
                rows, strip = smaller(stop - row, tallest), below[row * n :]
                turn = blocks.multiply_tile(
                    turn, strip[offset - lag :], n, False, negated[first:], n, False,
                    rows, count, lag + SOLVER_BLOCK, tile_k, chunk_k, FROM_ZERO, cube,
                )  # fmt: skip
                turn = blocks.store_tile(turn, strip[first:], n, rows, count, cube)
            skipped = skipped - height
    return turn


@asc.jit
def barrier() -> None:
    """Hold this core's loads until every Vector core's stores have reached GM."""
    blocks.load_after_store()
    meet()


@asc.jit
def meet_beside_stores() -> None:
    """A barrier that does not wait for the stores of the panel's owners."""
    if asc.get_block_idx() >= OWNERS:
        blocks.load_after_store()
    meet()


@asc.jit
def meet() -> None:
    # On 3510 a wait holds only its own pipe, so all the flags between cores go through MTE2.
    asc.cross_core_set_flag(BARRIER, ALL_VECTOR_CORES, asc.PipeID.PIPE_MTE2)
    asc.cross_core_wait_flag(BARRIER, ALL_VECTOR_CORES, asc.PipeID.PIPE_MTE2)


@asc.jit
def wait_for_cube() -> None:
    asc.cross_core_wait_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)


@asc.jit
def wait_for_vectors() -> None:
    asc.cross_core_wait_flag(READY, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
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
    lu = ascendkit.to_numpy(a).copy()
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


def workspaces(plan: GetrfPlan) -> tuple[np.ndarray, ...]:
    """Room for a panel's pivot rows, the negative of U, the row moves and the messages."""
    return (
        np.empty((min(plan.m, SOLVER_BLOCK), plan.n), np.float32),
        np.empty((min(plan.m, plan.outer_block), plan.n), np.float32),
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
