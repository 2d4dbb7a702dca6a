"""Flags between cores."""

from operator import index
from typing import Any

from ascendkit.hardware.architectures import SYNC_ALL_FLAG_IDS
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.enums import PipeID
from ascendkit.isa.memory.operands import IN_BOUNDS, Tensor, region, space_of
from ascendkit.isa.signatures import cpp
from ascendkit.isa.sync.flags import pipe_named
from ascendkit.machine.core import Core
from ascendkit.machine.flags import Channel, CrossCoreFlag, Mailbox
from ascendkit.machine.instruction import CoreId

ALL_OF_A_KIND, VECTOR_PAIR, CUBE_WITH_VECTORS, CUBE_WITH_ONE_VECTOR = 0, 1, 2, 4
_IDS_PER_VECTOR_CORE = 16

FLAG_ID = InRange(
    "flag_id",
    0,
    15,
    consequence="The flag does not exist, and a core may hang",
    fix="use an id again once its wait has passed",
)
MODE = Rule(
    "`mode_id` must be 0, 1 or 2, or on 3510 also 4, and the cores that it joins must exist",
    consequence="No core is signalled",
    fix="use 0 for all cores of one kind, 1 for the two Vector cores of an AI Core, and 2 between "
    "those and its Cube core in a mixed kernel",
)
SET_PIPE = Rule(
    "`pipe` must be one of the core's pipes, and not S except in mode 4",
    consequence="No core is signalled",
    fix="name the pipe that stores the data: PIPE_MTE3 on a Vector core, or PIPE_FIX on a Cube "
    "core",
)
FREE_ID = Rule(
    f"A kernel that calls `sync_all` must leave it the flag ids {SYNC_ALL_FLAG_IDS[0]} to "
    f"{SYNC_ALL_FLAG_IDS[-1]}",
    consequence="Either wait can take the other's signal",
    fix=f"use ids below {SYNC_ALL_FLAG_IDS[0]}",
    severity="warning",
)
MIXED_TYPE = Rule(
    "A kernel that signals between cores must have a `kernel_type` whose name starts with `MIX`",
    consequence="The device does not start the unit that carries the signals",
    fix="pass kernel_type=@runtime.config.KernelType.MIX_AIV_1_0 to @jit, or MIX_AIC_1_0 "
    "for Cube cores",
    code="portability",
    severity="warning",
)
PARTICIPANTS = Rule(
    "`block_idx` must name one of the launch's Vector cores, `event_id` must not be negative, and "
    "`used_cores` must not exceed the number of Vector cores",
    consequence="The core waits for ever",
    fix="give both ib_set and ib_wait the signalling core's get_block_idx(), and give sync_all a "
    "used_cores of 0 for all",
)
WORKSPACES = Rule(
    "`gm_workspace` must be a global tensor and `ub_workspace` a tensor in UB",
    consequence="The kernel does not compile",
)

_PAGE = "sync/cross_core_flags"
_SET = Api("cross_core_set_flag", _PAGE, constraints=(FLAG_ID, MODE, SET_PIPE, FREE_ID, MIXED_TYPE))
_WAIT = Api("cross_core_wait_flag", _PAGE, constraints=(FLAG_ID, MODE))
_THROUGH_GM = (PARTICIPANTS, WORKSPACES, IN_BOUNDS)
_SYNC_ALL = Api("sync_all", "sync/sync_all", constraints=(FREE_ID, MIXED_TYPE, *_THROUGH_GM))
_IB_SET = Api("ib_set", "sync/ib_set", constraints=_THROUGH_GM)
_IB_WAIT = Api("ib_wait", "sync/ib_set", constraints=_THROUGH_GM)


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

    sync_all = False


def _check_kernel_type(core: Core) -> None:
    if not core.launch.spec.signals_between_cores:
        MIXED_TYPE.broken(core, f"this kernel is {core.kind.name}_ONLY")


def _channel(core: Core, mode: int, flag_id: int) -> Channel:
    known = core.state(_Channels)
    if (mode, flag_id) not in known:
        if known.sync_all and flag_id in SYNC_ALL_FLAG_IDS:
            FREE_ID.broken(core, f"flag_id is {flag_id}")
        _check_kernel_type(core)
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
    source = pipe_named(pipe)
    if not _valid(core, flag_id, mode):
        return
    scalar_refused = source is Pipe.S and mode != CUBE_WITH_ONE_VECTOR
    if source is None or source not in core.pipes or scalar_refused:
        SET_PIPE.broken(core, f"an {core.kind.name} cannot set it on {pipe.name}")
        return
    core.set_flag(source, CrossCoreFlag(flag_id), _channel(core, mode, flag_id))


@_WAIT
def cross_core_wait_flag(flag_id: Any, mode_id: int, pipe: PipeID) -> None:
    """Wait for the other cores' signal. On 2201 all issue stops; on 3510 only `pipe` does."""
    core = _WAIT.enter()
    flag_id = index(flag_id)
    if _valid(core, flag_id, index(mode_id)):
        target = pipe_named(pipe)
        stops_issue = core.architecture.cross_core_wait_stops_issue
        if stops_issue or target is None or target not in core.pipes:
            target = Pipe.S
        core.wait_flag(target, CrossCoreFlag(flag_id))


