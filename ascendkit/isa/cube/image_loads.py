"""The 3D form of load_data: a block of an image's image-to-column matrix.

With a 1 by 1 filter that matrix is the image itself, which makes this the way to move, and to
transpose, a whole block of an Nz matrix on 2201.
"""

from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.cube import FRACTAL_ROWS, Feature
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.cube.checks import Fields, field_range, lies_in, needs
from ascendkit.isa.cube.layouts import nz_to_transposed_nz, nz_to_transposed_zz, nz_to_zz
from ascendkit.isa.cube.moves import Move, Runs, build_move, rearrangement
from ascendkit.isa.cube.params import LoadData3DParamsV2
from ascendkit.isa.declarations import Rule, not_modelled
from ascendkit.isa.memory.operands import Tensor, region, scattered
from ascendkit.isa.scalar.values import convert
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Array

FIELDS = Fields(
    field_range("l1_h", 0, 32767),
    field_range("l1_w", 0, 32767),
    field_range("channel_size", 0, 65535),
    field_range("k_extension", 0, 65535),
    field_range("m_extension", 0, 65535),
    field_range("filter_w", 0, 255),
    field_range("filter_h", 0, 255),
    field_range("k_start_pt", 0, 65535),
    field_range("m_start_pt", 0, 32767),
    field_range("stride_w", 1, 63),
    field_range("stride_h", 1, 63),
    field_range("dilation_filter_w", 0, 255),
    field_range("dilation_filter_h", 0, 255),
    "en_transpose",
    "filter_size_w",
    "filter_size_h",
    "f_matrix_ctrl",
)
PADDING = field_range("pad_list", 0, 255)
BLOCK_FITS = Rule(
    "A `LoadData3DParamsV2` block must lie within the image-to-column matrix, start on a 32-byte "
    "column, and end on a fractal's edge or the matrix's (32-bit data may end on any row)",
    consequence="What is loaded is undefined",
    fix="round m_extension up to 16 rows and k_extension to 32 bytes, and pad the matrix in L1 to "
    "match",
)
NO_8_BIT_TRANSPOSE = Rule(
    "`LoadData3DParamsV2` cannot transpose 8-bit data, and into L0B it always transposes",
    consequence="The kernel does not compile",
    fix="use load_data_with_transpose",
)
RULES = (*FIELDS.ranges, PADDING, BLOCK_FITS, NO_8_BIT_TRANSPOSE)
_NO_PADDING = (0, 0, 0, 0)


