"""Local tensors that need no queue, placed one after another."""

from operator import index
from typing import SupportsIndex

from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import Hardware, TPosition
from ascendkit.isa.memory.allocation import CAPACITY_RULES, Allocations, allocate, local_space
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Buffer

OWN_MEMORY = Rule(
    "`pos` must be a position in the allocator's own memory",
    consequence="The kernel does not compile",
    fix="make one allocator for each memory",
)

_ALLOCATOR = Api(
    "LocalMemAllocator",
    "memory/local_mem_allocator",
    constraints=(OWN_MEMORY, *CAPACITY_RULES),
    decided_by="impl/basic_api/kernel_tensor_impl.h",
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


def new_buffer(core: Core, pos: TPosition, size: int) -> Buffer:
    buffer = allocate(core, local_space(pos), size, core.name_for("tensor", pos.name))
    core.state(Allocations).positions[buffer] = pos
    return buffer


@_ALLOCATOR
class LocalMemAllocator:
    """Places tensors one after another in a memory. The kernel synchronises them itself."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        if hard not in _SPACE_OF:
            raise ValueError(f"{getattr(hard, 'name', hard)} is not an on-core memory")
        self._space = _SPACE_OF[hard]

    def alloc(self, pos: TPosition, data_type: DataType, tile_size: SupportsIndex) -> LocalTensor:
        """A new tensor of `tile_size` elements."""
        core = _ALLOCATOR.enter()
        if local_space(pos) is not self._space:
            OWN_MEMORY.broken(core, f"{pos.name} is not in {self._space.name}")
        size = index(tile_size) * data_type.itemsize
        tensor = LocalTensor()._bind(new_buffer(core, pos, size), data_type)
        tensor.size = size
        return tensor

    def get_cur_addr(self) -> Scalar:
        """The address at which the next tensor will start."""
        return index_scalar(_ALLOCATOR.enter().state(Allocations).next_free[self._space])
