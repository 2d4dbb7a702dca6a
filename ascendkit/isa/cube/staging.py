"""What brings operands into L1 and the bias table: the ND-to-NZ copy, the bias copy and fills."""

from dataclasses import replace
from functools import lru_cache
from operator import index
from typing import SupportsIndex

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import (
    BIAS_BURST_BYTES,
    FIXPIPE_BURST_BYTES,
    FRACTAL_BYTES,
    MAX_ROW_PITCH,
    Feature,
)
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.copies.fractals import AS_THE_PAGE_SAYS, SHORT_OFFSETS, load_as_nz
from ascendkit.isa.copies.runs import (
    BLOCK_COUNT,
    BLOCK_LEN,
    COUNT,
    DST_STRIDE,
    SRC_STRIDE,
    DataCopyParams,
)
from ascendkit.isa.copies.transfers import PATH_EXISTS, across_cores, move, path_pipe
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    field_range,
    lies_in,
    needs,
    same_type,
)
from ascendkit.isa.cube.layouts import columns_to_nz, rows_to_nz
from ascendkit.isa.cube.moves import NO_OVERLAP, Move, Runs, build_move, rearrangement
from ascendkit.isa.cube.params import Dn2NzParams, InitConstValueParams, Nd2NzParams
from ascendkit.isa.declarations import Api, Rule, everywhere, runs_on
from ascendkit.isa.dtypes import (
    FLOAT4,
    FLOAT8,
    bfloat16,
    float8_e8m0fnu,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    uint8,
    uint16,
    uint32,
)
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region
from ascendkit.isa.scalar.values import convert
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Array

_COUNTS = field_range("nd_num", 0, 4095), field_range("n_value", 0, 16384)
_STEPS = field_range("dst_nz_c0_stride", 1, 16384), field_range("dst_nz_n_stride", 1, 16384)
ND_TO_NZ_FIELDS = Fields(
    *_COUNTS,
    field_range("d_value", 0, 65535),
    field_range("src_nd_matrix_stride", 0, 65535),
    field_range("src_d_value", 1, MAX_ROW_PITCH),
    *_STEPS,
    field_range("dst_nz_matrix_stride", 0, 65535),
)
WIDE_ND_TO_NZ_FIELDS = Fields(
    *_COUNTS,
    field_range("d_value", 0, 2**21 - 1, (ARCH_3510,)),
    field_range("src_nd_matrix_stride", 0, 2**40 - 1, (ARCH_3510,)),
    field_range("src_d_value", 1, 2**40 - 1, (ARCH_3510,)),
    *_STEPS,
    field_range("dst_nz_matrix_stride", 0, 2**21 - 1, (ARCH_3510,)),
)
"""From GM to L1, on an architecture that has wide fields."""
MATRIX_STEP = Rule(
    "Between several matrices in L1, `dst_nz_matrix_stride` should be a whole number of 32-byte "
    "blocks, and on 2201 at most 16384",
    consequence="The library rounds it down to blocks, and the vendor's page allows no more",
    fix="copy each matrix with a call of its own",
    severity="warning",
)
SMALL_ROWS = Rule(
    "With `enableSmallC0`, `d_value` must be at most 4",
    consequence="What is copied is undefined",
    architectures=(ARCH_3510,),
)
ONE_DENSE_MATRIX = Rule(
    "From UB to L1 there must be one matrix, with rows of whole 32-byte blocks and no gaps on "
    "either side",
    consequence="The library ignores the strides, so other elements are moved",
    fix="copy each 32-byte column with DataCopyParams",
    architectures=(ARCH_3510,),
)
WHOLE_BURSTS = Rule(
    "A run must fill whole bursts: 64 bytes of the bias table, or 128 of the Fixpipe buffer",
    consequence="A count is rounded down, and the end of a run is undefined",
    fix="round the length up",
    code="misaligned",
)
FILL_FIELDS = Fields(
    *(field_range(name, 0, 32767) for name in ("repeat_times", "block_num", "dst_gap"))
)

_FILL_TYPES = (int16, uint16, float16, bfloat16, int32, uint32, float32)
_UP_TO_32_BITS = (int8, uint8, *_FILL_TYPES)
_ND_TO_NZ_API = Api(
    "Nd2NzParams",
    "cube/data_copy_nd2nz",
    pipes=(Pipe.MTE2,),
    dtypes={
        ARCH_2201: (*_UP_TO_32_BITS, int4),
        ARCH_3510: (*_UP_TO_32_BITS, *FLOAT8, float8_e8m0fnu, *FLOAT4),
    },
    decided_by="impl/basic_api/dav_3510/kernel_operator_data_copy_impl.h",
    constraints=(
        *dict.fromkeys(ND_TO_NZ_FIELDS.ranges + WIDE_ND_TO_NZ_FIELDS.ranges),
        *(MATRIX_STEP, SMALL_ROWS, ONE_DENSE_MATRIX, AS_THE_PAGE_SAYS, NO_OVERLAP, PATH_EXISTS),
        SHORT_OFFSETS,
        *(RIGHT_MEMORY, MATCHING_TYPES, *OPERAND_RULES),
    ),
)
_ND_TO_NZ_API(Nd2NzParams)
_FILL_API = Api(
    "init_const_value",
    "cube/init_const_value",
    pipes=(Pipe.MTE2, Pipe.MTE1),
    dtypes=everywhere(*_FILL_TYPES),
    decided_by="impl/basic_api/dav_c220/kernel_operator_mm_impl.h",
    constraints=(*FILL_FIELDS.ranges, RIGHT_MEMORY, *OPERAND_RULES),
)

