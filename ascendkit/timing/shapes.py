"""Instructions with their addresses taken out: all that pricing them needs to know."""

from typing import NamedTuple

from ascendkit.hardware.banks import Banks
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.throughput import FULL_RATE, VectorRate
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES, Pipe, Space
from ascendkit.machine.instruction import (
    CubeWork,
    Instruction,
    Kind,
    Operation,
    RegisterWork,
    VectorWork,
)
from ascendkit.machine.memory import Region
from ascendkit.timing.conflicts import PERIOD, BankUse, Operand, bank_use
from ascendkit.timing.footprints import Footprint, footprint_of
from ascendkit.timing.result import Route, Step


class Signal(NamedTuple):
    crosses_cores: bool


class ScalarWork(NamedTuple):
    price: Routine | float
    visits_gm: bool
    """Whether it goes past the data cache."""


class LocalCopy(NamedTuple):
    target: Space
    elements: int
    targets: int
    """How many cores' memories it fills side by side."""


class GmCopy(NamedTuple):
    footprint: Footprint
    writes: bool
    bypasses_l2: bool
    atomic: bool


class VectorRepeats(NamedTuple):
    repeats: int
    peak: float
    """The cycles of a repeat that meets no conflict."""
    banks: BankUse
    dependent: bool
    """Whether it needs the result of the vector instruction before it."""


class Shape(NamedTuple):
    """`step` holds what is known before pricing, and `work` the rest."""

    step: Step
    work: Signal | ScalarWork | LocalCopy | GmCopy | VectorRepeats | RegisterWork | CubeWork


def plain_step(instruction: Instruction) -> Step:
    return Step(instruction.op.name, instruction.op.kind, instruction.pipe)


def _route(instruction: Instruction) -> Route | None:
    if not instruction.reads:
        return None
    return instruction.reads[0].memory.space, instruction.writes[0].memory.space


def local_copy(instruction: Instruction) -> Shape:
    target = instruction.writes[0]
    written = [r for r in instruction.writes if r.memory.space is target.memory.space]
    nbytes = sum(region.nbytes for region in written)
    targets = len({region.memory.owner for region in written})
    step = plain_step(instruction)._replace(route=_route(instruction), nbytes=nbytes)
    return Shape(step, LocalCopy(target.memory.space, nbytes // target.dtype.itemsize, targets))


def gm_copy(instruction: Instruction, regions: list[Region], writes: bool) -> Shape:
    footprint = footprint_of(regions)
    step = plain_step(instruction)._replace(
        route=_route(instruction),
        nbytes=footprint.nbytes,
        burst_bytes=footprint.nbytes // max(1, footprint.bursts),
        unaligned=footprint.straddles,
    )
    atomic = instruction.atomic is not None
    return Shape(step, GmCopy(footprint, writes, instruction.bypass_l2, atomic))


def vector(instruction: Instruction, banks: Banks, dependent: bool) -> Shape:
    """A vector instruction, or a copy within UB, which the Vector unit also does."""
    op = instruction.op
    rate = op.price or (FULL_RATE if op.kind is Kind.COPY else None)
    if not isinstance(rate, VectorRate):
        raise _unpriced(op, "a VectorRate")
    regions = instruction.writes + instruction.reads
    work = instruction.work
    if not isinstance(work, VectorWork):
        work = _implied_work(regions)
    repeats = max(1, int(work.repeats))
    operands: dict[object, Operand] = {}
    for position, region in enumerate(regions):
        blocks = max(1, min(BLOCKS_PER_REPEAT, ceil_div(region.nbytes, repeats * BLOCK_BYTES)))
        strides = work.strides[position] if position < len(work.strides) else (1, blocks)
        first = region.start // BLOCK_BYTES & banks.block_mask
        # Sources that coincide are read once.
        identity = position if position < len(instruction.writes) else (region.start, strides)
        operands[identity] = Operand(first, blocks, *strides)
    placed, targets = tuple(operands.values()), len(instruction.writes)
    use = bank_use(banks, placed[:targets], placed[targets:], min(repeats, PERIOD))
    if op.kind is Kind.COPY:
        step = Step(op.name, op.kind, instruction.pipe, _route(instruction), regions[0].nbytes)
    else:
        lanes = max((region.nbytes // region.dtype.itemsize for region in regions), default=0)
        flops = min(lanes, repeats * REPEAT_BYTES // work.dtype.itemsize)
        step = Step(op.name, op.kind, instruction.pipe, flops=flops)
    peak = rate.cycles_per_repeat(work.dtype.itemsize)
    return Shape(step, VectorRepeats(repeats, peak, use, dependent))


def registers(instruction: Instruction) -> Shape:
    work: RegisterWork = instruction.work
    step = plain_step(instruction)._replace(
        flops=work.lanes,
        ideal_cycles=work.ideal_cycles,
        conflict_cycles=work.conflict_cycles,
        conflict=work.conflict,
    )
    return Shape(step, work)


def _implied_work(regions: tuple[Region, ...]) -> VectorWork:
    largest = max(regions, key=lambda region: region.nbytes)
    strides = []
    for region in regions:
        by_block = region.dims and region.run_bytes <= BLOCK_BYTES
        stride = region.dims[-1][1] // BLOCK_BYTES if by_block else 1
        strides.append((stride, BLOCKS_PER_REPEAT * stride))
    return VectorWork(ceil_div(largest.nbytes, REPEAT_BYTES), largest.dtype, tuple(strides))


def scalar(instruction: Instruction, visits_gm: bool) -> Shape:
    price = instruction.op.price
    if not isinstance(price, Routine | float):
        raise _unpriced(instruction.op, "a Routine or a Constant")
    messages = int(price is Routine.MESSAGE_SEND)
    step = Step(instruction.op.name, Kind.SCALAR, Pipe.S, messages=messages)
    return Shape(step, ScalarWork(price, visits_gm))


def _unpriced(op: Operation, price: str) -> NotImplementedError:
    return NotImplementedError(f"{op.name} cannot be timed: its Operation needs {price} as `price`")
