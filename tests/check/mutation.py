"""Removes one synchronisation step of a program at a time, and sees whether the checker notices.

A step is a barrier, a queue call, the flag that a queue call sends, or all the calls that set and
await each other's flag. Calls are told apart by their line, their caller's line and their id, so
a helper that only synchronises gives one step for each place that uses it.

Without a queue call, the program is run again. The other steps change no value, so the checker
reads the recorded instructions again without theirs, which is several times faster.

A program may launch kernels of either language. C++ is not built again, since its calls reach
the same Python functions.
"""

import os
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import networkx as nx
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.check import Checker
from ascendkit.check.uninitialized import Uninitialized
from ascendkit.cpp import calls, library, registry
from ascendkit.cpp.front_end import Cpp
from ascendkit.hardware.units import Pipe
from ascendkit.isa.memory import queues
from ascendkit.machine.core import RUNNING_CORE
from ascendkit.machine.instruction import Kind
from ascendkit.machine.launch import Launch
from ascendkit.machine.tracebacks import is_internal
from tests.check.brute_force import Access, Event, finished_before, races

CPP_FOLDER = os.path.dirname(calls.__file__)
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


class Recording:
    """The instructions of one launch, each with the call that it belongs to."""

    def __init__(self, launch):
        self.launch = launch
        self.instructions = []
        self.calls = {}
        """By core and serial."""

    def read(self, instructions):
        self.instructions += instructions

    def call_of(self, instruction):
        """A queue's wait goes with the call that sent its flag."""
        call = self.calls.get((instruction.core.slot, instruction.serial))
        if call is None and instruction.op.kind is Kind.WAIT:
            return self.call_of(instruction.sources[0])
        return call

    @cached_property
    def _owners(self):
        return [self.call_of(instruction) for instruction in self.instructions]

    def first_finding_without(self, step):
        launch = Launch(replace(self.launch.spec, timing_only=True))
        launch.bursts.readers = [Checker(launch)]
        for instruction, owner in zip(self.instructions, self._owners, strict=True):
            if owner not in step:
                launch.bursts.unread.append(instruction)
                launch.bursts.catch_up()
                if findings := launch.findings.collected():
                    return findings[0].code
        return None

    @cached_property
    def events(self):
        return [_event(self.launch.spec, instruction) for instruction in self.instructions]

    @cached_property
    def _ordered(self):
        return list(finished_before(self.events))

    def races_without(self, step):
        """By the brute-force detector."""
        events = [
            Event(event.core, event.serial, event.pipe) if owner in step else event
            for event, owner in zip(self.events, self._owners, strict=True)
        ]
        return races(events, among=self._ordered)


