"""Keeps a launch's instructions, at 12 bytes each, until they can be replayed in time order.

The machine runs one core after another, so what a copy had to share is known only at the end.
"""

from array import array
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from struct import pack

from ascendkit.hardware.architectures import DATA_CACHE_LINE
from ascendkit.hardware.speeds import DATA_CACHE_BYTES, LINE_BYTES, speeds_of
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.machine.instruction import CLEAN_CACHE, CoreId, Instruction, Kind, RegisterWork
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.machine.memory import Region
from ascendkit.timing import shapes
from ascendkit.timing.result import Step
from ascendkit.timing.shapes import Shape, Signal

NEVER_RAN = 0
"""The shape of an instruction that was still queued when the launch stopped."""

_CUBE, _SCALAR, _SET, _WAIT = Kind.CUBE, Kind.SCALAR, Kind.SET, Kind.WAIT
_BARRIER, _V, _GM = Kind.BARRIER, Pipe.V, Space.GM


@dataclass(slots=True)
class Program:
    """One core's instructions in program order."""

    core: CoreId
    shapes: "array[int]" = field(default_factory=lambda: array("i"))
    operands: "array[int]" = field(default_factory=lambda: array("q"))
    """A set's number; the set that a wait needs, or `~join`; a copy's first line in GM."""
    last_result: tuple[int, int] = (0, 0)
    """The bytes that the latest vector instruction wrote."""
    cached_lines: dict[int, None] = field(default_factory=dict)

    def store(self, serial: int, shapes: list[int], operands: list[int]) -> None:
        """Put instructions in their place, from `serial` on."""
        skipped = serial - len(self.shapes)
        if skipped > 0:
            self.shapes.extend([NEVER_RAN] * skipped)
            self.operands.extend([0] * skipped)
        # `pack` converts numbers several times as fast as `array` does.
        count = len(shapes)
        self.shapes[serial : serial + count] = array("i", pack(f"{count}i", *shapes))
        self.operands[serial : serial + count] = array("q", pack(f"{count}q", *operands))


