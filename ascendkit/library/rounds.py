"""The instructions by which one step of a formula is done on some rows of a matrix."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES, Pipe
from ascendkit.isa.dtypes import float16, float32, int16, uint8, uint32
from ascendkit.isa.enums import CMPMODE, ReduceOrder, SelMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import arithmetic, comparisons, fills, gathers, reductions, selection
from ascendkit.isa.vector.params import BinaryRepeatParams
from ascendkit.library.calls import Call

Basic = Callable[..., object]

LANES = REPEAT_BYTES // float32.itemsize
PER_BLOCK = BLOCK_BYTES // float32.itemsize
MOST_ROWS = 240
"""The most repeats of one instruction that leave the next one's operands on the grid."""
_LONGEST_STRIDE = 255
_DENSE = BLOCKS_PER_REPEAT
_largest = partial(reductions.whole_reduce_max, order=ReduceOrder.ORDER_ONLY_VALUE)
_smallest = partial(reductions.whole_reduce_min, order=ReduceOrder.ORDER_ONLY_VALUE)
_REDUCTIONS: dict[Basic, tuple[Basic, float]] = {
    arithmetic.add: (reductions.whole_reduce_sum, 0),
    arithmetic.max: (_largest, -math.inf),
    arithmetic.min: (_smallest, math.inf),
}


class Shape(Enum):
    FULL = auto()
    ROW = auto()
    """One number for each row, filling a block."""
    COLUMN = auto()
    """One row that all share."""
    TABLE = auto()
    """A tensor that is only read by `fetch`."""


def as_float(tensor: LocalTensor) -> LocalTensor:
    """The same bits, in a type that every architecture can move and select."""
    return tensor.reinterpret_cast(
        {2: float16, 4: float32}.get(tensor.dtype.itemsize, tensor.dtype)
    )


def copy(call: Call, dst: LocalTensor, src: LocalTensor, count: int) -> None:
    """Copy exactly `count` elements, bit for bit."""
    size = count * src.dtype.itemsize
    if size % 2 == 0:
        dst, src, count = dst.reinterpret_cast(int16), src.reinterpret_cast(int16), size // 2
    call.step(arithmetic.bitwise_or, dst, src, src, count)


