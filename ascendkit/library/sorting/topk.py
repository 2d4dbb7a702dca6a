"""The largest or smallest `k` elements of each row, with their indices."""

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import int32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import fills, rules
from ascendkit.isa.vector.sorting import RECORD_BYTES, RUN
from ascendkit.library.bindings import (
    Fields,
    choices,
    config,
    host,
    overloads,
    struct,
    tiling_struct,
)
from ascendkit.library.calls import DESTINATION_APART, TILING_COVERS, Call, library_api
from ascendkit.library.layouts import relayout
from ascendkit.library.rounds import PER_BLOCK, copy
from ascendkit.library.scratch import ROOM_FOR_ALL, SCRATCH_RULES, Need, exactly, in_registers
from ascendkit.library.sorting.sort import ORDERED, ranked

TOPK_SHAPE = Rule(
    "`inner` must be a multiple of 32, at most 4096, and 32 in `TOPK_NSMALL`; and "
    "`1 <= k <= n <= inner`",
    consequence="Other elements are ranked",
    fix="pad the rows to a multiple of 32",
)
OPTION_APPLIES = Rule(
    "`isHasfinish` needs `TOPK_NORMAL` and a merge sort, and the config's `order` `RADIX_SELECT`",
    consequence="The library ignores the option, or does not compile",
    fix="mark the finished rows yourself, or give the order by isLargest",
    severity="warning",
)
TopKMode = choices("TopKMode", "TOPK_NORMAL TOPK_NSMALL")
TopKAlgo = choices("TopKAlgo", "RADIX_SELECT MERGE_SORT")
TopKOrder = choices("TopKOrder", "UNSET LARGEST SMALLEST")


def _need(inner: int, rows: int, indexed: bool, mode: int, largest: bool) -> Need:
    numbering = 0 if indexed else int32.itemsize
    if mode == TopKMode.TOPK_NORMAL:
        return exactly(inner * (2 * RECORD_BYTES + numbering))
    in_ub = 0 if in_registers() else 64 + (0 if largest else inner * rows * 4)
    return exactly(inner * rows * (RECORD_BYTES + numbering) + in_ub)


