"""TPipe and TBufPool, which give memory to queues and scratch buffers."""

from collections.abc import Sequence
from operator import index
from typing import SupportsIndex

from ascendkit.hardware.architectures import ARCH_2201, TPIPE_BUFFERS
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, Space
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType, data_type
from ascendkit.isa.enums import HardEvent, TPosition
from ascendkit.isa.memory.allocation import (
    CAPACITY_RULES,
    OUTSIDE_THE_PIPE,
    Allocations,
    allocate,
    allocate_for_cube,
    local_space,
    place,
)
from ascendkit.isa.memory.operands import Lease
from ascendkit.isa.memory.queues import TQueBind
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.caches import reset_registers
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.isa.sync.events import ID_LEFT, OWN_ID, Events, event_of
from ascendkit.isa.sync.flags import EVENT_ID
from ascendkit.isa.sync.mutex import IDS_FOR_QUEUES, release_all_ids, take_ids_for_queues
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Note
from ascendkit.machine.memory import Buffer

_MOST_IN_A_POOL = 16

HAS_MEMORY = Rule(
    "A `TBuf` must have been through `init_buffer`, and a `TBufPool` through `init_buf_pool`",
    consequence="Its address is undefined",
    fix="call init_buffer(buf, bytes) before the first use, and again after the TPipe's reset",
    code="queue-misuse",
)
ONE_PIPE = Rule(
    "A kernel must create exactly one `TPipe` before it uses one",
    consequence="The kernel does not compile",
    fix="create the TPipe once, and pass it on or call @get_tpipe_ptr()",
    code="queue-misuse",
)
BUFFER_COUNT = Rule(
    f"A `TPipe` holds at most {TPIPE_BUFFERS} buffers, and a `TBufPool` at most `buf_id_size`",
    consequence="The table of buffers overflows",
    fix="pass the number of buffers before their length; take several tensors from one TBuf, or "
    "raise the pool's buf_id_size",
    code="capacity",
)
WITHIN_POOL = Rule(
    "What a `TBufPool` gives out or shares must be in its own memory and within its length",
    consequence="The buffer overlaps whatever follows the pool",
    fix="enlarge the pool, or reset it before the next stage takes its buffers",
    code="capacity",
)
NOT_SINCE_RESET = Rule(
    "After its `reset`, a `TBufPool` must not give out or share memory, unless it starts at "
    "address 0 or has been through `init_buf_pool` again",
    consequence="The library has forgotten the pool's address, and gives out bytes from address 0",
    fix="give each stage a pool of its own, and let them share their bytes before the first reset",
    architectures=(ARCH_2201,),
    severity="warning",
)
AS_CONFIGURED = Rule(
    "In C++, a queue's buffers must have the `bufferNumber` and `bufferLen` of its `TQueConfig`, "
    "unless those are 0",
    consequence="A debug build stops, and with a `bufferNumber` of 1 only the first buffer is used",
    fix="pass the same numbers in both places",
    code="queue-misuse",
    severity="warning",
)
NOT_EMPTY = Rule(
    "A queue or a `TBuf` should get at least one buffer of at least one byte",
    consequence="A debug build stops, and otherwise it shares its address with the next buffer",
    fix="skip the call for a buffer that this launch does not use",
    severity="warning",
)
WITHIN_BUFFER = Rule(
    "A tensor should end within its `TBuf`",
    consequence="A debug build stops, and otherwise its end lies in the next buffer",
    fix="count the length in elements and the offset in bytes",
    code="out-of-bounds",
    severity="warning",
)
POOL_SHAPE = Rule(
    f"A `TBufPool` should be in UB or L1, with a `buf_id_size` of at most {_MOST_IN_A_POOL}",
    consequence="The vendor's library supports no other",
    severity="warning",
)
ID_HELD = Rule(
    "The id should be one that `alloc_event_id` gave for this event",
    consequence="The library frees it even if a queue holds it, and then gives it out twice",
    fix="release each allocated id once, and never one from fetch_event_id",
    code="unpaired-flag",
    severity="warning",
)

