"""Welford's running mean and variance, for rows that are too long to hold at once."""

from collections.abc import Sequence

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.declarations import Rule, everywhere
from ascendkit.isa.dtypes import bfloat16, float32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import fills, rules
from ascendkit.library.bindings import Fields, config, host, overloads, struct
from ascendkit.library.calls import WHOLE_BLOCK_ROWS, Call, library_api
from ascendkit.library.evaluation import Matrix, PerRow, by_rows, elementwise
from ascendkit.library.expressions import Lanes, positions
from ascendkit.library.rounds import LANES, PER_BLOCK, copy
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

LENGTHS_AGREE = Rule(
    "`WelfordUpdate` takes an `rnLength` of 1, and `WelfordFinalize` a head and a tail that add "
    "up to `abLength`",
    consequence="Other elements are counted",
)
EMPTY_TAIL = Rule(
    "With a `tailCount` of 0, `tailCountLength` must be 0 too",
    consequence="The lanes of the tail are counted",
    fix="give only the head's lanes",
    architectures=(ARCH_2201,),
)
_RULES = (WHOLE_BLOCK_ROWS, LENGTHS_AGREE, *SCRATCH_RULES)
Moments = tuple[LocalTensor, LocalTensor]


def _update_need(shape: Sequence[int], size: int, reuse: bool) -> Need:
    least = 0 if in_registers() else REPEAT_BYTES * (3 if size != float32.itemsize else 2 - reuse)
    return Need(least, ceil_div(shape[0] * shape[1], LANES) * least)


def _finalize_need(length: int) -> Need:
    if in_registers():
        head = 1 << length.bit_length() - 1
        return exactly((length + round_up(head // LANES, 2 * LANES)) * float32.itemsize)
    return Need(4 * REPEAT_BYTES, 2 * (LANES + max(length, LANES)) * float32.itemsize)


def _updated(x: Lanes, mean: Lanes, squares: Lanes, reciprocal: float) -> tuple[Lanes, Lanes]:
    distance = x - mean
    moved = mean + distance * reciprocal
    return moved, squares + distance * (x - moved)


@library_api(
    "welford_update",
    "welford",
    "normalization/layernorm/layernorm_common_impl.h",
    rules.types(rules.FLOATS, bfloat16),
    _RULES,
)
def welford_update(
    outputs: Moments,
    inputs: Moments,
    src: LocalTensor,
    para: Fields,
    keep_rest: bool,
    temp_buffer: LocalTensor | None,
    reuse: bool = False,
) -> None:
    """Take one more sample into each lane's mean, and into its sum of squared distances."""
    call = Call(src=src, mean=outputs[0], variance=outputs[1])
    call.alike("src")
    call.typed("mean variance", float32)
    call.check(para.rn_length == 1, LENGTHS_AGREE, f"rnLength is {para.rn_length}")
    whole, count = para.ab_length, para.ab_compute_length
    call.rows(1, whole, count, src.dtype)
    call.sized(mean=count, variance=count)
    call.claim(temp_buffer, _update_need((1, whole), src.dtype.itemsize, reuse), count)
    if keep_rest and count < whole:
        for output, old in zip(outputs, inputs, strict=True):
            copy(call, output, old, whole)
    elementwise(call, _updated, outputs, count, src, *inputs, para.n_rec)
    if reuse and src.dtype is float32 and not in_registers():
        call.spoil("src", count)


def _merged(
    mean: Lanes, squares: Lanes, counts: Lanes | float, mean_factor: float, factor: float
) -> tuple[Lanes, Lanes]:
    total = (mean * counts if isinstance(counts, Lanes) else mean).row_sums() * mean_factor
    distance = mean - total
    return total, (squares + distance * distance * counts).row_sums() * factor


def _head_and_tail(length: int, head: int, tail: int) -> Lanes:
    places = positions(float32)
    return (places < length).choose(places.filled(head), tail)


@library_api(
    "welford_finalize",
    "welford",
    "normalization/welfordfinalize/welfordfinalize_common_impl.h",
    everywhere(float32),
    (*_RULES, EMPTY_TAIL),
)
def welford_finalize(
    outputs: Moments,
    inputs: Moments,
    counts: LocalTensor | None,
    para: Fields,
    corrected: bool,
    temp_buffer: LocalTensor | None,
) -> None:
    """Merge the lanes into one mean and one variance. Lanes may have seen different counts."""
    call = Call(mean=outputs[0], variance=outputs[1], src0=inputs[0], src1=inputs[1], counts=counts)
    length, head = para.ab_length, para.head_count_length
    call.rows(1, length, length, float32)
    parts = head + para.tail_count_length
    call.check(parts == length, LENGTHS_AGREE, f"head and tail make {parts}, not {length}")
    counted = length
    if counts is None and para.tail_count_length and not para.tail_count:
        call.check(in_registers(), EMPTY_TAIL, f"tailCountLength is {para.tail_count_length}")
        counted = head
    call.claim(temp_buffer, _finalize_need(length), length)
    if not in_registers():  # That library fills a block of each result.
        for output in outputs:
            call.step(fills.duplicate, output, 0, PER_BLOCK)
    if counts is None and para.tail_count and para.tail_count_length:
        counts = call.private.tensor(float32, length)
        elementwise(call, _head_and_tail, counts, length, head, para.head_count, para.tail_count)
    weights = (counts, para.r_rec) if counts else (para.rn_length, para.ab_rec)
    factor = para.r_rec_with_correction if corrected else para.r_rec
    by_rows(
        call,
        _merged,
        [*map(PerRow, outputs)],
        Matrix(1, length, counted),
        *inputs,
        *weights,
        factor,
    )


config("WelfordUpdateConfig", "bool isInplace;", "WFUPDATE_DEFAULT_CFG")
config("WelfordFinalizeConfig", "bool isCorrection;", "WFFINALIZE_DEFAULT_CFG")
struct(
    "struct WelfordUpdateParam { uint32_t rnLength, abLength, abComputeLength; float nRec; }",
    """struct WelfordFinalizePara {
        uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
        float abRec, rRec, rRecWithCorrection;
    }""",
)
_MOMENTS = "Local<{0}> mean, Local<{0}> variance, Local<{0}> inMean, Local<{0}> inVariance"
_PAIRS = "(mean, variance), (inMean, inVariance)"
overloads(
    welford_update,
    f"""<T, U, REUSE, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG> void WelfordUpdate(
        {_MOMENTS.format("U")}, Local<T> src, TMP?, const WelfordUpdateParam& para)
        => ({_PAIRS}, src, para, config.is_inplace, sharedTmpBuffer, isReuseSource);""",
)
for _parameter, _counts in ((", Local<int32_t> counts", "counts"), ("", "None")):
    overloads(
        welford_finalize,
        f"""<REUSE, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
            void WelfordFinalize(
            {_MOMENTS.format("float")}{_parameter}, TMP?, const WelfordFinalizePara& para)
            => ({_PAIRS}, {_counts}, para, config.is_correction, sharedTmpBuffer);""",
    )
host(
    _update_need,
    """void GetWelfordUpdateMaxMinTmpSize(Shape srcShape, uint32_t typeSizeT, uint32_t typeSizeU,
        bool isReuseSource, bool isInplace, LIMITS)
        => LIMITS(target(srcShape, typeSizeT, isReuseSource));""",
)
host(
    _finalize_need,
    """void GetWelfordFinalizeMaxMinTmpSize(Shape srcShape, uint32_t typeSize, bool isReuseSource,
        LIMITS)
        => LIMITS(target(srcShape[-1]));""",
)
