"""The conversions that Fixpipe applies between the accumulators and its destination."""

from typing import Any, NamedTuple

import numpy as np

from ascendkit.isa.dtypes import DataType, bfloat16, float16, float32, int8, int32, uint8
from ascendkit.isa.enums import QuantModes
from ascendkit.machine.memory import Array


class Mode(NamedTuple):
    """The types that a quantisation mode converts between, and where its parameters come from."""

    source: DataType
    targets: tuple[DataType, ...]
    scaled: bool = True
    per_column: bool = False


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

_FLOAT16_MAX = float(np.finfo(np.float16).max)


def quantize(values: Array, parameters: Array, target: np.dtype[Any], shifts: bool) -> Array:
    """Scale `values` by the uint64 `parameters`: one for each column, or one for all."""

    def bits(first: int, count: int) -> Array:
        return (parameters >> first & (1 << count) - 1).astype(np.int32)

    scale = (bits(13, 19) << 13).view(np.float32)
    if shifts and values.dtype.kind == "i":
        shifted = np.clip(values >> bits(32, 4) + 1, -(1 << 15), (1 << 15) - 1)
        values = np.where(bits(36, 1), shifted, values)
    scaled: Array = values.astype(np.float32) * scale
    if target.itemsize == 2:
        return np.clip(scaled, -_FLOAT16_MAX, _FLOAT16_MAX)
    offset = bits(37, 8) - (bits(45, 1) << 8)
    whole = np.rint(np.clip(np.nan_to_num(scaled), -256, 255)).astype(np.int32) + offset
    low = -128 * bits(46, 1)
    result: Array = np.clip(whole, low, low + 255).astype(target)
    return result
