"""Transposes: of a 16 x 16 tile, of an image's channels, and of sixteen separate blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import index
from typing import Any

import numpy as np

from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.enums import TransposeType
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.indirect import await_addresses, tensor_at
from ascendkit.isa.vector.params import Stride, expect
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT32S, types
from ascendkit.isa.vector.spans import UNSTRIDED, overlaps
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import UNDEFINED, Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import POISON, Array, Dims, Region

_SIDE = 16
_TILE_REPEATS = _SIDE * BLOCK_BYTES // REPEAT_BYTES

TILE_TYPE = Rule(
    "The 16 x 16 transpose takes only int16, uint16 and float16",
    consequence="The kernel does not compile",
    fix="use trans_data_to_5hd for 8-bit and 32-bit types",
)
KNOWN_ORDER = Rule(
    "`transpose_type` must be `TRANSPOSE_ND2ND_B16`, `TRANSPOSE_NCHW2NHWC`, "
    "`TRANSPOSE_NHWC2NCHW` or `TRANSPOSE_TYPE_NONE`",
    consequence="Nothing is moved",
)
IMAGE_SHAPE = Rule(
    "`n_size` must be at most 65535, `c_size` and `h_size * w_size` at most 4095, and each "
    "`h_size * w_size` plane must fill whole 32-byte blocks",
    consequence="Other elements are moved",
    fix="pad each plane to whole blocks, and split a larger batch",
)
SIXTEEN_BLOCKS = Rule(
    "Each list must name 16 blocks",
    consequence="The kernel does not compile",
    fix="pad a shorter matrix to 16 rows",
)

_TYPES = types((*INT8S, *INT16S, *INT32S, *FLOATS), dtypes.bfloat16)
_TRANSPOSE = Api(
    "transpose",
    "vector/transpose",
    pipes=(Pipe.V,),
    dtypes=_TYPES,
    constraints=(SAME_TYPE, TILE_TYPE, KNOWN_ORDER, IMAGE_SHAPE, rules.APART, *rules.TENSOR_RULES),
)
_TO_5HD = Api(
    "trans_data_to_5hd",
    "vector/trans_data_to_5hd",
    pipes=(Pipe.V,),
    dtypes=_TYPES,
    constraints=(
        *(SAME_TYPE, SIXTEEN_BLOCKS, rules.REPEATS, rules.LONG_REPEAT_STRIDE),
        *rules.TENSOR_RULES,
    ),
)


@Api("TransposeParamsExt", "vector/transpose")
@dataclass(slots=True)
class TransposeParamsExt:
    """The shape of a batch of images, and the order of axes that it is to get."""

    n_size: Any = 0
    c_size: Any = 0
    h_size: Any = 0
    w_size: Any = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@Api("TransDataTo5HDParams", "vector/trans_data_to_5hd")
@dataclass(slots=True)
class TransDataTo5HDParams:
    """The repeats of `trans_data_to_5hd`, its strides in blocks, and the halves for 8-bit data."""

    dst_high_half: Any = False
    src_high_half: Any = False
    repeat_times: Any = 1
    dst_rep_stride: Any = 0
    src_rep_stride: Any = 0


def _swap_axes(dst: Array, src: Array, rows: int, columns: int) -> None:
    dst[...] = src.reshape(-1, rows, columns).swapaxes(1, 2).ravel()


def _images(dst: Array, workspace: Array, src: Array, rows: int, columns: int) -> None:
    _swap_axes(dst, src, rows, columns)
    workspace[...] = POISON


def _images_flow(dst: Array, workspace: Array, src: Array, rows: int, columns: int) -> None:
    _swap_axes(dst, src, rows, columns)
    workspace[...] = UNDEFINED


def _blocks(*operands: Any) -> None:
    """Each repeat's sixteen source blocks are the rows of a matrix; store its columns."""
    writes, with_data = operands[-2:]
    arrays = operands[:with_data]
    repeats, length = arrays[0].shape[0], arrays[0].shape[-1]
    rows = np.concatenate([each.reshape(repeats, -1, length) for each in arrays[writes:]], axis=1)
    result = rows.swapaxes(1, 2).reshape(repeats, writes, -1)
    for place, dst in enumerate(arrays[:writes]):
        dst[...] = result[:, place].reshape(dst.shape)


