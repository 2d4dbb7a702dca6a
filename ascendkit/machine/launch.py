"""One launch: its cores, run in turn until each has finished or none can move."""

import contextvars
import gc
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from greenlet import getcurrent, greenlet

from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE, Part
from ascendkit.hardware.units import CoreKind
from ascendkit.machine.core import RUNNING_CORE, Core, LaunchStopped
from ascendkit.machine.findings import FindingLog, Site
from ascendkit.machine.flags import Channel
from ascendkit.machine.instruction import CoreId, Instruction, Reader
from ascendkit.machine.memory import Buffer
from ascendkit.machine.values import Values

DEFAULT_LOOP_LIMIT = 1_000_000
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@dataclass(frozen=True)
class LaunchSpec:
    """What to run, and under which settings."""

    kernel: str
    site: Site
    part: Part
    blocks: int
    cubes_per_block: int
    vectors_per_block: int
    arguments: tuple[Buffer, ...] = ()
    signals_between_cores: bool = True
    """Whether the device would start the unit that carries flags between cores."""
    auto_sync: bool = True
    insert_sync: bool = False
    checked: bool = True
    timing_only: bool = False
    loop_limit: int = DEFAULT_LOOP_LIMIT

    @property
    def mixed(self) -> bool:
        return self.cubes_per_block > 0 and self.vectors_per_block > 0

    def core_ids(self) -> list[CoreId]:
        ids: list[CoreId] = []
        for block in range(self.blocks):
            if self.cubes_per_block:
                ids.append(CoreId(len(ids), CoreKind.AIC, block, block, 0))
            group = block if self.mixed else block // VECTOR_CORES_PER_CUBE
            for sub_block in range(self.vectors_per_block):
                block_idx = block * self.vectors_per_block + sub_block
                ids.append(CoreId(len(ids), CoreKind.AIV, block_idx, group, sub_block))
        return ids


class Launch:
    """Owns all the state of one kernel launch. The order in which cores run is fixed."""

    def __init__(self, spec: LaunchSpec) -> None:
        self.spec = spec
        self.part = spec.part
        self.findings = FindingLog()
        self.readers: list[Callable[[Instruction], None]] = []
        self.flag_readers: list[Callable[[Instruction], None]] = []
        """The readers to which a set or a wait matters."""
        self._values: list[Values] = []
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
        self.readers = [reader.read for reader in readers]
        self._values = [reader for reader in readers if isinstance(reader, Values)]
        self.flag_readers = [reader.read for reader in readers if reader not in self._values]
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
                self.update_memories()
                # Readers refer to the launch, and outside that cycle they are freed at once.
                self.readers = self.flag_readers = []

    def update_memories(self) -> None:
        """Make every memory hold what the instructions that have retired wrote."""
        for values in self._values:
            values.catch_up()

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
