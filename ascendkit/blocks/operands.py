"""Brings the operands of a product from GM through L1 into L0, in any type and orientation.

L1 holds a chunk as the Nz layout of the matrix as it is stored, with both sides padded to whole
squares. `side` is the padded M or N, `depth` the padded K of the chunk, and each load takes
`count` of that depth from `first` on.
"""

from ascendkit import asc
from ascendkit.hardware.cube import MAX_ROW_PITCH
from ascendkit.tiling import CubeCore


@asc.jit
def copy_to_l1(
    dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, columns: int, pitch: int, height: int
) -> None:
    """Copy a row-major block into an Nz matrix of `height` rows."""
    if pitch <= MAX_ROW_PITCH:
        asc.data_copy(dst, src, asc.Nd2NzParams(1, rows, columns, 0, pitch, height, 1, 0))
    else:
        one_row = asc.Nd2NzParams(1, 1, columns, 0, columns, height, 1, 0)
        for row in range(rows):
            asc.data_copy(dst[row * (32 // src.dtype.sizeof()) :], src[row * pitch :], one_row)


@asc.jit
def load_a(
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    side: int,
    depth: int,
    first: int,
    count: int,
    trans_a: bool,
    cube: asc.ConstExpr[CubeCore],
) -> None:
    """Fill L0A from a chunk that is `side` by `depth`, or the reverse if `trans_a`."""
    c0 = 32 // src.dtype.sizeof()
    if cube.a_is_nz:
        _load_nz(dst, src, side, depth, first, count, trans_a != 0)
    elif trans_a:
        if c0 == 32:
            across = (count + 31) // 32
            _transpose_squares(dst, src, side, depth, first, count, 1, across)
        elif (count + c0 - 1) // c0 * c0 % 16 == 0:
            _transpose_block(dst, src, side, depth, first, count)
        else:
            # The load writes whole squares, but Mmad expects an odd number of float32 fractals
            # in a row. So each row of fractals overwrites the spare half of the one before.
            for row in range(0, side, 16):
                strip = dst[row * ((count + 7) // 8 * 8) :]
                _transpose_block(strip, src[row * depth :], 16, depth, first, count)
                asc.pipe_barrier(asc.PipeID.PIPE_MTE1)
    else:
        block = asc.LoadData3DParamsV2(
            l1_w=side,
            channel_size=depth,
            k_extension=(count + c0 - 1) // c0 * c0,
            m_extension=side,
            k_start_pt=first,
        )
        asc.load_data(dst, src, block)


@asc.jit
def load_b(
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    side: int,
    depth: int,
    first: int,
    count: int,
    trans_b: bool,
    cube: asc.ConstExpr[CubeCore],
) -> None:
    """Fill L0B from a chunk that is `depth` by `side`, or the reverse if `trans_b`."""
    c0 = 32 // src.dtype.sizeof()
    if cube.a_is_nz:
        _load_nz(dst, src, side, depth, first, count, trans_b == 0)
    elif trans_b:
        # The Nz layout of B's transpose is the Zn layout of B.
        fractals = (count + c0 - 1) // c0 * (side // 16)
        asc.load_data(dst, src[first * side :], asc.LoadData2DParams(0, fractals, 1))
    elif c0 == 32:
        _transpose_squares(dst, src, side, depth, first, count, side // 16, 1)
    else:
        _transpose_block(dst, src, side, depth, first, count)


@asc.jit
def _load_nz(
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    side: int,
    depth: int,
    first: int,
    count: int,
    transpose: bool,
) -> None:
    c0 = 32 // src.dtype.sizeof()
    down = side // 16
    if transpose:
        steps = (count + 15) // 16
        if c0 == 32:
            steps = steps + steps % 2
        rows = asc.LoadData2DParamsV2(first // 16, 0, steps, side // c0, depth // 16, down, True)
        asc.load_data(dst, src, rows)
    else:
        columns = asc.LoadData2DParamsV2(0, first // c0, down, (count + c0 - 1) // c0, down, down)
        asc.load_data(dst, src, columns)


@asc.jit
def _transpose_block(
    dst: asc.LocalTensor, src: asc.LocalTensor, side: int, depth: int, first: int, count: int
) -> None:
    block = asc.LoadData3DParamsV2(
        l1_w=depth,
        channel_size=side,
        k_extension=side,
        m_extension=(count + 15) // 16 * 16,
        m_start_pt=first,
        en_transpose=True,
    )
    asc.load_data(dst, src, block)


@asc.jit
def _transpose_squares(
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    side: int,
    depth: int,
    first: int,
    count: int,
    k_stride: int,
    side_stride: int,
) -> None:
    """Transpose 8-bit squares. The strides are those of dst's fractals along K and the side."""
    for step in range((count + 31) // 32):
        line = asc.LoadData2dTransposeParams(
            first // 32 + step, side // 32, depth // 32, 2 * side_stride - 1, side_stride - 1
        )
        asc.load_data_with_transpose(dst[step * k_stride * 512 :], src, line)
