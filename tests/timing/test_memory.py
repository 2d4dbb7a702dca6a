"""Copies to and from GM, against times worked out on paper and against plain simulations."""

import random
from collections import OrderedDict
from dataclasses import replace

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.hardware.parts import find_part
from ascendkit.hardware.units import Space
from ascendkit.machine.memory import Buffer, Memory, Region
from ascendkit.timing.footprints import footprint_of
from ascendkit.timing.l2 import L2Cache
from ascendkit.timing.result import EMPTY_L2, Leftovers
from examples.add.add import add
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


@pytest.mark.parametrize(("pitch", "expected"), [(512, 16 * 4), (504, 8 * 4 + 8 * 32 + 14)])
def test_only_the_rows_off_the_block_grid_reach_l1_slowly(pitch, expected):
    # 14 of the 16 rows also straddle a fifth sector.
    def kernel(x):
        asc.data_copy(local("A1"), x, asc.Nd2NzParams(1, 16, 256, 0, pitch, 16, 1, 0))

    assert cycles(kernel, kind="AIC_ONLY") == expected


@pytest.mark.parametrize(("part", "fetched", "hit"), [("910B1", 512, 128), ("950PR", 256, 0)])
def test_a_miss_brings_in_a_line_or_a_sector(part, fetched, hit):
    memory = timed(lambda x: [load(x, 128, at) for at in (0, 128)], part=part).memory
    assert (memory.hbm_read_bytes, memory.l2_hit_bytes) == (fetched, hit)


def test_long_requests_take_more_of_the_buffer():
    # 16 KiB may be in flight, so 32 KiB take two round trips.
    settings = {"vector_requests": 64, "request_bytes": 256, "hbm_latency": 500}
    assert cycles(lambda x: load(x, 32 * KIB), **settings) == 2 * 500


def test_a_burst_that_straddles_a_line_costs_hbm_time_only_when_it_misses():
    def kernel(x):
        for _ in range(2):
            load_rows(x, 16, 512, KIB, 256)

    missing = 16 * (2 * 512 + 100) / 8
    assert cycles(kernel, hbm=8, straddle_bytes=100) == missing + 16 * 4


@pytest.mark.parametrize(("part", "turns"), [("910B1", 8), ("950PR", 4)])
def test_two_vector_cores_take_one_turn_on_3510(part, turns):
    timing = timed(lambda x: load_rows(x, 32, 128, KIB), cores=8, part=part, l2_line_turn=1)
    assert timing.cycles == pytest.approx(turns * 32)


def test_what_earlier_launches_left_dirty_is_written_back_once():
    size, leftovers, written_back = 64 * KIB, EMPTY_L2, 0
    for _ in range(10):
        cache = L2Cache(4 * size, size, 512, leftovers)
        for line in range(size // 512):
            written_back += 512 * cache.access(line, range(1), writes=line % 2)[1]
        leftovers = cache.leftovers()
    assert leftovers == pytest.approx(Leftovers(2 * size, 2 * size), abs=1024)
    assert written_back == pytest.approx(3 * size, abs=1024)


@pytest.mark.parametrize("part", ["910B3", "950PR"])
def test_a_run_of_launches_stays_under_the_peak_of_hbm(part):
    chip = replace(find_part(part), l2_bytes=8 << 20)
    x = np.empty(1 << 20, np.float32)
    with ascendkit.Device(chip, check="off", timing_only=True) as device:
        for _ in range(4):
            add(x, x.copy())
    moved = [launch.roofline.hbm_bytes for launch in device.launches]
    # All that was read and written has crossed HBM, but for the last sum.
    assert 11 * x.nbytes <= sum(moved) <= 12 * x.nbytes
    assert moved[-1] == pytest.approx(3 * x.nbytes, 0.05)
    assert moved[-1] / device.launches[-1].time_us / 1000 < chip.hbm_gb_per_s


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
    assert footprint.shifted_bytes == sum(burst.size for burst in bursts if burst[0] % 32)
    assert list(footprint.units(512)) == sorted(set(touched // 512))
    assert list(footprint.sectors) == sorted(set(touched // 128))


@pytest.mark.parametrize("seed", range(3))
def test_the_cache_stays_close_to_exact_lru(seed):
    choose, capacity = random.Random(seed), 4096
    shapes = [range(16), range(3, 40), np.arange(0, 64, 4)]
    cache, exact = L2Cache(capacity * 128, 4 * capacity * 128, 128, EMPTY_L2), OrderedDict()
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
