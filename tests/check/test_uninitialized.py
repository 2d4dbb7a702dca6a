"""Data that nobody wrote is a fault only where it reaches a result."""

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from tests.support import codes, gm, line_of, run, ub, zeros

ALL = asc.PipeID.PIPE_ALL


def exponentials(x, y, stored):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
    result = ub(asc.float32, 256, 64)
    asc.data_copy(tile, gm(x), 40)
    asc.pipe_barrier(ALL)
    asc.exp(result, tile, 64)
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(y)[asc.get_block_idx() * 64 :], result, stored)


def test_padding_lanes_may_be_computed_but_not_stored():
    assert codes(run(exponentials, zeros(40), zeros(64), 40)) == []
    (finding,) = run(exponentials, zeros(40), zeros(192), 48, cores=3).findings
    assert (finding.code, finding.line) == ("uninitialized-read", line_of(exponentials, "asc.exp"))
    assert finding.notes[0].site.line == line_of(exponentials, "result, stored")
    assert "bytes 160 to 255 of tensor tile in UB" in finding.message
    assert "96 bytes of argument y, from byte 160" in finding.message
    assert finding.cores == ["AIV0", "AIV1", "AIV2"]


@pytest.mark.parametrize(("count", "expected"), [(40, []), (41, ["uninitialized-read"])])
def test_a_reduction_mixes_its_lanes(count, expected):
    def kernel(x):
        tile, total = ub(asc.float32, 0, 64), ub(asc.float32, 256, 64)
        asc.data_copy(tile, gm(x), 40)
        asc.pipe_barrier(ALL)
        asc.whole_reduce_sum(total, tile, count, 1, 1, 1, 8)
        total.get_value(0)

    assert codes(run(kernel, zeros(40))) == expected


def test_overwritten_garbage_is_forgotten():
    def kernel(y):
        tile = ub(asc.float32, 0, 64)
        asc.data_copy(gm(y), tile, 64)
        asc.pipe_barrier(ALL)
        asc.duplicate(tile, 1.0, 64)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, 64)

    assert codes(run(kernel, zeros(64))) == []


@pytest.mark.parametrize(("kept", "expected"), [(32, []), (64, ["uninitialized-read"])])
def test_garbage_is_followed_through_a_workspace_to_another_core(kept, expected):
    def kernel(y, workspace):
        tile = ub(asc.float32, 0, 64)
        if asc.get_block_idx() == 0:
            asc.duplicate(tile, 1.0, 32)
            asc.pipe_barrier(ALL)
            asc.data_copy(gm(workspace), tile, 64)
        asc.sync_all()
        if asc.get_block_idx() == 1:
            asc.data_copy(tile, gm(workspace), 64)
            asc.pipe_barrier(ALL)
            asc.data_copy(gm(y), tile, kept)

    assert codes(run(kernel, zeros(64), zeros(64), cores=2)) == expected


def test_the_gaps_of_a_strided_write_stay_unwritten():
    def kernel(x, position):
        tile = ub(asc.int32, 0, 64)
        asc.data_copy(tile, gm(x), asc.DataCopyParams(4, 1, 0, 1))
        tile.get_value(position)

    for position in (0, 7, 8, 15, 16, 55, 56):
        in_a_gap = position // 8 % 2
        assert (
            codes(run(kernel, zeros(32, np.int32), position)) == ["uninitialized-read"] * in_a_gap
        )


def test_written_bytes_that_equal_the_poison_are_good():
    def kernel(x):
        tile = ub(asc.int32, 0, 8)
        asc.data_copy(tile, gm(x), 8)
        tile.get_value(0)

    assert codes(run(kernel, np.full(8, -1, np.int32))) == []


@pytest.mark.parametrize("seed", range(12))
def test_an_output_has_gaps_just_where_no_store_reached(seed):
    random = np.random.default_rng(seed)
    stores = [sorted(random.choice(7, 2, replace=False).tolist()) for _ in range(5)]

    def kernel(y):
        ones = ub(asc.float32, 0, 48)
        asc.duplicate(ones, 1.0, 48)
        for first, last in stores:
            asc.pipe_barrier(ALL)
            asc.data_copy(gm(y)[8 * first :], ones, 8 * (last - first))

    y = ascendkit.empty(48)
    messages = [finding.message for finding in run(kernel, y).findings]
    left = 4 * np.count_nonzero(y != 1)
    assert len(messages) == bool(left)
    assert all(f"leaves {left} of its 192 bytes" in message for message in messages)
