"""Flags that nobody waits for, and cross-core counters that can overflow."""

from collections import defaultdict, deque

from ascendkit.check.clocks import Thread, finished
from ascendkit.hardware.architectures import CROSS_CORE_COUNTER_MAX
from ascendkit.hardware.units import Pipe
from ascendkit.machine.findings import Finding
from ascendkit.machine.flags import Channel, Mailbox, PipeFlag
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.launch import Launch


class _Waits:
    """The waits that one core has passed on one channel."""

    def __init__(self) -> None:
        self.count = 0
        self.latest: deque[tuple[int, Pipe]] = deque(maxlen=CROSS_CORE_COUNTER_MAX)


class Counters:
    """Checks that no set can find its counter full, however slow the waiting cores are."""

    def __init__(self, launch: Launch, threads: list[list[Thread]]) -> None:
        self._findings = launch.findings
        self._threads = threads
        self._sets: defaultdict[tuple[Channel, int], int] = defaultdict(int)
        self._allowed: dict[tuple[Channel, Thread], int] = {}
        self._waits: defaultdict[tuple[Channel, int], _Waits] = defaultdict(_Waits)

    def wait(self, instruction: Instruction) -> None:
        waits = self._waits[instruction.sources[0].work, instruction.core.slot]
        waits.count += 1
        waits.latest.append((instruction.serial, instruction.pipe))

    def set(self, thread: Thread, instruction: Instruction) -> None:
        channel: Channel = instruction.work
        self._sets[channel, thread.core.slot] += 1
        sets = self._sets[channel, thread.core.slot]
        if sets <= self._allowed.get((channel, thread), CROSS_CORE_COUNTER_MAX):
            return
        if getattr(instruction.flag, "owner", ""):
            return
        passed, slot = min(
            (self._passed(thread, channel, slot), slot) for slot, _ in channel.receivers
        )
        self._allowed[channel, thread] = passed + CROSS_CORE_COUNTER_MAX
        if sets > passed + CROSS_CORE_COUNTER_MAX:
            finding = Finding(
                "unpaired-flag",
                f"{thread.core.name} can set {instruction.flag} more than "
                f"{CROSS_CORE_COUNTER_MAX} times before {self._threads[slot][0].core.name} waits "
                "for it, which overflows the flag's counter.",
                instruction.site,
                fix="let the waiting core answer with another flag, and wait for that at least "
                f"once in {CROSS_CORE_COUNTER_MAX} sets",
            )
            self._findings.add(finding, thread.core.name, "overflow")

    def _passed(self, thread: Thread, channel: Channel, slot: int) -> int:
        """How many waits the core in `slot` is sure to have passed when `thread` moves on."""
        known = [finished(thread, thread.clock, other) for other in self._threads[slot]]
        waits = self._waits[channel, slot]
        for skipped, (serial, pipe) in enumerate(reversed(waits.latest)):
            # Nothing is issued while S waits, so any later instruction shows that it passed.
            if (max(known) if pipe is Pipe.S else known[pipe]) > serial:
                return waits.count - skipped
        return 0


def report_unpaired(launch: Launch) -> None:
    """Report the kernel's sets that are left over when every core has finished."""
    for core in launch.cores:
        for flag, releases in core.releases.items():
            # A pipe's flag that is raised more than once was reported as doubled.
            doubled = isinstance(flag, PipeFlag) and len(releases) > 1
            if releases and not doubled and not getattr(flag, "owner", ""):
                left = releases[-1][0]
                who = flag.target.name if isinstance(flag, PipeFlag) else core.id.name
                _report(launch, left, f"{who} never waits for it")
    for channel in launch.channels.values():
        if isinstance(channel, Mailbox) and channel.unclaimed:
            _report(launch, channel.unclaimed[-1][0], "no core waits for it")
        missing = [slot for slot, sets in channel.pending.items() if not sets]
        for sets in channel.pending.values():
            if sets and not getattr(sets[-1].flag, "owner", ""):
                name = launch.cores[missing[0]].id.name
                _report(launch, sets[-1], f"{name}, which must set it as often, does not")


def _report(launch: Launch, left: Instruction, reason: str) -> None:
    finding = Finding(
        "unpaired-flag",
        f"{left.pipe.name} sets {left.flag}, but {reason}. The flag stays raised, and lets a wait "
        "in the next kernel pass too early.",
        left.site,
        fix="add the matching wait before the kernel ends, or skip the set on the last trip",
    )
    launch.findings.add(finding, left.core.name)
