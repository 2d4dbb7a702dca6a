"""Kernels that fault, exit or never end."""

import numpy as np
import pytest

import ascendkit
from ascendkit.machine import runaway
from tests.cpp.support import HELPERS, kernels
from tests.support import codes, launch, zeros

LIB = kernels(
    HELPERS
    + r"""
__aicore__ inline int Deeper(int depth) { return Deeper(depth + 1) + 1; }  // overflows the stack

__aicore__ inline void Fault(int how, int zero) {
    if (how == 1) *(volatile int*)(size_t)zero = 1;  // null
    if (how == 2) abort();
    if (how == 3) exit(0);
    if (how == 4) printf("%d", how / zero);
    if (how == 5) assert(zero > 0, "zero is %d", zero);
    if (how == 6) Deeper(0);
    if (how == 7) _Exit(3);
}

KERNEL faults(__gm__ int32_t* out, int how) {
    out[0] = 1;  // the last call
    Fault(how, 0);  // calls the helper
    out[1] = 2;
}

KERNEL endless(int how) {
    if (how == 0) while (true) {}
    if (how == 1) for (uint8_t i = 0; i < 300; ++i) {}
    if (how == 2) do { PipeBarrier<PIPE_V>(); } while (how);
    if (how == 3) { again: goto again; }
}

KERNEL nested(bool calls) {
    for (;;) {  // the outer loop
        for (int i = 0; i < 40000; ++i) {}  // the inner loop
        if (calls) PipeBarrier<PIPE_V>();
    }
}

void NotTheDevices() { for (;;) {} }
KERNEL spins() { NotTheDevices(); }

KERNEL counts(__gm__ int32_t* out, int trips) {
    int sum = 0, i = 0;
    while (i++ < trips) {
        if (i % 2) continue;
        do ++sum; while (false);
    }
    if (trips < 0) for (;;) {} else out[0] = sum;
}
"""
)


def only_finding(kernel, *arguments, **settings):
    with pytest.raises(ascendkit.KernelError) as caught, ascendkit.Device(**settings):
        kernel[1](*arguments)
    assert not caught.value.report.completed
    (finding,) = caught.value.report.findings
    return finding


@pytest.mark.parametrize(
    ("how", "line", "words"),
    [
        (1, "// null", "a segmentation fault, through a null pointer"),
        (2, "abort()", "an abort"),
        (3, "exit(0)", "called exit(0)"),
        (4, "how / zero", "division by zero"),
        (5, "assert(", "`zero > 0` failed: zero is 0"),
        (6, "overflows the stack", "a segmentation fault"),
        (7, "the last call", "exited with status 3"),
    ],
)
def test_a_crash_is_a_finding_at_its_line_and_the_next_launch_works(how, line, words):
    out = zeros(2, np.int32)
    finding = only_finding(LIB.faults, out, how)
    assert (finding.code, finding.line) == ("crash", LIB.line_of(line))
    assert words in finding.message
    if how < 6:
        assert [site.line for site in finding.site.callers] == [LIB.line_of("calls the helper")]
    assert out.tolist() == [1, 0]
    assert codes(launch(LIB.faults, out, 0)) == []
    assert out.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("how", "line"), [(0, "while (true)"), (1, "< 300"), (2, "(how);"), (3, "goto")]
)
def test_each_kind_of_loop_meets_the_limit(how, line):
    finding = only_finding(LIB.endless, how, loop_limit=1000)
    assert (finding.code, finding.line) == ("deadlock", LIB.line_of(line))
    assert "1,000 trips" in finding.message
    assert "--loop-limit" in finding.fix


def test_counted_loops_keep_their_meaning_and_the_limit_can_be_raised():
    out = zeros(1, np.int32)
    assert only_finding(LIB.counts, out, 1_000_002).code == "deadlock"
    with ascendkit.Device(loop_limit=2_000_000):
        LIB.counts[1](out, 1_000_002)
    assert out[0] == 500_001


def test_time_without_a_call_is_limited():
    finding = only_finding(LIB.spins, loop_limit=100_000)
    assert (finding.code, finding.line) == ("deadlock", LIB.line_of("void NotThe"))
    assert "1 s of CPU time" in finding.message


def test_nested_loops_that_issue_nothing_are_limited():
    finding = only_finding(LIB.nested, False, loop_limit=40_000)
    assert finding.line == LIB.line_of("the inner loop")
    assert "issued nothing" in finding.message


def test_scalar_loops_count_as_work_that_gets_nowhere(monkeypatch):
    monkeypatch.setattr(runaway, "DEFAULT_LOOP_LIMIT", 1)
    finding = only_finding(LIB.nested, True, loop_limit=40_000)
    assert finding.line == LIB.line_of("the outer loop")
    assert "stopped reaching new places" in finding.message
