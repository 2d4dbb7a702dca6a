"""The plain forms of data_copy: a count of elements, or runs of whole 32-byte blocks."""

from dataclasses import dataclass
from operator import index
from typing import SupportsIndex

from ascendkit.hardware.units import BLOCK_BYTES, Pipe
from ascendkit.isa.copies.transfers import (
    copy_rows,
    move,
)
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.dtypes import FLOAT4
from ascendkit.isa.memory.operands import (
    NEGATIVE_LENGTH_FIX,
    Tensor,
)
from ascendkit.isa.signatures import cpp_struct
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Kind, Operation

STRUCTS = "include/basic_api/kernel_struct_data_copy.h"
TRUNCATED = "The field is truncated, so other bytes are moved"
_GAP_IN_BLOCKS = "give the gap between runs in 32-byte blocks; for a longer one use @data_copy_pad"
BLOCK_COUNT = InRange(
    "block_count", 0, 4095, consequence=TRUNCATED, fix="split the copy over several calls"
)
BLOCK_LEN = InRange(
    "block_len",
    0,
    65535,
    consequence=TRUNCATED,
    fix="count the run in 32-byte blocks, not in bytes or elements",
)
SRC_STRIDE = InRange("src_stride", 0, 65535, consequence=TRUNCATED, fix=_GAP_IN_BLOCKS)
DST_STRIDE = InRange("dst_stride", 0, 65535, consequence=TRUNCATED, fix=_GAP_IN_BLOCKS)
COUNT = InRange("count", 0, 2**32 - 1, consequence=TRUNCATED, fix=NEGATIVE_LENGTH_FIX)
WHOLE_BLOCKS = Rule(
    "`count` elements must fill whole 32-byte blocks",
    consequence="The length is silently rounded down, and the rest is not copied",
    fix="use @data_copy_pad, which moves any number of elements",
    code="misaligned",
)

PLAIN_COPY = Operation("data_copy", Kind.COPY, move, move)


@Api("DataCopyParams", "copy/data_copy", decided_by=STRUCTS)
@dataclass(slots=True)
class DataCopyParams:
    """`block_count` runs of `block_len` blocks; the strides are the gaps between runs."""

    block_count: SupportsIndex = 1
    block_len: SupportsIndex = 0
    src_stride: SupportsIndex = 0
    dst_stride: SupportsIndex = 0


def whole_blocks(core: Core, count: int, itemsize: int) -> int:
    """How many of `count` elements a copy really moves."""
    if not COUNT.holds(core, count):
        return 0
    size = count * itemsize
    if left_over := size % BLOCK_BYTES:
        WHOLE_BLOCKS.broken(
            core, f"{count} elements are {size} bytes, of which {size - left_over} are copied"
        )
    return count - left_over // itemsize


def copy_elements(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, count: int) -> None:
    # The library counts 4-bit floats as elements only to and from GM, and otherwise as bytes.
    if src.dtype in FLOAT4 and None in (dst.buffer.memory.owner, src.buffer.memory.owner):
        count //= 2
    if count := whole_blocks(core, count, src.dtype.itemsize):
        copy_rows(core, PLAIN_COPY, pipe, dst, src, (count, ()), (count, ()))


def copy_runs(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: DataCopyParams) -> None:
    runs, blocks = index(params.block_count), index(params.block_len)
    src_gap, dst_gap = index(params.src_stride), index(params.dst_stride)
    valid = (
        BLOCK_COUNT.holds(core, runs)
        & BLOCK_LEN.holds(core, blocks)
        & SRC_STRIDE.holds(core, src_gap)
        & DST_STRIDE.holds(core, dst_gap)
    )
    if valid and runs and blocks:
        length = blocks * BLOCK_BYTES // src.dtype.itemsize
        dst_dims = ((runs, (blocks + dst_gap) * BLOCK_BYTES),)
        src_dims = ((runs, (blocks + src_gap) * BLOCK_BYTES),)
        copy_rows(core, PLAIN_COPY, pipe, dst, src, (length, dst_dims), (length, src_dims))


cpp_struct(
    DataCopyParams,
    """struct DataCopyParams {
    uint16_t blockCount = 1, blockLen = 0;
    uint16_t srcStride|srcGap = 0;
    uint16_t dstStride|dstGap = 0;
    DataCopyParams(blockCount, blockLen, srcStride, dstStride);
}""",
)
