"""The 3D form of load_data: a block of an image's image-to-column matrix.

With a 1 by 1 filter that matrix is the image itself, which makes this the way to move, and to
transpose, a whole block of an Nz matrix on 2201.
"""

from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import FRACTAL_BYTES, FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa import dtypes
from ascendkit.isa.copies.transfers import move
from ascendkit.isa.cube.checks import Fields, field_range, lies_in, takes
from ascendkit.isa.cube.image_registers import ImageRegisters, Settings
from ascendkit.isa.cube.layouts import nz_to_transposed_nz, nz_to_transposed_zz, nz_to_zz
from ascendkit.isa.cube.moves import NO_OVERLAP, Move, Runs, build_move, rearrangement, tensor_in
from ascendkit.isa.cube.params import LoadData3DParamsV2, LoadData3DParamsV2Pro
from ascendkit.isa.declarations import Rule
from ascendkit.isa.memory.operands import Tensor, region, scattered
from ascendkit.isa.scalar.bits import element_with
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Array, Buffer

FIELDS = Fields(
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
)
HEIGHT, WIDTH = field_range("l1_h", 0, 32767), field_range("l1_w", 0, 32767)
PADDING = field_range("pad_list", 0, 255)
BLOCK_FITS = Rule(
    "A `LoadData3DParamsV2` block must lie within the image-to-column matrix, start on a 32-byte "
    "column, and end on a fractal's edge or the matrix's (32-bit data may end on any row)",
    consequence="What is loaded is undefined",
    fix="round m_extension up to 16 rows and k_extension to 32 bytes, and pad the matrix in L1 to "
    "match",
)
CHANNELS = Rule(
    "The channels after the last whole 32 bytes must number 4, 8, 16 or 32, and fill whole words",
    consequence="What is loaded is undefined",
    fix="pad the channels",
)
IMAGE_SET = Rule(
    "A load that does not describe its image must follow one that does, or `set_fmatrix`",
    consequence="The image is whatever an earlier kernel left in the register",
    fix="leave f_matrix_ctrl false, and load the first block with LoadData3DParamsV2",
)
NO_8_BIT_TRANSPOSE = Rule(
    "`LoadData3DParamsV2` cannot transpose 4-bit or 8-bit data, and into L0B it always transposes",
    consequence="The kernel does not compile",
    fix="use @load_data_with_transpose",
    architectures=(ARCH_2201,),
)
INSIDE_BOUNDARY = Rule(
    "While a boundary is set, `src` must start below it",
    consequence="What is loaded is undefined",
    fix="call @set_load_data_boundary(0) first",
    architectures=(ARCH_2201,),
)
SHORT_PADDING = Rule(
    "The padding of a 32-bit image must fit in 16 bits, as of the floats only 0 does",
    consequence="The library keeps only the low 16 bits",
    fix="pad with 0, or put the border into the image in L1",
    architectures=(ARCH_3510,),
    severity="warning",
)
RULES = (
    *(HEIGHT, WIDTH, *FIELDS.ranges, PADDING),
    *(BLOCK_FITS, CHANNELS, IMAGE_SET, NO_8_BIT_TRANSPOSE, INSIDE_BOUNDARY, SHORT_PADDING),
)
_TYPES = (
    *(dtypes.int8, dtypes.uint8, dtypes.float16, dtypes.bfloat16),
    *(dtypes.int32, dtypes.uint32, dtypes.float32),
)
TYPES = {
    ARCH_2201: (*_TYPES, dtypes.int4),
    ARCH_3510: (*_TYPES, dtypes.int16, dtypes.uint16, *dtypes.FLOAT8),
}
_LARGE_FILTER = 256


