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


def lines_run(body, count):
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
        run(body, zeros(40000), count)
    finally:
        sys.settrace(previous)
    return lines


@pytest.mark.parametrize("body", [scattered_rows, interleaved_columns, many_tensors, racy_stores])
def test_cost_for_each_instruction_stays_flat(body):
    lines_run(body, 1)
    assert lines_run(body, 1000) <= 12 * lines_run(body, 100)
