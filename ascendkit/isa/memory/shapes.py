"""Small arrays on the scalar unit, and the shapes that high-level APIs read from tensors."""

import math
from collections.abc import Sequence
from operator import index
from typing import SupportsFloat, SupportsIndex

from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import DataFormat
from ascendkit.isa.scalar.values import Scalar, index_scalar, number
from ascendkit.machine.core import Core

INDEX_IN_RANGE = Rule(
    "An index must be less than the array's length, and not negative",
    consequence="The device touches its neighbours on the stack",
    code="out-of-bounds",
)
ELEMENT_IS_SET = Rule(
    "An element must be written before it is read",
    consequence="It holds whatever was on the stack",
    fix="pass `fill_value`",
    code="uninitialized-read",
)

_ARRAY = Api(
    "array",
    "kernel/array",
    constraints=(INDEX_IN_RANGE, ELEMENT_IS_SET),
    decided_by="pyasc/python/asc/language/core/array.py",
)
_PAGE = "memory/shape_info"


class Array:
    """Scalars of one type which, unlike a list's, a run-time index can reach."""

    def __init__(self, dtype: DataType, values: list[Scalar | None]) -> None:
        self.dtype = dtype
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> None:
        raise TypeError("an array cannot be iterated: loop over range(len(...))")

    def _has(self, core: Core, position: int) -> bool:
        inside = 0 <= position < len(self)
        return inside or INDEX_IN_RANGE.broken(core, f"got {position} for {len(self)} elements")

    def __getitem__(self, key: SupportsIndex) -> Scalar:
        core, position = _ARRAY.enter(), index(key)
        if self._has(core, position):
            if (value := self._values[position]) is not None:
                return value
            ELEMENT_IS_SET.broken(core, f"nothing has written element {position}")
        return Scalar(-1 if self.dtype.integral else math.nan, self.dtype)

    def __setitem__(self, key: SupportsIndex, value: SupportsFloat) -> None:
        if self._has(_ARRAY.enter(), index(key)):
            self._values[index(key)] = number(value, self.dtype)


@_ARRAY
def array(
    dtype: DataType,
    length_or_values: int | Sequence[SupportsFloat],
    fill_value: SupportsFloat | None = None,
) -> Array:
    """Make an array of scalars that a run-time index can reach, from a length or its values."""
    _ARRAY.enter()
    if not isinstance(length_or_values, int):
        if fill_value is not None:
            raise TypeError("array takes either its values or a length with fill_value")
        return Array(dtype, [number(value, dtype) for value in length_or_values])
    if length_or_values <= 0:
        raise ValueError(f"an array's length must be positive, not {length_or_values}")
    return Array(
        dtype, [None if fill_value is None else number(fill_value, dtype)] * length_or_values
    )


def _dimensions(shape: Array | Sequence[SupportsIndex]) -> tuple[int, ...]:
    return tuple(index(shape[axis]) for axis in range(len(shape)))


@Api("ShapeInfo", _PAGE, decided_by="include/basic_api/kernel_tensor.h")
class ShapeInfo:
    """A tensor's shape, from `asc.array`. `original_shape` is the shape before padding."""

    def __init__(
        self,
        shape: Array | Sequence[SupportsIndex] = (),
        original_shape: Array | Sequence[SupportsIndex] | None = None,
        data_format: DataFormat | None = None,
    ) -> None:
        self.padded = _dimensions(shape)
        self.original = self.padded if original_shape is None else _dimensions(original_shape)
        self.data_format = data_format or DataFormat.ND

    def shape(self, dim: SupportsIndex) -> Scalar:
        """The length of one axis."""
        return index_scalar(self.padded[index(dim)])

    def original_shape(self, dim: SupportsIndex) -> Scalar:
        """The length of one axis before padding."""
        return index_scalar(self.original[index(dim)])


@Api("get_shape_size", _PAGE, decided_by="include/basic_api/kernel_tensor.h")
def get_shape_size(shape_info: ShapeInfo) -> Scalar:
    """The number of elements in a shape."""
    return index_scalar(math.prod(shape_info.padded))
