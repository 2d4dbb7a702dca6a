"""Back to floats: products by `src * scale`, and weights by `(src + offset) * scale`."""

import math
from collections.abc import Sequence

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import DataType, bfloat16, float16, float32, int8, int32, uint64
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import rules
from ascendkit.library.bindings import (
    Fields,
    TensorDataType,
    choices,
    config,
    host,
    includes,
    overloads,
    struct,
)
from ascendkit.library.calls import (
    DESTINATION_APART,
    WHOLE_BLOCK_ROWS,
    Call,
    library_api,
    only_3510,
)
from ascendkit.library.evaluation import Matrix, PerColumn, by_rows, elementwise
from ascendkit.library.expressions import Lanes
from ascendkit.library.layouts import relayout
from ascendkit.library.quantisation.quant import WHOLE_GROUPS, grouped
from ascendkit.library.quantisation.scales import Factor, Groups
from ascendkit.library.rounds import LANES, PER_BLOCK
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

COUNTS_ALL = Rule(
    "`calCount` should be the size of the source",
    consequence="The library ignores it, and stores a result for every element",
    fix="call SetSize on the source, or pass DequantParams",
    architectures=(ARCH_3510,),
    severity="warning",
)
NO_OFFSET = Rule("`hasOffset` must be false", consequence="The kernel does not compile")
ONE_GROUP = Rule(
    "There should be one scale for each channel, and not one for each group along k",
    consequence="For most shapes the library uses only the first n scales, whatever its page says",
    fix="make one call for each group, or on 3510 use AntiQuantize",
    severity="warning",
)
WIDTH_IS_N = Rule(
    "`offsetWidth` should be 0 or n, even if the weights are transposed",
    consequence="The library takes it for the number of channels, although the model does not",
    fix="leave it at 0, and call SetShapeInfo on the offsets",
    architectures=(ARCH_3510,),
    severity="warning",
)
_PAGE = "quantize"
_REALS = (*rules.FLOATS, bfloat16)
_RULES = (WHOLE_GROUPS, WHOLE_BLOCK_ROWS, DESTINATION_APART, *SCRATCH_RULES)
_FLOAT = float32.itemsize


def _dequant_need(shape: Sequence[int]) -> Need:
    fixed = LANES + shape[-1] + PER_BLOCK
    return Need((fixed + shape[-1]) * _FLOAT, (fixed + math.prod(shape)) * _FLOAT)


def _as_floats(call: Call, scale: Factor, count: int) -> Factor:
    """A uint64 scale holds a float32 in its low half."""
    if not isinstance(scale, LocalTensor) or scale.dtype is not uint64:
        return scale
    floats = call.private.tensor(float32, count)
    words = ("n", count), ("word", 2)
    relayout(call, floats, (("n", count), ("word", 1)), scale.reinterpret_cast(float32), words)
    return floats


@library_api(
    "dequant",
    _PAGE,
    "quantization/dequant/ascend_dequant_common_impl.h",
    everywhere(*_REALS),
    (*_RULES, COUNTS_ALL),
)
def dequant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Factor,
    params: Fields | None,
    temp_buffer: LocalTensor | None,
    count: int | None = None,
    refold: bool = True,
) -> None:
    """Store int32 `src` times a scale for each column. Each row of `dst` starts a new block."""
    call = Call(dst=dst, src=src, scale=scale)
    call.alike("dst")
    call.typed("src", int32)
    if isinstance(scale, LocalTensor):
        call.typed("scale", *((uint64,) if dst.dtype is float16 else (float32, bfloat16)))
    else:
        call.typed("dst", float32, bfloat16)
    per_block = BLOCK_BYTES // dst.dtype.itemsize
    if params is None:
        assert isinstance(scale, LocalTensor)
        pitch = length = call.count(None, scale)
        whole = call.count(None, src)
        call.check(whole % pitch == 0, WHOLE_GROUPS, f"got {whole} elements and {pitch} scales")
        rows, count = whole // pitch, count or whole
        if count < whole and in_registers():
            COUNTS_ALL.broken(call.core, f"calCount is {count} and the source has {whole} elements")
            count = whole
    else:
        rows, pitch, length, count = params.m, params.n, params.cal_count, params.m * params.n
        if refold and rows == 1 and length and pitch % length == length % per_block == 0:
            rows, pitch = pitch // length, length
    call.rows(rows, pitch, length, int32)
    call.apart(count)
    if not in_registers():
        call.claim(temp_buffer, _dequant_need((rows, length)), count)
    scale = _as_floats(call, scale, length)
    if length == pitch and pitch % per_block == 0 and count == rows * pitch:
        factor = PerColumn(scale) if isinstance(scale, LocalTensor) else scale
        by_rows(call, Lanes.__mul__, (dst,), Matrix(rows, pitch, pitch), src, factor)
        return
    for row, start in enumerate(range(0, count, pitch)):
        target = dst[row * round_up(pitch, per_block) :]
        elementwise(call, Lanes.__mul__, target, min(length, count - start), src[start:], scale)


