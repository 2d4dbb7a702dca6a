"""From floats to int8: `src * scale + offset`, rounded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsIndex

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES
from ascendkit.isa.declarations import Api, Rule, not_modelled
from ascendkit.isa.dtypes import DataType, bfloat16, float16, float32, int8
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp_struct, cpp_text
from ascendkit.isa.vector import rules
from ascendkit.library.bindings import Fields, config, host, includes, overloads, struct
from ascendkit.library.calls import (
    ALIGNED_ROWS,
    WHOLE_BLOCK_ROWS,
    Call,
    Number,
    library_api,
    only_3510,
)
from ascendkit.library.evaluation import Matrix, PerColumn, by_rows, elementwise
from ascendkit.library.expressions import Lanes
from ascendkit.library.quantisation.scales import Factor, Groups
from ascendkit.library.scratch import SCRATCH_RULES, Need, in_registers

WHOLE_GROUPS = Rule(
    "A group must have elements, and the count must be a multiple of the number of scales",
    consequence="Elements get the scales of others",
)


@Api("adv.QuantConfig", "adv/quant", decided_by="include/adv_api/quantization/ascend_quant_utils.h")
@dataclass(slots=True)
class QuantConfig:
    """Sizes that are known at compile time. A `calc_count` other than 0 replaces `count`."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


def _need(shape: Sequence[int]) -> Need:
    return Need(2 * REPEAT_BYTES, round_up(math.prod(shape) * float16.itemsize, BLOCK_BYTES))


def _scaled(x: Lanes, scale: Lanes | float, offset: Lanes | float | None, work: DataType) -> Lanes:
    def worked(value: Lanes | float) -> Lanes | float:
        return value.to(work) if isinstance(value, Lanes) else value

    scaled = x.to(work) * worked(scale)
    return scaled if offset is None else scaled + worked(offset)


def _quantised(
    x: Lanes, scale: Lanes | float, offset: Lanes | float | None, work: DataType, mode: RoundMode
) -> Lanes:
    return _scaled(x, scale, offset, work).to(int8, mode)


def _begin(dst: LocalTensor, src: LocalTensor, scale: object, offset: object) -> Call:
    call = Call(dst=dst, src=src, scale=scale, offset=offset)
    call.alike("src")
    if in_registers() and dst.dtype.itemsize == 1 and not dst.dtype.integral:
        not_modelled(call.core, f"quantisation to {dst.dtype}", fix="scale, and then cast")
    call.typed("dst", int8)
    return call


