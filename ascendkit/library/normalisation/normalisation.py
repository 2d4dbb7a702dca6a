"""`asc.adv.softmax` and `asc.adv.rmsnorm`, which work along the last axis."""

import math
from functools import partial
from operator import index
from typing import Any

from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, everywhere
from ascendkit.isa.dtypes import float32, int32
from ascendkit.isa.enums import ReduceOrder, RoundMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.structs import Field, Struct
from ascendkit.isa.vector import arithmetic, rules
from ascendkit.isa.vector.casts import cast
from ascendkit.isa.vector.fills import BrcbRepeatParams, brcb
from ascendkit.isa.vector.reductions import whole_reduce_max, whole_reduce_sum
from ascendkit.library.rows import WHOLE_BLOCK_ROWS, Rows, batches, valid_rows
from ascendkit.library.scratch import ROOM_FOR_TEMPORARIES, step
from ascendkit.machine.core import Core

_SOFTMAX, _RMSNORM = (
    Api(
        f"adv.{name}",
        f"adv/{name}",
        pipes=(Pipe.V,),
        dtypes=everywhere(*rules.FLOATS),
        constraints=(SAME_TYPE, WHOLE_BLOCK_ROWS, ROOM_FOR_TEMPORARIES, *rules.TENSOR_RULES),
    )
    for name in ("softmax", "rmsnorm")
)
_largest = partial(whole_reduce_max, order=ReduceOrder.ORDER_ONLY_VALUE)


@Api("adv.SoftmaxTiling", "adv/softmax")
class SoftmaxTiling(Struct):
    """How the vendor's library splits a softmax. The model splits it by the memory that it has."""

    src_m = Field(int32, 0)
    src_k = Field(int32, 0)
    src_size = Field(int32, 0)
    out_max_m = Field(int32, 0)
    out_max_k = Field(int32, 0)
    out_max_size = Field(int32, 0)
    split_m = Field(int32, 0)
    split_k = Field(int32, 0)
    split_size = Field(int32, 0)
    reduce_m = Field(int32, 0)
    reduce_k = Field(int32, 0)
    reduce_size = Field(int32, 0)
    range_m = Field(int32, 0)
    tail_m = Field(int32, 0)
    tail_split_size = Field(int32, 0)
    tail_reduce_size = Field(int32, 0)


@Api("adv.RmsNormTiling", "adv/rmsnorm")
class RmsNormTiling(Struct):
    """The shape (b, s, h) for `rmsnorm`. The model reads only the first five fields."""

    b_length = Field(int32, 0)
    s_length = Field(int32, 0)
    h_length = Field(int32, 0)
    original_h_length = Field(int32, 0)
    reciprocal_of_h_length = Field(float32, 0)
    main_bsh_length = Field(int32, 0)
    main_bs_length = Field(int32, 0)
    main_bs_length_align = Field(int32, 0)
    loop_round = Field(int32, 0)
    input_tail_pos = Field(int32, 0)
    tail_bsh_length = Field(int32, 0)
    tail_bs_length = Field(int32, 0)


def _keep_results(core: Core, rows: Rows, kept: LocalTensor, first: int) -> None:
    """Store each row's result in one whole block of `kept`."""
    per_block = BLOCK_BYTES // kept.dtype.itemsize
    blocks = rows.blocks
    if kept.dtype is not float32:
        halves = rows.results.reinterpret_cast(kept.dtype)
        blocks = blocks.reinterpret_cast(kept.dtype)
        step(core, cast, halves, rows.results, RoundMode.CAST_NONE, rows.count)
        step(
            core, brcb, blocks, halves, ceil_div(rows.count, BLOCKS_PER_REPEAT), BrcbRepeatParams()
        )
    step(core, arithmetic.muls, kept[first * per_block :], blocks, 1, rows.count * per_block)


@_SOFTMAX
def softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: Any = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """Store the softmax of each row of `src`, whose shape comes from `set_shape_info`.

    `max` gets each row's largest element and `sum` its sum of exponentials, each filling one
    32-byte block. Elements beyond the original shape's rows take no part. `dst` may be `src`.
    """
    core = _SOFTMAX.enter()
    if data_format_nz:
        core.stop("unsupported", "adv.softmax in the NZ format is not modelled")
    if not rules.admitted(core, ("dst", "src", "sum", "max"), (dst, src, sum, max), alike=2):
        return
    shape = src.get_shape_info()
    *outer, pitch = shape.padded or (0,)
    height, length = math.prod(outer), (shape.original or (0,))[-1]
    if not valid_rows(core, height, pitch, length, src.dtype.itemsize):
        return
    narrow = src.dtype is not float32
    for first, rows in batches(core, temp_buffer, height, pitch, length, narrow):
        target = dst[first * pitch :]
        values = rows.widened(src[first * pitch :])
        result = values if narrow else target
        rows.reduce(values, arithmetic.max, _largest, -math.inf)
        rows.spread()
        rows.with_results(arithmetic.sub, result, values)
        _keep_results(core, rows, max, first)
        step(core, arithmetic.exp, result, result, rows.count * pitch)
        rows.reduce(result, arithmetic.add, whole_reduce_sum, 0)
        rows.spread()
        rows.with_results(arithmetic.div, result, result)
        _keep_results(core, rows, sum, first)
        rows.narrow(target, result)


@_RMSNORM
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: Any,
    tiling: RmsNormTiling,
    temp_buffer: Any = None,
    basic_block: bool = False,
) -> None:
    """Store `src * gamma / sqrt(mean(src ** 2) + epsilon)`, with the mean of each row."""
    core = _RMSNORM.enter()
    if not rules.admitted(core, ("dst", "src", "gamma"), (dst, src, gamma), alike=3):
        return
    sizes: Any = tiling
    height = index(sizes.b_length) * index(sizes.s_length)
    pitch, length = index(sizes.h_length), index(sizes.original_h_length)
    if not valid_rows(core, height, pitch, length, src.dtype.itemsize):
        return
    narrow = src.dtype is not float32
    for first, rows in batches(core, temp_buffer, height, pitch, length, 1 + narrow):
        target, count, means = dst[first * pitch :], rows.count, rows.results
        values = rows.widened(src[first * pitch :])
        result = values if narrow else target
        other = rows.spare[narrow * count * pitch :]
        step(core, arithmetic.mul, other, values, values, count * pitch)
        rows.reduce(other, arithmetic.add, whole_reduce_sum, 0)
        step(core, arithmetic.muls, means, means, sizes.reciprocal_of_h_length, count)
        step(core, arithmetic.adds, means, means, epsilon, count)
        step(core, arithmetic.sqrt, means, means, count)
        rows.spread()
        rows.with_results(arithmetic.div, result, values)
        if narrow:
            step(core, cast, other, gamma, RoundMode.CAST_NONE, length)
        rows.with_row(arithmetic.mul, result, result, other if narrow else gamma)
        rows.narrow(target, result)
