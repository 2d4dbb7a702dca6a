"""Elementwise logic, tests and clamps. All but the two one-sided clamps are new in 3510."""

import math
import operator
from collections.abc import Callable

from ascendkit.isa.dtypes import DataType, bfloat16, int8
from ascendkit.isa.enums import CMPMODE
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S, INT64S
from ascendkit.library.bindings import config, host, includes, overloads
from ascendkit.library.calls import FLOATS, Call, library_api, only_3510
from ascendkit.library.evaluation import elementwise
from ascendkit.library.expressions import Formula, Lanes
from ascendkit.library.mathematics.family import RULES, Copies, evaluate, start
from ascendkit.library.rounds import Shape
from ascendkit.library.scratch import Need, in_registers

_INTEGERS = (*INT8S, *INT16S, *INT32S, *INT64S)
_REALS = (*rules.FLOATS, bfloat16)
_NUMBERS = only_3510(*_INTEGERS, *_REALS)
Operand = LocalTensor | float


def _snake(name: str) -> str:
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in name)[1:]


def _decided_by(stem: str) -> str:
    folder = stem.replace("_", "") if stem.startswith("is_") else stem
    own = stem in ("bitwise_or", "bitwise_xor", "bitwise_not", "logical_xor")
    return f"math/{folder}/{stem}_{'3510' if own else 'common'}_impl.h"


def _declare(name: str, fields: str = "", values: str = "") -> str:
    """Declare the API's configuration and host function. Return its first template parameter."""
    default = f"DEFAULT_{_snake(name).upper()}_CONFIG"
    config(f"{name}Config", f"bool isReuseSource; {fields}", default, values)
    if name != "Clamp":
        Copies().declare(f"Get{name}MaxMinTmpSize", platform=True)
    includes("math", _snake(name))
    return f"const {name}Config& config = {default}"


def _tensors(count: int) -> str:
    return ", ".join(f"Local<U> src{place}" for place in range(count))


def _bitwise(name: str, formula: Formula, sources: int, result: str) -> Callable[..., None]:
    stem = _snake(name)

    @library_api(
        stem,
        "logic",
        _decided_by(stem),
        only_3510(*_INTEGERS),
        RULES,
        doc=f"Store `{result}`.",
    )
    def function(dst: LocalTensor, *sources: LocalTensor, count: int) -> None:
        evaluate(formula, Copies(), dst, sources, count)

    arguments = ", ".join(f"src{place}" for place in range(sources))
    overloads(
        function,
        f"""<{_declare(name)}, U> void {name}(Local<U> dst, {_tensors(sources)}, uint32_t count)
            => (dst, {arguments}, count=count);""",
    )
    return function


bitwise_and = _bitwise("BitwiseAnd", operator.and_, 2, "src0 & src1")
bitwise_or = _bitwise("BitwiseOr", operator.or_, 2, "src0 | src1")
bitwise_xor = _bitwise("BitwiseXor", operator.xor, 2, "src0 ^ src1")
bitwise_not = _bitwise("BitwiseNot", operator.invert, 1, "~src0")


def _truth(bits: Lanes, dtype: DataType = int8) -> Lanes:
    return bits.choose(Lanes(dtype, Shape.FULL).filled(1), 0)


def _true(x: Lanes | float) -> Lanes:
    if isinstance(x, Lanes):
        return _truth(x.test(CMPMODE.NE, 0))
    return Lanes(int8, Shape.FULL).filled(int(x != 0))


def _predicate(
    name: str, formula: Formula, result: str, parameters: str, reals: bool = False
) -> Callable[..., None]:
    stem = _snake(name)

    @library_api(
        stem,
        "logic",
        _decided_by(stem),
        only_3510(*(_REALS if name == "IsFinite" else rules.FLOATS)) if reals else _NUMBERS,
        RULES,
        doc=f"Store 1 where {result}, and 0 elsewhere.",
    )
    def function(dst: LocalTensor, *sources: Operand, count: int, single: int = -1) -> None:
        operands = list(sources)
        roles = {f"src{place}": operand for place, operand in enumerate(operands)}
        call = Call(dst=dst, **roles)
        tensors = [each for each in sources if isinstance(each, LocalTensor)]
        if single >= 0 and len(tensors) == 2:  # One of them only holds the scalar.
            operands[single] = call.read(tensors[single], 0)
        call.alike(*roles)
        call.typed("dst", *INT8S, *(_REALS if reals else ()))
        call.apart(count := call.count(count, dst))
        signed = dst.reinterpret_cast(int8) if dst.dtype.integral else dst
        elementwise(call, formula, signed, count, *operands, widen=reals)

    arguments = "src0, src1" if "src1" in parameters else "src0"
    if name.endswith("s"):
        head = f"{_declare(name, 'int8_t scalarTensorIndex;', 'false, 1')}, T, U, S"
        arguments += ", single=`config.scalarTensorIndex`"
    else:
        head = "U, T" if name == "IsFinite" else f"{_declare(name)}, T, U"
    overloads(
        function,
        f"""<{head}> void {name}(Local<T> dst, {parameters}, uint32_t count)
            => (dst, {arguments}, count=count);""",
    )
    return function


