"""The elementwise instructions and forms that only C++ has. Most exist only on 3510."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.throughput import DIVIDER, FULL_RATE, VectorRate
from ascendkit.isa.declarations import APIS, Rule
from ascendkit.isa.dtypes import bfloat16, float16, float32, int8, int16, int32, int64
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import arithmetic, lanewise, rules
from ascendkit.isa.vector.cpp_forms import UNARY_TAIL, camel, either_mask
from ascendkit.isa.vector.elementwise import Elementwise
from ascendkit.isa.vector.families import binary, unary
from ascendkit.isa.vector.lanewise import Compute, into
from ascendkit.isa.vector.params import Mask, UnaryRepeatParams, unary_strides
from ascendkit.isa.vector.rounding import converted
from ascendkit.isa.vector.rules import FLOATS, INT16S, INT64S, NUMBERS, only_3510
from ascendkit.isa.vector.scalar_operands import CONFIG, declare_placements, mover, placements
from ascendkit.machine.memory import Array

_PAGE = "further_arithmetic"
_WHOLE_MODES = (
    *(RoundMode.CAST_RINT, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL),
    *(RoundMode.CAST_ROUND, RoundMode.CAST_TRUNC),
)

WHOLE_MODE = Rule(
    "The mode must be `CAST_RINT`, `CAST_FLOOR`, `CAST_CEIL`, `CAST_ROUND` or `CAST_TRUNC`",
    consequence="The kernel does not compile",
    architectures=(ARCH_3510,),
)


def _on_3510(file: str, migration: str, price: VectorRate = FULL_RATE) -> dict[str, Any]:
    decided_by = rules.library_file(file, ARCH_3510)
    return {"decided_by": decided_by, "migration": migration, "price": price}


neg = unary(
    "neg",
    into(np.negative),
    only_3510(int8, *NUMBERS, int64),
    "Negate each element: `dst = -src`.",
    count_only=True,
    page=_PAGE,
    **_on_3510("vec_unary", "use @muls with -1"),
)
prelu = binary(
    "prelu",
    lanewise.leaky_relu,
    only_3510(*FLOATS),
    "Scale each negative element by its own slope: `dst = src0 * src1 if src0 < 0 else src0`.",
    count_only=True,
    overflows=True,
    page=_PAGE,
    **_on_3510("vec_binary_continuous", "use @mul, @compare_scalar and @select"),
)
abs_sub = binary(
    "abs_sub",
    lanewise.abs_sub,
    only_3510(*FLOATS),
    "The distance between two tensors: `dst = abs(src0 - src1)`.",
    cpp_names=("AbsSub", "FusedAbsSub"),
    count_only=True,
    overflows=True,
    page=_PAGE,
    **_on_3510("vec_binary_continuous", "use @sub and @abs"),
)
exp_sub = binary(
    "exp_sub",
    lanewise.exp_sub,
    only_3510(float32),
    "The exponential of a difference, in float32: `dst = e ** (src0 - src1)`.",
    cpp_names=("ExpSub", "FusedExpSub"),
    count_only=True,
    conversions={ARCH_3510: ((float16, float32),)},
    page=_PAGE,
    **_on_3510("vec_binary_continuous", "use @sub and @exp", DIVIDER),
)


def _with_movable_scalar(
    name: str, compute: Compute, types: rules.Types, doc: str, **traits: Any
) -> None:
    kind = Elementwise(name, _PAGE, compute, 1, types, **traits)
    declare_placements(kind, camel(name), plain_exists=False)
    rules.publish(kind.api, mover(kind), doc)


_SCALARS = "vec_binary_scalar"
_with_movable_scalar(
    "subs",
    into(np.subtract),
    only_3510(*NUMBERS, bfloat16, *INT64S),
    "Subtract, where either source is a scalar: `dst = src0 - src1`.",
    overflows=True,
    **_on_3510(_SCALARS, "use @adds with the negated scalar"),
)
_with_movable_scalar(
    "divs",
    lanewise.divide,
    only_3510(*FLOATS, *INT64S),
    "Divide, where either source is a scalar: `dst = src0 / src1`.",
    overflows=True,
    flushes=True,
    **_on_3510(_SCALARS, "use @duplicate and @div", DIVIDER),
)
for _name, _sign, _function in (("and", "&", np.bitwise_and), ("or", "|", np.bitwise_or)):
    _with_movable_scalar(
        f"{_name}s",
        into(_function),
        only_3510(*INT16S, *INT64S),
        f"Combine bits, where either source is a scalar: `dst = src0 {_sign} src1`.",
        **_on_3510(_SCALARS, f"use @duplicate and @bitwise_{_name}"),
    )


def _muls_cast(dst: Array, left: Array, right: Array) -> None:
    dst[...] = converted(left * right, dst.dtype, RoundMode.CAST_ROUND, saturating=False)


_MULS_CAST = Elementwise(
    "muls_cast",
    _PAGE,
    _muls_cast,
    1,
    conversions={ARCH_3510: ((float32, float16),)},
    overflows=True,
    **_on_3510(_SCALARS, "use @muls and @cast"),
)
rules.publish(
    _MULS_CAST.api,
    mover(_MULS_CAST),
    "Multiply float32, where either source is a scalar, and round to float16 by `CAST_ROUND`.",
)
for _name in ("MulsCast", "FusedMulsCast"):
    _FORMS = placements(
        f"T1 = BinaryDefaultType, {CONFIG}, D, U",
        f"{_name}(Local<D> dst",
        "uint32_t count",
        "dst, src0, src1, count",
        plain_exists=False,
    )
    cpp(_MULS_CAST.api, _FORMS, moved=_MULS_CAST.api.target)


def _to_whole(dst: Array, src: Array, mode: RoundMode) -> None:
    dst[...] = converted(src.astype(np.float32), float32.numpy, mode)


_TRUNCATE = Elementwise(
    "truncate",
    _PAGE,
    _to_whole,
    1,
    only_3510(*FLOATS, bfloat16),
    constraints=(WHOLE_MODE,),
    **_on_3510("vec_vconv", "use @cast from float32 to float32"),
)


@_TRUNCATE.api
def truncate(dst: Tensor, src: Tensor, count: int, round_mode: RoundMode) -> None:
    """Round each element to a whole number of its own type."""
    core = _TRUNCATE.api.enter()
    known = round_mode in _WHOLE_MODES or WHOLE_MODE.broken(core, f"got {round_mode.name}")
    if _TRUNCATE.admits(core, (dst, src)) and known:
        _TRUNCATE.run(core, (dst, src), (round_mode,), count)


cpp(
    _TRUNCATE.api,
    "<T, RoundMode roundMode> void Truncate(Local<T> dst, Local<T> src, uint32_t count);",
)


def _shift_by_tensor(name: str, compute: Compute) -> Callable[..., None]:
    kind = Elementwise(
        f"{name}_by_tensor",
        _PAGE,
        lambda dst, src, distance: compute(dst, src, distance.view(f"u{distance.itemsize}")),
        2,
        only_3510(*APIS[name].dtypes[ARCH_3510]),
        **_on_3510("vec_binary_continuous", "shift by a scalar"),
    )

    def call(dst: Tensor, src0: Tensor, src1: LocalTensor, count: int) -> None:
        core = kind.api.enter()
        signed = [
            each for each in (int8, int16, int32, int64) if each.itemsize == src0.dtype.itemsize
        ]
        if rules.has_type(core, src1, "src1", *signed):
            tensors = dst, src0, src1.reinterpret_cast(src0.dtype)
            if kind.admits(core, tensors):
                kind.run(core, tensors, (), count)

    operands = "Local<T> dst, Local<T> src0, Local<U> src1, int32_t count"
    cpp(kind.api, f"<T, U> void {camel(name)}({operands});")
    doc = f"`{name}`, with a distance for each element in a signed tensor of the same width."
    return rules.publish(kind.api, call, doc)


shift_left_by_tensor = _shift_by_tensor("shift_left", lanewise.shift_left)
shift_right_by_tensor = _shift_by_tensor("shift_right", lanewise.shift_right)

_ROUNDING = Elementwise(
    "shift_right_rounding",
    _PAGE,
    lanewise.shift_right_rounding,
    1,
    {ARCH_2201: (int16, int32)},
    price=FULL_RATE,
    constraints=APIS["shift_right"].constraints[:2],
    migration="add half of the divisor with @adds before the shift",
    decided_by=rules.library_file(_SCALARS),
)


@_ROUNDING.api
def shift_right_rounding(
    dst: Tensor,
    src: Tensor,
    scalar: int,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    round_en: bool,
    is_set_mask: bool,
) -> None:
    """`shift_right` with `round_en`, which adds the last bit that leaves a signed element."""
    if not (round_en and src.dtype.is_signed()):
        arithmetic.shift_right(dst, src, scalar, mask, repeat_times, repeat_params, is_set_mask)
        return
    core, strides = _ROUNDING.api.enter(), unary_strides(repeat_params)
    if _ROUNDING.admits(core, (dst, src)) and arithmetic.shift_fits(core, scalar, src.dtype):
        _ROUNDING.run(core, (dst, src), (scalar,), mask, repeat_times, strides, is_set_mask)


cpp(
    _ROUNDING.api,
    either_mask(f"""<T, bool isSetMask = true> void ShiftRight(
        Local<T> dst, Local<T> src, T scalarValue, {UNARY_TAIL}, bool roundEn);"""),
)
