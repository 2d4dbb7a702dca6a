"""Races in UB, L1 and L0.

Accesses are logged by buffer and pipe. In a well-ordered kernel nearly every log has finished as
a whole; only the accesses that are still unordered are compared by address.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import chain
from operator import attrgetter

from ascendkit.check.access_logs import AccessLog
from ascendkit.check.clocks import NOTHING, Thread, finished
from ascendkit.check.races import Access, RaceLog
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer, Memory


class _Arena:
    """A stretch of memory that holds one buffer, or several that overlap."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.logs: dict[tuple[Thread, bool], AccessLog] = {}

    def log(self, thread: Thread, write: bool) -> AccessLog:
        log = self.logs.get((thread, write))
        if log is None:
            log = self.logs[thread, write] = AccessLog(thread, write)
            for other in self.logs.values():
                if write or other.write:
                    near = other.thread.core is thread.core
                    log.rivals.append((other, int(other.thread.pipe) if near else NOTHING))
                    if other is not log:
                        other.rivals.append((log, int(thread.pipe) if near else NOTHING))
        return log

    def absorb(self, others: list["_Arena"]) -> None:
        for other in others:
            for (thread, write), old in other.logs.items():
                log = self.log(thread, write)
                log.by_region.update(old.by_region)
                log.last = max(log.last, old.last)
        for log in self.logs.values():
            log.by_region = dict(sorted(log.by_region.items(), key=lambda entry: entry[1].serial))
            log.index = None


class LocalRaces:
    """Checks and records the accesses to on-core memory."""

    def __init__(self, races: RaceLog, threads: int) -> None:
        self._races = races
        self._arenas: defaultdict[Memory, list[_Arena]] = defaultdict(list)
        """In order of address."""
        self._logs: list[list[dict[Buffer, AccessLog]]] = [[{}, {}] for _ in range(threads)]
        """For each thread, the logs of its reads and those of its writes."""

    def access(self, thread: Thread, instruction: Instruction) -> None:
        read_logs, write_logs = self._logs[thread.number]
        accesses = []
        try:
            for region in instruction.reads:
                if region.memory.owner is not None and region.start != region.end:
                    accesses.append((read_logs[region.buffer], region))
            for region in instruction.writes:
                if region.memory.owner is not None and region.start != region.end:
                    accesses.append((write_logs[region.buffer], region))
        except KeyError:
            self._open_logs(thread, instruction)
            self.access(thread, instruction)  # Arenas may have merged, so start again.
            return
        clock = thread.clock
        unordered = []
        for log, region in accesses:
            for rival, index in log.rivals:
                if rival.last >= clock[index]:
                    since = finished(thread, clock, rival.thread)
                    for touched, earlier in rival.meeting(region, since):
                        first = Access(rival.thread, earlier, touched, rival.write)
                        unordered.append((first, Access(thread, instruction, region, log.write)))
        if unordered:
            self._report(unordered)
        # Only now, or an instruction in place would hide the earlier accesses from itself.
        for log, region in accesses:
            log.last = instruction.serial
            by_region = log.by_region
            fresh = by_region.pop(region, None) is None
            by_region[region] = instruction
            if fresh and len(by_region) > log.limit:
                log.prune()

    def close(self) -> None:
        """Free the logs now. They refer to one another, and the collector would be slower."""
        for arena in chain.from_iterable(self._arenas.values()):
            for log in arena.logs.values():
                log.rivals.clear()

    def _open_logs(self, thread: Thread, instruction: Instruction) -> None:
        for write, regions in ((False, instruction.reads), (True, instruction.writes)):
            for region in regions:
                if region.memory.owner is not None and region.start != region.end:
                    log = self._arena(region.buffer).log(thread, write)
                    self._logs[thread.number][write][region.buffer] = log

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
            for logs in chain.from_iterable(self._logs):
                logs.clear()
        return arena
