import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo
from rms_norm import add_and_normalise, reference, rms_norm

import ascendkit

NARROW = [(1, 1), (300, 7), (3, 5, 64), (37, 200), (9, 2032)]
WIDE = [(2033,), (3, 8192), (3, 8193), (3, 20001)]


def operands(shape, dtype):
    """Rows of very different sizes, whose squares would overflow float16."""
    random = np.random.default_rng(shape)
    sizes = 10.0 ** random.integers(-3, 4, (*shape[:-1], 1))
    x, residual = (random.standard_normal((2, *shape)) * sizes).astype(dtype)
    return x, random.standard_normal(shape[-1]).astype(dtype), residual


def assert_rounded(result, exact, dtype):
    """Half a unit in the last place, and a little more for the float32 arithmetic."""
    assert (result.dtype, result.shape) == (dtype, exact.shape)
    np.testing.assert_allclose(result.astype(float), exact, 0.51 * float(finfo(dtype).eps), 1e-7)


# Each type, key and architecture is a build of its own. These four cover every pair of them.
@pytest.mark.parametrize(
    ("part", "dtype", "shapes"),
    [
        ("910B3", np.float16, NARROW),
        ("910B3", bfloat16, WIDE),
        ("950PR", bfloat16, NARROW),
        ("950PR", np.float16, WIDE),
    ],
)
def test_agrees_with_numpy_with_no_finding(part, dtype, shapes):
    with ascendkit.Device(part, fail_on="warning"):
        for shape in shapes:
            x, gamma, residual = operands(shape, dtype)
            exact_sum = x.astype(float) + residual.astype(float)
            assert_rounded(rms_norm(x, gamma, eps=0.01), reference(x, gamma, 0.01), dtype)
            y, total = add_and_normalise(x, gamma, residual, cores=2)
            assert_rounded(y, reference(exact_sum, gamma), dtype)
            assert_rounded(total, exact_sum, dtype)
            assert rms_norm(x, gamma, residual=residual, cores=1).tobytes() == y.tobytes()


def test_known_rows():
    x = np.float16([[3, -3, 3, 3], [0, 0, 0, 0], [0, np.nan, 0, 0], [0, 0, 0, 60000]])
    y = rms_norm(x, np.float16([1, 2, 3, 4]), cores=1)
    np.testing.assert_array_equal(y, [[1, -2, 3, 4], [0] * 4, [np.nan] * 4, [0, 0, 0, 8]])


@pytest.mark.parametrize("shape", [(0, 4), (4, 0)])
def test_an_empty_input_gives_an_empty_result(shape):
    assert rms_norm(np.ones(shape, "e"), np.ones(shape[1], "e")).shape == shape


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"gamma": np.ones(2, "e")}, ValueError, "last axis"),
        ({"x": np.float16(1)}, ValueError, "last axis"),
        ({"gamma": np.ones(4, "f")}, TypeError, "both be float16"),
        ({"x": np.ones(4, "f"), "gamma": np.ones(4, "f")}, TypeError, "both be float16"),
        ({"residual": np.ones(4, "e")}, ValueError, "x's shape"),
        ({"residual": np.ones((2, 4), bfloat16)}, TypeError, "x's type"),
        ({"eps": -1.0}, ValueError, "eps must"),
        ({"cores": 0}, ValueError, "cores must"),
    ],
)
def test_bad_arguments_are_refused_before_launch(change, error, words):
    arguments = {"x": np.ones((2, 4), "e"), "gamma": np.ones(4, "e")} | change
    with ascendkit.Device() as device, pytest.raises(error, match=words):
        rms_norm(**arguments)
    assert device.launches == []
