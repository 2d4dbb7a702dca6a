"""On 3510 a wait holds only one pipe, so a core with nothing to do could run ahead of the rest."""

import numpy as np
import pytest

import ascendkit
from examples.getrf.getrf import getrf
from examples.trsm.trsm import trsm

IDENTITY = np.eye(260, dtype=np.float32)


@pytest.mark.parametrize(
    "solver",
    [lambda: getrf(IDENTITY[:129, :129]), lambda: trsm(IDENTITY, IDENTITY[:, :1])],
    ids=["getrf", "trsm"],
)
def test_no_flag_is_ever_more_than_two_sets_ahead(solver, monkeypatch):
    # A lower limit shows in two steps what the real one would after eight.
    monkeypatch.setattr("ascendkit.check.flags.CROSS_CORE_COUNTER_MAX", 2)
    with ascendkit.Device("950PR") as device:
        solver()
    assert device.launches[0].findings == []
