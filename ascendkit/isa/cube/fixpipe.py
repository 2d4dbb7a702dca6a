"""Fixpipe, which takes results out of L0C, converting their layout and type on the way."""

from operator import index
from typing import Any

from ascendkit.hardware.cube import (
    ACCUMULATOR_BYTES,
    ACCUMULATOR_FRACTAL_BYTES,
    FRACTAL_ROWS,
    Feature,
)
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.isa.copies.transfers import PATH_EXISTS, across_cores, issue_transfer, path_pipe
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    field_range,
    lies_in,
    needs,
)
from ascendkit.isa.cube.drain import BY_COLUMNS, BY_ROWS, FIXPIPE, Conversion, cut
from ascendkit.isa.cube.moves import NO_OVERLAP
from ascendkit.isa.cube.params import (
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
)
from ascendkit.isa.cube.quantization import MODES
from ascendkit.isa.cube.unit_flag import UNIT_FLAG_RULES, in_turn
from ascendkit.isa.declarations import Api, Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import float32, int32, uint64
from ascendkit.isa.enums import CO2Layout, QuantModes
from ascendkit.isa.memory.operands import OPERAND_RULES, WRITABLE, Tensor, region
from ascendkit.machine.core import Core

_ROW_BYTES = FRACTAL_ROWS * ACCUMULATOR_BYTES
_MOST_ROWS_TO_ND = 8192

_COMMON = (
    field_range("n_size", 0, 4095),
    field_range("m_size", 0, 65535),
    field_range("nd_num", 0, 65535),
    field_range("src_stride", 0, 65535),
    field_range("dst_stride", 1, 2**32 - 1),
)
FIELDS = Fields(*_COMMON, "src_nd_stride", "dst_nd_stride", "unit_flag")
DESTINATION_FIELDS = Fields(field_range("dual_dst_ctl", 0, 2), field_range("sub_block_id", 0, 1))

MATRIX_STRIDES = Rule(
    "In `FixpipeParamsV220`, row-major output takes at most 8192 rows, a `src_nd_stride` from 0 "
    "to 512 and a `dst_nd_stride` from 0 to 65535; `FixpipeParamsArch3510` takes strides from 0 "
    "to 65535 and to 2^32 - 1",
    consequence="The field overflows, so other bytes are moved",
    fix="write each matrix with a fixpipe of its own",
)
WHOLE_COLUMNS = Rule(
    "For Nz output `n_size` must be a multiple of 16, or of 8 with `is_channel_split`",
    consequence="The last column of fractals is undefined",
    fix="round n_size up, or write row-major output",
)
CHANNEL_SPLIT = Rule(
    "`is_channel_split` needs float32 Nz output to GM, without the unit flag",
    consequence="The layout of the result is undefined",
)
HALVES = Rule(
    "`dual_dst_ctl` needs unconverted Nz or row-major output to UB, and an even `m_size` to halve "
    "by rows or an `n_size` that is a multiple of 32 to halve by columns",
    consequence="What each Vector core receives is undefined",
    fix="round the size up, or write each half with a fixpipe of its own and a sub_block_id",
)
SCALES = Rule(
    "`cbuf_workspace`, a uint64 tensor in L1, must be given for the per-column modes (`VDEQF16`, "
    "`VQF322B8_PRE`, `VREQ8`) and for no other",
    consequence="The result is scaled by whatever the Fixpipe buffer last held",
    fix="copy one parameter for each column into L1 first; for a single scale, pass deq_scalar "
    "with `DEQF16`, `QF322B8_PRE` or `REQ8`",
)

_FIXPIPE = Api(
    "fixpipe",
    "cube/fixpipe",
    pipes=(Pipe.FIX,),
    dtypes=everywhere(float32, int32),
    constraints=(
        *(*FIELDS.ranges, *DESTINATION_FIELDS.ranges, MATRIX_STRIDES, WHOLE_COLUMNS),
        *(CHANNEL_SPLIT, HALVES, SCALES, NO_OVERLAP, PATH_EXISTS, RIGHT_MEMORY, MATCHING_TYPES),
        *(*UNIT_FLAG_RULES, WRITABLE, *OPERAND_RULES),
    ),
)
_SET_SCALE = Api("set_fix_pipe_pre_quant_flag", "cube/fixpipe")
_AS_DATA_COPY = Api("data_copy", _FIXPIPE.page, dtypes=_FIXPIPE.dtypes)


