"""copy: moves elements within UB under a mask."""

from dataclasses import dataclass
from operator import index
from typing import SupportsIndex

from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.copies.transfers import move
from ascendkit.isa.declarations import Api, InRange
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import either_mask
from ascendkit.isa.vector.elementwise import Elementwise
from ascendkit.isa.vector.masks import in_counter_mode
from ascendkit.isa.vector.params import Mask, expect
from ascendkit.isa.vector.rules import INT8S, INT64S, MOVABLE, types
from ascendkit.isa.vector.spans import masked

REPEAT_SIZE = InRange("repeat_size", 0, 4095, consequence=rules.TRUNCATED, fix=rules.STRIDE_FIX)

_COPY = Elementwise(
    "copy",
    "copy",
    move,
    1,
    types(MOVABLE, *INT8S, *rules.FLOAT8S, *INT64S),
    repeat_stride=REPEAT_SIZE,
    price=FULL_RATE,
    decided_by=rules.library_file("data_copy"),
)


@Api("CopyRepeatParams", "vector/copy", decided_by="include/basic_api/kernel_struct_data_copy.h")
@dataclass(slots=True)
class CopyRepeatParams:
    """The block strides and then the repeat strides of `copy`, in blocks from start to start."""

    dst_stride: SupportsIndex = 0
    src_stride: SupportsIndex = 0
    dst_repeat_size: SupportsIndex = 0
    src_repeat_size: SupportsIndex = 0


@_COPY.api
def copy(
    dst: Tensor,
    src: Tensor,
    mask: Mask,
    repeat_time: SupportsIndex,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    """Copy the lanes that `mask` selects, from UB to UB.

    In counter mode, unlike in other instructions, `mask` is `[n, 0]` for n elements in each
    repeat, which may be more than 256 bytes, and `repeat_time` still counts.
    """
    core = _COPY.api.enter()
    params = expect(repeat_params, CopyRepeatParams, "repeat_params")
    if not _COPY.admits(core, (dst, src)):
        return
    strides = (
        (index(params.dst_stride), index(params.dst_repeat_size)),
        (index(params.src_stride), index(params.src_repeat_size)),
    )
    span = _COPY.span(core, (dst, src), mask, repeat_time, strides, is_set_mask)
    if span and in_counter_mode(core):
        repeats = index(repeat_time)
        valid = rules.REPEATS.holds(core, repeats) and repeats
        width = span.repeats * REPEAT_BYTES // dst.dtype.itemsize
        span = masked(repeats, width, (1 << span.size) - 1) if valid else None
    if span:
        _COPY.issue(core, _COPY.ops[core.architecture], span, (dst, src), (), strides)


def _copy_count(dst: Tensor, src: Tensor, count: int) -> None:
    core = _COPY.api.enter()
    if _COPY.admits(core, (dst, src)):
        _COPY.run(core, (dst, src), (), count)


cpp_struct(
    CopyRepeatParams,
    """struct CopyRepeatParams {
    uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
    CopyRepeatParams(dstStride, srcStride, dstRepeatSize, srcRepeatSize);
}""",
)
_START = "<T, bool isSetMask = true> void Copy(Local<T> dst, Local<T> src"
cpp(_COPY.api, either_mask(f"{_START}, MASK, uint8_t repeatTime, const CopyRepeatParams& params);"))
cpp(
    _COPY.api,
    f"[[3510]] {_START}, uint32_t count) => counted(dst, src, count);",
    counted=_copy_count,
)
