"""Reductions over each repeat, each block or each pair of lanes."""

from collections.abc import Callable
from functools import lru_cache
from operator import index
from typing import Any

import numpy as np

from ascendkit.hardware.throughput import BLOCK_REDUCTION, FULL_RATE, WHOLE_REDUCTION
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import ReduceOrder
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.folds import MAX, MIN, SUM, Fold, repeat_flow, store_pairs
from ascendkit.isa.vector.masks import mask_span
from ascendkit.isa.vector.params import Stride, expect
from ascendkit.isa.vector.rules import FLOATS, INT16S, INT32S, types
from ascendkit.isa.vector.spans import UNSTRIDED, Span, operand
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

_RULES = (
    *(SAME_TYPE, *rules.SPAN_RULES, rules.LONG_BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE),
    *rules.TENSOR_RULES,
)


def _declare(name: str, page: str, *only_3510: dtypes.DataType) -> Api:
    supported = types(FLOATS, *only_3510)
    return Api(name, f"vector/{page}", pipes=(Pipe.V,), dtypes=supported, constraints=_RULES)


def _per_repeat(dst: Array, src: Array, span: Span, fold: Fold, order: ReduceOrder) -> None:
    if order is ReduceOrder.ORDER_ONLY_VALUE:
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
    fold: Operation(
        f"whole_reduce_{fold.name}", Kind.VECTOR, _per_repeat, repeat_flow, price=WHOLE_REDUCTION
    )
    for fold in (SUM, MAX, MIN)
}


def _span(
    core: Core, dst: Tensor, src: Tensor, mask: Any, repeats: Any, strides: Any, is_set_mask: bool
) -> tuple[Span, int, Stride] | None:
    """The lanes, the destination's repeat stride and the source's strides of a valid call."""
    if not rules.admitted(core, ("dst", "src"), (dst, src), alike=2):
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
        only_index = order is ReduceOrder.ORDER_ONLY_INDEX
        stored = dtypes.uint32.numpy if only_index else dst.dtype.numpy
        length = 1 if only_index or order is ReduceOrder.ORDER_ONLY_VALUE else 2
        unit = length * stored.itemsize
        dims = ((span.repeats, dst_stride * unit),)
        written = region(core, dst, "dst", length, dims, write=True, dtype=stored, alignment=unit)
        issue_reduction(core, PER_REPEAT[fold], written, src, stride, span, fold, order)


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
        group = 2 if pairs else BLOCK_BYTES // src.dtype.itemsize
        fills = core.architecture.vector.fills_masked_reductions
        length, live = (span.width // group, None) if fills else _live_groups(span, group)
        unit = REPEAT_BYTES // group
        dims = ((span.repeats, dst_stride * unit),)
        grid = min(unit, BLOCK_BYTES)
        written = region(core, dst, "dst", length, dims, write=True, alignment=grid, live=live)
        issue_reduction(core, op, written, src, stride, span, fold, group)


def _whole_extreme(fold: Fold, extreme: str) -> Callable[..., None]:
    api = _declare(f"whole_reduce_{fold.name}", "whole_reduce", *INT16S, *INT32S)

    def call(
        dst: Tensor,
        src: Tensor,
        mask: Any,
        repeat_time: Any,
        dst_rep_stride: Any,
        src_blk_stride: Any,
        src_rep_stride: Any,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> None:
        core = api.enter()
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        order = expect(order, ReduceOrder, "order")
        _reduce_repeats(core, fold, order, dst, src, mask, repeat_time, strides, is_set_mask)

    return rules.publish(
        api,
        call,
        f"Find the {extreme} element of each repeat, and its lane.\n\n"
        "`order` says which of the two are stored, and `dst_rep_stride` counts those results. "
        "The lane is stored as unsigned bits: read it through `reinterpret_cast`. Alone it is a "
        "uint32. Of equal elements the first wins.",
    )


def _per_block(fold: Fold, result: str) -> Callable[..., None]:
    api = _declare(f"block_reduce_{fold.name}", "block_reduce")
    op = Operation(api.name, Kind.VECTOR, _per_group, _group_flow, price=BLOCK_REDUCTION)

    def call(
        dst: Tensor,
        src: Tensor,
        repeat: Any,
        mask: Any,
        dst_rep_stride: Any,
        src_blk_stride: Any,
        src_rep_stride: Any,
    ) -> None:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        _reduce_groups(api.enter(), op, fold, False, dst, src, mask, repeat, strides, True)

    return rules.publish(
        api,
        call,
        f"Store the {result} of each 32-byte block, eight results for each repeat.\n\n"
        "`dst_rep_stride` counts groups of eight results. For a block with no live lane, 2201 "
        "stores nothing and 3510 stores the neutral value.",
    )


whole_reduce_max = _whole_extreme(MAX, "largest")
whole_reduce_min = _whole_extreme(MIN, "smallest")
block_reduce_sum = _per_block(SUM, "sum")
block_reduce_max = _per_block(MAX, "largest element")
block_reduce_min = _per_block(MIN, "smallest element")

_WHOLE_SUM = _declare("whole_reduce_sum", "whole_reduce", *INT32S)
_REPEAT_SUM = _declare("repeat_reduce_sum", "whole_reduce", *INT32S)
_PAIR_SUM = _declare("pair_reduce_sum", "pair_reduce_sum")
_PAIRS = Operation("pair_reduce_sum", Kind.VECTOR, _per_group, _group_flow, price=FULL_RATE)


@_WHOLE_SUM
def whole_reduce_sum(
    dst: Tensor,
    src: Tensor,
    mask: Any,
    repeat_time: Any,
    dst_rep_stride: Any,
    src_blk_stride: Any,
    src_rep_stride: Any,
    is_set_mask: bool = True,
) -> None:
    """Store the sum of each repeat, `dst_rep_stride` elements apart."""
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    call = mask, repeat_time, strides, is_set_mask
    _reduce_repeats(_WHOLE_SUM.enter(), SUM, ReduceOrder.ORDER_ONLY_VALUE, dst, src, *call)


@_REPEAT_SUM
def repeat_reduce_sum(
    dst: Tensor,
    src: Tensor,
    repeat_time: Any,
    mask: Any,
    dst_blk_stride: Any,
    src_blk_stride: Any,
    dst_rep_stride: Any,
    src_rep_stride: Any,
    is_set_mask: bool = True,
) -> None:
    """`whole_reduce_sum` with its arguments in another order. `dst_blk_stride` is ignored."""
    call = mask, repeat_time, (dst_rep_stride, src_blk_stride, src_rep_stride), is_set_mask
    _reduce_repeats(_REPEAT_SUM.enter(), SUM, ReduceOrder.ORDER_ONLY_VALUE, dst, src, *call)


@_PAIR_SUM
def pair_reduce_sum(
    dst: Tensor,
    src: Tensor,
    repeat_time: Any,
    mask: Any,
    dst_rep_stride: Any,
    src_blk_stride: Any,
    src_rep_stride: Any,
    is_set_mask: bool = True,
) -> None:
    """Add each pair of neighbours, which gives 128 bytes for each repeat.

    `dst_rep_stride` counts those 128 bytes. For a pair with no live lane, 2201 stores nothing
    and 3510 stores 0.
    """
    call = mask, repeat_time, (dst_rep_stride, src_blk_stride, src_rep_stride), is_set_mask
    _reduce_groups(_PAIR_SUM.enter(), _PAIRS, SUM, True, dst, src, *call)
