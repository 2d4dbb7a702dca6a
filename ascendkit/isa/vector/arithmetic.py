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
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import lanewise, rules
from ascendkit.isa.vector.families import binary, unary, with_scalar
from ascendkit.isa.vector.lanewise import into, rectified
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT32S, INT64S, NUMBERS, types
from ascendkit.machine.core import Core

SHIFT_FORWARDS = Rule(
    "The shift must not be negative",
    consequence="The result is undefined",
    fix="use the opposite shift",
)
SHIFT_DISTANCE = Rule(
    "The shift must be at most the type's number of bits",
    consequence="The result is undefined",
    architectures=(ARCH_2201,),
)
LOGIC_ON_16_BITS = Rule(
    "32-bit operands should be passed as 16-bit ones",
    consequence="The library takes them, but its count is of 16-bit elements, so only half as "
    "many are done",
    fix="view the tensors as uint16, and double the count",
    architectures=(ARCH_2201,),
    severity="warning",
)

_FLOATS = types(FLOATS)
_PRODUCTS = types(NUMBERS, uint16, uint32, bfloat16, *INT64S)
_SUMS = types(NUMBERS, uint16, uint32, bfloat16, *INT64S, *INT8S)
_SCALAR_SUMS = types(NUMBERS, bfloat16, *INT64S, *INT8S)
_BITS = types(INT16S, *INT8S, *INT32S, *INT64S)
_SHIFTS = types((*INT16S, *INT32S), *INT8S, *INT64S)
_RECTIFIED = types((int16, *FLOATS), *INT64S)
_WIDENING = dict.fromkeys(ARCHITECTURES, ((float16, float32),))


def shift_fits(core: Core, distance: Any, dtype: DataType) -> bool:
    if distance < 0:
        return SHIFT_FORWARDS.broken(core, f"it is {distance}")
    return distance <= dtype.bitwidth or SHIFT_DISTANCE.broken(
        core, f"it is {distance} for {dtype}"
    )


