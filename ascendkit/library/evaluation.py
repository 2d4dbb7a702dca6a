"""Runs a formula on a call's operands, in rounds."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES
from ascendkit.isa.dtypes import DataType, float32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.isa.vector import fills
from ascendkit.library.calls import Call
from ascendkit.library.expressions import Formula, Kind, Lanes, Program, record
from ascendkit.library.rounds import (
    LANES,
    MOST_ROWS,
    PER_BLOCK,
    Round,
    Shape,
    copy,
    from_blocks,
    to_blocks,
)

_MOST_ELEMENTS = 8192
"""In one round, unless a row is longer. It bounds the private memory."""


@dataclass(frozen=True)
class PerRow:
    """One number for each row: side by side, or each filling a block."""

    tensor: LocalTensor | None
    in_blocks: bool = False


@dataclass(frozen=True)
class PerColumn:
    """One row that every row of the matrix is combined with."""

    tensor: LocalTensor | None


@dataclass(frozen=True)
class Table:
    """A tensor from which the formula fetches elements."""

    tensor: LocalTensor


@dataclass(frozen=True)
class Bits:
    """One bit for each element, as `choose` takes them."""

    tensor: LocalTensor


Output = LocalTensor | PerRow | None


class Matrix(NamedTuple):
    """`rows` rows, `pitch` elements apart, of which `length` count."""

    rows: int
    pitch: int
    length: int
    split: int = MOST_ROWS
    """The rows of one round, by the tiling."""


class _Placed(NamedTuple):
    tensor: LocalTensor
    shape: Shape
    per_element: int = 1
    """How many of the round's elements share one of the tensor's."""

    def part(self, round: Round) -> LocalTensor:
        if self.shape is Shape.FULL:
            return self.tensor[round.start // self.per_element :]
        if self.shape is Shape.ROW:
            return self.tensor[round.start // round.pitch * PER_BLOCK :]
        return self.tensor


def _same(x: Lanes) -> Lanes:
    return x


def converted(call: Call, src: LocalTensor, dtype: DataType, count: int) -> LocalTensor:
    """A private copy of `count` elements, in `dtype`."""
    dst = call.private.tensor(dtype, count)
    convert(call, dst, src, count)
    return dst


def convert(call: Call, dst: LocalTensor, src: LocalTensor, count: int) -> None:
    elementwise(call, _same, dst, count, src, widen=False)


def _loaded(call: Call, operand: object, matrix: Matrix) -> _Placed | None:
    if isinstance(operand, LocalTensor):
        return _Placed(operand, Shape.FULL)
    if isinstance(operand, Bits):
        return _Placed(operand.tensor, Shape.FULL, 8)
    if isinstance(operand, Table):
        return _Placed(operand.tensor, Shape.TABLE)
    if isinstance(operand, PerColumn) and (row := operand.tensor) is not None:
        if matrix.length == matrix.pitch:
            return _Placed(row, Shape.COLUMN)
        padded = call.private.tensor(row.dtype, matrix.pitch)
        call.step(fills.duplicate, padded, 0, matrix.pitch)
        copy(call, padded, row, matrix.length)
        return _Placed(padded, Shape.COLUMN)
    if isinstance(operand, PerRow) and (numbers := operand.tensor) is not None:
        if operand.in_blocks and numbers.dtype is float32:
            return _Placed(numbers, Shape.ROW)
        if operand.in_blocks:
            numbers = from_blocks(call, numbers, matrix.rows)
        wide = converted(call, numbers, float32, matrix.rows)
        return _Placed(to_blocks(call, wide, matrix.rows), Shape.ROW)
    return None


def _target(call: Call, output: Output, rows: int) -> _Placed | None:
    if isinstance(output, LocalTensor):
        return _Placed(output, Shape.FULL)
    if output is None or output.tensor is None:
        return None
    if output.in_blocks and output.tensor.dtype is float32:
        return _Placed(output.tensor, Shape.ROW)
    return _Placed(call.private.tensor(float32, rows * PER_BLOCK), Shape.ROW)


def _store(call: Call, output: PerRow, blocks: LocalTensor, rows: int) -> None:
    dst, packed = output.tensor, from_blocks(call, blocks, rows)
    assert dst is not None
    if output.in_blocks:
        filled = to_blocks(call, converted(call, packed, dst.dtype, rows), rows)
        copy(call, dst, filled, rows * BLOCK_BYTES // dst.dtype.itemsize)
    else:
        convert(call, dst, packed, rows)


def _argument(operand: object, placed: _Placed | None) -> Hashable:
    if placed is not None:
        return Kind(placed.tensor.dtype, placed.shape)
    if isinstance(operand, PerRow | PerColumn):
        return None
    return operand.value if isinstance(operand, Scalar) else operand


def _slots(call: Call, program: Program, largest: Round) -> dict[Lanes, LocalTensor]:
    widest = max((step.dtype.itemsize for step in program.steps), default=0)
    whole = Round(call, round_up(largest.rows, BLOCKS_PER_REPEAT), 0, 0)
    memory = {}
    for slot in dict.fromkeys(program.slots.values()):
        size = (whole if slot[0] is Shape.ROW else largest).size(slot[0])
        memory[slot] = call.private.tensor(float32, -(-round_up(size, REPEAT_BYTES) * widest // 4))
    return {step: memory[slot].reinterpret_cast(step.dtype) for step, slot in program.slots.items()}


def _run(
    call: Call,
    formula: Formula,
    outputs: Sequence[Output],
    operands: Sequence[object],
    matrix: Matrix,
    rounds: Iterable[Round],
    widen: bool,
) -> None:
    mark = call.private.used
    sources = [_loaded(call, operand, matrix) for operand in operands]
    targets = [_target(call, output, matrix.rows) for output in outputs]
    results = tuple(each and Kind(each.tensor.dtype, each.shape) for each in targets)
    program = record(formula, results, widen, *map(_argument, operands, sources))
    stores = [(v, t) for v, t in zip(program.outputs, targets, strict=False) if v and t]
    held: dict[Lanes, LocalTensor] = {}
    for round in rounds:
        held = held or _slots(call, program, round)
        for value, source in zip(program.inputs, sources, strict=True):
            if value and source:
                held[value] = source.part(round)
        _run_round(round, program, held, stores)
    for output, value, target in zip(outputs, program.outputs, targets, strict=False):
        if isinstance(output, PerRow) and value and target and target.tensor is not output.tensor:
            _store(call, output, target.tensor, matrix.rows)
    call.private.used = mark


def _run_round(
    round: Round,
    program: Program,
    held: dict[Lanes, LocalTensor],
    stores: Sequence[tuple[Lanes, _Placed]],
) -> None:
    mark = round.call.private.used
    first, place = stores[0]
    # Only the last step may write to a destination, which may be one of the sources.
    direct = bool(program.steps) and first is program.steps[-1] and first.shape is Shape.FULL
    if direct:
        held[first] = place.part(round)
    for step in program.steps:
        assert step.method is not None
        operands = [held[each] if type(each) is Lanes else each for each in step.operands]
        step.method(round, held[step], *operands)
        round.call.private.used = mark
    for value, target in stores[direct:]:
        round.copy(target.part(round), value.shape, held[value])


def elementwise(
    call: Call,
    formula: Formula,
    dst: LocalTensor | Sequence[LocalTensor],
    count: int,
    *operands: object,
    widen: bool = True,
) -> None:
    """Store `formula` of `count` elements, in pieces as long as the scratch space allows."""
    piece = min(round_up(int(count * call.share) or 1, LANES), _MOST_ELEMENTS)
    rounds = (
        Round(call, 1, min(piece, count - start), 0, start) for start in range(0, count, piece)
    )
    outputs = (dst,) if isinstance(dst, LocalTensor) else dst
    _run(call, formula, outputs, operands, Matrix(1, count, count), rounds, widen)


def by_rows(
    call: Call,
    formula: Formula,
    outputs: Sequence[Output],
    matrix: Matrix,
    *operands: object,
    widen: bool = True,
) -> None:
    """Store `formula` of a matrix, whose rows it may reduce and broadcast to."""
    rows, pitch, length, split = matrix
    split = min(split, MOST_ROWS, _MOST_ELEMENTS // pitch) or 1
    rounds = (
        Round(call, min(split, rows - row), pitch, length, row * pitch)
        for row in range(0, rows, split)
    )
    _run(call, formula, outputs, operands, matrix, rounds, widen)
