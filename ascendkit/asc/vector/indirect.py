"""Operands whose contents decide which bytes an instruction touches."""

import numpy as np

from ascendkit.asc.allocation import Allocations
from ascendkit.asc.dtypes import DataType
from ascendkit.asc.operands import IN_BOUNDS
from ascendkit.asc.tensors import LocalTensor
from ascendkit.hardware.units import Pipe, Space
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array, Region


def contents(core: Core, operand: Region) -> Array | None:
    """What the next vector instruction will find in `operand`; None in a timing-only run."""
    if core.launch.spec.timing_only:
        return None
    core.settle(Pipe.V)
    return np.array(operand.open(operand.memory.data))


def addresses(core: Core, table: Region) -> list[int]:
    """The UB addresses that a tensor holds, which even a timing-only run cannot do without."""
    values = contents(core, table)
    if values is None:
        core.stop(
            "unsupported",
            f"{core.api.name} takes addresses from a tensor, which a timing-only run does not "
            "compute",
            fix="run this kernel without --timing-only",
        )
    return list(values.tolist())


def tensor_at(core: Core, address: int, dtype: DataType, role: str) -> LocalTensor:
    """The tensor at a raw UB address, within the newest buffer that holds that address."""
    holders = [
        buffer
        for buffer in core.state(Allocations).buffers.values()
        if buffer.memory.space is Space.UB and buffer.start <= address < buffer.end
    ]
    if not holders:
        IN_BOUNDS.stop(core, f"{role} holds the address {address}, which is in no buffer of UB")
    tensor = LocalTensor().bind(holders[-1], dtype)
    tensor.offset = address
    return tensor
