"""TQue and TQueBind: buffers that bring their own flags."""

from collections import deque
from collections.abc import Sequence
from functools import cache
from operator import index
from typing import Any, SupportsIndex, overload

from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType, int1
from ascendkit.isa.enums import HardEvent, TPosition
from ascendkit.isa.memory.allocation import local_space
from ascendkit.isa.memory.operands import SPACE_OF, Lease
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.isa.sync.events import ID_LEFT, OWN_ID, Event, event_of
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Note
from ascendkit.machine.flags import PipeFlag
from ascendkit.machine.memory import Buffer

_new = object.__new__  # Spares a tensor that is bound at once its `__init__`.

_HANDOVER = {
    (Space.GM, Space.UB): HardEvent.MTE2_V,
    (Space.UB, Space.GM): HardEvent.V_MTE3,
    (Space.UB, Space.UB): HardEvent.MTE2_MTE3,
    (Space.UB, Space.L1): HardEvent.MTE3_MTE1,
    (Space.GM, Space.L1): HardEvent.MTE2_MTE1,
    (Space.GM, Space.L0A): HardEvent.MTE2_M,
    (Space.GM, Space.L0B): HardEvent.MTE2_M,
    (Space.L1, Space.L0A): HardEvent.MTE1_M,
    (Space.L1, Space.L0B): HardEvent.MTE1_M,
    (Space.L1, Space.BT): HardEvent.MTE1_M,
    (Space.L1, Space.FB): HardEvent.MTE1_FIX,
    (Space.L0C, Space.GM): HardEvent.M_FIX,
}
"""For a route, the flag from a buffer's producer to its consumer. Freeing sends the opposite."""

_ROUTE_OF = {
    TPosition.VECIN: (TPosition.GM, TPosition.VECIN),
    TPosition.VECOUT: (TPosition.VECOUT, TPosition.GM),
    TPosition.A1: (TPosition.GM, TPosition.A1),
    TPosition.B1: (TPosition.GM, TPosition.B1),
    TPosition.C1: (TPosition.GM, TPosition.C1),
    TPosition.TSCM: (TPosition.GM, TPosition.TSCM),
    TPosition.A2: (TPosition.A1, TPosition.A2),
    TPosition.B2: (TPosition.B1, TPosition.B2),
    TPosition.C2: (TPosition.C1, TPosition.C2),
    TPosition.CO1: (TPosition.CO1, TPosition.GM),
}

