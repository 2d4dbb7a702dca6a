"""Elementwise arithmetic and logic. The types are those of the vendor's API reference."""

from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCHITECTURES
from ascendkit.hardware.throughput import DIVIDER, FULL_RATE, HALF_RATE
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import (
    DataType,
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
    int64,
    uint16,
    uint32,
)
from ascendkit.isa.vector.elementwise import Compute
from ascendkit.isa.vector.families import binary, unary, with_scalar
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT32S, INT64S, NUMBERS, types
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array

SHIFT_DISTANCE = Rule(
    "The shift must be from 0 to the type's number of bits",
    consequence="The result is undefined",
    fix="for a negative distance, use the opposite shift",
    architectures=(ARCH_2201,),
)

_FLOATS = types(FLOATS)
_PRODUCTS = types(NUMBERS, uint16, uint32, bfloat16, *INT64S)
_SUMS = types(NUMBERS, uint16, uint32, bfloat16, *INT64S, *INT8S)
_SCALAR_SUMS = types(NUMBERS, bfloat16, *INT64S, *INT8S)
_BITS = types(INT16S, *INT8S, *INT32S, *INT64S)
_SHIFTS = types((*INT16S, *INT32S), *INT8S, *INT64S)
_RECTIFIED = types((int16, *FLOATS), *INT64S)
_WIDENING = dict.fromkeys(ARCHITECTURES, ((float16, float32),))


def _into(function: np.ufunc) -> Compute:
    return lambda dst, *operands: function(*operands, out=dst)


def _rectified(compute: Compute) -> Compute:
    def rectified(dst: Array, *operands: Any) -> None:
        compute(dst, *operands)
        _relu(dst, dst)

    return rectified


def _relu(dst: Array, src: Array) -> None:
    np.maximum(src, src.dtype.type(0), out=dst)


def _leaky_relu(dst: Array, src: Array, slope: Any) -> None:
    dst[...] = np.where(src < 0, src * slope, src)


def _divide(dst: Array, dividend: Any, divisor: Array) -> None:
    if dst.dtype.kind == "f":
        np.divide(dividend, divisor, out=dst)
    else:
        dst[...] = (dividend - np.fmod(dividend, divisor)) // divisor


def _reciprocal(dst: Array, src: Array) -> None:
    _divide(dst, src.dtype.type(1), src)


def _rsqrt(dst: Array, src: Array) -> None:
    dst[...] = 1 / np.sqrt(src, dtype=np.float64)


def _invert(dst: Array, src: Array) -> None:
    bits = f"u{dst.itemsize}"
    np.invert(src.view(bits), out=dst.view(bits))


def _multiply_add(dst: Array, left: Array, right: Any, addend: Array) -> None:
    """Fused: the product is not rounded to the operands' type."""
    wide = dst.dtype if dst.dtype.kind in "iu" else np.dtype(f"f{2 * dst.itemsize}")
    total = left.astype(wide)
    total *= right.astype(wide)
    total += addend.astype(wide)
    dst[...] = total


def _scale_dst(dst: Array, factor: Array, addend: Array, old: Array) -> None:
    _multiply_add(dst, factor, old, addend)


def _axpy(dst: Array, src: Array, old: Array, scalar: Any) -> None:
    _multiply_add(dst, src, scalar, old)


def _shift_left(dst: Array, src: Array, distance: Any) -> None:
    shifted = src << distance
    if dst.dtype.kind == "i" and distance <= 8 * dst.itemsize:
        limits = np.iinfo(dst.dtype)
        shifted = shifted & limits.max | src & limits.min
    dst[...] = shifted


def _shift_fits(core: Core, distance: Any, dtype: DataType) -> bool:
    fits = 0 <= distance <= dtype.bitwidth
    return fits or SHIFT_DISTANCE.broken(core, f"it is {distance} for {dtype}")


abs = unary(
    "abs",
    _into(np.abs),
    types(FLOATS, int8, int16, int32, int64),
    "The absolute value of each element: `dst = abs(src)`.",
    price=FULL_RATE,
)
exp = unary(
    "exp", _into(np.exp), _FLOATS, "The exponential: `dst = e ** src`.", flushes=True, price=DIVIDER
)
ln = unary(
    "ln",
    _into(np.log),
    _FLOATS,
    "The natural logarithm: `dst = ln(src)`.",
    flushes=True,
    price=DIVIDER,
)
sqrt = unary(
    "sqrt",
    _into(np.sqrt),
    _FLOATS,
    "The square root: `dst = src ** 0.5`.",
    flushes=True,
    price=DIVIDER,
)
rsqrt = unary(
    "rsqrt",
    _rsqrt,
    _FLOATS,
    "The reciprocal square root: `dst = src ** -0.5`.\n\n"
    "The model rounds correctly, while the device gives an approximation.",
    flushes=True,
    price=FULL_RATE,
)
reciprocal = unary(
    "reciprocal",
    _reciprocal,
    types(FLOATS, *INT64S),
    "The reciprocal: `dst = 1 / src`.\n\n"
    "The model rounds correctly, while the device gives an approximation: use `div` for accuracy.",
    flushes=True,
    price=FULL_RATE,
)
relu = unary(
    "relu",
    _relu,
    types((*FLOATS, int32), int64),
    "Replace negative elements by zero: `dst = max(src, 0)`.",
    price=FULL_RATE,
)
bitwise_not = unary(
    "bitwise_not",
    _invert,
    types(INT16S, *INT8S, *INT32S, *INT64S, *FLOATS),
    "Invert every bit: `dst = ~src`.",
    price=FULL_RATE,
)

