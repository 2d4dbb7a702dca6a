"""Flags within a core and between cores: their constraints, pairing, and deadlock."""

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.asc import HardEvent, PipeID
from ascendkit.isa.sync import cross_core, events, through_gm
from ascendkit.isa.sync import flags as sync
from tests.support import BOTH_ARCHITECTURES, breaks, codes, gm, line_of, run, ub, zeros

KernelType = asc.runtime.config.KernelType
MIXED = KernelType.MIX_AIC_1_2


def call(function, *args, **settings):
    def kernel():
        function(*args)

    return run(kernel, **settings)


@breaks(sync.EVENT_ID)
@pytest.mark.parametrize("function", [asc.set_flag, asc.wait_flag])
@pytest.mark.parametrize("event_id", [-1, 8])
def test_event_id_out_of_range(function, event_id):
    return call(function, HardEvent.MTE2_V, event_id)


@breaks(sync.PIPES_PAIR)
@pytest.mark.parametrize(
    ("event", "kernel_type"),
    [
        (HardEvent.M_FIX, KernelType.AIV_ONLY),
        (HardEvent.V_S, KernelType.AIC_ONLY),
        (HardEvent.M_V, MIXED),
    ],
)
def test_flag_that_the_core_lacks(event, kernel_type):
    return call(asc.set_flag, event, 0, kernel_type=kernel_type)


@breaks(sync.BARRIER_PIPE)
@pytest.mark.parametrize("pipe", [PipeID.PIPE_S, PipeID.PIPE_M])
def test_barrier_that_the_core_lacks(pipe):
    return call(asc.pipe_barrier, pipe)


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (asc.set_flag, ("MTE2_V", 0)),
        (asc.pipe_barrier, (HardEvent.V_V,)),
        (asc.cross_core_set_flag, (0, 0, "V")),
        (asc.data_sync_barrier, (0,)),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(function, args):
    with pytest.raises(TypeError, match="must be an asc"):
        call(function, *args)


def flag_calls(letters: asc.ConstExpr[str]):
    for letter in letters:
        if letter == "s":
            asc.set_flag(HardEvent.MTE2_V, 1)
        else:
            asc.wait_flag(HardEvent.MTE2_V, 1)


@breaks(events.ALTERNATES)
@pytest.mark.parametrize("letters", ["ssww", "wwss", "ss"])
def test_doubled_flag(letters):
    report = run(flag_calls, letters)
    assert codes(report) == ["unpaired-flag"]
    return report


@pytest.mark.parametrize("letters", ["swsw", "wsws", "wssw"])
def test_alternating_flags_are_fine_whichever_is_issued_first(letters):
    assert codes(run(flag_calls, letters)) == []


def test_a_set_that_outlives_the_kernel():
    (finding,) = run(flag_calls, "sws", cores=4).findings
    assert (finding.code, finding.line) == ("unpaired-flag", line_of(flag_calls, "set_flag"))
    assert "V never waits" in finding.message
    assert len(finding.cores) == 4


@pytest.mark.parametrize("check", ["warn", "off"])
def test_a_wait_without_a_set_is_one_deadlock_even_unchecked(check):
    report = run(flag_calls, "sww", cores=40, check=check)
    (finding,) = report.findings
    assert (finding.code, finding.line) == ("deadlock", line_of(flag_calls, "wait_flag"))
    assert finding.message.startswith("AIV0 V waits for MTE2_V id 1, which is not set")
    assert (len(finding.cores), report.completed) == (40, False)


def test_a_cycle_between_pipes_shows_both_waits():
    def kernel():
        asc.wait_flag(HardEvent.MTE2_V, 0)
        asc.wait_flag(HardEvent.V_MTE2, 0)
        asc.set_flag(HardEvent.MTE2_V, 0)
        asc.set_flag(HardEvent.V_MTE2, 0)

    (finding,) = run(kernel).findings
    first = line_of(kernel, "wait_flag(HardEvent.MTE2_V")
    assert [finding.line, finding.notes[0].site.line] == [first, first + 1]
    assert f"set on line {first + 2} is behind the wait on line {first + 1}" in finding.message


def test_a_core_that_skips_sync_all_is_named():
    def kernel():
        if asc.get_block_idx() != 5:
            asc.sync_all()

    (finding,) = run(kernel, cores=8).findings
    assert finding.code == "deadlock"
    assert "AIV5 ended without setting it" in finding.message


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_cycle_between_cores_shows_who_waits_for_whom(part):
    def kernel():
        cube = asc.ascend_is_aic()
        if cube:
            asc.cross_core_wait_flag(1, 2, PipeID.PIPE_MTE2)
        else:
            asc.cross_core_wait_flag(0, 2, PipeID.PIPE_MTE2)
        asc.cross_core_set_flag(0 if cube else 1, 2, PipeID.PIPE_MTE2)

    (finding,) = run(kernel, kernel_type=MIXED, part=part).findings
    assert finding.message.startswith("AIC0")
    assert "flag 1, which AIV0, AIV1 cannot set while blocked" in finding.message
    assert "flag 0, which AIC0 cannot set while blocked" in finding.notes[0].text


