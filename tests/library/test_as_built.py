"""Calls that the vendor's library runs otherwise than their arguments suggest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ascendkit import asc
from ascendkit.library import calls, scratch
from ascendkit.library.bindings import Fields
from ascendkit.library.normalisation import layernorm, rmsnorm, softmax, welford
from ascendkit.library.normalisation import layernorm_tiling as tilings
from ascendkit.library.normalisation.basic_blocks import BASIC_BLOCK
from ascendkit.library.quantisation import dequant
from ascendkit.library.reduction import reduce
from ascendkit.library.shaping import broadcast, masking, padding, sequences, transposes
from ascendkit.library.sorting import sort, topk
from tests.library.harness import NEW, SCRATCH, both, out, report, results
from tests.support import breaks, run, ub
from tests.vector.harness import F16, F32, Blank, in_ub

MERGE = Fields(type=sort.SortType.MERGE_SORT)
ROW = Fields(outter=1, inner=32, n=32)
RADIX = Fields(algo=topk.TopKAlgo.RADIX_SELECT)


def each(*bodies):
    return pytest.mark.parametrize("body", bodies)


def shape_of(rows, length):
    return Fields(src_m=rows, src_k=length, ori_src_m=rows, ori_src_k=length)


def mask_of(rows, width, pitch):
    return Fields(first_axis=rows, src_last_axis=width, mask_last_axis=pitch)


@breaks(calls.PACKED_ROWS)
def test_a_reduction_on_3510_ignores_padding():
    def body(z, x, temp):
        reduce.reduce_sum(z, x, (2, 3), 0, True, temp)

    found, (z, *_) = in_ub(body, out(2), np.arange(16, dtype=F32), SCRATCH, part=NEW)
    assert z.tolist() == [0 + 1 + 2, 3 + 4 + 5]
    return found


@breaks(calls.PACKED_ROWS)
def test_so_does_a_broadcast():
    return report(
        lambda z, x, t: broadcast.broadcast(z, x, (2, 2, 3), (2, 1, 3), padded=True), part=NEW
    )


@breaks(calls.WHOLE_BLOCK_ROWS)
def test_a_product_on_3510_needs_whole_blocks():
    return report(lambda z, x, t: reduce.reduce_prod(z, x, (2, 3), 0, False, t), part=NEW)


@breaks(calls.KEEPS_SOURCE)
@each(
    lambda z, x, t: reduce.reduce_max(z, x, (2, 65), 0, False, t),
    lambda z, x, t: reduce.reduce_sum(z, x, (3, 5), 1, False, t),
    lambda z, x, t: sort.sort_values(z, None, x, None, 32, MERGE, t),
)
def test_a_source_that_is_lost_unasked(body):
    return report(body, part=NEW)


@breaks(scratch.ROOM_FOR_ALL)
@each(
    lambda z, x, t: reduce.row_sums(z, x, Fields(outter=4, inner=128, n=128), t),
    lambda z, x, t: topk.topk(z, z[64:], x, None, None, 4, Fields(), ROW, True, 0, t, RADIX),
)
def test_more_scratch_than_the_host_says(body):
    return report(body, scratch=Blank(32, np.uint8), part=NEW)


@breaks(scratch.STACK_HAS_PIPE)
@each(
    lambda z, x: broadcast.broadcast(z, x, (4, 5), (4, 1), 1, ub(asc.uint8, 4096, 512)),
    lambda z, x: sequences.philox_random(z, (0, 0), (0,) * 4, 7, 2, 4, 8),
)
def test_the_stack_is_used_unasked(body):
    def kernel():
        asc.duplicate(x := ub(asc.float32, 0, 64), 1.0, 64)
        body(ub(asc.float32, 1024, 64), x)

    return run(kernel, part=NEW)


@breaks(sequences.KNOWN_ROUNDS)
def test_philox_of_eight_rounds():
    return report(lambda z, _: sequences.philox_random(z, (0, 0), (0,) * 4, 8, 1, 4, 4), part=NEW)


@breaks(calls.ALIGNED_ROWS)
@each(
    lambda z, x, m, t: masking.select(z, x, 0.0, m, mask_of(2, 8, 12), t),
    lambda z, x, m, t: masking.dropout(
        z, x, m.reinterpret_cast(asc.uint8), 1, mask_of(2, 8, 16), t
    ),
    lambda z, x, m, t: asc.adv.quant(z.reinterpret_cast(asc.int8), x, m[4080:], 0.0, 32, t),
)
def test_rows_off_the_grid_on_3510(body):
    return report(body, part=NEW)


@breaks(masking.NO_SPARE_COLUMNS)
def test_a_dropout_mode_without_spare_columns():
    def body(z, x, mask, temp):
        masking.dropout(z, x, mask, 1, mask_of(2, 8, 32), temp, 2)

    mask = (np.arange(64) % 32 < 8).astype(np.uint8)
    found, (z, *_) = in_ub(body, out(16), np.ones(16, F32), mask, SCRATCH)
    assert_array_equal(z, mask[:16])
    return found


@breaks(padding.WITHIN_LAST_BLOCK)
@each(
    lambda z, x, shape: padding.pad(z, x, Fields(right_pad=2), shape, None),
    lambda z, x, shape: padding.unpad(z, x, Fields(right_pad=9), shape),
)
def test_padding_before_the_last_block(body):
    return report(lambda z, x, _: body(z, x, Fields(src_height=8, src_width=16, src_ori_width=7)))


def to_fractals(shape, **settings):
    formats = Fields(src_format=asc.DataFormat.NCDHW, dst_format=asc.DataFormat.FRACTAL_Z_3D)
    operands = out(4096, F16), out(256, F16)
    return report(
        lambda z, x, t: transposes.trans_data(z, x, formats, shape, t), *operands, **settings
    )


@breaks(transposes.FEW_TILES)
def test_a_plane_of_too_many_tiles():
    return to_fractals((1, 1, 1, 16, 16))


@breaks(scratch.ROOM_FOR_TEMPORARIES)
def test_fractals_need_scratch_for_sixteen_images():
    assert not to_fractals((1, 1, 1, 4, 4), scratch=Blank(8704, np.uint8)).findings
    return to_fractals((1, 1, 1, 4, 4), scratch=Blank(8672, np.uint8))


@breaks(sort.MERGES_RECORDS)
@pytest.mark.parametrize("count", [40, 4096])
def test_a_merge_sort_needs_runs_and_room(count):
    return report(lambda z, x, t: sort.sort_values(z, None, x, None, count, MERGE, t), part=NEW)


@breaks(sort.SPARE_INDICES)
def test_extract_of_float16_stores_twice_the_indices():
    operands = out(32, F16), out(32, np.uint32), out(128, F16)
    return report(lambda z, indices, x, _: asc.adv.extract(z, indices, x, 1), *operands)


@breaks(topk.OPTION_APPLIES)
@pytest.mark.parametrize("small", [0, 1])
def test_topk_options_that_do_not_apply(small):
    def body(z, indices, x, finished, temp):
        tiling = topk.tiling_for(32, 1, 1, 4, False, small, True)
        options = Fields(
            algo=topk.TopKAlgo.MERGE_SORT, order=0 if small else topk.TopKOrder.SMALLEST
        )
        finished = finished if small else None
        topk.topk(z, indices, x, None, finished, 1, tiling, ROW, True, small, temp, options)

    operands = out(8), out(8, np.int32), np.arange(32, dtype=F32), np.int8([1]), SCRATCH
    found, (z, indices, *_) = in_ub(body, *operands, part=NEW)
    assert z[0] == indices[0] == 31
    return found


@breaks(dequant.COUNTS_ALL)
def test_dequant_on_3510_ignores_its_count():
    def body(z, x, scales, temp):
        dequant.dequant(z, x, scales, None, temp, 8)

    found, (z, *_) = in_ub(body, out(16), np.ones(16, np.int32), np.ones(8, F32), SCRATCH, part=NEW)
    assert z.all()
    return found


@breaks(dequant.NO_OFFSET)
def test_dequantize_has_no_offset():
    settings = Fields(m=1, n=8), Fields(has_offset=True)
    return report(lambda z, x, _: dequant.dequantize(z, x, 2.0, *settings), part=NEW)


def restore(shapes, transposed, part):
    def body(z, x, scales, offsets, temp):
        dequant.antiquant(z, x, scales, offsets, 32, shapes, transposed, temp)

    operands = np.ones(1024, np.int8), np.arange(64, dtype=F16), out(64, F16), SCRATCH
    return in_ub(body, out(1024, F16), *operands, part=part)


@breaks(dequant.ONE_GROUP)
@both
def test_weights_with_an_offset_have_one_group(part):
    found, (z, *_) = restore(Fields(scale_height=2), False, part)
    assert_array_equal(z, np.tile(np.arange(32), 32))
    return found


@breaks(dequant.WIDTH_IS_N)
def test_the_width_of_transposed_offsets():
    return restore(Fields(offset_height=32, offset_width=1), True, NEW)[0]


@breaks(rmsnorm.SHORT_TAIL)
def test_rmsnorm_of_only_a_tail():
    tiling = Fields(b_length=1, s_length=2, h_length=8, original_h_length=8)
    tiling.tail_bsh_length, tiling.tail_bs_length = 16, 2
    return report(lambda z, x, temp: asc.adv.rmsnorm(z, x, x, 0, tiling, temp), part=NEW)


@breaks(welford.EMPTY_TAIL)
def test_a_tail_without_samples():
    para = Fields(rn_length=1, ab_length=16, head_count_length=8, tail_count_length=8)
    para.ab_rec = para.r_rec = 1 / 8

    def body(mean, variance, x, temp):
        welford.welford_finalize((mean, variance), (x, x), None, para, False, temp)

    assert_allclose(results(body, out(8), out(8), np.arange(16, dtype=F32), part=NEW)[0][0], 3.5)
    return report(body)


@breaks(layernorm.REUSE_APART)
def test_a_gradient_in_place_of_a_reused_source():
    def body(dy, normal, x, ones, temp):
        tiling = tilings.gradient_tiling([1, 2, 8, 8], 512, 4, True)
        layernorm.layernorm_grad((dy, normal), dy, x, (ones, ones), ones, 0, tiling, temp, True)

    return report(body, part=NEW)


@breaks(calls.TILING_COVERS)
def test_a_layernorm_tiling_without_its_factors():
    def body(z, moment, x, temp):
        settings = Fields(a_length=1, r_length=8, r_length_with_padding=8), Fields(r_length=8)
        layernorm.layernorm_rstd(z, (moment, moment), x, (x, x), 0, *settings, Fields(), temp)

    return report(body, part=NEW)


@breaks(softmax.FRACTAL_HEIGHT)
def test_fractals_of_four_rows():
    def body(z, sums, maxima, x, temp):
        settings = shape_of(4, 16), softmax.Options(folded=True)
        softmax.softmax_of_shape(z, sums, maxima, x, Fields(), temp, *settings)

    return report(body, part=NEW)


@breaks(softmax.WHOLE_FRACTALS)
def test_a_gradient_in_fractals_sums_its_padding():
    def body(z, x, temp):
        shape = Fields(src_m=16, src_k=16, ori_src_m=16, ori_src_k=10)
        softmax.softmax_grad(z, x, x, Fields(), temp, True, shape, folded=True)

    return report(body)


@breaks(softmax.ADJUSTS_ND)
def test_adjusting_fractals():
    return report(
        lambda z, x, _: softmax.adjust_softmax_res(z, x, 0, 0.0, shape_of(16, 16), True), part=NEW
    )


@breaks(BASIC_BLOCK)
def test_the_front_of_a_gradient_on_no_basic_block():
    settings = True, shape_of(8, 40), False, True
    return report(lambda z, x, temp: softmax.softmax_grad(z, x, x, Fields(), temp, *settings))
