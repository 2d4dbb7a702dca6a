import ml_dtypes
import numpy as np
import pytest

from ascendkit import asc
from tests.matmul.harness import NZ, integers, multiply, product, tiling_of, to_nz
from tests.support import BOTH_ARCHITECTURES

pytestmark = pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
INPUT_TYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.int8]


def whole(kernel):
    kernel.ready().iterate_all(kernel.c)


@pytest.mark.parametrize("dtype", INPUT_TYPES)
@pytest.mark.parametrize("trans_a", [False, True])
@pytest.mark.parametrize("trans_b", [False, True])
def test_random_shapes_tilings_and_templates(part, dtype, trans_a, trans_b):
    random = np.random.default_rng([INPUT_TYPES.index(dtype), trans_a, trans_b])
    result_type = np.int32 if dtype is np.int8 else np.float32
    for case in range(6):
        m, n, k = (int(size) for size in random.integers(1, [70, 70, 150]))
        m = 1 if case == 0 else m
        base = [int(size) for size in random.integers(1, [4, 4, 3]) * [16, 16, 32]]
        step, ratio = (int(step) for step in random.integers(1, [4, 3]))
        has_bias, mdl, unit_flag, along_n = (bool(bit) for bit in random.integers(0, 2, 4))
        tiling = tiling_of(m, n, k, base, is_bias=has_bias, iterate_order=along_n)
        tiling.step_k_a, tiling.step_k_b = step, step if case % 2 else -(-k // base[2])
        tiling.step_n = 1 if mdl and case % 2 else step
        tiling.depth_a1, tiling.depth_b1 = step * ratio, tiling.step_n * tiling.step_k_b
        tiling.db_l0a, tiling.db_l0c = (int(count) for count in random.integers(1, 3, 2))
        config = asc.adv.MatmulConfig(not mdl, do_multi_data_load=mdl, en_unit_flag=unit_flag)
        a, b, bias = integers((m, k), dtype), integers((k, n), dtype), integers((n,), result_type)
        c = np.zeros((m, n), result_type)

        def body(kernel, config=config, has_bias=has_bias):
            matmul = kernel.ready(config, a={"is_trans": trans_a}, b={"is_trans": trans_b})
            if has_bias:
                matmul.set_bias(kernel.extra)
            matmul.iterate_all(kernel.c)

        stored = (a.T.copy() if trans_a else a), (b.T.copy() if trans_b else b)
        report = multiply(body, *stored, c, tiling, bias, ("cube", "one")[case % 2], part=part)
        assert report.findings == [], tiling
        np.testing.assert_array_equal(c, product(a, b) + bias * has_bias, str(tiling))


@pytest.mark.parametrize("result_type", [np.float16, ml_dtypes.bfloat16])
def test_narrow_result_and_half_precision_bias(part, result_type):
    a, b, bias = integers((40, 50)), integers((50, 37)), integers((37,)) / np.float16(8)
    c = np.zeros((40, 37), result_type)

    def body(kernel):
        matmul = kernel.ready()
        matmul.set_bias(kernel.extra)
        matmul.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(40, 37, 50, is_bias=1), bias, part=part).findings
    assert c.tobytes() == (product(a, b) + bias).astype(np.float32).astype(result_type).tobytes()


@pytest.mark.parametrize("per_column", [False, True])
@pytest.mark.parametrize(
    ("dtype", "result_type"), [(np.int8, np.float16), (np.int8, np.int8), (np.float16, np.int8)]
)
def test_quantised_results(part, per_column, dtype, result_type):
    a, b = integers((20, 64), dtype), integers((64, 45), dtype)
    scales = np.float32(2) ** -(np.arange(45, dtype=np.float32) % 3 * per_column + 1)
    parameters = scales.view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)
    c = np.zeros((20, 45), result_type)

    def body(kernel):
        matmul = kernel.ready()
        if per_column:
            matmul.set_quant_vector(kernel.extra)
        else:
            matmul.set_quant_scalar(int(parameters[0]))
        matmul.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(20, 45, 64), parameters, part=part).findings
    expected = product(a, b) * scales
    np.testing.assert_array_equal(c, np.rint(expected) if result_type is np.int8 else expected)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("transposed", [False, True])
