"""The elementwise mathematical functions.

They are built from basic instructions by the model's own formulas, so their last bits and their
modelled time are not those of the vendor's library.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import SupportsIndex

import numpy as np

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES
from ascendkit.isa.declarations import Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import bfloat16, float16, float32, int32, int64
from ascendkit.isa.memory.operands import region
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp_text
from ascendkit.isa.vector import arithmetic, rules
from ascendkit.isa.vector.indirect import contents
from ascendkit.isa.vector.rules import INT8S, INT16S, types
from ascendkit.library.bindings import choices, config, host, includes, overloads
from ascendkit.library.calls import (
    DESTINATION_APART,
    FLOATS,
    Call,
    Number,
    Refused,
    Types,
    library_api,
    only_3510,
)
from ascendkit.library.evaluation import elementwise
from ascendkit.library.expressions import Formula, Lanes
from ascendkit.library.mathematics import formulas
from ascendkit.library.mathematics.family import RULES, Copies, Unary, evaluate, start
from ascendkit.library.scratch import Need, exactly, in_registers

_LARGEST = 65504
MODERATE_SIZE = Rule(
    f"For the sine, cosine, tangent, `asinh` and `acosh`, no element should be beyond ±{_LARGEST}",
    consequence="The result is not valid. `RADIAN_REDUCTION` lifts the limit on the device, but "
    "is not modelled",
    fix="reduce the angles, or clamp the elements, first",
    severity="warning",
)
_LIMITED = ("acosh", "asinh", "cos", "sin", "tan")
_ALGORITHMS = {
    "Atan": ("defaultAtanConfig", "TAYLOR_EXPANSION POLYNOMIAL_APPROXIMATION"),
    "Cos": ("defaultCosConfig", "POLYNOMIAL_APPROXIMATION RADIAN_REDUCTION"),
    "Erf": ("defaultErfConfig", "PADE_APPROXIMATION SUBSECTION_POLYNOMIAL_APPROXIMATION"),
    "Power": ("defaultPowerConfig", "INTRINSIC DOUBLE_FLOAT_TECH"),
    "Sin": ("defaultSinConfig", "POLYNOMIAL_APPROXIMATION RADIAN_REDUCTION"),
    "Tanh": ("DEFAULT_TANH_CONFIG", "INTRINSIC SUBSECTION_COMPENSATION"),
}
"""The vendor's choices between speed and precision. The model has one formula for each."""
for _name, (_default, _members) in _ALGORITHMS.items():
    choices(f"{_name}Algo", _members)
    config(f"{_name}Config", f"{_name}Algo algo = {_name}Algo::{_members.split()[0]};", _default)


def _head(name: str) -> str:
    chosen = f", const {name}Config& config = {_ALGORITHMS[name][0]}" if name in _ALGORITHMS else ""
    return f"<T, REUSE{chosen}>"


def _check_size(call: Call, src: LocalTensor, count: int) -> None:
    values = contents(call.core, region(call.core, src, "src", count))
    if values is not None and (large := np.flatnonzero(abs(values) > _LARGEST)).size:
        MODERATE_SIZE.broken(call.core, f"element {large[0]} is {values.flat[large[0]]:g}")


def _precisely(chosen: int, dst: LocalTensor, temp_buffer: LocalTensor | None) -> None:
    """In registers, only a function's precise algorithm works in scratch space, in rounds."""
    if chosen and in_registers():
        with suppress(Refused):
            Call(dst=dst).claim(temp_buffer, exactly(3 * BLOCK_BYTES), spread=True)


