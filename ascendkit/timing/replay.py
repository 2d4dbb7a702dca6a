"""The discrete-event simulation. Every pipe of every core is a coroutine that runs ahead in
its own time until it needs an instruction, a flag, a place in a queue or the end of a copy."""

from array import array
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial

from ascendkit.hardware.architectures import DEEP_QUEUE, QUEUE_DEPTHS
from ascendkit.hardware.speeds import Speeds
from ascendkit.hardware.units import PIPES_OF, CoreKind, Pipe
from ascendkit.timing.fabric import Fabric
from ascendkit.timing.lockstep import sharers
from ascendkit.timing.prices import Action, Price, Transfer
from ascendkit.timing.result import Leftovers
from ascendkit.timing.stream import Program, Stream

Resume = Callable[[], object]
_Cost = tuple[Action, int, float, float, float, Transfer | None]
"""The fields of a `Price`."""

_UNSET = -1.0
_WORK, _DEPENDENT_WORK, _TRANSFER, _SET, _WAIT, _UNIT_SET, _UNIT_WAIT, _BARRIER = Action


class Lane:
    """One pipe of one core."""

    __slots__ = ("busy", "done", "idle", "places", "queue", "resume", "spans", "stalled")

    resume: Resume

    def __init__(self, pipe: Pipe, instructions: int, profile: bool) -> None:
        self.queue: deque[tuple[_Cost, int, float]] = deque()
        """Instructions, each with its operand and the time of its issue."""
        # The instruction that the pipe is working on has left the queue.
        self.places = deque([0.0] * (min(QUEUE_DEPTHS.get(pipe, DEEP_QUEUE), instructions) + 1))
        """When each free place in the queue became free."""
        self.idle = True
        self.stalled: Resume | None = None
        """The Scalar unit, if it is waiting for a place."""
        self.busy = 0.0
        self.done = 0.0
        self.spans = array("d") if profile else None
        """The start and end of each instruction."""


