import numpy as np
import pytest

import ascendkit
from examples.add.add import add, add_kernel, copy_in
from tests.report import kernels
from tests.report.kernels import profile, profiled_add
from tests.support import BOTH_ARCHITECTURES, line_of, zeros

LENGTH = 1 << 21


def test_traffic_and_arithmetic_are_what_the_operator_needs():
    report = profiled_add()
    assert report.bytes_moved == {"GM->UB": 8 * LENGTH, "UB->GM": 4 * LENGTH}
    assert (report.roofline.unit, report.roofline.flops) == ("Vector", LENGTH)
    assert report.roofline.gm_bytes == 12 * LENGTH
    assert report.cores == {"AIV": 40}
    assert report.bottleneck == "AIV.MTE2"


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_nothing_beats_the_roofline_or_outlasts_the_launch(part):
    report = profiled_add(part=part)
    assert 0.3 < report.roofline.share <= 1
    for use in report.pipes.values():
        assert 0 <= use.share <= 1
        assert use.busy_us <= use.longest_us * (1 + 1e-9) <= report.time_us


def test_a_matrix_product_is_counted_on_the_cube():
    report = kernels.profiled_gemm()
    assert (report.roofline.unit, report.roofline.flops) == ("Cube", 2 * 512**3)
    assert report.bytes_moved["L0C->GM"] == 4 * 512**2
    assert report.pipes["AIC.M"].longest_us >= report.roofline.floors_us["Cube"]


def test_profiling_changes_no_value_and_no_figure():
    x, y = np.random.default_rng(0).random((2, 100_000), np.float32)
    reports = []
    for profiled in (False, True):
        with ascendkit.Device(profile=profiled) as device:
            np.testing.assert_array_equal(add(x, y), x + y)
        reports += device.launches
    plain, recorded = reports
    assert (plain.lines, plain.advice) == ([], [])
    assert recorded.lines
    recorded.lines, recorded.advice = [], []
    assert plain == recorded


def test_the_lines_add_up_to_the_pipes():
    report = profiled_add()
    assert sum(cost.instructions for cost in report.lines) == report.instructions
    for pipe in ("AIV.MTE2", "AIV.V", "AIV.MTE3"):
        by_line = sum(cost.busy_us.get(pipe, 0) for cost in report.lines)
        assert by_line == pytest.approx(report.pipes[pipe].busy_us, rel=0.02)


def test_the_costliest_line_is_the_load_and_the_add_waits_for_it():
    report = profiled_add()
    assert report.lines[0].site.line == line_of(copy_in.fn, "asc.data_copy_pad")
    assert report.lines[0].pipe == "AIV.MTE2"
    waiting = line_of(add_kernel.fn, "x_queue.deque")
    assert next(cost for cost in report.lines if cost.site.line == waiting).wait_us > 0


def test_an_empty_kernel_costs_its_launch():
    report = profile(kernels.empty[1])
    assert (report.bottleneck, report.lines, report.advice) == ("launch", [], [])


def test_the_summary_has_every_part():
    with ascendkit.Device(profile=True) as device:
        add(zeros(1 << 16), zeros(1 << 16), buffers=1, cores=1, tile_length=4096)
    summary = device.summary()
    assert f"{device.launches[0].time_us:,.2f} us modelled" in summary
    for part in ("bottleneck", "roofline", "AIV.MTE3", "asc.data_copy_pad", "advice[double-buff"):
        assert part in summary


def test_many_launches_are_summed_by_kernel():
    with ascendkit.Device() as device:
        for _ in range(5):
            kernels.empty[1]()
    assert device.summary().startswith("5 launches: ")
    assert device.summary().count("empty on 910B3") == 1
