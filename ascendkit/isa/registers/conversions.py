"""Conversions on registers. A narrow element lies within the lane of a wide one."""

from functools import cache, partial

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.registers import FULL, HALF, QUARTER
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import (
    NARROW,
    DataType,
    bfloat16,
    float8_e8m0fnu,
    float16,
    float32,
    float64,
    int4,
    int4x2,
    int8,
    int16,
    int32,
    uint8,
)
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.registers.declaring import (
    ANY,
    SCALAR_TYPE,
    ZEROING,
    ZEROING_ONLY,
    declare,
    instruction,
    merges,
    refuse,
    require,
    require_pair,
    require_scalar,
)
from ascendkit.isa.registers.enums import MaskMergeMode, RegLayout, SatMode
from ascendkit.isa.registers.forms import Form, Operand, lanewise, raw, typed
from ascendkit.isa.registers.function import running
from ascendkit.isa.registers.types import FLOATS
from ascendkit.isa.scalar.control import (
    CASTS_WRAP,
    FLOAT8_KEEPS_NAN,
    FLOATS_OVERFLOW,
    GLOBAL_SATURATION,
    ControlRegister,
)
from ascendkit.isa.vector import lanewise as lanes
from ascendkit.isa.vector.casts import ROUND_MODES, convert_into
from ascendkit.isa.vector.narrow_casts import PAIR, convert_narrow
from ascendkit.isa.vector.rounding import converted
from ascendkit.machine.memory import Array

LAYOUT = Rule(
    "Between types of different sizes, the layout must be `ZERO` or `ONE`, or up to `THREE` if one "
    "takes four times the bytes of the other",
    consequence="The kernel does not compile",
)
ROUNDING = Rule(
    "A conversion that rounds needs a mode that 3510 has for its pair of types",
    consequence="The kernel does not compile",
)

MERGED_CAST = Rule(
    "A conversion should not use `MERGING`",
    consequence="The vendor's page rules it out. Its library takes it, but only with the layout "
    "`ZERO` or `UNKNOWN` and without a 4-bit type",
    fix="convert into another register, and Move it under the mask",
    severity="warning",
)

APART = Rule(
    "The destination must not be the register of a source of another type",
    consequence="The vendor's page rules it out",
    fix="give it a register of its own",
    severity="warning",
)
_EXACT = (RoundMode.CAST_NONE,)
_MODES = {
    **{
        pair: modes
        for pair, modes in ROUND_MODES[ARCH_3510].items()
        if float64 not in pair and pair not in ((int32, float16), (float32, float32))
    },
    (bfloat16, float8_e8m0fnu): _EXACT,
    (float8_e8m0fnu, bfloat16): _EXACT,
}
_ROUNDS_BY_DEFAULT = (
    *((float32, float16), (float16, int8), (float16, uint8), (int16, float16), (int32, float32)),
    (float16, int4),
)
"""The pairs for which the library takes `CAST_NONE` to mean `CAST_RINT`."""
_WHOLE = (*_EXACT, *ROUND_MODES[ARCH_3510][float32, float32])
_ROUNDED = (*FLOATS, bfloat16)

_PAGE = "conversions"
_SOURCES = tuple(dict.fromkeys(source for source, _ in _MODES))
_CAST = instruction(
    "cast", _PAGE, "vec_vconv", _SOURCES, (LAYOUT, ROUNDING, ZEROING_ONLY, MERGED_CAST)
)
_TRUNCATE = instruction("truncate", _PAGE, "vec_vconv", _ROUNDED, (ROUNDING, ZEROING_ONLY))
_MULS_CAST = instruction("muls_cast", _PAGE, "vec_fused", (float32,), (LAYOUT, SCALAR_TYPE, APART))
_EXP_SUB = instruction("exp_sub", _PAGE, "vec_fused", FLOATS, (LAYOUT, ZEROING_ONLY, APART))


def _position(layout: RegLayout, first: Operand, second: Operand) -> int:
    ratio = max(first.lanes, second.lanes) // min(first.lanes, second.lanes)
    if ratio > 1 and not 0 <= layout < ratio:
        refuse(LAYOUT, f"it is {layout.name}")
    return max(layout, 0)


