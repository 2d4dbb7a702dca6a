"""Reductions of a whole tensor to one result, which the vendor's library builds in rounds."""

from operator import index
from typing import Any, NamedTuple, SupportsIndex, cast

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.throughput import WHOLE_REDUCTION
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import ReduceOrder
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.call_types import TensorExtreme
from ascendkit.isa.vector.cpp_forms import camel, either_mask
from ascendkit.isa.vector.folds import MAX, MIN, Fold, as_bits, store_pairs, summing
from ascendkit.isa.vector.masks import count_span, in_counter_mode, leave_mask, mask_span
from ascendkit.isa.vector.params import Mask, Stride
from ascendkit.isa.vector.reduction_results import Results
from ascendkit.isa.vector.reductions import PER_REPEAT, issue_reduction
from ascendkit.isa.vector.rules import FLOATS, INT16S, INT32S, INT64S, types
from ascendkit.isa.vector.spans import DENSE, UNSTRIDED, Span, operand
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

_ADDED_BY_LANE = 4
"""Up to this many counted repeats, 3510 adds them lane by lane and needs no workspace."""

WORKSPACE = Rule(
    "`shared_tmp_buffer` must hold one element for each repeat of a sum and two for each repeat "
    "of an extreme, in whole blocks; with `cal_index`, the results of the later rounds as well",
    consequence="The library writes beyond it",
    fix="enlarge the buffer, or pass src itself if it is not needed afterwards",
    architectures=(ARCH_2201,),
    code="out-of-bounds",
)
SUM_WORKSPACE = Rule(
    "For a sum of more than one repeat, or more than four with a count, `shared_tmp_buffer` must "
    "hold one element for each repeat",
    consequence="The library writes beyond it",
    fix="enlarge the buffer, or pass src itself if it is not needed afterwards",
    architectures=(ARCH_3510,),
    code="out-of-bounds",
    severity="warning",
)
INDEX_FITS = Rule(
    "With `cal_index`, 16-bit elements must lie within the first 65536 of `src`",
    consequence="The index is stored in 16 bits, so a larger one wraps",
    fix="reduce the tensor in parts, or cast it to float32",
)
INDEX_OF_TOTAL = Rule(
    "With `cal_index` in counter mode, `src_rep_stride` should be 8",
    consequence="The library counts only the elements that it reads, so the index leaves out the "
    "gaps between repeats",
    fix="use normal mode, or add the gaps to the index",
    architectures=(ARCH_3510,),
    severity="warning",
)
_RULES = (
    *(SAME_TYPE, WORKSPACE, rules.COUNT_ONLY, rules.COUNT, rules.MASK, rules.MODE_KNOWN),
    *(rules.TOTAL_IN_A_LIST, rules.SOME_ELEMENTS, rules.LONG_REPEAT_STRIDE, *rules.TENSOR_RULES),
)
_ROLES = ("dst", "src", "shared_tmp_buffer")


class _Call(NamedTuple):
    span: Span
    fold: Fold
    pitch: int
    """The elements from one repeat of the source to the next."""
    results: Results


def _finish(dst: Array, partial: Array, call: _Call) -> None:
    """From each repeat's sum, or its extreme and lane, to the result."""
    if call.fold.locate is None:
        dst[0] = call.fold.reduce(partial.ravel())
        return
    pairs = partial.reshape(-1, 2).copy()
    best = call.fold.locate(pairs[:, 0])
    dst[0] = pairs[best, 0]
    as_bits(dst)[1:] = np.array(best * call.pitch + int(as_bits(pairs)[best, 1]))
    call.results.extremes = call.fold, pairs[:, 0]


def _extreme_in_memory(dst: Array, src: Array, call: _Call) -> None:
    partial = np.empty((call.span.repeats, 2), src.dtype)
    store_pairs(partial, src, call.span, call.fold)
    _finish(dst, partial, call)


def _extreme_in_registers(dst: Array, src: Array, call: _Call) -> None:
    """The search starts from the last finite number, so it never gives the infinity beyond."""
    _extreme_in_memory(dst, src, call)
    if dst.dtype.kind == "f" and dst[0] == call.fold.neutral(dst.dtype):
        dst[0] = np.nextafter(dst[0], dst.dtype.type(0))


def _sum_in_order(dst: Array, src: Array, call: _Call) -> None:
    sums = call.fold.reduce(call.fold.lanes(src, call.span))
    total = np.add.accumulate(sums, dtype=sums.dtype)[-1]
    if not np.isfinite(total):
        total = sums[0]
        for each in sums[1:]:
            total = call.fold.reduce(np.array([total, each]))
    dst[0] = call.results.total = total


def _sum_by_lane(dst: Array, src: Array, call: _Call) -> None:
    lanes = call.fold.lanes(src, call.span)
    dst[0] = call.results.total = call.fold.reduce(call.fold.reduce(lanes.T))


def _sum_by_repeat(dst: Array, workspace: Array, src: Array, call: _Call) -> None:
    sums = call.fold.reduce(call.fold.lanes(src, call.span))
    workspace[...] = sums[: workspace.size]
    dst[0] = call.results.total = call.fold.reduce(sums)


