"""A loop that gets nowhere is stopped by its work, and one that does is left alone."""

import pytest

from ascendkit import asc
from ascendkit.machine import runaway
from tests.support import codes, gm, run, ub, zeros


@pytest.fixture(autouse=True)
def small_allowance(monkeypatch):
    monkeypatch.setattr(runaway, "_WORK_PER_TRIP", 0.02)


def test_many_cores_that_only_meet():
    def kernel(x):
        step = 0
        while step < 4:
            asc.sync_all()

    report = run(kernel, zeros(8), cores=8, kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)
    assert codes(report) == ["deadlock"]
    assert report.instructions < 20_000


@pytest.mark.parametrize(("stride", "expected"), [(8, []), (0, ["deadlock"])])
def test_reaching_new_places_in_gm_is_progress(stride, expected):
    def kernel(x):
        tile, trip = ub(asc.float32, 0, 8), 0
        while trip < 2000:
            asc.data_copy(tile, gm(x)[trip * stride :], 8)
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
            trip += 1

    assert codes(run(kernel, zeros(16000))) == expected


def test_a_kernel_without_source():
    names = {"asc": asc}
    exec("def kernel():\n    while True:\n        asc.pipe_barrier(asc.PipeID.PIPE_V)", names)
    assert codes(run(names["kernel"])) == ["deadlock"]
