"""The log of one pipe's reads, or its writes, in one stretch of on-core memory."""

from collections.abc import Iterator

import numpy as np

from ascendkit.check.clocks import Thread
from ascendkit.check.geometry import cell_indices, cells_of, layout_of, overlaps
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Array, Region

_SHORT_LOG = 512
_SHORT_SCAN = 16

Entry = tuple[Region, Instruction]


class AccessLog:
    """Accesses in time order. One comparison of serials clears all that have finished."""

    __slots__ = ("by_region", "index", "last", "limit", "rivals", "thread", "write")

    def __init__(self, thread: Thread, write: bool) -> None:
        self.thread = thread
        self.write = write
        self.last = -1
        self.by_region: dict[Region, Instruction] = {}
        """The latest access to each region, oldest first."""
        self.limit = _SHORT_LOG
        self.rivals: list[tuple[AccessLog, int]] = []
        """The logs that it can race with, each with its index in this pipe's clock."""
        self.index: _Index | None = None

    def meeting(self, region: Region, since: int) -> list[Entry]:
        """Accesses from serial `since` on that share a byte with `region`: some, if any do."""
        start, end = region.start, region.end
        met: list[Entry] = []
        for scanned, (touched, earlier) in enumerate(reversed(self.by_region.items())):
            if earlier.serial < since:
                break
            if scanned == _SHORT_SCAN:
                return met or self._look_up(region, since)
            if touched.start < end and start < touched.end and overlaps(touched, region):
                met.append((touched, earlier))
        return met

    def _look_up(self, region: Region, since: int) -> list[Entry]:
        if self.index is None or len(self.index.entries) > 4 * self.limit:
            self.index = _Index(region.memory.data.size)
        self.index.extend(reversed(self.by_region.items()))
        latest = self.index.latest(region)
        return [latest] if latest and latest[1].serial >= since else []

    def prune(self) -> None:
        """Forget each access whose bytes later ones all touched: they race whenever it does."""
        base = min(region.start for region in self.by_region)
        touched = bytearray(max(region.end for region in self.by_region) - base)
        cells = np.frombuffer(touched, np.uint8)
        for region in reversed(list(self.by_region)):
            layout = layout_of(region)
            if layout is None:
                indices = cell_indices(region) - base
                covered = cells[indices].all()
                cells[indices] = 1
            elif touched.find(0, region.start - base, region.end - base) < 0:
                covered = True
            else:
                view = cells_of(cells, region.start - base, layout)
                covered = bool(layout[1]) and np.count_nonzero(view) == view.size
                view.fill(1)
            if covered:
                del self.by_region[region]
        self.limit = max(_SHORT_LOG, 2 * len(self.by_region))


class _Index:
    """Each byte's latest access, for a log with too many unfinished ones to scan."""

    def __init__(self, size: int) -> None:
        self.entries: list[Entry] = []
        self._numbers: Array = np.zeros(size, np.int32)
        """For each byte, its place in `entries`, counted from 1."""

    def extend(self, newest_first: Iterator[Entry]) -> None:
        known = self.entries[-1][1].serial if self.entries else -1
        fresh = []
        for entry in newest_first:
            if entry[1].serial <= known:
                break
            fresh.append(entry)
        for entry in reversed(fresh):
            self.entries.append(entry)
            region, layout = entry[0], layout_of(entry[0])
            if layout is None:
                self._numbers[cell_indices(region)] = len(self.entries)
            else:
                cells_of(self._numbers, region.start, layout).fill(len(self.entries))

    def latest(self, region: Region) -> Entry | None:
        layout = layout_of(region)
        if layout is None:
            cells = self._numbers[cell_indices(region)]
        else:
            cells = cells_of(self._numbers, region.start, layout)
        number = cells.max(initial=0)
        return self.entries[number - 1] if number else None