_OPS = {
    (name, compute): Operation(f"whole_reduce_{name}", Kind.VECTOR, compute, price=WHOLE_REDUCTION)
    for names, computes in (
        (("max", "min"), (_finish, _extreme_in_memory, _extreme_in_registers)),
        (("sum",), (_finish, _sum_in_order, _sum_by_lane, _sum_by_repeat)),
    )
    for name in names
    for compute in computes
}


def _rounds(span: Span, results: int) -> list[int]:
    """The repeats of each round, when every repeat gives `results` elements."""
    rounds = [span.repeats, -(-span.repeats * results // span.width)]
    return rounds if rounds[1] == 1 else [*rounds, 1]


def workspace_bytes(span: Span, itemsize: int, results: int, with_index: bool) -> int:
    rounds = _rounds(span, results) if with_index else [span.repeats]
    return sum(-(-repeats * results * itemsize // BLOCK_BYTES) for repeats in rounds) * BLOCK_BYTES


def _at_once(
    core: Core, compute: Any, writes: tuple[Region, ...], src: Tensor, stride: Stride, call: _Call
) -> None:
    read = operand(core, call.span, src, "src", stride)
    work = VectorWork(call.span.repeats, src.dtype.numpy, (*[UNSTRIDED] * len(writes), stride))
    core.issue(Instruction(_OPS[call.fold.name, compute], Pipe.V, writes, (read,), (call,), work))


def _through_memory(
    core: Core, dst: Region, src: Tensor, workspace: Tensor, stride: Stride, call: _Call
) -> None:
    """2201 reduces each repeat into the workspace, and then reduces those results."""
    span, fold, with_index = call.span, call.fold, dst.length == 2
    if with_index and span.repeats == 1:
        _at_once(core, _extreme_in_memory, (dst,), src, stride, call)
        return
    results = 1 if fold.locate is None else 2
    needed = workspace_bytes(span, src.dtype.itemsize, results, with_index)
    available = workspace.buffer.end - workspace.offset
    if needed > available:
        WORKSPACE.broken(core, f"{needed} bytes are needed and {available} are available")
    partial = region(core, workspace, _ROLES[2], span.repeats * results, write=True)
    order = ReduceOrder.ORDER_ONLY_VALUE if results == 1 else ReduceOrder.ORDER_VALUE_INDEX
    issue_reduction(core, PER_REPEAT[fold.name], partial, src, stride, span, fold, order, None)
    core.barrier(Pipe.V)
    work = VectorWork(sum(_rounds(span, results)[1:]), src.dtype.numpy, (UNSTRIDED, DENSE))
    core.issue(Instruction(_OPS[fold.name, _finish], Pipe.V, (dst,), (partial,), (call,), work))
    if results == 2 or span.repeats <= span.width:
        # The library's scalar code fetches the result, works out any index, and stores them.
        core.order(Pipe.V, Pipe.S, core.api.name)


def _sum_in_registers(
    core: Core, dst: Region, src: Tensor, workspace: Tensor, stride: Stride, call: _Call, by: int
) -> None:
    """3510 adds up to `by` repeats lane by lane, and stores the sum of each of any more."""
    repeats, size = call.span.repeats, src.dtype.itemsize
    if repeats <= by or size == 8:
        _at_once(core, _sum_by_lane, (dst,), src, stride, call)
        return
    room = max(0, workspace.buffer.end - workspace.offset) // size
    if repeats > room:
        SUM_WORKSPACE.broken(core, f"{repeats} elements are needed and {room} are available")
    partial = region(core, workspace, _ROLES[2], min(repeats, room), write=True)
    _at_once(core, _sum_by_repeat, (dst, partial), src, stride, call)


def _reduce(
    core: Core,
    extreme: Fold | None,
    tensors: tuple[Tensor, Tensor, Tensor],
    extent: Any,
    repeats: SupportsIndex | None,
    src_rep_stride: SupportsIndex | None,
    with_index: bool = False,
    is_set_mask: bool = True,
) -> None:
    dst, src, workspace = tensors
    if not rules.admitted(core, _ROLES, tensors, alike=3):
        return
    size, staged = src.dtype.itemsize, core.architecture.vector.reduces_through_memory
    width, counted = REPEAT_BYTES // size, repeats is None
    stride = DENSE if src_rep_stride is None else (1, index(src_rep_stride))
    if counted and staged and not is_set_mask:
        span = mask_span(core, None, 1, width, is_set_mask=False)
    elif counted:
        span = count_span(core, extent, width, by_masks=extreme is not None)
    elif rules.takes_masks(core, src.dtype) and rules.LONG_REPEAT_STRIDE.holds(core, stride[1]):
        span = mask_span(core, extent, repeats, width, limited=False)
    else:
        return
    if span is None:
        return
    pitch = stride[1] * BLOCK_BYTES // size
    if with_index and pitch != width and not staged and in_counter_mode(core):
        INDEX_OF_TOTAL.broken(core, f"it is {stride[1]}")
        pitch = width
    # 3510 has no register for a result, and its library keeps only that of a call with a count.
    results = core.state(Results) if staged or counted else Results()
    call = _Call(span, extreme or summing(core, src.dtype), pitch, results)
    if extreme:
        call.results.contiguous = stride == DENSE and not in_counter_mode(core)
    if with_index and size == 2 and (span.repeats - 1) * pitch >= 1 << 16:
        INDEX_FITS.broken(core, f"the last repeat starts at element {(span.repeats - 1) * pitch}")
    grid = size if extreme is None else 2 * size
    written = region(core, dst, "dst", 1 + with_index, write=True, alignment=grid)
    if staged and (extreme or not counted):
        _through_memory(core, written, src, workspace, stride, call)
        leave_mask(core)
    elif extreme:
        _at_once(core, _extreme_in_registers, (written,), src, stride, call)
    else:
        if staged:
            _at_once(core, _sum_in_order, (written,), src, stride, call)
        else:
            by_lane = _ADDED_BY_LANE if counted or in_counter_mode(core) else 1
            _sum_in_registers(core, written, src, workspace, stride, call, by_lane)
        if counted and not src.dtype.integral:
            # The library's scalar code fetches the sum.
            core.order(Pipe.V, Pipe.S, core.api.name)


def _declare(name: str, own: tuple[Rule, ...], *only_3510: DataType) -> Api:
    return Api(
        name,
        "vector/reduce",
        pipes=(Pipe.V,),
        dtypes=types(FLOATS, *only_3510, *INT32S, *INT64S),
        constraints=(*own, *_RULES),
        decided_by=rules.library_file("vec_reduce"),
    )


_OPERANDS = "Local<T> dst, Local<T> src, Local<T> sharedTmpBuffer"
_REPEATS = "MASK, int32_t repeatTime, int32_t srcRepStride"


def _extreme(fold: Fold, extreme: str) -> TensorExtreme:
    api = _declare(f"reduce_{fold.name}", (INDEX_FITS, INDEX_OF_TOTAL, rules.NORMAL_MODE), *INT16S)
    start, switch = f"<T> void {camel(api.name)}({_OPERANDS}", "bool calIndex = false"
    cpp(api, f"{start}, int32_t count, {switch});")
    cpp(api, either_mask(f"{start}, {_REPEATS}, {switch});", "int32_t"))

    def call(
        dst: Tensor,
        src: Tensor,
        shared_tmp_buffer: Tensor,
        count: SupportsIndex | None = None,
        repeat_time: SupportsIndex | None = None,
        src_rep_stride: SupportsIndex | None = None,
        cal_index: bool = False,
        *,
        mask: Mask | None = None,
    ) -> None:
        core = api.enter()
        if src_rep_stride is None and mask is None and repeat_time is not None:
            repeat_time, cal_index = None, bool(repeat_time)
        extent = mask if count is None else count
        tensors = dst, src, shared_tmp_buffer
        _reduce(core, fold, tensors, extent, repeat_time, src_rep_stride, bool(cal_index))

    doc = (
        f"Store the {extreme} element in `dst[0]` and, with `cal_index`, its index in `dst[1]`.\n\n"
        "The index counts from the start of `src`, and is stored as unsigned bits: read it through "
        "`reinterpret_cast`. Of equal elements the first wins. After a count, the next positional "
        "argument is `cal_index`. 2201 overwrites `shared_tmp_buffer`. 3510 does not use it, and "
        f"gives the last finite number if every element is {fold.neutral(np.dtype('f4'))}."
    )
    return cast(TensorExtreme, rules.publish(api, call, doc))


reduce_max = _extreme(MAX, "largest")
reduce_min = _extreme(MIN, "smallest")
_REDUCE_SUM = _declare("reduce_sum", (SUM_WORKSPACE,))


@_REDUCE_SUM
def reduce_sum(
    dst: Tensor,
    src: Tensor,
    shared_tmp_buffer: Tensor,
    count: SupportsIndex | None = None,
    repeat_time: SupportsIndex | None = None,
    src_rep_stride: SupportsIndex | None = None,
    *,
    mask: Mask | None = None,
) -> None:
    """Store the sum of all elements in `dst[0]`.

    Each repeat is summed as a binary tree into `shared_tmp_buffer`, and then so are those sums.
    With a count, 2201 adds them in order and needs no buffer, and 3510 first adds up to four
    repeats lane by lane.
    """
    core = _REDUCE_SUM.enter()
    extent = mask if count is None else count
    _reduce(core, None, (dst, src, shared_tmp_buffer), extent, repeat_time, src_rep_stride)


def _counted_sum(tensors: tuple[Tensor, Tensor, Tensor], count: int, is_set_mask: bool) -> None:
    _reduce(_REDUCE_SUM.enter(), None, tensors, count, None, None, is_set_mask=is_set_mask)


cpp(_REDUCE_SUM, either_mask(f"<T> void ReduceSum({_OPERANDS}, {_REPEATS});", "int32_t"))
cpp(
    _REDUCE_SUM,
    f"""<T, bool isSetMask = true> void ReduceSum({_OPERANDS}, int32_t count)
        => counted((dst, src, sharedTmpBuffer), count, isSetMask);""",
    counted=_counted_sum,
)