ROUTE = Rule(
    "Data must be able to move from the source position to the destination position",
    consequence="The kernel does not compile",
    fix="name two neighbours on a data path, such as `GM` and `VECIN`, `VECIN` and `VECOUT`, or "
    "`A1` and `A2`",
    code="queue-misuse",
)
IDLE_BUFFER = Rule(
    "The queue must have been through `init_buffer` and have a buffer that is not in use",
    consequence="The core spins for ever",
    fix="call free_tensor on the previous tensor first, or give the queue enough buffers with "
    "init_buffer",
    code="queue-misuse",
)
IN_PLACE = Rule(
    "`alloc_tensor` and `deque` must get a tensor if the queue's depth is 0, and else a data type",
    consequence="The kernel does not compile",
    fix="for the usual form, alloc_tensor(dtype), give the queue a depth of 1",
    code="queue-misuse",
)
HAS_DEPTH = Rule(
    "The queue's depth must not be 0",
    consequence="The kernel does not compile",
    fix="give the queue a depth of 1, and pass alloc_tensor and deque a data type",
    code="queue-misuse",
    severity="warning",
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
SAME_ROUTE = Rule(
    "`deque` must name the positions that the tensor's `enque` named",
    consequence="It waits for a flag that nobody set",
    code="queue-misuse",
)
HELD = Rule(
    "The tensor must come from this queue's `alloc_tensor` or `deque`, and not be enqueued or "
    "freed since",
    consequence="The queue's flags no longer match its buffers",
    fix="take each tensor through alloc_tensor, enque, deque and free_tensor of one queue, once",
    code="queue-misuse",
)
ALL_FREED = Rule(
    "Every tensor must be freed before the kernel ends or its pool is reset",
    consequence="Its buffer and flags leak",
    fix="call free_tensor after the tensor's last use",
    code="queue-misuse",
)

_PAGE, _IMPL = "memory/tque", "impl/basic_api/kernel_tquebind_impl.h"
_TQUE = Api("TQue", _PAGE, decided_by=_IMPL)
_TQUE_BIND = Api("TQueBind", _PAGE, constraints=(ROUTE,), decided_by=_IMPL)
_ALLOC = Api(
    "TQue.alloc_tensor", _PAGE, constraints=(IDLE_BUFFER, IN_PLACE, ALL_FREED), decided_by=_IMPL
)
_ENQUE = Api(
    "TQue.enque", _PAGE, constraints=(HELD, WITHIN_DEPTH, ROUTE, ID_LEFT, OWN_ID), decided_by=_IMPL
)
_DEQUE = Api("TQue.deque", _PAGE, constraints=(NOT_EMPTY, IN_PLACE, SAME_ROUTE), decided_by=_IMPL)
_FREE = Api("TQue.free_tensor", _PAGE, constraints=(HELD, ID_LEFT, OWN_ID), decided_by=_IMPL)
_FREE_ALL_EVENT, _COUNT, _HAS_TENSOR, _VACANT, _HAS_IDLE = (
    Api(f"TQue.{name}", _PAGE, constraints=(HAS_DEPTH,), decided_by=_IMPL)
    for name in (
        "free_all_event",
        "get_tensor_count_in_que",
        "has_tensor_in_que",
        "vacant_in_que",
        "has_idle_buffer",
    )
)


class _Signal:
    """One of the two flags that guard a buffer, and the event id that it holds while raised."""

    __slots__ = ("_bit", "_flag", "event")

    def __init__(self, event: Event, buffer: Buffer) -> None:
        self.event = event
        self._flag = PipeFlag(event.source, event.target, buffer.start, "queue")
        self._bit = 0

    def send(self, core: Core) -> None:
        event = self.event
        if event.active:
            self._bit = event.take(core)
            core.set_flag(event.source, self._flag)

    def receive(self, core: Core) -> None:
        if self._bit:
            self.event.taken &= ~self._bit
            self._bit = 0
            core.wait_flag(self.event.target, self._flag)


class _Slot:
    """One buffer of a queue."""

    __slots__ = ("allocated_at", "buffer", "event", "filled", "lease", "released")

    def __init__(self, core: Core, buffer: Buffer, event: HardEvent) -> None:
        self.buffer = buffer
        self.lease: Lease | None = None
        self.allocated_at = core.site
        self.event = event
        self.filled = _Signal(event_of(core, event), buffer)
        self.released = _Signal(event_of(core, _opposite(event)), buffer)


@cache
def _opposite(event: HardEvent) -> HardEvent:
    return HardEvent["_".join(reversed(event.name.split("_")))]


def _handover(core: Core, src: TPosition | None, dst: TPosition | None) -> HardEvent:
    if type(src) is not TPosition or type(dst) is not TPosition:
        raise TypeError(f"a queue's positions must be asc.TPosition, not {src!r} and {dst!r}")
    event = _HANDOVER.get((SPACE_OF.get(src, Space.GM), SPACE_OF.get(dst, Space.GM)))
    if event is None:
        ROUTE.stop(core, f"no queue leads from {src.name} to {dst.name}")
    return event


@_TQUE_BIND
class TQueBind:
    """A queue between two named positions. From VECIN to VECOUT, it passes data through UB."""

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: SupportsIndex = 0,
        mask: int = 0,
    ) -> None:
        core = _TQUE_BIND.enter()
        event = _handover(core, src, dst)
        self._set_up(core, src if SPACE_OF.get(dst, Space.GM) is Space.GM else dst, event, depth)

    def _set_up(self, core: Core, pos: TPosition, event: HardEvent, depth: SupportsIndex) -> None:
        self._position, self._space = pos, local_space(pos)
        self._name = core.name_for("queue", pos.name)
        self._event = event
        self._depth = index(depth)
        self._slots: list[_Slot] = []
        self._cursor = 0
        self._queued: deque[_Slot] = deque()

    def __repr__(self) -> str:
        held = sum(slot.lease is not None for slot in self._slots)
        return f"<{self._name}: {held} of {len(self._slots)} in use, {len(self._queued)} enqueued>"

    def _open(self, core: Core, buffers: Sequence[Buffer]) -> None:
        for buffer in buffers:
            buffer.queued = True
        self._close(core)
        self._slots = [_Slot(core, buffer, self._event) for buffer in buffers]

    def _renew(self, core: Core) -> None:
        self._open(core, [slot.buffer for slot in self._slots])

    def _close(self, core: Core) -> None:
        site, api = core.site, core.api
        for slot in self._slots:
            slot.released.receive(core)
            slot.filled.receive(core)
            if slot.lease is not None:
                slot.lease.state, slot.lease.since = "freed", site
                core.site, core.api = slot.allocated_at, _ALLOC
                ALL_FREED.broken(core, f"{slot.buffer.name} is never freed")
                core.site, core.api = site, api
        self._slots, self._cursor = [], 0
        self._queued.clear()

    @overload
    def alloc_tensor(self, dtype: DataType) -> LocalTensor: ...
    @overload
    def alloc_tensor(self, dtype: LocalTensor) -> None: ...
    @overload
    def alloc_tensor(self, *, tensor: LocalTensor) -> None: ...
    @_ALLOC
    def alloc_tensor(self, dtype: Any = None, *, tensor: Any = None) -> LocalTensor | None:
        """Take the next idle buffer. Its producer waits until its last consumer is done.

        A queue of depth 0 works in place: it gets a `LocalTensor(dtype)` and fills it in.
        """
        core = _ALLOC.enter()
        if not self._depth or type(dtype) is not DataType:
            tensor = self._in_place(core, tensor or dtype)
        slots = self._slots
        for _ in slots:
            slot = slots[self._cursor]
            self._cursor = (self._cursor + 1) % len(slots)
            if slot.lease is None:
                break
        else:
            IDLE_BUFFER.stop(core, self._why_none_is_idle())
        slot.released.receive(core)
        slot.lease = Lease()
        slot.allocated_at = core.site
        if tensor is None:
            return _new(LocalTensor)._bind(slot.buffer, dtype, slot.lease)
        tensor._bind(slot.buffer, tensor.dtype, slot.lease)
        return None

    @_ENQUE
    def enque(
        self,
        tensor: LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> None:
        """Pass a filled tensor on. Two positions replace the queue's own for this one handover."""
        core = _ENQUE.enter()
        if slot := self._give_up(core, tensor, "enqueued"):
            if len(self._queued) >= self._depth > 0:
                WITHIN_DEPTH.broken(core, f"{self._name} has depth {self._depth} and is full")
            self._queued.append(slot)
            event = self._event
            if src_user_pos is not None or dst_user_pos is not None:
                event = _handover(core, src_user_pos, dst_user_pos)
            if event is not slot.event:
                slot.event, slot.filled = event, _Signal(event_of(core, event), slot.buffer)
            slot.filled.send(core)

    @overload
    def deque(
        self,
        dtype: DataType,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> LocalTensor: ...
    @overload
    def deque(self, dtype: LocalTensor) -> None: ...
    @overload
    def deque(self, *, tensor: LocalTensor) -> None: ...
    @_DEQUE
    def deque(
        self,
        dtype: Any = None,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
        *,
        tensor: Any = None,
    ) -> LocalTensor | None:
        """Take the oldest enqueued tensor. Its consumer waits until it is filled.

        A queue of depth 0 works in place: it gets the tensor to wait for.
        """
        core = _DEQUE.enter()
        queued = self._queued
        if self._depth and type(dtype) is DataType:
            slot = queued[0] if queued else None
        else:
            tensor = self._in_place(core, tensor or dtype)
            slot = next((slot for slot in queued if slot.lease is tensor.lease), None)
        if slot is None or slot.lease is None:
            NOT_EMPTY.stop(core, f"{self._name} has nothing to hand over")
        queued.remove(slot)
        event = self._event
        if src_user_pos is not None or dst_user_pos is not None:
            event = _handover(core, src_user_pos, dst_user_pos)
        if event is not slot.event:
            SAME_ROUTE.broken(core, f"it waits for {event.name}, but enque set {slot.event.name}")
        slot.lease.state = ""
        slot.filled.receive(core)
        return _new(LocalTensor)._bind(slot.buffer, dtype, slot.lease) if tensor is None else None

    @_FREE
    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give a tensor's buffer back, for use once its consumer is done."""
        core = _FREE.enter()
        if slot := self._give_up(core, tensor, "freed"):
            slot.lease = None
            slot.released.send(core)

    @_FREE_ALL_EVENT
    def free_all_event(self) -> None:
        """Wait for the consumers of all freed buffers, which gives their event ids back."""
        core = self._enter_with_depth(_FREE_ALL_EVENT)
        for slot in self._slots:
            slot.released.receive(core)

    @_COUNT
    def get_tensor_count_in_que(self) -> Scalar:
        """How many tensors are enqueued."""
        self._enter_with_depth(_COUNT)
        return index_scalar(len(self._queued))

    @_HAS_TENSOR
    def has_tensor_in_que(self) -> Scalar:
        """Whether `deque` would find a tensor."""
        self._enter_with_depth(_HAS_TENSOR)
        return Scalar(bool(self._queued), int1)

    @_VACANT
    def vacant_in_que(self) -> Scalar:
        """Whether `enque` would find room."""
        self._enter_with_depth(_VACANT)
        return Scalar(len(self._queued) < self._depth, int1)

    @_HAS_IDLE
    def has_idle_buffer(self) -> Scalar:
        """Whether `alloc_tensor` would find a buffer."""
        self._enter_with_depth(_HAS_IDLE)
        return Scalar(any(slot.lease is None for slot in self._slots), int1)

    def _enter_with_depth(self, api: Api) -> Core:
        core = api.enter()
        if not self._depth:
            HAS_DEPTH.broken(core, f"{self._name} works in place")
        return core

    def _in_place(self, core: Core, given: object) -> LocalTensor:
        if not isinstance(given, LocalTensor | DataType):
            raise TypeError(f"{core.api.name} takes a data type such as asc.float32, not {given!r}")
        if self._depth or isinstance(given, DataType):
            IN_PLACE.stop(core, f"{self._name} has depth {self._depth}")
        return given

    def _why_none_is_idle(self) -> str:
        if not self._slots:
            return f"{self._name} has no buffers"
        lines = ", ".join(dict.fromkeys(str(slot.allocated_at.line) for slot in self._slots))
        return f"every buffer of {self._name} is still in use, allocated on line {lines}"

    def _give_up(self, core: Core, tensor: LocalTensor, state: str) -> _Slot | None:
        if not isinstance(tensor, LocalTensor):
            raise TypeError(f"{core.api.name} takes a local tensor, not {type(tensor).__name__}")
        lease = tensor.lease
        if lease is not None:
            if lease.state and lease.since is not None:
                note = Note(lease.since, f"{lease.state} here")
                HELD.broken(core, f"{tensor.buffer.name} is already {lease.state}", notes=(note,))
                return None
            for slot in self._slots:
                if slot.lease is lease:
                    lease.state, lease.since = state, core.site
                    return slot
        HELD.broken(core, f"{tensor.buffer.name} does not belong to {self._name}")
        return None


@_TQUE
class TQue(TQueBind):
    """A queue that hands buffers from the pipe that fills them to the pipe that uses them."""

    def __init__(
        self, pos: TPosition = TPosition.VECIN, depth: SupportsIndex = 1, mask: int = 0
    ) -> None:
        core = _TQUE.enter()
        route = _ROUTE_OF.get(pos)
        self._set_up(core, pos, _handover(core, *route) if route else HardEvent.V_V, depth)
