"""Sliced, fractal, looped and multi-dimensional copies, and the padding register."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.copies import data_copy, fractals, loop_mode, nd_dma, padded, slices
from ascendkit.isa.copies.loop_mode import DataCopyMVType, LoopModeParams
from ascendkit.isa.copies.nd_dma import NdDmaConfig, NdDmaLoopInfo
from tests.cube.bench import NEW, OLD, P, peek, tensor
from tests.support import BOTH_ARCHITECTURES, breaks, gm, run, ub

LOADS = DataCopyMVType.OUT_TO_UB
MIXED = asc.runtime.config.KernelType.MIX_AIC_1_2


def loaded(load, x, part=OLD):
    """What UB holds after `load(ub, gm)`, and the report."""
    held = []

    def body(x):
        local = ub(x.dtype, 0, 8192)
        load(local, gm(x))
        held.append(peek(local))

    report = run(body, x, part=part)
    return held[0] if held else None, report


def cleanly(load, x, part=OLD):
    held, report = loaded(load, x, part)
    assert report.findings == []
    return held


def numbers(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_slices_go_in_and_out(part):
    x, y = numbers(3, 87), np.zeros((3, 87), np.float32)
    in_gm = [asc.SliceInfo(16, 70, 7, 3, 87), asc.SliceInfo(0, 2, 1, 1, 3)]
    in_ub = [asc.SliceInfo(0, 47, 0, 3, 48), asc.SliceInfo(0, 1, 0, 1, 2)]
    taken = np.ix_([0, 2], np.r_[16:40, 47:71])

    def body(x, y):
        local = ub(asc.float32, 0, 96)
        asc.data_copy(local, gm(x), in_ub, in_gm, 2)
        assert_array_equal(peek(local)[:96], numbers(3, 87)[taken].ravel())
        asc.data_copy(gm(y), local, slice_list1=in_gm, slice_list2=in_ub, dim_value=2)

    assert run(body, x, y, part=part).findings == []
    assert_array_equal(y[taken], x[taken])
    assert y.sum() == x[taken].sum()


@breaks(slices.SLICES_MATCH)
@pytest.mark.parametrize("end", [20, 15, 71])
def test_slices_that_do_not_match(end):
    sides = [asc.SliceInfo(0, 7, 0, 1, 64)], [asc.SliceInfo(0, end, 0, 1, 64)]
    return loaded(lambda dst, src: asc.data_copy(dst, src, *sides, 1), numbers(64))[1]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_matrix_goes_to_nz_in_ub_and_back(dtype):
    x, y = numbers(20, 32, dtype=dtype), np.zeros((20, 48), dtype)
    blocks = x.itemsize // 2

    def body(x_gm, y):
        local = ub(x_gm.dtype, 0, 1024)
        how = asc.Nd2NzParams(1, 20, 32, 0, 32, 20 * blocks, blocks, 0)
        asc.data_copy(local, gm(x_gm), how)
        assert_array_equal(
            peek(local)[:640].reshape(2, 20, 16), x.reshape(20, 2, 16).swapaxes(0, 1)
        )
        asc.data_copy(gm(y), local, asc.Nz2NdParamsFull(1, 20, 32, 1, 20, 48, 1))

    assert run(body, x, y).findings == []
    assert_array_equal(y, np.pad(x, ((0, 0), (0, 16))))


@breaks(fractals.AS_THE_PAGE_SAYS)
def test_into_ub_the_library_moves_only_the_matrix_one_stride_on():
    x = numbers(2, 256, dtype=np.float16)
    how = asc.Nd2NzParams(2, 16, 16, 256, 16, 16, 1, 4096)
    held, report = loaded(lambda dst, src: asc.data_copy(dst, src, how), x)
    assert_array_equal(held[4096:4352], x[1])
    assert [finding.severity for finding in report.findings] == ["warning"]
    return report


def store_as_rows(*fields):
    how = asc.Nz2NdParamsFull(*fields)
    return loaded(lambda local, y: asc.data_copy(y, local, how), numbers(512))[1]


@breaks(fractals.WHOLE_FRACTALS)
def test_rows_that_end_inside_a_fractal():
    return store_as_rows(1, 4, 24, 1, 4, 32, 1)


@pytest.mark.parametrize(
    "check",
    [
        breaks(limit)(
            lambda i=i, limit=limit: store_as_rows(*[16] * i, limit.high + 1, *[16] * (6 - i))
        )
        for i, limit in enumerate(fractals.FIELDS.ranges)
    ],
)
def test_a_field_of_the_nz_store_out_of_range(check):
    check()


def test_the_padding_register_serves_when_is_pad_is_false():
    def load(dst, src):
        asc.set_pad_value(2.5)
        padding = asc.DataCopyPadExtParams(asc.float32, False, 1, 2, 9)
        asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 20), padding)

    assert cleanly(load, numbers(5))[:8].tolist() == [2.5, 0, 1, 2, 3, 4, 2.5, 2.5]


def pad_with(value):
    how = asc.DataCopyParams(1, 28), asc.DataCopyPadParams(True, 0, 1, value)
    return loaded(lambda dst, src: asc.data_copy_pad(dst, src, *how), numbers(7))


@breaks(padded.RAW_PADDING)
def test_the_untyped_padding_is_bits():
    held, report = pad_with(0x3FC00000)
    assert (held[7], report.findings) == (1.5, [])
    return pad_with(1)[1]


@breaks(padded.WIDE_DST_GAP)
def test_a_load_whose_gap_in_ub_is_too_long():
    how = asc.DataCopyExtParams(1, 32, 0, 65536), asc.DataCopyPadExtParams(asc.float32)
    return loaded(lambda dst, src: asc.data_copy_pad(dst, src, *how), numbers(8), NEW)[1]


@breaks(data_copy.OWN_CALL_FOR_UB)
def test_data_copy_from_l1_to_ub():
    def body():
        asc.data_copy(ub(asc.float16, 0, 16), tensor(P.A1), 16)

    return run(body, part=NEW, kernel_type=MIXED)


def looped(params, reset=True):
    def load(dst, src):
        loop_mode.set_loop_mode_para(params, LOADS)
        asc.data_copy(dst, src, 8)
        if reset:
            loop_mode.reset_loop_mode_para(LOADS)
            asc.data_copy(dst[48:], src, 8)

    return load


def test_loop_mode_adds_two_axes_until_it_is_reset():
    x = numbers(3, 2, 8)
    held = cleanly(looped(LoopModeParams(3, 2, 64, 32, 32, 96)), x, NEW)
    assert_array_equal(held[:56], [*x.swapaxes(0, 1).ravel(), *x[0, 0]])
    assert np.isnan(held[56:]).all()


@breaks(loop_mode.LOOPS_FIT)
def test_a_loop_whose_stride_in_ub_is_ragged():
    return loaded(looped(LoopModeParams(2, 1, 32, 48, 0, 0)), numbers(64), NEW)[1]


@breaks(loop_mode.LOOPS_RESET)
def test_a_loop_mode_that_outlives_the_kernel():
    return loaded(looped(LoopModeParams(2, 1, 32, 32, 0, 0), False), numbers(64), NEW)[1]


def gathered(loops, value=0, nearest=False):
    config = NdDmaConfig(nearest)

    def load(dst, src):
        nd_dma.nd_dma_dci()
        nd_dma.data_copy_nd_dma(dst, src, NdDmaLoopInfo(*loops), value, config)

    return load


@pytest.mark.parametrize("seed", range(12))
def test_a_multi_dimensional_copy_transposes_and_pads(seed):
    rng = np.random.default_rng(seed)
    axes, nearest = 1 + seed % 4, bool(seed // 4 % 2)
    x = numbers(*rng.integers(1, 5, axes))
    view, padding = x.transpose(rng.permutation(axes)), rng.integers(0, 3, (axes, 2))
    mode = {"mode": "edge"} if nearest else {"constant_values": -1}
    wanted = np.ascontiguousarray(np.pad(view, padding, **mode))
    fields = np.divide(view.strides, 4), np.divide(wanted.strides, 4), view.shape, *padding.T
    loops = [[int(value) for value in field[::-1]] for field in fields]
    held = cleanly(gathered(loops, -1, nearest), x, NEW)
    assert_array_equal(held[: wanted.size], wanted.ravel())


@breaks(nd_dma.AXES_FIT)
def test_an_empty_axis():
    return loaded(gathered([[1], [1], [0], [0], [0]]), numbers(8), NEW)[1]


@breaks(nd_dma.WIDE_PADDING)
def test_64_bit_padding_with_a_number():
    return loaded(gathered([[1], [1], [4], [1], [0]], 5), numbers(8, dtype=np.int64), NEW)[1]