def test_a_mistyped_flag_id_is_told_from_a_cycle():
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(0, 2, PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(1, 2, PipeID.PIPE_MTE2)

    (finding,) = run(kernel, kernel_type=MIXED).findings
    assert "flag 1, but AIC0 ended without setting it" in finding.message
    assert finding.notes[0].text == "this sets cross-core flag 0 instead"


def spin(x):
    while gm(x).get_value(0) == 0:
        pass


def count(x):
    for _ in range(101):
        pass


@pytest.mark.parametrize("body", [spin, count])
def test_a_runaway_loop_meets_the_limit(body):
    with ascendkit.Device(loop_limit=100), pytest.raises(ascendkit.KernelError) as raised:
        asc.jit(body)[4](zeros(8))
    (finding,) = raised.value.report.errors
    assert (finding.code, finding.line) == ("deadlock", body.__code__.co_firstlineno + 1)
    assert "limit of 100 trips" in finding.message


def test_a_loop_may_reach_the_limit():
    with ascendkit.Device(loop_limit=101) as device:
        asc.jit(count)[1](zeros(8))
    assert device.launches[0].completed


@breaks(cross_core.FLAG_ID)
def test_cross_core_id_out_of_range():
    return call(asc.cross_core_set_flag, 16, 0, PipeID.PIPE_V)


@breaks(cross_core.MODE)
@pytest.mark.parametrize(("mode", "kernel_type"), [(3, MIXED), (4, MIXED), (2, None)])
def test_cross_core_mode_that_is_not_there(mode, kernel_type):
    return call(asc.cross_core_set_flag, 0, mode, PipeID.PIPE_MTE2, kernel_type=kernel_type)


@breaks(cross_core.SET_PIPE)
@pytest.mark.parametrize("pipe", [PipeID.PIPE_S, PipeID.PIPE_ALL, PipeID.PIPE_FIX])
def test_cross_core_set_on_the_wrong_pipe(pipe):
    return call(asc.cross_core_set_flag, 0, 0, pipe)


@breaks(cross_core.FREE_ID)
@pytest.mark.parametrize("first", [True, False])
def test_cross_core_id_that_sync_all_uses(first):
    def kernel():
        if first:
            asc.sync_all()
        asc.cross_core_set_flag(12, 0, PipeID.PIPE_V)
        asc.cross_core_wait_flag(12, 0, PipeID.PIPE_V)
        if not first:
            asc.sync_all()

    return run(kernel)


def producer(sets, waits, answered):
    if asc.ascend_is_aic():
        for _ in range(sets):
            asc.cross_core_set_flag(0, 2, PipeID.PIPE_FIX)
            if answered:
                asc.cross_core_wait_flag(1, 2, PipeID.PIPE_FIX)
    else:
        for _ in range(waits):
            asc.cross_core_wait_flag(0, 2, PipeID.PIPE_MTE2)
            if answered:
                asc.cross_core_set_flag(1, 2, PipeID.PIPE_MTE2)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize(
    ("args", "said"),
    [((15, 15, 0), ""), ((50, 50, 1), ""), ((16, 16, 0), "overflows"), ((2, 1, 0), "never waits")],
)
def test_cross_core_counters(part, args, said):
    findings = run(producer, *args, kernel_type=MIXED, part=part).findings
    assert len(findings) == bool(said)
    assert all(found.code == "unpaired-flag" and said in found.message for found in findings)


def test_mode_4_addresses_each_vector_core():
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(16 + 2, 4, PipeID.PIPE_FIX)
            asc.cross_core_wait_flag(3, 4, PipeID.PIPE_FIX)
        elif asc.get_sub_block_idx() == 1:
            asc.cross_core_wait_flag(2, 4, PipeID.PIPE_V)
        else:
            asc.cross_core_set_flag(3, 4, PipeID.PIPE_V)

    assert codes(run(kernel, kernel_type=MIXED, part="950PR", cores=2)) == []


def handover(y, signals, writer, how: asc.ConstExpr[str]):
    core, tile, scratch = asc.get_block_idx(), ub(asc.float32, 0, 8), ub(asc.int32, 32, 16)
    if core == writer:
        asc.duplicate(tile, 7.0, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(gm(y), tile, 8)
        if "set" in how:
            asc.ib_set(gm(signals), scratch, writer, 0)
    if how == "soft":
        asc.sync_all(gm(signals), scratch, 2)
    if core == 1 - writer:
        if "wait" in how:
            asc.ib_wait(gm(signals), scratch, writer, 0)
        asc.data_copy(tile, gm(y), 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(gm(y)[8:], tile, 8)


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize(
    ("how", "expected"),
    [("set wait", []), ("soft", []), ("set", ["race", "unpaired-flag"]), ("wait", ["deadlock"])],
)
def test_signals_through_gm(writer, how, expected):
    y = zeros(16)
    assert codes(run(handover, y, zeros(16, np.int32), writer, how, cores=3)) == expected
    assert expected or (y == 7).all()


def test_a_signal_needs_room_in_its_workspace():
    report = run(handover, zeros(16), zeros(8, np.int32), 1, "set wait", cores=2)
    assert set(codes(report)) == {"out-of-bounds"}


@breaks(through_gm.PARTICIPANTS)
@pytest.mark.parametrize("how", ["soft", "wait"])
def test_signal_to_a_core_that_is_not_there(how):
    return run(handover, zeros(16), zeros(16, np.int32), 1, how)


@breaks(through_gm.WORKSPACES)
def test_workspaces_swapped():
    def kernel(signals):
        asc.sync_all(ub(asc.int32, 0, 8), gm(signals))

    return run(kernel, zeros(8, np.int32))


@pytest.mark.parametrize("barrier", [True, False])
def test_data_sync_barrier_orders_scalar_writes_before_later_issue(barrier):
    def kernel():
        tile = ub(asc.float32, 0, 8)
        tile.set_value(0, 1.0)
        if barrier:
            asc.data_sync_barrier(asc.MemDsbT.UB)
        asc.adds(tile, tile, 1.0, 1)

    assert codes(run(kernel, auto_sync=False)) == ([] if barrier else ["race"])
