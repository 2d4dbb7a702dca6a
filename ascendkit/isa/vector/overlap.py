"""Instructions whose destination overlaps a source, or itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule
from ascendkit.isa.vector.params import Stride
from ascendkit.isa.vector.spans import Span, byte_offsets, positions
from ascendkit.machine.instruction import Operation
from ascendkit.machine.memory import Array

WHOLE_OVERLAP = Rule(
    "Within one repeat, the destination and a source must coincide or be disjoint",
    consequence="Lanes may be overwritten before they are read",
    fix="write to another buffer, or to exactly the source's elements",
)
INDEPENDENT_REPEATS = Rule(
    "A repeat must not read what an earlier repeat wrote, except through `src1` of `add`, `sub`, "
    "`mul`, `max`, `min`, `add_relu` and `sub_relu` when its repeat stride or `dst`'s is 0",
    consequence="Repeats overlap in the pipeline, so the read may get the old value or the new",
    fix="write to another buffer, or issue the dependent repeats as separate calls",
)
CHAINED_TYPE = Rule(
    "Only float16, float32 and int32 may be passed from one repeat to the next through `src1`",
    consequence="With another type the read may get the old value or the new",
    fix="issue the dependent repeats as separate calls",
    severity="warning",
)
OVERLAP_RULES = (WHOLE_OVERLAP, INDEPENDENT_REPEATS)

Placed = tuple[int, Stride]
"""An operand's element size and strides."""


class Overlap(NamedTuple):
    partial: bool
    """In some repeat, a lane reads what another lane writes."""
    chained: bool
    """Some repeat reads what an earlier one wrote."""


def revisits(span: Span, placed: Placed) -> bool:
    """Whether some repeat touches an element that an earlier one touched."""
    size, (block, repeat) = placed
    last_block = (span.bits.bit_length() - 1) * size // BLOCK_BYTES
    if span.repeats == 1 or repeat > last_block * block or 0 < repeat * span.repeats <= block:
        return False
    return not repeat or overlap_of(span, placed, placed, 0).chained


@lru_cache(maxsize=4096)
def overlap_of(span: Span, dst: Placed, src: Placed, distance: int) -> Overlap:
    """How a source that starts `distance` bytes after the destination meets it."""
    repeat = positions(span) // span.width
    unit = max(dst[0], src[0])
    written = byte_offsets(span, *dst) // unit
    read = (byte_offsets(span, *src) + distance) // unit
    cells, first = np.unique(written, return_index=True)
    nearest = np.searchsorted(cells, read).clip(max=cells.size - 1)
    chained = (cells[nearest] == read) & (repeat[first[nearest]] < repeat)
    # Conversions in place are left to the rule on repeats: their lanes can never coincide.
    moved = (read != written) & (dst[0] == src[0])
    crossed = np.isin(read[moved] * span.repeats + repeat[moved], written * span.repeats + repeat)
    return Overlap(bool(crossed.any()), bool(chained.any()))


def _repeat_by_repeat(step: Callable[..., object], dst: Array, *rest: Any) -> None:
    *sources, cells, bounds, args = rest
    memory = np.zeros(cells.max() + 1, dst.dtype)
    for source, where in zip(sources, cells[1:], strict=True):
        memory[where] = source.ravel()
    for start, stop in pairwise(bounds):
        result = np.empty(stop - start, dst.dtype)
        step(result, *memory[cells[1:, start:stop]], *args)
        memory[cells[0, start:stop]] = result
    dst[...] = memory[cells[0]].reshape(dst.shape)


@cache
def _in_turn(op: Operation) -> Operation:
    assert op.compute is not None
    flow = op.flow and partial(_repeat_by_repeat, op.flow)
    return replace(op, compute=partial(_repeat_by_repeat, op.compute), flow=flow)


@lru_cache(maxsize=64)
def _cells(span: Span, size: int, operands: tuple[tuple[int, Stride], ...]) -> Array:
    starts = np.array([start + byte_offsets(span, size, stride) for start, stride in operands])
    return np.unique(starts, return_inverse=True)[1].reshape(starts.shape)


def in_turn(
    op: Operation,
    args: tuple[Any, ...],
    span: Span,
    size: int,
    operands: tuple[tuple[int, Stride], ...],
) -> tuple[Operation, tuple[Any, ...]]:
    """`op` and its arguments, changed so that each repeat sees what the earlier ones wrote.

    `operands` gives each one's address and strides, the destination first.
    """
    bounds = [*range(0, span.size, span.bits.bit_count()), span.size]
    return _in_turn(op), (_cells(span, size, operands), bounds, args)
