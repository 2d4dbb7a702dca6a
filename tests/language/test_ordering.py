"""What orders pipes and cores beyond plain flags: mutexes, barriers, turns and uncached words."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.asc import HardEvent, PipeID
from ascendkit.isa.declarations import APIS
from ascendkit.isa.scalar import control, functions, system, uncached
from ascendkit.isa.sync import cross_core, events, mutex, sync_all, through_gm
from ascendkit.isa.sync.sync_all import GroupBarrier, PipeMode
from tests.cube.bench import NEW, OLD, settle
from tests.support import BOTH_ARCHITECTURES, breaks, codes, gm, run, ub, zeros

KernelType = asc.runtime.config.KernelType
MIXED, VECTORS = KernelType.MIX_AIC_1_2, KernelType.MIX_AIV_1_0
MTE2, V, MTE3 = PipeID.PIPE_MTE2, PipeID.PIPE_V, PipeID.PIPE_MTE3


def words(count=256):
    return zeros(count, np.int32)


def store(y, value):
    """Inside a kernel: eight elements go to GM on MTE3."""
    local = ub(asc.int32, 1024, 8)
    asc.duplicate(local, value, 8)
    settle()
    asc.data_copy(y, local, 8)


def signal_pair(set_mode, wait_mode, wait_pipe=MTE2):
    def body():
        if asc.ascend_is_aic():
            for flag_id in (3, 19) if set_mode == 4 else (3,):
                asc.cross_core_set_flag(flag_id, set_mode, PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(3, wait_mode, wait_pipe)

    return body


@pytest.mark.parametrize("set_mode", [2, 4])
@pytest.mark.parametrize("wait_mode", [0, 2, 4])
def test_mode_4_has_counters_of_its_own(set_mode, wait_mode):
    report = run(signal_pair(set_mode, wait_mode), part=NEW, kernel_type=MIXED)
    assert codes(report) == ([] if (set_mode == 4) == (wait_mode == 4) else ["deadlock"])


@pytest.mark.parametrize(("part", "found"), [(OLD, set()), (NEW, {"unpaired-flag"})])
def test_only_3510_skips_a_wait_on_the_other_kinds_pipe(part, found):
    report = run(signal_pair(2, 2, PipeID.PIPE_MTE1), part=part, kernel_type=MIXED)
    assert set(codes(report)) == found


@breaks(cross_core.WAIT_PIPE)
def test_a_wait_on_all_pipes():
    return run(signal_pair(2, 2, PipeID.PIPE_ALL), part=NEW, kernel_type=MIXED)


@breaks(sync_all.BOTH_KINDS)
@pytest.mark.parametrize("kernel_type", [VECTORS, KernelType.MIX_AIC_1_0])
def test_a_sync_all_of_both_kinds_with_one_kind(kernel_type):
    return run(lambda: asc.sync_all(is_aiv_only=False), cores=4, kernel_type=kernel_type)


def flag_pair(event):
    def body():
        asc.set_flag(event, 1)
        asc.wait_flag(event, 1)

    return body


@breaks(events.NO_VECTOR_TO_VECTOR)
def test_a_flag_from_v_to_v():
    assert run(flag_pair(HardEvent.V_V)).findings == []
    return run(flag_pair(HardEvent.V_V), part=NEW)


@breaks(events.SCALAR_ON_CUBE)
def test_a_scalar_flag_on_a_cube_core():
    assert run(flag_pair(HardEvent.MTE2_S), kernel_type=MIXED).findings == []
    return run(flag_pair(HardEvent.FIX_S), kernel_type=KernelType.AIC_ONLY)


def meet(workspace):
    asc.sync_all(gm(workspace), ub(asc.int32, 0, 64))


@breaks(through_gm.ZEROED)
def test_a_workspace_that_is_not_zeroed():
    return run(meet, words() + 1, cores=2)


@breaks(through_gm.COUNTS_BOTH)
def test_two_vector_cores_would_share_a_word():
    return run(meet, words(), cores=2, kernel_type=MIXED)


def in_turns(workspace, y, prepare, wait):
    spaces = gm(workspace), ub(asc.int32, 0, 64)
    if prepare:
        asc.init_determine_compute_workspace(*spaces)
    for trip in range(2):
        if wait:
            asc.wait_pre_block(*spaces)
        store(gm(y), 10 * trip + asc.get_block_idx())
        asc.notify_next_block(*spaces)


def test_blocks_take_turns():
    y = words(8)
    assert run(in_turns, words(), y, True, True, cores=3).findings == []
    assert (y == 12).all()
    assert codes(run(in_turns, words(), y, True, False, cores=3)) == ["race"]


@breaks(through_gm.PREPARED)
def test_turns_without_preparing():
    return run(in_turns, words(), words(8), False, True, cores=2)


@pytest.mark.parametrize("waits", [True, False])
def test_a_group_barrier_holds_the_readers_back(waits):
    def body(workspace, y, seen):
        barrier, block = GroupBarrier(workspace, 2, 2, PipeMode.MTE3_MODE), int(asc.get_block_idx())
        if block >= 2:
            store(gm(y)[8 * (block - 2) :], block)
            barrier.arrive(block - 2)
        else:
            if waits:
                barrier.wait(block)
            local = ub(asc.int32, 0, 16)
            asc.data_copy(local, gm(y), 16)
            settle()
            asc.data_copy(gm(seen)[16 * block :], local, 16)

    seen = words(32)
    assert codes(run(body, words(), words(16), seen, cores=4)) == ([] if waits else ["race"])
    assert (seen[::8].tolist() == [2, 3, 2, 3]) == waits


@breaks(sync_all.GROUP_SIZES)
def test_a_group_larger_than_the_launch():
    return run(lambda workspace: GroupBarrier(workspace, 3, 1, PipeMode.MTE3_MODE).wait(0), words())


@pytest.mark.parametrize("unlocked", [None, MTE2, V, MTE3])
def test_a_mutex_orders_three_pipes_round_a_loop(unlocked):
    def body(x, y):
        local = ub(asc.float32, 0, 8)
        for start in range(0, 32, 8):
            steps = {
                MTE2: lambda start=start: asc.data_copy(local, gm(x)[start:], 8),
                V: lambda: asc.adds(local, local, 1.0, 8),
                MTE3: lambda start=start: asc.data_copy(gm(y)[start:], local, 8),
            }
            for pipe, step in steps.items():
                if pipe is not unlocked:
                    mutex.lock(5, pipe)
                step()
                if pipe is not unlocked:
                    mutex.unlock(5, pipe)

    x, y = np.arange(32, dtype=np.float32), zeros(32)
    assert set(codes(run(body, x, y, part=NEW))) == (set() if unlocked is None else {"race"})
    assert_array_equal(y, x + 1)


@breaks(mutex.PAIRED)
@pytest.mark.parametrize("calls", ["lock", "unlock", "lock lock unlock"])
def test_locks_and_unlocks_that_do_not_pair(calls):
    def body():
        for name in calls.split():
            getattr(mutex, name)(0, V)

    return run(body, part=NEW)


@breaks(mutex.OWN_PIPE)
def test_a_lock_on_a_pipe_that_the_core_lacks():
    return run(lambda: mutex.lock(0, PipeID.PIPE_M), part=NEW)


@breaks(mutex.MUTEX_ID)
def test_mutex_ids_run_out():
    def body():
        assert [mutex.alloc_mutex_id() for _ in range(28)] == list(range(28))
        mutex.release_mutex_id(4)
        assert mutex.alloc_mutex_id() == 4
        mutex.alloc_mutex_id()

    return run(body, part=NEW)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("drains", [True, False])
def test_a_polled_word_passes_on_what_its_writer_had_waited_for(part, drains):
    def body(word, y):
        if asc.get_block_idx() == 1:
            store(gm(y), 7)
            if drains:
                settle()
            uncached.write_gm_by_pass_dcache(word, 1)
        else:
            assert any(uncached.read_gm_by_pass_dcache(word) for _ in range(5))
            assert gm(y).get_value(0) == 7

    report = run(body, words(), words(8), cores=2, part=part, auto_sync=False)
    assert codes(report) == ([] if drains else ["race"])


@pytest.mark.parametrize(
    ("name", "operands", "before", "after"),
    [
        ("add", [3], [5, 8, 11], 14),
        ("max", [9], [5, 9, 9], 9),
        ("min", [9], [5, 5, 5], 5),
        ("exch", [2], [5, 2, 2], 2),
        ("cas", [5, 6], [5, 6, 6], 6),
    ],
)
def test_scalar_atomics_of_three_cores(name, operands, before, after):
    seen, y = [], np.array([5], np.uint32)

    def body(y):
        seen.append(APIS[f"atomic_{name}"].target(y, *operands))

    assert run(body, y, cores=3, part=NEW).findings == []
    assert (seen, y[0]) == (before, after)


def test_the_atomic_mode_is_part_of_the_control_register():
    def body(y):
        asc.set_atomic_max(asc.float16)
        assert control.get_ctrl_spr(6, 10) == 0b01_010
        control.set_ctrl_spr(0b00_100, 6, 10)
        store(gm(y), 2)
        control.reset_ctrl_spr(6, 10)
        assert control.get_ctrl_spr(0, 63) == 1 << 60 | 8

    y = words(8) + 1
    assert run(body, y, part=NEW).findings == []
    assert (y == 3).all()


@breaks(control.KNOWN_BITS)
@pytest.mark.parametrize(
    ("part", "arguments"), [(OLD, (1, 60, 60)), (NEW, (2, 48, 48)), (NEW, (0, 59, 60))]
)
def test_control_bits_that_cannot_be_written(part, arguments):
    return run(lambda: control.set_ctrl_spr(*arguments), part=part)


@breaks(functions.CAST_MODE)
def test_a_scalar_cast_that_the_unit_lacks():
    return run(lambda: print(asc.scalar_cast(1.5, asc.int32, asc.RoundMode.CAST_TRUNC)))


@breaks(system.NO_CLOCK)
def test_the_counter_rises_and_says_what_it_counts():
    def body():
        before = asc.get_system_cycle()
        settle()
        assert asc.get_system_cycle() > before

    return run(body)
