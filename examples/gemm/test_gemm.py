import itertools

import ml_dtypes
import numpy as np
import pytest
from gemm import gemm

import ascendkit
from ascendkit.tiling import plan_matmul

PARTS = ["910B3", "950PR"]
DTYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.int8]


def random_matrix(random, shape, dtype):
    if dtype in (np.int8, np.int32):
        return random.integers(-128, 128, shape).astype(dtype)
    return (random.standard_normal(shape) * 4.0 ** random.integers(-2, 3, shape)).astype(dtype)


def assert_within_bound(c, a, b, bias=0, operand_error=0.0):
    """The standard bound of a sum of k products and a bias: gamma(k + 1) times |A||B| + |bias|."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    roundings = 0 if c.dtype == np.int32 else (a.shape[1] + 1) * 2.0**-24
    gamma = (1 + operand_error) ** 2 / (1 - roundings) - 1
    assert (abs(c - (a @ b + bias)) <= gamma * (abs(a) @ abs(b) + abs(bias))).all()


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("trans_a", "trans_b"), list(itertools.product([False, True], repeat=2)))
def test_random_products_and_plans(part, dtype, trans_a, trans_b):
    random = np.random.default_rng([PARTS.index(part), DTYPES.index(dtype), trans_a, trans_b])
    result_type = np.int32 if dtype is np.int8 else np.float32
    flips = {"trans_a": trans_a, "trans_b": trans_b}
    for trial in range(6):
        m, n, k = (int(size ** random.uniform(0.3 * (trial > 0), 1)) for size in (400, 400, 700))
        a, b = random_matrix(random, (m, k), dtype), random_matrix(random, (k, n), dtype)
        bias = random_matrix(random, n, result_type) if trial % 2 else None
        sizes = {"cores": int(random.integers(1, 4))}
        if trial >= 4:
            sizes |= {"tile_m": 96, "tile_n": 64, "tile_k": 32, "chunk_k": 96, "panel_m": 192}
        plan = plan_matmul(m, n, k, dtype, part, bias=bias is not None, **flips, **sizes)
        with ascendkit.Device(part) as device:
            c = gemm(a.T if trans_a else a, b.T if trans_b else b, bias=bias, plan=plan, **flips)
        assert c.dtype == result_type
        assert_within_bound(c, a, b, 0 if bias is None else bias)
        assert device.launches[0].findings == []
        assert device.launches[0].bytes_moved == plan.bytes_moved


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 300, 40), (300, 1, 40), (530, 530, 530)])
def test_default_plan_leaves_inputs_alone(part, shape):
    random, (m, n, k) = np.random.default_rng(0), shape
    a, b = random_matrix(random, (m, k), np.float16), random_matrix(random, (k, n), np.float16)
    bias = random_matrix(random, n, np.float16)
    a.flags.writeable = b.flags.writeable = bias.flags.writeable = False
    with ascendkit.Device(part) as device:
        assert_within_bound(gemm(a, b, bias=bias), a, b, bias.astype(np.float64))
    assert device.launches[0].findings == []


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize(("cores", "trans"), [(2, False), (5, True), (9, False)])
def test_the_parts_of_a_split_k_add_up(part, dtype, cores, trans):
    random, (m, n, k) = np.random.default_rng(cores), (21, 150, 1300)
    a, b = random_matrix(random, (m, k), dtype), random_matrix(random, (k, n), dtype)
    bias, flips = random_matrix(random, n, dtype), {"trans_a": trans, "trans_b": trans}
    plan = plan_matmul(m, n, k, dtype, part, bias=True, cores=cores, tile_n=64, split_k=3, **flips)
    with ascendkit.Device(part) as device:
        c = gemm(a.T if trans else a, b.T if trans else b, bias=bias, plan=plan, **flips)
    assert (plan.split_k, plan.cores) == (3, cores)
    assert_within_bound(c, a, b, bias.astype(np.float64))
    assert device.launches[0].findings == []
    assert device.launches[0].bytes_moved == plan.bytes_moved


@pytest.mark.parametrize("part", PARTS)
def test_whole_and_half_tiles_of_l0c_follow_each_other(part):
    random = np.random.default_rng(0)
    a, b = random_matrix(random, (520, 520), np.int8), random_matrix(random, (520, 300), np.int8)
    with ascendkit.Device(part):
        c = gemm(a, b, plan=plan_matmul(520, 300, 520, np.int8, part, cores=1))
    assert_within_bound(c, a, b)


@pytest.mark.parametrize(("part", "bits"), [("910B3", 11), ("950PR", 10)])
def test_hf32_is_faster_and_less_exact(part, bits):
    a, b = random_matrix(np.random.default_rng(0), (2, 128, 128), np.float32)
    with ascendkit.Device(part) as device:
        exact, rounded = gemm(a, b), gemm(a, b, hf32=True)
    assert_within_bound(rounded, a, b, operand_error=2.0 ** -(bits + 1))
    assert not np.array_equal(exact, rounded)
    assert device.launches[1].time_us < device.launches[0].time_us


def test_rows_further_apart_than_one_copy_can_follow():
    a = random_matrix(np.random.default_rng(0), (3, 65_600), np.int8)
    assert_within_bound(gemm(a, a, trans_b=True), a, a.T)


def test_nan_and_infinity_reach_only_their_own_rows():
    a, b = np.ones((20, 21), np.float16), np.ones((21, 5), np.float16)
    a[3, 20], a[19, 0] = np.nan, np.inf
    np.testing.assert_array_equal(gemm(a, b), np.tile(a.sum(axis=1, keepdims=True), 5))


def test_one_array_in_foreign_byte_order_as_both_operands():
    a = np.arange(6, dtype=np.dtype(np.float32).newbyteorder()).reshape(2, 3)
    assert gemm(a, a, trans_b=True).tolist() == [[5, 14], [14, 50]]


def test_empty_products():
    assert gemm(np.ones((0, 3), np.int8), np.ones((3, 2), np.int8)).shape == (0, 2)
    c = gemm(np.ones((2, 0), np.float16), np.ones((0, 3), np.float16), bias=np.float32([1, 2, 3]))
    assert c.tolist() == [[1, 2, 3]] * 2


@pytest.mark.parametrize(
    ("b", "options", "error", "words"),
    [
        (np.ones((5, 3), "e"), {}, ValueError, "inner sizes differ"),
        (np.ones((4, 3), "e"), {"trans_b": True}, ValueError, "inner sizes differ"),
        (np.ones(4, "e"), {}, ValueError, "must be matrices"),
        (np.ones((4, 3), "f"), {}, TypeError, "must share a type"),
        (np.ones((4, 3), "e"), {"bias": np.ones(2, "f")}, ValueError, "each of 3 columns"),
        (np.ones((4, 3), "e"), {"bias": np.ones(3, "i")}, TypeError, "bias must be float32"),
        (np.ones((4, 3), "e"), {"plan": plan_matmul(2, 3, 5, "e")}, ValueError, "plan is not one"),
        (
            np.ones((4, 3), "e"),
            {"plan": plan_matmul(2, 3, 4, "e"), "bias": np.ones(3, "f")},
            ValueError,
            "bias=True",
        ),
    ],
)
def test_bad_operands_are_refused_before_launch(b, options, error, words):
    with ascendkit.Device() as device, pytest.raises(error, match=words):
        gemm(np.ones((2, 4), "e"), b, **options)
    assert device.launches == []
