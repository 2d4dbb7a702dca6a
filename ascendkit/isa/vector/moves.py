"""copy: moves elements within UB under a mask."""

from dataclasses import dataclass
from operator import index
from typing import Any

from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.copies.transfers import move
from ascendkit.isa.declarations import Api, InRange
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.elementwise import Elementwise
from ascendkit.isa.vector.masks import MaskRegister
from ascendkit.isa.vector.params import expect
from ascendkit.isa.vector.rules import INT8S, INT64S, MOVABLE, types
from ascendkit.isa.vector.spans import masked

REPEAT_SIZE = InRange("repeat_size", 0, 4095, consequence=rules.TRUNCATED, fix=rules.STRIDE_FIX)

_COPY = Elementwise(
    "copy",
    "copy",
    move,
    1,
    types(MOVABLE, *INT8S, *INT64S),
    repeat_stride=REPEAT_SIZE,
    price=FULL_RATE,
)


@Api("CopyRepeatParams", "vector/copy")
@dataclass(slots=True)
class CopyRepeatParams:
    """The block strides and then the repeat strides of `copy`, in blocks from start to start."""

    dst_stride: Any = 0
    src_stride: Any = 0
    dst_repeat_size: Any = 0
    src_repeat_size: Any = 0


@_COPY.api
def copy(
    dst: Tensor,
    src: Tensor,
    mask: Any,
    repeat_time: Any,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    """Copy the lanes that `mask` selects, from UB to UB. 8-bit and 64-bit types are not modelled.

    In counter mode, unlike in other instructions, `mask` is the number of elements in each
    repeat, which may be more than 256 bytes, and `repeat_time` still counts.
    """
    core = _COPY.api.enter()
    params = expect(repeat_params, CopyRepeatParams, "repeat_params")
    if not _COPY.admits(core, (dst, src)):
        return
    if dst.dtype not in MOVABLE:
        core.stop("unsupported", f"copy of {dst.dtype} is not modelled", fix="use data_copy")
    strides = (
        (index(params.dst_stride), index(params.dst_repeat_size)),
        (index(params.src_stride), index(params.src_repeat_size)),
    )
    span = _COPY.span(core, (dst, src), mask, repeat_time, strides, is_set_mask)
    if span and core.state(MaskRegister).counting:
        repeats = index(repeat_time)
        valid = rules.REPEATS.holds(core, repeats) and repeats
        width = span.repeats * REPEAT_BYTES // dst.dtype.itemsize
        span = masked(repeats, width, (1 << span.size) - 1) if valid else None
    if span:
        _COPY.issue(core, _COPY.ops[core.architecture], span, (dst, src), (), strides)
