"""What Mmad computes from operands that the tests lay out themselves."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from tests.cube.bench import (
    NEW,
    OLD,
    P,
    filled,
    laid_out,
    matrix,
    multiplied,
    nz_index,
    on_cube,
    params,
    peek,
    product_operands,
    result_of,
    settle,
    tensor,
    zn_index,
    zz_index,
)
from tests.support import codes, gm


def product(a, b, part=OLD, before=None, padding=0):
    (m, k), n = a.shape, b.shape[1]

    def body(a, b):
        if before:
            before()
        return peek(multiplied(a, b, m, n, k))

    return result_of(body, *product_operands(a, b, part, padding), part=part)[nz_index(m, n, 16)]


@pytest.mark.parametrize("part", [OLD, NEW])
@pytest.mark.parametrize("dtype", ["int8", "float16", ml_dtypes.bfloat16, "float32"])
def test_ragged_product_ignores_the_padding(part, dtype):
    a, b = matrix(30, 70, dtype), matrix(70, 40, dtype, seed=1)
    assert_array_equal(product(a, b, part, padding=7), a.astype(int) @ b.astype(int))


def test_a_in_the_other_architectures_layout_gives_a_wrong_answer():
    a, b = matrix(32, 32, "float16"), matrix(32, 16, "float16", seed=1)
    c = result_of(
        lambda a, b: peek(multiplied(a, b, 32, 16, 32)), *product_operands(a, b, OLD), part=NEW
    )
    assert not np.array_equal(c[nz_index(32, 16, 16)], a @ b)


def test_a_deep_int8_product_is_exact():
    a, b = np.full((16, 2047), 127, np.int8), np.full((2047, 16), 127, np.int8)
    assert_array_equal(product(a, b), 127 * 127 * 2047)


@pytest.mark.parametrize("part", [OLD, NEW])
def test_one_row_is_a_plain_vector(part):
    a, b = matrix(1, 256, "float16"), matrix(256, 40, "float16", seed=1)
    operands = a, laid_out(b, zn_index(256, 40, 16))
    c = result_of(lambda a, b: peek(multiplied(a, b, 1, 40, 256)), *operands, part=part)
    assert_array_equal(c[nz_index(1, 40, 16)], a.astype(int) @ b.astype(int))


@pytest.mark.parametrize("start", ["accumulators", "bias operand", "bias table", "L0C operand"])
def test_what_a_product_starts_from(start):
    a, b = matrix(20, 16, "float16"), matrix(16, 32, "float16", seed=1)
    bias = matrix(1, 32, "float32", seed=2)

    def body(a, b, bias):
        c, table = multiplied(a, b, 20, 32, 16), tensor(P.C2, asc.float32)
        asc.data_copy(table, filled(P.A1, bias), 32)
        settle()
        extra = {"bias operand": [table], "L0C operand": [c]}.get(start, [])
        how = params(20, 32, 16, cmatrix_source=start == "bias table", cmatrix_init_val=False)
        asc.mmad(c, tensor(P.A2), tensor(P.B2), *extra, how)
        return peek(c)

    once = a.astype(int) @ b.astype(int)
    c = result_of(body, *product_operands(a, b), bias)
    assert_array_equal(c[nz_index(20, 32, 16)], once + (bias if "bias" in start else once))


@pytest.mark.parametrize(("part", "bits"), [(OLD, 11), (NEW, 10)])
@pytest.mark.parametrize("ties_to_zero", [False, True])
def test_hf32_rounds_the_operands(part, bits, ties_to_zero):
    def enable():
        asc.set_hf32_mode(True)
        asc.set_hf32_trans_mode(ties_to_zero)
        asc.set_mm_layout_transform(True)

    steps = np.array([[0.25], [0.5], [0.75], [1.5], [1.0]])
    a, one = (1 + steps / 2**bits).astype(np.float32), np.ones((1, 1), np.float32)
    rounded = (product(a, one, part, enable) - 1) * 2**bits
    assert rounded.ravel().tolist() == [0, 0, 1, 1 if ties_to_zero else 2, 1]
    assert_array_equal(product(a, one, part), a)


def test_hf32_applies_to_a_product_that_was_issued_before_without_it():
    def body(a, b):
        c, results = multiplied(a, b, 2, 1, 1), []
        for mode in (False, True):
            asc.set_hf32_mode(mode)
            asc.mmad(c, tensor(P.A2, asc.float32), tensor(P.B2, asc.float32), params(2, 1, 1))
            results.append(peek(c)[0])
        return results

    a = np.full((2, 1), 1 + 2**-20, np.float32)
    assert result_of(body, *product_operands(a, np.ones((1, 1), np.float32))) == [a[0, 0], 1]


@pytest.mark.parametrize(("rows", "findings"), [(20, []), (21, ["uninitialized-read"])])
def test_unwritten_rows_matter_only_if_they_are_stored(rows, findings):
    def body(x, y):
        l1, c = tensor(P.A1), tensor(P.CO1, asc.float32)
        asc.data_copy(l1, gm(x), asc.Nd2NzParams(1, 20, 16, 0, 16, 32, 1, 0))
        settle()
        asc.load_data(tensor(P.A2), l1, asc.LoadData2DParams(0, 2, 1))
        asc.load_data(tensor(P.B2), l1, asc.LoadData2DParams(0, 1, 1))
        settle()
        asc.mmad(c, tensor(P.A2), tensor(P.B2), params(32, 16, 16))
        settle()
        asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(16, rows, 32, 16))

    assert codes(on_cube(body, matrix(20, 16, "float16"), np.zeros(512, "f"))) == findings


@pytest.mark.parametrize(("n", "findings"), [(144, ["race"]), (160, [])])
def test_small_products_into_one_tile_need_a_barrier(n, findings):
    def body():
        for _ in range(2):
            asc.mmad(tensor(P.CO1, asc.float32), tensor(P.A2), tensor(P.B2), params(16, n, 16))

    assert codes(on_cube(body)) == findings


@pytest.mark.parametrize(("flag", "findings"), [(0, {"race"}), (3, set())])
def test_the_unit_flag_orders_mmad_and_fixpipe(flag, findings):
    def body(a, b, y):
        a0, b0, c = filled(P.A2, a), filled(P.B2, b), tensor(P.CO1, asc.float32)
        for tile in range(2):
            asc.mmad(c, a0, b0, params(16, 160, 16, unit_flag=flag))
            out = asc.FixpipeParamsV220(160, 16, 16, 160, unit_flag=flag)
            asc.fixpipe(gm(y)[tile * 2560 :], c, out)

    a, b, y = matrix(16, 16, "float16"), matrix(16, 160, "float16"), np.zeros((2, 16, 160), "f")
    assert set(codes(on_cube(body, *product_operands(a, b), y))) == findings
    assert_array_equal(y[1], a.astype(int) @ b.astype(int))


@pytest.mark.parametrize("k", [128, 72])
def test_sparse_product_equals_the_dense_one(k):
    random = np.random.default_rng(k)
    a, kept = matrix(20, k, "int8"), matrix(k // 2, 40, "int8", seed=1)
    dense, indices = np.zeros((k, 40), int), np.zeros(kept.shape, np.uint8)
    for group, column in np.ndindex(k // 4, 40):
        first, second = np.sort(random.choice(4, 2, replace=False))
        pair = slice(2 * group, 2 * group + 2)
        dense[[4 * group + first, 4 * group + second], column] = kept[pair, column]
        indices[pair, column] = first, second - 1
    places = zn_index(*kept.shape, 32)
    values = laid_out(kept, places)
    packed = (laid_out(indices, places).reshape(-1, 4) @ [1, 4, 16, 64]).astype(np.uint8)

    def body(a, values, packed):
        a0, b0, c = filled(P.A2, a), tensor(P.B2, asc.int8), tensor(P.CO1, asc.int32)
        line = asc.LoadData2DParams(0, 6)
        asc.load_data_with_sparse(b0, filled(P.A1, values), filled(P.A1, packed, 8192), line)
        settle()
        asc.mmad_with_sparse(c, a0, b0, params(20, 40, k))
        return peek(c)

    c = result_of(body, laid_out(a, zz_index(20, k, 32)), values, packed)
    assert_array_equal(c[nz_index(20, 40, 16)], a.astype(int) @ dense)
