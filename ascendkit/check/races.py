"""Turns two unordered accesses into a finding that says how to order them."""

import os
from collections.abc import Hashable

from ascendkit.check.clocks import Thread
from ascendkit.check.geometry import shared_span
from ascendkit.check.harmless import Harm
from ascendkit.hardware.architectures import DATA_CACHE_LINE, EVENT_IDS, FLAG_PAIRS
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Finding, Note, Severity, Site
from ascendkit.machine.flags import PipeFlag
from ascendkit.machine.instruction import Instruction, Kind
from ascendkit.machine.launch import Launch
from ascendkit.machine.memory import Region

READ, WRITE, CACHED_WRITE, WRITE_BACK = range(4)
"""What an access does. A scalar write to GM is cached, and later its whole line is written back."""

_USER_EVENT_IDS = range(6)
_CLEAN = "@data_cache_clean_and_invalid"
_STAGE_INSTEAD = (
    "; it is safer to stage the value in UB and copy it out, as one device has been reported to "
    "corrupt such a line even after that call"
)


class Access:
    """One region of one instruction."""

    __slots__ = ("atomic", "coherent", "done", "mode", "name", "region", "site", "thread")

    def __init__(self, thread: Thread, instruction: Instruction, region: Region, mode: int) -> None:
        self.thread = thread
        self.region = region
        self.mode = mode
        self.name = instruction.op.name
        self.site = instruction.site
        self.atomic = (instruction.atomic, region.dtype) if mode and instruction.atomic else None
        """Updates of one kind and type give the same result in any order."""
        self.coherent = instruction.op.coherent
        self.done = instruction.serial
        """The serial of the instruction with which it ends."""

    @property
    def verb(self) -> str:
        return "reads" if self.mode == READ else "updates" if self.atomic else "writes"


class RaceLog:
    """Reports races, and words each only the first time."""

    running: Instruction
    """The one that is being checked."""

    def __init__(self, launch: Launch, harm: Harm) -> None:
        self._harm = harm
        self._launch = launch
        self._worded: dict[Hashable, Finding] = {}

    def add(self, earlier: Access, later: Access, stale_since: Site | None = None) -> None:
        """`stale_since` is the line that cached the bytes, if only the data cache is at fault."""
        in_gm = later.region.memory.owner is None
        judged = in_gm and not (stale_since or earlier.atomic or later.atomic)
        first, second = earlier, later
        one_core = earlier.thread.core is later.thread.core
        if one_core and earlier.mode <= WRITE and not stale_since:
            if later.done < earlier.done:
                earlier, later = later, earlier  # A blocked pipe retires late.
            else:
                # Go on as if the fix were in place, so that one missing flag is one finding.
                clock, pipe = later.thread.clock, earlier.thread.pipe
                clock[pipe] = max(clock[pipe], earlier.done + 1)
        # The two directions between two pipes need a flag each; between cores either is the fault.
        topic = (earlier.thread.pipe, later.thread.pipe) if one_core else None
        key: tuple[Hashable, ...] = (topic, earlier.site, later.site, stale_since)
        key += (earlier.site.callers, later.site.callers)  # A waiver may cover just one caller.
        core = self._launch.cores[later.thread.core.slot]
        name = core.id.name
        finding = self._worded.get(key)
        if finding is None:
            new = (
                _stale(core, earlier, later, stale_since)
                if stale_since
                else _race(core, earlier, later, self.running)
            )
            finding = self._worded[key] = self._launch.findings.add(new, name, topic)
        else:
            finding.count += 1
            if name not in finding.cores:
                finding.cores.append(name)
        modes = first.mode, second.mode
        if judged and modes == (WRITE, WRITE):
            self._harm.two_writes(finding, first.region, self.running)
        elif judged and modes in ((READ, WRITE), (WRITE, READ)):
            read, write = (first, second) if first.mode == READ else (second, first)
            self._harm.read(finding, read.thread.core.slot, read.done, write.region)
        else:
            self._harm.unknown(finding)


