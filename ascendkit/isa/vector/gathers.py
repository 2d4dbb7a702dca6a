"""Instructions that move elements, or blocks, to or from the offsets that a tensor holds."""

from dataclasses import dataclass
from functools import lru_cache
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.throughput import BY_BLOCK, BY_ELEMENT
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.memory.operands import Tensor, region, scattered
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import camel, either_mask
from ascendkit.isa.vector.fills import BLOCKWISE_RULES, whole_blocks
from ascendkit.isa.vector.indirect import contents, room_in
from ascendkit.isa.vector.masks import ALL_LANES, MaskRegister, count_span, leave_mask, mask_span
from ascendkit.isa.vector.params import Mask, expect
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT64S, MOVABLE, types
from ascendkit.isa.vector.spans import DENSE, UNSTRIDED, even_step, operand, overlaps
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

OFFSETS_ALIGNED = Rule(
    "Offsets count bytes, and must be multiples of the element's size; for `gatherb`, of 32",
    consequence="Other bytes are moved, without a fault",
    fix="multiply the indices by the element's size",
    code="misaligned",
)
OFFSETS_DISTINCT = Rule(
    "No two offsets may be equal",
    consequence="Which element lands there is undefined",
    fix="send each unwanted element to a spare place of its own",
    architectures=(ARCH_3510,),
)
OFFSETS_REACH = Rule(
    "Offsets must be below 65536 for 8-bit elements, and below 131072 for 16-bit ones",
    consequence="The library keeps an element's index in 16 bits, so another element is moved",
    fix="add the rest of the distance to the base",
    architectures=(ARCH_3510,),
)
GATHER_COUNT = Rule(
    "`count` must be less than 256 whole repeats",
    consequence="The library keeps the repeats in 8 bits, so elements are left out",
    fix="split the call",
    architectures=(ARCH_2201,),
)
GATHER_TOTAL = Rule(
    "In counter mode, the total must be at most 255 repeats",
    consequence="The library keeps the repeats in 8 bits, so elements are left out",
    fix="pass a count instead of a mask and strides",
    architectures=(ARCH_3510,),
    severity="warning",
)
BASE_ALIGNED = Rule(
    "The base must be a multiple of the element's size on its own",
    consequence="The library rounds the base and the offsets down separately, so other elements "
    "are moved",
    fix="move the remainder from the base into the offsets",
    architectures=(ARCH_3510,),
    code="misaligned",
    severity="warning",
)
BYTES_BY_COUNT = Rule(
    "8-bit types take only the form with a count",
    consequence="The kernel does not compile",
    fix="pass a count instead of a mask and strides",
    architectures=(ARCH_3510,),
)

_RULES = (
    *(SAME_TYPE, OFFSETS_ALIGNED, OFFSETS_REACH, BYTES_BY_COUNT, rules.APART),
    *(GATHER_TOTAL, BASE_ALIGNED, *rules.SPAN_RULES, *rules.TENSOR_RULES),
)
_TYPES = types(MOVABLE, *INT8S, *INT64S)
_GATHER = Api(
    "gather",
    "vector/gather",
    pipes=(Pipe.V,),
    dtypes=_TYPES,
    constraints=(GATHER_COUNT, rules.NORMAL_MODE, rules.LONG_REPEAT_STRIDE, *_RULES),
    decided_by="impl/basic_api/kernel_operator_vec_gather_intf_impl.h",
)
_SCATTER = Api(
    "scatter",
    "vector/scatter",
    pipes=(Pipe.V,),
    dtypes={ARCH_3510: _TYPES[ARCH_3510]},
    constraints=(OFFSETS_DISTINCT, rules.REPEAT_STRIDE, *_RULES),
    decided_by=rules.library_file("vec_scatter", ARCH_3510),
    architectures=(ARCH_3510,),
    migration="gather with the inverse permutation, or store the elements with set_value",
)
_GATHERB = Api(
    "gatherb",
    "vector/gatherb",
    pipes=(Pipe.V,),
    dtypes=types(
        (dtypes.uint16, dtypes.uint32),
        *(*INT8S, dtypes.int16, dtypes.int32, *FLOATS, dtypes.bfloat16, *INT64S),
    ),
    constraints=(
        OFFSETS_ALIGNED,
        rules.BLOCK_STRIDE,
        *(rule for rule in BLOCKWISE_RULES if rule is not rules.LONG_BLOCK_STRIDE),
    ),
    decided_by=rules.library_file("vec_gather"),
)
_FEW_OFFSETS = 256


