import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendkit import asc
from tests.support import run

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
int32s = st.integers(-(2**31), 2**31 - 1)
float32s = st.floats(width=32, allow_nan=False)


@seeded
@given(int32s, int32s, st.sampled_from([operator.add, operator.sub, operator.mul, operator.xor]))
def test_integers_wrap_as_numpy_int32(a, b, apply):
    expected = apply(np.int32([a]), np.int32([b]))[0]
    assert int(apply(asc.number(a, asc.int32), b)) == expected
    assert int(apply(a, asc.number(b, asc.int32))) == expected


@seeded
@given(int32s, int32s.filter(lambda b: b not in (0, -1)))
def test_division_truncates_as_in_c(a, b):
    number = asc.number(a, asc.int32)
    assert int(number % b) == math.fmod(a, b)
    assert int(number // b) == int(number / b) == (a - int(math.fmod(a, b))) // b


@seeded
@given(float32s, float32s, st.sampled_from([operator.add, operator.mul, operator.truediv]))
def test_floats_round_as_numpy_float32(a, b, apply):
    with np.errstate(all="ignore"):
        result = float(apply(asc.number(a, asc.float32), b))
        np.testing.assert_equal(result, float(apply(np.float32(a), np.float32(b))))


def test_the_leftmost_run_time_operand_decides_the_type():
    seven, half = asc.number(7, asc.int32), asc.number(0.5, asc.float32)
    assert [repr(x) for x in (seven * 0.5, 0.5 * seven, seven * half, half * seven)] == [
        *("0", "0", "0", "3.5")
    ]
    assert not seven < 7.5


@asc.jit
def halve(value: int, constant: asc.ConstExpr[int]):
    return value // 2, constant // 2


def test_arguments_and_indices_are_run_time_and_constants_are_not():
    seen = []

    def kernel(n: int, constant: asc.ConstExpr[int]):
        seen.extend((n // 2, constant // 2, *halve(-7, -7)))
        for i in range(-7, -6):
            seen.append(i // 2)
        for i in asc.static_range(-7, -6):
            seen.append(i // 2)

    run(kernel, -7, -7)
    assert list(map(int, seen)) == [-3, -4, -3, -4, -3, -4]


def test_integer_division_by_zero_is_named():
    with pytest.raises(ZeroDivisionError, match="undefined on the device"):
        run(lambda n: 1 // n, 0)
