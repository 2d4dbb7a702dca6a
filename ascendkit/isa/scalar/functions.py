"""The scalar unit's own functions: searches through 64 bits, and rounded conversions."""

from collections.abc import Callable
from operator import index
from typing import SupportsFloat, SupportsIndex

import numpy as np

from ascendkit.isa.declarations import APIS, Api, Rule
from ascendkit.isa.dtypes import DataType, float16, float32, int32, int64, uint64
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.scalar.values import Scalar, Unknown, convert
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rounding import converted
from ascendkit.machine.core import RUNNING_CORE

_PAGE = "kernel/scalar_functions"
_DECIDED_BY = "impl/basic_api/kernel_operator_scalar_intf_impl.h"
_CAST_MODES = {
    float16: (RoundMode.CAST_ODD,),
    int32: (RoundMode.CAST_RINT, RoundMode.CAST_ROUND, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL),
}
CAST_MODE = Rule(
    "`round_mode` must be `CAST_ODD` for float16, and `CAST_RINT`, `CAST_ROUND`, `CAST_FLOOR` or "
    "`CAST_CEIL` for int32",
    consequence="The scalar unit has no such conversion, so the result is undefined",
    severity="warning",
)
_CAST = Api("scalar_cast", _PAGE, constraints=(CAST_MODE,), decided_by=_DECIDED_BY)
_ONES = uint64.high


def _of_bits(value: SupportsIndex, function: Callable[[int], int]) -> Scalar:
    if isinstance(value, Unknown):
        return Unknown(0, int64)
    return Scalar(function(int(convert(value, uint64))), int64)


def _flip_for(bit: SupportsIndex) -> int:
    """What to xor a word with, so that the bits equal to `bit` become ones."""
    if index(bit) not in (0, 1):
        raise ValueError(f"count_value is a bit, so it must be 0 or 1, not {bit}")
    return 0 if bit else _ONES


@Api("scalar_get_sff_value", _PAGE, decided_by=_DECIDED_BY)
def scalar_get_sff_value(value_in: SupportsIndex, count_value: int) -> Scalar:
    """The position of the lowest bit of a uint64 that equals `count_value`, or -1."""
    flip = _flip_for(count_value)
    return _of_bits(value_in, lambda word: ((word ^ flip) & -(word ^ flip)).bit_length() - 1)


@Api("scalar_get_count_of_value", _PAGE, decided_by=_DECIDED_BY)
def scalar_get_count_of_value(value_in: SupportsIndex, count_value: SupportsIndex) -> Scalar:
    """How many bits of a uint64 equal `count_value`."""
    flip = _flip_for(count_value)
    return _of_bits(value_in, lambda word: (word ^ flip).bit_count())


@Api("scalar_count_leading_zero", _PAGE, decided_by=_DECIDED_BY)
def scalar_count_leading_zero(value_in: SupportsIndex) -> Scalar:
    """How many zeros precede the highest set bit of a uint64."""
    return _of_bits(value_in, lambda word: 64 - word.bit_length())


@Api("count_bits_cnt_same_as_sign_bit", _PAGE, decided_by=_DECIDED_BY)
def count_bits_cnt_same_as_sign_bit(value_in: SupportsIndex) -> Scalar:
    """How many bits after the sign of an int64 repeat it; -1 for 0 and for -1."""

    def run_length(word: int) -> int:
        differing = word ^ _ONES if word >> 63 else word
        return 63 - differing.bit_length() if differing else -1

    return _of_bits(value_in, run_length)


@_CAST
def scalar_cast(value_in: SupportsFloat, dtype: DataType, round_mode: RoundMode) -> Scalar:
    """Convert a float32 to int32 or float16, rounding as `cast` does."""
    if dtype not in (int32, float16):
        raise TypeError(f"scalar_cast gives int32 or float16, not {dtype}")
    mode = expect(round_mode, RoundMode, "round_mode")
    if mode not in _CAST_MODES[dtype] and RUNNING_CORE.get() is not None:
        CAST_MODE.broken(_CAST.enter(), f"it is {mode.name} for {dtype}")
    if isinstance(value_in, Unknown):
        return Unknown(0, dtype)
    value = np.array([convert(value_in, float32)], np.float32)
    return Scalar(converted(value, dtype.numpy, mode).item(), dtype)


for _function, _names in (
    (scalar_get_sff_value, ("GetSFFValue", "ScalarGetSFFValue")),
    (scalar_get_count_of_value, ("GetBitCount", "ScalarGetCountOfValue")),
):
    for _name in _names:
        cpp(APIS[_function.__name__], f"<int countValue> int64_t {_name}(uint64_t valueIn);")
cpp(
    APIS["scalar_count_leading_zero"],
    "int64_t CountLeadingZero(uint64_t valueIn); int64_t ScalarCountLeadingZero(uint64_t valueIn);",
)
cpp(APIS["count_bits_cnt_same_as_sign_bit"], "int64_t CountBitsCntSameAsSignBit(int64_t valueIn);")
for _name in ("Cast", "ScalarCast"):
    cpp(_CAST, f"<T, U, RoundMode roundMode> U {_name}(T valueIn) => (valueIn, U, roundMode);")