def _function(
    formula: Formula,
    result: str,
    copies: Copies,
    *,
    dtypes: Types = FLOATS,
    in_place: bool = False,
    folder: str = "",
) -> Unary:
    name = formula.__name__
    stem = folder or name

    @library_api(
        name,
        "math",
        f"math/{stem}/{stem}_common_impl.h",
        dtypes,
        (*RULES, MODERATE_SIZE) if name in _LIMITED else RULES,
        doc=f"Store {result}, for `count` elements or all of `src`.",
    )
    def function(
        dst: LocalTensor,
        src: LocalTensor,
        count: SupportsIndex | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        call, elements = start(dst, (src,), count, overlap=None if in_place else DESTINATION_APART)
        if name in _LIMITED:
            _check_size(call, src, elements)
        chosen = _integer_sign if dst.dtype.integral else formula
        copies.run(call, chosen, dst, elements, (src,), temp_buffer, is_reuse_source)

    title = name.title()
    after = " or precisely(config.algo, dst, sharedTmpBuffer)" * (name in ("sin", "cos"))
    overloads(
        function,
        f"""{_head(title)} void {title}(Local<T> dst, Local<T> src, TMP?, COUNT?)
            => target(dst, src, calCount, sharedTmpBuffer, isReuseSource){after};""",
        precisely=_precisely,
    )
    copies.declare(f"Get{title}MaxMinTmpSize", platform=name == "round")
    includes("math", stem)
    return function


def _integer_sign(x: Lanes) -> Lanes:
    return x.at_most(1).at_least(-1)


def _as_floats(count: int, _: int) -> int:
    return count * float32.itemsize


def _digamma_spills(count: int, size: int) -> int:
    return 4 * max(count * size, REPEAT_BYTES) if size == float16.itemsize else 0


acos = _function(formulas.acos, "the inverse cosine", Copies(6, 2))
acosh = _function(formulas.acosh, "the inverse hyperbolic cosine", Copies(2, 1))
asin = _function(formulas.asin, "the inverse sine", Copies(6, 2))
asinh = _function(formulas.asinh, "the inverse hyperbolic sine", Copies(3, 3))
atan = _function(formulas.atan, "the inverse tangent", Copies(12, 5))
atanh = _function(formulas.atanh, "the inverse hyperbolic tangent", Copies(4, 1))
ceil = _function(formulas.ceil, "the whole number at or above each element", Copies(2, 1))
cos = _function(formulas.cos, "the cosine", Copies(8, 3, 2))
cosh = _function(formulas.cosh, "the hyperbolic cosine", Copies(6, 2))
digamma = _function(
    formulas.digamma, "the derivative of `lgamma`", Copies(16, 7, 6, _digamma_spills)
)
erf = _function(formulas.erf, "the error function", Copies(8, 3))
erfc = _function(formulas.erfc, "the complementary error function", Copies(16, 7))
floor = _function(formulas.floor, "the whole number at or below each element", Copies(2, 0))
frac = _function(formulas.frac, "the fractional part, with the element's sign", Copies(4, 0))
lgamma = _function(
    formulas.lgamma, "the logarithm of the gamma function's size", Copies(26, 8, 7, _as_floats)
)
log = _function(formulas.log, "the natural logarithm", Copies())
log2 = _function(formulas.log2, "the logarithm to base 2", Copies(1, 0), folder="log")
log10 = _function(formulas.log10, "the logarithm to base 10", Copies(), folder="log")
round = _function(
    formulas.round,
    "the nearest whole number, with ties to even",
    Copies(1, 0, spilled=lambda *_: 0),
    in_place=True,
)
sign = _function(
    formulas.sign,
    "-1, 0 or 1 by each element's sign, and 0 for NaN",
    Copies(3, 3),
    dtypes=types(rules.FLOATS, int64),
)
sin = _function(formulas.sin, "the sine", Copies(8, 3, 2))
sinh = _function(formulas.sinh, "the hyperbolic sine", Copies(4, 1))
tan = _function(formulas.tan, "the tangent", Copies(10, 4))
tanh = _function(formulas.tanh, "the hyperbolic tangent", Copies(4, 1))
trunc = _function(formulas.trunc, "the whole part", Copies(2, 1), in_place=True)

_AXPY, _XOR, _FMOD = Copies(4, 0), Copies(1, 1), Copies(8, 1)


def _exp_copies(size: int) -> Copies:
    """The series works in float32, whatever the source."""
    return Copies(wide=3, reused=2) if size == float32.itemsize else Copies(wide=4)


@library_api("exp", "math", "math/exp/exp_common_impl.h", FLOATS, RULES)
def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: SupportsIndex,
    taylor_expand_level: int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Store the exponential. Unless `taylor_expand_level` is 0, that of the fractional part is a
    Taylor series of that degree."""
    call, elements = start(dst, (src,), count)
    if not taylor_expand_level:
        elementwise(call, formulas.exp, dst, elements, src)
        return
    copies = _exp_copies(dst.dtype.itemsize)
    if in_registers():  # It keeps only the series' coefficients there.
        call.claim(temp_buffer, exactly(REPEAT_BYTES), elements)
    else:
        need = copies.used(elements, float32.itemsize, is_reuse_source)
        call.claim(temp_buffer, need, elements, spread=True)
    elementwise(call, formulas.exp_by_series, dst, elements, src, taylor_expand_level)
    if is_reuse_source and copies.reused and not in_registers():
        call.spoil("src", elements)


def _power_need(count: int, tensors: bool, integral: bool, size: int) -> Need:
    if in_registers():
        return exactly(0 if integral else 3 * float32.itemsize * count)
    if integral:
        return Copies(wide=7 - tensors).need([count], size)
    copies, unit = (5 - tensors, REPEAT_BYTES) if size == 4 else (14, REPEAT_BYTES // 2)
    return Need(copies * unit + REPEAT_BYTES, copies * max(count * size, unit) + REPEAT_BYTES)


def _power_need_of(base: Sequence[int], exponent: Sequence[int], integral: bool, size: int) -> Need:
    counts = math.prod(base), math.prod(exponent)
    return _power_need(max(counts), min(counts) > 1, integral, size)


def _power(base: Lanes | float, exponent: Lanes | float) -> Lanes:
    tensor = base if isinstance(base, Lanes) else exponent
    assert isinstance(tensor, Lanes)
    formula = formulas.integer_power if tensor.dtype.integral else formulas.power
    return formula(tensor.like(base), tensor.like(exponent))


@library_api(
    "power",
    "math",
    "math/power/power_common_impl.h",
    types((*rules.FLOATS, int32), bfloat16, *INT8S, *INT16S),
    RULES,
)
def power(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: SupportsIndex | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Store `src0 ** src1`, for `count` elements or all of `src0`. Only int32 of the integer
    types is modelled."""
    call, elements = start(dst, (src0, src1), count)
    dtype = dst.dtype
    if dtype.integral and dtype is not int32:
        not_modelled(call.core, f"a power of {dtype}", fix="cast to int32")
    if not in_registers():
        tensors = isinstance(src0, LocalTensor) and isinstance(src1, LocalTensor)
        need = _power_need(elements, tensors, dtype.integral, dtype.itemsize)
        call.claim(temp_buffer, need, elements, spread=True)
    elementwise(call, _power, dst, elements, src0, src1, widen=not dtype.integral)


@library_api("axpy", "math", "math/axpy/axpy_common_impl.h", FLOATS, RULES)
def axpy(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Number,
    count: SupportsIndex | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Accumulate `dst = scalar * src + dst`, for `count` elements or all of `src`."""
    call = Call(dst=dst, src=src)
    elements = call.count(count, src)
    call.apart(elements)
    call.claim(temp_buffer, _AXPY.used(elements, dst.dtype.itemsize), elements)
    call.step(arithmetic.axpy, dst, src, scalar, elements)


@library_api("xor", "math", "math/xor/xor_common_impl.h", everywhere(*INT16S), RULES)
def xor(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: SupportsIndex | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Store `src0 ^ src1`, for `count` elements or all of `src0`."""
    evaluate(Lanes.__xor__, _XOR, dst, (src0, src1), count, temp_buffer)


@library_api("fmod", "math", "math/fmod/fmod_common_impl.h", FLOATS, RULES)
def fmod(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """Store the remainder of `src0 / src1`, which has the sign of `src0`."""
    evaluate(formulas.fmod, _FMOD, dst, (src0, src1), count, temp_buffer)


_FLOATS_3510 = only_3510(*rules.FLOATS)


@library_api(
    "hypot", "math", "math/hypot/hypot_common_impl.h", only_3510(*rules.FLOATS, bfloat16), RULES
)
def hypot(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int | None = None) -> None:
    """Store `sqrt(src0 ** 2 + src1 ** 2)`, without overflowing on the way."""
    evaluate(formulas.hypot, Copies(), dst, (src0, src1), count)


@library_api("rint", "math", "math/rint/rint_common_impl.h", _FLOATS_3510, RULES)
def rint(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    """Store the nearest whole number, with ties to even."""
    evaluate(formulas.round, Copies(), dst, (src,), count)


def _fused(left: Lanes, right: Lanes, addend: Lanes) -> Lanes:
    return addend.plus_product(left, right)


@library_api("fma", "math", "math/fma/fma_common_impl.h", _FLOATS_3510, RULES)
def fma(
    dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, src2: LocalTensor, count: int
) -> None:
    """Store `src0 * src1 + src2`, without rounding the product."""
    evaluate(_fused, Copies(), dst, (src0, src1, src2), count)


def _sine_and_cosine(x: Lanes) -> tuple[Lanes, Lanes]:
    return formulas.sin(x), formulas.cos(x)


_RADIAN_REDUCTION = Copies(spilled=lambda count, _: 8 * round_up(count, 32) + 32)


@library_api(
    "sin_cos", "math", "math/sincos/sincos_3510_impl.h", _FLOATS_3510, (*RULES, MODERATE_SIZE)
)
def sin_cos(
    dst: LocalTensor,
    dst1: LocalTensor,
    src: LocalTensor,
    count: int,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store the sine in `dst` and the cosine in `dst1`."""
    call, count = start(dst, (src,), count)
    _check_size(call, src, count)
    call.claim(temp_buffer, _RADIAN_REDUCTION.used(count, dst.dtype.itemsize), count)
    elementwise(call, _sine_and_cosine, (dst, dst1), count, src)


overloads(
    exp,
    """<T, uint8_t taylorExpandLevel, REUSE> void Exp(Local<T> dst, Local<T> src, TMP?,
        uint32_t count) => (dst, src, count, taylorExpandLevel, sharedTmpBuffer, isReuseSource);""",
)
host(
    lambda shape, size, reuse: _exp_copies(size).need(shape, float32.itemsize, reuse),
    """bool GetExpMaxMinTmpSize(Shape srcShape, uint32_t typeSize, bool isReuseSource, LIMITS)
        => LIMITS(target(srcShape, typeSize, isReuseSource));""",
)
for _operands in ("Local<T> src0, Local<T> src1", "Local<T> src0, T src1", "T src0, Local<T> src1"):
    overloads(
        power,
        f"""{_head("Power")} void Power(Local<T> dst, {_operands}, TMP?, COUNT?)
            => target(dst, src0, src1, calCount, sharedTmpBuffer, isReuseSource)
            or precisely(config.algo, dst, sharedTmpBuffer);""",
        precisely=_precisely,
    )
host(
    _power_need_of,
    """void GetPowerMaxMinTmpSize(Shape srcShape1, Shape srcShape2, bool typeIsInt,
        uint32_t typeSize, bool isReuseSource, LIMITS)
        => LIMITS(target(srcShape1, srcShape2, typeIsInt, typeSize));""",
)
overloads(
    axpy,
    """<T, U, REUSE> void Axpy(Local<T> dst, Local<U> src, U scalarValue,
        Local<uint8_t> sharedTmpBuffer, uint32_t calCount)
        => (dst, src, scalarValue, calCount, sharedTmpBuffer);""",
)
_TWO = "Local<T> dst, Local<T> src0, Local<T> src1"
_CALL = "(dst, src0, src1, calCount, sharedTmpBuffer)"
overloads(xor, f"<T, REUSE> void Xor({_TWO}, TMP?, COUNT?) => {_CALL};")
cpp_text("constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;", early=True)
choices("FmodAlgo", "NORMAL ITERATION_COMPENSATION")
config(
    "FmodConfig",
    "FmodAlgo algo = FmodAlgo::NORMAL; uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;",
    "DEFAULT_FMOD_CONFIG",
)
overloads(
    fmod,
    f"""<T, REUSE, const FmodConfig& config = DEFAULT_FMOD_CONFIG>
        void Fmod({_TWO}, TMP?, COUNT?) => {_CALL};""",
)
overloads(hypot, f"<T, REUSE> void Hypot({_TWO}, TMP?, COUNT?) => (dst, src0, src1, calCount);")
for _api, _name, _signature in (
    (rint, "Rint", "(Local<T> dst, Local<T> src, TMP?, uint32_t count) => (dst, src, count)"),
    (
        fma,
        "Fma",
        f"({_TWO}, Local<T> src2, TMP?, uint32_t count) => (dst, src0, src1, src2, count)",
    ),
    (
        sin_cos,
        "SinCos",
        """(Local<T> dst0, Local<T> dst1, Local<T> src, TMP?, uint32_t count)
            => (dst0, dst1, src, count, sharedTmpBuffer)""",
    ),
):
    _default = f"DEFAULT_{_name.upper()}_CONFIG"
    config(f"{_name}Config", "bool isReuseSource;", _default)
    overloads(_api, f"<const {_name}Config& config = {_default}, T> void {_name}{_signature};")
for _name, _copies in {"Axpy": _AXPY, "Xor": _XOR, "Fmod": _FMOD, "Hypot": Copies()}.items():
    _copies.declare(f"Get{_name}MaxMinTmpSize")
for _name, _copies in {"Rint": Copies(), "Fma": Copies(), "SinCos": _RADIAN_REDUCTION}.items():
    _copies.declare(f"Get{_name}MaxMinTmpSize", platform=True)
for _name in ("Sin", "Cos"):
    host(
        _RADIAN_REDUCTION.need,
        f"""void Get{_name}MaxMinTmpSize(const {_name}Config& config, Shape srcShape,
            uint32_t typeSize, bool isReuseSource, LIMITS)
            => LIMITS(target(srcShape, typeSize) if config.algo else nothing);""",
        nothing=Need(),
    )
includes("math", "exp power axpy xor fmod hypot rint fma sincos")
