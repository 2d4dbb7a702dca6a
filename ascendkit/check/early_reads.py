"""The reads of a stretch of GM that nobody has written yet, at 24 bytes each."""

from array import array
from collections.abc import Hashable
from copy import copy
from struct import Struct

from ascendkit.check.clocks import Thread
from ascendkit.check.races import READ, Access
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Region

_ENTRY = Struct("qqq")


class EarlyReads:
    """Most arrays are never written, so their reads are only noted, in case one is."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._patterns: list[Access] = []
        """The first of each set of reads that differ only in their start and serial."""
        self._log = array("q")
        """For each read, its pattern's number, its start and its serial."""

    def add(self, thread: Thread, instruction: Instruction, region: Region) -> None:
        shape = (region.dtype, region.length, region.dims) if type(region) is Region else region
        key = (thread, instruction.op, instruction.site, region.buffer, shape)
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = len(self._patterns)
            self._patterns.append(Access(thread, instruction, region, READ))
        self._log.frombytes(_ENTRY.pack(number, region.start, instruction.serial))

    def latest(self) -> list[Access]:
        """Each pipe's last read of each region, in order of serial."""
        reads: dict[Hashable, Access] = {}
        log = self._log
        for number, start, serial in zip(log[0::3], log[1::3], log[2::3], strict=True):
            read = copy(self._patterns[number])
            read.done = serial
            first = read.region
            if type(first) is Region:
                read.region = Region(first.buffer, start, first.dtype, first.length, first.dims)
                reads[read.thread, start, read.region.end, first.dims] = read
            else:
                reads[read.thread, first] = read
        return sorted(reads.values(), key=lambda read: read.done)
