"""The three call signatures of elementwise instructions.

Each takes a count, or in the same position a mask followed by repeats and strides.
"""

from collections.abc import Callable
from typing import Any

from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.elementwise import Compute, Elementwise, element
from ascendkit.isa.vector.params import binary_strides, unary_strides
from ascendkit.isa.vector.spans import DENSE
from ascendkit.machine.core import Core


def unary(
    name: str, compute: Compute, types: rules.Types, doc: str, **traits: Any
) -> Callable[..., None]:
    """Declare an instruction with one source."""
    kind = Elementwise(name, name, compute, 1, types, **traits)

    def call(
        dst: Tensor,
        src: Tensor,
        count: Any = None,
        repeat_times: Any = None,
        repeat_params: Any = None,
        is_set_mask: bool = True,
        *,
        mask: Any = None,
    ) -> None:
        core = kind.api.enter()
        if kind.admits(core, (dst, src)):
            strides = () if repeat_params is None else unary_strides(repeat_params)
            extent = mask if count is None else count
            kind.run(core, (dst, src), (), extent, repeat_times, strides, is_set_mask)

    return rules.publish(kind.api, call, doc)


def binary(
    name: str,
    compute: Compute,
    types: rules.Types | None,
    doc: str,
    settings: Callable[[Core], tuple[Any, ...]] | None = None,
    **traits: Any,
) -> Callable[..., None]:
    """Declare an instruction with two sources. `settings` reads the registers that it uses."""
    kind = Elementwise(name, name, compute, 2, types, **traits)

    def call(
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Any = None,
        repeat_times: Any = None,
        repeat_params: Any = None,
        is_set_mask: bool = True,
        *,
        mask: Any = None,
    ) -> None:
        core = kind.api.enter()
        tensors = dst, src0, src1
        if kind.admits(core, tensors):
            strides = () if repeat_params is None else binary_strides(repeat_params)
            extent = mask if count is None else count
            args = settings(core) if settings else ()
            kind.run(core, tensors, args, extent, repeat_times, strides, is_set_mask)

    return rules.publish(kind.api, call, doc)


def with_scalar(
    name: str,
    compute: Compute,
    types: rules.Types,
    doc: str,
    allows: Callable[[Core, Any, DataType], bool] | None = None,
    **traits: Any,
) -> Callable[..., None]:
    """Declare an instruction with one source and a scalar, which `allows` may refuse."""
    kind = Elementwise(name, name, compute, 1, types, **traits)

    def call(
        dst: Tensor,
        src: Tensor,
        scalar: Any,
        count: Any = None,
        repeat_times: Any = None,
        repeat_params: Any = None,
        is_set_mask: bool = True,
        *,
        mask: Any = None,
    ) -> None:
        core = kind.api.enter()
        if not kind.admits(core, (dst, src)):
            return
        value = element(scalar, src.dtype)
        if allows and not allows(core, value, src.dtype):
            return
        strides = () if repeat_params is None else unary_strides(repeat_params)
        keeps_mask = not is_set_mask or repeat_times is False
        if keeps_mask and not strides and core.architecture.vector.count_form_can_keep_mask:
            strides, repeat_times, is_set_mask = (DENSE, DENSE), 1, False
        extent = mask if count is None else count
        kind.run(core, (dst, src), (value,), extent, repeat_times, strides, is_set_mask)

    return rules.publish(kind.api, call, doc)
