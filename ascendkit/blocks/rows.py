"""Row-major float32 matrices on a Vector core: copies between GM and UB, and transposition.

A pitch is the distance between rows in elements. In UB it is a multiple of `BLOCK`.
"""

from ascendkit import asc
from ascendkit.blocks.integers import smaller

BLOCK = 8
"""The float32 elements in 32 bytes."""
FLOAT_BYTES = 4
_MOST_REPEATS = 255


@asc.jit
def float_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    """A float32 argument as a tensor. pyasc compiles a helper for one element type only."""
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def load_rows(
    dst: asc.LocalTensor,
    dst_pitch: int,
    src: asc.GlobalTensor,
    src_pitch: int,
    rows: int,
    columns: int,
) -> None:
    """Copy a `rows` by `columns` float32 matrix from GM to UB. Zeros fill each last block."""
    gm_gap, ub_gap = (src_pitch - columns) * FLOAT_BYTES, (dst_pitch - columns) // BLOCK
    shape = asc.DataCopyExtParams(rows, columns * FLOAT_BYTES, gm_gap, ub_gap, 0)
    zeros = (BLOCK - columns % BLOCK) % BLOCK
    asc.data_copy_pad(dst, src, shape, asc.DataCopyPadExtParams(asc.float32, True, 0, zeros, 0))


@asc.jit
def store_rows(
    dst: asc.GlobalTensor,
    dst_pitch: int,
    src: asc.LocalTensor,
    src_pitch: int,
    rows: int,
    columns: int,
) -> None:
    """Copy a `rows` by `columns` float32 matrix from UB to GM."""
    gm_gap, ub_gap = (dst_pitch - columns) * FLOAT_BYTES, (src_pitch - columns) // BLOCK
    shape = asc.DataCopyExtParams(rows, columns * FLOAT_BYTES, ub_gap, gm_gap, 0)
    asc.data_copy_pad(dst, src, shape)


@asc.jit
def load_run(dst: asc.LocalTensor, src: asc.GlobalTensor, count: int) -> None:
    """Copy `count` consecutive float32 elements from GM to UB."""
    shape = asc.DataCopyExtParams(1, count * FLOAT_BYTES, 0, 0, 0)
    asc.data_copy_pad(dst, src, shape, asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0))


@asc.jit
def store_run(dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
    """Copy `count` consecutive float32 elements from UB to GM."""
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, count * FLOAT_BYTES, 0, 0, 0))


@asc.jit
def transpose_rows(
    dst: asc.LocalTensor,
    dst_pitch: int,
    src: asc.LocalTensor,
    src_pitch: int,
    rows: int,
    columns: int,
) -> None:
    """Transpose a `rows` by `columns` float32 matrix inside UB.

    Both tensors need room for the longer side rounded up to 16 and the shorter one to 8.
    """
    down, across = BLOCK * src_pitch, BLOCK * dst_pitch
    if rows >= columns:
        for column in range(0, columns, BLOCK):
            target = dst[column * dst_pitch :]
            transpose_strip(target, dst_pitch, BLOCK, src[column:], src_pitch, down, rows)
    else:
        for row in range(0, rows, BLOCK):
            source = src[row * src_pitch :]
            transpose_strip(dst[row:], dst_pitch, across, source, src_pitch, BLOCK, columns)


@asc.jit
def transpose_strip(
    dst: asc.LocalTensor,
    dst_pitch: int,
    dst_step: int,
    src: asc.LocalTensor,
    src_pitch: int,
    src_step: int,
    length: int,
) -> None:
    """Transpose the 8 by 8 squares of a strip, which lie a `step` apart, two in each repeat."""
    pairs = asc.ceildiv(length, 2 * BLOCK)
    for first in range(0, pairs, _MOST_REPEATS):
        repeats = smaller(pairs - first, _MOST_REPEATS)
        sources = []
        targets = []
        for line in asc.static_range(2 * BLOCK):
            square, row = 2 * first + line // BLOCK, line % BLOCK
            sources.append(src[square * src_step + row * src_pitch :])
            square, row = 2 * first + line % 2, line // 2
            targets.append(dst[square * dst_step + row * dst_pitch :])
        # With a single repeat, the hardware adds the strides to the first addresses.
        squares = 2 if repeats > 1 else 0
        strides = asc.TransDataTo5HDParams(
            False, False, repeats, squares * dst_step // BLOCK, squares * src_step // BLOCK
        )
        asc.trans_data_to_5hd(targets, sources, strides)
