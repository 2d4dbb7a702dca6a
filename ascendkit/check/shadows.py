"""A tag for each byte of a memory."""

from functools import reduce

import numpy as np

from ascendkit.check.geometry import cells_of, layout_of
from ascendkit.machine.memory import Array, Memory, Region

_ZEROS = memoryview(bytes(1 << 20))


class Shadow:
    """The tags of one memory."""

    __slots__ = ("raw", "tags")

    def __init__(self, memory: Memory, tag: int) -> None:
        self.raw = bytearray([tag]) * memory.data.size
        self.tags = np.frombuffer(self.raw, np.uint8)

    def is_good(self, region: Region) -> bool:
        size = region.end - region.start
        if size <= len(_ZEROS) and self.raw.startswith(_ZEROS[:size], region.start):
            return True
        layout = layout_of(region)
        if layout is None:
            return not self.element_tags(region).any()
        return not cells_of(self.tags, region.start, layout).any()

    def element_tags(self, region: Region) -> Array:
        elements = np.ascontiguousarray(region.open(self.tags, 0))
        by_byte = elements.view(np.uint8).reshape(*elements.shape, elements.itemsize)
        lanes = (by_byte[..., byte] for byte in range(1, elements.itemsize))
        tags: Array = reduce(np.maximum, lanes, by_byte[..., 0].copy())
        return tags

    def clear(self, region: Region) -> None:
        layout = layout_of(region)
        if layout is None:
            self.store(region, np.zeros(region.shape, np.uint8))
        else:
            cells_of(self.tags, region.start, layout).fill(0)

    def store(self, region: Region, tags: Array) -> None:
        size = region.dtype.itemsize
        if size in (1, 2, 4, 8):
            in_every_byte = tags.astype(f"u{size}") * np.frombuffer(b"\1" * size, f"u{size}")
        else:
            in_every_byte = np.repeat(tags, size, axis=-1)
        elements = region.open(self.tags, 0)
        elements[...] = in_every_byte.view(region.dtype)
        region.close(self.tags, elements)
