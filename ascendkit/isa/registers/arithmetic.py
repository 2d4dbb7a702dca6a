"""Arithmetic and logic on registers. What they compute is shared with the tensor instructions."""

from collections.abc import Callable, Collection
from enum import IntEnum
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.registers import FULL, HALF, QUARTER, Cost
from ascendkit.isa.declarations import Api, Constraint, Rule
from ascendkit.isa.dtypes import DataType, bfloat16, float16, int8, int16, int32, int64
from ascendkit.isa.registers import masks
from ascendkit.isa.registers.algorithms import EXP_APART, KEEPS_SUBNORMALS, routine_for
from ascendkit.isa.registers.declaring import (
    ANY,
    SCALAR_TYPE,
    ZEROING,
    ZEROING_ONLY,
    declare,
    emulated,
    instruction,
    merges,
    require,
    require_scalar,
)
from ascendkit.isa.registers.enums import MaskMergeMode
from ascendkit.isa.registers.forms import MASK, Form, Kernel, lanewise, typed
from ascendkit.isa.registers.function import running
from ascendkit.isa.registers.types import FLOATS, INTEGERS, NUMBERS, sized
from ascendkit.isa.scalar.control import FLOATS_OVERFLOW, INTEGERS_SATURATE, ControlRegister
from ascendkit.isa.vector import lanewise as lanes
from ascendkit.isa.vector.folds import as_bits
from ascendkit.isa.vector.lanewise import into
from ascendkit.isa.vector.precision import keeps_subnormals
from ascendkit.isa.vector.rules import INT32S, INT64S
from ascendkit.machine.memory import Array

FORWARD_SHIFT = Rule(
    "The distance must not be negative",
    consequence="The result is undefined",
    fix="use the opposite shift",
)

_SIGNED = (int8, int16, int32, int64, *FLOATS)
_PRODUCTS = sized(NUMBERS, 2, 4, 8)
_WITHOUT_BFLOAT16 = tuple(dtype for dtype in _PRODUCTS if dtype is not bfloat16)
_SATURATION_BITS = 1 << FLOATS_OVERFLOW | 1 << INTEGERS_SATURATE
_OPERANDS = {
    "": "U& srcReg",
    "register": "U& srcReg0, U& srcReg1",
    "distances": "U& srcReg0, V& srcReg1",
    "scalar": "U& srcReg, S scalarValue",
    "distance": "U& srcReg, S scalarValue",
}
_SENT = {
    "": "None, None, #srcReg",
    "register": "None, None, #srcReg0, #srcReg1",
    "distances": "`Type<typename V::ActualT>{}`, None, #srcReg0, #srcReg1",
    "scalar": "S, `::ascendkit::BitsAs<typename U::ActualT>(scalarValue)`, #srcReg",
    "distance": "S, `::ascendkit::BitsAs<int16_t>(scalarValue)`, #srcReg",
}
_SECOND_RULES = {"scalar": (SCALAR_TYPE,), "distance": (SCALAR_TYPE, FORWARD_SHIFT)}
_FILES = {"": "unary", "scalar": "binary_scalar", "distance": "binary_scalar"}


class _Routines(NamedTuple):
    """How many instructions the vendor's library spends where the hardware has none."""

    wide: int = 2
    """On a pair of 64-bit registers."""
    subnormal: int = 0
    """To keep subnormal numbers, in an instruction that otherwise flushes them."""
    exact: int = 0
    """To round correctly."""