@library_api(
    "quant",
    "quant",
    "quantization/quant/ascend_quant_common_impl.h",
    rules.types(rules.FLOATS, bfloat16),
    (rules.COUNT, WHOLE_GROUPS, WHOLE_BLOCK_ROWS, ALIGNED_ROWS, *SCRATCH_RULES),
)
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Number | LocalTensor,
    offset: Number | LocalTensor,
    count: SupportsIndex | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """Store `src * scale + offset`, rounded to the nearest int8, for `count` elements or all.

    The arithmetic is done in float16, and what is out of range saturates. In C++, `scale` and
    `offset` may be tensors with one element for each column.
    """
    call = _begin(dst, src, scale, offset)
    elements = call.count((config and config.calc_count) or count, src)
    if not in_registers():
        call.claim(temp_buffer, _need([elements]), elements)
    settings = float16, RoundMode.CAST_RINT
    if not isinstance(scale, LocalTensor):
        elementwise(call, _quantised, dst, elements, src, scale, offset, *settings, widen=False)
        return
    width = call.count((config and config.scale_count) or None, scale)
    call.check(elements % width == 0, WHOLE_GROUPS, f"got {elements} elements and {width} scales")
    call.rows(elements // width, width, width, src.dtype)
    if elements > width and width % BLOCK_BYTES:
        ALIGNED_ROWS.broken(call.core, f"there are {width} scales")
    # Rounded in a second pass, because the rows of int8 need not start on the grid.
    matrix, dense = Matrix(elements // width, width, width), call.private.tensor(float16, elements)
    added = PerColumn(offset) if isinstance(offset, LocalTensor) else offset
    by_rows(call, _scaled, (dense,), matrix, src, PerColumn(scale), added, float16, widen=False)
    elementwise(call, Lanes.to, dst, elements, dense, int8, widen=False)
    if scale.dtype is float32 and not in_registers():  # That library narrows them where they lie.
        call.spoil("scale offset", width // 2)


@library_api(
    "quantize",
    "quantize",
    "quantization/quantize/quantize_impl.h",
    only_3510(*rules.FLOATS, bfloat16),
    (WHOLE_GROUPS, WHOLE_BLOCK_ROWS),
    migration="use AscendQuant",
)
def quantize(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Factor,
    offset: Factor,
    params: Fields,
    options: Fields,
) -> None:
    """Store `src * scale + offset` as int8, with one scale or one for each column, row or group."""
    offset = offset if options.has_offset else None
    call = _begin(dst, src, scale, offset)
    groups, matrix = grouped(call, params, options, dst.dtype)
    work = float16 if getattr(scale, "dtype", src.dtype) is float16 else float32
    factors = (groups.operand(call, each, work) for each in (scale, offset))
    by_rows(call, _quantised, (dst,), matrix, src, *factors, work, options.round_mode, widen=False)


def grouped(
    call: Call, params: Fields, options: Fields, narrowest: DataType
) -> tuple[Groups, Matrix]:
    call.rows(params.m, params.n, params.n, narrowest)
    groups = Groups.of(options.policy, params.m, params.n, params.group_size, options.k_dim == 1)
    call.check(groups.height and groups.width, WHOLE_GROUPS, "groupSize is 0")
    return groups, Matrix(params.m, params.n, params.n)


def _with_scales(config: QuantConfig, count: int | None) -> QuantConfig:
    return QuantConfig(config.calc_count, scale_count=config.scale_count or count or 0)


cpp_struct(
    QuantConfig,
    "struct AscendQuantConfig { uint32_t calcCount, offsetCount, scaleCount, workLocalSize; }",
)
cpp_text("constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};")
_HEAD = """<T, REUSE, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>
    void AscendQuant(Local<int8_t> dst, Local<T> src, TMP?"""
for _factors, _count, _scales in (
    ("float scale, float offset, COUNT?", "calCount", "None"),
    ("Local<T> scale, T offset", "None", "None"),
    ("Local<T> scale, Local<T> offset", "None", "None"),
    ("Local<T> scale, T offset, uint32_t scaleCount, uint32_t count", "count", "scaleCount"),
    (
        """Local<T> scale, Local<T> offset, uint32_t scaleCount, uint32_t offsetCount,
            uint32_t count""",
        "count",
        "scaleCount",
    ),
):
    overloads(
        quant,
        f"""{_HEAD}, {_factors})
            => (dst, src, scale, offset, {_count}, sharedTmpBuffer, config=with_scales(config,
                {_scales}));""",
        with_scales=_with_scales,
    )
config(
    "QuantizeConfig",
    """QuantizePolicy policy; bool hasOffset; RoundMode roundMode = RoundMode::CAST_RINT;
        int32_t kDim = 1;""",
)
struct("struct QuantizeParams { uint32_t m, n, groupSize; }")
overloads(
    quantize,
    """<const QuantizeConfig& config, DstT, SrcT, ScaleT, OffsetT> void Quantize(Local<DstT> dst,
        Local<SrcT> src, TMP?, const ScaleT& scale, const OffsetT& offset,
        const QuantizeParams& params)
        => (dst, src, scale, offset, params, config);""",
)
for _name in ("AscendQuant", "Quantize"):
    host(
        _need,
        f"""void Get{_name}MaxMinTmpSize(Shape srcShape, uint32_t typeSize, LIMITS)
            => LIMITS(target(srcShape));""",
    )
includes("quantization", "ascend_quant quantize")
