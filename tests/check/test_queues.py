"""Queues and pools: the flags that they bring, and each way to misuse them."""

import numpy as np
import pytest

from ascendkit import asc
from ascendkit.asc import HardEvent, TPosition
from ascendkit.isa.copies import atomics
from ascendkit.isa.memory import pools, queues
from ascendkit.isa.sync import events
from tests.support import BOTH_ARCHITECTURES, breaks, codes, gm, line_of, run, zeros

F32 = asc.float32
CUBE = asc.runtime.config.KernelType.AIC_ONLY


def opened(queue, buffers=1):
    asc.TPipe().init_buffer(queue, buffers, 256)
    return queue


def steps(letters: asc.ConstExpr[str], buffers: asc.ConstExpr[int] = 1):
    """Alloc, enque, deque, free or use the latest tensor, once for each letter."""
    queue = opened(asc.TQue(TPosition.VECOUT, 1), buffers)
    for letter in letters:
        if letter == "a":
            tensor = queue.alloc_tensor(F32)
        elif letter == "e":
            queue.enque(tensor)
        elif letter == "d":
            tensor = queue.deque(F32)
        elif letter == "f":
            queue.free_tensor(tensor)
        else:
            asc.duplicate(tensor, 0.0, 64)


@pytest.mark.parametrize("letters", ["auedf" * 3, "auf", "aededf"])
def test_the_protocol_followed(letters):
    assert codes(run(steps, letters)) == []


@breaks(queues.IDLE_BUFFER)
@pytest.mark.parametrize(("letters", "buffers"), [("aa", 1), ("a", 0)])
def test_no_idle_buffer(letters, buffers):
    return run(steps, letters, buffers)


@breaks(queues.WITHIN_DEPTH)
def test_deeper_than_the_depth():
    return run(steps, "aeaedfdf", 2)


@breaks(queues.NOT_EMPTY)
def test_deque_without_enque():
    return run(steps, "ad")


@breaks(queues.HELD)
@pytest.mark.parametrize("letters", ["aff", "aeedf", "aefdf"])
def test_given_up_twice(letters):
    report = run(steps, letters)
    assert report.findings[0].notes[0].text in ("freed here", "enqueued here")
    return report


@breaks(queues.HELD)
def test_tensor_of_another_queue():
    def kernel():
        queue = opened(asc.TQue(TPosition.VECIN, 1))
        asc.TQue(TPosition.VECOUT, 1).enque(queue.alloc_tensor(F32))

    return run(kernel)


@breaks(queues.ALL_FREED)
@pytest.mark.parametrize("letters", ["a", "ae", "aed"])
def test_leak(letters):
    report = run(steps, letters, cores=3)
    (finding,) = report.findings
    assert (finding.line, len(finding.cores)) == (line_of(steps, "alloc_tensor"), 3)
    return report


@pytest.mark.parametrize(("letters", "other"), [("afu", "free_tensor"), ("aeudf", "queue.enque")])
def test_use_after_giving_up_shows_both_lines(letters, other):
    (finding,) = run(steps, letters).findings
    assert (finding.code, finding.line) == ("queue-misuse", line_of(steps, "duplicate"))
    assert finding.notes[0].site.line == line_of(steps, other)


def pass_through(x, y, how: asc.ConstExpr[str]):
    bound = how in ("bound", "in place")
    depth = 0 if how == "in place" else 1
    queue = asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, depth) if bound else asc.TQue()
    opened(queue, 2)
    for offset in range(0, 256, 64):
        if depth:
            tile = queue.alloc_tensor(F32)
        else:
            tile = asc.LocalTensor(F32)
            queue.alloc_tensor(tile)
        asc.data_copy(tile, gm(x)[offset:], 64)
        queue.enque(tile)
        if depth:
            tile = queue.deque(F32)
        else:
            queue.deque(tile)
        asc.data_copy(gm(y)[offset:], tile, 64)
        queue.free_tensor(tile)


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("how", ["bound", "in place", "VECIN"])
def test_only_a_bound_queue_orders_a_load_before_a_store(part, how):
    x, y = np.arange(256, dtype=np.float32), zeros(256)
    report = run(pass_through, x, y, how, part=part)
    assert codes(report) == (["race", "race"] if how == "VECIN" else [])
    np.testing.assert_array_equal(y, x)


def rerouted(x, y, named_twice: asc.ConstExpr[bool]):
    queue = opened(asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1))
    tile = queue.alloc_tensor(F32)
    asc.data_copy(tile, gm(x), 64)
    queue.enque(tile, TPosition.GM, TPosition.VECIN)
    tile = queue.deque(F32, TPosition.GM, TPosition.VECIN)
    asc.adds(tile, tile, 1.0, 64)
    queue.enque(tile, TPosition.VECOUT, TPosition.GM)
    tile = queue.deque(F32, TPosition.VECOUT, TPosition.GM) if named_twice else queue.deque(F32)
    asc.data_copy(gm(y), tile, 64)
    queue.free_tensor(tile)


def test_one_buffer_can_visit_three_pipes():
    y = zeros(64)
    assert codes(run(rerouted, zeros(64), y, True)) == []
    assert (y == 1).all()


@breaks(queues.SAME_ROUTE)
def test_positions_that_differ():
    return run(rerouted, zeros(64), zeros(64), False)


@breaks(queues.ROUTE)
def test_route_that_does_not_exist():
    def kernel():
        asc.TQueBind(TPosition.A2, TPosition.VECIN, 1)

    return run(kernel)


@breaks(queues.IN_PLACE)
@pytest.mark.parametrize("depth", [0, 1])
def test_form_that_does_not_fit_the_depth(depth):
    def kernel():
        queue = opened(asc.TQue(TPosition.VECIN, depth))
        queue.alloc_tensor(asc.LocalTensor(F32) if depth else F32)

    return run(kernel)


