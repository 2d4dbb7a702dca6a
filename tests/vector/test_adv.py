import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from ascendkit import asc
from ascendkit.library.rows import WHOLE_BLOCK_ROWS
from ascendkit.library.scratch import ROOM_FOR_TEMPORARIES
from tests.support import BOTH_ARCHITECTURES, breaks, line_of
from tests.vector.harness import F16, F32, Blank, in_ub, random, report_of, result

REFERENCES = {
    **{name: getattr(np, name) for name in ("ceil", "floor", "trunc", "round", "sign", "log")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{"a" + name: getattr(np, "arc" + name) for name in ("sin", "cos", "tan")},
    **{"a" + name: getattr(np, "arc" + name) for name in ("sinh", "cosh", "tanh")},
    "erf": special.erf,
    "erfc": special.erfc,
    "frac": lambda x: np.modf(x)[0],
}
EDGES = [0, 1, -1, 0.5, 1.5, -2.5, 0.25, 0.2499, 1.001, 0.999, 1e-6, -1e-20, 12, -88, 3000, np.nan]
X = np.concatenate([EDGES, random(200, low=-1, high=1), random(200, seed=1)]).astype(F32)


@pytest.mark.parametrize("name", REFERENCES)
def test_functions_agree_with_numpy_and_scipy(name):
    x = X[~np.isnan(X)] if name == "sign" else X
    if name in ("asinh", "acosh", "atan", "tanh", "erf", "erfc"):
        x = np.append(x, F32([1e30, -1e30, np.inf, -np.inf]))
    got = result(lambda z, x: getattr(asc.adv, name)(z, x), x, x, auto_sync=False)
    with np.errstate(all="ignore"):
        expected = REFERENCES[name](x.astype(float)).astype(F32)
    assert_allclose(got, expected, rtol=1e-5 if name == "erfc" else 1e-6, atol=1e-37)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("temp_bytes", [32, 4096])
def test_half_precision_in_place_and_in_pieces(temp_bytes, part):
    x = random(1008, F16)
    temp = Blank(temp_bytes, np.uint8)
    got = result(lambda x, temp: asc.adv.tanh(x, x, temp_buffer=temp), x, temp, part=part)
    assert_allclose(got, np.tanh(x.astype(float)), rtol=1e-3)


def test_power_follows_c():
    base = F32([2, -2, -2, -2, 0, 0, 0, 9, np.nan, 0.5, 1, 7, -3, 10, 10, 3])
    exponent = F32([3, 3, 2, 0.5, 0, 2, -1, 0.5, 0, -2, 50, 1, -3, 10, -10, 1.5])
    with np.errstate(all="ignore"):
        expected = base.astype(float) ** exponent
    assert_allclose(result(lambda *t: asc.adv.power(*t), base, base, exponent), expected, rtol=3e-6)


def test_exp_axpy_and_xor():
    def body(z, x):
        asc.adv.exp(z, x, 64, 10)
        asc.adv.axpy(z, x, 2.0)

    x = random(64)
    assert_allclose(result(body, x, x), np.exp(x) + 2 * x, rtol=1e-6, atol=1e-6)
    a, b = (random(400, np.int16, seed, -30000, 30000) for seed in (1, 2))
    got = result(lambda a, b, temp: asc.adv.xor(a, a, b, 400, temp), a, b, Blank(256, np.uint8))
    assert_array_equal(got, a ^ b)


@pytest.mark.parametrize("dtype", [F16, F32])
def test_quant_rounds_and_saturates(dtype):
    x = (np.arange(-320, 320) / 4).astype(dtype)
    got = result(
        lambda z, x, temp: asc.adv.quant(z, x, 2.0, 1.0, temp_buffer=temp),
        *(np.zeros(640, np.int8), x, Blank(512, np.uint8)),
    )
    assert_array_equal(got, np.rint(x * 2 + 1).clip(-128, 127))


@pytest.mark.parametrize(("dtype", "tolerance"), [(F16, 1e-3), (F32, 2e-6)])
@pytest.mark.parametrize(("rows", "pitch", "length"), [(1, 16, 3), (300, 80, 70), (2, 2112, 2100)])
def test_softmax_and_rmsnorm_work_along_rows(rows, pitch, length, dtype, tolerance):
    def softmax(x, sums, maxima):
        shapes = (asc.array(asc.int32, (rows, width)) for width in (pitch, length))
        x.set_shape_info(asc.ShapeInfo(*shapes))
        asc.adv.softmax(x, sums, maxima, x, asc.adv.SoftmaxTiling())

    def rmsnorm(x, gamma):
        tiling = asc.adv.RmsNormTiling(
            b_length=1,
            s_length=rows,
            h_length=pitch,
            original_h_length=length,
            reciprocal_of_h_length=1 / length,
        )
        asc.adv.rmsnorm(x, x, gamma, 0.5, tiling)

    x = random(rows * pitch, dtype, low=-2, high=2).reshape(rows, pitch)
    live, per_block = x[:, :length].astype(float), 32 // x.itemsize
    report, (got, sums, maxima) = in_ub(
        softmax, x, *[Blank(rows * per_block, dtype, True)] * 2, auto_sync=False
    )
    assert not report.findings
    expected = special.softmax(live, axis=1)
    assert_allclose(got.reshape(x.shape)[:, :length], expected, tolerance, atol=1e-7)
    assert_array_equal(maxima, live.max(axis=1).repeat(per_block))
    assert_allclose(sums, (1 / expected.max(axis=1)).repeat(per_block), tolerance)

    gamma = random(pitch, dtype, seed=1)
    expected = live * gamma[:length] / np.sqrt((live**2).mean(axis=1, keepdims=True) + 0.5)
    got = result(rmsnorm, x, gamma).reshape(x.shape)[:, :length]
    assert_allclose(got, expected, tolerance, atol=1e-7)


def test_a_fault_inside_is_reported_at_the_users_line():
    def body(z, x):
        asc.adv.sin(z, x, 1000)

    findings = report_of(body).findings
    assert {finding.line for finding in findings} == {line_of(body, "sin")}
    assert findings[0].code == "out-of-bounds"


@breaks(WHOLE_BLOCK_ROWS)
def test_softmax_without_a_shape():
    return report_of(lambda x, y: asc.adv.softmax(x, y, y, x, asc.adv.SoftmaxTiling()))


@breaks(ROOM_FOR_TEMPORARIES)
def test_a_row_that_leaves_no_room():
    def body(x, y):
        x.set_shape_info(asc.ShapeInfo([1, 40000]))
        asc.adv.softmax(x, y, y, x, asc.adv.SoftmaxTiling())

    return report_of(body, np.zeros(40000, F16), np.zeros(16, F16))