def test_nz_operands_and_result(part, dtype, transposed):
    a, b = integers((48, 70), dtype), integers((70, 64), dtype)
    stored = [to_nz(x.T if transposed else x, 32 // a.itemsize) for x in (a, b)]
    c = np.zeros(48 * 64, np.float32)

    def body(kernel):
        operand = {"format": NZ, "is_trans": transposed}
        kernel.ready(a=operand, b=operand, c={"format": NZ}).iterate_all(kernel.c)

    assert not multiply(body, *stored, c, tiling_of(48, 64, 70), part=part).findings
    np.testing.assert_array_equal(c, to_nz(product(a, b), 16))


@pytest.mark.parametrize(("mode", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomic_modes_last_for_one_call(part, mode, combine):
    a, b, before = integers((33, 20)), integers((20, 40)), integers((2, 33, 40), np.float32)
    c = before.copy()

    def body(kernel):
        matmul = kernel.ready()
        matmul.iterate_all(kernel.c, en_atomic=mode)
        matmul.set_tensor_a(kernel.a)
        matmul.iterate_all(kernel.c[33 * 40 :])

    assert not multiply(body, a, b, c, tiling_of(33, 40, 20), part=part).findings
    np.testing.assert_array_equal(c, [combine(before[0], product(a, b)), product(a, b)])


def test_a_corner_of_larger_matrices(part):
    a, b, c = integers((30, 90)), integers((80, 70)), np.zeros((30, 55), np.float32)

    def body(kernel):
        matmul = kernel.register()
        matmul.set_org_shape(30, 70, 90, 80, 55)
        matmul.set_tensor_a(kernel.a)
        matmul.set_tensor_b(kernel.b)
        matmul.set_single_shape(25, 64, 41)
        matmul.set_tail(tail_n=50)
        matmul.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(16, 16, 16), part=part).findings
    np.testing.assert_array_equal(c, np.pad(product(a[:25, :41], b[:41, :50]), ((0, 5), (0, 5))))


def test_rows_beyond_the_pitch_of_one_copy(part):
    a, b, c = integers((3, 70_000)), integers((40, 16)), np.zeros((3, 16), np.float32)

    def body(kernel):
        kernel.ready(asc.adv.get_normal_config(intrinsics_limit=True)).iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(3, 16, 40, k_a=70_000), part=part).findings
    np.testing.assert_array_equal(c, product(a[:, :40], b))


def test_a_number_as_a_sums_the_rows_of_b(part):
    b, c = integers((75, 40)), np.zeros((1, 40), np.float32)

    def body(kernel):
        matmul = kernel.ready()
        matmul.set_tensor_a(2)
        matmul.iterate_all(kernel.c)

    assert not multiply(body, b, b, c, tiling_of(1, 40, 75), part=part).errors
    np.testing.assert_array_equal(c[0], 2 * b.sum(0))


def test_hf32_drops_low_bits_until_it_is_switched_off(part):
    a, b = np.full((16, 16), 1 + 2**-14, np.float32), np.eye(16, dtype=np.float32)
    c = np.zeros((2, 16, 16), np.float32)

    def body(kernel):
        matmul = kernel.ready()
        for half, enabled in enumerate((True, False)):
            matmul.set_hf32(enabled)
            matmul.set_tensor_a(kernel.a)
            matmul.iterate_all(kernel.c[half * 256 :])

    assert not multiply(body, a, b, c, tiling_of(16, 16, 16), mode="cube", part=part).findings
    np.testing.assert_array_equal(c, [np.ones_like(a), a])


def test_each_core_may_start_elsewhere_along_k(part):
    a, b, c = integers((48, 200)), integers((200, 16)), np.zeros((48, 16), np.float32)
    tiling = tiling_of(16, 16, 200, step_k_a=2, step_k_b=4, depth_a1=4, depth_b1=4)

    def body(kernel):
        matmul = kernel.ready(asc.adv.get_mdl_config(enable_kdim_reorder_load=True))
        matmul.set_tensor_a(kernel.a[kernel.block * 16 * 200 :])
        matmul.iterate_all(kernel.c[kernel.block * 256 :])

    assert not multiply(body, a, b, c, tiling, mode="cube", cores=3, part=part).findings
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(("depth", "reads_of_b"), [(2, 3), (4, 1)])
def test_blocks_that_stay_in_l1_are_read_once(part, depth, reads_of_b):
    a, b, c = integers((96, 128)), integers((128, 64)), np.zeros((96, 64), np.float32)
    report = multiply(whole, a, b, c, tiling_of(96, 64, 128, depth_b1=depth), part=part)
    assert report.bytes_moved["GM->L1"] == 2 * a.nbytes + reads_of_b * b.nbytes


def test_a_later_product_sees_a_changed_operand(part):
    a, b, c = integers((16, 16)), integers((16, 16), seed=1), np.zeros((16, 16), np.float16)
    expected = product(product(a, b), b)

    def body(kernel):
        matmul = kernel.ready()
        matmul.iterate_all(kernel.a)
        matmul.set_tensor_a(kernel.a)
        matmul.iterate_all(kernel.c)

    assert not multiply(body, a, b, c, tiling_of(16, 16, 16), part=part).findings
    np.testing.assert_array_equal(c, expected)