add = binary(
    "add",
    _into(np.add),
    _SUMS,
    "Add two tensors: `dst = src0 + src1`.",
    chains=True,
    price=FULL_RATE,
)
sub = binary(
    "sub",
    _into(np.subtract),
    _SUMS,
    "Subtract two tensors: `dst = src0 - src1`.",
    chains=True,
    price=FULL_RATE,
)
mul = binary(
    "mul",
    _into(np.multiply),
    _PRODUCTS,
    "Multiply two tensors: `dst = src0 * src1`.",
    chains=True,
    price=FULL_RATE,
)
div = binary(
    "div",
    _divide,
    types(FLOATS, *INT16S, *INT32S, *INT64S),
    "Divide two tensors: `dst = src0 / src1`. Integer quotients are truncated towards zero.",
    flushes=True,
    price=DIVIDER,
)
max = binary(
    "max",
    _into(np.maximum),
    _SUMS,
    "The larger of two: `dst = max(src0, src1)`.",
    chains=True,
    price=FULL_RATE,
)
min = binary(
    "min",
    _into(np.minimum),
    _SUMS,
    "The smaller of two: `dst = min(src0, src1)`.",
    chains=True,
    price=FULL_RATE,
)
bitwise_and = binary(
    "bitwise_and",
    _into(np.bitwise_and),
    _BITS,
    "The bits set in both: `dst = src0 & src1`.",
    price=FULL_RATE,
)
bitwise_or = binary(
    "bitwise_or",
    _into(np.bitwise_or),
    _BITS,
    "The bits set in either: `dst = src0 | src1`.",
    price=FULL_RATE,
)
add_relu = binary(
    "add_relu",
    _rectified(_into(np.add)),
    _RECTIFIED,
    "Add and rectify: `dst = max(src0 + src1, 0)`.",
    chains=True,
    price=FULL_RATE,
)
sub_relu = binary(
    "sub_relu",
    _rectified(_into(np.subtract)),
    _RECTIFIED,
    "Subtract and rectify: `dst = max(src0 - src1, 0)`.",
    chains=True,
    price=FULL_RATE,
)
mul_add_dst = binary(
    "mul_add_dst",
    _multiply_add,
    types(FLOATS, *INT64S),
    "Accumulate a product: `dst = src0 * src1 + dst`. Float16 sources may have a float32 `dst`.",
    conversions=_WIDENING,
    accumulates=True,
    price=HALF_RATE,
)
fused_mul_add = binary(
    "fused_mul_add",
    _scale_dst,
    types(FLOATS, bfloat16, *INT64S),
    "Scale the destination and add: `dst = src0 * dst + src1`.",
    accumulates=True,
    price=FULL_RATE,
)
fused_mul_add_relu = binary(
    "fused_mul_add_relu",
    _rectified(_scale_dst),
    types(FLOATS, *INT64S),
    "Scale the destination, add and rectify: `dst = max(src0 * dst + src1, 0)`.",
    accumulates=True,
    price=FULL_RATE,
)

adds = with_scalar(
    "adds", _into(np.add), _SCALAR_SUMS, "Add a scalar: `dst = src + scalar`.", price=FULL_RATE
)
muls = with_scalar(
    "muls",
    _into(np.multiply),
    types(NUMBERS, bfloat16, *INT64S),
    "Multiply by a scalar: `dst = src * scalar`.",
    price=FULL_RATE,
)
maxs = with_scalar(
    "maxs",
    _into(np.maximum),
    _SCALAR_SUMS,
    "Clamp from below: `dst = max(src, scalar)`.",
    price=FULL_RATE,
)
mins = with_scalar(
    "mins",
    _into(np.minimum),
    _SCALAR_SUMS,
    "Clamp from above: `dst = min(src, scalar)`.",
    price=FULL_RATE,
)
leaky_relu = with_scalar(
    "leaky_relu",
    _leaky_relu,
    _FLOATS,
    "Scale the negative elements: `dst = src * scalar if src < 0 else src`.",
    price=FULL_RATE,
)
axpy = with_scalar(
    "axpy",
    _axpy,
    types(FLOATS, bfloat16, *INT64S),
    "Accumulate a multiple: `dst = scalar * src + dst`. A float16 `src` may have a float32 `dst`.",
    conversions=_WIDENING,
    accumulates=True,
    price=FULL_RATE,
)
shift_left = with_scalar(
    "shift_left",
    _shift_left,
    _SHIFTS,
    "Shift left: `dst = src << scalar`. A signed element keeps its sign bit.",
    _shift_fits,
    constraints=(SHIFT_DISTANCE,),
    price=FULL_RATE,
)
shift_right = with_scalar(
    "shift_right",
    _into(np.right_shift),
    _SHIFTS,
    "Shift right: `dst = src >> scalar`. A signed element is filled with its sign bit.",
    _shift_fits,
    constraints=(SHIFT_DISTANCE,),
    price=FULL_RATE,
)
