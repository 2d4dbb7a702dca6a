"""The host's ACL runtime: devices, streams, events, allocations and copies.

A launch or a copy runs as soon as it is made. What the device would still be doing is remembered,
so that a host which has not waited for it is told.
"""

import sys
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING

from ascendkit.cpp.addresses import Allocation
from ascendkit.device import current_device
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Space
from ascendkit.isa.signatures import Out
from ascendkit.machine.findings import Code, Finding, Note, Severity, Site
from ascendkit.machine.memory import Buffer, Memory
from ascendkit.machine.unwritten import Unwritten

if TYPE_CHECKING:
    from ascendkit.cpp.session import Session

RUNTIME: ContextVar["Runtime"] = ContextVar("acl_runtime")
_DOC = "programming_guide/cpp.md#the-acl-runtime"
_GM_ALIGNMENT = 512
_DEFAULT_STREAM = 0
_REMEMBERED_FREES = 1024


class Error(IntEnum):
    ACL_SUCCESS = 0
    ACL_ERROR_INVALID_PARAM = 100000
    ACL_ERROR_UNINITIALIZE = 100001
    ACL_ERROR_REPEAT_INITIALIZE = 100002
    ACL_ERROR_REPEAT_FINALIZE = 100037
    ACL_ERROR_RT_PARAM_INVALID = 107000
    ACL_ERROR_RT_INVALID_DEVICEID = 107001
    ACL_ERROR_RT_CONTEXT_NULL = 107002
    ACL_ERROR_RT_STREAM_CONTEXT = 107003
    ACL_ERROR_RT_EVENT_NULL = 107008
    ACL_ERROR_BAD_ALLOC = 200000
    ACL_ERROR_RT_FEATURE_NOT_SUPPORT = 207000
    ACL_ERROR_RT_MEMORY_ALLOCATION = 207001


class CopyKind(IntEnum):
    ACL_MEMCPY_HOST_TO_HOST = 0
    ACL_MEMCPY_HOST_TO_DEVICE = 1
    ACL_MEMCPY_DEVICE_TO_HOST = 2
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3
    ACL_MEMCPY_DEFAULT = 4


_SIDES = {
    CopyKind.ACL_MEMCPY_HOST_TO_HOST: (False, False),
    CopyKind.ACL_MEMCPY_HOST_TO_DEVICE: (True, False),
    CopyKind.ACL_MEMCPY_DEVICE_TO_HOST: (False, True),
    CopyKind.ACL_MEMCPY_DEVICE_TO_DEVICE: (True, True),
}
"""Whether the destination and the source are on the device."""


class RefusedError(Exception):
    """A call fails with an error code, and the reason that `aclGetRecentErrMsg` gives."""


@dataclass(eq=False)
class _Block:
    allocation: Allocation
    memory: Memory
    on_device: bool
    made_by: int
    """The call, whose line is looked up only if a message needs it."""
    freed_by: int | None = None


@dataclass
class _Progress:
    """How many launches of each stream something comes after."""

    launches: dict[int, int] = field(default_factory=dict)

    def follow(self, other: "_Progress") -> None:
        for stream, number in other.launches.items():
            self.launches[stream] = max(number, self.launches.get(stream, 0))


