"""The language's data types."""

from functools import cached_property
from typing import Any

import numpy as np


class DataType:
    """An element type, such as `asc.float16`. `DataType("float16")` gives the same object."""

    name: str
    bitwidth: int
    itemsize: int
    integral: bool
    low: int
    high: int

    def __new__(cls, name: str) -> "DataType":
        if name not in _BY_NAME:
            raise ValueError(f"unknown data type {name!r}; the types are {', '.join(_BY_NAME)}")
        return _BY_NAME[name]

    def __reduce__(self) -> tuple[type["DataType"], tuple[str]]:
        return DataType, (self.name,)

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        # Only bfloat16 gets here. Importing ml_dtypes takes longer than the rest of a small run.
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype

    def sizeof(self) -> int:
        """The size of one element in bytes."""
        return self.itemsize

    def is_int(self) -> bool:
        return self.integral

    def is_float(self) -> bool:
        return "float" in self.name

    def is_numeric(self) -> bool:
        return not self.is_void()

    def is_signed(self) -> bool:
        return self.name.startswith("int")

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_void(self) -> bool:
        return self.name == "void"


_BY_NAME: dict[str, DataType] = {}
_BY_NUMPY: dict[np.dtype[Any], DataType] = {}


def _define(name: str, storage: Any, bitwidth: int | None = None) -> DataType:
    dtype = _BY_NAME[name] = object.__new__(DataType)
    dtype.name = name
    dtype.numpy = np.dtype(storage)
    dtype.itemsize = dtype.numpy.itemsize
    dtype.bitwidth = 8 * dtype.itemsize if bitwidth is None else bitwidth
    dtype.integral = "int" in name
    signed = dtype.is_signed() and dtype.bitwidth > 1
    dtype.low = -(1 << dtype.bitwidth - 1) if signed else 0
    dtype.high = dtype.low + (1 << dtype.bitwidth) - 1
    if bitwidth is None:
        _BY_NUMPY[dtype.numpy] = dtype
    return dtype


def data_type(given: Any) -> DataType:
    """`given`, which must be one of the language's types rather than NumPy's or Python's."""
    if type(given) is not DataType:
        raise TypeError(f"dtype must be a data type such as asc.float32, not {given!r}")
    return given


def from_numpy(dtype: np.dtype[Any]) -> DataType | None:
    """The language's type for a NumPy type, if it has one."""
    found = _BY_NUMPY.get(dtype if dtype.isnative else dtype.newbyteorder("="))
    return bfloat16 if found is None and dtype.type.__name__ == "bfloat16" else found


void = _define("void", np.uint8, bitwidth=0)
int1 = _define("int1", np.uint8, bitwidth=1)
int8 = _define("int8", np.int8)
int16 = _define("int16", np.int16)
int32 = _define("int32", np.int32)
int64 = _define("int64", np.int64)
uint8 = _define("uint8", np.uint8)
uint16 = _define("uint16", np.uint16)
uint32 = _define("uint32", np.uint32)
uint64 = _define("uint64", np.uint64)
float16 = _define("float16", np.float16)
bfloat16 = _define("bfloat16", np.uint16, bitwidth=16)
del bfloat16.numpy  # Leaves it to the property.
float32 = _define("float32", np.float32)
float64 = _define("float64", np.float64)

bit = int1
bool_ = int8
int_ = int32
half = float16
float_ = float32
double = float64
