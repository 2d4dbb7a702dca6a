"""Turns a tensor operand into the region that an instruction touches, checking it on the way."""

import math
from typing import Any

import numpy as np

from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import TPosition
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Note, Site
from ascendkit.machine.memory import Array, Buffer, Dims, Region, ScatteredRegion

SPACE_OF = {
    TPosition.GM: Space.GM,
    TPosition.A1: Space.L1,
    TPosition.B1: Space.L1,
    TPosition.C1: Space.L1,
    TPosition.TSCM: Space.L1,
    TPosition.A2: Space.L0A,
    TPosition.B2: Space.L0B,
    TPosition.C2: Space.BT,
    TPosition.C2PIPE2GM: Space.FB,
    TPosition.C2PIPE2LOCAL: Space.FB,
    TPosition.CO1: Space.L0C,
    TPosition.CO2: Space.GM,
    TPosition.VECIN: Space.UB,
    TPosition.VECOUT: Space.UB,
    TPosition.VECCALC: Space.UB,
}

NEGATIVE_LENGTH_FIX = (
    "if it is negative, as on a core whose share starts past the end, skip the call"
)

IN_BOUNDS = Rule(
    "Every byte read or written must lie in the operand's own buffer",
    consequence="The device touches whatever lies beyond it, or raises a fault",
    fix="shorten the access or enlarge the buffer; data_copy_pad moves a tail of any length",
    code="out-of-bounds",
)
ALIGNED = Rule(
    "An on-core operand must start on its memory's grid, which is 32 bytes in UB",
    consequence="The device raises an address fault",
    fix="make every slice offset a whole number of grid steps",
    code="misaligned",
)
WRITABLE = Rule(
    "An argument that the kernel writes must be a writable array",
    consequence="The model drops the write",
    fix="pass a writable copy",
)
OWNED = Rule(
    "A queue's tensor may be used only between `alloc_tensor` and `enque`, and between `deque` "
    "and `free_tensor`",
    consequence="Outside those spans nothing orders the access against the buffer's other users",
    code="queue-misuse",
)
WITHIN_SIZE = Rule(
    "An access should stay within the size given to `set_global_buffer`",
    consequence="The device does not check it, and touches the bytes that follow",
    fix="shorten the access, or declare the whole size, in elements",
    code="out-of-bounds",
    severity="warning",
)
OPERAND_RULES = (IN_BOUNDS, ALIGNED, OWNED)

# Beyond this many elements an overrun is no slip, and clipping it would exhaust the host.
_MOST_CLIPPED = 1 << 24
_CUBE_INPUTS = (Space.L1, Space.L0A, Space.L0B)


class Lease:
    """A kernel's hold on one buffer of a queue, from `alloc_tensor` to `free_tensor`; or on
    the bytes of GM up to `end`, where it has declared a tensor's size."""

    __slots__ = ("end", "since", "state")

    def __init__(self, end: int = 0) -> None:
        self.end = end
        self.state = ""
        """Empty while the tensor may be used; otherwise "enqueued" or "freed"."""
        self.since: Site | None = None


class Tensor:
    """A typed position in a buffer: what global and local tensors have in common."""

    __slots__ = ("buffer", "bypass_l2", "dtype", "lease", "offset", "size")

    buffer: Buffer
    dtype: DataType
    offset: int
    """In bytes from the start of the buffer's memory."""
    size: int
    """The declared length in bytes. As on the device, it does not limit accesses."""
    lease: Lease | None
    bypass_l2: int
    """The CacheRwMode bits for which GM accesses skip L2."""


