"""The three call signatures of elementwise instructions, in both languages.

Each takes a count, or in the same position a mask followed by repeats and strides.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from typing import Any, SupportsFloat, SupportsIndex, cast

from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.signatures import cpp
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.call_types import Binary, Unary, WithScalar
from ascendkit.isa.vector.cpp_forms import BINARY_TAIL, UNARY_TAIL, camel, either_mask
from ascendkit.isa.vector.elementwise import Elementwise, element
from ascendkit.isa.vector.lanewise import Compute
from ascendkit.isa.vector.params import (
    BinaryRepeatParams,
    Mask,
    UnaryRepeatParams,
    binary_strides,
    unary_strides,
)
from ascendkit.isa.vector.precision import ALGORITHMS, keeps_subnormals
from ascendkit.isa.vector.scalar_operands import declare_placements
from ascendkit.isa.vector.spans import DENSE
from ascendkit.machine.core import Core


def _by_algorithm(
    kind: Elementwise,
    algorithm: IntEnum,
    tensors: tuple[Tensor, ...],
    extent: Mask,
    repeats: SupportsIndex | None = None,
    params: UnaryRepeatParams | BinaryRepeatParams | None = None,
    is_set_mask: bool = True,
) -> None:
    core = kind.api.enter()
    if kind.admits(core, tensors):
        strides_of = unary_strides if len(tensors) == 2 else binary_strides
        strides = () if params is None else strides_of(params)
        op = kind.operation(core, tensors[0].dtype, keeps_subnormals(algorithm))
        kind.run(core, tensors, (), extent, repeats, strides, is_set_mask, op)


def _declare_cpp(kind: Elementwise, names: Sequence[str], count_only: bool) -> None:
    """The overloads of an instruction whose operands are all tensors."""
    sources = kind.roles[1:]
    types, source = ("T, U", "U") if kind.converts else ("T", "T")
    operands = ", ".join(["Local<T> dst", *(f"Local<{source}> {role}" for role in sources)])
    tail = UNARY_TAIL if len(sources) == 1 else BINARY_TAIL
    configurable = kind.api.name in ALGORITHMS
    only = "[[2201]] " * configurable
    for name in names or (camel(kind.api.name),):
        start = f"void {name}({operands}"
        cpp(kind.api, f"{only}<{types}> {start}, int32_t count);")
        if not count_only:
            cpp(kind.api, either_mask(f"{only}<{types}, bool isSetMask = true> {start}, {tail});"))
        if configurable:
            config = f"const {name}Config& config = DEFAULT_{name.upper()}_CONFIG"
            run = f"run(`config.algo`, ({', '.join(kind.roles)})"
            counted = f"[[3510]] <T, {config}> {start}, int32_t count) => {run}, count);"
            masked = either_mask(f"""
                [[3510]] <T, bool isSetMask = true, {config}> {start}, {tail})
                    => {run}, mask, repeatTime, repeatParams, isSetMask);""")
            cpp(kind.api, counted + masked, run=partial(_by_algorithm, kind))


def unary(
    name: str,
    compute: Compute,
    types: rules.Types,
    doc: str,
    cpp_names: Sequence[str] = (),
    count_only: bool = False,
    **traits: Any,
) -> Unary:
    """Declare an instruction with one source."""
    traits.setdefault("decided_by", rules.library_file("vec_unary"))
    kind = Elementwise(name, traits.pop("page", name), compute, 1, types, **traits)
    _declare_cpp(kind, cpp_names, count_only)

    def call(
        dst: Tensor,
        src: Tensor,
        count: SupportsIndex | None = None,
        repeat_times: SupportsIndex | None = None,
        repeat_params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None:
        core = kind.api.enter()
        if kind.admits(core, (dst, src)):
            strides = () if repeat_params is None else unary_strides(repeat_params)
            extent = mask if count is None else count
            kind.run(core, (dst, src), (), extent, repeat_times, strides, is_set_mask)

    return cast(Unary, rules.publish(kind.api, call, doc))


def binary(
    name: str,
    compute: Compute,
    types: rules.Types | None,
    doc: str,
    settings: Callable[[Core, DataType], tuple[Any, ...]] | None = None,
    narrowed: Callable[[Core, tuple[Tensor, ...]], tuple[Tensor, ...]] | None = None,
    cpp_names: Sequence[str] = (),
    count_only: bool = False,
    **traits: Any,
) -> Binary:
    """Declare an instruction with two sources.

    `settings` reads the registers that it uses for a type of result, and `narrowed` gives the
    operands as the library sees them in a call with a count.
    """
    traits.setdefault("decided_by", rules.library_file("vec_binary"))
    kind = Elementwise(name, traits.pop("page", name), compute, 2, types, **traits)
    _declare_cpp(kind, cpp_names, count_only)

    def call(
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: SupportsIndex | None = None,
        repeat_times: SupportsIndex | None = None,
        repeat_params: BinaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None:
        core = kind.api.enter()
        tensors: tuple[Tensor, ...] = dst, src0, src1
        if narrowed and repeat_params is None:
            tensors = narrowed(core, tensors)
        if kind.admits(core, tensors):
            strides = () if repeat_params is None else binary_strides(repeat_params)
            extent = mask if count is None else count
            args = settings(core, dst.dtype) if settings else ()
            kind.run(core, tensors, args, extent, repeat_times, strides, is_set_mask)

    return cast(Binary, rules.publish(kind.api, call, doc))


def with_scalar(
    name: str,
    compute: Compute,
    types: rules.Types,
    doc: str,
    allows: Callable[[Core, Any, DataType], bool] | None = None,
    movable: bool = False,
    **traits: Any,
) -> WithScalar:
    """Declare an instruction with one source and a scalar, which `allows` may refuse.

    If the scalar is `movable`, 3510 also takes it first, or from a tensor.
    """
    traits.setdefault("decided_by", rules.library_file("vec_binary_scalar"))
    kind = Elementwise(name, name, compute, 1, types, **traits)
    heads = ("T, U",) if kind.converts else ("T", "T, U")
    for head in heads:
        # The second spelling names the scalar's type, which must be the tensors' own.
        same = " requires (std::is_same_v<T, U>)" * (head != heads[0])
        start = f"<{head}, bool isSetMask = true> void {camel(name)}(Local<T> dst, "
        start += f"Local<{heads[0][-1]}> src, {head[-1]} scalarValue"
        masked = either_mask(f"{start}, {UNARY_TAIL}){same};")
        cpp(kind.api, f"{start}, int32_t count){same};\n{masked}")
    if movable:
        declare_placements(kind, camel(name), plain_exists=True)

    def call(
        dst: Tensor,
        src: Tensor,
        scalar: SupportsFloat,
        count: SupportsIndex | None = None,
        repeat_times: SupportsIndex | None = None,
        repeat_params: UnaryRepeatParams | None = None,
        is_set_mask: bool = True,
        *,
        mask: Mask | None = None,
    ) -> None:
        core = kind.api.enter()
        if not kind.admits(core, (dst, src)):
            return
        value = element(scalar, src.dtype)
        if allows and not allows(core, value, src.dtype):
            return
        strides = () if repeat_params is None else unary_strides(repeat_params)
        keeps_mask = (not is_set_mask or repeat_times is False) and not kind.accumulates
        if keeps_mask and not strides and core.architecture.vector.count_form_can_keep_mask:
            strides, repeat_times, is_set_mask = (DENSE, DENSE), 1, False
        extent = mask if count is None else count
        kind.run(core, (dst, src), (value,), extent, repeat_times, strides, is_set_mask)

    return cast(WithScalar, rules.publish(kind.api, call, doc))