class _Scale:
    parameter = 0


@_SET_SCALE
def set_fix_pipe_pre_quant_flag(config: Any) -> None:
    """Set the quantisation parameter that `data_copy` with `DataCopyCO12DstParams` uses."""
    _SET_SCALE.enter().state(_Scale).parameter = index(config)


@_FIXPIPE
def fixpipe(
    dst: Tensor,
    src: Tensor,
    *args: Any,
    cbuf_workspace: Tensor | None = None,
    params: FixpipeParamsV220 | None = None,
    config: Any = None,
) -> None:
    """Write an Nz result from L0C to GM or L1, or on 3510 to a Vector core's UB.

    The arguments after `src` are `[cbuf_workspace,] params[, config]`. The output is row-major
    unless `config` says otherwise, and a store to GM follows `set_atomic_add`. ReLU comes before
    the conversion. A quantisation parameter holds the scale's float32 bits, of which the low 13
    are ignored; for 8-bit output bits 37 to 45 are an offset and bit 46 asks for signed values.
    """
    core = _FIXPIPE.enter()
    if args and isinstance(args[0], Tensor):
        cbuf_workspace, args = args[0], args[1:]
    if len(args) > 2:
        raise TypeError("fixpipe takes dst, src, [cbuf_workspace,] params and an optional config")
    params = args[0] if args else params
    config = args[1] if args[1:] else config
    expect(core, params, FixpipeParamsV220, FixpipeParamsArch3510)
    assert params is not None
    layout = CO2Layout.ROW_MAJOR
    if config is not None:
        config = config() if callable(config) else config
        expect(core, config, FixpipeConfig)
        layout = CO2Layout(config.layout)
    _drain(core, dst, src, cbuf_workspace, params, layout)


def copy_out(core: Core, dst: Tensor, src: Tensor, how: DataCopyCO12DstParams) -> None:
    core.api = _AS_DATA_COPY
    mode = MODES.get(how.quant_pre)
    if (mode and mode.per_column) or index(how.relu_pre) > 1:
        not_modelled(core, "data_copy with per-column scales or a leaky ReLU", "use fixpipe")
    params = FixpipeParamsV220(
        *(how.n_size, how.m_size, how.src_stride, how.dst_stride, how.quant_pre),
        deq_scalar=core.state(_Scale).parameter,
        relu_en=how.relu_pre,
        is_channel_split=how.channel_split,
    )
    _drain(core, dst, src, None, params, CO2Layout.ROW_MAJOR if how.nz2nd_en else CO2Layout.NZ)


def _drain(
    core: Core,
    dst: Tensor,
    src: Tensor,
    scales: Tensor | None,
    params: FixpipeParamsV220,
    layout: CO2Layout,
) -> None:
    if not lies_in(core, src, "src", (Space.L0C,)) or path_pipe(core, dst, src) is None:
        return
    wide = type(params) is FixpipeParamsArch3510
    _check_features(core, dst, layout, wide)
    conversion = _conversion(core, dst, src, scales, params)
    fields = FIELDS.read(core, params)
    destination = DESTINATION_FIELDS.read(core, params) if wide else (0, 0)
    if conversion is None or not fields or not destination or not all(fields[:3]):
        return
    n, m, count, src_stride, dst_stride, src_step, dst_step, unit_flag = fields
    halving, sub_block = destination
    split, itemsize = bool(params.is_channel_split), dst.dtype.itemsize
    if not _shape_is_legal(core, dst, params, layout, fields, halving):
        return
    to_nz = layout is CO2Layout.NZ
    stride = dst_stride * (BLOCK_BYTES if to_nz and not wide else itemsize)
    count = 1 if to_nz else count
    pieces, overlap = cut(
        m, n, itemsize, layout, stride, (count, dst_step * itemsize), split, halving
    )
    if overlap:
        NO_OVERLAP.broken(core, f"pieces of dst overlap, with a dst_stride of {dst_stride}")
    writes = []
    for piece in pieces:
        target = across_cores(core, dst, piece.half if halving else sub_block)
        length, dims, skip = piece.runs
        writes.append(region(core, target, "dst", length, dims, write=True, skip=skip))
    dims = ((ceil_div(n, FRACTAL_ROWS), src_stride * _ROW_BYTES),)
    if count > 1:
        dims = ((count, src_step * (_ROW_BYTES if wide else ACCUMULATOR_FRACTAL_BYTES)), *dims)
    reads = [region(core, src, "src", m * FRACTAL_ROWS, dims)]
    if scales is not None:
        reads.append(region(core, scales, "cbuf_workspace", n))
    with in_turn(core, Pipe.FIX, reads[0], unit_flag):
        args = (pieces, conversion)
        issue_transfer(core, FIXPIPE, Pipe.FIX, dst, src, tuple(writes), tuple(reads), args)


