"""Conversions to and from the 8-bit floats and the 4-bit types."""

import numpy as np

from ascendkit.isa import narrow
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import NARROW, DataType, float8_e8m0fnu, hifloat8, int4, int64, uint32
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.vector.rounding import converted
from ascendkit.isa.vector.spans import Span
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array

WHOLE_BYTES = Rule(
    "With a 4-bit type, a count must be even, and a mask must select both elements of a byte or "
    "neither",
    consequence="The device converts whole bytes, so the odd element's neighbour is affected",
)
PAIR = uint32
"""Two 16-bit elements, which become one byte of a 4-bit type."""
_BFLOAT16_NAN = 0x7FC0


def convert_narrow(
    dst: Array,
    src: Array,
    source: DataType,
    result: DataType,
    mode: RoundMode,
    saturating: bool,
    keeps_nan: bool,
) -> None:
    """Beside a 4-bit type, each item of the other array is a `PAIR`."""
    values = np.ascontiguousarray(src).view(source.numpy)
    if source is float8_e8m0fnu:
        # The library moves the code into the exponent field, so code 0 gives 0.
        codes = values.view(np.uint8).astype(np.uint16)
        values = np.where(codes == 0xFF, np.uint16(_BFLOAT16_NAN), codes << 7)
    elif source in NARROW:
        values = narrow.decode(values, source).astype(result.numpy)
    elif result is int4:
        whole = converted(values, int64.numpy, mode)
        whole = np.where(np.isinf(values), whole.clip(int4.low, int4.high), whole)
        values = narrow.encode(whole, int4, mode, saturating)
    else:
        coded = narrow.encode(values, result, mode, saturating)
        if keeps_nan and result.packing == 1 and result is not hifloat8:
            coded = np.where(np.isnan(values), narrow.encode(values, result, mode), coded)
        values = coded
    dst[...] = values.view(dst.dtype)


def in_pairs(core: Core, span: Span) -> Span:
    """`span`, with one lane for each two."""
    first, second = (f"{span.bits:0{span.width}b}"[start::2] for start in (1, 0))
    if span.size % 2 or first != second:
        WHOLE_BYTES.broken(core, "one element of a byte is left out")
    bits = int(first, 2)
    size = min((span.size + 1) // 2, span.repeats * bits.bit_count())
    return Span(span.repeats, span.width // 2, bits, size)
