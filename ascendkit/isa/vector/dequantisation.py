"""The scale register, and cast_deq, which scales int16 into 8 bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, SupportsFloat, SupportsIndex, overload

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510, ARCHITECTURES
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import BLOCK_BYTES, Pipe
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import float16, float32, int8, int16, int32, uint8, uint64
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.operands import Tensor, region, scattered
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp, cpp_struct
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.casts import SCALE_IS_SET, ScaleRegister, cast
from ascendkit.isa.vector.cpp_forms import UNARY_TAIL, either_mask
from ascendkit.isa.vector.elementwise import Elementwise, element
from ascendkit.isa.vector.params import Mask, UnaryRepeatParams, expect, unary_strides
from ascendkit.isa.vector.spans import DENSE, UNSTRIDED, Span, byte_offsets, operand, positions
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import Array

_LANES = BLOCK_BYTES // int16.itemsize
_OFFSET_BIT, _SIGN_BIT = 37, 46
_TEN_BITS_OF_FRACTION = 0xFFFFE000

SCALE_MATCHES = Rule(
    "From int16, `set_deq_scale` must have been given a tensor if `is_vec_deq` is true, and a "
    "scale, an offset and a sign mode if it is false",
    consequence="The register's bits are read as the other form",
    fix="call the matching form of @set_deq_scale first",
)
SIGN_MATCHES = Rule(
    "`dst` should be int8 if the sign mode is true, and uint8 if it is false",
    consequence="The sign mode alone decides the range, so the bytes are read as other numbers",
    fix="change the sign mode that @set_deq_scale gets",
    severity="warning",
)
WHOLE_REPEATS_OF_DST = Rule(
    "From int16 with a count, the call must be free to write whole repeats of `dst`, and both "
    "halves of each block",
    consequence="The library overwrites the other half of each block, and the rest of the last "
    "repeat",
    fix="pass a mask and strides, which writes only the chosen bytes",
    architectures=(ARCH_3510,),
    severity="warning",
)

_DECIDED_BY = rules.library_file("vec_vconv")
_SET_DEQ_SCALE = Api("set_deq_scale", "vector/set_deq_scale", decided_by=_DECIDED_BY)


@Api("VdeqInfo", "vector/set_deq_scale", decided_by="include/basic_api/kernel_struct_vdeq.h")
@dataclass(slots=True)
class VdeqInfo:
    """A scale, an offset and a sign mode for each of the 16 lanes of a block."""

    scale: Sequence[SupportsFloat]
    offset: Sequence[SupportsIndex]
    sign_mode: Sequence[bool]


def _packed(scale: SupportsFloat, offset: SupportsIndex, sign_mode: bool) -> int:
    bits = int(element(scale, float32).view(np.uint32))
    return bits | (index(offset) & 0x1FF) << _OFFSET_BIT | bool(sign_mode) << _SIGN_BIT


@overload
def set_deq_scale(scale: SupportsFloat) -> None: ...
@overload
def set_deq_scale(scale: SupportsFloat, offset: SupportsIndex, sign_mode: bool) -> None: ...
@overload
def set_deq_scale(vdeq: LocalTensor, vdeq_info: VdeqInfo) -> None: ...
@_SET_DEQ_SCALE  # type: ignore[misc]
def set_deq_scale(
    scale: Any = None,
    offset: Any = None,
    sign_mode: bool = False,
    *,
    vdeq: Any = None,
    vdeq_info: Any = None,
) -> None:
    """Set the register that scales conversions.

    A scale alone is the float16 factor of conversions from int32 to float16. With an offset and a
    sign mode it serves `cast_deq` from int16. Given a uint64 tensor, the Scalar unit stores the 16
    settings of `vdeq_info` there, for `cast_deq` to read.
    """
    core = _SET_DEQ_SCALE.enter()
    register = core.state(ScaleRegister)
    register.factor = register.packed = register.table = None
    if isinstance(scale, Tensor):
        vdeq, vdeq_info = scale, vdeq_info or offset
    if vdeq is None and offset is None:
        register.factor = float(element(scale, float16))
    elif vdeq is None:
        register.packed = _packed(scale, offset, sign_mode)
    elif rules.on_vector_core(core, ("vdeq",), (vdeq,)) and rules.has_type(
        core, vdeq, "vdeq", uint64
    ):
        info = expect(vdeq_info, VdeqInfo, "vdeq_info")
        if {len(info.scale), len(info.offset), len(info.sign_mode)} != {_LANES}:
            raise ValueError(f"vdeq_info needs {_LANES} scales, offsets and sign modes")
        register.table = vdeq
        for lane, settings in enumerate(zip(info.scale, info.offset, info.sign_mode, strict=True)):
            vdeq.set_value(lane, _packed(*settings))


def _dequantise(dst: Array, src: Array, table: Array, lanes: Array) -> None:
    """The product is rounded and held to 9 bits before the offset is added."""
    settings = table[lanes].astype(np.int64)
    scale = (settings & _TEN_BITS_OF_FRACTION).astype(np.uint32).view(np.float32)
    offset = ((settings >> _OFFSET_BIT & 0x1FF) ^ 0x100) - 0x100
    values = np.rint(src.ravel() * scale).clip(-256, 255).astype(np.int64) + offset
    signed = settings >> _SIGN_BIT & 1
    dst[...] = np.where(signed, values.clip(-128, 127), values.clip(0, 255)).astype(dst.dtype)


def _dequantise_flow(dst: Array, src: Array, *_: Array) -> None:
    dst[...] = src.ravel()


class _LastHalf:
    """The address of the last `dst`, and which half of its blocks was filled."""

    filled: tuple[int, bool] | None = None


def _check_rest_of_dst(core: Core, dst: Tensor, span: Span, high: bool, counted: bool) -> None:
    last = core.state(_LastHalf)
    if counted and last.filled == (dst.offset, not high):
        WHOLE_REPEATS_OF_DST.broken(core, "the last call filled the other half")
    elif counted and not span.whole:
        WHOLE_REPEATS_OF_DST.broken(core, f"{span.size} elements do not fill whole repeats")
    last.filled = dst.offset, high


_CAST_DEQ = Elementwise(
    "cast_deq",
    "cast_deq",
    _dequantise,
    1,
    conversions=dict.fromkeys(ARCHITECTURES, ((int16, int8), (int16, uint8), (int32, float16))),
    constraints=(SCALE_MATCHES, SIGN_MATCHES, SCALE_IS_SET, WHOLE_REPEATS_OF_DST),
    decided_by=_DECIDED_BY,
)
_OP = Operation("cast_deq", Kind.VECTOR, _dequantise, _dequantise_flow, price=FULL_RATE)


@overload
def cast_deq(
    dst: Tensor, src: Tensor, count: SupportsIndex, is_vec_deq: bool = True, half_block: bool = True
) -> None: ...
@overload
def cast_deq(
    dst: Tensor,
    src: Tensor,
    mask: Mask,
    repeat_times: SupportsIndex,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
    is_vec_deq: bool = True,
    half_block: bool = True,
) -> None: ...
@_CAST_DEQ.api  # type: ignore[misc]
def cast_deq(
    dst: Tensor,
    src: Tensor,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    is_vec_deq: bool = True,
    half_block: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Scale int16 into 8 bits, or int32 into float16, as `set_deq_scale` has said.

    From int16, `dst = src * scale + offset`, saturated. Each block of `src` fills half of a block
    of `dst`: the high 16 bytes with `half_block`, and else the low. The scale keeps 10 bits of
    fraction, and the offset has 9 bits.
    """
    core = _CAST_DEQ.api.enter()
    if isinstance(repeat_times, bool):  # After a count, the two switches come next.
        is_vec_deq, repeat_times = repeat_times, None
        if repeat_params is not None:
            half_block, repeat_params = bool(repeat_params), None
    if not _CAST_DEQ.admits(core, (dst, src)):
        return
    if src.dtype is int32:
        mode = RoundMode.CAST_RINT
        cast(dst, src, mode, count, repeat_times, repeat_params, is_set_mask, mask=mask)
        return
    register = core.state(ScaleRegister)
    if (register.table if is_vec_deq else register.packed) is None:
        SCALE_MATCHES.broken(core, f"is_vec_deq is {bool(is_vec_deq)}")
        return
    signed = dst.dtype is int8
    if register.packed is not None and register.packed >> _SIGN_BIT & 1 != signed:
        SIGN_MATCHES.broken(core, f"dst is {dst.dtype} and the sign mode is {not signed}")
    strides = () if repeat_params is None else unary_strides(repeat_params)
    extent = mask if count is None else count
    if not (span := _CAST_DEQ.span(core, (src, src), extent, repeat_times, strides, is_set_mask)):
        return
    _check_rest_of_dst(core, dst, span, bool(half_block), counted=not strides)
    strides = strides or (DENSE, DENSE)
    block, within = np.divmod(byte_offsets(span, int16.itemsize, strides[0]), BLOCK_BYTES)
    offsets = block * BLOCK_BYTES + within // int16.itemsize + _LANES * bool(half_block)
    reads = [operand(core, span, src, "src", strides[1])]
    args = [positions(span) % _LANES]
    if register.table is None:
        args.insert(0, np.full(_LANES, register.packed, np.uint64))
    else:
        reads.append(region(core, register.table, "vdeq", _LANES))
    work = VectorWork(span.repeats, int16.numpy, (*strides, UNSTRIDED))
    written = scattered(core, dst, "dst", offsets, write=True)
    core.issue(Instruction(_OP, Pipe.V, (written,), tuple(reads), tuple(args), work))


