"""Stores from registers and masks to UB."""

from functools import cache, partial

import numpy as np

from ascendkit.hardware.registers import REGISTER_BYTES, SCATTER, SLOW_STORE, STORE, Cost
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import SUPPORTED_TYPE, Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.registers.addresses import (
    ACCESS_RULES,
    BLOCK_STRIDE,
    POINTER_MOVES,
    address,
    by_blocks,
    indices,
    moved_on,
    scattered,
    selected,
)
from ascendkit.isa.registers.declaring import (
    ANY,
    declare,
    instruction,
    refuse,
    require,
    require_single,
)
from ascendkit.isa.registers.enums import MaskDist, MemType, PostLiteral, StoreDist
from ascendkit.isa.registers.forms import MASK, Form, Operand, Place, live_lanes, moving, raw
from ascendkit.isa.registers.function import STORE_COMPLETED, VectorFunction, running
from ascendkit.isa.registers.loads import advancing, index_types, pattern_of, stepping
from ascendkit.isa.registers.plans import check_bounds
from ascendkit.isa.registers.rearranging import STORE_FOLLOWS
from ascendkit.isa.registers.types import B16_B32, NUMBERS, STORED, sized
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array

STORE_PATTERN = Rule(
    "The pattern must be one that 3510 has, with `INTLV` for two registers and for nothing else",
    consequence="The kernel does not compile",
)
ONE_REGISTER = Rule(
    "An unaligned store can write at most the lanes of its register",
    consequence="The rest is undefined",
)
AR_CLEARED = Rule(
    "A `StoreUnAlign` without a length needs a `ClearSpr` earlier in the kernel",
    consequence="The model starts at 0, but a device goes on from what AR holds",
    fix="call ClearSpr<SpecialPurposeReg::AR>() before the first Squeeze",
    severity="warning",
)
DISTINCT_INDICES = Rule(
    "The live lanes of a scatter must have different indices",
    consequence="Any one of the lanes that share an index is stored",
    severity="warning",
)

_PAGE, _SOURCE = "stores", "datacopy_store"
_UNALIGNED_RULES = (
    STORE_COMPLETED,
    ONE_REGISTER,
    STORE_FOLLOWS,
    AR_CLEARED,
    POINTER_MOVES,
    *ACCESS_RULES,
)
_ALIGNED = instruction(
    "store_align",
    _PAGE,
    _SOURCE,
    STORED,
    (STORE_PATTERN, BLOCK_STRIDE, POINTER_MOVES, *ACCESS_RULES),
)
_UNALIGNED = instruction("store_un_align", _PAGE, _SOURCE, STORED, _UNALIGNED_RULES)
_FINISH = instruction("store_un_align_post", _PAGE, _SOURCE, STORED, (STORE_COMPLETED,))
_ANYWHERE = instruction("store", _PAGE, _SOURCE, STORED, (ONE_REGISTER, *ACCESS_RULES))
_SCATTER = instruction("scatter", _PAGE, "datacopy", NUMBERS, (DISTINCT_INDICES, *ACCESS_RULES))

_SHRINKS = {"NORM": 1, "FIRST_ELEMENT": 1, "INTLV": 1, "PACK": 2, "PACK4": 4}
"""How many times smaller each pattern makes a lane."""


def _write(dst: Array, *sources: Array) -> None:
    """The first lanes, each cut down to the size of `dst`'s elements."""
    lanes = sources[0] if len(sources) == 1 else np.stack(sources, axis=2).reshape(len(dst), -1)
    dst[...] = lanes[:, : dst[0].size].reshape(dst.shape)


@cache
def _storing(api: Api, operand: Operand, size: int, cost: Cost, registers: int = 1) -> Form:
    sources, element = (operand,) * registers, raw(size).dtype
    return moving(api, _write, (), sources, cost, access=MemType.VEC_STORE, element=element)


