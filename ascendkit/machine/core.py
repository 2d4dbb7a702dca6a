"""One core: its memories, its pipes, and the issue of instructions to them."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any, NoReturn, Protocol, TypeVar

import numpy as np

from ascendkit.hardware.architectures import DEEP_QUEUE, QUEUE_DEPTHS
from ascendkit.hardware.parts import Part
from ascendkit.hardware.units import PIPES_OF, Pipe, Space
from ascendkit.machine.auto_sync import AutoSync, covered_pairs
from ascendkit.machine.bursts import BURST, Bursts
from ascendkit.machine.findings import Code, Finding, FindingLog, Note, Severity
from ascendkit.machine.flags import Channel, PipeFlag, Release
from ascendkit.machine.instruction import (
    CLEAN_CACHE,
    PIPE_BARRIER,
    SET_FLAG,
    WAIT_FLAG,
    CoreId,
    Instruction,
    Kind,
    Operation,
)
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.machine.memory import POISON, Array, Memory

T = TypeVar("T")

RUNNING_CORE: ContextVar["Core | None"] = ContextVar("running_core", default=None)

_S, _SCALAR, _SET, _WAIT = Pipe.S, Kind.SCALAR, Kind.SET, Kind.WAIT
_new = object.__new__
_pipe_flag = cache(PipeFlag)


class LaunchStopped(BaseException):
    """Ends a launch that cannot go on. Not an Exception, so that no kernel swallows it."""


class _States(dict[Any, Any]):
    def __missing__(self, kind: Callable[[], object]) -> Any:
        state = self[kind] = kind()
        return state


class _StateGetter(Protocol):
    def __call__(self, kind: Callable[[], T], /) -> T: ...


class Surroundings(Protocol):
    """The launch, as a core and its instructions see it."""

    spec: LaunchSpec
    part: Part
    findings: FindingLog
    bursts: Bursts
    channels: dict[Hashable, Channel]
    shared: dict[Hashable, object]
    blocked: set[int]

    @property
    def cores(self) -> Sequence["Core"]: ...
    def suspend(self, core: "Core") -> None: ...
    def give_way(self, core: "Core") -> None: ...
    def send(self, channel: Channel, instruction: Instruction) -> None: ...


def _fresh_bytes(space: Space, size: int) -> Array:
    return np.full(size, POISON, np.uint8)


class Core:
    """Runs one copy of the kernel. Instructions retire at once unless their pipe is blocked."""

    def __init__(self, launch: Surroundings, identity: CoreId) -> None:
        self.launch = launch
        self.id = identity
        self.kind = identity.kind
        self.architecture = launch.part.architecture
        self.pipes = frozenset(PIPES_OF[identity.kind])
        self.grids = {space: spec.alignment for space, spec in self.architecture.memories.items()}
        self.site = launch.spec.site
        """The user's line that is running."""
        self.front_end = launch.spec.front_end
        self.locate = self.front_end.locator(self)
        self.api: Any = None
        """The declaration of the API that this line called."""
        self.issued = 0
        self.reports = 0
        """How often `report` was called. What leaves this as it is may be remembered as clean."""
        self._unread = launch.bursts.unread
        self.releases: defaultdict[Hashable, deque[Release]] = defaultdict(self._first_use)
        """Sets that have arrived and that no wait has consumed yet, by flag."""
        self.backlog: dict[Pipe, deque[Instruction]] = {}
        """Each blocked pipe's instructions, headed by the wait that blocks it."""
        self.at_exit: list[Callable[[], None]] = []
        self._memories: dict[Space, Memory] = {}
        self.fresh_bytes: Callable[[Space, int], Array] = _fresh_bytes
        """Makes an on-core memory. A front end may keep it where its own code can reach it."""
        self.state: _StateGetter = _States().__getitem__
        """`state(kind)` is this core's `kind()`, where a part of the language keeps registers."""
        pairs = covered_pairs(identity.kind, launch.spec.auto_sync, launch.spec.insert_sync)
        self._auto_sync = AutoSync(pairs) if pairs else None

    def memory(self, space: Space) -> Memory:
        memory = self._memories.get(space)
        if memory is None:
            data = self.fresh_bytes(space, self.architecture.memories[space].size)
            memory = self._memories[space] = Memory(space, data, self.id.slot)
        return memory

    def close(self) -> None:
        """Free the shared regions now, which each refer to the memory that holds them."""
        for memory in self._memories.values():
            memory.regions.clear()

    def name_for(self, noun: str, position: str) -> str:
        """What to call the thing that the running line creates: by its variable, or its line."""
        variable = self.front_end.variable_at(self.site)
        if variable in ("", noun):
            return f"the {position} {noun} of line {self.site.line}"
        return f"{noun} {variable}"

    def report(
        self,
        code: Code,
        message: str,
        *,
        fix: str = "",
        doc: str = "",
        severity: Severity = "error",
        notes: tuple[Note, ...] = (),
        topic: Hashable = None,
    ) -> None:
        """Record a finding at the running line, and go on."""
        self.reports += 1
        if self.launch.spec.checked:
            self.launch.bursts.catch_up()  # Findings keep the order in which they happened.
            finding = Finding(code, message, self.site, severity, fix, doc, notes)
            self.launch.findings.add(finding, self.id.name, topic)

    def stop(self, code: Code, message: str, *, fix: str = "", doc: str = "") -> NoReturn:
        """Record a finding after which the kernel cannot run on, and end the launch."""
        self.launch.bursts.catch_up()
        self.launch.findings.add(Finding(code, message, self.site, fix=fix, doc=doc), self.id.name)
        raise LaunchStopped

    def issue(self, instruction: Instruction, automatic: bool = True) -> None:
        """Issue an instruction that reads or writes memory, with any `automatic` flags."""
        if automatic and self._auto_sync is not None:
            for source in self._auto_sync.sources_for(instruction):
                self.order(source, instruction.pipe, "auto-sync")
        instruction.core = self.id
        instruction.site = self.site
        instruction.serial = self.issued
        self.issued += 1
        if instruction.pipe in self.backlog:
            self._hold(instruction)
        else:
            self._retire_work(instruction)

    def set_flag(
        self, pipe: Pipe, flag: Hashable, channel: Channel | None = None, op: Operation = SET_FLAG
    ) -> None:
        """Raise `flag` when `pipe` has finished its earlier work: here, or through `channel`."""
        instruction = self._signal(op, pipe, flag, channel)
        if self.backlog or channel is not None:
            self._issue_set(instruction)
        else:  # Most instructions of a kernel come this way, or by the same way in `wait_flag`.
            self.releases[flag].append((instruction,))
            self._unread.append(instruction)

    def wait_flag(self, pipe: Pipe, flag: Hashable, op: Operation = WAIT_FLAG) -> None:
        """Block `pipe` until `flag` is raised. Blocking S stops all further issue."""
        instruction = self._signal(op, pipe, flag, None)
        releases = self.releases[flag]
        if not releases or pipe in self.backlog:
            self._hold(instruction)
        elif pipe is _S:
            self._retire_wait(instruction)
        else:
            instruction.sources = releases.popleft()
            self._unread.append(instruction)
        if len(self._unread) >= BURST:
            self.launch.bursts.catch_up()

    def barrier(self, pipe: Pipe) -> None:
        """Let `pipe` start nothing more until its earlier work is done."""
        instruction = self._signal(PIPE_BARRIER, pipe, None, None)
        if pipe in self.backlog:
            self._hold(instruction)
        else:
            self._retire_work(instruction)

    def order(self, source: Pipe, target: Pipe, owner: str) -> None:
        """Make `target` wait for `source`, without using one of the kernel's event ids."""
        if source is target is not _S:
            self.barrier(source)
            return
        flag = _pipe_flag(source, target, 0, owner)
        self.set_flag(source, flag)
        self.wait_flag(target, flag)

    def barrier_all(self) -> None:
        """Issue nothing more until every pipe is idle."""
        for pipe in PIPES_OF[self.kind]:
            self.order(pipe, _S, "barrier")

    def settle(self, pipe: Pipe | None = None) -> None:
        """Suspend until `pipe`, or every pipe, has retired all that was issued to it."""
        self.suspend_while(lambda: pipe in self.backlog if pipe is not None else bool(self.backlog))
        self.launch.bursts.update_memories()

    def suspend_while(self, blocked: Callable[[], bool]) -> None:
        self.drain()
        while blocked():
            self.launch.suspend(self)
            self.drain()

    def drain(self) -> None:
        """Retire what the sets that have arrived let through."""
        progressed = True
        while progressed:
            progressed = False
            for pipe, queue in list(self.backlog.items()):
                while queue and self._retire(queue[0]):
                    queue.popleft()
                    progressed = True
                if not queue:
                    del self.backlog[pipe]

    def _first_use(self) -> deque[Release]:
        self.launch.bursts.catch_up()  # The fix for a race names a flag that was unused until then.
        return deque()

    def _signal(
        self, op: Operation, pipe: Pipe, flag: Hashable, channel: Channel | None
    ) -> Instruction:
        """The next instruction in program order, if it moves no data."""
        # Most instructions are of this sort, so only what their readers need is filled in. A
        # subclass would be slower: Python speeds an attribute up only while one class passes.
        instruction = _new(Instruction)
        instruction.writes = instruction.reads = ()
        instruction.op = op
        instruction.pipe = pipe
        instruction.flag = flag
        instruction.work = channel
        instruction.core = self.id
        instruction.site = self.site
        instruction.serial = self.issued
        self.issued += 1
        return instruction

    def _issue_set(self, instruction: Instruction) -> None:
        if instruction.pipe in self.backlog:
            self._hold(instruction)
        else:
            self._retire_set(instruction)
            if self.backlog:
                self.drain()

    def _hold(self, instruction: Instruction) -> None:
        """Queue an instruction on its blocked pipe, and stall while that queue is too long."""
        pipe, backlog = instruction.pipe, self.backlog
        backlog.setdefault(pipe, deque()).append(instruction)
        room = 0 if pipe is _S else QUEUE_DEPTHS.get(pipe, DEEP_QUEUE)
        if len(backlog[pipe]) > room:
            self.suspend_while(lambda: len(backlog.get(pipe, ())) > room)

    def _retire(self, instruction: Instruction) -> bool:
        kind = instruction.op.kind
        if kind is _WAIT:
            return self._retire_wait(instruction)
        if kind is _SET:
            self._retire_set(instruction)
        else:
            self._retire_work(instruction)
        return True

    def _retire_work(self, instruction: Instruction) -> None:
        self._unread.append(instruction)
        op = instruction.op
        if op.kind is _SCALAR:
            if op is CLEAN_CACHE:
                self._note_blocked(instruction)
            elif op.compute is not None:  # The kernel may be waiting for its result.
                self.launch.bursts.update_memories()
        if len(self._unread) >= BURST:
            self.launch.bursts.catch_up()

    def _retire_set(self, instruction: Instruction) -> None:
        if instruction.work is None:
            self.releases[instruction.flag].append((instruction,))
            self._unread.append(instruction)
        else:
            self._unread.append(instruction)
            self.launch.send(instruction.work, instruction)

    def _retire_wait(self, instruction: Instruction) -> bool:
        releases = self.releases[instruction.flag]
        if not releases:
            return False
        instruction.sources = releases.popleft()
        if instruction.pipe is _S:
            self._note_blocked(instruction)
        self._unread.append(instruction)
        return True

    def _note_blocked(self, instruction: Instruction) -> None:
        instruction.blocked_up_to = {}
        for pipe, queue in self.backlog.items():
            if pipe is not _S:
                instruction.blocked_up_to[pipe] = queue[-1].serial
