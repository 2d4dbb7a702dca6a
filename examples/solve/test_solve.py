import numpy as np
import pytest
from scipy.linalg import lapack
from solve import solve

import ascendkit


def gaussian(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("b", [gaussian(11), gaussian(11, 3)], ids=["vector", "matrix"])
def test_equals_scipy_in_two_launches(b):
    a = gaussian(11, 11)
    with ascendkit.Device() as device:
        x = solve(a, b)
    np.testing.assert_allclose(x, lapack.sgesv(a, b)[2], atol=1e-4)
    assert [report.findings for report in device.launches] == [[], []]


@pytest.mark.parametrize(
    ("a", "error", "words"),
    [
        (np.ones((3, 3), np.float32), np.linalg.LinAlgError, r"singular: U\[1, 1\]"),
        (gaussian(3, 4), ValueError, "square"),
        (np.eye(3), TypeError, "float32"),
    ],
)
def test_what_has_no_answer_is_refused(a, error, words):
    with pytest.raises(error, match=words):
        solve(a, gaussian(3))