def _as_16_bits(core: Core, tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    local = [each for each in tensors if isinstance(each, LocalTensor) and each.dtype in INT32S]
    if len(local) < len(tensors) or LOGIC_ON_16_BITS.broken(core, f"got {local[0].dtype}"):
        return tensors
    return tuple(each.reinterpret_cast(uint16) for each in local)


abs = unary(
    "abs",
    into(np.abs),
    types(FLOATS, int8, int16, int32, int64),
    "The absolute value of each element: `dst = abs(src)`.",
    price=FULL_RATE,
)
exp = unary(
    "exp",
    into(np.exp),
    _FLOATS,
    "The exponential: `dst = e ** src`.",
    flushes=True,
    overflows=True,
    price=DIVIDER,
)
ln = unary(
    "ln",
    into(np.log),
    _FLOATS,
    "The natural logarithm: `dst = ln(src)`.",
    flushes=True,
    overflows=True,
    price=DIVIDER,
)
sqrt = unary(
    "sqrt",
    into(np.sqrt),
    _FLOATS,
    "The square root: `dst = src ** 0.5`.",
    flushes=True,
    overflows=True,
    price=DIVIDER,
)
rsqrt = unary(
    "rsqrt",
    lanewise.rsqrt,
    _FLOATS,
    "The reciprocal square root: `dst = src ** -0.5`.\n\n"
    "The model rounds correctly, while the device gives an approximation.",
    flushes=True,
    overflows=True,
    price=FULL_RATE,
)
reciprocal = unary(
    "reciprocal",
    lanewise.reciprocal,
    types(FLOATS, *INT64S),
    "The reciprocal: `dst = 1 / src`.\n\n"
    "The model rounds correctly, while the device gives an approximation: use `div` for accuracy.",
    flushes=True,
    overflows=True,
    price=FULL_RATE,
)
relu = unary(
    "relu",
    lanewise.relu,
    types((*FLOATS, int32), int64),
    "Replace negative elements by zero: `dst = max(src, 0)`.",
    price=FULL_RATE,
)
bitwise_not = unary(
    "bitwise_not",
    lanewise.invert,
    types(INT16S, *INT8S, *INT32S, *INT64S, *FLOATS),
    "Invert every bit: `dst = ~src`.",
    cpp_names=("Not",),
    price=FULL_RATE,
)

add = binary(
    "add",
    into(np.add),
    _SUMS,
    "Add two tensors: `dst = src0 + src1`.",
    chains=True,
    overflows=True,
    price=FULL_RATE,
)
sub = binary(
    "sub",
    into(np.subtract),
    _SUMS,
    "Subtract two tensors: `dst = src0 - src1`.",
    chains=True,
    overflows=True,
    price=FULL_RATE,
)
mul = binary(
    "mul",
    into(np.multiply),
    _PRODUCTS,
    "Multiply two tensors: `dst = src0 * src1`.",
    chains=True,
    overflows=True,
    price=FULL_RATE,
)
div = binary(
    "div",
    lanewise.divide,
    types(FLOATS, *INT16S, *INT32S, *INT64S),
    "Divide two tensors: `dst = src0 / src1`. Integer quotients are truncated towards zero.",
    flushes=True,
    overflows=True,
    price=DIVIDER,
)
max = binary(
    "max",
    into(np.maximum),
    _SUMS,
    "The larger of two: `dst = max(src0, src1)`.",
    chains=True,
    price=FULL_RATE,
)
min = binary(
    "min",
    into(np.minimum),
    _SUMS,
    "The smaller of two: `dst = min(src0, src1)`.",
    chains=True,
    price=FULL_RATE,
)
bitwise_and = binary(
    "bitwise_and",
    into(np.bitwise_and),
    _BITS,
    "The bits set in both: `dst = src0 & src1`.",
    narrowed=_as_16_bits,
    constraints=(LOGIC_ON_16_BITS,),
    cpp_names=("And",),
    price=FULL_RATE,
)
bitwise_or = binary(
    "bitwise_or",
    into(np.bitwise_or),
    _BITS,
    "The bits set in either: `dst = src0 | src1`.",
    narrowed=_as_16_bits,
    constraints=(LOGIC_ON_16_BITS,),
    cpp_names=("Or",),
    price=FULL_RATE,
)
add_relu = binary(
    "add_relu",
    rectified(into(np.add)),
    _RECTIFIED,
    "Add and rectify: `dst = max(src0 + src1, 0)`.",
    chains=True,
    overflows=True,
    price=FULL_RATE,
)
sub_relu = binary(
    "sub_relu",
    rectified(into(np.subtract)),
    _RECTIFIED,
    "Subtract and rectify: `dst = max(src0 - src1, 0)`.",
    chains=True,
    overflows=True,
    price=FULL_RATE,
)
mul_add_dst = binary(
    "mul_add_dst",
    lanewise.multiply_add,
    types(FLOATS, *INT64S),
    "Accumulate a product: `dst = src0 * src1 + dst`. Float16 sources may have a float32 `dst`.",
    conversions=_WIDENING,
    accumulates=True,
    overflows=True,
    price=HALF_RATE,
)
fused_mul_add = binary(
    "fused_mul_add",
    lanewise.scale_dst,
    types(FLOATS, bfloat16, *INT64S),
    "Scale the destination and add: `dst = src0 * dst + src1`.",
    accumulates=True,
    overflows=True,
    price=FULL_RATE,
)
fused_mul_add_relu = binary(
    "fused_mul_add_relu",
    rectified(lanewise.scale_dst),
    types(FLOATS, *INT64S),
    "Scale the destination, add and rectify: `dst = max(src0 * dst + src1, 0)`.",
    accumulates=True,
    overflows=True,
    cpp_names=("MulAddRelu", "FusedMulAddRelu"),
    price=FULL_RATE,
)

adds = with_scalar(
    "adds",
    into(np.add),
    _SCALAR_SUMS,
    "Add a scalar: `dst = src + scalar`.",
    overflows=True,
    movable=True,
    price=FULL_RATE,
)
muls = with_scalar(
    "muls",
    into(np.multiply),
    types(NUMBERS, bfloat16, *INT64S),
    "Multiply by a scalar: `dst = src * scalar`.",
    overflows=True,
    movable=True,
    price=FULL_RATE,
)
maxs = with_scalar(
    "maxs",
    into(np.maximum),
    _SCALAR_SUMS,
    "Clamp from below: `dst = max(src, scalar)`.",
    movable=True,
    price=FULL_RATE,
)
mins = with_scalar(
    "mins",
    into(np.minimum),
    _SCALAR_SUMS,
    "Clamp from above: `dst = min(src, scalar)`.",
    movable=True,
    price=FULL_RATE,
)
leaky_relu = with_scalar(
    "leaky_relu",
    lanewise.leaky_relu,
    _FLOATS,
    "Scale the negative elements: `dst = src * scalar if src < 0 else src`.",
    overflows=True,
    price=FULL_RATE,
)
axpy = with_scalar(
    "axpy",
    lanewise.axpy,
    types(FLOATS, bfloat16, *INT64S),
    "Accumulate a multiple: `dst = scalar * src + dst`. A float16 `src` may have a float32 `dst`.",
    conversions=_WIDENING,
    accumulates=True,
    overflows=True,
    decided_by=rules.library_file("vec_ternary_scalar"),
    price=FULL_RATE,
)
shift_left = with_scalar(
    "shift_left",
    lanewise.shift_left,
    _SHIFTS,
    "Shift left: `dst = src << scalar`. A signed element keeps its sign bit.",
    shift_fits,
    constraints=(SHIFT_FORWARDS, SHIFT_DISTANCE),
    price=FULL_RATE,
)
shift_right = with_scalar(
    "shift_right",
    lanewise.shift_right,
    _SHIFTS,
    "Shift right: `dst = src >> scalar`. A signed element is filled with its sign bit.",
    shift_fits,
    constraints=(SHIFT_FORWARDS, SHIFT_DISTANCE),
    price=FULL_RATE,
)