def _elementwise(
    name: str,
    summary: str,
    kernel: Kernel,
    types: Collection[DataType],
    second: str = "",
    *,
    costs: tuple[Cost, Cost] = (FULL, FULL),
    routines: _Routines = _Routines(),  # noqa: B008
    accumulates: bool = False,
    may_merge: bool = False,
    overflows: bool = True,
    also: str = "",
    page: str = "arithmetic",
    file: str = "",
) -> Api:
    """`second` is the kind of its second operand, and `costs` are for floats and for integers."""
    constraints: tuple[Constraint, ...] = (ZEROING_ONLY, *_SECOND_RULES.get(second, ()))
    constraints += (KEEPS_SUBNORMALS,) * (name in ("div", "sqrt"))
    constraints += (EXP_APART,) * (name == "exp")
    source = f"vec_{file or _FILES.get(second, 'binary')}"
    api = instruction(name, page, source, types, constraints)

    @cache
    def form(
        dtype: DataType, width: int, mode: MaskMergeMode, algorithm: Any, other: Any, bits: int
    ) -> Form:
        require(dtype, types, width)
        merges(mode, may_merge)
        if second == "distances":
            require(other, sized(_SIGNED[:4], dtype.itemsize))
        elif other is not None:
            require_scalar(other, types if second == "scalar" else (int16,))
        compute, cost = kernel, emulated(costs[dtype.integral], dtype, width, routines.wide)
        if cost is QUARTER and dtype.itemsize == 2:
            cost = cost._replace(interval=2 * cost.interval)
        if routines.subnormal and not dtype.integral:
            if keeps_subnormals(algorithm):
                cost = FULL.times(routines.subnormal)
            else:
                compute = partial(lanes.flushing, compute)
                if "0ULP" in algorithm.name:
                    cost = FULL.times(routines.exact)
        if overflows and _saturating(dtype, bits):
            compute = partial(lanes.saturating, compute)
        operand = typed(dtype, width)
        count = 1 + (second in ("register", "distances")) + accumulates
        scalar = {"scalar": dtype.numpy, "distance": int16.numpy}.get(second)
        return lanewise(api, compute, (operand,), (operand,) * count, cost, scalar=scalar)

    def run(
        dtype: DataType,
        width: int,
        mode: MaskMergeMode,
        algorithm: IntEnum | None,
        precise: bool,
        dst: int,
        mask: int,
        other: DataType | None,
        scalar: int | None,
        *sources: int,
    ) -> None:
        core, function = running(api)
        bits = core.state(ControlRegister).value & _SATURATION_BITS
        if algorithm is not None and (algorithm or precise):
            algorithm = routine_for(core, dtype, algorithm, precise)
            if name == "exp" and dst == sources[0] and keeps_subnormals(algorithm):
                EXP_APART.broken(core, "they are one register")
        chosen = form(dtype, width, mode, algorithm, other, bits)
        if second == "distance" and scalar and scalar > int16.high:
            FORWARD_SHIFT.broken(core, f"it is {scalar - (1 << 16)}")
        if mode is MaskMergeMode.MERGING:
            function.record_merging(core, chosen, dst, (*sources, mask))
        else:
            sources += (dst, mask) if accumulates else (mask,)
            function.record(core, chosen, (dst,), sources, scalar)

    run.__doc__ = summary
    api(run)
    spelt = name.title().replace("_", "")
    head, mode = f"{ANY}, {ZEROING}, U", "mode, None, False"
    if routines.subnormal:
        head = f"{ANY}, auto mode = MaskMergeMode::ZEROING, U"
        fields = "MergeModeOf", f"AlgorithmOf<{spelt}Algo>", "IsPrecise"
        mode = ", ".join(f"`::ascendkit::{field}(mode)`" for field in fields)
    elif second == "distances":
        head = f"{ANY}, S = DefaultType, {ZEROING}, U, V"
    elif second in ("scalar", "distance"):
        head = f"{ANY}, S, {ZEROING}, U"
    declare(
        api,
        f"<{head}> void {spelt}(U& dstReg, {_OPERANDS[second]}, MaskReg& mask)"
        f" => (@U, {mode}, #dstReg, #mask, {_SENT[second]});",
        also=also,
    )
    return api


def _saturating(dtype: DataType, bits: int) -> bool:
    if dtype.integral:
        return dtype.itemsize < 8 and bool(bits >> INTEGERS_SATURATE & 1)
    return dtype is float16 and not bits >> FLOATS_OVERFLOW & 1


def _scaled_logarithm(function: np.ufunc) -> Kernel:
    def kernel(dst: Array, src: Array) -> None:
        dst[...] = function(src, dtype=np.float32)

    return kernel


