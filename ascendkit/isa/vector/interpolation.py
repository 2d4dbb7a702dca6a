"""bilinear_interpolation: weighted sums of gathered blocks."""

from itertools import combinations
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.throughput import BY_BLOCK
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, REPEAT_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, InRange, Rule, everywhere
from ascendkit.isa.dtypes import float16, uint8, uint32
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import either_mask
from ascendkit.isa.vector.folds import SATURATING_SUM, Fold, summing
from ascendkit.isa.vector.gathers import OFFSETS_ALIGNED, indexed
from ascendkit.isa.vector.masks import in_counter_mode, mask_span
from ascendkit.isa.vector.params import Mask
from ascendkit.isa.vector.rounding import saturate
from ascendkit.isa.vector.spans import UNSTRIDED, Span, operand, overlaps, positions
from ascendkit.machine.instruction import UNDEFINED, Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import POISON, Array

_WIDTH = REPEAT_BYTES // float16.itemsize
_PER_BLOCK = BLOCK_BYTES // float16.itemsize

H_REPEAT, V_REPEAT = (
    InRange(name, 1, 255, consequence=rules.TRUNCATED, fix="split the call")
    for name in ("h_repeat", "v_repeat")
)
ROWS_APART = Rule(
    "`v_r_offset` must be a multiple of 16, from 128 to 65534",
    consequence="The rows of `dst` overlap, or start elsewhere",
)
ALL_REPEATS = Rule(
    "`h_repeat * v_repeat` must be at most 255",
    consequence="The library keeps the product in 8 bits, so blocks are left out",
    fix="split the call by rows",
    architectures=(ARCH_2201,),
)
ROW_STRIDES = Rule(
    "With more than one row, `h_repeat` must be at most 31 and `v_r_offset` at most 4080",
    consequence="The library keeps the distance between rows in 8 bits, so it reads or writes "
    "other rows",
    fix="split the call by rows",
    architectures=(ARCH_2201,),
)
WHOLE_GROUPS = Rule(
    "`src1` must have fewer than 2048 elements, and hold its weights within whole groups of eight",
    consequence="The library spreads `src1.get_size() // 8` groups and keeps that number in 8 "
    "bits, so other weights are used",
    fix="give src1 a size of its own, rounded up to eight",
    architectures=(ARCH_2201,),
)
SOURCES_APART = Rule(
    "`src0`, `src0_offset` and `src1` should not overlap",
    consequence="The API reference forbids it",
    fix="give each its own buffer",
    severity="warning",
)
NOT_COUNTING = Rule(
    "The core must be in normal mode",
    consequence="The library reads `mask` as the lanes of each row whatever the mode, and on 2201 "
    "it ends counter mode",
    fix="call @set_mask_norm first",
)

_INTERPOLATE = Api(
    "bilinear_interpolation",
    "vector/bilinear_interpolation",
    pipes=(Pipe.V,),
    dtypes=everywhere(float16),
    constraints=(
        *(SAME_TYPE, H_REPEAT, V_REPEAT, ROWS_APART, ALL_REPEATS, OFFSETS_ALIGNED, rules.MASK),
        *(ROW_STRIDES, WHOLE_GROUPS, SOURCES_APART, NOT_COUNTING),
        *(rules.LONG_BLOCK_STRIDE, *rules.TENSOR_RULES),
    ),
    decided_by=rules.library_file("vec_bilinearinterpolation"),
)


def _terms(values: Array, span: Span, columns: int) -> Array:
    """An operand as (row, term, lane), with each of its elements stretched to fill them."""
    return values.repeat(span.repeats * columns * _WIDTH // values.size).reshape(
        -1, columns, _WIDTH
    )


def _interpolate(dst: Array, *rest: Any) -> None:
    *workspace, blocks, _, weights, span, columns, adding = rest
    fold: Fold = adding
    products = _terms(blocks, span, columns) * _terms(weights, span, columns)
    if fold is SATURATING_SUM:
        saturate(products)
    total = products[:, 0]
    for column in range(1, columns):
        total = fold.reduce(np.stack((total, products[:, column]), axis=-1))
    dst[...] = total.ravel()[positions(span)].reshape(dst.shape)
    for used in workspace:
        used[...] = POISON


