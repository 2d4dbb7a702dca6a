"""What copies to and from GM share: L2, HBM, and the lines that several cores want at once."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from math import inf

from ascendkit.hardware.bandwidth import hbm_bytes_per_cycle, l2_bytes_per_cycle
from ascendkit.hardware.parts import Part
from ascendkit.hardware.speeds import Speeds
from ascendkit.hardware.units import CoreKind
from ascendkit.timing.l2 import L2Cache
from ascendkit.timing.prices import Transfer
from ascendkit.timing.result import Leftovers, MemoryTotals


class Port:
    """One pipe's way to GM, and the copy that is passing through it."""

    __slots__ = (
        "alone",
        "copy",
        "end",
        "latency",
        "line",
        "number",
        "requests",
        "resume",
        "servers",
        "sharers",
        "start",
        "window",
    )

    copy: Transfer
    line: int
    start: float
    alone: float
    end: float
    """When the copy's last request leaves, and the pipe can start the next."""
    latency: float
    """How long after that the copy is complete."""
    servers: int
    """How many of L2 and HBM have yet to serve it."""

    def __init__(
        self, number: int, requests: float, sharers: Iterator[int], resume: Callable[[], object]
    ) -> None:
        self.number = number
        self.requests = requests
        self.resume = resume
        self.sharers = sharers
        """For each copy, the cores that want its lines."""
        self.window = -inf
        """When the latest request could leave if only the limit on those in flight held it."""


class _Server:
    """A bandwidth that is shared equally among the copies that are using it."""

    __slots__ = ("due", "finishes", "progress", "rate", "updated")

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.progress = 0.0
        """The bytes that a copy would have had by `updated` if it had been here throughout."""
        self.updated = 0.0
        self.finishes: list[tuple[float, int]] = []
        self.due = inf

    def join(self, now: float, port: int, nbytes: float) -> None:
        finishes = self.finishes
        if finishes:
            self.progress += (now - self.updated) * self.rate / len(finishes)
        self.updated = now
        heappush(finishes, (self.progress + nbytes, port))
        self.due = now + (finishes[0][0] - self.progress) * len(finishes) / self.rate

    def leave(self) -> int:
        finishes = self.finishes
        self.updated = self.due
        self.progress, port = heappop(finishes)
        if finishes:
            self.due += (finishes[0][0] - self.progress) * len(finishes) / self.rate
        else:
            self.due = inf
        return port


class Fabric:
    """Serves the copies of all cores in time order."""

    def __init__(self, part: Part, speeds: Speeds, gm_bytes: int, leftovers: Leftovers) -> None:
        self._speeds = speeds
        capacity = int(part.l2_bytes * speeds.l2_usable_share)
        self._cache = L2Cache(capacity, gm_bytes, speeds.fill_bytes, leftovers)
        self._l2 = _Server(l2_bytes_per_cycle(part, speeds))
        self._hbm = _Server(hbm_bytes_per_cycle(part, speeds))
        self._ports: list[Port] = []
        self._starts: list[tuple[float, int]] = []
        self._now = 0.0
        self._hit = self._missed = self._read = self._written = self._contention = 0.0

    def port(self, kind: CoreKind, sharers: Iterator[int], resume: Callable[[], object]) -> Port:
        speeds = self._speeds
        requests = speeds.cube_requests if kind is CoreKind.AIC else speeds.vector_requests
        self._ports.append(Port(len(self._ports), float(requests), sharers, resume))
        return self._ports[-1]

    def submit(self, port: Port, copy: Transfer, line: int, start: float, alone: float) -> None:
        """Begin a copy at `start` that would stream for `alone` cycles if nothing held it up."""
        port.copy, port.line, port.start, port.alone = copy, line, start, alone
        heappush(self._starts, (start, port.number))

    def advance(self) -> Port | None:
        """Run until a copy has streamed, and return its port; None if no copy is left."""
        starts, hbm, l2, ports = self._starts, self._hbm, self._l2, self._ports
        while True:
            server = hbm if hbm.due < l2.due else l2
            due = server.due
            if starts and starts[0][0] <= due:
                start, number = heappop(starts)
                if start > self._now:
                    self._now = start
                self._begin(ports[number])
            elif due == inf:
                return None
            else:
                self._now = due
                port = ports[server.leave()]
                port.servers -= 1
                if not port.servers:
                    self._end(port)
                    return port

    def totals(self) -> MemoryTotals:
        moved = (self._hit, self._missed, self._read, self._written)
        hit, missed, read, written = map(round, moved)
        return MemoryTotals(hit, missed, read, written, self._contention)

    def leftovers(self) -> Leftovers:
        return self._cache.leftovers()

    def _begin(self, port: Port) -> None:
        speeds = self._speeds
        copy = port.copy
        moved, units, writes = copy.moved_bytes, copy.units, copy.writes
        fetches = copy.atomic or not writes
        written: float
        if copy.bypasses_l2:
            missing, fetched, written = float(fetches), moved * fetches, moved * writes
        else:
            absent, evicted = self._cache.access(port.line, units, writes)
            fetched, written = absent * fetches * speeds.fill_bytes, evicted * speeds.fill_bytes
            missing = absent / len(units) if fetched else 0.0
            if not writes:
                self._missed += missing * moved
                self._hit += moved - missing * moved
        self._read += fetched
        self._written += written

        round_trip: float
        if writes:
            port.latency = round_trip = speeds.write_latency
        elif fetched:
            port.latency = speeds.hbm_latency
            round_trip = speeds.l2_latency + (port.latency - speeds.l2_latency) * missing
        else:
            port.latency = round_trip = speeds.l2_latency
        idle = port.start - round_trip
        window = port.window if port.window > idle else idle
        port.window = window + copy.places * round_trip / port.requests

        port.servers = 1
        self._l2.join(self._now, port.number, moved)
        if fetched or written:
            port.servers = 2
            load = fetched + written * speeds.hbm_write_cost
            if copy.straddle_bytes:
                load += copy.straddle_bytes * min(1.0, fetched / moved)
            self._hbm.join(self._now, port.number, load)

    def _end(self, port: Port) -> None:
        end = port.start + port.alone
        if port.window > end:
            end = port.window
        if self._now > end:
            end = self._now
        sharers = next(port.sharers)
        if sharers > 1:
            speeds, copy = self._speeds, port.copy
            turn = speeds.hbm_line_turn if copy.bypasses_l2 else speeds.l2_line_turn
            delay = port.start + sharers * copy.requests * turn - end
            if delay > 0:
                self._contention += delay
                end += delay
        port.end = end
