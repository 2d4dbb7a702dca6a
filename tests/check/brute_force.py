"""A race detector that is too simple to be wrong, and shares no code with the checker.

It closes the graph of all orderings, and compares every two unordered accesses byte by byte. Sets
of events and of bytes are integers, with one bit for each member.
"""

from collections import defaultdict
from typing import NamedTuple

from ascendkit.hardware.units import Pipe


class Access(NamedTuple):
    memory: object
    starts: list
    run: int
    write: bool
    atomic: object = None


class Event(NamedTuple):
    """One instruction. A list of them has each pipe's in order, and each wait after its sets."""

    core: int
    serial: int
    """Its place in its core's program."""
    pipe: Pipe
    sets: tuple = ()
    """For a wait, the (core, serial) of the sets that release it."""
    drains: bool = False
    """Whether its pipe finishes all that it has started before it starts more."""
    accesses: tuple = ()


def races(events, among=None):
    """Every two events that touch one byte, one of them writing, in no fixed order.

    `among` gives, for each event, the only earlier ones that it is compared with.
    """
    touched_by = defaultdict(int)
    footprints, found = {}, []
    for number, (event, before) in enumerate(zip(events, finished_before(events), strict=True)):
        if not event.accesses:
            continue
        unordered = ~before if among is None else among[number] & ~before
        for access in event.accesses if unordered else ():
            rivals = touched_by[access.memory, True]
            if access.write:
                rivals |= touched_by[access.memory, False]
            for rival in (events[bit] for bit in _members(rivals & unordered)):
                if any(_conflict(access, other, footprints) for other in rival.accesses):
                    found.append((rival, event))
        for access in event.accesses:
            touched_by[access.memory, access.write] |= 1 << number
    return found


def finished_before(events):
    """For each event, those that are sure to have finished when it starts."""
    issued, known = defaultdict(int), defaultdict(int)
    signals = {}
    scalar_waits = defaultdict(list)
    for number, event in enumerate(events):
        thread = event.core, event.pipe
        # S issues every instruction, so its waits hold up all that follows them in the program.
        for serial, learned in reversed(scalar_waits[event.core]):
            if serial < event.serial:
                known[thread] |= learned
                break
        yield known[thread]
        for key in event.sets:
            known[thread] |= signals[key]
        if event.sets and event.pipe is Pipe.S:
            waits = scalar_waits[event.core]
            learned = waits[-1][1] if waits else 0
            for key in event.sets:
                learned |= signals[key]
            waits.append((event.serial, learned))
        issued[thread] |= 1 << number
        if not event.accesses:
            signals[event.core, event.serial] = known[thread] | issued[thread]
        if event.drains:
            known[thread] |= issued[thread]


def _members(bits):
    while bits:
        yield bits.bit_length() - 1
        bits ^= 1 << bits.bit_length() - 1


def _conflict(one, other, footprints):
    if one.memory != other.memory or not (one.write or other.write):
        return False
    if one.atomic is not None and one.atomic == other.atomic:
        return False
    for access in (one, other):
        if id(access) not in footprints:
            first = min(access.starts, default=0)
            bits = 0
            for start in access.starts:
                bits |= ((1 << access.run) - 1) << (start - first)
            footprints[id(access)] = first, bits
    (low, lower), (high, higher) = sorted([footprints[id(one)], footprints[id(other)]])
    return bool(lower >> (high - low) & higher)
