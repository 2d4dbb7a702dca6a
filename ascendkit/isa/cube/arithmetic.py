"""What the Cube computes, on operands in their fractal layouts, and how tags follow it."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.cube import FRACTAL_ROWS, MX_GROUP
from ascendkit.isa import narrow
from ascendkit.isa.cube.layouts import nz_to_rows, zz_to_rows
from ascendkit.isa.dtypes import float8_e8m0fnu, hifloat8
from ascendkit.machine.memory import Array

# Up to this depth, every partial sum of int8 products is a whole number that float32 holds.
_EXACT_INT8_DEPTH = 1024
# Beyond these, a scaled element could leave the range of float32 although the product does not.
_TAME_SCALES = range(127 - 100, 127 + 100)
_INT32 = np.iinfo(np.int32)
_FLOAT32_FRACTION_BITS = 23


class Product(NamedTuple):
    """How an Mmad reads its operands. A is (rows, k), B is Zn and C is Nz."""

    rows: int
    """Rounded up to fractals, or 1 when A is a plain vector."""
    k: int
    """In stored items, of which 4-bit elements share one between two."""
    c0: int
    a_is_nz: bool
    from_bias: bool
    fraction_bits: int = 0
    """The width to which HF32 rounds float32 operands; 0 leaves them alone."""
    ties_to_zero: bool = False
    as_hifloat8: bool = False


def multiply(dst: Array, a: Array, b: Array, *rest: Any) -> None:
    """`dst = a @ b`, plus the accumulators or bias that may follow `b`."""
    *start, product = rest
    left, right = _left(a, product), nz_to_rows(b, product.c0)
    _add_product(dst, left, right, start, product)


def multiply_scaled(dst: Array, a: Array, b: Array, *rest: Any) -> None:
    """`multiply`, with each group of 32 elements along K first multiplied by its own scale."""
    a_scales, b_scales, *start, product = rest
    left, right = _left(a, product), nz_to_rows(b, product.c0)
    _accumulate(dst, _scaled(left, a_scales), _scaled(right, b_scales), start, product)


def scaled_product_tags(dst: Array, a: Array, b: Array, *rest: Any) -> None:
    a_scales, b_scales, *start, product = rest
    columns = np.maximum(nz_to_rows(b, product.c0).max(axis=1), _by_row(b_scales).max(axis=1))
    _spread(dst, a, columns, start, product, _by_row(a_scales).max(axis=1))


def _by_row(scales: Array) -> Array:
    return nz_to_rows(scales.reshape(len(scales), -1, 2 * FRACTAL_ROWS), 2).reshape(
        len(scales) * FRACTAL_ROWS, -1
    )


def _scaled(stored: Array, scales: Array) -> Array:
    codes = _by_row(scales)
    factors = narrow.values_of(float8_e8m0fnu)[codes]
    if not _TAME_SCALES.start <= codes.min() <= codes.max() < _TAME_SCALES.stop:
        factors = factors.astype(np.float64)
    groups = narrow.widened(stored).reshape(*factors.shape, MX_GROUP)
    scaled: Array = (groups * factors[..., None]).reshape(len(stored), -1)
    return scaled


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
    if product.as_hifloat8:
        return narrow.decode(values, hifloat8)
    if values.itemsize == 1 and values.dtype.kind != "i":
        values = narrow.widened(values)
    if product.fraction_bits:
        return round_to_hf32(values, product.fraction_bits, product.ties_to_zero)
    return values.astype(np.float32, copy=False)


def _add_product(
    dst: Array, left: Array, right: Array, start: list[Array], product: Product
) -> None:
    k = product.k
    _accumulate(dst, _widen(left[:, :k], product), _widen(right[:, :k], product), start, product)


def _accumulate(
    dst: Array, left: Array, right: Array, start: list[Array], product: Product
) -> None:
    k = left.shape[1]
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


def _spread(
    dst: Array,
    a: Array,
    columns: Array,
    start: list[Array],
    product: Product,
    rows: Array | int = 0,
) -> None:
    rows = np.maximum(_left(a, product)[:, : product.k].max(axis=1), rows)
    tags = np.maximum(rows[:, None], columns.reshape(-1, 1, FRACTAL_ROWS)).reshape(dst.shape)
    dst[...] = np.maximum(tags, _start(start[0], product)) if start else tags
