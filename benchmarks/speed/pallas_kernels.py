"""Add and GEMM for JAX Pallas's TPU interpret mode, with race detection."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

from benchmarks.speed.problems import ADD_TILE, GEMM_TILE

_INTERPRET = pltpu.InterpretParams(detect_races=True)


def _add_kernel(x: Any, y: Any, z: Any) -> None:
    z[...] = x[...] + y[...]


def _gemm_kernel(a: Any, b: Any, c: Any) -> None:
    @pl.when(pl.program_id(2) == 0)
    def clear() -> None:
        c[...] = jnp.zeros_like(c)

    c[...] += jnp.dot(a[...], b[...], preferred_element_type=jnp.float32)


@jax.jit
def _add(x: jax.Array, y: jax.Array) -> jax.Array:
    tile = pl.BlockSpec((ADD_TILE,), lambda i: (i,))
    return pl.pallas_call(
        _add_kernel,
        jax.ShapeDtypeStruct(x.shape, x.dtype),
        grid=(x.size // ADD_TILE,),
        in_specs=[tile, tile],
        out_specs=tile,
        interpret=_INTERPRET,
    )(x, y)


@jax.jit
def _gemm(a: jax.Array, b: jax.Array) -> jax.Array:
    (m, k), n = a.shape, b.shape[1]
    tile_m, tile_n, tile_k = GEMM_TILE
    return pl.pallas_call(
        _gemm_kernel,
        jax.ShapeDtypeStruct((m, n), jnp.float32),
        grid=(m // tile_m, n // tile_n, k // tile_k),
        in_specs=[
            pl.BlockSpec((tile_m, tile_k), lambda i, j, step: (i, step)),
            pl.BlockSpec((tile_k, tile_n), lambda i, j, step: (step, j)),
        ],
        out_specs=pl.BlockSpec((tile_m, tile_n), lambda i, j, step: (i, j)),
        interpret=_INTERPRET,
    )(a, b)


def add(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.asarray(_add(x, y))


def gemm(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(_gemm(a, b))
