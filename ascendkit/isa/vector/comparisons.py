"""Comparisons, which give one bit for each lane, and the register that can hold those bits."""

from operator import index
from typing import Any, SupportsFloat, SupportsIndex, overload

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule, everywhere
from ascendkit.isa.enums import CMPMODE
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import BINARY_TAIL, UNARY_TAIL, either_mask
from ascendkit.isa.vector.elementwise import element
from ascendkit.isa.vector.masks import count_span, in_counter_mode, mask_span
from ascendkit.isa.vector.params import (
    BinaryRepeatParams,
    Mask,
    Stride,
    UnaryRepeatParams,
    binary_strides,
    expect,
    unary_strides,
)
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT64S, MOVABLE, types
from ascendkit.isa.vector.scalar_operands import CONFIG, placements, scalar_in
from ascendkit.isa.vector.spans import UNSTRIDED, Span, layout, masked, regions_of
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import POISON, Array, Region

REGISTER_BYTES = 16

WHOLE_REPEATS = Rule(
    "`count` elements must fill whole repeats of 256 bytes",
    consequence="The elements after the last whole repeat are not compared",
    fix="round the count up, and the buffers with it",
    architectures=(ARCH_2201,),
    code="misaligned",
)
PARTIAL_REPEAT = Rule(
    "`count` elements should fill whole repeats of 256 bytes",
    consequence="The API reference requires it. The library compares the rest too, and clears the "
    "other bits of the last repeat",
    fix="round the count up, and the buffers with it",
    architectures=(ARCH_3510,),
    code="misaligned",
    severity="warning",
)
INTEGER_EQUALITY = Rule(
    "Integers can be compared only with `CMPMODE.EQ`",
    consequence="The library tests for equality whatever the mode",
    fix="cast both operands to float32 first",
    architectures=(ARCH_2201,),
)
DOUBLE_EQUALITY = Rule(
    "float64 can be compared with a scalar only by `CMPMODE.EQ`",
    consequence="The result is undefined",
    fix="fill a tensor with the scalar, and use @compare",
    architectures=(ARCH_3510,),
)
UNSIGNED_BITS = Rule(
    "`dst` must be uint8",
    consequence="On 3510 the kernel does not compile",
    fix="view dst as uint8",
    severity="warning",
)
REGISTER_KNOWN = Rule(
    "The compare register must be set again after a `select` that takes `sel_mask` and `src1`",
    consequence="The library has put that call's bits, scalar or address there",
    fix="repeat the @compare or @set_cmp_mask just before this call",
    architectures=(ARCH_2201,),
    severity="warning",
)

TESTS = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: np.not_equal,
}
_MIRRORED = {
    CMPMODE.LT: CMPMODE.GT,
    CMPMODE.GT: CMPMODE.LT,
    CMPMODE.LE: CMPMODE.GE,
    CMPMODE.GE: CMPMODE.LE,
}
_DECIDED_BY = rules.library_file("vec_cmp")
_TYPES = types(
    (*FLOATS, dtypes.int32),
    *(*INT8S, *INT16S, dtypes.bfloat16, dtypes.uint32, *INT64S, dtypes.float64),
)
_RULES = (
    *(
        WHOLE_REPEATS,
        PARTIAL_REPEAT,
        INTEGER_EQUALITY,
        rules.COUNT_ONLY,
        rules.NORMAL_MODE,
        *rules.SPAN_RULES,
    ),
    *(rules.BLOCK_STRIDE, rules.REPEAT_STRIDE, *rules.TENSOR_RULES),
)
_COMPARE = Api(
    "compare",
    "vector/compare",
    pipes=(Pipe.V,),
    dtypes=_TYPES,
    constraints=(SAME_TYPE, rules.OWN_MASK, *_RULES),
    decided_by=_DECIDED_BY,
)
_COMPARE_SCALAR = Api(
    "compare_scalar",
    "vector/compare_scalar",
    pipes=(Pipe.V,),
    dtypes=_TYPES,
    constraints=(UNSIGNED_BITS, DOUBLE_EQUALITY, *_RULES),
    decided_by=_DECIDED_BY,
)
_GET_CMP_MASK, _SET_CMP_MASK = (
    Api(
        name,
        "vector/compare_register",
        pipes=(Pipe.V,),
        dtypes=everywhere(*INT8S, *MOVABLE, *more),
        constraints=(*own, *rules.TENSOR_RULES),
        decided_by=_DECIDED_BY,
    )
    for name, more, own in (("get_cmp_mask", (), (REGISTER_KNOWN,)), ("set_cmp_mask", INT64S, ()))
)


