"""sync_all, the barrier of a whole launch, and the barrier between two groups of Vector cores."""

from enum import IntEnum
from operator import index
from types import SimpleNamespace
from typing import SupportsIndex

from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.copies.atomics import AtomicMode
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.enums import PipeID
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.isa.signatures import cpp, cpp_enum, cpp_struct, cpp_text
from ascendkit.isa.sync import through_gm
from ascendkit.isa.sync.cross_core import DECIDED_BY, FREE_ID, MIXED_TYPE, reserve_ids
from ascendkit.isa.sync.flags import PIPE_OF
from ascendkit.machine.core import Core
from ascendkit.machine.flags import Channel, CrossCoreFlag

BOTH_KINDS = Rule(
    "Without workspaces, `is_aiv_only` may be false only in a kernel with Cube and Vector cores",
    consequence="Each core waits for one of the other kind, and hangs",
    fix="leave is_aiv_only true",
    code="deadlock",
)
GROUP_SIZES = Rule(
    "Each group must have from one core to as many as there are blocks, an index must lie within "
    "its group, and the mode must be `MTE3_MODE`",
    consequence="The core polls a word that nobody writes, and hangs",
)
GROUP_WORKSPACE = Rule(
    "The workspace should start on a multiple of 512 bytes",
    consequence="The vendor does not say what the barrier then does",
    code="misaligned",
    severity="warning",
)

_SYNC_ALL = Api(
    "sync_all",
    "sync/sync_all",
    constraints=(FREE_ID, MIXED_TYPE, BOTH_KINDS, *through_gm.THROUGH_GM),
    decided_by=DECIDED_BY,
)
_GROUP_BARRIER = Api(
    "GroupBarrier",
    "sync/group_barrier",
    constraints=(GROUP_SIZES, GROUP_WORKSPACE),
    decided_by="impl/basic_api/dav_c220/core_mng/roc/kernel_operator_group_barrier_impl.h",
)
_BYTES_PER_MEMBER = 512


def _meet(core: Core, slots: list[int], trigger: Pipe | None, waiting: Pipe) -> None:
    """Signal once `trigger`, or else every pipe, is idle; `waiting` waits for all the `slots`."""
    flag = CrossCoreFlag(len(slots) << 16 | slots[0], "sync_all")
    channels = core.launch.channels
    if flag not in channels:
        channels[flag] = Channel(slots, [(slot, flag) for slot in slots])
    if trigger is None:
        core.barrier_all()
    core.set_flag(trigger or Pipe.S, flag, channels[flag])
    core.wait_flag(waiting, flag)


def _slots(core: Core, kind: CoreKind | None) -> list[int]:
    return [other.id.slot for other in core.launch.cores if kind in (None, other.kind)]


def _by_flags(
    core: Core, is_aiv_only: SupportsIndex, trigger: Pipe | None = None, waiting: Pipe = Pipe.S
) -> None:
    if not is_aiv_only:
        if not core.launch.spec.mixed:
            BOTH_KINDS.stop(core, f"this kernel has only {core.kind.name} cores")
        reserve_ids(core)
        _meet(core, _slots(core, None), None, Pipe.S)
    elif core.kind is CoreKind.AIV or core.architecture.cube_cores_join_sync_all:
        reserve_ids(core)
        _meet(core, _slots(core, core.kind), trigger, waiting)


@_SYNC_ALL
def sync_all(
    gm_workspace: Tensor | bool | None = None,
    ub_workspace: Tensor | None = None,
    used_cores: SupportsIndex = 0,
    is_aiv_only: bool = True,
) -> None:
    """Wait until every Vector core, or every core, has finished all its earlier work.

    With the two workspaces, the first `used_cores` Vector cores (0 for all) meet through GM, where
    each needs 32 zeroed bytes. The model checks the workspaces and leaves them unchanged.
    """
    core = _SYNC_ALL.enter()
    if not isinstance(gm_workspace, Tensor):
        _by_flags(core, is_aiv_only if gm_workspace is None else gm_workspace)
    elif ub_workspace is None:
        _by_flags(core, is_aiv_only)
    elif core.kind is CoreKind.AIV:
        slots = _slots(core, CoreKind.AIV)
        count = index(used_cores) or len(slots)
        if not 0 < count <= len(slots):
            through_gm.PARTICIPANTS.stop(core, f"used_cores is {count} of {len(slots)}")
        if core.id.block_idx < count:
            core.barrier_all()
            if through_gm.check_workspaces(core, gm_workspace, ub_workspace, count, count):
                through_gm.check_word(core, gm_workspace, core.id.block_idx, is_aiv_only)
            _meet(core, slots[:count], Pipe.S, Pipe.S)


def _on_pipes(is_aiv_only: bool, trigger: PipeID, waiting: PipeID) -> None:
    core = _SYNC_ALL.enter()
    if not {trigger, waiting} <= {PipeID.PIPE_ALL, PipeID.PIPE_MTE2, PipeID.PIPE_MTE3}:
        raise ValueError("a SyncAllConfig names only PIPE_MTE2, PIPE_MTE3 and PIPE_ALL")
    _by_flags(core, is_aiv_only, PIPE_OF.get(trigger), PIPE_OF.get(waiting, Pipe.S))