_BIAS_TYPES = {float16: float32, bfloat16: float32, float32: float32, int32: int32}
_AS_DATA_COPY = Api("data_copy", _ND_TO_NZ_API.page, dtypes=_ND_TO_NZ_API.dtypes)
Api(
    "Dn2NzParams",
    _ND_TO_NZ_API.page,
    architectures=(ARCH_3510,),
    migration=ARCH_2201.cube.lacks[Feature.COLUMNS_TO_NZ],
    decided_by=_ND_TO_NZ_API.decided_by,
)(Dn2NzParams)
_BIAS_FIELDS = Fields(BLOCK_COUNT, BLOCK_LEN, SRC_STRIDE, DST_STRIDE)


def _to_small_rows(dst: Array, src: Array, by_columns: bool) -> None:
    src = src.swapaxes(1, 2) if by_columns else src
    matrices, rows, columns = src.shape
    dst[...] = 0
    dst.reshape(matrices, -1, _SMALL_C0)[:, :rows, :columns] = src


ND_TO_NZ = rearrangement("data_copy_nd2nz", rows_to_nz)
DN_TO_NZ = rearrangement("data_copy_dn2nz", columns_to_nz)
TO_SMALL_ROWS = rearrangement("data_copy_nd2nz", _to_small_rows)
LOAD_BIAS = rearrangement("data_copy_bias", move)
LOAD_SCALES = rearrangement("data_copy_scales", move)
FILL = Operation("init_const_value", Kind.COPY, move)
_SMALL_C0 = 4
_MOST_MATRIX_STEP = 16384


def copy_nd_to_nz(
    core: Core, dst: Tensor, src: Tensor, params: Nd2NzParams, small_c0: bool = False
) -> None:
    # Its constraints are on its own page, but it is still data_copy that the user called.
    core.api = _AS_DATA_COPY
    by_columns = type(params) is Dn2NzParams
    if by_columns:
        needs(core, Feature.COLUMNS_TO_NZ)
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    targets = (Space.L1, Space.UB) if pipe is Pipe.MTE2 and not by_columns else (Space.L1,)
    usable = (
        lies_in(core, src, "src", (Space.GM, Space.UB))
        and lies_in(core, dst, "dst", targets)
        and same_type(core, dst, src)
        and _AS_DATA_COPY.accepts(core, src.dtype)
    )
    into_ub = dst.buffer.memory.space is Space.UB
    wide = core.architecture.cube.has_wide_fields and pipe is Pipe.MTE2 and not into_ub
    reader = WIDE_ND_TO_NZ_FIELDS if wide else ND_TO_NZ_FIELDS
    if small_c0:  # It ignores both steps, which may be left at 0.
        params = replace(params, dst_nz_c0_stride=1, dst_nz_n_stride=1)
    fields = reader.read(core, params) if usable else None
    if not fields or not all(fields[:3]):
        return
    if into_ub:
        load_as_nz(core, dst, src, fields)
    elif _fits_l1(core, pipe, src.dtype.itemsize, fields, small_c0):
        how = _nd_to_nz(src.dtype.itemsize, fields, by_columns, small_c0)
        core.issue(build_move(core, pipe, across_cores(core, dst), src, how))


def _fits_l1(core: Core, pipe: Pipe, itemsize: int, fields: tuple[int, ...], small: bool) -> bool:
    matrices, rows, columns, _, pitch, column_step, row_step, dst_step = fields
    too_far = dst_step > _MOST_MATRIX_STEP and not core.architecture.cube.has_wide_fields
    if matrices > 1 and (too_far or dst_step * itemsize % BLOCK_BYTES):
        MATRIX_STEP.broken(core, f"it is {dst_step}")
    if pipe is Pipe.MTE3:
        dense = (matrices, pitch, row_step, columns * itemsize % BLOCK_BYTES) == (1, columns, 1, 0)
        if not dense or (column_step != rows and columns * itemsize > BLOCK_BYTES):
            return ONE_DENSE_MATRIX.broken(core, f"it has {matrices} of {rows} by {columns}")
    return not small or columns <= _SMALL_C0 or SMALL_ROWS.broken(core, f"it is {columns}")


