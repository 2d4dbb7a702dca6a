import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.vector import dequantisation
from tests.support import breaks
from tests.vector.harness import F16, UNARY, Blank, random, report_of, result

SOURCE = random(128, np.int16, low=-700, high=700)
BYTES = np.full(256, 99, np.int8)


@pytest.mark.parametrize("high", [False, True])
def test_each_block_fills_half_of_a_block(high):
    def body(z, x):
        asc.set_deq_scale(0.25, -3, True)
        asc.cast_deq(z, x, 128, False, high)

    halves = result(body, BYTES, SOURCE).reshape(8, 2, 16)
    assert_array_equal(halves[:, int(high)].ravel(), (np.rint(SOURCE / 4) - 3).clip(-128, 127))
    assert (halves[:, 1 - high] == 99).all()


def test_a_table_has_a_setting_for_each_lane_of_a_block():
    scales, offsets = np.arange(1, 17) / 16, np.arange(16)

    def body(z, x, table):
        asc.set_deq_scale(table, asc.VdeqInfo(scales, offsets, [False] * 16))
        asc.cast_deq(z, x, 32, 1, UNARY(dst_blk_stride=2), half_block=False)

    blocks = result(body, BYTES.view(np.uint8), SOURCE, Blank(16, np.uint64)).reshape(8, 32)
    expected = np.rint(SOURCE[:32].reshape(2, 16) * scales) + offsets
    assert_array_equal(blocks[:4:2, :16], expected.clip(0, 255))


def test_the_scale_keeps_ten_bits_of_fraction():
    def body(z, x):
        asc.set_deq_scale(0.5 + 2**-12, 0, True)
        asc.cast_deq(z, x, 1, is_vec_deq=False, half_block=False)

    assert result(body, BYTES, np.int16([1]))[0] == 0


def test_int32_is_scaled_into_float16():
    def body(z, x):
        asc.set_deq_scale(0.5)
        asc.cast_deq(z, x, 128)

    assert_array_equal(result(body, np.zeros(128, F16), SOURCE.astype(np.int32)), SOURCE / 2)


@breaks(dequantisation.SCALE_MATCHES)
def test_one_scale_where_a_table_is_read():
    def body(z, x):
        asc.set_deq_scale(0.5, 0, True)
        asc.cast_deq(z, x, 128)

    return report_of(body, BYTES, SOURCE)
