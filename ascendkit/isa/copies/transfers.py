"""What every move between memories shares: its path, and the atomic mode of stores to GM."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.copies.atomics import AtomicMode
from ascendkit.isa.copies.loop_mode import ALIGNED_IN_GM, TRIPS_APART, LoopModes
from ascendkit.isa.cube.moves import Runs
from ascendkit.isa.declarations import RIGHT_CORE, Rule, runs_on
from ascendkit.isa.dtypes import float16
from ascendkit.isa.enums import CacheRwMode
from ascendkit.isa.memory.operands import Tensor, region, space_of
from ascendkit.isa.scalar.control import FLOATS_OVERFLOW, ControlRegister
from ascendkit.isa.vector.rounding import saturate
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Operation
from ascendkit.machine.memory import Array, Buffer, Dims, Region

PATH_EXISTS = Rule(
    "The architecture must have a path from the source's memory to the destination's that this "
    "API can use",
    consequence="Nothing is moved",
    fix="go step by step: between GM and UB on a Vector core, and from GM through L1 to L0A or "
    "L0B on a Cube core",
)
TWO_VECTOR_CORES = Rule(
    "The kernel's type should give each Cube core two Vector cores",
    consequence="The vendor supports `data_copy_l1_to_ub` and cross-core mode 4 in no other kernel",
    fix="make the kernel's type MIX_AIC_1_2",
    architectures=(ARCH_3510,),
    severity="warning",
)
SAME_TYPE = Rule(
    "Source and destination must have the same data type",
    consequence="The kernel does not compile",
    fix="convert with cast, or relabel the bytes with reinterpret_cast",
)


def move(destination: Array, source: Array) -> None:
    """Both the `compute` and the `flow` of a plain copy."""
    destination[...] = source


def _add_saturating(held: Array, stored: Array, out: Array) -> None:
    saturate(np.add(held, stored, out=out))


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


def check_two_vector_cores(core: Core) -> None:
    if core.launch.spec.vectors_per_block == 1:
        TWO_VECTOR_CORES.broken(core, "each block has one Vector core")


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


def shifted(tensor: Tensor, skip: int) -> Tensor:
    """`tensor` from `skip` bytes on."""
    view = copy.copy(tensor)
    view.offset += skip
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
    combine: Callable[..., Any] | None = None
    if writes[0].memory.owner is None:
        combine = core.state(AtomicMode).combining(core, dst.dtype)
        if combine is np.add and dst.dtype is float16:
            overflows = core.state(ControlRegister).bit(FLOATS_OVERFLOW)
            combine = combine if overflows else _add_saturating
    hints = src.bypass_l2 | dst.bypass_l2
    bypass = bool(hints and (src.bypass_l2 & CacheRwMode.READ or dst.bypass_l2 & CacheRwMode.WRITE))
    core.issue(Instruction(op, pipe, writes, reads, args, work, combine, bypass))


def copy_rows(
    core: Core,
    op: Operation,
    pipe: Pipe,
    dst: Tensor,
    src: Tensor,
    written: tuple[int, Dims],
    read: tuple[int, Dims],
    args: tuple[Any, ...] = (),
) -> None:
    """Issue a move between runs of these lengths and axes, repeated as the loop mode says."""
    (length, dims), (src_length, src_dims) = written, read
    loops = core.state(LoopModes)
    if loops and pipe in loops and dst.buffer.memory.space is not Space.L1:
        dims, src_dims = loops[pipe][0] + dims, loops[pipe][1] + src_dims
        if not all(count for count, _ in dims):
            return
        if Runs(length, dims).overlap(dst.dtype.itemsize):
            TRIPS_APART.broken(core, "in loop mode, pieces of dst overlap")
        in_gm = src if pipe is Pipe.MTE2 else dst
        if spare := (in_gm.offset - in_gm.buffer.start) % BLOCK_BYTES:
            ALIGNED_IN_GM.broken(core, f"it starts {spare} bytes past one")
    writes = (region(core, dst, "dst", length, dims, write=True),)
    reads = (region(core, src, "src", src_length, src_dims),)
    issue_transfer(core, op, pipe, dst, src, writes, reads, args)
