"""Whole sorts, built from `sort32` and `mrg_sort`, and the way into and out of their records."""

import math
import operator
from collections.abc import Sequence
from typing import SupportsIndex

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.sizes import round_up
from ascendkit.isa.declarations import Rule, not_modelled
from ascendkit.isa.dtypes import bfloat16, float32, int16, int32, uint32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import Out, cpp
from ascendkit.isa.vector import fills, rules
from ascendkit.isa.vector.compaction import GatherMaskParams, gather_mask
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S, INT64S
from ascendkit.isa.vector.sorting import (
    RECORD_BYTES,
    RUN,
    MrgSort4Info,
    MrgSortSrcList,
    mrg_sort,
    sort32,
)
from ascendkit.library.bindings import (
    Fields,
    TensorDataType,
    choices,
    config,
    host,
    includes,
    overloads,
)
from ascendkit.library.calls import (
    DESTINATION_APART,
    FLOATS,
    KEEPS_SOURCE,
    Call,
    library_api,
    only_3510,
    require,
)
from ascendkit.library.evaluation import convert, elementwise
from ascendkit.library.expressions import Lanes
from ascendkit.library.rounds import copy, count_up
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly

SortType = choices("SortType", "RADIX_SORT MERGE_SORT")
EXACT_AS_FLOAT = (*rules.FLOATS, bfloat16, *INT8S, int16)
"""The types that the model can sort, since its instructions compare floats."""
ORDERED = (*rules.FLOATS, bfloat16, *INT8S, *INT16S, *INT32S, *INT64S)
MERGES_RECORDS = Rule(
    f"With `MERGE_SORT`, the count must be a multiple of {RUN}, and the destination must have "
    f"{RECORD_BYTES} bytes for each element",
    consequence="The library leaves the last elements out, or overwrites what follows",
    fix="pad the source and enlarge the destination, or use RADIX_SORT",
)
SPARE_INDICES = Rule(
    "For float16 scores, the indices' buffer should have room for twice their number",
    consequence="The library stores that many, although the model does not",
    fix="double the buffer, or sort float32 scores",
    architectures=(ARCH_2201,),
    severity="warning",
)
_DECIDED_BY = "impl/basic_api/kernel_operator_proposal_intf_impl.h"
_WAYS = 4
_MOST_RECORDS = _WAYS * 2048


def _merge_runs(call: Call, records: LocalTensor, count: int) -> LocalTensor:
    """Merge sorted runs of 32, four at a time, back and forth. Return where they end up."""
    per_record = RECORD_BYTES // records.dtype.itemsize
    other, run = call.private.tensor(records.dtype, count * per_record), RUN
    while run < count:
        for first in range(0, count, _WAYS * run):
            starts = range(first, min(first + _WAYS * run, count), run)
            lengths = [min(run, count - start) for start in starts]
            lists = [records[start * per_record :] for start in starts]
            target = other[first * per_record :]
            if len(lists) == 1:
                copy(call, target, lists[0], lengths[0] * per_record)
            else:
                info = MrgSort4Info(lengths, valid_bit=(1 << len(lists)) - 1)
                call.step(mrg_sort, target, MrgSortSrcList(records.dtype, *lists), info)
        records, other, run = other, records, run * _WAYS
    return records


