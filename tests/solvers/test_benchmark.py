import numpy as np

import ascendkit
from ascendkit.tiling import getrf_graph, plan_getrf, schedule_bounds
from benchmarks.solvers import host_loop
from benchmarks.solvers.__main__ import misses_of
from benchmarks.solvers.runs import Problem, random_matrix
from examples.getrf.getrf import getrf
from examples.trsm.trsm import trsm


def fused_and_looped(operator, baseline, *operands):
    with ascendkit.Device() as device:
        np.testing.assert_equal(operator(*operands), baseline(*operands))
    assert not any(report.findings for report in device.launches)
    fused, *loop = device.launches
    assert fused.time_us < sum(report.time_us for report in loop)
    return fused, loop


def test_the_trsm_host_loop_gives_the_same_bits_more_slowly():
    a = random_matrix(130) + 30 * np.eye(130, dtype=np.float32)
    _, loop = fused_and_looped(trsm, host_loop.trsm, a, a[:, :9].copy())
    assert len(loop) == 5


def test_the_getrf_host_loop_gives_the_same_bits_more_slowly():
    fused, loop = fused_and_looped(getrf, host_loop.getrf, random_matrix(66))
    assert len(loop) == 7
    plan = plan_getrf(66, 66)
    assert schedule_bounds(getrf_graph(plan)).lower_bound < fused.time_us
    assert plan.steps[0].near.bytes_moved.items() <= fused.bytes_moved.items()


def test_trsm_keeps_to_its_bounds_on_time_and_traffic():
    assert misses_of(Problem("TRSM", "910B3", 256)) == []
