"""Filling registers, comparing them, and choosing between them."""

from functools import cache

import numpy as np

from ascendkit.hardware.registers import FULL, HALF, MASKING, REGISTER_BYTES
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType, int8, int16, int32, int64
from ascendkit.isa.enums import CMPMODE
from ascendkit.isa.registers import masks
from ascendkit.isa.registers.declaring import (
    ANY,
    ZEROING,
    ZEROING_ONLY,
    declare,
    emulated,
    instruction,
    refuse,
    require,
)
from ascendkit.isa.registers.enums import HighLowPart, IndexOrder, MaskMergeMode
from ascendkit.isa.registers.forms import (
    MASK,
    Form,
    Operand,
    assign,
    clean,
    lanewise,
    live_lanes,
    masked_move,
    moving,
    raw,
    scalars,
    typed,
)
from ascendkit.isa.registers.function import running
from ascendkit.isa.registers.types import FLOATS, NUMBERS, STORED
from ascendkit.isa.vector.comparisons import TESTS
from ascendkit.machine.memory import Array

FALLING_PAIR = Rule(
    "A falling sequence of int64 needs a pair of registers",
    consequence="In a single one the library counts upwards, although its page says otherwise",
    fix="use RegTraitNumTwo",
    severity="warning",
)

FIRST_LANE = Rule(
    "A single register of 64-bit lanes can spread only its `LOWEST` lane",
    consequence="The model takes the last lane, but the library spreads 0",
    fix="use RegTraitNumTwo",
    severity="warning",
)
_SEQUENCES = (int8, int16, int32, int64, *FLOATS)
_DUPLICATE = instruction("duplicate", "selection", "vec_duplicate", STORED, (FIRST_LANE,))
_ARANGE = instruction("arange", "selection", "vec_arange", _SEQUENCES, (FALLING_PAIR,))
_MOVE = instruction("move", "selection", "copy", NUMBERS, (ZEROING_ONLY,))
_SELECT = instruction("select", "selection", "vec_cmpsel", STORED)
_COMPARE = instruction("compare", "selection", "vec_cmpsel", NUMBERS)
_COMPARES = instruction("compares", "selection", "vec_cmpsel", NUMBERS)
_MERGING = MaskMergeMode.MERGING


def _moved(dtype: DataType, width: int) -> Operand:
    require(dtype, STORED, width)
    return raw(dtype.itemsize, width)


@cache
def _filling(dtype: DataType, width: int, mode: MaskMergeMode | None) -> Form:
    operand, cost = _moved(dtype, width), FULL.times(width)
    if mode is None:
        return Form(_DUPLICATE, (operand,), (), cost, assign, clean, scalars(operand.dtype))
    merging = mode is _MERGING
    return lanewise(_DUPLICATE, assign, (operand,), (), cost, merging=merging, scalar=operand.dtype)


@_DUPLICATE
def duplicate(
    dtype: DataType, width: int, mode: MaskMergeMode | None, bits: int, dst: int, *mask: int
) -> None:
    """Fill a register with a scalar, or with the first lane of another register."""
    core, function = running(_DUPLICATE)
    sources = (dst, *mask) if mode is _MERGING else mask
    function.record(core, _filling(dtype, width, mode), (dst,), sources, bits)


@cache
def _spreading(dtype: DataType, width: int, part: HighLowPart, merging: bool) -> Form:
    operand = _moved(dtype, width)
    lane = np.s_[:, -1:] if part is HighLowPart.HIGHEST else np.s_[:, :1]

    def kernel(dst: Array, src: Array, *rest: Array) -> None:
        dst[...] = np.where(
            live_lanes(rest[-1], operand.lanes), src[lane], rest[0] if merging else 0
        )

    sources = (*[operand] * (1 + merging), MASK)
    reach = REGISTER_BYTES // (1 if part is HighLowPart.HIGHEST else operand.lanes)
    cost = FULL.times(width)
    return moving(_DUPLICATE, kernel, (operand,), sources, cost, controls=1, reach=reach)


def _duplicate_lane(
    dtype: DataType, width: int, part: HighLowPart, mode: MaskMergeMode, *registers: int
) -> None:
    core, function = running(_DUPLICATE)
    dst, src, mask = registers
    if part is HighLowPart.HIGHEST and dtype.itemsize == 8 and width == 1:
        FIRST_LANE.broken(core, "it asks for HIGHEST")
    sources = (src, dst, mask) if mode is _MERGING else (src, mask)
    function.record(core, _spreading(dtype, width, part, mode is _MERGING), (dst,), sources)


@cache
def _counting(dtype: DataType, width: int, order: IndexOrder) -> Form:
    require(dtype, _SEQUENCES, width)
    operand = typed(dtype, width)
    steps = np.arange(operand.lanes).astype(operand.dtype)[:: -1 if order else 1]

    def kernel(dst: Array, first: Array) -> None:
        np.add(first, steps, out=dst)

    cost = emulated(HALF if dtype.integral else FULL, dtype, 2, 4)
    return Form(_ARANGE, (operand,), (), cost, kernel, clean, scalars(operand.dtype))


@_ARANGE
def arange(dtype: DataType, width: int, order: IndexOrder, dst: int, bits: int) -> None:
    """Successive numbers, which rise from the scalar or fall to it."""
    core, function = running(_ARANGE)
    if order is IndexOrder.DECREASE_ORDER and dtype is int64 and width == 1:
        FALLING_PAIR.broken(core, "it has one")
        order = IndexOrder.INCREASE_ORDER
    function.record(core, _counting(dtype, width, order), (dst,), (), bits)


