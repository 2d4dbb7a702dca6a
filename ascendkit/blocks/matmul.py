"""Whole matrix products, tiled on the Scalar unit by the strategy that the host shares."""

from ascendkit import asc
from ascendkit.blocks.tile_gemm import FROM_ZERO, multiply_tile, store_tile
from ascendkit.tiling import CubeCore, matmul_strategy

choose_tile = asc.jit(matmul_strategy.choose_tile)
choose_depths = asc.jit(matmul_strategy.choose_depths)
choose_panel = asc.jit(matmul_strategy.choose_panel)
place_tile = asc.jit(matmul_strategy.place_tile)


@asc.jit
def choose_tiling(
    m: int, n: int, k: int, itemsize: int, cores: int, cube: asc.ConstExpr[CubeCore]
) -> tuple[int, int, int, int, int]:
    """(tile_m, tile_n, tile_k, chunk_k, panel_m), as `scalar_plan` chooses them on the host."""
    tile_m, tile_n = choose_tile(m, n, k, itemsize, cores, cube.accumulators)
    tile_k, chunk_k = choose_depths(tile_m, tile_n, itemsize, cube.l0_bytes, cube.l1_bytes)
    return tile_m, tile_n, tile_k, chunk_k, choose_panel(m, k, itemsize, tile_m, cube.l2_bytes)


@asc.jit
def multiply_share(
    turn: int,
    c: asc.GlobalTensor,
    ldc: int,
    a: asc.GlobalTensor,
    lda: int,
    trans_a: bool,
    b: asc.GlobalTensor,
    ldb: int,
    trans_b: bool,
    m: int,
    n: int,
    k: int,
    core: int,
    cores: int,
    cube: asc.ConstExpr[CubeCore],
) -> int:
    """Compute the tiles of C = A B that fall to `core` out of `cores`, and return the turn."""
    tile_m, tile_n, tile_k, chunk_k, panel_m = choose_tiling(m, n, k, a.dtype.sizeof(), cores, cube)
    for index in range(core, asc.ceildiv(m, tile_m) * asc.ceildiv(n, tile_n), cores):
        top, left, rows, columns = place_tile(index, m, n, tile_m, tile_n, panel_m)
        a_rows = a[top if trans_a else top * lda :]
        b_columns = b[left * ldb if trans_b else left :]
        turn = multiply_tile(
            turn, a_rows, lda, trans_a, b_columns, ldb, trans_b,
            rows, columns, k, tile_k, chunk_k, FROM_ZERO, cube,
        )  # fmt: skip
        turn = store_tile(turn, c[top * ldc + left :], ldc, rows, columns, cube)
    return turn
