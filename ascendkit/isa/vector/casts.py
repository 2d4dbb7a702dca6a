"""cast, and the instructions that end in a conversion."""

from copy import copy
from dataclasses import replace
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510, ARCHITECTURES, Architecture
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import (
    FLOAT4,
    FLOAT8,
    NARROW,
    DataType,
    bfloat16,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    float64,
    hifloat8,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
)
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.scalar.control import (
    CASTS_WRAP,
    FLOAT8_KEEPS_NAN,
    FLOATS_OVERFLOW,
    ControlRegister,
)
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import BINARY_TAIL, UNARY_TAIL, either_mask
from ascendkit.isa.vector.elementwise import Conversions, Elementwise
from ascendkit.isa.vector.families import binary
from ascendkit.isa.vector.lanewise import Compute, without_subnormals
from ascendkit.isa.vector.narrow_casts import PAIR, WHOLE_BYTES, convert_narrow, in_pairs
from ascendkit.isa.vector.params import Mask, UnaryRepeatParams, expect, unary_strides
from ascendkit.isa.vector.rounding import converted, saturate
from ascendkit.machine.core import Core
from ascendkit.machine.memory import POISON, Array

_Modes = dict[tuple[DataType, DataType], tuple[RoundMode, ...]]

_EXACT = (RoundMode.CAST_NONE,)
_ANY = tuple(mode for mode in RoundMode if RoundMode.CAST_NONE <= mode <= RoundMode.CAST_ODD)
_ROUNDED = tuple(mode for mode in _ANY if mode not in (*_EXACT, RoundMode.CAST_ODD))
_TAPERED = (RoundMode.CAST_ROUND, RoundMode.CAST_HYBRID)


def _from(source: DataType, modes: tuple[RoundMode, ...], *results: DataType) -> _Modes:
    return {(source, result): modes for result in results}


_COMMON_MODES = {
    **_from(int4, _EXACT, float16),
    **_from(int8, _EXACT, float16),
    **_from(uint8, _EXACT, float16),
    **_from(int16, _EXACT, float32),
    **_from(int16, _ROUNDED, float16),
    **_from(float16, _EXACT, float32),
    **_from(float16, _ROUNDED, int4, int8, uint8, int16, int32),
    **_from(bfloat16, _EXACT, float32),
    **_from(bfloat16, _ROUNDED, int32),
    **_from(int32, _EXACT, int16, int64),
    **_from(int32, _ANY, float16),
    **_from(int32, _ROUNDED, float32),
    **_from(float32, _ANY, float16),
    **_from(float32, _ROUNDED, int16, bfloat16, int32, float32, int64),
    **_from(int64, _EXACT, int32),
    **_from(int64, _ROUNDED, float32),
}
ROUND_MODES: dict[Architecture, _Modes] = {
    ARCH_2201: {
        **_COMMON_MODES,
        **_from(int16, _EXACT + _ROUNDED, float16),
        **_from(float16, _EXACT + _ROUNDED, int4, int8, uint8),
        **_from(int32, _EXACT + _ROUNDED, float32),
    },
    ARCH_3510: {
        **_COMMON_MODES,
        **_from(int4, _EXACT, int16, bfloat16),
        **_from(int16, _EXACT, int4),
        **{(each, bfloat16): _EXACT for each in FLOAT4},
        **_from(bfloat16, _ROUNDED, *FLOAT4),
        **{(each, float32): _EXACT for each in FLOAT8},
        **_from(float32, (RoundMode.CAST_RINT,), float8_e4m3fn, float8_e5m2),
        **_from(hifloat8, _EXACT, float16),
        **_from(float16, _TAPERED, hifloat8),
        **_from(float32, _TAPERED, hifloat8),
        **_from(int8, _EXACT, int16, int32),
        **_from(uint8, _EXACT, uint16, uint32),
        **_from(int16, _EXACT, uint8, int32, uint32),
        **_from(uint16, _EXACT, uint8, uint32),
        **_from(float16, _ROUNDED, bfloat16),
        **_from(bfloat16, _ROUNDED, float16),
        **_from(int32, _EXACT, uint8, uint16),
        **_from(uint32, _EXACT, uint8, int16, uint16),
        **_from(int64, _ROUNDED, float64),
        **_from(float64, _ROUNDED, bfloat16, float32),
        **_from(float64, (RoundMode.CAST_TRUNC,), int32, int64),
    },
}
"""The rounding modes of each (source, destination) pair that `cast` takes."""
_OLDER_MODES = ROUND_MODES[ARCH_2201]

