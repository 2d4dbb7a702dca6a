"""The scalar unit's own functions: searches through 64 bits, and rounded conversions."""

from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType, float16, float32, int32, int64, uint64
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.scalar.values import Scalar, Unknown, convert
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rounding import converted

_PAGE = "kernel/scalar_functions"
_ONES = uint64.high


def _of_bits(value: Any, function: Callable[[int], int]) -> Scalar:
    if isinstance(value, Unknown):
        return Unknown(0, int64)
    return Scalar(function(int(convert(value, uint64))), int64)


def _flip_for(bit: Any) -> int:
    """What to xor a word with, so that the bits equal to `bit` become ones."""
    if index(bit) not in (0, 1):
        raise ValueError(f"count_value is a bit, so it must be 0 or 1, not {bit}")
    return 0 if bit else _ONES


@Api("scalar_get_sff_value", _PAGE)
def scalar_get_sff_value(value_in: Any, count_value: int) -> Scalar:
    """The position of the lowest bit of a uint64 that equals `count_value`, or -1."""
    flip = _flip_for(count_value)
    return _of_bits(value_in, lambda word: ((word ^ flip) & -(word ^ flip)).bit_length() - 1)


@Api("scalar_get_count_of_value", _PAGE)
def scalar_get_count_of_value(value_in: Any, count_value: Any) -> Scalar:
    """How many bits of a uint64 equal `count_value`."""
    flip = _flip_for(count_value)
    return _of_bits(value_in, lambda word: (word ^ flip).bit_count())


@Api("scalar_count_leading_zero", _PAGE)
def scalar_count_leading_zero(value_in: Any) -> Scalar:
    """How many zeros precede the highest set bit of a uint64."""
    return _of_bits(value_in, lambda word: 64 - word.bit_length())


@Api("count_bits_cnt_same_as_sign_bit", _PAGE)
def count_bits_cnt_same_as_sign_bit(value_in: Any) -> Scalar:
    """How many bits after the sign of an int64 repeat it; -1 for 0 and for -1."""

    def run_length(word: int) -> int:
        differing = word ^ _ONES if word >> 63 else word
        return 63 - differing.bit_length() if differing else -1

    return _of_bits(value_in, run_length)


@Api("scalar_cast", _PAGE)
def scalar_cast(value_in: Any, dtype: DataType, round_mode: RoundMode) -> Scalar:
    """Convert a float32 to int32 or float16, rounding as `cast` does."""
    if dtype not in (int32, float16):
        raise TypeError(f"scalar_cast gives int32 or float16, not {dtype}")
    mode = expect(round_mode, RoundMode, "round_mode")
    if isinstance(value_in, Unknown):
        return Unknown(0, dtype)
    value = np.array([convert(value_in, float32)], np.float32)
    return Scalar(converted(value, dtype.numpy, mode).item(), dtype)
