"""Mutexes, by which a core's pipes take turns in program order."""

from ascendkit.hardware.architectures import ARCH_3510, DEEP_QUEUE, MUTEX_IDS
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.enums import PipeID
from ascendkit.isa.signatures import cpp, cpp_text
from ascendkit.isa.sync.flags import pipe_named
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Note, Site
from ascendkit.machine.flags import PipeFlag

MUTEX_ID = InRange(
    "id",
    0,
    MUTEX_IDS - 1,
    consequence="The system keeps the ids above these",
    fix="release each id when its buffer is no longer used",
    architectures=(ARCH_3510,),
)
PAIRED = Rule(
    "Each lock must be followed by an unlock on the same pipe, before the next lock of its id and "
    "before the kernel ends",
    consequence="What the pipes do is undefined",
    fix="put one lock and one unlock round each pipe's use of the buffer",
    architectures=(ARCH_3510,),
    code="unpaired-flag",
)
OWN_PIPE = Rule(
    "`pipe` must be one of the core's pipes",
    consequence="The call orders nothing",
    architectures=(ARCH_3510,),
)
IDS_FOR_QUEUES = Rule(
    f"A Vector core may have at most {MUTEX_IDS} buffers in queues, where a `TBufPool` counts as "
    "its `buf_id_size` and an id from `alloc_mutex_id` as one",
    consequence="The library guards each with a mutex, and the system keeps the further ids",
    fix="use fewer and larger buffers, or a TBuf with flags",
    architectures=(ARCH_3510,),
    code="capacity",
    severity="warning",
)


def _declare(name: str, *constraints: Rule) -> Api:
    return Api(
        name,
        "sync/mutex",
        constraints=(MUTEX_ID, *constraints),
        architectures=(ARCH_3510,),
        migration="order the pipes with @set_flag and @wait_flag",
        decided_by="include/basic_api/kernel_common.h",
    )


_LOCK, _UNLOCK = (_declare(f"Mutex.{name}", PAIRED, OWN_PIPE) for name in ("lock", "unlock"))
_ALLOC, _RELEASE = _declare("alloc_mutex_id"), _declare("release_mutex_id")


class _Mutex:
    def __init__(self) -> None:
        self.holder: tuple[Pipe, Site] | None = None
        self.turns = 0
        self.unlocks: list[PipeFlag] = []
        """The last pipe's unlocks, for which the next pipe waits."""


class _Mutexes(dict[int, _Mutex]):
    allocated = 0

    def take(self) -> int:
        bit = ~self.allocated & self.allocated + 1
        self.allocated |= bit
        return bit.bit_length() - 1


def take_ids_for_queues(core: Core, count: int) -> None:
    """On 3510 a Vector core's queues order their pipes with mutexes, one for each buffer."""
    if core.architecture.vector_queues_use_mutexes and core.kind is CoreKind.AIV:
        mutexes = core.state(_Mutexes)
        if (last := max((mutexes.take() for _ in range(count)), default=0)) >= MUTEX_IDS:
            IDS_FOR_QUEUES.broken(core, f"there are now {last + 1}")


def release_all_ids(core: Core) -> None:
    core.state(_Mutexes).allocated = 0


def _mutex(core: Core, number: int, pipe: PipeID) -> tuple[_Mutex, Pipe] | None:
    named = pipe_named(pipe)
    if named is None or named not in core.pipes:
        if named is None or not core.launch.spec.mixed:
            OWN_PIPE.broken(core, f"an {core.kind.name} has no {pipe.name}")
        return None
    if not MUTEX_ID.holds(core, number):
        return None
    mutexes = core.state(_Mutexes)
    if number not in mutexes:
        mutexes[number] = _Mutex()
        core.at_exit.append(lambda: _check_unlocked(core, number))
    return mutexes[number], named


def _check_unlocked(core: Core, number: int) -> None:
    if holder := core.state(_Mutexes)[number].holder:
        core.api, core.site = _LOCK, holder[1]
        PAIRED.broken(core, f"mutex {number} is never unlocked")


@_LOCK
def lock(id: int, pipe: PipeID) -> None:
    """Hold `pipe` until the pipe that last unlocked the mutex has finished what it did under it.

    A pipe does not wait for itself: that needs `pipe_barrier`.
    """
    core = _LOCK.enter()
    if found := _mutex(core, id, pipe):
        mutex, locker = found
        if mutex.holder:
            holder, since = mutex.holder
            PAIRED.broken(core, f"{holder.name} holds mutex {id}", (Note(since, "locked here"),))
        mutex.holder = locker, core.site
        if mutex.unlocks and mutex.unlocks[-1].source is not locker:
            for flag in mutex.unlocks:
                core.wait_flag(locker, flag)
            mutex.unlocks.clear()


@_UNLOCK
def unlock(id: int, pipe: PipeID) -> None:
    """Free the mutex once `pipe` has finished all that was issued to it."""
    core = _UNLOCK.enter()
    if found := _mutex(core, id, pipe):
        mutex, unlocker = found
        if mutex.holder is None or mutex.holder[0] is not unlocker:
            PAIRED.broken(core, f"{unlocker.name} does not hold mutex {id}")
        # Each turn has its own flag, or a later lock could take an earlier one's signal.
        mutex.holder, mutex.turns = None, (mutex.turns + 1) % (2 * DEEP_QUEUE)
        mutex.unlocks.append(PipeFlag(unlocker, unlocker, mutex.turns, f"mutex {id}"))
        core.set_flag(unlocker, mutex.unlocks[-1])


@_ALLOC
def alloc_mutex_id() -> int:
    """Hold the lowest id that is free. On a Vector core, each buffer of a queue holds one too."""
    core = _ALLOC.enter()
    number = core.state(_Mutexes).take()
    MUTEX_ID.holds(core, number)
    return number


@_RELEASE
def release_mutex_id(id: int) -> None:
    """Free an id that `alloc_mutex_id` gave."""
    core = _RELEASE.enter()
    if MUTEX_ID.holds(core, id):
        core.state(_Mutexes).allocated &= ~(1 << id)


cpp_text("using MutexID = uint8_t;", early=True)
cpp(_LOCK, "<pipe_t pipe> void Lock(uint8_t id);", namespace="AscendC::Mutex")
cpp(_UNLOCK, "<pipe_t pipe> void Unlock(uint8_t id);", namespace="AscendC::Mutex")
cpp(_ALLOC, "uint8_t AllocMutexID();")
cpp(_RELEASE, "void ReleaseMutexID(uint8_t id);")
