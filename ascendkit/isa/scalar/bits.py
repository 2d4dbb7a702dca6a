"""A number as the bits that a register holds."""

from typing import SupportsFloat

import numpy as np

from ascendkit.isa import narrow
from ascendkit.isa.dtypes import NARROW, DataType, float32, from_numpy, int32
from ascendkit.isa.scalar.values import Scalar, convert


def bits_of(value: SupportsFloat, dtype: DataType | None = None) -> int:
    """The bits of `value` as `dtype`. By default it has its own type, or else a 32-bit one."""
    if dtype is None:
        dtype = _type_of(value)
    if dtype in NARROW:
        stored = narrow.encode(np.full(dtype.packing, float(value)), dtype)
    else:
        stored = np.array([convert(value, dtype)], dtype.numpy)
    return int.from_bytes(stored.tobytes(), "little")


def element_with(bits: int, dtype: np.dtype[np.generic]) -> np.generic:
    """The element that the low end of `bits` makes."""
    element: np.generic = np.frombuffer((bits % 2**64).to_bytes(8, "little"), dtype)[0]
    return element


def _type_of(value: SupportsFloat) -> DataType:
    if isinstance(value, Scalar):
        return value.dtype
    known = from_numpy(value.dtype) if isinstance(value, np.generic) else None
    return known or (int32 if isinstance(value, int) else float32)
