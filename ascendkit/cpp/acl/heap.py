"""A program's allocations, and the checks on what its host does with them."""

from collections import deque
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from ascendkit.cpp.acl.codes import Error, RefusedError
from ascendkit.cpp.acl.streams import Handle, Stream, Streams, Task, Ticket
from ascendkit.cpp.addresses import Allocation
from ascendkit.device import current_device
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Space
from ascendkit.isa.signatures import Out
from ascendkit.machine.findings import Code, Finding, Note, Severity, Site
from ascendkit.machine.memory import Array, Buffer, Memory
from ascendkit.machine.unwritten import Unwritten

if TYPE_CHECKING:
    from ascendkit.cpp.session import Session

_DOC = "programming_guide/cpp.md#the-acl-runtime"
_GM_ALIGNMENT = 512
_REMEMBERED_FREES = 1024


class CopyKind(IntEnum):
    ACL_MEMCPY_HOST_TO_HOST = 0
    ACL_MEMCPY_HOST_TO_DEVICE = 1
    ACL_MEMCPY_DEVICE_TO_HOST = 2
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3
    ACL_MEMCPY_DEFAULT = 4


_ON_DEVICE = {
    CopyKind.ACL_MEMCPY_HOST_TO_DEVICE: ("dst",),
    CopyKind.ACL_MEMCPY_DEVICE_TO_HOST: ("src",),
    CopyKind.ACL_MEMCPY_DEVICE_TO_DEVICE: ("dst", "src"),
}


@dataclass(eq=False)
class _Block:
    """Calls are kept by number, since lines are looked up only if a message needs them."""

    allocation: Allocation
    memory: Memory
    on_device: bool
    made_by: int
    freed_by: int | None = None
    last_launch: tuple[Ticket, int] | None = None

    def bytes_at(self, address: int, size: int) -> Array:
        return self.allocation.data[address - self.allocation.start :][:size]


