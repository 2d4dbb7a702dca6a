from itertools import product

import numpy as np
import pytest
from scipy.linalg import blas, lu, qr
from trsm import trsm

import ascendkit

EPS = np.finfo(np.float32).eps / 2
VARIANTS = list(product(["left", "right"], [True, False], [False, True], [False, True]))


def gaussian(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def dominant(order):
    return gaussian(order, order) / order**0.5 + 2 * np.eye(order, dtype=np.float32)


def scaled_residual(t, x, b):
    """LAPACK's test of T X = B, as in STRT02."""
    t, x = t.astype(float), x.astype(float)
    return (abs(t @ x - b).sum(0) / (np.linalg.norm(t, 1) * abs(x).sum(0) * EPS)).max()


def run(part, *args, **options):
    with ascendkit.Device(part) as device:
        x = trsm(*args, **options)
    (report,) = device.launches
    assert report.findings == []
    return x, report


@pytest.mark.parametrize(("side", "lower", "trans", "unit"), VARIANTS)
@pytest.mark.parametrize(("part", "order", "count"), [("910B3", 131, 5), ("950PR", 65, 19)])
def test_every_variant_equals_scipy(part, order, count, side, lower, trans, unit):
    a = dominant(order)
    b = gaussian(order, count) if side == "left" else gaussian(count, order)
    expected = blas.strsm(-1.5, a, b, side=side == "right", lower=lower, trans_a=trans, diag=unit)
    unused = np.triu(np.ones_like(a, bool), 0 if unit else 1)
    a[unused if lower else unused.T] = np.nan
    x, _ = run(part, a, b, side=side, lower=lower, trans=trans, unit_diagonal=unit, alpha=-1.5)
    np.testing.assert_allclose(x, expected, atol=2e-5)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("order", "count"), [(1, 1), (7, 70), (64, 9), (3, 5500)])
def test_awkward_sizes(order, count, side):
    a, b = np.tril(dominant(order)), gaussian(order, count)
    if side == "left":
        x, _ = run("910B3", a, b)
    else:
        x = run("910B3", a, b.T, side=side, trans=True)[0].T
    assert scaled_residual(a, x, b) < 30


def hard_triangles(order):
    """Upper triangles on which a solver that inverts blocks loses accuracy, and some extremes."""
    grades = np.logspace(0, -12, order)
    left, right = qr(gaussian(order, order))[0], qr(gaussian(order, order).T)[0]
    sine, cosine = np.sin(1.2), np.cos(1.2)
    kahan = np.eye(order) - cosine * np.triu(np.ones((order, order)), 1)
    return {
        "random": np.triu(gaussian(order, order)),
        "graded rows": grades[:, None] * np.triu(dominant(order)),
        "graded columns": np.triu(dominant(order)) * grades,
        "ill-conditioned": qr(left * np.logspace(0, -7, order) @ right)[1],
        "Kahan": sine ** np.arange(order)[:, None] * kahan,
        "of a permutation": lu(np.eye(order)[::-1])[2],
        "of a singular matrix": lu(gaussian(order, 30) @ gaussian(30, order))[2],
        "near underflow": 1e-30 * np.triu(dominant(order)),
        "near overflow": 1e30 * np.triu(dominant(order)),
    }


@pytest.mark.parametrize("kind", hard_triangles(70))
@pytest.mark.parametrize(("part", "trans"), [("910B3", False), ("950PR", True)])
def test_scaled_residual_is_under_30(kind, part, trans):
    a = hard_triangles(70)[kind].astype(np.float32)
    t = a.T if trans else a
    b = t @ gaussian(70, 3)
    x, _ = run(part, a, b, lower=False, trans=trans)
    assert scaled_residual(t, x, b) < 30


@pytest.mark.parametrize(
    ("operand", "place", "value"),
    [(0, (66, 3), np.nan), (0, (20, 20), 0.0), (1, (5, 1), np.inf), (1, (69, 0), np.nan)],
)
def test_what_is_not_finite_spreads_as_in_scipy(operand, place, value):
    operands = dominant(70), gaussian(70, 3)
    operands[operand][place] = value
    expected = blas.strsm(1.0, *operands, lower=True)
    x, _ = run("910B3", *operands)
    np.testing.assert_array_equal(np.isfinite(x), np.isfinite(expected))
    assert not np.isfinite(x).all()


def test_a_zero_alpha_gives_zeros_whatever_the_operands():
    nans = np.full((66, 66), np.nan, np.float32)
    assert not run("910B3", nans, nans[:, :2], alpha=0)[0].any()


@pytest.mark.parametrize("part", ["910B3", "950PR"])
def test_overlap_changes_only_the_time(part):
    a, b = dominant(260), gaussian(260, 8)
    x, overlapped = run(part, a, b)
    y, serial = run(part, a, b, schedule="serial")
    assert x.tobytes() == y.tobytes()
    assert overlapped.bytes_moved == serial.bytes_moved
    assert overlapped.time_us < serial.time_us


@pytest.mark.parametrize(
    ("part", "side", "lower"), [("910B3", "left", False), ("950PR", "right", False)]
)
def test_outer_blocks_give_the_same_solution_from_fewer_loads(part, side, lower, monkeypatch):
    order = 590
    a, b = dominant(order), gaussian(order, 16) if side == "left" else gaussian(16, order)
    with ascendkit.Device(part, check="off", timing_only=True) as single_blocks:
        trsm(a, b, side=side, lower=lower)
    monkeypatch.setattr("trsm.FEWEST_OUTER_BLOCKS", 0)
    x, report = run(part, a, b, side=side, lower=lower)
    expected = blas.strsm(1.0, a, b, side=side == "right", lower=lower)
    np.testing.assert_allclose(x, expected, atol=2e-5)
    assert report.bytes_moved["GM->L1"] < single_blocks.launches[0].bytes_moved["GM->L1"]


def test_takes_views_and_leaves_them_alone():
    a, b = dominant(12), gaussian(4, 24)
    before = a.copy(), b.copy()
    x = trsm(a.T, b.T[::2])
    assert scaled_residual(np.tril(a.T), x, b.T[::2]) < 30
    np.testing.assert_equal((a, b), before)


@pytest.mark.parametrize(("order", "count"), [(0, 3), (3, 0)])
def test_an_empty_system(order, count):
    assert trsm(np.eye(order, dtype=np.float32), gaussian(order, count)).shape == (order, count)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"a": np.eye(3)}, TypeError, "float32"),
        ({"a": gaussian(3, 2)}, ValueError, "square"),
        ({"b": gaussian(3)}, ValueError, "matrix of 3 rows"),
        ({"side": "right"}, ValueError, "matrix of 3 columns"),
        ({"side": "top"}, ValueError, "side"),
        ({"trans": "N"}, TypeError, "True or False"),
        ({"alpha": 1j}, TypeError, "alpha"),
        ({"schedule": "fast"}, ValueError, "schedule"),
    ],
)
def test_bad_arguments_are_refused_before_launch(changes, error, words):
    with ascendkit.Device() as device, pytest.raises(error, match=words):
        trsm(**{"a": dominant(3), "b": gaussian(3, 2), **changes})
    assert device.launches == []
