"""Instructions that fill a tensor: with a scalar, a ramp, or one element for each block."""

from dataclasses import dataclass
from operator import index
from typing import Any

import numpy as np

from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE, move
from ascendkit.isa.declarations import Api
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.elementwise import Elementwise, element
from ascendkit.isa.vector.params import Stride, expect
from ascendkit.isa.vector.rules import INT8S, INT64S, MOVABLE, NUMBERS, types
from ascendkit.isa.vector.spans import Span, overlaps, positions
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region


def _ramp(dst: Array, first: Any, span: Span) -> None:
    wide = np.float64 if dst.dtype.kind == "f" else np.int64
    dst[...] = (positions(span).astype(wide) + first).reshape(dst.shape)


def _to_blocks(dst: Array, src: Array) -> None:
    dst[...] = src.reshape(-1, BLOCKS_PER_REPEAT, 1)


_DUPLICATE = Elementwise(
    "duplicate", "duplicate", move, 0, types(MOVABLE, *INT8S, *INT64S), price=FULL_RATE
)
_INDEX = Elementwise(
    "create_vec_index",
    "create_vec_index",
    _ramp,
    0,
    types(NUMBERS, dtypes.int8, dtypes.int64),
    extension=True,
    price=FULL_RATE,
)
_RAMP = Operation("create_vec_index", Kind.VECTOR, _ramp, price=FULL_RATE)
BLOCKWISE_RULES = (
    *(SAME_TYPE, rules.REPEATS, rules.LONG_BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE),
    *(rules.APART, *rules.TENSOR_RULES),
)
_BRCB = Api(
    "brcb",
    "vector/brcb",
    pipes=(Pipe.V,),
    dtypes=types(MOVABLE, *INT8S, *INT64S),
    constraints=(rules.DISTINCT_BLOCKS, *BLOCKWISE_RULES),
)
_BROADCAST = Operation("brcb", Kind.VECTOR, _to_blocks, _to_blocks, price=FULL_RATE)


def _strides(core: Core, block: Any, repeat: Any) -> tuple[Stride, ...]:
    if block is None and repeat is None:
        return ()
    if block is None or repeat is None:
        raise TypeError(f"{core.api.name} needs both strides of dst with a mask")
    return ((index(block), index(repeat)),)


@_DUPLICATE.api
def duplicate(
    dst: Tensor,
    scalar: Any,
    count: Any = None,
    repeat_times: Any = None,
    dst_block_stride: Any = None,
    dst_repeat_stride: Any = None,
    is_set_mask: bool = True,
    *,
    mask: Any = None,
) -> None:
    """Fill a tensor with a scalar: `dst = scalar`."""
    core = _DUPLICATE.api.enter()
    if _DUPLICATE.admits(core, (dst,)):
        strides = _strides(core, dst_block_stride, dst_repeat_stride)
        args = (element(scalar, dst.dtype),)
        extent = mask if count is None else count
        _DUPLICATE.run(core, (dst,), args, extent, repeat_times, strides, is_set_mask)


@_INDEX.api
def create_vec_index(
    dst: Tensor,
    first_value: Any,
    count: Any = None,
    repeat_times: Any = None,
    dst_blk_stride: Any = None,
    dst_rep_stride: Any = None,
    *,
    mask: Any = None,
) -> None:
    """Fill a tensor with a ramp: `dst[i] = first_value + i`.

    Ascend C has this instruction as `CreateVecIndex`, but pyasc 1.1.1 cannot translate it.
    """
    core = _INDEX.api.enter()
    if not _INDEX.admits(core, (dst,)):
        return
    strides = _strides(core, dst_blk_stride, dst_rep_stride)
    extent = mask if count is None else count
    if span := _INDEX.span(core, (dst,), extent, repeat_times, strides, True):
        args = element(first_value, dst.dtype), span
        _INDEX.issue(core, _RAMP, span, (dst,), args, strides)


@Api("BrcbRepeatParams", "vector/brcb")
@dataclass(slots=True)
class BrcbRepeatParams:
    """The strides of `brcb`'s destination, in blocks from start to start."""

    dst_blk_stride: Any = 1
    dst_rep_stride: Any = 8


def whole_blocks(core: Core, dst: Tensor, repeats: int, stride: Stride) -> Region | None:
    """The destination of an instruction that has no mask, shaped (repeat, block, element)."""
    fit = rules.strides_fit(core, (stride,), rules.LONG_BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE)
    if not (fit and rules.REPEATS.holds(core, repeats) and repeats):
        return None
    dims = (repeats, stride[1] * BLOCK_BYTES), (BLOCKS_PER_REPEAT, stride[0] * BLOCK_BYTES)
    return region(core, dst, "dst", BLOCK_BYTES // dst.dtype.itemsize, dims, write=True)


@_BRCB
def brcb(dst: Tensor, src0: Tensor, repeat_times: Any, repeat_params: BrcbRepeatParams) -> None:
    """Broadcast each element of `src0` over one 32-byte block of `dst`, eight to a repeat.

    Read with a block stride of 0, the result gives a binary instruction one scalar for each row.
    """
    core = _BRCB.enter()
    params = expect(repeat_params, BrcbRepeatParams, "repeat_params")
    if not rules.admitted(core, ("dst", "src0"), (dst, src0), alike=2):
        return
    repeats = index(repeat_times)
    stride = index(params.dst_blk_stride), index(params.dst_rep_stride)
    if not stride[0]:
        rules.DISTINCT_BLOCKS.broken(core, "it is 0")
    if written := whole_blocks(core, dst, repeats, stride):
        read = region(core, src0, "src0", repeats * BLOCKS_PER_REPEAT)
        if overlaps(written, read):
            rules.APART.broken(core, "dst and src0 share a block")
        work = VectorWork(repeats, dst.dtype.numpy, (stride, (0, 1)))
        core.issue(Instruction(_BROADCAST, Pipe.V, (written,), (read,), (), work))
