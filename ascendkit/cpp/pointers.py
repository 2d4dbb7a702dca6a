"""Turns a C++ pointer into a place in one of the model's buffers, and models raw accesses."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ascendkit.cpp.addresses import ON_CORE_END, ON_CORE_START, SPACES, Allocation, SharedMemory
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType, uint8
from ascendkit.isa.memory.allocation import Allocations
from ascendkit.isa.memory.operands import IN_BOUNDS, OWNED, WRITABLE, Tensor, region
from ascendkit.isa.memory.tensors import LOAD, STORE, GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.isa.registers.function import in_vector_function, scalar_access
from ascendkit.isa.scalar.values import Unknown
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.memory import Buffer, Memory

_RAW_ACCESS = Api(
    "operator*", "memory/element_access", pipes=(Pipe.S,), constraints=(IN_BOUNDS, OWNED, WRITABLE)
)
# The child moves the bytes itself, as soon as the model has caught up.
_READ, _WRITE = replace(LOAD, compute=None), replace(STORE, compute=None)
_OFFSET_BITS = 32
_NULL_PAGE = 1 << 32
_MOST_REMEMBERED = 4096
_NOWHERE = np.empty(0, np.uint8)


class Pointers:
    """The pointers of one core."""

    def __init__(
        self, core: Core, shared: SharedMemory, bind: Callable[[Allocation], list[Buffer]]
    ) -> None:
        self._core, self._shared, self._bind = core, shared, bind
        self._exposed: dict[Buffer, LocalTensor] = {}
        """The tensors whose addresses the kernel has taken, the latest last."""
        self._known: dict[tuple[int, DataType], LocalTensor] = {}
        self._elements: dict[int, Tensor] = {}
        """The elements that a tensor's own accessor has given a reference to."""
        self.uses_bare_addresses = False

    def expose(self, tensor: Tensor | GlobalAddress) -> int:
        """The pointer to a tensor's first element."""
        if isinstance(tensor, LocalTensor):
            earlier = self._exposed.pop(tensor.buffer, None)
            self._exposed[tensor.buffer] = tensor
            if earlier is None or earlier.lease is not tensor.lease:
                self._known.clear()
        return self._shared.address_of(tensor.buffer.memory, tensor.offset)

    def element(self, tensor: Tensor) -> int:
        address = self.expose(tensor)
        if len(self._elements) >= _MOST_REMEMBERED:
            self._elements.clear()
        self._elements[address] = tensor
        return address

    def resolve(self, address: int, dtype: DataType) -> LocalTensor | GlobalAddress | None:
        if ON_CORE_START <= address < ON_CORE_END:
            tensor = self._known.get((address, dtype))
            if tensor is None:
                if len(self._known) >= _MOST_REMEMBERED:
                    self._known.clear()
                tensor = self._known[address, dtype] = self._on_core(address, dtype)
            return tensor
        return self.in_gm(address, dtype) if address else None

    def in_gm(self, address: int, dtype: DataType) -> GlobalAddress:
        allocation = self._shared.nearest(address)
        if allocation is None:
            null = 0 <= address < _NULL_PAGE
            name = "a null pointer" if null else "memory that aclrtMalloc did not allocate"
            return GlobalAddress(
                Buffer(Memory(Space.GM, _NOWHERE, None), 0, 0, name), address, dtype
            )
        offset = address - allocation.start
        buffers = allocation.buffers or self._bind(allocation)
        return GlobalAddress(_best(buffers, offset), offset, dtype)

    def _on_core(self, address: int, dtype: DataType) -> LocalTensor:
        # A pointer just before a memory's start still belongs to that memory.
        window = (address - ON_CORE_START + (1 << _OFFSET_BITS - 1)) >> _OFFSET_BITS
        offset = address - ON_CORE_START - (window << _OFFSET_BITS)
        core, space = self._core, Space(window % SPACES)
        if window // SPACES != core.id.slot or space is Space.GM:
            raise ValueError("the pointer is not to this core's own memory")
        memory = core.memory(space)
        exposed = [buffer for buffer in reversed(self._exposed) if buffer.memory is memory]
        buffer = next((each for each in exposed if each.start <= offset < each.end), None)
        if buffer is None:
            if exposed and not self.uses_bare_addresses:
                buffer = _best(exposed, offset)
            else:
                placed = core.state(Allocations).buffers.values()
                holders = [b for b in placed if b.memory is memory and b.start <= offset < b.end]
                buffer = holders[-1] if holders else _whole(core, memory)
        owner = self._exposed.get(buffer)
        tensor = LocalTensor()._bind(buffer, dtype, owner.lease if owner else None)
        tensor.offset, tensor.size = offset, buffer.end - offset
        return tensor

    def access(self, address: int, size: int, write: bool) -> None:
        """A load or store through a pointer. Only a tensor's accessor gets automatic flags."""
        core = _RAW_ACCESS.enter()
        tensor = self._elements.get(address)
        automatic = tensor is not None
        if write:
            self._elements.pop(address, None)
        if tensor is None:
            tensor = _as_tensor(self.resolve(address, uint8))
        memory = tensor.buffer.memory
        if memory in self._shared.outside:
            self._shared.move_in(memory)
        if core.launch.spec.timing_only and not write and memory.owner is not None:
            int(Unknown(0, uint8))
        dtype = np.dtype(f"u{size}" if size in (2, 4, 8) else np.uint8)
        role = f"the {'write' if write else 'read'}"
        place = region(
            core, tensor, role, size // dtype.itemsize, write=write, dtype=dtype, alignment=1
        )
        operands = ((place,), ()) if write else ((), (place,))
        if memory.space is Space.UB and in_vector_function(core):
            scalar_access(core, Instruction(_WRITE if write else _READ, Pipe.V, *operands))
            return
        instruction = Instruction(_WRITE if write else _READ, Pipe.S, *operands)
        core.issue(instruction, automatic=automatic)
        core.settle(Pipe.S)


def _as_tensor(pointer: Any) -> Tensor:
    if isinstance(pointer, Tensor):
        return pointer
    tensor = GlobalTensor()
    tensor.set_global_buffer(pointer)
    return tensor


def _best(buffers: list[Buffer], offset: int) -> Buffer:
    """The one that starts at `offset`, else the one that holds it, else the nearest."""
    if len(buffers) == 1:
        return buffers[0]
    return min(
        buffers, key=lambda b: (max(b.start - offset, offset + 1 - b.end, 0), b.start != offset)
    )


class _Wholes(dict[Memory, Buffer]):
    pass


def _whole(core: Core, memory: Memory) -> Buffer:
    whole = Buffer(memory, 0, memory.data.size, memory.space.name)
    return core.state(_Wholes).setdefault(memory, whole)
