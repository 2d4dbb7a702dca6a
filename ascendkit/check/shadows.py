"""A tag for each byte of a memory."""

from array import array
from collections.abc import Iterator
from functools import reduce

import numpy as np

from ascendkit.check.geometry import cells_of, layout_of
from ascendkit.machine.memory import Array, Memory, Region

_NO_TAGS = bytes(1 << 20)
_ZEROS = memoryview(_NO_TAGS)
_IN_EVERY_BYTE = {n: np.arange(256, dtype=np.uint8).repeat(n).view(f"u{n}") for n in (1, 2, 4, 8)}
"""For each size of element, what it holds when all its bytes have a tag."""


class Stores:
    """The runs of good data that were stored to a memory which nobody had written.

    Most outputs get nothing else, and then need no tags, which would be as large as they are.
    """

    def __init__(self) -> None:
        self._bounds = array("q")

    def add(self, region: Region) -> None:
        self._bounds.append(region.start)
        self._bounds.append(region.end)

    def runs(self) -> Iterator[tuple[int, int]]:
        return zip(self._bounds[0::2], self._bounds[1::2], strict=True)

    def cover(self, size: int) -> bool:
        starts, ends = np.asarray(self._bounds).reshape(-1, 2).T
        # Sorted on their own, each end must still reach the next start.
        return bool((np.append(0, np.sort(ends)) >= np.append(np.sort(starts), size)).all())


class Shadow:
    """The tags of one memory."""

    __slots__ = ("_view", "tags")

    def __init__(self, memory: Memory, tag: int) -> None:
        self.tags = np.full(memory.data.size, tag, np.uint8)
        self._view = self.tags.data

    def is_good(self, region: Region) -> bool:
        if self._spans_no_tag(region):
            return True
        layout = layout_of(region)
        if layout is None:
            return not np.count_nonzero(self.element_tags(region))
        return not np.count_nonzero(cells_of(self.tags, region.start, layout))

    def _spans_no_tag(self, region: Region) -> bool:
        return _NO_TAGS.startswith(self._view[region.start : region.end])

    def element_tags(self, region: Region) -> Array:
        # Another kind of region may have elements outside its span, which `open` gives a tag.
        if type(region) is Region and self._spans_no_tag(region):
            return np.zeros(region.shape, np.uint8)
        elements = np.ascontiguousarray(region.open(self.tags, 0))
        by_byte = elements.view(np.uint8).reshape(*elements.shape, elements.itemsize)
        lanes = (by_byte[..., byte] for byte in range(1, elements.itemsize))
        tags: Array = reduce(np.maximum, lanes, by_byte[..., 0].copy())
        return tags

    def clear(self, region: Region) -> None:
        layout = layout_of(region)
        if layout is None:
            self.store(region, np.zeros(region.shape, np.uint8))
        elif layout[1] or layout[0] > len(_ZEROS):
            cells_of(self.tags, region.start, layout).fill(0)
        else:
            self._view[region.start : region.end] = _ZEROS[: layout[0]]

    def store(self, region: Region, tags: Array) -> None:
        size = region.dtype.itemsize
        if size in _IN_EVERY_BYTE:
            in_every_byte = _IN_EVERY_BYTE[size].take(tags)
        else:
            in_every_byte = np.repeat(tags, size, axis=-1)
        elements = region.open(self.tags, 0)
        elements[...] = in_every_byte.view(region.dtype)
        region.close(self.tags, elements)
