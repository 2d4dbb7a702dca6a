"""Running sums along either axis of a matrix."""

from collections.abc import Sequence

from ascendkit.hardware.sizes import round_up
from ascendkit.isa.dtypes import float32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import arithmetic
from ascendkit.library.bindings import Fields, choices, config, host, includes, overloads, struct
from ascendkit.library.calls import FLOATS, WHOLE_BLOCK_ROWS, Call, library_api
from ascendkit.library.evaluation import convert, converted
from ascendkit.library.layouts import FRACTAL, relayout
from ascendkit.library.rounds import PER_BLOCK, copy
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly


def _need(shape: Sequence[int], size: int, last_axis: bool) -> Need:
    (rows, pitch), narrow = shape, size != float32.itemsize
    if not last_axis:
        return exactly(narrow * rows * pitch * float32.itemsize)
    row = pitch * size * (2 + narrow)
    return Need(FRACTAL * row, round_up(rows, FRACTAL) * row)


def _accumulate(call: Call, matrix: LocalTensor, rows: int, pitch: int) -> None:
    for row in range(1, rows):
        total = matrix[row * pitch :]
        call.step(arithmetic.add, total, total, matrix[(row - 1) * pitch :], pitch)


@library_api(
    "cumsum",
    "cumsum",
    "math/cumsum/cumsum_common_impl.h",
    FLOATS,
    (WHOLE_BLOCK_ROWS, *SCRATCH_RULES),
)
def cumsum(
    dst: LocalTensor,
    last_row: LocalTensor,
    src: LocalTensor,
    shape: Fields,
    options: Fields,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store the running sums of each row or each column. The model adds in order, in float32."""
    call = Call(dst=dst, src=src, last_row=last_row if options.output_last_row else None)
    call.alike("dst", "src", "last_row")
    rows, pitch = shape.outter, shape.inner
    call.rows(rows, pitch, pitch, src.dtype)
    call.sized(last_row=pitch)
    call.claim(
        temp_buffer, _need((rows, pitch), src.dtype.itemsize, options.is_last_axis), rows * pitch
    )
    sums = converted(call, src, float32, rows * pitch)
    if options.is_last_axis:
        height = round_up(rows, PER_BLOCK)
        plain, turned = (("m", rows), ("n", pitch)), (("n", pitch), ("m", height))
        columns = call.private.tensor(float32, pitch * height)
        relayout(call, columns, turned, sums, plain, {"m": rows})
        _accumulate(call, columns, pitch, height)
        relayout(call, sums, plain, columns, turned)
    else:
        _accumulate(call, sums, rows, pitch)
    convert(call, dst, sums, rows * pitch)
    if options.output_last_row:
        copy(call, last_row, dst[(rows - 1) * pitch :], pitch)


choices("CumSumAlgorithm", "CUMSUM_ALGORITHM_LINEBYLINE CUMSUM_ALGORITHM_SKLANSKY")
config(
    "CumSumConfig",
    "bool isLastAxis = true, isReuseSource, outputLastRow; CumSumAlgorithm algorithm;",
    "defaultCumSumConfig",
    "true, false, true",
)
struct("struct CumSumInfo { uint32_t outter, inner; }")
overloads(
    cumsum,
    """<T, const CumSumConfig& config = defaultCumSumConfig> void CumSum(Local<T> dst,
        Local<T> lastRow,
        Local<T> src, TMP?, const CumSumInfo& info)
        => (dst, lastRow, src, info, config, sharedTmpBuffer);""",
)
host(
    _need,
    """void GetCumSumMaxMinTmpSize(Shape srcShape, uint32_t typeSize, bool isLastAxis,
        bool isReuseSource,
        LIMITS) => LIMITS(target(srcShape, typeSize, isLastAxis));""",
)
includes("math", "cumsum")
