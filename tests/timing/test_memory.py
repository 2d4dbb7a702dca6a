"""Copies to and from GM, against times worked out on paper and against plain simulations."""

import random
from collections import OrderedDict

import numpy as np
import pytest

from ascendkit import asc
from ascendkit.hardware.units import Space
from ascendkit.machine.memory import Buffer, Memory, Region
from ascendkit.timing.footprints import footprint_of
from ascendkit.timing.l2 import L2Cache
from tests.timing.bench import KIB, core, cycles, hand_over, load, local, store, timed


def load_rows(x, rows, nbytes, pitch, at=0):
    shape = asc.DataCopyExtParams(rows, nbytes, pitch - nbytes, 0)
    asc.data_copy_pad(local("VECIN"), x[at // 2 :], shape, asc.DataCopyPadExtParams(asc.half))


def test_a_second_read_comes_from_l2():
    def kernel(x):
        load(x, 12800)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        load(x, 12800)

    timing = timed(kernel, hbm_latency=500, l2_latency=200)
    assert timing.cycles == pytest.approx(100 + 500 + 100 + 200)
    assert timing.memory[:4] == (12800, 12800, 12800, 0)


def test_a_store_leaves_its_data_in_l2_for_a_read_of_any_shape():
    def kernel(x):
        store(x, 16 * KIB)
        hand_over("MTE3_MTE2")
        load_rows(x, 16, 256, KIB)

    assert timed(kernel).memory[:4] == (4 * KIB, 0, 0, 0)


def test_bypassing_copies_neither_use_nor_fill_l2():
    def kernel(x):
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        load(x, KIB)
        load(x, KIB)
        store(x, 4 * KIB)

    assert timed(kernel).memory[:4] == (0, 0, 2 * KIB, 4 * KIB)


@pytest.mark.parametrize(("tiles", "hits"), [(24, 24), (40, 0)])
def test_a_loop_over_more_than_l2_holds_never_hits(tiles, hits):
    def kernel(x):
        for tile in 2 * list(range(tiles)):
            load(x, 16 * KIB, tile * 16 * KIB)

    assert timed(kernel, l2_bytes=32 * 16 * KIB).memory.l2_hit_bytes == hits * 16 * KIB


def test_evicted_stores_take_hbm_time():
    def kernel(x):
        for tile in range(40):
            store(x, 16 * KIB, tile * 16 * KIB)

    timing = timed(kernel, l2_bytes=32 * 16 * KIB, hbm=64, hbm_write_cost=2)
    assert timing.memory.hbm_write_bytes == 8 * 16 * KIB
    assert timing.cycles == pytest.approx(32 * 256 + 8 * 512)


@pytest.mark.parametrize("limit", ["hbm", "l2"])
def test_cores_share_bandwidth_equally_while_they_use_it(limit):
    # 4, 8 and 16 KiB at 64 bytes a cycle: thirds until 192, halves until 320, then all of it.
    timing = timed(lambda x: load(x, 4 * KIB << core(), core() << 20), cores=3, **{limit: 64})
    assert [c.end for c in timing.cores] == pytest.approx([192, 320, 448])


def test_cores_that_run_at_different_times_do_not_share():
    timing = timed(lambda x: load(x, 4 * KIB, core() << 20), cores=2, hbm=64, block_dispatch=100)
    assert [c.end - c.start for c in timing.cores] == pytest.approx([64, 64])


@pytest.mark.parametrize(
    ("nbytes", "at", "expected", "unaligned"),
    [(512, 0, 16 * (4 + 2), False), (512, 32, 16 * (5 + 2), True), (32, 0, 16 * (1 + 2), False)],
)
def test_bursts_move_whole_sectors_and_cost_a_gap_each(nbytes, at, expected, unaligned):
    timing = timed(lambda x: load_rows(x, 16, nbytes, KIB, at), burst_gap=2)
    assert timing.cycles == pytest.approx(expected)
    (step,) = timing.cores[0].steps
    assert (step.nbytes, step.burst_bytes, step.unaligned) == (16 * nbytes, nbytes, unaligned)


def test_tiny_copies_start_no_faster_than_the_interval():
    assert cycles(lambda x: [load(x, 32, 512 * i) for i in range(10)], copy_interval=20) == 200


def test_only_so_many_requests_are_in_flight():
    # Four rounds of 32 requests, each a round trip.
    settings = {"vector_requests": 32, "hbm_latency": 500}
    assert cycles(lambda x: load_rows(x, 128, 128, KIB), **settings) == 4 * 500


@pytest.mark.parametrize(("pitch", "expected"), [(512, 16 * 4), (511, 16 * 512 / 16)])
def test_rows_off_the_block_grid_reach_l1_slowly(pitch, expected):
    def kernel(x):
        asc.data_copy(local("A1"), x, asc.Nd2NzParams(1, 16, 256, 0, pitch, 16, 1, 0))

    assert cycles(kernel, kind="AIC_ONLY") == expected


@pytest.mark.parametrize(("rotated", "expected"), [(False, 4 * 4 * 32), (True, 4 * 32)])
def test_cores_in_step_take_turns_at_each_line(rotated, expected):
    def kernel(x):
        for tile in range(4):
            load_rows(x, 32, 128, KIB, (tile + rotated * core()) % 4 * 32 * KIB)

    timing = timed(kernel, cores=4, l2_line_turn=1)
    assert timing.cycles == pytest.approx(expected)
    assert timing.memory.contention_cycles == pytest.approx(4 * (expected - 4 * 32))


@pytest.mark.parametrize("seed", range(30))
def test_footprints_agree_with_a_count_of_bytes(seed):
    choose = random.Random(seed)
    length, rows = choose.randint(1, 700), choose.randint(1, 6)
    pitch = length + choose.choice([0, 1, 31, 300])
    dims = [(rows, pitch), (choose.randint(1, 3), rows * pitch + choose.choice([0, 77]))]
    choose.shuffle(dims)
    buffer = Buffer(Memory(Space.GM, np.empty(0), None), 0, 1 << 20, "x")
    region = Region(buffer, choose.randrange(512), np.dtype(np.uint8), length, tuple(dims))
    touched = np.sort(region.element_starts().ravel())
    bursts = np.split(touched, np.flatnonzero(np.diff(touched) > 1) + 1)

    footprint = footprint_of([region])
    assert (footprint.nbytes, footprint.bursts) == (touched.size, len(bursts))
    assert footprint.requests == sum(len(set(burst // 512)) for burst in bursts)
    assert footprint.moved_bytes == sum(128 * len(set(burst // 128)) for burst in bursts)
    assert list(footprint.sectors) == sorted(set(touched // 128))


@pytest.mark.parametrize("seed", range(3))
def test_the_cache_stays_close_to_exact_lru(seed):
    choose, capacity = random.Random(seed), 4096
    shapes = [range(16), range(3, 40), np.arange(0, 64, 4)]
    cache, exact = L2Cache(capacity * 128, 4 * capacity * 128), OrderedDict()
    modelled, expected = np.zeros(2), np.zeros(2)
    for _ in range(4000):
        line, sectors = choose.randrange(capacity // 2), choose.choice(shapes)
        writes = choose.random() < 0.3
        modelled += cache.access(line, sectors, writes)
        for sector in np.add(sectors, 4 * line).tolist():
            expected[0] += sector not in exact
            exact[sector] = exact.pop(sector, False) or writes
            if len(exact) > capacity:
                expected[1] += exact.popitem(last=False)[1]
    assert modelled == pytest.approx(expected, rel=0.04)
