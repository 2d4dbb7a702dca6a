import ml_dtypes
import numpy as np
import pytest
from matmul_ibshare_cpp import matmul_ibshare

import ascendkit


def operands(m, k, n):
    random = np.random.default_rng([m, k, n])
    return [random.integers(-8, 9, shape).astype(np.float16) for shape in ((m, k), (k, n))]


def both_ways(part, *shape):
    a, b = operands(*shape)
    with ascendkit.Device(part) as device:
        for share in (False, True):
            np.testing.assert_array_equal(matmul_ibshare(a, b, share=share), a.astype(float) @ b)
    assert not any(launch.findings for launch in device.launches)
    return device.launches


@pytest.mark.parametrize("part", ["910B3", "950PR"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (33, 17, 65), (300, 45, 70)])
def test_both_ways_equal_numpy(part, shape):
    before, after = both_ways(part, *shape)
    assert before.blocks == after.blocks == -(-shape[0] // 128)


def test_bfloat16():
    a, b = (operand.astype(ml_dtypes.bfloat16) for operand in operands(33, 17, 65))
    with ascendkit.Device(fail_on="warning"):
        for share in (False, True):
            result = matmul_ibshare(a, b, share=share)
            np.testing.assert_array_equal(result, a.astype(float) @ b.astype(float))


def test_the_published_case_gains_what_was_published():
    before, after = both_ways("910B3", 128, 384, 256)
    assert before.bottleneck == "AIC.S"
    assert after.messages < before.messages
    assert sum(after.bytes_moved.values()) < sum(before.bytes_moved.values())
    assert 1.15 <= before.time_us / after.time_us <= 1.45


def test_bad_arguments_are_refused_before_launch():
    a, b = operands(128, 1024, 256)
    with ascendkit.Device() as device:
        with pytest.raises(ValueError, match="786432 bytes of L1 and 524032 are available"):
            matmul_ibshare(a, b)
        with pytest.raises(ValueError, match="M by K"):
            matmul_ibshare(a, a)
        with pytest.raises(TypeError, match="float16"):
            matmul_ibshare(a, b.astype(np.float32))
    assert device.launches == []
