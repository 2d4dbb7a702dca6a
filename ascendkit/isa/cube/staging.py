"""What brings operands into L1 and the bias table: the ND-to-NZ copy, the bias copy and fills."""

from functools import lru_cache
from operator import index
from typing import Any

from ascendkit.hardware.cube import BIAS_BURST_BYTES, FRACTAL_BYTES, MAX_ROW_PITCH, Feature
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.copies.runs import (
    BLOCK_COUNT,
    BLOCK_LEN,
    DST_STRIDE,
    SRC_STRIDE,
    DataCopyParams,
    whole_blocks,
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
from ascendkit.isa.cube.layouts import rows_to_nz
from ascendkit.isa.cube.moves import NO_OVERLAP, Move, Runs, build_move, rearrangement
from ascendkit.isa.cube.params import InitConstValueParams, Nd2NzParams
from ascendkit.isa.declarations import Api, Rule, everywhere, runs_on
from ascendkit.isa.dtypes import bfloat16, float16, float32, int16, int32, uint16, uint32
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region
from ascendkit.isa.scalar.values import convert
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation

ND_TO_NZ_FIELDS = Fields(
    field_range("nd_num", 0, 4095),
    field_range("n_value", 0, 16384),
    field_range("d_value", 0, 65535),
    field_range("src_nd_matrix_stride", 0, 65535),
    field_range("src_d_value", 1, MAX_ROW_PITCH),
    field_range("dst_nz_c0_stride", 1, 16384),
    field_range("dst_nz_n_stride", 1, 16384),
    field_range("dst_nz_matrix_stride", 0, 16384),
)
WHOLE_BURSTS = Rule(
    "A run copied into the bias table with `DataCopyParams` must be a multiple of 64 bytes",
    consequence="The table is written in bursts of 64 bytes, so the run's end is undefined",
    fix="make block_len even",
    code="misaligned",
)
FILL_FIELDS = Fields(
    *(field_range(name, 0, 32767) for name in ("repeat_times", "block_num", "dst_gap"))
)

_ND_TO_NZ_API = Api(
    "Nd2NzParams",
    "cube/data_copy_nd2nz",
    pipes=(Pipe.MTE2,),
    constraints=(
        *(*ND_TO_NZ_FIELDS.ranges, NO_OVERLAP, PATH_EXISTS),
        *(RIGHT_MEMORY, MATCHING_TYPES, *OPERAND_RULES),
    ),
)
_ND_TO_NZ_API(Nd2NzParams)
_FILL_API = Api(
    "init_const_value",
    "cube/init_const_value",
    pipes=(Pipe.MTE2, Pipe.MTE1),
    dtypes=everywhere(int16, uint16, float16, bfloat16, int32, uint32, float32),
    constraints=(*FILL_FIELDS.ranges, RIGHT_MEMORY, *OPERAND_RULES),
)

_BIAS_TYPES = {float16: float32, bfloat16: float32, float32: float32, int32: int32}
_AS_DATA_COPY = Api("data_copy", _ND_TO_NZ_API.page)
_BIAS_FIELDS = Fields(BLOCK_COUNT, BLOCK_LEN, SRC_STRIDE, DST_STRIDE)


ND_TO_NZ = rearrangement("data_copy_nd2nz", rows_to_nz)
LOAD_BIAS = rearrangement("data_copy_bias", move)
FILL = Operation("init_const_value", Kind.COPY, move)


def copy_nd_to_nz(core: Core, dst: Tensor, src: Tensor, params: Nd2NzParams) -> None:
    # Its constraints are on its own page, but it is still data_copy that the user called.
    core.api = _AS_DATA_COPY
    pipe = path_pipe(core, dst, src)
    if pipe is None:
        return
    targets = (Space.L1, Space.UB) if pipe is Pipe.MTE2 else (Space.L1,)
    usable = (
        lies_in(core, src, "src", (Space.GM, Space.UB))
        and lies_in(core, dst, "dst", targets)
        and same_type(core, dst, src)
    )
    fields = ND_TO_NZ_FIELDS.read(core, params) if usable else None
    if fields and all(fields[:3]):
        dst = across_cores(core, dst)
        core.issue(build_move(core, pipe, dst, src, _nd_to_nz(src.dtype.itemsize, fields)))


@lru_cache(maxsize=1024)
def _nd_to_nz(itemsize: int, fields: tuple[int, ...]) -> Move:
    matrices, rows, columns, src_step, pitch, column_step, row_step, dst_step = fields
    c0 = BLOCK_BYTES // itemsize
    src_dims = ((matrices, src_step * itemsize), (rows, pitch * itemsize))
    dst_dims = ((matrices, dst_step * itemsize), (ceil_div(columns, c0), column_step * BLOCK_BYTES))
    first = 1 if matrices == 1 else 0
    if row_step == 1:
        dst = Runs(rows * c0, dst_dims[first:])
    else:
        dst = Runs(c0, (*dst_dims[first:], (rows, row_step * BLOCK_BYTES)))
    return Move(ND_TO_NZ, dst, Runs(columns, src_dims[first:]), (c0,), dst.overlap(itemsize))


def copy_bias(core: Core, dst: Tensor, src: Tensor, how: Any) -> None:
    if src.dtype is bfloat16:
        needs(core, Feature.BFLOAT16_BIAS)
    by_runs = type(how) is DataCopyParams
    if _BIAS_TYPES.get(src.dtype) is not dst.dtype or not (by_runs or src.dtype is dst.dtype):
        MATCHING_TYPES.broken(
            core,
            f"src is {src.dtype} and dst is {dst.dtype}, but the bias table holds float32 or "
            "int32, and only the DataCopyParams form widens a 16-bit float",
        )
        return
    itemsize = src.dtype.itemsize
    if not by_runs:
        if count := whole_blocks(core, index(how), itemsize):
            core.issue(
                build_move(core, Pipe.MTE1, dst, src, Move(LOAD_BIAS, Runs(count), Runs(count)))
            )
        return
    fields = _BIAS_FIELDS.read(core, how)
    if not fields or not all(fields[:2]):
        return
    runs, blocks, src_gap, dst_gap = fields
    unit = core.architecture.cube.bias_block_bytes
    if blocks * unit % BIAS_BURST_BYTES:
        WHOLE_BURSTS.broken(core, f"block_len is {blocks}, in units of {unit} bytes")
    length = blocks * unit // itemsize
    written = Runs(length, ((runs, length * dst.dtype.itemsize + dst_gap * unit),))
    read = Runs(length, ((runs, blocks * unit + src_gap * BLOCK_BYTES),))
    core.issue(build_move(core, Pipe.MTE1, dst, src, Move(LOAD_BIAS, written, read)))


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
