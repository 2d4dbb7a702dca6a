"""SpMM: multiply by a 2:4 sparse matrix that is read in compressed form.

The sparse Cube of 2201 takes int8 as it is. In every other case the Vector cores expand B piece by
piece into a workspace, from which their Cube core multiplies it as a dense matrix.
"""

import numpy as np

import ascendkit
from ascendkit import asc, blocks, sparse
from ascendkit.blocks import place_block, smaller
from ascendkit.tiling import SpmmPlan, plan_spmm

RESULT_TYPES = {"float16": "float32", "float32": "float32", "int8": "int32"}

# Cross-core flags between a Cube core and its own two Vector cores. Each has an id for each buffer.
WITHIN_AI_CORE = 2
EXPANDED, FETCHED = 0, 2


# --8<-- [start:kernel]
# Only the Cube cores run this kernel.
@asc.jit(kernel_type=asc.runtime.config.KernelType.AIC_ONLY)
def sparse_cube_kernel(
    a: asc.GlobalAddress,
    values: asc.GlobalAddress,
    indices: asc.GlobalAddress,
    c: asc.GlobalAddress,
    m: int,
    n: int,
    k: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    asc.init_soc_state()
    first, last = my_tiles(asc.get_block_idx(), m, n, plan)
    multiply_tiles(a, values, indices, c, first, last, m, n, k, plan)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)
