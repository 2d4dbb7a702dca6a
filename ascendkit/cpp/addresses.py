"""The device's memory as the child process sees it: one shared file, behind C++ pointers."""

import mmap
import os
from bisect import bisect_right, insort
from dataclasses import dataclass, field

import numpy as np

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Space
from ascendkit.machine.memory import POISON, Array, Buffer, Memory

# `runtime.cpp` has the same layout.
GM_START, GM_BYTES = 1 << 44, 1 << 38
ON_CORE_START = GM_START + GM_BYTES
SLOTS, SPACES, SPACE_BYTES = 256, 8, 2 << 20
ON_CORE_END = ON_CORE_START + (SLOTS * SPACES << 32)
_LEAST_GAP = 1 << 20


@dataclass(eq=False)
class Allocation:
    """A stretch of GM."""

    start: int
    size: int
    data: Array
    buffers: list[Buffer] = field(default_factory=list)
    """What the running launch calls its parts."""

    def distance(self, address: int) -> int:
        return max(self.start - address, address - self.start - self.size, 0)


class SharedMemory:
    """Untouched pages cost nothing, so allocations lie far apart and seldom reuse an address."""

    def __init__(self) -> None:
        self.file = os.memfd_create("ascendkit")
        try:
            os.ftruncate(self.file, GM_BYTES + SLOTS * SPACES * SPACE_BYTES)
            self._map = mmap.mmap(self.file, 0)
        except OSError:
            os.close(self.file)
            raise
        self._map.madvise(mmap.MADV_DONTDUMP)
        self._bytes = np.frombuffer(self._map, np.uint8)
        self._allocations: list[Allocation] = []
        self._starts: dict[Memory, int] = {}
        self._next = GM_START
        self.outside: dict[Memory, Allocation] = {}
        """The memories that have an address, but whose bytes are not yet there."""

    def close(self) -> None:
        """The mapping itself lasts as long as any array that looks into it."""
        os.close(self.file)

    def allocate(self, size: int) -> Allocation | None:
        gap = round_up(max(size, _LEAST_GAP), mmap.PAGESIZE)
        # After the last address, the first stretch that is free again.
        for start in (self._next, GM_START, *(a.start + a.size for a in self._allocations)):
            start = round_up(start, mmap.PAGESIZE) + gap
            end = start + size + gap
            clear = all(
                a.start >= end or a.start + a.size <= start - gap for a in self._allocations
            )
            if clear and end <= ON_CORE_START:
                self._next = end
                allocation = Allocation(start, size, self._bytes[start - GM_START :][:size])
                insort(self._allocations, allocation, key=lambda each: each.start)
                return allocation
        return None

    def release(self, allocation: Allocation) -> None:
        """Give back its pages. Its address stays known, until `forget`."""
        if allocation.size:
            length = round_up(allocation.size, mmap.PAGESIZE)
            self._map.madvise(mmap.MADV_REMOVE, allocation.start - GM_START, length)

    def forget(self, allocation: Allocation) -> None:
        self._allocations.remove(allocation)

    def nearest(self, address: int) -> Allocation | None:
        """The allocation that a GM pointer most likely comes from."""
        if not GM_START <= address < ON_CORE_START:
            return None
        after = bisect_right(self._allocations, address, key=lambda each: each.start)
        neighbours = self._allocations[max(after - 1, 0) : after + 1]
        return min(neighbours, key=lambda each: each.distance(address), default=None)

    def bind(self, allocation: Allocation, buffers: list[Buffer]) -> None:
        """Name the parts of an allocation, which are all in one `Memory`, for one launch."""
        allocation.buffers = buffers
        self._starts[buffers[0].memory] = allocation.start

    def move_in(self, memory: Memory) -> None:
        """Put a memory's bytes where the child can reach them."""
        allocation = self.outside[memory]
        allocation.data[:] = memory.data
        memory.data = self.outside.pop(memory).data

    def unbind_all(self) -> None:
        for allocation in self._allocations:
            allocation.buffers = []
        self._starts.clear()

    def address_of(self, memory: Memory, offset: int) -> int:
        if memory.owner is not None:
            return ON_CORE_START + (memory.owner * SPACES + memory.space << 32) + offset
        return self._starts.get(memory, 0) + offset

    def on_core(self, slot: int, space: Space, size: int) -> Array:
        """The bytes of one core's memory, as fresh."""
        data = self._bytes[GM_BYTES + (slot * SPACES + space) * SPACE_BYTES :][:size]
        data.fill(POISON)
        return data
