"""Which bytes a region touches, exactly, and whether two regions share any."""

from functools import lru_cache

import numpy as np

from ascendkit.machine.memory import Array, Dims, Region

Span = tuple[int, int]
"""A first byte, and the byte after the last."""
Layout = tuple[int, Dims]
"""The bytes in a run, and the axes along which it repeats. Dense axes are part of the run."""


def layout_of(region: Region) -> Layout | None:
    """The simplest layout with the region's bytes, or None if they are scattered."""
    if type(region) is not Region:
        return None
    if not region.dims:
        return region.end - region.start, ()
    return _simplified(region.length * region.dtype.itemsize, region.dims)


@lru_cache(maxsize=4096)
def _simplified(run: int, dims: Dims) -> Layout:
    kept: list[tuple[int, int]] = []
    for count, stride in sorted(dims, key=lambda axis: axis[1]):
        if count == 1:
            continue
        if not kept and stride <= run:
            run += (count - 1) * stride
        elif kept and stride == kept[-1][0] * kept[-1][1]:
            kept[-1] = (kept[-1][0] * count, kept[-1][1])
        else:
            kept.append((count, stride))
    return run, tuple(reversed(kept))


def cells_of(cells: Array, start: int, layout: Layout, granule: int = 1) -> Array:
    """A view of the entries for a layout's bytes in `cells`, which has one for each granule."""
    run, dims = layout
    if not dims:
        return cells[start // granule : (start + run) // granule]
    shape, strides = _view_shape(layout, granule, cells.itemsize)
    return np.ndarray(shape, cells.dtype, cells, start // granule * cells.itemsize, strides)


@lru_cache(maxsize=4096)
def _view_shape(layout: Layout, granule: int, itemsize: int) -> tuple[list[int], list[int]]:
    run, dims = layout
    shape = [count for count, _ in dims] + [run // granule]
    return shape, [stride // granule * itemsize for _, stride in dims] + [itemsize]


def cell_indices(region: Region, granule: int = 1) -> Array:
    """The granules of any region, for indexing. Slower than `cells_of`."""
    starts, run = region.runs()
    indices: Array = ((starts // granule)[:, None] + np.arange(run // granule)).ravel()
    return indices


def overlaps(first: Region, second: Region) -> bool:
    """Whether two regions of one memory share a byte."""
    if max(first.start, second.start) >= min(first.end, second.end):
        return False
    one, other = layout_of(first), layout_of(second)
    if one is None or other is None:
        return shared_span(first, second) is not None
    return not (one[1] or other[1]) or _layouts_meet(one, other, second.start - first.start)


@lru_cache(maxsize=1 << 14)
def _layouts_meet(one: Layout, other: Layout, distance: int) -> bool:
    return _shared(_starts(one), one[0], _starts(other) + distance, other[0]) is not None


def _starts(layout: Layout) -> Array:
    starts = np.zeros(1, np.int64)
    for count, stride in layout[1]:
        starts = np.add.outer(starts, np.arange(count) * stride).ravel()
    return starts


def shared_span(first: Region, second: Region) -> Span | None:
    """From the first byte that both regions touch to the last."""
    return _shared(*first.runs(), *second.runs())


def _shared(starts: Array, run: int, other_starts: Array, other_run: int) -> Span | None:
    starts = np.sort(starts)
    # Each of the other's runs meets the runs from `low` up to `high`.
    low = np.searchsorted(starts, other_starts - run, "right")
    high = np.searchsorted(starts, other_starts + other_run, "left")
    hit = low < high
    if not hit.any():
        return None
    met = other_starts[hit]
    first = np.maximum(starts[low[hit]], met).min()
    last = np.minimum(starts[high[hit] - 1] + run, met + other_run).max()
    return int(first), int(last)
