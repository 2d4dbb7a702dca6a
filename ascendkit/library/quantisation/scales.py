"""Which elements of a matrix share a scale and an offset."""

from enum import IntEnum
from typing import NamedTuple

from ascendkit.hardware.sizes import ceil_div
from ascendkit.isa.dtypes import DataType, float32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp_enum
from ascendkit.library.calls import Call
from ascendkit.library.evaluation import PerColumn, PerRow
from ascendkit.library.expressions import Lanes
from ascendkit.library.layouts import divide, rearrange

Factor = LocalTensor | float | None


class Policy(IntEnum):
    PER_TENSOR = 0
    PER_CHANNEL = 1
    PER_TOKEN = 2
    PER_GROUP = 3


class Groups(NamedTuple):
    """A matrix in tiles of `height` by `width` elements, each with one scale."""

    rows: int
    columns: int
    height: int
    width: int

    @classmethod
    def of(cls, policy: int, rows: int, columns: int, size: int, along_rows: bool) -> "Groups":
        tiles = (rows, columns), (rows, 1), (1, columns), (1, size) if along_rows else (size, 1)
        return cls(rows, columns, *tiles[policy])

    def operand(self, call: Call, factor: Factor, work: DataType = float32) -> object:
        """`factor` in a form that a formula in the type `work` can combine with the matrix."""
        if not isinstance(factor, LocalTensor):
            return factor
        rows, columns, height, width = self
        if height >= rows and width == 1:
            return PerColumn(factor)
        if height == 1 and width >= columns and work is float32:
            return PerRow(factor)
        spread = call.private.tensor(factor.dtype, rows * columns)
        counts = rows * columns, ceil_div(rows, height) * ceil_div(columns, width)
        rearrange(call, spread, factor, counts, _group_of, self)
        return spread


def _group_of(index: Lanes, groups: Groups) -> tuple[Lanes, None]:
    row, column = divide(index, groups.columns)
    across = ceil_div(groups.columns, groups.width)
    return divide(row, groups.height)[0] * across + divide(column, groups.width)[0], None


for _name in ("Quantize", "Dequantize", "AntiQuantize"):
    cpp_enum(Policy, f"enum class {_name}Policy : int32_t")