def _check_features(core: Core, dst: Tensor, layout: CO2Layout, wide: bool) -> None:
    if wide or layout is CO2Layout.COLUMN_MAJOR:
        needs(core, Feature.WIDE_FIXPIPE)
    if dst.buffer.memory.space is Space.L1:
        if dst.dtype.itemsize == ACCUMULATOR_BYTES:
            needs(core, Feature.ACCUMULATORS_TO_L1)
        if layout is not CO2Layout.NZ:
            needs(core, Feature.ROWS_TO_L1)


def _conversion(
    core: Core, dst: Tensor, src: Tensor, scales: Tensor | None, params: FixpipeParamsV220
) -> Conversion | None:
    if not core.api.accepts(core, src.dtype):
        return None
    quant = QuantModes(index(params.quant_pre))
    mode = MODES.get(quant)
    if not (
        src.dtype is mode.source and dst.dtype in mode.targets if mode else dst.dtype is src.dtype
    ):
        MATCHING_TYPES.broken(core, f"{quant.name} does not turn {src.dtype} into {dst.dtype}")
        return None
    per_column = mode is not None and mode.per_column
    if scales is None:
        if per_column:
            SCALES.broken(core, f"{quant.name} has no cbuf_workspace")
            return None
    elif not per_column or scales.dtype is not uint64 or scales.buffer.memory.space is not Space.L1:
        where = f"{scales.dtype} in {scales.buffer.memory.space.name}"
        SCALES.broken(core, f"{quant.name} has a cbuf_workspace of {where}")
        return None
    scale = (
        index(params.deq_scalar) % (1 << 64) if mode and mode.scaled and not per_column else None
    )
    return Conversion(bool(params.relu_en), scale, core.architecture.cube.shifts_before_scaling)


def _shape_is_legal(
    core: Core,
    dst: Tensor,
    params: FixpipeParamsV220,
    layout: CO2Layout,
    fields: tuple[int, ...],
    halving: int,
) -> bool:
    n, m, _, _, _, src_step, dst_step, unit_flag = fields
    space, split = dst.buffer.memory.space, params.is_channel_split
    to_nz = layout is CO2Layout.NZ
    if split and not (to_nz and space is Space.GM and dst.dtype is float32 and not unit_flag):
        return CHANNEL_SPLIT.broken(core, f"dst is {layout.name} {dst.dtype} in {space.name}")
    if to_nz and n % (FRACTAL_ROWS // 2 if split else FRACTAL_ROWS):
        return WHOLE_COLUMNS.broken(core, f"n_size is {n}")
    if type(params) is FixpipeParamsArch3510:
        in_range = 0 <= src_step <= 65535 and 0 <= dst_step < 2**32
    else:
        in_range = m <= _MOST_ROWS_TO_ND and 0 <= src_step <= 512 and 0 <= dst_step <= 65535
    if not (to_nz or in_range):
        return MATRIX_STRIDES.broken(core, f"there are {m} rows, strides {src_step} and {dst_step}")
    if halving and (
        space is not Space.UB
        or layout is CO2Layout.COLUMN_MAJOR
        or params.quant_pre != QuantModes.NoQuant
        or params.relu_en
        or (halving == BY_ROWS and m % 2)
        or (halving == BY_COLUMNS and n % (2 * FRACTAL_ROWS))
    ):
        return HALVES.broken(core, f"a result of {m} by {n} goes to {space.name}")
    return True
