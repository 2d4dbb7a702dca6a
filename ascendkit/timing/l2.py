"""The L2 cache: write-back, least recently used, empty at the launch."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ascendkit.hardware.speeds import LINE_BYTES, SECTOR_BYTES
from ascendkit.machine.memory import Array

_GENERATIONS = 32
_SECTORS_PER_LINE = LINE_BYTES // SECTOR_BYTES


class L2Cache:
    """Ages sectors by generations, so that a copy costs a few array operations of any size.

    A sector's stamp is twice the generation in which it was last used, plus one if it is dirty.
    """

    def __init__(self, capacity_bytes: int, gm_bytes: int) -> None:
        self._stamps = np.zeros(gm_bytes // SECTOR_BYTES + _SECTORS_PER_LINE, "<u4")
        self._generation_size = max(1, capacity_bytes // SECTOR_BYTES // _GENERATIONS)
        self._oldest = self._newest = 2
        self._held = deque([0, 0])
        """The number of sectors with each stamp from the oldest on."""
        self._room = capacity_bytes // SECTOR_BYTES
        self._dirty_share = 0.0
        """How much of the room is still held by dirty sectors, which leave as it is used."""
        self._just_read: set[tuple[int, int]] = set()

    def access(self, line: int, sectors: range | Array, writes: bool) -> tuple[int, float]:
        """Use `sectors`, counted from `line`. Returns how many were absent, and how many others
        were written back to make room."""
        if not writes:
            if (tile := (line, id(sectors))) in self._just_read:
                return 0, 0.0
            self._just_read.add(tile)
        first = line * _SECTORS_PER_LINE
        stamps = self._stamps
        where: slice | Array
        if isinstance(sectors, range):
            where = slice(first + sectors.start, first + sectors.stop)
        else:
            where = sectors + first
        before = stamps[where]
        held, oldest = self._held, self._oldest
        absent = dirty = 0
        for stamp, count in _tally(before):
            if stamp < oldest:
                absent += count
            else:
                held[stamp - oldest] -= count
                dirty += count * (stamp & 1)
        if writes:
            dirty = before.size
        if 0 < dirty < before.size:
            stamps[where] = self._newest + (before & (before >= oldest))
        else:
            stamps[where] = self._newest + bool(dirty)
        held[-2] += before.size - dirty
        held[-1] += dirty
        if held[-2] + held[-1] >= self._generation_size:
            self._newest += 2
            held.extend((0, 0))
            self._just_read.clear()
        return absent, self._make_room(absent) if absent else 0.0

    def _make_room(self, needed: int) -> float:
        written_back = 0.0
        while needed > self._room:
            needed -= self._room
            written_back += self._room * self._dirty_share
            clean, dirty = self._held.popleft(), self._held.popleft()
            self._oldest += 2
            self._room = clean + dirty
            self._dirty_share = dirty / max(1, self._room)
        self._room -= needed
        return written_back + needed * self._dirty_share


def _tally(stamps: Array) -> Iterator[tuple[int, int]]:
    """Each stamp with its count. There are few, and strings count faster than NumPy does."""
    text = stamps.tobytes().decode("utf-32-le", "surrogatepass")
    while text:
        stamp = text[0]
        rest = "" if text == stamp * len(text) else text.replace(stamp, "")
        yield ord(stamp), len(text) - len(rest)
        text = rest
