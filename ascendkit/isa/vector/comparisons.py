"""Comparisons, which give one bit for each lane, and the register that can hold those bits."""

from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule, everywhere
from ascendkit.isa.enums import CMPMODE
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.elementwise import element
from ascendkit.isa.vector.masks import count_span, mask_span
from ascendkit.isa.vector.params import Stride, binary_strides, expect, unary_strides
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT64S, MOVABLE, types
from ascendkit.isa.vector.spans import UNSTRIDED, Span, layout, masked, regions_of
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import POISON, Array

REGISTER_BYTES = 16

WHOLE_REPEATS = Rule(
    "`count` elements must fill whole repeats of 256 bytes",
    consequence="The elements after the last whole repeat are not compared",
    fix="round the count up, and the buffers with it",
    code="misaligned",
)
INTEGER_EQUALITY = Rule(
    "Integers can be compared only with `CMPMODE.EQ`",
    consequence="The kernel does not compile",
    fix="cast both operands to float32 first",
    architectures=(ARCH_2201,),
)

_TESTS = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: np.not_equal,
}
_TYPES = types(
    (*FLOATS, dtypes.int32),
    *(*INT8S, *INT16S, dtypes.bfloat16, dtypes.uint32, *INT64S, dtypes.float64),
)
_RULES = (
    *(WHOLE_REPEATS, INTEGER_EQUALITY, rules.COUNT_ONLY, *rules.SPAN_RULES),
    *(rules.BLOCK_STRIDE, rules.REPEAT_STRIDE, *rules.TENSOR_RULES),
)
_COMPARE = Api(
    "compare", "vector/compare", pipes=(Pipe.V,), dtypes=_TYPES, constraints=(SAME_TYPE, *_RULES)
)
_COMPARE_SCALAR = Api(
    "compare_scalar", "vector/compare_scalar", pipes=(Pipe.V,), dtypes=_TYPES, constraints=_RULES
)
_GET_CMP_MASK, _SET_CMP_MASK = (
    Api(
        name,
        "vector/compare_register",
        pipes=(Pipe.V,),
        dtypes=everywhere(*INT8S, *MOVABLE, *more),
        constraints=rules.TENSOR_RULES,
    )
    for name, more in (("get_cmp_mask", ()), ("set_cmp_mask", INT64S))
)


class CompareRegister:
    """128 bits. Instructions use it as they retire, since the vector pipe may lag behind."""

    def __init__(self) -> None:
        self.bytes = np.full(REGISTER_BYTES, POISON, np.uint8)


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
    core: Core, src: Tensor, extent: Any, repeats: Any, strides: tuple[Stride, ...], sets: bool
) -> Span | None:
    width = REPEAT_BYTES // src.dtype.itemsize
    if not strides:
        span = count_span(core, extent, width)
        if span is None or span.whole:
            return span
        WHOLE_REPEATS.broken(core, f"{span.size} elements leave {span.size % width} over")
        return masked(span.repeats - 1, width, span.bits) if span.repeats > 1 else None
    fit = rules.strides_fit(core, strides[1:], rules.BLOCK_STRIDE, rules.REPEAT_STRIDE)
    if not (fit and rules.takes_masks(core, src.dtype)):
        return None
    if core.architecture.vector.compare_takes_mask:
        return mask_span(core, extent, repeats, width, sets)
    span = mask_span(core, extent or width, repeats, width, sets)
    return span and masked(span.repeats, width, (1 << width) - 1)


def _issue(
    core: Core,
    dst: Tensor | None,
    sources: tuple[Tensor, ...],
    scalar: tuple[Any, ...],
    mode: Any,
    extent: Any,
    repeats: Any,
    strides: tuple[Stride, ...],
    is_set_mask: bool,
) -> None:
    roles, dtype = ("src0", "src1"), sources[0].dtype
    test = _TESTS[expect(mode, CMPMODE, "cmp_mode")]
    if dtype.integral and mode is not CMPMODE.EQ:
        INTEGER_EQUALITY.broken(core, f"got {mode.name} for {dtype}")
    span = _span(core, sources[0], extent, repeats, strides, is_set_mask)
    if span is None:
        return
    plan = layout(span, (dtype,) * len(sources), strides[1:])
    reads = tuple(regions_of(core, plan, roles, sources))
    args = (*scalar, test, span)
    if dst is None:
        if span.repeats > 1:
            core.stop("unsupported", "compare into the register in counter mode is not modelled")
        into = core.state(CompareRegister).bytes
        core.issue(Instruction(_TO_REGISTER, Pipe.V, (), reads, (*args, into), plan.work))
    elif rules.on_vector_core(core, ("dst",), (dst,)) and rules.has_type(core, dst, "dst", *INT8S):
        size = span.repeats * span.width // 8
        bits = region(core, dst, "dst", size, write=True, dtype=dtypes.uint8.numpy)
        work = plan.work._replace(strides=(UNSTRIDED, *plan.strides))
        core.issue(Instruction(_OPS[core.api], Pipe.V, (bits,), reads, args, work))


@_COMPARE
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
    mask: Any = None,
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
    src1_scalar: Any,
    cmp_mode: CMPMODE,
    count: Any = None,
    repeat_times: Any = None,
    repeat_params: Any = None,
    is_set_mask: bool = True,
    *,
    mask: Any = None,
) -> None:
    """Compare a tensor with a scalar, and store one bit for each element as `compare` does."""
    core = _COMPARE_SCALAR.enter()
    if rules.admitted(core, ("src0", "dst"), (src0, dst), alike=1):
        strides = () if repeat_params is None else unary_strides(repeat_params)
        scalar = (element(src1_scalar, src0.dtype),)
        extent = mask if count is None else count
        _issue(core, dst, (src0,), scalar, cmp_mode, extent, repeat_times, strides, is_set_mask)


def _move_register(core: Core, op: Operation, tensor: Tensor, role: str) -> None:
    if rules.admitted(core, (role,), (tensor,), alike=1):
        raw = dtypes.uint8.numpy
        place = (region(core, tensor, role, REGISTER_BYTES, dtype=raw, alignment=REGISTER_BYTES),)
        writes, reads = (place, ()) if op is _LOAD else ((), place)
        args = (core.state(CompareRegister),)
        core.issue(Instruction(op, Pipe.V, writes, reads, args, _ONE_REPEAT))


@_GET_CMP_MASK
def get_cmp_mask(dst: Tensor) -> None:
    """Store the 16 bytes of the compare register."""
    _move_register(_GET_CMP_MASK.enter(), _LOAD, dst, "dst")


@_SET_CMP_MASK
def set_cmp_mask(src: Tensor) -> None:
    """Load the compare register from 16 bytes, for the forms of `select` that read it."""
    _move_register(_SET_CMP_MASK.enter(), _STORE, src, "src")
