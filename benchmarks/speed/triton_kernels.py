"""Add and GEMM for Triton's interpreter. The sizes divide into tiles, so it is spared the masks."""

import os

import numpy as np

from benchmarks.speed.problems import ADD_TILE, GEMM_TILE

os.environ["TRITON_INTERPRET"] = "1"  # Read when Triton is imported.

import torch
import triton
import triton.language as tl


@triton.jit
def _add_kernel(x: tl.tensor, y: tl.tensor, z: tl.tensor, tile: tl.constexpr) -> None:
    offsets = tl.program_id(0) * tile + tl.arange(0, tile)
    tl.store(z + offsets, tl.load(x + offsets) + tl.load(y + offsets))


@triton.jit
def _gemm_kernel(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.constexpr,
    k: tl.constexpr,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)
    depths = tl.arange(0, tile_k)
    a_tile = a + rows[:, None] * k + depths[None, :]
    b_tile = b + depths[:, None] * n + columns[None, :]
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for _ in range(0, k, tile_k):
        total = tl.dot(tl.load(a_tile), tl.load(b_tile), total)
        a_tile += tile_k
        b_tile += tile_k * n
    tl.store(c + rows[:, None] * n + columns[None, :], total)


def add(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    z = np.empty_like(x)
    _add_kernel[(x.size // ADD_TILE,)](*map(torch.from_numpy, (x, y, z)), ADD_TILE)
    return z


def gemm(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    (m, k), n = a.shape, b.shape[1]
    c = np.empty((m, n), np.float32)
    grid = m // GEMM_TILE[0], n // GEMM_TILE[1]
    _gemm_kernel[grid](*map(torch.from_numpy, (a, b, c)), n, k, *GEMM_TILE)
    return c
