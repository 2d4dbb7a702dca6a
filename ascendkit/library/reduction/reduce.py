"""The Reduce family, and `Sum` and `Mean`. In a pattern, R is the axis that is reduced."""

from collections.abc import Callable, Sequence

from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES
from ascendkit.isa.declarations import everywhere
from ascendkit.isa.dtypes import bfloat16, float32, uint8, uint16
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp_text
from ascendkit.isa.vector import arithmetic, rules
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S, INT64S, types
from ascendkit.library.bindings import Fields, host, includes, overloads, struct
from ascendkit.library.calls import (
    DESTINATION_APART,
    FLOATS,
    KEEPS_SOURCE,
    PACKED_ROWS,
    WHOLE_BLOCK_ROWS,
    Call,
    Types,
    library_api,
)
from ascendkit.library.evaluation import Matrix, PerRow, by_rows, convert, converted, elementwise
from ascendkit.library.expressions import Lanes
from ascendkit.library.layouts import relayout
from ascendkit.library.reduction.folding import ReducePattern, fold_rows
from ascendkit.library.rounds import LANES, Basic
from ascendkit.library.scratch import ROOM_FOR_ALL, SCRATCH_RULES, Need, exactly, in_registers

_RULES = (WHOLE_BLOCK_ROWS, DESTINATION_APART, *SCRATCH_RULES)
_ROW_METHODS: dict[Basic, Callable[[Lanes], Lanes]] = {
    arithmetic.add: Lanes.row_sums,
    arithmetic.max: Lanes.row_maxima,
    arithmetic.min: Lanes.row_minima,
}
RowsNeed = Callable[[int, int, int, bool], int]
"""The scratch bytes for reducing rows, by rows, length, element size and reuse of the source."""


def _power_below(count: int, strictly: bool = True) -> int:
    power = 1 << count.bit_length() - 1
    return power // 2 if strictly and power == count else power


def _extreme_need(rows: int, length: int, size: int, reuse: bool) -> int:
    if reuse or length * size <= BLOCK_BYTES:
        return 0
    return rows * (BLOCK_BYTES if length * size < REPEAT_BYTES else REPEAT_BYTES)


def _sum_need(rows: int, length: int, _: int, reuse: bool) -> int:
    return (
        0 if reuse or length <= LANES else rows * _power_below(length, rows > 1) * float32.itemsize
    )


def _product_need(rows: int, length: int, size: int, reuse: bool) -> int:
    partial = max(_power_below(length, rows > 1) * size, BLOCK_BYTES) + rows * BLOCK_BYTES
    return REPEAT_BYTES + (0 if reuse else partial)


def _truth_need(rows: int, length: int, size: int, reuse: bool) -> int:
    if size > 1:
        return _extreme_need(rows, length, size, reuse)
    return 2 * round_up(length, BLOCK_BYTES) + rows * BLOCK_BYTES


def _need(by_row: RowsNeed, shape: Sequence[int], size: int, pattern: int, reuse: bool) -> Need:
    rows, length = shape
    if pattern == ReducePattern.AR:
        return exactly(by_row(rows, length, size, reuse))
    return exactly(
        0 if reuse else _power_below(rows, rows > 1) * round_up(length * size, BLOCK_BYTES)
    )


def _of_each_row(x: Lanes, combine: Basic, factor: float) -> Lanes:
    result = _ROW_METHODS[combine](x)
    return result if factor == 1 else result * factor


