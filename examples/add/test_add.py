import ml_dtypes
import numpy as np
import pytest
from add import add

import ascendkit


def operands(length, dtype):
    values = np.random.default_rng(length).uniform(-1000, 1000, (2, length))
    return values.astype(dtype)


@pytest.mark.parametrize("part", ["910B3", "950PR"])
@pytest.mark.parametrize("buffers", [1, 2])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.int32])
def test_equals_numpy_with_no_finding(part, buffers, dtype):
    with ascendkit.Device(part) as device:
        for length in (0, 1, 17, 384, 1001):
            x, y = operands(length, dtype)
            result = add(x, y, buffers=buffers, cores=3, tile_length=64)
            assert result.dtype == dtype
            assert result.tobytes() == (x + y).tobytes()
    assert not any(launch.findings for launch in device.launches)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float32])
def test_default_plan_with_several_tiles_a_core(dtype):
    x, y = operands(700_001, dtype)
    with ascendkit.Device() as device:
        assert add(x, y).tobytes() == (x + y).tobytes()
    assert device.launches[0].findings == []


def test_keeps_shape_and_leaves_inputs_alone():
    x, y = operands(60, np.float32).reshape(2, 6, 10)
    before = x.copy()
    np.testing.assert_array_equal(add(x.T, y.T), (x + y).T)
    np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize(
    ("y", "error"), [(np.zeros(5, np.float32), ValueError), (np.zeros(4, np.float16), TypeError)]
)
def test_mismatched_operands_are_refused(y, error):
    with pytest.raises(error, match="x and y must"):
        add(np.zeros(4, np.float32), y)
