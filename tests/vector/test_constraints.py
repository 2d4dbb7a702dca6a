import numpy as np

from ascendkit import asc
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import SUPPORTED_TYPE
from ascendkit.isa.memory.operands import OWNED
from ascendkit.isa.vector import (
    arithmetic,
    casts,
    compaction,
    comparisons,
    gathers,
    masks,
    moves,
    overlap,
    rules,
    selection,
    transposes,
)
from ascendkit.isa.vector import tensor_reductions as totals
from tests.support import breaks, codes, gm, run
from tests.vector.harness import BINARY, F16, F32, UNARY, Blank, codes_of, report_of

FLOATS, HALVES, INTS = np.ones(512, F32), np.ones(512, F16), np.ones(512, np.int32)
BYTES, OFFSETS = np.zeros(8192, np.uint8), np.zeros(64, np.uint32)
ORDER = asc.TransposeType


@breaks(rules.IN_UB)
def test_a_global_operand():
    return run(lambda x: asc.abs(gm(x), gm(x), 8), FLOATS.copy())


@breaks(OWNED)
def test_a_freed_block_among_sixteen():
    def kernel():
        queue = asc.TQue(asc.TPosition.VECCALC, 1)
        asc.TPipe().init_buffer(queue, 2, 512)
        kept, freed = queue.alloc_tensor(asc.half), queue.alloc_tensor(asc.half)
        queue.free_tensor(freed)
        blocks = [kept[16 * i :] for i in range(16)]
        asc.trans_data_to_5hd(blocks, [*blocks[:15], freed], asc.TransDataTo5HDParams())

    return run(kernel)


@breaks(SAME_TYPE)
def test_mixed_sources():
    return report_of(lambda x, y: asc.add(x, x, y, 8), FLOATS, HALVES)


@breaks(SUPPORTED_TYPE)
def test_a_type_that_only_3510_divides():
    assert codes_of(lambda x: asc.div(x, x, x, 8), INTS, part="950PR") == []
    return report_of(lambda x: asc.div(x, x, x, 8), INTS)


@breaks(SUPPORTED_TYPE)
def test_a_conversion_that_needs_two_steps():
    return report_of(lambda z, x: asc.cast(z, x, asc.RoundMode.CAST_RINT, 8), BYTES, FLOATS)


@breaks(rules.COUNT)
def test_a_negative_count():
    return report_of(lambda x: asc.abs(x, x, -1))


def test_a_huge_count_ends_the_launch_at_once():
    assert codes(report_of(lambda x: asc.abs(x, x, 2**30))) == ["out-of-bounds"]


def test_nothing_to_do_is_no_fault():
    def body(x):
        asc.abs(x, x, 0)
        asc.abs(x, x, 0, 1, UNARY())
        asc.abs(x, x, 64, 0, UNARY())

    assert codes_of(body) == []


@breaks(rules.REPEATS)
def test_too_many_repeats():
    return report_of(lambda x: asc.abs(x, x, 64, 256, UNARY()))


@breaks(rules.MASK)
def test_a_mask_for_half_on_float():
    return report_of(lambda x: asc.abs(x, x, 128, 1, UNARY()))


@breaks(rules.COUNT_ONLY)
def test_bytes_with_a_mask():
    return report_of(lambda x: asc.add(x, x, x, 64, 1, BINARY()), BYTES, part="950PR")


@breaks(rules.BLOCK_STRIDE)
def test_a_binary_block_stride():
    return report_of(lambda z, x: asc.add(z, x, x, 8, 1, BINARY(1, 256)))


@breaks(rules.LONG_BLOCK_STRIDE)
def test_a_unary_block_stride():
    assert codes_of(lambda z, x: asc.abs(z, x, 8, 1, UNARY(1, 256))) == []
    return report_of(lambda z, x: asc.abs(z, x, 8, 1, UNARY(1, 65536)))


@breaks(rules.REPEAT_STRIDE)
def test_a_repeat_stride():
    return report_of(lambda z, x: asc.abs(z, x, 8, 1, UNARY(1, 1, 256)))


@breaks(rules.LONG_REPEAT_STRIDE)
def test_a_reductions_repeat_stride():
    return report_of(lambda z, x: asc.whole_reduce_sum(z, x, 8, 1, 1, 1, 65536))


@breaks(moves.REPEAT_SIZE)
def test_a_copys_repeat_size():
    return report_of(lambda z, x: asc.copy(z, x, 8, 1, asc.CopyRepeatParams(1, 1, 4096, 8)))


@breaks(rules.DISTINCT_BLOCKS)
def test_all_blocks_written_to_one():
    assert codes_of(lambda z, x: asc.abs(z, x, 8, 2, UNARY(0, 0, 1, 1))) == []
    return report_of(lambda z, x: asc.abs(z, x, 9, 1, UNARY(0)))


