"""Happens-before: a vector clock for each pipe of each core.

An entry N for a pipe says that its instructions with a serial below N have finished. Nearly all
flags stay within a core, so a clock is a short list for the core's own pipes, which ends in a
shared, immutable `Remote` for everyone else's.
"""

from collections import deque
from itertools import count
from typing import Any

import numpy as np

from ascendkit.hardware.units import PIPES_OF, Pipe
from ascendkit.machine.core import Core
from ascendkit.machine.flags import Release
from ascendkit.machine.instruction import CoreId
from ascendkit.machine.memory import Array

Clock = list[Any]

PIPES = len(Pipe)
NOTHING = PIPES
"""The index of an entry that stays 0, for a test that must fall through to `finished`."""
REMOTE = PIPES + 1
ALWAYS = 1 << 62
"""A pipe's entry for itself when it runs dependent instructions in order."""

_stamps = count()


class Remote:
    """What is known of all the launch's pipes through flags between cores."""

    __slots__ = ("array", "covered", "entries", "stamp")

    def __init__(self, array: Array, covered: set[int]) -> None:
        self.array = array
        self.entries = array.data
        self.stamp = next(_stamps)
        self.covered = covered
        """Stamps of older ones that add nothing, so that a core's pipes come to share one."""

    def joined(self, other: "Remote") -> "Remote":
        newer, older = (self, other) if self.stamp > other.stamp else (other, self)
        if older.stamp in newer.covered:
            return newer
        if (older.array > newer.array).any():
            return Remote(np.maximum(older.array, newer.array), {older.stamp, newer.stamp})
        newer.covered.add(older.stamp)
        return newer


class Thread:
    """One pipe of one core, and what has finished before its next instruction starts."""

    __slots__ = ("_peers", "clock", "core", "gates", "number", "pipe")

    def __init__(self, core: CoreId, pipe: Pipe, remote: Remote, in_order: bool) -> None:
        self.core = core
        self.pipe = pipe
        self.number = core.slot * PIPES + pipe
        self.clock: Clock = [0] * REMOTE + [remote]
        if in_order:
            self.clock[pipe] = ALWAYS
        self.gates: deque[tuple[int, Clock]] = deque()
        """Waits that S passed while this pipe was blocked. They order only what follows them."""
        self._peers = tuple(map(int, PIPES_OF[core.kind]))

    def gate(self, serial: int, other: Clock, last_blocked: int) -> None:
        """Join `other` once the pipe has worked off its backlog up to `serial`."""
        if self.gates and self.gates[-1][0] > last_blocked:
            self.join(other, self.gates[-1][1])
        else:
            self.gates.append((serial, other[:]))

    def pass_gates(self, serial: int) -> None:
        gates = self.gates
        while gates and gates[0][0] < serial:
            self.join(gates.popleft()[1])

    def join(self, other: Clock, into: Clock | None = None) -> None:
        clock = into or self.clock
        for pipe in self._peers:
            if other[pipe] > clock[pipe]:
                clock[pipe] = other[pipe]
        if other[REMOTE] is not clock[REMOTE]:
            clock[REMOTE] = clock[REMOTE].joined(other[REMOTE])


def threads_of(cores: list[Core]) -> list[list[Thread]]:
    """Every pipe's thread, indexed by slot and pipe."""
    nothing = Remote(np.zeros(len(cores) * PIPES, np.int64), set())
    return [
        [Thread(core.id, pipe, nothing, _runs_in_order(core, pipe)) for pipe in Pipe]
        for core in cores
    ]


def _runs_in_order(core: Core, pipe: Pipe) -> bool:
    if pipe is Pipe.V:
        return core.launch.spec.auto_sync or core.architecture.orders_vector_pipe
    return pipe is Pipe.S


def finished(observer: Thread, clock: Clock, thread: Thread) -> int:
    """The serial below which `thread` is known to be done, by a `clock` of `observer`."""
    known: int = (
        clock[thread.pipe] if thread.core is observer.core else clock[REMOTE].entries[thread.number]
    )
    return known


def imported(release: Release, slot: int) -> Clock:
    """The clock that the sets of `release`, from any cores, hand to the core in `slot`."""
    first = release[0]
    # All receivers share one release, so the first of them leaves its join for the others.
    if type(first.clock) is not Remote:
        remotes = {instruction.clock[REMOTE] for instruction in release}
        array = np.maximum.reduce([remote.array for remote in remotes])
        rows = array.reshape(-1, PIPES)
        senders = [instruction.core.slot for instruction in release]
        rows[senders] = np.maximum(rows[senders], [sent.clock[:PIPES] for sent in release])
        first.clock = Remote(array, {remote.stamp for remote in remotes})
    remote = first.clock
    return [*remote.entries[slot * PIPES : (slot + 1) * PIPES], 0, remote]
