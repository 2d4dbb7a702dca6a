"""Loads from UB into registers and masks."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from ascendkit.hardware.registers import GATHER, LOAD, REGISTER_BYTES, SLOW_LOAD, Cost
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, Rule
from ascendkit.isa.dtypes import DataType, uint16, uint32, uint64
from ascendkit.isa.memory.operands import ALIGNED, Tensor
from ascendkit.isa.registers.addresses import (
    ACCESS_RULES,
    BLOCK_STRIDE,
    POINTER_MOVES,
    address,
    by_blocks,
    indices,
    moved_on,
    scattered,
)
from ascendkit.isa.registers.declaring import (
    ANY,
    declare,
    instruction,
    refuse,
    require,
    require_single,
)
from ascendkit.isa.registers.enums import LoadDist, MaskDist, MemType
from ascendkit.isa.registers.forms import MASK, Form, Operand, Place, live_lanes, moving, raw
from ascendkit.isa.registers.function import running
from ascendkit.isa.registers.rearranging import permuting
from ascendkit.isa.registers.types import NUMBERS, STORED, sized
from ascendkit.machine.memory import Array

LOAD_PATTERN = Rule(
    "The pattern must be one that 3510 has, with `DINTLV` for two registers and for nothing else, "
    "and `DIST_NORM` for a pair of 64-bit registers",
    consequence="The kernel does not compile",
)
PRIMED = Rule(
    "A `LoadUnAlign` off the 32-byte grid must follow a `LoadUnAlignPre` of that address, or go on "
    "where the last one left off",
    consequence="Its first bytes are whatever the unaligned register holds",
)

_PAGE, _SOURCE = "loads", "datacopy_load"
_ALIGNED = instruction(
    "load_align", _PAGE, _SOURCE, STORED, (LOAD_PATTERN, BLOCK_STRIDE, POINTER_MOVES, *ACCESS_RULES)
)
_PRIME = instruction("load_un_align_pre", _PAGE, _SOURCE, STORED)
_UNALIGNED = instruction(
    "load_un_align", _PAGE, _SOURCE, STORED, (PRIMED, POINTER_MOVES, *ACCESS_RULES)
)
_ANYWHERE = instruction("load", _PAGE, _SOURCE, STORED, ACCESS_RULES)
_GATHER = instruction("gather", _PAGE, "datacopy", NUMBERS, ACCESS_RULES)
_GATHER_BLOCKS = instruction("gather_b", _PAGE, "datacopy", STORED, ACCESS_RULES)

_ZERO = -1
_SPREADS: dict[str, Callable[[Array, int], list[Array]]] = {
    "NORM": lambda lane, _: [lane],
    "BRC": lambda lane, _: [lane * 0],
    "US": lambda lane, _: [lane // 2],
    "DS": lambda lane, _: [lane * 2],
    "DINTLV": lambda lane, _: [lane * 2, lane * 2 + 1],
    "UNPACK": lambda lane, _: [np.where(lane % 2, _ZERO, lane // 2)],
    "UNPACK4": lambda lane, _: [np.where(lane % 4, _ZERO, lane // 4)],
    "BLK": lambda lane, per_block: [lane % per_block],
    "E2B": lambda lane, per_block: [lane // per_block],
}
"""For each register that a pattern fills, the element of memory that each lane gets."""


def pattern_of(name: str, dtype: DataType) -> tuple[str, int]:
    """The kind of a load's or store's pattern, and the size of the elements that it moves."""
    kind, bits = re.findall(r"DIST_(\w+?)(?:_B(\d+))?$", name)[0]
    return kind, int(bits) // 8 if bits else dtype.itemsize


def _loading(
    api: Api, results: list[Operand], cost: Cost, kernel: Callable[..., None], **more: Any
) -> Form:
    more = {"element": results[0].dtype, **more}
    sources = (MASK,) * bool(more.get("controls"))
    return moving(api, kernel, results, sources, cost, access=MemType.VEC_LOAD, **more)


@cache
def _contiguous(
    api: Api, dtype: DataType, width: int, dist: LoadDist, registers: int
) -> tuple[Form, int, int]:
    """The form, how many elements it reads, and its alignment."""
    require(dtype, STORED, width)
    kind, size = pattern_of(dist.name, dtype)
    if kind not in _SPREADS or (kind == "DINTLV") != (registers == 2) or (width > 1 and dist):
        refuse(LOAD_PATTERN, f"got {dist.name} for {registers} of {dtype}")
    operand = raw(size, width)
    tables = _SPREADS[kind](np.arange(operand.lanes), BLOCK_BYTES // size)
    length = max(int(table.max()) for table in tables) + 1 + (kind == "DS")

    def kernel(*arrays: Array) -> None:
        *results, src = arrays
        if kind == "NORM" and src.shape[1] == length:
            results[0][...] = src
            return
        padded = np.zeros((len(src), length + 1), src.dtype)
        padded[:, : src.shape[1]] = src
        for result, table in zip(results, tables, strict=True):
            result[...] = padded[:, table]

    cost = SLOW_LOAD._replace(interval=1) if length * size > REGISTER_BYTES else LOAD
    cost = cost.times(2) if api is _ANYWHERE else cost
    form = _loading(api, [operand] * registers, cost, kernel, in_order=kind != "BLK")
    return form, length, min(BLOCK_BYTES, length * size)


@_ALIGNED
def load_align(
    dtype: DataType,
    width: int,
    dist: LoadDist,
    pointer: Tensor,
    skip: int,
    variable: int,
    *registers: int,
) -> None:
    """Fill a register, two registers or a mask from UB.

    `dist` may broadcast, repeat, thin out, widen or de-interleave the elements. The address must
    be a multiple of 32 bytes, or of the size read if that is less. With `DATA_BLOCK_COPY`, it reads
    eight blocks at a stride, and leaves out those in which the mask selects nothing. An `AddrReg`
    from `CreateAddrReg<T>(index, stride, ...)` adds each loop's index times its stride.

    A load has no mask, so the last one of a loop may run past the data. The checks count only the
    lanes that a store depends on.
    """
    core, function = running(_ALIGNED)
    form, length, alignment = _contiguous(_ALIGNED, dtype, width, dist, len(registers))
    if skip:
        require_single(width)
    start = address(core, pointer, skip, alignment, dtype)
    function.record(core, form, registers, (), Place(pointer.buffer, start, length, variable))


def _live_blocks(mask: Array, lanes: int) -> Array:
    live = live_lanes(mask, lanes).reshape(*mask.shape[:-1], BLOCKS_PER_REPEAT, -1)
    return live.any(axis=-1).repeat(lanes // BLOCKS_PER_REPEAT, axis=-1)


def _first_words(mask: Array, lanes: int) -> Array:
    live = live_lanes(mask, REGISTER_BYTES // 4)[..., :BLOCKS_PER_REPEAT]
    return live.repeat(lanes // BLOCKS_PER_REPEAT, axis=-1)


@cache
def _picking(
    api: Api, operand: Operand, size: int, cost: Cost, live: Callable[[Array, int], Array]
) -> Form:
    def kernel(dst: Array, src: Array, mask: Array) -> None:
        dst[...] = np.where(live(mask, operand.lanes), src.reshape(dst.shape), 0)

    return _loading(api, [operand], cost, kernel, element=raw(size).dtype, controls=1)


@lru_cache(maxsize=1024)
def _blocks_of(mask: bytes, lanes: int) -> Array | None:
    live = _live_blocks(np.frombuffer(mask, np.uint8), lanes)
    return None if live.all() else live


def _load_blocks(
    dtype: DataType, width: int, pointer: Tensor, stride: int, variable: int, dst: int, mask: int
) -> None:
    core, function = running(_ALIGNED)
    require(dtype, sized(STORED, 1, 2, 4), width)
    size, start = dtype.itemsize, address(core, pointer, 0, BLOCK_BYTES, dtype)
    live = _blocks_of(function.mask(core, mask), REGISTER_BYTES // size)
    place = by_blocks(core, pointer, start, variable, stride, live, size)
    form = _picking(_ALIGNED, raw(size), size, SLOW_LOAD, _live_blocks)
    function.record(core, form, (dst,), (mask,), place)


@cache
def _mask_loading(dist: MaskDist) -> tuple[Form, int]:
    bit = np.arange(REGISTER_BYTES)
    table = (bit, bit // 2, bit * 2)[dist]
    length = int(table.max()) // 8 + 1

    def spread(bits: Array, dst: Array) -> None:
        padded = np.zeros((len(bits), 8 * length), np.uint8)
        padded[:, : bits.shape[1]] = bits
        dst[...] = padded[:, table]

    def kernel(dst: Array, src: Array) -> None:
        spread(np.unpackbits(src, axis=1, bitorder="little"), dst)

    def flow(dst: Array, src: Array, _: object) -> None:
        spread(src.repeat(8, axis=1), dst)

    form = Form(_ALIGNED, (MASK,), (), LOAD, kernel, flow, access=MemType.VEC_LOAD, in_order=True)
    return form, length


def _load_mask(dist: MaskDist, pointer: Tensor, skip: int, variable: int, dst: int) -> None:
    core, function = running(_ALIGNED)
    form, length = _mask_loading(dist)
    start = address(core, pointer, skip, min(length, BLOCK_BYTES))
    function.record(core, form, (dst,), (), Place(pointer.buffer, start, length, variable))


@_PRIME
def load_un_align_pre(pointer: Tensor, skip: int, ureg: int) -> None:
    """Prepare for unaligned loads from this address, by fetching the block that holds it."""
    core, function = running(_PRIME)
    function.primed[ureg] = address(core, pointer, skip, 1) // BLOCK_BYTES


@_UNALIGNED
def load_un_align(
    dtype: DataType,
    width: int,
    pointer: Tensor,
    skip: int,
    step: int | None,
    ureg: int,
    variable: int,
    dst: int,
) -> None:
    """Fill a register from any element's address, after a `LoadUnAlignPre`."""
    core, function = running(_UNALIGNED)
    form, length, _ = _contiguous(_UNALIGNED, dtype, width, LoadDist.DIST_NORM, 1)
    if step is None:
        require_single(width)
    start = address(core, pointer, skip, dtype.itemsize, dtype)
    if start % BLOCK_BYTES and function.primed.get(ureg) != start // BLOCK_BYTES:
        where = f"byte {start - pointer.buffer.start} of {pointer.buffer.name}"
        PRIMED.broken(core, f"nothing has prepared for {where}")
    function.primed[ureg] = (
        start + (length if step is None else step) * dtype.itemsize
    ) // BLOCK_BYTES
    function.record(core, form, (dst,), (), Place(pointer.buffer, start, length, variable))


