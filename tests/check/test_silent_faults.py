"""Faults that give a wrong result with no access out of place, and races that give a right one."""

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.isa.memory.operands import WITHIN_SIZE
from ascendkit.isa.scalar.values import NO_WRAP
from tests.support import breaks, codes, gm, run, ub, zeros

ALL = asc.PipeID.PIPE_ALL


def outcome(report):
    return [(finding.code, finding.severity) for finding in report.findings]


def copy(x, y, count):
    tile = ub(asc.float32, 0, 64)
    asc.data_copy(tile, gm(x), count)
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(y), tile, count)


def stage(x, workspace, count):
    copy(x, workspace, count)


UNWRITTEN = [("uninitialized-read", "error")]


@pytest.mark.parametrize(("filled", "expected"), [(64, []), (56, UNWRITTEN), (0, UNWRITTEN)])
@pytest.mark.parametrize("by", ["host", "kernel", "unchecked kernel"])
def test_unwritten_gm_is_followed_across_launches(by, filled, expected):
    workspace = ascendkit.empty((2, 64), np.float32)[1]
    if by == "host":
        workspace[:filled] = -1
    else:
        check = "error" if by == "kernel" else "off"
        assert codes(run(stage, zeros(64), workspace, filled, check=check)) == []
    assert outcome(run(copy, workspace, zeros(64), 64)) == expected


def test_unwritten_data_stays_so_in_a_second_workspace():
    second = ascendkit.empty(64, np.float32)
    assert codes(run(stage, ascendkit.empty(64, np.float32), second, 64)) == []
    assert np.isnan(second).all()
    assert outcome(run(copy, second, zeros(64), 64)) == UNWRITTEN


def test_an_atomic_add_reads_what_was_there():
    def kernel(x, y):
        asc.set_atomic_add(asc.float32)
        copy(x, y, 64)
        asc.set_atomic_none()

    assert outcome(run(kernel, zeros(64), ascendkit.empty(64, np.float32))) == UNWRITTEN


def test_gaps_in_an_output_are_counted():
    def kernel(y):
        tile = ub(asc.float32, 0, 128)
        asc.duplicate(tile, 1.0, 128)
        asc.pipe_barrier(ALL)
        for row in range(8):
            asc.data_copy(gm(y)[row * 126 :], tile, 120)

    (finding,) = run(kernel, ascendkit.empty((8, 126), np.float32)).findings
    assert finding.severity == "warning"
    assert "192 of its 4,032 bytes unwritten: bytes 480 to 503, the first of 8" in finding.message


@pytest.mark.parametrize(("lanes", "expected"), [(5, []), (8, [("uninitialized-read", "warning")])])
def test_filler_may_not_reach_a_sum(lanes, expected):
    def kernel(x):
        tile, padding = ub(asc.float32, 0, 8), asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 20, 0, 0, 0), padding)
        asc.pipe_barrier(ALL)
        asc.whole_reduce_sum(tile, tile, lanes, 1, 1, 1, 8)
        tile.get_value(0)

    assert outcome(run(kernel, zeros(5))) == expected


def test_atomics_of_two_types_race():
    def kernel(x, y):
        target = gm(y if asc.get_block_idx() else x)
        tile = ub(target.dtype, 0, 64)
        asc.duplicate(tile, 1, 64)
        asc.pipe_barrier(ALL)
        asc.set_atomic_add(target.dtype)
        asc.data_copy(target, tile, 64)
        asc.set_atomic_none()

    x = zeros(64)
    assert outcome(run(kernel, x, x, cores=2)) == []
    assert outcome(run(kernel, x, x.view(np.int32), cores=2)) == [("race", "warning")]


def read_declared(x, start):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(x + 8, 32)
    asc.data_copy(ub(asc.float32, 0, 8), tensor[start:], 8)


@breaks(WITHIN_SIZE)
@pytest.mark.parametrize("start", [25, 32, 40])
def test_an_access_past_the_declared_size(start):
    assert codes(run(read_declared, zeros(64), 24)) == []
    return run(read_declared, zeros(64), start)


@breaks(NO_WRAP)
@pytest.mark.parametrize(
    "offset",
    [lambda n: n * n, lambda n: (n << 16) + 3, lambda n: (n * n).cast(asc.int64) + 1],
)
def test_an_offset_that_wraps(offset):
    return run(lambda x, n: gm(x)[offset(n) :].get_value(0) and None, zeros(64), 65536)


@pytest.mark.parametrize(
    "offset",
    [
        lambda n: n * n - n * n,
        lambda n: (n * n * 31 + 7) & 63,
        lambda n: n.cast(asc.int64) * n >> 30,
    ],
)
def test_overflow_that_does_not_reach_an_offset_is_no_fault(offset):
    assert codes(run(lambda x, n: gm(x)[offset(n) :].get_value(0) and None, zeros(64), 65536)) == []


@pytest.mark.parametrize("step", [0, 1])
def test_a_race_says_whether_both_stored_the_same(step):
    def kernel(y):
        tile = ub(asc.int32, 0, 64)
        asc.duplicate(tile, asc.get_block_idx() // 2 * step, 64)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y)[asc.get_block_idx() * 36 :], tile, 64)

    (finding,) = run(kernel, zeros(200, np.int32), cores=3).findings
    assert ("harmless" in finding.message) == (step == 0)


@pytest.mark.parametrize("lanes", [10, 11])
def test_a_race_says_whether_its_lanes_are_dropped(lanes):
    def kernel(x):
        tile, row = ub(asc.float32, 0, 32), gm(x)[asc.get_block_idx() * 10 :]
        asc.data_copy(tile, row, 16)
        asc.pipe_barrier(ALL)
        asc.whole_reduce_sum(tile, tile, lanes, 1, 1, 1, 8)
        asc.pipe_barrier(ALL)
        asc.data_copy_pad(row, tile, asc.DataCopyExtParams(1, 40, 0, 0, 0))

    (finding,) = run(kernel, zeros(32), cores=2).findings
    assert ("harmless" in finding.message) == (lanes == 10)
