"""Signals that Vector cores pass through words of a workspace in GM.

The library polls those words. The model passes a flag instead, so it checks each workspace and
leaves it unchanged.
"""

from operator import index
from typing import SupportsIndex

from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.memory.operands import IN_BOUNDS, Tensor, region, space_of
from ascendkit.isa.signatures import cpp
from ascendkit.isa.sync.flags import DECIDED_BY
from ascendkit.machine.core import Core
from ascendkit.machine.flags import CrossCoreFlag, Mailbox, Tally

PARTICIPANTS = Rule(
    "`block_idx` must name one of the launch's Vector cores, `event_id` must not be negative, and "
    "`used_cores` must not exceed the number of Vector cores",
    consequence="The core waits for ever",
    fix="give both @ib_set and @ib_wait the signalling core's @get_block_idx(), and give "
    "@sync_all a used_cores of 0 for all",
)
WORKSPACES = Rule(
    "`gm_workspace` must be a global tensor and `ub_workspace` a tensor in UB",
    consequence="The kernel does not compile",
)
ZEROED = Rule(
    "`gm_workspace` must start as zeros",
    consequence="A core takes what is there for a signal, and goes on too early or hangs",
    fix="zero the workspace on the host",
    severity="warning",
)
COUNTS_BOTH = Rule(
    "With two Vector cores to a block, a signal through GM needs `is_aiv_only` to be false",
    consequence="The library allows one word for each block, so two signals share a word",
    fix="pass is_aiv_only=False",
    severity="warning",
)
PREPARED = Rule(
    "Each core must call `init_determine_compute_workspace` before it waits or notifies",
    consequence="The cores count their rounds from whatever the workspaces held, and hang",
)
THROUGH_GM = (PARTICIPANTS, WORKSPACES, ZEROED, COUNTS_BOTH, IN_BOUNDS)

_IB_SET = Api("ib_set", "sync/ib_set", constraints=THROUGH_GM, decided_by=DECIDED_BY)
_IB_WAIT = Api("ib_wait", "sync/ib_set", constraints=THROUGH_GM, decided_by=DECIDED_BY)
_PREPARE, _WAIT_FOR_TURN, _PASS_TURN = (
    Api(
        name,
        "sync/block_order",
        constraints=(PREPARED, WORKSPACES, IN_BOUNDS),
        decided_by="impl/basic_api/dav_c220/kernel_operator_determine_compute_sync_impl.h",
        extension=name.startswith("init"),
    )
    for name in ("init_determine_compute_workspace", "wait_pre_block", "notify_next_block")
)


def check_workspaces(core: Core, gm: Tensor, ub: Tensor, gm_blocks: int, ub_blocks: int) -> bool:
    spaces = space_of(gm, "gm_workspace"), space_of(ub, "ub_workspace")
    if spaces != (Space.GM, Space.UB):
        return WORKSPACES.broken(core, f"they are in {spaces[0].name} and {spaces[1].name}")
    region(core, gm, "gm_workspace", gm.dtype.count_in(gm_blocks * BLOCK_BYTES))
    region(core, ub, "ub_workspace", ub.dtype.count_in(ub_blocks * BLOCK_BYTES))
    return True


def check_word(core: Core, gm: Tensor, place: int, is_aiv_only: SupportsIndex) -> None:
    """Check the word that this call polls, once the core's earlier work is done."""
    spec = core.launch.spec
    if is_aiv_only and spec.vectors_per_block > 1:
        COUNTS_BOTH.broken(core, "is_aiv_only is true")
    if spec.checked and not spec.timing_only:
        core.launch.bursts.update_memories()
        start = gm.offset + place * BLOCK_BYTES
        if gm.buffer.memory.data[start : min(start + 4, gm.buffer.end)].any():
            ZEROED.broken(core, f"the word at byte {place * BLOCK_BYTES} is not 0")


def _mailbox(
    core: Core, gm: Tensor, ub: Tensor, block_idx: int, event_id: int, is_aiv_only: SupportsIndex
) -> tuple[CrossCoreFlag, Mailbox]:
    spec = core.launch.spec
    cores = spec.blocks * spec.vectors_per_block
    if not 0 <= block_idx < cores or event_id < 0:
        PARTICIPANTS.stop(core, f"block_idx is {block_idx} of {cores}, and event_id is {event_id}")
    place = spec.blocks * (1 if is_aiv_only else 2) * event_id + block_idx
    core.barrier_all()
    if check_workspaces(core, gm, ub, place + 1, 1):
        check_word(core, gm, place, is_aiv_only)
    flag = CrossCoreFlag(place, f"ib_set({block_idx}, {event_id})")
    key = (gm.buffer.memory, gm.offset + place * BLOCK_BYTES)
    mailbox = core.launch.channels.setdefault(key, Mailbox())
    assert isinstance(mailbox, Mailbox)
    return flag, mailbox


