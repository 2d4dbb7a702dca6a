"""Notes which buffers a profiled launch touches, which the cycle model does not keep."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, Pipe, Space
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Instruction, Kind, RegisterWork, VectorWork
from ascendkit.machine.memory import Buffer, PrivateMemory, Region

_MOST_SAMPLES_A_LINE = 64


class Extent(NamedTuple):
    """Where a buffer lies."""

    start: int
    end: int
    name: str


class Argument(NamedTuple):
    elements: int
    dtype: str
    read: bool
    written: bool


class Operand(NamedTuple):
    """The UB blocks that the first repeat of a vector instruction touches for one operand."""

    role: str
    buffer: str
    blocks: tuple[int, ...]


class Sample(NamedTuple):
    """One vector instruction's operands, and its place in the launch."""

    slot: int
    serial: int
    operands: tuple[Operand, ...]


class Footprints:
    """A reader of the instruction stream. After `finish` it holds none of the launch's memory."""

    def __init__(self, arguments: tuple[Buffer, ...]) -> None:
        self.buffers: defaultdict[Space, set[Extent]] = defaultdict(set)
        self.arguments: list[Argument] = []
        self.samples: defaultdict[Site, dict[object, Sample]] = defaultdict(dict)
        """For each line, a vector instruction for each placement of its operands."""
        self.targets: defaultdict[Site, set[tuple[Space, int]]] = defaultdict(set)
        """For each line that copies to an on-core memory, where those buffers start."""
        self.hf32 = False
        self._arguments = arguments
        self._read: dict[Buffer, Region] = {}
        self._written: dict[Buffer, Region] = {}

    def read(self, instructions: Sequence[Instruction]) -> None:
        for instruction in instructions:
            if instruction.op.kind < Kind.SET:
                self._add(instruction)

    def _add(self, instruction: Instruction) -> None:
        kind = instruction.op.kind
        for region in instruction.reads:
            self._read.setdefault(region.buffer, region)
        for region in instruction.writes:
            self._written.setdefault(region.buffer, region)
            if kind is Kind.COPY and region.memory.owner is not None:
                self.targets[instruction.site].add((region.memory.space, region.buffer.start))
        if instruction.pipe is Pipe.V:
            self._sample(instruction)
        elif kind is Kind.CUBE and getattr(instruction.work, "hf32", False):
            self.hf32 = True

    def finish(self) -> None:
        touched = self._written | self._read
        for buffer in touched:
            space = buffer.memory.space
            if space is not Space.GM and not isinstance(buffer.memory, PrivateMemory):
                self.buffers[space].add(Extent(buffer.start, buffer.end, buffer.name))
        for buffer in self._arguments:
            if buffer in touched:
                dtype = touched[buffer].dtype
                elements = (buffer.end - buffer.start) // dtype.itemsize
                uses = buffer in self._read, buffer in self._written
                self.arguments.append(Argument(elements, dtype.name, *uses))
        self._arguments, self._read, self._written = (), {}, {}

    def _sample(self, instruction: Instruction) -> None:
        samples = self.samples[instruction.site]
        if len(samples) >= _MOST_SAMPLES_A_LINE:
            return
        regions = instruction.writes + instruction.reads
        work = instruction.work
        key = (instruction.op, work, *[region.start for region in regions])
        if key in samples:
            return
        strides = work.strides if isinstance(work, VectorWork) else ()
        roles = ["dst"] * len(instruction.writes)
        roles += [f"src{number}" for number in range(len(instruction.reads))]
        operands = []
        for number, (role, region) in enumerate(zip(roles, regions, strict=True)):
            if region.memory.space is Space.REGISTERS:
                continue
            stride = BLOCK_BYTES * (strides[number][0] if number < len(strides) else 1)
            if isinstance(work, RegisterWork) and len(region.dims) == 2:
                stride = region.dims[1][1]
            blocks = {region.start + n * stride for n in range(BLOCKS_PER_REPEAT)}
            inside = tuple(sorted(block for block in blocks if block < region.end))
            operands.append(Operand(role, region.buffer.name, inside))
        samples[key] = Sample(instruction.core.slot, instruction.serial, tuple(operands))