def _run(
    core: Core, pointer: Tensor, start: int, variable: int, count: int, form: Form, extent: int
) -> Place:
    """`count` successive elements, less any that lie outside the buffer."""
    buffer, size = pointer.buffer, form.element.itemsize
    if count and not check_bounds(core, buffer, start, start + count * size):
        count = max(0, (buffer.end - start) // size) if start >= buffer.start else 0
    return Place(buffer, start, count, variable, (), None, extent)


@cache
def _contiguous(dtype: DataType, width: int, dist: StoreDist, registers: int) -> tuple[Form, str]:
    require(dtype, STORED, width)
    kind, size = pattern_of(dist.name, dtype)
    if kind not in _SHRINKS or (kind == "INTLV") != (registers == 2):
        refuse(STORE_PATTERN, f"got {dist.name} for {registers} of {dtype}")
    operand = raw(8, width) if width > 1 else raw(size)
    cost = STORE._replace(interval=width * registers)
    element = operand.dtype.itemsize // _SHRINKS[kind]
    return _storing(_ALIGNED, operand, element, cost, registers), kind


@_ALIGNED
def store_align(
    dtype: DataType,
    width: int,
    dist: StoreDist,
    pointer: Tensor,
    skip: int,
    variable: int,
    *registers: int,
) -> None:
    """Write the live lanes of a register, or the bits of a mask, to UB.

    `dist` may keep only the low half or quarter of each lane. It may also write just the first
    lane, or interleave two registers, and those two ignore the mask. The address must be a multiple
    of 32 bytes, or of the size written if that is less. With `DATA_BLOCK_COPY`, it writes eight
    blocks at a stride.
    """
    core, function = running(_ALIGNED)
    form, kind = _contiguous(dtype, width, dist, len(registers) - 1)
    lanes, size = form.sources[0].lanes, form.element.itemsize
    if skip or kind == "INTLV":
        require_single(width)
    start = address(core, pointer, skip, size if kind == "FIRST_ELEMENT" else BLOCK_BYTES, dtype)
    if kind == "INTLV":
        place = _run(core, pointer, start, variable, 2 * lanes, form, REGISTER_BYTES)
    else:
        first = kind == "FIRST_ELEMENT"
        count, live = (1, None) if first else selected(function.mask(core, registers[-1]), lanes)
        if live is None:
            extent = count * REGISTER_BYTES // lanes
            place = _run(core, pointer, start, variable, count, form, extent)
        else:
            place = scattered(core, pointer, start, variable, np.arange(lanes) * size, live, size)
    function.record(core, form, (), registers, place)


def _store_blocks(
    dtype: DataType, width: int, pointer: Tensor, stride: int, variable: int, src: int, mask: int
) -> None:
    core, function = running(_ALIGNED)
    require(dtype, sized(STORED, 1, 2, 4), width)
    size, start = dtype.itemsize, address(core, pointer, 0, BLOCK_BYTES, dtype)
    lanes = REGISTER_BYTES // size
    count, live = selected(function.mask(core, mask), lanes)
    if live is None and count < lanes:
        live = np.arange(lanes) < count
    place = by_blocks(core, pointer, start, variable, stride, live, size)
    function.record(core, _storing(_ALIGNED, raw(size), size, SLOW_STORE), (), (src, mask), place)


@cache
def _mask_storing(api: Api, step: int) -> Form:
    def kernel(dst: Array, mask: Array) -> None:
        _write(dst, np.packbits(mask[:, ::step], axis=1, bitorder="little"))

    def flow(dst: Array, mask: Array, _: object) -> None:
        _write(dst, mask[:, ::step].reshape(len(mask), -1, 8).max(axis=2))

    return Form(api, (), (MASK,), STORE, kernel, flow, access=MemType.VEC_STORE)


def _store_mask(dist: MaskDist, pointer: Tensor, skip: int, variable: int, mask: int) -> None:
    core, function = running(_ALIGNED)
    step = 2 if dist else 1
    form, count = _mask_storing(_ALIGNED, step), REGISTER_BYTES // 8 // step
    start = address(core, pointer, skip, count)
    place = _run(core, pointer, start, variable, count, form, REGISTER_BYTES)
    function.record(core, form, (), (mask,), place)


def _leave_tail(core: Core, function: VectorFunction, ureg: int, start: int, end: int) -> None:
    """The bytes after the last block boundary wait in `ureg` for the next store."""
    waiting = function.unfinished.pop(ureg, None)
    if waiting is not None and waiting[0] != start:
        STORE_COMPLETED.broken(
            core, f"the last store ended at {waiting[0]}, and this is at {start}"
        )
    if end % BLOCK_BYTES and (end > start or waiting is not None):
        function.unfinished[ureg] = end, core.site, core.api


def _store_lanes(
    core: Core,
    source: tuple[DataType, int],
    pointer: Tensor,
    skip: int,
    count: int | None,
    variable: int,
    src: int,
) -> tuple[int, int]:
    """Without a `count`, one register's lanes, also of a pair. Return the bytes' start and end."""
    dtype, width = source
    require(dtype, STORED, width)
    size = dtype.itemsize
    start, operand = address(core, pointer, skip, size, dtype), raw(size, width)
    count = REGISTER_BYTES // size if count is None else count
    if count > operand.lanes:
        ONE_REGISTER.broken(core, f"it writes {count} of {operand.lanes}")
        count = operand.lanes
    cost = STORE._replace(interval=operand.width).times(2 if core.api is _ANYWHERE else 1)
    form, extent = _storing(core.api, operand, size, cost), count * REGISTER_BYTES // operand.lanes
    place = _run(core, pointer, start, variable, count, form, extent)
    core.state(VectorFunction).record(core, form, (), (src,), place)
    return start, start + count * size


@_UNALIGNED
def store_un_align(
    dtype: DataType,
    width: int,
    pointer: Tensor,
    skip: int,
    count: int | None,
    ureg: int,
    variable: int,
    src: int,
) -> None:
    """Write the first lanes of a register, or a bit for each lane of a mask, at any address.

    What lies after the last block boundary waits in `ureg` for the next such store, which must go
    on from there, or for `StoreUnAlignPost`. Without a length, it writes what `Squeeze` kept.
    """
    core, function = running(_UNALIGNED)
    if skip:
        require_single(width)
    start, end = _store_lanes(core, (dtype, width), pointer, skip, count, variable, src)
    _leave_tail(core, function, ureg, start, end)


def _store_squeezed(
    dtype: DataType, width: int, pointer: Tensor, post: PostLiteral, *registers: int
) -> None:
    core, function = running(_UNALIGNED)
    size, function.squeezed = function.squeezed, None
    if size is None:
        STORE_FOLLOWS.broken(core, "no Squeeze comes before it")
        return
    if not function.is_cleared:
        AR_CLEARED.broken(core, "nothing has cleared AR")
    store_un_align(
        dtype, width, pointer, function.address_register, size // dtype.itemsize, *registers
    )
    function.address_register += size * post


def _store_mask_unaligned(pointer: Tensor, ureg: int, variable: int, mask: int) -> None:
    core, function = running(_UNALIGNED)
    start = address(core, pointer, 0, REGISTER_BYTES // 8 // pointer.dtype.itemsize)
    require(pointer.dtype, B16_B32)
    step = pointer.dtype.itemsize
    form, count = _mask_storing(_UNALIGNED, step), REGISTER_BYTES // 8 // step
    place = _run(core, pointer, start, variable, count, form, REGISTER_BYTES)
    function.record(core, form, (), (mask,), place)
    _leave_tail(core, function, ureg, start, start + count)


@_FINISH
def store_un_align_post(pointer: Tensor | None, ureg: int) -> None:
    """Write the bytes that a run of `StoreUnAlign` has left in `ureg`."""
    core, function = running(_FINISH)
    waiting = function.unfinished.pop(ureg, None)
    if waiting and pointer is not None and (start := address(core, pointer, 0, 1)) != waiting[0]:
        STORE_COMPLETED.broken(
            core, f"the last store ended at {waiting[0]}, and this is at {start}"
        )


@_ANYWHERE
def store(
    dtype: DataType, width: int, pointer: Tensor, count: int | None, variable: int, src: int
) -> None:
    """Write the first `count` lanes at any address: `StoreUnAlign` and its `Post` in one."""
    core, _ = running(_ANYWHERE)
    _store_lanes(core, (dtype, width), pointer, 0, count, variable, src)


@_SCATTER
def scatter(
    source: tuple[DataType, int],
    pointer: Tensor,
    index: tuple[DataType, int],
    variable: int,
    *registers: int,
) -> None:
    """Write each live lane to the element of UB that its index names.

    Of 8-bit lanes, only the even ones are written.
    """
    core, function = running(_SCATTER)
    src, positions, mask = registers
    size, start = source[0].itemsize, address(core, pointer, 0, BLOCK_BYTES, source[0])
    require(source[0], NUMBERS, source[1])
    require(index[0], index_types(size), index[1])
    operand = raw(max(size, 2), source[1])
    if raw(index[0].itemsize, index[1]).lanes < operand.lanes:
        refuse(SUPPORTED_TYPE, "the index register has fewer lanes than the source")
    live = live_lanes(np.frombuffer(function.mask(core, mask), np.uint8), operand.lanes)
    elements = indices(core, function, positions, *index, operand.lanes)
    used, counts = np.unique(elements[live], return_counts=True)
    if (counts > 1).any():
        DISTINCT_INDICES.broken(core, f"{counts.max()} of them have {used[counts.argmax()]}")
    place = scattered(core, pointer, start, variable, elements * size, live, size)
    form = _storing(_SCATTER, operand, size, SCATTER.times(2 if size == 8 else 1))
    function.record(core, form, (), (src, positions, mask), place)


_DST, _MOVING = "__ubuf__ T* dstAddr", "__ubuf__ T*& dstAddr"
_NORM, _MASK_NORM = "StoreDist dist = StoreDist::DIST_NORM", "MaskDist dist = MaskDist::DIST_NORM"
_UPDATE = "PostLiteral postMode = PostLiteral::POST_MODE_UPDATE"
_UREG = "UnalignRegForStore& ureg"
_STRIDE = "postUpdateStride * int64_t{sizeof(T)}"
_STEP = advancing("dstAddr", _STRIDE)
_ONE, _TWO = "$srcReg, #srcReg", "$srcReg0, #srcReg0, #srcReg1"
declare(
    _ALIGNED,
    f"""
    <{ANY}, {_NORM}, U> void StoreAlign({_DST}, U& srcReg, MaskReg& mask)
        => (@U, dist, dstAddr, 0, {_ONE}, #mask);
    <{ANY}, PostLiteral postMode, {_NORM}, U>
        void StoreAlign({_MOVING}, U& srcReg, int32_t postUpdateStride, MaskReg& mask)
        => (@U, dist, {_STEP}, 0, {_ONE}, #mask);
    <{ANY}, {_NORM}, U> void StoreAlign({_DST}, U& srcReg, AddrReg offset, MaskReg& mask)
        => (@U, dist, dstAddr, `offset.bytes`, {_ONE}, #mask);
    <{ANY}, StoreDist dist, U> void StoreAlign({_DST}, U& srcReg0, U& srcReg1, MaskReg& mask)
        => (@U, dist, dstAddr, 0, {_TWO}, #mask);
    <{ANY}, StoreDist dist, U>
        void StoreAlign({_DST}, U& srcReg0, U& srcReg1, AddrReg offset, MaskReg& mask)
        => (@U, dist, dstAddr, `offset.bytes`, {_TWO}, #mask);
    <{ANY}, DataCopyMode dataMode, U>
        void StoreAlign({_DST}, U& srcReg, uint32_t dataBlockStride, MaskReg& mask)
        => blocks(@U, dstAddr, dataBlockStride, {_ONE}, #mask);
    <{ANY}, DataCopyMode dataMode, PostLiteral postMode, U> void StoreAlign({_MOVING}, U& srcReg,
        uint32_t dataBlockStride, uint32_t repeatStride, MaskReg& mask)
        => blocks(@U, {stepping("dstAddr", "32 * repeatStride")}, dataBlockStride, {_ONE}, #mask);
    <T, {_MASK_NORM}> void StoreAlign({_DST}, MaskReg& mask)
        => bits(dist, dstAddr, 0, $mask, #mask);
    <T, PostLiteral postMode, {_MASK_NORM}>
        void StoreAlign({_MOVING}, MaskReg& mask, int32_t offset)
        => bits(dist, {advancing("dstAddr", "offset")}, 0, $mask, #mask);
    <T, {_MASK_NORM}> void StoreAlign({_DST}, MaskReg& mask, AddrReg offset)
        => bits(dist, dstAddr, `offset.bytes`, $mask, #mask);
    """,
    also="DataCopy",
    blocks=_store_blocks,
    bits=_store_mask,
    moved_on=partial(moved_on, _ALIGNED),
)
declare(
    _UNALIGNED,
    f"""
    <{ANY}, {_UPDATE}, U>
        void StoreUnAlign({_MOVING}, U& srcReg, {_UREG}, uint32_t postUpdateStride)
        => (@U, {_STEP}, 0, postUpdateStride, #ureg, {_ONE});
    <{ANY}, {_UPDATE}, U> void StoreUnAlign({_MOVING}, U& srcReg, {_UREG}, AddrReg& areg)
        => (@U, dstAddr, `areg.bytes`, None, #ureg, {_ONE});
    <{ANY}, {_UPDATE}, U> void StoreUnAlign({_DST}, U& srcReg, {_UREG}) requires (U::REG_NUM > 0)
        => squeezed(@U, dstAddr, postMode, #ureg, {_ONE});
    <T, {_UPDATE}> void StoreUnAlign({_MOVING}, MaskReg& mask, {_UREG})
        => bits({stepping("dstAddr", "32 / sizeof(T)")}, #ureg, $mask, #mask);
    """,
    also="DataCopyUnAlign",
    squeezed=_store_squeezed,
    bits=_store_mask_unaligned,
    moved_on=partial(moved_on, _UNALIGNED),
)
declare(
    _FINISH,
    f"""
    <T, {_UPDATE}> void StoreUnAlignPost({_MOVING}, {_UREG}, int32_t postUpdateStride)
        => ({stepping("dstAddr", _STRIDE)}, #ureg);
    <T> void StoreUnAlignPost({_MOVING}, {_UREG}, AddrReg& areg) => (None, #ureg);
    <T> void StoreUnAlignPost({_DST}, {_UREG}) => (None, #ureg);
    """,
    also="DataCopyUnAlignPost",
)
declare(
    _ANYWHERE,
    f"""
    <{ANY}, U> void Store({_DST}, U& srcReg) => (@U, dstAddr, None, {_ONE});
    <{ANY}, U> void Store({_DST}, U& srcReg, uint32_t count) => (@U, dstAddr, count, {_ONE});
    """,
)
declare(
    _SCATTER,
    f"""<{ANY}, U = DefaultType, S, V>
        void Scatter(__ubuf__ T* baseAddr, S& srcReg, V& index, MaskReg& mask)
        => ((@S), baseAddr, (@V), {_ONE}, #index, #mask);""",
    also="DataCopyScatter",
)