class PipeMode(IntEnum):
    """The pipe that carries a group barrier's signals."""

    SCALAR_MODE = 0
    MTE3_MODE = 1


@_GROUP_BARRIER
class GroupBarrier:
    """Lets a group of Vector cores wait until another group's stores are done, again and again.

    The workspace must start as zeros. The model leaves it unchanged. Both `arrive` and `wait`
    switch atomic stores off.
    """

    def __init__(
        self, workspace: GlobalAddress, arrive_size: int, wait_size: int, mode: PipeMode
    ) -> None:
        core = _GROUP_BARRIER.enter()
        self._sizes = arrive_size, wait_size
        fits = min(self._sizes) > 0 and max(self._sizes) <= core.launch.spec.blocks
        if not fits or mode is not PipeMode.MTE3_MODE:
            GROUP_SIZES.stop(core, f"the groups have {arrive_size} and {wait_size}, in {mode.name}")
        if spare := (workspace.offset - workspace.buffer.start) % _BYTES_PER_MEMBER:
            GROUP_WORKSPACE.broken(core, f"it starts {spare} bytes past one")
        key = workspace.buffer.memory, workspace.offset
        self._arrivals = through_gm.tally(core, (*key, "arrive"), arrive_size)
        self._departures = through_gm.tally(core, (*key, "wait"), wait_size)
        self._round = 0
        self._has_arrived = False

    def arrive(self, arrive_index: int) -> None:
        """Signal once MTE3 is done, but not before the waiting group has passed the last round."""
        if core := self._enter(arrive_index, self._sizes[0]):
            if self._round:
                through_gm.wait_for_round(core, self._departures, self._round - 1, _DEPARTED)
            core.set_flag(Pipe.MTE3, _ARRIVED, self._arrivals)
            self._round += 1
            self._has_arrived = True

    def wait(self, wait_index: int) -> None:
        """Issue nothing more until the whole of the other group has arrived."""
        if core := self._enter(wait_index, self._sizes[1]):
            self._round += not self._has_arrived
            self._has_arrived = False
            through_gm.wait_for_round(core, self._arrivals, self._round - 1, _ARRIVED)
            core.set_flag(Pipe.MTE3, _DEPARTED, self._departures)

    def get_workspace_len(self) -> int:
        """The bytes of GM that the barrier takes."""
        return max(self._sizes) * _BYTES_PER_MEMBER

    def _enter(self, member: int, size: int) -> Core | None:
        core = _GROUP_BARRIER.enter()
        if member >= size:
            GROUP_SIZES.stop(core, f"the index is {member} of {size}")
        if core.kind is not CoreKind.AIV:
            return None
        core.state(AtomicMode).dtype = None
        return core


_ARRIVED = CrossCoreFlag(0, "GroupBarrier.arrive")
_DEPARTED = CrossCoreFlag(0, "GroupBarrier.wait")

cpp_struct(SimpleNamespace, "struct SyncAllConfig { pipe_t triggerPipe, waitPipe; }")
cpp_text("inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};")
cpp(
    _SYNC_ALL,
    f"""
    [[2201]] <bool isAIVOnly = true> void SyncAll() => (isAIVOnly);
    [[3510]] <bool isAIVOnly = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG>
        void SyncAll() => on_pipes(isAIVOnly, config.trigger_pipe, config.wait_pipe);
    <bool isAIVOnly = true> void SyncAll({through_gm.CPP_WORKSPACES}, int32_t usedCores = 0)
        => (gmWorkspace, ubWorkspace, usedCores, isAIVOnly);
    """,
    on_pipes=_on_pipes,
)
cpp_enum(PipeMode, "enum class PipeMode : uint8_t")
cpp(
    _GROUP_BARRIER,
    "Object NewGroupBarrier(GM_ADDR workspace, uint32_t arriveSize, uint32_t waitSize, int mode)"
    " => (workspace, arriveSize, waitSize, modes(mode));",
    namespace="ascendkit",
    header="group_barrier",
    modes=PipeMode,
)
cpp(
    _GROUP_BARRIER,
    """
    void GroupBarrier::Arrive(uint32_t arriveIndex) => self.arrive(arriveIndex);
    void GroupBarrier::Wait(uint32_t waitIndex) => self.wait(waitIndex);
    uint64_t GroupBarrier::GetWorkspaceLen() => self.get_workspace_len();
    """,
    header="group_barrier",
)


# Outside a fused kernel, which the model does not build, the library makes nothing of these.
cpp(
    _SYNC_ALL,
    """
    <pipe_t AIV_PIPE = PIPE_MTE3, pipe_t AIC_PIPE = PIPE_FIX, bool FORCE = false>
        void SetNextTaskStart() => None;
    <bool FORCE = false> void WaitPreTaskEnd() => None;
    """,
)
