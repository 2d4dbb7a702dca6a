import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.vector import interpolation
from tests.support import BOTH_ARCHITECTURES, breaks
from tests.vector.harness import F16, Blank, random, report_of, result

SOURCE, WEIGHTS = random(512, F16).round(), random(48, F16, seed=1).round()
PICKED = np.random.default_rng(0).integers(0, 32, 48).astype(np.uint32)
OPERANDS = np.zeros(512, F16), SOURCE, PICKED * 32, WEIGHTS, Blank(3072, np.uint8)


def interpolating(columns=3, by_block=False, pitch=256, rows=2):
    def body(z, x, offsets, weights, scratch):
        call = 100, columns, by_block, 1, pitch, rows, scratch
        asc.bilinear_interpolation(z, x, offsets, weights, *call)

    return body


@pytest.mark.parametrize("by_block", [False, True])
@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_rows_are_weighted_sums_of_gathered_blocks(by_block, part):
    blocks = SOURCE.reshape(32, 16)[PICKED].reshape(2, 3, 8, 16)
    weights = WEIGHTS.reshape(2, 3, 8, 1) if by_block else WEIGHTS[:6].reshape(2, 3, 1, 1)
    rows = result(interpolating(by_block=by_block), *OPERANDS, part=part).reshape(2, 256)
    assert_array_equal(rows[:, :100], (blocks * weights).sum(axis=1).reshape(2, 128)[:, :100])
    assert not rows[:, 100:].any()


@breaks(interpolation.H_REPEAT)
def test_no_terms():
    return report_of(interpolating(columns=0), *OPERANDS)


@breaks(interpolation.V_REPEAT)
def test_too_many_rows():
    return report_of(interpolating(rows=256), *OPERANDS)


@breaks(interpolation.ROWS_APART)
def test_rows_that_overlap():
    return report_of(interpolating(pitch=64), *OPERANDS)


@breaks(interpolation.ALL_REPEATS)
def test_more_terms_than_eight_bits_count():
    return report_of(interpolating(columns=16, rows=16), *OPERANDS)