def _both(left: Lanes | float, right: Lanes | float) -> Lanes:
    return _true(left) & _true(right)


def _either(left: Lanes | float, right: Lanes | float) -> Lanes:
    return _true(left) | _true(right)


_ONE_SCALAR = "const U& src0, const S& src1"
logical_and = _predicate("LogicalAnd", _both, "both sources are not zero", _tensors(2))
logical_ands = _predicate(
    "LogicalAnds", _both, "the tensor and the scalar are not zero", _ONE_SCALAR
)
logical_or = _predicate("LogicalOr", _either, "either source is not zero", _tensors(2))
logical_ors = _predicate("LogicalOrs", _either, "the tensor or the scalar is not zero", _ONE_SCALAR)
logical_xor = _predicate(
    "LogicalXor", lambda x, y: _true(x) ^ _true(y), "exactly one source is zero", _tensors(2)
)
logical_not = _predicate(
    "LogicalNot", lambda x: _truth(x.test(CMPMODE.EQ, 0)), "the source is zero", _tensors(1)
)
_ONE_REAL = f"{_tensors(1)}, TMP?"
is_nan = _predicate(
    "IsNan",
    lambda x: 1 - _truth(x.test(CMPMODE.EQ, x), x.dtype),
    "the source is NaN",
    _ONE_REAL,
    True,
)
is_inf = _predicate(
    "IsInf",
    lambda x: _truth(abs(x).test(CMPMODE.EQ, math.inf), x.dtype),
    "the source is infinite",
    _ONE_REAL,
    True,
)
is_finite = _predicate(
    "IsFinite",
    lambda x: _truth(abs(x) < math.inf, x.dtype),
    "the source is finite",
    _tensors(1),
    True,
)


def _where(condition: Lanes, dtype: DataType, *sources: Lanes | float) -> Lanes:
    return condition.test(CMPMODE.NE, 0).choose(*map(Lanes(dtype, Shape.FULL).like, sources))


@library_api("where", "logic", "math/where/where_3510_impl.h", _NUMBERS, RULES)
def where(
    dst: LocalTensor, src0: Operand, src1: Operand, condition: LocalTensor, count: int
) -> None:
    """Take `src0` where `condition` is true and `src1` elsewhere. Either may be a scalar."""
    call, count = start(dst, (src0, src1), count)
    elementwise(call, _where, dst, count, condition, dst.dtype, src0, src1, widen=False)


def _clamped(x: Lanes, low: Lanes | float, high: Lanes | float) -> Lanes:
    return x.at_least(x.like(low)).at_most(x.like(high))


@library_api("clamp", "logic", "math/clamp/clamp_3510_impl.h", _NUMBERS, RULES)
def clamp(dst: LocalTensor, src: LocalTensor, low: Operand, high: Operand, count: int) -> None:
    """Store `min(max(src, low), high)`. Each bound is a tensor or a scalar."""
    call, count = start(dst, (src, low, high), count)
    elementwise(call, _clamped, dst, count, src, low, high, widen=False)


def _clamp_need(shape: list[int], size: int) -> Need:
    """One byte for each element."""
    return Need(256 // size, max(math.prod(shape), 256 // size))


def _one_sided(name: str, formula: Formula, result: str) -> Callable[..., None]:
    @library_api(
        _snake(name),
        "logic",
        "math/clamp/clamp_common_impl.h",
        FLOATS,
        RULES,
        doc=f"Store `{result}`.",
    )
    def function(
        dst: LocalTensor,
        src: LocalTensor,
        scalar: float,
        count: int,
        temp_buffer: LocalTensor | None,
    ) -> None:
        call, count = start(dst, (src,), count)
        if not in_registers():
            call.claim(temp_buffer, _clamp_need([count], dst.dtype.itemsize), count)
        elementwise(call, formula, dst, count, src, scalar, widen=False)

    overloads(
        function,
        f"""<T, REUSE> void {name}(Local<T> dst, Local<T> src, TMP?, T scalar, uint32_t count)
            => (dst, src, scalar, count, sharedTmpBuffer);""",
    )
    return function


clamp_min = _one_sided("ClampMin", Lanes.at_least, "max(src, scalar)")
clamp_max = _one_sided("ClampMax", Lanes.at_most, "min(src, scalar)")

overloads(
    where,
    """<T, U, S, V> void Where(Local<T> dst, const U& src0, const S& src1, Local<V> condition,
        uint32_t count);""",
)
overloads(
    clamp,
    f"""<{_declare("Clamp")}, T, U, S> void Clamp(Local<T> dst, Local<T> src, const U& low,
        const S& high, uint32_t count) => (dst, src, low, high, count);""",
)
Copies().declare("GetWhereMaxMinTmpSize", platform=True)
host(
    _clamp_need,
    """void GetClampMaxMinTmpSize(Shape srcShape, uint32_t typeSize, bool isReuseSource, LIMITS)
        => LIMITS(target(srcShape, typeSize));""",
)
includes("math", "where is_finite")
