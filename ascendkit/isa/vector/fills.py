"""Instructions that fill a tensor: with a scalar, a ramp, or one element for each block."""

from dataclasses import dataclass
from operator import index
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE, move
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.memory.operands import Tensor, region, scattered
from ascendkit.isa.memory.tensors import STORE
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import either_mask
from ascendkit.isa.vector.elementwise import Elementwise, element, lane_flow
from ascendkit.isa.vector.lanewise import into
from ascendkit.isa.vector.masks import (
    ALL_LANES,
    MaskRegister,
    count_span,
    leave_mask,
)
from ascendkit.isa.vector.params import Mask, Stride, expect
from ascendkit.isa.vector.rules import INT8S, INT64S, MOVABLE, NUMBERS, types
from ascendkit.isa.vector.scalar_operands import scalar_in
from ascendkit.isa.vector.spans import DENSE, Span, byte_offsets, overlaps, positions
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

FIRST_BLOCK = Rule(
    "A `mask` that is a number must cover at least one block",
    consequence="The library then fills the first block from the bytes before `dst`",
    fix="pass the mask as a list of bits, or pass a count",
    architectures=(ARCH_2201,),
    severity="warning",
)


def _ramp(dst: Array, first: Any, span: Span) -> None:
    wide = np.float64 if dst.dtype.kind == "f" else np.int64
    dst[...] = (positions(span).astype(wide) + first).reshape(dst.shape)


def _to_blocks(dst: Array, src: Array) -> None:
    dst[...] = src.reshape(-1, BLOCKS_PER_REPEAT, 1)


_DUPLICATE = Elementwise(
    "duplicate",
    "duplicate",
    move,
    0,
    types(MOVABLE, *INT8S, *rules.FLOAT8S, *INT64S),
    price=FULL_RATE,
    decided_by=rules.library_file("vec_duplicate"),
)
_INDEX = Elementwise(
    "create_vec_index",
    "create_vec_index",
    _ramp,
    0,
    types(NUMBERS, dtypes.int8, dtypes.int64),
    constraints=(FIRST_BLOCK, rules.NORMAL_MODE),
    extension=True,
    decided_by=rules.library_file("vec_createvecindex"),
    price=FULL_RATE,
)
_RAMP = Operation("create_vec_index", Kind.VECTOR, _ramp, price=FULL_RATE)
_STEP = Operation("create_vec_index", Kind.VECTOR, into(np.add), lane_flow, price=FULL_RATE)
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
    decided_by=rules.library_file("vec_brcb"),
)
_BROADCAST = Operation("brcb", Kind.VECTOR, _to_blocks, _to_blocks, price=FULL_RATE)


def _strides(
    core: Core, block: SupportsIndex | None, repeat: SupportsIndex | None
) -> tuple[Stride, ...]:
    if block is None and repeat is None:
        return ()
    if block is None or repeat is None:
        raise TypeError(f"{core.api.name} needs both strides of dst with a mask")
    return ((index(block), index(repeat)),)


