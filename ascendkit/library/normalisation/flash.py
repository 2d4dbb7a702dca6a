"""The softmaxes of flash attention, which carry each row's sum and maximum from tile to tile."""

from collections.abc import Sequence

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import float16, float32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import arithmetic
from ascendkit.isa.vector.params import BinaryRepeatParams
from ascendkit.isa.vector.reductions import block_reduce_sum
from ascendkit.library.bindings import Fields, overloads
from ascendkit.library.calls import FLOATS, TILING_COVERS, Call, library_api
from ascendkit.library.evaluation import Matrix, PerRow, by_rows, converted
from ascendkit.library.expressions import Lanes
from ascendkit.library.mathematics.formulas import exp
from ascendkit.library.normalisation import softmax_tiling as budgets
from ascendkit.library.normalisation.softmax import (
    DEFAULTS,
    FOLDER,
    KEPT_TYPES,
    OPTIONS,
    RULES,
    SHAPE,
    Options,
    along_rows,
    blocks,
    height_in_fractals,
    plan,
)
from ascendkit.library.normalisation.softmax_tiling import Budget, SoftmaxMode
from ascendkit.library.rounds import LANES, PER_BLOCK
from ascendkit.library.scratch import in_registers, overwrite

V3_SHAPE = Rule(
    "The source must have a multiple of 8 rows, each a multiple of 64 elements and at least 512, "
    "and `splitMeanCnt` must be 8",
    consequence="The library reads other rows' elements",
    fix="pad the tile, or use SoftmaxFlashV2",
)
V3_KEEPS_EARLIER = Rule(
    "`SoftmaxFlashV3` should not store its means or maxima over the earlier ones, although the "
    "vendor's page allows it",
    consequence="The library overwrites them before their last use, so the factors are wrong",
    fix="alternate between two tensors for each",
    architectures=(ARCH_2201,),
    severity="warning",
)
IN_PLACE_UPDATE = Rule(
    "`SoftmaxFlash` should update a basic block of floats in place",
    consequence="The library stores the result in the source, and leaves the destination alone",
    fix="pass the source as the destination, or use SoftmaxFlashV2",
    architectures=(ARCH_2201,),
    severity="warning",
)
_PAGE = "softmax_flash"
Carried = Sequence[LocalTensor]
"""What a call stores for the next one: sums and maxima, and in V3 first the means."""


def _flash_v2(x: Lanes, old_total: Lanes | None, old_largest: Lanes | None) -> list[Lanes | None]:
    own = largest = x.row_maxima()
    if old_largest:
        largest = own.at_least(old_largest)
    powers = exp(x - largest)
    total = powers.row_sums()
    if not (old_total and old_largest):
        return [powers, total, largest]
    factor = exp(old_largest - largest)
    return [powers, factor * old_total + total, largest, factor, own]


def _flash(x: Lanes, old_total: Lanes | None, old_largest: Lanes | None) -> list[Lanes | None]:
    powers, total, largest, *updated = _flash_v2(x, old_total, old_largest)
    assert powers
    assert total
    factor = updated[0] * old_total / total if old_total and updated[0] else None
    return [powers / total, total, largest, factor]


def _begin(dst: LocalTensor, src: LocalTensor, factors: LocalTensor, carried: Carried) -> Call:
    call = Call(dst=dst, src=src, exp_max=factors, sum=carried[-2], max=carried[-1])
    call.alike("dst", "src")
    call.typed("sum max", src.dtype, float32)
    return call


@library_api(
    "softmax_flash", _PAGE, f"{FOLDER}/softmax_flash_base_impl.h", FLOATS, (*RULES, IN_PLACE_UPDATE)
)
def softmax_flash(
    dst: LocalTensor,
    carried: Carried,
    src: LocalTensor,
    factors: LocalTensor,
    earlier: Carried | None,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    shape: Fields,
    basic: bool = False,
) -> None:
    """Store a tile's share of the softmax so far, and the factor that rescales earlier shares."""
    call, size = _begin(dst, src, factors, carried), carried[0].dtype.itemsize
    options = Options(basic and bool(earlier))
    if earlier and src.dtype is float16 and not in_registers():
        temp_buffer = None  # This sequence always takes the UB after the TPipe's buffers.
    matrix = plan(
        call,
        src,
        lambda each: budgets.flash(each, size, bool(earlier)),
        tiling,
        shape,
        temp_buffer,
        options,
    )
    misplaced = options.basic and src.dtype is float32 and dst.offset != src.offset
    if misplaced and not IN_PLACE_UPDATE.broken(call.core, "dst is not src"):
        dst = src
    old = blocks(*earlier or (None, None))
    by_rows(call, _flash, (dst, *blocks(*carried, factors)), matrix, src, *old)


