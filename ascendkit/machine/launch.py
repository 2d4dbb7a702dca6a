"""One launch: its cores, run in turn until each has finished or none can move."""

import contextvars
import gc
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from greenlet import getcurrent, greenlet

from ascendkit.machine.bursts import Bursts
from ascendkit.machine.core import RUNNING_CORE, Core, LaunchStopped
from ascendkit.machine.findings import FindingLog
from ascendkit.machine.flags import Channel
from ascendkit.machine.instruction import Instruction, Reader
from ascendkit.machine.launch_spec import LaunchSpec

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class Launch:
    """Owns all the state of one kernel launch. The order in which cores run is fixed."""

    def __init__(self, spec: LaunchSpec) -> None:
        self.spec = spec
        self.part = spec.part
        self.findings = FindingLog(spec.front_end.spell)
        self.bursts = Bursts(computes_values=not spec.timing_only)
        self.cores = [Core(self, identity) for identity in spec.core_ids()]
        self.channels: dict[Hashable, Channel] = {}
        self.shared: dict[Hashable, object] = {}
        """State that the language keeps for several cores at once."""
        self.stopped = False
        """Whether a finding ended the launch early."""
        self.blocked: set[int] = set()
        """Slots of the suspended cores. Any that remain after `run` are deadlocked."""
        self._ready = deque(range(len(self.cores)))

    def run(self, body: Callable[[Core], None], readers: Sequence[Reader]) -> None:
        """Run `body` on every core. An exception from it ends the launch and propagates."""
        self.bursts.readers = list(readers)
        self._scheduler = getcurrent()
        # Overflow and NaN are ordinary results on the device.
        with np.errstate(all="ignore"):
            tasks = [self._task(body, core) for core in self.cores]
            try:
                while self._ready:
                    tasks[self._ready.popleft()].switch()
            except LaunchStopped:
                self.stopped = True
            finally:
                for task in tasks:
                    if task:
                        task.throw()
                self.bursts.catch_up()
                # Readers refer to the launch, and outside that cycle they are freed at once.
                self.bursts.readers = []
                for core in self.cores:
                    core.close()

    def suspend(self, core: Core) -> None:
        """Leave `core` until a flag reaches it."""
        self.blocked.add(core.id.slot)
        self._scheduler.switch()

    def give_way(self, core: Core) -> None:
        """Let the other cores run, for a core that may be polling memory which they write."""
        self._ready.append(core.id.slot)
        self._scheduler.switch()
        core.drain()

    def send(self, channel: Channel, instruction: Instruction) -> None:
        release = channel.send(instruction)
        if release is None:
            return
        for slot, flag in channel.receivers:
            self.cores[slot].releases[flag].append(release)
            if slot in self.blocked:
                self.blocked.remove(slot)
                self._ready.append(slot)

    def _task(self, body: Callable[[Core], None], core: Core) -> greenlet:
        def run_core() -> None:
            RUNNING_CORE.set(core)
            body(core)
            while core.at_exit:
                core.at_exit.pop()()
            core.settle()

        task = greenlet(run_core)
        task.gr_context = contextvars.copy_context()
        return task


@contextmanager
def rare_collections() -> Iterator[None]:
    """Surrounds a launch's whole life. It makes little cyclic garbage until it ends, and looking
    for it would take a tenth of its time. Its state also stays young, and so is freed sooner."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS_BETWEEN_COLLECTIONS:  # Off, or another thread's launch did this.
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
