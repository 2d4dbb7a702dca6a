"""Flags between cores."""

from operator import index
from typing import SupportsIndex

from ascendkit.hardware.architectures import ARCH_3510, SYNC_ALL_FLAG_IDS
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.copies.transfers import TWO_VECTOR_CORES, check_two_vector_cores
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.enums import PipeID
from ascendkit.isa.signatures import cpp, cpp_text
from ascendkit.isa.sync.flags import pipe_named
from ascendkit.machine.core import Core
from ascendkit.machine.flags import Channel, CrossCoreFlag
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
WAIT_PIPE = Rule(
    "A wait's `pipe` must be one of the core's pipes, which on a Cube core excludes MTE3",
    consequence="The library drops the wait",
    fix="name the pipe that loads the data, such as PIPE_MTE2, or PIPE_S to hold up every pipe",
    architectures=(ARCH_3510,),
)

_PAGE, DECIDED_BY = "sync/cross_core_flags", "impl/basic_api/dav_3510/kernel_operator_sync_impl.h"
_SET = Api(
    "cross_core_set_flag",
    _PAGE,
    constraints=(FLAG_ID, MODE, SET_PIPE, FREE_ID, MIXED_TYPE, TWO_VECTOR_CORES),
    decided_by=DECIDED_BY,
)
_WAIT = Api(
    "cross_core_wait_flag", _PAGE, constraints=(FLAG_ID, MODE, WAIT_PIPE), decided_by=DECIDED_BY
)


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
        if one_to_one := mode == CUBE_WITH_ONE_VECTOR:
            check_two_vector_cores(core)
        channel = Channel(
            [sender.slot for sender in senders],
            [(to.slot, CrossCoreFlag(seen_as, "", one_to_one)) for to, seen_as in receivers],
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


def _for_the_other_kind(core: Core, pipe: Pipe | None) -> bool:
    """Whether this core skips a call on `pipe`, as the block's other cores obey it."""
    obeyed = core.architecture.cross_core_pipes
    skipped = obeyed is not None and pipe is not None and pipe not in obeyed[core.kind]
    return skipped and core.launch.spec.mixed


def _obeys(core: Core, pipe: Pipe) -> bool:
    obeyed = core.architecture.cross_core_pipes
    return pipe in (core.pipes if obeyed is None else obeyed[core.kind])


def ids_set_by(core: Core) -> list[int]:
    """The flag ids that a core has set so far, apart from those of mode 4."""
    return [flag_id for mode, flag_id in core.state(_Channels) if mode != CUBE_WITH_ONE_VECTOR]


def reserve_ids(core: Core) -> None:
    """Note that the kernel calls the form of `sync_all` that has flags of its own."""
    known = core.state(_Channels)
    known.sync_all = True
    _check_kernel_type(core)
    if taken := [flag_id for _, flag_id in known if flag_id in SYNC_ALL_FLAG_IDS]:
        FREE_ID.broken(core, f"the kernel also sets flag {taken[0]}")


@_SET
def cross_core_set_flag(flag_id: SupportsIndex, mode_id: int, pipe: PipeID) -> None:
    """Signal other cores once `pipe` has finished all that was issued to it."""
    core = _SET.enter()
    number, mode = index(flag_id), index(mode_id)
    source = pipe_named(pipe)
    if _for_the_other_kind(core, source) or not _valid(core, number, mode):
        return
    one_to_one = mode == CUBE_WITH_ONE_VECTOR
    if source is None or not _obeys(core, source) or (source is Pipe.S and not one_to_one):
        SET_PIPE.broken(core, f"an {core.kind.name} cannot set it on {pipe.name}")
        return
    core.set_flag(source, CrossCoreFlag(number, "", one_to_one), _channel(core, mode, number))


@_WAIT
def cross_core_wait_flag(flag_id: SupportsIndex, mode_id: int, pipe: PipeID) -> None:
    """Wait for the other cores' signal. On 2201 all issue stops; on 3510 only `pipe` does.

    Mode 4 has counters of its own, so only a wait of mode 4 takes its signals.
    """
    core = _WAIT.enter()
    number, mode, target = index(flag_id), index(mode_id), pipe_named(pipe)
    if core.architecture.cross_core_wait_stops_issue:
        mode, target = ALL_OF_A_KIND, Pipe.S
    if _for_the_other_kind(core, target) or not _valid(core, number, mode):
        return
    if target is None or not _obeys(core, target):
        WAIT_PIPE.broken(core, f"an {core.kind.name} cannot wait on {pipe.name}")
        target = Pipe.S
    core.wait_flag(target, CrossCoreFlag(number, "", mode == CUBE_WITH_ONE_VECTOR))


cpp(
    _SET,
    """
    <uint8_t modeId, pipe_t pipe> void CrossCoreSetFlag(uint16_t flagId);
    <pipe_t pipe, uint8_t modeId = 2> void NotifyEvent(uint16_t flagId);
""",
)
cpp(
    _WAIT,
    """
    <uint8_t modeId = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flagId);
    <pipe_t pipe = PIPE_S, uint8_t modeId = 0> void WaitEvent(uint16_t flagId);
""",
)
cpp(
    _SET,
    "void ffts_cross_core_sync(pipe_t pipe, uint64_t config)"
    " => (config >> 8 & 15, config >> 4 & 3, pipe);",
    namespace="",
)
cpp(
    _WAIT,
    """
    void wait_flag_dev(int64_t flagId) => (flagId, 0, scalar);
    [[3510]] void wait_flag_dev(pipe_t pipe, int64_t flagId) => (flagId, 0, pipe);
    """,
    namespace="",
    scalar=PipeID.PIPE_S,
)
# The launch knows where the signals go, so the address that the device needs has no use.
cpp(_SET, "void SetSyncBaseAddr(uint64_t config) => None;")
cpp(_SET, "void set_ffts_base_addr(uint64_t config) => None;", namespace="")
cpp_text("""
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flagId) {
    return 1 | (mode & 3) << 4 | (flagId & 15) << 8;
}""")