def _move(dst: Array, src: Array, _: Array) -> None:
    dst[...] = src.reshape(dst.shape)


def _flow(dst: Array, src: Array, offsets: Array) -> None:
    if src.size != dst.size:  # A timing-only run knows no offsets.
        dst[...] = 0
        return
    by_offset = src.reshape(offsets.size, -1)
    dst[...] = np.maximum(by_offset, offsets.reshape(-1, 1)).reshape(dst.shape)


_OPS = {
    api: Operation(api.name, Kind.VECTOR, _move, _flow, price=rate)
    for api, rate in ((_GATHER, BY_ELEMENT), (_SCATTER, BY_ELEMENT), (_GATHERB, BY_BLOCK))
}


@lru_cache(maxsize=256)
def _progression(table: bytes) -> tuple[int, int]:
    offsets = np.frombuffer(table, np.uint32)
    return offsets.item(0), even_step(offsets)


def indexed(core: Core, tensor: Tensor, role: str, table: Region, base: int, unit: int) -> Region:
    """The `unit` bytes at each of the table's offsets."""
    size = tensor.dtype.itemsize
    values = contents(core, table)
    if values is None:
        # Without values, assume the least of what is read and the most of what is written.
        return region(core, tensor, role, room_in(tensor) if role == "dst" else 1)
    if unit == size > 2 and values.size <= _FEW_OFFSETS:
        first, step = _progression(values.tobytes())
        start = tensor.offset + first + base
        inside = tensor.buffer.start <= start <= tensor.buffer.end - step * (values.size - 1) - size
        if step and inside and not (first + base | step) % unit:
            return region(core, tensor, role, 1, ((values.size, step),), skip=first + base)
    offsets = values.ravel().astype(np.int64) + base
    if np.bitwise_or.reduce(offsets) % unit:
        odd = np.flatnonzero(offsets % unit)
        OFFSETS_ALIGNED.broken(
            core, f"offset {odd[0]} is {offsets[odd[0]]}, and the unit is {unit}"
        )
    elif base % unit:
        BASE_ALIGNED.broken(core, f"it is {base}")
    if unit <= 2 and (farthest := int(values.max())) >= unit << 16:
        OFFSETS_REACH.broken(core, f"one is {farthest}")
    if role == "dst" and np.unique(offsets).size < offsets.size:
        OFFSETS_DISTINCT.broken(core, f"{offsets.size - np.unique(offsets).size} are repeated")
    if unit > size:
        offsets = offsets[:, None] + np.arange(0, unit, size)
    return scattered(core, tensor, role, offsets)


def _issue(core: Core, written: Region, read: Region, table: Region, work: VectorWork) -> None:
    if not core.launch.spec.timing_only and overlaps(written, read):
        rules.APART.broken(core, "dst and the elements read share a block")
    core.issue(Instruction(_OPS[core.api], Pipe.V, (written,), (read, table), (), work))


def _by_element(
    core: Core,
    roles: tuple[str, str, str],
    tensors: tuple[Tensor, Tensor, Tensor],
    base: SupportsIndex,
    extent: Any,
    repeats: SupportsIndex | None,
    repeat_stride: SupportsIndex | None,
) -> None:
    """`tensors` are the one that is walked in order, the one that is indexed, and the offsets."""
    walked, picked_from, offsets = tensors
    if not rules.admitted(core, roles, tensors, alike=2):
        return
    if not rules.has_type(core, offsets, roles[2], dtypes.uint32):
        return
    size = walked.dtype.itemsize
    width = REPEAT_BYTES // size
    stride = DENSE if repeat_stride is None else (1, index(repeat_stride))
    limit = rules.LONG_REPEAT_STRIDE if roles[0] == "dst" else rules.REPEAT_STRIDE
    if not limit.holds(core, stride[1]):
        return
    if repeats is not None:
        if size == 1:
            BYTES_BY_COUNT.broken(core, f"got {walked.dtype} with a mask")
        span = mask_span(core, extent, repeats, width)
        if span and span.repeats > 255:
            GATHER_TOTAL.broken(core, f"it is {span.size}, or {span.repeats} repeats")
    elif span := count_span(core, extent, width, by_masks=True):
        if span.size // width > 255:
            GATHER_COUNT.broken(core, f"it is {span.size}, or {span.size // width} repeats")
        if span.whole:
            core.state(MaskRegister).value = ALL_LANES
        else:
            leave_mask(core)
    if span is None:
        return
    table = operand(core, span, offsets, roles[2])
    in_order = operand(core, span, walked, roles[0], stride)
    picked = indexed(core, picked_from, roles[1], table, index(base), size)
    if roles[0] == "dst":
        work = VectorWork(span.repeats, walked.dtype.numpy, (stride, UNSTRIDED, UNSTRIDED))
        _issue(core, in_order, picked, table, work)
    else:
        work = VectorWork(span.repeats, walked.dtype.numpy, (UNSTRIDED, stride, UNSTRIDED))
        _issue(core, picked, in_order, table, work)


