"""The stride structs that several families of vector instructions share."""

from dataclasses import dataclass
from operator import index
from typing import Any, TypeVar

from ascendkit.isa.declarations import Api

T = TypeVar("T")
Stride = tuple[int, int]
"""An operand's (block stride, repeat stride), in blocks from start to start."""

_PAGE = "vector/repeat_params"


@Api("UnaryRepeatParams", _PAGE)
@dataclass(slots=True)
class UnaryRepeatParams:
    """The strides of a destination and one source, in blocks from start to start.

    A block stride separates the blocks of one repeat, and a repeat stride the repeats.
    """

    dst_blk_stride: Any = 1
    src_blk_stride: Any = 1
    dst_rep_stride: Any = 8
    src_rep_stride: Any = 8


@Api("BinaryRepeatParams", _PAGE)
@dataclass(slots=True)
class BinaryRepeatParams:
    """The strides of a destination and two sources, in blocks from start to start.

    A stride of 0 broadcasts a source: its first block, or its first repeat, is read again.
    """

    dst_blk_stride: Any = 1
    src0_blk_stride: Any = 1
    src1_blk_stride: Any = 1
    dst_rep_stride: Any = 8
    src0_rep_stride: Any = 8
    src1_rep_stride: Any = 8


def expect(value: Any, kind: type[T], role: str) -> T:
    """`value`, which must be one of the language's structs or enumerations."""
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be an asc.{kind.__name__}, not {type(value).__name__}")
    return value


def unary_strides(given: Any) -> tuple[Stride, ...]:
    params = expect(given, UnaryRepeatParams, "repeat_params")
    return (
        (index(params.dst_blk_stride), index(params.dst_rep_stride)),
        (index(params.src_blk_stride), index(params.src_rep_stride)),
    )


def binary_strides(given: Any) -> tuple[Stride, ...]:
    params = expect(given, BinaryRepeatParams, "repeat_params")
    return (
        (index(params.dst_blk_stride), index(params.dst_rep_stride)),
        (index(params.src0_blk_stride), index(params.src0_rep_stride)),
        (index(params.src1_blk_stride), index(params.src1_rep_stride)),
    )