class Heap:
    def __init__(self, session: "Session", streams: Streams) -> None:
        self._session, self._shared, self._streams = session, session.child.memory, streams
        self._blocks: dict[Allocation, _Block] = {}
        self._freed: deque[Allocation] = deque()
        self._next_address = 0

    @property
    def free_bytes(self) -> int:
        live = (b for b in self._blocks.values() if b.on_device and b.freed_by is None)
        return current_device().part.hbm_bytes - sum(block.allocation.size for block in live)

    def allocate(self, pointer: Out[Handle], size: int, *, on_device: bool) -> None:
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

    def free(self, address: Handle, *, on_device: bool) -> None:
        call = "aclrtFree" if on_device else "aclrtFreeHost"
        block = self._checked(call, "the pointer", address, 0)
        if block is None or block.allocation.start != address or block.on_device != on_device:
            maker = "aclrtMalloc" if on_device else "aclrtMallocHost"
            raise self._fault(call, "constraint", f"the pointer is not one that {maker} returned")
        block.freed_by, block.memory.unwritten = self._session.host_call, None
        self._shared.release(block.allocation)
        self._freed.append(block.allocation)
        if len(self._freed) > _REMEMBERED_FREES:
            self._shared.forget(self._blocks.pop(self._freed.popleft()).allocation)

    def copy(
        self,
        moves: Out[bool],
        dst: Handle,
        room: int,
        src: Handle,
        size: int,
        kind: CopyKind,
        stream: Handle,
        queued: bool,
    ) -> None:
        """Check a copy. The child `moves` the bytes, unless the copy is being captured."""
        call = "aclrtMemcpyAsync" if queued else "aclrtMemcpy"
        _check_room(room, size)
        if not size:
            return
        to, source = self._checked(call, "dst", dst, size), self._checked(call, "src", src, size)
        ends = {"dst": to, "src": source}
        for role in _ON_DEVICE.get(kind, ()):
            if ends[role] is None:
                message = f"the kind is {kind.name}, but {role} is the host's memory"
                raise self._fault(call, "constraint", message, "swap the pointers, or the kind")
        lane = self._streams.stream(stream) if queued else None
        moves.value = lane is None or lane.capture is None
        if moves.value:
            for role, block in ends.items():
                self._check_order(call, role, block, lane)
        elif to is None or source is None or dst is None or src is None:
            message = "a captured copy needs host memory from aclrtMallocHost"
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, message)
        else:
            target, data = to.bytes_at(dst, size), source.bytes_at(src, size)
            self._streams.submit(stream, Task(call, lambda _: target.__setitem__(..., data)))

    def fill(self, dst: Handle, room: int, size: int, stream: Handle, queued: bool) -> None:
        call = "aclrtMemsetAsync" if queued else "aclrtMemset"
        _check_room(room, size)
        lane = self._streams.stream(stream) if queued else None
        if lane is not None and lane.capture is not None:
            raise ValueError(f"capturing {call} is not modelled")
        self._check_order(call, "devPtr", self._checked(call, "devPtr", dst, size), lane)

    def arguments(self, pointers: dict[str, int], ticket: Ticket) -> list[Buffer]:
        """The buffers behind a kernel's pointer arguments."""
        buffers = []
        for name, address in pointers.items():
            block = self._block(address)
            if block is not None and not block.allocation.buffers:
                buffers += self.bind(block.allocation, f"argument {name}")
                block.last_launch = ticket, self._session.host_call
        return buffers

    def bind(self, allocation: Allocation, name: str = "") -> list[Buffer]:
        """Name an allocation for a launch. What the device cannot use has no bytes."""
        block = self._blocks[allocation]
        name, size = name or self._name(block), allocation.size
        if block.freed_by is not None:
            name, size = f"{name}, freed on line {self._site(block.freed_by).line}", 0
        elif not block.on_device:
            name, size = f"{name}, the host's memory from aclrtMallocHost", 0
        self._shared.bind(allocation, [Buffer(block.memory, 0, size, name)])
        return allocation.buffers

    def _block(self, address: int) -> _Block | None:
        allocation = self._shared.nearest(address)
        return self._blocks.get(allocation) if allocation else None

    def _site(self, call: int) -> Site:
        return self._session.sites[call] or Site(self._session.build.files[0], 1)

    def _name(self, block: _Block) -> str:
        return f"the allocation of line {self._site(block.made_by).line}"

    def _checked(self, call: str, role: str, address: Handle, size: int) -> _Block | None:
        """The block that holds these bytes, or None if they are the program's own."""
        if not address:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, f"{role} is null")
        block = self._block(address)
        if block is None:
            return None
        if block.freed_by is not None:
            message = f"{role} is in {self._name(block)}, which has been freed"
            note = Note(self._site(block.freed_by), "freed here")
            raise self._fault(
                call, "out-of-bounds", message, "free it once, after its last use", note
            )
        offset, length = address - block.allocation.start, block.allocation.size
        if offset < 0 or offset + size > length:
            where = f"byte {offset} of {self._name(block)}, which has {length}"
            message = f"{role} needs {size} bytes from {where}"
            raise self._fault(call, "out-of-bounds", message, "copy less, or allocate more")
        return block

    def _check_order(self, call: str, role: str, block: _Block | None, lane: Stream | None) -> None:
        if block is None or block.last_launch is None:
            return
        ticket, launched_by = block.last_launch
        if not self._streams.is_done(ticket, lane) and not self._streams.is_done(ticket, None):
            block.last_launch = None
            self._fault(
                *(call, "race", f"{role} is an argument of a kernel that may still be running"),
                "call aclrtSynchronizeStream on the kernel's stream first",
                Note(self._site(launched_by), "launched here"),
                severity="warning",
            )

    def _fault(
        self,
        call: str,
        code: Code,
        message: str,
        fix: str = "",
        *notes: Note,
        severity: Severity = "error",
    ) -> RefusedError:
        site = self._site(self._session.host_call)
        finding = Finding(code, f"{call}: {message}", site, severity, fix, _DOC, notes)
        current_device()._report_on_host(call, finding)
        return RefusedError(Error.ACL_ERROR_INVALID_PARAM, message)


def _check_room(room: int, size: int) -> None:
    if size > room:
        message = f"{size} bytes do not fit the {room} that the call allows"
        raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, message)
