"""RmsNorm, with its tiling."""

from collections.abc import Sequence
from operator import index
from typing import Any

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import float32, int32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.structs import Field, Struct
from ascendkit.isa.scalar.values import convert
from ascendkit.library.bindings import Fields, host, includes, overloads, tiling_struct
from ascendkit.library.calls import (
    FLOATS,
    TILING_COVERS,
    WHOLE_BLOCK_ROWS,
    Call,
    Number,
    library_api,
)
from ascendkit.library.evaluation import Matrix, PerColumn, by_rows
from ascendkit.library.expressions import Lanes
from ascendkit.library.mathematics.formulas import sqrt
from ascendkit.library.normalisation.basic_blocks import (
    BASIC_BLOCK,
    check_basic_block,
    is_basic_block,
)
from ascendkit.library.rounds import PER_BLOCK
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

ROUNDS_ARE_GIVEN = Rule(
    "The tiling should give its rounds, and not only its shape",
    consequence="The library computes nothing, although the model does every row",
    fix="for one round, set loop_round=1, main_bs_length to the rows, main_bs_length_align to "
    "that rounded up to 8, and main_bsh_length to the elements",
    severity="warning",
)
SHORT_TAIL = Rule(
    "The tail should have no more rows than a round",
    consequence="The library's temporaries overlap, or it does the tail twice or not at all",
    fix="give all the rows as one round",
    severity="warning",
)
GAMMA_APART = Rule(
    "The destination should not overlap `gamma`",
    consequence="Later rows are scaled by the results of earlier ones",
    fix="write to another buffer, which may be the source",
    severity="warning",
)
_FLOAT = float32.itemsize
_MOST_REPEATS = 255


@Api(
    "adv.RmsNormTiling",
    "adv/rmsnorm",
    decided_by="include/adv_api/normalization/rmsnorm_tilingdata.h",
)
class RmsNormTiling(Struct):
    """The shape (b, s, h), done in `loop_round` rounds of `main_bs_length` rows and then a tail."""

    b_length = Field(int32, 0)
    s_length = Field(int32, 0)
    h_length = Field(int32, 0)
    original_h_length = Field(int32, 0)
    reciprocal_of_h_length = Field(float32, 0)
    main_bsh_length = Field(int32, 0)
    main_bs_length = Field(int32, 0)
    main_bs_length_align = Field(int32, 0)
    loop_round = Field(int32, 0)
    input_tail_pos = Field(int32, 0)
    tail_bsh_length = Field(int32, 0)
    tail_bs_length = Field(int32, 0)


