"""Local tensors that need no queue, placed one after another."""

from operator import index
from typing import SupportsIndex

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import Hardware, TPosition
from ascendkit.isa.memory.allocation import (
    CAPACITY_RULES,
    OUTSIDE_THE_PIPE,
    Allocations,
    allocate,
    local_space,
)
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Buffer

OWN_MEMORY = Rule(
    "`pos` must be a position in the allocator's own memory",
    consequence="The kernel does not compile",
    fix="make one allocator for each memory",
)
ONE_ALLOCATOR = Rule(
    "A kernel should make only one allocator for each memory",
    consequence="Each starts from address 0, so their tensors overlap",
    fix="make the allocator once, and pass it on",
    severity="warning",
)
ON_THE_GRID = Rule(
    "Each tensor but the last should fill whole steps of its memory's grid, 32 bytes in UB",
    consequence="The library leaves no gap, so the next tensor starts off the grid and only scalar "
    "accesses to it work; the model rounds its address up",
    fix="round the earlier tensor's size up",
    code="misaligned",
    severity="warning",
)

_ALLOCATOR = Api(
    "LocalMemAllocator",
    "memory/local_mem_allocator",
    constraints=(OWN_MEMORY, ONE_ALLOCATOR, ON_THE_GRID, OUTSIDE_THE_PIPE, *CAPACITY_RULES),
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


class _Served(set[Space]):
    """The memories for which a core has made an allocator."""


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
        self._space, self._head = _SPACE_OF[hard], 0
        core = _ALLOCATOR.enter()
        if self._space in core.state(_Served):
            ONE_ALLOCATOR.broken(core, f"this is a second one for {self._space.name}")
        core.state(_Served).add(self._space)

    def alloc(self, pos: TPosition, data_type: DataType, tile_size: SupportsIndex) -> LocalTensor:
        """A new tensor of `tile_size` elements."""
        core = _ALLOCATOR.enter()
        if local_space(pos) is not self._space:
            OWN_MEMORY.broken(core, f"{pos.name} is not in {self._space.name}")
        start = round_up(self._head, core.grids[self._space])
        if start != self._head:
            ON_THE_GRID.broken(core, f"the tensor before this one ends at address {self._head}")
        tensor = LocalTensor(data_type, pos, start, tile_size)
        self._head = start + data_type.bytes_of(index(tile_size))
        next_free = core.state(Allocations).next_free
        end = round_up(self._head, core.grids[self._space])
        next_free[self._space] = max(next_free[self._space], end)
        return tensor

    def get_cur_addr(self) -> Scalar:
        """The address at which the next tensor will start."""
        return index_scalar(self._head)