def _rounding(mode: RoundMode, modes: tuple[RoundMode, ...]) -> RoundMode:
    if modes == _EXACT:
        return RoundMode.CAST_NONE
    if mode not in modes:
        names = ", ".join(each.name for each in modes)
        refuse(ROUNDING, f"got {mode.name}; it takes {names}")
    return mode


@cache
def _casting(
    result: DataType,
    rows: int,
    source: DataType,
    width: int,
    layout: RegLayout,
    saturation: SatMode,
    merging: MaskMergeMode,
    rounding: RoundMode,
    control: int,
) -> Form:
    source, result = (int4 if each is int4x2 else each for each in (source, result))
    require_pair((source, result), _MODES)
    packed = 2 in (source.packing, result.packing)
    merges(merging, allowed=layout <= RegLayout.ZERO and not packed)
    modes = tuple(mode for mode in _MODES[source, result] if mode not in _EXACT) or _EXACT
    if (source, result) in _ROUNDS_BY_DEFAULT:
        modes += _EXACT
    mode = _rounding(rounding, modes)
    saturating = saturation is not SatMode.NO_SAT
    if control >> GLOBAL_SATURATION & 1 and saturation is not SatMode.UNKNOWN:
        saturating = not control >> (CASTS_WRAP if result.integral else FLOATS_OVERFLOW) & 1
    # The instructions that widen an integer, or make a float of one, have no choice.
    saturating |= source.integral and (not result.integral or result.bitwidth > source.bitwidth)
    operands = typed(result, rows), typed(source, width)
    kernel = partial(convert_into, mode=mode, saturating=saturating)
    if source in NARROW or result in NARROW:
        dst, src = (
            raw(1) if each in NARROW else typed(PAIR if packed else each)
            for each in (result, source)
        )
        operands, keeps_nan = (dst, src), bool(control >> FLOAT8_KEEPS_NAN & 1)
        kernel = partial(
            convert_narrow,
            source=source,
            result=result,
            mode=mode,
            saturating=saturating,
            keeps_nan=keeps_nan,
        )
    cost = FULL if source in _ROUNDED and result in _ROUNDED else HALF
    position = _position(layout, *operands)
    return lanewise(_CAST, kernel, operands[:1], operands[1:], cost, layout=position)


@_CAST
def cast(
    result: tuple[DataType, int],
    source: tuple[DataType, int],
    trait: tuple[RegLayout, SatMode, MaskMergeMode, RoundMode],
    dst: int,
    src: int,
    mask: int,
) -> None:
    """Convert each live lane, as a `CastTrait` of layout, saturation, merging and rounding says.

    The wider type decides the number of lanes. `layoutMode` says which narrow element of each lane
    is read, or written with zeros beside it. For a 4-bit type, that element is a byte of two. The
    mask follows the source's elements.

    `satMode` counts only after `SetCtrlSpr<60, 60>(0)`. Until then the control register decides,
    and by default every conversion saturates.

    The library converts to and from `fp8_e8m0_t` within the source register, which afterwards
    counts as unwritten.
    """
    core, function = running(_CAST)
    form = _casting(*result, *source, *trait, core.state(ControlRegister).value)
    if trait[2] is MaskMergeMode.MERGING:
        MERGED_CAST.broken(core, "this one does")
        function.record_merging(core, form, dst, (src, mask))
    else:
        function.record(core, form, (dst,), (src, mask))
    if float8_e8m0fnu in (source[0], result[0]) and src != dst:
        function.held.pop(src, None)


@cache
def _truncating(dtype: DataType, rounding: RoundMode, merging: MaskMergeMode) -> Form:
    require(dtype, _ROUNDED)
    merges(merging)
    mode = _rounding(rounding, _WHOLE)

    def kernel(dst: Array, src: Array) -> None:
        dst[...] = converted(src, dst.dtype, mode)

    return lanewise(_TRUNCATE, kernel, (typed(dtype),), (typed(dtype),), HALF)


