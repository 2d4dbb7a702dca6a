"""Local tensors that need no queue: placed by the compiler, or one after another."""

import math
import sys
from collections.abc import Hashable, Iterable
from operator import index
from types import FrameType
from typing import Any

from ascendkit.asc.allocation import CAPACITY_RULES, Allocations, allocate, local_space
from ascendkit.asc.declarations import Api, Rule
from ascendkit.asc.dtypes import DataType
from ascendkit.asc.enums import Hardware, TPosition
from ascendkit.asc.scalars import Scalar, index_scalar
from ascendkit.asc.tensors import LocalTensor
from ascendkit.hardware.units import Space
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Buffer
from ascendkit.machine.sites import name_at

OWN_MEMORY = Rule(
    "`pos` must be a position in the allocator's own memory",
    consequence="The kernel does not compile",
    fix="make one allocator for each memory",
)

_AUTO = Api("LocalTensorAuto", "memory/local_tensor_auto", constraints=CAPACITY_RULES)
_ALLOCATOR = Api(
    "LocalMemAllocator", "memory/local_mem_allocator", constraints=(OWN_MEMORY, *CAPACITY_RULES)
)
_SPACE_OF = {
    Hardware.UB: Space.UB,
    Hardware.L1: Space.L1,
    Hardware.L0A: Space.L0A,
    Hardware.L0B: Space.L0B,
    Hardware.L0C: Space.L0C,
    Hardware.BIAS: Space.BT,
    Hardware.FIXBUF: Space.FB,
}


class _Hoisted(dict[Hashable, Buffer]):
    """A core's automatic buffers, by the chain of calls that leads to each."""


def _call_chain(frame: FrameType | None) -> Hashable:
    chain = []
    while frame is not None:
        chain.append((id(frame.f_code), frame.f_lasti))
        frame = frame.f_back
    return tuple(chain)


def _new_buffer(core: Core, pos: TPosition, size: int) -> Buffer:
    buffer = allocate(core, local_space(pos), size, name_at(core.site, "tensor", pos.name))
    core.state(Allocations).positions[buffer] = pos
    return buffer


@_AUTO
class LocalTensorAuto(LocalTensor):
    """A tensor in UB that the compiler places and synchronises, of a length or a shape.

    Using one turns on `insert_sync`: the kernel's own flags and barriers are dropped, and each
    instruction waits for those that it depends on. Every trip of a loop gets the same buffer.
    """

    __slots__ = ()

    def __init__(self, dtype: DataType, shape: Any) -> None:
        core = _AUTO.enter()
        count = math.prod(map(index, shape)) if isinstance(shape, Iterable) else index(shape)
        size = count * dtype.itemsize
        hoisted, chain = core.state(_Hoisted), _call_chain(sys._getframe(1))
        buffer = hoisted.get(chain)
        if buffer is None or buffer.end - buffer.start < size:
            buffer = hoisted[chain] = _new_buffer(core, TPosition.VECCALC, size)
        self._bind(buffer, dtype).size = size


@_ALLOCATOR
class LocalMemAllocator:
    """Places tensors one after another in a memory. The kernel synchronises them itself."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        if hard not in _SPACE_OF:
            raise ValueError(f"{getattr(hard, 'name', hard)} is not an on-core memory")
        self._space = _SPACE_OF[hard]

    def alloc(self, pos: TPosition, data_type: DataType, tile_size: Any) -> LocalTensor:
        """A new tensor of `tile_size` elements."""
        core = _ALLOCATOR.enter()
        if local_space(pos) is not self._space:
            OWN_MEMORY.broken(core, f"{pos.name} is not in {self._space.name}")
        size = index(tile_size) * data_type.itemsize
        tensor = LocalTensor()._bind(_new_buffer(core, pos, size), data_type)
        tensor.size = size
        return tensor

    def get_cur_addr(self) -> Scalar:
        """The address at which the next tensor will start."""
        return index_scalar(_ALLOCATOR.enter().state(Allocations).next_free[self._space])