_PAGE = "memory/tpipe"
_IMPL, _TBUF_IMPL = "impl/basic_api/kernel_tpipe_impl.h", "impl/basic_api/kernel_tbuf_impl.h"
_POOL_RULES = (
    *(*CAPACITY_RULES, BUFFER_COUNT, HAS_MEMORY, WITHIN_POOL, OUTSIDE_THE_PIPE),
    *(NOT_SINCE_RESET, IDS_FOR_QUEUES),
)
_TPIPE = Api("TPipe", _PAGE, constraints=(ONE_PIPE,), decided_by=_IMPL)
_GET_TPIPE_PTR = Api("get_tpipe_ptr", _PAGE, constraints=(ONE_PIPE,), decided_by=_IMPL)
_INIT_BUFFER = Api(
    "TPipe.init_buffer",
    _PAGE,
    constraints=(*_POOL_RULES, NOT_EMPTY, AS_CONFIGURED),
    decided_by=_IMPL,
)
_INIT_BUF_POOL = Api("TPipe.init_buf_pool", _PAGE, constraints=_POOL_RULES, decided_by=_IMPL)
_RESET = Api("TPipe.reset", _PAGE, decided_by=_IMPL)
_INIT = Api("TPipe.init", _PAGE, decided_by=_IMPL)
_DESTROY = Api("TPipe.destroy", _PAGE, decided_by=_IMPL)
_IDS_PAGE = "sync/event_ids"
_ALLOC_ID = Api("TPipe.alloc_event_id", _IDS_PAGE, constraints=(ID_LEFT, OWN_ID), decided_by=_IMPL)
_FETCH_ID = Api("TPipe.fetch_event_id", _IDS_PAGE, constraints=(ID_LEFT, OWN_ID), decided_by=_IMPL)
_RELEASE_ID = Api(
    "TPipe.release_event_id", _IDS_PAGE, constraints=(EVENT_ID, ID_HELD), decided_by=_IMPL
)
_TBUF = Api("TBuf", "memory/tbuf", decided_by=_TBUF_IMPL)
_GET = Api(
    "TBuf.get", "memory/tbuf", constraints=(HAS_MEMORY, WITHIN_BUFFER), decided_by=_TBUF_IMPL
)
_GET_WITH_OFFSET = Api(
    "TBuf.get_with_offset", "memory/tbuf", constraints=_GET.constraints, decided_by=_TBUF_IMPL
)
_ALLOC = Api("TBuf.alloc_tensor", "memory/tbuf", constraints=(HAS_MEMORY,), decided_by=_TBUF_IMPL)
_TBUF_POOL = Api(
    "TBufPool",
    "memory/tbuf_pool",
    constraints=(POOL_SHAPE,),
    decided_by="impl/basic_api/kernel_tbufpool_impl.h",
)


