import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import Device, asc
from tests.support import ub
from tests.vector.harness import F16, F32, Blank, codes_of, random, result

TO_5HD, ORDER = asc.TransDataTo5HDParams, asc.TransposeType
X = random(256)
PERMUTATION = np.random.default_rng(1).permutation(128).astype(np.uint32)


def test_gather_counts_bytes_from_the_base():
    got = result(lambda *t: asc.gather(*t, 32, 128), np.zeros(128, F32), X, PERMUTATION * 4)
    assert_array_equal(got, X[8 + PERMUTATION])


def test_gather_with_a_mask_and_a_stride():
    got = result(lambda *t: asc.gather(*t, 0, 8, 2, 1), np.zeros(16, F32), X, PERMUTATION * 4)
    assert_array_equal(got, X[PERMUTATION.reshape(2, 64)[:, :8]].ravel())


def test_scatter_is_the_inverse_and_exists_only_on_3510():
    def body(z, x, offsets):
        asc.scatter(z, x, offsets, 0, 128)

    operands = np.zeros(128, F32), X, PERMUTATION * 4
    assert_array_equal(result(body, *operands, part="950PR")[PERMUTATION], X[:128])
    assert codes_of(body, *operands) == ["unsupported"]


def test_gatherb_moves_blocks():
    x, blocks = np.arange(1024, dtype=np.uint32), PERMUTATION[:16]
    got = result(
        lambda *t: asc.gatherb(*t, 2, asc.GatherRepeatParams()), x[:128] * 0, x, blocks * 32
    )
    assert_array_equal(got, x.reshape(-1, 8)[blocks].ravel())


@pytest.mark.parametrize(
    ("offset", "codes"), [(0, []), (32, ["uninitialized-read"]), (256, ["out-of-bounds"])]
)
def test_gather_touches_only_what_its_offsets_name(offset, codes):
    def body(z, x, offsets):
        asc.duplicate(x, 1, 8)
        asc.gather(z, x, offsets, 0, 8)

    assert codes_of(body, X, Blank(64), np.full(8, offset, np.uint32)) == codes


def test_a_timing_only_run_needs_no_offsets():
    def kernel():
        x, offsets = ub(asc.float32, 0, 4096), ub(asc.uint32, 16384, 2048)
        asc.gather(x[2048:], x, offsets, 0, 2048)
        asc.gather_mask(x, x, offsets, False, 0, asc.GatherMaskParams(1, 4, 8, 0))

    times = []
    for timing_only in (True, False):
        with Device(check="off", timing_only=timing_only) as device:
            asc.jit(kernel)[1]()
        times.append(device.launches[0].time_us)
    assert times[0] == pytest.approx(times[1], rel=0.05)


def test_gather_mask_gives_the_api_references_example():
    def body(x):
        assert asc.gather_mask(x, x, 2, False, 0, asc.GatherMaskParams(1, 4, 8, 0)) == 128
        assert asc.get_gather_mask_remain_count() == 128

    assert result(body, np.arange(1, 257, dtype=np.uint32))[:128].tolist() == [*range(2, 257, 2)]


def test_gather_mask_with_a_pattern_in_counter_mode():
    def body(z, x, pattern):
        assert asc.gather_mask(z, x, pattern, True, 70, asc.GatherMaskParams(1, 2, 4, 0)) == 70

    got = result(body, np.zeros(72, F32), X, np.full(8, 0x99999999, np.uint32))
    kept = [start + lane for start in (0, 32) for lane in range(70) if lane % 4 in (0, 3)]
    assert_array_equal(got[:70], X[kept])


def test_transpose_in_place():
    x = random(256, F16)
    assert_array_equal(result(lambda x: asc.transpose(x, x), x), x.reshape(16, 16).T.ravel())


@pytest.mark.parametrize(
    ("order", "shape", "axes"),
    [
        (ORDER.TRANSPOSE_NCHW2NHWC, (2, 3, 2, 8), (0, 2, 3, 1)),
        (ORDER.TRANSPOSE_NHWC2NCHW, (2, 2, 8, 3), (0, 3, 1, 2)),
    ],
)
def test_images_change_their_order_of_axes(order, shape, axes):
    x, params = random(96).reshape(shape), asc.TransposeParamsExt(2, 3, 2, 8, order)
    got = result(lambda *t: asc.transpose(*t, params), x * 0, x, Blank(4096, np.uint8))
    assert_array_equal(got, x.transpose(axes).ravel())


@pytest.mark.parametrize("form", ["tensors", "addresses", "table"])
def test_nchw_to_5hd_as_the_api_reference_sets_it_up(form):
    def body(z, x, table):
        sides = [z[16 * i :] for i in range(16)], [x[64 * i :] for i in range(16)]
        if form != "tensors":
            sides = [[block.get_phy_addr() for block in side] for side in sides]
        if form == "table":
            for place, address in enumerate(sides[0] + sides[1]):
                table.set_value(place, address)
            sides = table, table[16:]
        asc.trans_data_to_5hd(*sides, TO_5HD(False, False, 4, 16, 1))

    x = random(1024, F16)
    assert_array_equal(result(body, x * 0, x, Blank(32, np.uint64)), x.reshape(16, 64).T.ravel())


@pytest.mark.parametrize("rows", [range(16), [3, 1, 2, 0, *range(15, 3, -1)]])
def test_32_bit_columns_fill_two_blocks(rows):
    def body(z, x):
        targets = [z[i // 2 * 32 + i % 2 * 8 :] for i in range(16)]
        asc.trans_data_to_5hd(targets, [x[16 * i :] for i in rows], TO_5HD(0, 0, 2, 32, 1))

    got = result(body, np.zeros(512, F32), X).reshape(16, 32)
    assert_array_equal(got[:, :16], X.reshape(16, 16)[list(rows)].T)


def test_8_bit_halves_and_the_offset_of_a_single_repeat():
    def body(z, x):
        sides = ([tensor[32 * i :] for i in range(16)] for tensor in (z, x))
        asc.trans_data_to_5hd(*sides, TO_5HD(False, True, 1, 0, 1))

    x = random(17 * 32, np.int8, low=-100, high=100)
    got = result(body, np.zeros(512, np.int8), x).reshape(16, 32)
    assert_array_equal(got[:, :16], x.reshape(17, 32)[1:, 16:].T)
    assert not got[:, 16:].any()
