"""Brings an operand from GM to L1, and from there to L0A or L0B in the layout that Mmad wants."""

from typing import NamedTuple

from ascendkit.hardware.cube import FRACTAL_BYTES, FRACTAL_ROWS, MAX_ROW_PITCH, Feature, square_side
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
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
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul.products import Operand
from ascendkit.machine.core import Core


class Span(NamedTuple):
    start: int
    length: int


class Panel(NamedTuple):
    """A piece of an operand as an Nz matrix in L1, stored the same way up as in GM."""

    tensor: LocalTensor
    k_major: bool
    width: int
    """Its extent along M or N."""
    depth: int
    """Its extent along K."""

    @property
    def c0(self) -> int:
        return BLOCK_BYTES // self.tensor.dtype.itemsize

    @property
    def side(self) -> int:
        return square_side(self.tensor.dtype.itemsize)

    @property
    def rows(self) -> int:
        """The rows in each column of fractals."""
        if self.k_major:
            return round_up(self.depth, self.side)
        return round_up(self.width, FRACTAL_ROWS)


def fill_panel(panel: Panel, operand: Operand, across: int, along_k: int) -> None:
    """Copy the piece of `operand` that starts `across` into M or N and `along_k` into K."""
    spans = Span(across, panel.width), Span(along_k, panel.depth)
    rows, columns = spans[::-1] if panel.k_major else spans
    dst, src, pitch, c0 = panel.tensor, operand.tensor, operand.pitch, panel.c0
    strips = ceil_div(columns.length, c0)
    if src is None:
        init_const_value(dst, InitConstValueParams(1, strips * panel.rows, 0, operand.constant))
    elif operand.nz:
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


def copy_row(dst: LocalTensor, src: GlobalTensor, length: int, stride: int = 1) -> None:
    """Copy any number of elements into L1, as 32-byte pieces `stride` blocks apart."""
    data_copy(dst, src, Nd2NzParams(1, 1, length, 0, length, stride, 1, 0))


def load_block(core: Core, dst: LocalTensor, panel: Panel, k: Span) -> None:
    """Move the part `k` of a panel into L0A or L0B."""
    cube = core.architecture.cube
    as_zz = dst.buffer.memory.space is Space.L0A and not cube.a_is_nz
    if not panel.k_major:
        _load_straight(dst, panel, k, as_zz)
    elif Feature.BLOCK_LOAD not in cube.lacks:
        _transpose_block(dst, panel, k)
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
    if as_zz:
        load_data(dst, panel.tensor, _image(panel, panel.depth, Span(0, panel.width), k))
    else:
        count = panel.rows // FRACTAL_ROWS * ceil_div(k.length, panel.c0)
        load_data(dst, panel.tensor[k.start * panel.rows :], LoadData2DParams(0, count, 1))


def _transpose_block(dst: LocalTensor, panel: Panel, k: Span) -> None:
    width = round_up(panel.width, panel.side)
    how = LoadData2DParamsV2(
        m_start_position=k.start // FRACTAL_ROWS,
        m_step=round_up(k.length, panel.side) // FRACTAL_ROWS,
        k_step=width // panel.c0,
        src_stride=panel.rows // FRACTAL_ROWS,
        dst_stride=width // FRACTAL_ROWS,
        if_transpose=True,
    )
    load_data(dst, panel.tensor, how)


def _transpose_squares(dst: LocalTensor, panel: Panel, k: Span, as_zz: bool) -> None:
    """8-bit data, in squares of two fractals: one instruction for each line of the result."""
    side = panel.side
    across, deep = ceil_div(panel.width, side), ceil_div(k.length, side)
    first, column = k.start // side, panel.rows // side
    for line in range(across if as_zz else deep):
        if as_zz:
            how = LoadData2dTransposeParams(first + line * column, deep, 1, 0, deep - 1)
        else:
            how = LoadData2dTransposeParams(first + line, across, column, 1, 0)
        skip = line * how.repeat_times * side * side
        load_data_with_transpose(dst[skip:], panel.tensor, how)


def _transpose_image(core: Core, dst: LocalTensor, panel: Panel, k: Span, as_zz: bool) -> None:
    strip_fractals = ceil_div(k.length, panel.c0)
    if not as_zz or strip_fractals * panel.c0 % FRACTAL_ROWS == 0:
        load_data(dst, panel.tensor, _image(panel, panel.width, k, Span(0, panel.width)))
        return
    # The load pads K to 16 where Mmad pads float32 to 8, so each strip of 16 rows goes by
    # itself, on top of the spare fractal of the one before.
    strip_length = strip_fractals * FRACTAL_BYTES // dst.dtype.itemsize
    for strip, start in enumerate(range(0, panel.width, FRACTAL_ROWS)):
        columns = Span(start, min(FRACTAL_ROWS, panel.width - start))
        core.barrier(Pipe.MTE1)
        load_data(dst[strip * strip_length :], panel.tensor, _image(panel, panel.width, k, columns))
