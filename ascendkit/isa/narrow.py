"""The values of the 8-bit and 4-bit types: from codes to numbers, and back under each rounding.

An array of one of these types has the type's `numpy` dtype, with one item for each byte.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from ascendkit.isa import dtypes
from ascendkit.isa.dtypes import NARROW, DataType, float8_e8m0fnu, hifloat8, int4
from ascendkit.isa.enums import RoundMode
from ascendkit.machine.memory import Array

_HIFLOAT8_FIELDS = (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0))
"""Each prefix that may follow the sign, with the number of exponent bits that it announces."""
_OVERFLOW = {
    dtypes.float8_e4m3fn: (0x7F, 480.0),
    dtypes.float8_e5m2: (0x7C, 65536.0),
    hifloat8: (0x6F, 49152.0),
}
"""The code past the largest number, and what it would be worth if it were one."""
_NAN = {dtypes.float8_e4m3fn: 0x7F, dtypes.float8_e5m2: 0x7F, hifloat8: 0x80}


def _hifloat8(code: int) -> float:
    sign, bits = -1.0 if code & 0x80 else 1.0, f"{code & 0x7F:07b}"
    if code & 0x7F == _OVERFLOW[hifloat8][0]:
        return sign * math.inf
    for prefix, width in _HIFLOAT8_FIELDS:
        if bits.startswith(prefix):
            exponent, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            # The exponent is a sign and a magnitude, whose leading 1 is left out.
            power = int(f"{'+-'[int(exponent[0])]}1{exponent[1:]}", 2) if width else 0
            return sign * math.ldexp(int("1" + fraction, 2), power - len(fraction))
    if code & 0x7F:
        return sign * 2.0 ** ((code & 0x7F) - 23)
    return math.nan if code else 0.0


@cache
def values_of(dtype: DataType) -> Array:
    """What each code is worth: as float32, which holds them all exactly, or as int8 for int4."""
    codes = np.arange(1 << dtype.bitwidth, dtype=np.uint8)
    if dtype is int4:
        return (codes << 4).view(np.int8) >> 4
    if dtype is hifloat8:
        return np.array([_hifloat8(code) for code in range(256)], np.float32)
    if dtype is dtypes.float4_e1m2:
        return np.array([(code & 7) / (-4 if code & 8 else 4) for code in range(16)], np.float32)
    import ml_dtypes

    known = ml_dtypes.float4_e2m1fn if dtype is dtypes.float4_e2m1 else dtype.numpy
    return codes.view(known).astype(np.float32)


@cache
def _by_byte(dtype: DataType) -> Array:
    values, codes = values_of(dtype), np.arange(256)
    return values if dtype.packing == 1 else np.stack([values[codes & 15], values[codes >> 4]], -1)


def decode(stored: Array, dtype: DataType) -> Array:
    """The numbers in these bytes. A 4-bit type gives two for each, along the last axis."""
    numbers: Array = _by_byte(dtype).take(stored.view(np.uint8), axis=0)
    return numbers.reshape(*stored.shape[:-1], stored.shape[-1] * dtype.packing)


def widened(array: Array) -> Array:
    """`array` as numbers: decoded if its type is narrow, and otherwise as it is."""
    dtype = dtypes.from_numpy(array.dtype) if array.itemsize == 1 else None
    return decode(array, dtype) if dtype in NARROW else array


def encode(
    numbers: Array, dtype: DataType, mode: RoundMode = RoundMode.CAST_NONE, saturate: bool = False
) -> Array:
    """`numbers` as an array of `dtype`. A 4-bit type takes two for each byte of the last axis.

    What overflows an 8-bit float becomes infinite, or NaN in E4M3. If it is to `saturate`, it
    becomes the largest number and NaN becomes 0, as always in the 4-bit floats. int4 takes whole
    numbers, and keeps their low bits unless it is to `saturate`.
    """
    codes = _codes(numbers, dtype, mode, saturate)
    if dtype.packing == 2:
        codes = codes[..., ::2] | codes[..., 1::2] << 4
    return codes.view(dtype.numpy)


def _codes(numbers: Array, dtype: DataType, mode: RoundMode, saturate: bool) -> Array:
    if dtype is int4:
        whole = numbers.clip(int4.low, int4.high) if saturate else numbers
        return (whole.astype(np.int64) & 15).astype(np.uint8)
    if dtype is float8_e8m0fnu:
        # The device keeps the exponent field, whatever the mode, and lets only NaN fill it.
        single = numbers.astype(np.float32)
        return ((single.view(np.uint32) >> 23).astype(np.uint8) - np.isinf(single)).astype(np.uint8)
    sizes, codes = _ladder(dtype)
    exact = numbers.astype(np.float64)
    nan, negative = np.isnan(exact), np.signbit(exact)
    size = np.where(nan, 0, np.minimum(np.abs(exact), sizes[-1]))
    step = np.minimum(np.searchsorted(sizes, size, side="right") - 1, len(sizes) - 2)
    part = (size - sizes[step]) / (sizes[step + 1] - sizes[step])
    if mode is RoundMode.CAST_HYBRID:
        step += _hybrid_carry(numbers, size, part)
    else:
        step += _carry(mode, part, negative, codes[step]) | (part == 1)
    if saturate and dtype in _OVERFLOW:
        step = np.minimum(step, len(sizes) - 2)
    if dtype is hifloat8:
        negative &= step > 0  # Its one zero has no sign.
    result: Array = codes[step] | negative.astype(np.uint8) << dtype.bitwidth - 1
    result[nan] = 0 if saturate else _NAN.get(dtype, 0)
    return result


@cache
def _ladder(dtype: DataType) -> tuple[Array, Array]:
    """The magnitudes in rising order with their codes, up to the one that means overflow."""
    sizes = values_of(dtype)[: 1 << dtype.bitwidth - 1].astype(np.float64)
    if dtype in _OVERFLOW:
        code, worth = _OVERFLOW[dtype]
        sizes[code] = worth
    codes = np.argsort(sizes)[: np.isfinite(sizes).sum()]
    return sizes[codes], codes.astype(np.uint8)


def _carry(mode: RoundMode, part: Array, negative: Array, code: Array) -> Array:
    """Whether a magnitude that lies `part` of the way from `code` to the next goes up."""
    if mode in (RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL):
        return np.where(negative == (mode is RoundMode.CAST_FLOOR), part > 0, False)
    if mode is RoundMode.CAST_ROUND:
        return part >= 0.5
    if mode is RoundMode.CAST_TRUNC:
        return np.zeros(part.shape, bool)
    return np.where(part == 0.5, code % 2 == 1, part > 0.5)


def _hybrid_carry(numbers: Array, size: Array, part: Array) -> Array:
    """Half away from zero near 1. Elsewhere the source's own lowest bits are the threshold."""
    if numbers.dtype == np.float16:
        scale, threshold = 4, (numbers.view(np.uint16) & 1) * 2 + 1
    else:
        scale, threshold = 1 << 14, numbers.astype(np.float32).view(np.uint32) & 0x3FFF
    by_threshold = (np.floor(part * scale) >= threshold) & (size >= 2.0**-23)
    return np.where((size >= 2.0**-3) & (size < 2.0**4), part >= 0.5, by_threshold)


def load_element(source: Array, result: list[Any], place: int) -> None:
    """The scalar unit's read of one element, which is at `place` in its byte."""
    result.append(widened(source)[place].item())


def store_element(target: Array, number: float, place: int) -> None:
    """The scalar unit's write of one element, which leaves the rest of its byte as it is."""
    dtype = dtypes.from_numpy(target.dtype)
    assert dtype is not None
    mode = RoundMode.CAST_ROUND if dtype is hifloat8 else RoundMode.CAST_RINT
    code = int(_codes(np.array([number]), dtype, mode, saturate=False)[0])
    byte, shift = target.view(np.uint8), place * dtype.bitwidth
    byte[0] = int(byte[0]) & ~((1 << dtype.bitwidth) - 1 << shift) | code << shift
