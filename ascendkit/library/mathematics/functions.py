"""`asc.adv`'s elementwise functions.

They are built from basic instructions by the model's own formulas, so their last bits and their
modelled time are not those of the vendor's library.
"""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any

from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, everywhere
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import arithmetic, rules
from ascendkit.library.mathematics import formulas
from ascendkit.library.mathematics.expressions import Formula, evaluate
from ascendkit.library.scratch import ROOM_FOR_TEMPORARIES, scratch, step
from ascendkit.machine.core import Core

RULES = (SAME_TYPE, rules.COUNT, ROOM_FOR_TEMPORARIES, *rules.TENSOR_RULES)


def _declare(name: str, dtypes: Sequence[DataType] = rules.FLOATS) -> Api:
    supported = everywhere(*dtypes)
    return Api(f"adv.{name}", "adv/math", pipes=(Pipe.V,), dtypes=supported, constraints=RULES)


def _elements(core: Core, tensors: Sequence[LocalTensor], count: Any) -> int:
    """How many elements a valid call covers: `count`, or all of its first source."""
    roles = ("dst", "src") if len(tensors) == 2 else ("dst", "src0", "src1")
    if not rules.admitted(core, roles, tensors, alike=len(tensors)):
        return 0
    elements = index(tensors[1].get_size() if count is None else count)
    return elements if rules.COUNT.holds(core, elements) else 0


def _evaluate(
    core: Core, formula: Formula, tensors: Sequence[LocalTensor], count: Any, temp_buffer: Any
) -> None:
    if elements := _elements(core, tensors, count):
        evaluate(core, formula, tensors[0], tensors[1:], elements, temp_buffer)


def _function(formula: Formula, result: str) -> Callable[..., None]:
    api = _declare(formula.__name__)

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: Any = None,
        temp_buffer: Any = None,
        is_reuse_source: bool = False,
    ) -> None:
        _evaluate(api.enter(), formula, (dst, src), count, temp_buffer)

    return rules.publish(api, call, f"Store {result}, for `count` elements or all of `src`.")


acos = _function(formulas.acos, "the inverse cosine")
acosh = _function(formulas.acosh, "the inverse hyperbolic cosine")
asin = _function(formulas.asin, "the inverse sine")
asinh = _function(formulas.asinh, "the inverse hyperbolic sine")
atan = _function(formulas.atan, "the inverse tangent")
atanh = _function(formulas.atanh, "the inverse hyperbolic tangent")
ceil = _function(formulas.ceil, "the whole number at or above each element")
cos = _function(formulas.cos, "the cosine")
cosh = _function(formulas.cosh, "the hyperbolic cosine")
erf = _function(formulas.erf, "the error function")
erfc = _function(formulas.erfc, "the complementary error function")
floor = _function(formulas.floor, "the whole number at or below each element")
frac = _function(formulas.frac, "the fractional part, with the element's sign")
log = _function(formulas.log, "the natural logarithm")
round = _function(formulas.round, "the nearest whole number, with ties to even")
sign = _function(formulas.sign, "-1, 0 or 1 by each element's sign, and 0 for NaN")
sin = _function(formulas.sin, "the sine")
sinh = _function(formulas.sinh, "the hyperbolic sine")
tan = _function(formulas.tan, "the tangent")
tanh = _function(formulas.tanh, "the hyperbolic tangent")
trunc = _function(formulas.trunc, "the whole part")

_EXP, _AXPY, _POWER = map(_declare, ("exp", "axpy", "power"))
_XOR = _declare("xor", rules.INT16S)


@_EXP
def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: Any,
    taylor_expand_level: int,
    temp_buffer: Any = None,
    is_reuse_source: bool = False,
) -> None:
    """Store the exponential. The model gives full precision at every `taylor_expand_level`."""
    _evaluate(_EXP.enter(), formulas.exp, (dst, src), count, temp_buffer)


@_POWER
def power(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: Any = None,
    temp_buffer: Any = None,
    is_reuse_source: bool = False,
) -> None:
    """Store `src0 ** src1`, for `count` elements or all of `src0`. Integers are not modelled."""
    core = _POWER.enter()
    if isinstance(dst, LocalTensor) and dst.dtype.integral:
        core.stop("unsupported", "adv.power of integers is not modelled", fix="cast to float32")
    _evaluate(core, formulas.power, (dst, src0, src1), count, temp_buffer)


@_AXPY
def axpy(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Any,
    count: Any = None,
    temp_buffer: Any = None,
    is_reuse_source: bool = False,
) -> None:
    """Accumulate `dst = scalar * src + dst`, for `count` elements or all of `src`."""
    core = _AXPY.enter()
    if rules.on_vector_core(core, ("dst", "src"), (dst, src)):
        step(core, arithmetic.axpy, dst, src, scalar, src.get_size() if count is None else count)


@_XOR
def xor(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: Any = None,
    temp_buffer: Any = None,
    is_reuse_source: bool = False,
) -> None:
    """Store `src0 ^ src1`, for `count` elements or all of `src0`."""
    core = _XOR.enter()
    if elements := _elements(core, (dst, src0, src1), count):
        both = scratch(core, temp_buffer, REPEAT_BYTES, dst.dtype)
        piece = both.size // BLOCK_BYTES * BLOCK_BYTES // dst.dtype.itemsize
        for start in range(0, elements, piece):
            result, lanes = dst[start:], min(piece, elements - start)
            step(core, arithmetic.bitwise_and, both, src0[start:], src1[start:], lanes)
            step(core, arithmetic.bitwise_not, both, both, lanes)
            step(core, arithmetic.bitwise_or, result, src0[start:], src1[start:], lanes)
            step(core, arithmetic.bitwise_and, result, result, both, lanes)