@_TBUF
class TBuf:
    """A scratch buffer, without flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self._position, self._space = pos, local_space(pos)
        self._name = _TBUF.enter().name_for("TBuf", pos.name)
        self._buffer: Buffer | None = None
        self._lease = Lease()

    def __repr__(self) -> str:
        return f"<{self._name}>"

    @_GET
    def get(
        self, dtype: DataType, len: SupportsIndex | None = None, shape: object = None
    ) -> LocalTensor:
        """The buffer as a tensor, optionally of `len` elements."""
        return self._tensor(_GET.enter(), dtype, len)

    @_GET_WITH_OFFSET
    def get_with_offset(
        self, size: SupportsIndex, buf_offset: SupportsIndex, dtype: DataType
    ) -> LocalTensor:
        """A tensor of `size` elements, `buf_offset` bytes into the buffer."""
        return self._tensor(_GET_WITH_OFFSET.enter(), dtype, size, index(buf_offset))

    @_ALLOC
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """The same as `get`: a TBuf has one buffer, which is always there."""
        return self._tensor(_ALLOC.enter(), dtype, None)

    @Api("TBuf.free_tensor", "memory/tbuf", decided_by=_TBUF_IMPL)
    def free_tensor(self, tensor: LocalTensor) -> None:
        """Accepted for symmetry with a queue. It orders nothing, and the tensor stays usable."""

    def _tensor(
        self, core: Core, dtype: DataType, size: SupportsIndex | None, offset: int = 0
    ) -> LocalTensor:
        if self._buffer is None:
            HAS_MEMORY.stop(core, f"{self._name} has no memory")
        tensor = LocalTensor()._bind(self._buffer, data_type(dtype), self._lease)
        if size is not None:
            tensor.set_size(size)
            tensor.offset += offset
            if (excess := tensor.offset + tensor.size - self._buffer.end) > 0:
                WITHIN_BUFFER.broken(core, f"it ends {excess} bytes past {self._name}")
        return tensor

    def _renew(self, core: Core) -> None:
        self._lease.state, self._lease.since = "freed", core.site
        self._lease = Lease()

    def _close(self, core: Core) -> None:
        self._renew(core)
        self._buffer = None


class _Pool:
    """Hands out memory in the order in which it is asked for."""

    def __init__(self, core: Core, name: str, most_buffers: int) -> None:
        self._name = name
        self._most_buffers = most_buffers
        self._buffers = 0
        self._users: dict[TQueBind | TBuf, None] = {}
        core.at_exit.append(lambda: self._reset(core))

    @_INIT_BUFFER
    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: SupportsIndex | None = None,
        len: SupportsIndex | None = None,
        *,
        buf: TBuf | None = None,
    ) -> None:
        """Give a queue `num` buffers of `len` bytes, or a TBuf one buffer of `num` bytes."""
        core = _INIT_BUFFER.enter()
        user, before = que or buf, self._buffers
        if isinstance(user, TBuf):
            size = len if num is None else num
            if size is None or (num is not None and len is not None):
                raise TypeError("a TBuf has one buffer: call init_buffer(buf, bytes)")
            user._buffer = self._place(core, user, index(size), user._name)
            self._buffers += 1
        elif isinstance(user, TQueBind):
            if num is None or len is None:
                raise TypeError("a queue needs both numbers: init_buffer(que, buffers, bytes)")
            count = min(index(num), self._most_buffers + 1)
            names = [f"buffer {number} of {user._name}" for number in range(count)]
            user._open(core, [self._place(core, user, index(len), name) for name in names])
            self._buffers += index(num)
            self._guard(core, count)
        else:
            raise TypeError(f"init_buffer takes a TQue or a TBuf, not {type(user).__name__}")
        if any(each is not None and index(each) == 0 for each in (num, len)):
            NOT_EMPTY.broken(core, f"{user._name} gets no memory")
        self._users[user] = None
        if before <= self._most_buffers < self._buffers:
            BUFFER_COUNT.broken(core, f"{self._name} now has {self._buffers} buffers")

    @_INIT_BUF_POOL
    def init_buf_pool(
        self, buf_pool: "TBufPool", len: SupportsIndex = 0, share_buf: "TBufPool | None" = None
    ) -> None:
        """Give a pool `len` bytes of its own, or the same bytes as the pool `share_buf`."""
        core, size = _INIT_BUF_POOL.enter(), index(len)
        if not isinstance(buf_pool, TBufPool) or not isinstance(share_buf, TBufPool | None):
            raise TypeError("init_buf_pool takes a TBufPool, and may share another")
        if share_buf is None:
            buf_pool._extent = self._take(core, buf_pool._space, size, buf_pool._name)
            self._guard(core, buf_pool._most_buffers)
        else:
            buf_pool._extent = share_buf._fit(core, buf_pool._space, 0, size, buf_pool._name)
        buf_pool._used, buf_pool._was_reset = 0, False

    def _place(self, core: Core, user: TQueBind | TBuf, size: int, name: str) -> Buffer:
        if user._position is TPosition.TSCM:
            buffer = allocate_for_cube(core, size, name)
        else:
            buffer = self._take(core, user._space, size, name)
        core.state(Allocations).positions[buffer] = user._position
        return buffer

    def _take(self, core: Core, space: Space, size: int, name: str) -> Buffer:
        raise NotImplementedError

    def _guard(self, core: Core, buffers: int) -> None:
        """Take what orders the users of so many buffers. A TBufPool has had its share already."""

    def _reset(self, core: Core) -> None:
        for user in self._users:
            user._close(core)
        self._users.clear()
        self._buffers = 0


@_TBUF_POOL
class TBufPool(_Pool):
    """A part of a memory that one stage of a kernel divides up, and `reset` frees for the next."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: SupportsIndex = 4) -> None:
        core = _TBUF_POOL.enter()
        self._space = local_space(pos)
        super().__init__(core, core.name_for("pool", pos.name), index(buf_id_size))
        if self._space not in (Space.UB, Space.L1) or self._most_buffers > _MOST_IN_A_POOL:
            POOL_SHAPE.broken(core, f"it is in {self._space.name}, for {buf_id_size} buffers")
        self._extent: Buffer | None = None
        self._used = 0
        self._was_reset = False

    def reset(self) -> None:
        """End a stage. Only the queues' own flags are awaited, so order the rest.

        The pool's queues and buffers can be used again, until it gives out its memory anew.
        """
        core = _RESET.enter()
        for user in self._users:
            user._renew(core)
        self._used, self._buffers, self._was_reset = 0, 0, True

    def _take(self, core: Core, space: Space, size: int, name: str) -> Buffer:
        if not self._used and not self._buffers:  # The last stage's users lose their memory.
            self._reset(core)
        buffer = self._fit(core, space, self._used, size, name)
        self._used += buffer.end - buffer.start
        return buffer

    def _fit(self, core: Core, space: Space, offset: int, size: int, name: str) -> Buffer:
        if self._extent is None:
            HAS_MEMORY.stop(core, f"{self._name} has no memory")
        if self._was_reset and self._extent.start:
            NOT_SINCE_RESET.broken(core, f"{self._name} has been reset")
        if space is not self._space:
            WITHIN_POOL.stop(core, f"{name} is in {space.name}, {self._name} in {self._space.name}")
        size += -size % core.architecture.memories[space].alignment
        available = self._extent.end - self._extent.start
        if offset + size > available:
            WITHIN_POOL.broken(
                core, f"with {name}, {self._name} needs {offset + size} bytes and has {available}"
            )
        return place(core, space, self._extent.start + offset, size, name)

    def _reset(self, core: Core) -> None:
        super()._reset(core)
        self._used = 0