def _flow(dst: Array, *rest: Any) -> None:
    *workspace, blocks, offsets, weights, span, columns, _ = rest
    tags = np.maximum.reduce([_terms(each, span, columns) for each in (blocks, offsets, weights)])
    dst[...] = tags.max(axis=1).ravel()[positions(span)].reshape(dst.shape)
    for used in workspace:
        used[...] = UNDEFINED


# Gathering the blocks takes most of the time, so the whole is priced as that.
_OP = Operation(
    _INTERPOLATE.name, Kind.VECTOR, _interpolate, _flow, leaves_undefined=True, price=BY_BLOCK
)


@_INTERPOLATE
def bilinear_interpolation(
    dst: Tensor,
    src0: Tensor,
    src0_offset: Tensor,
    src1: Tensor,
    mask: Mask,
    h_repeat: SupportsIndex,
    repeat_mode: bool,
    dst_blk_stride: SupportsIndex,
    v_r_offset: SupportsIndex,
    v_repeat: SupportsIndex,
    shared_tmp_buffer: Tensor,
) -> None:
    """Fill `v_repeat` rows of 128 lanes, each with the sum of `h_repeat` weighted terms.

    A term is eight blocks of `src0`, gathered from the next eight byte offsets of `src0_offset`.
    It takes the next weight of `src1`, or with `repeat_mode` one for each of its blocks. 2201
    overwrites `shared_tmp_buffer`: 256 bytes for each term, and 32 for each element of `src1`.
    """
    core = _INTERPOLATE.enter()
    roles = ("dst", "src0", "src1", "src0_offset", "shared_tmp_buffer")
    if not rules.admitted(core, roles, (dst, src0, src1, src0_offset, shared_tmp_buffer), alike=3):
        return
    columns, rows, pitch = index(h_repeat), index(v_repeat), index(v_r_offset)
    stride, terms = (index(dst_blk_stride), pitch // _PER_BLOCK), columns * rows
    valid = (
        rules.has_type(core, src0_offset, "src0_offset", uint32)
        and H_REPEAT.holds(core, columns)
        and V_REPEAT.holds(core, rows)
        and rules.LONG_BLOCK_STRIDE.holds(core, stride[0])
        and (pitch in range(_WIDTH, 65535, _PER_BLOCK) or ROWS_APART.broken(core, f"it is {pitch}"))
        and (terms <= 255 or ALL_REPEATS.broken(core, f"it is {terms}"))
        and (not in_counter_mode(core) or NOT_COUNTING.broken(core, "it is in counter mode"))
    )
    if not (valid and (span := mask_span(core, mask, rows, _WIDTH))):
        return
    table = region(core, src0_offset, "src0_offset", terms * BLOCKS_PER_REPEAT)
    weights = region(core, src1, "src1", terms * (BLOCKS_PER_REPEAT if repeat_mode else 1))
    reads = indexed(core, src0, "src0", table, 0, BLOCK_BYTES), table, weights
    if rows > 1 and max(columns * BLOCKS_PER_REPEAT, stride[1]) > 255:
        ROW_STRIDES.broken(core, f"h_repeat is {columns} and v_r_offset is {pitch}")
    groups = src1.size // float16.itemsize // 8
    if groups % 256 * 8 < weights.length:
        WHOLE_GROUPS.broken(core, f"it has {src1.size // float16.itemsize} elements")
    if any(overlaps(*pair) for pair in combinations(reads, 2)):
        SOURCES_APART.broken(core, "two of them share a block")
    writes = [operand(core, span, dst, "dst", stride)]
    if not core.architecture.vector.over_registers:
        size = terms * REPEAT_BYTES + groups * REPEAT_BYTES
        writes.append(region(core, shared_tmp_buffer, roles[-1], size, dtype=uint8.numpy))
    work = VectorWork(terms, float16.numpy, (stride, *[UNSTRIDED] * (len(writes) + 2)))
    args = span, columns, summing(core, float16)
    core.issue(Instruction(_OP, Pipe.V, tuple(writes), reads, args, work))


cpp(
    _INTERPOLATE,
    either_mask("""<T> void BilinearInterpolation(Local<T> dst, Local<T> src0,
        Local<uint32_t> src0Offset, Local<T> src1, MASK, uint8_t hRepeat, bool repeatMode,
        uint16_t dstBlkStride, uint16_t vROffset, uint8_t vRepeat,
        Local<uint8_t> sharedTmpBuffer);"""),
)
