"""Brings an operand from GM to L1, and from there to L0A or L0B in the layout that Mmad wants."""

from copy import copy
from typing import NamedTuple, TypeVar

from ascendkit.hardware.cube import FRACTAL_BYTES, FRACTAL_ROWS, MAX_ROW_PITCH, Feature
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.copies.data_copy import data_copy
from ascendkit.isa.copies.runs import DataCopyParams
from ascendkit.isa.cube.loads import load_data, load_data_with_transpose
from ascendkit.isa.cube.params import (
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    Nd2NzParams,
)
from ascendkit.isa.cube.staging import init_const_value
from ascendkit.isa.dtypes import NARROW, DataType, int8, uint32, uint64
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul.blocking import block_width, square
from ascendkit.library.matmul.products import AnyTensor, Operand
from ascendkit.machine.core import Core

_Tensor = TypeVar("_Tensor", bound=AnyTensor)


class Span(NamedTuple):
    start: int
    length: int


class Panel(NamedTuple):
    """An Nz matrix in L1 that holds a piece of an operand, stored the same way up as in GM."""

    tensor: LocalTensor
    k_major: bool
    across: Span
    """The tile's part of it, along M or N."""
    depth: int
    """Its extent along K."""
    rows: int
    """The rows in each column of fractals."""

    @property
    def width(self) -> int:
        return self.across.length

    @property
    def c0(self) -> int:
        return block_width(self.tensor.dtype.bitwidth)

    @property
    def side(self) -> int:
        return square(self.tensor.dtype.bitwidth)


def viewed(tensor: _Tensor, dtype: DataType) -> _Tensor:
    """The same bytes as another type."""
    view = copy(tensor)
    view.dtype = dtype
    return view


