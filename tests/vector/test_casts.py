import math
from fractions import Fraction

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.isa.dtypes import NARROW
from ascendkit.isa.vector.casts import ROUND_MODES
from tests.vector.harness import F16, F32, UNARY, lane_index, random, result

MODE = asc.RoundMode


def to_whole(value, mode):
    low = math.floor(value)
    if low == value:
        return low
    return {
        MODE.CAST_NONE: round(value),
        MODE.CAST_RINT: round(value),
        MODE.CAST_FLOOR: low,
        MODE.CAST_CEIL: low + 1,
        MODE.CAST_TRUNC: math.trunc(value),
        MODE.CAST_ROUND: math.trunc(value + Fraction(1 if value > 0 else -1, 2)),
        MODE.CAST_ODD: low | 1,
    }[mode]


def exactly(value, source, target, mode):
    """The conversion in rational arithmetic."""
    value = Fraction(int(value) if source.integral else float(value))
    if target.integral:
        return min(max(to_whole(value, mode), target.low), target.high)
    if target is source:
        return to_whole(value, mode)
    info = finfo(target.numpy)
    exponent = max(math.frexp(value)[1] - 1, info.minexp)
    step = Fraction(2) ** (exponent - info.nmant)
    return min(max(to_whole(value / step, mode) * step, -float(info.max)), float(info.max))


def samples(dtype):
    rng = np.random.default_rng(1)
    if dtype.integral:
        ties = np.array([2049, 2051, -2049, 2**24 + 1, 2**24 + 3, -(2**24) - 1, 0, 1])
        wide = rng.integers(-(2**52), 2**52, 56) >> rng.integers(0, 52, 56)
        return np.concatenate([ties, wide]).astype(dtype.numpy)
    ties = [0.5, 1.5, 2.5, -0.5, -2.5, 2049, 2051, -2049, 257, 259, 0, 65519, -65504, 3e-8, 1e-7, 7]
    wide = rng.normal(size=48) * 2.0 ** rng.integers(-20, 70, 48)
    largest = float(finfo(dtype.numpy).max)
    return np.concatenate([ties, wide]).clip(-largest, largest).astype(dtype.numpy)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        pair
        for pair in ROUND_MODES[ARCH_3510]
        if pair != (asc.int32, asc.float16) and set(pair).isdisjoint(NARROW)
    ],
    ids=str,
)
def test_every_mode_of_every_pair_is_exact(source, target):
    x, modes = samples(source), ROUND_MODES[ARCH_3510][source, target]

    def body(z, x):
        for place, mode in enumerate(modes):
            asc.cast(z[64 * place :], x, mode, 64)

    got = result(body, np.zeros(64 * len(modes), target.numpy), x, part="950PR").reshape(-1, 64)
    for mode, row in zip(modes, got, strict=True):
        values = (row if target.integral else row.astype(float)).tolist()
        assert values == [exactly(value, source, target, mode) for value in x], mode


@pytest.mark.parametrize(
    ("value", "source", "target", "low", "high", "rounded_up"),
    [
        (0.5 + 2**-12, F32, F16, 0.5, 0.5 + 2**-11, "CEIL ROUND ODD"),
        (0.5 + 2**-9 + 2**-11, F32, bfloat16, 0.5, 0.5 + 2**-8, "RINT CEIL ROUND"),
        (2**22 + 0.5, F32, np.int32, 2**22, 2**22 + 1, "CEIL ROUND"),
        (2**12 + 2, np.int16, F16, 2**12, 2**12 + 4, "CEIL ROUND"),
        (2**25 + 3, np.int32, F32, 2**25, 2**25 + 4, "RINT CEIL ROUND"),
        (127.5, F16, np.int8, 127, 127, "RINT CEIL ROUND"),
    ],
)
def test_the_api_references_worked_figures(value, source, target, low, high, rounded_up):
    for name in {"RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", *rounded_up.split()}:
        got = result(
            lambda z, x, name=name: asc.cast(z, x, MODE[f"CAST_{name}"], 1),
            *(np.zeros(1, target), np.array([value], source)),
        )
        assert float(got[0]) == (high if name in rounded_up else low), name


def test_infinities_and_nan():
    x = np.array([np.inf, -np.inf, np.nan, 1e30] * 2, F32)

    def cast(dtype, mode):
        return result(lambda z, x: asc.cast(z, x, mode, 8), np.zeros(16, dtype), x)[:4]

    assert cast(np.int32, MODE.CAST_RINT).tolist() == [2**31 - 1, -(2**31), 0, 2**31 - 1]
    assert_array_equal(cast(F16, MODE.CAST_CEIL), [65504, -65504, 0, 65504])
    assert cast(bfloat16, MODE.CAST_TRUNC).view(np.uint16)[:3].tolist() == [0x7F7F, 0xFF7F, 0]


def test_the_wider_type_sets_the_lanes_of_a_repeat():
    x = random(512, F16)
    got = result(
        lambda z, x: asc.cast(z, x, MODE.CAST_NONE, 64, 2, UNARY(1, 2, 8, 9)), np.zeros(128, F32), x
    )
    assert_array_equal(got, x[[lane_index(*divmod(i, 64), 2, 2, 9) for i in range(128)]])


def test_narrowing_in_place_is_allowed():
    x = random(256)
    got = result(lambda x: asc.cast(x.reinterpret_cast(asc.half), x, MODE.CAST_NONE, 256), x)
    assert_array_equal(got.view(F16)[:256], x.astype(F16))


def test_int32_reaches_float16_through_the_scale():
    def body(z, x):
        asc.set_deq_scale(0.25)
        asc.cast(z, x, MODE.CAST_NONE, 16)
        asc.add_deq_relu(z[16:], x, x, 16)

    x = np.arange(-8, 8, dtype=np.int32)
    assert_array_equal(result(body, np.zeros(32, F16), x), [*(x / 4), *(x / 2).clip(0)])


@pytest.mark.parametrize(
    ("call", "formula"),
    [
        (asc.add_relu_cast, lambda x, y: (x + y).clip(0)),
        (asc.sub_relu_cast, lambda x, y: (x - y).clip(0)),
        (asc.mul_cast, np.multiply),
    ],
)
def test_fused_conversions_round_and_saturate(call, formula):
    x, y = (random(64, F16, seed, -100, 100) for seed in (1, 2))
    got = result(lambda *t: call(*t, 64), np.zeros(64, np.int8), x, y)
    assert_array_equal(got, np.rint(formula(x.astype(float), y)).clip(-128, 127))
