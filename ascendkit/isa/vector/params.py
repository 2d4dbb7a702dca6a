"""The stride structs that several families of vector instructions share."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import SupportsIndex, TypeVar

from ascendkit.isa.declarations import Api
from ascendkit.isa.signatures import cpp_struct

T = TypeVar("T")
Stride = tuple[int, int]
"""An operand's (block stride, repeat stride), in blocks from start to start."""
Mask = SupportsIndex | Sequence[SupportsIndex]
"""A number of leading lanes, or the low and the high 64 bits of a bit for each lane."""

_PAGE = "vector/repeat_params"


@Api("UnaryRepeatParams", _PAGE, decided_by="include/basic_api/kernel_struct_unary.h")
@dataclass(slots=True)
class UnaryRepeatParams:
    """The strides of a destination and one source, in blocks from start to start.

    A block stride separates the blocks of one repeat, and a repeat stride the repeats.
    """

    dst_blk_stride: SupportsIndex = 1
    src_blk_stride: SupportsIndex = 1
    dst_rep_stride: SupportsIndex = 8
    src_rep_stride: SupportsIndex = 8


@Api("BinaryRepeatParams", _PAGE, decided_by="include/basic_api/kernel_struct_binary.h")
@dataclass(slots=True)
class BinaryRepeatParams:
    """The strides of a destination and two sources, in blocks from start to start.

    A stride of 0 broadcasts a source: its first block, or its first repeat, is read again.
    """

    dst_blk_stride: SupportsIndex = 1
    src0_blk_stride: SupportsIndex = 1
    src1_blk_stride: SupportsIndex = 1
    dst_rep_stride: SupportsIndex = 8
    src0_rep_stride: SupportsIndex = 8
    src1_rep_stride: SupportsIndex = 8


def expect(value: object, kind: type[T], role: str) -> T:
    """`value`, which must be one of the language's structs or enumerations."""
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be an asc.{kind.__name__}, not {type(value).__name__}")
    return value


def unary_strides(given: object) -> tuple[Stride, ...]:
    params = expect(given, UnaryRepeatParams, "repeat_params")
    return (
        (index(params.dst_blk_stride), index(params.dst_rep_stride)),
        (index(params.src_blk_stride), index(params.src_rep_stride)),
    )


def binary_strides(given: object) -> tuple[Stride, ...]:
    params = expect(given, BinaryRepeatParams, "repeat_params")
    return (
        (index(params.dst_blk_stride), index(params.dst_rep_stride)),
        (index(params.src0_blk_stride), index(params.src0_rep_stride)),
        (index(params.src1_blk_stride), index(params.src1_rep_stride)),
    )


cpp_struct(
    UnaryRepeatParams,
    """struct UnaryRepeatParams {
    uint32_t blockNumber = 8 => _;
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    bool repeatStrideMode = false => _;
    bool strideSizeMode = false => _;
    bool halfBlock = false => _;
    UnaryRepeatParams(dstBlkStride, srcBlkStride, dstRepStride, srcRepStride, halfBlock = false);
}""",
)
cpp_struct(
    BinaryRepeatParams,
    """struct BinaryRepeatParams {
    uint32_t blockNumber = 8 => _;
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false => _;
    bool strideSizeMode = false => _;
    BinaryRepeatParams(dstBlkStride, src0BlkStride, src1BlkStride,
        dstRepStride, src0RepStride, src1RepStride);
}""",
)
