"""Races in UB, L1 and L0.

Accesses are logged by buffer and pipe. In a well-ordered kernel nearly every log has finished as
a whole; only the accesses that are still unordered are compared by address.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import chain
from operator import attrgetter

from ascendkit.check.clocks import NOTHING, Thread, finished
from ascendkit.check.lanes import Lane
from ascendkit.check.races import Access, RaceLog
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer, Memory


class _Arena:
    """A stretch of memory that holds one buffer, or several that overlap."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.lanes: dict[tuple[Thread, bool], Lane] = {}

    def lane(self, thread: Thread, write: bool) -> Lane:
        lane = self.lanes.get((thread, write))
        if lane is None:
            lane = self.lanes[thread, write] = Lane(thread, write)
            for other in self.lanes.values():
                if write or other.write:
                    near = other.thread.core is thread.core
                    lane.rivals.append((other, int(other.thread.pipe) if near else NOTHING))
                    if other is not lane:
                        other.rivals.append((lane, int(thread.pipe) if near else NOTHING))
        return lane

    def absorb(self, others: list["_Arena"]) -> None:
        for other in others:
            for (thread, write), old in other.lanes.items():
                lane = self.lane(thread, write)
                lane.log.update(old.log)
                lane.last = max(lane.last, old.last)
        for lane in self.lanes.values():
            lane.log = dict(sorted(lane.log.items(), key=lambda entry: entry[1].serial))
            lane.index = None


class LocalRaces:
    """Checks and records the accesses to on-core memory."""

    def __init__(self, races: RaceLog, threads: int) -> None:
        self._races = races
        self._arenas: defaultdict[Memory, list[_Arena]] = defaultdict(list)
        """In order of address."""
        self._lanes: list[list[dict[Buffer, Lane]]] = [[{}, {}] for _ in range(threads)]
        """For each thread, the lanes of its reads and those of its writes."""

    def access(self, thread: Thread, instruction: Instruction) -> None:
        read_lanes, write_lanes = self._lanes[thread.number]
        accesses = []
        for lanes, regions in ((read_lanes, instruction.reads), (write_lanes, instruction.writes)):
            for region in regions:
                if region.memory.owner is None or region.start == region.end:
                    continue
                lane = lanes.get(region.buffer)
                if lane is None:
                    lane = self._arena(region.buffer).lane(thread, lanes is write_lanes)
                    lanes[region.buffer] = lane
                    self.access(thread, instruction)  # Arenas may have merged, so start again.
                    return
                accesses.append((lane, region))
        clock = thread.clock
        unordered = []
        for lane, region in accesses:
            for rival, index in lane.rivals:
                if rival.last >= clock[index]:
                    since = finished(thread, clock, rival.thread)
                    for touched, earlier in rival.meeting(region, since):
                        first = Access(rival.thread, earlier, touched, rival.write)
                        unordered.append((first, Access(thread, instruction, region, lane.write)))
        if unordered:
            self._report(unordered)
        # Only now, or an instruction in place would hide the earlier accesses from itself.
        for lane, region in accesses:
            lane.last = instruction.serial
            log = lane.log
            fresh = log.pop(region, None) is None
            log[region] = instruction
            if fresh and len(log) > lane.limit:
                lane.prune()

    def _report(self, unordered: list[tuple[Access, Access]]) -> None:
        """Report the latest first, and leave out those that a flag from its pipe would settle."""
        signalling: list[Thread] = []
        for earlier, later in sorted(unordered, key=lambda pair: -pair[0].done):
            source = earlier.thread
            if not any(
                other is source or earlier.done < finished(other, other.clock, source)
                for other in signalling
            ):
                self._races.add(earlier, later)
                signalling.append(source)

    def _arena(self, buffer: Buffer) -> _Arena:
        arenas = self._arenas[buffer.memory]
        first = bisect_right(arenas, buffer.start, key=attrgetter("end"))
        last = bisect_left(arenas, buffer.end, key=attrgetter("start"))
        arena, *others = arenas[first:last] or [_Arena(buffer.start, buffer.end)]
        arena.start = min(arena.start, buffer.start)
        arena.end = max((others[-1] if others else arena).end, buffer.end)
        arenas[first:last] = [arena]
        if others:
            arena.absorb(others)
            for lanes in chain.from_iterable(self._lanes):
                lanes.clear()
        return arena