def _race(core: Core, earlier: Access, later: Access, running: Instruction) -> Finding:
    fix = ordering = _ordering(core, earlier, later, running)
    severity: Severity = "error"
    if WRITE_BACK in (earlier.mode, later.mode) or earlier.mode == later.mode == CACHED_WRITE:
        message = (
            f"{_who(core, later)} and {_who(core, earlier)} write to one {DATA_CACHE_LINE}-byte "
            f"line, at {_bytes(earlier, later)}. A scalar write goes to the data cache, which "
            "writes the whole line back at an unknown time and so undoes the other write."
        )
        fix = (
            f"give each writer its own {DATA_CACHE_LINE}-byte lines, or stage the values in UB "
            f"and copy them out; otherwise call {_CLEAN} after the scalar write and order the "
            "other write after that"
        )
    elif earlier.mode == CACHED_WRITE:
        message = (
            f"{_who(core, later)} {later.verb} {_bytes(earlier, later)} while the scalar write of "
            f"{_who(core, earlier)} may still be in that core's data cache."
        )
        fix = f"call {_CLEAN} on that element after {_line(earlier.site, later.site)}"
        if earlier.thread.core is not later.thread.core:
            fix += ", and only then signal the other core with a cross-core flag or @sync_all()"
    else:
        hazard = f"{'read' if later.mode == READ else 'write'} after "
        hazard += "read" if earlier.mode == READ else "write"
        message = (
            f"{hazard}: {_who(core, later)} {later.verb} {_bytes(earlier, later)}, which "
            f"{_who(core, earlier)} {earlier.verb}, and nothing orders the two."
        )
        ours, theirs = later.region.buffer, earlier.region.buffer
        if ours.name != theirs.name and ours.memory.owner is not None:
            message += f" The same bytes belong to {theirs.name}: is that overlap meant?"
        elif "queue" in ours.name.split() and earlier.thread is not later.thread:
            message += (
                " A queue orders only the two pipes of its position: across enque and deque, and "
                "across free_tensor and alloc_tensor."
            )
    if excuse := _lost_ordering(core, earlier, later):
        # A device gets these wrong only some of the time, and authors may think them ordered.
        message, severity = f"{message} {excuse[0]}.", "warning"
        fix = excuse[1] or ordering
    elif earlier.atomic and later.atomic and earlier.atomic[0] is later.atomic[0]:
        message += (
            f" One is atomic on {earlier.region.dtype} and the other on {later.region.dtype}, so "
            "the result depends on their order."
        )
        fix = "update those bytes in one type"
        severity = "warning"
    return Finding("race", message, later.site, severity, fix, notes=(_note(core, earlier, later),))


def _lost_ordering(core: Core, earlier: Access, later: Access) -> tuple[str, str] | None:
    """Why the compiler does not order two accesses that it seems to, and any special fix."""
    spec = core.launch.spec
    if earlier.thread.core is not later.thread.core or earlier.thread.pipe is Pipe.S:
        return None
    if spec.insert_sync:
        return (
            "With insert_sync the kernel's flags are erased, and only tensors of queues and "
            "automatic tensors get new ones",
            "keep on-core data in such tensors, and out of GM until the end; or pass "
            "insert_sync=False, and place every flag yourself",
        )
    if later.mode >= CACHED_WRITE and spec.auto_sync and core.kind is CoreKind.AIV:
        return "Auto-sync covers scalar reads of GM, but not scalar writes to it", ""
    return None


def _stale(core: Core, earlier: Access, later: Access, cached_at: Site) -> Finding:
    effect = "reads" if later.mode == READ else "writes back"
    caveat = "" if later.mode == READ else _STAGE_INSTEAD
    return Finding(
        "race",
        f"{_who(core, later)} {effect} {_bytes(earlier, later)} from a data cache line that "
        f"may have been loaded before {_who(core, earlier)} wrote them.",
        later.site,
        fix=f"call {_CLEAN} on that element just before line {later.site.line}{caveat}",
        notes=(_note(core, earlier, later), Note(cached_at, "the line was loaded here")),
    )


def _note(core: Core, earlier: Access, later: Access) -> Note:
    again = earlier.site == later.site and earlier.thread is later.thread
    where = "in an earlier run of this line" if again else "here"
    return Note(earlier.site, f"{_who(core, earlier)} {earlier.verb} them {where}")