@_ANYWHERE
def load(dtype: DataType, width: int, pointer: Tensor, variable: int, dst: int) -> None:
    """Fill a register from any element's address: `LoadUnAlignPre` and `LoadUnAlign` in one."""
    core, function = running(_ANYWHERE)
    form, length, _ = _contiguous(_ANYWHERE, dtype, width, LoadDist.DIST_NORM, 1)
    require_single(width)
    start = address(core, pointer, 0, dtype.itemsize, dtype)
    function.record(core, form, (dst,), (), Place(pointer.buffer, start, length, variable))


def index_types(size: int) -> tuple[DataType, ...]:
    """The types that can index elements of this size in UB."""
    return {4: (uint32,), 8: (uint32, uint64)}.get(size, (uint16,))


@_GATHER
def gather(
    result: tuple[DataType, int],
    pointer: Tensor,
    index: tuple[DataType, int],
    variable: int,
    *registers: int,
) -> None:
    """Fill each live lane with the element that its index names, in UB or in another register.

    From UB, 8-bit elements arrive as 16-bit lanes, padded with zeros. In a register, an index
    beyond the last lane wraps round.
    """
    core, function = running(_GATHER)
    dst, positions, mask = registers
    start = address(core, pointer, 0, BLOCK_BYTES)
    size = pointer.dtype.itemsize
    require(result[0], sized(NUMBERS, max(size, 2)), result[1])
    require(index[0], index_types(size), index[1])
    operand = raw(result[0].itemsize, result[1])
    if raw(index[0].itemsize, index[1]).lanes < operand.lanes:
        refuse(SUPPORTED_TYPE, "the index register has fewer lanes than the destination")
    live = live_lanes(np.frombuffer(function.mask(core, mask), np.uint8), operand.lanes)
    offsets = indices(core, function, positions, *index, operand.lanes) * size
    place = scattered(core, pointer, start, variable, offsets, live, size)
    form = _picking(_GATHER, operand, size, GATHER.times(2 if size == 8 else 1), live_lanes)
    function.record(core, form, (dst,), (mask, positions), place)