def count_up(call: Call, dst: LocalTensor, first: int, count: int) -> None:
    """Store `first + i`, doubling the part that is done in each step."""
    done = min(count, BLOCK_BYTES // dst.dtype.itemsize)
    if not call.core.architecture.library_uses_registers:  # The Scalar unit stores the first block.
        call.core.order(Pipe.V, Pipe.S, "library")
    call.step(fills.create_vec_index, dst, first, done)
    while done < count:
        call.step(arithmetic.adds, dst[done:], dst, done, min(done, count - done))
        done *= 2


def to_blocks(call: Call, packed: LocalTensor, count: int) -> LocalTensor:
    """A block filled with each of `count` elements. `packed` is read in whole eights."""
    per_block = BLOCK_BYTES // packed.dtype.itemsize
    blocks = call.private.tensor(packed.dtype, round_up(count, _DENSE) * per_block)
    for first in range(0, count, MOST_ROWS * _DENSE):
        repeats = min(ceil_div(count - first, _DENSE), MOST_ROWS)
        params = fills.BrcbRepeatParams()
        call.step(fills.brcb, blocks[first * per_block :], packed[first:], repeats, params)
    return blocks


def from_blocks(call: Call, blocks: LocalTensor, count: int) -> LocalTensor:
    """The first element of each of `count` blocks."""
    per_block = BLOCK_BYTES // blocks.dtype.itemsize
    packed = call.private.tensor(blocks.dtype, count)
    for first in range(0, count, MOST_ROWS):
        repeats = min(count - first, MOST_ROWS)
        call.step(_largest, packed[first:], blocks[first * per_block :], 1, repeats, 1, 1, 1)
    return packed


@dataclass(slots=True)
class Round:
    """`rows` rows, `pitch` elements apart, of which `length` count in a reduction."""

    call: Call
    rows: int
    pitch: int
    length: int
    start: int = 0
    """The index of its first element in the whole tensor."""

    def size(self, shape: Shape) -> int:
        if shape is Shape.ROW:
            return self.rows * PER_BLOCK
        return self.pitch if shape is Shape.COLUMN else self.rows * self.pitch

    def map(self, dst: LocalTensor, shape: Shape, instruction: Basic, *operands: object) -> None:
        self.call.step(instruction, dst, *operands, self.size(shape))

    def copy(self, dst: LocalTensor, shape: Shape, src: LocalTensor) -> None:
        copy(self.call, dst, src, self.size(shape))

    def count_up(self, dst: LocalTensor) -> None:
        count_up(self.call, dst, self.start, self.size(Shape.FULL))

    def fetch(self, dst: LocalTensor, table: LocalTensor, offsets: LocalTensor) -> None:
        operands = as_float(table), offsets.reinterpret_cast(uint32), 0
        self.map(as_float(dst), Shape.FULL, gathers.gather, *operands)

    def compare(
        self,
        bits: LocalTensor,
        shape: Shape,
        left: LocalTensor,
        right: LocalTensor | float,
        mode: CMPMODE,
    ) -> None:
        two = isinstance(right, LocalTensor)
        count = round_up(self.size(shape), REPEAT_BYTES // left.dtype.itemsize)
        instruction: Basic = comparisons.compare if two else comparisons.compare_scalar
        self.call.step(instruction, bits, left, right, mode, count)

    def select(
        self,
        dst: LocalTensor,
        shape: Shape,
        bits: LocalTensor,
        chosen: LocalTensor,
        otherwise: LocalTensor | float,
    ) -> None:
        mode = SelMode.VSEL_TENSOR_SCALAR_MODE
        if isinstance(otherwise, LocalTensor):
            mode = SelMode.VSEL_TENSOR_TENSOR_MODE
            dst, chosen, otherwise = as_float(dst), as_float(chosen), as_float(otherwise)
        self.map(
            dst, shape, selection.select, bits.reinterpret_cast(uint8), chosen, otherwise, mode
        )

    def multiply_add(
        self, dst: LocalTensor, shape: Shape, addend: LocalTensor, *factors: LocalTensor
    ) -> None:
        total = self.call.private.tensor(dst.dtype, self.size(shape))
        self.copy(total, shape, addend)
        self.map(total, shape, arithmetic.mul_add_dst, *factors)
        self.copy(dst, shape, total)

    def combine(
        self,
        dst: LocalTensor,
        shapes: tuple[Shape, Shape],
        instruction: Basic,
        *sources: LocalTensor,
    ) -> None:
        """A binary instruction whose sources are broadcast to the full shape."""
        per_block = BLOCK_BYTES // dst.dtype.itemsize
        along = self.pitch // per_block
        for row, column, lanes, repeats, down in self._sweep(self.pitch, per_block):
            starts = {
                Shape.FULL: row * self.pitch + column,
                Shape.ROW: row * per_block,
                Shape.COLUMN: column,
            }
            strides = {
                Shape.FULL: along if down else _DENSE,
                Shape.ROW: int(down),
                Shape.COLUMN: 0 if down else _DENSE,
            }
            params = BinaryRepeatParams(
                1,
                *(int(shape is not Shape.ROW) for shape in shapes),
                *(strides[shape] for shape in (Shape.FULL, *shapes)),
            )
            operands = (src[starts[shape] :] for src, shape in zip(sources, shapes, strict=True))
            self.call.step(
                instruction, dst[starts[Shape.FULL] :], *operands, lanes, repeats, params
            )

    def reduce(self, dst: LocalTensor, src: LocalTensor, combine: Basic) -> None:
        """Fold each row into one repeat with `combine`, and that repeat into one number."""
        call, (finish, neutral) = self.call, _REDUCTIONS[combine]
        results = call.private.tensor(float32, self.rows)
        along = self.pitch // PER_BLOCK
        if self.length > LANES:
            folded = call.private.tensor(float32, self.rows * LANES)
            call.step(fills.duplicate, folded, neutral, self.rows * LANES)
            for row, column, lanes, repeats, down in self._sweep(self.length, PER_BLOCK):
                strides = (_DENSE, along, _DENSE) if down else (0, _DENSE, 0)
                total, part = folded[row * LANES :], src[row * self.pitch + column :]
                params = BinaryRepeatParams(1, 1, 1, *strides)
                call.step(combine, total, part, total, lanes, repeats, params)
            src, along = folded, _DENSE
        call.step(finish, results, src, min(self.length, LANES), self.rows, 1, 1, along)
        call.step(fills.brcb, dst, results, ceil_div(self.rows, _DENSE), fills.BrcbRepeatParams())

    def _sweep(self, width: int, per_block: int) -> Iterator[tuple[int, int, int, int, bool]]:
        """(row, column, mask, repeats, whether the repeats run down the rows or along one)."""
        lanes = per_block * BLOCKS_PER_REPEAT
        if self.rows >= ceil_div(width, lanes) and self.pitch // per_block <= _LONGEST_STRIDE:
            for row in range(0, self.rows, MOST_ROWS):
                for column in range(0, width, lanes):
                    yield (
                        row,
                        column,
                        min(width - column, lanes),
                        min(self.rows - row, MOST_ROWS),
                        True,
                    )
            return
        for row in range(self.rows):
            column = 0
            while (left := width - column) > 0:
                repeats = min(left // lanes, MOST_ROWS) or 1
                yield row, column, min(left, lanes), repeats, False
                column += repeats * lanes
