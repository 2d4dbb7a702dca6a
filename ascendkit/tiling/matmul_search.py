"""Chooses the tiles of a thin product: one with few rows, as in decoding.

Such a product reads each element of B once, so its time is that of streaming B. What counts is
that every core streams an equal share in long rows, which may take a split of K. The candidates
are ranked by a rough estimate from the cycle model's constants, in cycles.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from ascendkit.hardware import throughput
from ascendkit.hardware.bandwidth import hbm_bytes_per_cycle, l2_bytes_per_cycle
from ascendkit.hardware.cube import ACCUMULATOR_BYTES, FRACTAL_ROWS, square_side
from ascendkit.hardware.parts import Part
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.speeds import LINE_BYTES, SECTOR_BYTES, speeds_of
from ascendkit.hardware.units import BLOCK_BYTES, Space
from ascendkit.tiling.cube_memories import cube_core
from ascendkit.tiling.matmul_strategy import choose_depths

THIN_ROWS = 256
"""With more rows than this, the Cube's work outweighs the reading of B."""
_SPLIT_GAIN = 0.97
"""A split must pay by this much, since it makes the order of a device's sums vary."""


class Cut(NamedTuple):
    tile_m: int
    tile_n: int
    tile_k: int
    chunk_k: int
    split_k: int


