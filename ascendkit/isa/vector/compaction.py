"""gather_mask: packs the elements that a bit pattern keeps."""

from dataclasses import dataclass
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.throughput import HALF_RATE
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.enums import GatherMaskMode
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.scalar.values import Scalar, Unknown
from ascendkit.isa.signatures import Out, cpp, cpp_enum, cpp_struct, cpp_text
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.indirect import contents, room_in
from ascendkit.isa.vector.masks import count_span, leave_mask
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rules import INT8S, MOVABLE, types
from ascendkit.isa.vector.spans import DENSE, UNSTRIDED, masked, operand
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array, Region

PATTERN = InRange(
    "src1_pattern",
    1,
    7,
    consequence="There is no such built-in pattern",
    fix="pass a tensor of bits for any other pattern",
)
REPEAT_COUNT = InRange("repeat_times", 0, 65535, consequence=rules.TRUNCATED, fix="split the call")
PATTERN_STRIDE = InRange(
    "src1_repeat_stride", 0, 255, consequence=rules.TRUNCATED, fix=rules.STRIDE_FIX
)
COUNT_IS_KEPT = Rule(
    "The number of elements kept must be taken from `gather_mask` itself",
    consequence="The library does not keep it, and gives 0 here",
    fix="use the number that @gather_mask gives",
    architectures=(ARCH_3510,),
    severity="warning",
)

# The (period, phase) of the lanes that each built-in pattern keeps.
_PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}
_PAGE = "vector/gather_mask"
_DECIDED_BY = rules.library_file("vec_gather_mask")
_GATHER_MASK = Api(
    "gather_mask",
    _PAGE,
    pipes=(Pipe.V,),
    dtypes=types(MOVABLE, *INT8S),
    constraints=(
        *(SAME_TYPE, PATTERN, REPEAT_COUNT, rules.COUNT, rules.SOME_ELEMENTS),
        *(rules.BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE, PATTERN_STRIDE, *rules.TENSOR_RULES),
    ),
    decided_by=_DECIDED_BY,
)
_REMAIN_COUNT = Api(
    "get_gather_mask_remain_count", _PAGE, constraints=(COUNT_IS_KEPT,), decided_by=_DECIDED_BY
)


@Api("GatherMaskParams", _PAGE, decided_by="include/basic_api/kernel_struct_gather.h")
@dataclass(slots=True)
class GatherMaskParams:
    """The repeats of `gather_mask`, and the strides of its source and its pattern in blocks."""

    src0_block_stride: SupportsIndex = 1
    repeat_times: SupportsIndex = 1
    src0_repeat_stride: SupportsIndex = 0
    src1_repeat_stride: SupportsIndex = 0


class _Kept:
    count = Scalar(0, dtypes.uint64)


def _pack(dst: Array, src: Array, *rest: Array) -> None:
    dst[...] = src.ravel()[rest[-1]]


def _pack_flow(dst: Array, src: Array, *rest: Array) -> None:
    *patterns, kept = rest
    dst[...] = np.maximum(src.ravel()[kept], max((tags.max() for tags in patterns), default=0))


_PACK = Operation("gather_mask", Kind.VECTOR, _pack, _pack_flow, price=HALF_RATE)