cpp_struct(
    VdeqInfo,
    """struct VdeqInfo {
    float vdeqScale[16] = {} => scale;
    int16_t vdeqOffset[16] = {} => offset;
    bool vdeqSignMode[16] = {} => sign_mode;
    VdeqInfo() {}
    VdeqInfo(const float scales[16], const int16_t offsets[16], const bool signModes[16]) {
        for (int at = 0; at < 16; ++at) {
            vdeqScale[at] = scales[at];
            vdeqOffset[at] = offsets[at];
            vdeqSignMode[at] = signModes[at];
        }
    }
}""",
)
cpp(
    _SET_DEQ_SCALE,
    """
    void SetDeqScale(half scale);
    void SetDeqScale(float scale, int16_t offset, bool signMode);
    <T> void SetDeqScale(Local<T> vdeq, const VdeqInfo& vdeqInfo);
""",
)
for _name in ("CastDequant", "CastDeq"):
    _START = f"bool isVecDeq = true, bool halfBlock = true> void {_name}(Local<T> dst, Local<U> src"
    cpp(_CAST_DEQ.api, f"<T, U, {_START}, uint32_t count);")
    cpp(
        _CAST_DEQ.api,
        either_mask(f"<T, U, bool isSetMask = true, {_START}, {UNARY_TAIL});", "int32_t"),
    )