class Replay:
    """Runs a stream at given prices."""

    def __init__(
        self,
        stream: Stream,
        prices: list[Price],
        speeds: Speeds,
        profile: bool,
        leftovers: Leftovers,
    ) -> None:
        self.fabric = Fabric(stream.part, speeds, stream.gm_bytes, leftovers)
        self.prologue = speeds.core_start + len(stream.programs) * speeds.start_per_core
        self.joins = list(stream.joins)
        """Once a join has been waited for, only the last of its sets."""
        self.starts: list[float] = []
        self.lanes: list[dict[Pipe, Lane]] = []
        # Python indexes and unpacks a plain tuple much faster than a named one.
        self._prices: list[_Cost] = [(p[0], int(p[1]), p[2], p[3], p[4], p[5]) for p in prices]
        self._arrivals = array("d", [_UNSET]) * stream.sets
        self._first_blocks: dict[int, float] = {}
        """For a unit flag, when the first 512 bytes were handed over."""
        self._waiting: dict[int, list[Resume]] = {}
        self._ready: list[Resume] = []
        self._ready_to_issue: list[Resume] = []
        """Kept until no pipe can move, so that instructions are issued in long runs."""
        shared = sharers(stream, speeds.vector_pairs_merge)
        mixed = len({program.core.kind for program in stream.programs}) > 1
        for program in stream.programs:
            core = program.core
            block = core.group if mixed else core.block_idx
            start = speeds.launch + block * speeds.block_dispatch
            length = len(program.shapes)
            lanes = {pipe: Lane(pipe, length, profile) for pipe in PIPES_OF[core.kind]}
            for pipe, lane in lanes.items():
                if pipe is Pipe.S:
                    steps = self._issue(program, lanes, start + self.prologue)
                else:
                    steps = self._execute(core.kind, lane, shared.get((core.slot, pipe), iter(())))
                lane.resume = partial(next, steps, None)
            self._ready_to_issue.append(lanes[Pipe.S].resume)
            self.starts.append(start)
            self.lanes.append(lanes)

    def run(self) -> None:
        ready, ready_to_issue, advance = self._ready, self._ready_to_issue, self.fabric.advance
        while True:
            if ready:
                ready.pop()()
            elif ready_to_issue:
                ready_to_issue.pop()()
            elif port := advance():
                port.resume()
            else:
                return

    def _issue(self, program: Program, lanes: dict[Pipe, Lane], now: float) -> Iterator[None]:
        """The Scalar unit: runs its own instructions, and queues the others in program order."""
        scalar = lanes[Pipe.S]
        spans = scalar.spans
        others = [lane for lane in lanes.values() if lane is not scalar]
        by_pipe = [lanes.get(pipe, scalar) for pipe in Pipe]
        prices = map(self._prices.__getitem__, program.shapes)
        for price, operand in zip(prices, program.operands, strict=True):
            lane = by_pipe[price[1]]
            if lane is not scalar:
                places = lane.places
                if not places:
                    lane.stalled = scalar.resume
                    self._wake(others)
                    yield
                place = places.popleft()
                now = (place if place > now else now) + price[2]
                lane.queue.append((price, operand, now))
                continue
            action, _, issue, occupancy, latency, _ = price
            start = now = now + issue
            if action is _SET:
                self._raise(operand, now + latency)
            elif action is _WAIT:
                self._wake(others)
                now = max(now, (yield from self._await(operand, scalar)))
            else:
                now += occupancy
            if spans is not None:
                spans.extend((start, now))
        scalar.done = now
        self._wake(others)

    def _execute(self, kind: CoreKind, lane: Lane, shared: Iterator[int]) -> Iterator[None]:
        """Any other pipe: starts instructions in order, and overlaps their latencies."""
        queue, places, spans = lane.queue, lane.places, lane.spans
        arrivals, waiting, fabric = self._arrivals, self._waiting, self.fabric
        port = fabric.port(kind, shared, lane.resume)
        free = done = busy = first_block = not_before = 0.0
        while True:
            while not queue:
                lane.idle, lane.busy, lane.done = True, busy, max(done, free)
                self._unstall(lane)
                yield
            (action, _, _, occupancy, latency, copy), operand, start = queue.popleft()
            if free > start:
                start = free
            if action is _WAIT:
                arrival = arrivals[operand] if operand >= 0 else _UNSET
                if operand < 0:
                    arrival = yield from self._await(operand, lane)
                elif arrival == _UNSET:
                    # What `_await` does for a single set, which is most of all waiting.
                    waiting.setdefault(operand, []).append(lane.resume)
                    if lane.stalled:
                        self._unstall(lane)
                    yield
                    arrival = arrivals[operand]
                free = arrival if arrival > start else start
                places.append(free)
                if spans is not None:
                    held_from = max(start, done)
                    spans.extend((held_from, max(held_from, free)))
            elif action <= _TRANSFER:
                if action is _DEPENDENT_WORK and done > start:
                    start = done
                places.append(start)
                free = start + occupancy
                if copy is not None:
                    fabric.submit(port, copy, operand, start, occupancy)
                    if lane.stalled:
                        self._unstall(lane)
                    yield
                    free, latency = port.end, port.latency
                if not_before > free:
                    free = not_before
                first_block = start
                if done > start:
                    start = done
                if free + latency > done:
                    done = free + latency
                    busy += done - start
                if spans is not None:
                    spans.extend((start, max(start, done)))
            else:
                places.append(start)
                drained = done if done > start else start
                if action is _SET:
                    arrivals[operand] = drained + latency
                    if operand in waiting:
                        self._ready += waiting.pop(operand)
                elif action is _BARRIER:
                    free = drained
                elif action is _UNIT_SET:
                    self._first_blocks[operand] = first_block
                    self._raise(operand, free)
                else:
                    not_before = yield from self._await(operand, lane)
                    free = max(start, self._first_blocks.pop(operand))
                if spans is not None:
                    spans.extend((drained, drained))

    def _raise(self, number: int, arrival: float) -> None:
        self._arrivals[number] = arrival
        self._ready += self._waiting.pop(number, ())

    def _await(self, operand: int, lane: Lane) -> Generator[None, None, float]:
        """Suspend until a set, or all those of a join, are known. Returns when the last arrives."""
        arrivals = self._arrivals
        for number in (operand,) if operand >= 0 else self.joins[~operand]:
            if arrivals[number] == _UNSET:
                self._waiting.setdefault(number, []).append(lane.resume)
                self._unstall(lane)
                yield
        if operand < 0:
            last = max(self.joins[~operand], key=arrivals.__getitem__)
            self.joins[~operand] = (last,)
            return arrivals[last]
        return arrivals[operand]

    def _wake(self, lanes: list[Lane]) -> None:
        for lane in lanes:
            if lane.idle and lane.queue:
                lane.idle = False
                self._ready.append(lane.resume)

    def _unstall(self, lane: Lane) -> None:
        if lane.stalled is not None and lane.places:
            self._ready_to_issue.append(lane.stalled)
            lane.stalled = None
