"""Issue, pipes, flags and units, against times worked out on paper."""

import random

import numpy as np
import pytest

from ascendkit import asc
from ascendkit.hardware.constants import assumed
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Pipe
from ascendkit.machine.core import RUNNING_CORE
from ascendkit.machine.instruction import Instruction, Kind, Operation
from tests.timing.bench import KIB, core, cycles, fill, hand_over, load, local, mmad, store, timed

FIX, MTE3 = asc.PipeID.PIPE_FIX, asc.PipeID.PIPE_MTE3


def test_every_core_lengthens_the_prologue_of_all():
    assert cycles(lambda x: None, cores=6, core_start=100, start_per_core=10) == 160


def test_blocks_start_one_after_another():
    timing = timed(lambda x: fill(10), cores=3, launch=100, block_dispatch=7, core_start=20)
    assert [(c.start, c.end) for c in timing.cores] == [(100, 130), (107, 137), (114, 144)]
    assert timing.time_us == 0.144


def test_pipes_overlap_unless_a_flag_joins_them():
    def kernel(x, joined):
        load(x, 12800)
        if joined:
            hand_over("MTE2_V")
        fill(60)

    assert cycles(lambda x: kernel(x, False)) == 100
    assert cycles(lambda x: kernel(x, True)) == 160


def test_a_wait_may_be_issued_before_its_set():
    def kernel(x):
        asc.wait_flag(asc.HardEvent.MTE2_V)
        fill(60)
        load(x, 12800)
        asc.set_flag(asc.HardEvent.MTE2_V)

    assert cycles(kernel) == 160


def test_slow_issue_starves_a_pipe():
    def kernel(x):
        for i in range(10):
            fill(2, 512 * i)

    timing = timed(kernel, issue=5)
    assert timing.cycles == 52
    assert (timing.cores[0].busy[Pipe.S], timing.cores[0].busy[Pipe.V]) == (50, 20)


@pytest.mark.parametrize(
    ("second", "barrier", "expected"), [(8192, False, 50), (8192, True, 80), (0, False, 80)]
)
def test_latency_is_paid_again_after_a_barrier_or_a_dependence(second, barrier, expected):
    def kernel(x):
        fill(10)
        if barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        fill(10, second)

    assert cycles(kernel, vector_latency=30) == expected


@pytest.mark.parametrize(("count", "load_starts"), [(33, 0), (34, 0), (35, 64), (40, 384)])
def test_a_full_cube_queue_holds_up_the_other_pipes(count, load_starts):
    # One mmad of 64 cycles is running and 33 are held; each further one waits for a place.
    def kernel(x):
        for _ in range(count):
            mmad(64, 64, 64)
        asc.data_copy(local("A1"), x, 64)

    assert timed(kernel, kind="AIC_ONLY").timeline.start[-1] == load_starts


@pytest.mark.parametrize(
    ("size", "dtype", "expected"),
    [
        ((64, 64, 64), asc.half, 64),
        ((17, 16, 1), asc.half, 2),
        ((64, 64, 64), asc.int8, 32),
        ((64, 64, 64), asc.float32, 256),
        ((16, 16, 4), asc.float32, 2),
    ],
)
def test_the_cube_works_in_whole_fractals(size, dtype, expected):
    assert cycles(lambda x: mmad(*size, dtype), kind="AIC_ONLY", cube_latency=60) == expected + 60


@pytest.mark.parametrize(("part", "expected"), [("910B1", 28 + 16 + 32), ("950PR", 28 + 16 + 16)])
def test_loads_into_l0_go_at_the_architectures_rates(part, expected):
    def kernel(x):
        for target in ("A2", "B2"):
            asc.load_data(local(target), local("A1"), asc.LoadData2DParams(0, 8, 1))

    assert cycles(kernel, kind="AIC_ONLY", part=part, load_latency=28) == expected


@pytest.mark.parametrize(("unit_flag", "expected"), [(0, 64 + 256), (3, 256)])
def test_the_unit_flag_lets_fixpipe_follow_mmad_closely(unit_flag, expected):
    def kernel(x):
        mmad(64, 64, 64, unit_flag=unit_flag)
        if not unit_flag:
            hand_over("M_FIX")
        rows = asc.FixpipeParamsV220(64, 64, 64, 64, asc.QuantModes.F322F16, unit_flag=unit_flag)
        asc.fixpipe(x, local("CO1", dtype=asc.float32), rows)

    assert cycles(kernel, kind="AIC_ONLY", write_rate=32) == expected


def test_fixpipe_cannot_overtake_mmad():
    def kernel(x):
        mmad(64, 64, 256, unit_flag=3)
        rows = asc.FixpipeParamsV220(64, 64, 64, 64, asc.QuantModes.F322F16, unit_flag=3)
        asc.fixpipe(x, local("CO1", dtype=asc.float32), rows)

    assert cycles(kernel, kind="AIC_ONLY", write_latency=10) == 256 + 10


