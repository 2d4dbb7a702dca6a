"""The layouts, conversions and destinations of Fixpipe."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.cube.fixpipe_registers import set_fixpipe_nz2nd_flag
from tests.cube.bench import (
    NEW,
    OLD,
    P,
    filled,
    matrix,
    multiplied,
    nz_index,
    on_cube,
    peek,
    product_operands,
    result_of,
    settle,
    tensor,
)
from tests.support import gm, ub

Q = asc.QuantModes
SIGNED = 1 << 46
NZ = asc.FixpipeConfig.cfg_nz


def operands(dtype="float16", part=OLD):
    """The operands of a 32 by 64 result, and that result."""
    a, b = matrix(32, 32, dtype), matrix(32, 64, dtype, seed=1)
    return *product_operands(a, b, part), a.astype(int) @ b.astype(int)


def drained(y, *arguments, inputs="float16", part=OLD, scales=None, store=asc.fixpipe):
    """Store the result into `y`, and return what L0C held."""

    def body(a, b, y, table):
        c = multiplied(a, b, 32, 64, 32)
        store(gm(y), c, *([] if scales is None else [filled(P.A1, table)]), *arguments)

    a, b, exact = operands(inputs, part)
    result_of(body, a, b, y, 0 if scales is None else scales, part=part)
    return exact


def bits(scale):
    return np.float32(scale).view(np.uint32).astype(np.uint64)


@pytest.mark.parametrize("part", [OLD, NEW])
@pytest.mark.parametrize("n", [40, 48])
def test_row_major_output_touches_only_its_block(part, n):
    y = np.full((32, 70), 0.5, np.float32)
    exact = drained(y, asc.FixpipeParamsV220(n, 30, 32, 70), part=part)
    assert_array_equal(y[:30, :n], exact[:30, :n])
    assert np.count_nonzero(y == 0.5) == y.size - 30 * n


@pytest.mark.parametrize(
    ("part", "kind", "step"),
    [(OLD, asc.FixpipeParamsV220, 4), (NEW, asc.FixpipeParamsArch3510, 64)],
)
def test_several_matrices_at_once(part, kind, step):
    y = np.zeros((2, 33, 32), np.float32)
    params = kind(32, 32, 32, 32, nd_num=2, src_nd_stride=step, dst_nd_stride=33 * 32)
    exact = drained(y, params, part=part)
    assert_array_equal(np.hstack(y[:, :32]), exact)


def test_column_major_output_on_3510():
    y = np.zeros((40, 31), np.float32)
    config = asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR)
    exact = drained(y, asc.FixpipeParamsArch3510(40, 30, 32, 31), config, part=NEW)
    assert_array_equal(y[:, :30], exact[:30, :40].T)


@pytest.mark.parametrize(
    ("part", "params", "width"),
    [
        (OLD, asc.FixpipeParamsV220(48, 24, 32, 96), 16),
        (OLD, asc.FixpipeParamsV220(40, 24, 32, 48, is_channel_split=True), 8),
        (NEW, asc.FixpipeParamsArch3510(48, 24, 32, 48 * 16), 16),
    ],
)
def test_nz_output(part, params, width):
    y = np.zeros(4096, np.float32)
    exact = drained(y, params, NZ, part=part)[:24, : params.n_size]
    assert_array_equal(y[nz_index(*exact.shape, width, height=48)], exact)


def test_8_bit_columns_merge_in_pairs_and_an_odd_one_stays():
    y = np.zeros(2048, np.int8)
    params = asc.FixpipeParamsV220(48, 32, 32, 32, Q.REQ8, int(bits(1)) | SIGNED)
    exact = drained(y, params, NZ(), inputs="int8").clip(-128, 127)
    assert_array_equal(y[:1024].reshape(32, 32), exact[:, :32])
    assert_array_equal(y[1024:1536].reshape(32, 16), exact[:, 32:48])


@pytest.mark.parametrize(
    ("mode", "dtype"),
    [(Q.NoQuant, np.float32), (Q.F322F16, np.float16), (Q.F322BF16, ml_dtypes.bfloat16)],
)
def test_relu_and_cast(mode, dtype):
    y = np.zeros((32, 64), dtype)
    exact = drained(y, asc.FixpipeParamsV220(64, 32, 32, 64, mode, relu_en=True))
    assert_array_equal(y, exact.clip(0).astype(np.float32).astype(dtype))


@pytest.mark.parametrize(("inputs", "mode"), [("int8", Q.REQ8), ("float16", Q.QF322B8_PRE)])
@pytest.mark.parametrize(("dtype", "offset"), [(np.int8, -20), (np.uint8, 100)])
def test_quantisation_scales_rounds_offsets_and_saturates(inputs, mode, dtype, offset):
    y, limits = np.zeros((32, 64), dtype), np.iinfo(dtype)
    # The low 13 bits of the scale are ignored.
    parameter = int(bits(0.5)) | 0x1FFF | offset % 512 << 37 | SIGNED * (limits.min < 0)
    exact = drained(y, asc.FixpipeParamsV220(64, 32, 32, 64, mode, parameter), inputs=inputs)
    assert_array_equal(y, (np.rint(exact / 2) + offset).clip(limits.min, limits.max))


@pytest.mark.parametrize(("part", "shift"), [(OLD, 3), (NEW, 0)])
def test_only_2201_shifts_before_scaling(part, shift):
    y = np.zeros((32, 64), np.float16)
    params = asc.FixpipeParamsV220(64, 32, 32, 64, Q.DEQF16, int(bits(2)) | 2 << 32 | 1 << 36)
    exact = drained(y, params, inputs="int8", part=part)
    assert_array_equal(y, (exact >> shift) * 2)


def test_a_scale_for_each_column():
    y, scales = np.zeros((32, 40), np.float16), np.arange(40) / 8
    params = asc.FixpipeParamsV220(40, 32, 32, 40, Q.VDEQF16)
    exact = drained(y, params, inputs="int8", scales=bits(scales))
    assert_array_equal(y, (exact[:, :40] * scales).astype(np.float16))


def test_data_copy_is_a_fixpipe_with_the_scale_in_a_register():
    def store(*arguments):
        asc.set_fix_pipe_pre_quant_flag(int(bits(0.25)))
        set_fixpipe_nz2nd_flag(1, 0, 0)
        asc.data_copy(*arguments)

    y = np.zeros((32, 64), np.float16)
    params = asc.DataCopyCO12DstParams(64, 32, 64, 32, Q.DEQF16, relu_pre=1, nz2nd_en=True)
    exact = drained(y, params, inputs="int8", store=store)
    assert_array_equal(y, exact.clip(0) / 4)


@pytest.mark.parametrize("n", [40, 64])
def test_atomic_add(n):
    def store(dst, src, params):
        asc.set_atomic_add(asc.float32)
        asc.fixpipe(dst, src, params=params, config=asc.FixpipeConfig.cfg_row_major)
        asc.set_atomic_none()

    y = np.full((32, 64), 0.5, np.float32)
    exact = drained(y, asc.FixpipeParamsV220(n, 32, 32, 64), store=store)
    assert_array_equal(y[:, :n], exact[:, :n] + 0.5)


def test_a_result_goes_back_to_l1_as_an_operand():
    def body(a, b):
        c, l1 = multiplied(a, b, 32, 64, 32), tensor(P.A1)
        asc.fixpipe(l1, c, asc.FixpipeParamsV220(64, 32, 32, 32, Q.F322F16), NZ)
        return peek(l1)

    a, b, exact = operands()
    assert_array_equal(result_of(body, a, b)[nz_index(32, 64, 16)], exact)


@pytest.mark.parametrize(("halving", "join"), [(0, np.vstack), (1, np.vstack), (2, np.hstack)])
def test_l0c_reaches_the_vector_cores_on_3510(halving, join):
    shape = [(32, 64), (16, 64), (32, 32)][halving]

    def body(a, b, y):
        size = shape[0] * shape[1]
        local = ub(asc.float32, 0, size)
        if asc.ascend_is_aic():
            params = asc.FixpipeParamsArch3510(64, 32, 32, shape[1], dual_dst_ctl=halving)
            params.sub_block_id = 1
            asc.fixpipe(local, multiplied(a, b, 32, 64, 32), params)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            if halving or asc.get_sub_block_idx() == 1:
                asc.data_copy(gm(y)[asc.get_sub_block_idx() * size :], local, size)
        settle()

    (a, b, exact), y = operands(part=NEW), np.zeros((2, *shape), np.float32)
    report = on_cube(body, a, b, y, part=NEW, kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)
    assert report.findings == []
    assert_array_equal(join(y if halving else y[1:]), exact)
