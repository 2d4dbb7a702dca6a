"""A move towards the Cube as data, whose geometry is worked out once for each set of fields."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import CacheRwMode
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import POISON, Array, Buffer, Dims, Memory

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


def rearrangement(name: str, function: Callable[..., object]) -> Operation:
    """An operation that only moves elements, so that tags move as values do."""
    return Operation(name, Kind.COPY, function, function)


def on_nibbles(op: Operation) -> Operation:
    """The same rearrangement of 4-bit elements. A byte's tag stands for both of its halves."""
    function = op.compute
    assert function is not None

    def halves(dst: Array, src: Array, *args: Any) -> tuple[Array, Array]:
        spread = np.empty((*dst.shape[:-1], 2 * dst.shape[-1]), np.uint8)
        function(spread, src.reshape(*src.shape[:-2], -1), *args)
        return spread[..., 0::2], spread[..., 1::2]

    def values(dst: Array, src: Array, *args: Any) -> None:
        packed = src.view(np.uint8)
        low, high = halves(dst, np.stack([packed & 15, packed >> 4], -1), *args)
        dst.view(np.uint8)[...] = low | high << 4

    def tags(dst: Array, src: Array, *args: Any) -> None:
        np.maximum(*halves(dst, np.stack([src, src], -1), *args), out=dst)

    return Operation(op.name, Kind.COPY, values, tags)


class _SideBuffers(dict[Space, Buffer]):
    """A core's hidden buffers, each beside L0A or L0B."""


def side_buffer(core: Core, space: Space, ratio: int, name: str) -> Buffer:
    """The buffer that has one byte for every `ratio` of `space`: sparse indices, or MX scales."""
    buffers = core.state(_SideBuffers)
    if space not in buffers:
        size = core.architecture.memories[space].size // ratio
        memory = Memory(space, np.full(size, POISON, np.uint8), core.id.slot)
        buffers[space] = Buffer(memory, 0, size, name)
    return buffers[space]


def tensor_in(buffer: Buffer, offset: int, dtype: DataType) -> Tensor:
    """An operand that an instruction implies, in a buffer of the model's own."""
    tensor = Tensor()
    tensor.buffer, tensor.offset, tensor.dtype = buffer, offset, dtype
    tensor.size, tensor.lease, tensor.bypass_l2 = buffer.end - offset, None, 0
    return tensor


def build_move(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, move: Move) -> Instruction:
    op, (length, dims, skip), (src_length, src_dims, src_skip), args, overlaps = move
    if overlaps:
        NO_OVERLAP.broken(core, "pieces of dst overlap")
    written = region(core, dst, "dst", length, dims, write=True, skip=skip)
    read = region(core, src, "src", src_length, src_dims, skip=src_skip)
    bypass_l2 = bool(src.bypass_l2 and src.bypass_l2 & CacheRwMode.READ)
    return Instruction(op, pipe, (written,), (read,), args, bypass_l2=bypass_l2)
