"""The readers get instructions in bursts, long after they ran. No result may show that."""

import numpy as np
import pytest

from ascendkit import asc
from ascendkit.asc import HardEvent, PipeID
from ascendkit.machine import core
from tests.support import codes, gm, line_of, run, ub, zeros


@pytest.fixture(autouse=True, params=[1, 3, core.BURST])
def _burst(request, monkeypatch):
    monkeypatch.setattr(core, "BURST", request.param)


def order(event, event_id=0):
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def test_findings_keep_the_order_in_which_they_happened():
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        asc.data_copy(tile, gm(x), 64)
        asc.abs(tile, tile, 64)
        asc.duplicate(ub(asc.float32, 1024, 64)[1:], 0.0, 8)

    assert codes(run(kernel, zeros(64))) == ["race", "misaligned"]


def test_a_fix_names_the_set_that_a_later_wait_consumed():
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        asc.data_copy(tile, gm(x), 64)
        asc.set_flag(HardEvent.MTE2_V, 2)
        asc.abs(tile, tile, 64)
        asc.wait_flag(HardEvent.MTE2_V, 2)

    (race,) = run(kernel, zeros(64)).findings
    assert "put asc.wait_flag(asc.HardEvent.MTE2_V, 2) before" in race.fix
    assert f"for the set on line {line_of(kernel, 'set_flag')}" in race.fix


def test_a_fix_offers_an_id_that_was_unused_until_the_race():
    def kernel(x):
        tile = ub(asc.float32, 0, 64)
        order(HardEvent.MTE2_V, 0)
        asc.data_copy(tile, gm(x), 64)
        asc.abs(tile, tile, 64)
        order(HardEvent.MTE2_V, 1)

    (race,) = run(kernel, zeros(64)).findings
    assert "put asc.set_flag(asc.HardEvent.MTE2_V, 1) after" in race.fix


@pytest.mark.parametrize(("second", "harmless"), [(1.0, True), (2.0, False)])
def test_two_stores_are_judged_by_the_values_of_their_time(second, harmless):
    def kernel(y):
        one, other = ub(asc.float32, 0, 64), ub(asc.float32, 256, 64)
        order(HardEvent.MTE3_V)
        order(HardEvent.V_S)
        asc.duplicate(one, 1.0, 64)
        asc.duplicate(other, second, 64)
        order(HardEvent.V_MTE3)
        asc.data_copy(gm(y), one, 64)
        asc.data_copy(gm(y), other, 64)
        order(HardEvent.MTE3_V)
        asc.duplicate(other, 7.0, 64)
        order(HardEvent.V_S)
        other.get_value(0)

    (race,) = run(kernel, zeros(64), auto_sync=False).findings
    assert ("both stored the same values" in race.message) == harmless


@pytest.mark.parametrize(("bits", "found"), [(-1, []), (0, ["uninitialized-read"])])
def test_select_follows_the_bits_of_its_time(bits, found):
    def kernel(y):
        good, unwritten, result = (ub(asc.float32, 256 * n, 64) for n in range(3))
        mask = ub(asc.int32, 1024, 8)
        asc.duplicate(good, 1.0, 64)
        asc.duplicate(mask, bits, 8)
        chooser = mask.reinterpret_cast(asc.uint8)
        asc.select(result, chooser, good, unwritten, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 64)
        asc.duplicate(mask, ~bits, 8)
        mask.get_value(0)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(gm(y), result, 64)

    assert codes(run(kernel, np.zeros(64, np.float32))) == found