class _Current:
    pipe: "TPipe | None" = None


@_TPIPE
class TPipe(_Pool):
    """Gives memory to a kernel's queues and buffers, and event ids to its flags."""

    def __init__(self) -> None:
        core = _TPIPE.enter()
        super().__init__(core, "the TPipe", TPIPE_BUFFERS)
        self._site = core.site
        current = core.state(_Current)
        if current.pipe is not None:
            note = Note(current.pipe._site, "the first is created here")
            ONE_PIPE.broken(core, "this is a second TPipe", notes=(note,))
        reset_registers(core)
        self._start(core)

    @_RESET
    def reset(self) -> None:
        """Take back all the memory and event ids, and do what `init_soc_state` does.

        Only the queues' own flags are awaited, so order the rest.
        """
        core = _RESET.enter()
        self._reset(core)
        reset_registers(core)
        for event in core.state(Events).values():
            event.taken &= ~event.allocated
            event.allocated = 0

    @_INIT
    def init(self) -> None:
        """Make the TPipe usable again after `destroy`."""
        core = _INIT.enter()
        self._reset(core)
        self._start(core)

    @_DESTROY
    def destroy(self) -> None:
        """Take back all the memory and event ids, and wait until every pipe is idle."""
        core = _DESTROY.enter()
        self._end(core)
        core.barrier_all()

    @_ALLOC_ID
    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        """Reserve an id of `event` that no queue holds, until `release_event_id`."""
        core = _ALLOC_ID.enter()
        flags = event_of(core, event)
        bit = flags.take(core)
        flags.allocated |= bit
        return index_scalar(bit.bit_length() - 1)

    @_FETCH_ID
    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        """An id of `event` that is free now, without reserving it."""
        core = _FETCH_ID.enter()
        flags = event_of(core, event)
        bit = flags.take(core)
        flags.taken ^= bit
        return index_scalar(bit.bit_length() - 1)

    @_RELEASE_ID
    def release_event_id(self, id: SupportsIndex, event: HardEvent = HardEvent.V_S) -> None:
        """Give back an id that `alloc_event_id` reserved."""
        core = _RELEASE_ID.enter()
        flags = event_of(core, event)
        if EVENT_ID.holds(core, index(id)):
            bit = flags.allocated & 1 << index(id)
            if not bit:
                ID_HELD.broken(core, f"{event.name} id {index(id)} is not allocated")
            flags.allocated ^= bit
            flags.taken ^= bit

    def _start(self, core: Core) -> None:
        core.state(_Current).pipe = self
        event_of(core, HardEvent.M_MTE1).taken |= _kept_for_matmul(core)

    def _end(self, core: Core) -> None:
        self._reset(core)
        core.state(_Current).pipe = None
        event_of(core, HardEvent.M_MTE1).taken &= ~_kept_for_matmul(core)

    def _take(self, core: Core, space: Space, size: int, name: str) -> Buffer:
        buffer, allocations = allocate(core, space, size, name), core.state(Allocations)
        allocations.pooled[space] = buffer.end
        allocations.check_apart(core, space)
        return buffer

    def _reset(self, core: Core) -> None:
        super()._reset(core)
        core.state(Allocations).next_free = dict.fromkeys(Space, 0)
        core.state(Allocations).pooled.clear()
        release_all_ids(core)

    def _guard(self, core: Core, buffers: int) -> None:
        take_ids_for_queues(core, buffers)


