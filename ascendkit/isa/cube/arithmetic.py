"""What the Cube computes, on operands in their fractal layouts, and how tags follow it."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.isa.cube.layouts import nz_to_rows, zz_to_rows
from ascendkit.machine.memory import Array

# Up to this depth, every partial sum of int8 products is a whole number that float32 holds.
_EXACT_INT8_DEPTH = 1024
_INT32 = np.iinfo(np.int32)
_FLOAT32_FRACTION_BITS = 23


class Product(NamedTuple):
    """How an Mmad reads its operands. A is (rows, k), B is Zn and C is Nz."""

    rows: int
    """Rounded up to fractals, or 1 when A is a plain vector."""
    k: int
    c0: int
    a_is_nz: bool
    from_bias: bool
    fraction_bits: int = 0
    """The width to which HF32 rounds float32 operands; 0 leaves them alone."""
    ties_to_zero: bool = False


def multiply(dst: Array, a: Array, b: Array, *rest: Any) -> None:
    """`dst = a @ b`, plus the accumulators or bias that may follow `b`."""
    *start, product = rest
    left, right = _left(a, product), nz_to_rows(b, product.c0)
    _add_product(dst, left, right, start, product)


def multiply_sparse(dst: Array, a: Array, b: Array, indices: Array, *rest: Any) -> None:
    *start, product = rest
    kept = nz_to_rows(b, product.c0)
    dense = np.zeros((len(kept), 2 * kept.shape[1]), np.float32)
    places = _places(indices)
    rows = np.arange(len(kept))[:, None]
    # Both of a group's indices may name one place, so its two values go in one after the other.
    dense[rows, places[:, 0::2]] = kept[:, 0::2]
    dense[rows, places[:, 1::2]] += kept[:, 1::2]
    _add_product(dst, _left(a, product), dense, start, product)


def product_tags(dst: Array, a: Array, b: Array, *rest: Any) -> None:
    """A result is tagged by its own row of A and column of B, and never by the padding of K."""
    *start, product = rest
    _spread(dst, a, nz_to_rows(b, product.c0)[:, : product.k].max(axis=1), start, product)


def sparse_product_tags(dst: Array, a: Array, b: Array, indices: Array, *rest: Any) -> None:
    *start, product = rest
    kept = -(-product.k // 4) * 2
    columns = np.maximum(
        nz_to_rows(b, product.c0)[:, :kept].max(axis=1),
        nz_to_rows(indices, product.c0 // 4)[:, : -(-kept // 4)].max(axis=1),
    )
    _spread(dst, a, columns, start, product)


def round_to_hf32(values: Array, fraction_bits: int, ties_to_zero: bool) -> Array:
    dropped = _FLOAT32_FRACTION_BITS - fraction_bits
    bits = values.view(np.uint32)
    raised = bits + np.uint32((1 << dropped - 1) - 1)
    if not ties_to_zero:
        raised += bits >> dropped & 1
    rounded = (raised >> dropped << dropped).view(np.float32)
    return np.where(np.isnan(values), values, rounded)


def _left(a: Array, product: Product) -> Array:
    if product.rows == 1:
        return a.reshape(1, -1)
    if product.a_is_nz:
        return nz_to_rows(a.reshape(-1, product.rows * product.c0), product.c0)
    return zz_to_rows(a, product.rows, product.c0)


def _places(indices: Array) -> Array:
    """For each kept value of each column of B, its place along the dense K."""
    packed = nz_to_rows(indices, 8)
    codes = (packed[..., None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3).reshape(len(packed), -1)
    slot = np.arange(codes.shape[1])
    places: Array = slot // 2 * 4 + np.minimum(codes + slot % 2, 3)
    return places


@cache
def _float16_values() -> Array:
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def _widen(values: Array, product: Product) -> Array:
    if values.dtype.char == "e":
        # A table look-up takes less than half the time of NumPy's own conversion.
        return _float16_values().take(values.view(np.uint16), mode="wrap")
    if product.fraction_bits:
        return round_to_hf32(values, product.fraction_bits, product.ties_to_zero)
    return values.astype(np.float32, copy=False)


def _add_product(
    dst: Array, left: Array, right: Array, start: list[Array], product: Product
) -> None:
    k = product.k
    left, right = _widen(left[:, :k], product), _widen(right[:, :k], product)
    integral = dst.dtype.kind == "i"
    if integral and k > _EXACT_INT8_DEPTH:
        left = left.astype(np.float64)
    # One product for each 16 columns leaves the result in Nz order.
    result = (left @ right.reshape(-1, FRACTAL_ROWS, k).swapaxes(1, 2)).reshape(dst.shape)
    if not start:
        dst[...] = result
    elif integral:
        total = result.astype(np.int64) + _start(start[0], product)
        dst[...] = np.clip(total, _INT32.min, _INT32.max)
    else:
        np.add(result, _start(start[0], product), out=dst)


def _start(values: Array, product: Product) -> Array:
    return np.tile(values.reshape(-1, FRACTAL_ROWS), product.rows) if product.from_bias else values


def _spread(dst: Array, a: Array, columns: Array, start: list[Array], product: Product) -> None:
    rows = _left(a, product)[:, : product.k].max(axis=1)
    tags = np.maximum(rows[:, None], columns.reshape(-1, 1, FRACTAL_ROWS)).reshape(dst.shape)
    dst[...] = np.maximum(tags, _start(start[0], product)) if start else tags
