"""What the copies and loads leave in L1, L0A, L0B and the bias table."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

from ascendkit import asc
from tests.cube.bench import (
    NEW,
    OLD,
    P,
    c0_of,
    filled,
    laid_out,
    matrix,
    nz_index,
    on_cube,
    peek,
    result_of,
    settle,
    tensor,
    up,
    zn_index,
    zz_index,
)
from tests.support import gm, ub

WIDTHS = ["int8", "float16", "float32"]


def loaded(source, position, params, part=OLD, load=asc.load_data):
    def body(x):
        l0 = tensor(position, x.dtype)
        load(l0, filled(P.A1, x), params)
        return peek(l0)

    return result_of(body, source, part=part)


def as_nz(x):
    return laid_out(x, nz_index(*x.shape, c0_of(x.dtype)))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_nd_to_nz_copies_a_block_and_zeroes_only_the_ends_of_rows(dtype):
    x, c0 = matrix(50, 90, dtype), c0_of(dtype)

    def body(x):
        l1 = tensor(P.A1, x.dtype)
        asc.data_copy(l1, gm(x)[3 * 90 + 5 :], asc.Nd2NzParams(1, 40, 57, 0, 90, 48, 1, 0))
        return peek(l1)

    l1 = result_of(body, x)[nz_index(48, up(57, c0), c0)]
    assert_array_equal(l1[:40, :57], x[3:43, 5:62])
    assert not l1[:40, 57:].any()
    assert set(l1[40:].tobytes()) == {0xFF}


def test_nd_to_nz_follows_every_stride():
    x = matrix(24, 32, "float16")

    def body(x):
        l1 = tensor(P.A1)
        asc.data_copy(l1, gm(x), asc.Nd2NzParams(2, 8, 23, 384, 32, 37, 2, 320))
        return peek(l1)

    which, row, column = np.indices((2, 8, 23))
    places = which * 320 + (column // 16 * 37 + row * 2) * 16 + column % 16
    assert_array_equal(result_of(body, x)[places], x.reshape(2, 12, 32)[:, :8, :23])


@pytest.mark.parametrize(
    ("fields", "sources", "targets"),
    [
        ({"start_index": 1, "src_stride": 2, "dst_gap": 2}, [1, 3, 5], [0, 3, 6]),
        ({"start_index": 4, "src_stride": 0}, [4, 4, 4], [0, 1, 2]),
    ],
)
def test_a_line_of_fractals(fields, sources, targets):
    x = matrix(8, 128, "float32")
    l0 = loaded(x, P.A2, asc.LoadData2DParams(repeat_times=3, **fields))
    assert_array_equal(l0.reshape(-1, 128)[targets], x[sources])


def test_a_line_transposes_each_16_bit_fractal():
    x = matrix(32, 16, "float16").reshape(2, 16, 16)
    l0 = loaded(x, P.B2, asc.LoadData2DParams(0, 2, 1, if_transpose=True))
    assert_array_equal(l0[:512].reshape(2, 16, 16), x.swapaxes(1, 2))


def test_a_line_goes_from_gm_straight_to_l0_on_2201():
    def body(x):
        l0 = tensor(P.B2)
        asc.load_data(l0, gm(x), asc.LoadData2DParams(1, 1, 1))
        return peek(l0)

    x = matrix(2, 256, "float16")
    assert_array_equal(result_of(body, x)[:256], x[1])


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("transpose", [False, True])
def test_a_block_on_3510(dtype, transpose):
    x, c0 = matrix(112, 160, dtype), c0_of(dtype)
    params = asc.LoadData2DParamsV2(2, 32 // c0, 4, 96 // c0, 7, 8, transpose)
    block = x[32:96, 32:128].T if transpose else x[32:96, 32:128]
    l0 = loaded(as_nz(x), P.A2, params, NEW)
    assert_array_equal(l0[nz_index(*block.shape, c0, height=128)], block)


@pytest.mark.parametrize(
    ("dtype", "position", "transpose"),
    [
        *((dtype, P.A2, False) for dtype in WIDTHS),
        *((dtype, position, True) for dtype in WIDTHS[1:] for position in (P.A2, P.B2)),
    ],
)
def test_a_block_on_2201(dtype, position, transpose):
    x, c0 = matrix(80, 160, dtype), c0_of(dtype)
    params = asc.LoadData3DParamsV2(
        l1_w=80,
        channel_size=160,
        k_extension=96,
        m_extension=48,
        k_start_pt=32,
        m_start_pt=16,
        en_transpose=transpose and position is P.A2,
    )
    l0, block = loaded(as_nz(x), position, params), x[16:64, 32:128]
    if position is P.B2:
        assert_array_equal(l0[zn_index(48, 96, c0)], block)
    else:
        block = block.T if transpose else block
        assert_array_equal(l0[zz_index(*block.shape, c0)], block)


def test_image_to_column_with_padding_stride_and_dilation():
    image = matrix(2 * 7 * 9, 16, "float16").reshape(2, 7, 9, 16)
    padded = np.pad(image, [(0, 0), (2, 0), (1, 1), (0, 0)], constant_values=5)
    windows = sliding_window_view(padded, (3, 3), axis=(1, 2))[:, ::2, :, :, :, ::2]
    expected = windows.transpose(1, 2, 0, 4, 5, 3).reshape(4 * 9, 2 * 3 * 2 * 16)
    params = asc.LoadData3DParamsV2(
        [1, 1, 2, 0], 7, 9, 32, 192, 36, stride_h=2, filter_h=3, filter_w=2, pad_value=5
    )
    params.dilation_filter_w = 2
    assert_array_equal(loaded(image, P.A2, params)[zz_index(36, 192, 16)], expected)


@pytest.mark.parametrize("dtype", WIDTHS)
def test_squares_are_transposed(dtype):
    c0 = c0_of(dtype)
    side = max(c0, 16)
    squares = matrix(3 * side, side, dtype).reshape(3, side, side)
    source = np.concatenate([as_nz(square) for square in squares])
    params = asc.LoadData2dTransposeParams(1, 2, 1, dst_gap=0, dst_frac_gap=2)
    l0 = loaded(source, P.B2, params, load=asc.load_data_with_transpose).reshape(-1, 16 * c0)
    for number in range(2):
        halves = l0[[number, number + 3]].ravel()
        assert_array_equal(halves[nz_index(side, side, c0)], squares[1 + number].T)


def test_the_halves_of_a_square_may_lie_apart_on_3510():
    x = matrix(64, 32, "int8")
    params = asc.LoadData2dTransposeParamsV2(1, 1, src_frac_gap=1)
    l0 = loaded(x, P.B2, params, NEW, asc.load_data_with_transpose)
    assert_array_equal(l0[:1024].reshape(32, 32), np.vstack([x[16:32], x[48:]]).T)


@pytest.mark.parametrize(("part", "blocks"), [(OLD, 1), (NEW, 2)])
def test_the_bias_table_widens_float16(part, blocks):
    def body(x):
        table = tensor(P.C2, asc.float32)
        asc.data_copy(table, filled(P.A1, x), asc.DataCopyParams(1, blocks, 0, 0))
        return peek(table)

    x = matrix(1, 64, "float16")
    table = result_of(body, x, part=part)
    assert_array_equal(table[:32], x[0, :32])
    assert np.isnan(table[32])


@pytest.mark.parametrize(("position", "block"), [(P.A1, 16), (P.A2, 256)])
def test_a_fill_counts_in_its_memorys_blocks(position, block):
    def body():
        local = tensor(position)
        asc.init_const_value(local, asc.InitConstValueParams(2, 2, 1, 1.5))
        return peek(local)

    is_filled = result_of(body)[: 7 * block].reshape(7, block) == 1.5
    assert is_filled.sum(axis=1).tolist() == [block, block, 0, block, block, 0, 0]


def test_ub_and_l1_reach_each_other_across_cores_on_3510():
    def body(x, y):
        l1, first, second = tensor(P.A1), ub(asc.float16, 0, 64), ub(asc.float16, 128, 64)
        if asc.ascend_is_aiv():
            asc.data_copy(first, gm(x), 64)
            settle()
            asc.data_copy(l1, first, 64)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(1, 2, asc.PipeID.PIPE_MTE3)
            asc.data_copy(gm(y), second, 64)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE1)
            asc.data_copy_l1_to_ub(second, l1, 64)
            asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE1)

    x, y = matrix(1, 64, "float16"), np.zeros((1, 64), "float16")
    report = on_cube(body, x, y, part=NEW, kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_1)
    (finding,) = report.findings
    assert "each block has one Vector core" in finding.message
    assert_array_equal(y, x)
