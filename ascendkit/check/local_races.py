"""Races in UB, L1 and L0.

Accesses are logged by buffer and pipe, in time order. In a well-ordered kernel one comparison of
serials clears a whole log; only the accesses that are still unordered are compared by address.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from ascendkit.check.clocks import NOTHING, Thread, finished
from ascendkit.check.geometry import cell_indices, cells_of, layout_of, overlaps
from ascendkit.check.races import Access, RaceLog
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer, Memory, Region

_SHORT_LOG = 128


class _Lane:
    """One pipe's reads, or its writes, in one arena."""

    __slots__ = ("hulls", "last", "limit", "log", "rivals", "thread", "write")

    def __init__(self, thread: Thread, write: bool) -> None:
        self.thread = thread
        self.write = write
        self.last = -1
        self.log: dict[Hashable, tuple[Instruction, Region]] = {}
        """The latest access to each footprint, oldest first."""
        self.limit = _SHORT_LOG
        self.rivals: list[tuple[_Lane, int]] = []
        """The lanes that it can race with, each with its index in this pipe's clock."""
        self.hulls: dict[Thread, tuple[int, int, int, int]] = {}
        """For an observer: between two serials, all accesses lie between two addresses."""

    def prune(self) -> None:
        """Forget each access whose bytes later ones all touched: they race whenever it does."""
        base = min(region.start for _, region in self.log.values())
        touched = bytearray(max(region.end for _, region in self.log.values()) - base)
        cells = np.frombuffer(touched, np.uint8)
        for key, (_, region) in reversed(list(self.log.items())):
            layout = layout_of(region)
            if layout is None:
                indices = cell_indices(region) - base
                covered = cells[indices].all()
                cells[indices] = 1
            elif touched.find(0, region.start - base, region.end - base) < 0:
                covered = True
            else:
                view = cells_of(cells, region.start - base, layout)
                covered = bool(layout[1]) and view.all()
                view.fill(1)
            if covered:
                del self.log[key]
        self.limit = max(_SHORT_LOG, 2 * len(self.log))


class _Arena:
    """A stretch of memory that holds one buffer, or several that overlap."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.lanes: dict[tuple[Thread, bool], _Lane] = {}

    def lane(self, thread: Thread, write: bool) -> _Lane:
        lane = self.lanes.get((thread, write))
        if lane is None:
            lane = self.lanes[thread, write] = _Lane(thread, write)
            for other in self.lanes.values():
                if write or other.write:
                    near = other.thread.core is thread.core
                    lane.rivals.append((other, int(other.thread.pipe) if near else NOTHING))
                    if other is not lane:
                        other.rivals.append((lane, int(thread.pipe) if near else NOTHING))
        return lane

    def absorb(self, other: "_Arena") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        for (thread, write), old in other.lanes.items():
            lane = self.lane(thread, write)
            entries = [*lane.log.items(), *old.log.items()]
            lane.log = dict(sorted(entries, key=lambda entry: entry[1][0].serial))
            lane.last = max(lane.last, old.last)
            lane.hulls.clear()


class LocalRaces:
    """Checks and records the accesses to on-core memory."""

    def __init__(self, races: RaceLog, threads: int) -> None:
        self._races = races
        self._unordered: list[Access] = []
        self._arenas: defaultdict[Memory, list[_Arena]] = defaultdict(list)
        self._lanes: list[dict[Buffer, _Lane]] = [{} for _ in range(2 * threads)]

    def check(self, thread: Thread, instruction: Instruction, region: Region, write: bool) -> None:
        lanes = self._lanes[2 * thread.number + write]
        lane = lanes.get(region.buffer) or self._new_lane(thread, region, write)
        clock = thread.clock
        for rival, index in lane.rivals:
            if rival.last >= clock[index]:
                self._compare(rival, thread, region)
        if self._unordered:
            self._report(Access(thread, instruction, region, write))

    def record(self, thread: Thread, instruction: Instruction) -> None:
        """Call this once all the instruction's regions are checked, or it hides what they meet."""
        for write, regions in ((False, instruction.reads), (True, instruction.writes)):
            lanes = self._lanes[2 * thread.number + write]
            for region in regions:
                if region.memory.owner is None:
                    continue
                lane = lanes.get(region.buffer) or self._new_lane(thread, region, write)
                lane.last = instruction.serial
                key = (region.start, region.end, region.dims) if type(region) is Region else region
                log = lane.log
                fresh = log.pop(key, None) is None
                log[key] = (instruction, region)
                if fresh and len(log) > lane.limit:
                    lane.prune()

    def _new_lane(self, thread: Thread, region: Region, write: bool) -> _Lane:
        lane = self._arena(region.buffer).lane(thread, write)
        self._lanes[2 * thread.number + write][region.buffer] = lane
        return lane

    def _compare(self, rival: _Lane, thread: Thread, region: Region) -> None:
        oldest = since = finished(thread, thread.clock, rival.thread)
        start, end = region.start, region.end
        low, high = 1 << 62, 0
        hull = rival.hulls.get(thread)
        if hull is not None and hull[0] == since and (end <= hull[2] or hull[3] <= start):
            _, oldest, low, high = hull
        for earlier, touched in reversed(rival.log.values()):
            if earlier.serial < oldest:
                break
            if touched.start < low:
                low = touched.start
            if touched.end > high:
                high = touched.end
            if touched.start < end and start < touched.end and overlaps(touched, region):
                self._unordered.append(Access(rival.thread, earlier, touched, rival.write))
        rival.hulls[thread] = (since, max(since, rival.last), low, high)

    def _report(self, later: Access) -> None:
        unordered, self._unordered = self._unordered, []
        reads = [access for access in unordered if not access.mode]
        for earlier in unordered:
            # Ordering `later` after a read of the earlier write settles both, so name only that.
            if not earlier.mode or not any(_reads_from(read, earlier) for read in reads):
                self._races.add(earlier, later)

    def _arena(self, buffer: Buffer) -> _Arena:
        arenas = self._arenas[buffer.memory]
        met = [arena for arena in arenas if arena.start < buffer.end and buffer.start < arena.end]
        if not met:
            arenas.append(_Arena(buffer.start, buffer.end))
            return arenas[-1]
        arena, *others = met
        arena.absorb(_Arena(buffer.start, buffer.end))
        for other in others:
            arena.absorb(other)
            arenas.remove(other)
        if others:
            for lanes in self._lanes:
                lanes.clear()
        return arena


def _reads_from(read: Access, write: Access) -> bool:
    follows = read.thread.core is not write.thread.core or read.done > write.done
    return follows and overlaps(read.region, write.region)
