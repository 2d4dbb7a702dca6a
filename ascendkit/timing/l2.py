"""The L2 cache: write-back, and least recently used.

It works in units: what one miss brings in, which is a line or a sector by the architecture.
"""

import numpy as np

from ascendkit.hardware.speeds import LINE_BYTES
from ascendkit.machine.memory import Array
from ascendkit.timing.result import Leftovers

_GENERATIONS = 32
"""A generation ends when it holds this fraction of the cache."""
_STAMPS, _FIRST = 256, 2
_BYTE = [bytes([stamp]) for stamp in range(_STAMPS)]


class L2Cache:
    """Ages units by generations, so that a copy of any size costs a few calls on bytes.

    A unit's stamp is twice the generation in which it was last used, plus one if it is dirty.
    """

    def __init__(
        self, capacity_bytes: int, gm_bytes: int, unit_bytes: int, leftovers: Leftovers
    ) -> None:
        self._unit_bytes, self._per_line = unit_bytes, LINE_BYTES // unit_bytes
        self._stamps = bytearray(gm_bytes // unit_bytes + self._per_line)
        self._scattered = np.frombuffer(self._stamps, np.uint8)
        capacity = capacity_bytes // unit_bytes
        self._generation_size = max(1, capacity // _GENERATIONS)
        # What earlier launches left is the oldest generation. No address leads to it.
        self._oldest, self._newest = _FIRST, _FIRST + 2
        dirty = min(leftovers.dirty_bytes // unit_bytes, capacity)
        clean = min(leftovers.clean_bytes // unit_bytes, capacity - dirty)
        self._held = [0] * _STAMPS
        """The number of units with each stamp. Those before the oldest have been evicted."""
        self._held[_FIRST : _FIRST + 2] = clean, dirty
        self._room = capacity - clean - dirty
        self._full = False
        """Whether the room is that of an evicted generation, which leaves as it is used."""
        self._dirty_share = 0.0
        """How much of the room is still held by dirty units."""
        self._just_read: set[tuple[int, int]] = set()

    def access(self, line: int, units: range | Array, writes: bool) -> tuple[int, float]:
        """Use `units`, counted from `line`. Returns how many were absent, and how many others
        were written back to make room."""
        first = line * self._per_line
        if type(units) is range:
            start, stop = first + units.start, first + units.stop
            absent, self._stamps[start:stop] = self._renew(self._stamps[start:stop], writes)
        else:
            if not writes:
                if (tile := (line, id(units))) in self._just_read:
                    return 0, 0.0
                self._just_read.add(tile)
            stamps = self._scattered[first:]
            absent, renewed = self._renew(stamps.take(units).tobytes(), writes)
            stamps[units] = np.frombuffer(renewed, np.uint8)
        if self._held[self._newest] + self._held[self._newest + 1] >= self._generation_size:
            self._next_generation()
        if absent <= self._room:
            self._room -= absent
            return absent, absent * self._dirty_share
        return absent, self._evict(absent)

    def leftovers(self) -> Leftovers:
        held = self._held[self._oldest :]
        dirty = sum(held[1::2]) + round(self._room * self._dirty_share)
        clean = sum(held) + self._room * self._full - dirty
        return Leftovers(clean * self._unit_bytes, dirty * self._unit_bytes)

    def _renew(self, stamps: bytes | bytearray, writes: bool) -> tuple[int, bytes | bytearray]:
        held, absent = self._held, 0
        uncounted, renewal = stamps, None
        while uncounted:
            old = uncounted[0]
            count = uncounted.count(old)
            if old < self._oldest:
                absent += count
                new = self._newest + writes
            else:
                held[old] -= count
                new = self._newest + (writes | old & 1)
            held[new] += count
            if count == len(stamps):
                return absent, _BYTE[new] * count
            renewal = renewal or bytearray(_STAMPS)
            renewal[old] = new
            uncounted = uncounted.translate(None, _BYTE[old])
        return absent, stamps.translate(renewal)

    def _next_generation(self) -> None:
        self._just_read.clear()
        self._newest += 2
        if self._newest < _STAMPS:
            return
        # Out of stamps: move them all down by half, which merges the oldest generations.
        shift = _STAMPS // 2
        lower = [
            0 if stamp < self._oldest else max(stamp - shift, _FIRST + stamp % 2)
            for stamp in range(_STAMPS)
        ]
        self._stamps[:] = self._stamps.translate(bytes(lower))
        held, self._held = self._held, [0] * _STAMPS
        for stamp in range(self._oldest, _STAMPS):
            self._held[lower[stamp]] += held[stamp]
        self._oldest, self._newest = lower[self._oldest], self._newest - shift

    def _evict(self, needed: int) -> float:
        written_back, self._full = 0.0, True
        while needed > self._room:
            needed -= self._room
            written_back += self._room * self._dirty_share
            clean, dirty = self._held[self._oldest : self._oldest + 2]
            self._oldest += 2
            self._room = clean + dirty
            self._dirty_share = dirty / max(1, self._room)
        self._room -= needed
        return written_back + needed * self._dirty_share
