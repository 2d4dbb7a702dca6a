"""Temporary memory: what the vendor's library would use, and what the model uses in its place.

The model's sequences of instructions are not the vendor's, so they keep their temporaries in
private memory. The scratch space that the device would use is checked, and then overwritten.
"""

from typing import NamedTuple

import numpy as np

from ascendkit.device import current_device
from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import REPEAT_BYTES, Pipe, Space
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType, uint8
from ascendkit.isa.memory.allocation import Allocations
from ascendkit.isa.memory.operands import region
from ascendkit.isa.memory.pools import _Current
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.instruction import UNDEFINED, Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import POISON, Array, Buffer, PrivateMemory

ROOM_FOR_TEMPORARIES = Rule(
    "The scratch space must be as large as the API's host function and its tiling say. Without "
    "a tensor for it, it is the part of UB after the `TPipe`'s buffers",
    consequence="The library overwrites what follows, or computes nothing",
    fix="pass a larger scratch tensor, or leave more of UB free",
    code="capacity",
)
SCRATCH_APART = Rule(
    "The scratch space must not overlap an operand",
    consequence="The library's temporaries overwrite the operand",
    fix="give the scratch space a buffer of its own",
)
STACK_HAS_PIPE = Rule(
    "Without a tensor for scratch space, the kernel needs a `TPipe`",
    consequence="The library follows a null pointer, or writes over the tensors at address 0",
    fix="take every tensor from a TPipe",
    severity="warning",
)
ROOM_FOR_ALL = Rule(
    "The scratch space should hold all that the library writes, which can be more than the host "
    "function says",
    consequence="The library overwrites what follows, although the model does not",
    fix="pass a larger scratch tensor, or leave more of UB free",
    code="capacity",
    architectures=(ARCH_3510,),
    severity="warning",
)
SCRATCH_RULES = (ROOM_FOR_TEMPORARIES, SCRATCH_APART, STACK_HAS_PIPE)

_MESSAGE_BYTES = 128
"""On 2201 the stack takes in the toolchain's reserve, but for one Matmul message."""
_SMALLEST_ARENA = 1 << 17


class Need(NamedTuple):
    """Bytes of scratch space: enough for one round, and for doing everything at once."""

    least: int = 0
    most: int = 0


def exactly(size: int) -> Need:
    return Need(size, size)


def in_registers() -> bool:
    """Whether the library of the running core, or on the host of the device, works in registers."""
    core = RUNNING_CORE.get()
    return (core.launch if core else current_device()).part.architecture.library_uses_registers


class _Stacks(dict[int, Buffer]):
    """A core's stretches of unallocated UB, by their start."""


def stack(core: Core) -> LocalTensor | None:
    """The part of UB after the TPipe's buffers. pyasc makes a TPipe for automatic tensors."""
    if core.state(_Current).pipe is None and not core.launch.spec.insert_sync:
        return None
    spec = core.architecture.memories[Space.UB]
    end = spec.usable if in_registers() else spec.size - _MESSAGE_BYTES
    start = min(core.state(Allocations).next_free[Space.UB], end)
    spare = Buffer(core.memory(Space.UB), start, end, "the UB after the TPipe's buffers")
    return LocalTensor()._bind(core.state(_Stacks).setdefault(start, spare), uint8)


def _poison(dst: Array) -> None:
    dst[...] = POISON


def _undefined(dst: Array) -> None:
    dst[...] = UNDEFINED


_OVERWRITE = Operation(
    "scratch", Kind.VECTOR, _poison, _undefined, leaves_undefined=True, price=FULL_RATE
)
_ONE_REPEAT = VectorWork(1, uint8.numpy)


def overwrite(core: Core, scratch: LocalTensor, size: int, role: str = "the scratch space") -> None:
    """Stand in for the library's writes, so that a race or a later use of the bytes is found."""
    written = region(core, scratch, role, size, write=True, dtype=uint8.numpy)
    core.issue(Instruction(_OVERWRITE, Pipe.V, (written,), (), (), _ONE_REPEAT))
    core.barrier(Pipe.V)


class _Arenas(list[Buffer]):
    """A core's private memory, which every call uses again."""


class Private:
    """Hands out private tensors for one call."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.used = core.architecture.memories[Space.UB].size
        """Addresses go on from the end of UB, so that they never equal an operand's."""

    def tensor(self, dtype: DataType, count: int) -> LocalTensor:
        size = round_up(count * dtype.itemsize, REPEAT_BYTES)
        arena = self._arena_with(size)
        tensor = LocalTensor()._bind(arena, dtype)
        tensor.offset, tensor.size = max(arena.start, self.used), size
        self.used = tensor.offset + size
        return tensor

    def _arena_with(self, size: int) -> Buffer:
        arenas = self._core.state(_Arenas)
        for arena in arenas:
            if max(arena.start, self.used) + size <= arena.end:
                return arena
        start = arenas[-1].end if arenas else self.used
        end = start + max(2 * size, _SMALLEST_ARENA << len(arenas))
        memory = PrivateMemory(Space.UB, np.zeros(end, np.uint8), self._core.id.slot)
        arenas.append(Buffer(memory, start, end, "the library's temporaries"))
        return arenas[-1]
