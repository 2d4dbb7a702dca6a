import ml_dtypes
import numpy as np
import pytest
from matmul_leakyrelu import matmul_leakyrelu

import ascendkit


def operands(m, k, n, dtype=np.float16):
    random = np.random.default_rng([m, k, n])
    a, b = (random.standard_normal(shape).astype(dtype) for shape in ((m, k), (k, n)))
    return a, b, random.standard_normal(n, np.float32)


def check(a, b, bias, **options):
    wide_a, wide_b = a.astype(np.float64), b.astype(np.float64)
    x = wide_a @ wide_b + bias
    bound = (a.shape[1] + 2) * 2.0**-24 * (np.abs(wide_a) @ np.abs(wide_b) + np.abs(bias))
    result = matmul_leakyrelu(a, b, bias, 0.25, **options)
    assert result.dtype == np.float32
    assert (np.abs(result - np.where(x > 0, x, 0.25 * x)) <= bound).all()


@pytest.mark.parametrize("part", ["910B3", "950PR"])
@pytest.mark.parametrize("mdl", [False, True])
@pytest.mark.parametrize("run_ahead", [False, True])
def test_agrees_with_numpy_with_no_finding(part, mdl, run_ahead):
    with ascendkit.Device(part) as device:
        for *shape, dtype in ((1, 1, 1, "f2"), (100, 700, 93, "f2"), (70, 33, 130, "f4")):
            check(*operands(*shape, dtype), mdl=mdl, run_ahead=run_ahead, cores=3, tile=(32, 48))
    assert not any(launch.findings for launch in device.launches)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_default_tiles_and_inputs_left_alone(dtype):
    a, b, bias = operands(300, 70, 515, dtype)
    before = a.copy(), b.copy(), bias.copy()
    with ascendkit.Device() as device:
        check(np.asfortranarray(a), np.asfortranarray(b), bias[None])
        check(a, b, bias, cores=2)
    assert not any(launch.findings for launch in device.launches)
    assert all(map(np.array_equal, (a, b, bias), before))


def test_bad_arguments_are_refused_before_launch():
    a, b, bias = operands(4, 5, 6)
    with ascendkit.Device() as device:
        with pytest.raises(ValueError, match="M by K"):
            matmul_leakyrelu(a, a, bias)
        with pytest.raises(ValueError, match="row of 6"):
            matmul_leakyrelu(a, b, bias[:5])
        with pytest.raises(TypeError, match="both be float16"):
            matmul_leakyrelu(a, b.astype(np.float32), bias)
        with pytest.raises(ValueError, match="32768 elements"):
            matmul_leakyrelu(a, b, bias, tile=(256, 256))
    assert device.launches == []
