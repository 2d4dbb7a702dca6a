"""select: takes each lane from one of two sources, by one bit."""

from collections.abc import Callable
from functools import partial
from typing import Any, SupportsFloat, SupportsIndex, overload

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.declarations import Rule
from ascendkit.isa.enums import SelMode
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp, cpp_enum
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.comparisons import REGISTER_KNOWN, CompareRegister
from ascendkit.isa.vector.cpp_forms import BINARY_TAIL, either_mask
from ascendkit.isa.vector.elementwise import Elementwise, element
from ascendkit.isa.vector.indirect import await_addresses, tensor_at
from ascendkit.isa.vector.masks import in_counter_mode
from ascendkit.isa.vector.params import BinaryRepeatParams, Mask, binary_strides, expect
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT32S, INT64S, types
from ascendkit.isa.vector.scalar_operands import CONFIG, placements, scalar_in
from ascendkit.isa.vector.spans import Span, positions
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Kind, Operation
from ascendkit.machine.memory import Array, Region

MODE_MATCHES = Rule(
    "`src1` must be a scalar with `VSEL_TENSOR_SCALAR_MODE`, and a tensor with the other modes",
    consequence="No instruction is issued, so the destination is never written",
    fix="use `VSEL_TENSOR_TENSOR_MODE` for two tensors",
)
ODD_REPEAT = Rule(
    "With 32-bit elements and an odd number of repeats from 3 up, a total in counter mode must "
    "fill the last repeat, and a scalar that comes first from a tensor needs equal repeat strides "
    "for both sources",
    consequence="The library takes repeats in pairs. It writes the one left over whole, and finds "
    "it by `src0`'s stride",
    fix="pass a count instead of a mask and strides",
    architectures=(ARCH_3510,),
    severity="warning",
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
    for mask_tags in others:  # A scalar's single tag is stretched over every lane.
        np.maximum(dst, mask_tags.take(lanes // 8, mode="clip").reshape(dst.shape), out=dst)


def _blind_flow(dst: Array, src0: Array, *rest: Any) -> None:
    """A timing-only run has no bits, so a lane is surely unwritten only if both sources are."""
    dst[...] = 0 if rest[-3] else np.minimum(src0, rest[0])


_SELECT = Elementwise(
    "select",
    "select",
    _select,
    2,
    types(FLOATS, *INT8S, *INT16S, dtypes.bfloat16, *INT32S, *INT64S),
    constraints=(MODE_MATCHES, rules.OWN_MASK, ODD_REPEAT, REGISTER_KNOWN),
    decided_by=rules.library_file("vec_cmpsel"),
    price=FULL_RATE,
)
_OP = Operation(
    "select", Kind.VECTOR, _select, _select_flow, price=FULL_RATE, flow_reads_values=True
)
_BLIND_OP = Operation("select", Kind.VECTOR, _select, _blind_flow, price=FULL_RATE)


def _with_mask(
    sel_mask: Tensor,
    src0: Tensor,
    src1: Tensor | SupportsFloat,
    sel_mode: SelMode,
    count: Mask | None = None,
    repeat_times: SupportsIndex | None = None,
    repeat_params: BinaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> tuple[Any, ...]:
    extent = mask if count is None else count
    return sel_mask, src0, src1, sel_mode, extent, repeat_times, repeat_params, is_set_mask


def _scalar_in_register(
    sel_mask: Tensor, src0: Tensor, repeat_times: SupportsIndex, repeat_params: BinaryRepeatParams
) -> tuple[Any, ...]:
    return sel_mask, src0, None, _SCALAR_MODE, None, repeat_times, repeat_params, False


def _mask_in_register(
    src0: Tensor,
    src1: Tensor,
    repeat_times: SupportsIndex,
    repeat_params: BinaryRepeatParams,
    sel_mode: SelMode,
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


@overload
def select(
    dst: Tensor,
    sel_mask: Tensor,
    src0: Tensor,
    src1: Tensor | SupportsFloat,
    sel_mode: SelMode,
    count: SupportsIndex,
) -> None: ...
@overload
def select(
    dst: Tensor,
    sel_mask: Tensor,
    src0: Tensor,
    src1: Tensor | SupportsFloat,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: SupportsIndex,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None: ...
@overload
def select(
    dst: Tensor,
    sel_mask: Tensor,
    src0: Tensor,
    repeat_times: SupportsIndex,
    repeat_params: BinaryRepeatParams,
) -> None: ...
@overload
def select(
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    repeat_times: SupportsIndex,
    repeat_params: BinaryRepeatParams,
    sel_mode: SelMode,
) -> None: ...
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
    _run(_SELECT.api.enter(), dst, *_parse(args, kwargs))


def _moved(dst: Tensor, sel_mask: Tensor, src0: Any, src1: Any, *call: Any, scalar_at: int) -> None:
    """On 3510 the scalar may come first, and from a tensor."""
    core = _SELECT.api.enter()
    src, scalar = (src0, src1) if scalar_at else (src1, src0)
    _run(core, dst, *_with_mask(sel_mask, src, scalar, *call), scalar_at=scalar_at)


def _run(
    core: Core,
    dst: Tensor,
    sel_mask: Tensor | None,
    src0: Tensor,
    src1: Any,
    mode: SelMode,
    extent: Mask | None,
    repeats: SupportsIndex | None,
    params: BinaryRepeatParams | None,
    is_set_mask: bool,
    *,
    scalar_at: int | None = None,
) -> None:
    held = isinstance(src1, Tensor) and scalar_at is not None and mode is _SCALAR_MODE
    two = isinstance(src1, Tensor) and not held
    tensors = (dst, src0, src1) if two else (dst, src0)
    if not (_SELECT.admits(core, tensors[:2]) and _SELECT.admits(core, tensors)):
        return
    if two == (expect(mode, SelMode, "sel_mode") is _SCALAR_MODE):
        MODE_MATCHES.broken(core, f"src1 is a {'tensor' if two else 'scalar'} with {mode.name}")
    if not is_set_mask and extent is not None and params is not None:
        rules.OWN_MASK.broken(core, "it is false")
        is_set_mask = True
    strides = () if params is None else binary_strides(params)
    strides = (*strides[:1], *strides[2:]) if scalar_at == 0 else strides[: len(tensors)]
    span = _SELECT.span(core, tensors, extent, repeats, strides, is_set_mask)
    if span is None:
        return
    if params is not None and extent is not None and mode is not _FIXED_MODE:
        _check_odd_repeat(core, span, params, held and scalar_at == 0)
    register = core.state(CompareRegister)
    # 2201 passes bits, scalar or address through the register, with a barrier after that.
    staged = sel_mask is not None and src1 is not None
    if not staged:
        register.check_known(core)
    elif staged := not core.architecture.vector.over_registers:
        register.overwritten = True
    scalar: Late | None = None
    controls: list[Region] = []
    if src1 is None:
        scalar = partial(register.bytes.view(dst.dtype.numpy).__getitem__, 0)
    elif held:
        if not (place := scalar_in(core, src1, src0, dst)):
            return
        scalar, controls = partial(place.open, place.memory.data), [place]
    elif not two:
        scalar = element(src1, dst.dtype).copy
    if sel_mask is None and mode is not _FIXED_MODE:
        sel_mask = _addressed_by(core, register.bytes)
    lanes = _bit_of_each_lane(span, mode)
    bits: Late = register.bytes.copy
    if sel_mask is not None:
        if not rules.on_vector_core(core, ("sel_mask",), (sel_mask,)):
            return
        rules.has_type(core, sel_mask, "sel_mask", *_MASK_TYPES)
        size = int(lanes.max()) // 8 + 1
        controls.append(region(core, sel_mask, "sel_mask", size, dtype=dtypes.uint8.numpy))
        bits = partial(_stored_bits, controls[-1], scalar_at == 0)
    if staged and mode is not _FIXED_MODE:
        core.barrier(Pipe.V)
    op = _BLIND_OP if core.launch.spec.timing_only else _OP
    _SELECT.issue(core, op, span, tensors, (scalar, bits, lanes), strides, *controls)
    if staged and two and not strides:
        core.barrier(Pipe.V)


def _check_odd_repeat(core: Core, span: Span, params: BinaryRepeatParams, first: bool) -> None:
    if span.width != 64 or span.repeats < 3 or not span.repeats % 2:
        return
    if not span.whole and in_counter_mode(core):
        ODD_REPEAT.broken(core, f"the total is {span.size}")
    elif first and params.src0_rep_stride != params.src1_rep_stride:
        ODD_REPEAT.broken(core, "the strides differ")


def _stored_bits(place: Region, inverted: bool) -> Array:
    bits = place.open(place.memory.data)
    return ~bits if inverted else bits


def _bit_of_each_lane(span: Span, mode: SelMode) -> Array:
    return positions(span) % span.width if mode is _FIXED_MODE else positions(span)


def _addressed_by(core: Core, register: Array) -> Tensor:
    await_addresses(core)
    return tensor_at(core, int(register.view(np.uint32)[0]), dtypes.uint8, "the compare register")


cpp_enum(SelMode, "enum class SELMODE : uint8_t")
_REPEATS = "uint8_t repeatTime, const BinaryRepeatParams& repeatParams"
for _src1 in ("Local<T>", "T"):
    _START = (
        f"void Select(Local<T> dst, Local<U> selMask, Local<T> src0, {_src1} src1, SELMODE selMode"
    )
    cpp(_SELECT.api, f"<T, U> {_START}, uint32_t count);")
    cpp(_SELECT.api, either_mask(f"<T, U, bool isSetMask = true> {_START}, {BINARY_TAIL});"))
cpp(
    _SELECT.api,
    f"""
    <T, SELMODE selMode> void Select(Local<T> dst, Local<T> src0, Local<T> src1, {_REPEATS})
        => (dst, src0, src1, repeatTime, repeatParams, selMode);
    <T, U> void Select(Local<T> dst, Local<U> selMask, Local<T> src0, {_REPEATS});
""",
)
for _switch, _tail, _arguments, _expand in (
    ("", "uint32_t count", "count", str),
    (
        "bool isSetMask = true, ",
        BINARY_TAIL,
        "mask, repeatTime, repeatParams, isSetMask",
        either_mask,
    ),
):
    _FORMS = placements(
        f"T1, {_switch}{CONFIG}, U",
        "Select(Local<U> dst, Local<T1> selMask",
        f"SELMODE selMode, {_tail}",
        f"dst, selMask, src0, src1, selMode, {_arguments}",
        plain_exists=True,
        point_is_plain=True,
    )
    cpp(_SELECT.api, _expand(_FORMS), moved=_moved)
