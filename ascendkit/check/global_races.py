"""Races in GM, including those that the scalar unit's data cache causes.

Each byte remembers its last write and each pipe's last read since. A scalar access goes through
a cache line that nothing keeps coherent: it sees GM as it was when the line was loaded, and a
write ends only when the line is cleaned.
"""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from ascendkit.check.byte_maps import GridMap, IntervalMap
from ascendkit.check.clocks import ALWAYS, Thread, finished
from ascendkit.check.early_reads import EarlyReads
from ascendkit.check.geometry import layout_of
from ascendkit.check.races import CACHED_WRITE, READ, WRITE_BACK, Access, RaceLog
from ascendkit.hardware.architectures import DATA_CACHE_LINE
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Pipe
from ascendkit.machine.instruction import Instruction, Kind
from ascendkit.machine.memory import Memory, Region

_Past = tuple[dict[Hashable, Access], dict[Hashable, Access]]
"""The writes and the reads of a byte that a later access may race with. Never changed in place."""

_UNTOUCHED: _Past = ({}, {})
_UNCLEANED = ALWAYS - 1
_MANY_STEPS = 32
_BYTE = np.dtype(np.uint8)
_S, _SCALAR = Pipe.S, Kind.SCALAR


class _Line:
    """A line in one core's data cache."""

    __slots__ = ("clock", "site", "writes")

    def __init__(self, thread: Thread, instruction: Instruction) -> None:
        self.clock = thread.clock[:]
        self.site = instruction.site
        self.writes: dict[Hashable, Access] = {}


class _History:
    """The past of every byte of one stretch of GM."""

    def __init__(self, memory: Memory) -> None:
        self.size = round_up(memory.data.size, DATA_CACHE_LINE)
        self.bytes: IntervalMap[_Past] | GridMap[_Past] = IntervalMap(_UNTOUCHED)
        self.early_reads: EarlyReads | None = EarlyReads()
        """None from the first write on."""
        self.windows: dict[Hashable, IntervalMap[Access | None]] = {}
        """For each pipe and line, its accesses since `bytes` became costly to update. They are
        all of one kind, reads or one atomic update, so none can race with another."""
        self.window_kind: Hashable = None