@library_api(
    "dequantize",
    _PAGE,
    "quantization/dequantize/dequantize_impl.h",
    only_3510(*_REALS),
    (*_RULES[:3], NO_OFFSET),
    migration="use AscendDequant",
)
def dequantize(
    dst: LocalTensor, src: LocalTensor, scale: Factor, params: Fields, options: Fields
) -> None:
    """Store `src * scale`, with a scale for the tensor or each column, row or group."""
    call = Call(dst=dst, src=src, scale=scale)
    call.alike("dst")
    call.typed("src", int32, float32)
    call.check(not options.has_offset, NO_OFFSET, "the config asks for an offset")
    groups, matrix = grouped(call, params, options, dst.dtype)
    call.apart(params.m * params.n)
    factor = groups.operand(call, _as_floats(call, scale, params.n))
    by_rows(call, Lanes.__mul__, (dst,), matrix, src, factor)


def _restored(
    x: Lanes, scale: Lanes | float, offset: Lanes | float | None, work: DataType
) -> Lanes:
    def worked(value: Lanes | float) -> Lanes | float:
        return value.to(work) if isinstance(value, Lanes) else value

    x = x.to(work)
    return (x if offset is None else x + worked(offset)) * worked(scale)


def _begin(dst: LocalTensor, src: LocalTensor, scale: Factor, offset: Factor) -> Call:
    call = Call(dst=dst, src=src, scale=scale, offset=offset)
    call.alike("dst")
    if src.dtype is not int8 and src.dtype.itemsize == 1:
        not_modelled(
            call.core, f"restoring weights from {src.dtype}", fix="cast them, and then scale"
        )
    call.typed("src", int8)
    return call


def _antiquant_need(shape: Sequence[int], scales: int, transposed: bool, wide: bool) -> Need:
    """float16 needs none, and bfloat16 goes by way of float32."""
    if not wide:
        return Need()
    if scales == 1:
        return Need(1024, math.prod(shape) * _FLOAT)
    return exactly((80 * scales if transposed else 2 * scales + LANES * shape[0]) * _FLOAT)


def _has_groups(dtype: DataType, n: int, k: int, offset: bool, transposed: bool, room: int) -> bool:
    """Whether the library chooses one of its slow sequences, which alone take groups."""
    if offset and (in_registers() or not transposed):
        return False
    if not transposed:
        return True
    if dtype is float16:
        return room < n * BLOCK_BYTES * (1 + offset) or k >= 4096
    return k % LANES != 0 or k > 255 * PER_BLOCK


