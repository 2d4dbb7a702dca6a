"""8-bit and 4-bit operands and MX scales, against NumPy on the decoded numbers."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa import dtypes
from ascendkit.isa.cube import loads, mmad
from ascendkit.isa.cube.params import Dn2NzParams, LoadData2DMxParams
from ascendkit.isa.scalar.control import set_ctrl_spr
from tests.cube.bench import (
    NEW,
    OLD,
    P,
    filled,
    laid_out,
    matrix,
    nz_index,
    on_cube,
    params,
    peek,
    result_of,
    settle,
    tensor,
    zn_index,
    zz_index,
)
from tests.support import breaks, codes, gm

E4M3, E5M2, E2M1 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float4_e2m1fn
MODEL_TYPE = {E4M3: dtypes.float8_e4m3fn, E5M2: dtypes.float8_e5m2, E2M1: dtypes.float4_e2m1}
SCALE = dtypes.float8_e8m0fnu


def packed(nibbles):
    return (nibbles[0::2] & 15 | nibbles[1::2] << 4).astype(np.uint8)


def stored(values, index, bits):
    """The bytes of a matrix of codes, laid out by an index function."""
    flat = laid_out(values.view(np.uint8), index(*values.shape, 256 // bits))
    return packed(flat) if bits == 4 else flat


def typed(position, source, dtype, address=0):
    return filled(position, source, address).reinterpret_cast(dtype)


def block(fractals):
    return asc.LoadData2DParamsV2(0, 0, fractals, 1, fractals, fractals)


@pytest.mark.parametrize(("left", "right"), [(E4M3, E4M3), (E4M3, E5M2), (E5M2, E4M3)])
def test_8_bit_floats_may_be_mixed(left, right):
    a, b = matrix(20, 64, left), matrix(64, 32, right, seed=1)

    def body(a, b):
        c = tensor(P.CO1, asc.float32)
        operands = typed(P.A2, a, MODEL_TYPE[left]), typed(P.B2, b, MODEL_TYPE[right])
        asc.mmad(c, *operands, params(20, 32, 64))
        return peek(c)

    c = result_of(body, stored(a, nz_index, 8), stored(b, zn_index, 8), part=NEW)
    assert_array_equal(c[nz_index(20, 32, 16)], a.astype(float) @ b.astype(float))


def test_a_control_bit_makes_e4m3_operands_hifloat8():
    # The code 0x08 is 1 in HiFloat8, and 2^-6 in E4M3.
    def body(a, b):
        c, results = tensor(P.CO1, asc.float32), []
        operands = typed(P.A2, a, MODEL_TYPE[E4M3]), typed(P.B2, b, MODEL_TYPE[E4M3])
        for bit in (0, 1):
            set_ctrl_spr(bit, 45, 45)
            asc.mmad(c, *operands, params(16, 16, 32))
            results.append(peek(c)[0])
        return results

    ones = np.full(512, 8, np.uint8)
    assert result_of(body, ones, ones.copy(), part=NEW) == [32 * 2.0**-12, 32]


def test_int4_with_b_transposed_on_its_way():
    a, b = matrix(32, 64, np.int8).clip(-8, 7), matrix(64, 64, np.int8, seed=1).clip(-8, 7)

    def body(a, b):
        c, l0b = tensor(P.CO1, asc.int32), tensor(P.B2, dtypes.int4)
        l0a = typed(P.A2, a, dtypes.int4)
        square = asc.LoadData2dTransposeParams(0, 1, 1)
        asc.load_data_with_transpose(l0b, typed(P.A1, b, dtypes.int4, 4096), square)
        settle()
        asc.mmad(c, l0a, l0b, params(32, 64, 64))
        return peek(c)

    c = result_of(body, stored(a, zz_index, 4), stored(b, nz_index, 4))
    assert_array_equal(c[nz_index(32, 64, 16)], a.astype(int) @ b.astype(int))


def test_a_block_of_4_bit_floats_is_transposed():
    x = np.random.default_rng(0).integers(0, 16, (128, 64), np.uint8)

    def body(x):
        l0 = tensor(P.A2, dtypes.float4_e2m1)
        how = asc.LoadData2DParamsV2(0, 0, 8, 1, 8, 4, if_transpose=True)
        asc.load_data(l0, typed(P.A1, x, dtypes.float4_e2m1), how)
        return peek(l0).view(np.uint8)

    l0 = result_of(body, stored(x, nz_index, 4), part=NEW)
    assert_array_equal(l0[:4096], stored(np.ascontiguousarray(x.T), nz_index, 4))


def scaled_product(a, b, a_scales, b_scales, dtype, sizes, address=0, scale_rows=None):
    m, n, k = sizes
    c = tensor(P.CO1, asc.float32)
    operands = tensor(P.A2, dtype, address), tensor(P.B2, dtype)
    for l0, values, scales, rows in zip(
        operands, (a, b), (a_scales, b_scales), (m, n), strict=True
    ):
        fractals = rows * k * dtype.bitwidth // 4096
        strips = LoadData2DMxParams(0, 0, scale_rows or rows // 16, *[k // 64] * 3)
        sources = typed(P.A1, values, dtype), typed(P.A1, scales, SCALE, 65536)
        loads.load_data_mx(l0, *sources, block(fractals), strips)
        settle()
    mmad.mmad_mx(c, *operands, params(m, n, k))
    return c


def mx_operands(kind):
    rng, bits = np.random.default_rng(2), MODEL_TYPE[kind].bitwidth
    a, b = matrix(32, 128, kind), matrix(128, 48, kind, seed=1)
    scales = [rng.integers(125, 130, (rows, 4), np.uint8) for rows in (32, 48)]
    factors = [2.0 ** (codes.astype(int) - 127).repeat(32, axis=1) for codes in scales]
    exact = (a.astype(float) * factors[0]) @ (b.astype(float) * factors[1].T)
    fractals = [laid_out(codes, zz_index(*codes.shape, 2)) for codes in scales]
    return (stored(a, nz_index, bits), stored(b, zn_index, bits), *fractals), exact


@pytest.mark.parametrize("kind", [E4M3, E5M2, E2M1])
@pytest.mark.parametrize("address", [0, 8192])
def test_each_32_elements_along_k_share_a_scale(kind, address):
    operands, exact = mx_operands(kind)

    def body(a, b, a_scales, b_scales):
        dtype = MODEL_TYPE[kind]
        return peek(scaled_product(a, b, a_scales, b_scales, dtype, (32, 48, 128), address))

    assert_array_equal(result_of(body, *operands, part=NEW)[nz_index(32, 48, 16)], exact)


def test_scales_that_were_never_loaded_are_reported():
    def body(a, b, a_scales, b_scales, y):
        c = scaled_product(a, b, a_scales, b_scales, dtypes.float4_e2m1, (32, 48, 128), 0, 2)
        settle()
        asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(48, 32, 32, 48))

    report = on_cube(body, *mx_operands(E2M1)[0], np.zeros((32, 48), np.float32), part=NEW)
    assert codes(report) == ["uninitialized-read"]


@breaks(mmad.WHOLE_GROUPS)
def test_an_mx_product_of_a_ragged_depth():
    def body():
        a, b = tensor(P.A2, MODEL_TYPE[E4M3]), tensor(P.B2, MODEL_TYPE[E4M3])
        mmad.mmad_mx(tensor(P.CO1, asc.float32), a, b, params(16, 16, 32))

    return on_cube(body, part=NEW)


@breaks(mmad.WHOLE_BYTES)
def test_an_int4_product_of_an_odd_depth():
    def body():
        a, b = tensor(P.A2, dtypes.int4), tensor(P.B2, dtypes.int4)
        asc.mmad(tensor(P.CO1, asc.int32), a, b, params(16, 16, 63))

    return on_cube(body, part=OLD)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_a_matrix_stored_by_columns_becomes_nz(dtype):
    x = matrix(23, 20, dtype)

    def body(by_columns):
        l1 = tensor(P.A1, by_columns.dtype)
        asc.data_copy(l1, gm(by_columns), Dn2NzParams(1, 23, 20, 0, 23, 32, 1, 0))
        return peek(l1)

    l1 = result_of(body, np.ascontiguousarray(x.T), part=NEW)
    assert_array_equal(l1[nz_index(23, 20, 32 // x.itemsize)], x)
