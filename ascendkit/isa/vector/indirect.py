"""Operands whose contents decide which bytes an instruction touches."""

import numpy as np

from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.allocation import Allocations
from ascendkit.isa.memory.operands import IN_BOUNDS, Tensor
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array, Region


def contents(core: Core, operand: Region) -> Array | None:
    """What the next vector instruction will find in `operand`; None in a timing-only run."""
    if core.launch.spec.timing_only:
        return None
    core.settle(Pipe.V)
    return np.array(operand.open(operand.memory.data))


def await_addresses(core: Core) -> None:
    """Wait until stored addresses can be read, which even a timing-only run cannot do without."""
    if core.launch.spec.timing_only:
        core.stop(
            "unsupported",
            f"{core.api.name} uses stored addresses, which a timing-only run does not compute",
            fix="pass the tensors themselves, or run this kernel without --timing-only",
        )
    core.settle(Pipe.V)


def room_in(tensor: Tensor) -> int:
    """The elements that a write may reach when its offsets or length are not computed."""
    return max(1, min(tensor.size, tensor.buffer.end - tensor.offset) // tensor.dtype.itemsize)


def tensor_at(core: Core, address: int, dtype: DataType, role: str) -> LocalTensor:
    """The tensor at a raw UB address, within the newest buffer that holds that address."""
    address &= 0xFFFFFFFF  # Only the low bits of a C++ pointer are an address in UB.
    holders = [
        buffer
        for buffer in core.state(Allocations).buffers.values()
        if buffer.memory.space is Space.UB and buffer.start <= address < buffer.end
    ]
    if not holders:
        IN_BOUNDS.stop(core, f"{role} holds the address {address}, which is in no buffer of UB")
    tensor = LocalTensor()._bind(holders[-1], dtype)
    tensor.offset = address
    return tensor
