"""A move towards the Cube as data, whose geometry is worked out once for each set of fields."""

from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import Rule
from ascendkit.isa.enums import CacheRwMode
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Dims

NO_OVERLAP = Rule(
    "The destination's strides must keep its pieces apart",
    consequence="The device writes them in no defined order, and gives no warning",
    fix="make each destination stride at least as long as what it steps over",
)

# More runs than this can interleave without overlapping in no on-core memory.
_MOST_RUNS = 1 << 20


class Runs(NamedTuple):
    """Where one operand's elements lie: runs of `length`, from `skip` bytes into the tensor."""

    length: int
    dims: Dims = ()
    skip: int = 0

    def overlap(self, itemsize: int) -> bool:
        span = run = self.length * itemsize
        for count, stride in sorted(self.dims, key=lambda dim: dim[1]):
            if count > 1 and stride < span:
                break
            span += (count - 1) * stride
        else:
            return False
        # Axes may also interleave without touching.
        starts = np.zeros(1, np.int64)
        for count, stride in self.dims:
            if len(starts) * count > _MOST_RUNS:
                return True
            starts = np.sort((starts[:, None] + np.arange(count) * stride).ravel())
            if (np.diff(starts) < run).any():
                return True
        return False


class Move(NamedTuple):
    """One instruction's operation and operands, apart from their tensors."""

    op: Operation
    dst: Runs
    src: Runs
    args: tuple[Any, ...] = ()
    overlaps: bool = False


def rearrangement(name: str, function: Any) -> Operation:
    """An operation that only moves elements, so that tags move as values do."""
    return Operation(name, Kind.COPY, function, function)


def build_move(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, move: Move) -> Instruction:
    op, (length, dims, skip), (src_length, src_dims, src_skip), args, overlaps = move
    if overlaps:
        NO_OVERLAP.broken(core, "pieces of dst overlap")
    written = region(core, dst, "dst", length, dims, write=True, skip=skip)
    read = region(core, src, "src", src_length, src_dims, skip=src_skip)
    bypass_l2 = bool(src.bypass_l2 and src.bypass_l2 & CacheRwMode.READ)
    return Instruction(op, pipe, (written,), (read,), args, bypass_l2=bypass_l2)