def fill_panel(panel: Panel, operand: Operand, across: int, along_k: int) -> None:
    """Copy the piece of `operand` that starts `across` into M or N and `along_k` into K."""
    spans = Span(across, panel.width), Span(along_k, panel.depth)
    rows, columns = spans[::-1] if panel.k_major else spans
    dst, src, pitch = panel.tensor, operand.tensor, operand.pitch
    strips = ceil_div(columns.length, panel.c0)
    if src is None:
        init_const_value(dst, InitConstValueParams(1, strips * panel.rows, 0, operand.constant))
        return
    if dst.dtype.packing > 1:
        dst, src = viewed(dst, int8), viewed(src, int8)
        columns = Span(columns.start // 2, ceil_div(columns.length, 2))
        pitch = pitch if operand.nz else pitch // 2
    c0 = block_width(dst.dtype.bitwidth)
    if operand.nz:
        gaps = pitch - rows.length, panel.rows - rows.length
        corner = columns.start * pitch + rows.start * c0
        data_copy(dst, src[corner:], DataCopyParams(strips, rows.length, *gaps))
    elif pitch <= MAX_ROW_PITCH:
        how = Nd2NzParams(1, rows.length, columns.length, 0, pitch, panel.rows, 1, 0)
        data_copy(dst, src[rows.start * pitch + columns.start :], how)
    else:
        for row in range(rows.length):
            first = (rows.start + row) * pitch + columns.start
            copy_row(dst[row * c0 :], src[first:], columns.length, panel.rows)


def copy_row(dst: LocalTensor, src: AnyTensor, length: int, stride: int = 1) -> None:
    """Copy any number of elements into L1, as 32-byte pieces `stride` blocks apart."""
    if src.dtype is uint64:  # This form of the copy has no 64-bit types.
        dst, src, length = viewed(dst, uint32), viewed(src, uint32), 2 * length
    data_copy(dst, src, Nd2NzParams(1, 1, length, 0, length, stride, 1, 0))


def load_block(core: Core, dst: LocalTensor, panel: Panel, k: Span) -> None:
    """Move the part `k` of a panel into L0A or L0B."""
    cube = core.architecture.cube
    as_zz = dst.buffer.memory.space is Space.L0A and not cube.a_is_nz
    if not panel.k_major:
        _load_straight(dst, panel, k, as_zz)
    elif Feature.BLOCK_LOAD not in cube.lacks:
        load_data(dst, panel.tensor, block_params(panel, k))
    elif panel.side > FRACTAL_ROWS:
        _transpose_squares(dst, panel, k, as_zz)
    else:
        _transpose_image(core, dst, panel, k, as_zz)


def _image(panel: Panel, channels: int, rows: Span, columns: Span) -> LoadData3DParamsV2:
    return LoadData3DParamsV2(
        l1_w=panel.rows,
        channel_size=round_up(channels, panel.c0),
        k_extension=round_up(columns.length, panel.c0),
        m_extension=round_up(rows.length, FRACTAL_ROWS),
        k_start_pt=columns.start,
        m_start_pt=rows.start,
        en_transpose=panel.k_major,
    )


def _load_straight(dst: LocalTensor, panel: Panel, k: Span, as_zz: bool) -> None:
    if dst.dtype in NARROW:
        # Whole fractals move, so bytes will do for the types that these loads lack.
        packing, dst = dst.dtype.packing, viewed(dst, int8)
        k = Span(k.start // packing, ceil_div(k.length, packing))
        depth = ceil_div(panel.depth, packing)
        panel = panel._replace(tensor=viewed(panel.tensor, int8), depth=depth)
    if as_zz:
        load_data(dst, panel.tensor, _image(panel, panel.depth, panel.across, k))
        return
    strips, down = ceil_div(k.length, panel.c0), ceil_div(panel.width, FRACTAL_ROWS)
    source = panel.tensor[k.start * panel.rows + panel.across.start * panel.c0 :]
    if down * FRACTAL_ROWS == panel.rows:
        load_data(dst, source, LoadData2DParams(0, down * strips, 1))
        return
    for strip in range(strips):
        skip = strip * down * FRACTAL_ROWS * panel.c0
        load_data(dst[skip:], source[strip * panel.rows * panel.c0 :], LoadData2DParams(0, down, 1))


def block_params(panel: Panel, k: Span) -> LoadData2DParamsV2:
    """The load of 3510 that moves the part `k` of a panel, transposing it if need be."""
    unit = panel.side if panel.k_major else FRACTAL_ROWS
    across = Span(panel.across.start, round_up(panel.width, unit))
    rows, columns = (k, across) if panel.k_major else (across, k)
    return LoadData2DParamsV2(
        m_start_position=rows.start // FRACTAL_ROWS,
        k_start_position=columns.start // panel.c0,
        m_step=round_up(rows.length, unit) // FRACTAL_ROWS,
        k_step=ceil_div(columns.length, panel.c0),
        src_stride=panel.rows // FRACTAL_ROWS,
        dst_stride=across.length // FRACTAL_ROWS,
        if_transpose=panel.k_major,
    )


def _transpose_squares(dst: LocalTensor, panel: Panel, k: Span, as_zz: bool) -> None:
    """Narrow data, in squares of several fractals: one instruction for each line of the result."""
    side = panel.side
    across, deep = ceil_div(panel.width, side), ceil_div(k.length, side)
    column = panel.rows // side
    first = k.start // side + panel.across.start // side * column
    for line in range(across if as_zz else deep):
        if as_zz:
            how = LoadData2dTransposeParams(first + line * column, deep, 1, 0, deep - 1)
        else:
            gap = side // FRACTAL_ROWS - 1
            how = LoadData2dTransposeParams(first + line, across, column, gap, 0)
        skip = line * (deep if as_zz else across) * side * side
        load_data_with_transpose(dst[skip:], panel.tensor, how)


def _transpose_image(core: Core, dst: LocalTensor, panel: Panel, k: Span, as_zz: bool) -> None:
    strip_fractals = ceil_div(k.length, panel.c0)
    channels = sum(panel.across)
    if not as_zz or strip_fractals * panel.c0 % FRACTAL_ROWS == 0:
        load_data(dst, panel.tensor, _image(panel, channels, k, panel.across))
        return
    # The load pads K to 16 where Mmad pads float32 to 8, so each strip of 16 rows goes by
    # itself, on top of the spare fractal of the one before.
    strip_length = strip_fractals * FRACTAL_BYTES // dst.dtype.itemsize
    for strip, start in enumerate(range(0, panel.width, FRACTAL_ROWS)):
        columns = Span(panel.across.start + start, min(FRACTAL_ROWS, panel.width - start))
        core.barrier(Pipe.MTE1)
        load_data(dst[strip * strip_length :], panel.tensor, _image(panel, channels, k, columns))
