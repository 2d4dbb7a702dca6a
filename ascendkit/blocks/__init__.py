"""Device-side building blocks, written in the kernel language and shared by the samples."""

from ascendkit.blocks.expansion import EXPANSION_SCRATCH, arrange_planes, expand_groups, place_block
from ascendkit.blocks.handoffs import (
    compute_after_load,
    load_after_store,
    store_after_compute,
    store_after_load,
)
from ascendkit.blocks.integers import larger, smaller
from ascendkit.blocks.matmul import choose_depths, multiply_share, place_tile
from ascendkit.blocks.operands import copy_to_l1, load_a, load_b
from ascendkit.blocks.panel import factor_panel
from ascendkit.blocks.pivots import move_rows, swap_rows
from ascendkit.blocks.rows import float_tensor, load_rows, store_rows, transpose_rows
from ascendkit.blocks.tile_gemm import (
    FROM_BIAS,
    FROM_TILE,
    FROM_ZERO,
    close_cube,
    load_bias,
    multiply_tile,
    open_cube,
    store_tile,
)
from ascendkit.blocks.triangular import (
    TRIANGLE_ELEMENTS,
    choose_outer_tile,
    choose_trsm_tiling,
    load_triangle,
    substitute,
)

__all__ = [
    "EXPANSION_SCRATCH",
    "FROM_BIAS",
    "FROM_TILE",
    "FROM_ZERO",
    "TRIANGLE_ELEMENTS",
    "arrange_planes",
    "choose_depths",
    "choose_outer_tile",
    "choose_trsm_tiling",
    "close_cube",
    "compute_after_load",
    "copy_to_l1",
    "expand_groups",
    "factor_panel",
    "float_tensor",
    "larger",
    "load_a",
    "load_after_store",
    "load_b",
    "load_bias",
    "load_rows",
    "load_triangle",
    "move_rows",
    "multiply_share",
    "multiply_tile",
    "open_cube",
    "place_block",
    "place_tile",
    "smaller",
    "store_after_compute",
    "store_after_load",
    "store_rows",
    "store_tile",
    "substitute",
    "swap_rows",
    "transpose_rows",
]
