"""Which lanes a vector instruction covers, and where they lie in each operand.

However an operand's region is shaped, its elements come in one order: repeat by repeat, and
within a repeat by lane, leaving out the lanes that are masked off.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor, region, scattered
from ascendkit.isa.vector.params import Stride
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import VectorWork
from ascendkit.machine.memory import Array, Dims, Region

DENSE: Stride = (1, BLOCKS_PER_REPEAT)
UNSTRIDED: Stride = (0, 0)
"""Stands for an operand that takes at most a block in each repeat, such as a bit mask."""


class Span(NamedTuple):
    """The lanes that one instruction covers."""

    repeats: int
    width: int
    """The lanes of a whole repeat, which the widest operand type decides."""
    bits: int
    """The live lanes of each repeat, lane 0 in the lowest bit."""
    size: int
    """The live lanes of all repeats. With a count, the last repeat may hold fewer than `bits`."""

    @property
    def whole(self) -> bool:
        """Whether every lane of every repeat is live."""
        return self.size == self.repeats * self.width

    def spread(self, values: Array, fill: Any) -> Array:
        """An operand's elements by repeat and lane, with `fill` in the dead lanes."""
        if self.whole:
            return values.reshape(self.repeats, self.width)
        lanes = np.full(self.repeats * self.width, fill, values.dtype)
        lanes[positions(self)] = values.ravel()
        return lanes.reshape(self.repeats, self.width)


@lru_cache(maxsize=4096)
def counted(count: int, width: int) -> Span:
    """The first `count` lanes."""
    return Span(ceil_div(count, width), width, (1 << width) - 1, count)


def masked(repeats: int, width: int, bits: int) -> Span:
    return Span(repeats, width, bits, repeats * bits.bit_count())


@lru_cache(maxsize=256)
def positions(span: Span) -> Array:
    """`repeat * width + lane` for each live lane."""
    lanes = np.array([lane for lane in range(span.width) if span.bits >> lane & 1], np.int64)
    return (np.arange(span.repeats)[:, None] * span.width + lanes).ravel()[: span.size]


def byte_offsets(span: Span, itemsize: int, stride: Stride) -> Array:
    """Where each live lane lies in an operand, in bytes from its start."""
    repeat, lane = np.divmod(positions(span), span.width)
    block, within = np.divmod(lane * itemsize, BLOCK_BYTES)
    offsets: Array = (repeat * stride[1] + block * stride[0]) * BLOCK_BYTES + within
    return offsets


def dense_stride(width: int, itemsize: int) -> Stride:
    return 1, width * itemsize // BLOCK_BYTES


class Layout(NamedTuple):
    """The shape of each operand's region: (length, dims) if it is regular, else byte offsets."""

    shapes: tuple[tuple[int, Dims] | Array, ...]
    strides: tuple[Stride, ...]
    work: VectorWork
    skips: tuple[int, ...]
    """The bytes before each regular operand's first live lane."""


@lru_cache(maxsize=1024)
def layout(span: Span, dtypes: tuple[DataType, ...], strides: tuple[Stride, ...]) -> Layout:
    """Lay out operands of these types alike. Without `strides` they are dense."""
    sizes = [dtype.itemsize for dtype in dtypes]
    widest = max(dtypes, key=DataType.sizeof)
    dense = tuple(dense_stride(span.width, size) for size in sizes)
    strides = strides or dense
    repeats_of_256 = span.repeats * ceil_div(span.width * widest.itemsize, REPEAT_BYTES)
    work = VectorWork(repeats_of_256, widest.numpy, () if strides == dense else strides)
    lanes = span.bits.bit_length()
    per_block = BLOCK_BYTES // widest.itemsize
    leading = span.size == span.repeats * lanes and span.bits.bit_count() == lanes
    repeats = [((span.repeats, repeat * BLOCK_BYTES),) for _, repeat in strides]
    shapes: list[tuple[int, Dims] | Array]
    skips = [0] * len(sizes)
    if strides == dense and span.bits.bit_count() == span.width:
        shapes = [(span.size, ())] * len(sizes)
    elif leading and (lanes <= per_block or all(block == 1 for block, _ in strides)):
        shapes = [(lanes, dims if span.repeats > 1 else ()) for dims in repeats]
    elif leading and lanes % per_block == 0 and len(set(sizes)) == 1:
        shapes = [
            (per_block, (*dims, (lanes // per_block, block * BLOCK_BYTES)))
            for dims, (block, _) in zip(repeats, strides, strict=True)
        ]
    else:
        offsets = [byte_offsets(span, *operand) for operand in zip(sizes, strides, strict=True)]
        steps = [even_step(each) for each in offsets]
        if len(sizes) > 1 and all(steps):
            shapes = [(1, ((span.size, step),)) for step in steps]
            skips = [each.item(0) for each in offsets]
        else:
            shapes = [*offsets]
    return Layout(tuple(shapes), strides, work, tuple(skips))


def even_step(offsets: Array) -> int:
    """By how much the offsets grow, if always by the same; otherwise 0.

    Such elements make a regular region, which is far cheaper to check than a scattered one.
    """
    steps = np.diff(offsets.astype(np.int64))
    return int(steps[0]) if steps.size and steps[0] > 0 and (steps == steps[0]).all() else 0


def regions_of(
    core: Core, plan: Layout, roles: Sequence[str], tensors: Sequence[Tensor]
) -> list[Region]:
    """Each operand's region. Any byte of UB may be written, so reads and writes are alike."""
    regions = []
    for place, shape in enumerate(plan.shapes):
        tensor, role = tensors[place], roles[place]
        if isinstance(shape, tuple):
            length, dims = shape
            regions.append(region(core, tensor, role, length, dims, skip=plan.skips[place]))
        else:
            regions.append(scattered(core, tensor, role, shape))
    return regions


def operand(
    core: Core, span: Span, tensor: Tensor, role: str, stride: Stride | None = None
) -> Region:
    """The region of a single operand."""
    (shape,) = layout(span, (tensor.dtype,), (stride,) if stride else ()).shapes
    if isinstance(shape, tuple):
        return region(core, tensor, role, shape[0], shape[1])
    return scattered(core, tensor, role, shape)


def overlaps(first: Region, second: Region) -> bool:
    """Whether two regions of UB share a block."""
    if first.start >= second.end or second.start >= first.end:
        return False
    ours, theirs = (each.element_starts() // BLOCK_BYTES for each in (first, second))
    return bool(np.isin(ours, theirs).any())
