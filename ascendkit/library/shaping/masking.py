"""Filters that take a mask with a byte, or a bit, for each element."""

import math
from collections.abc import Sequence
from operator import index

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import bfloat16, float32, int16, int32
from ascendkit.isa.enums import CMPMODE
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import rules
from ascendkit.library.bindings import Fields, host, includes, overloads, struct
from ascendkit.library.calls import ALIGNED_ROWS, FLOATS, WHOLE_BLOCK_ROWS, Call, library_api
from ascendkit.library.evaluation import Bits, elementwise
from ascendkit.library.expressions import Lanes
from ascendkit.library.layouts import relayout
from ascendkit.library.scratch import SCRATCH_RULES, Need, in_registers

MASK_COVERS = Rule(
    "A row of the mask must cover one of the source, and `keepProb` must be above 0 and at most 1",
    consequence="The next row's mask is used, or the result is not finite",
)
SOURCE_IS_THE_SHAPE = Rule(
    "The size of `Select`'s source should be that of its shape",
    consequence="The library selects as many elements as the source has",
    fix="call SetSize on the source",
    architectures=(ARCH_2201,),
    severity="warning",
)
NO_SPARE_COLUMNS = Rule(
    "With a `dropOutMode` of 2 or 3, the mask should have no spare columns",
    consequence="The library ignores `maskLastAxis`, and takes the spare columns for the next row",
    fix="use mode 1 for bytes or 4 for bits",
    severity="warning",
)
_RULES = (MASK_COVERS, WHOLE_BLOCK_ROWS, ALIGNED_ROWS, *SCRATCH_RULES)
_MODES = {1: False, 2: False, 3: True, 4: True}
"""Whether each value of `dropOutMode` takes bits. With 0, the shapes decide."""


def _packed(
    call: Call, mask: LocalTensor, shape: Fields, width: int, reuse: bool = True
) -> LocalTensor:
    """The first `width` elements of each row of the mask, which 2201 packs in place."""
    rows, pitch = shape.first_axis, shape.mask_last_axis
    call.check(width <= pitch, MASK_COVERS, f"a row of the mask has {pitch} elements, not {width}")
    if pitch == width:
        return mask
    packed = call.private.tensor(mask.dtype, rows * width)
    relayout(call, packed, (("m", rows), ("n", width)), mask, (("m", rows), ("n", pitch)))
    if reuse and not in_registers():
        call.spoil("mask", rows * width)
    return packed


def _check_rows(call: Call, shape: Fields, size: int = 1, unit: int = BLOCK_BYTES) -> None:
    if shape.first_axis > 1 and shape.mask_last_axis * size % unit:
        ALIGNED_ROWS.broken(call.core, f"a row of the mask has {shape.mask_last_axis * size} bytes")


def _selected(mask: Lanes, first: Lanes | float, second: Lanes | float) -> Lanes:
    if isinstance(first, Lanes):
        return mask.to(float32).test(CMPMODE.EQ, 0).choose(first, second)
    assert isinstance(second, Lanes)
    return mask.to(float32).test(CMPMODE.NE, 0).choose(second, first)


def _select_need(shape: Sequence[int], mask: Sequence[int], size: int, reuse: bool) -> Need:
    count = math.prod(shape)
    packed = 0 if reuse or mask[-1] in (1, shape[-1]) else round_up(count * size, BLOCK_BYTES)
    return Need(
        *(max(1024, round_up(n, BLOCK_BYTES) * 2 + 512) + packed for n in (min(count, 4096), count))
    )


@library_api(
    "select",
    "filters",
    "select/selectwithbytesmask/selectwithbytesmask_impl.h",
    FLOATS,
    (SOURCE_IS_THE_SHAPE, *_RULES),
)
def select(
    dst: LocalTensor,
    src0: LocalTensor | float,
    src1: LocalTensor | float,
    mask: LocalTensor,
    shape: Fields,
    temp_buffer: LocalTensor,
    reuse_mask: bool = True,
) -> None:
    """Take `src0` where the mask's element is 0 and `src1` elsewhere. One of them is a scalar."""
    call = Call(dst=dst, src0=src0, src1=src1, mask=mask)
    call.alike("dst", "src0", "src1")
    rows, width, size = shape.first_axis, shape.src_last_axis, mask.dtype.itemsize
    call.rows(rows, width, width, dst.dtype)
    _check_rows(call, shape, size)
    source = src0 if isinstance(src0, LocalTensor) else src1
    if isinstance(source, LocalTensor) and (given := index(source.get_size())) != rows * width:
        SOURCE_IS_THE_SHAPE.broken(
            call.core, f"the source has {given} elements, not {rows * width}"
        )
    if not in_registers():
        need = _select_need((rows, width), (shape.mask_last_axis,), size, reuse_mask)
        call.claim(temp_buffer, need, rows * width)
    mask = _packed(
        call,
        mask.reinterpret_cast({2: int16, 4: int32}.get(size, mask.dtype)),
        shape,
        width,
        reuse_mask,
    )
    elementwise(call, _selected, dst, rows * width, mask, src0, src1, widen=False)