def _extreme(function: np.ufunc, of_zeros: np.ufunc) -> Kernel:
    """-0 counts as less than +0."""

    def kernel(dst: Array, left: Array, right: Array) -> None:
        function(left, right, out=dst)
        of_zeros(as_bits(left), as_bits(right), out=as_bits(dst), where=left == right)

    return kernel


def _divide(dst: Array, dividend: Array, divisor: Array) -> None:
    lanes.divide(dst, dividend, divisor)
    if dst.dtype.kind in "iu":
        dst[divisor == 0] = ~dst.dtype.type(0)


_maximum = _extreme(np.maximum, np.bitwise_and)
_minimum = _extreme(np.minimum, np.bitwise_or)
_SLOW_INTEGERS = FULL, HALF
_TRANSCENDENTAL = QUARTER, HALF
_sum = partial(_elementwise, costs=_SLOW_INTEGERS)
_product = partial(_sum, routines=_Routines(4))
_exact = partial(_elementwise, overflows=False)

_exact("abs", "`dst = abs(src)`.", into(np.abs), _SIGNED, costs=_SLOW_INTEGERS)
_exact("neg", "`dst = -src`.", into(np.negative), _SIGNED, costs=_SLOW_INTEGERS)
_exact("relu", "`dst = max(src, 0)`.", lanes.relu, (int32, int64, *FLOATS))
for _name, _summary, _kernel, _count in (
    ("exp", "`dst = e ** src`.", into(np.exp), 10),
    ("sqrt", "`dst = src ** 0.5`.", into(np.sqrt), 26),
    ("ln", "The natural logarithm.", into(np.log), 13),
    ("log", "The natural logarithm, as `Ln`.", into(np.log), 13),
    ("log2", "The logarithm to base 2.", _scaled_logarithm(np.log2), 16),
    ("log10", "The logarithm to base 10.", _scaled_logarithm(np.log10), 16),
):
    _routines = _Routines(subnormal=_count)
    _elementwise(_name, _summary, _kernel, FLOATS, costs=_TRANSCENDENTAL, routines=_routines)

_ADD = _sum("add", "`dst = src0 + src1`.", into(np.add), NUMBERS, "register", may_merge=True)
_SUB = _sum("sub", "`dst = src0 - src1`.", into(np.subtract), NUMBERS, "register")
_product("mul", "`dst = src0 * src1`.", into(np.multiply), _PRODUCTS, "register")
_elementwise(
    "div",
    "`dst = src0 / src1`. Integer quotients are truncated, and one by zero has every bit set.",
    _divide,
    _WITHOUT_BFLOAT16,
    "register",
    costs=_TRANSCENDENTAL,
    routines=_Routines(wide=127, subnormal=99, exact=39),
)
_exact("max", "`dst = max(src0, src1)`.", _maximum, NUMBERS, "register", may_merge=True)
_exact("min", "`dst = min(src0, src1)`.", _minimum, NUMBERS, "register", may_merge=True)
_sum("prelu", "`dst = src0 if src0 > 0 else src0 * src1`.", lanes.leaky_relu, FLOATS, "register")
_sum(
    "abs_sub",
    "`dst = abs(src0 - src1)`.",
    lanes.abs_sub,
    (*FLOATS, int64),
    "register",
    also="FusedAbsSub",
    file="fused",
)
_product(
    "mul_add_dst",
    "`dst = src0 * src1 + dst`, rounded once.",
    lanes.multiply_add,
    _PRODUCTS,
    "register",
    accumulates=True,
    also="Mula",
)
_product(
    "mul_dst_add",
    "`dst = dst * src0 + src1`, rounded once.",
    lanes.scale_dst,
    (*FLOATS, bfloat16),
    "register",
    accumulates=True,
    also="FusedMulDstAdd",
    file="fused",
)

_sum("adds", "`dst = src + scalar`.", into(np.add), NUMBERS, "scalar")
_product("muls", "`dst = src * scalar`.", into(np.multiply), _WITHOUT_BFLOAT16, "scalar")
_exact("maxs", "`dst = max(src, scalar)`.", _maximum, NUMBERS, "scalar")
_exact("mins", "`dst = min(src, scalar)`.", _minimum, NUMBERS, "scalar")
_sum("leaky_relu", "`dst = src if src > 0 else src * scalar`.", lanes.leaky_relu, FLOATS, "scalar")
_product(
    "axpy",
    "`dst = scalar * src + dst`, rounded once.",
    lanes.axpy,
    (*FLOATS, *INT64S),
    "scalar",
    accumulates=True,
    file="ternary_scalar",
)

