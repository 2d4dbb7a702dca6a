"""Where the vendor's library decides: fields that it drops or rereads, and its registers."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.copies.data_copy import PLAIN_INTO_TABLES
from ascendkit.isa.cube import fixpipe, image_loads, image_registers, loads, mmad
from ascendkit.isa.cube.fixpipe_registers import set_fix_pipe_config
from ascendkit.isa.scalar.control import set_ctrl_spr
from tests.cube.bench import (
    NEW,
    OLD,
    P,
    a_index,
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
from tests.support import BOTH_ARCHITECTURES, breaks, gm

Q = asc.QuantModes


def warned(body, *args, **settings):
    """The report of a kernel that has only warnings."""
    report = on_cube(body, *args, **settings)
    assert {finding.severity for finding in report.findings} == {"warning"}
    return report


@breaks(mmad.BIAS_IS_READ)
@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_bias_is_dropped_while_c_starts_from_zero(part):
    def body(a, b, bias):
        c, table = tensor(P.CO1, asc.float32), tensor(P.C2, asc.float32)
        asc.data_copy(table, filled(P.A1, bias), 16)
        settle()
        asc.mmad(c, filled(P.A2, a), filled(P.B2, b), table, params(16, 16, 16))
        assert (peek(c)[:256] == 16).all()

    ones = np.ones(256, np.float16)
    return warned(body, ones, ones.copy(), np.full(16, 100, np.float32), part=part)


@breaks(loads.AS_WRITTEN)
@pytest.mark.parametrize(
    ("part", "position", "fields", "fractals"),
    [
        (NEW, P.A2, {"start_index": 1, "src_stride": 2}, {0: 2, 1: 4}),
        (NEW, P.B2, {"start_index": 3, "src_stride": 1, "if_transpose": True}, {0: 0, 1: 1}),
        (NEW, P.A2, {"src_stride": 1, "dst_gap": 2}, {0: 0, 3: 1}),
        (OLD, P.A2, {"start_index": 3, "src_stride": 2, "addr_mode": 1}, {0: 3, 1: 5}),
    ],
)
def test_a_line_is_loaded_as_the_library_reads_its_fields(part, position, fields, fractals):
    def body(x):
        l0 = tensor(position)
        asc.load_data(l0, filled(P.A1, x), asc.LoadData2DParams(repeat_times=2, **fields))
        assert {place: peek(l0)[256 * place] for place in fractals} == fractals

    return warned(body, np.arange(8, dtype=np.float16).repeat(256), part=part)


@breaks(loads.AS_WRITTEN)
def test_a_start_that_would_make_the_library_overrun_is_only_a_warning():
    def body(x):
        filled(P.A1, x)
        l0, l1 = tensor(P.A2), tensor(P.A1, size=8 * 256)
        asc.load_data(l0, l1, asc.LoadData2DParams(3, 2, 4))
        assert peek(l0)[:512:256].tolist() == [3, 7]

    return warned(body, np.arange(8, dtype=np.float16).repeat(256), part=NEW)


def test_a_line_from_gm_to_l1_can_run_backwards_on_2201():
    def body(x):
        l1 = tensor(P.A1)
        asc.load_data(l1, gm(x), asc.LoadData2DParams(6, 3, 2, addr_mode=1))
        return peek(l1)

    l1 = result_of(body, np.arange(8, dtype=np.float16).repeat(256))
    assert l1[:768:256].tolist() == [6, 4, 2]


def test_k_can_be_padded_to_16_in_float32():
    a, b = matrix(32, 36, "float32"), matrix(36, 16, "float32", seed=1)
    wide = laid_out(np.pad(a, ((0, 0), (0, 12))), zz_index(32, 48, 8))

    def body(a, b):
        c = tensor(P.CO1, asc.float32)
        how = asc.MmadParams(32, 16, 36, k_direction_align=True)
        asc.mmad(c, filled(P.A2, a), filled(P.B2, b), how)
        return peek(c)

    assert_array_equal(result_of(body, wide, product_operands(a, b)[1])[:512], (a @ b).ravel())


def test_one_row_is_a_padded_matrix_once_the_vector_mode_is_off():
    a, b = matrix(1, 48, "float16"), matrix(48, 16, "float16", seed=1)

    def body(a, b):
        c = tensor(P.CO1, asc.float32)
        asc.mmad(c, filled(P.A2, a), filled(P.B2, b), asc.MmadParams(1, 16, 48, disable_gemv=True))
        return peek(c)

    c = result_of(body, *product_operands(a, b, NEW), part=NEW)
    assert_array_equal(c[:16], a[0].astype(int) @ b.astype(int))


A, B = matrix(32, 16, "float16"), matrix(16, 32, "float16", seed=1)
EXACT = A.astype(np.float32) @ B.astype(np.float32)


def drain(store, y, *more, part=OLD):
    def body(a, b, y, extra):
        store(gm(y), multiplied(a, b, 32, 32, 16), *[extra][: len(more)])

    return on_cube(body, *product_operands(A, B, part), y, *(more or [0]), part=part)


@breaks(fixpipe.REGISTERS_SET)
def test_a_row_major_copy_needs_its_register():
    y = np.zeros((32, 32), np.float32)
    how = asc.DataCopyCO12DstParams(32, 32, 32, 32, nz2nd_en=True)
    report = drain(lambda y, c: asc.data_copy(y, c, how), y)
    assert_array_equal(y, EXACT)
    return report


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_copy_takes_its_scales_from_the_fixpipe_buffer(part):
    def store(y, c, scales):
        table = asc.LocalTensor(asc.uint64, P.C2PIPE2GM, 128, 32)
        asc.data_copy(table, filled(P.A1, scales), 32)
        settle()
        set_fix_pipe_config(table)
        asc.data_copy(y, c, asc.DataCopyCO12DstParams(32, 32, 32, 32, Q.VQF322B8_PRE))

    y, scales = np.zeros((32, 32), np.int8), (2.0 ** -(np.arange(32) % 4)).astype(np.float32)
    words = scales.view(np.uint32).astype(np.uint64) | 1 << 46
    assert drain(store, y, words, part=part).findings == []
    assert_array_equal(y, np.rint(EXACT * scales).clip(-128, 127))


@breaks(fixpipe.NEW_UNITS)
def test_the_old_struct_has_the_new_units_on_3510():
    def store(stride):
        how = asc.FixpipeParamsV220(32, 32, 32, stride)
        return lambda y, c: asc.fixpipe(y, c, how, asc.FixpipeConfig.cfg_nz())

    y = np.zeros(1024, np.float32)
    assert drain(store(512), y, part=NEW).findings == []
    assert_array_equal(y[nz_index(32, 32, 16)], EXACT)
    return drain(store(64), y, part=NEW)


@pytest.mark.parametrize(("rows_apart", "expected"), [(16, []), (1, ["constraint"])])
def test_only_a_matrix_stride_in_the_old_unit_is_doubted_on_3510(rows_apart, expected):
    how = asc.FixpipeParamsV220(32, 16, 32, 32, nd_num=2, src_nd_stride=rows_apart)
    how.dst_nd_stride = 512
    report = drain(lambda y, c: asc.fixpipe(y, c, how), np.zeros(1024, np.float32), part=NEW)
    assert [finding.code for finding in report.findings] == expected


@pytest.mark.parametrize(
    ("mode", "dtype"),
    [
        (Q.QF322FP8_PRE, ml_dtypes.float8_e4m3fn),
        (Q.QF322F16_PRE, np.float16),
        (Q.QF322BF16_PRE, ml_dtypes.bfloat16),
        (Q.QF322F32_PRE, np.float32),
    ],
)
def test_the_scaled_conversions_of_3510(mode, dtype):
    how = asc.FixpipeParamsArch3510(32, 32, 32, 32, mode, int(np.float32(0.375).view(np.uint32)))
    y = np.zeros((32, 32), dtype)
    assert drain(lambda y, c: asc.fixpipe(y, c, how), y, part=NEW).findings == []
    assert_array_equal(y.astype(float), (EXACT * 0.375).astype(dtype).astype(float))


@pytest.mark.parametrize(("bit", "largest"), [(0, 65504), (1, np.inf)])
def test_the_control_register_says_whether_a_result_saturates(bit, largest):
    def store(y, c):
        set_ctrl_spr(bit, 48, 48)
        scale = int(np.float32(4096).view(np.uint32))
        asc.fixpipe(y, c, asc.FixpipeParamsArch3510(32, 32, 32, 32, Q.QF322F16_PRE, scale))

    y = np.zeros((32, 32), np.float16)
    drain(store, y, part=NEW)
    assert y.max() == largest


def test_column_major_output_can_skip_rows():
    how = asc.FixpipeParamsArch3510(32, 16, 32, 16, src_nz_c0_stride=2)
    y, layout = np.zeros((32, 16), np.float32), asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR)
    assert drain(lambda y, c: asc.fixpipe(y, c, how, layout), y, part=NEW).findings == []
    assert_array_equal(y, EXACT[::2].T)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_two_fixpipes_to_one_place_need_no_barrier(part):
    def store(y, c):
        for _ in range(2):
            asc.fixpipe(y, c, asc.FixpipeParamsV220(32, 32, 32, 32))

    assert drain(store, np.zeros((32, 32), np.float32), part=part).findings == []


def image_block(x, position, how, part, before=lambda: None):
    def body(x):
        l0, l1 = tensor(position, x.dtype), filled(P.A1, x)
        before()
        asc.load_data(l0, l1, how)
        return peek(l0)

    return result_of(body, x, part=part)


def whole(rows, columns, **fields):
    sizes = {"k_extension": columns, "m_extension": rows} | fields
    return asc.LoadData3DParamsV2(l1_w=rows, channel_size=columns, **sizes)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
@pytest.mark.parametrize(("position", "transpose"), [(P.A2, False), (P.A2, True), (P.B2, True)])
def test_3d_loads_leave_nz_on_3510(dtype, position, transpose):
    x = matrix(64, 32, dtype)
    c0 = 32 // x.itemsize
    how = whole(64, 32, en_transpose=transpose)
    l0 = image_block(laid_out(x, nz_index(64, 32, c0)), position, how, NEW)
    wanted = x.T if transpose and position is P.A2 else x
    index = zn_index if position is P.B2 else nz_index
    assert_array_equal(l0[index(*wanted.shape, c0)], wanted)


@pytest.mark.parametrize(
    ("across", "rows", "columns"),
    [(0, np.r_[:16, 32:48], np.r_[:16]), (1, np.r_[:16], np.r_[:16, 32:48])],
)
def test_repeats_join_into_one_block(across, rows, columns):
    x = matrix(64, 64, "float16")
    how = whole(64, 64, k_extension=16, m_extension=16)

    def repeat():
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(2, 2, across))

    l0 = image_block(laid_out(x, nz_index(64, 64, 16)), P.A2, how, OLD, repeat)
    assert_array_equal(l0[zz_index(len(rows), len(columns), 16)], x[np.ix_(rows, columns)])


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_four_channels_are_packed_along_k(part):
    image = matrix(36, 4, "float16").reshape(6, 6, 4)
    how = asc.LoadData3DParamsV2((1, 1, 0, 0), 6, 6, 4, 36, 24, filter_w=3, filter_h=3, pad_value=7)
    padded = np.pad(image, ((0, 0), (1, 1), (0, 0)), constant_values=7)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 4)).reshape(24, 36)
    assert_array_equal(image_block(image, P.A2, how, part)[a_index(part)(24, 36, 16)], windows)


def test_packed_fields_use_the_registers_and_wrap_at_the_boundary():
    def body(x):
        l0, l1 = tensor(P.A2), filled(P.A1, x)
        image_registers.set_fmatrix(1, 32, (0, 0, 0, 0), image_registers.FmatrixMode.FMATRIX_LEFT)
        asc.set_load_data_boundary(1024)
        asc.load_data(l0, l1[256:], asc.LoadData3DParamsV2Pro(16, ext_config=32 << 16 | 16))
        return peek(l0)

    x = matrix(32, 16, "float16")
    assert_array_equal(result_of(body, x)[:512], np.roll(x, 16, axis=0).ravel())


@breaks(PLAIN_INTO_TABLES)
def test_the_enhanced_form_of_a_copy_fills_no_table():
    def body(bias):
        how = asc.DataCopyParams(1, 1, 0, 0), asc.DataCopyEnhancedParams()
        asc.data_copy(tensor(P.C2, asc.float32), filled(P.A1, bias), *how)

    return warned(body, np.zeros(16, np.float32))


@pytest.mark.parametrize(("part", "most", "stride"), [(OLD, 256, 16), (NEW, 1024, 512)])
@breaks(fixpipe.ONE_LOAD_OF_SCALES)
def test_nz_output_with_more_scales_than_one_load_takes(part, most, stride):
    def body(y, scales, n):
        how = asc.FixpipeParamsV220(n, 16, 16, stride, Q.VQF322B8_PRE)
        c = tensor(P.CO1, asc.float32)
        asc.fixpipe(gm(y), c, filled(P.A1, scales), how, asc.FixpipeConfig.cfg_nz())

    def constraints(report):
        return [finding for finding in report.findings if finding.code == "constraint"]

    operands = np.zeros(16 * 1056, np.int8), np.zeros(1056, np.uint64)
    assert constraints(on_cube(body, *operands, most, part=part)) == []
    return on_cube(body, *operands, most + 32, part=part)


@breaks(fixpipe.NEW_STRUCT)
def test_column_major_output_with_the_old_struct():
    how, layout = (
        asc.FixpipeParamsV220(32, 32, 32, 32),
        asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR),
    )
    return drain(lambda y, c: asc.fixpipe(y, c, how, layout), np.zeros(1024, np.float32), part=NEW)


@breaks(fixpipe.OLD_MODES)
def test_a_copy_out_of_l0c_lacks_the_conversions_of_3510():
    how = asc.DataCopyCO12DstParams(32, 32, 32, 32, Q.QF322F16_PRE)
    return drain(lambda y, c: asc.data_copy(y, c, how), np.zeros(1024, np.float16), part=NEW)


@pytest.mark.parametrize("by_fixpipe", [True, False])
@breaks(fixpipe.SCALES)
def test_the_address_of_the_scales_is_overwritten(by_fixpipe):
    def store(y, c, scales):
        in_l1 = filled(P.A1, scales)
        table = asc.LocalTensor(asc.uint64, P.C2PIPE2GM, 128, 32)
        asc.data_copy(table, in_l1, 32)
        settle()
        set_fix_pipe_config(table)
        if by_fixpipe:
            asc.fixpipe(y, c, in_l1, asc.FixpipeParamsV220(32, 32, 32, 32, Q.VQF322B8_PRE))
        else:
            set_fix_pipe_config(None)
        asc.data_copy(y, c, asc.DataCopyCO12DstParams(32, 32, 32, 32, Q.VQF322B8_PRE))

    return drain(store, np.zeros(1024, np.int8), np.zeros(32, np.uint64))


@breaks(image_loads.SHORT_PADDING)
def test_3510_keeps_16_bits_of_an_images_padding():
    def body(x, padding):
        l0 = tensor(P.A2, asc.float32)
        how = asc.LoadData3DParamsV2([1, 0, 0, 0], 1, 15, 8, 8, 16, pad_value=1.0)
        asc.load_data(l0, filled(P.A1, x), how)
        assert peek(l0)[0] == padding

    x = np.full(128, 2, np.float32)
    assert on_cube(body, x, 1).findings == []
    return warned(body, x, 0, part=NEW)