@library_api(
    "antiquant",
    _PAGE,
    "quantization/antiquant/ascend_antiquant_impl.h",
    everywhere(float16, bfloat16),
    (*_RULES, ONE_GROUP, WIDTH_IS_N),
)
def antiquant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Factor,
    offset: Factor,
    k: int,
    shapes: Fields,
    transposed: bool,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store `(src + offset) * scale` for int8 weights of shape (k, n), or (n, k) if transposed."""
    call = _begin(dst, src, scale, offset)
    count = call.count(None, src)
    call.check(k and count % k == 0, WHOLE_GROUPS, f"got {count} elements and a k of {k}")
    n, along_k = count // k, 1
    rows, pitch = (n, k) if transposed else (k, n)
    call.rows(rows, pitch, pitch, int8)
    call.apart(count)
    if isinstance(scale, LocalTensor):
        declared = scale.get_shape_info().padded or (1, 1)
        along_k = (
            (shapes.scale_width or declared[-1])
            if transposed
            else (shapes.scale_height or declared[0])
        )
        call.check(k % along_k == 0, WHOLE_GROUPS, f"got {along_k} groups for a k of {k}")
        if along_k > 1 and not _has_groups(
            dst.dtype, n, k, offset is not None, transposed, call.room(temp_buffer)
        ):
            ONE_GROUP.broken(call.core, f"there are {along_k} groups")
            along_k = 1
        if offset is not None and shapes.offset_width not in (0, n):
            WIDTH_IS_N.broken(call.core, f"offsetWidth is {shapes.offset_width} and n is {n}")
    if not in_registers():
        scales = n if isinstance(scale, LocalTensor) else 1
        call.claim(
            temp_buffer,
            _antiquant_need((rows, pitch), scales, transposed, dst.dtype is bfloat16),
            count,
        )
    groups = Groups(rows, pitch, *((1, k // along_k) if transposed else (k // along_k, 1)))
    work = float16 if dst.dtype is float16 else float32
    factors = (groups.operand(call, each, work) for each in (scale, offset))
    by_rows(call, _restored, (dst,), Matrix(rows, pitch, pitch), src, *factors, work, widen=False)


@library_api(
    "antiquantize",
    _PAGE,
    "quantization/antiquantize/antiquantize_impl.h",
    only_3510(*_REALS),
    _RULES[:3],
    migration="use AscendAntiQuant",
)
def antiquantize(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Factor,
    offset: Factor,
    params: Fields,
    options: Fields,
) -> None:
    """Store `(src + offset) * scale`, with a scale for the tensor or each column, row or group."""
    offset = offset if options.has_offset else None
    call = _begin(dst, src, scale, offset)
    groups, matrix = grouped(call, params, options, int8)
    call.apart(params.m * params.n)
    factors = (groups.operand(call, each) for each in (scale, offset))
    by_rows(call, _restored, (dst,), matrix, src, *factors, float32, widen=False)


choices("DeQuantMode", "DEQUANT_WITH_SINGLE_ROW DEQUANT_WITH_MULTI_ROW", "uint8_t")
struct(
    "struct DequantParams { uint32_t m, n, calCount; }",
    "struct AntiQuantShapeInfo { uint32_t offsetHeight, offsetWidth, scaleHeight, scaleWidth; }",
)
_DEQUANT = """<dstT, scaleT, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
    void AscendDequant(Local<dstT> dst, Local<int32_t> src"""
overloads(
    dequant,
    f"""{_DEQUANT}, Local<scaleT> scale, TMP?, COUNT?)
        => (dst, src, scale, None, sharedTmpBuffer, calCount);""",
)
for _scale in ("Local<scaleT>", "scaleT"):
    overloads(
        dequant,
        f"""{_DEQUANT}, {_scale} scale, TMP?, DequantParams params)
            => (dst, src, scale, params, sharedTmpBuffer, refold=not mode);""",
    )
for _kind in ("Local<Dst>", "Dst"):
    for _parameter, _offset in ((f"{_kind} offset, ", "offset"), ("", "None")):
        overloads(
            antiquant,
            f"""<Src, Dst, bool isTranspose> void AscendAntiQuant(Local<Dst> dst, Local<Src> src,
                {_parameter}{_kind} scale,
                {"TMP?" if _parameter else "Local<uint8_t> sharedTmpBuffer"},
                uint32_t k, const AntiQuantShapeInfo& shapeInfo = {{}})
                => (dst, src, scale, {_offset}, k, shapeInfo, isTranspose, sharedTmpBuffer);""",
        )
for _api, _name, _factors in (
    (dequantize, "Dequantize", "scale"),
    (antiquantize, "AntiQuantize", "scale, offset"),
):
    config(f"{_name}Config", f"{_name}Policy policy; bool hasOffset; int32_t kDim = 1;")
    struct(f"struct {_name}Params {{ uint32_t m, n, groupSize; }}")
    overloads(
        _api,
        f"""<const {_name}Config& config, DstT, SrcT, ScaleT, OffsetT> void {_name}(Local<DstT> dst,
            Local<SrcT> src, const ScaleT& scale, const OffsetT& offset, TMP?,
            const {_name}Params& params)
            => (dst, src, {_factors}, params, config);""",
    )
for _name in ("AscendDequant", "Dequantize"):
    host(
        _dequant_need,
        f"""void Get{_name}MaxMinTmpSize(Shape srcShape, uint32_t typeSize, LIMITS)
            => LIMITS(target(srcShape));""",
    )
_WEIGHTS = (
    "Shape srcShape, Shape scaleShape, bool isTranspose, ge::DataType input, ge::DataType output"
)
_NEED = "target(srcShape, prod(scaleShape), isTranspose, output != half)"
host(
    _antiquant_need,
    f"""
    uint32_t GetAscendAntiQuantMinTmpSize({_WEIGHTS}) => {_NEED}.least;
    uint32_t GetAscendAntiQuantMaxTmpSize({_WEIGHTS}) => {_NEED}.most;
    void GetAscendAntiQuantMaxMinTmpSize({_WEIGHTS}, LIMITS) => LIMITS({_NEED});
    """,
    prod=math.prod,
    half=TensorDataType.DT_FLOAT16,
)
host(Need, f"void GetAntiQuantizeMaxMinTmpSize({_WEIGHTS}, LIMITS) => LIMITS(target());")
includes("quantization", "ascend_dequant dequantize ascend_antiquant antiquantize")
