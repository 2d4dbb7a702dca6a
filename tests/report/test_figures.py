import io
import json
import re
from collections import Counter

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.report.trace import write_trace
from examples.add.add import add, add_kernel, copy_in
from examples.trsm.trsm import trsm
from tests.report import kernels
from tests.report.kernels import profile, profiled_add
from tests.support import BOTH_ARCHITECTURES, gm, line_of, ub, zeros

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
    recorded.lines, recorded.calls, recorded.advice = [], [], []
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


@asc.jit
def uneven(x):
    """Every core has the first conflict, and one core the second, which costs less in all."""
    source, target = ub(asc.float32, 0, 8192), ub(asc.float32, 65536 + 256, 8192)
    asc.duplicate(source, 1.0, 8192)
    core = asc.get_block_idx()
    for _ in range(4):
        asc.adds(target, source, 1.0, 64, 8 + core, asc.UnaryRepeatParams(1, 16, 8, 1))
        asc.data_copy(ub(asc.float32, 40000 * 4, 1024), gm(x), 64 + 8 * core)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for _ in range(8 if core == 0 else 0):
        asc.muls(target, source, 2.0, 64, 16, asc.UnaryRepeatParams(1, 16, 8, 1))


def traced(report):
    text = io.StringIO()
    write_trace([report], text)
    return [event for event in json.loads(text.getvalue())["traceEvents"] if event["ph"] == "X"]


def test_conflicts_and_copies_on_uneven_cores_agree_with_the_trace():
    report = profile(uneven[8], zeros(1024))
    recording, events = report._recording, traced(report)
    lost, copying = Counter(), Counter()
    for event in events:
        if found := re.search(r"([\d,]+) cycles of", event.get("args", {}).get("detail", "")):
            lost[event["name"]] += int(found[1].replace(",", "")) / recording.timing.clock_mhz / 8
        copying[event["pid"]] += event["dur"] * (event["name"] == "data_copy")
    conflicts = recording.conflicts()
    assert [each.lost_us for each in conflicts] == pytest.approx([lost["adds"], lost["muls"]], 0.01)
    assert sum(each.lost_us for each in conflicts) == pytest.approx(report.bank_conflict_us)
    cycles, copies = recording.on_busiest_core(lambda step: step.name == "data_copy")
    assert copies == 4
    assert cycles / recording.timing.clock_mhz == pytest.approx(max(copying.values()), 0.01)


def test_a_mixed_kernel_counts_the_arithmetic_of_both_units():
    report = profile(trsm, np.eye(192, dtype=np.float32), np.ones((192, 64), np.float32))
    counted = Counter()
    for tally in report._recording.tallies:
        counted[tally.step.pipe.name] += tally.step.flops * tally.instructions
    assert report.roofline.flops_by_unit == {"Cube": counted["M"], "Vector": counted["V"]}
    assert min(counted["M"], counted["V"]) > 0


def test_a_call_costs_what_its_lines_do():
    report = profiled_add()
    loads = [cost for cost in report.calls if cost.text.startswith("copy_in(")]
    assert len(loads) == 2
    assert sum(cost.cost_us for cost in loads) == pytest.approx(report.lines[0].cost_us)
    assert report.lines[0].site.callers[0] in [cost.site for cost in loads]