class Stream:
    """The instructions of a launch, free of any constant that calibration may change."""

    def __init__(self, spec: LaunchSpec) -> None:
        self.part = spec.part
        self.programs = [Program(core) for core in spec.core_ids()]
        self.shapes = [Shape(Step("never ran", Kind.BARRIER, Pipe.S), Signal(False))]
        self.sets = 0
        self.joins: list[tuple[int, ...]] = []
        """The sets behind each wait that needs more than one."""
        self.gm_bytes = 0
        """How far into GM the copies reach."""
        self._known: dict[Hashable, int] = {}
        self._signals: list[dict[Hashable, int]] = [{} for _ in Pipe]
        self._banks = speeds_of(spec.part).banks
        self._bank_bits = self._banks.block_mask * BLOCK_BYTES

    def read(self, instructions: Sequence[Instruction]) -> None:
        signals = self._signals
        # Instructions that follow one another in one program are stored together.
        program, first, serial = self.programs[0], 0, 0
        core = None
        run_shapes: list[int] = []
        operands: list[int] = []
        for instruction in instructions:
            if instruction.serial != serial or instruction.core is not core:
                program.store(first, run_shapes, operands)
                run_shapes, operands = [], []
                core = instruction.core
                program = self.programs[core.slot]
                first = serial = instruction.serial
            op = instruction.op
            kind = op.kind
            operand = 0
            if kind is _WAIT:
                sources = instruction.sources
                operand = sources[0].timing if len(sources) == 1 else self._join(sources)
                shape = signals[instruction.pipe].get(op) or self._signal(instruction)
            elif kind is _SET:
                operand = instruction.timing = self.sets
                self.sets = operand + 1
                key = op if instruction.work is None else (op, "between cores")
                shape = signals[instruction.pipe].get(key) or self._signal(instruction, key)
            elif kind is _BARRIER:
                shape = signals[instruction.pipe].get(op) or self._signal(instruction)
            elif kind is _CUBE:
                shape = self._known.get((op, instruction.work)) or self._mmad(instruction)
            elif kind is _SCALAR:
                shape = self._scalar(instruction, program)
            elif instruction.pipe is _V:
                shape = self._vector(instruction, program)
            else:
                shape, operand = self._copy(instruction)
            run_shapes.append(shape)
            operands.append(operand)
            serial += 1
        program.store(first, run_shapes, operands)

    def close(self) -> None:
        """Let go of what only recording needs."""
        self._known.clear()
        self._signals.clear()

    def _add(self, key: Hashable, shape: Shape) -> int:
        number = self._known[key] = len(self.shapes)
        self.shapes.append(shape)
        return number

    def _signal(self, instruction: Instruction, key: Hashable = None) -> int:
        shape = Shape(shapes.plain_step(instruction), Signal(instruction.work is not None))
        number = self._signals[instruction.pipe][key or instruction.op] = len(self.shapes)
        self.shapes.append(shape)
        return number

    def _join(self, sources: tuple[Instruction, ...]) -> int:
        key = ("join", sources[0].timing)
        if key not in self._known:
            self._known[key] = ~len(self.joins)
            self.joins.append(tuple(source.timing for source in sources))
        return self._known[key]

    def _mmad(self, instruction: Instruction) -> int:
        shape = Shape(shapes.plain_step(instruction), instruction.work)
        return self._add((instruction.op, instruction.work), shape)

    def _scalar(self, instruction: Instruction, program: Program) -> int:
        visits_gm = instruction.op is CLEAN_CACHE or instruction.op.coherent
        cached = program.cached_lines
        if instruction.op is CLEAN_CACHE:
            cached.clear()
        for region in instruction.reads or instruction.writes:
            if region.memory.space is _GM and not instruction.op.coherent:
                line = (region.memory.address + region.start) // DATA_CACHE_LINE
                if line not in cached:
                    visits_gm = True
                    cached[line] = None
                    if len(cached) > DATA_CACHE_BYTES // DATA_CACHE_LINE:
                        del cached[next(iter(cached))]
        key = (instruction.op, visits_gm)
        return self._known.get(key) or self._add(key, shapes.scalar(instruction, visits_gm))

    def _vector(self, instruction: Instruction, program: Program) -> int:
        if type(instruction.work) is RegisterWork:
            known = instruction.op, instruction.work
            return self._known.get(known) or self._add(known, shapes.registers(instruction))
        start, end = program.last_result
        bank_bits = self._bank_bits
        dependent = False
        parts: list[object] = [instruction.op, instruction.work]
        previous = None
        for region in instruction.reads:
            first = region.start
            dependent = dependent or (first < end and start < region.end)
            parts += (first & bank_bits, region.end - first, region.dims, first == previous)
            previous = first
        for region in instruction.writes:
            first = region.start
            dependent = dependent or (first == start and start < end)
            parts += (first & bank_bits, region.end - first, region.dims)
            program.last_result = first, region.end
        key = (dependent, *parts)
        return self._known.get(key) or self._add(
            key, shapes.vector(instruction, self._banks, dependent)
        )

    def _copy(self, instruction: Instruction) -> tuple[int, int]:
        writes, reads = instruction.writes, instruction.reads
        space = writes[0].memory.space
        source = reads[0].memory.space if reads else None
        stores = space is _GM
        regions = writes if stores or source is not _GM else reads
        region = regions[0]
        start, end = region.start, region.end
        layout: Hashable = region.dims
        if len(regions) > 1 or type(region) is not Region:
            layout = tuple((r.start - start, r.end - r.start, r.nbytes) for r in regions)
        op, size = instruction.op, end - start
        key: Hashable
        if not stores and source is not _GM:
            key = (op, source, space, size, layout, region.dtype)
            return self._known.get(key) or self._add(key, shapes.local_copy(instruction)), 0
        in_gm = [region]
        if len(regions) > 1:
            in_gm = [other for other in regions if other.memory is region.memory]
            start, end = min(r.start for r in in_gm), max(r.end for r in in_gm)
        address = region.memory.address
        if address + end > self.gm_bytes:
            self.gm_bytes = address + end
        bypass, atomic = instruction.bypass_l2, instruction.atomic
        key = (op, source, space, size, layout, start % LINE_BYTES, bypass, atomic)
        shape = self._known.get(key) or self._add(key, shapes.gm_copy(instruction, in_gm, stores))
        return shape, (address + start) // LINE_BYTES