@_IB_SET
def ib_set(
    gm_workspace: Tensor,
    ub_workspace: Tensor,
    block_idx: SupportsIndex,
    event_id: SupportsIndex,
    is_aiv_only: bool = True,
) -> None:
    """Finish all earlier work, then signal the one Vector core that waits with these arguments.

    The signal is a word in `gm_workspace`, which must start as zeros. The model checks the
    workspaces and leaves them unchanged.
    """
    core = _IB_SET.enter()
    if core.kind is CoreKind.AIV:
        signal = index(block_idx), index(event_id), is_aiv_only
        core.set_flag(Pipe.S, *_mailbox(core, gm_workspace, ub_workspace, *signal))


@_IB_WAIT
def ib_wait(
    gm_workspace: Tensor,
    ub_workspace: Tensor,
    block_idx: SupportsIndex,
    event_id: SupportsIndex,
    is_aiv_only: bool = True,
) -> None:
    """Issue nothing more until another Vector core has called `ib_set` with these arguments."""
    core = _IB_WAIT.enter()
    if core.kind is CoreKind.AIV:
        signal = index(block_idx), index(event_id), is_aiv_only
        flag, box = _mailbox(core, gm_workspace, ub_workspace, *signal)
        box.claim(core.id.slot, flag, core.releases[flag])
        core.wait_flag(Pipe.S, flag)


def tally(core: Core, key: tuple[object, ...], sets_per_round: int = 1) -> Tally:
    found = core.launch.channels.setdefault((Tally, *key), Tally(sets_per_round))
    assert isinstance(found, Tally)
    return found


def wait_for_round(core: Core, counted: Tally, number: int, flag: CrossCoreFlag) -> None:
    counted.claim(number, core.id.slot, flag, core.releases[flag])
    core.wait_flag(Pipe.S, flag)


class _Rounds(dict[tuple[object, int], int]):
    """How often this core has passed the turn on, by workspace."""


_TURN = CrossCoreFlag(0, "notify_next_block")


def _ring(core: Core, gm: Tensor, ub: Tensor) -> tuple[object, int] | None:
    """The key of the workspace, once the core is idle; None if the call is to do nothing."""
    blocks = core.launch.spec.blocks
    if core.kind is CoreKind.AIC or not check_workspaces(core, gm, ub, blocks, blocks + 1):
        return None
    core.barrier_all()
    key = gm.buffer.memory, gm.offset
    if core.api is not _PREPARE and key not in core.state(_Rounds):
        PREPARED.broken(core, "this workspace was never prepared")
    core.state(_Rounds).setdefault(key, 0)
    return key


@_PREPARE
def init_determine_compute_workspace(gm_workspace: Tensor, ub_workspace: Tensor) -> None:
    """Prepare the workspaces through which the Vector cores take turns in the order of blocks."""
    _ring(_PREPARE.enter(), gm_workspace, ub_workspace)


@_WAIT_FOR_TURN
def wait_pre_block(gm_workspace: Tensor, ub_workspace: Tensor) -> None:
    """Wait until the block before, or for block 0 the last, has passed the turn."""
    core = _WAIT_FOR_TURN.enter()
    if key := _ring(core, gm_workspace, ub_workspace):
        block = core.id.block_idx
        number = core.state(_Rounds)[key] - (block == 0)
        if number >= 0:
            before = block - 1 if block else core.launch.spec.blocks - 1
            wait_for_round(core, tally(core, (*key, before)), number, _TURN)


@_PASS_TURN
def notify_next_block(gm_workspace: Tensor, ub_workspace: Tensor) -> None:
    """Finish all earlier work, then pass the turn to the next block."""
    core = _PASS_TURN.enter()
    if key := _ring(core, gm_workspace, ub_workspace):
        core.state(_Rounds)[key] += 1
        core.set_flag(Pipe.S, _TURN, tally(core, (*key, core.id.block_idx)))


CPP_WORKSPACES = "Global<int32_t> gmWorkspace, Local<int32_t> ubWorkspace"
for _api, _name in ((_IB_SET, "IBSet"), (_IB_WAIT, "IBWait")):
    cpp(
        _api,
        f"""<bool isAIVOnly = true> void {_name}({CPP_WORKSPACES}, int32_t blockIdx,
            int32_t eventID) => (gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);""",
    )
cpp(_PREPARE, f"void InitDetermineComputeWorkspace({CPP_WORKSPACES});")
cpp(_WAIT_FOR_TURN, f"void WaitPreBlock({CPP_WORKSPACES});")
cpp(_PASS_TURN, f"void NotifyNextBlock({CPP_WORKSPACES});")
