"""Flags and barriers between the pipes of one core."""

from operator import index
from typing import Any

from ascendkit.asc.declarations import Api, InRange, Rule
from ascendkit.asc.enums import HardEvent, PipeID
from ascendkit.hardware.architectures import EVENT_IDS
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.machine.core import Core
from ascendkit.machine.flags import PipeFlag

EVENT_ID = InRange(
    "event_id", 0, EVENT_IDS - 1, consequence="The flag does not exist, and the core may hang"
)
PIPES_PAIR = Rule(
    "The core must have both of the event's pipes, and on a Cube core neither may be S",
    consequence="The flag orders nothing",
    fix="pick the event that names the pipes of the two instructions",
)
BARRIER_PIPE = Rule(
    "`pipe` must be `PIPE_ALL` or one of the core's pipes other than S",
    consequence="The barrier orders nothing",
)

_SET_FLAG = Api("set_flag", "sync/flags", constraints=(EVENT_ID, PIPES_PAIR))
_WAIT_FLAG = Api("wait_flag", "sync/flags", constraints=(EVENT_ID, PIPES_PAIR))
_PIPE_BARRIER = Api("pipe_barrier", "sync/pipe_barrier", constraints=(BARRIER_PIPE,))

EVENT_PIPES = {event: tuple(Pipe[name] for name in event.name.split("_")) for event in HardEvent}
PIPE_OF = {PipeID[f"PIPE_{pipe.name}"]: pipe for pipe in Pipe}
_FLAGS = {
    event: [PipeFlag(source, target, event_id) for event_id in range(EVENT_IDS)]
    for event, (source, target) in EVENT_PIPES.items()
}


def _flag(core: Core, event: HardEvent, event_id: Any) -> PipeFlag | None:
    if type(event) is not HardEvent:
        raise TypeError(f"the event must be an asc.HardEvent, not {event!r}")
    event_id = index(event_id)
    if core.launch.spec.insert_sync or not EVENT_ID.holds(core, event_id):
        return None
    flag = _FLAGS[event][event_id]
    scalar_on_cube = core.kind is CoreKind.AIC and Pipe.S in flag[:2]
    if flag.source in core.pipes and flag.target in core.pipes and not scalar_on_cube:
        return flag
    if not core.launch.spec.mixed:
        PIPES_PAIR.broken(core, f"an {core.kind.name} has no {event.name} flag")
    return None


@_SET_FLAG
def set_flag(event: HardEvent, event_id: Any = 0) -> None:
    """Raise a flag once the event's first pipe has finished all that was issued to it."""
    core = _SET_FLAG.enter()
    if flag := _flag(core, event, event_id):
        core.set_flag(flag.source, flag)


@_WAIT_FLAG
def wait_flag(event: HardEvent, event_id: Any = 0) -> None:
    """Hold the event's second pipe until the flag is raised, then lower it."""
    core = _WAIT_FLAG.enter()
    if flag := _flag(core, event, event_id):
        core.wait_flag(flag.target, flag)


@_PIPE_BARRIER
def pipe_barrier(pipe: PipeID) -> None:
    """Let a pipe start nothing more until its earlier work is done; `PIPE_ALL` drains them all."""
    core = _PIPE_BARRIER.enter()
    if type(pipe) is not PipeID:
        raise TypeError(f"the pipe must be an asc.PipeID, not {pipe!r}")
    if core.launch.spec.insert_sync:
        return
    target = PIPE_OF.get(pipe)
    if pipe is PipeID.PIPE_ALL:
        core.barrier_all()
    elif target is not None and target is not Pipe.S and target in core.pipes:
        core.barrier(target)
    elif target in (None, Pipe.S) or not core.launch.spec.mixed:
        BARRIER_PIPE.broken(core, f"an {core.kind.name} has no barrier for {pipe.name}")
