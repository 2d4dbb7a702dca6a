"""Checks the addresses of loads and stores, and finds the lanes that they touch."""

from functools import lru_cache

import numpy as np

from ascendkit.hardware.registers import REGISTER_BYTES
from ascendkit.hardware.units import BLOCK_BYTES, BLOCKS_PER_REPEAT, Space
from ascendkit.isa.declarations import Api, InRange, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import ALIGNED, IN_BOUNDS, Tensor
from ascendkit.isa.registers.enums import PostLiteral
from ascendkit.isa.registers.forms import Place
from ascendkit.isa.registers.function import SET_BEFORE_USE, VectorFunction
from ascendkit.isa.registers.ordering import BARRIER_BETWEEN
from ascendkit.isa.registers.plans import check_bounds
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Array

IN_UB = Rule(
    "The pointer must point into UB",
    consequence="The kernel does not compile, or the device raises an address fault",
    fix="copy the data to a tensor in UB, and pass its GetPhyAddr()",
)
SAME_TYPE = Rule(
    "The pointer and the register must have the same element type",
    consequence="The kernel does not compile",
    fix="cast the pointer, or the register's reference",
)
BLOCK_STRIDE = InRange(
    "dataBlockStride", 0, 65535, consequence="The field is truncated, so other blocks are moved"
)
POINTER_MOVES = Rule(
    "A contiguous access with a stride needs `POST_MODE_UPDATE`",
    consequence="The vendor's pages rule out `POST_MODE_NORMAL`, and `LoadUnAlign` does not "
    "compile with it. The model takes the stride as an offset",
    fix="add the offset to the pointer, and use the form without a stride",
    severity="warning",
)
ACCESS_RULES = (IN_UB, SAME_TYPE, IN_BOUNDS, ALIGNED, BARRIER_BETWEEN, SET_BEFORE_USE)
_UB = Space.UB


def moved_on(api: Api, mode: PostLiteral, pointer: Tensor) -> Tensor:
    """The pointer of a form that must move it on."""
    if mode is PostLiteral.POST_MODE_NORMAL:
        POINTER_MOVES.broken(api.enter(), "it has POST_MODE_NORMAL")
    return pointer


def address(
    core: Core, pointer: Tensor | None, skip: int, alignment: int, dtype: DataType | None = None
) -> int:
    """Where in UB an access starts. `dtype` is its register's."""
    if pointer is None or pointer.buffer.memory.space is not _UB:
        IN_UB.stop(core, f"it points into {pointer.buffer.name}" if pointer else "it is null")
    if dtype is not pointer.dtype and dtype is not None:
        SAME_TYPE.stop(core, f"the pointer is to {pointer.dtype}, and the register holds {dtype}")
    start = pointer.offset + skip
    if start % alignment:
        buffer = pointer.buffer
        ALIGNED.broken(
            core,
            f"it starts at byte {start - buffer.start} of {buffer.name} (UB address {start}), "
            f"{start % alignment} bytes past the multiple of {alignment} that it needs",
        )
    return start


@lru_cache(maxsize=1024)
def selected(mask: bytes, lanes: int) -> tuple[int, Array | None]:
    """The number of lanes up to the last live one, and which are live unless all those are."""
    bits = mask[:: REGISTER_BYTES // lanes]
    count = bits.rfind(1) + 1
    return count, None if bits.count(1) == count else np.frombuffer(bits, np.uint8) != 0


def scattered(
    core: Core, pointer: Tensor, start: int, variable: int, offsets: Array, live: Array, size: int
) -> Place:
    """Elements of `size` bytes at `offsets` from `start`, in the `live` lanes."""
    buffer = pointer.buffer
    if live.any():
        used = offsets[live]
        check_bounds(core, buffer, start + int(used.min()), start + int(used.max()) + size)
        live = live & (offsets >= buffer.start - start) & (offsets <= buffer.end - size - start)
    chosen = np.where(live, offsets, -1).astype(np.int64)
    last = live.tobytes().rfind(1) + 1
    extent = last * REGISTER_BYTES // len(live)
    return Place(buffer, start, len(live), variable, (), chosen.tobytes(), extent)


def by_blocks(
    core: Core,
    pointer: Tensor,
    start: int,
    variable: int,
    stride: int,
    live: Array | None,
    size: int,
) -> Place:
    """Eight blocks that lie `stride` blocks apart. `live` is None if every lane is."""
    BLOCK_STRIDE.holds(core, stride)
    buffer, per_block = pointer.buffer, BLOCK_BYTES // size
    end = start + ((BLOCKS_PER_REPEAT - 1) * stride + 1) * BLOCK_BYTES
    if live is None and buffer.start <= start and end <= buffer.end:
        return Place(
            buffer, start, per_block, variable, ((BLOCKS_PER_REPEAT, stride * BLOCK_BYTES),)
        )
    block, within = np.divmod(np.arange(REGISTER_BYTES // size), per_block)
    offsets = block * stride * BLOCK_BYTES + within * size
    live = np.ones(len(offsets), bool) if live is None else live
    return scattered(core, pointer, start, variable, offsets, live, size)


def indices(
    core: Core, function: VectorFunction, register: int, dtype: DataType, width: int, lanes: int
) -> Array:
    """The first `lanes` values of a register. Where values are not computed, they count up."""
    data = function.value(core, register, width * REGISTER_BYTES)
    if data is None:
        return np.arange(lanes)
    # Nothing this large is in UB, and so nothing that follows can overflow.
    return np.minimum(np.frombuffer(data, dtype.numpy)[:lanes].astype(np.uint64), 1 << 40).astype(
        np.int64
    )
