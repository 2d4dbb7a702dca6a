"""What the vendor's library does, where its reference pages say otherwise or nothing."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.scalar.control import SaturationMode, set_saturation_flag
from ascendkit.isa.vector import (
    arithmetic,
    compaction,
    comparisons,
    dequantisation,
    fills,
    gathers,
    interpolation,
    overlap,
    reduction_results,
    rules,
    selection,
    tensor_reductions,
    transposes,
)
from tests.support import BOTH_ARCHITECTURES, breaks, codes, gm, run, ub
from tests.vector.harness import BINARY, F16, F32, UNARY, Blank, in_ub, report_of, result

ZEROS, HALVES, INTS = np.zeros(512, F32), np.zeros(512, F16), np.arange(512, dtype=np.int32)
BYTES, OFFSETS = np.zeros(512, np.uint8), np.zeros(128, np.uint32)
RINT, SCALAR_MODE = asc.RoundMode.CAST_RINT, asc.SelMode.VSEL_TENSOR_SCALAR_MODE


def set_mask(lanes):
    asc.set_vector_mask(lanes, dtype=asc.float32, mode=asc.MaskMode.NORMAL)


def fill_masked(z):
    asc.duplicate(z, 1.0, 0, 1, 1, 8, is_set_mask=False)


def filled(body, part):
    """How many elements of its first tensor `body` fills, and its report."""
    report, (z, _) = in_ub(body, ZEROS, ZEROS, part=part)
    return np.count_nonzero(z), report


@breaks(rules.MODE_KNOWN)
def test_a_count_ends_counter_mode_only_on_2201():
    def body(z, other):
        asc.set_mask_count()
        asc.abs(other, other, 8)
        asc.duplicate(z, 1.0, 64, 2, 1, 8)
        asc.set_mask_norm()

    count, report = filled(body, "910B3")
    assert (count, codes(report)) == (128, [])
    count, report = filled(body, "950PR")
    assert count == 64
    return report


@pytest.mark.parametrize(
    ("between", "on_2201"),
    [(lambda x: asc.abs(x, x, 8), 64), (lambda x: asc.abs(x, x, 8, 1, UNARY()), 8)],
)
@breaks(rules.MASK_KNOWN)
def test_3510_keeps_the_mask_through_other_calls(between, on_2201):
    def body(z, other):
        set_mask(20)
        between(other)
        fill_masked(z)

    count, report = filled(body, "910B3")
    assert (count, codes(report)) == (on_2201, [])
    count, report = filled(body, "950PR")
    assert count == 20
    return report


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_bit_mask_stays_in_the_register(part):
    def body(z, other):
        asc.abs(other, other, [0b111, 0], 1, UNARY())
        fill_masked(z)

    count, report = filled(body, part)
    assert (count, codes(report)) == (3, [])


def test_a_comparison_on_2201_leaves_the_mask_alone():
    def body(z, x):
        set_mask(20)
        bits = x[256:].reinterpret_cast(asc.uint8)
        asc.compare(bits, x, x, asc.CMPMODE.LT, 64)
        asc.compare(bits[32:], x, x, asc.CMPMODE.LT, 8, 1, BINARY())
        fill_masked(z)

    count, report = filled(body, "910B3")
    assert (count, codes(report)) == (20, [])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: asc.brcb(x[64:], x, 1, asc.BrcbRepeatParams()),
        lambda x: asc.reduce_max(x[256:], x, x[384:], 100),
        lambda x: asc.gather(x[64:], x, x[128:].reinterpret_cast(asc.uint32), 0, 9),
        lambda x: asc.gather_mask(x[64:], x, 1, False, 0, asc.GatherMaskParams()),
        lambda x: asc.create_vec_index(x, 0, 20),
    ],
)
@breaks(rules.MASK_KNOWN)
def test_calls_that_leave_their_own_mask_on_2201(call):
    return filled(lambda z, x: (set_mask(20), call(x), fill_masked(z)), "910B3")[1]


@breaks(rules.NORMAL_MODE)
def test_a_search_with_a_count_in_counter_mode():
    return report_of(lambda z, x, work: (asc.set_mask_count(), asc.reduce_max(z, x, work, 200)))


OVERFLOWS = {
    "add": lambda z, x, wide: asc.add(z, x, x, 1),
    "muls": lambda z, x, wide: asc.muls(z, x, 2, 1, 1, UNARY()),
    "exp": lambda z, x, wide: asc.exp(z, x, 1),
    "cast": lambda z, x, wide: asc.cast(z, wide, RINT, 1),
    "add_relu_cast": lambda z, x, wide: asc.add_relu_cast(z, wide, wide, 1),
    "pair_reduce_sum": lambda z, x, wide: asc.pair_reduce_sum(z, x, 1, 2, 1, 1, 8),
    "reduce_sum": lambda z, x, wide: asc.reduce_sum(z, x, z[64:], 512),
}


@pytest.mark.parametrize("call", OVERFLOWS.values(), ids=OVERFLOWS)
@pytest.mark.parametrize(("saturates", "expected"), [(None, 65504), (False, np.inf)])
def test_float16_overflows_in_one_way(call, saturates, expected):
    def body(*tensors):
        if saturates is not None:
            set_saturation_flag(saturates, SaturationMode.FLOAT)
        call(*tensors)

    for part in BOTH_ARCHITECTURES:
        assert result(body, HALVES, HALVES + 40000, ZEROS + 80000, part=part)[0] == expected


def test_a_sum_saturates_at_each_level():
    values = F16([60000, 60000, -30000, 100])
    z = result(lambda z, x: asc.block_reduce_sum(z, x, 1, 4, 1, 1, 8), HALVES, values)
    assert z[0] == F16(65504) + (values[2] + values[3])


def test_nan_becomes_zero_in_float16_but_not_in_float32():
    def body(z):
        asc.sqrt(z, z, 1)

    assert result(body, F16([-1]))[0] == 0
    assert np.isnan(result(body, F32([-1]))[0])


def test_integers_saturate_and_casts_wrap_when_told_to():
    def body(z, x):
        set_saturation_flag(True, SaturationMode.INT)
        set_saturation_flag(False, SaturationMode.CAST)
        asc.cast(z, x, asc.RoundMode.CAST_NONE, 2)
        asc.muls(z[16:], z, 300, 2)

    z = result(body, np.zeros(32, np.int16), np.int32([65536 + 200, -5]), part="950PR")
    assert z[[0, 1, 16, 17]].tolist() == [200, -5, 32767, -1500]


@breaks(overlap.CHAINED_TYPE)
def test_int16_passed_between_repeats():
    shorts = np.ones(512, np.int16)
    return report_of(lambda z, x: asc.add(z, x, z, 128, 4, BINARY(1, 1, 1, 0, 8, 0)), *[shorts] * 2)


@breaks(rules.APART)
def test_float16_accumulated_into_its_own_bytes():
    return report_of(lambda z: asc.axpy(z, z.reinterpret_cast(asc.float16), 2, 64))


@breaks(arithmetic.LOGIC_ON_16_BITS)
def test_2201_counts_32_bit_logic_in_halves():
    report, (z, _) = in_ub(lambda z, x: asc.bitwise_or(z, x, x, 16), INTS * 0, INTS + 70000)
    assert z[:9].tolist() == [*range(70000, 70008), 0]
    return report


@breaks(arithmetic.SHIFT_FORWARDS)
def test_a_negative_shift_on_3510():
    return report_of(lambda x: asc.shift_left(x, x, -1, 8), INTS, part="950PR")


def test_2201_compares_integers_for_equality_whatever_the_mode():
    _, (z, _) = in_ub(lambda z, x: asc.compare_scalar(z, x, 2, asc.CMPMODE.LT, 64), BYTES, INTS)
    assert z[0] == 0b100


@breaks(comparisons.PARTIAL_REPEAT)
def test_3510_compares_a_partial_repeat():
    def body(z, x):
        asc.compare_scalar(z, x, 0, asc.CMPMODE.EQ, 68)

    report, (z, _) = in_ub(body, BYTES + 7, ZEROS, part="950PR")
    assert z[7:17].tolist() == [255, 15, *[0] * 7, 7]
    return report


@breaks(comparisons.UNSIGNED_BITS)
def test_signed_bytes_for_a_comparison_with_a_scalar():
    signed = BYTES.view(np.int8)
    return report_of(lambda z, x: asc.compare_scalar(z, x, 1, asc.CMPMODE.LT, 64), signed, ZEROS)


@breaks(comparisons.DOUBLE_EQUALITY)
def test_float64_ordered_against_a_scalar():
    def body(z, x):
        asc.compare_scalar(z, x, 1, asc.CMPMODE.LT, 32)

    return report_of(body, BYTES, np.zeros(32), part="950PR")


@breaks(comparisons.REGISTER_KNOWN)
def test_a_select_overwrites_the_compare_register():
    def body(z, bits):
        asc.compare(z, z, asc.CMPMODE.LT, 64, BINARY())
        asc.select(z, bits, z, 1.0, SCALAR_MODE, 64)
        asc.get_cmp_mask(bits[32:])

    return report_of(body, ZEROS, BYTES)


@breaks(rules.OWN_MASK)
def test_select_ignores_is_set_mask():
    def body(z, bits):
        asc.select(z, bits, z, 1.0, SCALAR_MODE, 5, 1, BINARY(), False)

    report, (z, _) = in_ub(body, ZEROS, BYTES)
    assert z.sum() == 5
    return report


def test_select_on_2201_waits_for_its_bits():
    def body(z, bits):
        asc.compare_scalar(bits, z, 1.0, asc.CMPMODE.GT, 64)
        asc.select(z, bits, z, 1.0, SCALAR_MODE, 64)

    assert result(body, ZEROS, BYTES).sum() == 64


@pytest.mark.parametrize(
    "reduce",
    [
        lambda z, x, work: asc.reduce_max(z, x, work, 256),
        lambda z, x, work: asc.reduce_min(z, x, work, 128, 2, 8, True),
        lambda z, x, work: asc.reduce_sum(z, x, work, 128, 2, 8),
    ],
)
def test_a_reduction_on_2201_orders_itself_before_a_store(reduce):
    def kernel(out):
        x = ub(asc.float16, 0, 512)
        asc.duplicate(x, 1.0, 512)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        reduce(x[256:], x, x[384:])
        asc.data_copy(gm(out), x[256:], 16)

    assert codes(run(kernel, HALVES.copy())) == []


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_an_index_counts_the_gaps_between_repeats(part):
    def body(z, x, work):
        asc.reduce_max(z, x, work, 8, 4, 2, True)

    z = result(body, ZEROS, F32(INTS == 35), ZEROS, part=part)
    assert z.view(np.uint32)[1] == 35


@breaks(tensor_reductions.INDEX_FITS)
def test_a_float16_index_past_16_bits():
    def body(z, x, work):
        asc.reduce_max(z, x, work, 70016, True)

    return report_of(body, HALVES, np.zeros(70016, F16), Blank(2048, F16))


def test_3510_starts_a_search_from_the_last_finite_number():
    def body(z, x):
        asc.reduce_max(z, x, z[64:], 100)

    assert result(body, ZEROS, ZEROS - np.inf)[0] == -np.inf
    assert result(body, ZEROS, ZEROS - np.inf, part="950PR")[0] == np.finfo(F32).min


def test_3510_adds_a_few_repeats_by_lane():
    values = np.zeros(256, F16)
    values[[0, 1, 128]] = 2048, 1, -2048

    def body(z, x):
        asc.reduce_sum(z, x, z[64:], 256)

    assert [result(body, HALVES, values, part=part)[0] for part in BOTH_ARCHITECTURES] == [0, 1]


@breaks(tensor_reductions.SUM_WORKSPACE)
def test_3510_stores_the_sums_of_many_repeats():
    def body(z, x, work):
        asc.reduce_sum(z, x, work, 640)

    ones = np.ones(640, F32)
    assert in_ub(body, ZEROS, ones, ZEROS, part="950PR")[1][2][:11].tolist() == [64] * 10 + [0]
    report, (z, *_) = in_ub(body, ZEROS, ones, Blank(8), part="950PR")
    assert z[0] == 640
    return report


def test_3510_sums_int16_into_int32():
    def body(z, x):
        asc.whole_reduce_sum(z, x, 128, 1, 1, 1, 8)

    assert result(body, INTS, np.full(128, 1000, np.int16), part="950PR")[0] == 128000


@breaks(gathers.GATHER_COUNT)
def test_a_gather_of_256_repeats():
    def body(z, x, offsets):
        asc.gather(z, x, offsets, 0, 16384)

    return report_of(body, Blank(16384), ZEROS, np.zeros(16384, np.uint32))


@breaks(gathers.OFFSETS_REACH)
def test_a_byte_beyond_16_bits_of_offset():
    operands = BYTES, np.zeros(70000, np.uint8), OFFSETS + 65536
    return report_of(lambda *t: asc.gather(*t, 0, 8), *operands, part="950PR")


@breaks(gathers.BYTES_BY_COUNT)
def test_bytes_gathered_under_a_mask():
    return report_of(lambda *t: asc.gather(*t, 0, 8, 1, 8), BYTES, BYTES, OFFSETS, part="950PR")


@breaks(compaction.PATTERN_STRIDE)
def test_a_pattern_stride_past_8_bits():
    params = asc.GatherMaskParams(1, 1, 8, 256)
    return report_of(lambda *t: asc.gather_mask(*t, False, 0, params), ZEROS, ZEROS, OFFSETS)


def test_2201_grows_a_ramp_by_rounded_additions():
    def body(z):
        asc.create_vec_index(z, 2047, 64)

    assert_array_equal(result(body, HALVES, part="950PR")[:64], F16(np.arange(2047, 2111)))
    first = F16(np.arange(2047, 2063))
    blocks = np.add.accumulate([first, *[np.full(16, 16, F16)] * 3], dtype=F16)
    assert_array_equal(result(body, HALVES)[:64], blocks.ravel())


@breaks(transposes.TILE_SHAPE)
def test_a_tile_with_the_default_shape():
    def body(z, x, work):
        asc.transpose(z, x, work, asc.TransposeParamsExt())

    return report_of(body, HALVES, HALVES, BYTES)


@breaks(transposes.HALVES_OF_BYTES)
def test_a_high_half_of_float16():
    def body(z, x):
        rows = [[each[16 * row :] for row in range(16)] for each in (z, x)]
        asc.trans_data_to_5hd(*rows, asc.TransDataTo5HDParams(dst_high_half=True))

    return report_of(body, HALVES, HALVES)


def test_a_table_of_addresses_is_packed_in_place():
    def body(sources, targets, z, x):
        for row in range(16):
            targets.set_value(row, z[16 * row :].get_phy_addr())
            sources.set_value(row, x[16 * row :].get_phy_addr())
        asc.trans_data_to_5hd(targets, sources, asc.TransDataTo5HDParams())

    table = result(body, *[np.zeros(16, np.uint64)] * 2, HALVES, HALVES)
    assert_array_equal(table[:4].view(np.uint16), (2 * 128 + 1024) // 32 + np.arange(16))


def counting(call):
    def body(*tensors):
        asc.set_mask_count()
        call(*tensors)
        asc.set_mask_norm()

    return body


@breaks(rules.TOTAL_IN_A_LIST)
def test_2201_turns_a_plain_total_into_bits():
    plain = counting(lambda z, _: asc.duplicate(z, 1.0, 100, 1, 1, 8))
    listed = counting(lambda z, _: asc.duplicate(z, 1.0, [100, 0], 1, 1, 8))
    for body, part in ((plain, "950PR"), (listed, "910B3")):
        count, report = filled(body, part)
        assert (count, codes(report)) == (100, [])
    return filled(plain, "910B3")[1]


@breaks(rules.OWN_MASK)
def test_3510_compares_by_its_own_number_of_lanes():
    def compare(mask):
        def body(bits, x):
            set_mask(16)
            asc.compare(bits, x, x, asc.CMPMODE.EQ, mask, 1, BINARY(), is_set_mask=False)

        return in_ub(body, BYTES, ZEROS, part="950PR")

    report, (bits, _) = compare([0, 0])
    assert (list(bits[:3]), codes(report)) == ([255, 255, 0], [])
    report, (bits, _) = compare(8)
    assert list(bits[:3]) == [255, 0, 0]
    return report


@breaks(selection.ODD_REPEAT)
def test_3510_selects_an_odd_last_repeat_whole():
    def select(total):
        body = counting(
            lambda z, bits, x: asc.select(z, bits, x, 0.0, SCALAR_MODE, total, 1, BINARY())
        )
        return report_of(body, ZEROS, BYTES, ZEROS, part="950PR")

    assert codes(select(100)) == codes(select(192)) == []
    return select(130)


@breaks(tensor_reductions.INDEX_OF_TOTAL)
def test_3510_leaves_gaps_out_of_an_index_in_counter_mode():
    x = ZEROS.copy()
    x[130] = 1
    body = counting(lambda z, x, work: asc.reduce_max(z, x, work, [128, 0], 1, 16, True))
    assert result(body, ZEROS, x, ZEROS).view(np.uint32)[1] == 130
    report, (z, *_) = in_ub(body, ZEROS, x, ZEROS, part="950PR")
    assert z.view(np.uint32)[1] == 66
    return report


def test_3510_keeps_only_the_sum_of_a_call_with_a_count():
    def body(z, x, work):
        asc.reduce_sum(z, x, work, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.reduce_sum(z, x, work, 64, 1, 8)
        assert reduction_results.get_reduce_repeat_sum_spr(asc.float32) == 8

    assert result(body, ZEROS, ZEROS + 1, ZEROS, part="950PR")[0] == 64


@pytest.mark.parametrize(
    ("call", "dtype", "x", "y", "on_2201", "on_3510"),
    [
        (asc.add_relu_cast, np.int16, 30000, 30000, 127, 0),
        (asc.sub_relu_cast, F16, 100.5, -0.01, 101, 100),
        (asc.mul_cast, F16, 100.625, 1 - 2**-10, 101, 100),
    ],
)
def test_3510_combines_in_the_type_of_the_sources(call, dtype, x, y, on_2201, on_3510):
    operands = np.zeros(32, np.int8), np.full(32, x, dtype), np.full(32, y, dtype)
    for part, expected in (("910B3", on_2201), ("950PR", on_3510)):
        assert result(lambda z, x, y: call(z, x, y, 32), *operands, part=part)[0] == expected


@breaks(rules.WIDE_BY_COUNT)
def test_a_fused_conversion_of_int64_has_no_mask():
    wide = np.zeros(32, np.int64)
    params = BINARY(1, 1, 1, 4, 8, 8)
    return report_of(lambda z, x: asc.mul_cast(z, x, x, 32, 1, params), INTS, wide, part="950PR")


@pytest.mark.parametrize(("part", "kept"), [("910B3", False), ("950PR", True)])
def test_add_deq_relu_spoils_its_sources_on_2201(part, kept):
    def body(z, x, y):
        asc.set_deq_scale(0.5)
        asc.add_deq_relu(z, x, y, 64)

    _, (z, x, y) = in_ub(body, HALVES, INTS, INTS, part=part)
    assert_array_equal(z[:64], INTS[:64])
    for source in (x, y):
        assert (source[:64] == INTS[:64]).any() == kept
        assert_array_equal(source[64:], INTS[64:])


def test_a_cast_from_float64_overflows_and_flushes():
    x = np.array([1e300, -1e300, 1e-40, 1.5])
    z = result(lambda z, x: asc.cast(z, x, RINT, 4), ZEROS, x, part="950PR")
    assert_array_equal(z[:4], [np.inf, -np.inf, 0, 1.5])


@pytest.mark.parametrize("calls", [[(16, True)], [(128, False), (128, True)]])
@breaks(dequantisation.WHOLE_REPEATS_OF_DST)
def test_3510_dequantises_whole_repeats(calls):
    def body(z, x):
        asc.set_deq_scale(1.0, 0, False)
        for count, high in calls:
            asc.cast_deq(z, x, count, False, high)
            asc.pipe_barrier(asc.PipeID.PIPE_V)

    operands = BYTES, np.zeros(128, np.int16)
    assert codes(report_of(body, *operands)) == []
    return report_of(body, *operands, part="950PR")


@breaks(fills.FIRST_BLOCK)
def test_2201_needs_a_whole_block_to_start_a_ramp():
    assert codes(report_of(lambda z: asc.create_vec_index(z, 0.0, 8, 1, 1, 8))) == []
    return report_of(lambda z: asc.create_vec_index(z, 0.0, 7, 1, 1, 8))


def interpolate(columns=1, pitch=128, weights=64, shared=False, wrap=lambda call: call):
    def body(z, x, offsets, w, work):
        w = x if shared else w
        asc.bilinear_interpolation(z, x, offsets, w, 128, columns, False, 1, pitch, 2, work)

    operands = np.zeros(8192, F16), HALVES, np.zeros(512, np.uint32), np.zeros(weights, F16)
    return report_of(wrap(body), *operands, Blank(90000, np.uint8))


@pytest.mark.parametrize("shape", [{"columns": 32}, {"pitch": 4096}])
@breaks(interpolation.ROW_STRIDES)
def test_2201_keeps_the_distance_between_rows_in_8_bits(shape):
    assert codes(interpolate(columns=31, pitch=4080)) == []
    return interpolate(**shape)


@breaks(interpolation.WHOLE_GROUPS)
def test_2201_spreads_at_most_255_groups_of_weights():
    return interpolate(weights=2048)


@breaks(interpolation.SOURCES_APART)
def test_weights_among_the_interpolated_blocks():
    return interpolate(shared=True)


@breaks(interpolation.NOT_COUNTING)
def test_an_interpolation_in_counter_mode():
    return interpolate(wrap=counting)


@breaks(gathers.GATHER_TOTAL)
def test_3510_gathers_at_most_255_repeats_in_counter_mode():
    total = 255 * 64 + 1
    body = counting(lambda z, x, offsets: asc.gather(z, x, offsets, 0, total, 1, 8))
    return report_of(body, Blank(total), ZEROS, np.zeros(total, np.uint32), part="950PR")


@breaks(gathers.BASE_ALIGNED)
def test_3510_rounds_the_base_of_a_gather_on_its_own():
    def body(z, x, offsets):
        asc.gather(z, x, offsets, 2, 8)

    assert codes(report_of(body, ZEROS, ZEROS, OFFSETS + 2)) == []
    return report_of(body, ZEROS, ZEROS, OFFSETS + 2, part="950PR")


@breaks(compaction.COUNT_IS_KEPT)
def test_3510_forgets_how_many_elements_were_kept():
    def body(z, x):
        assert asc.gather_mask(z, x, 1, False, 0, asc.GatherMaskParams()) == 32
        assert asc.get_gather_mask_remain_count() == 0

    return report_of(body, part="950PR")


@breaks(transposes.FEW_CHANNELS)
def test_channels_are_counted_in_8_bits():
    params = transposes.TransposeParamsExt(1, 256, 1, 16, asc.TransposeType.TRANSPOSE_NCHW2NHWC)
    image, work = np.zeros(4096, F16), Blank(258 * 512, np.uint8)
    return report_of(lambda z, x, work: asc.transpose(z, x, work, params), image, image, work)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_the_sum_of_add_deq_relu_wraps(part):
    def body(z, x, y):
        asc.set_deq_scale(1.0)
        asc.add_deq_relu(z, x, y, 8)

    large = np.full(8, 2**30, np.int32)
    assert result(body, HALVES + 1, large, large, part=part)[0] == 0
