"""Runs the calls that a child process sends, and launches its kernels."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ascendkit.cpp import wire
from ascendkit.cpp.addresses import Allocation
from ascendkit.cpp.building import HOST, Build
from ascendkit.cpp.calls import GARBLED, MODULE_SHIFT, MODULES, CallSites
from ascendkit.cpp.child import Child
from ascendkit.cpp.contexts import Caller, CoreCaller
from ascendkit.cpp.errors import ChannelError
from ascendkit.cpp.front_end import Cpp
from ascendkit.cpp.kernels import Kernel
from ascendkit.cpp.pointers import Pointers
from ascendkit.hardware.units import CoreKind, Space
from ascendkit.isa.dtypes import uint8
from ascendkit.isa.launching import launch
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.memory import Buffer, Memory
from ascendkit.report.launch import LaunchReport

RESUME, START, _LIST_HANDLES = range(3)
HOST_FIBER = 0
_FIBERS = 1024
_WORKSPACE_BYTES, _WORKSPACE_ADDRESS = 16 << 20, 1 << 36
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_TRIPS_PER_SECOND = 100_000
"""How the loop limit gives the CPU time that a core may spend without a call."""

MISUSE = (TypeError, ValueError, ZeroDivisionError, OverflowError, IndexError, AttributeError)
"""What an API raises at arguments that it cannot take."""


class Entry(NamedTuple):
    """How one kind of core starts a kernel."""

    thunk: int
    function: int


class Session:
    """One child process."""

    def __init__(self, build: Build, command_line: Sequence[str] | None, auto_sync: bool) -> None:
        self.build = build
        self.child = Child(build, command_line)
        self.broken = False
        """Whether the child has crashed, and so cannot go on."""
        self.front_end = Cpp(build.files)
        self._auto_sync = auto_sync
        self.sites = CallSites(build)
        self._idle_fibers: list[int] = []
        self.host_call = 0
        self._workspace: Allocation | None = None

    def close(self) -> None:
        self.child.close()

    def exchange(self, command: Sequence[int] | None) -> list[int]:
        """Send a command, unless the child has just started, and return the calls that follow."""
        try:
            if command is not None:
                self.child.send(command)
            definitions, calls = self.child.receive()
            if definitions:
                self.sites.define(definitions)
        except BaseException:
            self.broken = True  # As by Ctrl-C: the two ends are out of step.
            raise
        return calls

    @property
    def host_site(self) -> Site | None:
        """The line of the host's running call."""
        return self.sites[self.host_call]

    def run_host_calls(self, host: Caller, words: list[int]) -> list[int]:
        """Run calls that no core makes, and return the answer to the last."""
        calls, answer, decoders = iter(words), None, self.sites.decoders
        try:
            for self.host_call in calls:
                if not 0 <= self.host_call < len(decoders):
                    raise StopIteration
                answer = decoders[self.host_call](calls.__next__, host)
        except StopIteration:
            raise ChannelError(GARBLED) from None
        return answer or []

    def system_workspace(self) -> GlobalAddress:
        """For a kernel that names none. It lasts until the launch ends."""
        shared = self.child.memory
        if self._workspace is None:
            self._workspace = shared.allocate(_WORKSPACE_BYTES)
            if self._workspace is None:
                raise ValueError("the device has no room for the system's workspace")
            memory = Memory(Space.GM, self._workspace.data, None, _WORKSPACE_ADDRESS)
            shared.bind(self._workspace, [Buffer(memory, 0, _WORKSPACE_BYTES, "the workspace")])
        return GlobalAddress(self._workspace.buffers[0], 0, uint8)

    def start_command(self, slot: int, kind: str, fresh: bool, *settings: int) -> list[int]:
        fiber = self._idle_fibers.pop() if self._idle_fibers else 1
        return [START, fiber, slot, MODULES.index(kind), fresh, *settings]

    def entry_named(self, kind: str, symbol: str) -> int:
        """A function of a core's module, as the runtime takes its address."""
        start, _ = self.build.modules[kind].functions[symbol]
        return MODULES.index(kind) + 1 << MODULE_SHIFT | start

    def host_function_at(self, frame: int) -> str:
        return self.build.modules[HOST].function_at(frame % (1 << MODULE_SHIFT))

    def launch(
        self,
        kernel: Kernel,
        blocks: int,
        entries: Mapping[str, Entry],
        arguments: Iterable[bytes],
        buffers: Iterable[Buffer],
        bind: Callable[[Allocation], list[Buffer]],
        given: Mapping[str, object] | None = None,
    ) -> LaunchReport:
        """`bind` names an allocation that the kernel reaches other than through an argument."""
        shared = self.child.memory
        words = [word for argument in arguments for word in wire.bytes_as_words(argument)]
        self._idle_fibers = list(range(_FIBERS - 1, HOST_FIBER, -1))

        def body(core: Core) -> None:
            core.fresh_bytes = partial(shared.on_core, core.id.slot)
            context = CoreCaller(self, core, Pointers(core, shared, bind))
            self.run_fiber(context, *entries[core.kind.name], words)

        try:
            return launch(
                *(self.front_end, kernel.name, kernel.site, kernel.kernel_type, blocks),
                *(buffers, body),
                auto_sync=self._auto_sync,
                given=given,
            )
        finally:
            shared.unbind_all()
            if self._workspace is not None:
                shared.release(self._workspace)
                shared.forget(self._workspace)
                self._workspace = None
            if sys.stdout is not None:
                sys.stdout.flush()  # The child writes to the same file.

    def run_fiber(
        self,
        context: CoreCaller,
        thunk: int,
        function: int,
        arguments: list[int],
        *,
        nested: bool = False,
    ) -> None:
        """Run a kernel on a core, or a function that the model calls back, to its end."""
        core = context.core
        spec, identity = core.launch.spec, core.id
        block = identity.block_idx // max(spec.vectors_per_block, 1)
        command = self.start_command(
            *(identity.slot, core.kind.name, not nested),
            *(identity.block_idx if core.kind is CoreKind.AIC else block, spec.blocks),
            min(spec.loop_limit, wire.WORD_MASK),
            min(max(spec.loop_limit // _TRIPS_PER_SECOND, 1), wire.WORD_MASK),
            *(thunk, function, *arguments),
        )
        fiber = command[1]
        try:
            self._follow(context, command, nested)
        except (ChannelError, StopIteration) as error:
            self.broken = True
            cause = str(error) or GARBLED
            core.stop("crash", f"after this line, the kernel's process {cause}")
        except MISUSE as error:
            if os.environ.get("ASCENDKIT_DEBUG"):
                raise
            core.stop("constraint", _explained(core, error), doc=core.api.doc if core.api else "")
        context.finished = False
        self._idle_fibers.append(fiber)

    def _follow(self, context: CoreCaller, command: list[int], nested: bool) -> None:
        core, fiber, objects = context.core, command[1], context.objects
        sites, decoders = self.sites, self.sites.decoders
        most_objects = _OBJECTS_BETWEEN_COLLECTIONS
        while not context.finished:
            calls = iter(self.exchange(command))
            take, answer = calls.__next__, None
            for number in calls:
                core.site = sites[number] or core.site
                answer = decoders[number](take, context)
            command = [RESUME, fiber, *answer] if answer else [RESUME, fiber]
            if len(objects) > most_objects and not (answer or nested or context.finished):
                held = {
                    handle: objects.get(handle) for handle in self.exchange([_LIST_HANDLES, fiber])
                }
                objects.clear()
                objects.update(held)
                most_objects = 2 * len(held) + _OBJECTS_BETWEEN_COLLECTIONS


def _explained(core: Core, error: Exception) -> str:
    message = str(error)
    if isinstance(error, AttributeError) and isinstance(error.obj, Tensor):
        message = "a tensor is used before it has been given memory"
    return f"{core.front_end.name(core.api.name)}: {message}" if core.api else message
