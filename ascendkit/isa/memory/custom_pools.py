"""What a pool of the kernel's own, made with C++'s `EXTERN_IMPL_BUFPOOL`, asks of a TBufPool."""

from ascendkit.isa.declarations import Api
from ascendkit.isa.memory.allocation import CAPACITY_RULES, Allocations
from ascendkit.isa.memory.pools import HAS_MEMORY, WITHIN_POOL, TBuf, TBufPool
from ascendkit.isa.memory.queues import TQueBind
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core

_PAGE, _DECIDED_BY = "memory/custom_pools", "impl/basic_api/kernel_tquebind_impl.h"
_START = Api("pool_start", _PAGE, constraints=(HAS_MEMORY,), decided_by=_DECIDED_BY)
_GIVE = Api(
    "init_buf_handle",
    _PAGE,
    constraints=(HAS_MEMORY, WITHIN_POOL, *CAPACITY_RULES),
    decided_by=_DECIDED_BY,
)


def _start(core: Core, pool: TBufPool) -> int:
    if pool._extent is None:
        HAS_MEMORY.stop(core, f"{pool._name} has no memory")
    return pool._extent.start


@_START
def pool_start(pool: TBufPool) -> int:
    """The address that `GetCurAddr` gives until `SetCurAddr` moves it."""
    return _start(_START.enter(), pool)


@_GIVE
def init_buf_handle(
    user: TQueBind | TBuf, pool: TBufPool, index: int, address: int, size: int
) -> None:
    """Make `size` bytes of a pool the buffer of a TBuf, or buffer number `index` of a queue."""
    core = _GIVE.enter()
    name = user._name if isinstance(user, TBuf) else f"buffer {index} of {user._name}"
    if (offset := address - _start(core, pool)) < 0:
        WITHIN_POOL.broken(core, f"{name} starts {-offset} bytes before {pool._name}")
    buffer = pool._fit(core, user._space, offset, size, name)
    core.state(Allocations).positions[buffer] = user._position
    if isinstance(user, TBuf):
        user._buffer = buffer
    else:
        user._open(core, [*(slot.buffer for slot in user._slots[:index]), buffer])
    pool._users[user] = None


cpp(_START, "uint32_t PoolStart(Object pool);", namespace="ascendkit", header="queues")
cpp(
    _GIVE,
    "void GiveBuffer(Object user, Object pool, uint32_t index, uint32_t address, uint32_t size);",
    namespace="ascendkit",
    header="queues",
)
