"""TRSM: solve a triangular system with many right-hand sides, on the Cube and the Vector unit.

Each AI Core takes a strip of the right-hand sides and walks along the diagonal. For each block,
its Cube core multiplies the block row by what is solved so far, and its two Vector cores
subtract that product and substitute. Further down, most of that product is made in advance for an
outer block of several block rows, which then share each load of the solution.

Every variant is solved as T Y = alpha C. On the left, T is op(A), and Y and C are X and B. On the
right, all three are the transposes.
"""

from numbers import Real

import numpy as np

import ascendkit
from ascendkit import asc, blocks
from ascendkit.blocks import (
    FROM_TILE,
    FROM_ZERO,
    choose_depths,
    choose_outer_tile,
    float_tensor,
    smaller,
)
from ascendkit.tiling import SOLVER_BLOCK, CubeCore, cube_core, plan_trsm

# Outer blocks are used in a triangle that has more than this many. With fewer, the Cube's wait
# at the end of the triangle outweighs the loads that they save.
FEWEST_OUTER_BLOCKS = 8

SCHEDULES = ("overlap", "serial")

# Cross-core flags between a Cube core and its own two Vector cores.
WITHIN_AI_CORE = 2
SOLVED, UPDATED = 0, 1

# A step's three products: one ahead for the next outer block, one with the far blocks of the
# solution, and one with the near block, which the last step solved.
AHEAD, FAR, NEAR = 0, 1, 2

# A Vector core's half of a tile is at most 64 by 128. Its rows are padded against bank conflicts.
WIDE_PITCH, NARROW_PITCH = 136, 72
HALF_TILE = 128 * NARROW_PITCH


