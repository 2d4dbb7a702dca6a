"""A matrix product on one Cube core, one tile of C at a time, double-buffered at every level.

The blocks take over L1, L0A, L0B, L0C and the bias table, and event ids 0 to 2 between the Cube
core's pipes. Which buffer comes next is kept in `turn`, which each call takes and returns, so
that the copies of one tile overlap the arithmetic of the one before.
"""

from ascendkit import asc
from ascendkit.blocks.operands import copy_to_l1, load_a, load_b
from ascendkit.hardware.architectures import CHAINED_MMAD_FRACTALS
from ascendkit.tiling import CubeCore

FROM_TILE = 0
"""A `start` that adds to what earlier calls have left in the tile."""
FROM_ZERO = 1
"""A `start` that begins a new tile."""
FROM_BIAS = 2
"""A `start` that begins a new tile with the row that `load_bias` brought."""

# The bits of `turn`.
_L0_BIT, _L1_BIT, _L0C_BIT = 1, 2, 4
_BIAS_EVENT = 2


@asc.jit
def open_cube() -> int:
    """Mark every buffer as free, and return the first `turn`."""
    for event in asc.static_range(3):
        asc.set_flag(asc.HardEvent.MTE1_MTE2, event)
        asc.set_flag(asc.HardEvent.M_MTE1, event)
    asc.set_flag(asc.HardEvent.FIX_M, 0)
    asc.set_flag(asc.HardEvent.FIX_M, 1)
    return 0


@asc.jit
def close_cube() -> None:
    """Wait until every buffer is free again, so that no flag outlives the kernel."""
    for event in asc.static_range(3):
        asc.wait_flag(asc.HardEvent.MTE1_MTE2, event)
        asc.wait_flag(asc.HardEvent.M_MTE1, event)
    asc.wait_flag(asc.HardEvent.FIX_M, 0)
    asc.wait_flag(asc.HardEvent.FIX_M, 1)


@asc.jit
def load_bias(bias: asc.GlobalTensor, n: int, cube: asc.ConstExpr[CubeCore]) -> None:
    """Bring `n` values of the result's type to the bias table, for the next `FROM_BIAS` tile."""
    length = cube.bias_bytes // 4
    staged = asc.LocalTensor(bias.dtype, asc.TPosition.C1, 2 * cube.l1_bytes, length)
    table = asc.LocalTensor(bias.dtype, asc.TPosition.C2, 0, length)
    asc.wait_flag(asc.HardEvent.MTE1_MTE2, _BIAS_EVENT)
    # Unlike a plain copy, this form reads no further than the last element.
    asc.data_copy(staged, bias, asc.Nd2NzParams(1, 1, n, 0, n, 1, 1, 0))
    asc.set_flag(asc.HardEvent.MTE2_MTE1, _BIAS_EVENT)
    asc.wait_flag(asc.HardEvent.MTE2_MTE1, _BIAS_EVENT)
    asc.wait_flag(asc.HardEvent.M_MTE1, _BIAS_EVENT)
    asc.data_copy(table, staged, _padded(n, bias.dtype.is_int()))
    asc.set_flag(asc.HardEvent.MTE1_MTE2, _BIAS_EVENT)


