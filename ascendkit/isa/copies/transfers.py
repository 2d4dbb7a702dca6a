"""What every move between memories shares: its path, and the atomic mode of stores to GM."""

import copy
from typing import Any

import numpy as np

from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.isa import dtypes
from ascendkit.isa.declarations import RIGHT_CORE, Api, Rule, everywhere, runs_on
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import CacheRwMode
from ascendkit.isa.memory.operands import Tensor, space_of
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Instruction, Operation
from ascendkit.machine.memory import Array, Buffer, Region

PATH_EXISTS = Rule(
    "The architecture must have a path from the source's memory to the destination's that this "
    "API can use",
    consequence="Nothing is moved",
    fix="go step by step: between GM and UB on a Vector core, and from GM through L1 to L0A or "
    "L0B on a Cube core",
)
SAME_TYPE = Rule(
    "Source and destination must have the same data type",
    consequence="The kernel does not compile",
    fix="convert with cast, or relabel the bytes with reinterpret_cast",
)
ATOMIC_TYPE = Rule(
    "While an atomic mode is set, every store to GM must have that mode's data type",
    consequence="The bytes are combined as the wrong type",
    fix="call set_atomic_none after the atomic stores",
)
ATOMIC_CLEARED = Rule(
    "An atomic mode should be switched off before the kernel ends",
    consequence="The setting can outlive the kernel and change the stores of the next one",
    fix="call set_atomic_none after the atomic stores",
    severity="warning",
)

_ATOMIC_TYPES = everywhere(
    dtypes.int8, dtypes.int16, dtypes.float16, dtypes.bfloat16, dtypes.int32, dtypes.float32
)
_PAGE = "copy/atomics"
_RULES = (ATOMIC_TYPE, ATOMIC_CLEARED)
_ADD = Api("set_atomic_add", _PAGE, dtypes=_ATOMIC_TYPES, constraints=_RULES)
_MAX = Api("set_atomic_max", _PAGE, dtypes=_ATOMIC_TYPES, constraints=_RULES)
_MIN = Api("set_atomic_min", _PAGE, dtypes=_ATOMIC_TYPES, constraints=_RULES)
_TYPE = Api("set_atomic_type", _PAGE, dtypes=_ATOMIC_TYPES)
_NONE = Api("set_atomic_none", _PAGE)


class AtomicMode:
    """How a core's stores to GM combine with what is there."""

    def __init__(self) -> None:
        self.combine: np.ufunc | None = None
        self.dtype = dtypes.float32
        self.set_by: tuple[Site, Api] | None = None

    def check_cleared(self, core: Core) -> None:
        if self.combine is not None and self.set_by is not None:
            core.site, core.api = self.set_by
            ATOMIC_CLEARED.broken(core, "the mode is still set when the kernel ends")


def move(destination: Array, source: Array) -> None:
    """Both the `compute` and the `flow` of a plain copy."""
    destination[...] = source


def path_pipe(core: Core, dst: Tensor, src: Tensor) -> Pipe | None:
    """The pipe that moves `src` to `dst`, or None if this core is to do nothing."""
    route = space_of(src, "src"), space_of(dst, "dst")
    path = core.architecture.paths.get(route)
    if path is not None:
        return path.pipe if path.core is core.kind or runs_on(core, path.core) else None
    detail = f"{core.architecture.name} has no path from {route[0].name} to {route[1].name}"
    if step := core.architecture.removed_paths.get(route):
        detail += f"; instead, {step}"
    PATH_EXISTS.broken(core, detail)
    return None


def across_cores(core: Core, dst: Tensor, sub_block: int = 0) -> Tensor:
    """`dst`, or the same addresses in the block's other core if this one lacks that memory."""
    buffer = dst.buffer
    space = buffer.memory.space
    kind = CoreKind.AIV if space is Space.UB else CoreKind.AIC
    if space is Space.GM or kind is core.kind:
        return dst
    peers = [c for c in core.launch.cores if c.kind is kind and c.id.group == core.id.group]
    if sub_block >= len(peers):
        RIGHT_CORE.stop(core, f"dst is in the {space.name} of a core that this kernel lacks")
    view = copy.copy(dst)
    view.buffer = Buffer(peers[sub_block].memory(space), buffer.start, buffer.end, buffer.name)
    return view


def issue_transfer(
    core: Core,
    op: Operation,
    pipe: Pipe,
    dst: Tensor,
    src: Tensor,
    writes: tuple[Region, ...],
    reads: tuple[Region, ...],
    args: tuple[Any, ...] = (),
    work: Any = None,
) -> None:
    """Issue a move under the core's atomic mode and the tensors' L2 hints."""
    combine = None
    if writes[0].memory.owner is None:
        mode = core.state(AtomicMode)
        combine = mode.combine
        if combine is not None and mode.dtype is not dst.dtype:
            ATOMIC_TYPE.broken(core, f"dst is {dst.dtype} and the atomic mode is {mode.dtype}")
    hints = src.bypass_l2 | dst.bypass_l2
    bypass = bool(hints and (src.bypass_l2 & CacheRwMode.READ or dst.bypass_l2 & CacheRwMode.WRITE))
    core.issue(Instruction(op, pipe, writes, reads, args, work, combine, bypass))


def _set_mode(api: Api, core: Core, combine: np.ufunc | None, dtype: DataType) -> None:
    if api.accepts(core, dtype):
        mode = core.state(AtomicMode)
        mode.combine, mode.dtype = combine, dtype
        if api is not _TYPE:
            if mode.set_by is None:
                core.at_exit.append(lambda: mode.check_cleared(core))
            mode.set_by = core.site, api


@_ADD
def set_atomic_add(dtype: DataType = dtypes.float32) -> None:
    """Make this core's later stores to GM add to what is there."""
    _set_mode(_ADD, _ADD.enter(), np.add, dtype)


@_MAX
def set_atomic_max(dtype: DataType = dtypes.float32) -> None:
    """Make this core's later stores to GM keep the larger value."""
    _set_mode(_MAX, _MAX.enter(), np.maximum, dtype)


@_MIN
def set_atomic_min(dtype: DataType = dtypes.float32) -> None:
    """Make this core's later stores to GM keep the smaller value."""
    _set_mode(_MIN, _MIN.enter(), np.minimum, dtype)


@_TYPE
def set_atomic_type(dtype: DataType = dtypes.float32) -> None:
    """Change the data type of the atomic mode."""
    core = _TYPE.enter()
    _set_mode(_TYPE, core, core.state(AtomicMode).combine, dtype)


@_NONE
def set_atomic_none() -> None:
    """Make stores to GM overwrite again."""
    _NONE.enter().state(AtomicMode).combine = None
