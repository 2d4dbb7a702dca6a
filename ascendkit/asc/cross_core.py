"""Flags between cores."""

from operator import index
from typing import Any

from ascendkit.asc.declarations import Api, InRange, Rule
from ascendkit.asc.enums import PipeID
from ascendkit.asc.sync import PIPE_OF
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.machine.core import Core
from ascendkit.machine.flags import Channel, CrossCoreFlag
from ascendkit.machine.instruction import CoreId

ALL_OF_A_KIND, VECTOR_PAIR, CUBE_WITH_VECTORS, CUBE_WITH_ONE_VECTOR = 0, 1, 2, 4
_IDS_PER_VECTOR_CORE = 16

FLAG_ID = InRange("flag_id", 0, 15, consequence="The flag does not exist, and a core may hang")
MODE = Rule(
    "`mode_id` must be 0, 1 or 2, or on 3510 also 4, and the cores that it joins must exist",
    consequence="No core is signalled",
)
SET_PIPE = Rule(
    "`pipe` must be one of the core's pipes, and not S except in mode 4",
    consequence="No core is signalled",
)

_PAGE = "sync/cross_core_flags"
_SET = Api("cross_core_set_flag", _PAGE, constraints=(FLAG_ID, MODE, SET_PIPE))
_WAIT = Api("cross_core_wait_flag", _PAGE, constraints=(FLAG_ID, MODE))
_SYNC_ALL = Api("sync_all", "sync/sync_all")


def _parties(core: Core, mode: int, flag_id: int) -> tuple[list[CoreId], list[tuple[CoreId, int]]]:
    """The cores that must set the flag, and those that it releases, each with its own id."""
    me = core.id
    everyone = [other.id for other in core.launch.cores]
    peers = [other for other in everyone if other.kind is me.kind]
    if mode != ALL_OF_A_KIND:
        peers = [other for other in peers if other.group == me.group]
    if mode in (ALL_OF_A_KIND, VECTOR_PAIR):
        return peers, [(peer, flag_id) for peer in peers]
    partners = [o for o in everyone if o.group == me.group and o.kind is not me.kind]
    if mode == CUBE_WITH_VECTORS:
        return peers, [(partner, flag_id) for partner in partners]
    if me.kind is CoreKind.AIV:
        return [me], [(p, flag_id + _IDS_PER_VECTOR_CORE * me.sub_block_idx) for p in partners]
    sub_block, flag_id = divmod(flag_id, _IDS_PER_VECTOR_CORE)
    return [me], [(p, flag_id) for p in partners if p.sub_block_idx == sub_block]


class _Channels(dict[tuple[int, int], Channel]):
    """The channels that a core has used, by mode and flag id."""


def _channel(core: Core, mode: int, flag_id: int) -> Channel:
    known = core.state(_Channels)
    if (mode, flag_id) not in known:
        senders, receivers = _parties(core, mode, flag_id)
        channel = Channel(
            [sender.slot for sender in senders],
            [(receiver.slot, CrossCoreFlag(seen_as)) for receiver, seen_as in receivers],
        )
        key = (mode, flag_id, senders[0].slot)
        known[mode, flag_id] = core.launch.channels.setdefault(key, channel)
    return known[mode, flag_id]


def _valid(core: Core, flag_id: int, mode: int) -> bool:
    needs_both_kinds = mode in (CUBE_WITH_VECTORS, CUBE_WITH_ONE_VECTOR)
    if (
        mode not in core.architecture.cross_core_modes
        or (needs_both_kinds and not core.launch.spec.mixed)
        or (mode == VECTOR_PAIR and core.kind is CoreKind.AIC)
    ):
        return MODE.broken(core, f"mode {mode} is not available to this {core.kind.name}")
    if mode == CUBE_WITH_ONE_VECTOR and core.kind is CoreKind.AIC and flag_id > FLAG_ID.high:
        flag_id -= _IDS_PER_VECTOR_CORE
    return FLAG_ID.holds(core, flag_id)


@_SET
def cross_core_set_flag(flag_id: Any, mode_id: int, pipe: PipeID) -> None:
    """Signal other cores once `pipe` has finished all that was issued to it."""
    core = _SET.enter()
    flag_id, mode = index(flag_id), index(mode_id)
    source = PIPE_OF.get(pipe)
    if not _valid(core, flag_id, mode):
        return
    scalar_refused = source is Pipe.S and mode != CUBE_WITH_ONE_VECTOR
    if source is None or source not in core.pipes or scalar_refused:
        SET_PIPE.broken(core, f"an {core.kind.name} cannot set it on {PipeID(pipe).name}")
        return
    core.set_flag(source, CrossCoreFlag(flag_id), _channel(core, mode, flag_id))


@_WAIT
def cross_core_wait_flag(flag_id: Any, mode_id: int, pipe: PipeID) -> None:
    """Wait for the other cores' signal. On 2201 all issue stops; on 3510 only `pipe` does."""
    core = _WAIT.enter()
    flag_id = index(flag_id)
    if _valid(core, flag_id, index(mode_id)):
        target = PIPE_OF.get(pipe, Pipe.S)
        if core.architecture.cross_core_wait_stops_issue or target not in core.pipes:
            target = Pipe.S
        core.wait_flag(target, CrossCoreFlag(flag_id))


@_SYNC_ALL
def sync_all(is_aiv_only: bool = True) -> None:
    """Wait until every Vector core, or every core, has finished all its earlier work."""
    core = _SYNC_ALL.enter()
    if is_aiv_only and core.kind is CoreKind.AIC:
        return
    flag = CrossCoreFlag(int(bool(is_aiv_only)), "sync_all")
    channels = core.launch.channels
    if flag not in channels:
        slots = [c.id.slot for c in core.launch.cores if not is_aiv_only or c.kind is CoreKind.AIV]
        channels[flag] = Channel(slots, [(slot, flag) for slot in slots])
    core.barrier_all()
    core.set_flag(Pipe.S, flag, channels[flag])
    core.wait_flag(Pipe.S, flag)
