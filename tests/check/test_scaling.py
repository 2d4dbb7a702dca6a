"""Ten times the instructions take at most twelve times the work, counted in lines run."""

import sys

import pytest

from ascendkit import asc
from tests.support import gm, run, ub, zeros


def scattered_rows(x, count):
    tile = ub(asc.float32, 0, 40000)
    for i in range(count):
        asc.data_copy(tile[i * 1237 % 5000 * 8 :], gm(x), 8)


def interleaved_columns(x, count):
    tile = ub(asc.float32, 0, 40000)
    for i in range(count):
        asc.data_copy(tile[i * 8 :], gm(x), asc.DataCopyParams(2, 1, 0, 2499))


def many_tensors(x, count):
    for i in range(count):
        asc.duplicate(ub(asc.float32, i * 32, 8), 1.0, 8)
        gm(x).get_value(0)


def racy_stores(x, count):
    tile = ub(asc.float32, 0, 40000)
    for i in range(count):
        asc.duplicate(tile[i * 8 :], 1.0, 8)
        asc.data_copy(gm(x)[i * 8 :], tile, asc.DataCopyParams(2, 1, 0, 2499))


def sliding_atomics(x, count):
    tile = ub(asc.float32, 0, 4096)
    asc.set_atomic_add(asc.float32)
    for i in range(count):
        asc.data_copy(gm(x)[i:], tile, 4096)
    asc.set_atomic_none()


def sliding_reads(x, count):
    tile = ub(asc.float32, 0, 4096)
    asc.data_copy(gm(x)[20000 + 8 * asc.get_block_idx() :], tile, 8)
    for i in range(count):
        asc.data_copy(tile, gm(x)[i:], 4096)


def lines_run(body, count, cores=1):
    lines = 0

    def trace(frame, event, _):
        nonlocal lines
        lines += 1
        traced = frame.f_globals.get("__name__", "").startswith(
            ("ascendkit.check", "ascendkit.machine")
        )
        return trace if traced else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        run(body, zeros(40000), count, cores=cores)
    finally:
        sys.settrace(previous)
    return lines


@pytest.mark.parametrize("body", [scattered_rows, interleaved_columns, many_tensors, racy_stores])
def test_cost_for_each_instruction_stays_flat(body):
    lines_run(body, 1)
    assert lines_run(body, 1000) <= 12 * lines_run(body, 100)


@pytest.mark.parametrize("body", [sliding_atomics, sliding_reads])
def test_overlapping_windows_cost_the_same_however_many(body):
    assert lines_run(body, 600, cores=2) <= 12 * lines_run(body, 60, cores=2)


@pytest.mark.parametrize(("address", "races"), [(4000, 0), (250, 1)])
def test_a_write_still_races_with_the_last_of_many_windows(address, races):
    def kernel(x):
        tile = ub(asc.float32, 0, 128)
        asc.duplicate(tile, 1.0, 128)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(x)[5000 + 8 * asc.get_block_idx() :], tile, 8)
        for i in range(200):
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(tile, gm(x)[i + 200 * (1 - asc.get_block_idx()) // 2 :], 128)
        if asc.get_block_idx():
            spare = ub(asc.float32, 512, 8)
            asc.data_copy(gm(x)[address:], spare, 8)

    found = [f for f in run(kernel, zeros(6000), cores=2).findings if f.code == "race"]
    assert bool(found) == bool(races)
    assert not races or "AIV1 MTE2" in " ".join(finding.message for finding in found)
