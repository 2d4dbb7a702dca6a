"""Reductions over each repeat, each block or each pair of lanes."""

from enum import IntEnum
from functools import lru_cache
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.throughput import BLOCK_REDUCTION, FULL_RATE, WHOLE_REDUCTION
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import ReduceOrder
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp, cpp_enum
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.call_types import BlockReduction, RepeatExtreme
from ascendkit.isa.vector.cpp_forms import camel, either_mask
from ascendkit.isa.vector.folds import MAX, MIN, SUM, Fold, repeat_flow, store_pairs, summing
from ascendkit.isa.vector.masks import in_counter_mode, mask_span
from ascendkit.isa.vector.params import Mask, Stride, expect
from ascendkit.isa.vector.reduction_results import Results
from ascendkit.isa.vector.rules import FLOATS, INT16S, INT32S, types
from ascendkit.isa.vector.spans import DENSE, UNSTRIDED, Span, operand
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

_RULES = (
    *(SAME_TYPE, *rules.SPAN_RULES, rules.LONG_BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE),
    *rules.TENSOR_RULES,
)
_WIDENED = {dtypes.int16: dtypes.int32, dtypes.uint16: dtypes.uint32}
"""The sum of a repeat of 16-bit integers has 32 bits."""


def _declare(name: str, page: str, *only_3510: dtypes.DataType) -> Api:
    supported = types(FLOATS, *only_3510)
    return Api(
        name,
        f"vector/{page}",
        pipes=(Pipe.V,),
        dtypes=supported,
        constraints=_RULES,
        decided_by=rules.library_file("vec_reduce"),
    )


def _per_repeat(
    dst: Array, src: Array, span: Span, fold: Fold, order: ReduceOrder, results: Results | None
) -> None:
    if results and fold.locate:
        results.extremes = fold, fold.lanes(src, span).copy()
    if order is ReduceOrder.ORDER_ONLY_VALUE:
        src = src.astype(dst.dtype, copy=False)
        dst[...] = fold.reduce(fold.lanes(src, span)).reshape(dst.shape)
    elif order is ReduceOrder.ORDER_ONLY_INDEX:
        dst[...] = fold.extremes(src, span)[1].reshape(dst.shape)
    else:
        store_pairs(dst, src, span, fold, int(order is ReduceOrder.ORDER_INDEX_VALUE))


def _per_group(dst: Array, src: Array, span: Span, fold: Fold, group: int) -> None:
    dst[...] = fold.reduce(fold.lanes(src, span).reshape(span.repeats, -1, group))[
        :, : dst.shape[1]
    ]


def _group_flow(dst: Array, src: Array, span: Span, _: Fold, group: int) -> None:
    dst[...] = span.spread(src, 0).reshape(span.repeats, -1, group).max(axis=2)[:, : dst.shape[1]]


PER_REPEAT = {
    fold.name: Operation(
        f"whole_reduce_{fold.name}", Kind.VECTOR, _per_repeat, repeat_flow, price=WHOLE_REDUCTION
    )
    for fold in (SUM, MAX, MIN)
}


