"""Orderings that the compilers seem to give, and do not."""

import pytest

from ascendkit import asc
from tests.support import gm, run, ub, zeros


def outcome(report):
    return {(finding.code, finding.severity) for finding in report.findings}


def in_queue():
    queue = asc.TQue(asc.TPosition.VECIN, 1)
    asc.TPipe().init_buffer(queue, 1, 256)
    return queue


def test_insert_sync_restores_the_flags_of_queues_and_automatic_tensors():
    def kernel(x):
        queue = in_queue()
        loaded, stored = queue.alloc_tensor(asc.float32), asc.LocalTensorAuto(asc.float32, 64)
        asc.data_copy(loaded, gm(x), 64)
        asc.adds(stored, loaded, 1.0, 64)
        asc.data_copy(gm(x), stored, 64)
        queue.free_tensor(loaded)

    assert outcome(run(kernel, zeros(64))) == set()


def test_insert_sync_erases_the_flags_of_other_tensors():
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        asc.data_copy(tile, gm(x), 64)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.adds(tile, tile, 1.0, 64)

    assert outcome(run(kernel, zeros(64), insert_sync=False)) == set()
    assert outcome(run(kernel, zeros(64), insert_sync=True)) == {("race", "warning")}


def test_insert_sync_orders_nothing_through_gm():
    def kernel(x):
        first = asc.LocalTensorAuto(asc.float32, 64)
        asc.duplicate(first, 1.0, 64)
        asc.data_copy(gm(x), first, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(asc.LocalTensorAuto(asc.float32, 64), gm(x), 64)

    assert outcome(run(kernel, zeros(64))) == {("race", "warning")}


@pytest.mark.parametrize(("writes", "expected"), [(False, set()), (True, {("race", "warning")})])
def test_auto_sync_covers_a_scalar_read_of_gm_but_not_a_write(writes, expected):
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        asc.duplicate(tile, 0.0, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(x), tile, 64)
        gm(x).set_value(0, 5.0) if writes else gm(x).get_value(0)

    assert outcome(run(kernel, zeros(64))) == expected