# --8<-- [start:kernel]
# Each block is a Cube core and two Vector cores, and all three run this function.
@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)
def trsm_kernel(
    a_address: asc.GlobalAddress,
    b_address: asc.GlobalAddress,
    x_address: asc.GlobalAddress,
    order: int,
    count: int,
    alpha: float,
    right: asc.ConstExpr[bool],
    transposed: asc.ConstExpr[bool],
    forward: asc.ConstExpr[bool],
    unit_diagonal: asc.ConstExpr[bool],
    overlap: asc.ConstExpr[bool],
    cube: asc.ConstExpr[CubeCore],
) -> None:
    asc.init_soc_state()
    a, b, x = float_tensor(a_address), float_tensor(b_address), float_tensor(x_address)
    cores = asc.get_block_num()
    strip, tile_n, _, _ = blocks.choose_trsm_tiling(order, count, cores, cube)
    steps = asc.ceildiv(order, SOLVER_BLOCK)

    if asc.ascend_is_aic():
        turn = blocks.open_cube()
        outer, _ = choose_outer_tile(tile_n, cube)
        start = asc.get_block_idx() * strip
        stop = smaller(start + strip, count)
        for first in range(start, stop, tile_n):
            width = smaller(stop - first, tile_n)
            y = x[first * order if right else first :]
            for step in range(1, steps):
                # The schedules differ only here. The far blocks were solved a step or more ago,
                # so the overlapped one multiplies by them before it waits for the near one.
                for phase in range(AHEAD, NEAR + 1):
                    if phase == (NEAR if overlap else AHEAD):
                        asc.cross_core_wait_flag(SOLVED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
                    turn = update(
                        turn, a, y, order, count, width, step, phase, outer // SOLVER_BLOCK,
                        right, transposed, forward, cube,
                    )  # fmt: skip
                asc.cross_core_set_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_FIX)
        blocks.close_cube()

    if asc.ascend_is_aiv():
        start = asc.get_block_idx() // 2 * strip
        stop = smaller(start + strip, count)
        for first in range(start, stop, tile_n):
            offset, width = my_half(first, smaller(stop - first, tile_n), order, right)
            c, y = b[offset:], x[offset:]
            for step in range(steps):
                if width > 0:
                    prepare(a, c, order, count, width, step, right, transposed, forward)
                if step > 0:
                    asc.cross_core_wait_flag(UPDATED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
                if width > 0:
                    solve(y, order, count, width, step, alpha, right, forward, unit_diagonal)
                if step < steps - 1:
                    asc.cross_core_set_flag(SOLVED, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


# --8<-- [end:kernel]


# --8<-- [start:shares]
@asc.jit
def share_of(step: int, phase: int, steps: int, group: int) -> tuple[int, int, int, int]:
    """(top, bottom, left, right): the blocks of T that a phase multiplies, numbered by step.

    An outer block has `group` block rows. Its product with all that lies before it is cut into
    `group` pieces, so that the Cube has one to work on during each solve. The blocks are laid
    so that the last has one block row, since nothing follows that could hide its other solves.
    """
    grouped = steps > FEWEST_OUTER_BLOCKS * group
    ahead = (steps - 1 - step) % group
    top, bottom, left, right = step + 0, step + 1, step - 1, step + 0
    if phase == AHEAD:
        top = step + ahead
        bottom = top + group if grouped and top > group else top
        left = piece_start(top, group - 1 - ahead, group)
        right = piece_start(top, group - ahead, group)
    elif phase == FAR:
        base = step - (group - ahead) % group
        left, right = base - 1 if grouped and base > group else 0, step - 1
    return top, bottom, left, right


@asc.jit
def piece_start(base: int, piece: int, group: int) -> int:
    """The first block of a piece for the outer block that starts at step `base`."""
    return piece * (base - 1) // group


# --8<-- [end:shares]


# --8<-- [start:update]
@asc.jit
def update(
    turn: int,
    a: asc.GlobalTensor,
    x: asc.GlobalTensor,
    order: int,
    count: int,
    width: int,
    step: int,
    phase: int,
    group: int,
    right: bool,
    transposed: bool,
    forward: bool,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Multiply a phase's blocks of T by the solved blocks, adding up in L0C.

    The far sum stays there for the near one. The others go to their rows' own place in x.
    """
    steps = asc.ceildiv(order, SOLVER_BLOCK)
    top, bottom, first, stop = share_of(step, phase, steps, group)
    _, _, far_first, far_stop = share_of(step, FAR, steps, group)
    row, size = locate(top, bottom, order, forward)
    column, depth = locate(first, stop, order, forward)
    if size > 0 and depth > 0:
        start = FROM_TILE if phase == NEAR and far_first < far_stop else FROM_ZERO
        tile_k, chunk_k = choose_depths(
            whole(size), whole(width), asc.float32.sizeof(), cube.l0_bytes, cube.l1_bytes
        )
        t = a[column * order + row if transposed else row * order + column :]
        if right:
            turn = blocks.multiply_tile(
                turn, x[column:], order, False, t, order, not transposed,
                width, size, depth, tile_k, chunk_k, start, cube,
            )  # fmt: skip
        else:
            turn = blocks.multiply_tile(
                turn, t, order, transposed, x[column * count :], count, False,
                size, width, depth, tile_k, chunk_k, start, cube,
            )  # fmt: skip
        if phase != FAR:
            # A sum that began with the first block is the first to be written for these rows.
            adds = (far_first if phase == NEAR else first) > 0
            offset, pitch, rows, columns = stored(row, size, width, order, count, right)
            if adds:
                asc.pipe_barrier(asc.PipeID.PIPE_FIX)
                asc.set_atomic_add(asc.float32)
            turn = blocks.store_tile(turn, x[offset:], pitch, rows, columns, cube)
            if adds:
                asc.set_atomic_none()
    return turn


# --8<-- [end:update]


@asc.jit
def prepare(
    a: asc.GlobalTensor,
    b: asc.GlobalTensor,
    order: int,
    count: int,
    width: int,
    step: int,
    right: bool,
    transposed: bool,
    forward: bool,
) -> None:
    """Load what does not depend on the Cube: the step's diagonal block and its part of b."""
    tile, _, triangle = vector_buffers()
    row, size = locate(step, step + 1, order, forward)
    offset, pitch, rows, columns = stored(row, size, width, order, count, right)
    blocks.load_triangle(triangle, a[row * order + row :], order, size, transposed)
    blocks.load_rows(tile, NARROW_PITCH if right else WIDE_PITCH, b[offset:], pitch, rows, columns)


# --8<-- [start:solve]
@asc.jit
def solve(
    x: asc.GlobalTensor,
    order: int,
    count: int,
    width: int,
    step: int,
    alpha: float,
    right: bool,
    forward: bool,
    unit_diagonal: bool,
) -> None:
    """Replace the Cube's product in x with the step's block of the solution."""
    tile, spare, triangle = vector_buffers()
    row, size = locate(step, step + 1, order, forward)
    offset, pitch, rows, columns = stored(row, size, width, order, count, right)
    tile_pitch = NARROW_PITCH if right else WIDE_PITCH
    blocks.compute_after_load()
    if alpha != 1.0:
        asc.muls(tile, tile, alpha, rows * tile_pitch)
    if step > 0:
        blocks.load_rows(spare, tile_pitch, x[offset:], pitch, rows, columns)
        blocks.compute_after_load()
        asc.sub(tile, tile, spare, rows * tile_pitch)
    if alpha == 0.0:
        # As in the BLAS, neither A nor B then affects the result.
        asc.duplicate(tile, 0.0, rows * tile_pitch)
    elif right:
        blocks.transpose_rows(spare, WIDE_PITCH, tile, NARROW_PITCH, width, size)
        blocks.substitute(spare, WIDE_PITCH, size, width, triangle, forward, unit_diagonal)
        blocks.transpose_rows(tile, NARROW_PITCH, spare, WIDE_PITCH, size, width)
    else:
        blocks.substitute(tile, WIDE_PITCH, size, width, triangle, forward, unit_diagonal)
    blocks.store_after_compute()
    blocks.store_rows(x[offset:], pitch, tile, tile_pitch, rows, columns)
    blocks.load_after_store()


# --8<-- [end:solve]


@asc.jit
def vector_buffers() -> tuple[asc.LocalTensor, asc.LocalTensor, asc.LocalTensor]:
    """Two half tiles and a diagonal block."""
    ub = asc.TPosition.VECCALC
    size = HALF_TILE * asc.float32.sizeof()
    return (
        asc.LocalTensor(asc.float32, ub, 0, HALF_TILE),
        asc.LocalTensor(asc.float32, ub, size, HALF_TILE),
        asc.LocalTensor(asc.float32, ub, 2 * size, blocks.TRIANGLE_ELEMENTS),
    )


@asc.jit
def locate(first: int, stop: int, order: int, forward: bool) -> tuple[int, int]:
    """The first of the rows of T that the steps from `first` to `stop` solve, and their number."""
    steps = asc.ceildiv(order, SOLVER_BLOCK)
    last = smaller(stop, steps)
    row = SOLVER_BLOCK * (first if forward else steps - last)
    return row, smaller(order - row, SOLVER_BLOCK * (last - first))


@asc.jit
def whole(size: int) -> int:
    """`size` in whole fractals."""
    return asc.ceildiv(size, 16) * 16


@asc.jit
def stored(
    row: int, size: int, width: int, order: int, count: int, right: bool
) -> tuple[int, int, int, int]:
    """(offset, pitch, rows, columns) in b and x of `size` rows of Y and `width` of its columns."""
    return (
        row if right else row * count,
        order if right else count,
        width if right else size,
        size if right else width,
    )


@asc.jit
def my_half(first: int, width: int, order: int, right: bool) -> tuple[int, int]:
    """This Vector core's share of `width` right-hand sides: its offset in b and x, and its size."""
    half = asc.ceildiv(width, 16) * 8
    skip = asc.get_block_idx() % 2 * half
    offset = (first + skip) * (order if right else 1)
    return offset, smaller(width - skip, half)  # type: ignore[return-value]  # A run-time int.


# --8<-- [start:host]
def trsm(
    a: np.ndarray,
    b: np.ndarray,
    *,
    side: str = "left",
    lower: bool = True,
    trans: bool = False,
    unit_diagonal: bool = False,
    alpha: float = 1.0,
    schedule: str = "overlap",
) -> np.ndarray:
    """Return X with op(A) X = alpha B, or with X op(A) = alpha B if `side` is "right"."""
    a, b = ascendkit.to_numpy(a), ascendkit.to_numpy(b)
    check_arguments(a, b, side, (lower, trans, unit_diagonal), alpha, schedule)
    x = np.empty_like(b)
    if x.size:
        right = side == "right"
        order, count = b.T.shape if right else b.shape
        transposed = bool(trans) != right
        forward = bool(lower) != transposed
        plan = plan_trsm(order, count, ascendkit.current_device().part)
        trsm_kernel[plan.cores](
            a, b, x, order, count, float(alpha), right, transposed, forward,
            bool(unit_diagonal), schedule == "overlap", cube_core(plan.part),
        )  # fmt: skip
    return x


# --8<-- [end:host]


def check_arguments(
    a: np.ndarray, b: np.ndarray, side: str, switches: tuple[bool, ...], alpha: float, schedule: str
) -> None:
    if a.dtype != np.float32 or b.dtype != np.float32:
        raise TypeError(f"a and b must be float32, not {a.dtype} and {b.dtype}")
    if not isinstance(alpha, Real):
        raise TypeError(f"alpha must be a real number, not {alpha!r}")
    if any(switch not in (False, True) for switch in switches):
        raise TypeError(f"lower, trans and unit_diagonal must be True or False, not {switches}")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    if schedule not in SCHEDULES:
        raise ValueError(f"schedule must be one of {SCHEDULES}, not {schedule!r}")
    if a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise ValueError(f"a must be a square matrix, not of shape {a.shape}")
    if b.ndim != 2 or b.shape[side == "right"] != len(a):
        lines = "columns" if side == "right" else "rows"
        raise ValueError(f"b must be a matrix of {len(a)} {lines}, not of shape {b.shape}")


def main() -> None:
    random = np.random.default_rng(0)
    order, count = 300, 100
    a = np.tril(random.standard_normal((order, order)) + order * np.eye(order)).astype(np.float32)
    b = random.standard_normal((order, count), np.float32)
    x = trsm(a, b)
    np.testing.assert_allclose(a @ x, b, atol=1e-4)
    print(f"Solved {order} equations for {count} right-hand sides; A X equals B.")


if __name__ == "__main__":
    main()