def _permute(result: tuple[DataType, int], index: tuple[DataType, int], *registers: int) -> None:
    core, function = running(_GATHER)
    function.record(core, permuting(_GATHER, result[0], index[0]), registers[:1], registers[1:])


@_GATHER_BLOCKS
def gather_b(
    dtype: DataType, width: int, pointer: Tensor, variable: int, dst: int, positions: int, mask: int
) -> None:
    """Fill each block of a register from the byte offset in one of the first eight indices."""
    core, function = running(_GATHER_BLOCKS)
    require(dtype, STORED)
    require_single(width)
    start, operand = address(core, pointer, 0, BLOCK_BYTES, dtype), raw(dtype.itemsize)
    live = _first_words(np.frombuffer(function.mask(core, mask), np.uint8), operand.lanes)
    blocks = indices(core, function, positions, uint32, 1, BLOCKS_PER_REPEAT)
    if core.launch.spec.timing_only:
        blocks = blocks * BLOCK_BYTES
    offsets = (blocks[:, None] + np.arange(0, BLOCK_BYTES, dtype.itemsize)).ravel()
    if odd := [each for each in blocks[live[:: operand.lanes // 8]].tolist() if each % BLOCK_BYTES]:
        ALIGNED.broken(core, f"an index is {odd[0]} bytes")
    place = scattered(core, pointer, start, variable, offsets, live, dtype.itemsize)
    form = _picking(_GATHER_BLOCKS, operand, dtype.itemsize, SLOW_LOAD, _first_words)
    function.record(core, form, (dst,), (mask, positions), place)


def stepping(pointer: str, size: str) -> str:
    """The C++ for the address of a call that may move its pointer on by `size` bytes."""
    return f"`::ascendkit::Step<postMode>({pointer}, {size})`"


def advancing(pointer: str, size: str) -> str:
    """As `stepping`, for a call that has to move it."""
    return f"moved_on(postMode, {stepping(pointer, size)})"


_SRC, _MOVING = "__ubuf__ T* srcAddr", "__ubuf__ T*& srcAddr"
_NORM, _MASK_NORM = "LoadDist dist = LoadDist::DIST_NORM", "MaskDist dist = MaskDist::DIST_NORM"
_STEP = advancing("srcAddr", "postUpdateStride * int64_t{sizeof(T)}")
_ONE, _TWO = "$dstReg, #dstReg", "$dstReg0, #dstReg0, #dstReg1"
_BLOCKS = "dataBlockStride, $dstReg, #dstReg, #mask"
declare(
    _ALIGNED,
    f"""
    <{ANY}, {_NORM}, U> void LoadAlign(U& dstReg, {_SRC}) => (@U, dist, srcAddr, 0, {_ONE});
    <{ANY}, PostLiteral postMode, {_NORM}, U>
        void LoadAlign(U& dstReg, {_MOVING}, int32_t postUpdateStride)
        => (@U, dist, {_STEP}, 0, {_ONE});
    <{ANY}, {_NORM}, U> void LoadAlign(U& dstReg, {_SRC}, AddrReg offset)
        => (@U, dist, srcAddr, `offset.bytes`, {_ONE});
    <{ANY}, LoadDist dist, U> void LoadAlign(U& dstReg0, U& dstReg1, {_SRC})
        => (@U, dist, srcAddr, 0, {_TWO});
    <{ANY}, PostLiteral postMode, LoadDist dist, U>
        void LoadAlign(U& dstReg0, U& dstReg1, {_MOVING}, int32_t postUpdateStride)
        => (@U, dist, {_STEP}, 0, {_TWO});
    <{ANY}, LoadDist dist, U> void LoadAlign(U& dstReg0, U& dstReg1, {_SRC}, AddrReg offset)
        => (@U, dist, srcAddr, `offset.bytes`, {_TWO});
    <{ANY}, DataCopyMode dataMode, U>
        void LoadAlign(U& dstReg, {_SRC}, uint32_t dataBlockStride, MaskReg& mask)
        => blocks(@U, srcAddr, {_BLOCKS});
    <{ANY}, DataCopyMode dataMode, PostLiteral postMode, U> void LoadAlign(U& dstReg, {_MOVING},
        uint32_t dataBlockStride, uint32_t repeatStride, MaskReg& mask)
        => blocks(@U, {stepping("srcAddr", "32 * repeatStride")}, {_BLOCKS});
    <T, {_MASK_NORM}> void LoadAlign(MaskReg& mask, {_SRC})
        => bits(dist, srcAddr, 0, $mask, #mask);
    <T, PostLiteral postMode, {_MASK_NORM}> void LoadAlign(MaskReg& mask, {_MOVING}, int32_t offset)
        => bits(dist, {advancing("srcAddr", "offset")}, 0, $mask, #mask);
    <T, {_MASK_NORM}> void LoadAlign(MaskReg& mask, {_SRC}, AddrReg offset)
        => bits(dist, srcAddr, `offset.bytes`, $mask, #mask);
    """,
    also="DataCopy",
    blocks=_load_blocks,
    bits=_load_mask,
    moved_on=partial(moved_on, _ALIGNED),
)
declare(
    _PRIME,
    f"""
    <T> void LoadUnAlignPre(UnalignRegForLoad& ureg, {_SRC}) => (srcAddr, 0, #ureg);
    <T> void LoadUnAlignPre(UnalignRegForLoad& ureg, {_SRC}, AddrReg& areg)
        => (srcAddr, `areg.bytes`, #ureg);
    """,
    also="DataCopyUnAlignPre",
)
declare(
    _UNALIGNED,
    f"""
    <{ANY}, U> void LoadUnAlign(U& dstReg, UnalignRegForLoad& ureg, {_SRC})
        => (@U, srcAddr, 0, None, #ureg, {_ONE});
    <{ANY}, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, U>
        void LoadUnAlign(U& dstReg, UnalignRegForLoad& ureg, {_MOVING}, uint32_t postUpdateStride)
        => (@U, {_STEP}, 0, postUpdateStride, #ureg, {_ONE});
    <{ANY}, U>
        void LoadUnAlign(U& dstReg, UnalignRegForLoad& ureg, {_MOVING}, AddrReg& areg, uint32_t inc)
        => (@U, srcAddr, `areg.bytes`, None, #ureg, {_ONE});
    """,
    also="DataCopyUnAlign",
    moved_on=partial(moved_on, _UNALIGNED),
)
declare(_ANYWHERE, f"<{ANY}, U> void Load(U& dstReg, {_SRC}) => (@U, srcAddr, {_ONE});")
declare(
    _GATHER,
    """<T0 = DefaultType, T1, T2 = DefaultType, T3, T4>
        void Gather(T3& dstReg, __ubuf__ T1* baseAddr, T4& index, MaskReg& mask)
        => ((@T3), baseAddr, (@T4), $dstReg, #dstReg, #index, #mask);""",
    also="DataCopyGather",
)
declare(
    _GATHER,
    f"""<{ANY}, U = DefaultType, S, V> void Gather(S& dstReg, S& srcReg, V& indexReg)
        => permute((@S), (@V), #dstReg, #srcReg, #indexReg);""",
    permute=_permute,
)
declare(
    _GATHER_BLOCKS,
    f"""<{ANY}, U, S> void GatherB(U& dstReg, __ubuf__ T* baseAddr, S& index, MaskReg& mask)
        => (@U, baseAddr, {_ONE}, #index, #mask);""",
    also="DataCopyGatherB",
)
