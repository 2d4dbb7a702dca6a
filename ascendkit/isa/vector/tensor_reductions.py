"""Reductions of a whole tensor to one result, which the vendor's library builds in rounds."""

from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import ReduceOrder
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.folds import MAX, MIN, SUM, Fold, as_bits, store_pairs, tree_sum
from ascendkit.isa.vector.masks import count_span, mask_span
from ascendkit.isa.vector.reductions import PER_REPEAT, issue_reduction
from ascendkit.isa.vector.rules import FLOATS, INT16S, INT32S, INT64S, types
from ascendkit.isa.vector.spans import DENSE, UNSTRIDED, Span
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array

WORKSPACE = Rule(
    "`shared_tmp_buffer` must hold one element for each repeat of a sum and two for each repeat "
    "of an extreme, in whole blocks; with `cal_index`, the results of the later rounds as well",
    consequence="The library writes beyond it",
    fix="enlarge the buffer, or pass src itself if it is not needed afterwards",
    architectures=(ARCH_2201,),
    code="out-of-bounds",
)
_RULES = (
    *(SAME_TYPE, WORKSPACE, rules.COUNT_ONLY, rules.COUNT, rules.MASK),
    *(rules.LONG_REPEAT_STRIDE, *rules.TENSOR_RULES),
)
_ROLES = ("dst", "src", "shared_tmp_buffer")


def _finish(dst: Array, partial: Array, span: Span, fold: Fold) -> None:
    """From each repeat's sum, or its extreme and lane, to the result."""
    if fold.locate is None:
        dst[0] = tree_sum(partial.ravel())
        return
    pairs = partial.reshape(-1, 2).copy()
    best = fold.locate(pairs[:, 0])
    dst[0] = pairs[best, 0]
    as_bits(dst)[1:] = np.array(best * span.width + int(as_bits(pairs)[best, 1]))


def _at_once(dst: Array, src: Array, span: Span, fold: Fold, in_order: bool) -> None:
    if fold.locate is not None:
        partial = np.empty((span.repeats, 2), src.dtype)
        store_pairs(partial, src, span, fold)
        _finish(dst, partial, span, fold)
    else:
        sums = tree_sum(fold.lanes(src, span))
        dst[0] = np.add.accumulate(sums, dtype=sums.dtype)[-1] if in_order else tree_sum(sums)


_FINISH, _AT_ONCE = (
    {
        fold: Operation(op.name, Kind.VECTOR, compute, price=op.price)
        for fold, op in PER_REPEAT.items()
    }
    for compute in (_finish, _at_once)
)


def _rounds(span: Span, results: int) -> list[int]:
    """The repeats of each round, when every repeat gives `results` elements."""
    rounds = [span.repeats, -(-span.repeats * results // span.width)]
    return rounds if rounds[1] == 1 else [*rounds, 1]


def workspace_bytes(span: Span, itemsize: int, results: int, with_index: bool) -> int:
    rounds = _rounds(span, results) if with_index else [span.repeats]
    return sum(-(-repeats * results * itemsize // BLOCK_BYTES) for repeats in rounds) * BLOCK_BYTES


def _reduce(
    core: Core,
    fold: Fold,
    tensors: tuple[Tensor, Tensor, Tensor],
    extent: Any,
    repeats: Any,
    src_rep_stride: Any,
    with_index: bool,
) -> None:
    dst, src, workspace = tensors
    if not rules.admitted(core, _ROLES, tensors, alike=3):
        return
    size = src.dtype.itemsize
    stride = DENSE if src_rep_stride is None else (1, index(src_rep_stride))
    if repeats is None:
        span = count_span(core, extent, REPEAT_BYTES // size)
    elif rules.takes_masks(core, src.dtype) and rules.LONG_REPEAT_STRIDE.holds(core, stride[1]):
        span = mask_span(core, extent, repeats, REPEAT_BYTES // size, limited=False)
    else:
        return
    if span is None:
        return
    results = 1 if fold is SUM else 2
    written = region(core, dst, "dst", 1 + with_index, write=True, alignment=results * size)
    staged = core.architecture.vector.reduces_through_memory
    accumulated = staged and fold is SUM and repeats is None
    if accumulated or not staged:
        issue_reduction(core, _AT_ONCE[fold], written, src, stride, span, fold, accumulated)
    else:
        needed = workspace_bytes(span, size, results, with_index)
        available = workspace.buffer.end - workspace.offset
        if needed > available:
            WORKSPACE.broken(core, f"{needed} bytes are needed and {available} are available")
        partial = region(core, workspace, _ROLES[2], span.repeats * results, write=True)
        order = ReduceOrder.ORDER_ONLY_VALUE if fold is SUM else ReduceOrder.ORDER_VALUE_INDEX
        issue_reduction(core, PER_REPEAT[fold], partial, src, stride, span, fold, order)
        core.barrier(Pipe.V)
        work = VectorWork(sum(_rounds(span, results)[1:]), src.dtype.numpy, (UNSTRIDED, DENSE))
        core.issue(Instruction(_FINISH[fold], Pipe.V, (written,), (partial,), (span, fold), work))
    if accumulated or (staged and with_index):
        # The library's scalar code fetches the sum, or works out the index, and stores it.
        core.order(Pipe.V, Pipe.S, core.api.name)


def _declare(name: str, *only_3510: DataType) -> Api:
    supported = types(FLOATS, *only_3510, *INT32S, *INT64S)
    return Api(name, "vector/reduce", pipes=(Pipe.V,), dtypes=supported, constraints=_RULES)


def _extreme(fold: Fold, extreme: str) -> Callable[..., None]:
    api = _declare(f"reduce_{fold.name}", *INT16S)

    def call(
        dst: Tensor,
        src: Tensor,
        shared_tmp_buffer: Tensor,
        count: Any = None,
        repeat_time: Any = None,
        src_rep_stride: Any = None,
        cal_index: Any = False,
        *,
        mask: Any = None,
    ) -> None:
        core = api.enter()
        if src_rep_stride is None and mask is None and repeat_time is not None:
            repeat_time, cal_index = None, repeat_time
        extent = mask if count is None else count
        tensors = dst, src, shared_tmp_buffer
        _reduce(core, fold, tensors, extent, repeat_time, src_rep_stride, bool(cal_index))

    return rules.publish(
        api,
        call,
        f"Store the {extreme} element in `dst[0]` and, with `cal_index`, its index in `dst[1]`.\n\n"
        "The index is stored as unsigned bits: read it through `reinterpret_cast`. Of equal "
        "elements the first wins. After a count, the next positional argument is `cal_index`. "
        "2201 overwrites `shared_tmp_buffer`, and 3510 does not use it.",
    )


reduce_max = _extreme(MAX, "largest")
reduce_min = _extreme(MIN, "smallest")
_REDUCE_SUM = _declare("reduce_sum")


@_REDUCE_SUM
def reduce_sum(
    dst: Tensor,
    src: Tensor,
    shared_tmp_buffer: Tensor,
    count: Any = None,
    repeat_time: Any = None,
    src_rep_stride: Any = None,
    *,
    mask: Any = None,
) -> None:
    """Store the sum of all elements in `dst[0]`.

    Each repeat is summed as a binary tree, and so are the repeats, except that 2201 adds them in
    order when it is given a count. Only 2201 with a mask overwrites `shared_tmp_buffer`.
    """
    core = _REDUCE_SUM.enter()
    extent = mask if count is None else count
    _reduce(core, SUM, (dst, src, shared_tmp_buffer), extent, repeat_time, src_rep_stride, False)
