"""Transposes: of a 16 x 16 tile, of an image's channels, and of sixteen separate blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.throughput import FULL_RATE
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import SAME_TYPE, move
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import TransposeType
from ascendkit.isa.memory.operands import Tensor, region
from ascendkit.isa.signatures import cpp, cpp_struct, cpp_text
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.indirect import await_addresses, tensor_at
from ascendkit.isa.vector.params import Stride, expect
from ascendkit.isa.vector.rules import FLOATS, INT8S, INT16S, INT32S, types
from ascendkit.isa.vector.spans import UNSTRIDED, overlaps
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import UNDEFINED, Instruction, Kind, Operation, VectorWork
from ascendkit.machine.memory import POISON, Array, Dims, Region

Blocks = Sequence[Tensor] | Sequence[SupportsIndex] | Tensor
"""Sixteen blocks: as tensors, as addresses, or as a tensor of addresses."""

_SIDE = 16
_TILE_REPEATS = _SIDE * BLOCK_BYTES // REPEAT_BYTES

TILE_TYPE = Rule(
    "The 16 x 16 transpose takes only int16, uint16 and float16",
    consequence="The kernel does not compile",
    fix="use trans_data_to_5hd for 8-bit and 32-bit types",
)
TILE_AS_BITS = Rule(
    "With `params`, the 16 x 16 transpose should get uint16",
    consequence="A debug build stops",
    fix="leave out shared_tmp_buffer and params",
    architectures=(ARCH_2201,),
    severity="warning",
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
FEW_CHANNELS = Rule(
    "With `TRANSPOSE_NCHW2NHWC`, `c_size` must be at most 255",
    consequence="The library keeps it in 8 bits, although the API reference allows more, so "
    "channels are left out",
    fix="transpose the planes as 16 x 16 tiles, with @trans_data_to_5hd",
    severity="warning",
)
TILE_SHAPE = Rule(
    "With `params`, `TRANSPOSE_ND2ND_B16` needs an `h_size` and a `w_size` of 16",
    consequence="Nothing is moved",
    fix="leave out shared_tmp_buffer and params",
)
HALVES_OF_BYTES = Rule(
    "`dst_high_half` and `src_high_half` may be true only for 8-bit types",
    consequence="They are ignored, and a debug build stops",
    severity="warning",
)
SIXTEEN_BLOCKS = Rule(
    "Each list must name 16 blocks",
    consequence="The kernel does not compile",
    fix="pad a shorter matrix to 16 rows",
)

_DECIDED_BY = "impl/basic_api/kernel_operator_vec_transpose_intf_impl.h"
_STRUCTS = "include/basic_api/kernel_struct_transpose.h"
_TYPES = types((*INT8S, *INT16S, *INT32S, *FLOATS), dtypes.bfloat16)
_TRANSPOSE = Api(
    "transpose",
    "vector/transpose",
    pipes=(Pipe.V,),
    dtypes=types(_TYPES[ARCH_2201], dtypes.bfloat16, *rules.FLOAT8S),
    constraints=(
        SAME_TYPE,
        TILE_TYPE,
        TILE_AS_BITS,
        TILE_SHAPE,
        KNOWN_ORDER,
        IMAGE_SHAPE,
        FEW_CHANNELS,
        rules.APART,
        *rules.TENSOR_RULES,
    ),
    decided_by=_DECIDED_BY,
)
_TO_5HD = Api(
    "trans_data_to_5hd",
    "vector/trans_data_to_5hd",
    pipes=(Pipe.V,),
    dtypes=_TYPES,
    constraints=(
        *(SAME_TYPE, SIXTEEN_BLOCKS, HALVES_OF_BYTES, rules.REPEATS, rules.LONG_REPEAT_STRIDE),
        *rules.TENSOR_RULES,
    ),
    decided_by=_DECIDED_BY,
)


@Api("TransposeParamsExt", "vector/transpose", decided_by=_STRUCTS)
@dataclass(slots=True)
class TransposeParamsExt:
    """The shape of a batch of images, and the order of axes that it is to get."""

    n_size: SupportsIndex = 0
    c_size: SupportsIndex = 0
    h_size: SupportsIndex = 0
    w_size: SupportsIndex = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@Api("TransDataTo5HDParams", "vector/trans_data_to_5hd", decided_by=_STRUCTS)
@dataclass(slots=True)
class TransDataTo5HDParams:
    """The repeats of `trans_data_to_5hd`, its strides in blocks, and the halves for 8-bit data."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: SupportsIndex = 1
    dst_rep_stride: SupportsIndex = 0
    src_rep_stride: SupportsIndex = 0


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


