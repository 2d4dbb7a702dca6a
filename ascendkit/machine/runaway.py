"""Tells a loop that never ends from a long one, whose work keeps reaching new places in GM."""

from collections.abc import Sequence
from typing import NoReturn

from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.launch_spec import DEFAULT_LOOP_LIMIT

_UNWATCHED_INSTRUCTIONS = 256
_MOST_PLACES = 1 << 20
# Work is counted, not timed, so that a verdict is the same on every machine. A unit is about a
# microsecond of the host's time.
_SIGNAL_WORK, _DATA_WORK, _BYTES_PER_WORK = 5, 20, 256
_WORK_PER_TRIP = 20
"""What each trip of the loop limit allows."""


class _Watch:
    """A reader that adds up the launch's work, and notes when it last got anywhere."""

    def __init__(self) -> None:
        self.work = self.at_progress = 0
        self._places: set[int] = set()

    def read(self, instructions: Sequence[Instruction]) -> None:
        for instruction in instructions:
            self._add(instruction)

    def _add(self, instruction: Instruction) -> None:
        regions = instruction.writes + instruction.reads
        self.work += _DATA_WORK if regions else _SIGNAL_WORK
        for region in regions:
            self.work += region.nbytes // _BYTES_PER_WORK
            if region.memory.owner is None:
                where = region.memory.address + region.start
                place = hash((instruction.core.slot, where, region.end, region.dims))
                if place not in self._places:
                    if len(self._places) >= _MOST_PLACES:
                        self._places.clear()
                    self._places.add(place)
                    self.at_progress = self.work


class Pace:
    """Follows one run of a loop that may never end."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._first = core.issued
        self._watch: _Watch | None = None
        self._at_start = 0

    def trip(self) -> bool:
        """Whether the loop has now worked too long without getting anywhere."""
        core, watch = self._core, self._watch
        if watch is None:
            if core.issued - self._first > _UNWATCHED_INSTRUCTIONS:
                self._watch = _watch_of(core)
                self._at_start = self._watch.work
            return False
        core.launch.bursts.catch_up()
        return watch.work - max(watch.at_progress, self._at_start) > _most_work(core)


class _WholeLaunch(_Watch):
    def read(self, instructions: Sequence[Instruction]) -> None:
        super().read(instructions)
        core = RUNNING_CORE.get()
        if core is not None and self.work - self.at_progress > _most_work(core):
            core.launch.bursts.readers = []  # They have had this burst.
            stop_runaway(core, "it long stopped reaching new places in GM")


def _most_work(core: Core) -> int:
    return max(core.launch.spec.loop_limit, DEFAULT_LOOP_LIMIT) * _WORK_PER_TRIP


def pace_whole_launch(core: Core) -> None:
    """For a kernel whose loops the front end cannot see."""
    core.launch.bursts.readers.append(_WholeLaunch())


def add_work(core: Core, work: int) -> None:
    """Count work that issues no instruction, such as an inner loop of scalar arithmetic."""
    watch = core.launch.shared.get(_Watch)
    if isinstance(watch, _Watch):
        core.launch.bursts.catch_up()
        watch.work += work


def stop_runaway(core: Core, evidence: str) -> NoReturn:
    core.stop(
        "deadlock",
        f"this loop has not ended after {evidence}",
        fix="check its condition; if it is meant to run so long, raise --loop-limit "
        "(loop_limit= in Python)",
    )


def _watch_of(core: Core) -> _Watch:
    launch = core.launch
    launch.bursts.catch_up()
    watch = launch.shared.get(_Watch)
    if not isinstance(watch, _Watch):
        watch = launch.shared[_Watch] = _Watch()
        launch.bursts.readers.append(watch)
    return watch
