"""The memory classes of the vendor's tools, each found once at its own line."""

import numpy as np
import pytest

from ascendkit import asc
from tests.support import BOTH_ARCHITECTURES, gm, line_of, run, ub, zeros


def copy(x, y, source, target, count, load: asc.ConstExpr[bool]):
    tile = ub(asc.float32, 0, 64)
    asc.duplicate(tile, 1.0, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    pair = (tile[target:], gm(x)[source:]) if load else (gm(y)[target:], tile[source:])
    asc.data_copy(*pair, count)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("load", [True, False])
@pytest.mark.parametrize(
    ("source", "target", "count", "code"),
    [
        (8, 0, 64, "out-of-bounds"),
        (0, 8, 64, "out-of-bounds"),
        (-8, 0, 8, "out-of-bounds"),
        (0, -8, 8, "out-of-bounds"),
        (1, 1, 8, "misaligned"),
        (0, 0, 10, "misaligned"),
    ],
)
def test_faulty_copy(part, load, source, target, count, code):
    around = zeros(192)
    report = run(copy, zeros(64), around[64:128], source, target, count, load, part=part)
    (finding,) = report.findings
    assert (finding.code, finding.line) == (code, line_of(copy, "data_copy"))
    assert not np.delete(around, slice(64, 128)).any()
