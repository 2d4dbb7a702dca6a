"""What elementwise instructions compute, on plain arrays: `compute(dst, *sources)` fills `dst`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ascendkit.isa.vector.rounding import saturate
from ascendkit.machine.memory import Array

Compute = Callable[..., object]


def into(function: np.ufunc) -> Compute:
    return lambda dst, *operands: function(*operands, out=dst)


def rectified(compute: Compute) -> Compute:
    def then_relu(dst: Array, *operands: Any) -> None:
        compute(dst, *operands)
        relu(dst, dst)

    return then_relu


def relu(dst: Array, src: Array) -> None:
    np.maximum(src, src.dtype.type(0), out=dst)


def leaky_relu(dst: Array, src: Array, slope: Any) -> None:
    dst[...] = np.where(src < 0, src * slope, src)


def divide(dst: Array, dividend: Any, divisor: Any) -> None:
    if dst.dtype.kind in "iu":
        dst[...] = (dividend - np.fmod(dividend, divisor)) // divisor
    else:
        np.divide(dividend, divisor, out=dst)


def reciprocal(dst: Array, src: Array) -> None:
    divide(dst, src.dtype.type(1), src)


def rsqrt(dst: Array, src: Array) -> None:
    dst[...] = 1 / np.sqrt(src, dtype=np.float64)


def invert(dst: Array, src: Array) -> None:
    bits = f"u{dst.itemsize}"
    np.invert(src.view(bits), out=dst.view(bits))


@cache
def _widened(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.kind in "iu" else np.dtype(f"f{min(2 * dtype.itemsize, 8)}")


def multiply_add(dst: Array, left: Array, right: Any, addend: Array) -> None:
    """Fused: the product is not rounded to the operands' type."""
    wide = _widened(dst.dtype)
    total = left.astype(wide)
    total *= wide.type(right)
    total += addend.astype(wide)
    dst[...] = total


def scale_dst(dst: Array, factor: Array, addend: Array, old: Array) -> None:
    multiply_add(dst, factor, old, addend)


def axpy(dst: Array, src: Array, old: Array, scalar: Any) -> None:
    multiply_add(dst, src, scalar, old)


def abs_sub(dst: Array, left: Array, right: Array) -> None:
    np.abs(left - right, out=dst)


def exp_sub(dst: Array, left: Array, right: Array) -> None:
    np.exp(np.subtract(left, right, dtype=dst.dtype), out=dst)


def shift_left(dst: Array, src: Array, distance: Any) -> None:
    """A signed element keeps its sign bit, unless it is shifted by more than its width."""
    shifted = src << distance.astype(src.dtype)
    if dst.dtype.kind == "i":
        limits = np.iinfo(dst.dtype)
        signed = shifted & limits.max | src & limits.min
        shifted = np.where(distance <= 8 * dst.itemsize, signed, shifted)
    dst[...] = shifted


def shift_right(dst: Array, src: Array, distance: Any) -> None:
    np.right_shift(src, distance.astype(src.dtype), out=dst)


def shift_right_rounding(dst: Array, src: Array, distance: Any) -> None:
    """Adds the last bit that is shifted out."""
    dst[...] = (src.astype(np.int64) + (1 << int(distance) >> 1)) >> int(distance)


def wide_product(low: Array, high: Array, left: Array, right: Array) -> None:
    product = np.multiply(left, right, dtype=f"{left.dtype.kind}8")
    low[...], high[...] = product.astype(low.dtype), (product >> 32).astype(high.dtype)


def without_subnormals(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values
    return np.where(np.abs(values) < np.finfo(values.dtype).tiny, values * 0, values)


def flushing(compute: Compute, dst: Array, *sources: Array) -> None:
    """`compute`, with subnormal operands and results taken as zero."""
    compute(dst, *map(without_subnormals, sources))
    dst[...] = without_subnormals(dst)


def saturating(compute: Compute, dst: Array, *operands: Any) -> None:
    """`compute` on 16-bit floats, or integers of up to 32 bits, with its results kept in range."""
    if dst.dtype.kind not in "iu":
        compute(dst, *operands)
        saturate(dst)
        return
    exact, limits = np.empty(dst.shape, np.float64), np.iinfo(dst.dtype)
    compute(exact, *(operand.astype(np.float64) for operand in operands))
    dst[...] = exact.clip(limits.min, limits.max)
