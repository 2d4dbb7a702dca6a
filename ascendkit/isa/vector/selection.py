"""select: takes each lane from one of two sources, by one bit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.isa import dtypes
from ascendkit.isa.declarations import Rule
from ascendkit.isa.enums import SelMode
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.comparisons import CompareRegister
from ascendkit.isa.vector.elementwise import Elementwise, element
from ascendkit.isa.vector.indirect import await_addresses, tensor_at
from ascendkit.isa.vector.params import BinaryRepeatParams, binary_strides, expect
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT32S, INT64S, types
from ascendkit.isa.vector.spans import Span, positions
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Kind, Operation
from ascendkit.machine.memory import Array

MODE_MATCHES = Rule(
    "`src1` must be a scalar with `VSEL_TENSOR_SCALAR_MODE`, and a tensor with the other modes",
    consequence="No instruction is issued, so the destination is never written",
    fix="use `VSEL_TENSOR_TENSOR_MODE` for two tensors",
)

_MASK_TYPES = (dtypes.uint8, dtypes.uint16, dtypes.uint32, dtypes.uint64)
_SCALAR_MODE, _FIXED_MODE = SelMode.VSEL_TENSOR_SCALAR_MODE, SelMode.VSEL_CMPMASK_SPR

Late = Callable[[], Any]
"""Gives an operand's value when the instruction retires."""


def _chosen(bits: Late, lanes: Array, like: Array) -> Array:
    return np.unpackbits(bits(), bitorder="little")[lanes].reshape(like.shape)


def _select(dst: Array, src0: Array, *rest: Any) -> None:
    scalar, bits, lanes = rest[-3:]
    dst[...] = np.where(_chosen(bits, lanes, dst), src0, scalar() if scalar else rest[0])


def _select_flow(dst: Array, src0: Array, *rest: Any) -> None:
    """Only the chosen source counts, which is how a kernel discards its padding."""
    *others, scalar, bits, lanes = rest
    dst[...] = np.where(_chosen(bits, lanes, dst), src0, 0 if scalar else others.pop(0))
    for mask_tags in others:
        np.maximum(dst, mask_tags[lanes // 8].reshape(dst.shape), out=dst)


def _blind_flow(dst: Array, src0: Array, *rest: Any) -> None:
    """A timing-only run has no bits, so a lane is surely unwritten only if both sources are."""
    dst[...] = 0 if rest[-3] else np.minimum(src0, rest[0])


_SELECT = Elementwise(
    "select",
    "select",
    _select,
    2,
    types(FLOATS, *INT8S, *INT16S, dtypes.bfloat16, *INT32S, *INT64S),
    constraints=(MODE_MATCHES,),
    price=FULL_RATE,
)
_OP = Operation("select", Kind.VECTOR, _select, _select_flow, price=FULL_RATE)
_BLIND_OP = Operation("select", Kind.VECTOR, _select, _blind_flow, price=FULL_RATE)


def _with_mask(
    sel_mask: Tensor,
    src0: Tensor,
    src1: Any,
    sel_mode: SelMode,
    count: Any = None,
    repeat_times: Any = None,
    repeat_params: Any = None,
    is_set_mask: bool = True,
    *,
    mask: Any = None,
) -> tuple[Any, ...]:
    extent = mask if count is None else count
    return sel_mask, src0, src1, sel_mode, extent, repeat_times, repeat_params, is_set_mask


def _scalar_in_register(
    sel_mask: Tensor, src0: Tensor, repeat_times: Any, repeat_params: Any
) -> tuple[Any, ...]:
    return sel_mask, src0, None, _SCALAR_MODE, None, repeat_times, repeat_params, False


def _mask_in_register(
    src0: Tensor, src1: Tensor, repeat_times: Any, repeat_params: Any, sel_mode: SelMode
) -> tuple[Any, ...]:
    return None, src0, src1, sel_mode, None, repeat_times, repeat_params, False


def _parse(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    form: Callable[..., tuple[Any, ...]] = _with_mask
    given = (*args, *kwargs.values())
    if len(given) <= 5 and any(isinstance(each, BinaryRepeatParams) for each in given):
        form = _mask_in_register if len(given) == 5 else _scalar_in_register
    try:
        return form(*args, **kwargs)
    except TypeError as error:
        raise TypeError(str(error).replace(f"{form.__name__}()", "select")) from None


@_SELECT.api
def select(dst: Tensor, *args: Any, **kwargs: Any) -> None:
    """Take each element from `src0` where its bit is 1, and from `src1` where it is 0.

    Call it as `select(dst, sel_mask, src0, src1, sel_mode, count)`, or with `mask`,
    `repeat_times` and `repeat_params` in place of the count. With `VSEL_CMPMASK_SPR` every
    repeat uses the first bits of `sel_mask` again; the other modes go on through it.

    Two forms obey the mask register and read the compare register.
    `select(dst, sel_mask, src0, repeat_times, repeat_params)` finds the scalar there, and
    `select(dst, src0, src1, repeat_times, repeat_params, sel_mode)` finds the bits or, with
    `VSEL_TENSOR_TENSOR_MODE`, their address.
    """
    core = _SELECT.api.enter()
    sel_mask, src0, src1, mode, extent, repeats, params, is_set_mask = _parse(args, kwargs)
    two = isinstance(src1, Tensor)
    tensors = (dst, src0, src1) if two else (dst, src0)
    if not (_SELECT.admits(core, tensors[:2]) and _SELECT.admits(core, tensors)):
        return
    if two == (expect(mode, SelMode, "sel_mode") is _SCALAR_MODE):
        MODE_MATCHES.broken(core, f"src1 is a {'tensor' if two else 'scalar'} with {mode.name}")
    strides = () if params is None else binary_strides(params)[: len(tensors)]
    span = _SELECT.span(core, tensors, extent, repeats, strides, is_set_mask)
    if span is None:
        return
    register = core.state(CompareRegister).bytes
    scalar: Late | None = None
    if src1 is None:
        scalar = partial(register.view(dst.dtype.numpy).__getitem__, 0)
    elif not two:
        scalar = element(src1, dst.dtype).copy
    if sel_mask is None and mode is not _FIXED_MODE:
        sel_mask = _addressed_by(core, register)
    lanes = _bit_of_each_lane(span, mode)
    op = _BLIND_OP if core.launch.spec.timing_only else _OP
    if sel_mask is None:
        _SELECT.issue(core, op, span, tensors, (scalar, register.copy, lanes), strides)
    elif rules.on_vector_core(core, ("sel_mask",), (sel_mask,)):
        rules.has_type(core, sel_mask, "sel_mask", *_MASK_TYPES)
        size = int(lanes.max()) // 8 + 1
        held = region(core, sel_mask, "sel_mask", size, dtype=dtypes.uint8.numpy)
        bits = partial(held.open, held.memory.data)
        _SELECT.issue(core, op, span, tensors, (scalar, bits, lanes), strides, held)


def _bit_of_each_lane(span: Span, mode: SelMode) -> Array:
    return positions(span) % span.width if mode is _FIXED_MODE else positions(span)


def _addressed_by(core: Core, register: Array) -> Tensor:
    await_addresses(core)
    return tensor_at(core, int(register.view(np.uint32)[0]), dtypes.uint8, "the compare register")
