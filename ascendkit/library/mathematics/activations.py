"""Activations and their gated forms. The model computes each in float32."""

import math
from collections.abc import Callable

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.units import REPEAT_BYTES
from ascendkit.isa.declarations import Rule, everywhere
from ascendkit.isa.dtypes import bfloat16
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector import rules
from ascendkit.library.bindings import host, includes, overloads
from ascendkit.library.calls import FLOATS, library_api
from ascendkit.library.evaluation import elementwise
from ascendkit.library.expressions import Formula, Lanes
from ascendkit.library.mathematics.family import RULES, Copies, evaluate, start
from ascendkit.library.mathematics.formulas import exp, sign
from ascendkit.library.scratch import Need, in_registers

NOT_IN_PLACE = Rule(
    "The destination must not overlap the source",
    consequence="The library keeps its temporaries in the destination, and so loses the source",
    fix="write to another buffer",
    architectures=(ARCH_2201,),
)
_PAGE = "activations"
_SIGMOID, _GEGLU, _SWIGLU, _REGLU = Copies(1, 1), Copies(4, 0), Copies(6, 0), Copies(6, 1)


def _sigmoid(x: Lanes) -> Lanes:
    return 1 / (1 + exp(-x))


def _swish(x: Lanes, beta: float) -> Lanes:
    return x / (1 + exp(x * -beta))


def _gelu(x: Lanes) -> Lanes:
    return x / (1 + exp((x + 0.044715 * x * x * x) * -math.sqrt(8 / math.pi)))


def _faster_gelu_v2(x: Lanes) -> Lanes:
    distance = abs(x * math.sqrt(0.5)).at_most(1.769) - 1.769
    return x * (sign(x) * (0.5 - 0.1444 * distance * distance) + 0.5)


@library_api("sigmoid", _PAGE, "activation/sigmoid/sigmoid_common_impl.h", FLOATS, RULES)
def sigmoid(
    dst: LocalTensor, src: LocalTensor, count: int | None, temp_buffer: LocalTensor | None
) -> None:
    """Store `1 / (1 + exp(-src))`."""
    evaluate(_sigmoid, _SIGMOID, dst, (src,), count, temp_buffer)


def _apply_swish(dst: LocalTensor, src: LocalTensor, count: int, beta: float) -> None:
    call, count = start(dst, (src,), count)
    call.apart(count, rule=NOT_IN_PLACE)
    elementwise(call, _swish, dst, count, src, beta)