@_GATHER
def gather(
    dst: Tensor,
    src: Tensor,
    src_offset: Tensor,
    src_base: SupportsIndex,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    dst_rep_stride: SupportsIndex | None = None,
    *,
    mask: Mask | None = None,
) -> None:
    """Fill `dst[i]` from the element `src_base + src_offset[i]` bytes into `src`.

    `src_offset` is uint32. Gathering is many times slower than any other vector instruction.
    """
    roles, tensors = ("dst", "src", "src_offset"), (dst, src, src_offset)
    extent = mask if count is None else count
    _by_element(_GATHER.enter(), roles, tensors, src_base, extent, repeat_times, dst_rep_stride)


@_SCATTER
def scatter(
    dst: Tensor,
    src: Tensor,
    dst_offset: Tensor,
    dst_base: SupportsIndex,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    src_rep_stride: SupportsIndex | None = None,
    *,
    mask: Mask | None = None,
) -> None:
    """Store `src[i]` at `dst_base + dst_offset[i]` bytes into `dst`. `dst_offset` is uint32."""
    roles, tensors = ("src", "dst", "dst_offset"), (src, dst, dst_offset)
    extent = mask if count is None else count
    _by_element(_SCATTER.enter(), roles, tensors, dst_base, extent, repeat_times, src_rep_stride)


@Api("GatherRepeatParams", "vector/gatherb", decided_by="include/basic_api/kernel_struct_gather.h")
@dataclass(slots=True)
class GatherRepeatParams:
    """The strides of `gatherb`'s destination, in blocks. A block stride of 0 counts as 1."""

    dst_blk_stride: SupportsIndex = 1
    dst_rep_stride: SupportsIndex = 8


@_GATHERB
def gatherb(
    dst: Tensor,
    src0: Tensor,
    offset: Tensor,
    repeat_times: SupportsIndex,
    repeat_params: GatherRepeatParams,
) -> None:
    """Gather 32-byte blocks, eight to a repeat, from the uint32 byte offsets in `offset`."""
    core = _GATHERB.enter()
    params = expect(repeat_params, GatherRepeatParams, "repeat_params")
    if not rules.admitted(core, ("dst", "src0", "offset"), (dst, src0, offset), alike=2):
        return
    repeats = index(repeat_times)
    stride = index(params.dst_blk_stride) or 1, index(params.dst_rep_stride)
    written = rules.BLOCK_STRIDE.holds(core, stride[0]) and whole_blocks(core, dst, repeats, stride)
    if written and rules.has_type(core, offset, "offset", dtypes.uint32):
        table = region(core, offset, "offset", repeats * BLOCKS_PER_REPEAT)
        read = indexed(core, src0, "src0", table, 0, BLOCK_BYTES)
        work = VectorWork(repeats, dst.dtype.numpy, (stride, UNSTRIDED, UNSTRIDED))
        _issue(core, written, read, table, work)


cpp_struct(
    GatherRepeatParams,
    """struct GatherRepeatParams {
    uint32_t blockNumber = 8 => _;
    uint16_t dstRepStride = 8;
    uint8_t dstBlkStride = 1;
    GatherRepeatParams() {}
    GatherRepeatParams(uint8_t block, uint8_t repeat) {
        dstBlkStride = block;
        dstRepStride = repeat;
    }
}""",
)
for _api, _side, _stride in ((_GATHER, "src", "uint16_t dst"), (_SCATTER, "dst", "uint8_t src")):
    _START = f"""<T> void {camel(_api.name)}(
        Local<T> dst, Local<T> src, Local<uint32_t> {_side}Offset, uint32_t {_side}BaseAddr"""
    cpp(_api, f"{_START}, uint32_t count);")
    cpp(_api, either_mask(f"{_START}, MASK, uint8_t repeatTime, {_stride}RepStride);"))
cpp(
    _GATHERB,
    """<T> void Gatherb(Local<T> dst, Local<T> src, Local<uint32_t> offset, uint8_t repeatTime,
        const GatherRepeatParams& repeatParams);""",
)