@library_api("softmax_flash_v2", _PAGE, f"{FOLDER}/softmax_flashv2_base_impl.h", FLOATS, RULES)
def softmax_flash_v2(
    dst: LocalTensor,
    carried: Carried,
    src: LocalTensor,
    factors: LocalTensor,
    earlier: Carried | None,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    shape: Fields,
    options: Options = DEFAULTS,
    own_maxima: LocalTensor | None = None,
) -> None:
    """Store `exp(src - max)` undivided, and with an update `exp(old max - max)` for each row."""
    call = _begin(dst, src, factors, carried)
    basic, folded, config = options.takes_basic_block(), options.folded, options.config
    packed = config.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
    if own_maxima is not None and not packed:
        return  # As in the library, whose page says so.
    sizes = src.dtype.itemsize, carried[0].dtype.itemsize

    def budget_of(padded: Sequence[int]) -> Budget:
        budget = budgets.flash_v2(padded, *sizes, bool(earlier), basic)
        # In registers only fractals, and the first tile of very short rows, go through memory.
        spills = folded or (not earlier and padded[1] <= 2 * PER_BLOCK)
        return budget if spills else budget._replace(spilled=0)

    trusted = not (config.is_check_tiling or folded)
    matrix = plan(call, src, budget_of, tiling, shape, temp_buffer, options, trusted)
    kept = (PerRow(each, not packed) for each in (*carried, factors, own_maxima))
    old = (PerRow(each, not packed) for each in earlier or (None, None))
    height = height_in_fractals(src, shape, folded)
    along_rows(call, _flash_v2, (dst, *kept), matrix, src, *old, height=height)
    if basic and src.dtype is float32 and not (packed or in_registers()):
        # Whatever `isReuseSource` says, this sequence works in one of its inputs.
        if not earlier:
            call.spoil("src", matrix.rows * matrix.pitch)
        elif earlier[0].offset != carried[0].offset:
            overwrite(call.core, earlier[0], matrix.rows * BLOCK_BYTES, "the earlier sums")


def _scaled_sums(x: Lanes, factor: float) -> Lanes:
    return x.row_sums() * factor


def _shifted(x: Lanes, part_mean: Lanes, mean: Lanes, gain: float) -> Lanes:
    return x - (mean - part_mean) * gain


def _flash_v3(
    x: Lanes, own_mean: Lanes, gain: float, loops: int, lost: tuple[bool, bool], *earlier: Lanes
) -> list[Lanes | None]:
    """`lost` tells whether the new means, and the new maxima, replace the earlier ones too soon."""
    if not earlier:
        powers, total, largest = _flash_v2(x, None, None)
        return [powers, own_mean, total, largest]
    old_mean, old_total, old_largest = earlier
    mean = (old_mean * (loops - 1) + own_mean) * (1 / loops)
    shift, old_shift = (own_mean - mean) * gain, ((mean if lost[0] else old_mean) - mean) * gain
    own_largest = x.row_maxima() + shift
    largest = own_largest.at_least((own_largest if lost[1] else old_largest) + old_shift)
    factor = exp((largest if lost[1] else old_largest) - largest + old_shift)
    powers = exp(x - (largest - shift))
    return [powers, mean, factor * old_total + powers.row_sums(), largest, factor]


def _part_means(call: Call, x: LocalTensor, matrix: Matrix) -> LocalTensor:
    """Eight means for each row. As in the library, each is of 64 of the first 512 elements, and
    of 8 in every later 64."""
    rows, pitch, length, _ = matrix
    folded = call.private.tensor(float32, LANES)
    means = call.private.tensor(float32, rows * PER_BLOCK)
    chained = BinaryRepeatParams(1, 1, 1, 0, PER_BLOCK, 0)
    for row in range(rows):
        call.step(block_reduce_sum, folded, x[row * pitch :], PER_BLOCK, LANES, 1, 1, PER_BLOCK)
        if later := length // LANES - PER_BLOCK:
            rest = x[row * pitch + PER_BLOCK * LANES :]
            call.step(arithmetic.add, folded, rest, folded, LANES, later, chained)
        call.step(block_reduce_sum, means[row * PER_BLOCK :], folded, 1, LANES, 1, 1, PER_BLOCK)
    call.step(arithmetic.muls, means, means, PER_BLOCK / length, rows * PER_BLOCK)
    return means


