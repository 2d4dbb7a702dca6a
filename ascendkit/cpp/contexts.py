"""The state behind the calls of the host, or of one core, and the runtime's own calls."""

import signal
from dataclasses import dataclass
from itertools import count
from typing import Any, NoReturn, Protocol

from ascendkit.cpp.calls import CallSites
from ascendkit.cpp.pointers import Pointers
from ascendkit.cpp.wire import WORD_MASK
from ascendkit.hardware.units import Space
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.allocation import allocate
from ascendkit.isa.memory.tensors import GlobalAddress, LocalTensor
from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.findings import Site
from ascendkit.machine.runaway import Pace, add_work, stop_runaway

_OUR_HANDLES = count(0x7A5C8 << 44)
"""Tagged as the runtime's are, and far above them."""
_LAST_TURN = 4096
_WORK_PER_LAP = 3
_IDLE_LAPS_PER_TRIP = 2
"""Nested loops may each keep within the limit, and still never end."""
_TRUSTED_INSTRUCTIONS = 500_000
"""Watching slows a launch, so a loop with a step goes unwatched for so long."""
_NULL_PAGE = 1 << 16
_RAISE_THE_LIMIT = "if it is meant to run so long, raise --loop-limit (loop_limit= in Python)"
_SIGNALS: dict[int, str] = {
    signal.SIGSEGV: "a segmentation fault",
    signal.SIGBUS: "a bus error",
    signal.SIGFPE: "an integer division by zero, or one that overflows",
    signal.SIGILL: "an illegal instruction, as when a function ends without returning its value",
    signal.SIGTRAP: "a trap",
    signal.SIGABRT: "an abort",
}


class _Objects(dict[int, Any]):
    def __missing__(self, handle: int) -> None:
        if handle:
            raise ValueError("a tensor or an object has been overwritten, or is not this core's")


@dataclass
class _Loop:
    """One run of a loop."""

    issued_before: int
    trips: int = 0
    pace: Pace | None = None


class Driver(Protocol):
    """The session, as a core sees it."""

    sites: CallSites
    broken: bool

    def system_workspace(self) -> GlobalAddress: ...
    def run_fiber(
        self,
        context: "CoreCaller",
        thunk: int,
        function: int,
        arguments: list[int],
        *,
        nested: bool,
    ) -> None: ...


class Caller:
    """The host. Its pointers are plain addresses."""

    def __init__(self) -> None:
        self.objects: dict[int, Any] = _Objects()
        self.finished = False

    def running(self) -> "Caller":
        core = RUNNING_CORE.get()
        return self if core is None else context_of(core)

    def keep(self, value: Any) -> int:
        if value is None:
            return 0
        handle = next(_OUR_HANDLES)
        self.objects[handle] = value
        return handle

    def pointer(self, address: int, dtype: DataType) -> Any:
        return address & WORD_MASK or None

    def address(self, pointer: Any) -> int:
        return int(pointer or 0)

    def call_back(self, thunk: int, function: int, arguments: list[int]) -> Any:
        raise ValueError("the model calls back only into a kernel")

    def end(self) -> None:
        self.finished = True


class CoreCaller(Caller):
    """One core, in one launch."""

    def __init__(self, session: Driver, core: Core, pointers: Pointers) -> None:
        super().__init__()
        self.session = session
        self.core = core
        self.pointers = pointers
        self.pointer = pointers.resolve  # type: ignore[method-assign]
        self.returned: Any = None
        self._loops: dict[Site, _Loop] = {}
        self._idle_laps = self._issued = 0
        core.state(_Running).context = self

    def address(self, pointer: Any) -> int:
        if pointer is None or isinstance(pointer, int):
            return pointer or 0
        return self.pointers.expose(pointer) & WORD_MASK

    def call_back(self, thunk: int, function: int, arguments: list[int]) -> Any:
        core = self.core
        site, api, self.returned = core.site, core.api, None
        self.session.run_fiber(self, thunk, function, arguments, nested=True)
        core.site, core.api = site, api
        return self.returned

    def result(self, value: Any) -> None:
        self.returned = value

    def access(self, address: int, size: int, write: bool) -> None:
        self.pointers.access(address, size, write)

    def bare_address(self) -> None:
        self.pointers.uses_bare_addresses = True

    def array(self, name: str, space: int, size: int) -> LocalTensor:
        buffer = allocate(self.core, Space(space), size, f"array {name}")
        return LocalTensor()._bind(buffer, DataType("uint8"))

    def lap(self, trips: int, may_poll: bool) -> None:
        """A loop has run for some time. It may be waiting for another core, or never end."""
        core = self.core
        add_work(core, _WORK_PER_LAP)
        self._idle_laps = self._idle_laps + 1 if core.issued == self._issued else 0
        self._issued = core.issued
        loop = self._loops.get(core.site)
        if loop is None or trips <= loop.trips:
            loop = self._loops[core.site] = _Loop(core.issued)
        loop.trips = trips
        if trips > core.launch.spec.loop_limit:
            stop_runaway(core, f"the limit of {core.launch.spec.loop_limit:,} trips")
        if self._idle_laps > core.launch.spec.loop_limit * _IDLE_LAPS_PER_TRIP:
            stop_runaway(core, "a long time in which it and the loops around it issued nothing")
        if loop.pace is None:
            issued = (core.issued - loop.issued_before) * len(core.launch.cores)
            if may_poll or issued > _TRUSTED_INSTRUCTIONS:
                loop.pace = Pace(core)
        elif loop.pace.trip():
            stop_runaway(core, f"{trips:,} trips, and has long stopped reaching new places in GM")
        # Turns come ever more rarely, or forty runaway cores would each run to the limit.
        if may_poll and trips <= _LAST_TURN and trips.bit_count() == 1:
            core.launch.give_way(core)

    def overflow(self, operator: str) -> None:
        self.core.report(
            "constraint",
            f"the signed result of a `{operator}` on this line overflows. That is undefined, and "
            "as an offset it would point at the wrong bytes.",
            fix="make the first operand an int64_t, or use an unsigned type if it is meant to wrap",
            doc="programming_guide/cpp.md#findings",
            severity="warning",
        )

    def crash(self, cause: str, number: int, detail: int, frames: list[int]) -> NoReturn:
        core = self.core
        core.site = self.session.sites.site_of(frames) or core.site
        self.session.broken = True
        if cause == "spin":
            core.stop(
                "deadlock",
                f"the kernel has run for {detail} s of CPU time here without a call of the API",
                fix=f"check the conditions of its loops; {_RAISE_THE_LIMIT}",
            )
        core.stop("crash", f"the kernel {describe_crash(cause, number, detail)}")


def describe_crash(cause: str, number: int, detail: int) -> str:
    if cause == "exit":
        return f"called exit({detail})"
    text = f"ended with {_SIGNALS.get(number, f'signal {number}')}"
    if number == signal.SIGSEGV and detail < _NULL_PAGE:
        return f"{text}, through a null pointer"
    return text


class _Running:
    context: CoreCaller


def context_of(core: Core) -> CoreCaller:
    return core.state(_Running).context


def running_context() -> CoreCaller:
    core = RUNNING_CORE.get()
    if core is None:
        raise ValueError("this works only inside a kernel")
    return context_of(core)
