"""Plans for a product whose B is 2:4 sparse."""

from typing import NamedTuple

from numpy.typing import DTypeLike

from ascendkit.hardware.parts import DEFAULT_PART, Part, find_part
from ascendkit.hardware.sizes import ceil_div
from ascendkit.tiling.cube_memories import CubeCore, cube_core
from ascendkit.tiling.element_types import numpy_type
from ascendkit.tiling.matmul import scalar_plan
from ascendkit.tiling.matmul_strategy import NARROWEST_SPLIT, WIDEST_TILE

EXPANSION_COLUMNS = 128
"""The columns that are expanded at once. A row of their 16-bit indices is one repeat."""

_DTYPES = ("float16", "float32", "int8")
# The blocks that each layout adds to the distance between the strips of a piece.
_SKEWS = {"plain": 0, "padded": 1, "swizzled": -1}
_PIECE_BYTES = 32 * 1024
_SPARSE_CHUNK = 512


class SpmmPlan(NamedTuple):
    """The tiles and switches that an SpMM kernel is compiled for. Pass it as a ConstExpr."""

    sparse_cube: bool
    """Whether the Cube takes B compressed. If not, the Vector cores expand it."""
    tile_m: int
    tile_n: int
    tile_k: int
    chunk_k: int
    """How much of K goes to L1 at once. Each Vector core expands half of it, as one piece."""
    b_bytes: int
    """A chunk of B in L1."""
    b_slots: int
    """How many of those fit. If that is all of K, B stays for the next tile in its columns."""
    pitch: int
    """The blocks from one 32-byte strip of a piece to the next, in UB."""
    piece_bytes: int
    """The UB that a piece takes in that layout."""
    buffers: int
    c_buffers: int
    """The buffers in L0C, which has room for two only if the tile is small enough."""
    gather: bool
    cube: CubeCore


def plan_spmm(
    m: int,
    n: int,
    k: int,
    dtype: DTypeLike,
    part: str | Part = DEFAULT_PART,
    *,
    layout: str = "padded",
    prefetch: bool = True,
    gather: bool = True,
) -> SpmmPlan:
    """Tile A[m, k] B[k, n] for a 2:4 sparse B. The tiles do not depend on the switches.

    `layout` is how an expanded piece lies in UB: "plain", "padded" or "swizzled". `prefetch`
    doubles every buffer that has room, and `gather` writes a whole piece or tile with one copy.
    """
    part, dtype = find_part(part), numpy_type(dtype)
    if dtype.name not in _DTYPES:
        raise TypeError(f"dtype must be one of {', '.join(_DTYPES)}, not {dtype}")
    if layout not in _SKEWS:
        raise ValueError(f"layout must be one of {', '.join(_SKEWS)}, not {layout!r}")
    dense, cube, size = scalar_plan(m, n, k, dtype, part), cube_core(part), dtype.itemsize
    sparse_cube = cube.has_sparse and dtype.name == "int8"
    if sparse_cube:
        tile_m, tile_n, chunk_k = dense.tile_m, dense.tile_n, _SPARSE_CHUNK
        # Half the values, with a byte of indices for every four.
        b_bytes = chunk_k * tile_n // 2 * 5 // 4
        longest = WIDEST_TILE if tile_m > WIDEST_TILE // 2 else WIDEST_TILE // 2
        pitch = piece_bytes = 0
    else:
        # B may be expanded again for each tile, and tall tiles share that cost among more rows.
        tile_m, tile_n, b_bytes = WIDEST_TILE, EXPANSION_COLUMNS, 2 * _PIECE_BYTES
        across = ceil_div(n, tile_n)
        while tile_m > NARROWEST_SPLIT and ceil_div(2 * m, tile_m) * across <= part.cube_cores:
            tile_m //= 2
        chunk_k, longest = b_bytes // tile_n // size, max(tile_m, tile_n)
        pitch = chunk_k // 2 + _SKEWS[layout]
        piece_bytes = max(pitch, chunk_k // 2) * tile_n * size
    return SpmmPlan(
        sparse_cube=sparse_cube,
        tile_m=tile_m,
        tile_n=tile_n,
        tile_k=cube.l0_bytes // longest // size,
        chunk_k=chunk_k,
        b_bytes=b_bytes,
        b_slots=2 * (cube.l1_bytes - tile_m * chunk_k * size) // b_bytes,
        pitch=pitch,
        piece_bytes=piece_bytes,
        buffers=2 if prefetch else 1,
        c_buffers=2 if prefetch and 2 * tile_m * tile_n <= cube.accumulators else 1,
        gather=bool(gather),
        cube=cube,
    )