def _scratch_bytes(rows: int, pitch: int, size: int) -> int:
    return (rows * pitch * (_FLOAT // size) + round_up(rows, PER_BLOCK)) * _FLOAT


def need(shape: Sequence[int], size: int, basic: bool = False) -> Need | None:
    rows, pitch = shape[0] * shape[1], shape[2]
    if basic and not is_basic_block(rows, pitch):
        return None
    most = rows * pitch * (_FLOAT // size) + round_up(rows, BLOCK_BYTES // size)
    return Need(_scratch_bytes(1, pitch, size), most * _FLOAT)


def tiling_for(
    shape: Sequence[int], original: Sequence[int], space: int, size: int, basic: bool = False
) -> Fields | None:
    if len(shape) != 3 or len(original) != 3 or shape[:2] != original[:2]:
        return None
    (b, s, pitch), length, limits = shape, original[2], need(shape, size, basic)
    if not (limits and space >= limits.least and 0 < length <= pitch) or pitch * size % BLOCK_BYTES:
        return None
    split = max(n for n in range(1, b * s + 1) if _scratch_bytes(n, pitch, size) <= space)
    split = (split - split % 8 or split) if basic else min(split, _MOST_REPEATS)
    rounds, tail = divmod(b * s, split)
    return Fields(
        b_length=b,
        s_length=s,
        h_length=pitch,
        original_h_length=length,
        reciprocal_of_h_length=1 / length,
        main_bsh_length=split * pitch,
        main_bs_length=split,
        main_bs_length_align=round_up(split, PER_BLOCK),
        loop_round=rounds,
        input_tail_pos=rounds * split * pitch,
        tail_bsh_length=tail * pitch,
        tail_bs_length=tail,
    )


def _normalised(x: Lanes, gamma: Lanes, reciprocal: float, epsilon: float) -> Lanes:
    return x / sqrt((x * x).row_sums() * reciprocal + epsilon) * gamma


def _rounds(call: Call, tiling: Any, rows: int, pitch: int) -> int:
    """The rows of one round, if the rounds cover all `rows`."""
    split, rounds, tail = map(
        index, (tiling.main_bs_length, tiling.loop_round, tiling.tail_bs_length)
    )
    # Python has no host function for this tiling, so one that gives only a shape still runs.
    if isinstance(tiling, RmsNormTiling) and not (rounds or tail):
        ROUNDS_ARE_GIVEN.broken(call.core, "loop_round and tail_bs_length are 0")
        return 0
    call.covers(rounds * split + tail, rows)
    if tail > split:
        SHORT_TAIL.broken(call.core, f"tail_bs_length is {tail} and main_bs_length is {split}")
    expected = {"main_bsh_length": split * pitch}
    if tail:
        expected |= {"input_tail_pos": rounds * split * pitch, "tail_bsh_length": tail * pitch}
    for field, value in expected.items():
        given = index(getattr(tiling, field))
        call.check(
            given == value, TILING_COVERS, f"{field} is {given}, where the rows make it {value}"
        )
    room = in_registers() or index(tiling.main_bs_length_align) >= split
    call.check(room, TILING_COVERS, "main_bs_length_align is less than main_bs_length")
    return max(split, tail)


@library_api(
    "rmsnorm",
    "rmsnorm",
    "normalization/rmsnorm/rmsnorm_common_impl.h",
    FLOATS,
    (
        WHOLE_BLOCK_ROWS,
        TILING_COVERS,
        ROUNDS_ARE_GIVEN,
        SHORT_TAIL,
        GAMMA_APART,
        BASIC_BLOCK,
        *SCRATCH_RULES,
    ),
)
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: Number,
    tiling: RmsNormTiling,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
) -> None:
    """Store `src * gamma / sqrt(mean(src ** 2) + epsilon)`, with the mean of each row."""
    call = Call(dst=dst, src=src, gamma=gamma)
    call.alike("dst", "src", "gamma")
    sizes: Any = tiling
    rows = index(sizes.b_length) * index(sizes.s_length)
    pitch, length = index(sizes.h_length), index(sizes.original_h_length)
    call.rows(rows, pitch, length, src.dtype)
    call.apart(rows * pitch, length, GAMMA_APART, of="gamma")
    if basic_block and not in_registers():
        check_basic_block(call, Matrix(rows, pitch, length))
    split = _rounds(call, tiling, rows, pitch)
    used = _scratch_bytes(split or 1, 0 if in_registers() else pitch, src.dtype.itemsize)
    call.claim(temp_buffer, exactly(used), rows * pitch)
    operands = src, PerColumn(gamma), sizes.reciprocal_of_h_length, convert(epsilon, src.dtype)
    by_rows(call, _normalised, (dst,), Matrix(rows, pitch, length, split or rows), *operands)


tiling_struct(
    "RmsNormTiling",
    """bLength sLength hLength originalHLength float:reciprocalOfHLength mainBshLength mainBsLength
    mainBsLengthAlign loopRound inputTailPos tailBshLength tailBsLength""",
)
overloads(
    rmsnorm,
    """<T, bool isBasicBlock = false> void RmsNorm(Local<T> dst, Local<T> src, Local<T> gamma, TMP?,
        T epsilon, const RmsNormTiling& split)
        => (dst, src, gamma, epsilon, split, sharedTmpBuffer, isBasicBlock);""",
)
host(
    need,
    """bool GetRmsNormMaxMinTmpSize(Shape srcShape, uint32_t typeSize, LIMITS,
        bool isBasicBlock = false)
        => LIMITS(target(srcShape, typeSize, isBasicBlock));""",
)
host(
    tiling_for,
    """bool GetRmsNormTilingInfo(Shape srcShape, Shape originSrcShape, uint32_t stackBufferByteSize,
        uint32_t typeSize, Out<RmsNormTiling> result, bool isBasicBlock = false)
        => fill(result, target(srcShape, originSrcShape, stackBufferByteSize, typeSize,
        isBasicBlock));""",
)
includes("normalization", "rmsnorm")