def split_depth(k: int, split_k: int, itemsize: int) -> int:
    """The share of K in each part of a split. It keeps their rows on the grid of GM's lines."""
    return k if split_k == 1 else min(k, round_up(ceil_div(k, split_k), LINE_BYTES // itemsize))


@dataclass(frozen=True)
class ThinProduct:
    m: int
    n: int
    k: int
    itemsize: int
    part: Part
    cores: int
    trans_a: bool
    trans_b: bool
    bias: bool

    def cuts(self, split_k: int | None) -> Iterator[Cut]:
        cube, size, unit = cube_core(self.part), self.itemsize, square_side(self.itemsize)
        for down in (1, 2, 3):
            tile_m = round_up(ceil_div(self.m, down), unit)
            if down > 1 and tile_m < 32:
                return
            widest = min(cube.accumulators // tile_m, cube.l0_bytes // unit // size, 512)
            widest = min(widest, cube.bias_bytes // ACCUMULATOR_BYTES) if self.bias else widest
            for tile_n in self._widths(down, widest // unit * unit):
                tile_k, chunk_k = choose_depths(tile_m, tile_n, size, cube.l0_bytes, cube.l1_bytes)
                spare = self.cores // (down * ceil_div(self.n, tile_n))
                splits = {split_k} if split_k else {1, 2, 3, 5, max(1, spare // 2), max(1, spare)}
                depths = {split_depth(self.k, split, size) for split in splits}
                for split in sorted(ceil_div(self.k, depth) for depth in depths):
                    for chunk in (chunk_k, 2 * chunk_k, chunk_k // 2, chunk_k // 4):
                        if (tile_m + tile_n) * chunk * size <= cube.l1_bytes and chunk >= unit:
                            yield Cut(tile_m, tile_n, min(tile_k, chunk), chunk, split)

    def _widths(self, down: int, widest: int) -> list[int]:
        """Those that suit GM's lines, and those that fill the cores a whole number of times."""
        unit = square_side(self.itemsize)
        widths = {32, 64, 128, 192, 256, 384, 512, widest}
        for rounds in (1, 2, 3):
            widths.add(ceil_div(self.n, max(1, rounds * self.cores // down)))
        fitting = {round_up(min(width, self.n), unit) for width in widths}
        return sorted((width for width in fitting if width <= widest), reverse=True)

    def estimate(self, cut: Cut) -> float:
        speeds, size = speeds_of(self.part), self.itemsize
        down, across = ceil_div(self.m, cut.tile_m), ceil_div(self.n, cut.tile_n)
        tasks = down * across * cut.split_k
        cores = min(self.cores, tasks)
        depth = split_depth(self.k, cut.split_k, size)
        chunk = min(cut.chunk_k, depth)
        rows, columns = min(self.m, cut.tile_m), min(self.n, cut.tile_n)
        a = (chunk, rows, self.m) if self.trans_a else (rows, chunk, self.k)
        b = (columns, chunk, self.k) if self.trans_b else (chunk, columns, self.n)
        a_load, a_sectors, _ = self._load(*a, sharers=min(across, cores))
        b_load, b_sectors, straddles = self._load(*b, sharers=down)

        # Two buffers hide the latency only if a chunk takes as long to load or to multiply.
        load, work = a_load + b_load, self._multiply(cut, chunk)
        period = max(load, work, (load + work + speeds.hbm_latency) / 2)
        chunks, rounds = depth / chunk, ceil_div(tasks, cores)
        row_bytes = columns * ACCUMULATOR_BYTES
        store = rows * (round_up(row_bytes, SECTOR_BYTES) / speeds.write_rate + speeds.burst_gap)
        overlaps = 2 * cut.tile_m * cut.tile_n <= cube_core(self.part).accumulators
        stall = 0.0 if overlaps else max(0.0, store - period + work)
        one_core = rounds * chunks * period + (rounds - 1) * stall - period + load

        all_chunks = down * across * self.k / chunk
        from_hbm = (self.m + self.n) * self.k * size + all_chunks / down * straddles
        shared = max(
            from_hbm / hbm_bytes_per_cycle(self.part),
            all_chunks * (a_sectors + b_sectors) / l2_bytes_per_cycle(self.part),
        )
        # The last round has the memories to fewer cores, and those cannot use them up.
        last = tasks - (rounds - 1) * cores
        streaming = max(
            one_core, shared * (1 - last / tasks) + max(shared * last / tasks, one_core / rounds)
        )
        start = cores * (speeds.block_dispatch + speeds.start_per_core) + speeds.core_start
        meeting = (cut.split_k > 1) * (store + speeds.write_latency + speeds.cross_core_latency)
        return speeds.launch + start + streaming + speeds.hbm_latency + work + store + meeting

    def _load(self, rows: int, length: int, pitch: int, sharers: int) -> tuple[float, float, float]:
        """For one copy into L1: its cycles, its bytes in whole sectors, and what HBM loses."""
        speeds, nbytes = speeds_of(self.part), length * self.itemsize
        if length >= pitch:
            rows, nbytes, grid = 1, rows * nbytes, LINE_BYTES
        else:
            grid = gcd(nbytes, pitch * self.itemsize)

        def touched(piece: int) -> float:
            """The mean number of pieces under a row that starts anywhere on the grid."""
            step = gcd(grid, piece)
            return rows * ((round_up(nbytes, step) - step) / piece + 1)

        moved, requests = touched(SECTOR_BYTES) * SECTOR_BYTES, touched(LINE_BYTES)
        shifted = rows * nbytes * (1 - gcd(grid, BLOCK_BYTES) / BLOCK_BYTES)
        streaming = moved / speeds.read_rate + rows * speeds.burst_gap
        streaming += shifted * (1 / speeds.misaligned_l1_rate - 1 / speeds.read_rate)
        missing = rows * nbytes / (touched(speeds.fill_bytes) * speeds.fill_bytes) / sharers
        round_trip = speeds.l2_latency + (speeds.hbm_latency - speeds.l2_latency) * missing
        in_flight = max(requests, moved / speeds.request_bytes) * round_trip / speeds.cube_requests
        turns = sharers * requests * speeds.l2_line_turn
        straddles = (requests - rows * ceil_div(nbytes, LINE_BYTES)) * speeds.straddle_bytes
        return max(streaming, in_flight, turns), moved, straddles

    def _multiply(self, cut: Cut, chunk: int) -> float:
        """From a chunk's arrival in L1 to its last product."""
        speeds, size = speeds_of(self.part), self.itemsize
        depth, rates = min(cut.tile_k, chunk), speeds.local_rates
        loads = depth * size * (cut.tile_m / rates[Space.L0A] + cut.tile_n / rates[Space.L0B])
        per_cycle = FRACTAL_ROWS**2 * throughput.CUBE_DEPTH.get(size, speeds.float32_depth)
        product = cut.tile_m * cut.tile_n * depth / per_cycle
        both = loads + speeds.image_load_latency + product + speeds.cube_latency
        return max(loads, product, both / 2) * chunk / depth


@lru_cache(maxsize=256)
def best_cut(product: ThinProduct, split_k: int | None) -> Cut:
    """The cut that is estimated to be fastest, with that split of K or with any."""
    return min(
        product.cuts(split_k),
        key=lambda cut: product.estimate(cut) / (_SPLIT_GAIN if cut.split_k > 1 else 1),
    )