def _reduce(
    call: Call,
    dst: LocalTensor,
    src: LocalTensor,
    matrix: Matrix,
    combine: Basic,
    rowwise: bool,
    mean: bool,
) -> None:
    rows, pitch, length, _ = matrix
    dtype = src.dtype
    exact_as_float = not dtype.integral or (dtype.itemsize <= 2 and dtype is not uint16)
    aligned = pitch * dtype.itemsize % BLOCK_BYTES == 0
    factor = 1 / (length if rowwise else rows) if mean else 1
    if rowwise and aligned and exact_as_float and combine in _ROW_METHODS:
        by_rows(call, _of_each_row, (PerRow(dst),), matrix, src, combine, factor)
        return
    if rowwise or not aligned:
        layout = (("a", rows), ("r", pitch)) if rowwise else (("r", rows), ("a", pitch))
        rows, length = (length, rows) if rowwise else (rows, length)
        pitch = round_up(length, BLOCK_BYTES // dtype.itemsize)
        moved = call.private.tensor(dtype, rows * pitch)
        relayout(call, moved, (("r", rows), ("a", pitch)), src, layout, {"a": length})
        src = moved
    terms = converted(call, src, float32 if exact_as_float else dtype, rows * pitch)
    fold_rows(call, combine, terms, rows, pitch)
    if mean:
        elementwise(call, Lanes.__mul__, dst, length, terms, factor)
    else:
        convert(call, dst, terms, length)


def _packed(call: Call, src: LocalTensor, shape: Sequence[int], padded: bool) -> Matrix:
    """A library that works in registers takes the distance between rows from the shape."""
    rows, length = shape
    pitch = round_up(length, BLOCK_BYTES // src.dtype.itemsize)
    call.rows(rows, pitch, length, src.dtype)
    # The flag alone says little, since the vendor's page calls it reserved.
    if padded and rows > 1 and length < pitch and src.size >= rows * pitch * src.dtype.itemsize:
        PACKED_ROWS.broken(call.core, f"the rows are read {length} elements apart, not {pitch}")
    return Matrix(rows, pitch if padded and rows == 1 else length, length)


def _folds_in_place(shape: Sequence[int], size: int, rowwise: bool) -> bool:
    """Whether the sequence for rows that end within a block adds up its source where it lies."""
    rows, length = shape
    if rowwise:
        return length > REPEAT_BYTES // min(size, float32.itemsize)
    return rows not in (1, 2, 4, 8) or rows == size == 8


def _family(
    name: str, combine: Basic, dtypes: Types, by_row: RowsNeed, result: str
) -> Callable[..., None]:
    stem = f"reduce_{name.lower()}"
    takes_any_rows = name in ("Max", "Min", "Sum", "Mean")

    @library_api(
        stem,
        "reduce",
        f"reduce/{stem}/{stem}_v220_impl.h",
        dtypes,
        (*_RULES, PACKED_ROWS, *(KEEPS_SOURCE,) * takes_any_rows),
        doc=f"Store {result} of each row (pattern AR) or each column (RA).",
    )
    def function(
        dst: LocalTensor,
        src: LocalTensor,
        shape: Sequence[int],
        pattern: int,
        padded: bool,
        temp_buffer: LocalTensor | None = None,
        reuse: bool = False,
    ) -> None:
        call = Call(dst=dst, src=src)
        call.alike("dst", "src")
        (rows, length), size = shape, src.dtype.itemsize
        rowwise = pattern == ReducePattern.AR
        if in_registers():
            matrix = _packed(call, src, shape, padded)
            if not (takes_any_rows or rows == 1 or (rowwise and length == 1)):
                call.rows(rows, length, length, src.dtype)
            ragged = takes_any_rows and length * size % BLOCK_BYTES
            if ragged and not reuse and _folds_in_place(shape, size, rowwise):
                KEEPS_SOURCE.broken(call.core, "rows that end within a block are folded in place")
        else:
            matrix = Matrix(
                rows, round_up(length, BLOCK_BYTES // size) if padded else length, length
            )
            call.rows(*matrix[:3], src.dtype)
        count = rows * matrix.pitch
        call.sized(dst=(results := rows if rowwise else length))
        call.apart(results, count)
        call.claim(temp_buffer, _need(by_row, shape, size, pattern, reuse), count)
        _reduce(call, dst, src, matrix, combine, rowwise, name == "Mean")
        # The source takes the place of the scratch space, where the shape calls for any.
        if reuse and _need(by_row, shape, size, pattern, False).least:
            call.spoil("src", count)

    overloads(
        function,
        f"""<T, pattern, REUSE> void Reduce{name}(Local<T> dst, Local<T> src, TMP?,
            const uint32_t srcShape[2], bool srcInnerPad)
            => (dst, src, srcShape, `pattern::VALUE`, srcInnerPad, sharedTmpBuffer,
                isReuseSource);""",
    )
    host(
        _need,
        f"""void GetReduce{name}MaxMinTmpSize(Shape srcShape, ge::DataType dataType,
            ReducePattern pattern, bool isSrcInnerPad, bool isReuseSource, LIMITS)
            => LIMITS(target(by_row, srcShape, dataType.itemsize, pattern, isReuseSource));""",
        by_row=by_row,
    )
    return function


_ORDERED = types(rules.FLOATS, *INT8S, *INT16S, bfloat16, *INT32S, *INT64S)
_SUMMED, _FLOAT, _TRUTHS = (
    types((float32,), *INT32S, *INT64S),
    everywhere(float32),
    everywhere(uint8, float32),
)
reduce_max = _family("Max", arithmetic.max, _ORDERED, _extreme_need, "the largest element")
reduce_min = _family("Min", arithmetic.min, _ORDERED, _extreme_need, "the smallest element")
reduce_sum = _family("Sum", arithmetic.add, _SUMMED, _sum_need, "the sum")
reduce_mean = _family("Mean", arithmetic.add, _FLOAT, _sum_need, "the mean")
reduce_prod = _family("Prod", arithmetic.mul, _FLOAT, _product_need, "the product")
reduce_any = _family(
    "Any", arithmetic.max, _TRUTHS, _truth_need, "the logical or, of zeros and ones,"
)
reduce_all = _family(
    "All", arithmetic.min, _TRUTHS, _truth_need, "the logical and, of zeros and ones,"
)


def _partial_sums(length: int, size: int) -> Need:
    return exactly(round_up(ceil_div(length * size, REPEAT_BYTES) * size, BLOCK_BYTES))


def _mean_need(length: int, size: int, wide: int) -> Need:
    widened = round_up(length, BLOCK_BYTES // size) * wide if wide > size else 0
    return exactly(
        round_up(ceil_div(length * max(size, wide), REPEAT_BYTES), BLOCK_BYTES) + widened
    )


def _each_row(
    dst: LocalTensor, src: LocalTensor, params: Fields, temp_buffer: LocalTensor | None, wide: int
) -> None:
    """`wide` is the size of a mean's accumulator, and 0 for a sum."""
    call = Call(dst=dst, src=src)
    call.alike("dst", "src")
    matrix, size = Matrix(params.outter, params.inner, params.n), src.dtype.itemsize
    call.rows(*matrix[:3], src.dtype)
    need = _mean_need(params.n, size, wide) if wide else _partial_sums(params.n, size)
    call.sized(dst=matrix.rows)
    call.apart(matrix.rows, matrix.rows * matrix.pitch)
    call.claim(temp_buffer, need, matrix.rows * matrix.pitch)
    lanes = REPEAT_BYTES // max(size, wide)
    if in_registers() and params.n > lanes and matrix.rows > 1 and call.room(temp_buffer):
        # That library keeps the partial sums of every row at once.
        apart = round_up(ceil_div(params.inner, lanes), 32)
        partial = (matrix.rows - 1) * apart + ceil_div(params.n, lanes)
        call.expect_room(temp_buffer, partial * max(size, wide))
    _reduce(call, dst, src, matrix, arithmetic.add, True, bool(wide))


@library_api("sum", "reduce", "reduce/sum/sum_common_impl.h", FLOATS, (*_RULES, ROOM_FOR_ALL))
def row_sums(
    dst: LocalTensor, src: LocalTensor, params: Fields, temp_buffer: LocalTensor | None
) -> None:
    """Store the sum of the first `n` elements of each of `outter` rows, which are `inner` apart."""
    _each_row(dst, src, params, temp_buffer, 0)


@library_api("mean", "reduce", "reduce/mean/mean_common_impl.h", FLOATS, (*_RULES, ROOM_FOR_ALL))
def row_means(
    dst: LocalTensor, src: LocalTensor, params: Fields, temp_buffer: LocalTensor | None, wide: int
) -> None:
    """Store the mean of the first `n` elements of each of `outter` rows, `inner` apart."""
    _each_row(dst, src, params, temp_buffer, wide)


cpp_text(
    """struct AR { static constexpr ReducePattern VALUE = ReducePattern::AR; };
    struct RA { static constexpr ReducePattern VALUE = ReducePattern::RA; };""",
    namespace="AscendC::Pattern::Reduce",
)
struct(*(f"struct {name}Params {{ uint32_t outter = 1, inner, n; }}" for name in ("Sum", "Mean")))
overloads(
    row_sums,
    """<T, int32_t reduceDim = -1, REUSE, bool isBasicBlock = false> void Sum(Local<T> dst,
        Local<T> src,
        TMP?, const SumParams& params) => (dst, src, params, sharedTmpBuffer);""",
)
overloads(
    row_means,
    """<T, accType = T, REUSE, bool isBasicBlock = false,
        int32_t reduceDim = -1> void Mean(Local<T> dst,
        Local<T> src, TMP?, const MeanParams& params)
        => (dst, src, params, sharedTmpBuffer, accType.itemsize);""",
)
host(
    _partial_sums,
    """void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool isReuseSource, LIMITS)
        => LIMITS(target(n, typeSize));""",
)
host(
    _mean_need,
    """void GetMeanMaxMinTmpSize(uint32_t n, uint32_t srcTypeSize, uint32_t accTypeSize,
        bool isReuseSource, LIMITS) => LIMITS(target(n, srcTypeSize, accTypeSize));""",
)
includes("reduce", "reduce sum mean")
