"""Explains a launch in which no core can move: who waits for what, and why it never comes."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendkit.machine.core import Core
from ascendkit.machine.findings import Finding, Note
from ascendkit.machine.flags import CrossCoreFlag, PipeFlag
from ascendkit.machine.instruction import Instruction, Kind
from ascendkit.machine.launch import Launch

_CORES_NAMED = 3

# The likelier a wait is to be the cause, and not a victim, the lower its rank.
_NEVER_SET, _SETTER_ENDED, _SETTER_STUCK, _SET_HELD_UP = range(4)


class _Stuck(NamedTuple):
    rank: int
    wait: Instruction
    reason: str


def report_deadlock(launch: Launch) -> None:
    """One finding, at the wait that most likely caused the others, with those as notes."""
    groups: dict[object, list[_Stuck]] = {}
    for stuck in sorted(_stuck_waits(launch), key=lambda stuck: stuck.rank):
        wait = stuck.wait
        groups.setdefault((wait.site, wait.pipe, wait.core.kind), []).append(stuck)
    if not groups:
        names = [launch.cores[slot].id.name for slot in sorted(launch.blocked)]
        site = launch.cores[min(launch.blocked)].site
        message = f"{_listed(names)} can never go on: no other core is left to signal."
        launch.findings.add(Finding("deadlock", message, site, cores=names))
        return
    cause, *victims = groups.values()
    notes = tuple(Note(group[0].wait.site, _describe(group)) for group in victims)
    notes += _raised_instead(launch, cause[0])
    finding = Finding(
        "deadlock", f"{_describe(cause)}.", cause[0].wait.site, fix=_fix(cause[0]), notes=notes
    )
    finding.cores = list(dict.fromkeys(_cores(cause)))
    finding.count = len(cause)
    launch.findings.add(finding)


def _stuck_waits(launch: Launch) -> Iterator[_Stuck]:
    for slot in sorted(launch.blocked):
        core = launch.cores[slot]
        for wait in sorted((queue[0] for queue in core.backlog.values()), key=lambda w: w.serial):
            if isinstance(wait.flag, PipeFlag):
                yield _within_core(core, wait, wait.flag)
            else:
                yield _between_cores(core, wait)


def _within_core(core: Core, wait: Instruction, flag: PipeFlag) -> _Stuck:
    queue = core.backlog.get(flag.source, deque())
    for queued in queue:
        if queued.op.kind is Kind.SET and queued.flag == flag:
            reason = (
                f"whose set on line {queued.site.line} is behind the wait on line "
                f"{queue[0].site.line}"
            )
            return _Stuck(_SET_HELD_UP, wait, reason)
    return _Stuck(_NEVER_SET, wait, "which is not set")


def _between_cores(core: Core, wait: Instruction) -> _Stuck:
    launch = core.launch
    missing = [
        launch.cores[slot]
        for channel in launch.channels.values()
        if (wait.core.slot, wait.flag) in channel.receivers
        for slot, sets in channel.pending.items()
        if not sets
    ]
    if not missing:
        # Nobody has set it yet, so the likeliest setters are the block's cores of the other kind.
        missing = [
            other
            for other in launch.cores
            if other.id.group == core.id.group and other.kind is not core.kind
        ]
    if not missing or getattr(wait.flag, "owner", "").startswith("ib_set"):
        return _Stuck(_SETTER_ENDED, wait, "which no core sets for it")
    if ended := [core.id.name for core in missing if core.id.slot not in launch.blocked]:
        return _Stuck(_SETTER_ENDED, wait, f"but {_listed(ended)} ended without setting it")
    names = _listed([core.id.name for core in missing])
    return _Stuck(_SETTER_STUCK, wait, f"which {names} cannot set while blocked")


def _raised_instead(launch: Launch, stuck: _Stuck) -> tuple[Note, ...]:
    """A similar flag that nobody took, which suggests a slip in the event or the id."""
    wanted = stuck.wait.flag
    if stuck.rank in (_NEVER_SET, _SETTER_ENDED):
        for flag, releases in launch.cores[stuck.wait.core.slot].releases.items():
            if releases and _similar(flag, wanted):
                return (Note(releases[0][0].site, f"this sets {flag} instead"),)
    return ()


def _similar(flag: object, other: object) -> bool:
    if isinstance(flag, PipeFlag) and isinstance(other, PipeFlag):
        same_pipes = {flag.source, flag.target} == {other.source, other.target}
        return same_pipes and not flag.owner
    return isinstance(flag, CrossCoreFlag) and isinstance(other, CrossCoreFlag)


def _describe(group: list[_Stuck]) -> str:
    _, wait, reason = group[0]
    first, *others = _cores(group)
    also = f"; the same holds for {_listed(others)}" if others else ""
    return f"{first} {wait.pipe.name} waits for {wait.flag}, {reason}{also}"


def _cores(group: list[_Stuck]) -> list[str]:
    return [stuck.wait.core.name for stuck in group]


def _listed(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - _CORES_NAMED
    return ", ".join(names[:_CORES_NAMED]) + (f" and {more} more" if more > 0 else "")


def _fix(stuck: _Stuck) -> str:
    flag = stuck.wait.flag
    if stuck.rank == _NEVER_SET and isinstance(flag, PipeFlag):
        return (
            f"put @set_flag(@HardEvent.{flag.source.name}_{flag.target.name}, "
            f"{flag.event_id}) before this wait; a wait at the top of a loop needs one set before "
            "the loop"
        )
    if stuck.rank == _SETTER_ENDED:
        return "make every core that takes part set the flag equally often, even one with no work"
    return (
        "break the cycle: let one side set its flag before it waits; a wait at the top of a loop "
        "needs one set before the loop"
    )