class _Block(NamedTuple):
    """The values of FIELDS, with columns in stored items, and then the image's register."""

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
    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int

    def windows(self) -> tuple[int, int]:
        """How many places the filter takes, down and across."""
        down = self.height + self.top + self.bottom - self.dilation_h * (self.filter_h - 1) - 1
        across = self.width + self.left + self.right - self.dilation_w * (self.filter_w - 1) - 1
        return max(down // self.stride_h + 1, 0), max(across // self.stride_w + 1, 0)


def _arrange(dst: Array, src: Array, layout: Any, c0: int, shape: tuple[int, int]) -> None:
    if src.shape != shape:
        whole = np.zeros(shape, src.dtype)
        whole[: len(src), : src.shape[1]] = src
        src = whole
    if layout is None:
        move(dst, src)
    else:
        layout(dst, src, c0)


def _unfold(dst: Array, src: Array, inside: Array, pad_bits: int, *arrangement: Any) -> None:
    src[~inside] = element_with(pad_bits, src.dtype)
    _arrange(dst, src.reshape(len(src), -1), *arrangement)


def _unfold_tags(dst: Array, src: Array, inside: Array, _: int, *arrangement: Any) -> None:
    _unfold(dst, src, inside, 0, *arrangement)


LOAD_MATRIX = rearrangement("load_data_3d", _arrange)
LOAD_WINDOWS = Operation("load_data_3d", Kind.COPY, _unfold, _unfold_tags)


def load_image_block(
    core: Core,
    pipe: Pipe,
    dst: Tensor,
    src: Tensor,
    params: LoadData3DParamsV2 | LoadData3DParamsV2Pro,
) -> Instruction | None:
    settings = core.state(ImageRegisters).settings
    usable = lies_in(core, src, "src", (Space.L1,)) and takes(core, src.dtype, TYPES)
    block = _read(core, params, settings, src.dtype) if usable else None
    if block is None or not settings.repeat[0]:
        return None
    itemsize, into_b = src.dtype.itemsize, dst.buffer.memory.space is Space.L0B
    transpose = into_b or bool(params.en_transpose)
    if itemsize == 1 and transpose and not NO_8_BIT_TRANSPOSE.broken(core, f"src is {src.dtype}"):
        return None
    if misfit := _misfit(itemsize, block, settings.repeat):
        BLOCK_FITS.broken(core, misfit)
        return None
    stride = settings.dst_stride if core.architecture.cube.a_is_nz else None
    plain = _geometry(itemsize, block, settings.repeat, into_b, transpose, stride)
    if plain.op is LOAD_MATRIX and not settings.boundary:
        return build_move(core, pipe, dst, src, plain)
    if plain.overlaps:
        NO_OVERLAP.broken(core, f"the columns of dst are {stride} fractals apart")
    if src.offset >= settings.boundary > 0:
        INSIDE_BOUNDARY.broken(core, f"it starts at {src.offset}, past {settings.boundary}")
    offsets, inside = _window_offsets(itemsize, block, settings.repeat)
    if settings.boundary and src.offset + offsets[inside].max(initial=0) >= settings.boundary:
        ring = Buffer(src.buffer.memory, 0, settings.boundary, "L1 up to the boundary")
        offsets, src = (src.offset + offsets) % ring.end, tensor_in(ring, 0, src.dtype)
    written = region(core, dst, "dst", plain.dst.length, plain.dst.dims, write=True)
    read = scattered(core, src, "src", offsets, live=inside)
    padding = settings.padding
    too_wide = itemsize == 4 and padding > 0xFFFF and not inside.all()
    if too_wide and not SHORT_PADDING.broken(core, f"its bits are {padding:#x}"):
        padding &= 0xFFFF
    args = (inside, padding, *plain.args)
    return Instruction(LOAD_WINDOWS, pipe, (written,), (read,), args)


def _read(
    core: Core,
    params: LoadData3DParamsV2 | LoadData3DParamsV2Pro,
    settings: Settings,
    dtype: dtypes.DataType,
) -> _Block | None:
    """The block, or None if there is nothing to load."""
    fields = FIELDS.read(
        core, _unpacked(params) if type(params) is LoadData3DParamsV2Pro else params
    )
    image = settings.images[bool(params.f_matrix_ctrl)]
    if image is None:
        IMAGE_SET.broken(core, "nothing has set the register")
        return None
    limits = zip((HEIGHT, WIDTH, *[PADDING] * 4), image, strict=True)
    held = [limit.holds(core, value) for limit, value in limits]
    if not all(held) or not fields:
        return None
    block = _Block(*fields, *image)
    spare = block.channels % dtype.count_in(BLOCK_BYTES)
    if spare and (spare not in (4, 8, 16, 32) or dtype.bytes_of(spare) < 4):
        CHANNELS.broken(core, f"channel_size is {block.channels}")
        return None
    block = block._replace(
        channels=block.channels // dtype.packing,
        columns=ceil_div(block.columns, dtype.packing),
        first_column=block.first_column // dtype.packing,
        filter_w=block.filter_w + _LARGE_FILTER * bool(params.filter_size_w),
        filter_h=block.filter_h + _LARGE_FILTER * bool(params.filter_size_h),
    )
    return block if all(block[:5]) and block.height and block.width else None


def _unpacked(params: LoadData3DParamsV2Pro) -> LoadData3DParamsV2:
    extents = (index(params.ext_config) >> shift & 0xFFFF for shift in range(0, 64, 16))
    window = (index(params.filter_config) >> shift & 0xFF for shift in range(0, 48, 8))
    return LoadData3DParamsV2((), 0, 0, params.channel_size, *extents, *window)


def _misfit(itemsize: int, block: _Block, repeat: tuple[int, ...]) -> str:
    c0, (count, stride, across) = BLOCK_BYTES // itemsize, repeat
    height, width = int(np.prod(block.windows())), block.channels * block.filter_h * block.filter_w
    bottom = block.first_row + block.rows + (0 if across else (count - 1) * stride * FRACTAL_ROWS)
    right = block.first_column + block.columns + ((count - 1) * stride * c0 if across else 0)
    fits = (
        block.first_row < height
        and bottom < height + FRACTAL_ROWS
        and right <= round_up(width, c0)
        and block.first_column % c0 == 0
        and (block.columns % c0 == 0 or right > width - c0)
        and (block.rows % FRACTAL_ROWS == 0 or bottom > height - FRACTAL_ROWS or itemsize == 4)
    )
    return (
        ""
        if fits
        else (
            f"the block is rows {block.first_row} to {bottom} and columns {block.first_column} "
            f"to {right} of a {height} by {width} matrix"
        )
    )


@lru_cache(maxsize=1024)
def _geometry(
    itemsize: int,
    block: _Block,
    repeat: tuple[int, ...],
    into_b: bool,
    transpose: bool,
    dst_stride: int | None,
) -> Move:
    """The move, whose source holds only for LOAD_MATRIX. A `dst_stride` asks for an Nz result."""
    c0, (count, _, across) = BLOCK_BYTES // itemsize, repeat
    rows = block.rows * (1 if across else count)
    columns = ceil_div(block.columns, c0) * (count if across else 1)
    whole_columns = ceil_div(round_up(columns * c0, FRACTAL_ROWS), c0) if transpose else columns
    layout: Any
    if dst_stride is None:
        shape = whole_columns, round_up(rows, FRACTAL_ROWS) * c0
        layout = nz_to_transposed_nz if into_b else nz_to_transposed_zz if transpose else nz_to_zz
        dst = Runs(shape[0] * shape[1])
    else:
        shape = whole_columns, round_up(rows, c0 if transpose else FRACTAL_ROWS) * c0
        layout = nz_to_transposed_nz if transpose else None
        runs, length = (shape[1] // c0**2, shape[0] * c0**2) if transpose else shape
        dst = Runs(length, ((runs, dst_stride * FRACTAL_BYTES),))
    height = block.height * block.width
    plain = (
        not any(block[-4:])
        and count == block.filter_h == block.filter_w == block.stride_h == block.stride_w == 1
        and block.channels % c0 == 0
    )
    skip = (block.first_column // c0 * height + block.first_row) * BLOCK_BYTES
    length = min(block.rows, height - block.first_row) * c0
    src = Runs(length, ((columns, height * BLOCK_BYTES),), skip)
    op = LOAD_MATRIX if plain else LOAD_WINDOWS
    return Move(op, dst, src, (layout, c0, shape), dst.overlap(itemsize))


def _window_offsets(itemsize: int, block: _Block, repeat: tuple[int, ...]) -> tuple[Array, Array]:
    """For (32-byte column, row, element) of the block: its byte in the image, if it has one."""
    c0, (count, stride, across) = BLOCK_BYTES // itemsize, repeat
    steps, once = np.arange(count)[:, None] * stride, np.zeros((1, 1), np.int64)
    row = (once if across else steps) * FRACTAL_ROWS + block.first_row + np.arange(block.rows)
    column = (
        (steps if across else once) * c0
        + block.first_column
        + np.arange(round_up(block.columns, c0))
    )
    row, column = row.reshape(-1, 1), column.reshape(-1, 1, c0)
    # The channels that fill no whole block come last, packed, in both the image and the matrix.
    taps, (planes, spare) = block.filter_h * block.filter_w, divmod(block.channels, c0)
    plane = np.minimum(column // (taps * c0), planes)
    depth = np.where(plane < planes, c0, spare or c0)
    tap, channel = np.divmod(column - plane * taps * c0, depth)
    down, places = block.windows()
    y = row // places * block.stride_h + tap // block.filter_w * block.dilation_h - block.top
    x = row % places * block.stride_w + tap % block.filter_w * block.dilation_w - block.left
    inside = (y >= 0) & (y < block.height) & (x >= 0) & (x < block.width)
    inside &= (row < down * places) & (tap < taps)
    items = plane * block.height * block.width * c0 + (y * block.width + x) * depth + channel
    return items * itemsize, inside
