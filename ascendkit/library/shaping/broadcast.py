"""Repeats a tensor along its axes of length 1."""

import math
from collections.abc import Sequence

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import bfloat16, int16
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import arithmetic, rules
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S, INT64S
from ascendkit.library.bindings import Fields, host, includes, overloads, struct
from ascendkit.library.calls import (
    DESTINATION_APART,
    PACKED_ROWS,
    WHOLE_BLOCK_ROWS,
    Call,
    library_api,
)
from ascendkit.library.layouts import relayout
from ascendkit.library.rounds import Round, Shape, as_float, copy, to_blocks
from ascendkit.library.scratch import ROOM_FOR_ALL, SCRATCH_RULES, Need, exactly, in_registers

SHAPES_AGREE = Rule(
    "Each axis of the source must have the destination's length, or 1 where it is broadcast",
    consequence="Other elements are read",
)
# The page lists fewer types for 2201 than its library, which moves any of 2 or 4 bytes.
_TYPES = rules.types((*rules.FLOATS, *INT8S, *INT16S, *INT32S, bfloat16), *INT64S)


def _need(src: Sequence[int], dst: Sequence[int], size: int) -> Need:
    counts = math.prod(src), math.prod(dst)
    widened = sum(round_up(count, 16) * 2 for count in counts) if size == 1 else 0
    if in_registers():
        return Need()
    if counts[0] in (1, counts[1]):
        return exactly(widened and widened + BLOCK_BYTES)
    if src[1] != 1:
        return exactly(widened + BLOCK_BYTES)
    size = max(size, 2)
    per_block, (rows, width) = BLOCK_BYTES // size, dst
    row = round_up(width * size, BLOCK_BYTES) if width % per_block else 0
    most = round_up(rows, BLOCKS_PER_REPEAT) * BLOCK_BYTES + rows * row
    return Need(widened + per_block * (BLOCK_BYTES + row), widened + most)


def _by_strides(
    call: Call, dst: LocalTensor, src: LocalTensor, rows: int, width: int, kind: Shape
) -> None:
    """Rows of whole blocks are filled by an instruction that reads its source with strides of 0."""
    if kind is Shape.ROW:
        packed = call.private.tensor(src.dtype, rows)
        copy(call, packed, src, rows)
        src = to_blocks(call, as_float(packed), rows)
    words = width * dst.dtype.itemsize // int16.itemsize
    dst, src = dst.reinterpret_cast(int16), src.reinterpret_cast(int16)
    Round(call, rows, words, words).combine(dst, (kind, kind), arithmetic.bitwise_or, src, src)


@library_api(
    "broadcast",
    "broadcast",
    "pad/broadcast/broadcast_common_impl.h",
    _TYPES,
    (SHAPES_AGREE, WHOLE_BLOCK_ROWS, PACKED_ROWS, DESTINATION_APART, *SCRATCH_RULES, ROOM_FOR_ALL),
)
def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    axis: int | None = None,
    temp_buffer: LocalTensor | None = None,
    padded: bool = False,
) -> None:
    """Repeat `src` along `axis` up to `dst_shape`. On 3510, any axes may be repeated."""
    call = Call(dst=dst, src=src)
    call.alike("dst", "src")
    count, given, size = math.prod(dst_shape), math.prod(src_shape), src.dtype.itemsize
    pairs = [*enumerate(zip(src_shape, dst_shape, strict=True))]
    agree = all(a == b or (a == 1 and (axis in (None, at) or given == 1)) for at, (a, b) in pairs)
    call.check(agree and count, SHAPES_AGREE, f"got {list(src_shape)} and {list(dst_shape)}")
    call.apart(count, given)
    if given == count:
        copy(call, dst, src, count)
        return
    width = dst_shape[-1]
    by_column = given == src_shape[-1] == width
    if by_column and width > 1 and not in_registers():
        call.rows(count // width, width, width, src.dtype)
    call.claim(temp_buffer, _need(src_shape, dst_shape, size))
    aligned = width * size % BLOCK_BYTES == 0
    if padded and not aligned and 1 < src_shape[-1] < given:
        PACKED_ROWS.broken(call.core, f"the rows are read {width} elements apart")
    short = len(pairs) == 2 and given > 1 and 2 * width * size < REPEAT_BYTES
    if in_registers() and short and (by_column or size == 1 or width * size != BLOCK_BYTES):
        # Such rows are gathered, by offsets that are kept on the stack even if there is a tensor.
        call.expect_room(None, BLOCK_BYTES if by_column and aligned else REPEAT_BYTES)
    if aligned and by_column:
        _by_strides(call, dst, src, count // width, width, Shape.COLUMN)
    elif aligned and size in (2, 4) and src_shape[-1] == 1 and given * width == count:
        _by_strides(call, dst, src, given, width, Shape.ROW)
    else:
        source = [(str(at), a) for at, (a, _) in pairs if a > 1]
        relayout(call, dst, tuple((str(at), b) for at, (_, b) in pairs), src, tuple(source))


for _name in ("Broadcast", "BroadCast"):
    overloads(
        broadcast,
        f"""<T, int32_t dim, int32_t axis, REUSE> void {_name}(Local<T> dst, Local<T> src,
            const uint32_t dstShape[dim], const uint32_t srcShape[dim], TMP?)
            => (dst, src, dstShape, srcShape, axis, sharedTmpBuffer);""",
    )
struct("[[3510]] struct BroadcastTiling { uint32_t rank; bool srcInnerPad; }")
_KNOWN = (
    "T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr"
)
overloads(
    broadcast,
    f"""
    [[3510]] <{_KNOWN}> void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* dstShape,
        const uint32_t* srcShape, bool srcInnerPad, Out<BroadcastTiling> result)
        => setattr(result, "value", fields(rank=rank, src_inner_pad=srcInnerPad));
    [[3510]] <{_KNOWN}, bool constSrcInnerPad = false> void Broadcast(Local<T> dst, Local<T> src,
        const uint32_t dstShape[plan->rank], const uint32_t srcShape[plan->rank],
        BroadcastTiling* plan)
        => (dst, src, dstShape, srcShape, padded=`plan->srcInnerPad`);
    """,
    fields=Fields,
)
host(
    _need,
    """void GetBroadCastMaxMinTmpSize(PLATFORM, Shape srcShape, Shape dstShape, uint32_t typeSize,
        bool isReuseSource, LIMITS) => LIMITS(target(srcShape, dstShape, typeSize));""",
)
includes("pad", "broadcast")