@library_api(
    "softmax_flash_v3",
    _PAGE,
    f"{FOLDER}/membase/v220/softmax_flashv3_impl.h",
    everywhere(float16),
    (V3_SHAPE, V3_KEEPS_EARLIER, *RULES),
)
def softmax_flash_v3(
    dst: LocalTensor,
    carried: Carried,
    src: LocalTensor,
    factors: LocalTensor,
    earlier: Carried | None,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    params: Fields,
) -> None:
    """Like V2, for scores from which a fraction `alpha` of each eighth's mean has been taken."""
    call = _begin(dst, src, factors, carried)

    def budget_of(padded: Sequence[int]) -> Budget:
        # The host function asks for two copies of each row, but all rows share the second.
        budget = budgets.flash_v3(padded, float32.itemsize, bool(earlier))
        return budget._replace(per_row=budget.pitch + LANES + 4 * budget.kept, shared=budget.pitch)

    matrix = plan(call, src, budget_of, tiling, params, temp_buffer, trusted=True)
    rows, pitch, length, _ = matrix
    made_for = tiling.src_m, tiling.src_k
    call.check(made_for == (rows, pitch), TILING_COVERS, f"the tiling's shape is {made_for}")
    fits = rows % 8 == pitch % LANES == 0 and length >= 512 and params.split_mean_cnt == PER_BLOCK
    call.check(fits, V3_SHAPE, f"got {rows} rows of {length}")
    if length != pitch:
        not_modelled(call.core, "SoftmaxFlashV3 on padded rows")
    gain = params.alpha / (1 - params.alpha)
    x = converted(call, src, float32, rows * pitch)
    parts = _part_means(call, x, matrix)
    mean = call.private.tensor(float32, rows * PER_BLOCK)
    eighths = Matrix(rows, PER_BLOCK, PER_BLOCK)
    by_rows(call, _scaled_sums, blocks(mean), eighths, parts, 1 / PER_BLOCK)
    each_eighth = Matrix(rows * PER_BLOCK, pitch // PER_BLOCK, pitch // PER_BLOCK)
    by_rows(call, _shifted, (x,), each_eighth, x, PerRow(parts), PerRow(mean), gain)
    lost = False, False
    if earlier and not in_registers():
        lost = carried[0].offset == earlier[0].offset, carried[2].offset == earlier[2].offset
    if any(lost):
        V3_KEEPS_EARLIER.broken(
            call.core, f"the {'means' if lost[0] else 'maxima'} are updated in place"
        )
    operands = x, *blocks(mean), gain, params.loop_cnt, lost, *blocks(*earlier or ())
    by_rows(call, _flash_v3, (dst, *blocks(*carried, factors)), matrix, *operands)


_EARLIER = "(inSums, inMaxima) if isUpdate else None, split, sharedTmpBuffer, shape"
_V2_HEAD = f"<T = half, bool isUpdate = false, {OPTIONS}> void SoftmaxFlashV2"
_V2_CALL = f"""(dst, (sums, maxima), src, expMax, {_EARLIER},
    options(isBasicBlock, isDataFormatNZ, config=config)"""
for _full, _kept in KEPT_TYPES:
    _operands = f"""Local<{_kept}> sums, Local<{_kept}> maxima, Local<{_full}> src,
        Local<{_full}> expMax,
        Local<{_kept}> inSums, Local<{_kept}> inMaxima, TMP?, const SoftMaxTiling& split"""
    overloads(
        softmax_flash,
        f"""<T = half, REUSE, bool isBasicBlock = false> void SoftmaxFlash(Local<{_full}> dst,
            {_operands}, bool isUpdate = false, {SHAPE})
            => (dst, (sums, maxima), src, expMax, {_EARLIER}, isBasicBlock);""",
    )
    overloads(
        softmax_flash_v2,
        f"{_V2_HEAD}(Local<{_full}> dst, {_operands}, {SHAPE}) => {_V2_CALL});",
        options=Options,
    )
    if _full == _kept:
        overloads(
            softmax_flash_v2,
            f"{_V2_HEAD}(Local<T> dst, Local<T> own, {_operands}, {SHAPE}) => {_V2_CALL}, own);",
            options=Options,
        )
overloads(
    softmax_flash_v3,
    f"""<T, U, bool isUpdate = false, {OPTIONS}> void SoftmaxFlashV3(Local<T> dst, Local<U> means,
        Local<U> sums, Local<U> maxima, Local<T> src, Local<T> expMax, Local<U> inMeans,
        Local<U> inSums, Local<U> inMaxima, TMP?, const SoftMaxTiling& split,
        const SoftMaxParams& params)
        => (dst, (means, sums, maxima), src, expMax, (inMeans, inSums,
            inMaxima) if isUpdate else None, split, sharedTmpBuffer, params);""",
)
