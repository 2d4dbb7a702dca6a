"""What the high-level vector APIs share: temporary memory, and steps that follow each other."""

from collections.abc import Callable
from typing import Any

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.allocation import Allocations
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.vector.rules import on_vector_core
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Buffer

ROOM_FOR_TEMPORARIES = Rule(
    "`temp_buffer`, or the part of UB after the last buffer, must hold the API's temporaries",
    consequence="The library overwrites other buffers",
    fix="leave more of UB free, or pass a larger temp_buffer",
    code="capacity",
)


class _Spare(dict[int, Buffer]):
    """A core's stretches of unallocated UB, by their start."""


def scratch(core: Core, given: Any, least: int, dtype: DataType) -> LocalTensor:
    """At least `least` bytes for temporaries, as a tensor whose `size` says how many there are.

    The model's sequences are not the vendor's, and may need more than the vendor's minimum. So a
    `temp_buffer` that is too small gives way to the rest of UB, with the toolchain's reserve.
    """
    usable = given is not None and on_vector_core(core, ("temp_buffer",), (given,))
    if usable and min(given.size, given.buffer.end - given.offset) >= least:
        tensor: LocalTensor = given.reinterpret_cast(dtype)
        tensor.size = min(given.size, given.buffer.end - given.offset)
        return tensor
    memory, spec = core.memory(Space.UB), core.architecture.memories[Space.UB]
    buffers = core.state(Allocations).buffers.values()
    used = max((buffer.end for buffer in buffers if buffer.memory is memory), default=0)
    start = round_up(used, spec.alignment)
    if spec.size - start < least:
        ROOM_FOR_TEMPORARIES.stop(
            core, f"{least} bytes are needed and {spec.size - start} are free"
        )
    spare = Buffer(memory, start, spec.size, f"the temporaries of {core.api.name}")
    return LocalTensor()._bind(core.state(_Spare).setdefault(start, spare), dtype)


def step(core: Core, instruction: Callable[..., object], *operands: Any) -> None:
    """Issue a basic instruction on which the next one depends."""
    api = core.api
    instruction(*operands)
    core.barrier(Pipe.V)
    core.api = api