class CompareRegister:
    """128 bits. Instructions use it as they retire, since the vector pipe may lag behind."""

    def __init__(self) -> None:
        self.bytes = np.full(REGISTER_BYTES, POISON, np.uint8)
        self.overwritten = False
        """Whether the library has used it since the kernel last set it."""

    def check_known(self, core: Core) -> None:
        if self.overwritten:
            REGISTER_KNOWN.broken(core, "an earlier select has overwritten the register")


def _compare(dst: Array, left: Array, right: Any, test: np.ufunc, span: Span) -> None:
    bits = np.packbits(span.spread(test(left, right), False), bitorder="little")
    dst[: bits.size] = bits


def _compare_flow(dst: Array, left: Array, right: Any, _: np.ufunc, span: Span) -> None:
    tags = np.maximum(left, right) if isinstance(right, np.ndarray) else left
    # Eight lanes share a byte and its tag, so padding beside good lanes must not spoil them.
    dst[...] = span.spread(tags, 0).reshape(-1, 8).min(axis=1)


def _to_register(left: Array, right: Array, test: np.ufunc, span: Span, into: Array) -> None:
    _compare(into, left, right, test, span)


def _load(dst: Array, register: CompareRegister) -> None:
    dst[...] = register.bytes


def _store(src: Array, register: CompareRegister) -> None:
    register.bytes[...] = src


_OPS = {
    api: Operation(api.name, Kind.VECTOR, _compare, _compare_flow, price=FULL_RATE)
    for api in (_COMPARE, _COMPARE_SCALAR)
}
_TO_REGISTER = Operation("compare", Kind.VECTOR, _to_register, price=FULL_RATE)
_LOAD = Operation("get_cmp_mask", Kind.VECTOR, _load, price=FULL_RATE)
_STORE = Operation("set_cmp_mask", Kind.VECTOR, _store, price=FULL_RATE)
_ONE_REPEAT = VectorWork(1, dtypes.uint16.numpy, (UNSTRIDED,))


def _span(
    core: Core,
    src: Tensor,
    extent: Any,
    repeats: SupportsIndex | None,
    strides: tuple[Stride, ...],
    sets: bool | None,
) -> Span | None:
    """`sets` is `is_set_mask`, or None if the library drops the mask."""
    width = REPEAT_BYTES // src.dtype.itemsize
    if not strides:
        span = count_span(core, extent, width, by_masks=True)
        if span is None or span.whole:
            return span
        detail = f"{span.size} elements leave {span.size % width} over"
        if WHOLE_REPEATS.broken(core, detail):
            PARTIAL_REPEAT.broken(core, detail)
            return span
        return masked(span.repeats - 1, width, span.bits) if span.repeats > 1 else None
    fit = rules.strides_fit(core, strides[1:], rules.BLOCK_STRIDE, rules.REPEAT_STRIDE)
    if not (fit and rules.takes_masks(core, src.dtype)):
        return None
    if core.architecture.vector.compare_takes_mask:
        return mask_span(core, extent, repeats, width, bool(sets))
    if sets is not None or in_counter_mode(core):
        span = mask_span(core, extent or width, repeats, width, bool(sets))
        repeats = span.repeats if span else 0
    elif repeats is None:
        raise TypeError(f"{core.api.name} needs a mask and a number of repeats with its strides")
    fits = rules.REPEATS.holds(core, repeats := index(repeats)) and repeats
    return masked(repeats, width, (1 << width) - 1) if fits else None


