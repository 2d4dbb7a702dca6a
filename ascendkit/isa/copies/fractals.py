"""Copies between row-major GM and Nz in UB, which the library builds from one copy a column."""

from dataclasses import dataclass
from typing import SupportsIndex

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa import dtypes
from ascendkit.isa.copies.padded import load_rows, store_rows
from ascendkit.isa.copies.transfers import path_pipe, shifted
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    field_range,
    lies_in,
    same_type,
)
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.memory.operands import OPERAND_RULES, WRITABLE, Tensor
from ascendkit.isa.signatures import cpp_struct
from ascendkit.machine.core import Core

AS_THE_PAGE_SAYS = Rule(
    "Into UB there should be one matrix, with both matrix strides 0 and rows that follow each "
    "other in dst; beyond 255 rows they should do so in src too",
    consequence="The library does not read these fields as the vendor's page says, and the model "
    "follows the library: every matrix is taken, and put, one stride from the start",
    fix="copy each 32-byte column with @data_copy_pad",
    severity="warning",
)
SHORT_OFFSETS = Rule(
    "Into UB, every column must start within 65536 elements of `dst`; beyond 509 rows, `d_value` "
    "must be at most 257",
    consequence="The library keeps these offsets in 16 bits, so other bytes are moved",
    fix="split the matrix into several copies",
    severity="warning",
)
FIELDS = Fields(
    field_range("nd_num", 0, 4095),
    field_range("n_value", 1, 8192),
    field_range("d_value", 1, 8192),
    field_range("src_nd_matrix_stride", 0, 512),
    field_range("src_n_stride", 0, 4096),
    field_range("dst_d_stride", 1, 65535),
    field_range("dst_nd_matrix_stride", 0, 65535),
)
WHOLE_FRACTALS = Rule(
    "`d_value` must be a multiple of 16, and at most `dst_d_stride`",
    consequence="What is written is undefined",
)

_TYPES = (
    *(dtypes.int16, dtypes.uint16, dtypes.float16, dtypes.bfloat16),
    *(dtypes.int32, dtypes.uint32, dtypes.float32),
)
_NEWER_TYPES = (dtypes.int8, dtypes.uint8, *dtypes.FLOAT8, dtypes.int64, dtypes.uint64)
_API = Api(
    "Nz2NdParamsFull",
    "copy/data_copy_nz2nd",
    pipes=(Pipe.MTE3,),
    dtypes={ARCH_2201: _TYPES, ARCH_3510: (*_TYPES, *_NEWER_TYPES)},
    constraints=(
        *FIELDS.ranges,
        WHOLE_FRACTALS,
        RIGHT_MEMORY,
        MATCHING_TYPES,
        WRITABLE,
        *OPERAND_RULES,
    ),
    decided_by="impl/basic_api/dav_c220/kernel_operator_data_copy_impl.h",
)
_AS_DATA_COPY = Api("data_copy", _API.page, dtypes=_API.dtypes)
_ROWS_AT_ONCE = 255


@_API
@dataclass(slots=True)
class Nz2NdParamsFull:
    """Makes `data_copy` store `nd_num` Nz matrices in UB, with columns of 16 elements, as rows.

    `src_nd_matrix_stride` counts fractals of 256 elements, and `src_n_stride` the rows from one
    column to the next. The destination's strides count elements.
    """

    nd_num: SupportsIndex
    n_value: SupportsIndex
    d_value: SupportsIndex
    src_nd_matrix_stride: SupportsIndex
    src_n_stride: SupportsIndex
    dst_d_stride: SupportsIndex
    dst_nd_matrix_stride: SupportsIndex


def store_as_rows(core: Core, dst: Tensor, src: Tensor, params: Nz2NdParamsFull) -> None:
    core.api = _AS_DATA_COPY
    usable = (
        path_pipe(core, dst, src) is not None
        and lies_in(core, dst, "dst", (Space.GM,))
        and lies_in(core, src, "src", (Space.UB,))
        and same_type(core, dst, src)
        and _AS_DATA_COPY.accepts(core, src.dtype)
    )
    fields = FIELDS.read(core, params) if usable else None
    if not fields:
        return
    matrices, rows, columns, src_step, column_step, pitch, dst_step = fields
    if columns % FRACTAL_ROWS or (columns > pitch and rows > 1):
        WHOLE_FRACTALS.broken(core, f"it is {columns}")
        return
    item = src.dtype.itemsize
    shape = rows, FRACTAL_ROWS * item, 0, (pitch - FRACTAL_ROWS) * item
    for matrix in range(matrices):
        for first in range(0, columns, FRACTAL_ROWS):
            source = shifted(
                src, (matrix * src_step * FRACTAL_ROWS**2 + first * column_step) * item
            )
            store_rows(core, shifted(dst, (matrix * dst_step + first) * item), source, shape)


def load_as_nz(core: Core, dst: Tensor, src: Tensor, fields: tuple[int, ...]) -> None:
    """The ND-to-NZ copy into UB. On 2201 float32 has columns of 16 elements, not of 32 bytes."""
    matrices, rows, columns, src_step, pitch, column_step, row_step, dst_step = fields
    item = src.dtype.itemsize
    wide = src.dtype is dtypes.float32 and not core.architecture.cube.has_wide_fields
    width = FRACTAL_ROWS if wide else BLOCK_BYTES // item
    blocks = width * item // BLOCK_BYTES
    ragged = rows > _ROWS_AT_ONCE and pitch != columns
    if matrices > 1 or src_step or dst_step or row_step != blocks or ragged:
        AS_THE_PAGE_SAYS.broken(
            core,
            f"there are {matrices}, the strides are {src_step} and {dst_step}, and dst_nz_n_stride "
            f"is {row_step} for rows of {blocks * BLOCK_BYTES} bytes",
        )
    last_column = (columns - 1) // width * column_step * BLOCK_BYTES // item
    if last_column > 0xFFFF or (rows >= 2 * _ROWS_AT_ONCE and columns * _ROWS_AT_ONCE > 0xFFFF):
        SHORT_OFFSETS.broken(core, f"it is {rows} by {columns}, with a column at {last_column}")
    for first in range(0, columns, width):
        size = min(width, columns - first) * item
        if not wide:
            gap = max(row_step // BLOCK_BYTES - 1, 0)
        else:
            gap = (
                max(row_step - blocks, 0)
                if size == width * item
                else blocks - ceil_div(size, BLOCK_BYTES)
            )
        for top in range(0, rows, _ROWS_AT_ONCE):
            place = (dst_step + top * width) * item + first // width * column_step * BLOCK_BYTES
            source = shifted(src, (src_step + top * columns + first) * item)
            shape = min(rows - top, _ROWS_AT_ONCE), size, pitch * item - size, gap
            load_rows(core, shifted(dst, place), source, shape)


cpp_struct(
    Nz2NdParamsFull,
    """struct Nz2NdParamsFull {
    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
    uint16_t dstDStride = 0, dstNdMatrixStride = 1;
    Nz2NdParamsFull(ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride,
        dstNdMatrixStride);
}""",
)
