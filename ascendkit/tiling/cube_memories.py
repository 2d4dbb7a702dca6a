"""How the building blocks divide a Cube core's memories."""

from typing import NamedTuple

from ascendkit.hardware.cube import ACCUMULATOR_BYTES, Feature
from ascendkit.hardware.parts import DEFAULT_PART, Part, find_part
from ascendkit.hardware.units import BLOCK_BYTES, Space


class CubeCore(NamedTuple):
    """What a kernel must know of its Cube core when it is compiled. Pass it as a ConstExpr."""

    a_is_nz: bool
    accumulators: int
    """The elements that L0C holds."""
    l0_bytes: int
    """One of the two buffers in L0A, or in L0B."""
    l1_bytes: int
    """One of the two buffers in L1. Each holds a chunk of A and a chunk of B."""
    bias_bytes: int
    """The bias table, and its staging area behind those two buffers."""
    l2_bytes: int
    has_sparse: bool
    """Whether it multiplies 2:4 sparse int8 matrices in compressed form."""


def cube_core(part: str | Part = DEFAULT_PART) -> CubeCore:
    """The Cube core of `part`, as `ascendkit.blocks` divides its memories."""
    part = find_part(part)
    size = {space: memory.usable for space, memory in part.architecture.memories.items()}
    return CubeCore(
        a_is_nz=part.architecture.cube.a_is_nz,
        accumulators=size[Space.L0C] // ACCUMULATOR_BYTES,
        l0_bytes=min(size[Space.L0A], size[Space.L0B]) // 2,
        l1_bytes=(size[Space.L1] - size[Space.BT]) // 2 // BLOCK_BYTES * BLOCK_BYTES,
        bias_bytes=size[Space.BT],
        l2_bytes=part.l2_bytes,
        has_sparse=Feature.SPARSE not in part.architecture.cube.lacks,
    )