def _sorted_records(
    call: Call, scores: LocalTensor, indices: LocalTensor, count: int
) -> LocalTensor:
    per_record = RECORD_BYTES // scores.dtype.itemsize
    records = call.private.tensor(scores.dtype, count * per_record)
    for first in range(0, count, _MOST_RECORDS // 2):
        repeats = min(count - first, _MOST_RECORDS // 2) // RUN
        call.step(sort32, records[first * per_record :], scores[first:], indices[first:], repeats)
    return _merge_runs(call, records, count)


def _split(
    call: Call, values: LocalTensor, indices: LocalTensor, records: LocalTensor, count: int
) -> None:
    """Patterns 1 and 3 keep the first of two and of four elements, and 2 the second of two."""
    per_record = RECORD_BYTES // values.dtype.itemsize
    once = GatherMaskParams()
    call.step(gather_mask, values, records, per_record - 1, True, count * per_record, once)
    words = indices.reinterpret_cast(uint32), records.reinterpret_cast(uint32)
    call.step(gather_mask, *words, 2, True, count * 2, once)


def _signed(x: Lanes, descending: bool) -> Lanes:
    return x if descending else -x


def ranked(
    call: Call,
    values: LocalTensor,
    src: LocalTensor,
    src_indices: LocalTensor | None,
    count: int,
    kept: int,
    descending: bool,
) -> LocalTensor:
    """Store the first `kept` of `count` elements in stable order, and return their indices."""
    if src.dtype not in EXACT_AS_FLOAT or count > _MOST_RECORDS:
        not_modelled(
            call.core, f"sorting {count} elements of {src.dtype}", fix="sort shorter runs of floats"
        )
    padded = round_up(count, RUN)
    scores, indices = call.private.tensor(float32, padded), call.private.tensor(int32, padded)
    if count < padded:
        call.step(fills.duplicate, scores, -math.inf, padded)
    elementwise(call, _signed, scores, count, src, descending)
    count_up(call, indices, 0, padded)
    if src_indices is not None:
        copy(call, indices, src_indices.reinterpret_cast(int32), count)
    _split(
        call,
        scores,
        indices,
        _sorted_records(call, scores, indices.reinterpret_cast(uint32), padded),
        kept,
    )
    elementwise(call, _signed, values, kept, scores, descending)
    return indices


@library_api("concat", "sort", _DECIDED_BY)
def concat(
    dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: SupportsIndex
) -> None:
    """Make `dst` another name for `src`, which `sort` takes as it is. Nothing is copied."""
    Call(src=src).alike("src")
    dst.dtype = src.dtype
    dst.set_addr_with_offset(src, 0)


@library_api("sort", "sort", _DECIDED_BY, FLOATS, (rules.REPEATS, *SCRATCH_RULES[:2]), module="")
def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: SupportsIndex,
    is_full_sort: bool = False,
) -> None:
    """Sort `repeat_time` runs of 32 scores into records, largest first: each run, or all as one."""
    call = Call(records=dst, src=concat, src_index=index)
    call.alike("records", "src")
    repeats = operator.index(repeat_time)
    require(rules.REPEATS.holds(call.core, repeats))
    if not is_full_sort or repeats <= 1:
        call.step(sort32, dst, concat, index, repeats)
        return
    count = repeats * RUN
    # The library takes only the address of tmp, and sorts its sources before it writes there.
    space = tmp[0:]
    space.size = max(space.buffer.end - space.offset, 0)
    records = _sorted_records(call, concat, index, count)
    Call(records=dst).claim(space, exactly(count * RECORD_BYTES))
    copy(call, dst, records, count * RECORD_BYTES // dst.dtype.itemsize)


@library_api("extract", "sort", _DECIDED_BY, FLOATS, (rules.REPEATS, SPARE_INDICES))
def extract(
    dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: SupportsIndex
) -> None:
    """Split `repeat_time` runs of 32 records into their scores and their uint32 indices."""
    call = Call(dst=dst_value, dst_index=dst_index, src=src)
    call.alike("dst", "src")
    call.typed("dst_index", uint32)
    repeats = operator.index(repeat_time)
    if rules.REPEATS.holds(call.core, repeats) and repeats:
        room = (dst_index.buffer.end - dst_index.offset) // uint32.itemsize
        if src.dtype.itemsize == 2 and room < 2 * repeats * RUN:
            SPARE_INDICES.broken(call.core, f"it has room for {room}")
        _split(call, dst_value, dst_index, src, repeats * RUN)


def sort_need(count: int, size: int, index_size: int, reuse: bool, options: Fields) -> Need:
    if options.type == SortType.MERGE_SORT:
        return exactly(count * RECORD_BYTES)
    numbered = options.has_dst_index and not options.has_src_index
    if size == 1:
        each = 5 if numbered else 7
    else:
        each = 7 + 4 * numbered + (0 if reuse else size + index_size * options.has_src_index)
    return exactly(round_up(count, RUN) * each + 512)


@library_api(
    "sort_values",
    "sort",
    "sort/sort/sort_impl.h",
    only_3510(*ORDERED),
    (DESTINATION_APART, rules.COUNT, MERGES_RECORDS, KEEPS_SOURCE, *SCRATCH_RULES),
    migration="use Sort on records, and then Extract",
)
def sort_values(
    dst: LocalTensor,
    dst_index: LocalTensor | None,
    src: LocalTensor,
    src_index: LocalTensor | None,
    count: int,
    options: Fields,
    temp_buffer: LocalTensor | None,
    reuse: bool = False,
) -> None:
    """Sort plain values stably, with their given indices or their positions."""
    call = Call(dst=dst, dst_index=dst_index, src=src, given_index=src_index)
    call.alike("dst", "src")
    call.apart(count := call.count(count, src))
    if dst_index is not None and dst_index.dtype not in INT32S:
        not_modelled(call.core, f"sorting with indices of {dst_index.dtype}")
    if options.type == SortType.MERGE_SORT:
        call.typed("src", *rules.FLOATS)
        room = dst.buffer.end - dst.offset
        fits = count % RUN == 0 and room >= count * RECORD_BYTES
        call.check(fits, MERGES_RECORDS, f"got {count} elements and {room} bytes")
        if not (options.is_descend or reuse):
            KEEPS_SOURCE.broken(call.core, "an ascending merge sort negates its source")
    given = Fields(type=options.type, has_src_index=bool(src_index), has_dst_index=bool(dst_index))
    call.claim(temp_buffer, sort_need(count, src.dtype.itemsize, 4, reuse, given), count)
    indices = ranked(call, dst, src, src_index, count, count, options.is_descend)
    if dst_index is not None:
        convert(call, dst_index.reinterpret_cast(int32), indices, count)


def _host_need(
    shape: Sequence[int], value: TensorDataType, place: TensorDataType, reuse: bool, options: Fields
) -> Need:
    return sort_need(math.prod(shape), value.itemsize, place.itemsize, reuse, options)


def _alias(dst: Out[LocalTensor], src: LocalTensor) -> None:
    dst.value = src


cpp(
    concat,
    """<T> void Concat(Out<LocalTensor<T>> dst, Local<T> src, Local<T> tmp, int32_t repeatTime)
        => alias(dst, src);""",
    alias=_alias,
)
overloads(
    sort,
    """<T, bool isFullSort> void Sort(Local<T> dst, Local<T> concat, Local<uint32_t> index,
        Local<T> tmp,
        int32_t repeatTime);""",
)
overloads(
    extract,
    """<T> void Extract(Local<T> dstValue, Local<uint32_t> dstIndex, Local<T> sorted,
        int32_t repeatTime);""",
)
config(
    "SortConfig", "SortType type; bool isDescend, hasSrcIndex, hasDstIndex;", "DEFAULT_SORT_CONFIG"
)
_OPTIONS = "REUSE, const SortConfig& config = DEFAULT_SORT_CONFIG"
for _head, _operands, _arguments in (
    ("T, U", "Local<U> dstIndex, Local<T> src, Local<U> srcIndex", "dstIndex, src, srcIndex"),
    ("T", "Local<uint32_t> dstIndex, Local<T> src", "dstIndex, src, None"),
    ("T", "Local<T> src", "None, src, None"),
):
    overloads(
        sort_values,
        f"""[[3510]] <{_head}, {_OPTIONS}> void Sort(Local<T> dst, {_operands}, TMP?,
            uint32_t count)
            => (dst, {_arguments}, count, config, sharedTmpBuffer, isReuseSource);""",
    )
host(
    _host_need,
    """
    void GetSortMaxMinTmpSize(Shape srcShape, ge::DataType valueType, ge::DataType indexType,
        bool isReuseSource, const SortConfig& config, LIMITS)
        => LIMITS(target(srcShape, valueType, indexType, isReuseSource, config));
    uint32_t GetSortTmpSize(PLATFORM, uint32_t elemCount, uint32_t dataTypeSize)
    => elemCount * record;
    uint32_t GetConcatTmpSize(PLATFORM, uint32_t elemCount, uint32_t dataTypeSize) => 0;
    """,
    record=RECORD_BYTES,
)
includes("sort", "sort topk")
