"""Builds an instruction once for each set of operands, since a K loop repeats a handful of them.

Only a call that raised no finding is remembered, so every fault is still reported every time.
"""

import dataclasses
from collections.abc import Callable, Hashable
from functools import cache
from operator import attrgetter
from typing import Any

from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction

Builder = Callable[..., Instruction | None]
_MOST_REMEMBERED = 512


class _Built(dict[Hashable, Instruction]):
    """One core's clean calls."""


def build_once(
    core: Core, build: Builder, tensors: tuple[Tensor, ...], params: Any, mode: Hashable = None
) -> Instruction | None:
    """`build(core, params, *tensors)`. `mode` stands for the registers that it reads."""
    built = core.state(_Built)
    try:
        key = _key(tensors, params, mode)
        first = built.get(key)
    except (AttributeError, TypeError):  # Bad arguments, which `build` will name, or a list.
        key = first = None
    if first is not None:
        return Instruction(first.op, first.pipe, first.writes, first.reads, first.args, first.work)
    reports = core.reports
    instruction = build(core, params, *tensors)
    if key and instruction and not instruction.bypass_l2 and core.reports == reports:
        if len(built) == _MOST_REMEMBERED:
            built.clear()
        built[key] = instruction
    return instruction


def _key(tensors: tuple[Tensor, ...], params: Any, mode: Hashable) -> Hashable:
    kind: Any = type(params)
    key = [field.value if type(field) is Scalar else field for field in _getter(kind)(params)]
    for tensor in tensors:
        key += tensor.buffer, tensor.offset, tensor.dtype, tensor.bypass_l2
        key.append(tensor.lease.state if tensor.lease else "")
    return kind, mode, *key


@cache
def _getter(kind: type) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*(field.name for field in dataclasses.fields(kind)))