def _pack_addresses(word: Array, addresses: Array, seen: list[int]) -> None:
    seen += addresses.tolist()
    word.view(np.uint16)[...] = addresses // BLOCK_BYTES & 0x1FFF


_TILE = Operation("transpose", Kind.VECTOR, _swap_axes, _swap_axes, price=FULL_RATE)
_IMAGES = Operation(
    "transpose", Kind.VECTOR, _images, _images_flow, leaves_undefined=True, price=FULL_RATE
)
_ONE_CHANNEL = Operation("transpose", Kind.VECTOR, move, move, price=FULL_RATE)
_PACK = Operation("set_value", Kind.SCALAR, _pack_addresses, price=Routine.ELEMENT_ACCESS)
_BLOCKS = Operation("trans_data_to_5hd", Kind.VECTOR, _blocks, _blocks, price=FULL_RATE)


@_TRANSPOSE
def transpose(
    dst: Tensor,
    src: Tensor,
    shared_tmp_buffer: Tensor | None = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """Transpose a 16 x 16 tile of 16-bit elements, in place if need be.

    With `params`, turn NCHW images into NHWC or back. That overwrites `shared_tmp_buffer`, which
    needs `c_size + 2` tiles one way and `2 * c_size + 1` the other; a tile is 512 bytes, or 1024
    for 8-bit data.
    """
    core = _TRANSPOSE.enter()
    params = expect(
        params or TransposeParamsExt(h_size=_SIDE, w_size=_SIDE), TransposeParamsExt, "params"
    )
    if not rules.admitted(core, ("dst", "src"), (dst, src), alike=2):
        return
    order = params.transpose_type
    if order in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        if shared_tmp_buffer is None:
            raise TypeError(f"transpose needs a shared_tmp_buffer for {order.name}")
        if rules.on_vector_core(core, ("shared_tmp_buffer",), (shared_tmp_buffer,)):
            _transpose_images(core, dst, src, shared_tmp_buffer, params)
    elif order is not TransposeType.TRANSPOSE_ND2ND_B16:
        if order is not TransposeType.TRANSPOSE_TYPE_NONE:
            KNOWN_ORDER.broken(core, f"got {expect(order, TransposeType, 'transpose_type').name}")
    elif (index(params.h_size), index(params.w_size)) != (_SIDE, _SIDE):
        TILE_SHAPE.broken(core, f"they are {params.h_size} and {params.w_size}")
    elif dst.dtype in (*INT16S, dtypes.float16) or TILE_TYPE.broken(core, f"got {dst.dtype}"):
        if shared_tmp_buffer is not None and dst.dtype is not dtypes.uint16:
            TILE_AS_BITS.broken(core, f"got {dst.dtype}")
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
        if to_last and channels > 255:
            FEW_CHANNELS.broken(core, f"it is {channels}")
        tiles = channels + 2 if to_last else 2 * channels + 1
        scratch = tiles * _SIDE * BLOCK_BYTES * (2 if size == 1 else 1)
        written, read = region(core, dst, "dst", count, write=True), region(core, src, "src", count)
        if overlaps(written, read):
            rules.APART.broken(core, "dst and src share a block")
        if channels == 1:
            core.issue(Instruction(_ONE_CHANNEL, Pipe.V, (written,), (read,)))
            return
        used = region(core, workspace, "shared_tmp_buffer", scratch, dtype=dtypes.uint8.numpy)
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
    core: Core, blocks: Sequence[Tensor], role: str, repeats: int, stride: int, high_half: bool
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


def _packed_table(core: Core, table: Tensor, role: str) -> tuple[list[int], Region]:
    """The Scalar unit reads the addresses, and packs them over the first four."""
    await_addresses(core)
    addresses: list[int] = []
    for word in range(_SIDE // 4):
        read = region(core, table, role, 4, skip=word * BLOCK_BYTES)
        written = region(core, table, role, 1, write=True, skip=word * table.dtype.itemsize)
        core.issue(Instruction(_PACK, Pipe.S, (written,), (read,), (addresses,)))
    core.order(Pipe.S, Pipe.V, core.api.name)
    return addresses, region(core, table, role, _SIDE // 4)


def _listed(
    core: Core, given: Any, role: str, dtype: DataType
) -> tuple[Sequence[Any], list[Region]]:
    """The blocks that a list or a table of addresses names, and the table's own region."""
    table = []
    if isinstance(given, Tensor):
        if not rules.has_type(core, given, role, dtypes.uint64):
            return [], []
        given, packed = _packed_table(core, given, role)
        table.append(packed)
    if len(given) != _SIDE:
        SIXTEEN_BLOCKS.broken(core, f"{role} has {len(given)}")
        return [], []
    return [
        each if isinstance(each, Tensor) else tensor_at(core, index(each), dtype, role)
        for each in given
    ], table


@_TO_5HD
def trans_data_to_5hd(
    dst_or_list: Blocks, src_or_list: Blocks, params: TransDataTo5HDParams
) -> None:
    """Transpose the matrix whose rows are 16 blocks, into 16 other blocks, once for each repeat.

    Each side is a list of 16 tensors, a list of their `get_phy_addr()`, or a uint64 tensor of
    those addresses; with addresses the elements are 16 bits wide. A column of 32-bit elements
    fills two blocks, and 8-bit data uses half of each block. With `repeat_times=1` the strides
    are added to the addresses, so pass 0 for both. The first four addresses in a tensor are
    overwritten, so fill it again before the next call.
    """
    _to_5hd(dst_or_list, src_or_list, params, dtypes.uint16)


def _to_5hd(
    dst_or_list: Blocks, src_or_list: Blocks, params: TransDataTo5HDParams, dtype: DataType
) -> None:
    """`dtype` is the type of the elements at a bare address."""
    core = _TO_5HD.enter()
    params = expect(params, TransDataTo5HDParams, "params")
    tables = [side for side in (dst_or_list, src_or_list) if isinstance(side, Tensor)]
    if not rules.on_vector_core(core, ("the table",) * 2, tables):
        return
    targets, dst_table = _listed(core, dst_or_list, "dst", dtype)
    sources, src_table = _listed(core, src_or_list, "src", dtype)
    roles = ("dst",) * _SIDE + ("src",) * _SIDE
    if not (targets and sources and rules.admitted(core, roles, (*targets, *sources), len(roles))):
        return
    if (params.dst_high_half or params.src_high_half) and targets[0].dtype.itemsize > 1:
        HALVES_OF_BYTES.broken(core, f"got {targets[0].dtype}")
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


cpp_text("constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;")
cpp_struct(
    TransposeParamsExt,
    """struct TransposeParamsExt {
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
    TransposeParamsExt(nSize, cSize, hSize, wSize, transposeType);
}""",
)
cpp_struct(
    TransDataTo5HDParams,
    """struct TransDataTo5HDParams {
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
    TransDataTo5HDParams(dstHighHalf, srcHighHalf, repeatTimes, dstRepStride, srcRepStride);
}""",
)
cpp(
    _TRANSPOSE,
    """
    <T> void Transpose(Local<T> dst, Local<T> src);
    <T> void Transpose(Local<T> dst, Local<T> src, Local<uint8_t> sharedTmpBuffer,
        const TransposeParamsExt& transposeParams);
""",
)
cpp(
    _TO_5HD,
    """
    <T> void TransDataTo5HD(const LocalTensor<T> (&dstList)[16],
        const LocalTensor<T> (&srcList)[16], const TransDataTo5HDParams& params);
    <T> void TransDataTo5HD(uint64_t dstList[16], uint64_t srcList[16],
        const TransDataTo5HDParams& params) => typed(dstList, srcList, params, T);
    <T> void TransDataTo5HD(Local<uint64_t> dst, Local<uint64_t> src,
        const TransDataTo5HDParams& params) => typed(dst, src, params, T);
""",
    typed=_to_5hd,
)