def test_questions_about_a_queue():
    answers = []

    def kernel():
        queue = opened(asc.TQue(TPosition.VECIN, 1))
        questions = "get_tensor_count_in_que has_tensor_in_que vacant_in_que has_idle_buffer"
        answers.append([int(getattr(queue, name)()) for name in questions.split()])
        queue.enque(queue.alloc_tensor(F32))
        answers.append([int(getattr(queue, name)()) for name in questions.split()])
        queue.free_tensor(queue.deque(F32))

    run(kernel)
    assert answers == [[0, 0, 1, 1], [1, 1, 0, 0]]


@breaks(events.ID_LEFT)
def test_nine_freed_buffers_need_nine_ids():
    assert codes(run(steps, "af" * 20, 8)) == []
    return run(steps, "af" * 9, 9)


def own_flag(how: asc.ConstExpr[str]):
    queue = opened(asc.TQue(TPosition.VECIN, 1))
    pipe, event, event_id = asc.get_tpipe_ptr(), HardEvent.V_MTE2, 0
    tile = queue.alloc_tensor(F32)
    if how.endswith("early"):
        event_id = pipe.alloc_event_id(event) if how == "allocated early" else 0
        asc.set_flag(event, event_id)
    queue.free_tensor(tile)
    if how == "given back":
        queue.free_all_event()
    if not how.endswith("early"):
        event_id = pipe.fetch_event_id(event) if how == "fetched" else 0
        asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)
    if how == "allocated early":
        pipe.release_event_id(event_id, event)
        assert pipe.fetch_event_id(event) == event_id


@breaks(events.OWN_ID)
@pytest.mark.parametrize("how", ["early", "late"])
def test_own_flag_on_a_queues_id(how):
    return run(own_flag, how)


@pytest.mark.parametrize("how", ["allocated early", "fetched", "given back"])
def test_own_flag_on_a_free_id(how):
    assert codes(run(own_flag, how)) == []


@pytest.mark.parametrize(
    ("part", "event_id", "destroyed", "clashes"),
    [("910B3", 2, 0, True), ("910B3", 3, 0, False), ("910B3", 2, 1, False), ("950PR", 0, 0, False)],
)
def test_the_tpipe_keeps_three_cube_ids_on_2201(part, event_id, destroyed, clashes):
    def kernel():
        pipe = asc.TPipe()
        if destroyed:
            pipe.destroy()
        asc.set_flag(HardEvent.M_MTE1, event_id)
        asc.wait_flag(HardEvent.M_MTE1, event_id)

    assert codes(run(kernel, part=part, kernel_type=CUBE)) == ["unpaired-flag"] * clashes


@breaks(pools.HAS_MEMORY)
@pytest.mark.parametrize("pool", [True, False])
def test_used_without_memory(pool):
    def kernel():
        if pool:
            asc.TBufPool().init_buffer(asc.TBuf(), 32)
        asc.TBuf().get(F32)

    return run(kernel)


def test_a_tbuf_accepts_a_queues_calls():
    def kernel(y):
        scratch = asc.TBuf()
        asc.TPipe().init_buffer(scratch, 32)
        tensor = scratch.alloc_tensor(F32)
        tensor.set_value(0, 3.0)
        scratch.free_tensor(tensor)
        gm(y).set_value(0, scratch.get(F32).get_value(0))

    y = zeros(1)
    assert codes(run(kernel, y)) == []
    assert y[0] == 3


@breaks(pools.ONE_PIPE)
@pytest.mark.parametrize("pipes", [0, 2])
def test_not_one_pipe(pipes):
    def kernel():
        for _ in range(pipes):
            asc.TPipe()
        asc.get_tpipe_ptr()

    return run(kernel)


@breaks(pools.BUFFER_COUNT)
def test_too_many_buffers():
    assert codes(run(steps, "", 64)) == []
    return run(steps, "", 65)


def stages(x, size, ordered, stale):
    pipe, pool, twin = asc.TPipe(), asc.TBufPool(), asc.TBufPool()
    pipe.init_buf_pool(pool, 256)
    pipe.init_buf_pool(twin, 256, pool)
    first, second = asc.TBuf(), asc.TBuf()
    pool.init_buffer(first, size)
    old = first.get(F32)
    asc.duplicate(old, 0.0, 64)
    pool.reset()
    if ordered:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    twin.init_buffer(second, 256)
    asc.data_copy(old if stale else second.get(F32), gm(x), 64)


@pytest.mark.parametrize(
    ("ordered", "stale", "expected"), [(1, 0, []), (0, 0, ["race"]), (1, 1, ["queue-misuse"])]
)
def test_pools_that_share_memory(ordered, stale, expected):
    assert codes(run(stages, zeros(64), 256, ordered, stale)) == expected


@breaks(pools.WITHIN_POOL)
def test_buffer_larger_than_its_pool():
    return run(stages, zeros(64), 257, 1, 0)


@pytest.mark.parametrize("how", ["reset", "destroy", "keep"])
def test_a_tpipe_can_give_out_its_memory_again(how):
    def kernel():
        pipe = asc.TPipe()
        for _ in range(2):
            pipe.init_buffer(asc.TQue(), 1, 128 * 1024)
            if how == "reset":
                pipe.reset()
            elif how == "destroy":
                pipe.destroy()
                pipe.init()

    assert codes(run(kernel)) == ["capacity"] * (how == "keep")


@breaks(atomics.ATOMIC_CLEARED)
def test_atomic_mode_left_on():
    def kernel():
        asc.set_atomic_add(F32)

    return run(kernel)
