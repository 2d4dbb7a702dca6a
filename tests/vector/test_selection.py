import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import Device, asc
from tests.support import BOTH_ARCHITECTURES, gm, ub, zeros
from tests.vector.harness import BINARY, F16, F32, UNARY, Blank, codes_of, random, result

CMP, SEL = asc.CMPMODE, asc.SelMode
X, Y = np.rint(random(256, seed=1)), np.rint(random(256, seed=2))
BITS = np.random.default_rng(3).integers(0, 256, 32).astype(np.uint8)


def unpacked(data):
    return np.array([byte >> bit & 1 for byte in data.tolist() for bit in range(8)], bool)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("mode", CMP)
def test_comparisons_store_a_bit_for_each_element(mode, part):
    def body(z, x, y):
        asc.compare(z, x, y, mode, 256)
        asc.compare_scalar(z[32:], x, 2.0, mode, 64, 4, UNARY())

    test = getattr(operator, mode.name.lower())
    got = unpacked(result(body, np.zeros(64, np.uint8), X, Y, part=part))
    assert_array_equal(got, [*test(X, Y), *test(X, 2)])


@pytest.mark.parametrize(("part", "lanes"), [("910B3", 64), ("950PR", 5)])
def test_only_3510_masks_a_comparison(part, lanes):
    def body(z, x):
        asc.compare(z, x, x, CMP.EQ, 5, 1, BINARY())

    assert unpacked(result(body, np.zeros(32, np.uint8), X, part=part)).sum() == lanes


def test_the_three_modes_of_select():
    def body(z, bits, x, y):
        asc.select(z, bits, x, y, SEL.VSEL_TENSOR_TENSOR_MODE, 256)
        asc.select(z[256:], bits, x, -1.0, SEL.VSEL_TENSOR_SCALAR_MODE, count=256)
        asc.select(z[512:], bits, x, y, SEL.VSEL_CMPMASK_SPR, 64, 4, BINARY())

    got = result(body, np.zeros(768, F32), BITS, X, Y).reshape(3, 256)
    keep = unpacked(BITS)
    assert_array_equal(got[0], np.where(keep, X, Y))
    assert_array_equal(got[1], np.where(keep, X, -1))
    assert_array_equal(got[2], np.where(np.tile(keep[:64], 4), X, Y))


def test_a_masked_lane_still_uses_up_its_bit():
    def body(z, bits, x, y):
        asc.select(z, bits, x, y, SEL.VSEL_TENSOR_TENSOR_MODE, [0xF0, 0], 4, BINARY())

    got = result(body, np.zeros(256, F32), BITS, X, Y)
    live = np.isin(np.arange(256) % 64, (4, 5, 6, 7))
    assert_array_equal(got, np.where(unpacked(BITS), X, Y) * live)


def test_the_compare_register_feeds_select_and_get_cmp_mask():
    def body(z, x, y):
        asc.compare(x, y, CMP.GT, 128, BINARY())
        asc.select(z, x, y, 1, BINARY(), SEL.VSEL_CMPMASK_SPR)
        asc.get_cmp_mask(z[128:])

    x, y = X.astype(F16), Y.astype(F16)
    got = result(body, np.zeros(256, F16), x, y)
    assert_array_equal(got[:128], np.maximum(x, y)[:128])
    assert_array_equal(unpacked(got[128:136].view(np.uint8)), (x > y)[:128])


def test_the_register_holds_a_scalar_or_an_address():
    def body(z, bits, x, y, table):
        asc.set_cmp_mask(y)
        asc.select(z, bits, x, 2, BINARY())
        table.set_value(0, bits.get_phy_addr())
        asc.set_cmp_mask(table)
        asc.select(z[128:], x, y, 2, BINARY(), SEL.VSEL_TENSOR_TENSOR_MODE)

    got = result(body, np.zeros(256, F32), BITS, X, Y, np.zeros(8, np.uint32))
    keep = unpacked(BITS)[:128]
    assert_array_equal(got, [*np.where(keep, X[:128], Y[0]), *np.where(keep, X[:128], Y[:128])])


@pytest.mark.parametrize(("first_bits", "codes"), [(0b0111, []), (0b1111, ["uninitialized-read"])])
def test_select_discards_unwritten_padding(first_bits, codes):
    def body(z, bits, x):
        asc.duplicate(x, 1, 3)
        asc.select(z, bits, x, 0.0, SEL.VSEL_TENSOR_SCALAR_MODE, 64)

    bits = np.zeros(32, np.uint8)
    bits[0] = first_bits
    assert codes_of(body, np.zeros(64, F32), bits, Blank(64)) == codes


@pytest.mark.parametrize(("used", "codes"), [(13, []), (24, ["uninitialized-read"])])
def test_comparing_padding_spoils_only_its_own_bits(used, codes):
    def body(z, bits, x):
        asc.duplicate(x, 1, 13)
        asc.compare_scalar(bits, x, 0.0, CMP.GT, 64)
        asc.select(z, bits, z, 0.0, SEL.VSEL_TENSOR_SCALAR_MODE, used)

    assert codes_of(body, np.ones(64, F32), Blank(32, np.uint8), Blank(64)) == codes


def test_a_timing_only_run_does_not_guess_which_source_is_chosen():
    def kernel(out):
        x, bits = ub(asc.float32, 0, 64), ub(asc.uint8, 256, 32)
        asc.duplicate(bits.reinterpret_cast(asc.uint16), 0, 16)
        asc.select(x, bits, x, 0.0, SEL.VSEL_TENSOR_SCALAR_MODE, 64)
        asc.data_copy(gm(out), x, 64)

    with Device(timing_only=True, check="warn") as device:
        asc.jit(kernel, insert_sync=True)[1](zeros(64))
    assert [f.code for f in device.launches[0].findings if f.severity == "error"] == []