def _dropout_need(shape: Sequence[int]) -> Need:
    return Need(2 * REPEAT_BYTES, 2 * math.prod(shape) * float32.itemsize)


def _kept_by_bytes(x: Lanes, mask: Lanes, gain: float) -> Lanes:
    return x * mask.to(x.dtype) * gain


def _kept_by_bits(x: Lanes, bits: Lanes, gain: float) -> Lanes:
    return bits.choose(x, 0) * gain


@library_api(
    "dropout",
    "filters",
    "filter/dropout/dropout_impl.h",
    rules.types(rules.FLOATS, bfloat16),
    (NO_SPARE_COLUMNS, *_RULES),
)
def dropout(
    dst: LocalTensor,
    src: LocalTensor,
    mask: LocalTensor,
    keep: float,
    shape: Fields,
    temp_buffer: LocalTensor | None,
    mode: int = 0,
) -> None:
    """Store `src / keepProb` where the mask is set, and 0 elsewhere. A narrower mask holds bits."""
    call = Call(dst=dst, src=src, mask=mask)
    call.alike("dst", "src")
    rows, width = shape.first_axis, shape.src_last_axis
    call.rows(rows, width, width, src.dtype)
    call.check(0 < keep <= 1, MASK_COVERS, f"keepProb is {keep}")
    in_bits = _MODES.get(mode, shape.mask_last_axis < width)
    used = width // 8 if in_bits else width
    if mode in (2, 3) and rows > 1 and shape.mask_last_axis > used:
        NO_SPARE_COLUMNS.broken(call.core, f"maskLastAxis is {shape.mask_last_axis}, not {used}")
        shape = Fields(first_axis=rows, mask_last_axis=used)
    elif mode in (1, 4) or shape.mask_last_axis > used:
        _check_rows(call, shape, unit=BLOCK_BYTES // (1 + in_bits))
    if in_bits:
        bits = Bits(_packed(call, mask, shape, used))
        elementwise(call, _kept_by_bits, dst, rows * width, src, bits, 1 / keep, widen=False)
        return
    if not in_registers():
        call.claim(temp_buffer, _dropout_need((rows, width)), rows * width)
    mask = _packed(call, mask, shape, width)
    elementwise(call, _kept_by_bytes, dst, rows * width, src, mask, 1 / keep, widen=False)


struct(
    *(
        f"struct {name}ShapeInfo {{ uint32_t firstAxis, srcLastAxis, maskLastAxis; }}"
        for name in ("DropOut", "SelectWithBytesMask")
    )
)
overloads(
    dropout,
    """<T, bool isInitBitMode = false, uint32_t dropOutMode = 0> void DropOut(Local<T> dst,
        Local<T> src,
        Local<uint8_t> mask, TMP?, float keepProb, const DropOutShapeInfo& info)
        => (dst, src, mask, keepProb, info, sharedTmpBuffer, dropOutMode);""",
)
_SHAPE = "Shape srcShape, uint32_t typeSize, bool isReuseSource"
host(
    _dropout_need,
    f"""
    uint32_t GetDropOutMinTmpSize({_SHAPE}) => target(srcShape).least;
    uint32_t GetDropOutMaxTmpSize({_SHAPE}) => max(target(srcShape));
    void GetDropOutMaxMinTmpSize({_SHAPE}, LIMITS) => LIMITS(target(srcShape));
    """,
)
_SHAPES = """Shape src0Shape, Shape src1Shape, uint32_t srcTypeSize, Shape maskShape,
    uint32_t maskTypeSize, bool isReuseMask"""
_NEED = "target(max(src0Shape, src1Shape, key=prod), maskShape, maskTypeSize, isReuseMask)"
for _name in ("Select", "SelectWithBytesMask"):
    for _sources in ("Local<T> src0, T src1", "T src0, Local<T> src1"):
        overloads(
            select,
            f"""<T, U, bool isReuseMask = true> void {_name}(Local<T> dst, {_sources},
                Local<U> mask,
                Local<uint8_t> sharedTmpBuffer, const SelectWithBytesMaskShapeInfo& info)
                => (dst, src0, src1, mask, info, sharedTmpBuffer, isReuseMask);""",
        )
    host(
        _select_need,
        f"""
        uint32_t Get{_name}MinTmpSize({_SHAPES}) => {_NEED}.least;
        uint32_t Get{_name}MaxTmpSize({_SHAPES}) => {_NEED}.most;
        void Get{_name}MaxMinTmpSize({_SHAPES}, LIMITS) => LIMITS({_NEED});
        """,
        prod=math.prod,
    )
includes("filter", "dropout")
includes("select", "selectwithbytesmask")
