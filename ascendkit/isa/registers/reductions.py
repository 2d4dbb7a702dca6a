"""Reductions and histograms over the lanes of a register. Sums are binary trees."""

from functools import cache

import numpy as np

from ascendkit.hardware.registers import ACROSS
from ascendkit.hardware.units import BLOCKS_PER_REPEAT
from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType, int16, int32, uint8, uint16, uint32
from ascendkit.isa.registers.declaring import (
    ANY,
    ZEROING,
    ZEROING_ONLY,
    declare,
    instruction,
    merges,
    require_pair,
)
from ascendkit.isa.registers.enums import HistogramsBinType, HistogramsType, MaskMergeMode
from ascendkit.isa.registers.forms import MASK, Form, live_lanes, typed
from ascendkit.isa.registers.function import running
from ascendkit.isa.registers.types import FLOATS, INTEGERS, sized
from ascendkit.isa.vector.folds import MAX, MIN, SUM, as_bits
from ascendkit.machine.memory import Array

_BLOCKED = (*sized(INTEGERS, 2, 4), *FLOATS)
_WHOLE = (*_BLOCKED, *sized(INTEGERS, 8))
_WIDER_SUMS = {int16: int32, uint16: uint32}
_FOLDS = (SUM, MAX, MIN)
"""By the value of `ReduceType`."""
_BINS = 128
_WIDE_ROUTINE = 18
"""The instructions in the library's reduction of 64-bit lanes."""

_REDUCE = instruction("reduce", "reductions", "vec_reduce", _WHOLE, (ZEROING_ONLY,))
_BY_BLOCK = instruction("reduce_data_block", "reductions", "vec_reduce", _BLOCKED, (ZEROING_ONLY,))
_BY_PAIR = instruction("pair_reduce_elem", "reductions", "vec_reduce", FLOATS, (ZEROING_ONLY,))
_HISTOGRAMS = instruction("histograms", "reductions", "histograms", (uint8,))
_TYPES = {_REDUCE: _WHOLE, _BY_BLOCK: _BLOCKED, _BY_PAIR: FLOATS}


