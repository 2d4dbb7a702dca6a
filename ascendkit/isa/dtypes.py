"""The language's data types."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


class DataType:
    """An element type, such as `asc.float16`. `DataType("float16")` gives the same object."""

    name: str
    bitwidth: int
    itemsize: int
    integral: bool
    low: int
    high: int
    packing: int
    """Elements to a byte for the 4-bit types, the first in the low half; otherwise 1."""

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
        # Only ml_dtypes' types get here. Importing it takes longer than the rest of a small run.
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, self.name))
        return dtype

    def sizeof(self) -> int:
        """The size of one element in bytes. As in C++, it is 1 for the 4-bit types."""
        return self.itemsize

    def bytes_of(self, count: int) -> int:
        """How many whole bytes `count` elements fill."""
        return count * self.itemsize // self.packing

    def count_in(self, size: int) -> int:
        """How many elements `size` bytes hold."""
        return size * self.packing // self.itemsize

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


def _define(name: str, storage: DTypeLike, bitwidth: int | None = None) -> DataType:
    dtype = _BY_NAME[name] = object.__new__(DataType)
    dtype.name = name
    dtype.numpy = np.dtype(storage)
    dtype.itemsize = dtype.numpy.itemsize
    dtype.bitwidth = 8 * dtype.itemsize if bitwidth is None else bitwidth
    dtype.packing = 2 if bitwidth == 4 else 1
    dtype.integral = "int" in name
    signed = dtype.is_signed() and dtype.bitwidth > 1
    dtype.low = -(1 << dtype.bitwidth - 1) if signed else 0
    dtype.high = dtype.low + (1 << dtype.bitwidth) - 1
    if bitwidth is None:
        _BY_NUMPY[dtype.numpy] = dtype
    return dtype


_FROM_ML_DTYPES: dict[str, DataType] = {}


def _borrow(name: str, bitwidth: int) -> DataType:
    """A type that ml_dtypes has under this name."""
    dtype = _FROM_ML_DTYPES[name] = _define(name, f"u{bitwidth // 8}", bitwidth)
    del dtype.numpy  # Leaves it to the property.
    return dtype


def _coded(name: str, bitwidth: int) -> DataType:
    """A type that NumPy holds as opaque bytes, so that nobody takes its codes for numbers."""
    dtype = _define(name, [(name, np.uint8)], bitwidth)
    _BY_NUMPY[dtype.numpy] = dtype
    return dtype


def data_type(given: object) -> DataType:
    """`given`, which must be one of the language's types rather than NumPy's or Python's."""
    if type(given) is not DataType:
        raise TypeError(f"dtype must be a data type such as asc.float32, not {given!r}")
    return given


def from_numpy(dtype: np.dtype[Any]) -> DataType | None:
    """The language's type for a NumPy type, if it has one."""
    found = _BY_NUMPY.get(dtype if dtype.isnative else dtype.newbyteorder("="))
    return found or _FROM_ML_DTYPES.get(dtype.type.__name__)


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
bfloat16 = _borrow("bfloat16", 16)
float32 = _define("float32", np.float32)
float64 = _define("float64", np.float64)

float8_e4m3fn = _borrow("float8_e4m3fn", 8)
float8_e5m2 = _borrow("float8_e5m2", 8)
float8_e8m0fnu = _borrow("float8_e8m0fnu", 8)
hifloat8 = _coded("hifloat8", 8)
float4_e2m1 = _coded("float4_e2m1", 4)
float4_e1m2 = _coded("float4_e1m2", 4)
int4 = _coded("int4", 4)
int4x2 = _coded("int4x2", 8)
"""How registers hold int4. Unlike the other 4-bit types, its tensors count bytes."""

FLOAT8 = (float8_e4m3fn, float8_e5m2, hifloat8)
FLOAT4 = (float4_e2m1, float4_e1m2)
NARROW = (*FLOAT8, float8_e8m0fnu, *FLOAT4, int4)
"""The types that only casts and the Cube compute with. `narrow.py` has their values."""

bit = int1
bool_ = int8
int_ = int32
half = float16
float_ = float32
double = float64
