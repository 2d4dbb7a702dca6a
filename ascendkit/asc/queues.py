"""TPipe, TQue and TBuf: buffers that bring their own flags."""

from collections import deque
from operator import index
from typing import Any

from ascendkit.asc.allocation import CAPACITY_RULES, allocate, local_space
from ascendkit.asc.declarations import Api, Rule
from ascendkit.asc.dtypes import DataType
from ascendkit.asc.enums import HardEvent, TPosition
from ascendkit.asc.operands import Lease
from ascendkit.asc.sync import EVENT_PIPES
from ascendkit.asc.tensors import LocalTensor
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.flags import PipeFlag
from ascendkit.machine.memory import Buffer

_HANDOVER = {
    TPosition.VECIN: HardEvent.MTE2_V,
    TPosition.VECOUT: HardEvent.V_MTE3,
    TPosition.VECCALC: HardEvent.V_V,
    TPosition.A1: HardEvent.MTE2_MTE1,
    TPosition.B1: HardEvent.MTE2_MTE1,
    TPosition.C1: HardEvent.MTE2_MTE1,
    TPosition.A2: HardEvent.MTE1_M,
    TPosition.B2: HardEvent.MTE1_M,
    TPosition.C2: HardEvent.MTE1_M,
    TPosition.CO1: HardEvent.M_FIX,
}
"""The flag from a position's producer to its consumer. Freeing sends the opposite one."""

IDLE_BUFFER = Rule(
    "The queue must have been through `init_buffer` and have a buffer that is not in use",
    consequence="The core spins for ever",
    fix="call free_tensor on the previous tensor first, or give the queue more buffers",
    code="queue-misuse",
)
WITHIN_DEPTH = Rule(
    "No more than `depth` tensors may be enqueued at once",
    consequence="The oldest entry is overwritten",
    fix="deque first, or raise the queue's depth",
    code="queue-misuse",
)
NOT_EMPTY = Rule(
    "A tensor must have been enqueued",
    consequence="The result is a stale or null tensor",
    fix="enque the tensor after filling it",
    code="queue-misuse",
)
HELD = Rule(
    "The tensor must come from this queue's `alloc_tensor` or `deque`, and not be enqueued or "
    "freed since",
    consequence="The queue's flags no longer match its buffers",
    code="queue-misuse",
)
ALL_FREED = Rule(
    "Every tensor must be freed before the kernel ends",
    consequence="Its buffer and flags leak",
    fix="call free_tensor after the tensor's last use",
    code="queue-misuse",
)

_TPIPE = Api("TPipe", "memory/tpipe")
_INIT_BUFFER = Api("TPipe.init_buffer", "memory/tpipe", constraints=CAPACITY_RULES)
_TQUE = Api("TQue", "memory/tque")
_ALLOC = Api("TQue.alloc_tensor", "memory/tque", constraints=(IDLE_BUFFER, ALL_FREED))
_ENQUE = Api("TQue.enque", "memory/tque", constraints=(HELD, WITHIN_DEPTH))
_DEQUE = Api("TQue.deque", "memory/tque", constraints=(NOT_EMPTY,))
_FREE = Api("TQue.free_tensor", "memory/tque", constraints=(HELD,))
_TBUF = Api("TBuf", "memory/tbuf")


class _Slot:
    """One buffer of a queue, with the two flags that guard it."""

    __slots__ = ("allocated_at", "buffer", "filled", "lease", "released", "releasing")

    def __init__(self, buffer: Buffer, event: HardEvent) -> None:
        producer, consumer = EVENT_PIPES[event]
        self.buffer = buffer
        self.filled = PipeFlag(producer, consumer, buffer.start, "queue")
        self.released = PipeFlag(consumer, producer, buffer.start, "queue")
        self.releasing = False
        self.lease: Lease | None = None
        self.allocated_at: Site | None = None