@cache
def _folding(
    api: Api,
    result: DataType,
    rows: int,
    source: DataType,
    width: int,
    kind: int,
    mode: MaskMergeMode,
) -> Form:
    merges(mode)
    fold = _FOLDS[kind]
    wider = _WIDER_SUMS if fold is SUM else {}
    require_pair((source, result), [(each, wider.get(each, each)) for each in _TYPES[api]])
    operand = typed(source, width)
    groups = {_REDUCE: 1, _BY_BLOCK: BLOCKS_PER_REPEAT, _BY_PAIR: operand.lanes // 2}[api]
    locate = fold.locate if api is _REDUCE else None
    neutral = operand.dtype.type(fold.neutral(operand.dtype))

    def kernel(dst: Array, src: Array, mask: Array) -> None:
        live = live_lanes(mask, operand.lanes)
        lanes = np.where(live, src, neutral).astype(dst.dtype)
        dst[...] = 0
        dst[:, :groups] = fold.reduce(lanes.reshape(len(src), groups, -1))
        if locate is not None:
            as_bits(dst)[:, 1] = np.maximum(locate(lanes, axis=1), live.argmax(axis=1))

    def flow(dst: Array, src: Array, mask: Array, values: list[Array]) -> None:
        step = mask.shape[1] // operand.lanes
        tags = np.maximum(src * live_lanes(values[-1], operand.lanes), mask[:, ::step])
        dst[...] = 0
        dst[:, : groups + (locate is not None)] = tags.reshape(len(src), groups, -1).max(axis=2)

    cost = ACROSS.times(_WIDE_ROUTINE if source.itemsize == 8 else 1)
    return Form(api, (typed(result, rows),), (operand, MASK), cost, kernel, flow, masked=1)


def _reducing(api: Api, summary: str) -> None:
    def run(dst: int, src: int, mask: int, *variant: object) -> None:
        core, function = running(api)
        function.record(core, _folding(api, *variant), (dst,), (src, mask))

    run.__doc__ = summary
    api(run)


_reducing(
    _REDUCE,
    "The sum, maximum or minimum of the live lanes, in lane 0.\n\n"
    "An extreme has the bits of its lane's number beside it, in lane 1. The other lanes are 0. "
    "16-bit integers are summed into 32 bits.",
)
_reducing(_BY_BLOCK, "The sum, maximum or minimum of each 32-byte block, in the first 8 lanes.")
_reducing(_BY_PAIR, "The sum of each two neighbours, in the first half of the lanes.")


@cache
def _counting(source: DataType, result: DataType, half: int, kind: HistogramsType) -> Form:
    require_pair((source, result), [(uint8, uint16)])

    def kernel(dst: Array, src: Array, old: Array, mask: Array) -> None:
        slots = src + 2 * _BINS * np.arange(len(src))[:, None]
        counts = np.bincount(slots[mask != 0], minlength=slots.size).reshape(slots.shape)
        if kind is HistogramsType.ACCUMULATE:
            counts = counts.cumsum(axis=1)
        dst[...] = old + counts[:, half * _BINS :][:, :_BINS]

    def flow(dst: Array, src: Array, old: Array, mask: Array, values: list[Array]) -> None:
        worst = np.maximum(src * (values[-1] != 0), mask).max(axis=1, keepdims=True)
        dst[...] = np.maximum(old, worst)

    sources, cost = (typed(uint8), typed(uint16), MASK), ACROSS._replace(interval=8)
    return Form(_HISTOGRAMS, (typed(uint16),), sources, cost, kernel, flow, masked=1)


@_HISTOGRAMS
def histograms(
    types: tuple[DataType, int, DataType, int],
    half: HistogramsBinType,
    kind: HistogramsType,
    dst: int,
    src: int,
    mask: int,
) -> None:
    """Add to 128 bins how many live bytes have each value, or at most that value."""
    core, function = running(_HISTOGRAMS)
    function.record(core, _counting(types[0], types[2], half, kind), (dst,), (src, dst, mask))


_TWO_TYPES = f"{ANY}, U = DefaultType, {ZEROING}, S, V"
_MIXED = "(S& dstReg, const V& srcReg, const MaskReg& mask) => (#dstReg, #srcReg, #mask, @S, @V, "
_ALIKE = "(U& dstReg, const U& srcReg, const MaskReg& mask) => (#dstReg, #srcReg, #mask, @U, @U, "
_KIND = "ReduceType type = ReduceType::SUM"
declare(
    _REDUCE,
    f"""
    <{_KIND}, {_TWO_TYPES}> void Reduce{_MIXED}int(type), mode);
    <{_TWO_TYPES}> void ReduceSum{_MIXED}0, mode);
    <{ANY}, {ZEROING}, U> void ReduceMax{_ALIKE}1, mode);
    <{ANY}, {ZEROING}, U> void ReduceMin{_ALIKE}2, mode);
    """,
)
declare(
    _BY_BLOCK,
    f"""
    <{_KIND}, {ANY}, {ZEROING}, U> void ReduceDataBlock{_ALIKE}int(type), mode);
    <{_KIND}, {_TWO_TYPES}> void ReduceDataBlock{_MIXED}int(type), mode);
    <{ANY}, {ZEROING}, U> void ReduceSumWithDataBlock{_ALIKE}0, mode);
    <{ANY}, {ZEROING}, U> void ReduceMaxWithDataBlock{_ALIKE}1, mode);
    <{ANY}, {ZEROING}, U> void ReduceMinWithDataBlock{_ALIKE}2, mode);
    """,
)
declare(
    _BY_PAIR,
    f"""
    <PairReduce type = PairReduce::SUM, {ANY}, {ZEROING}, U> void PairReduceElem{_ALIKE}0, mode);
    <{ANY}, {ZEROING}, U> void PairReduceSum{_ALIKE}0, mode);
    """,
)
declare(
    _HISTOGRAMS,
    f"""<{ANY}, U = DefaultType, HistogramsBinType mode, HistogramsType type, S, V>
        void Histograms(V& dstReg, S& srcReg, MaskReg& mask)
        => ((@S, @V), mode, type, #dstReg, #srcReg, #mask);""",
)
