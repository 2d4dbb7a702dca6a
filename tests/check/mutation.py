"""Removes one synchronisation step of a program at a time, and sees whether the checker notices.

A step is a barrier, a queue call, the flag that a queue call sends, or all the calls that set and
await each other's flag. Calls are told apart by their line, their caller's line and their id, so
a helper that only synchronises gives one step for each place that uses it.
"""

import os
import sys
from collections import defaultdict
from contextlib import contextmanager
from typing import NamedTuple

import networkx as nx
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.asc import queues
from ascendkit.hardware.units import Pipe
from ascendkit.machine.core import RUNNING_CORE
from ascendkit.machine.findings import FindingLog
from ascendkit.machine.instruction import Kind
from ascendkit.machine.launch import Launch
from ascendkit.machine.sites import is_internal
from tests.check.brute_force import Access, Event, races

FLAG_CALLS = ("set_flag", "wait_flag", "cross_core_set_flag", "cross_core_wait_flag")
OTHER_CALLS = ("pipe_barrier", "sync_all", "ib_set", "ib_wait", "data_sync_barrier")
QUEUE_CALLS = ("alloc_tensor", "enque", "deque", "free_tensor")


class Call(NamedTuple):
    lines: tuple
    name: str
    flag: str = ""

    def __str__(self):
        places = " from ".join(f"{os.path.basename(file)}:{line}" for file, line in self.lines)
        return f"{self.name}({self.flag}) at {places}"


class ReportedError(BaseException):
    """Ends a mutant at its first error, which saves most of its time."""


class Run:
    """One run of a program, with some calls left out."""

    def __init__(self, removed=frozenset()):
        self.removed = removed
        self.calls = nx.Graph()
        """The calls that ran, with an edge from each set to the wait that it released."""
        self.launches = []
        self._issued_by = {}
        self._last_tensor = {}

    def __call__(self, program, part):
        """The code of the first error, if there is one."""
        try:
            with self._patched(), ascendkit.Device(part):
                program()
        except ReportedError as reported:
            return reported.args[0].code
        return None

    def steps(self):
        for launch, instructions in self.launches:
            for wait in (each for each in instructions if each.op.kind is Kind.WAIT):
                keys = [(launch, each.core.slot, each.serial) for each in (wait, *wait.sources)]
                nx.add_star(self.calls, [self._issued_by[k] for k in keys if k in self._issued_by])
        return [frozenset(calls) for calls in nx.connected_components(self.calls)]

    def is_race_free(self):
        """By the brute-force detector."""
        return not any(
            races([_event(launch, instruction) for instruction in instructions])
            for launch, instructions in self.launches
        )

    def read(self, instruction):
        self.launches[-1][1].append(instruction)

    @contextmanager
    def _patched(self):
        run, add = Launch.run, FindingLog.add

        def recorded(launch, body, readers):
            self.launches.append((launch, []))
            run(launch, body, [*readers, self])

        def stop_at_error(log, finding, *args, **kwargs):
            if finding.severity == "error":
                raise ReportedError(finding)
            return add(log, finding, *args, **kwargs)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Launch, "run", recorded)
            patch.setattr(FindingLog, "add", stop_at_error)
            # It would take the wrappers below for the kernel's helpers, and remember that.
            patch.setattr(sys.modules["ascendkit.asc.jit"], "portability_findings", lambda *_: ())
            for name in FLAG_CALLS + OTHER_CALLS:
                patch.setattr(asc, name, self._removable(name, getattr(asc, name)))
            for name in QUEUE_CALLS:
                patch.setattr(asc.TQueBind, name, self._queue_step(getattr(asc.TQueBind, name)))
            patch.setattr(queues._Signal, "send", self._queue_flag(queues._Signal.send))
            yield

    def _removable(self, name, function):
        def call(*args, **kwargs):
            named = [*args, *kwargs.values()][:2] if name in FLAG_CALLS else []
            flag = ", ".join(getattr(each, "name", None) or str(int(each)) for each in named)
            this = Call(_kernel_lines(), name, flag)
            if this not in self.removed:
                core = RUNNING_CORE.get()
                first = core.issued
                function(*args, **kwargs)
                for serial in range(first, core.issued):
                    self._issued_by[core.launch, core.id.slot, serial] = this
                    self.calls.add_node(this)

        return call

    def _queue_step(self, method):
        def call(queue, *args, **kwargs):
            this = Call(_kernel_lines(), method.__name__)
            if is_internal(sys._getframe(1).f_code.co_filename):
                return method(queue, *args, **kwargs)
            self.calls.add_node(this)
            # Without the call, the kernel would go on with the tensor that it had before.
            stale = self._last_tensor.get(queue)
            if this in self.removed and (stale is not None or this.name != "alloc_tensor"):
                return stale
            result = method(queue, *args, **kwargs)
            if this.name == "alloc_tensor":
                self._last_tensor[queue] = result
            return result

        return call

    def _queue_flag(self, send):
        def call(signal, core):
            this = Call(_kernel_lines(), f"the flag of {core.api.name}")
            if signal.event.active:
                self.calls.add_node(this)
            if this not in self.removed:
                send(signal, core)

        return call


def _kernel_lines():
    lines, frame = [], sys._getframe(2)
    while frame is not None and len(lines) < 2:
        file = frame.f_code.co_filename
        if file != __file__ and not is_internal(file):
            lines.append((file, frame.f_lineno))
        frame = frame.f_back
    return tuple(lines)


def _event(launch, instruction):
    kind, pipe = instruction.op.kind, instruction.pipe
    vector_in_order = launch.spec.auto_sync or launch.part.name.startswith("950")
    drains = kind is Kind.BARRIER or pipe is Pipe.S or (pipe is Pipe.V and vector_in_order)
    if kind is Kind.CUBE:
        drains = (instruction.work.m // 16) * (instruction.work.n // 16) >= 10
    sources = instruction.sources if kind is Kind.WAIT else ()
    accesses = []
    for write, regions in ((False, instruction.reads), (True, instruction.writes)):
        for region in regions:
            starts, run = region.runs()
            atomic = instruction.atomic if write else None
            accesses.append(Access(region.memory, starts.tolist(), run, write, atomic))
    sets = tuple((source.core.slot, source.serial) for source in sources)
    return Event(instruction.core.slot, instruction.serial, pipe, sets, drains, tuple(accesses))


def mutate(cases):
    """What becomes of each step of the (program, part) cases: a finding's code, or "redundant".

    A step is redundant if, in every case that runs it, the brute-force detector agrees that the
    program has no race without it. If that finds one, the verdict is "MISSED".
    """
    verdicts = defaultdict(lambda: "redundant")
    for program, part in cases:
        intact = Run()
        assert intact(program, part) is None, "the program has an error as it stands"
        assert intact.is_race_free(), "the checker misses a race in the program as it stands"
        for step in intact.steps():
            if verdicts[step] == "redundant":
                mutant = Run(step)
                code = mutant(program, part)
                verdicts[step] = code or ("redundant" if mutant.is_race_free() else "MISSED")
    return {" + ".join(sorted(map(str, step))): verdict for step, verdict in verdicts.items()}