@cache
def _moving(dtype: DataType, width: int, mode: MaskMergeMode | None) -> Form:
    require(dtype, NUMBERS)
    operand, cost = _moved(dtype, width), FULL.times(width)
    if mode is None:
        return moving(_MOVE, assign, (operand,), (operand,), cost, lanes=operand.lanes)
    if mode is not _MERGING:
        refuse(ZEROING_ONLY, f"it is {mode.name}")
    return masked_move(_MOVE, operand)


@_MOVE
def move(
    dtype: DataType, width: int, mode: MaskMergeMode | None, dst: int, src: int, *mask: int
) -> None:
    """Copy a register or a mask. Lanes that are masked off keep their values; bits become 0."""
    core, function = running(_MOVE)
    sources = (src, dst, *mask) if mask else (src,)
    function.record(core, _moving(dtype, width, mode), (dst,), sources)


@cache
def _choosing(dtype: DataType | None, width: int) -> Form:
    operand = MASK if dtype is None else _moved(dtype, width)

    def kernel(dst: Array, chosen: Array, other: Array, mask: Array) -> None:
        dst[...] = np.where(live_lanes(mask, operand.lanes), chosen, other)

    cost = MASKING if dtype is None else emulated(FULL, dtype, width)
    sources = operand, operand, MASK
    return moving(
        _SELECT, kernel, (operand,), sources, cost, controls=1, lanes=operand.lanes, masked=1
    )


@_SELECT
def select(dtype: DataType | None, width: int, dst: int, *sources: int) -> None:
    """`dst = src0 if mask else src1`, for the lanes of a register or the bits of a mask."""
    core, function = running(_SELECT)
    function.record(core, _choosing(dtype, width), (dst,), sources)


@cache
def _comparing(dtype: DataType, width: int, mode: CMPMODE, with_scalar: bool) -> Form:
    require(dtype, NUMBERS, width)
    operand = typed(dtype, width)

    def kernel(dst: Array, left: Array, right: Array) -> None:
        dst[...] = TESTS[mode](left, right)

    api, cost = _COMPARES if with_scalar else _COMPARE, emulated(FULL, dtype, width, 4)
    scalar = operand.dtype if with_scalar else None
    return lanewise(api, kernel, (MASK,), (operand,) * (2 - with_scalar), cost, scalar=scalar)


@_COMPARE
def compare(dtype: DataType, width: int, mode: CMPMODE, dst: int, *sources: int) -> None:
    """A mask of the lanes in which `src0` compares with `src1` as `mode` says."""
    core, function = running(_COMPARE)
    function.record(core, _comparing(dtype, width, mode, False), (dst,), sources)


@_COMPARES
def compares(
    dtype: DataType, width: int, mode: CMPMODE, bits: int, dst: int, *sources: int
) -> None:
    """A mask of the lanes that compare with a scalar as `mode` says."""
    core, function = running(_COMPARES)
    function.record(core, _comparing(dtype, width, mode, True), (dst,), sources, bits)


_BITS = "`::ascendkit::BitsAs<typename U::ActualT>(scalarValue)`"
declare(
    _DUPLICATE,
    f"""
    <{ANY}, S, U> void Duplicate(U& dstReg, S scalarValue) => (@U, None, {_BITS}, #dstReg);
    <{ANY}, {ZEROING}, S, U> void Duplicate(U& dstReg, S scalarValue, MaskReg& mask)
        requires (::ascendkit::IsElement<S>) => (@U, mode, {_BITS}, #dstReg, #mask);
    <{ANY}, HighLowPart pos = HighLowPart::LOWEST, {ZEROING}, U>
        void Duplicate(U& dstReg, U& srcReg, MaskReg& mask)
        => from_lane(@U, pos, mode, #dstReg, #srcReg, #mask);
    """,
    from_lane=_duplicate_lane,
)
declare(
    _ARANGE,
    f"""<{ANY}, IndexOrder order = IndexOrder::INCREASE_ORDER, S, U>
        void Arange(U& dstReg, S scalarValue) => (@U, order, #dstReg, {_BITS});""",
)
declare(
    _MOVE,
    f"""
    <{ANY}, MaskMergeMode mode = MaskMergeMode::MERGING, U>
        void Move(U& dstReg, U& srcReg, const MaskReg& mask) requires (U::REG_NUM > 0)
        => (@U, mode, #dstReg, #srcReg, #mask);
    <{ANY}, U> void Move(U& dstReg, U& srcReg) => (@U, None, #dstReg, #srcReg);
    """,
    also="Copy",
)
declare(
    _MOVE,
    "void Move(MaskReg& dst, MaskReg& src) => (byte, 1, None, #dst, #src);",
    also="MaskMov",
    byte=int8,
)
masks.declare_logic(_MOVE, "Move", np.positive, 1)
declare(
    _SELECT,
    f"""<{ANY}, U> void Select(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)
        => (@U, #dstReg, #srcReg0, #srcReg1, #mask);""",
)
declare(
    _SELECT,
    """void Select(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask)
        => (None, 1, #dst, #src0, #src1, #mask);""",
    also="MaskSel",
)
declare(
    _COMPARE,
    f"""<{ANY}, CMPMODE mode = CMPMODE::EQ, U>
        void Compare(MaskReg& dst, U& srcReg0, U& srcReg1, MaskReg& mask)
        => (@U, mode, #dst, #srcReg0, #srcReg1, #mask);""",
)
declare(
    _COMPARES,
    f"""<{ANY}, CMPMODE mode = CMPMODE::EQ, U, S>
        void Compares(MaskReg& dst, U& srcReg, S scalarValue, MaskReg& mask)
        => (@U, mode, {_BITS}, #dst, #srcReg, #mask);""",
    also="CompareScalar",
)
