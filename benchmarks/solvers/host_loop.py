"""The solvers as a host would drive them: it works out the tiling and launches every phase.

The kernels call the samples' own steps, so the tiles and the arithmetic are the same.
"""

import numpy as np

import ascendkit
from ascendkit import asc, blocks
from ascendkit.blocks import float_tensor, smaller
from ascendkit.hardware.sizes import ceil_div
from ascendkit.tiling import SOLVER_BLOCK, CubeCore, cube_core, plan_getrf, plan_trsm
from examples.getrf import getrf as lu
from examples.getrf.getrf import OUTER_FROM
from examples.trsm import trsm as triangular

Address = asc.GlobalAddress
KernelType = asc.runtime.config.KernelType


def trsm(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Solve with the lower triangle of `a`, in two launches for each diagonal block."""
    plan = plan_trsm(len(b), b.shape[1], ascendkit.current_device().part)
    x, tiling = np.empty_like(b), plan.update
    shape = plan.order, plan.count, plan.strip, tiling.tile_n
    for step in range(ceil_div(plan.order, SOLVER_BLOCK)):
        if step:
            group = plan.outer_block // SOLVER_BLOCK
            trsm_update[plan.cores](a, x, *shape, step, group, cube_core(plan.part))
        trsm_solve[2 * plan.cores](a, b, x, *shape, step)
    return x


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def trsm_update(
    a_address: Address,
    x_address: Address,
    order: int,
    count: int,
    strip: int,
    tile_n: int,
    step: int,
    group: int,
    cube: asc.ConstExpr[CubeCore],
) -> None:
    a, x = float_tensor(a_address), float_tensor(x_address)
    turn = blocks.open_cube()
    stop = smaller((asc.get_block_idx() + 1) * strip, count)
    for first in range(asc.get_block_idx() * strip, stop, tile_n):
        for phase in range(triangular.AHEAD, triangular.NEAR + 1):
            turn = triangular.update(
                turn, a, x[first:], order, count, smaller(stop - first, tile_n), step, phase,
                group, False, False, True, cube,
            )  # fmt: skip
    blocks.close_cube()


@asc.jit(kernel_type=KernelType.AIV_ONLY)
def trsm_solve(
    a_address: Address,
    b_address: Address,
    x_address: Address,
    order: int,
    count: int,
    strip: int,
    tile_n: int,
    step: int,
) -> None:
    a, b, x = float_tensor(a_address), float_tensor(b_address), float_tensor(x_address)
    start = asc.get_block_idx() // 2 * strip
    stop = smaller(start + strip, count)
    for first in range(start, stop, tile_n):
        offset, width = triangular.my_half(first, smaller(stop - first, tile_n), order, False)
        if width > 0:
            triangular.prepare(a, b[offset:], order, count, width, step, False, False, True)
            triangular.solve(x[offset:], order, count, width, step, 1.0, False, True, False)


def getrf(a: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Factor `a` in four launches for each panel. The panel itself is still pipelined."""
    plan = plan_getrf(len(a), a.shape[1], ascendkit.current_device().part)
    a, piv, info = a.copy(), np.empty(min(a.shape), np.int32), np.zeros(1, np.int32)
    top, negated, moves, messages = lu.workspaces(plan)
    m, n, vector_cores = plan.m, plan.n, 2 * plan.cores
    outer, cube = plan.outer_block, cube_core(plan.part)
    if min(m, n) > OUTER_FROM:
        raise ValueError(f"the host loop has no outer block, so it stops at order {OUTER_FROM}")
    for offset, width, near, _ in plan.steps:
        getrf_panel[vector_cores](a, piv, info, moves, messages, m, n, offset, width)
        if n > width:
            getrf_swap[vector_cores](a, top, moves, n, offset, width)
            getrf_solve[vector_cores](a, top, negated, n, offset, width, min(m, n), outer)
        if near:
            getrf_update[plan.cores](a, negated, m, n, offset, cube)
    return a, piv, int(info[0])


@asc.jit(kernel_type=KernelType.MIX_AIV_1_0)
def getrf_panel(
    a: Address,
    pivots: Address,
    info: Address,
    moves: Address,
    messages: Address,
    m: int,
    n: int,
    offset: int,
    width: int,
) -> None:
    blocks.factor_panel(
        float_tensor(a)[offset * n + offset :], n, m - offset, width, offset, lu.int_tensor(pivots),
        lu.int_tensor(info), lu.int_tensor(moves), float_tensor(messages), True,
    )  # fmt: skip


@asc.jit(kernel_type=KernelType.AIV_ONLY)
def getrf_swap(a: Address, top: Address, moves: Address, n: int, offset: int, width: int) -> None:
    rows, cores = float_tensor(a)[offset * n :], asc.get_block_num()
    blocks.swap_rows(float_tensor(top), rows, n, offset, width, lu.int_tensor(moves), cores)


@asc.jit(kernel_type=KernelType.AIV_ONLY)
def getrf_solve(
    a: Address,
    top: Address,
    negated: Address,
    n: int,
    offset: int,
    width: int,
    diagonal: int,
    outer: int,
) -> None:
    lu.solve_block_row(
        float_tensor(a)[offset * n :], float_tensor(top), float_tensor(negated),
        n, offset, width, diagonal, outer, asc.get_block_num(),
    )  # fmt: skip


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def getrf_update(
    a: Address, negated: Address, m: int, n: int, offset: int, cube: asc.ConstExpr[CubeCore]
) -> None:
    end = offset + SOLVER_BLOCK
    below, minus_u = float_tensor(a)[end * n :], float_tensor(negated)
    asc.set_atomic_add(asc.float32)
    blocks.multiply_share(
        blocks.open_cube(), below[end:], n, below[offset:], n, False, minus_u[end:], n, False,
        m - end, n - end, SOLVER_BLOCK, asc.get_block_idx(), asc.get_block_num(), cube,
    )  # fmt: skip
    blocks.close_cube()
    asc.set_atomic_none()
