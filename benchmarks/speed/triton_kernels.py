"""Add and GEMM for Triton's interpreter.

With `masked`, they take any shape, as our samples do. Without, the sizes must divide into tiles.
"""

import os

import numpy as np

from benchmarks.speed.problems import ADD_TILE, GEMM_TILE

os.environ["TRITON_INTERPRET"] = "1"  # Read when Triton is imported.

import torch
import triton
import triton.language as tl


@triton.jit
def _add_kernel(
    x: tl.tensor, y: tl.tensor, z: tl.tensor, length: int, tile: tl.constexpr, masked: tl.constexpr
) -> None:
    offsets = tl.program_id(0) * tile + tl.arange(0, tile)
    inside = offsets < length if masked else None
    tl.store(z + offsets, tl.load(x + offsets, inside) + tl.load(y + offsets, inside), inside)


@triton.jit
def _gemm_kernel(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: int,
    n: int,
    k: int,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
    masked: tl.constexpr,
) -> None:
    rows = (tl.program_id(0) * tile_m + tl.arange(0, tile_m))[:, None]
    columns = (tl.program_id(1) * tile_n + tl.arange(0, tile_n))[None, :]
    depths = tl.arange(0, tile_k)
    # Rows and columns past the edge wrap round, so that the loop needs a mask only along K.
    a_tile = a + rows % m * k + depths[None, :]
    b_tile = b + depths[:, None] * n + columns % n
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for done in range(0, k, tile_k):
        if masked:
            inside = depths < k - done
            left = tl.load(a_tile, inside[None, :], 0.0)
            right = tl.load(b_tile, inside[:, None], 0.0)
        else:
            left, right = tl.load(a_tile), tl.load(b_tile)
        total = tl.dot(left, right, total)
        a_tile += tile_k
        b_tile += tile_k * n
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n) if masked else None)


def add(x: np.ndarray, y: np.ndarray, masked: bool = True) -> np.ndarray:
    z = np.empty_like(x)
    grid = (triton.cdiv(x.size, ADD_TILE),)
    _add_kernel[grid](*map(torch.from_numpy, (x, y, z)), x.size, ADD_TILE, masked)
    return z


def gemm(a: np.ndarray, b: np.ndarray, masked: bool = True) -> np.ndarray:
    (m, k), n = a.shape, b.shape[1]
    c = np.empty((m, n), np.float32)
    grid = triton.cdiv(m, GEMM_TILE[0]), triton.cdiv(n, GEMM_TILE[1])
    _gemm_kernel[grid](*map(torch.from_numpy, (a, b, c)), m, n, k, *GEMM_TILE, masked)
    return c