_logic = partial(_exact, page="logic")
_api = _logic("not", "Invert every bit, of a register or a mask.", lanes.invert, INTEGERS + FLOATS)
masks.declare_logic(_api, "Not", np.logical_not, 1)
for _name, _test in (("and", np.bitwise_and), ("or", np.bitwise_or), ("xor", np.bitwise_xor)):
    _summary = f"Bitwise {_name}, of two registers or two masks."
    _api = _logic(_name, _summary, into(_test), INTEGERS, "register")
    masks.declare_logic(_api, _name.title(), _test, 2)
_shift = partial(_logic, routines=_Routines(12))
for _name, _summary, _kernel in (
    ("shift_left", "Shift left by {}. A signed lane keeps its sign bit.", lanes.shift_left),
    ("shift_right", "Shift right by {}. A signed lane fills with its sign.", lanes.shift_right),
):
    _shift(_name, _summary.format("each lane of `src1`"), _kernel, INTEGERS, "distances")
    _shift(f"{_name}s", _summary.format("a scalar"), _kernel, INTEGERS, "distance")


_MULL = instruction("mull", "arithmetic", "vec_binary", INT32S)
_ADD_C = instruction("add_c", "arithmetic", "vec_binary", INT32S)
_SUB_C = instruction("sub_c", "arithmetic", "vec_binary", INT32S)


@cache
def _wide_product(dtype: DataType) -> Form:
    require(dtype, INT32S)
    pair = (typed(dtype),) * 2
    return lanewise(_MULL, lanes.wide_product, pair, pair, HALF)


@_MULL
def mull(dtype: DataType, width: int, low: int, high: int, *sources: int) -> None:
    """The 64-bit product of two 32-bit lanes, as its low and its high half."""
    core, function = running(_MULL)
    function.record(core, _wide_product(dtype), (low, high), sources)


def _carrying(api: Api, subtracts: bool, carries_in: bool) -> Callable[..., None]:
    def kernel(carry: Array, dst: Array, left: Array, right: Array, given: Any = subtracts) -> None:
        total = left.astype(np.uint64) + (~right if subtracts else right) + given
        dst[...], carry[...] = total, total >> np.uint64(32)

    word = typed(DataType("uint32"))
    form = lanewise(api, kernel, (MASK, word), (word, word, *[MASK] * carries_in), HALF)

    def run(dtype: DataType, width: int, carry: int, dst: int, *sources: int) -> None:
        core, function = running(api)
        require(dtype, INT32S)
        function.record(core, form, (carry, dst), sources)

    run.__doc__ = f"`dst = src0 + {'~' * subtracts}src1 + carrySrc`, and a mask of carries."
    return run


declare(
    _MULL,
    f"""<{ANY}, U> void Mull(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, MaskReg& mask)
        => (@U, #dstReg0, #dstReg1, #srcReg0, #srcReg1, #mask);""",
)
for _plain, _chained, _name in ((_ADD, _ADD_C, "Add"), (_SUB, _SUB_C, "Sub")):
    _chained(_carrying(_chained, _plain is _SUB, carries_in=True))
    declare(
        _plain,
        f"""<{ANY}, U> void {_name}(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1,
            MaskReg& mask) => carrying(@U, #carry, #dstReg, #srcReg0, #srcReg1, #mask);""",
        also=f"{_name}CarryOut",
        carrying=_carrying(_plain, _plain is _SUB, carries_in=False),
    )
    declare(
        _chained,
        f"""<{ANY}, U> void {_name}C(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1,
            MaskReg& carrySrc, MaskReg& mask)
            => (@U, #carry, #dstReg, #srcReg0, #srcReg1, #carrySrc, #mask);""",
        also=f"{_name}CarryOuts",
    )