@_SYNC_ALL
def sync_all(
    gm_workspace: Any = None,
    ub_workspace: Any = None,
    used_cores: Any = 0,
    is_aiv_only: bool = True,
) -> None:
    """Wait until every Vector core, or every core, has finished all its earlier work.

    With the two workspaces, the first `used_cores` Vector cores (0 for all) meet through GM, where
    each needs 32 zeroed bytes. The model checks the workspaces' sizes and leaves them unchanged.
    """
    core = _SYNC_ALL.enter()
    if gm_workspace is not None and not isinstance(gm_workspace, Tensor):
        gm_workspace, is_aiv_only = None, gm_workspace
    through_gm = gm_workspace is not None and ub_workspace is not None
    everyone = not (is_aiv_only or through_gm)
    if core.kind is CoreKind.AIC and not everyone:
        return
    slots = [c.id.slot for c in core.launch.cores if everyone or c.kind is CoreKind.AIV]
    if through_gm:
        count = index(used_cores) or len(slots)
        if not 0 < count <= len(slots):
            PARTICIPANTS.stop(core, f"used_cores is {count} of {len(slots)}")
        slots = slots[:count]
        if core.id.slot not in slots:
            return
        _check_workspaces(core, gm_workspace, ub_workspace, count, count)
    else:
        known = core.state(_Channels)
        known.sync_all = True
        _check_kernel_type(core)
        if taken := [flag_id for _, flag_id in known if flag_id in SYNC_ALL_FLAG_IDS]:
            FREE_ID.broken(core, f"the kernel also sets flag {taken[0]}")
    flag = CrossCoreFlag(len(slots), "sync_all")
    channels = core.launch.channels
    if flag not in channels:
        channels[flag] = Channel(slots, [(slot, flag) for slot in slots])
    core.barrier_all()
    core.set_flag(Pipe.S, flag, channels[flag])
    core.wait_flag(Pipe.S, flag)


def _check_workspaces(core: Core, gm: Tensor, ub: Tensor, gm_blocks: int, ub_blocks: int) -> None:
    spaces = space_of(gm, "gm_workspace"), space_of(ub, "ub_workspace")
    if spaces != (Space.GM, Space.UB):
        WORKSPACES.broken(core, f"they are in {spaces[0].name} and {spaces[1].name}")
        return
    region(core, gm, "gm_workspace", gm_blocks * BLOCK_BYTES // gm.dtype.itemsize)
    region(core, ub, "ub_workspace", ub_blocks * BLOCK_BYTES // ub.dtype.itemsize)


def _mailbox(
    core: Core, gm: Tensor, ub: Tensor, block_idx: int, event_id: int
) -> tuple[CrossCoreFlag, Mailbox]:
    cores = core.launch.spec.blocks * core.launch.spec.vectors_per_block
    if not 0 <= block_idx < cores or event_id < 0:
        PARTICIPANTS.stop(core, f"block_idx is {block_idx} of {cores}, and event_id is {event_id}")
    place = cores * event_id + block_idx
    _check_workspaces(core, gm, ub, place + 1, 1)
    flag = CrossCoreFlag(place, f"ib_set({block_idx}, {event_id})")
    key = (gm.buffer.memory, gm.offset + place * BLOCK_BYTES)
    mailbox = core.launch.channels.setdefault(key, Mailbox())
    assert isinstance(mailbox, Mailbox)
    core.barrier_all()
    return flag, mailbox


@_IB_SET
def ib_set(
    gm_workspace: Tensor,
    ub_workspace: Tensor,
    block_idx: Any,
    event_id: Any,
    is_aiv_only: bool = True,
) -> None:
    """Finish all earlier work, then signal the one Vector core that waits with these arguments.

    The signal is a word in `gm_workspace`, which must start as zeros. The model checks the
    workspaces' sizes and leaves them unchanged.
    """
    core = _IB_SET.enter()
    if core.kind is CoreKind.AIV:
        flag, box = _mailbox(core, gm_workspace, ub_workspace, index(block_idx), index(event_id))
        core.set_flag(Pipe.S, flag, box)


@_IB_WAIT
def ib_wait(
    gm_workspace: Tensor,
    ub_workspace: Tensor,
    block_idx: Any,
    event_id: Any,
    is_aiv_only: bool = True,
) -> None:
    """Issue nothing more until another Vector core has called `ib_set` with these arguments."""
    core = _IB_WAIT.enter()
    if core.kind is CoreKind.AIV:
        flag, box = _mailbox(core, gm_workspace, ub_workspace, index(block_idx), index(event_id))
        box.claim(core.id.slot, flag, core.releases[flag])
        core.wait_flag(Pipe.S, flag)


cpp(_SET, "<uint8_t modeId, pipe_t pipe> void CrossCoreSetFlag(uint16_t flagId);")
cpp(_WAIT, "<uint8_t modeId = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flagId);")
cpp(_SYNC_ALL, "<bool isAIVOnly = true> void SyncAll() => (is_aiv_only=isAIVOnly);")