ROUND_MODE = Rule(
    "`round_mode` must be one that the architecture has for this pair of types",
    consequence="No instruction is issued, so the destination is never written",
    fix="use `CAST_NONE` where nothing is lost, and `CAST_RINT` elsewhere",
)
NAMES_ITS_ROUNDING = Rule(
    "A conversion that can lose digits should not have `CAST_NONE`, which only 2201's page allows",
    consequence="The library issues `CAST_RINT` in its place, but the vendor does not promise that",
    fix="pass `CAST_RINT`",
    architectures=(ARCH_3510,),
    severity="warning",
)
SCALE_IS_SET = Rule(
    "A conversion from int32 to float16 needs `set_deq_scale` first",
    consequence="The result is scaled by whatever the register holds",
    fix="call @set_deq_scale(1.0) for a plain conversion",
)


class ScaleRegister:
    """The register that `set_deq_scale` writes. Each of its three forms replaces the others."""

    factor: float | None = None
    packed: int | None = None
    table: Tensor | None = None


def _saturates(core: Core, result: DataType) -> tuple[bool]:
    bit = CASTS_WRAP if result.integral else FLOATS_OVERFLOW
    return (not core.state(ControlRegister).bit(bit),)


def _scaled(core: Core, result: DataType) -> tuple[bool, float]:
    scale = core.state(ScaleRegister).factor
    if scale is None:
        SCALE_IS_SET.broken(core, "this core has set no float16 scale")
    return (*_saturates(core, result), 1.0 if scale is None else scale)


def convert_into(
    dst: Array, src: Array, mode: RoundMode, saturating: bool, scale: float | None = None
) -> None:
    values = src if scale is None else src * np.float64(scale)
    dst[...] = converted(values, dst.dtype, mode, saturating)
    if saturating and dst.itemsize == 2 and dst.dtype.kind not in "iu":
        saturate(dst)


def _from_float64(dst: Array, src: Array, mode: RoundMode, saturating: bool) -> None:
    dst[...] = without_subnormals(converted(src, dst.dtype, mode, saturating))


def _combining(core: Core, result: DataType) -> tuple[bool, ...]:
    return (*_saturates(core, result), core.architecture.vector.over_registers)


def _combined(combine: np.ufunc, rectify: bool) -> Compute:
    def compute(dst: Array, src0: Array, src1: Array, saturating: bool, in_steps: bool) -> None:
        """3510 works `in_steps`, so its first step rounds or wraps in the sources' type."""
        wide = np.int64 if src0.dtype.kind == "i" else np.float64
        values = combine(src0, src1, dtype=src0.dtype if in_steps else wide).astype(wide)
        values = np.maximum(values, 0) if rectify else values
        convert_into(dst, values, RoundMode.CAST_RINT, saturating)

    return compute


def _dequantising(core: Core, result: DataType) -> tuple[Any, ...]:
    return (*_scaled(core, result), not core.architecture.vector.over_registers)


def _add_deq_relu(
    dst: Array, src0: Array, src1: Array, saturating: bool, scale: float, spoils: bool
) -> None:
    values = np.maximum((src0 + src1) * np.float64(scale), 0)
    if spoils:
        src0[...] = src1[...] = np.full(4, POISON, np.uint8).view(np.int32)
    convert_into(dst, values, RoundMode.CAST_RINT, saturating)


def _narrowing(*pairs: tuple[DataType, DataType]) -> Conversions:
    return {ARCH_2201: pairs, ARCH_3510: (*pairs, (int64, float32), (int64, int32))}


_DECIDED_BY = rules.library_file("vec_vconv")
_CAST = Elementwise(
    "cast",
    "cast",
    convert_into,
    1,
    conversions=ROUND_MODES,
    constraints=(ROUND_MODE, NAMES_ITS_ROUNDING, SCALE_IS_SET, WHOLE_BYTES, rules.COUNT_ONLY),
    price=FULL_RATE,
    decided_by=_DECIDED_BY,
)
_NARROW_CAST = replace(_CAST.op, compute=convert_narrow)
_FLOAT64_CAST = replace(_CAST.op, compute=_from_float64)
_RECTIFIED = _narrowing((float16, int8), (int16, int8), (float32, float16))