def space_of(tensor: Tensor, role: str) -> Space:
    """The memory that an operand is in. Also the place where a non-tensor is refused."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{role} must be a tensor, not {type(tensor).__name__}")
    return tensor.buffer.memory.space


def region(
    core: Core,
    tensor: Tensor,
    role: str,
    length: int,
    dims: Dims = (),
    *,
    write: bool = False,
    dtype: np.dtype[Any] | None = None,
    skip: int = 0,
    alignment: int | None = None,
    live: Array | None = None,
) -> Region:
    """Runs of `length` elements from `skip` bytes into `tensor`, clipped if they overrun it.

    `role` names the operand in messages. `alignment` replaces the memory's own grid, and `live`,
    which broadcasts to the region's shape, selects the elements that a mask lets through.
    """
    buffer = tensor.buffer
    memory, start = buffer.memory, tensor.offset + skip
    if dtype is None:
        dtype = tensor.dtype.numpy
    if memory.owner is None:
        result = Region(buffer, start, dtype, length, dims)
        allowed = buffer.writable or _may_use(core, tensor, role, write, alignment)
        if (lease := tensor.lease) is not None and lease.end < result.end <= buffer.end:
            excess = f"{result.end - lease.end} bytes past its declared size"
            WITHIN_SIZE.broken(core, f"{role}, in {buffer.name}, ends {excess}")
    else:
        shared = memory.regions.get((buffer, start, dtype, length, dims))
        result = shared or buffer.share(start, dtype, length, dims)
        grid, lease = alignment or core.grids[memory.space], tensor.lease
        doubtful = tensor.offset % grid or (lease is not None and lease.state)
        allowed = not doubtful or _may_use(core, tensor, role, write, alignment)
    if allowed and live is None and buffer.start <= start and result.end <= buffer.end:
        return result
    if allowed and live is None and _stays_on_core(result):
        IN_BOUNDS.broken(core, _overrun(tensor, role, result.start, result.end))
        return result
    if math.prod(result.shape) > _MOST_CLIPPED:
        IN_BOUNDS.stop(core, _overrun(tensor, role, result.start, result.end))
    return _clipped(core, tensor, role, result.element_starts(), result.dtype, live, allowed)


def _stays_on_core(overrun: Region) -> bool:
    """Whether it lies in the Cube's memories, where the device uses the bytes past a tensor."""
    memory = overrun.memory
    is_inside = overrun.start >= 0 and overrun.end <= memory.data.size
    return memory.space in _CUBE_INPUTS and is_inside


def scattered(
    core: Core,
    tensor: Tensor,
    role: str,
    offsets: Array,
    *,
    write: bool = False,
    live: Array | None = None,
) -> Region:
    """One element at each of `offsets`, which count bytes from the start of `tensor`."""
    allowed = _may_use(core, tensor, role, write, None)
    starts = offsets.astype(np.int64) + tensor.offset
    return _clipped(core, tensor, role, starts, tensor.dtype.numpy, live, allowed)


def _may_use(core: Core, tensor: Tensor, role: str, write: bool, alignment: int | None) -> bool:
    buffer = tensor.buffer
    memory = buffer.memory
    if memory.owner is None:
        if write and not buffer.writable:
            return WRITABLE.broken(core, f"{role} is {buffer.name}, which is read-only")
        return True
    grid = alignment or core.grids[memory.space]
    if tensor.offset % grid:
        ALIGNED.broken(
            core,
            f"{role} starts at byte {tensor.offset - buffer.start} of {buffer.name} "
            f"({memory.space.name} address {tensor.offset}), {tensor.offset % grid} bytes past "
            f"the multiple of {grid} that it needs",
        )
    lease = tensor.lease
    if lease is not None and lease.state and lease.since is not None:
        freed = lease.state == "freed"
        core.report(
            OWNED.code,
            f"{core.api.name}: {role} uses {buffer.name} after it was {lease.state}. "
            + OWNED.statement.replace("`", "")
            + ".",
            fix="move free_tensor after this use" if freed else "deque the tensor before this use",
            notes=(Note(lease.since, f"{lease.state} here"),),
            topic=OWNED,
        )
    return True


def _clipped(
    core: Core,
    tensor: Tensor,
    role: str,
    starts: Array,
    dtype: np.dtype[Any],
    live: Array | None,
    allowed: bool,
) -> Region:
    buffer = tensor.buffer
    if live is not None and live.shape != starts.shape:
        live = np.broadcast_to(live, starts.shape)
    result = ScatteredRegion(buffer, starts, dtype, live)
    low, high = result.wanted
    if low < buffer.start or high > buffer.end:
        IN_BOUNDS.broken(core, _overrun(tensor, role, low, high))
    return (
        result if allowed else ScatteredRegion(buffer, starts, dtype, np.zeros(starts.shape, bool))
    )


def _overrun(tensor: Tensor, role: str, low: int, high: int) -> str:
    buffer = tensor.buffer
    where = f"{buffer.name} ({buffer.memory.space.name}, {buffer.end - buffer.start} bytes)"
    if low < buffer.start:
        return f"{role} starts {buffer.start - low} bytes before {where}"
    return (
        f"{role} needs {high - low} bytes from byte {low - buffer.start} of {where}, "
        f"where {max(buffer.end - low, 0)} are available"
    )
