"""Sorting of 8-byte records: a score in the low bytes, and a uint32 index in the high four."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, SupportsIndex, overload

import numpy as np

from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.throughput import SORTING
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, InRange, Rule, everywhere
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.scalar.values import Scalar, Unknown, number
from ascendkit.isa.signatures import Out, cpp, cpp_struct, cpp_text
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.indirect import contents
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rules import FLOATS
from ascendkit.isa.vector.spans import overlaps
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

RECORD_BYTES = 8
RUN = 32
"""The records that one repeat sorts."""
_WORDS = dtypes.uint32.numpy
_LISTS_OF = {0b11: 2, 0b111: 3, 0b1111: 4}

LIST_LENGTH = InRange(
    "element_lengths", 0, 4095, consequence=rules.TRUNCATED, fix="merge shorter lists in turn"
)
VALID_LISTS = Rule(
    "`valid_bit` must be 3, 7 or 15, for the first two, three or four lists",
    consequence="The result is undefined",
    fix="copy a single list with data_copy",
)
REPEATED_MERGE = Rule(
    "A merge may repeat only over four lists of one length that follow one another, without "
    "`if_exhausted_suspension`",
    consequence="Only the first repeat can be relied on",
    fix="issue each merge as a call of its own",
)
MERGE_STOPS = Rule(
    "The last `mrg_sort` should have had `if_exhausted_suspension` set",
    consequence="The counts are undefined; the model gives the lengths of the lists",
    severity="warning",
)

_PAGE, _DECIDED_BY = "vector/sorting", "impl/basic_api/kernel_operator_proposal_intf_impl.h"
_SORT32, _MRG_SORT = (
    Api(
        name,
        _PAGE,
        pipes=(Pipe.V,),
        dtypes=everywhere(*FLOATS),
        constraints=(SAME_TYPE, *own, rules.REPEATS, *rules.TENSOR_RULES),
        decided_by=_DECIDED_BY,
    )
    for name, own in (
        ("sort32", ()),
        ("mrg_sort", (LIST_LENGTH, VALID_LISTS, REPEATED_MERGE, rules.APART)),
    )
)
_RESULT = Api("get_mrg_sort_result", _PAGE, constraints=(MERGE_STOPS,), decided_by=_DECIDED_BY)


@Api("MrgSortSrcList", _PAGE, decided_by="include/basic_api/kernel_struct_proposal.h")
@dataclass(slots=True)
class MrgSortSrcList:
    """Up to four lists of records, each in descending order of score."""

    dtype: DataType | None
    src1: Tensor
    src2: Tensor
    src3: Tensor | None = None
    src4: Tensor | None = None


@Api("MrgSort4Info", _PAGE, decided_by="include/basic_api/kernel_struct_proposal.h")
@dataclass(slots=True)
class MrgSort4Info:
    """The length of each list in records, which lists take part, and when the merge stops."""

    element_lengths: Sequence[SupportsIndex]
    if_exhausted_suspension: bool = False
    valid_bit: SupportsIndex = 15
    repeat_times: SupportsIndex = 1


class _Taken:
    """How many records the last merge took from each list."""

    counts: tuple[Scalar, ...] = (Scalar(0, dtypes.uint16),) * 4
    counted = False


def _descending(scores: Array) -> Array:
    return np.argsort(-scores, axis=-1, kind="stable")


def _sort(dst: Array, scores: Array, indices: Array) -> None:
    order = _descending(scores)
    dst[:, 0::2] = np.take_along_axis(scores, order, 1).view(f"u{scores.itemsize}")
    dst[:, 1::2] = np.take_along_axis(indices, order, 1)


def _sort_flow(dst: Array, scores: Array, indices: Array) -> None:
    """An unwritten score spoils the order. Where an unwritten index lands is not known here."""
    dst[...] = scores.max(axis=1, keepdims=True)
    np.maximum(dst[:, 1::2], indices.min(axis=1, keepdims=True), out=dst[:, 1::2])


def _merged_order(lists: Sequence[Array], dtype: np.dtype[Any]) -> Array:
    """A merge sees only the head of each list, so no record passes the one before it."""
    scores = [words[:, 0::2].astype(f"u{dtype.itemsize}").view(dtype) for words in lists]
    return _descending(np.hstack([np.fmin.accumulate(each, axis=1) for each in scores]))


def _merge(dst: Array, *rest: Any) -> None:
    *lists, dtype = rest
    order = _merged_order(lists, dtype)[:, : dst.shape[1] // 2]
    dst[...] = np.take_along_axis(np.hstack(lists).view(np.uint64), order, 1).view(_WORDS)


def _merge_flow(dst: Array, *rest: Any) -> None:
    tags = np.hstack(rest[:-1])
    if tags.shape == dst.shape:
        _sort_flow(dst, tags[:, 0::2], tags[:, 1::2])
    else:
        dst[...] = tags.min()


_SORT = Operation("sort32", Kind.VECTOR, _sort, _sort_flow, price=SORTING)
_MERGE = Operation("mrg_sort", Kind.VECTOR, _merge, _merge_flow, price=SORTING)


def _records(core: Core, tensor: Tensor, role: str, count: int, repeats: int, step: int) -> Region:
    dims, grid = ((repeats, step * RECORD_BYTES),), None if role == "dst" else RECORD_BYTES
    return region(core, tensor, role, 2 * count, dims, dtype=_WORDS, alignment=grid)


def _work(records: int) -> VectorWork:
    return VectorWork(ceil_div(records, RUN), dtypes.uint64.numpy)


@_SORT32
def sort32(dst: Tensor, src0: Tensor, src1: Tensor, repeat_time: SupportsIndex) -> None:
    """Sort each run of 32 scores of `src0`, largest first, with their uint32 indices in `src1`.

    Each result is a record of 8 bytes: the score in its low bytes, and the index in its high
    four. Of equal scores the first stays first.
    """
    core, repeats = _SORT32.enter(), index(repeat_time)
    if not rules.admitted(core, ("dst", "src0", "src1"), (dst, src0, src1), alike=2):
        return
    indexed = rules.has_type(core, src1, "src1", dtypes.uint32)
    if indexed and rules.REPEATS.holds(core, repeats) and repeats:
        reads = tuple(
            region(core, each, role, RUN, ((repeats, RUN * each.dtype.itemsize),))
            for each, role in ((src0, "src0"), (src1, "src1"))
        )
        written = _records(core, dst, "dst", RUN, repeats, RUN)
        core.issue(Instruction(_SORT, Pipe.V, (written,), reads, (), _work(RUN * repeats)))


def _until_one_is_empty(core: Core, reads: Sequence[Region], dtype: DataType) -> list[int]:
    lengths = [read.shape[-1] // 2 for read in reads]
    lists = [values for read in reads if (values := contents(core, read)) is not None]
    if not lists:
        return lengths
    owners = np.repeat(range(len(lists)), lengths)[_merged_order(lists, dtype.numpy)[0]]
    last = min(np.flatnonzero(owners == place)[-1] for place in range(len(lists)))
    return [int(count) for count in np.bincount(owners[: last + 1], minlength=len(lists))]


def _merge_lists(core: Core, dst: Tensor, sources: MrgSortSrcList, info: MrgSort4Info) -> None:
    used = _LISTS_OF.get(index(info.valid_bit))
    if used is None:
        VALID_LISTS.broken(core, f"it is {info.valid_bit}")
        return
    lengths, repeats = [*map(index, info.element_lengths)][:used], index(info.repeat_times)
    if not all(LIST_LENGTH.holds(core, length) for length in lengths):
        return
    given: tuple[Any, ...] = sources.src1, sources.src2, sources.src3, sources.src4
    lists = {f"src{at + 1}": (given[at], length) for at, length in enumerate(lengths) if length}
    tensors, total = (dst, *(tensor for tensor, _ in lists.values())), sum(lengths)
    if not rules.admitted(core, ("dst", *lists), tensors, alike=len(tensors)):
        return
    if not (rules.REPEATS.holds(core, repeats) and repeats and total):
        return
    stops = bool(info.if_exhausted_suspension)
    starts = [tensor.offset - tensors[1].offset for tensor in tensors[1:]]
    in_a_row = starts == [at * lengths[0] * RECORD_BYTES for at in range(4)]
    if repeats > 1 and (stops or len(set(lengths)) > 1 or not in_a_row):
        REPEATED_MERGE.broken(core, f"it has {repeats} repeats over lists of {lengths}")
        repeats = 1
    reads = {
        role: _records(core, tensor, role, length, repeats, total)
        for role, (tensor, length) in lists.items()
    }
    counts = _until_one_is_empty(core, [*reads.values()], dst.dtype) if stops else lengths
    taken = dict(zip(reads, counts if stops else filter(None, counts), strict=True))
    known = Unknown if stops and core.launch.spec.timing_only else Scalar
    core.state(_Taken).counted = stops
    core.state(_Taken).counts = tuple(
        known(taken.get(f"src{at + 1}", 0), dtypes.uint16) for at in range(4)
    )
    written = _records(core, dst, "dst", sum(counts), repeats, total)
    for role, read in reads.items():
        if overlaps(written, read):
            rules.APART.broken(core, f"dst and {role} share a block")
    args, work = (dst.dtype.numpy,), _work(sum(counts) * repeats)
    core.issue(Instruction(_MERGE, Pipe.V, (written,), (*reads.values(),), args, work))


@overload
def mrg_sort(dst: Tensor, sort_list: MrgSortSrcList, params: MrgSort4Info) -> None: ...
@overload
def mrg_sort(
    dst: Tensor,
    sort_list: MrgSortSrcList,
    element_count_list: Sequence[SupportsIndex],
    sorted_num: list[Any],
    valid_bit: SupportsIndex,
    repeat_time: SupportsIndex,
    is_exhausted_suspension: bool = False,
) -> None: ...
@_MRG_SORT
def mrg_sort(dst: Tensor, sort_list: MrgSortSrcList, *args: Any, **kwargs: Any) -> None:
    """Merge two to four sorted lists of records into one, largest score first.

    Of equal scores, the one from the earlier list comes first. A merge that is told to stop when
    a list is empty reports how far it got, in `sorted_num` and through `get_mrg_sort_result`.
    """
    core = _MRG_SORT.enter()
    sources = expect(sort_list, MrgSortSrcList, "sort_list")

    def by_struct(params: MrgSort4Info) -> None:
        _merge_lists(core, dst, sources, expect(params, MrgSort4Info, "params"))

    def by_fields(
        element_count_list: Sequence[SupportsIndex],
        sorted_num: list[Any],
        valid_bit: SupportsIndex,
        repeat_time: SupportsIndex,
        is_exhausted_suspension: bool = False,
    ) -> None:
        by_struct(MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time))
        if is_exhausted_suspension:
            sorted_num[:] = core.state(_Taken).counts

    by_struct.__qualname__ = by_fields.__qualname__ = "mrg_sort"
    (by_struct if len(args) + len(kwargs) == 1 else by_fields)(*args, **kwargs)


@_RESULT
def get_mrg_sort_result() -> tuple[Scalar, ...]:
    """How many records this core's last `mrg_sort` took from each of its four lists."""
    core = _RESULT.enter()
    if core.kind is CoreKind.AIV and not core.state(_Taken).counted:
        MERGE_STOPS.broken(core, "no such merge came last")
    return core.state(_Taken).counts