def test_a_barrier_between_cores_waits_for_the_slowest():
    def kernel(x):
        fill(10 * (core() + 1))
        asc.sync_all()
        fill(5)

    timing = timed(kernel, cores=3, cross_core_latency=100)
    assert [c.end for c in timing.cores] == [135] * 3
    line = timing.timeline
    longest_wait = np.argmax(line.end - line.start)
    assert (line.core[longest_wait], line.core[line.cause[longest_wait]]) == (0, 2)


@pytest.mark.parametrize(("part", "expected"), [("910B1", 64 + 100 + 50), ("950PR", 64 + 100 + 2)])
def test_a_cross_core_wait_stops_all_issue_only_on_2201(part, expected):
    def kernel(x):
        if asc.ascend_is_aic():
            mmad(64, 64, 64)
            hand_over("M_FIX")
            asc.cross_core_set_flag(0, 2, FIX)
        else:
            asc.cross_core_wait_flag(0, 2, MTE3)
            store(x, 128, 512 * core())
            fill(50)

    assert cycles(kernel, kind="MIX_AIC_1_2", part=part, cross_core_latency=100) == expected


def test_the_scalar_unit_fetches_each_line_of_gm_once():
    def kernel(x):
        for i in range(64):
            x.get_value(i)

    routines = {Routine.ELEMENT_ACCESS: 10}
    assert cycles(kernel, routines=routines, l2_latency=300) == 64 * 10 + 2 * 300


def issuing(op, pipe):
    return lambda x: RUNNING_CORE.get().issue(Instruction(op, pipe))


def test_a_scalar_operation_takes_the_cycles_that_it_declares():
    op = Operation("count_ones", Kind.SCALAR, price=assumed(7, "for this test"))
    assert cycles(issuing(op, Pipe.S)) == 7


@pytest.mark.parametrize(("kind", "pipe"), [(Kind.VECTOR, Pipe.V), (Kind.SCALAR, Pipe.S)])
def test_an_operation_without_a_price_is_refused_by_name(kind, pipe):
    with pytest.raises(NotImplementedError, match="mystery cannot be timed"):
        timed(issuing(Operation("mystery", kind), pipe))


def test_a_deadlocked_launch_is_timed_as_far_as_it_ran():
    def kernel(x):
        asc.wait_flag(asc.HardEvent.MTE2_V)
        fill(100)
        load(x, KIB)

    timing = timed(kernel)
    assert timing.cycles == 8
    assert [timing.timeline.steps[step].name for step in timing.timeline.step] == ["data_copy"]


@pytest.mark.parametrize("seed", range(10))
def test_random_programs_agree_with_a_pass_in_program_order(seed):
    choose = random.Random(seed)
    pipes = ["V", "MTE2", "MTE3"]
    program = [
        (choose.choice(pipes), choose.randint(1, 40))
        if choose.random() < 0.6
        else tuple(choose.sample(pipes, 2))
        for _ in range(150)
    ]

    def kernel(x):
        for number, (pipe, how) in enumerate(program):
            if how in pipes:
                hand_over(f"{pipe}_{how}")
            elif pipe == "V":
                asc.pipe_barrier(asc.PipeID.PIPE_V)
                fill(how)
            else:
                (load if pipe == "MTE2" else store)(x, how * 128, number * 8 * KIB)

    latency = {"V": 20, "MTE2": 50, "MTE3": 30}
    free, done, now = dict.fromkeys(pipes, 0), dict.fromkeys(pipes, 0), 0
    for pipe, how in program:
        if how in pipes:
            free[how] = max(free[how], free[pipe], done[pipe], now)
            continue
        now += 3
        start = max(now, free[pipe], done[pipe] * (pipe == "V"))
        free[pipe] = start + how * (2 if pipe == "MTE3" else 1)
        done[pipe] = free[pipe] + latency[pipe]

    timing = timed(kernel, issue=3, vector_latency=20, hbm_latency=50, write_latency=30)
    assert timing.cycles == pytest.approx(max(done.values()))

    line = timing.timeline
    steps = [line.steps[step] for step in line.step]
    for pipe in (Pipe.V, Pipe.MTE2, Pipe.MTE3):
        rows = np.flatnonzero([step.pipe is pipe for step in steps])
        assert (line.start[rows[1:]] >= line.end[rows[:-1]] - 1e-9).all()
        working = [row for row in rows if steps[row].kind < Kind.SET]
        assert (line.end - line.start)[working].sum() == pytest.approx(timing.cores[0].busy[pipe])
    for row, step in enumerate(steps):
        if step.kind is Kind.WAIT:
            assert line.cause[row] == row - 1