class GlobalRaces:
    """Checks and records the accesses to GM."""

    def __init__(self, races: RaceLog, cores: int) -> None:
        self._races = races
        self._histories: dict[Memory, _History] = {}
        self._caches: list[dict[tuple[Memory, int], _Line]] = [{} for _ in range(cores)]

    def access(self, thread: Thread, instruction: Instruction, region: Region, write: bool) -> None:
        if region.end == region.start:
            return
        history = self._histories.get(region.memory)
        if history is None:
            history = self._histories[region.memory] = _History(region.memory)
        line = None
        if thread.pipe is _S and instruction.op.kind is _SCALAR and not instruction.op.coherent:
            line = self._cache_line(thread, instruction, region)
        if history.early_reads is not None:
            if not write:
                history.early_reads.add(thread, instruction, region)
                return
            for read in history.early_reads.latest():
                self._apply(history, read, None)
            history.early_reads = None
        access = Access(thread, instruction, region, write)
        if history.windows:
            if line is None and self._slides(history, access):
                return
            self._merge_windows(history)
        if line is not None and write:
            self._dirty(history, instruction, access, line)
        steps = self._apply(history, access, None if write else line)
        if steps > _MANY_STEPS and line is None and (access.atomic or not write):
            history.windows[thread, access.site] = IntervalMap(None)
            history.window_kind = access.atomic

    def clean(self, instruction: Instruction) -> None:
        """Write back and drop the line that `args` names, or else the core's whole data cache."""
        cache = self._caches[instruction.core.slot]
        if instruction.args:
            memory, offset = instruction.args
            keys = [(memory, offset // DATA_CACHE_LINE)]
        else:
            keys = list(cache)
        for key in keys:
            if line := cache.pop(key, None):
                for write in line.writes.values():
                    write.done = instruction.serial

    def _slides(self, history: _History, access: Access) -> bool:
        """Check only the bytes that this line has not yet touched from this pipe, if that is all
        that can bring a new race. Overlapping windows would otherwise cost their whole length."""
        region, layout = access.region, layout_of(access.region)
        alike = access.atomic == history.window_kind and (access.atomic or access.mode == READ)
        if not alike or layout is None or layout[1]:
            return False
        window = history.windows.setdefault((access.thread, access.site), IntervalMap(None))
        fresh = window.untouched(region.start, region.end)
        window.update(region.start, region.end, lambda _: access)
        for start, end in fresh:
            self._apply(history, access, None, Region(region.buffer, start, _BYTE, end - start))
        return True

    def _merge_windows(self, history: _History) -> None:
        spans = [span for window in history.windows.values() for span in window.intervals()]
        history.windows = {}
        for start, end, access in sorted(spans, key=lambda span: span[2].done if span[2] else 0):
            if access is not None:
                part = Region(access.region.buffer, start, _BYTE, end - start)
                _update(history, part, partial(_after, access))

    def _cache_line(self, thread: Thread, instruction: Instruction, region: Region) -> _Line:
        cache = self._caches[instruction.core.slot]
        key = (region.memory, region.start // DATA_CACHE_LINE)
        line = cache.get(key)
        if line is None:
            line = cache[key] = _Line(thread, instruction)
        return line

    def _dirty(
        self, history: _History, instruction: Instruction, access: Access, line: _Line
    ) -> None:
        region = access.region
        if not line.writes:
            # Writing the line back harms only other writers, so it is recorded like a read.
            start = region.start - region.start % DATA_CACHE_LINE
            whole = Region(region.buffer, start, _BYTE, DATA_CACHE_LINE)
            write_back = line.writes[None] = Access(access.thread, instruction, whole, WRITE_BACK)
            write_back.done = _UNCLEANED
            self._apply(history, write_back, line)
        access.mode, access.done = CACHED_WRITE, _UNCLEANED
        line.writes[region.start, region.end] = access

    def _apply(
        self, history: _History, access: Access, line: _Line | None, part: Region | None = None
    ) -> int:
        """Check and record `access`, or a part of it. Return how many pasts that met."""
        thread, atomic = access.thread, access.atomic
        clock = thread.clock
        reading = access.mode in (READ, WRITE_BACK)
        replaced: _Past = _UNTOUCHED if reading else ({None: access}, _UNTOUCHED[1])

        steps, last = 0, _UNTOUCHED

        def step(past: _Past) -> _Past:
            nonlocal steps, last
            steps += 1
            writes, reads = past
            after_read = False
            for read in () if reading else reads.values():
                if read.coherent and access.coherent:
                    continue
                if read.done >= finished(thread, clock, read.thread):
                    self._races.add(read, access)
                    after_read = True
            # Ordering a write after the last write's readers settles both, so name only those.
            for write in () if after_read else writes.values():
                if atomic is not None and write.atomic == atomic:
                    continue
                if write.done >= finished(thread, clock, write.thread):
                    self._races.add(write, access)
                elif line is not None and write.done >= finished(thread, line.clock, write.thread):
                    self._races.add(write, access, stale_since=line.site)
            if not reading and atomic is None:
                return replaced
            # Equal pasts become one, or each overlap would leave another piece.
            if (new := _after(access, past)) != last:
                last = new
            return last

        _update(history, part or access.region, step)
        return steps


def _after(access: Access, past: _Past) -> _Past:
    """`past` with a read or an atomic update added."""
    writes, reads = past
    thread = access.thread
    if access.atomic is None:
        return writes, {**reads, (~thread.number if access.mode else thread.number): access}
    return {**writes, (thread, access.atomic): access}, reads


def _update(history: _History, region: Region, step: Callable[[_Past], _Past]) -> None:
    layout = layout_of(region)
    if isinstance(history.bytes, IntervalMap):
        if layout is not None and not layout[1]:
            history.bytes.update(region.start, region.end, step)
            return
        history.bytes = GridMap(history.size, history.bytes)
    history.bytes.update(region, layout, step)