def _fill_taken(*boxes: Out[Any]) -> None:
    for box, count in zip(boxes, get_mrg_sort_result(), strict=True):
        box.value = count


_LENGTH, _OFFSET = (
    Api(name, _PAGE, extension_parameters=("dtype",), decided_by=_DECIDED_BY)
    for name in ("get_sort_len", "get_sort_offset")
)


@_LENGTH
def get_sort_len(elem_count: SupportsIndex, dtype: DataType = dtypes.float32) -> Scalar:
    """The elements of type `dtype` that `elem_count` records fill."""
    return number(index(elem_count) * RECORD_BYTES // dtype.itemsize, dtypes.uint32)


@_OFFSET
def get_sort_offset(elem_offset: SupportsIndex, dtype: DataType = dtypes.float32) -> Scalar:
    """The element of type `dtype` at which record number `elem_offset` starts."""
    return get_sort_len(elem_offset, dtype)


cpp_text("constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;")
cpp_struct(
    MrgSort4Info,
    """struct MrgSort4Info {
    uint16_t elementLengths[4] = {0, 0, 0, 0};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[4], bool stops, uint16_t lists, uint16_t repeats) {
        for (int at = 0; at < 4; ++at) elementLengths[at] = lengths[at];
        ifExhaustedSuspension = stops;
        validBit = lists;
        repeatTimes = static_cast<uint8_t>(repeats);
    }
}""",
)
cpp_struct(
    lambda **lists: MrgSortSrcList(None, **lists),
    """<T> struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;
    MrgSortSrcList(src1, src2, src3, src4);
}""",
)
cpp(
    _SORT32,
    "<T> void Sort32(Local<T> dst, Local<T> src0, Local<uint32_t> src1, int32_t repeatTime);",
)
cpp(
    _MRG_SORT,
    "<T> void MrgSort(Local<T> dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params);",
)
cpp(
    _RESULT,
    """void GetMrgSortResult(Out<uint16_t> mrgSortList1, Out<uint16_t> mrgSortList2,
        Out<uint16_t> mrgSortList3, Out<uint16_t> mrgSortList4)
        => fill(mrgSortList1, mrgSortList2, mrgSortList3, mrgSortList4);""",
    fill=_fill_taken,
)
cpp(_LENGTH, "<T> uint32_t GetSortLen(uint32_t elemCount) => (elemCount, T);")
cpp(_OFFSET, "<T> uint32_t GetSortOffset(uint32_t elemOffset) => (elemOffset, T);")
