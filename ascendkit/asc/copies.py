"""data_copy: moves whole 32-byte blocks between memories."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import index
from typing import Any

from ascendkit.asc.declarations import Api, InRange, Rule
from ascendkit.asc.operands import NEGATIVE_LENGTH_FIX, OPERAND_RULES, WRITABLE, Tensor, region
from ascendkit.asc.transfers import (
    PATH_EXISTS,
    SAME_TYPE,
    across_cores,
    issue_transfer,
    move,
    path_pipe,
)
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Kind, Operation

TRUNCATED = "The field is truncated, so other bytes are moved"
_GAP_IN_BLOCKS = "give the gap between runs in 32-byte blocks; for a longer one use data_copy_pad"
BLOCK_COUNT = InRange(
    "block_count", 0, 4095, consequence=TRUNCATED, fix="split the copy over several calls"
)
BLOCK_LEN = InRange(
    "block_len",
    0,
    65535,
    consequence=TRUNCATED,
    fix="count the run in 32-byte blocks, not in bytes or elements",
)
SRC_STRIDE = InRange("src_stride", 0, 65535, consequence=TRUNCATED, fix=_GAP_IN_BLOCKS)
DST_STRIDE = InRange("dst_stride", 0, 65535, consequence=TRUNCATED, fix=_GAP_IN_BLOCKS)
COUNT = InRange("count", 0, 2**32 - 1, consequence=TRUNCATED, fix=NEGATIVE_LENGTH_FIX)
WHOLE_BLOCKS = Rule(
    "`count` elements must fill whole 32-byte blocks",
    consequence="The length is silently rounded down, and the rest is not copied",
    fix="use data_copy_pad, which moves any number of elements",
    code="misaligned",
)

DATA_COPY = Api(
    "data_copy",
    "copy/data_copy",
    pipes=(Pipe.MTE2, Pipe.MTE3, Pipe.V, Pipe.MTE1),
    constraints=[
        *(PATH_EXISTS, SAME_TYPE, COUNT, WHOLE_BLOCKS),
        *(BLOCK_COUNT, BLOCK_LEN, SRC_STRIDE, DST_STRIDE, WRITABLE, *OPERAND_RULES),
    ],
)
PLAIN_COPY = Operation("data_copy", Kind.COPY, move, move)
_FRACTAL_SPACES = frozenset({Space.L0A, Space.L0B, Space.L0C})

Form = Callable[[Core, Tensor, Tensor, Any], None]
FORMS: dict[type | Space, Form] = {}
"""The Cube side's forms of data_copy, by the type of their parameters or by destination."""


@Api("DataCopyParams", "copy/data_copy")
@dataclass(slots=True)
class DataCopyParams:
    """`block_count` runs of `block_len` blocks; the strides are the gaps between runs."""

    block_count: Any = 1
    block_len: Any = 0
    src_stride: Any = 0
    dst_stride: Any = 0


@DATA_COPY
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: Any = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: Any = None,
) -> None:
    """Copy `count` elements, or the runs that a parameter struct describes, from `src` to `dst`."""
    core = DATA_COPY.enter()
    how: Any = count if count is not None else repeat_params or intri_params
    if how is None:
        raise TypeError("data_copy needs a count or a parameter struct")
    if form := FORMS.get(type(how)):
        form(core, dst, src, how)
        return
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    spaces = src.buffer.memory.space, dst.buffer.memory.space
    if Space.L1 in spaces:
        dst = across_cores(core, dst)
    if form := FORMS.get(spaces[1]):
        form(core, dst, src, how)
    elif not _FRACTAL_SPACES.isdisjoint(spaces):
        PATH_EXISTS.broken(core, "L0A and L0B are filled by load_data, and L0C is read by fixpipe")
    elif dst.dtype is not src.dtype:
        SAME_TYPE.broken(core, f"src is {src.dtype} and dst is {dst.dtype}")
    elif type(how) is DataCopyParams:
        _copy_runs(core, pipe, dst, src, how)
    elif type(how).__name__ == "DataCopyExtParams":
        raise TypeError("DataCopyExtParams is for data_copy_pad; data_copy takes DataCopyParams")
    else:
        _copy_elements(core, pipe, dst, src, index(how))


def whole_blocks(core: Core, count: int, itemsize: int) -> int:
    """How many of `count` elements a copy really moves."""
    if not COUNT.holds(core, count):
        return 0
    size = count * itemsize
    if left_over := size % BLOCK_BYTES:
        WHOLE_BLOCKS.broken(
            core, f"{count} elements are {size} bytes, of which {size - left_over} are copied"
        )
    return count - left_over // itemsize


def _copy_elements(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, count: int) -> None:
    if count := whole_blocks(core, count, src.dtype.itemsize):
        written = region(core, dst, "dst", count, write=True)
        issue_transfer(
            core, PLAIN_COPY, pipe, dst, src, (written,), (region(core, src, "src", count),)
        )


def _copy_runs(core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: DataCopyParams) -> None:
    runs, blocks = index(params.block_count), index(params.block_len)
    src_gap, dst_gap = index(params.src_stride), index(params.dst_stride)
    valid = (
        BLOCK_COUNT.holds(core, runs)
        & BLOCK_LEN.holds(core, blocks)
        & SRC_STRIDE.holds(core, src_gap)
        & DST_STRIDE.holds(core, dst_gap)
    )
    if valid and runs and blocks:
        length = blocks * BLOCK_BYTES // src.dtype.itemsize
        dst_dims = ((runs, (blocks + dst_gap) * BLOCK_BYTES),)
        src_dims = ((runs, (blocks + src_gap) * BLOCK_BYTES),)
        written = region(core, dst, "dst", length, dst_dims, write=True)
        read = region(core, src, "src", length, src_dims)
        issue_transfer(core, PLAIN_COPY, pipe, dst, src, (written,), (read,))