class Runtime:
    def __init__(self, session: "Session") -> None:
        self._session, self._shared = session, session.child.memory
        self._blocks: dict[Allocation, _Block] = {}
        self._freed: list[Allocation] = []
        self._handles = count(0x1000, 0x10)
        self._next_address = 0
        self._initialised = False
        self.device: int | None = None
        self.context = 0
        self._contexts: set[int] = set()
        self._streams = {_DEFAULT_STREAM: _Progress()}
        self._events: dict[int, tuple[_Progress, float]] = {}
        self._host = _Progress()
        self._elapsed_us = 0.0
        self.last_error, self.last_message = Error.ACL_SUCCESS, ""

    def initialise(self) -> None:
        if self._initialised:
            raise RefusedError(Error.ACL_ERROR_REPEAT_INITIALIZE, "aclInit has been called")
        self._initialised = True

    def finalise(self) -> None:
        self._initialised = False

    def set_device(self, number: int) -> None:
        if number:
            raise RefusedError(Error.ACL_ERROR_RT_INVALID_DEVICEID, "the model has only device 0")
        self.device = number
        self.context = self.context or self._new(self._contexts)

    def reset_device(self, number: int) -> None:
        self.set_device(number)
        self.synchronise_device()
        self.device, self.context = None, 0

    def require_device(self) -> int:
        if self.device is None:
            raise RefusedError(Error.ACL_ERROR_RT_CONTEXT_NULL, "call aclrtSetDevice first")
        return self.device

    def create_context(self, context: Out[int | None], device: int) -> None:
        self.set_device(device)
        context.value = self.context = self._new(self._contexts)

    def use_context(self, context: int | None) -> None:
        if context is None or context not in self._contexts:
            raise RefusedError(Error.ACL_ERROR_RT_CONTEXT_NULL, "there is no such context")
        self.context = context

    def destroy_context(self, context: int | None) -> None:
        self.use_context(context)
        self._contexts.discard(self.context)

    def _new(self, handles: set[int]) -> int:
        handles.add(handle := next(self._handles))
        return handle

    def create_stream(self, stream: Out[int | None]) -> None:
        self.require_device()
        stream.value = next(self._handles)
        self._streams[stream.value] = _Progress()

    def _stream(self, stream: int | None) -> _Progress:
        progress = self._streams.get(stream or _DEFAULT_STREAM)
        if progress is None:
            raise RefusedError(Error.ACL_ERROR_RT_STREAM_CONTEXT, "there is no such stream")
        progress.follow(self._host)
        return progress

    def synchronise_stream(self, stream: int | None) -> None:
        self._host.follow(self._stream(stream))

    def destroy_stream(self, stream: int | None) -> None:
        if not stream:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, "the stream is null")
        self.synchronise_stream(stream)
        del self._streams[stream]

    def synchronise_device(self) -> None:
        for stream in self._streams:
            self.synchronise_stream(stream)

    def create_event(self, event: Out[int | None]) -> None:
        self.require_device()
        event.value = next(self._handles)
        self._events[event.value] = _Progress(), 0.0

    def _event(self, event: int | None) -> tuple[_Progress, float]:
        if event is None or event not in self._events:
            raise RefusedError(Error.ACL_ERROR_RT_EVENT_NULL, "there is no such event")
        return self._events[event]

    def record_event(self, event: int, stream: int | None) -> None:
        self._event(event)
        self._events[event] = _Progress(dict(self._stream(stream).launches)), self._elapsed_us

    def wait_for_event(self, stream: int | None, event: int) -> None:
        self._stream(stream).follow(self._event(event)[0])

    def synchronise_event(self, event: int) -> None:
        self._host.follow(self._event(event)[0])

    def elapsed_time(self, milliseconds: Out[float], start: int, end: int) -> None:
        """The modelled time of the launches in between."""
        milliseconds.value = (self._event(end)[1] - self._event(start)[1]) / 1000

    def destroy_event(self, event: int) -> None:
        self._event(event)
        del self._events[event]

    @property
    def free_bytes(self) -> int:
        live = (b for b in self._blocks.values() if b.on_device and b.freed_by is None)
        return current_device().part.hbm_bytes - sum(block.allocation.size for block in live)

    def allocate(self, pointer: Out[int | None], size: int, *, on_device: bool) -> None:
        if on_device:
            self.require_device()
        if not size:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, "the size is 0")
        allocation = self._shared.allocate(size) if size <= self.free_bytes else None
        if allocation is None:
            raise RefusedError(Error.ACL_ERROR_RT_MEMORY_ALLOCATION, f"{size} bytes do not fit")
        memory = Memory(Space.GM, allocation.data, None, self._next_address)
        if on_device:
            self._next_address += round_up(size, _GM_ALIGNMENT)
            memory.unwritten = Unwritten.filling(allocation.data)
        self._blocks[allocation] = _Block(allocation, memory, on_device, self._session.host_call)
        pointer.value = allocation.start

    def free(self, address: int | None, *, on_device: bool) -> None:
        name = "aclrtFree" if on_device else "aclrtFreeHost"
        if not address:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, "the pointer is null")
        block = self._block(address)
        if block is None or block.allocation.start != address or block.on_device != on_device:
            maker = "aclrtMalloc" if on_device else "aclrtMallocHost"
            raise self._fault(name, "constraint", f"the pointer is not one that {maker} returned")
        self._check_live(name, "the pointer", block)
        block.freed_by = self._session.host_call
        self._shared.release(block.allocation)
        self._freed.append(block.allocation)
        if len(self._freed) > _REMEMBERED_FREES:
            self._shared.forget(self._blocks.pop(self._freed.pop(0)).allocation)

    def _block(self, address: int) -> _Block | None:
        allocation = self._shared.nearest(address)
        return self._blocks.get(allocation) if allocation else None

    def _name(self, block: _Block) -> str:
        site = self._session.site_of_call(block.made_by)
        return f"the allocation of line {site.line}" if site else "an allocation"

    def _check_live(self, call: str, role: str, block: _Block) -> None:
        if block.freed_by is not None:
            freed = self._session.site_of_call(block.freed_by)
            notes = (Note(freed, "freed here"),) if freed else ()
            message = f"{role} is in {self._name(block)}, which has been freed"
            raise self._fault(call, "out-of-bounds", message, "free it after its last use", notes)

    def check_range(self, call: str, role: str, address: int | None, size: int) -> _Block | None:
        if not address:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, f"{role} is null")
        block = self._block(address)
        if block is not None:
            self._check_live(call, role, block)
            offset, length = address - block.allocation.start, block.allocation.size
            if offset < 0 or offset + size > length:
                message = (
                    f"{role} needs {size} bytes from byte {offset} of {self._name(block)}, "
                    f"which has {length}"
                )
                raise self._fault(call, "out-of-bounds", message, "copy less, or allocate more")
        return block

    def check_copy(
        self,
        dst: int | None,
        room: int,
        src: int | None,
        size: int,
        kind: CopyKind,
        stream: int | None,
        queued: bool,
    ) -> None:
        call = "aclrtMemcpyAsync" if queued else "aclrtMemcpy"
        self._check_room(room, size, stream)
        if not size:
            return
        ends = self.check_range(call, "dst", dst, size), self.check_range(call, "src", src, size)
        for role, block, wanted in zip(("dst", "src"), ends, _SIDES.get(kind, ()), strict=False):
            if wanted and block is None:
                message = f"the kind is {kind.name}, but {role} is the host's memory"
                raise self._fault(call, "constraint", message, "swap the pointers, or the kind")

    def check_fill(
        self, dst: int | None, room: int, size: int, stream: int | None, queued: bool
    ) -> None:
        self._check_room(room, size, stream)
        self.check_range("aclrtMemsetAsync" if queued else "aclrtMemset", "devPtr", dst, size)

    def _check_room(self, room: int, size: int, stream: int | None) -> None:
        self._stream(stream)
        if size > room:
            message = f"{size} bytes do not fit the {room} that the call allows"
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, message)

    def prepare_launch(self, kernel: str, pointers: dict[str, int], stream: int) -> list[Buffer]:
        """The buffers behind a kernel's pointer arguments."""
        buffers = []
        for name, address in pointers.items():
            block = self._block(address)
            if block is not None and not block.allocation.buffers:
                buffers += self.bind(block.allocation, f"argument {name}")
        return buffers

    def bind(self, allocation: Allocation, name: str = "") -> list[Buffer]:
        block = self._blocks[allocation]
        name, size = name or self._name(block), allocation.size
        if block.freed_by is not None:
            freed = self._session.site_of_call(block.freed_by)
            name, size = f"{name}, which was freed{f' on line {freed.line}' if freed else ''}", 0
        elif not block.on_device:
            name, size = f"{name}, which is the host's memory from aclrtMallocHost", 0
        self._shared.bind(allocation, [Buffer(block.memory, 0, size, name)])
        return allocation.buffers

    def _fault(
        self,
        call: str,
        code: Code,
        message: str,
        fix: str = "",
        notes: tuple[Note, ...] = (),
        severity: Severity = "error",
    ) -> RefusedError:
        site = self._session.host_site or Site(sys.argv[0], 0)
        finding = Finding(code, f"{call}: {message}", site, severity, fix, _DOC, notes)
        current_device()._report_on_host(call, finding)
        return RefusedError(Error.ACL_ERROR_INVALID_PARAM, message)
