"""On 3510, C++ may put a scalar operand first, or take it from the first element of a tensor."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import SupportsFloat, SupportsIndex

from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp, cpp_text
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.cpp_forms import UNARY_TAIL, either_mask
from ascendkit.isa.vector.elementwise import Elementwise, element
from ascendkit.isa.vector.lanewise import Compute
from ascendkit.isa.vector.params import Mask, UnaryRepeatParams, unary_strides
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Operation
from ascendkit.machine.memory import Array, Region

Operand = Tensor | SupportsFloat
CONFIG = "const BinaryConfig& config = DEFAULT_BINARY_CONFIG"
PLACE = "scalar_at=`int32_t{config.scalarTensorIndex}`"

cpp_text("""
struct BinaryDefaultType {};
struct BinaryConfig { int8_t scalarTensorIndex = 1; };
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {1};
""")


def scalar_in(core: Core, holder: Tensor, vector: Tensor, dst: Tensor | None) -> Region | None:
    """The element of `holder` that serves as a scalar beside `vector`."""
    if not rules.admitted(core, ("the scalar", "the other source"), (holder, vector), alike=2):
        return None
    if dst is not None and holder.offset == dst.offset:
        rules.APART.broken(core, "the scalar is dst's first element")
    return region(core, holder, "the scalar", 1, alignment=holder.dtype.itemsize)


def _scalar_first(compute: Compute, dst: Array, src: Array, scalar: Array) -> None:
    compute(dst, scalar, src)


@cache
def _swapped(op: Operation) -> Operation:
    assert op.compute is not None
    return replace(op, compute=partial(_scalar_first, op.compute))


def mover(kind: Elementwise) -> Callable[..., None]:
    """What runs `kind` for the overloads that `placements` declares."""

    def call(
        dst: Tensor,
        src0: Operand,
        src1: Operand,
        extent: Mask,
        repeats: SupportsIndex | None = None,
        params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        scalar_at: int,
    ) -> None:
        core = kind.api.enter()
        src, scalar = (src0, src1) if scalar_at else (src1, src0)
        assert isinstance(src, Tensor)
        if not kind.admits(core, (dst, src)):
            return
        op = kind.operation(core, dst.dtype)
        op = op if scalar_at else _swapped(op)
        strides = () if params is None else unary_strides(params)
        if not (span := kind.span(core, (dst, src), extent, repeats, strides, is_set_mask)):
            return
        if not isinstance(scalar, Tensor):
            kind.issue(core, op, span, (dst, src), (element(scalar, src.dtype),), strides)
        elif held := scalar_in(core, scalar, src, dst):
            kind.issue(core, op, span, (dst, src), (), strides, held)

    return call


def placements(
    head: str,
    start: str,
    tail: str,
    arguments: str,
    plain_exists: bool,
    point_is_plain: bool = False,
) -> str:
    """The overloads of `start` with its sources of type U, which pass `arguments` to `moved`.

    `head` goes on from a first template parameter T, which is reserved. Where another overload
    takes the same operands, these are chosen only by naming BinaryDefaultType for it.
    """
    forms = (
        ("U src0, Local<U> src1", "scalar_at=0", False),
        ("Local<U> src0, U src1", "scalar_at=1", plain_exists),
        ("Local<U> src0, Local<U> src1", PLACE, point_is_plain),
    )
    return "\n".join(
        f"{'[[3510]] ' * plain_exists}<T{' = BinaryDefaultType' * (not named)}, {head}>"
        f" void {start}, {sources}, {tail})"
        f"{' requires (std::is_same_v<T, BinaryDefaultType>)' * named}"
        f" => moved({arguments}, {place});"
        for sources, place, named in forms
    )


def declare_placements(kind: Elementwise, name: str, plain_exists: bool) -> None:
    """Let the instruction that C++ calls `name` take its scalar in every way."""
    head, start = f"bool isSetMask = true, {CONFIG}, U", f"{name}(Local<U> dst"
    counted = placements(head, start, "int32_t count", "dst, src0, src1, count", plain_exists)
    arguments = "dst, src0, src1, mask, repeatTime, repeatParams, isSetMask"
    masked = either_mask(placements(head, start, UNARY_TAIL, arguments, plain_exists))
    cpp(kind.api, f"{counted}\n{masked}", moved=mover(kind))