def _issue(
    core: Core,
    dst: Tensor | None,
    sources: tuple[Tensor, ...],
    scalar: tuple[Any, ...],
    mode: CMPMODE,
    extent: Any,
    repeats: SupportsIndex | None,
    strides: tuple[Stride, ...],
    is_set_mask: bool,
    *held: Region,
) -> None:
    """`held` is the place of a scalar that comes from a tensor."""
    roles, dtype = ("src0", "src1"), sources[0].dtype
    test = TESTS[expect(mode, CMPMODE, "cmp_mode")]
    if (
        dtype.integral
        and mode is not CMPMODE.EQ
        and not INTEGER_EQUALITY.broken(core, f"got {mode.name} for {dtype}")
    ):
        test = np.equal
    dropped = dst is not None and not core.architecture.vector.compare_takes_mask
    unset = not is_set_mask and strides and extent is not None
    two_into_tensor = unset and dst is not None and not dropped and len(sources) == 2
    if two_into_tensor and (in_counter_mode(core) or not isinstance(extent, list | tuple)):
        rules.OWN_MASK.broken(core, "it is false")
        is_set_mask = True
    span = _span(core, sources[0], extent, repeats, strides, None if dropped else is_set_mask)
    if span is None:
        return
    plan = layout(span, (dtype,) * len(sources), strides[1:])
    reads = (*regions_of(core, plan, roles, sources), *held)
    args = (*scalar, test, span)
    if dst is None:
        if span.repeats > 1:
            core.stop("unsupported", "compare into the register in counter mode is not modelled")
        rules.has_type(core, sources[0], "src0", *FLOATS)
        register = core.state(CompareRegister)
        register.overwritten, into = False, register.bytes
        core.issue(Instruction(_TO_REGISTER, Pipe.V, (), reads, (*args, into), plan.work))
        if core.architecture.vector.over_registers:
            # There is no such register: the library's scalar code fetches the bits.
            core.order(Pipe.V, Pipe.S, core.api.name)
    elif rules.on_vector_core(core, ("dst",), (dst,)) and rules.has_type(core, dst, "dst", *INT8S):
        size = span.repeats * span.width // 8
        bits = region(core, dst, "dst", size, write=True, dtype=dtypes.uint8.numpy)
        work = plan.work._replace(strides=(UNSTRIDED, *plan.strides, *[UNSTRIDED] * len(held)))
        core.issue(Instruction(_OPS[core.api], Pipe.V, (bits,), reads, args, work))


