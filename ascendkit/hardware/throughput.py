"""What the Vector and Cube units compute in a cycle. All of it is sourced from the tables of
theoretical performance in the appendix of the Ascend C API reference."""

from typing import NamedTuple

from ascendkit.hardware.units import REPEAT_BYTES


class VectorRate(NamedTuple):
    """The `price` of a vector operation: the lanes that it does in a cycle at best."""

    narrow: float
    """For elements of up to 16 bits."""
    wide: float

    def cycles_per_repeat(self, itemsize: int) -> float:
        return max(1.0, REPEAT_BYTES / itemsize / (self.wide if itemsize > 2 else self.narrow))


FULL_RATE = VectorRate(REPEAT_BYTES, REPEAT_BYTES)
"""A repeat in each cycle, whatever the type."""
HALF_RATE = VectorRate(64, 32)
DIVIDER = VectorRate(32, 32)
"""Division, square roots, exponentials and logarithms."""
WHOLE_REDUCTION = VectorRate(128 / 7, 64 / 7)
BLOCK_REDUCTION = VectorRate(128 / 7, 64)
SORTING = VectorRate(2, 2)
BY_ELEMENT = VectorRate(5, 5)
BY_BLOCK = VectorRate(42, 21)
"""Gathers and scatters."""

CUBE_DEPTH = {1: 32, 2: 16}
"""By operand size, the k of the 16 x 16 x k product that the Cube does in a cycle."""
HF32_DEPTH = 8
SPARSE_DEPTH = 64
"""Counted along the dense K."""
FIXPIPE_ELEMENTS = 64
"""The most results that leave L0C in a cycle."""
