"""What the Vector and Cube units compute in a cycle. All of it is sourced from the tables of
theoretical performance in the appendix of the Ascend C API reference."""

from ascendkit.hardware.units import REPEAT_BYTES

_LANES_PER_CYCLE: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("div", "exp", "ln", "sqrt"), (32, 32)),
    **dict.fromkeys(("mul_add_dst", "gather_mask"), (64, 32)),
    **dict.fromkeys(("whole_reduce", "repeat_reduce", "reduce"), (128 / 7, 64 / 7)),
    **dict.fromkeys(("sort32", "mrg_sort"), (2, 2)),
    **dict.fromkeys(("gather", "scatter"), (5, 5)),
    "block_reduce": (128 / 7, 64),
    "gatherb": (42, 21),
}
"""For 16-bit and for 32-bit data, the instructions that take more than a cycle for a repeat."""


def cycles_per_repeat(instruction: str, itemsize: int) -> float:
    """The Vector unit's peak rate. A family such as `block_reduce` covers `block_reduce_sum`."""
    lanes = _LANES_PER_CYCLE.get(instruction) or _LANES_PER_CYCLE.get(instruction.rsplit("_", 1)[0])
    return max(1.0, REPEAT_BYTES / itemsize / lanes[itemsize > 2]) if lanes else 1.0


CUBE_DEPTH = {1: 32, 2: 16}
"""By operand size, the k of the 16 x 16 x k product that the Cube does in a cycle."""
HF32_DEPTH = 8
SPARSE_DEPTH = 64
"""Counted along the dense K."""
FIXPIPE_ELEMENTS = 64
"""The most results that leave L0C in a cycle."""