@_CAST.api
def cast(
    dst: Tensor,
    src: Tensor,
    round_mode: RoundMode,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Convert each element to `dst`'s type, rounding by `round_mode`.

    `CAST_RINT` rounds ties to even, `CAST_ROUND` rounds them away from zero, and `CAST_NONE` is
    `CAST_RINT` where anything is lost. From float32 to float32, the result is a whole number.
    A value that is out of range saturates. In a float16 or bfloat16 result so does an infinity,
    and NaN becomes 0. The same holds for the 8-bit and 4-bit floats. `CAST_HYBRID`, for HiFloat8,
    takes the threshold for rounding up from the value's own lowest bits. From float64, a float
    result overflows to infinity instead, and a subnormal float32 result becomes 0.

    The wider type decides how many lanes a repeat has, so a dense float16 operand of a float32
    conversion has a repeat stride of 4.
    """
    core = _CAST.api.enter()
    mode = expect(round_mode, RoundMode, "round_mode")
    if not _CAST.admits(core, (dst, src)):
        return
    pair = src.dtype, dst.dtype
    modes = ROUND_MODES[core.architecture].get(pair, _ANY)
    if mode not in modes and mode in _OLDER_MODES.get(pair, ()):
        NAMES_ITS_ROUNDING.broken(core, f"got {mode.name} from {pair[0]} to {pair[1]}")
    elif mode not in modes:
        names = ", ".join(each.name for each in modes)
        ROUND_MODE.broken(core, f"got {mode.name}; {pair[0]} to {pair[1]} takes {names}")
    args: tuple[Any, ...] = (mode, *_saturates(core, dst.dtype))
    if pair == (int32, float16):
        args = (RoundMode.CAST_RINT, *_scaled(core, float16))
    strides = () if repeat_params is None else unary_strides(repeat_params)
    extent = mask if count is None else count
    if src.dtype is float64 and not dst.dtype.integral:
        # The library saturates only if no control bit above this one is set.
        args = (mode, core.state(ControlRegister).value >> FLOATS_OVERFLOW == 1)
        _CAST.run(core, (dst, src), args, extent, repeat_times, strides, is_set_mask, _FLOAT64_CAST)
    elif src.dtype not in NARROW and dst.dtype not in NARROW:
        _CAST.run(core, (dst, src), args, extent, repeat_times, strides, is_set_mask)
    elif span := _CAST.span(core, (dst, src), extent, repeat_times, strides, is_set_mask):
        args = (*pair, *args, core.state(ControlRegister).bit(FLOAT8_KEEPS_NAN))
        if 2 in (src.dtype.packing, dst.dtype.packing):
            span, dst, src = in_pairs(core, span), _paired(dst), _paired(src)
        if span.size:
            _CAST.issue(core, _NARROW_CAST, span, (dst, src), args, strides)


def _paired(tensor: Tensor) -> Tensor:
    if tensor.dtype.packing == 1:
        tensor = copy(tensor)
        tensor.dtype = PAIR
    return tensor


_OPERANDS = "Local<T> dst, Local<U> src, RoundMode roundMode"
cpp(_CAST.api, f"<T, U> void Cast({_OPERANDS}, uint32_t count);")
cpp(_CAST.api, either_mask(f"<T, U, bool isSetMask = true> void Cast({_OPERANDS}, {UNARY_TAIL});"))

add_relu_cast = binary(
    "add_relu_cast",
    _combined(np.add, rectify=True),
    None,
    "Add, rectify and narrow: float32 to float16, or float16 or int16 to int8.\n\n"
    "3510 first rounds or wraps the sum in the sources' type.",
    _combining,
    conversions=_RECTIFIED,
    decided_by=_DECIDED_BY,
    price=FULL_RATE,
)
sub_relu_cast = binary(
    "sub_relu_cast",
    _combined(np.subtract, rectify=True),
    None,
    "Subtract, rectify and narrow: float32 to float16, or float16 or int16 to int8.\n\n"
    "3510 first rounds or wraps the difference in the sources' type.",
    _combining,
    conversions=_RECTIFIED,
    decided_by=_DECIDED_BY,
    price=FULL_RATE,
)
mul_cast = binary(
    "mul_cast",
    _combined(np.multiply, rectify=False),
    None,
    "Multiply two float16 tensors, and round the product to int8 or uint8.\n\n"
    "3510 first rounds the product to float16.",
    _combining,
    conversions=_narrowing((float16, int8), (float16, uint8)),
    extension_parameters=("is_set_mask",),
    decided_by=rules.library_file("vec_mulcast"),
    price=FULL_RATE,
)
add_deq_relu = binary(
    "add_deq_relu",
    _add_deq_relu,
    None,
    "Add two int32 tensors, scale by `set_deq_scale`'s factor, and rectify into float16.\n\n"
    "The sum wraps. On 2201 the library works in `src0` and `src1`, so both lose their values.",
    _dequantising,
    conversions=dict.fromkeys(ARCHITECTURES, ((int32, float16),)),
    constraints=(SCALE_IS_SET,),
    price=FULL_RATE,
)
cpp(
    add_deq_relu,
    either_mask(f"""<bool isSetMask> void AddDeqRelu(
        Local<half> dst, Local<int32_t> src0, Local<int32_t> src1, {BINARY_TAIL});"""),
)