def tiling_for(
    inner: int, rows: int, k: int, size: int, indexed: bool, mode: int, largest: bool
) -> Fields:
    """The offsets and masks that only the vendor's own sequence reads are left at zero."""
    small = mode == TopKMode.TOPK_NSMALL
    negated = inner * rows * (4 - size) if small and not (largest or in_registers()) else 0
    return Fields(
        tmp_local_size=(_need(inner, rows, indexed, mode, largest).least - negated) // size,
        all_data_size=inner * rows,
        inner_data_size=inner * (rows if small else 1) * RECORD_BYTES // size,
        sort_repeat=0 if small else inner // RUN,
        k_align_four_bytes=round_up(k, 8),
        k_align_two_bytes=round_up(k, 16),
        mask_offset=rows * (k if small else round_up(k, BLOCK_BYTES // size)),
    )


@library_api(
    "topk",
    "topk",
    "sort/topk/topk_common_impl.h",
    rules.types(rules.FLOATS, *ORDERED[2:]),
    (TOPK_SHAPE, OPTION_APPLIES, TILING_COVERS, DESTINATION_APART, *SCRATCH_RULES, ROOM_FOR_ALL),
)
def topk(
    dst: LocalTensor,
    dst_index: LocalTensor,
    src: LocalTensor,
    src_index: LocalTensor | None,
    finished: LocalTensor | None,
    k: int,
    tiling: Fields,
    shape: Fields,
    largest: bool,
    mode: int,
    temp_buffer: LocalTensor | None,
    options: Fields | None = None,
) -> None:
    """Store each row's first `k` in order. A row that is marked as finished gets the index `n`.

    Each row of the results starts a new block, except in `TOPK_NSMALL`, where they are packed.
    A merge sort also ranks the padding beyond `n`, which must therefore hold losing values.
    """
    call = Call(dst=dst, indices=dst_index, src=src, given_index=src_index, finished=finished)
    call.alike("dst", "src")
    rows, inner, n, size = shape.outter, shape.inner, shape.n, src.dtype.itemsize
    small = mode == TopKMode.TOPK_NSMALL
    fits = rows > 0 and 1 <= k <= n <= inner <= (RUN if small else 4096) and inner % RUN == 0
    call.check(fits, TOPK_SHAPE, f"got {rows} rows, and k, n and inner are {k}, {n} and {inner}")
    merged = not (options and options.algo == TopKAlgo.RADIX_SELECT and in_registers())
    if options and options.order and largest != (options.order == TopKOrder.LARGEST):
        if merged:
            OPTION_APPLIES.broken(call.core, "the config's order contradicts isLargest")
        else:
            largest = not largest
    if finished is not None and (small or not merged):
        OPTION_APPLIES.broken(call.core, "rows are marked as finished")
        finished = None
    call.sized(dst=rows * k, indices=rows * k)
    call.apart(rows * k, rows * inner)
    if merged:
        call.typed("src", *rules.FLOATS)
        made = tiling_for(inner, rows, k, size, bool(src_index), mode, largest)
        same = (tiling.all_data_size, tiling.mask_offset) == (made.all_data_size, made.mask_offset)
        call.check(same, TILING_COVERS, "the tiling is for another shape or another k")
        call.claim(temp_buffer, exactly(made.tmp_local_size * size), rows * inner)
    else:  # At least the candidates, their indices or a histogram, and the positions.
        numbered = 0 if src_index else inner * (rows if small else 1)
        call.expect_room(temp_buffer, inner * size + 4 * (max(inner, 128) + numbered))
    pitches = round_up(k, BLOCK_BYTES // size), round_up(k, PER_BLOCK)
    results = dst, dst_index
    if small:
        results = (
            call.private.tensor(dst.dtype, rows * pitches[0]),
            call.private.tensor(int32, rows * pitches[1]),
        )
    for row in range(rows):
        mark, given = call.private.used, src_index and src_index[row * inner * small :]
        indices = ranked(
            call,
            results[0][row * pitches[0] :],
            src[row * inner :],
            given,
            inner if merged else n,
            k,
            largest,
        )
        if finished is not None and call.read(finished, row):
            call.step(fills.duplicate, indices, n, k)
        copy(call, results[1][row * pitches[1] :], indices, k)
        call.private.used = mark
    if small:
        for packed, padded, pitch in zip((dst, dst_index), results, pitches, strict=True):
            relayout(call, packed, (("m", rows), ("k", k)), padded, (("m", rows), ("k", pitch)))


_SIGNED = """tmpLocalSize allDataSize innerDataSize sortRepeat mrgSortRepeat kAlignFourBytes
    kAlignTwoBytes maskOffset maskVreducev2FourBytes maskVreducev2TwoBytes mrgSortSrc1offset
    mrgSortSrc2offset mrgSortSrc3offset mrgSortTwoQueueSrc1Offset mrgFourQueueTailPara1
    mrgFourQueueTailPara2 srcIndexOffset copyUbToUbBlockCount topkMrgSrc1MaskSizeOffset
    topkNSmallSrcIndexOffset"""
tiling_struct(
    "TopkTiling",
    " ".join(
        [
            *(f"int32_t:{field}" for field in _SIGNED.split()),
            "vreduceValMask0 vreduceValMask1 vreduceIdxMask0 vreduceIdxMask1",
            *(f"uint16_t:vreducehalfValMask{number}" for number in range(8)),
        ]
    ),
)
struct("struct TopKInfo { int32_t outter = 1, inner, n; }")
config(
    "TopKConfig",
    "TopKAlgo algo = TopKAlgo::MERGE_SORT; TopKOrder order; bool sorted = true;",
    "defaultTopKConfig",
)
overloads(
    topk,
    """<T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
        TopKMode topkMode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>
        void TopK(Local<T> dstValue, Local<int32_t> dstIndex, Local<T> src, Local<int32_t> srcIndex,
        Local<bool> finish, TMP?, int32_t k, const TopkTiling& split, const TopKInfo& info,
        bool isLargest = true)
        => (dstValue, dstIndex, src, srcIndex if isInitIndex else None,
            finish if isHasfinish else None,
            k, split, info, isLargest, topkMode, sharedTmpBuffer, config);""",
)
host(
    _need,
    """bool GetTopKMaxMinTmpSize(PLATFORM, int32_t inner, int32_t outter, bool isReuseSource,
        bool isInitIndex, TopKMode mode, bool isLargest, uint32_t dataTypeSize, LIMITS)
        => LIMITS(target(inner, outter, isInitIndex, mode, isLargest));""",
)
host(
    tiling_for,
    """bool TopKTilingFunc(PLATFORM, int32_t inner, int32_t outter, int32_t k,
        uint32_t dataTypeSize,
        bool isInitIndex, TopKMode mode, bool isLargest, Out<TopkTiling> result)
        => fill(result, target(inner, outter, k, dataTypeSize, isInitIndex, mode, isLargest));""",
)