class Run:
    """One run of a program, perhaps without one queue call."""

    def __init__(self, program, part, removed=None):
        self.recordings = []
        self.queue_calls = {}
        self.error = None
        self._removed = removed
        self._last_tensor = {}
        try:
            with self._patched(), ascendkit.Device(part):
                program()
        except ascendkit.KernelError as error:
            self.error = error.report.errors[0]

    def flag_steps(self):
        graph = nx.Graph()
        for recording in self.recordings:
            for instruction in recording.instructions:
                if call := recording.call_of(instruction):
                    sets = instruction.sources if instruction.op.kind is Kind.WAIT else ()
                    nx.add_star(graph, [call, *filter(None, map(recording.call_of, sets))])
        return [frozenset(calls) for calls in nx.connected_components(graph)]

    def verdict_without(self, step):
        for recording in self.recordings:
            if code := recording.first_finding_without(step):
                return code
        missed = any(recording.races_without(step) for recording in self.recordings)
        return "MISSED" if missed else "redundant"

    @contextmanager
    def _patched(self):
        run = Launch.run
        registry.import_all("ascendkit.cpp.bindings")  # Or they would keep this run's wrappers.

        def recorded(launch, body, readers):
            self.recordings.append(Recording(launch))
            run(launch, body, [*readers, self.recordings[-1]])

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Launch, "run", recorded)
            # It would take the wrappers below for the kernel's helpers, and remember that.
            patch.setattr(sys.modules["ascendkit.asc.jit"], "portability_of", lambda *_: ((), ()))
            patch.setattr(queues._Signal, "send", self._noted(queues._Signal.send))
            wrappers = {}
            for owner, names, wrap in (
                (asc, FLAG_CALLS + OTHER_CALLS, self._noted),
                (asc.TQueBind, QUEUE_CALLS, self._removable),
            ):
                for name in names:
                    original = getattr(owner, name)
                    wrappers[original] = wrap(original)
                    patch.setattr(owner, name, wrappers[original])
            _redirect_cpp(patch, wrappers)
            yield

    def _noted(self, function):
        def call(*args, **kwargs):
            core, name = RUNNING_CORE.get(), function.__name__
            named = [*args, *kwargs.values()][:2] if name in FLAG_CALLS else []
            flag = ", ".join(getattr(each, "name", None) or str(int(each)) for each in named)
            name = f"the flag of {core.api.name}" if name == "send" else name
            this, first = Call(_kernel_lines(), name, flag), core.issued
            function(*args, **kwargs)
            for serial in range(first, core.issued):
                self.recordings[-1].calls[core.id.slot, serial] = this

        return call

    def _removable(self, method):
        def call(queue, *args, **kwargs):
            this = Call(_kernel_lines(), method.__name__)
            caller = sys._getframe(1).f_code.co_filename
            if is_internal(caller) and not caller.startswith(CPP_FOLDER):
                return method(queue, *args, **kwargs)
            # Without the call, the kernel would go on with the tensor that it had before.
            stale = self._last_tensor.get(queue)
            if stale is not None:
                self.queue_calls[this] = None
                if this == self._removed:
                    return stale
            result = method(queue, *args, **kwargs)
            if this.name == "alloc_tensor":
                self._last_tensor[queue] = result
            return result

        return call


def _redirect_cpp(patch, wrappers):
    """A child's calls are bound to their functions once, so each launch gets a new child."""
    compile_call = registry.compile_call

    def redirected(declared, signature):
        target = registry.target_of(declared)
        return compile_call(replace(declared, target=wrappers.get(target, target)), signature)

    @contextmanager
    def own_server(self, instance):
        server = library._Server(self._build(instance), self._auto_sync)
        try:
            yield server
        finally:
            server.close()

    patch.setattr(registry, "compile_call", redirected)
    patch.setattr(calls, "declared_call", calls.declared_call.__wrapped__)
    patch.setattr(library.Library, "_server", own_server)


def _kernel_lines():
    core = RUNNING_CORE.get()
    if isinstance(core.front_end, Cpp):
        return (core.site, *core.site.callers[:1])
    lines, frame = [], sys._getframe(2)
    while frame is not None and len(lines) < 2:
        file = frame.f_code.co_filename
        if file != __file__ and not is_internal(file):
            lines.append((file, frame.f_lineno))
        frame = frame.f_back
    return tuple(lines)


def _event(spec, instruction):
    kind, pipe = instruction.op.kind, instruction.pipe
    vector_in_order = spec.auto_sync or spec.part.name.startswith("950")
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

    A step is redundant if, in every case that runs it, the brute-force detector agrees that its
    removal lets no two accesses race. If that finds two, the verdict is "MISSED". A step that
    one case has shown to be needed is not tried again, so put the quickest cases first.
    """
    verdicts = {}
    for program, part in cases:
        intact = Run(program, part)
        assert intact.error is None, intact.error
        for call in intact.queue_calls:
            if verdicts.get((call,), "MISSED") == "MISSED":
                error = Run(program, part, call).error
                verdicts[call,] = error.code if error else "MISSED"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Uninitialized, "read", lambda *_: None)  # No flag changes its verdict.
            assert intact.verdict_without(()) == "redundant"
            for step in intact.flag_steps():
                if verdicts.get(step, "redundant") == "redundant":
                    verdicts[step] = intact.verdict_without(step)
    return {" + ".join(sorted(map(str, step))): verdict for step, verdict in verdicts.items()}