def destroy_without_barrier(pipe: TPipe) -> None:
    """C++'s `DestroyWithoutPipeAll`, which awaits only the queues' own flags."""
    pipe._end(_DESTROY.enter())


def init_buffer_at(queue: TQueBind, places: Sequence[tuple[int, int]]) -> None:
    """C++'s `InitBuffer` with an address and a length for each buffer."""
    core, buffers = _INIT_BUFFER.enter(), []
    for number, (start, size) in enumerate(places):
        buffers.append(place(core, queue._space, start, size, f"buffer {number} of {queue._name}"))
        core.state(Allocations).fix(core, buffers[-1], queue._position)
    queue._open(core, buffers)
    get_tpipe_ptr()._users[queue] = None
    take_ids_for_queues(core, len(buffers))


def check_configuration(buffers: int, size: int, num: int, length: int) -> None:
    """Hold what C++'s `InitBuffer` gets against the numbers in the queue's `TQueConfig`."""
    if buffers not in (0, num) or size not in (0, length, round_up(length, BLOCK_BYTES)):
        detail = f"it gets {num} of {length} bytes, and is configured for {buffers} of {size}"
        AS_CONFIGURED.broken(_INIT_BUFFER.enter(), detail)


def _kept_for_matmul(core: Core) -> int:
    return (1 << core.architecture.tpipe_matmul_ids) - 1


@_GET_TPIPE_PTR
def get_tpipe_ptr() -> TPipe:
    """The kernel's TPipe, for a helper that was not given it."""
    core = _GET_TPIPE_PTR.enter()
    pipe = core.state(_Current).pipe
    if pipe is None:
        ONE_PIPE.stop(core, "the kernel has no TPipe")
    return pipe
