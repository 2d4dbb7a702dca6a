"""Conversions between number types, under each of the device's rounding modes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendkit.isa.enums import RoundMode
from ascendkit.machine.memory import Array


def _half_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


_TO_WHOLE: dict[RoundMode, Callable[[Array], Array]] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_ROUND: _half_away,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ODD: np.trunc,
}


def saturate(values: Array) -> None:
    """Make each infinity among 16-bit floats the largest number of its sign, and each NaN 0."""
    bits = values.view(np.uint16)
    infinity = 0x7C00 if values.dtype.kind == "f" else 0x7F80
    size = bits & 0x7FFF
    if size.max(initial=0) >= infinity:
        bits[size == infinity] -= 1
        bits[size > infinity] = 0


def converted(
    values: Array, dtype: np.dtype[Any], mode: RoundMode, saturating: bool = True
) -> Array:
    """`values` as `dtype`. NaN becomes the integer 0, and a float that keeps its type is rounded.

    A finite value that is out of range saturates. Unless `saturating`, a float overflows instead,
    and an integer keeps its low bits.
    """
    if dtype.kind in "iu":
        if values.dtype.kind not in "iu":
            values = _TO_WHOLE[mode](values.astype(np.float64))
        if saturating:
            return _saturated(values, dtype)
        wrapped = _saturated(values, np.dtype(np.int64)).astype(dtype)
        return np.where(np.isinf(values), _saturated(values, dtype), wrapped)
    if dtype == values.dtype:
        return _TO_WHOLE[mode](values)
    if dtype.itemsize > values.itemsize:
        return values.astype(dtype)
    if mode in (RoundMode.CAST_NONE, RoundMode.CAST_RINT):
        result = values.astype(dtype)
    else:
        result = _directed(values, dtype, mode)
    if saturating and (infinite := np.isinf(result)).any():
        largest = (np.array(np.inf, dtype).view(f"u{dtype.itemsize}") - np.uint8(1)).view(dtype)
        overflowed = infinite & np.isfinite(values)
        result[overflowed] = np.where(values[overflowed] < 0, -largest, largest)
    return result


def _saturated(values: Array, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    if values.dtype.kind in "iu":
        clipped: Array = values.astype(np.int64).clip(limits.min, limits.max)
        return clipped.astype(dtype)
    # The largest int64 is no float64, so the top of the range is put in afterwards.
    high = values >= float(limits.max)
    result = np.where(high | np.isnan(values), 0, np.maximum(values, limits.min)).astype(dtype)
    result[high] = limits.max
    return result


def _directed(values: Array, dtype: np.dtype[Any], mode: RoundMode) -> Array:
    """Choose between the two floats around each value, which are neighbours in their bits."""
    exact: Array = values.astype(np.longdouble if values.dtype == np.int64 else np.float64)
    size = np.abs(exact)

    def magnitude(bits: Array) -> Array:
        result: Array = np.abs(bits.view(dtype).astype(np.float64))
        return result

    nearest = values.astype(dtype).view(f"u{dtype.itemsize}")
    inner = nearest - (magnitude(nearest) > size)
    inexact = magnitude(inner) < size
    outwards: Any = False
    if mode is RoundMode.CAST_FLOOR:
        outwards = exact < 0
    elif mode is RoundMode.CAST_CEIL:
        outwards = exact > 0
    elif mode is RoundMode.CAST_ROUND:
        outwards = size - magnitude(inner) >= magnitude(inner + inexact) - size
    elif mode is RoundMode.CAST_ODD:
        outwards = inner % 2 == 0
    result: Array = (inner + (inexact & outwards)).view(dtype)
    return result
