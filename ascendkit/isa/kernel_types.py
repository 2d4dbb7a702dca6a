"""Which cores a kernel runs on."""

from collections.abc import Callable
from enum import Enum

from ascendkit.hardware.parts import Part


class KernelType(Enum):
    """The kinds of core in one block of a launch."""

    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


class MatmulMode:
    """How a core runs the Matmul API: by itself, or as a client or the server of messages."""

    cube_only = False
    relay: Callable[..., bool] | None = None
    """A client's `relay(copy, dst, src)`, which is True if it has passed a copy to the server."""


class LeaveKernel(BaseException):
    """Returns from the kernel on one core. Not an Exception, so that no kernel swallows it."""


CORES_PER_BLOCK = {
    KernelType.AIV_ONLY: (0, 1),
    KernelType.MIX_AIV_HARD_SYNC: (0, 1),
    KernelType.MIX_AIV_1_0: (0, 1),
    KernelType.AIC_ONLY: (1, 0),
    KernelType.MIX_AIC_HARD_SYNC: (1, 0),
    KernelType.MIX_AIC_1_0: (1, 0),
    KernelType.MIX_AIC_1_1: (1, 1),
    KernelType.MIX_AIC_1_2: (1, 2),
}
"""(Cube cores, Vector cores)."""


def part_for(kernel: str, kernel_type: KernelType, blocks: int, *parts: Part | None) -> Part:
    """The first of `parts` that has the cores for a launch."""
    cubes, _ = CORES_PER_BLOCK[kernel_type]
    for part in filter(None, parts):
        most, kind = (part.cube_cores, "Cube") if cubes else (part.vector_cores, "Vector")
        if 1 <= blocks <= most:
            return part
    raise ValueError(
        f"{kernel} is launched on {blocks} cores, but {part.name} has {most} {kind} cores: "
        f"an {kernel_type.name} kernel takes from 1 to {most}"
    )