@asc.jit
def multiply_tile(
    turn: int,
    a: asc.GlobalTensor,
    lda: int,
    trans_a: bool,
    b: asc.GlobalTensor,
    ldb: int,
    trans_b: bool,
    m: int,
    n: int,
    k: int,
    tile_k: int,
    chunk_k: int,
    start: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Add A[m, k] B[k, n] to the tile in L0C, which `start` may first clear. Return the turn.

    `a` and `b` point at the blocks' first elements, and `lda` and `ldb` are the distances between
    their stored rows. Every size is at least 1, and all of them must fit a plan's tiles.
    """
    integral = a.dtype.is_int()
    length = cube.l1_bytes // a.dtype.sizeof()
    # Padding M also keeps a single row from being read as a vector.
    rows = _padded(m, integral)
    columns = _padded(n, integral)
    if start != FROM_TILE:
        asc.wait_flag(asc.HardEvent.FIX_M, turn // _L0C_BIT)
        if rows * columns > cube.accumulators // 2:
            asc.wait_flag(asc.HardEvent.FIX_M, 1 - turn // _L0C_BIT)
    tile = _accumulators(turn, rows, columns, integral, cube)
    # --8<-- [start:chunks]
    for done in range(0, k, chunk_k):
        count = chunk_k if chunk_k < k - done else k - done
        depth = _padded(count, integral)
        slot = turn // _L1_BIT % 2
        a1 = asc.LocalTensor(a.dtype, asc.TPosition.A1, slot * cube.l1_bytes, length)
        b1 = a1[rows * depth :]
        asc.wait_flag(asc.HardEvent.MTE1_MTE2, slot)
        if trans_a:
            copy_to_l1(a1, a[done * lda :], count, m, lda, depth)
        else:
            copy_to_l1(a1, a[done:], m, count, lda, rows)
        if trans_b:
            copy_to_l1(b1, b[done:], n, count, ldb, columns)
        else:
            copy_to_l1(b1, b[done * ldb :], count, n, ldb, depth)
        asc.set_flag(asc.HardEvent.MTE2_MTE1, slot)
        asc.wait_flag(asc.HardEvent.MTE2_MTE1, slot)
        mode = start if done == 0 else FROM_TILE
        turn = _multiply_chunk(
            turn, tile, a1, trans_a, b1, trans_b, rows, columns, depth, count, tile_k, mode, cube
        )
        asc.set_flag(asc.HardEvent.MTE1_MTE2, slot)
        turn = turn ^ _L1_BIT
    # --8<-- [end:chunks]
    return turn


@asc.jit
def _multiply_chunk(
    turn: int,
    tile: asc.LocalTensor,
    a1: asc.LocalTensor,
    trans_a: bool,
    b1: asc.LocalTensor,
    trans_b: bool,
    rows: int,
    columns: int,
    depth: int,
    k: int,
    tile_k: int,
    start: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    length = cube.l0_bytes // a1.dtype.sizeof()
    l0a = asc.LocalTensor(a1.dtype, asc.TPosition.A2, 0, 2 * length)
    l0b = asc.LocalTensor(a1.dtype, asc.TPosition.B2, 0, 2 * length)
    needs_barrier = (rows // 16) * (columns // 16) < CHAINED_MMAD_FRACTALS
    # --8<-- [start:steps]
    for first in range(0, k, tile_k):
        count = tile_k if tile_k < k - first else k - first
        slot = turn & _L0_BIT
        a0 = l0a[slot * length :]
        b0 = l0b[slot * length :]
        asc.wait_flag(asc.HardEvent.M_MTE1, slot)
        load_a(a0, a1, rows, depth, first, count, trans_a, cube)
        load_b(b0, b1, columns, depth, first, count, trans_b, cube)
        asc.set_flag(asc.HardEvent.MTE1_M, slot)
        asc.wait_flag(asc.HardEvent.MTE1_M, slot)
        if needs_barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_M)
        mode = start if first == 0 else FROM_TILE
        params = asc.MmadParams(
            rows,
            columns,
            count,
            unit_flag=0,
            cmatrix_source=False,
            cmatrix_init_val=mode == FROM_ZERO,
        )
        if mode == FROM_BIAS:
            table = asc.LocalTensor(tile.dtype, asc.TPosition.C2, 0, cube.bias_bytes // 4)
            asc.mmad(tile, a0, b0, table, params)
            asc.set_flag(asc.HardEvent.M_MTE1, _BIAS_EVENT)
        else:
            asc.mmad(tile, a0, b0, params)
        asc.set_flag(asc.HardEvent.M_MTE1, slot)
        turn = turn ^ _L0_BIT
    # --8<-- [end:steps]
    return turn


@asc.jit
def store_tile(
    turn: int, c: asc.GlobalTensor, ldc: int, m: int, n: int, cube: asc.ConstExpr[CubeCore]
) -> int:
    """Write the tile to the float32 or int32 block at `c`, and return the turn.

    Under `set_atomic_add` this adds the tile to C. The Cube has no subtraction, so to subtract a
    product from C, negate one of its operands first.
    """
    rows = _padded(m, c.dtype.is_int())
    columns = _padded(n, c.dtype.is_int())
    slot = turn // _L0C_BIT
    asc.set_flag(asc.HardEvent.M_FIX, slot)
    asc.wait_flag(asc.HardEvent.M_FIX, slot)
    tile = _accumulators(turn, rows, columns, c.dtype.is_int(), cube)
    asc.fixpipe(c, tile, asc.FixpipeParamsV220(n, m, rows, ldc))
    asc.set_flag(asc.HardEvent.FIX_M, slot)
    if rows * columns > cube.accumulators // 2:
        asc.set_flag(asc.HardEvent.FIX_M, 1 - slot)
    return turn ^ _L0C_BIT


@asc.jit
def _accumulators(
    turn: int, rows: int, columns: int, integral: asc.ConstExpr[bool], cube: asc.ConstExpr[CubeCore]
) -> asc.LocalTensor:
    """The half of L0C whose turn it is, or all of it for a tile that needs more."""
    half = cube.accumulators // 2
    offset = 0 if rows * columns > half else turn // _L0C_BIT * half
    if integral:
        l0c = asc.LocalTensor(asc.int32, asc.TPosition.CO1, 0, cube.accumulators)
    else:
        l0c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, cube.accumulators)
    return l0c[offset:]


@asc.jit
def _padded(size: int, integral: asc.ConstExpr[bool]) -> int:
    """`size` in whole squares, whose side is 32 in an int8 product and 16 in any other."""
    unit = 32 if integral else 16
    return (size + unit - 1) // unit * unit