@_TRUNCATE
def truncate(
    dtype: DataType, width: int, rounding: RoundMode, mode: MaskMergeMode, dst: int, *sources: int
) -> None:
    """Round each live lane to a whole number of the same type."""
    core, function = running(_TRUNCATE)
    function.record(core, _truncating(dtype, rounding, mode), (dst,), sources)


@cache
def _scaling(
    result: DataType, source: DataType, scalar: DataType, layout: RegLayout, saturating: bool
) -> Form:
    require_pair((source, result), [(float32, float16)])
    require_scalar(scalar, (float32,))

    def kernel(dst: Array, src: Array, factor: Array) -> None:
        convert_into(dst, src * factor, RoundMode.CAST_ROUND, saturating)

    dst, src = typed(result), typed(source)
    position = _position(layout, dst, src)
    return lanewise(_MULS_CAST, kernel, (dst,), (src,), FULL, layout=position, scalar=src.dtype)


@_MULS_CAST
def muls_cast(
    types: tuple[DataType, int, DataType, int],
    layout: RegLayout,
    scalar: DataType,
    bits: int,
    dst: int,
    *sources: int,
) -> None:
    """Multiply float32 lanes by a scalar, and round them to float16, ties away from zero."""
    core, function = running(_MULS_CAST)
    saturating = not core.state(ControlRegister).bit(FLOATS_OVERFLOW)
    if dst == sources[0]:
        APART.broken(core, "it is that of the source")
    form = _scaling(types[0], types[2], scalar, layout, saturating)
    function.record(core, form, (dst,), sources, bits)


@cache
def _exponential(
    result: DataType, source: DataType, layout: RegLayout, mode: MaskMergeMode
) -> Form:
    require_pair((source, result), [(float16, float32), (float32, float32)])
    merges(mode)

    def kernel(dst: Array, left: Array, right: Array) -> None:
        lanes.exp_sub(dst, left, right)
        dst[...] = lanes.without_subnormals(dst)

    dst, src = typed(result), typed(source)
    position = _position(layout, dst, src)
    return lanewise(_EXP_SUB, kernel, (dst,), (src, src), QUARTER, layout=position)


@_EXP_SUB
def exp_sub(
    types: tuple[DataType, int, DataType, int],
    layout: RegLayout,
    mode: MaskMergeMode,
    dst: int,
    *sources: int,
) -> None:
    """`dst = e ** (src0 - src1)`, in float32 also for float16 sources."""
    core, function = running(_EXP_SUB)
    if types[2] is float16 and dst in sources[:2]:
        APART.broken(core, "it is that of a float16 source")
    function.record(core, _exponential(types[0], types[2], layout, mode), (dst,), sources)


declare(
    _CAST,
    f"""<{ANY}, U = DefaultType, const CastTrait& trait = castTrait, S, V>
        void Cast(S& dstReg, V& srcReg, MaskReg& mask) => ((@S), (@V), (`trait.layoutMode`,
        `trait.satMode`, `trait.mrgMode`, `trait.roundMode`),
        #dstReg, #srcReg, #mask);""",
)
declare(
    _TRUNCATE,
    f"""<{ANY}, RoundMode roundMode = RoundMode::CAST_NONE, {ZEROING}, S>
        void Truncate(S& dstReg, S& srcReg, MaskReg& mask)
        => (@S, roundMode, mode, #dstReg, #srcReg, #mask);""",
)
declare(
    _MULS_CAST,
    """<T0 = DefaultType, T1 = DefaultType, T2, RegLayout layout = RegLayout::ZERO, T3, T4>
        void MulsCast(T3& dstReg, T4& srcReg, T2 scalarValue, MaskReg& mask)
        => ((@T3, @T4), layout, T2, `::ascendkit::BitsAs<float>(scalarValue)`,
        #dstReg, #srcReg, #mask);""",
    also="FusedMulsCast",
)
declare(
    _EXP_SUB,
    f"""<{ANY}, U = DefaultType, RegLayout layout = RegLayout::ZERO, {ZEROING}, S, V>
        void ExpSub(S& dstReg, V& srcReg0, V& srcReg1, MaskReg& mask)
        => ((@S, @V), layout, mode, #dstReg, #srcReg0, #srcReg1, #mask);""",
    also="FusedExpSub",
)