@library_api(
    "silu", _PAGE, "activation/silu/silu_common_impl.h", FLOATS, (NOT_IN_PLACE, *RULES[:2])
)
def silu(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    """Store `src * sigmoid(src)`."""
    _apply_swish(dst, src, count, 1.0)


@library_api(
    "swish", _PAGE, "activation/swish/swish_common_impl.h", FLOATS, (NOT_IN_PLACE, *RULES[:2])
)
def swish(dst: LocalTensor, src: LocalTensor, count: int, beta: float) -> None:
    """Store `src * sigmoid(beta * src)`."""
    _apply_swish(dst, src, count, beta)


def _gelu_need(shape: list[int]) -> Need:
    return Need(3 * REPEAT_BYTES, 3 * max(4 * math.prod(shape), REPEAT_BYTES))


def _gelu_like(name: str, title: str, formula: Formula, doc: str) -> Callable[..., None]:
    @library_api(name, _PAGE, "activation/gelu/gelu_impl.h", FLOATS, RULES, doc=doc)
    def function(
        dst: LocalTensor, src: LocalTensor, count: int, temp_buffer: LocalTensor | None
    ) -> None:
        call, count = start(dst, (src,), count, overlap=None)
        if not in_registers():
            call.claim(temp_buffer, _gelu_need([count]), count, spread=True)
        elementwise(call, formula, dst, count, src)

    overloads(
        function,
        f"""<T, bool highPrecision = false, bool highPerformance = false>
            void {title}(Local<T> dst, Local<T> src, TMP?, uint32_t dataSize)
            => (dst, src, dataSize, sharedTmpBuffer);""",
    )
    return function


gelu = _gelu_like("gelu", "Gelu", _gelu, "Store GELU in its approximation by `tanh`.")
faster_gelu = _gelu_like(
    "faster_gelu", "FasterGelu", lambda x: _swish(x, 1.702), "Store `src * sigmoid(1.702 * src)`."
)
faster_gelu_v2 = _gelu_like(
    "faster_gelu_v2", "FasterGeluV2", _faster_gelu_v2, "Store GELU with a parabola for `erf`."
)


def _geglu(x: Lanes, gate: Lanes) -> Lanes:
    return x * _gelu(gate)


def _swiglu(x: Lanes, gate: Lanes, beta: float) -> Lanes:
    return x * _swish(gate, beta)


def _reglu(x: Lanes, gate: Lanes) -> Lanes:
    return x * gate.at_least(0)


@library_api("geglu", _PAGE, "activation/geglu/geglu_common_impl.h", FLOATS, RULES)
def geglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int | None,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store `src0 * gelu(src1)`."""
    evaluate(_geglu, _GEGLU, dst, (src0, src1), count, temp_buffer)


@library_api("swiglu", _PAGE, "activation/swiglu/swiglu_common_impl.h", FLOATS, RULES)
def swiglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    beta: float,
    count: int | None,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store `src0 * src1 * sigmoid(beta * src1)`."""
    evaluate(_swiglu, _SWIGLU, dst, (src0, src1, beta), count, temp_buffer)


@library_api(
    "reglu",
    _PAGE,
    "activation/reglu/reglu_common_impl.h",
    everywhere(*rules.FLOATS, bfloat16),
    RULES,
)
def reglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store `src0 * max(src1, 0)`."""
    evaluate(_reglu, _REGLU, dst, (src0, src1), count, temp_buffer)


_ONE, _TWO = "Local<T> dst, Local<T> src", "Local<T> dst, Local<T> src0, Local<T> src1"
overloads(
    sigmoid,
    f"<T, REUSE> void Sigmoid({_ONE}, TMP?, COUNT?) => (dst, src, calCount, sharedTmpBuffer);",
)
overloads(silu, f"<T, REUSE> void Silu({_ONE}, uint32_t dataSize) => (dst, src, dataSize);")
overloads(
    swish,
    f"<T, REUSE> void Swish({_ONE}, uint32_t dataSize, T beta) => (dst, src, dataSize, beta);",
)
for _api, _name in ((geglu, "GeGLU"), (reglu, "ReGlu")):
    overloads(
        _api,
        f"""<T, REUSE> void {_name}({_TWO}, TMP?, COUNT?)
            => (dst, src0, src1, calCount, sharedTmpBuffer);""",
    )
overloads(
    swiglu,
    f"""<T, REUSE> void SwiGLU({_TWO}, float beta, TMP?, COUNT?)
        => (dst, src0, src1, beta, calCount, sharedTmpBuffer);""",
)
_SIGMOID.declare("GetSigmoidMaxMinTmpSize")
_GEGLU.declare("GetGeGLUMaxMinTmpSize")
_REGLU.declare("GetReGluMaxMinTmpSize")
Copies().declare("GetSiluTmpSize")
Copies().declare("GetSwishTmpSize")
host(
    _SWIGLU.need,
    """void GetSwiGLUMaxMinTmpSize(Shape srcShape, uint32_t typeSize, LIMITS, bool isReuseSource)
        => LIMITS(target(srcShape, typeSize));""",
)
host(
    _gelu_need,
    """
    uint32_t GetGeluMinTmpSize(Shape srcShape, uint32_t typeSize) => target(srcShape).least;
    uint32_t GetGeluMaxTmpSize(Shape srcShape, uint32_t typeSize) => target(srcShape).most;
    void GetGeluMaxMinTmpSize(Shape srcShape, uint32_t typeSize, LIMITS)
        => LIMITS(target(srcShape));
    """,
)
includes("activation", "sigmoid silu swish gelu geglu swiglu reglu")
