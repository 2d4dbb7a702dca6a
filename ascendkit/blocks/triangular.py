"""Substitution with one diagonal block, on a Vector core. Nothing is inverted."""

from ascendkit import asc
from ascendkit.blocks.handoffs import compute_after_load
from ascendkit.blocks.integers import smaller
from ascendkit.blocks.matmul import choose_tile, choose_tiling
from ascendkit.blocks.rows import BLOCK, FLOAT_BYTES, load_rows, transpose_rows
from ascendkit.tiling import SOLVER_BLOCK, CubeCore, solvers

LANES = 64
"""The float32 elements in one repeat of a vector instruction."""

# An odd number of 32-byte blocks, so that a walk down a column meets no bank twice.
_PITCH = SOLVER_BLOCK + BLOCK
_SQUARE = SOLVER_BLOCK * _PITCH
_SPREAD = BLOCK * _PITCH * BLOCK
TRIANGLE_ELEMENTS = 2 * _SQUARE + LANES
"""The length of the UB tensor that `load_triangle` fills and `substitute` uses."""

choose_strip = asc.jit(solvers.choose_strip)


@asc.jit
def choose_trsm_tiling(
    order: int, count: int, cores: int, cube: asc.ConstExpr[CubeCore]
) -> tuple[int, int, int, int]:
    """(strip, tile_n, tile_k, chunk_k), as `plan_trsm` would choose them."""
    strip = choose_strip(count, cores)
    rows, columns = smaller(order, SOLVER_BLOCK), smaller(strip, count)
    _, tile_n, tile_k, chunk_k, _ = choose_tiling(rows, columns, order, FLOAT_BYTES, 1, cube)
    return strip, tile_n, tile_k, chunk_k


@asc.jit
def choose_outer_tile(width: int, cube: asc.ConstExpr[CubeCore]) -> tuple[int, int]:
    """The largest tile of a deep float32 product of `width` columns. It sizes the outer blocks."""
    long = solvers.UNBOUNDED
    rows, columns = choose_tile(long, width, long, FLOAT_BYTES, 1, cube.accumulators)
    return rows, columns


@asc.jit
def load_triangle(
    triangle: asc.LocalTensor, a: asc.GlobalTensor, pitch: int, size: int, transposed: bool
) -> None:
    """Prepare the `size` by `size` block at `a`, or its transpose, for `substitute`.

    It is kept negated, because the Vector unit can only add a product, and by columns.
    """
    if transposed:
        load_rows(triangle, _PITCH, a, pitch, size, size)
        compute_after_load()
    else:
        load_rows(triangle[_SQUARE:], _PITCH, a, pitch, size, size)
        compute_after_load()
        transpose_rows(triangle, _PITCH, triangle[_SQUARE:], _PITCH, size, size)
    asc.muls(triangle, triangle, -1.0, size * _PITCH)


# --8<-- [start:substitute]
@asc.jit
def substitute(
    x: asc.LocalTensor,
    pitch: int,
    size: int,
    columns: int,
    triangle: asc.LocalTensor,
    lower: bool,
    unit_diagonal: bool,
) -> None:
    """Overwrite the `size` by `columns` matrix `x` with the solution of `triangle @ y = x`.

    Only the lower or the upper part of the triangle takes part, and its diagonal only if it is
    not a unit diagonal.
    """
    spread = triangle[_SQUARE:]
    diagonal = spread[_SPREAD:]
    pick_diagonal = asc.UnaryRepeatParams(1, _PITCH + 1, 0, 0)
    by_one_entry = asc.BinaryRepeatParams(1, 1, 0, 0, 0, 0)
    # Each repeat takes the next row of x, the same solved row, and the column's next entry.
    down_the_rows = asc.BinaryRepeatParams(1, 1, 0, pitch // BLOCK, 0, 1)
    strips = asc.ceildiv(size, BLOCK)
    for strip in range(strips):
        first = BLOCK * (strip if lower else strips - 1 - strip)
        count = smaller(size - first, BLOCK)
        # Every entry of eight columns fills a block of its own, to act on whole rows of x.
        asc.brcb(spread, triangle[first * _PITCH :], _PITCH, asc.BrcbRepeatParams(1, 8))
        if not unit_diagonal:
            asc.muls(diagonal, spread[first * BLOCK :], -1.0, LANES, 1, pick_diagonal)
        for step in range(count):
            column = step if lower else count - 1 - step
            row = first + column
            start = row + 1 if lower else 0
            remaining = size - start if lower else row
            entries = spread[(column * _PITCH + start) * BLOCK :]
            for lane in range(0, columns, LANES):
                lanes = smaller(columns - lane, LANES)
                solved = x[row * pitch + lane :]
                if not unit_diagonal:
                    asc.div(solved, solved, diagonal[column * BLOCK :], lanes, 1, by_one_entry)
                if remaining > 0:
                    others = x[start * pitch + lane :]
                    asc.mul_add_dst(others, solved, entries, lanes, remaining, down_the_rows)


# --8<-- [end:substitute]
