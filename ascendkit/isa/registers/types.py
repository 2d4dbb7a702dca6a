"""The groups of element types that register instructions take."""

from ascendkit.isa import dtypes
from ascendkit.isa.dtypes import DataType, bfloat16, float16, float32
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S, INT64S

FLOATS = (float16, float32)
INTEGERS = (*INT8S, *INT16S, *INT32S, *INT64S)
NUMBERS = (*INTEGERS, float16, bfloat16, float32)
STORED = (*NUMBERS, *dtypes.NARROW, dtypes.int4x2, dtypes.float64)


def sized(types: tuple[DataType, ...], *sizes: int) -> tuple[DataType, ...]:
    return tuple(dtype for dtype in types if dtype.itemsize in sizes)


B16_B32 = sized(NUMBERS, 2, 4)
