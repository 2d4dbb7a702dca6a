"""Flags and barriers between the pipes of one core."""

from operator import index
from typing import SupportsIndex

from ascendkit.hardware.architectures import EVENT_IDS
from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.enums import HardEvent, MemDsbT, PipeID
from ascendkit.isa.signatures import cpp
from ascendkit.isa.sync.events import (
    ALTERNATES,
    EVENT_PIPES,
    NO_VECTOR_TO_VECTOR,
    OWN_ID,
    SCALAR_ON_CUBE,
    Event,
    event_of,
)
from ascendkit.machine.core import Core

EVENT_ID = InRange(
    "event_id",
    0,
    EVENT_IDS - 1,
    consequence="The flag does not exist, and the core may hang",
    fix="use an id again once its wait has passed; each pair of pipes has ids of its own",
)
PIPES_PAIR = Rule(
    "The core must have both of the event's pipes",
    consequence="The flag orders nothing",
    fix="pick the event that names the pipes of the two instructions",
)
BARRIER_PIPE = Rule(
    "`pipe` must be `PIPE_ALL` or one of the core's pipes other than S",
    consequence="The barrier orders nothing",
    fix="drop a barrier on S, which runs in order; between two pipes, use @set_flag and @wait_flag",
)

DECIDED_BY = "impl/basic_api/kernel_operator_block_sync_intf_impl.h"
_RULES = (EVENT_ID, PIPES_PAIR, ALTERNATES)
_SET_FLAG = Api(
    "set_flag",
    "sync/flags",
    constraints=(*_RULES, OWN_ID, SCALAR_ON_CUBE, NO_VECTOR_TO_VECTOR),
    decided_by=DECIDED_BY,
)
_WAIT_FLAG = Api("wait_flag", "sync/flags", constraints=_RULES, decided_by=DECIDED_BY)
_PIPE_BARRIER = Api(
    "pipe_barrier",
    "sync/pipe_barrier",
    constraints=(BARRIER_PIPE,),
    decided_by="impl/basic_api/kernel_reg.h",
)
_DATA_SYNC_BARRIER = Api(
    "data_sync_barrier", "sync/pipe_barrier", pipes=(Pipe.S,), decided_by=DECIDED_BY
)

PIPE_OF = {PipeID[f"PIPE_{pipe.name}"]: pipe for pipe in Pipe}
_ON_NO_CORE = frozenset(HardEvent[name] for name in ("M_V", "V_M", "MTE1_V", "V_MTE1"))
_EVENT_OF = {pipes: event for event, pipes in EVENT_PIPES.items()}


def pipe_named(pipe: PipeID) -> Pipe | None:
    """The one pipe that an argument names, if it names one."""
    if type(pipe) is not PipeID:
        raise TypeError(f"the pipe must be an asc.PipeID, not {pipe!r}")
    return PIPE_OF.get(pipe)


def _usable(core: Core, name: HardEvent, number: int) -> Event | None:
    event = event_of(core, name)
    if not (0 <= number < EVENT_IDS or EVENT_ID.holds(core, number)):
        return None
    if event.active:
        return event
    # In a mixed kernel, each kind of core skips the other's flags.
    if not event.exists and (not core.launch.spec.mixed or name in _ON_NO_CORE):
        PIPES_PAIR.broken(core, f"an {core.kind.name} has no {name.name} flag")
    return None


@_SET_FLAG
def set_flag(event: HardEvent, event_id: SupportsIndex = 0) -> None:
    """Raise a flag once the event's first pipe has finished all that was issued to it."""
    core, number = _SET_FLAG.enter(), index(event_id)
    if flags := _usable(core, event, number):
        flags.set(core, number)


@_WAIT_FLAG
def wait_flag(event: HardEvent, event_id: SupportsIndex = 0) -> None:
    """Hold the event's second pipe until the flag is raised, then lower it."""
    core, number = _WAIT_FLAG.enter(), index(event_id)
    if flags := _usable(core, event, number):
        flags.wait(core, number)


@_PIPE_BARRIER
def pipe_barrier(pipe: PipeID) -> None:
    """Let a pipe start nothing more until its earlier work is done; `PIPE_ALL` drains them all."""
    core = _PIPE_BARRIER.enter()
    target = pipe_named(pipe)
    if core.launch.spec.insert_sync:
        return
    if pipe is PipeID.PIPE_ALL:
        core.barrier_all()
    elif target is not None and target is not Pipe.S and target in core.pipes:
        core.barrier(target)
    elif target in (None, Pipe.S) or not core.launch.spec.mixed:
        BARRIER_PIPE.broken(core, f"an {core.kind.name} has no barrier for {pipe.name}")


@_DATA_SYNC_BARRIER
def data_sync_barrier(arg0: MemDsbT) -> None:
    """Issue nothing more until the Scalar pipe's earlier reads and writes are done.

    The model waits for all of them, whichever memory `arg0` names. A write to GM still stays in
    the data cache until it is cleaned.
    """
    core = _DATA_SYNC_BARRIER.enter()
    if type(arg0) is not MemDsbT:
        raise TypeError(f"the argument must be an asc.MemDsbT, not {arg0!r}")
    core.order(Pipe.S, Pipe.S, "barrier")


def _event_between(source: PipeID, target: PipeID) -> HardEvent:
    event = _EVENT_OF.get((PIPE_OF.get(source), PIPE_OF.get(target)))  # type: ignore[arg-type]
    if event is None:
        raise ValueError(f"no flag goes from {source.name} to {target.name}")
    return event


for _api, _name in ((_SET_FLAG, "SetFlag"), (_WAIT_FLAG, "WaitFlag")):
    cpp(_api, f"<HardEvent event> void {_name}(int32_t eventID) => (event, eventID);")
    cpp(
        _api,
        f"void {_api.name}(pipe_t src, pipe_t dst, int32_t id) => (event(src, dst), id);",
        namespace="",
        event=_event_between,
    )
cpp(_PIPE_BARRIER, "<pipe_t pipe> void PipeBarrier();")
cpp(_PIPE_BARRIER, "void pipe_barrier(pipe_t pipe);", namespace="")
cpp(_DATA_SYNC_BARRIER, "<MemDsbT arg0> void DataSyncBarrier();")
