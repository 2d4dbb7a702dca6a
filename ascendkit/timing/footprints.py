"""The requests and sectors into which a copy's bytes in GM are cut."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendkit.hardware.speeds import LINE_BYTES, SECTOR_BYTES
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.machine.memory import Array, Dims, Region


class Footprint(NamedTuple):
    """A copy's bytes in GM, seen from the start of the line that holds the first."""

    nbytes: int
    bursts: int
    requests: int
    moved_bytes: int
    """`nbytes`, with every burst widened to whole sectors."""
    straddles: bool
    """Whether aligned bursts would need fewer sectors or fewer requests."""
    extra_lines: int
    """How many more requests there are than aligned bursts would need."""
    shifted_bytes: int
    """The bytes of the bursts that start inside a 32-byte block."""
    sectors: range | Array

    def units(self, unit_bytes: int) -> range | Array:
        """The aligned pieces of that size, a whole number of sectors, that it touches."""
        sectors, size = self.sectors, unit_bytes // SECTOR_BYTES
        if isinstance(sectors, range):
            return range(sectors.start // size, -(-sectors.stop // size))
        if size == 1:
            return sectors
        units = sectors // size
        distinct: Array = units[np.append(True, units[1:] != units[:-1])]
        return distinct


def footprint_of(regions: Sequence[Region]) -> Footprint:
    origin = min(region.start for region in regions) // LINE_BYTES * LINE_BYTES
    if len(regions) == 1 and type(region := regions[0]) is Region:
        return _regular(region.start - origin, region.run_bytes, region.dims)
    runs = [region.runs() for region in regions]
    starts = np.concatenate([first for first, _ in runs]) - origin
    ends = np.concatenate([first + length for first, length in runs]) - origin
    return _bursts(starts, ends)


@lru_cache(maxsize=1 << 12)
def _regular(start: int, length: int, dims: Dims) -> Footprint:
    starts = np.array([start])
    for count, stride in sorted(dims, key=lambda dim: dim[1]):
        if stride == length and starts.size == 1:
            length *= count
        else:
            starts = (np.arange(count)[:, None] * stride + starts).ravel()
    return _bursts(starts, starts + length)


def _bursts(starts: Array, ends: Array) -> Footprint:
    if not starts.size:
        return Footprint(0, 0, 0, 0, False, 0, 0, range(0))
    if starts.size > 1:
        order = np.argsort(starts, kind="stable")
        starts, ends = starts[order], ends[order]
        apart = starts[1:] != ends[:-1]
        starts, ends = starts[np.append(True, apart)], ends[np.append(apart, True)]
    lengths = ends - starts
    first = starts // SECTOR_BYTES
    counts = (ends - 1) // SECTOR_BYTES - first + 1
    moved = int(counts.sum())
    requests = int(((ends - 1) // LINE_BYTES - starts // LINE_BYTES + 1).sum())
    extra_lines = requests - int((-(-lengths // LINE_BYTES)).sum())
    straddles = extra_lines or moved > (-(-lengths // SECTOR_BYTES)).sum()
    sectors: range | Array = range(int(first[0]), int(first[0]) + moved)
    if starts.size > 1:
        every = np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(moved)
        sectors = every[np.append(True, every[1:] > np.maximum.accumulate(every)[:-1])]
    return Footprint(
        int(lengths.sum()),
        starts.size,
        requests,
        moved * SECTOR_BYTES,
        bool(straddles),
        extra_lines,
        int(lengths[starts % BLOCK_BYTES > 0].sum()),
        sectors,
    )
