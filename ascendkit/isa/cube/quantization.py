"""The conversions that Fixpipe applies between the accumulators and its destination."""

from typing import NamedTuple

import numpy as np

from ascendkit.isa import narrow
from ascendkit.isa.dtypes import (
    FLOAT8,
    DataType,
    bfloat16,
    float8_e4m3fn,
    float16,
    float32,
    hifloat8,
    int8,
    int32,
    uint8,
)
from ascendkit.isa.enums import QuantModes, RoundMode
from ascendkit.machine.memory import Array


class Mode(NamedTuple):
    """The types that a quantisation mode converts between, and where its parameters come from."""

    source: DataType
    targets: tuple[DataType, ...]
    scaled: bool = True
    per_column: bool = False
    rounding: RoundMode = RoundMode.CAST_RINT


MODES = {
    QuantModes.F322F16: Mode(float32, (float16,), scaled=False),
    QuantModes.F322BF16: Mode(float32, (bfloat16,), scaled=False),
    QuantModes.DEQF16: Mode(int32, (float16,)),
    QuantModes.VDEQF16: Mode(int32, (float16,), per_column=True),
    QuantModes.QF322B8_PRE: Mode(float32, (int8, uint8)),
    QuantModes.VQF322B8_PRE: Mode(float32, (int8, uint8), per_column=True),
    QuantModes.REQ8: Mode(int32, (int8, uint8)),
    QuantModes.VREQ8: Mode(int32, (int8, uint8), per_column=True),
}
NEWER_MODES = {
    QuantModes[prefix + name]: mode._replace(per_column=prefix == "V")
    for name, mode in {
        "QF322FP8_PRE": Mode(float32, (float8_e4m3fn,)),
        "QF322HIF8_PRE": Mode(float32, (hifloat8,), rounding=RoundMode.CAST_ROUND),
        "QF322HIF8_PRE_HYBRID": Mode(float32, (hifloat8,), rounding=RoundMode.CAST_HYBRID),
        "QS322BF16_PRE": Mode(int32, (bfloat16,)),
        "QF322F16_PRE": Mode(float32, (float16,)),
        "QF322BF16_PRE": Mode(float32, (bfloat16,)),
        "QF322F32_PRE": Mode(float32, (float32,)),
    }.items()
    for prefix in ("", "V")
}
"""The modes that only some architectures have."""

_LARGEST = {float16: 65504.0, bfloat16: float.fromhex("0x1.fep127")}


def is_usable_scale(parameter: int) -> bool:
    """Whether the float32 in a quantisation parameter is a normal number or 0."""
    exponent = parameter >> 23 & 0xFF
    return exponent != 0xFF and (exponent != 0 or not parameter & 0x7FFFFF)


def narrowed(
    values: Array, target: DataType, rounding: RoundMode, saturate: bool, keeps_nan: bool
) -> Array:
    """Float32 `values`, ready to be stored as the float type `target`."""
    if target in FLOAT8:
        coded = narrow.encode(values, target, rounding, saturate)
        if keeps_nan and target is not hifloat8:
            coded = np.where(np.isnan(values), narrow.encode(values, target, rounding), coded)
        return coded
    if saturate and target in _LARGEST:
        values = np.clip(values, -_LARGEST[target], _LARGEST[target])
        values[np.isnan(values)] = 0
    return values


def quantize(values: Array, parameters: Array, target: DataType, shifts: bool) -> Array:
    """Scale `values` by the uint64 `parameters`: one for each column, or one for all."""

    def bits(first: int, count: int) -> Array:
        return (parameters >> first & (1 << count) - 1).astype(np.int32)

    scale = (bits(13, 19) << 13).view(np.float32)
    if shifts and values.dtype.kind == "i":
        shifted = np.clip(values >> bits(32, 4) + 1, -(1 << 15), (1 << 15) - 1)
        values = np.where(bits(36, 1), shifted, values)
    scaled: Array = values.astype(np.float32) * scale
    if not target.integral:
        return scaled
    offset = bits(37, 8) - (bits(45, 1) << 8)
    whole = np.rint(np.clip(np.nan_to_num(scaled), -256, 255)).astype(np.int32) + offset
    low = -128 * bits(46, 1)
    result: Array = np.clip(whole, low, low + 255).astype(target.numpy)
    return result