class _Image(NamedTuple):
    """The leading values of FIELDS, by name."""

    height: int
    width: int
    channels: int
    columns: int
    rows: int
    filter_w: int
    filter_h: int
    first_column: int
    first_row: int
    stride_w: int
    stride_h: int
    dilation_w: int
    dilation_h: int

    def windows(self, padding: tuple[int, ...]) -> tuple[int, int]:
        """How many places the filter takes, down and across."""
        left, right, top, bottom = padding
        down = self.height + top + bottom - self.dilation_h * (self.filter_h - 1) - 1
        across = self.width + left + right - self.dilation_w * (self.filter_w - 1) - 1
        return max(down // self.stride_h + 1, 0), max(across // self.stride_w + 1, 0)


def _arrange(dst: Array, src: Array, layout: Any, c0: int, shape: tuple[int, int]) -> None:
    if src.shape != shape:
        src = np.pad(src, [(0, want - have) for want, have in zip(shape, src.shape, strict=True)])
    layout(dst, src, c0)


def _unfold(dst: Array, src: Array, inside: Array, pad_value: Any, *arrangement: Any) -> None:
    values = np.where(inside, src, src.dtype.type(pad_value))
    _arrange(dst, values.reshape(len(src), -1), *arrangement)


def _unfold_tags(dst: Array, src: Array, inside: Array, _: Any, *arrangement: Any) -> None:
    _unfold(dst, src, inside, 0, *arrangement)


LOAD_MATRIX = rearrangement("load_data_3d", _arrange)
LOAD_WINDOWS = Operation("load_data_3d", Kind.COPY, _unfold, _unfold_tags)


def load_image_block(
    core: Core, pipe: Pipe, dst: Tensor, src: Tensor, params: LoadData3DParamsV2
) -> Instruction | None:
    needs(core, Feature.IMAGE_LOAD)
    fields = FIELDS.read(core, params) if lies_in(core, src, "src", (Space.L1,)) else None
    padding = params.pad_list
    if padding != _NO_PADDING:
        padding = tuple(map(index, padding))
        if len(padding) != len(_NO_PADDING):
            raise ValueError(f"pad_list must be (left, right, top, bottom), not {padding}")
        if not all(PADDING.holds(core, side) for side in padding):
            return None
    if not fields:
        return None
    if any(fields[-3:]):
        not_modelled(core, "load_data with filter_size_w, filter_size_h or f_matrix_ctrl")
    if not all(fields[:7]):
        return None
    itemsize, into_b = src.dtype.itemsize, dst.buffer.memory.space is Space.L0B
    if fields[2] * itemsize % BLOCK_BYTES:
        not_modelled(core, "a channel_size that ends inside a 32-byte block", "round it up")
    if itemsize == 1 and (into_b or fields[-4]):
        NO_8_BIT_TRANSPOSE.broken(core, f"src is {src.dtype}")
        return None
    move = _geometry(itemsize, into_b, fields, padding)
    if isinstance(move, str):
        BLOCK_FITS.broken(core, move)
        return None
    if move.op is LOAD_MATRIX:
        return build_move(core, pipe, dst, src, move)
    offsets, inside = _window_offsets(itemsize, _Image(*fields[:-4]), padding)
    written = region(core, dst, "dst", move.dst.length, write=True)
    read = scattered(core, src, "src", offsets, live=inside)
    args = (inside, convert(params.pad_value, src.dtype), *move.args)
    return Instruction(LOAD_WINDOWS, pipe, (written,), (read,), args)


@lru_cache(maxsize=1024)
def _geometry(
    itemsize: int, into_b: bool, fields: tuple[int, ...], padding: tuple[int, ...]
) -> Move | str:
    """The move, or what is wrong with the block."""
    image, transpose = _Image(*fields[:-4]), into_b or fields[-4]
    c0 = BLOCK_BYTES // itemsize
    down, across = image.windows(padding)
    height, width = down * across, image.channels * image.filter_h * image.filter_w
    bottom, right = image.first_row + image.rows, image.first_column + image.columns
    fits = (
        image.first_row < height
        and bottom < height + FRACTAL_ROWS
        and right <= width
        and image.first_column % c0 == 0
        and (image.columns % c0 == 0 or right > width - c0)
        and (image.rows % FRACTAL_ROWS == 0 or bottom > height - FRACTAL_ROWS or itemsize == 4)
    )
    if not fits:
        return (
            f"the block is rows {image.first_row} to {bottom} and columns {image.first_column} "
            f"to {right} of a {height} by {width} matrix"
        )
    columns = ceil_div(image.columns, c0)
    padded_columns = round_up(image.columns, FRACTAL_ROWS) // c0 if transpose else columns
    shape = (padded_columns, round_up(image.rows, FRACTAL_ROWS) * c0)
    layout = nz_to_transposed_nz if into_b else nz_to_transposed_zz if transpose else nz_to_zz
    plain = padding == _NO_PADDING and (
        image.filter_h == image.filter_w == image.stride_h == image.stride_w == 1
    )
    skip = (image.first_column // c0 * height + image.first_row) * BLOCK_BYTES
    rows = min(bottom, height) - image.first_row
    return Move(
        LOAD_MATRIX if plain else LOAD_WINDOWS,
        Runs(shape[0] * shape[1]),
        Runs(rows * c0, ((columns, height * BLOCK_BYTES),), skip),
        (layout, c0, shape),
    )


def _window_offsets(itemsize: int, image: _Image, padding: tuple[int, ...]) -> tuple[Array, Array]:
    """For (32-byte column, row, element) of the block: its byte in the image, if it has one."""
    c0 = BLOCK_BYTES // itemsize
    down, across = image.windows(padding)
    column = image.first_column // c0 + np.arange(ceil_div(image.columns, c0))[:, None]
    plane, tap = np.divmod(column, image.filter_h * image.filter_w)
    row = np.arange(image.first_row, min(image.first_row + image.rows, down * across))
    y = row // across * image.stride_h + tap // image.filter_w * image.dilation_h - padding[2]
    x = row % across * image.stride_w + tap % image.filter_w * image.dilation_w - padding[0]
    inside = (y >= 0) & (y < image.height) & (x >= 0) & (x < image.width)
    blocks = (plane * image.height + y) * image.width + x
    return blocks[..., None] * BLOCK_BYTES + np.arange(c0) * itemsize, inside[..., None]
