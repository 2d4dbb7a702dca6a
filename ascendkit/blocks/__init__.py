"""Device-side building blocks, written in the kernel language and shared by the samples."""

from ascendkit.blocks.matmul import choose_tiling, multiply_share, place_tile
from ascendkit.blocks.operands import copy_to_l1, load_a, load_b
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

__all__ = [
    "FROM_BIAS",
    "FROM_TILE",
    "FROM_ZERO",
    "choose_tiling",
    "close_cube",
    "copy_to_l1",
    "load_a",
    "load_b",
    "load_bias",
    "multiply_share",
    "multiply_tile",
    "open_cube",
    "place_tile",
    "store_tile",
]
