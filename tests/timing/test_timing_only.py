"""A timing-only run gives the time of a full one, or says that it cannot."""

import math

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from examples.add.add import add
from examples.gemm.gemm import gemm
from tests.support import BOTH_ARCHITECTURES, gm, line_of, ub

X = np.ones(64, np.int32)


def by_branch(x, value):
    if value > 0:
        x.set_value(0, 1)


def by_loop_bound(x, value):
    list(asc.range(value))


def by_while(x, value):
    while value < 0:
        value += 1


def by_slice(x, value):
    x[value * 8 :]


def by_element(x, value):
    x.get_value(1 + value)


def by_count(x, value):
    asc.data_copy(ub(asc.int32, 0, 64), x, 8 * value)


def by_field(x, value):
    asc.data_copy(ub(asc.int32, 0, 64), x, asc.DataCopyParams(value, 1, 0, 0))


def by_float(x, value):
    math.isnan(value.cast(asc.float32))


def by_lookup(x, value):
    {1: "one"}.get(value)


def by_cast(x, value):
    bool(asc.number(-value, asc.int64).logical_or(0))


@pytest.mark.parametrize("check", ["warn", "off"])
@pytest.mark.parametrize(
    "steer",
    [
        *(by_branch, by_loop_bound, by_while, by_slice, by_element),
        *(by_count, by_field, by_float, by_lookup, by_cast),
    ],
)
def test_steering_by_a_value_is_reported_at_its_line(steer, check):
    @asc.jit
    def kernel(x: asc.GlobalAddress):
        steer(gm(x), gm(x).get_value(0))

    with ascendkit.Device(check=check) as device:
        kernel[1](X.copy())
    with ascendkit.Device(check=check, timing_only=True) as timing_only:
        kernel[1](X.copy())
    assert device.launches[0].completed
    report = timing_only.launches[0]
    assert not report.completed
    (finding,) = report.errors
    assert (finding.code, finding.line) == ("unsupported", line_of(steer, "def ") + 1)
    assert "timing-only" in finding.message


def times(run, part="910B3"):
    found = set()
    for settings in ({}, {"timing_only": True}, {"check": "off"}, {"profile": True}):
        with ascendkit.Device(part, **settings) as device:
            run()
        found.add(device.launches[0].time_us)
    return found


def test_a_value_may_flow_into_data():
    @asc.jit
    def kernel(x: asc.GlobalAddress):
        source = asc.GlobalTensor()
        source.set_global_buffer(x)
        value = source.get_value(0) * 2
        asc.duplicate(asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 64), value, count=64)
        source.set_value(1, value)

    assert len(times(lambda: kernel[1](X.copy()))) == 1


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_no_setting_changes_a_samples_time(part):
    x = np.ones((100, 300), np.float16)
    assert len(times(lambda: add(x, x), part)) == 1
    assert len(times(lambda: gemm(x, x, trans_b=True), part)) == 1
