"""Random programs of flags, barriers and strided accesses, for both race detectors."""

import random
from collections import defaultdict, deque
from itertools import product
from typing import NamedTuple

import numpy as np

from ascendkit.check import Checker
from ascendkit.hardware.parts import find_part
from ascendkit.hardware.units import PIPES_OF, Pipe, Space
from ascendkit.machine.findings import Site
from ascendkit.machine.flags import Channel, CrossCoreFlag, PipeFlag
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.launch import Launch
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.machine.memory import Buffer, Memory, Region, ScatteredRegion
from tests.check.brute_force import Access, Event, races

SIZE = 256
BUFFERS = ((0, 96), (96, 192), (64, 128), (192, 256), (0, 256))
"""Some overlap, as tensors that are placed by address may."""
TOUCH = Operation("touch", Kind.COPY)
BYTE = np.dtype(np.uint8)


class Touch(NamedTuple):
    owner: int | None
    """The core whose memory it is in; None for GM."""
    buffer: tuple
    start: int
    length: int
    dims: tuple
    scattered: bool
    write: bool

    def offsets(self):
        starts = [self.start]
        for count, stride in (*self.dims, (self.length, 1)):
            starts = [start + i * stride for start in starts for i in range(count)]
        return starts


class Step(NamedTuple):
    line: int
    core: int
    kind: str
    pipe: Pipe
    flag: object = None
    touches: tuple = ()
    atomic: bool = False


class Program(NamedTuple):
    spec: LaunchSpec
    steps: list
    channels: dict
    """For each cross-core flag, its senders and receivers."""


def random_program(seed, length=60, sync_share=None):
    """A program that cannot deadlock, because the order of its steps is one way to run it."""
    rng = random.Random(seed)
    cubes, vectors, blocks = rng.choice([(0, 1, 1), (1, 0, 1), (0, 1, 3), (1, 2, 1), (1, 1, 2)])
    part = find_part(rng.choice(["910B3", "950PR"]))
    spec = LaunchSpec("random", Site("", 0), part, blocks, cubes, vectors, auto_sync=False)
    cores = spec.core_ids()
    slots = range(len(cores))
    channels = {
        CrossCoreFlag(i, "test"): [rng.sample(slots, rng.randint(1, len(slots))) for _ in "sr"]
        for i in range(3)
    }
    sync_share = sync_share or rng.choice([0.3, 0.6, 0.8])
    steps, waits = [], []

    def add(*fields, **more):
        steps.append(Step(len(steps) + 1, *fields, **more))

    def pipe_of(slot):
        return rng.choice(PIPES_OF[cores[slot].kind])

    # A flag keeps to one pipe at each end, or which set meets which wait would vary.
    ends = {key: pipe_of(key[1]) for key in product(["set", "wait"], slots, channels)}
    while len(steps) < length or waits:
        core, choice = rng.choice(slots), rng.random()
        pipe = pipe_of(core)
        if waits and (len(steps) >= length or rng.random() < 0.45):
            add(*waits.pop(0 if rng.random() < 0.5 else -1))
        elif rng.random() > sync_share:
            # No instruction has two operands in GM.
            owners = [rng.choice([core, core, None, None, rng.choice(slots)]), core]
            touches = tuple(_random_touch(rng, owner) for owner in owners[: rng.randint(1, 2)])
            add(core, "touch", pipe, touches=touches, atomic=choice < 0.2)
        elif choice < 0.15 and pipe is not Pipe.S:
            add(core, "barrier", pipe)
        elif choice < 0.45 and len(cores) > 1:
            flag = rng.choice(list(channels))
            senders, receivers = channels[flag]
            for slot in senders:
                add(slot, "set", ends["set", slot, flag], flag)
            waits += [(slot, "wait", ends["wait", slot, flag], flag) for slot in receivers]
        else:
            flag = PipeFlag(pipe, pipe_of(core), rng.randrange(2), "test")
            add(core, "set", pipe, flag)
            waits.append((core, "wait", flag.target, flag))
    return Program(spec, steps, channels)


def _random_touch(rng, owner):
    low, high = buffer = (0, SIZE) if owner is None else rng.choice(BUFFERS)
    while True:
        unit = rng.choice([1, 4, 8])
        axes = range(rng.choice([0, 0, 1, 1, 2]))
        dims = tuple((rng.randint(1, 4), unit * rng.randint(0, 8)) for _ in axes)
        start = low + unit * rng.randrange((high - low) // unit)
        scattered, write = rng.random() < 0.1, rng.random() < 0.5
        touch = Touch(owner, buffer, start, unit * rng.randint(1, 4), dims, scattered, write)
        if max(touch.offsets()) < high:
            return touch


def checked_races(program):
    """The pairs of lines that the checker reports."""
    launch = Launch(program.spec)
    shared = Memory(Space.GM, np.zeros(SIZE, np.uint8), None)
    memories = {None: shared} | {
        core.id.slot: Memory(Space.UB, np.zeros(SIZE, np.uint8), core.id.slot)
        for core in launch.cores
    }
    buffers = {
        (owner, span): Buffer(memory, *span, "buffer")
        for owner, memory in memories.items()
        for span in BUFFERS
    }
    for flag, (senders, receivers) in program.channels.items():
        launch.channels[flag] = Channel(senders, [(slot, flag) for slot in receivers])

    def region(touch):
        buffer = buffers[touch.owner, touch.buffer]
        if touch.scattered:
            return ScatteredRegion(buffer, np.array(touch.offsets()), BYTE)
        return Region(buffer, touch.start, BYTE, touch.length, touch.dims)

    def body(core):
        for step in program.steps:
            if step.core != core.id.slot:
                continue
            core.site = Site("random", step.line)
            if step.kind == "set":
                core.set_flag(step.pipe, step.flag, launch.channels.get(step.flag))
            elif step.kind == "wait":
                core.wait_flag(step.pipe, step.flag)
            elif step.kind == "barrier":
                core.barrier(step.pipe)
            else:
                writes = tuple(region(touch) for touch in step.touches if touch.write)
                reads = tuple(region(touch) for touch in step.touches if not touch.write)
                atomic = np.add if step.atomic else None
                core.issue(Instruction(TOUCH, step.pipe, writes, reads, atomic=atomic))

    launch.run(body, [Checker(launch)])
    assert not launch.blocked
    found = [finding for finding in launch.findings.collected() if finding.code == "race"]
    return {tuple(sorted((race.line, race.notes[0].site.line))) for race in found}


def brute_force_races(program):
    """The pairs of lines that really race."""
    in_order = {Pipe.S, Pipe.V} if program.spec.part.name == "950PR" else {Pipe.S}
    signals = defaultdict(deque)
    events = []
    for step in program.steps:
        senders, receivers = program.channels.get(step.flag, ([step.core], [step.core]))
        sets = ()
        if step.kind == "set":
            for receiver in receivers:
                signals[step.flag, step.core, receiver].append((step.core, step.line))
        elif step.kind == "wait":
            sets = tuple(signals[step.flag, sender, step.core].popleft() for sender in senders)
        accesses = []
        for touch in step.touches:
            adds = step.atomic and touch.write and touch.owner is None
            accesses.append(Access(touch.owner, touch.offsets(), 1, touch.write, adds or None))
        drains = step.kind == "barrier" or step.pipe in in_order
        events.append(Event(step.core, step.line, step.pipe, sets, drains, tuple(accesses)))
    return {(first.serial, second.serial) for first, second in races(events)}