def _span(
    core: Core, dst: Tensor, src: Tensor, mask: Mask, repeats: Any, strides: Any, is_set_mask: bool
) -> tuple[Span, int, Stride] | None:
    """The lanes, the destination's repeat stride and the source's strides of a valid call."""
    if not rules.on_vector_core(core, ("dst", "src"), (dst, src)):
        return None
    widened = _WIDENED.get(src.dtype) if core.api in (_WHOLE_SUM, _REPEAT_SUM) else None
    if widened is None:
        if not rules.of_one_type(core, ("dst", "src"), (dst, src)):
            return None
    elif not (core.api.accepts(core, src.dtype) and rules.has_type(core, dst, "dst", widened)):
        return None
    dst_stride, block, repeat = map(index, strides)
    both = (1, dst_stride), (block, repeat)
    if not rules.strides_fit(core, both, rules.LONG_BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE):
        return None
    span = mask_span(core, mask, repeats, REPEAT_BYTES // src.dtype.itemsize, is_set_mask)
    return span and (span, dst_stride, (block, repeat))


def issue_reduction(
    core: Core,
    op: Operation,
    written: Region,
    src: Tensor,
    stride: Stride,
    span: Span,
    *args: Any,
) -> None:
    read = operand(core, span, src, "src", stride)
    work = VectorWork(span.repeats, src.dtype.numpy, (UNSTRIDED, stride))
    core.issue(Instruction(op, Pipe.V, (written,), (read,), (span, *args), work))


def _reduce_repeats(
    core: Core,
    fold: Fold,
    order: ReduceOrder,
    dst: Tensor,
    src: Tensor,
    *call: Any,
) -> None:
    if valid := _span(core, dst, src, *call):
        span, dst_stride, stride = valid
        fold = summing(core, src.dtype) if fold is SUM else fold
        if fold.locate:
            core.state(Results).contiguous = stride == DENSE and not in_counter_mode(core)
        only_index = order is ReduceOrder.ORDER_ONLY_INDEX
        stored = dtypes.uint32.numpy if only_index else dst.dtype.numpy
        length = 1 if only_index or order is ReduceOrder.ORDER_ONLY_VALUE else 2
        unit = length * stored.itemsize
        dims = ((span.repeats, dst_stride * unit),)
        written = region(core, dst, "dst", length, dims, write=True, dtype=stored, alignment=unit)
        issue_reduction(
            core,
            PER_REPEAT[fold.name],
            written,
            src,
            stride,
            span,
            fold,
            order,
            core.state(Results),
        )


@lru_cache(maxsize=256)
def _live_groups(span: Span, group: int) -> tuple[int, Array | None]:
    """How many groups of a repeat are written, and which unless it is all of those."""
    live = span.spread(np.ones(span.size, bool), False).reshape(span.repeats, -1, group).max(axis=2)
    length = int(np.flatnonzero(live[0])[-1]) + 1
    return length, None if live[:, :length].all() else live[:, :length]


def _reduce_groups(
    core: Core, op: Operation, fold: Fold, pairs: bool, dst: Tensor, src: Tensor, *call: Any
) -> None:
    if valid := _span(core, dst, src, *call):
        span, dst_stride, stride = valid
        fold = summing(core, src.dtype) if fold is SUM else fold
        group = 2 if pairs else BLOCK_BYTES // src.dtype.itemsize
        fills = core.architecture.vector.fills_masked_reductions
        length, live = (span.width // group, None) if fills else _live_groups(span, group)
        unit = REPEAT_BYTES // group
        dims = ((span.repeats, dst_stride * unit),)
        grid = min(unit, BLOCK_BYTES)
        written = region(core, dst, "dst", length, dims, write=True, alignment=grid, live=live)
        issue_reduction(core, op, written, src, stride, span, fold, group)


class ReduceType(IntEnum):
    """Which reduction C++ asks of `ReduceRepeat`, `ReduceDataBlock` or `ReducePairElem`."""

    NONE = -1
    SUM = 0
    MAX = 1
    MIN = 2


cpp_enum(ReduceType, "enum class ReduceType")
_OLD_HEAD = "<T, bool isSetMask = true>"
_NEW_HEAD = "<ReduceType reduceType, T, U, bool isSetMask = true>"
_ALIKE = "Local<T> dst, Local<T> src"
_STRIDES = "int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride"
_NEW_PARAMETERS = f"Local<T> dst, Local<U> src, MASK, int32_t repeatTime, {_STRIDES}"
_ORDER = "ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"
_IN_ORDER = "dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride"


def _whole_extreme(fold: Fold, extreme: str) -> RepeatExtreme:
    api = _declare(f"whole_reduce_{fold.name}", "whole_reduce", *INT16S, *INT32S)
    forms = f"""
        {_OLD_HEAD} void {camel(api.name)}(
            {_ALIKE}, MASK, int32_t repeatTime, {_STRIDES}, {_ORDER});
        {_NEW_HEAD} void ReduceRepeat({_NEW_PARAMETERS}, {_ORDER})
            requires (reduceType == ReduceType::{fold.name.upper()})
            => ({_IN_ORDER}, order, isSetMask);"""
    cpp(api, either_mask(forms, "int32_t"))

    def call(
        dst: Tensor,
        src: Tensor,
        mask: Mask,
        repeat_time: SupportsIndex,
        dst_rep_stride: SupportsIndex,
        src_blk_stride: SupportsIndex,
        src_rep_stride: SupportsIndex,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> None:
        core = api.enter()
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        order = expect(order, ReduceOrder, "order")
        _reduce_repeats(core, fold, order, dst, src, mask, repeat_time, strides, is_set_mask)

    doc = (
        f"Find the {extreme} element of each repeat, and its lane.\n\n"
        "`order` says which of the two are stored, and `dst_rep_stride` counts those results. "
        "The lane is stored as unsigned bits: read it through `reinterpret_cast`. Alone it is a "
        "uint32. Of equal elements the first wins."
    )
    return rules.publish(api, call, doc)


def _per_block(fold: Fold, result: str) -> BlockReduction:
    api = _declare(f"block_reduce_{fold.name}", "block_reduce")
    op = Operation(api.name, Kind.VECTOR, _per_group, _group_flow, price=BLOCK_REDUCTION)

    def call(
        dst: Tensor,
        src: Tensor,
        repeat: SupportsIndex,
        mask: Mask,
        dst_rep_stride: SupportsIndex,
        src_blk_stride: SupportsIndex,
        src_rep_stride: SupportsIndex,
    ) -> None:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        _reduce_groups(api.enter(), op, fold, False, dst, src, mask, repeat, strides, True)

    def from_cpp(
        dst: Tensor, src: Tensor, mask: Mask, repeats: int, strides: tuple[int, ...], sets: bool
    ) -> None:
        _reduce_groups(api.enter(), op, fold, False, dst, src, mask, repeats, strides, sets)

    arguments = "dst, src, mask, repeatTime, (dstRepStride, srcBlkStride, srcRepStride), isSetMask"
    forms = f"""
        {_OLD_HEAD} void {camel(api.name)}({_ALIKE}, int32_t repeatTime, MASK, {_STRIDES})
            => reduce({arguments});
        {_NEW_HEAD} void ReduceDataBlock({_NEW_PARAMETERS})
            requires (reduceType == ReduceType::{fold.name.upper()}) => reduce({arguments});"""
    cpp(api, either_mask(forms, "int32_t"), reduce=from_cpp)
    doc = (
        f"Store the {result} of each 32-byte block, eight results for each repeat.\n\n"
        "`dst_rep_stride` counts groups of eight results. For a block with no live lane, 2201 "
        "stores nothing and 3510 stores the neutral value."
    )
    return rules.publish(api, call, doc)


whole_reduce_max = _whole_extreme(MAX, "largest")
whole_reduce_min = _whole_extreme(MIN, "smallest")
block_reduce_sum = _per_block(SUM, "sum")
block_reduce_max = _per_block(MAX, "largest element")
block_reduce_min = _per_block(MIN, "smallest element")

_WHOLE_SUM = _declare("whole_reduce_sum", "whole_reduce", *INT16S, *INT32S)
_REPEAT_SUM = _declare("repeat_reduce_sum", "whole_reduce", *INT16S, *INT32S)
_PAIR_SUM = _declare("pair_reduce_sum", "pair_reduce_sum")
_PAIRS = Operation("pair_reduce_sum", Kind.VECTOR, _per_group, _group_flow, price=FULL_RATE)


@_WHOLE_SUM
def whole_reduce_sum(
    dst: Tensor,
    src: Tensor,
    mask: Mask,
    repeat_time: SupportsIndex,
    dst_rep_stride: SupportsIndex,
    src_blk_stride: SupportsIndex,
    src_rep_stride: SupportsIndex,
    is_set_mask: bool = True,
) -> None:
    """Store the sum of each repeat, `dst_rep_stride` elements apart.

    16-bit integers need a `dst` of 32 bits.
    """
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    call = mask, repeat_time, strides, is_set_mask
    _reduce_repeats(_WHOLE_SUM.enter(), SUM, ReduceOrder.ORDER_ONLY_VALUE, dst, src, *call)


@_REPEAT_SUM
def repeat_reduce_sum(
    dst: Tensor,
    src: Tensor,
    repeat_time: SupportsIndex,
    mask: Mask,
    dst_blk_stride: SupportsIndex,
    src_blk_stride: SupportsIndex,
    dst_rep_stride: SupportsIndex,
    src_rep_stride: SupportsIndex,
    is_set_mask: bool = True,
) -> None:
    """`whole_reduce_sum` with its arguments in another order. `dst_blk_stride` is ignored."""
    call = mask, repeat_time, (dst_rep_stride, src_blk_stride, src_rep_stride), is_set_mask
    _reduce_repeats(_REPEAT_SUM.enter(), SUM, ReduceOrder.ORDER_ONLY_VALUE, dst, src, *call)


@_PAIR_SUM
def pair_reduce_sum(
    dst: Tensor,
    src: Tensor,
    repeat_time: SupportsIndex,
    mask: Mask,
    dst_rep_stride: SupportsIndex,
    src_blk_stride: SupportsIndex,
    src_rep_stride: SupportsIndex,
    is_set_mask: bool = True,
) -> None:
    """Add each pair of neighbours, which gives 128 bytes for each repeat.

    `dst_rep_stride` counts those 128 bytes. For a pair with no live lane, 2201 stores nothing
    and 3510 stores 0.
    """
    call = mask, repeat_time, (dst_rep_stride, src_blk_stride, src_rep_stride), is_set_mask
    _reduce_groups(_PAIR_SUM.enter(), _PAIRS, SUM, True, dst, src, *call)


_WIDENING_HEAD = "<T, bool isSetMask = true, U = T>"
cpp(
    _WHOLE_SUM,
    either_mask(
        f"""
    {_WIDENING_HEAD} void WholeReduceSum(
        Local<U> dst, Local<T> src, MASK, int32_t repeatTime, {_STRIDES});
    {_NEW_HEAD} void ReduceRepeat({_NEW_PARAMETERS}, {_ORDER})
        requires (reduceType == ReduceType::SUM) => ({_IN_ORDER}, isSetMask);""",
        "int32_t",
    ),
)
cpp(
    _REPEAT_SUM,
    f"""{_WIDENING_HEAD} void RepeatReduceSum(Local<U> dst, Local<T> src, int32_t repeatTime,
        int32_t mask, int32_t dstBlkStride, int32_t srcBlkStride, int32_t dstRepStride,
        int32_t srcRepStride);""",
)
cpp(
    _PAIR_SUM,
    either_mask(
        f"""
    {_OLD_HEAD} void PairReduceSum({_ALIKE}, int32_t repeatTime, MASK, {_STRIDES});
    {_NEW_HEAD} void ReducePairElem({_NEW_PARAMETERS}) requires (reduceType == ReduceType::SUM)
        => (dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride, isSetMask);""",
        "int32_t",
    ),
)