@lru_cache(maxsize=1024)
def _nd_to_nz(itemsize: int, fields: tuple[int, ...], by_columns: bool, small_c0: bool) -> Move:
    matrices, rows, columns, src_step, pitch, column_step, row_step, dst_step = fields
    c0 = BLOCK_BYTES // itemsize
    lines, length = (columns, rows) if by_columns else (rows, columns)
    src_dims = ((matrices, src_step * itemsize), (lines, pitch * itemsize))
    dst_dims = (
        (matrices, dst_step // c0 * BLOCK_BYTES),
        (ceil_div(columns, c0), column_step * BLOCK_BYTES),
    )
    if small_c0:
        dst = Runs(round_up(rows * _SMALL_C0, c0), dst_dims[:1])
        return Move(
            TO_SMALL_ROWS, dst, Runs(length, src_dims), (by_columns,), dst.overlap(itemsize)
        )
    first = 1 if matrices == 1 else 0
    if row_step == 1:
        dst = Runs(rows * c0, dst_dims[first:])
    else:
        dst = Runs(c0, (*dst_dims[first:], (rows, row_step * BLOCK_BYTES)))
    op = DN_TO_NZ if by_columns else ND_TO_NZ
    return Move(op, dst, Runs(length, src_dims[first:]), (c0,), dst.overlap(itemsize))


def copy_to_table(
    core: Core, dst: Tensor, src: Tensor, how: DataCopyParams | SupportsIndex
) -> None:
    """Copy from L1 into the bias table or the Fixpipe buffer, each of which has its own unit."""
    if dst.buffer.memory.space is Space.FB:
        op, pipe, unit, burst = LOAD_SCALES, Pipe.FIX, FIXPIPE_BURST_BYTES, FIXPIPE_BURST_BYTES
        if not same_type(core, dst, src):
            return
    else:
        op, pipe, burst = LOAD_BIAS, Pipe.MTE1, BIAS_BURST_BYTES
        unit = core.architecture.cube.bias_block_bytes
        if not _is_bias(core, dst, src, type(how) is DataCopyParams):
            return
    itemsize = src.dtype.itemsize
    if not isinstance(how, DataCopyParams):
        size = index(how) * itemsize if COUNT.holds(core, index(how)) else 0
        if size % unit:
            WHOLE_BURSTS.broken(core, f"{size - size % unit} of its {size} bytes are copied")
        how = DataCopyParams(1, size // unit)
    fields = _BIAS_FIELDS.read(core, how)
    if not fields or not all(fields[:2]):
        return
    runs, blocks, src_gap, dst_gap = fields
    length = blocks * unit // itemsize
    if length * dst.dtype.itemsize % burst:
        WHOLE_BURSTS.broken(core, f"it has {blocks} units of {unit} bytes")
    dst_step, src_step = dst_gap * unit, src_gap * BLOCK_BYTES
    if op is LOAD_BIAS:  # For the Fixpipe buffer, the strides run from start to start.
        dst_step, src_step = dst_step + length * dst.dtype.itemsize, src_step + blocks * unit
    written, read = Runs(length, ((runs, dst_step),)), Runs(length, ((runs, src_step),))
    core.issue(
        build_move(core, pipe, dst, src, Move(op, written, read, (), written.overlap(itemsize)))
    )


def _is_bias(core: Core, dst: Tensor, src: Tensor, by_runs: bool) -> bool:
    if src.dtype is bfloat16:
        needs(core, Feature.BFLOAT16_BIAS)
    if _BIAS_TYPES.get(src.dtype) is dst.dtype and (by_runs or src.dtype is dst.dtype):
        return True
    return MATCHING_TYPES.broken(
        core,
        f"src is {src.dtype} and dst is {dst.dtype}, but the bias table holds float32 or "
        "int32, and only the DataCopyParams form widens a 16-bit float",
    )


@_FILL_API
def init_const_value(dst: Tensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill runs of L1 with one value, on MTE2. On 2201 it also fills L0A and L0B, on MTE1."""
    core = _FILL_API.enter()
    params = init_const_value_params
    expect(core, params, InitConstValueParams)
    usable = (
        runs_on(core, CoreKind.AIC)
        and lies_in(core, dst, "dst", (Space.L1, Space.L0A, Space.L0B))
        and _FILL_API.accepts(core, dst.dtype)
    )
    fields = FILL_FIELDS.read(core, params) if usable else None
    if not fields or not all(fields[:2]):
        return
    runs, blocks, gap = fields
    pipe, unit = Pipe.MTE2, BLOCK_BYTES
    if dst.buffer.memory.space is not Space.L1:
        needs(core, Feature.FILL_L0)
        pipe, unit = Pipe.MTE1, FRACTAL_BYTES
    length, dims = blocks * unit // dst.dtype.itemsize, ((runs, (blocks + gap) * unit),)
    written = region(core, dst, "dst", length, dims, write=True)
    core.issue(Instruction(FILL, pipe, (written,), (), (convert(params.init_value, dst.dtype),)))


for _name in ("Fill", "InitConstValue"):
    cpp(_FILL_API, f"<T, U = T> void {_name}(Local<T> dst, const InitConstValueParams<U>& params);")
