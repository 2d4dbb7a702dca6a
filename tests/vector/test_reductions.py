import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ascendkit import asc
from tests.support import BOTH_ARCHITECTURES
from tests.vector.harness import F16, F32, Blank, codes_of, random, result

ORDER = asc.ReduceOrder
X = np.rint(random(256, seed=1, low=-30, high=30))
ROWS = X.reshape(4, 64)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("dtype", [F16, F32])
@pytest.mark.parametrize("count", [1, 63, 200, 9000])
def test_totals_agree_with_numpy(count, dtype, part):
    def body(z, x, work):
        asc.reduce_max(z, x, work, count, True)
        asc.reduce_min(z[2:], x, work, count=count, cal_index=True)
        asc.reduce_sum(z[4:], x, work, count)
        asc.reduce_max(z[6:], x, work, count)

    x = np.rint(random(count, dtype, seed=count))
    got = result(body, np.zeros(16, dtype), x, Blank(512, dtype), part=part)
    indices = got.view(f"u{got.itemsize}")
    assert (got[0], indices[1]) == (x.max(), x.argmax())
    assert (got[2], indices[3]) == (x.min(), x.argmin())
    assert got[4] == x.astype(float).sum()
    assert got[6:8].tolist() == [x.max(), 0]


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_totals_with_a_mask_take_more_than_255_repeats(part):
    def body(z, x, work):
        asc.reduce_sum(z, x, work, 5, 300, 1)
        asc.reduce_min(z[2:], x, work, mask=[0b110, 0], repeat_time=300, src_rep_stride=1)

    x = random(2400).reshape(300, 8)
    got = result(body, np.zeros(8, F32), x, Blank(1024), part=part)
    assert_allclose(got[[0, 2]], [x[:, :5].sum(dtype=float), x[:, 1:3].min()], rtol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "count", "with_index", "elements"),
    [
        (F16, 8320, True, 176),
        (F16, 32640, True, 544),
        (F16, 65408, True, 1056),
        (F16, 512, True, 32),
        (F16, 65408, False, 1024),
        (F32, 8320, True, 288),
    ],
)
def test_the_workspace_is_that_of_the_api_references_examples(dtype, count, with_index, elements):
    def body(z, x, work):
        asc.reduce_max(z, x, work, count, with_index)

    z, x, block = np.zeros(16, dtype), np.zeros(count, dtype), 32 // np.dtype(dtype).itemsize
    assert codes_of(body, z, x, Blank(elements, dtype)) == []
    assert "out-of-bounds" in codes_of(body, z, x, Blank(elements - block, dtype))
    assert codes_of(body, z, x, Blank(block, dtype), part="950PR") == []


@pytest.mark.parametrize("order", ORDER)
def test_each_order_of_value_and_index(order):
    got = result(
        lambda z, x: asc.whole_reduce_max(z, x, 50, 4, 1, 1, 8, order), np.zeros(8, F32), X
    )
    values, lanes = ROWS[:, :50].max(axis=1).view(np.uint32), ROWS[:, :50].argmax(axis=1)
    columns = {
        ORDER.ORDER_VALUE_INDEX: (values, lanes),
        ORDER.ORDER_INDEX_VALUE: (lanes, values),
        ORDER.ORDER_ONLY_VALUE: (values,),
        ORDER.ORDER_ONLY_INDEX: (lanes,),
    }[order]
    expected = np.stack(columns, axis=1).ravel()
    assert_array_equal(got.view(np.uint32)[: expected.size], expected)


def test_a_dead_lane_never_wins():
    x = np.full(64, np.inf, F32)
    got = result(lambda z, x: asc.whole_reduce_min(z, x, [8, 0], 1, 1, 1, 8), np.zeros(8, F32), x)
    assert got.view(np.uint32)[1] == 3


def test_row_sums_land_at_their_stride():
    def body(z, x):
        asc.whole_reduce_sum(z, x, 64, 4, 2, 1, 8)
        asc.repeat_reduce_sum(z[1:], x, 4, 10, 0, 1, 2, 8)

    got = result(body, np.zeros(8, F32), X)
    assert_array_equal(got[0::2], ROWS.sum(axis=1))
    assert_array_equal(got[1::2], ROWS[:, :10].sum(axis=1))


def test_sums_are_binary_trees():
    x = np.array([2048, 0, 1, 1, 1, 0, 0, 0] + [0] * 8, F16)
    got = result(lambda z, x: asc.block_reduce_sum(z, x, 1, 16, 1, 1, 8), np.zeros(16, F16), x)
    assert got[0] == 2052  # In order, each 1 would be lost to rounding.


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize(
    ("call", "fold", "group", "neutral"),
    [
        (asc.block_reduce_sum, np.sum, 8, 0),
        (asc.block_reduce_max, np.max, 8, -np.inf),
        (asc.block_reduce_min, np.min, 8, np.inf),
        (asc.pair_reduce_sum, np.sum, 2, 0),
    ],
)
@pytest.mark.parametrize("bits", [2**64 - 1, 2**32 - 1, 0xFF00_00FF_FF00])
def test_groups_and_what_a_dead_group_gives(call, fold, group, neutral, bits, part):
    got = result(
        lambda z, x: call(z, x, 4, [bits, 0], 1, 1, 8), np.full(256 // group, 99, F32), X, part=part
    )
    live = np.array([bits >> lane & 1 for lane in range(0, 64, group)], bool)
    dead = 99 if part == "910B3" else neutral
    expected = np.where(live, fold(ROWS.reshape(4, -1, group), axis=2), dead)
    assert_array_equal(got, expected.ravel())


@pytest.mark.parametrize(("count", "codes"), [(10, []), (11, ["uninitialized-read"])])
def test_a_reduction_takes_in_only_its_live_lanes(count, codes):
    def body(z, x, work):
        asc.duplicate(x, 1, 10)
        asc.reduce_max(z, x, work, count)

    assert codes_of(body, np.zeros(8, F32), Blank(64), Blank(64)) == codes