def _who(core: Core, access: Access) -> str:
    name = core.front_end.name(access.name)
    return f"{name} ({access.thread.core.name} {access.thread.pipe.name})"


def _bytes(earlier: Access, later: Access) -> str:
    buffer = later.region.buffer
    low, high = shared_span(earlier.region, later.region) or (later.region.start, later.region.end)
    low, high = max(low, buffer.start) - buffer.start, min(high, buffer.end) - buffer.start
    return f"bytes {low} to {high - 1} of {buffer.name} in {buffer.memory.space.name}"


def _line(site: Site, seen_from: Site) -> str:
    if site.file == seen_from.file:
        return f"line {site.line}"
    return f"{os.path.basename(site.file)}:{site.line}"


def _ordering(core: Core, earlier: Access, later: Access, running: Instruction) -> str:
    source, target = earlier.thread.pipe, later.thread.pipe
    after, before = _line(earlier.site, later.site), f"line {later.site.line}"
    if earlier.thread.core is not later.thread.core:
        return _ordering_cores(earlier, later, after, before)
    if source is target or (source, target) not in FLAG_PAIRS[later.thread.core.kind]:
        pipe = source.name if source is target else "ALL"
        barrier = f"@pipe_barrier(@PipeID.PIPE_{pipe})"
        if earlier.site == later.site:
            return f"put {barrier} between one run of {before} and the next"
        return f"put {barrier} between {after} and {before}"
    for number in range(EVENT_IDS):
        for signal in _unanswered(core, PipeFlag(source, target, number), running):
            if earlier.done < signal.serial < later.done:
                wait = f"@wait_flag(@HardEvent.{source.name}_{target.name}, {number})"
                return (
                    f"put {wait} before {before}, for the set on {_line(signal.site, later.site)}"
                )
    flag = f"@HardEvent.{source.name}_{target.name}, {_unused_id(core, source, target)}"
    fix = f"put @set_flag({flag}) after {after}, and @wait_flag({flag}) before {before}"
    if earlier.site.file == later.site.file and earlier.site.line > later.site.line:
        fix += "; if the pair spans two trips of a loop, also set it before the loop and wait after"
    return fix


def _unanswered(core: Core, flag: PipeFlag, running: Instruction) -> list[Instruction]:
    """The sets of `flag` that no wait had consumed when `running` retired."""
    since = [each for each in core.launch.bursts.after(running) if each.core is core.id]
    consumed = [each.sources for each in since if each.op.kind is Kind.WAIT and each.flag == flag]
    releases = (*consumed, *core.releases.get(flag, ()))
    return [signal for signal, *_ in releases if signal not in since]


def _unused_id(core: Core, source: Pipe, target: Pipe) -> str:
    flags = [flag for flag in core.releases if isinstance(flag, PipeFlag)]
    # Queues take their ids from 0 upwards.
    queues = any(flag.owner == "queue" for flag in flags)
    for number in reversed(_USER_EVENT_IDS) if queues else _USER_EVENT_IDS:
        if PipeFlag(source, target, number) not in flags:
            return str(number)
    return "id"


def _ordering_cores(earlier: Access, later: Access, after: str, before: str) -> str:
    first, second = earlier.thread.core, later.thread.core
    vectors = first.kind is second.kind is CoreKind.AIV
    mode = None
    if first.kind is second.kind is CoreKind.AIC:
        mode = 0
    elif first.group == second.group and not vectors:
        mode = 2
    ways = []
    if mode is not None and earlier.thread.pipe is not Pipe.S:
        ways.append(
            f"put @cross_core_set_flag(id, {mode}, @PipeID.PIPE_{earlier.thread.pipe.name}) "
            f"after {after}, and @cross_core_wait_flag(id, {mode}, "
            f"@PipeID.PIPE_{later.thread.pipe.name}) before {before}"
        )
    if not ways:
        ways.append(
            "let every core call @sync_all() between the two"
            if vectors
            else f"after {after}, let all {first.kind.name} cores meet at a cross-core flag in "
            f"mode 0, and then signal the {second.kind.name} cores of their blocks in mode 2"
        )
    if earlier.mode and later.mode and first.kind is second.kind:
        ways.insert(0, "give each core its own bytes, or add with @set_atomic_add")
    return "; or ".join(ways)