@overload
def compare(
    dst: Tensor, src0: Tensor, src1: Tensor, cmp_mode: CMPMODE, count: SupportsIndex
) -> None: ...
@overload
def compare(
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: SupportsIndex,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None: ...
@overload
def compare(
    src0: Tensor,
    src1: Tensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None: ...
@_COMPARE  # type: ignore[misc]
def compare(
    dst: Any = None,
    src0: Any = None,
    src1: Any = None,
    cmp_mode: Any = None,
    count: Any = None,
    repeat_times: Any = None,
    repeat_params: Any = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Compare two tensors, and store one bit for each element, the first in the lowest bit.

    `dst` is uint8 or int8. On 2201 the mask is ignored and whole repeats are compared. Without
    `dst`, as `compare(src0, src1, cmp_mode, mask, repeat_params)`, one repeat is compared into
    the register that `select` and `get_cmp_mask` read.
    """
    core = _COMPARE.enter()
    extent = mask if count is None else count
    if dst is None or isinstance(src1, CMPMODE) or src1 is None:
        given = dst, src0, src1, cmp_mode, count, mask, repeat_params
        arguments = [argument for argument in given if argument is not None]
        if len(arguments) != 5:
            raise TypeError("compare without dst takes src0, src1, cmp_mode, mask, repeat_params")
        src0, src1, cmp_mode, extent, repeat_params = arguments
        dst, repeat_times, is_set_mask = None, 1, is_set_mask and repeat_times is not False
    if rules.admitted(core, ("src0", "src1"), (src0, src1), alike=2):
        strides = () if repeat_params is None else binary_strides(repeat_params)
        _issue(core, dst, (src0, src1), (), cmp_mode, extent, repeat_times, strides, is_set_mask)


@_COMPARE_SCALAR
def compare_scalar(
    dst: Tensor,
    src0: Tensor,
    src1_scalar: SupportsFloat,
    cmp_mode: CMPMODE,
    count: SupportsIndex | None = None,
    repeat_times: SupportsIndex | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Compare a tensor with a scalar, and store one bit for each element as `compare` does.

    `dst` is uint8.
    """
    extent = mask if count is None else count
    call = cmp_mode, extent, repeat_times, repeat_params, is_set_mask
    _compare_with(dst, src0, src1_scalar, *call, scalar_at=None)


def _compare_with(
    dst: Tensor,
    src0: Any,
    src1: Any,
    mode: CMPMODE,
    extent: Mask | None,
    repeats: SupportsIndex | None = None,
    params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    scalar_at: int | None,
) -> None:
    """Unless `scalar_at` is None, it is the place of a scalar, which a tensor may hold."""
    core = _COMPARE_SCALAR.enter()
    if scalar_at == 0:
        src0, src1, mode = src1, src0, _MIRRORED.get(mode, mode)
    if not rules.admitted(core, ("src0", "dst"), (src0, dst), alike=1):
        return
    if dst.dtype is dtypes.int8:
        UNSIGNED_BITS.broken(core, "it is int8")
    if src0.dtype is dtypes.float64 and mode is not CMPMODE.EQ:
        DOUBLE_EQUALITY.broken(core, f"got {expect(mode, CMPMODE, 'cmp_mode').name}")
    call = mode, extent, repeats, () if params is None else unary_strides(params), is_set_mask
    if scalar_at is None or not isinstance(src1, Tensor):
        _issue(core, dst, (src0,), (element(src1, src0.dtype),), *call)
    elif held := scalar_in(core, src1, src0, dst):
        _issue(core, dst, (src0,), (), *call, held)


def _move_register(core: Core, op: Operation, tensor: Tensor, role: str) -> None:
    if rules.admitted(core, (role,), (tensor,), alike=1):
        raw = dtypes.uint8.numpy
        place = (region(core, tensor, role, REGISTER_BYTES, dtype=raw, alignment=REGISTER_BYTES),)
        writes, reads = (place, ()) if op is _LOAD else ((), place)
        register = core.state(CompareRegister)
        if op is _LOAD:
            register.check_known(core)
        register.overwritten &= op is _LOAD
        core.issue(Instruction(op, Pipe.V, writes, reads, (register,), _ONE_REPEAT))


@_GET_CMP_MASK
def get_cmp_mask(dst: Tensor) -> None:
    """Store the 16 bytes of the compare register."""
    _move_register(_GET_CMP_MASK.enter(), _LOAD, dst, "dst")


@_SET_CMP_MASK
def set_cmp_mask(src: Tensor) -> None:
    """Load the compare register from 16 bytes, for the forms of `select` that read it."""
    _move_register(_SET_CMP_MASK.enter(), _STORE, src, "src")


_SOURCES = "Local<T> src0, Local<T> src1, CMPMODE cmpMode"
cpp(_COMPARE, f"<T, U> void Compare(Local<U> dst, {_SOURCES}, uint32_t count);")
cpp(
    _COMPARE,
    either_mask(f"""
    <T, U, bool isSetMask = true> void Compare(Local<U> dst, {_SOURCES}, {BINARY_TAIL});
    <T, bool isSetMask = true> void Compare({_SOURCES}, MASK,
        const BinaryRepeatParams& repeatParams);
"""),
)
for _name in ("Compares", "CompareScalar"):
    _START = f"void {_name}(Local<U> dst, Local<T> src0, T src1Scalar, CMPMODE cmpMode"
    cpp(_COMPARE_SCALAR, f"<T, U> {_START}, uint32_t count);")
    cpp(_COMPARE_SCALAR, either_mask(f"<T, U, bool isSetMask = true> {_START}, {UNARY_TAIL});"))
    for _tail, _arguments, _expand in (
        ("uint32_t count", "count", str),
        (UNARY_TAIL, "mask, repeatTime, repeatParams, isSetMask", either_mask),
    ):
        _FORMS = placements(
            f"T1 = BinaryDefaultType, bool isSetMask = true, {CONFIG}, D, U",
            f"{_name}(Local<D> dst",
            f"CMPMODE cmpMode, {_tail}",
            f"dst, src0, src1, cmpMode, {_arguments}",
            plain_exists=True,
        )
        cpp(_COMPARE_SCALAR, _expand(_FORMS), moved=_compare_with)
cpp(_GET_CMP_MASK, "<T> void GetCmpMask(Local<T> dst);")
cpp(_SET_CMP_MASK, "<T> void SetCmpMask(Local<T> src);")
