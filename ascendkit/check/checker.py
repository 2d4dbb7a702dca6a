"""The reader that keeps the clocks and hands each instruction to the checks."""

from collections.abc import Sequence

from ascendkit.check.clocks import ALWAYS, Clock, Thread, imported, threads_of
from ascendkit.check.deadlock import report_deadlock
from ascendkit.check.flags import Counters, report_unpaired
from ascendkit.check.global_races import GlobalRaces
from ascendkit.check.harmless import Harm
from ascendkit.check.local_races import LocalRaces
from ascendkit.check.races import RaceLog
from ascendkit.check.uninitialized import Uninitialized
from ascendkit.hardware.architectures import orders_next_mmad
from ascendkit.hardware.units import PIPES_OF, Pipe
from ascendkit.machine.instruction import CLEAN_CACHE, Instruction, Kind
from ascendkit.machine.launch import Launch

_SET, _WAIT, _BARRIER, _CUBE = Kind.SET, Kind.WAIT, Kind.BARRIER, Kind.CUBE
_S = Pipe.S


class Checker:
    """Finds races, never-written data, unpaired flags and deadlock in one launch."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._threads = threads_of(launch.cores)
        self._harm = Harm(launch)
        races = self._races = RaceLog(launch, self._harm)
        self._local = LocalRaces(races, sum(map(len, self._threads)))
        self._global = GlobalRaces(races, len(launch.cores))
        self._uninitialized = Uninitialized(launch)
        self._counters = Counters(launch, self._threads)

    def read(self, instructions: Sequence[Instruction]) -> None:
        core = None
        for instruction in instructions:
            if instruction.core is not core:
                core = instruction.core
                threads = self._threads[core.slot]
            pipe = instruction.pipe
            thread = threads[pipe]
            if thread.gates:
                thread.pass_gates(instruction.serial)
            kind = instruction.op.kind
            if kind is _SET:
                # A set follows its pipe's earlier work, but does not hold back the later work.
                clock = instruction.clock = thread.clock.copy()
                clock[pipe] = instruction.serial + 1
                if instruction.work is not None:
                    self._counters.set(thread, instruction)
            elif kind is _WAIT:
                source = instruction.sources[0]
                if source.work is None:
                    clock = source.clock
                else:
                    clock = imported(instruction.sources, core.slot)
                    self._counters.wait(instruction)
                if pipe is _S:
                    self._order_all_later(instruction, clock)
                else:
                    thread.join(clock)
            elif kind is _BARRIER:
                _drain(thread, instruction)
            else:
                self._move_data(thread, instruction)

    def finish(self) -> None:
        """Report what shows only at the end. Deadlock is reported even with checks off."""
        launch = self._launch
        self._local.close()
        if launch.stopped:
            return
        if launch.blocked:
            report_deadlock(launch)
        elif launch.spec.checked:
            report_unpaired(launch)
            self._uninitialized.finish()
            self._harm.finish()

    def _move_data(self, thread: Thread, instruction: Instruction) -> None:
        self._races.running = instruction
        if (harm := self._harm).room:
            harm.room -= 1
            harm.log.append(instruction)
        for region in instruction.reads:
            if region.memory.owner is None:
                self._global.access(thread, instruction, region, False)
        for region in instruction.writes:
            if region.memory.owner is None:
                self._global.access(thread, instruction, region, True)
        self._local.access(thread, instruction)
        self._uninitialized.read(instruction)
        op = instruction.op
        if op.kind is _CUBE:
            if orders_next_mmad(instruction.work.m, instruction.work.n):
                _drain(thread, instruction)
        elif op is CLEAN_CACHE:
            self._global.clean(instruction)
            clock = thread.clock[:]
            clock[_S] = instruction.serial + 1
            self._order_all_later(instruction, clock)

    def _order_all_later(self, instruction: Instruction, clock: Clock) -> None:
        """S issues to every pipe, so what it waits for precedes all that it issues afterwards."""
        core, blocked = instruction.core, instruction.blocked_up_to
        threads = self._threads[core.slot]
        for pipe in PIPES_OF[core.kind]:
            if pipe in blocked:
                threads[pipe].gate(instruction.serial, clock, blocked[pipe])
            else:
                threads[pipe].join(clock)


def _drain(thread: Thread, instruction: Instruction) -> None:
    if thread.clock[thread.pipe] != ALWAYS:
        thread.clock[thread.pipe] = instruction.serial + 1
