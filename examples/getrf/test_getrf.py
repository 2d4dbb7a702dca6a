import numpy as np
import pytest
from getrf import getrf
from scipy.linalg import hadamard, hilbert, lapack

import ascendkit

EPS = np.finfo(np.float32).eps / 2
PARTS = ["910B3", "950PR"]
TALLER_THAN_UB = 4700


def gaussian(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def scaled_residual(a, lu, piv):
    """LAPACK's test of P A = L U, as in SGET01."""
    a, lu, rank = a.astype(float), lu.astype(float), len(piv)
    for row, pivot in enumerate(piv):
        a[[row, pivot]] = a[[pivot, row]]
    product = (np.tril(lu[:, :rank], -1) + np.eye(len(a), rank)) @ np.triu(lu[:rank])
    return np.linalg.norm(product - a, 1) / (a.shape[1] * (np.linalg.norm(a, 1) or 1) * EPS)


def run(part, a, **options):
    with ascendkit.Device(part) as device:
        result = getrf(a, **options)
    (report,) = device.launches
    assert report.findings == []
    return result, report


def assert_like_lapack(part, a, **options):
    (lu, piv, info), report = run(part, a, **options)
    _, their_piv, their_info = lapack.sgetrf(a)
    assert (piv.tolist(), piv.dtype, info) == (their_piv.tolist(), their_piv.dtype, their_info)
    assert scaled_residual(a, lu, piv) < 30
    return lu, report


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize(
    "shape",
    [(1, 1), (1, 9), (9, 1), (8, 8), (19, 21), (1200, 3), (3, 8300), (TALLER_THAN_UB, 10)],
    ids=str,
)
def test_any_shape_within_one_panel(part, shape):
    assert_like_lapack(part, gaussian(*shape))


def test_several_panels_and_a_late_zero_column():
    a = gaussian(131, 200)
    a[:, [70, 129]] = 0
    assert_like_lapack("950PR", a)


def test_overlap_changes_only_the_time():
    # The last row is the pivot of every column, so each of the panel's swaps depends on the last.
    a = 0.01 * gaussian(80, 70) + np.eye(80, 70, 1, np.float32)
    a[-1, 0] = 1
    lu, overlapped = assert_like_lapack("910B3", a)
    same, serial = assert_like_lapack("910B3", a, schedule="serial")
    assert lu.tobytes() == same.tobytes()
    assert overlapped.bytes_moved == serial.bytes_moved
    assert overlapped.time_us < serial.time_us


def test_columns_that_lag_behind_catch_up(monkeypatch):
    # The second and third steps swap and solve rows of groups that lack one or two updates.
    monkeypatch.setattr("getrf.OUTER_FROM", 64)
    assert_like_lapack("950PR", gaussian(210, 800))


def with_clear_pivots(n):
    """Matrices whose pivots do not hang on rounding errors."""
    grades = np.logspace(0, -12, n)
    growth = np.eye(n) - np.tril(np.ones((n, n)), -1)
    growth[:, -1] = 1
    return {
        "graded rows": grades[::-1, None] * gaussian(n, n),
        "graded columns": gaussian(n, n) * grades,
        "permutation": np.random.default_rng(0).permutation(np.eye(n)),
        "one pivot row again and again": np.roll(np.eye(2 * n, n), -1, 0),
        "all ties": hadamard(16)[::-1],
        "worst growth": growth,
        "zero": np.zeros((n, n)),
        "rank one": np.ones((n, n)),
        "zero columns": gaussian(n, n) * (np.arange(n) % 8 != 2),
        "near underflow": 1e-30 * gaussian(n, n),
        "near overflow": 1e30 * gaussian(n, n),
        "tall, with ties and a zero column": np.tile(np.diag([1, -2, 0, 4]), (TALLER_THAN_UB, 1)),
    }


@pytest.mark.parametrize("kind", with_clear_pivots(12))
def test_pivots_and_info_are_lapacks(kind):
    assert_like_lapack("910B3", with_clear_pivots(12)[kind].astype(np.float32))


@pytest.mark.parametrize(
    "a",
    [hilbert(20), gaussian(20, 5) @ gaussian(5, 20), gaussian(9, 9) * [1e-39, *[1] * 8]],
    ids=["ill-conditioned", "numerically singular", "subnormal pivot"],
)
@pytest.mark.parametrize("part", PARTS)
def test_scaled_residual_is_under_30_and_no_multiplier_over_1(part, a):
    a = a.astype(np.float32)
    (lu, piv, _), _ = run(part, a)
    assert scaled_residual(a, lu, piv) < 30
    assert abs(np.tril(lu, -1)).max() <= 1


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("rows", [12, TALLER_THAN_UB])
def test_what_is_not_finite_spreads_forwards_only(rows, value):
    a = gaussian(rows, 10)
    clean, clean_piv, _ = lapack.sgetrf(a)
    a[:, 5] = value
    (lu, piv, _), _ = run("910B3", a)
    assert all(row <= pivot < rows for row, pivot in enumerate(piv))
    np.testing.assert_array_equal(piv[:5], clean_piv[:5])
    np.testing.assert_allclose(np.delete(lu[:5] - clean[:5], 5, axis=1), 0, atol=1e-5)
    assert not np.isfinite(lu[6:, 6:]).any()


def test_takes_a_view_and_leaves_it_alone():
    a = gaussian(6, 10)
    assert_like_lapack("910B3", a.T[::2])
    assert_like_lapack("910B3", a)
    np.testing.assert_array_equal(a, gaussian(6, 10))


def test_an_empty_matrix():
    lu, piv, info = getrf(gaussian(0, 4))
    assert (lu.shape, piv.shape, info) == ((0, 4), (0,), 0)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"a": np.eye(3)}, TypeError, "float32"),
        ({"a": gaussian(3)}, ValueError, "matrix"),
        ({"a": gaussian(3, 3), "schedule": "fast"}, ValueError, "schedule"),
    ],
)
def test_bad_arguments_are_refused_before_launch(arguments, error, words):
    with ascendkit.Device() as device, pytest.raises(error, match=words):
        getrf(**arguments)
    assert device.launches == []