_TILE = Operation("transpose", Kind.VECTOR, _swap_axes, _swap_axes, price=FULL_RATE)
_IMAGES = Operation(
    "transpose", Kind.VECTOR, _images, _images_flow, leaves_undefined=True, price=FULL_RATE
)
_BLOCKS = Operation("trans_data_to_5hd", Kind.VECTOR, _blocks, _blocks, price=FULL_RATE)


@_TRANSPOSE
def transpose(
    dst: Tensor,
    src: Tensor,
    shared_tmp_buffer: Any = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """Transpose a 16 x 16 tile of 16-bit elements, in place if need be.

    With `params`, turn NCHW images into NHWC or back. That overwrites `shared_tmp_buffer`, which
    needs `c_size + 2` tiles one way and `2 * c_size + 1` the other; a tile is 512 bytes, or 1024
    for 8-bit data.
    """
    core = _TRANSPOSE.enter()
    params = expect(params or TransposeParamsExt(), TransposeParamsExt, "params")
    if not rules.admitted(core, ("dst", "src"), (dst, src), alike=2):
        return
    order = params.transpose_type
    if order in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        if rules.on_vector_core(core, ("shared_tmp_buffer",), (shared_tmp_buffer,)):
            _transpose_images(core, dst, src, shared_tmp_buffer, params)
    elif order is not TransposeType.TRANSPOSE_ND2ND_B16:
        if order is not TransposeType.TRANSPOSE_TYPE_NONE:
            KNOWN_ORDER.broken(core, f"got {expect(order, TransposeType, 'transpose_type').name}")
    elif dst.dtype in (*INT16S, dtypes.float16) or TILE_TYPE.broken(core, f"got {dst.dtype}"):
        written = region(core, dst, "dst", _SIDE * _SIDE, write=True)
        read = region(core, src, "src", _SIDE * _SIDE)
        work = VectorWork(_TILE_REPEATS, dst.dtype.numpy)
        core.issue(Instruction(_TILE, Pipe.V, (written,), (read,), (_SIDE, _SIDE), work))


def _transpose_images(
    core: Core, dst: Tensor, src: Tensor, workspace: Tensor, params: TransposeParamsExt
) -> None:
    images, channels = index(params.n_size), index(params.c_size)
    plane, size = index(params.h_size) * index(params.w_size), dst.dtype.itemsize
    in_range = 0 <= images <= 65535 and 0 <= channels <= 4095 and 0 <= plane <= 4095
    if not in_range or plane * size % BLOCK_BYTES:
        IMAGE_SHAPE.broken(core, f"got {images} images of {channels} planes of {plane} elements")
    elif count := images * channels * plane:
        to_last = params.transpose_type is TransposeType.TRANSPOSE_NCHW2NHWC
        tiles = channels + 2 if to_last else 2 * channels + 1
        scratch = tiles * _SIDE * BLOCK_BYTES * (2 if size == 1 else 1)
        written, read = region(core, dst, "dst", count, write=True), region(core, src, "src", count)
        used = region(core, workspace, "shared_tmp_buffer", scratch, dtype=dtypes.uint8.numpy)
        if overlaps(written, read):
            rules.APART.broken(core, "dst and src share a block")
        # The library passes the data through its workspace and back.
        work = VectorWork(2 * -(-count * size // REPEAT_BYTES), dst.dtype.numpy)
        shape = (channels, plane) if to_last else (plane, channels)
        core.issue(Instruction(_IMAGES, Pipe.V, (written, used), (read,), shape, work))


def _regular(blocks: Sequence[Tensor]) -> Dims | None:
    """The dims that reach these blocks from the first: at one stride, or as strided pairs."""
    first = blocks[0]
    if any(each.buffer is not first.buffer or each.lease is not first.lease for each in blocks):
        return None
    steps = [later.offset - earlier.offset for earlier, later in pairwise(blocks)]
    inner, outer = steps[0], steps[0] + steps[1]
    if steps != (steps[:2] * _SIDE)[: _SIDE - 1] or min(inner, outer) < 0:
        return None
    if inner % BLOCK_BYTES or outer % BLOCK_BYTES:
        return None
    return ((_SIDE, inner),) if outer == 2 * inner else ((_SIDE // 2, outer), (2, inner))


def _block_regions(
    core: Core, blocks: Sequence[Tensor], role: str, repeats: int, stride: int, high_half: Any
) -> tuple[list[Region], list[Stride]]:
    size = blocks[0].dtype.itemsize
    length = min(BLOCK_BYTES // size, _SIDE)
    # A single repeat starts one stride further on, as the API reference warns.
    skip = (stride * BLOCK_BYTES if repeats == 1 else 0) + (_SIDE if size == 1 and high_half else 0)
    outer = (repeats, stride * BLOCK_BYTES)
    if dims := _regular(blocks):
        whole = region(core, blocks[0], role, length, (outer, *dims), skip=skip)
        return [whole], [(dims[-1][1] // BLOCK_BYTES, stride)]
    each = [region(core, block, role, length, (outer,), skip=skip) for block in blocks]
    return each, [(0, stride)] * _SIDE


def _listed(core: Core, given: Any, role: str) -> tuple[Sequence[Any], list[Region]]:
    """The blocks that a list or a table of addresses names, and the table's own region."""
    table = []
    if isinstance(given, Tensor):
        if not rules.has_type(core, given, role, dtypes.uint64):
            return [], []
        table.append(region(core, given, role, _SIDE))
        await_addresses(core)
        given = table[0].open(table[0].memory.data).tolist()
    if len(given) != _SIDE:
        SIXTEEN_BLOCKS.broken(core, f"{role} has {len(given)}")
        return [], []
    return [
        each if isinstance(each, Tensor) else tensor_at(core, index(each), dtypes.uint16, role)
        for each in given
    ], table


@_TO_5HD
def trans_data_to_5hd(dst_or_list: Any, src_or_list: Any, params: TransDataTo5HDParams) -> None:
    """Transpose the matrix whose rows are 16 blocks, into 16 other blocks, once for each repeat.

    Each side is a list of 16 tensors, a list of their `get_phy_addr()`, or a uint64 tensor of
    those addresses; with addresses the elements are 16 bits wide. A column of 32-bit elements
    fills two blocks, and 8-bit data uses half of each block. With `repeat_times=1` the strides
    are added to the addresses, so pass 0 for both.
    """
    core = _TO_5HD.enter()
    params = expect(params, TransDataTo5HDParams, "params")
    tables = [side for side in (dst_or_list, src_or_list) if isinstance(side, Tensor)]
    if not rules.on_vector_core(core, ("the table",) * 2, tables):
        return
    targets, dst_table = _listed(core, dst_or_list, "dst")
    sources, src_table = _listed(core, src_or_list, "src")
    roles = ("dst",) * _SIDE + ("src",) * _SIDE
    if not (targets and sources and rules.admitted(core, roles, (*targets, *sources), len(roles))):
        return
    repeats = index(params.repeat_times)
    dst_stride, src_stride = index(params.dst_rep_stride), index(params.src_rep_stride)
    fit = all(rules.LONG_REPEAT_STRIDE.holds(core, each) for each in (dst_stride, src_stride))
    if not (fit and rules.REPEATS.holds(core, repeats) and repeats):
        return
    writes, strides = _block_regions(
        core, targets, "dst", repeats, dst_stride, params.dst_high_half
    )
    reads, more = _block_regions(core, sources, "src", repeats, src_stride, params.src_high_half)
    args = len(writes), len(writes) + len(reads)
    reads += dst_table + src_table
    strides += more + [UNSTRIDED] * len(tables)
    work = VectorWork(repeats * _TILE_REPEATS, targets[0].dtype.numpy, tuple(strides))
    core.issue(Instruction(_BLOCKS, Pipe.V, tuple(writes), tuple(reads), args, work))