@_DUPLICATE.api
def duplicate(
    dst: Tensor,
    scalar: SupportsFloat,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    dst_block_stride: SupportsIndex | None = None,
    dst_repeat_stride: SupportsIndex | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Fill a tensor with a scalar: `dst = scalar`."""
    core = _DUPLICATE.api.enter()
    if _DUPLICATE.admits(core, (dst,)):
        strides = _strides(core, dst_block_stride, dst_repeat_stride)
        args = (element(scalar, dst.dtype),)
        extent = mask if count is None else count
        _DUPLICATE.run(core, (dst,), args, extent, repeat_times, strides, is_set_mask)


def _duplicate_first(dst: Tensor, src: Tensor, count: int) -> None:
    core = _DUPLICATE.api.enter()
    span = _DUPLICATE.admits(core, (dst,)) and _DUPLICATE.span(core, (dst,), count, None, (), True)
    if span and (held := scalar_in(core, src, dst, None)):
        _DUPLICATE.issue(core, _DUPLICATE.op, span, (dst,), (), (), held)


def _grow_ramp(core: Core, dst: Tensor, first: Any, span: Span, stride: Stride, seeds: int) -> None:
    """Store the first `seeds` live lanes on the Scalar pipe, and add on by blocks, then repeats."""
    size, lanes = dst.dtype.itemsize, positions(span)
    offsets = byte_offsets(span, size, stride)
    for lane, offset in zip(lanes[:seeds].tolist(), offsets[:seeds].tolist(), strict=True):
        target = region(core, dst, "dst", 1, write=True, skip=offset)
        value = np.add(first, lane, dtype=np.int64 if dst.dtype.integral else np.float32)
        core.issue(Instruction(STORE, Pipe.S, (target,), (), (value.astype(dst.dtype.numpy),)))
    core.order(Pipe.S, Pipe.V, core.api.name)
    per_repeat, work = min(span.bits.bit_count(), span.size), VectorWork(1, dst.dtype.numpy)
    steps = [(at, min(seeds, per_repeat - at), seeds) for at in range(seeds, per_repeat, seeds)]
    steps += [(at, per_repeat, per_repeat) for at in range(per_repeat, span.size, per_repeat)]
    for at, length, back in steps:
        places = offsets[at : at + length]
        written = scattered(core, dst, "dst", places, write=True)
        read = scattered(core, dst, "dst", offsets[at - back :][: places.size])
        distance = dst.dtype.numpy.type(lanes[at] - lanes[at - back])
        core.issue(Instruction(_STEP, Pipe.V, (written,), (read,), (distance,), work))
        if at + length < span.size:
            core.barrier(Pipe.V)
    leave_mask(core)


@_INDEX.api
def create_vec_index(
    dst: Tensor,
    first_value: SupportsFloat,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    dst_blk_stride: SupportsIndex | None = None,
    dst_rep_stride: SupportsIndex | None = None,
    *,
    mask: Mask | None = None,
) -> None:
    """Fill a tensor with a ramp: `dst[i] = first_value + i`.

    2201 stores the first block on the Scalar pipe and adds to it step by step, which is slow.
    Ascend C has this instruction as `CreateVecIndex`, but pyasc 1.1.1 cannot translate it.
    """
    core = _INDEX.api.enter()
    if not _INDEX.admits(core, (dst,)):
        return
    strides = _strides(core, dst_blk_stride, dst_rep_stride)
    extent = mask if count is None else count
    span: Span | None
    if strides or repeat_times is not None:
        span = _INDEX.span(core, (dst,), extent, repeat_times, strides, True)
    else:
        span = count_span(core, extent, REPEAT_BYTES // dst.dtype.itemsize, by_masks=True)
    if span is None:
        return
    first = element(first_value, dst.dtype)
    if core.architecture.vector.over_registers:
        _INDEX.issue(core, _RAMP, span, (dst,), (first, span), strides)
    else:
        by_bits = isinstance(extent, list | tuple)
        seeds = min(span.bits.bit_count(), span.width // (1 if by_bits else BLOCKS_PER_REPEAT))
        if strides and not by_bits and seeds * dst.dtype.itemsize < BLOCK_BYTES:
            FIRST_BLOCK.broken(core, f"it is {seeds}")
        _grow_ramp(core, dst, first, span, strides[0] if strides else DENSE, seeds)


@Api("BrcbRepeatParams", "vector/brcb", decided_by="include/basic_api/kernel_struct_brcb.h")
@dataclass(slots=True)
class BrcbRepeatParams:
    """The strides of `brcb`'s destination, in blocks from start to start."""

    dst_blk_stride: SupportsIndex = 1
    dst_rep_stride: SupportsIndex = 8


def whole_blocks(core: Core, dst: Tensor, repeats: int, stride: Stride) -> Region | None:
    """The destination of an instruction that has no mask, shaped (repeat, block, element).

    2201 resets the mask for it.
    """
    fit = rules.strides_fit(core, (stride,), rules.LONG_BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE)
    if not (fit and rules.REPEATS.holds(core, repeats) and repeats):
        return None
    if core.state(MaskRegister).value != ALL_LANES:
        leave_mask(core)
    dims = (repeats, stride[1] * BLOCK_BYTES), (BLOCKS_PER_REPEAT, stride[0] * BLOCK_BYTES)
    return region(core, dst, "dst", BLOCK_BYTES // dst.dtype.itemsize, dims, write=True)


@_BRCB
def brcb(
    dst: Tensor, src0: Tensor, repeat_times: SupportsIndex, repeat_params: BrcbRepeatParams
) -> None:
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


cpp_struct(
    BrcbRepeatParams,
    """struct BrcbRepeatParams {
    uint32_t blockNumber = 8 => _;
    uint16_t dstRepStride = 8, dstBlkStride = 1;
    BrcbRepeatParams(dstBlkStride, dstRepStride);
}""",
)
_REPEATS = "MASK, uint8_t repeatTime, uint16_t dstBlockStride, uint8_t dstRepeatStride"
cpp(
    _DUPLICATE.api,
    """
    <T> void Duplicate(Local<T> dst, T scalarValue, int32_t count);
    [[3510]] <T> void Duplicate(Local<T> dst, Local<T> src, int32_t count)
        => first(dst, src, count);
"""
    + either_mask(
        f"<T, bool isSetMask = true> void Duplicate(Local<T> dst, T scalarValue, {_REPEATS});"
    ),
    first=_duplicate_first,
)
cpp(_INDEX.api, "<T> void CreateVecIndex(Local<T> dst, T firstValue, uint32_t count);")
cpp(_INDEX.api, either_mask(f"<T> void CreateVecIndex(Local<T> dst, T firstValue, {_REPEATS});"))
cpp(
    _BRCB,
    """<T> void Brcb(
        Local<T> dst, Local<T> src, uint8_t repeatTime, const BrcbRepeatParams& repeatParams);""",
)