@_TQUE
class TQue:
    """A queue that hands buffers from the pipe that fills them to the pipe that uses them."""

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1) -> None:
        core = _TQUE.enter()
        self._space = local_space(pos)
        self._event = _HANDOVER[pos]
        self._name = f"the {pos.name} queue of line {core.site.line}"
        self._depth = index(depth)
        self._slots: list[_Slot] = []
        self._cursor = 0
        self._queued: deque[_Slot] = deque()
        self._signals = not core.launch.spec.insert_sync and core.pipes.issuperset(
            EVENT_PIPES[self._event]
        )

    def _init(self, core: Core, count: int, size: int) -> None:
        self._slots = [
            _Slot(allocate(core, self._space, size, f"buffer {i} of {self._name}"), self._event)
            for i in range(count)
        ]
        core.at_exit.append(lambda: self._finish(core))

    @_ALLOC
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """Take the next idle buffer. Its producer waits until its last consumer is done."""
        core = _ALLOC.enter()
        for _ in self._slots:
            slot = self._slots[self._cursor]
            self._cursor = (self._cursor + 1) % len(self._slots)
            if slot.lease is None:
                break
        else:
            IDLE_BUFFER.stop(core, f"{self._name} has {len(self._slots)} buffers and none is idle")
        self._await_release(core, slot)
        slot.lease = Lease()
        slot.allocated_at = core.site
        return LocalTensor().bind(slot.buffer, dtype, slot.lease)

    @_ENQUE
    def enque(self, tensor: LocalTensor) -> None:
        """Pass a filled tensor on."""
        core = _ENQUE.enter()
        if slot := self._give_up(core, tensor, "enqueued"):
            if len(self._queued) >= self._depth:
                WITHIN_DEPTH.broken(core, f"{self._name} has depth {self._depth} and is full")
            self._queued.append(slot)
            if self._signals:
                core.set_flag(slot.filled.source, slot.filled)

    @_DEQUE
    def deque(self, dtype: DataType) -> LocalTensor:
        """Take the oldest enqueued tensor. Its consumer waits until it is filled."""
        core = _DEQUE.enter()
        if not self._queued:
            NOT_EMPTY.stop(core, f"{self._name} is empty")
        slot = self._queued.popleft()
        assert slot.lease is not None
        slot.lease.state = ""
        if self._signals:
            core.wait_flag(slot.filled.target, slot.filled)
        return LocalTensor().bind(slot.buffer, dtype, slot.lease)

    @_FREE
    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give a tensor's buffer back, for use once its consumer is done."""
        core = _FREE.enter()
        if slot := self._give_up(core, tensor, "freed"):
            slot.lease = None
            if self._signals:
                core.set_flag(slot.released.source, slot.released)
                slot.releasing = True

    def _give_up(self, core: Core, tensor: LocalTensor, state: str) -> _Slot | None:
        lease = tensor.lease
        if lease is not None and lease.state:
            HELD.broken(core, f"{tensor.buffer.name} is already {lease.state}")
            return None
        for slot in self._slots:
            if lease is not None and slot.lease is lease:
                lease.state, lease.since = state, core.site
                return slot
        HELD.broken(core, f"{tensor.buffer.name} does not belong to {self._name}")
        return None

    def _await_release(self, core: Core, slot: _Slot) -> None:
        if slot.releasing:
            core.wait_flag(slot.released.target, slot.released)
            slot.releasing = False

    def _finish(self, core: Core) -> None:
        for slot in self._slots:
            self._await_release(core, slot)
            if slot.lease is not None and slot.allocated_at is not None:
                core.site, core.api = slot.allocated_at, _ALLOC
                ALL_FREED.broken(core, f"{slot.buffer.name} is never freed")
        while self._queued and self._signals:
            filled = self._queued.popleft().filled
            core.wait_flag(filled.target, filled)


@_TBUF
class TBuf:
    """A scratch buffer, without flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self._space = local_space(pos)
        self._name = f"the {pos.name} TBuf of line {_TBUF.enter().site.line}"
        self._buffer: Buffer | None = None

    def get(self, dtype: DataType, len: Any = None) -> LocalTensor:
        """The buffer as a tensor, optionally of `len` elements."""
        core = _TBUF.enter()
        if self._buffer is None:
            core.stop("queue-misuse", f"{self._name} is used before TPipe.init_buffer")
        tensor = LocalTensor().bind(self._buffer, dtype)
        if len is not None:
            tensor.set_size(len)
        return tensor

    def get_with_offset(self, size: Any, buf_offset: Any, dtype: DataType) -> LocalTensor:
        """A tensor of `size` elements, `buf_offset` bytes into the buffer."""
        _TBUF.enter()
        tensor = self.get(dtype, size)
        tensor.offset += index(buf_offset)
        return tensor


@_TPIPE
class TPipe:
    """Gives memory to a kernel's queues and buffers, in the order in which they ask."""

    def __init__(self) -> None:
        _TPIPE.enter()

    @_INIT_BUFFER
    def init_buffer(
        self, que: TQue | TBuf | None = None, num: Any = 0, len: Any = 0, *, buf: TBuf | None = None
    ) -> None:
        """Give a queue `num` buffers of `len` bytes, or a TBuf one buffer of `num` bytes."""
        core = _INIT_BUFFER.enter()
        owner = que or buf
        if isinstance(owner, TBuf):
            owner._buffer = allocate(core, owner._space, index(num) or index(len), owner._name)
        elif isinstance(owner, TQue):
            owner._init(core, index(num), index(len))
        else:
            raise TypeError(f"init_buffer takes a TQue or a TBuf, not {type(owner).__name__}")