@breaks(overlap.WHOLE_OVERLAP)
def test_a_source_one_block_ahead():
    assert codes_of(lambda x: asc.abs(x, x[64:], 256)) == []
    assert codes_of(lambda x: asc.abs(x, x[8:], 64, 2, UNARY(2, 2, 16, 16))) == []
    return report_of(lambda x: asc.abs(x, x[8:], 64))


@breaks(overlap.INDEPENDENT_REPEATS)
def test_a_source_one_repeat_behind():
    return report_of(lambda x: asc.abs(x[64:], x, 128))


@breaks(overlap.INDEPENDENT_REPEATS)
def test_accumulating_through_src0():
    return report_of(lambda z, x: asc.add(z, z, x, 64, 2, BINARY(1, 1, 1, 0, 0, 8)))


@breaks(rules.APART)
def test_broadcasting_in_place():
    return report_of(lambda x: asc.brcb(x, x, 1, asc.BrcbRepeatParams()))


@breaks(masks.MODE_RESTORED)
def test_ending_in_counter_mode():
    return report_of(lambda x: asc.set_mask_count())


@breaks(arithmetic.SHIFT_DISTANCE)
def test_a_long_shift():
    return report_of(lambda x: asc.shift_right(x, x, 33, 8), INTS)


@breaks(casts.ROUND_MODE)
def test_rounding_what_is_exact():
    return report_of(lambda z, x: asc.cast(z, x, asc.RoundMode.CAST_RINT, 8), FLOATS, HALVES)


@breaks(casts.NAMES_ITS_ROUNDING)
def test_an_unnamed_rounding_on_3510():
    def body(z, x):
        asc.cast(z, x, asc.RoundMode.CAST_NONE, 8)

    report = report_of(body, FLOATS, INTS, part="950PR")
    assert not report.errors
    return report


@breaks(casts.SCALE_IS_SET)
def test_no_scale():
    return report_of(lambda z, x: asc.cast(z, x, asc.RoundMode.CAST_NONE, 8), HALVES, INTS)


@breaks(comparisons.WHOLE_REPEATS)
def test_comparing_a_tail():
    return report_of(lambda z, x: asc.compare(z, x, x, asc.CMPMODE.LT, 100), BYTES, FLOATS)


@breaks(comparisons.INTEGER_EQUALITY)
def test_ordering_integers():
    return report_of(lambda z, x: asc.compare_scalar(z, x, 0, asc.CMPMODE.LT, 64), BYTES, INTS)


@breaks(selection.MODE_MATCHES)
def test_a_scalar_in_tensor_mode():
    mode = asc.SelMode.VSEL_TENSOR_TENSOR_MODE
    return report_of(lambda x, bits: asc.select(x, bits, x, 0.0, mode, 64), FLOATS, BYTES)


@breaks(totals.WORKSPACE)
def test_no_room_for_the_second_round():
    return report_of(
        lambda z, x, work: asc.reduce_max(z, x, work, 128, True), *[FLOATS] * 2, Blank(8)
    )


@breaks(gathers.OFFSETS_ALIGNED)
def test_indices_for_offsets():
    return report_of(lambda *t: asc.gather(*t, 0, 8), FLOATS, FLOATS, OFFSETS + 1)


@breaks(gathers.OFFSETS_DISTINCT)
def test_scattering_to_one_place():
    return report_of(lambda *t: asc.scatter(*t, 0, 8), FLOATS, FLOATS, OFFSETS, part="950PR")


@breaks(compaction.PATTERN)
def test_an_eighth_pattern():
    return report_of(lambda z, x: asc.gather_mask(z, x, 8, False, 0, asc.GatherMaskParams()))


@breaks(compaction.REPEAT_COUNT)
def test_too_many_repeats_to_pack():
    return report_of(lambda z, x: asc.gather_mask(z, x, 1, 0, 0, asc.GatherMaskParams(1, 65536)))


@breaks(transposes.TILE_TYPE)
def test_a_tile_of_floats():
    return report_of(lambda z, x: asc.transpose(z, x))


@breaks(transposes.KNOWN_ORDER)
def test_an_order_that_the_instruction_lacks():
    params = asc.TransposeParamsExt(transpose_type=ORDER.TRANSPOSE_NZ2ND_0213)
    return report_of(lambda *t: asc.transpose(*t, params), HALVES, HALVES, BYTES)


@breaks(transposes.IMAGE_SHAPE)
def test_a_plane_that_ends_within_a_block():
    params = asc.TransposeParamsExt(1, 2, 3, 3, ORDER.TRANSPOSE_NCHW2NHWC)
    return report_of(lambda *t: asc.transpose(*t, params), HALVES, HALVES, BYTES)


@breaks(transposes.SIXTEEN_BLOCKS)
def test_eight_blocks():
    return report_of(
        lambda z, x: asc.trans_data_to_5hd([z] * 8, [x] * 8, asc.TransDataTo5HDParams())
    )
