"""When each instruction of a vector function runs, on an out-of-order engine.

Instructions enter a queue in program order. Each leaves it in the first cycle in which its operands
are ready and its unit and its banks of UB are free, so the oldest has priority.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from ascendkit.hardware.banks import Banks
from ascendkit.hardware.registers import REGISTER_WRITES, SUBBANK_BYTES, Cost, RegisterSpeeds, Unit
from ascendkit.hardware.units import BLOCK_BYTES

_STORES = (Unit.STORE, Unit.SCATTER)
_HEADROOM = 4096
_CHAINS = 2
"""A library routine is taken to be two chains, as for the two halves of a 64-bit number."""
_WRITING = 1 << 62
_SHARED = {Unit.GATHER: Unit.LOAD, Unit.SCATTER: Unit.STORE, Unit.CROSS_LANE: Unit.ARITHMETIC}


class UbUse(NamedTuple):
    """What a load or store needs of UB."""

    banks: int
    """One bit for each."""
    passes: int
    """More than one if its own bytes conflict. It then has UB to itself for that many cycles."""


def by_block(banks: Banks, blocks: Iterable[int]) -> UbUse:
    """An access to whole blocks, of which each group of banks serves one in a pass."""
    distinct = set(blocks)
    used = sum({1 << (block & banks.block_mask) for block in distinct})
    return UbUse(used, max(Counter(block % banks.groups for block in distinct).values(), default=1))


def by_element(banks: Banks, addresses: Iterable[int]) -> UbUse:
    """A gather or scatter. Each subbank of a group serves one row in a pass."""
    words = {address // SUBBANK_BYTES for address in addresses}
    subbanks = banks.groups * BLOCK_BYTES // SUBBANK_BYTES
    used = by_block(banks, (word * SUBBANK_BYTES // BLOCK_BYTES for word in words)).banks
    return UbUse(used, max(Counter(word % subbanks for word in words).values(), default=1))


class Schedule:
    """One call of a vector function. Values are named by numbers."""

    def __init__(self, speeds: RegisterSpeeds) -> None:
        self.end = 0
        """When all that was added is complete."""
        self._latencies = speeds.latencies()
        self._depth = round(speeds.queue)
        self._step = 1 / speeds.dispatch
        self._loop = speeds.loop
        self._dispatched = 0.0
        self._waiting: list[int] = []
        self._ready: dict[int, int] = {}
        self._room = 0
        self._units = {unit: (bytearray(), bytearray()) for unit in Unit if unit not in _SHARED}
        """For each kind, the cycles in which its first and second unit are taken."""
        self._full = bytearray()
        """The cycles in which UB can serve nothing more."""
        self._serving: dict[int, int] = {}
        """The banks of the one access that UB serves in a cycle, with `_WRITING` for a store."""
        self._written = bytearray()
        """How many registers are written in each cycle."""
        self._done = [0, 0]
        self._floor = [0, 0]
        """For loads and for stores: when the last is complete, and when the next may start."""

    def add(
        self, cost: Cost, sources: Sequence[int], results: Iterable[int], use: UbUse | None = None
    ) -> int:
        """Place an instruction, and return the cycles for which it holds its unit."""
        ready, known = 0, self._ready
        for source in sources:
            if (time := known.get(source, 0)) > ready:
                ready = time
        held = cost.interval
        if use is not None and use.passes > 1:
            indexed = cost.unit >= Unit.GATHER
            held = held + use.passes - 1 if indexed else max(held, use.passes)
        if cost.instructions == 1:
            done = self._place(cost, held, ready, use)
        else:
            chains = [ready] * _CHAINS
            for number in range(cost.instructions):
                chains[number % _CHAINS] = self._place(cost, held, chains[number % _CHAINS], use)
            done = max(chains)
        for result in results:
            known[result] = done
        if done > self.end:
            self.end = done
        return held * cost.instructions

    def begin_loop(self) -> int:
        """Nothing enters the queue while a loop is set up. It counts as one cycle of work."""
        self._dispatched += self._loop
        return 1

    def barrier(self, earlier: Iterable[bool], later: Iterable[bool]) -> None:
        """Hold back later loads (False) or stores (True) until the earlier ones are complete."""
        done = max((self._done[stores] for stores in earlier), default=0)
        for stores in later:
            self._floor[stores] = max(self._floor[stores], done)

    def _place(self, cost: Cost, held: int, ready: int, use: UbUse | None) -> int:
        unit, waiting = cost.unit, self._waiting
        self._dispatched += self._step
        if len(waiting) >= self._depth:
            self._dispatched = max(self._dispatched, heappop(waiting))
        time = max(ready, int(self._dispatched))
        if max(self.end, time) + _HEADROOM // 2 > self._room:
            self._grow()
        first, second = self._units[_SHARED.get(unit, unit)]
        if use is not None:
            stores = unit in _STORES
            start = max(time, self._floor[stores])
            time = self._access(first, second if cost.paired else first, held, start, use, stores)
            self._done[stores] = max(self._done[stores], time + held - 1 + self._latencies[unit])
        elif unit is Unit.TRANSCENDENTAL:
            time = self._beside_arithmetic(first, second, held, time)
        else:
            free = bytes(held)
            start = first.find(free, time)
            if start > time and cost.paired and (other := second.find(free, time)) < start:
                first, start = second, other
            time = start
            first[time : time + held] = b"\1" * held
        if unit is not Unit.MASK:
            heappush(waiting, time)
        done = time + held - 1 + self._latencies[unit]
        if unit not in _STORES:
            written = self._written
            while written[done] == REGISTER_WRITES:
                done += 1
            written[done] += 1
        return done

    def _beside_arithmetic(self, first: bytearray, second: bytearray, held: int, time: int) -> int:
        free, choices = bytes(held), []
        for own, port in zip((first, second), self._units[Unit.ARITHMETIC], strict=True):
            start = own.find(free, time)
            while port[start]:
                start = own.find(free, port.find(0, start))
            choices.append((start, own, port))
        time, own, port = choices[choices[1][0] < choices[0][0]]
        own[time : time + held] = b"\1" * held
        port[time] = 1
        return time

    def _access(
        self, first: bytearray, second: bytearray, held: int, time: int, use: UbUse, stores: bool
    ) -> int:
        """UB serves two accesses in a cycle, from different banks, and one at most is a store."""
        free, serving, full = bytes(held), self._serving, self._full
        needs = use.banks | _WRITING * stores
        while True:
            time = full.find(bytes(use.passes), time)
            own = first if first.startswith(free, time) else second
            if use.passes > 1:
                fits = not any(cycle in serving for cycle in range(time, time + use.passes))
            else:
                fits = not serving.get(time, 0) & needs
            if fits and own.startswith(free, time):
                break
            time += 1
        own[time : time + held] = b"\1" * held
        if use.passes > 1 or time in serving:
            full[time : time + use.passes] = b"\1" * use.passes
        else:
            serving[time] = needs
        return time

    def _grow(self) -> None:
        more = bytes(max(_HEADROOM, self._room))
        self._room += len(more)
        for cycles in (
            self._full,
            self._written,
            *(each for pair in self._units.values() for each in pair),
        ):
            cycles += more