def _pattern_region(core: Core, pattern: Tensor, bits: int, repeats: int, stride: int) -> Region:
    dims = ((repeats, stride * BLOCK_BYTES),)
    return region(core, pattern, "src1_pattern", -(-bits // 8), dims, dtype=dtypes.uint8.numpy)


@_GATHER_MASK
def gather_mask(
    dst: Tensor,
    src0: Tensor,
    src1_pattern: Tensor | SupportsIndex,
    reduce_mode: bool,
    mask: SupportsIndex,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> Scalar:
    """Pack the elements of `src0` that a pattern keeps into `dst`, and return their number.

    The pattern is a tensor of bits, unsigned and as wide as the elements, or a number: 1 and 2
    keep the even and the odd elements, 3 to 6 keep one of every four, and 7 keeps all. A repeat
    covers 256 bytes, or `mask` elements if `reduce_mode` is true. It overwrites the mask.
    """
    core = _GATHER_MASK.enter()
    params = expect(params, GatherMaskParams, "params")
    result = core.state(_Kept)
    result.count = _Kept.count
    pattern: Any = src1_pattern
    custom = isinstance(pattern, Tensor)
    tensors = (dst, src0, pattern)[: 2 + custom]
    if not rules.admitted(core, ("dst", "src0", "src1_pattern"), tensors, alike=2):
        return result.count
    size, repeats = dst.dtype.itemsize, index(params.repeat_times)
    stride = index(params.src0_block_stride), index(params.src0_repeat_stride)
    pattern_stride = index(params.src1_repeat_stride)
    lanes = index(mask) if reduce_mode else REPEAT_BYTES // size
    valid = (
        (
            rules.has_type(core, pattern, "src1_pattern", dtypes.DataType(f"uint{8 * size}"))
            if custom
            else PATTERN.holds(core, index(pattern))
        )
        and PATTERN_STRIDE.holds(core, pattern_stride)
        and rules.strides_fit(core, (stride,), rules.BLOCK_STRIDE, rules.LONG_REPEAT_STRIDE)
    )
    if not (valid and REPEAT_COUNT.holds(core, repeats)):
        return result.count
    if not count_span(core, lanes * repeats, REPEAT_BYTES // size):
        return result.count
    leave_mask(core, everywhere=not custom)

    per_block = BLOCK_BYTES // size
    span = masked(repeats, -(-lanes // per_block) * per_block, (1 << lanes) - 1)
    reads = [operand(core, span, src0, "src0", stride)]
    bits = None
    if custom:
        reads.append(_pattern_region(core, pattern, lanes, repeats, pattern_stride))
        bits = contents(core, reads[1])
        if bits is None:  # Without values, assume that as many are kept as fit.
            keep = np.ones(min(span.size, room_in(dst)), bool)
        else:
            keep = np.unpackbits(bits, axis=1, count=lanes, bitorder="little").astype(bool)
    else:
        period, phase = _PATTERNS[index(pattern)]
        keep = np.broadcast_to(np.arange(lanes) % period == phase, (repeats, lanes))
    kept = np.flatnonzero(keep)
    result.count = (Unknown if custom and bits is None else Scalar)(kept.size, dtypes.uint64)
    work = VectorWork(
        repeats * -(-lanes * size // REPEAT_BYTES),
        dst.dtype.numpy,
        (DENSE, stride, UNSTRIDED)[: 1 + len(reads)],
    )
    if kept.size:
        written = region(core, dst, "dst", kept.size, write=True)
        core.issue(Instruction(_PACK, Pipe.V, (written,), tuple(reads), (kept,), work))
    return result.count


@_REMAIN_COUNT
def get_gather_mask_remain_count() -> Scalar:
    """The number of elements that this core's last `gather_mask` kept."""
    core = _REMAIN_COUNT.enter()
    is_kept = COUNT_IS_KEPT.broken(core, "this architecture has no register for it")
    return core.state(_Kept).count if is_kept else _Kept.count


def _gather_into(kept: Out[Scalar], *call: Any) -> None:
    kept.value = gather_mask(*call)


cpp_enum(GatherMaskMode, "enum class GatherMaskMode : uint8_t", rename={"DEFAULT": "VERSION_V1"})
cpp_text("constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V1;")
cpp_struct(
    GatherMaskParams,
    """struct GatherMaskParams {
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
    GatherMaskParams(src0BlockStride, repeatTimes, src0RepeatStride, src1RepeatStride);
}""",
)
for _types, _pattern in (("T, U", "Local<U>"), ("T", "uint8_t")):
    cpp(
        _GATHER_MASK,
        f"""<{_types}, GatherMaskMode mode = defaultGatherMaskMode> void GatherMask(
            Local<T> dst, Local<T> src0, {_pattern} src1Pattern, bool reduceMode, uint32_t mask,
            const GatherMaskParams& params, Out<uint64_t> rsvdCnt)
            => gather(rsvdCnt, dst, src0, src1Pattern, reduceMode, mask, params);""",
        gather=_gather_into,
    )
cpp(_REMAIN_COUNT, "int64_t GetGatherMaskRemainCount();")