def expanding_kernel(
    a: asc.GlobalAddress,
    values: asc.GlobalAddress,
    indices: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    c: asc.GlobalAddress,
    m: int,
    n: int,
    k: int,
    hf32: bool,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    asc.init_soc_state()
    if asc.ascend_is_aiv():
        first, last = my_tiles(asc.get_block_idx() // 2, m, n, plan)
        expand_tiles(values, indices, workspace, first, last, m, n, k, plan)
    if asc.ascend_is_aic():
        for slot in asc.static_range(plan.buffers):
            asc.cross_core_set_flag(FETCHED + slot, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
        asc.set_hf32_mode(hf32 != 0)
        first, last = my_tiles(asc.get_block_idx(), m, n, plan)
        multiply_tiles(a, workspace, indices, c, first, last, m, n, k, plan)
        asc.set_hf32_mode(False)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


# --8<-- [end:kernel]


@asc.jit
def multiply_tiles(
    a_address: asc.GlobalAddress,
    b_address: asc.GlobalAddress,
    index_address: asc.GlobalAddress,
    c_address: asc.GlobalAddress,
    first: int,
    last: int,
    m: int,
    n: int,
    k: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """A Cube core's loop. B is the compressed values' transpose, or else the workspace."""
    a, b, c = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    indices = asc.GlobalTensor()
    a.set_global_buffer(a_address)
    b.set_global_buffer(b_address)
    indices.set_global_buffer(index_address)
    c.set_global_buffer(c_address)
    a_length, b_length = plan.tile_m * plan.chunk_k, plan.b_bytes // a.dtype.sizeof()
    l1 = asc.LocalTensor(a.dtype, asc.TPosition.A1, 0, 2 * a_length + plan.b_slots * b_length)
    l0c = asc.LocalTensor(c.dtype, asc.TPosition.CO1, 0, plan.cube.accumulators)
    chunks = asc.ceildiv(k, plan.chunk_k)
    turn = blocks.open_cube()
    step, fetched = asc.number(0, asc.int32), asc.number(0, asc.int32)
    for index in range(first, last):
        top, left, rows, columns, new_b = locate(index, first, m, n, k, plan)
        if new_b:
            fetched = fetched + chunks
        c_slot = index % plan.c_buffers
        tile = l0c[c_slot * plan.tile_m * plan.tile_n :]
        asc.wait_flag(asc.HardEvent.FIX_M, c_slot)
        for done in range(0, k, plan.chunk_k):
            depth = smaller(k - done, plan.chunk_k)
            slot, b_turn = step % plan.buffers, fetched - chunks + done // plan.chunk_k
            a1, b1 = l1[slot * a_length :], l1[2 * a_length + b_turn % plan.b_slots * b_length :]
            asc.wait_flag(asc.HardEvent.MTE1_MTE2, slot)
            blocks.copy_to_l1(a1, a[top * k + done :], rows, depth, k, whole(rows, 16))
            if new_b:
                if plan.sparse_cube:
                    fetch_compressed(b1, b, indices, done, left, depth, columns, n, k, plan)
                else:
                    fetch_expanded(b1, b, b_turn % plan.buffers, depth, columns, plan)
            asc.set_flag(asc.HardEvent.MTE2_MTE1, slot)
            asc.wait_flag(asc.HardEvent.MTE2_MTE1, slot)
            turn = multiply_chunk(turn, tile, a1, b1, rows, columns, depth, done, plan)
            asc.set_flag(asc.HardEvent.MTE1_MTE2, slot)
            step = step + 1
        asc.set_flag(asc.HardEvent.M_FIX, c_slot)
        asc.wait_flag(asc.HardEvent.M_FIX, c_slot)
        write_tile(c[top * n + left :], tile, rows, columns, n, plan)
        asc.set_flag(asc.HardEvent.FIX_M, c_slot)
    blocks.close_cube()


@asc.jit
def expand_tiles(
    value_address: asc.GlobalAddress,
    index_address: asc.GlobalAddress,
    workspace_address: asc.GlobalAddress,
    first: int,
    last: int,
    m: int,
    n: int,
    k: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """A Vector core's loop: expand its half of each chunk that its Cube core is going to fetch."""
    values, indices, workspace = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    values.set_global_buffer(value_address)
    indices.set_global_buffer(index_address)
    workspace.set_global_buffer(workspace_address)
    height, strip = plan.chunk_k // 2, 32 // values.dtype.sizeof()
    plane = height // 4 * plan.tile_n
    planes, scratch, staged, staged_indices, pieces = vector_buffers(values, plan)
    core = asc.get_block_idx() // 2
    above = asc.get_block_idx() % 2 * height
    for slot in asc.static_range(plan.buffers):
        asc.set_flag(asc.HardEvent.V_MTE2, slot)
        asc.set_flag(asc.HardEvent.MTE3_V, slot)
    step = asc.number(0, asc.int32)
    for index in range(first, last):
        _, left, _, columns, new_b = locate(index, first, m, n, k, plan)
        for done in range(0, k if new_b else 0, plan.chunk_k):
            turn = step % plan.buffers
            top, rows = done + above, smaller(k - done - above, height)
            firsts, codes = staged[turn * 2 * plane :], staged_indices[turn * plane // 4 :]
            piece = pieces[turn * plan.piece_bytes // values.dtype.sizeof() :]
            if rows > 0:
                asc.wait_flag(asc.HardEvent.V_MTE2, turn)
                load_piece(firsts, codes, values, indices, top, left, rows, columns, n, plan)
                blocks.compute_after_load()
                groups = whole(rows, 64) // 4
                blocks.expand_groups(planes, firsts, firsts[plane:], codes, scratch, groups)
                asc.set_flag(asc.HardEvent.V_MTE2, turn)
                asc.wait_flag(asc.HardEvent.MTE3_V, turn)
                blocks.arrange_planes(piece, planes, rows, groups, plan.pitch)
                blocks.store_after_compute()
            asc.cross_core_wait_flag(FETCHED + turn, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE3)
            if rows > 0:
                chunk = workspace[(core * plan.buffers + turn) * plan.chunk_k * plan.tile_n :]
                write_piece(chunk[above * strip :], piece, rows, columns, plan)
                asc.set_flag(asc.HardEvent.MTE3_V, turn)
            asc.cross_core_set_flag(EXPANDED + turn, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE3)
            step = step + 1
    for slot in asc.static_range(plan.buffers):
        asc.wait_flag(asc.HardEvent.V_MTE2, slot)
        asc.wait_flag(asc.HardEvent.MTE3_V, slot)
        asc.cross_core_wait_flag(FETCHED + slot, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE3)


# Part 1, data access: from GM to UB or L1.


@asc.jit
def fetch_compressed(
    b1: asc.LocalTensor,
    values: asc.GlobalTensor,
    indices: asc.GlobalTensor,
    top: int,
    left: int,
    depth: int,
    columns: int,
    n: int,
    k: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """Bring a chunk of values to L1 as Zn fractals, with their indices behind them."""
    pitch, kept, side = whole(k, 4) // 2, whole(depth, 4) // 2, whole(columns, 16)
    blocks.copy_to_l1(b1, values[left * pitch + top // 2 :], columns, kept, pitch, side)
    index1 = b1[plan.chunk_k // 2 * plan.tile_n :].reinterpret_cast(asc.uint8)
    for row in range(asc.ceildiv(depth, 64)):
        source = indices[((top // 64 + row) * whole(n, 16) + left) * 8 :]
        asc.data_copy(index1[row * side * 8 :], source, side * 8)


@asc.jit
def fetch_expanded(
    b1: asc.LocalTensor,
    workspace: asc.GlobalTensor,
    slot: int,
    depth: int,
    columns: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """Wait for both pieces of a chunk, which are in Nz already, and bring them to L1."""
    chunk = workspace[(asc.get_block_idx() * plan.buffers + slot) * plan.chunk_k * plan.tile_n :]
    strips, gap = asc.ceildiv(columns * b1.dtype.sizeof(), 32), plan.chunk_k - depth
    asc.cross_core_wait_flag(EXPANDED + slot, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)
    asc.data_copy(b1, chunk, asc.DataCopyParams(strips, depth, gap, gap))
    asc.cross_core_set_flag(FETCHED + slot, WITHIN_AI_CORE, asc.PipeID.PIPE_MTE2)


@asc.jit
def load_piece(
    staged: asc.LocalTensor,
    codes: asc.LocalTensor,
    values: asc.GlobalTensor,
    indices: asc.GlobalTensor,
    top: int,
    left: int,
    rows: int,
    columns: int,
    n: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """Bring a piece's indices to UB, and its first and second values as two planes."""
    size, side, line = values.dtype.sizeof(), whole(columns, 16) * 8, whole(n, 16) * 8
    fractals = asc.DataCopyExtParams(
        asc.ceildiv(rows, 64), side, line - side, (plan.tile_n * 8 - side) // 32, 0
    )
    source = indices[top // 64 * line + left * 8 :]
    unpadded = asc.DataCopyPadExtParams(asc.uint8, False, 0, 0, 0)
    asc.data_copy_pad(codes.reinterpret_cast(asc.uint8), source, fractals, unpadded)
    gm_gap, ub_gap = (2 * n - columns) * size, (plan.tile_n - columns) * size // 32
    every_other = asc.DataCopyExtParams(asc.ceildiv(rows, 4), columns * size, gm_gap, ub_gap, 0)
    zeros = (32 - columns * size % 32) % 32 // size
    for kept in asc.static_range(2):
        asc.data_copy_pad(
            staged[kept * plan.chunk_k // 8 * plan.tile_n :],
            values[(top // 2 + kept) * n + left :],
            every_other, asc.DataCopyPadExtParams(values.dtype, True, 0, zeros, 0),
        )  # fmt: skip


# Part 2, compute: within a core. The Vector cores' part is in `ascendkit.blocks`.


@asc.jit
def multiply_chunk(
    turn: int,
    tile: asc.LocalTensor,
    a1: asc.LocalTensor,
    b1: asc.LocalTensor,
    rows: int,
    columns: int,
    depth: int,
    done: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> int:
    """Add a chunk's product to the tile, and return the next turn of L0's buffers."""
    length, unit = plan.cube.l0_bytes // a1.dtype.sizeof(), 32 if a1.dtype.is_int() else 16
    l0a = asc.LocalTensor(a1.dtype, asc.TPosition.A2, 0, 2 * length)
    l0b = asc.LocalTensor(a1.dtype, asc.TPosition.B2, 0, 2 * length)
    height, side = whole(rows, 16), whole(columns, 16 if plan.sparse_cube else unit)
    # --8<-- [start:steps]
    for first in range(0, depth, plan.tile_k):
        count = smaller(depth - first, plan.tile_k)
        a0, b0 = l0a[turn * length :], l0b[turn * length :]
        asc.wait_flag(asc.HardEvent.M_MTE1, turn)
        blocks.load_a(a0, a1, height, whole(depth, unit), first, count, False, plan.cube)
        if plan.sparse_cube:
            index1 = b1[plan.chunk_k // 2 * plan.tile_n :].reinterpret_cast(asc.uint8)
            skipped, fractals = first // 64 * side // 16, asc.ceildiv(count, 64) * side // 16
            asc.load_data_with_sparse(b0, b1, index1, asc.LoadData2DParams(skipped, fractals))
        else:
            blocks.load_b(b0, b1, side, plan.chunk_k, first, count, False, plan.cube)
        asc.set_flag(asc.HardEvent.MTE1_M, turn)
        asc.wait_flag(asc.HardEvent.MTE1_M, turn)
        if height * side < 10 * 16 * 16:  # Too small an Mmad is not ordered before the next.
            asc.pipe_barrier(asc.PipeID.PIPE_M)
        params = asc.MmadParams(
            height,
            side,
            count,
            unit_flag=0,
            cmatrix_source=False,
            cmatrix_init_val=done + first == 0,
        )
        if plan.sparse_cube:
            asc.mmad_with_sparse(tile, a0, b0, params)
        else:
            asc.mmad(tile, a0, b0, params)
        asc.set_flag(asc.HardEvent.M_MTE1, turn)
        turn = (turn + 1) % plan.buffers
    # --8<-- [end:steps]
    return turn


# Part 3, write-back: from UB or L0C to GM, strip by strip unless it is gathered.


# --8<-- [start:write_back]
@asc.jit
def write_piece(
    chunk: asc.GlobalTensor,
    piece: asc.LocalTensor,
    rows: int,
    columns: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """Write a piece to its place in an Nz chunk of the workspace, which undoes its layout."""
    width = 32 // piece.dtype.sizeof()
    strips, run = asc.ceildiv(columns, width), smaller(rows, plan.pitch)
    together = strips if plan.gather else 1
    runs = asc.DataCopyParams(together, run, plan.pitch - run, plan.chunk_k - run)
    for strip in range(0, strips, together):
        source = piece[place_block(0, strip, plan.pitch, plan.tile_n // width) * width :]
        asc.data_copy(chunk[strip * plan.chunk_k * width :], source, runs)
    if rows > run:
        source = piece[place_block(run, 0, plan.pitch, plan.tile_n // width) * width :]
        asc.data_copy(
            chunk[run * width :], source, asc.DataCopyParams(strips, 1, 0, plan.chunk_k - 1)
        )


@asc.jit
def write_tile(
    c: asc.GlobalTensor,
    tile: asc.LocalTensor,
    rows: int,
    columns: int,
    n: int,
    plan: asc.ConstExpr[SpmmPlan],
) -> None:
    """Write a tile of C in whole rows, or else 16 columns at a time as L0C holds it."""
    height, together = whole(rows, 16), plan.tile_n if plan.gather else 16
    for left in range(0, columns, together):
        shape = asc.FixpipeParamsV220(smaller(columns - left, together), rows, height, n)
        asc.fixpipe(c[left:], tile[left * height :], shape)


# --8<-- [end:write_back]


# Where things are.


@asc.jit
def vector_buffers(
    values: asc.GlobalTensor, plan: asc.ConstExpr[SpmmPlan]
) -> tuple[asc.LocalTensor, asc.LocalTensor, asc.LocalTensor, asc.LocalTensor, asc.LocalTensor]:
    """The planes, the expansion's scratch, and each buffer's values, indices and piece."""
    ub, size, groups = asc.TPosition.VECCALC, values.dtype.sizeof(), plan.chunk_k // 8
    plane, words = groups * plan.tile_n, groups * blocks.EXPANSION_SCRATCH
    indices = 4 * plane * size
    # The gap and the order keep the operands of each instruction in different banks.
    staged = indices + plane + 256
    scratch = staged + 4 * plane * size
    return (
        asc.LocalTensor(values.dtype, ub, 0, 4 * plane),
        asc.LocalTensor(asc.uint16, ub, scratch, words),
        asc.LocalTensor(values.dtype, ub, staged, 4 * plane),
        asc.LocalTensor(asc.uint16, ub, indices, plane // 2),
        asc.LocalTensor(
            values.dtype, ub, scratch + 2 * words, plan.buffers * plan.piece_bytes // size
        ),
    )


@asc.jit
def my_tiles(core: int, m: int, n: int, plan: asc.ConstExpr[SpmmPlan]) -> tuple[int, int]:
    """A core's range of tiles. They are numbered down the columns, so that neighbours share B."""
    tiles, cores = asc.ceildiv(m, plan.tile_m) * asc.ceildiv(n, plan.tile_n), asc.get_block_num()
    first, last = core * tiles // cores, (core + 1) * tiles // cores
    return first, last  # type: ignore[return-value]  # Run-time ints.


@asc.jit
def locate(
    index: int, first: int, m: int, n: int, k: int, plan: asc.ConstExpr[SpmmPlan]
) -> tuple[int, int, int, int, bool]:
    """(top, left, rows, columns) of a tile, and whether its B is other than what L1 holds."""
    down = asc.ceildiv(m, plan.tile_m)
    top, left = index % down * plan.tile_m, index // down * plan.tile_n
    new_b = (index == first or top == 0) or k > plan.b_slots * plan.chunk_k
    return top, left, smaller(m - top, plan.tile_m), smaller(n - left, plan.tile_n), new_b


@asc.jit
def whole(size: int, unit: int) -> int:
    return asc.ceildiv(size, unit) * unit


def spmm(
    a: np.ndarray,
    b: np.ndarray | sparse.Compressed,
    *,
    hf32: bool = True,
    layout: str = "padded",
    prefetch: bool = True,
    gather: bool = True,
    cores: int | None = None,
) -> np.ndarray:
    """Return a @ b in float32 or, for int8 inputs, in int32. `b` is 2:4 sparse along K.

    float32 inputs are rounded to HF32, about three decimal digits, unless `hf32` is False.
    `layout`, `prefetch` and `gather` switch the optimisations, and never change the result.
    """
    a = ascendkit.to_numpy(a)
    b = b if isinstance(b, sparse.Compressed) else sparse.compress(b)
    part = ascendkit.current_device().part
    check_arguments(a, b, cores, part.cube_cores)
    (m, k), n = a.shape, b.shape[1]
    sizes = m or 1, n or 1, k or 1
    plan = plan_spmm(*sizes, a.dtype, part, layout=layout, prefetch=prefetch, gather=gather)
    c = np.empty((m, n), RESULT_TYPES[a.dtype.name])
    if c.size == 0:
        return c
    if k == 0:
        # An Mmad of depth 0 does nothing at all, so the empty sum becomes a product of zeros.
        return spmm(np.zeros((m, 1), a.dtype), np.zeros((1, n), a.dtype))

    cores = min(-(-m // plan.tile_m) * -(-n // plan.tile_n), cores or part.cube_cores)
    values = np.ascontiguousarray(b.values.T if plan.sparse_cube else b.values)
    indices = np.ascontiguousarray(b.indices)
    if plan.sparse_cube:
        sparse_cube_kernel[cores](a, values, indices, c, m, n, k, plan)
    else:
        workspace = np.empty((cores, plan.buffers, plan.chunk_k * plan.tile_n), a.dtype)
        expanding_kernel[cores](a, values, indices, workspace, c, m, n, k, bool(hf32), plan)
    return c


def check_arguments(a: np.ndarray, b: sparse.Compressed, cores: int | None, most: int) -> None:
    if a.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"a must be M x K and b K x N, not of shapes {a.shape} and {b.shape}")
    if a.dtype != b.dtype or a.dtype.name not in RESULT_TYPES:
        types = ", ".join(RESULT_TYPES)
        raise TypeError(f"a and b must share a type from {types}, not {a.dtype} and {b.dtype}")
    if cores is not None and not (isinstance(cores, int | np.integer) and 1 <= cores <= most):
        raise ValueError(f"cores must be from 1 to {most}, not {cores!r}")


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.integers(-8, 8, (200, 600)), sparse.prune(random.integers(-8, 8, (600, 300)))
    for dtype in RESULT_TYPES:
        # These small integers are exact in every type, HF32 included.
        np.testing.assert_array_equal(spmm(a.astype(dtype), b.astype(dtype)), a @ b)
        print(f"The {dtype} result equals NumPy's.")


if __name__ == "__main__":
    main()
