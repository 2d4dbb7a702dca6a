"""Reductions and broadcasts along the rows of a matrix, in float32 and in batches of rows."""

from collections.abc import Callable, Iterator
from typing import Any

from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import float32
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector.casts import cast
from ascendkit.isa.vector.fills import BrcbRepeatParams, brcb, duplicate
from ascendkit.isa.vector.params import BinaryRepeatParams
from ascendkit.isa.vector.rules import REPEAT_STRIDE, REPEATS
from ascendkit.library.mathematics.expressions import LANES
from ascendkit.library.scratch import scratch, step
from ascendkit.machine.core import Core

WHOLE_BLOCK_ROWS = Rule(
    "The shape must be given, and its last axis must fill whole 32-byte blocks",
    consequence="Rows start at the wrong elements",
    fix="pad the rows, and give their true length as the original shape",
)

Call = Callable[..., object]
_PER_BLOCK = BLOCK_BYTES // float32.itemsize
_DENSE = BLOCKS_PER_REPEAT


class Rows:
    """A batch of `count` rows, `pitch` elements apart, of which `length` take part."""

    def __init__(
        self, core: Core, memory: LocalTensor, count: int, pitch: int, length: int
    ) -> None:
        self._core = core
        self.count, self._pitch, self._length = count, pitch, length
        whole = round_up(count, _PER_BLOCK)
        self.results = memory
        """One number for each row."""
        self.blocks = memory[whole:]
        """Each row's result, filling one block."""
        self._folded = self.blocks[whole * _PER_BLOCK :]
        self.spare = self._folded[count * LANES :]
        """Room for the rows themselves."""

    def reduce(self, src: LocalTensor, combine: Call, finish: Call, neutral: float) -> None:
        """Fold each row into one repeat with `combine`, and that into `results` with `finish`."""
        folded, stride = self._folded, _DENSE if self.count > 1 else 0
        step(self._core, duplicate, folded, neutral, self.count * LANES)
        for column, lanes, repeats, along in self._sweep():
            params = BinaryRepeatParams(1, 1, 1, stride, along, stride)
            step(self._core, combine, folded, src[column:], folded, lanes, repeats, params)
        step(self._core, finish, self.results, folded, LANES, self.count, 1, 1, _DENSE)

    def spread(self) -> None:
        """Fill `blocks` from `results`."""
        repeats = ceil_div(self.count, _PER_BLOCK)
        step(self._core, brcb, self.blocks, self.results, repeats, BrcbRepeatParams())

    def with_results(self, call: Call, dst: LocalTensor, src: LocalTensor) -> None:
        """Apply a binary instruction to each row and its own entry of `blocks`."""
        for column, lanes, repeats, along in self._sweep():
            params = BinaryRepeatParams(1, 1, 0, along, along, int(self.count > 1))
            step(self._core, call, dst[column:], src[column:], self.blocks, lanes, repeats, params)

    def with_row(self, call: Call, dst: LocalTensor, src: LocalTensor, row: LocalTensor) -> None:
        """Apply a binary instruction to each row and one row that all share."""
        for column, lanes, repeats, along in self._sweep():
            params = BinaryRepeatParams(1, 1, 1, along, along, 0 if self.count > 1 else _DENSE)
            step(self._core, call, dst[column:], src[column:], row[column:], lanes, repeats, params)

    def widened(self, src: LocalTensor) -> LocalTensor:
        """The batch as float32: `src` itself, or a copy in `spare`."""
        if src.dtype is float32:
            return src
        step(self._core, cast, self.spare, src, RoundMode.CAST_NONE, self.count * self._pitch)
        return self.spare

    def narrow(self, dst: LocalTensor, wide: LocalTensor) -> None:
        if dst is not wide:
            step(self._core, cast, dst, wide, RoundMode.CAST_NONE, self.count * self._pitch)

    def _sweep(self) -> Iterator[tuple[int, int, int, int]]:
        """(column, mask, repeats, repeat stride). Repeats run down the rows, or along one."""
        column = 0
        while (left := self._length - column) > 0:
            if self.count > 1:
                yield column, min(left, LANES), self.count, self._pitch // _PER_BLOCK
                column += LANES
            else:
                repeats = min(left // LANES, REPEATS.high) or 1
                yield column, min(left, LANES), repeats, _DENSE
                column += repeats * LANES


def batches(
    core: Core, temp_buffer: Any, rows: int, pitch: int, length: int, spare_rows: int
) -> Iterator[tuple[int, Rows]]:
    """Each batch and its first row. `spare` has room for `spare_rows` copies of a batch."""
    slack = _PER_BLOCK * (1 + _PER_BLOCK)
    per_row = 1 + _PER_BLOCK + LANES + spare_rows * pitch
    memory = scratch(core, temp_buffer, (slack + per_row) * float32.itemsize, float32)
    most = min((memory.size // float32.itemsize - slack) // per_row, REPEATS.high)
    if pitch // _PER_BLOCK > REPEAT_STRIDE.high:
        most = 1
    for first in range(0, rows, most):
        yield first, Rows(core, memory, min(most, rows - first), pitch, length)


def valid_rows(core: Core, rows: int, pitch: int, length: int, itemsize: int) -> bool:
    if rows > 0 and 0 < length <= pitch and pitch * itemsize % BLOCK_BYTES == 0:
        return True
    return WHOLE_BLOCK_ROWS.broken(core, f"got {rows} rows of {length} elements, {pitch} apart")
