import itertools

import numpy as np
import pytest
from spmm import spmm

import ascendkit
from ascendkit import sparse

PARTS = ["910B3", "950PR"]
DTYPES = ["int8", "float16", "float32"]
LAYOUTS = ["plain", "padded", "swizzled"]


def operands(random, m, n, k, dtype):
    """Integers that every type holds exactly. Groups of b have from zero to two non-zeros."""
    a, b = random.integers(-128, 128, (m, k)), random.integers(-128, 128, (k, n))
    b = sparse.prune(b * (random.random((k, n)) < 0.6))
    return a.astype(dtype), b.astype(dtype)


def checked(part, a, b, **options):
    """The launch's report, after comparing its result with NumPy's."""
    with ascendkit.Device(part) as device:
        c = spmm(a, b, **options)
    assert c.dtype == (np.int32 if a.dtype == np.int8 else np.float32)
    np.testing.assert_array_equal(c, a.astype(np.float64) @ b)
    assert device.launches[0].findings == []
    return device.launches[0]


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_shapes_with_every_set_of_switches(part, dtype):
    random = np.random.default_rng([PARTS.index(part), DTYPES.index(dtype)])
    deepest = 1200 // np.dtype(dtype).itemsize
    for layout, prefetch, gather in itertools.product(LAYOUTS, [False, True], [False, True]):
        m, n, k = (int(size ** random.uniform(0.5, 1)) for size in (150, 200, deepest))
        a, b = operands(random, m, n, k, dtype)
        checked(part, a, b, layout=layout, prefetch=prefetch, gather=gather, cores=1 + gather)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 129, 67), (65, 1, 255), (17, 33, 257)])
def test_edges_and_unchanged_inputs(part, dtype, shape):
    a, b = operands(np.random.default_rng(0), *shape, dtype)
    a.flags.writeable = b.flags.writeable = False
    checked(part, a, b, layout="swizzled")


@pytest.mark.parametrize(("dtype", "k"), [("int8", 1100), ("float16", 200), ("float16", 600)])
def test_b_stays_in_l1_for_the_tiles_below(dtype, k):
    a, b = operands(np.random.default_rng(0), 2700, 150, k, dtype)
    moved = checked("910B3", a, b, cores=1).bytes_moved["GM->L1"]
    assert moved <= 2 * a.nbytes + 1.1 * b.nbytes


@pytest.mark.parametrize(("dtype", "k"), [("int8", 12_000), ("float32", 900)])
def test_b_that_is_too_deep_for_l1_is_fetched_again(dtype, k):
    a, b = operands(np.random.default_rng(0), 130, 64, k, dtype)
    assert checked("910B3", a, b, cores=1).bytes_moved["GM->L1"] > a.nbytes + 1.2 * b.nbytes


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_only_int8_on_2201_goes_without_expansion(part, dtype):
    a, b = operands(np.random.default_rng(0), 16, 64, 256, dtype)
    moved, compressed = checked(part, a, b).bytes_moved, sparse.compress(b).nbytes
    if (part, dtype) == ("910B3", "int8"):
        assert moved["GM->L1"] == a.nbytes + compressed
    else:
        assert moved["GM->UB"] == compressed


@pytest.mark.parametrize(("part", "bits"), [("910B3", 11), ("950PR", 10)])
def test_float32_is_rounded_to_hf32_unless_asked(part, bits):
    a, b = np.random.default_rng(0).standard_normal((2, 64, 64), np.float32)
    b = sparse.prune(b)
    exact, scale = a.astype(np.float64) @ b, abs(a) @ abs(b)
    with ascendkit.Device(part):
        rounded, full = (abs(c - exact) / scale for c in (spmm(a, b), spmm(a, b, hf32=False)))
    assert full.max() < 64 * 2.0**-24 < rounded.max() < 2.0**-bits


@pytest.mark.parametrize("part", PARTS)
def test_each_switch_does_its_job(part):
    a, b = operands(np.random.default_rng(0), 64, 128, 1024, "float16")
    off = {"layout": "plain", "prefetch": False, "gather": False}
    plain = checked(part, a, b, **off)
    for layout in LAYOUTS[1:]:
        spread = checked(part, a, b, **off | {"layout": layout})
        assert spread.bank_conflict_us < plain.bank_conflict_us / 2
    assert checked(part, a, b, **off | {"prefetch": True}).time_us < plain.time_us
    gathered = checked(part, a, b, **off | {"gather": True})
    assert gathered.pipes["AIC.FIX"].busy_us < plain.pipes["AIC.FIX"].busy_us


def test_infinity_and_nan_in_b_reach_only_their_own_columns():
    a, b = np.ones((3, 8), np.float16), np.zeros((8, 4), np.float16)
    b[1, 0], b[6, 1], b[3, 2], b[7, 3] = np.inf, np.nan, -np.inf, 2.0**-24
    np.testing.assert_array_equal(spmm(a, b), np.tile(b.sum(axis=0), (3, 1)))


@pytest.mark.parametrize("dtype", ["int8", "float16"])
def test_b_may_be_compressed_already_and_a_strided(dtype):
    a, b = operands(np.random.default_rng(0), 9, 20, 30, dtype)
    np.testing.assert_array_equal(spmm(np.asfortranarray(a), sparse.compress(b)), spmm(a, b))


def test_empty_products():
    assert spmm(np.ones((0, 2), np.int8), np.ones((2, 3), np.int8)).shape == (0, 3)
    assert spmm(np.ones((2, 0), "e"), np.ones((0, 3), "e")).tolist() == [[0, 0, 0]] * 2


@pytest.mark.parametrize(
    ("b", "options", "error", "words"),
    [
        (np.ones((4, 3), "e"), {}, ValueError, r"group 0 of column 0 \(rows 0 to 3\)"),
        (np.zeros((5, 3), "e"), {}, ValueError, "a must be M x K and b K x N"),
        (np.zeros(4, "e"), {}, ValueError, "two dimensions"),
        (np.zeros((4, 3), "f"), {}, TypeError, "must share a type"),
        (np.zeros((4, 3), "e"), {"layout": "xor"}, ValueError, "layout must be one of"),
        (np.zeros((4, 3), "e"), {"cores": 0}, ValueError, "cores must be from 1 to 20"),
    ],
)
def test_bad_operands_are_refused_before_launch(b, options, error, words):
    with ascendkit.Device("910B3") as device, pytest.raises(error, match=words):
        spmm(np.ones((2, 4), "e"), b, **options)
    assert device.launches == []
